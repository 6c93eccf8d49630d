"""Figures of the best designs: the Pareto front, parallel coordinates and a search's progress."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection

from dse.analysis.comparison import STUDY
from dse.analysis.derived import is_number, numbers
from dse.analysis.designs import is_acceptable
from dse.analysis.front import scaled
from dse.analysis.outcome import Analysis
from dse.analysis.tables import costs_of, front_of
from dse.analysis.wording import Vocabulary, listed, shorten
from dse.report import canvas
from dse.report.blocks import Figure, Image
from dse.report.charts import Sketch, draw, levels
from dse.report.drawing_library import sns
from dse.search.hypervolume import hypervolume_curve
from dse.store.kept import kept
from dse.study.study import Study

_MAX_TIPS = 600
_MAX_LINES = 300
_MAX_COORDINATES = 10


def sample(rows: np.ndarray, most: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).permutation(rows)[:most]) if len(rows) > most else rows


@kept
def plane(
    table: pd.DataFrame,
    pair: tuple[str, str],
    layers: list[tuple[np.ndarray, dict[str, object]]],
    names: list[str],
    words: Vocabulary,
    alt: str = "",
    diagonal: bool = False,
) -> Image:
    """Layers of rows in the plane of two results. The last layers are first to get tips."""
    axes = canvas.new_axes(6.4, 4.2)
    x, y = (numbers(table[name]) for name in pair)
    for rows, style in layers:
        if style.pop("joined", False):
            axes.plot(x[rows], y[rows], color=style["color"], linewidth=1.2, alpha=0.6)
        if len(rows):
            sns.scatterplot(
                x=x[rows], y=y[rows], ax=axes, legend=False, rasterized=len(rows) > 400, **style
            )
    drawn = pd.unique(np.concatenate([rows for rows, _ in reversed(layers)]))
    if diagonal:
        ends = [min(x[drawn].min(), y[drawn].min()), max(x[drawn].max(), y[drawn].max())]
        axes.plot(ends, ends, color=canvas.GREY, linestyle="--", linewidth=1, label="equal")
    for axis, scale, name, values in zip(
        (axes.xaxis, axes.yaxis), (axes.set_xscale, axes.set_yscale), pair, (x, y), strict=True
    ):
        if canvas.spans_ratios(values[drawn], 4 if words.units.get(name) == "B" else 10):
            scale("log")
        canvas.dress(axis, name, words.units.get(name), values[drawn])
    canvas.side_legend(axes)
    tipped = table.iloc[drawn[:_MAX_TIPS]][names].to_dict("records")
    tips = [
        (
            x[row],
            y[row],
            "\n".join(f"{n} = {words.value(n, v)}" for n, v in values.items() if pd.notna(v)),
        )
        for row, values in zip(drawn, tipped, strict=False)
    ]
    return canvas.export(axes, alt or f"Pareto front of {listed(pair)}", tips)


def pareto(study: Study, analysis: Analysis) -> Iterator[Figure]:
    tables, objectives = analysis.tables, list(study.question.objectives)
    judged = np.isfinite(tables.costs).all(axis=1)
    if len(objectives) < 2 or not judged.any() or study.only_compares:
        return
    others = judged.copy()
    others[tables.front] = False
    acceptable = is_acceptable(tables.designs)
    front = tables.front[
        np.linspace(0, len(tables.front) - 1, min(len(tables.front), 400)).astype(int)
    ]
    images = []
    for pair in list(combinations(objectives, 2))[:6]:
        small = {"s": 16, "linewidth": 0, "alpha": 0.7}
        layers: list[tuple[np.ndarray, dict[str, object]]] = [
            (
                sample(np.flatnonzero(others & ~acceptable), canvas.MAX_MARKS // 2),
                {"color": "#e8b4b0", "marker": "X", "label": "ruled out", **small},
            ),
            (
                sample(np.flatnonzero(others & acceptable), canvas.MAX_MARKS // 2),
                {"color": canvas.GREY, "label": "beaten", **small},
            ),
            (
                front,
                {"color": canvas.BLUE, "label": "front", "s": 40, "joined": len(objectives) == 2},
            ),
            (
                np.array([tables.best] if len(front) > 1 else [], dtype=int),
                {"color": canvas.ORANGE, "label": "knee", "marker": "*", "s": 280, "zorder": 5},
            ),
        ]
        names = list(dict.fromkeys([*tables.axes, *objectives]))
        images.append(plane(tables.designs[names], pair[::-1], layers, names, analysis.vocabulary))
    caption = "No design beats one on the front in every objective. Point at a design to see it."
    if others.sum() > canvas.MAX_MARKS // 2 or len(front) < len(tables.front):
        caption += f" This shows a sample of the {judged.sum():,} designs."
    title = "The confirmed front" if analysis.confirmation else "The Pareto front"
    yield Figure(title, caption, images, wide=len(images) > 1)


def compared_fronts(study: Study, analysis: Analysis) -> Iterator[Figure]:
    table, objectives = analysis.compared, list(study.question.objectives)
    if table is None or len(objectives) < 2 or not set(objectives) <= set(table.columns):
        return
    costs, studies = costs_of(table, study.question)[:, :2], levels(table[STUDY])
    layers: list[tuple[np.ndarray, dict[str, object]]] = []
    # Each study's marks are smaller than the last's, so that a design that they share shows all.
    sizes = np.linspace(min(6 + 2.5 * len(studies), 16), 5, len(studies)) ** 2
    for name, colour, size in zip(studies, canvas.colours(len(studies)), sizes, strict=True):
        if len(front := front_of(costs, is_acceptable(table) & (table[STUDY] == name).to_numpy())):
            layers.append((front, {"color": colour, "label": name, "s": size, "joined": True}))
    varied = [
        name for other in (study, *study.compare) for name in other.space.varied if name in table
    ]
    if len(layers) > 1:
        names = list(dict.fromkeys([STUDY, *varied, *objectives]))
        image = plane(
            table[names], (objectives[1], objectives[0]), layers, names, analysis.vocabulary
        )
        yield Figure("Each study's Pareto front", "Point at a design to see it.", [image])


def _coordinate(
    column: pd.Series, name: str, words: Vocabulary
) -> tuple[np.ndarray, dict[float, str]]:
    """Heights from 0 to 1, and the labels of a few."""
    steps = levels(column)
    if is_number(column) and len(steps) > 8:
        values = numbers(column)
        places = np.log(values) if canvas.spans_ratios(values, 10) else values
        heights = (places - np.nanmin(places)) / (np.nanmax(places) - np.nanmin(places))
        marked = [int(np.nanargmin(np.abs(heights - height))) for height in (0, 0.5, 1)]
        return heights, {heights[row]: words.value(name, values[row]) for row in marked}
    height = dict(
        zip(steps, np.linspace(0, 1, len(steps)) if len(steps) > 1 else [0.5], strict=False)
    )
    labels = {height[step]: words.value(name, step) for step in steps[:: -(-len(steps) // 8) or 1]}
    return numbers(column.astype(object).map(height)), labels


def _folded(name: str, width: int) -> str:
    """On up to two lines, parted after an underscore."""
    cut = name.rfind("_", 0, width) + 1 if len(name) > width else 0
    return "\n".join(shorten(part, width) for part in (name[:cut], name[cut:]) if part)


@kept
def _lines(rows: pd.DataFrame, layers: list[tuple[Any, ...]], words: Vocabulary) -> Image:
    """A layer has its count of the rows, their colour, width and opacity, and a label."""
    names = list(rows.columns)
    coordinates = [_coordinate(rows[name], name, words) for name in names]
    heights = np.column_stack([height for height, _ in coordinates])
    axes = canvas.new_axes(max(11, 1.3 * len(names) + 1), 3.7)
    for count, colour, width, alpha, label in layers:
        lines = [np.column_stack([np.arange(len(names)), line]) for line in heights[:count]]
        heights = heights[count:]
        axes.add_collection(
            LineCollection(lines, colors=colour, linewidths=width, alpha=alpha, label=label)
        )
    room = max(16, 110 // len(names))  # characters
    box = {"facecolor": "white", "alpha": 0.85, "linewidth": 0, "pad": 1}
    for place, (_, labels) in enumerate(coordinates):
        for height, label in labels.items():
            axes.text(
                place, height, shorten(label, room), ha="center", va="center", fontsize=9, bbox=box
            )
    axes.set_xticks(range(len(names)), [_folded(name, room) for name in names], fontsize=10)
    axes.set(xlim=(-0.4, len(names) - 0.6), ylim=(-0.06, 1.06), yticks=[])
    canvas.side_legend(axes)
    return canvas.export(axes, "parallel coordinates")


def parallel(study: Study, analysis: Analysis) -> Iterator[Figure]:
    tables, objectives = analysis.tables, list(study.question.objectives)
    if len(tables.axes) < 3 or tables.best is None or study.only_compares:
        return
    axes_shown = [name for name in tables.axes if name not in objectives]
    names = [*axes_shown[: _MAX_COORDINATES - len(objectives)], *objectives]
    judged = np.flatnonzero(np.isfinite(tables.costs).all(axis=1))
    eligible = judged[is_acceptable(tables.designs)[judged]]
    leading = (
        tables.front
        if len(objectives) > 1
        else eligible[np.argsort(tables.costs[eligible, 0])[:10]]
    )
    layers = [
        (sample(judged, _MAX_LINES), canvas.GREY, 0.6, 0.3, "others"),
        (
            sample(leading, 60),
            canvas.BLUE,
            1.1,
            0.6,
            "front" if len(objectives) > 1 else "best ten",
        ),
        (
            np.array([tables.best]),
            canvas.ORANGE,
            2.6,
            1,
            "knee" if len(tables.front) > 1 else "best",
        ),
    ]
    rows = tables.designs.iloc[np.concatenate([layer[0] for layer in layers])]
    image = _lines(rows[names], [(len(own), *style) for own, *style in layers], analysis.vocabulary)
    caption = "Each line is a design. Where the blue lines gather, the good designs agree."
    if len(judged) > _MAX_LINES:
        caption += f" The grey ones are a sample of {_MAX_LINES} from {len(judged):,}."
    yield Figure("What good designs share", caption, [image], wide=True)


def progress(study: Study, analysis: Analysis) -> Iterator[Figure]:
    tables, words = analysis.tables, analysis.vocabulary
    if study.search is None or tables.best is None:
        return
    rows = np.flatnonzero(is_acceptable(tables.designs) & np.isfinite(tables.costs).all(axis=1))
    if not len(rows):  # the best is one that only the second model finds acceptable
        return
    counts = np.unique(np.linspace(1, len(tables.designs), 150).astype(int))
    counts = counts[counts > rows[0]]
    if tables.costs.shape[1] == 1:
        name, direction = next(iter(study.question.objectives.items()))
        values = [
            tables.costs[rows[rows < n], 0].min() * (1 if direction == "min" else -1)
            for n in counts
        ]
        caption = f"The best {name} found so far."
    else:
        name, costs = "hypervolume", scaled(tables.costs[rows])
        reference = costs.max(axis=0) + 0.1 * np.ptp(costs, axis=0) + 1e-9
        volumes = hypervolume_curve(costs, reference)[np.searchsorted(rows, counts) - 1]
        values = list(volumes / volumes[-1])
        caption = "How much the front so far dominates, as a share of the final front's."
    curve = pd.DataFrame({"designs evaluated": counts, name: values})
    if image := draw(curve, Sketch("line", "designs evaluated", name, log_x=False), words):
        title = "The progress of confirming" if study.confirms else "The search's progress"
        yield Figure(title, f"{caption} If it still moves, raise the budget.", [image])
