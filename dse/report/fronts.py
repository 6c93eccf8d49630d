"""Figures of the best designs: the Pareto front, parallel coordinates and a search's progress."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from dse.analysis.comparison import STUDY
from dse.analysis.derived import numbers
from dse.analysis.designs import is_acceptable
from dse.analysis.front import front_of, scaled
from dse.analysis.outcome import Analysis
from dse.analysis.tables import costs_of, is_buildable
from dse.analysis.wording import Vocabulary
from dse.report import canvas
from dse.report.blocks import Figure, Image
from dse.report.charts import Sketch, draw
from dse.report.drawing_library import sns
from dse.report.palette import Palette, levels
from dse.search.hypervolume import hypervolume_curve
from dse.store.kept import kept
from dse.study.study import Study

_MAX_TIPS = 600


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
    axes = canvas.new_axes(height=2.15)
    x, y = (numbers(table[name]) for name in pair)
    for rows, style in layers:
        if style.pop("joined", False):
            axes.plot(x[rows], y[rows], color=style["color"], linewidth=0.8, alpha=0.6)
        if len(rows):
            sns.scatterplot(
                x=x[rows], y=y[rows], ax=axes, legend=False, rasterized=len(rows) > 400, **style
            )
    drawn = pd.unique(np.concatenate([rows for rows, _ in reversed(layers)]))
    if diagonal:
        ends = [min(x[drawn].min(), y[drawn].min()), max(x[drawn].max(), y[drawn].max())]
        axes.plot(ends, ends, color=canvas.GREY, linestyle="--", linewidth=0.6, label="equal")
    for axis, scale, name, values in zip(
        (axes.xaxis, axes.yaxis), (axes.set_xscale, axes.set_yscale), pair, (x, y), strict=True
    ):
        if canvas.spans_ratios(values[drawn], 4):
            scale("log")
        canvas.dress(axis, words.label(name), words.units.get(name), values[drawn])
    canvas.side_legend(axes, below=True)
    tipped = table.iloc[drawn[:_MAX_TIPS]][names].to_dict("records")
    tips = [
        (
            x[row],
            y[row],
            "\n".join(
                f"{words.label(n)} = {words.value(n, v)}" for n, v in values.items() if pd.notna(v)
            ),
        )
        for row, values in zip(drawn, tipped, strict=False)
    ]
    roles = {int(row): style["label"] for rows, style in layers for row in rows}
    data = table.iloc[drawn][names].assign(drawn_as=[roles[row] for row in drawn])
    image = canvas.export(axes, alt or f"Pareto front of {words.names(pair)}", data, tips)
    return replace(image, panel=" ".join(pair))


def pareto(study: Study, analysis: Analysis) -> Iterator[Figure]:
    tables, objectives = analysis.tables, list(study.question.objectives)
    judged = np.isfinite(tables.costs).all(axis=1)
    if len(objectives) < 2 or not judged.any() or study.only_compares:
        return
    others = judged.copy()
    others[tables.front] = False
    acceptable, is_bound = is_acceptable(tables.designs), tables.bounds != ""
    others &= ~is_bound
    front = tables.front[
        np.linspace(0, len(tables.front) - 1, min(len(tables.front), 400)).astype(int)
    ]
    images = []
    for pair in list(combinations(objectives, 2))[:6]:
        small = {"s": 6, "linewidth": 0, "alpha": 0.7}
        layers: list[tuple[np.ndarray, dict[str, object]]] = [
            (
                sample(np.flatnonzero(others & ~acceptable), canvas.MAX_MARKS // 2),
                {"color": "#cc79a7", "marker": "X", "label": "ruled out", **small},
            ),
            (
                sample(np.flatnonzero(others & acceptable), canvas.MAX_MARKS // 2),
                {"color": canvas.GREY, "label": "beaten", **small},
            ),
            (
                sample(np.flatnonzero(judged & is_bound), canvas.MAX_MARKS // 4),
                {"facecolor": "none", "edgecolor": canvas.INK, "label": "bound", "s": 12},
            ),
            (
                front,
                {"color": canvas.BLUE, "label": "front", "s": 14, "joined": len(objectives) == 2},
            ),
            (
                np.array([] if tables.best is None else [tables.best], int),
                canvas.STAR | {"label": "recommended"},
            ),
        ]
        names = list(dict.fromkeys([*tables.axes, *objectives]))
        images.append(
            plane(tables.designs[names], pair[::-1], layers, names, analysis.vocabulary.only(names))
        )
    caption = "No design beats one on the front in every objective. Point at a design to see it."
    if others.sum() > canvas.MAX_MARKS // 2 or len(front) < len(tables.front):
        caption += f" This shows a sample of the {judged.sum():,} designs."
    title = "The confirmed front" if analysis.confirmation else "The Pareto front"
    yield Figure(title, caption, images, wide=len(images) > 1)


def compared_fronts(study: Study, analysis: Analysis, palette: Palette) -> Iterator[Figure]:
    table, objectives = analysis.compared, list(study.question.objectives)
    if table is None or len(objectives) < 2 or not set(objectives) <= set(table.columns):
        return
    costs, studies = costs_of(table, study.question)[:, :2], levels(table[STUDY])
    layers: list[tuple[np.ndarray, dict[str, object]]] = []
    # Each study's marks are smaller than the last's, so that a design that they share shows all.
    sizes = np.linspace(min(3.5 + 1.5 * len(studies), 9), 3, len(studies)) ** 2
    usable = is_buildable(study, table)
    for (name, colour), size in zip(palette.of_kinds(studies).items(), sizes, strict=True):
        if len(front := front_of(costs, usable & (table[STUDY] == name).to_numpy())):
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


def progress(study: Study, analysis: Analysis) -> Iterator[Figure]:
    tables, words = analysis.tables, analysis.vocabulary
    if study.search is None or tables.best is None:
        return
    rows = np.flatnonzero(tables.eligible)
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
        caption = f"The best {words.label(name)} found so far."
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
