"use strict";
const PAGE = 25;
const LARGE = { k: 1, m: 2, g: 3, t: 4 };
const SMALL = { f: 1e-15, p: 1e-12, n: 1e-9, u: 1e-6, µ: 1e-6, m: 1e-3 };
const TESTS = {
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
  "=": (a, b) => a === b,
  "==": (a, b) => a === b,
  "!=": (a, b) => a !== b,
};

// The tip of the mark nearest to the pointer.
for (const image of document.querySelectorAll("img[data-tips]")) {
  const marks = JSON.parse(image.dataset.tips);
  const tip = document.getElementById("tip");
  const point = (event) => {
    const box = image.getBoundingClientRect();
    let [nearest, reach] = [null, 22];
    for (const [x, y, text] of marks) {
      const distance = Math.hypot(
        box.left + x * box.width - event.clientX,
        box.top + y * box.height - event.clientY,
      );
      if (distance < reach) [nearest, reach] = [text, distance];
    }
    tip.hidden = nearest === null;
    tip.textContent = nearest;
    tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 8)}px`;
    tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 8)}px`;
  };
  image.addEventListener("mousemove", point);
  image.addEventListener("mouseleave", () => (tip.hidden = true));
  addEventListener("scroll", () => (tip.hidden = true));
}

// `32 KiB` or `2 ms` in a column's base unit; NaN if it is not of that kind.
function quantity(text, unit) {
  const [, digits, written] = text.match(/^([-+]?[\d.]+(?:e[-+]?\d+)?)\s*(.*)$/) ?? [];
  const base = unit.toLowerCase().replace("²", "2");
  const spelled = written?.replace("²", "2");
  if (!spelled || spelled === base) return Number(digits);
  const [, prefix, binary, rest] = spelled.match(/^(.)(i?)(.*)$/);
  if (["s", "j", "w"].includes(base)) return rest === base ? digits * SMALL[prefix] : NaN;
  if (rest !== base && rest !== "" && !(base === "" && rest === "b")) return NaN;
  return digits * (binary || base === "b" || rest === "b" ? 1024 : 1000) ** LARGE[prefix];
}

// A row passes if it meets each `name < value` and has each other word. A heading's words
// stand for its name. `problem` says what could not be read.
function filterOf(text, headings) {
  const tests = [];
  const names = headings.map((heading) => heading.dataset.name?.toLowerCase());
  const labels = headings.map((heading, column) => [heading.textContent.toLowerCase(), names[column]]);
  let problem = "";
  text = text.toLowerCase();
  for (const [label, name] of labels.filter(([, name]) => name).sort((a, b) => b[0].length - a[0].length)) {
    const escaped = label.replace(/[^\w\s]/g, "\\$&");
    text = text.replace(new RegExp(`(?<![\\w.])${escaped}(?=\\s*[<>=!])`, "g"), () => name);
  }
  const words = text.replace(
    /([\w.]+)\s*(<=|>=|==|!=|<|>|=)\s*((?:[^\s,]|(?<=\d),(?=\d))+(?:\s(?:[kmgt]?i?b(?:\/s)?|[kmg]?hz|[fpnuµm]?[sjw]|mm[2²]|nm|cycles)(?![^\s,]))?)/g,
    (_, name, operator, value) => {
      const column = names.indexOf(name);
      const heading = headings[column];
      const wanted = heading?.matches(".n") ? quantity(value.replace(/,(?=\d{3}\b)/g, ""), heading.dataset.unit) : value;
      if (!heading) problem = `there is no column ${name}`;
      else if (Number.isNaN(wanted)) problem = `${value} is not a value of ${name}`;
      tests.push((row) => {
        const cell = row.cells[column];
        if (!cell?.textContent || Number.isNaN(wanted)) return false;
        return typeof wanted === "string"
          ? TESTS[operator](cell.textContent.toLowerCase(), wanted)
          : TESTS[operator](Number(cell.dataset.v), Number(wanted.toPrecision(12)));
      });
      return "";
    },
  );
  for (const word of words.split(/[\s,]+/).filter((word) => word && word !== "and")) {
    tests.push((row) => [...row.cells].some((cell) => cell.textContent.toLowerCase().includes(word)));
  }
  return { passes: (row) => tests.every((test) => test(row)), problem };
}

// Makes a table filter and page. `narrow` gets the rows that pass what is typed, and gives those
// to show. The result redraws it.
function paged(table, narrow = (rows) => rows) {
  const within = table.closest("details, section");
  const [filter, more, shown] = [".filter", ".more", ".shown"].map((name) => within.querySelector(name));
  let limit = PAGE;
  const redraw = () => {
    const { passes, problem } = filterOf(filter.value, [...table.tHead.rows[0].cells]);
    const rows = narrow([...table.tBodies[0].rows].filter(passes));
    const page = new Set(rows.slice(0, limit));
    for (const row of table.tBodies[0].rows) row.hidden = !page.has(row);
    shown.textContent = problem || `${page.size} of ${rows.length} rows`;
    more.hidden = rows.length <= limit;
  };
  filter.addEventListener("input", redraw);
  table.addEventListener("sorted", redraw);
  more.addEventListener("click", () => {
    limit *= 4;
    redraw();
  });
  redraw();
  return redraw;
}

function sortBy(table, heading) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const rows = [...table.tBodies[0].rows].sort((one, two) => {
    const [a, b] = [one, two].map((row) => row.cells[heading.cellIndex]);
    if (!a.textContent || !b.textContent) return !a.textContent - !b.textContent;
    const difference = a.dataset.v - b.dataset.v;
    return sign * (Number.isNaN(difference) ? a.textContent.localeCompare(b.textContent) : difference);
  });
  table.tBodies[0].append(...rows);
}

for (const table of document.querySelectorAll("table.grid")) {
  if (table.id === "suite") paged(table);
  const command = Object.assign(document.createElement("pre"), { className: "command", hidden: true });
  table.parentElement.after(command);
  const act = (event) => {
    const [heading, row] = [event.target.closest("th"), event.target.closest("tr[data-command]")];
    if (heading?.querySelector("button") && event.type === "click") {
      sortBy(table, heading);
      table.dispatchEvent(new Event("sorted"));
    } else if (row && !event.target.closest("label")) {
      command.textContent = row.dataset.command;
      command.hidden = false;
      command.scrollIntoView({ block: "nearest" });
    }
  };
  table.addEventListener("click", act);
  table.addEventListener("keydown", (event) => event.key === "Enter" && act(event));
}
