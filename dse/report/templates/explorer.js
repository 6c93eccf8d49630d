// Links the budgets, the plots, the table and the recommendation. The table holds all the data.
{
  const $ = (id) => document.getElementById(id);
  const make = (tag, properties = {}, ...children) => {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  };
  const settings = JSON.parse($("settings").textContent);
  const table = $("points");
  const designs = [...table.tBodies[0].rows].map((row, index) => ({
    row,
    index,
    costs: row.dataset.costs && JSON.parse(row.dataset.costs),
    price: Number(row.dataset.price),
    order: Number(row.dataset.order),
  }));
  const columns = [...table.tHead.rows[0].cells].map((heading, place) => {
    const cells = designs.map(({ row }) => row.cells[place]);
    const isText = !heading.matches(".n");
    const words = [...new Set(cells.map((cell) => cell.textContent).filter(Boolean))];
    const values = cells.map((cell) => (!isText ? Number(cell.dataset.v) : cell.textContent ? words.indexOf(cell.textContent) : NaN));
    const levels = [...new Set(values.filter(Number.isFinite))].sort((a, b) => a - b);
    const texts = new Map(values.map((value, row) => [value, cells[row].textContent]));
    const isLog = !isText && levels[0] > 0 && levels.at(-1) / levels[0] >= 10;
    return { ...heading.dataset, label: heading.textContent, cells, isText, values, levels, texts, isLog };
  });
  const named = (name) => columns.find((column) => column.name === name);
  const describe = (design, names) =>
    names
      .map(named)
      .filter(({ cells }) => cells[design.index].textContent)
      .map(({ label, cells }) => `${label} = ${cells[design.index].textContent}`)
      .join(", ");

  const budgets = new Map(); // of a column: the least and the most
  const brushes = new Map();
  const picks = [];
  const plots = {};
  const reported = designs.find(({ row }) => row.matches(".best"));
  let [states, advised] = [[], undefined];

  function advise(passing) {
    const isConstrained = $("constrained")?.checked ?? true;
    const candidates = passing.filter(({ row, costs }) => costs && !(isConstrained && row.dataset.ruled));
    const choice = recommend(candidates, settings.tolerance);
    // A sample may lack some of the front, so with no filter the report's own choice stands.
    const isWhole = settings.isSample && isConstrained && passing.length === designs.length;
    advised = isWhole ? reported : choice.best;
    const [text, button] = $("advice").children;
    const results = settings.objectives.filter((name) => !settings.axes.includes(name));
    const how =
      isWhole ? "the whole study's recommendation"
      : choice.best !== choice.anchor
        ? `the least ${settings.cheapest} within ${Number((100 * settings.tolerance).toPrecision(6))}% of the ${choice.front.length > 1 ? "knee" : "best"}`
        : choice.front.length > 1 ? `the knee of a front of ${choice.front.length}` : "the best";
    const among = isWhole ? "" : ` among ${candidates.length}${settings.isSample ? " of this sample" : ""}`;
    text.textContent = advised
      ? `Choose ${describe(advised, settings.axes)}: ${how}${among}.${results.length ? ` It gives ${describe(advised, results)}.` : ""}`
      : "No design here can be recommended.";
    button.hidden = !advised;
    $("advice").hidden = !settings.objectives.length;
    return new Set(choice.front.length > 1 ? choice.front : []);
  }

  function narrow(rows) {
    const typed = new Set(rows);
    const limits = [...budgets, ...brushes];
    const passing = designs.filter(({ row, index }) =>
      typed.has(row) && limits.every(([{ values }, [low, high]]) => values[index] >= low && values[index] <= high),
    );
    const [front, kept] = [advise(passing), new Set(passing.map(({ row }) => row))];
    states = designs.map((design) => {
      design.row.classList.toggle("best", design === advised);
      design.row.classList.toggle("front", design !== advised && front.has(design));
      if (design === advised) return "best";
      if (picks.includes(design)) return "picked";
      if (!kept.has(design.row)) return "out";
      if (design.row.dataset.ruled && $("constrained")?.checked !== false) return "ruled";
      return design.row.matches(".bound") ? "bound" : front.has(design) ? "front" : "other";
    });
    for (const plot of Object.values(plots)) plot.redraw(states);
    return rows.filter((row) => kept.has(row));
  }

  function compare() {
    $("picked").hidden = !picks.length;
    const [first] = picks;
    const differs = ({ values }) => picks.some(({ index }) => !Object.is(values[index], values[first.index]));
    const shown = columns.filter((column) => (picks.length > 1 ? differs(column) : settings.axes.includes(column.name)));
    const cell = (column, { index }) => {
      const ratio = column.values[index] / column.values[first.index];
      const isResult = !column.isText && !settings.axes.includes(column.name) && ratio >= 0 && ratio !== 1 && ratio < Infinity;
      const change = `${ratio > 1 ? "+" : "−"}${Number((100 * Math.abs(ratio - 1)).toPrecision(2)).toLocaleString("en")}%`;
      return make("td", {}, column.cells[index].textContent, isResult ? make("small", {}, ` ${change}`) : "");
    };
    const drop = (design, place) =>
      make("button", { type: "button", ariaLabel: `Drop design ${place + 1}`, onclick: () => (pick(design.index), $("filter").focus({ preventScroll: true })) }, `${place + 1} ✕`);
    const head = make("tr", {}, make("td"), ...picks.map((design, place) => make("th", { scope: "col" }, drop(design, place))));
    const body = shown
      .filter(({ name }) => !name.startsWith("cpu_seconds"))
      .map((column) => make("tr", {}, make("th", { scope: "row" }, column.label), ...picks.map((design) => cell(column, design))));
    const grid = make("table", { className: "grid" }, make("thead", {}, head), make("tbody", {}, ...body));
    $("picked").querySelector(".scroll").replaceChildren(grid);
    $("picked").querySelector(".lines").replaceChildren(
      ...picks.flatMap(({ row }, place) =>
        row.dataset.command ? [make("small", {}, `Design ${place + 1}`), make("pre", { className: "command" }, row.dataset.command)] : [],
      ),
    );
  }

  function pick(index) {
    const design = designs[index];
    design.box.checked = !picks.includes(design);
    if (design.box.checked) picks.push(design);
    else picks.splice(picks.indexOf(design), 1);
    compare();
    redraw();
  }

  // A brush is kept as the values that it holds, so that its button says exactly what passes.
  function limit(ranges) {
    for (const [column, low, high] of ranges) {
      const kept = column.levels.filter((value) => value >= low && value <= high);
      brushes.set(column, [kept[0], kept.at(-1)]);
    }
    $("brushes").replaceChildren(
      ...[...brushes].map(([column, ends]) => {
        const range = ends[0] === undefined ? "nothing" : [...new Set(ends.map((end) => column.texts.get(end)))].join(" to ");
        const onclick = () => (brushes.delete(column), limit([]), $("reset").focus({ preventScroll: true }));
        return make("button", { type: "button", title: "Remove this brush", onclick }, `${column.label}: ${range} ✕`);
      }),
    );
    redraw();
  }

  table.tHead.rows[0].prepend(make("th", { scope: "col" }, "pick"));
  for (const design of designs) {
    design.box = make("input", { type: "checkbox", ariaLabel: `Compare ${describe(design, settings.axes)}`, onchange: () => pick(design.index) });
    design.row.prepend(make("td", {}, make("label", {}, design.box)));
  }
  const redraw = paged(table, narrow);

  const sliders = settings.budgets.map(([name, isCap]) => {
    const column = named(name);
    const last = column.levels.length - 1;
    const slider = make("input", { type: "range", name, min: 0, max: last });
    const output = make("output");
    const set = (place = isCap ? last : 0) => {
      const [value, isFree] = [column.levels[place], place === (isCap ? last : 0)];
      slider.value = place;
      output.value = slider.ariaValueText = isFree ? "any" : `at ${isCap ? "most" : "least"} ${column.texts.get(value)}`;
      if (isFree) budgets.delete(column);
      else budgets.set(column, isCap ? [-Infinity, value] : [value, Infinity]);
    };
    slider.oninput = () => (set(slider.valueAsNumber), redraw());
    set();
    if (last > 0) $("budgets").append(make("label", {}, `${column.label}: `, output, slider));
    return set;
  });

  $("constrained")?.addEventListener("change", redraw);
  $("advice").lastElementChild.onclick = () => picks.includes(advised) || pick(advised.index);
  $("reset").onclick = () => {
    for (const set of sliders) set();
    if ($("constrained")) $("constrained").checked = true;
    $("filter").value = "";
    brushes.clear();
    limit([]);
  };

  async function drawPlots() {
    // On a touch screen, a drag scrolls the page until the reader asks to brush.
    $("brushing").checked = !matchMedia("(pointer: coarse)").matches;
    await loadBokeh();
    const drawScatter = async () => {
      const [x, y] = ["x", "y"].map((id) => named($(id).value));
      const tips = designs.map((design) => describe(design, [...new Set([...settings.axes, x.name, y.name])]));
      plots.scatter?.view.remove();
      plots.scatter = await scatterPlot($("scatter"), x, y, tips, { limit, pick });
      plots.scatter.redraw(states);
      $("scatter").dataset.drawn = `${x.name} ${y.name}`;
    };
    let drawing = Promise.resolve();
    for (const id of ["x", "y"]) {
      const offered = columns.filter(({ levels, name }) => levels.length > 1 || name === settings[id]);
      $(id).append(...offered.map(({ label, name }) => new Option(label, name, false, name === settings[id])));
      $(id).onchange = () => (drawing = drawing.then(drawScatter));
    }
    plots.parallel = await parallelPlot($("parallel"), settings.coordinates.map(named), { limit });
    plots.parallel.redraw(states);
    await (drawing = drawing.then(drawScatter));
  }

  if ($("plots")) {
    const watcher = new IntersectionObserver((entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      watcher.disconnect();
      drawPlots();
    }, { rootMargin: "600px" });
    watcher.observe($("table"));
  }
}
