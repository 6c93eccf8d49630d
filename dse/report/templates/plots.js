// The explorer's two plots, in BokehJS. A column has a number for each design in `values`: for
// text, its place among the column's `levels`.
const LOOKS = {
  out: { colour: "#aab2bd", alpha: 0.18, size: 5, width: 0.5, marker: "circle" },
  ruled: { colour: "#cc79a7", alpha: 0.7, size: 7, width: 0.6, marker: "x" },
  other: { colour: "#59636e", alpha: 0.55, size: 7, width: 0.7, marker: "circle" },
  bound: { colour: "#22272e", alpha: 0.7, size: 8, width: 0.7, marker: "circle", fill: "#ffffff" },
  front: { colour: "#0072b2", alpha: 0.9, size: 9, width: 1.3, marker: "circle" },
  picked: { colour: "#22272e", alpha: 1, size: 11, width: 2, marker: "square" },
  best: { colour: "#d55e00", alpha: 1, size: 20, width: 3, marker: "star" },
};

async function loadBokeh() {
  const bytes = Uint8Array.from(atob(document.getElementById("bokeh").textContent), (c) => c.charCodeAt(0));
  const text = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
  document.head.append(Object.assign(document.createElement("script"), { textContent: text }));
  Bokeh.set_log_level("warn");
}

// Bokeh would read what stands between $$ or \[ as TeX.
const plain = (text) => text.replace(/[$\\]/g, "$&\u2060");
const clipped = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

function spell(value, unit) {
  const steps = unit === "B" ? [[2 ** 30, "Gi"], [2 ** 20, "Mi"], [1024, "Ki"]]
    : ["s", "J", "W"].includes(unit) ? [[1, ""], [1e-3, "m"], [1e-6, "µ"], [1e-9, "n"], [1e-12, "p"], [1e-15, "f"]]
    : [[1e12, "T"], [1e9, "G"], [1e6, "M"], [1e3, "k"]];
  const [scale, prefix] = steps.find(([size]) => Math.abs(value) >= size * 0.9999) ?? [1, ""];
  return `${Number((value / scale).toPrecision(3))}${unit ? " " : ""}${prefix}${unit}`;
}

function newPlot(options, onBrush) {
  const plot = Bokeh.Plotting.figure({ sizing_mode: "stretch_both", tools: [], toolbar_location: null, ...options });
  const brush = new Bokeh.BoxSelectTool({ renderers: [] });
  plot.add_tools(brush);
  plot.on_event("selectiongeometry", ({ geometry, final }) => final && onBrush(geometry));
  const toggle = document.getElementById("brushing");
  plot.toolbar.active_drag = toggle.checked ? brush : null;
  toggle.addEventListener("change", () => (brush.active = toggle.checked));
  return plot;
}

function looksOf(states) {
  const order = Object.keys(LOOKS);
  const index = states.map((_, place) => place);
  index.sort((a, b) => order.indexOf(states[a]) - order.indexOf(states[b]));
  const data = { index, state: index.map((place) => states[place]) };
  for (const key of Object.keys(LOOKS.bound)) {
    data[key] = data.state.map((state) => LOOKS[state][key] ?? LOOKS[state].colour);
  }
  return data;
}

function dressAxis(axis, column) {
  axis.axis_label = plain(column.label);
  axis.axis_label_text_font_style = "normal";
  axis.minor_tick_line_color = null;
  axis.major_label_policy = new Bokeh.NoOverlap();
  if (column.isText || column.levels.length <= 12) {
    axis.ticker = new Bokeh.FixedTicker({ ticks: column.levels });
    axis.major_label_overrides = new Map(column.levels.map((v) => [v, plain(clipped(column.texts.get(v), 18))]));
  } else {
    axis.formatter = new Bokeh.CustomJSTickFormatter({ args: { unit: column.unit }, code: "return spell(tick, unit)" });
  }
}

// Each of these draws into `element`, and gives a function to redraw it for the designs' states.
async function scatterPlot(element, x, y, tips, { limit, pick }) {
  const [x_axis_type, y_axis_type] = [x, y].map((column) => (column.isLog ? "log" : "linear"));
  const plot = newPlot({ name: "scatter", x_axis_type, y_axis_type }, ({ x0, x1, y0, y1 }) =>
    limit([[x, x0, x1], [y, y0, y1]]),
  );
  const dataOf = (states) => {
    const data = looksOf(states);
    const of = (values) => data.index.map((place) => values[place]);
    return { ...data, x: of(x.values), y: of(y.values), tip: of(tips) };
  };
  const source = new Bokeh.ColumnDataSource({ data: dataOf(tips.map(() => "other")) });
  const field = (name) => ({ field: name });
  const marks = plot.scatter({
    source, x: field("x"), y: field("y"), size: field("size"), marker: field("marker"),
    line_color: field("colour"), fill_color: field("fill"), alpha: field("alpha"),
  });
  marks.nonselection_glyph = null;
  const callback = { execute: () => source.inspected.indices.length && pick(source.data.index[Math.max(...source.inspected.indices)]) };
  plot.add_tools(
    new Bokeh.HoverTool({ tooltips: "<div style='max-width: 18rem'>@tip</div>", limit: 3 }),
    new Bokeh.TapTool({ behavior: "inspect", callback }),
  );
  dressAxis(plot.below[0], x);
  dressAxis(plot.left[0], y);
  const view = await Bokeh.Plotting.show(plot, element);
  return { view, redraw: (states) => (source.data = dataOf(states)) };
}

async function parallelPlot(element, columns, { limit }) {
  // A column's values as heights from 0 to 1. Few values stand evenly apart.
  const heights = columns.map((column) => {
    const { levels, isLog, isText } = column;
    const scale = isText || levels.length <= 8 ? (v) => (Number.isNaN(v) ? v : levels.indexOf(v)) : isLog ? Math.log : (v) => v;
    const [low, high] = [scale(levels[0]), scale(levels.at(-1))];
    return (value) => (high > low ? (scale(value) - low) / (high - low) : 0.5);
  });
  const places = columns.map((_, place) => place);
  const brushed = ({ x0, x1, y0, y1 }) => {
    const inside = places.filter((place) => place >= x0 && place <= x1);
    const nearest = Math.min(Math.max(Math.round((x0 + x1) / 2), 0), places.length - 1);
    limit((inside.length ? inside : [nearest]).map((place) => {
      const kept = columns[place].levels.filter((v) => heights[place](v) >= y0 && heights[place](v) <= y1);
      return [columns[place], kept[0], kept.at(-1)];
    }));
  };
  element.style.minWidth = `${places.length * 62}px`;
  const [x_range, y_range] = [[-0.5, places.length - 0.5], [-0.07, 1.07]];
  const plot = newPlot({ name: "parallel", x_range, y_range, y_axis_type: null }, brushed);
  const lines = columns[0].values.map((_, row) => places.map((place) => heights[place](columns[place].values[row])));
  const dataOf = (states) => {
    const data = looksOf(states);
    const alpha = data.alpha.map((own, place) => (["out", "ruled", "other"].includes(data.state[place]) ? own / 2 : own));
    return { ...data, alpha, xs: data.index.map(() => places), ys: data.index.map((row) => lines[row]) };
  };
  const source = new Bokeh.ColumnDataSource({ data: dataOf(lines.map(() => "other")) });
  const field = (name) => ({ field: name });
  plot.multi_line({
    source, xs: field("xs"), ys: field("ys"),
    line_color: field("colour"), line_alpha: field("alpha"), line_width: field("width"),
  });
  const marks = columns.flatMap(({ levels, texts }, place) => {
    const middle = levels.find((value) => heights[place](value) >= 0.4 && heights[place](value) <= 0.7);
    const shown = levels.length <= 8 ? levels : [levels[0], middle ?? levels[0], levels.at(-1)];
    return [...new Set(shown)].map((value) => [place, heights[place](value), clipped(texts.get(value), 12)]);
  });
  const [x, y, text] = [0, 1, 2].map((part) => marks.map((mark) => mark[part]));
  plot.text({
    x, y, text, text_align: "center", text_baseline: "middle", text_font_size: "11px",
    background_fill_color: "white", background_fill_alpha: 0.85,
  });
  const axis = plot.below[0];
  const folded = (label) => plain(clipped(label, 30)).replace(/(.{6,}?) /g, "$1\n");
  axis.ticker = new Bokeh.FixedTicker({ ticks: places });
  axis.major_label_overrides = new Map(columns.map((column, place) => [place, folded(column.label)]));
  const view = await Bokeh.Plotting.show(plot, element);
  return { view, redraw: (states) => (source.data = dataOf(states)) };
}

