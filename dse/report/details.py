"""Drawing the general kinds of detail that models give."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch

from dse.analysis.wording import Vocabulary, shorten
from dse.models import detail
from dse.report import canvas
from dse.report.blocks import Block, Figure, Grid, Line, Listing, Paragraph, Row
from dse.report.charts import Sketch, draw
from dse.report.drawing_library import sns
from dse.report.grids import cell
from dse.report.palette import Palette
from dse.store.kept import kept

_MAX_ROWS = 300
_MAX_LINES = 400
_MAX_FILE = 300_000  # characters that a page offers for saving
_MAX_BOXES = 50_000
_MAX_TIPS = 800
_MAX_LEAVES = 80


def _cut(caption: str, shown: int, total: int, noun: str) -> str:
    return (
        f"{caption} The first {shown:,} of {total:,} {noun} are shown.".strip()
        if total > shown
        else caption
    )


def _boxes(
    axes: Axes, boxes: Sequence[detail.Rectangle], palette: Mapping[str, str]
) -> list[tuple[float, float, str]]:
    """Draws the boxes with a legend, and gives tips for the largest."""
    corners = [
        [(b.x, b.y), (b.x + b.width, b.y), (b.x + b.width, b.y + b.height), (b.x, b.y + b.height)]
        for b in boxes
    ]
    axes.add_collection(
        PolyCollection(
            corners,
            facecolors=[palette[box.kind] for box in boxes],
            edgecolors="white",
            linewidths=0.25 if len(boxes) < 600 else 0,
            rasterized=len(boxes) > 400,
        )
    )
    axes.autoscale_view()
    canvas.side_legend(
        axes, None, [Patch(color=c, label=kind) for kind, c in palette.items() if kind][:24]
    )
    wide, high = np.ptp(axes.get_xlim()), np.ptp(axes.get_ylim())
    inches = np.array(axes.figure.bbox.size) / axes.figure.dpi
    largest = sorted(boxes, key=lambda box: -box.width * box.height)[:_MAX_TIPS]
    tips = [(b.x + b.width / 2, b.y + b.height / 2, b.label or b.kind) for b in largest]
    for box, (x, y, _) in zip(largest[:80], tips, strict=False):
        fits = (
            box.width / wide * inches[0] > 0.058 * len(box.label)
            and box.height / high * inches[1] > 0.11
        )
        if box.label and fits:
            ink = canvas.INK if sns.utils.relative_luminance(palette[box.kind]) > 0.4 else "white"
            axes.text(x, y, box.label, ha="center", va="center", fontsize=5, color=ink)
    return [tip for tip in tips if tip[2]]


@kept
def _timeline(item: detail.Timeline, colours: Mapping[str, str]) -> Figure:
    lanes = list(dict.fromkeys([*item.lanes, *(span.lane for span in item.spans)]))
    place = {lane: index for index, lane in enumerate(lanes)}
    spans = sorted(item.spans, key=lambda span: span.start)[:_MAX_BOXES]
    axes = canvas.new_axes(canvas.TWO_COLUMNS, float(np.clip(0.6 + 0.16 * len(lanes), 1.6, 7)))
    boxes = [
        detail.Rectangle(s.start, place[s.lane] - 0.4, s.end - s.start, 0.8, s.kind, s.label)
        for s in spans
    ]
    tips = _boxes(axes, boxes, colours)
    every = -(-len(lanes) // 48)
    axes.set_yticks(
        range(0, len(lanes), every),
        [shorten(lane, 24) for lane in lanes[::every]],
        fontsize=canvas.SMALL,
    )
    axes.set_ylim(len(lanes) - 0.5, -0.5)
    axes.grid(visible=False, axis="y")
    canvas.dress(axes.xaxis, "time", item.unit, np.array([0.5]))
    caption = _cut(item.caption, len(spans), len(item.spans), "spans")
    image = canvas.export(axes, item.title, pd.DataFrame(map(vars, spans)), tips)
    return Figure(item.title, caption, [image], wide=True)


@kept
def _rectangles(item: detail.Rectangles, colours: Mapping[str, str]) -> Figure:
    axes = canvas.new_axes(canvas.TWO_COLUMNS, 2.7)
    tips = _boxes(axes, boxes := item.boxes[:_MAX_BOXES], colours)
    canvas.dress(axes.xaxis, item.x_label, item.x_unit, np.array([0.5]))
    canvas.dress(axes.yaxis, item.y_label, item.y_unit, np.array([0.5]))
    caption = _cut(item.caption, _MAX_BOXES, len(item.boxes), "boxes")
    image = canvas.export(axes, item.title, pd.DataFrame(map(vars, boxes)), tips)
    return Figure(item.title, caption, [image], wide=True)


@kept
def _tree(item: detail.Tree) -> Figure:
    nodes: list[tuple[float, int, detail.Node]] = []
    edges: list[tuple[float, float, int]] = []
    leaves = 0

    def place(node: detail.Node, depth: int) -> float:
        """Leaves stand in a row, and a parent above the middle of its children."""
        nonlocal leaves
        below = [place(child, depth + 1) for child in node.children if leaves < _MAX_LEAVES]
        x = (below[0] + below[-1]) / 2 if below else leaves
        leaves += not below
        nodes.append((x, depth, node))
        edges.extend((x, child, depth) for child in below)
        return x

    place(item.root, 0)
    deepest = max(depth for _, depth, _ in nodes)
    longest = min(24, max(len(node.label) for _, _, node in nodes))
    needed = leaves * (0.054 * longest + 0.19)  # inches, with small letters
    width = canvas.COLUMN if needed <= 1.15 * canvas.COLUMN else canvas.TWO_COLUMNS
    size = max(canvas.SMALL * min(1, width / needed), 2.5)
    axes = canvas.new_axes(width, float(np.clip(0.36 * deepest + 0.6, 0.8, 7)))
    for parent, child, depth in edges:
        axes.plot([parent, child], [depth, depth + 1], color=canvas.GREY)
    for x, depth, node in nodes:
        fill = "#eef1f5" if node.children else "#d5e7f7"
        box = {"boxstyle": "round,pad=0.3", "facecolor": fill, "edgecolor": canvas.GREY}
        axes.text(
            x, depth, shorten(node.label, 24), ha="center", va="center", fontsize=size, bbox=box
        )
    axes.set(xlim=(-0.6, leaves - 0.4), ylim=(deepest + 0.4, -0.4))
    axes.set_axis_off()
    more = f" At most {_MAX_LEAVES} leaves are drawn." if leaves >= _MAX_LEAVES else ""
    data = pd.DataFrame(
        [(n.label, depth, x) for x, depth, n in nodes], columns=["label", "depth", "x"]
    )
    image = canvas.export(axes, item.title, data)
    return Figure(item.title, item.caption + more, [image], wide=width > canvas.COLUMN)


def _source(item: detail.Source, palette: Palette) -> Listing:
    """A long file is cut down to the lines around its annotations."""
    colours = palette.of_kinds(note.kind for note in item.annotations)
    notes: dict[int, list[tuple[str, str]]] = {}
    for note in item.annotations:
        notes.setdefault(note.line, []).append((note.text, colours[note.kind]))
    lines = [Line(n, text, notes.get(n, ())) for n, text in enumerate(item.text.split("\n"), 1)]
    caption = item.caption
    if len(lines) > 120 and notes:
        near = {number + step for number in notes for step in range(-3, 4)}
        lines = [line for line in lines if line.number in near]
        caption = f"{caption} Only the lines near a remark are shown.".strip()
    return Listing(item.title, _cut(caption, _MAX_LINES, len(lines), "lines"), lines[:_MAX_LINES])


def _file(item: detail.File) -> Listing:
    lines = [Line(n, text[:300]) for n, text in enumerate(item.text.rstrip().split("\n"), 1)]
    caption = _cut(item.caption, _MAX_LINES, len(lines), "lines")
    listing = Listing(item.title, caption, lines[:_MAX_LINES], item.name, item.text)
    if len(item.text) > _MAX_FILE:
        return replace(listing, caption=f"{caption} `dse eval --detail` writes it all.", text="")
    return listing


def _chart(item: detail.Chart, palette: Palette, words: Vocabulary) -> Block:
    units = {
        name: unit for name, unit in ((item.x, item.x_unit), (item.y, item.y_unit)) if name and unit
    }
    sketch = Sketch(
        item.kind,
        item.x,
        item.y,
        item.hue,
        log_x=item.log_x,
        log_y=item.log_y,
        diagonal=item.diagonal,
        marks=item.marks,
    )
    table = pd.DataFrame({name: list(values) for name, values in item.data.items()})
    if item.hue:
        colours = palette.of_column(table[item.hue], every=item.kind == "stacked")
        sketch = replace(sketch, colours=colours)
    image = draw(table, sketch, Vocabulary(units, labels=words.labels))
    caption = item.caption
    if item.kind == "scatter" and len(table) > canvas.MAX_MARKS:
        caption += f" A random sample of {canvas.MAX_MARKS:,} of the {len(table):,} points."
    return (
        Figure(item.title, caption, [image]) if image else Paragraph(item.title, "Nothing to draw.")
    )


def block_of(item: detail.Detail, palette: Palette, words: Vocabulary) -> Block:
    match item:
        case detail.Table():
            rows = [
                Row([cell(Vocabulary(), "", value) for value in row])
                for row in item.rows[:_MAX_ROWS]
            ]
            return Grid(
                item.title,
                _cut(item.caption, _MAX_ROWS, len(item.rows), "rows"),
                item.columns,
                rows,
            )
        case detail.Timeline(spans=spans) if spans:
            return _timeline(item, palette.of_kinds(span.kind for span in spans))
        case detail.Rectangles(boxes=boxes) if boxes:
            return _rectangles(item, palette.of_kinds(box.kind for box in boxes))
        case detail.Tree():
            return _tree(item)
        case detail.Source():
            return _source(item, palette)
        case detail.File():
            return _file(item)
        case detail.Chart():
            return _chart(item, palette, words)
        case detail.Finding():
            return Paragraph(item.title, item.text)
    return Paragraph(item.title, "Nothing to draw.")
