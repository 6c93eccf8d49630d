"""Curves, scatters, bars, histograms and heat maps of a table's columns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import compress, cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LogNorm, Normalize
from matplotlib.patches import Rectangle

from dse.analysis.derived import is_number, numbers
from dse.analysis.wording import Vocabulary, shorten
from dse.report import canvas
from dse.report.blocks import Image
from dse.report.drawing_library import sns
from dse.report.palette import CATEGORIES, MAX_SERIES, Palette, levels
from dse.store.kept import kept

MAX_BARS = 40
BOUND = "only_a_bound"  # a column, in a table that has such rows
_DASHES = ["--", ":", "-."]
_MARKERS = dict(zip(CATEGORIES, cycle("osD^vPX<>"), strict=False))  # for print without colour
_Drawn = tuple[Axes, pd.DataFrame]


@dataclass(frozen=True)
class Sketch:
    """One panel. `reduce` merges rows that share `x` and `hue`; `median` shows their range."""

    kind: str
    x: str
    y: str | None = None
    hue: str | None = None
    reduce: str = "median"
    log_x: bool | None = None  # None leaves it to the data
    log_y: bool | None = None
    diagonal: bool = False
    marks: Mapping[str, float] = field(default_factory=dict)
    title: str = ""
    colours: Mapping[Any, str] = field(default_factory=dict)  # of the values of `hue` to draw
    span: tuple[float, ...] = ()  # a figure's least and greatest y, so that its panels share them
    star: Mapping[str, Any] = field(default_factory=dict)  # the recommended design's x, y and hue


def _is_bound(rows: pd.DataFrame) -> bool:
    return BOUND in rows and bool(rows[BOUND].all())


def _series(
    table: pd.DataFrame, sketch: Sketch, words: Vocabulary
) -> list[tuple[str, str, pd.DataFrame]]:
    """Each hue's label, colour and rows."""
    if sketch.hue is None:
        return [("", canvas.BLUE, table)]
    return [
        (words.value(sketch.hue, value) + " (bound)" * _is_bound(rows), colour, rows)
        for value, colour in sketch.colours.items()
        if len(rows := table[(table[sketch.hue] == value).fillna(False)])
    ]


def _dress(
    axis: Axis, name: str, words: Vocabulary, values: np.ndarray, swept: bool = False
) -> None:
    canvas.dress(axis, words.label(name), words.units.get(name), values, swept=swept)


def _reduced(rows: pd.DataFrame, sketch: Sketch) -> pd.DataFrame:
    values = pd.Series(numbers(rows[sketch.y]), index=rows.index)
    return values.groupby(rows[sketch.x]).agg(value=sketch.reduce, low="min", high="max")


def _merged(table: pd.DataFrame, sketch: Sketch) -> pd.DataFrame:
    """A row for each mark of a curve or bar chart."""
    keys = [n for n in dict.fromkeys([sketch.hue, sketch.x, BOUND]) if n in table and n != sketch.y]
    groups = pd.Series(numbers(table[sketch.y]), index=table.index).groupby(
        [table[name] for name in keys or [sketch.x]], sort=False
    )
    ways = {sketch.y: sketch.reduce}
    if sketch.reduce == "median" and groups.ngroups < len(table):
        ways |= {f"{sketch.y}_least": "min", f"{sketch.y}_most": "max"}
    merged = pd.DataFrame({name: groups.agg(way) for name, way in ways.items()})
    return merged.reset_index(drop=not keys)


def _looks_geometric(values: np.ndarray) -> bool:
    steps = np.unique(values[np.isfinite(values)])
    if len(steps) < 3 or not canvas.spans_ratios(steps, 4):
        return False
    return bool(np.median(steps) < steps[0] + 0.34 * np.ptp(steps))


def _finish_numeric(axes: Axes, table: pd.DataFrame, sketch: Sketch, words: Vocabulary) -> None:
    assert sketch.y is not None
    x, y = numbers(table[sketch.x]), np.append(numbers(table[sketch.y]), sketch.span)
    if BOUND in table and (sketch.kind == "scatter" or not sketch.hue):
        bounds = table[table[BOUND]]
        if sketch.kind == "line":
            bounds = _merged(bounds, sketch)
        ring: dict[str, Any] = {"s": 26, "facecolor": "none", "edgecolor": canvas.INK, "zorder": 4}
        axes.scatter(numbers(bounds[sketch.x]), numbers(bounds[sketch.y]), label="bound", **ring)
    if sketch.star:
        axes.scatter([sketch.star[sketch.x]], [sketch.star[sketch.y]], **canvas.STAR)
    axes.update_datalim([(x[0], end) for end in sketch.span])
    axes.autoscale_view()
    if _looks_geometric(x) if sketch.log_x is None else sketch.log_x:
        axes.set_xscale("log")
    if canvas.spans_ratios(y, 30) if sketch.log_y is None else sketch.log_y:
        axes.set_yscale("log")
    elif sketch.kind == "line" and y.min() >= 0 and y.min() < 0.4 * y.max():
        axes.set_ylim(bottom=0)
    _dress(axes.xaxis, sketch.x, words, x, swept=not sketch.diagonal)
    _dress(axes.yaxis, sketch.y, words, y)


def _marks(draw: Callable[..., Any], sketch: Sketch) -> None:
    for index, (label, value) in enumerate(sketch.marks.items()):
        draw(value, color=canvas.INK, linewidth=0.7, linestyle=_DASHES[index % 3], label=label)


def _line(table: pd.DataFrame, sketch: Sketch, words: Vocabulary) -> _Drawn:
    axes = canvas.new_axes()
    for label, colour, rows in _series(table, sketch, words):
        curve = _reduced(rows, sketch)
        x = curve.index.to_numpy(float)
        marker = _MARKERS.get(colour, "o") if len(curve) <= 40 else None
        sns.lineplot(
            x=x,
            y=curve["value"].to_numpy(),
            color=colour,
            marker=marker,
            markeredgewidth=0.3,
            linestyle="--" if _is_bound(rows) else "-",
            label=label or None,
            estimator=None,
            legend=False,
            ax=axes,
        )
        if sketch.reduce == "median" and (curve["high"] > curve["low"]).any():
            axes.fill_between(x, curve["low"], curve["high"], color=colour, alpha=0.13, linewidth=0)
    _marks(axes.axhline, sketch)
    _finish_numeric(axes, table, sketch, words)
    return axes, _merged(table, sketch)


def _scatter(table: pd.DataFrame, sketch: Sketch, words: Vocabulary) -> _Drawn:
    assert sketch.y is not None
    axes = canvas.new_axes()
    if len(table) > canvas.MAX_MARKS:
        table = table.sample(canvas.MAX_MARKS, random_state=0)
    style: dict[str, Any] = {
        "s": 12 if len(table) < 200 else 5,
        "alpha": 0.8,
        "linewidth": 0,
        "rasterized": len(table) > 400,
    }
    if sketch.hue and is_number(table[sketch.hue]) and table[sketch.hue].nunique() > MAX_SERIES:
        shade = numbers(table[sketch.hue])
        dots = axes.scatter(
            numbers(table[sketch.x]),
            numbers(table[sketch.y]),
            c=shade,
            cmap="viridis",
            norm=_norm(shade),
            **style,
        )
        bar = axes.figure.colorbar(dots)
        _dress(bar.ax.yaxis, sketch.hue, words, shade)
    else:
        for label, colour, rows in _series(table, sketch, words):
            sns.scatterplot(
                x=numbers(rows[sketch.x]),
                y=numbers(rows[sketch.y]),
                color=colour,
                label=label or None,
                legend=False,
                zorder=1 + 1 / len(rows),  # so that a large series hides no small one
                ax=axes,
                **style,
            )
    if sketch.diagonal:
        both = np.concatenate([numbers(table[sketch.x]), numbers(table[sketch.y])])
        ends = [both.min(), both.max()]
        axes.plot(ends, ends, color=canvas.INK, linewidth=0.5)
    _marks(axes.axhline, sketch)
    _finish_numeric(axes, table, sketch, words)
    return axes, table


def _bars(table: pd.DataFrame, sketch: Sketch, words: Vocabulary) -> _Drawn:
    """They lie on their sides, so that long names stay readable."""
    assert sketch.y is not None
    groups = levels(table[sketch.x])[:MAX_BARS]
    series = _series(table, sketch, words)
    stacked = sketch.kind == "stacked"
    lanes = 1 if stacked else len(series)
    height = max(0.5 + len(groups) * (0.11 + 0.075 * lanes), 0.14 * len(series) + 0.5, 1.4)
    axes = canvas.new_axes(height=min(height, 7))
    places, ends, lengths = np.arange(len(groups)), np.zeros(len(groups)), []
    for index, (label, colour, rows) in enumerate(series):
        bars = _reduced(rows, sketch).reindex(groups)
        length, offset = bars["value"].to_numpy(), 0 if stacked else (index + 0.5) / lanes - 0.5
        drawn = axes.barh(
            places + 0.8 * offset,
            length,
            0.8 / lanes,
            left=ends.copy(),
            color=colour,
            label=label or None,
            linewidth=0.2,
        )
        if BOUND in rows:
            are_bounds = rows.groupby(sketch.x)[BOUND].all().reindex(groups, fill_value=False)
            for bar in compress(drawn, are_bounds):
                bar.set_hatch("/////")
        lengths.append(length)
        if stacked:
            ends += np.nan_to_num(length)
        elif sketch.reduce == "median" and (bars["high"] > bars["low"]).any():
            axes.hlines(
                places + 0.8 * offset, bars["low"], bars["high"], color=canvas.INK, linewidth=0.6
            )
        elif len(groups) * lanes <= 30:
            texts = [
                "" if np.isnan(v) else words.value(sketch.y, float(f"{v:.3g}") if v % 1 else v)
                for v in length
            ]
            axes.bar_label(drawn, texts, padding=2, fontsize=canvas.SMALL)
            axes.margins(x=0.24)
    names = [
        "\N{BLACK STAR} " * bool(sketch.star.get(sketch.x) == group)
        + shorten(words.value(sketch.x, group), 28)
        + " (bound)" * _is_bound(table[(table[sketch.x] == group).fillna(False)])
        for group in groups
    ]
    axes.set_yticks(places, names)
    axes.set_ylim(len(groups) - 0.45, -0.55)
    axes.set_ylabel(shorten(words.label(sketch.x), 24))
    axes.grid(visible=False, axis="y")
    _marks(axes.axvline, sketch)
    values = np.concatenate([*lengths, sketch.span])
    axes.update_datalim([(end, 0) for end in sketch.span])
    axes.autoscale_view(scaley=False)
    if not stacked and (canvas.spans_ratios(values, 200) if sketch.log_y is None else sketch.log_y):
        axes.set_xscale("log")
    _dress(axes.xaxis, sketch.y, words, values)
    return axes, _merged(table, sketch)


def _even_bins(x: np.ndarray, count: int) -> np.ndarray:
    """Where values come in steps, each bin holds equally many, or the bars would form a comb."""
    gaps = np.diff(np.unique(x))
    if not len(gaps) or (step := np.median(gaps)) < np.ptp(x) / (8 * count):
        return np.histogram_bin_edges(x, count)
    width = step * np.ceil(np.ptp(x) / count / step)
    return np.asarray(np.arange(x.min() - step / 2, x.max() + width, width))


def _histogram(table: pd.DataFrame, sketch: Sketch, words: Vocabulary) -> _Drawn:
    axes = canvas.new_axes()
    x = numbers(table[sketch.x])
    is_log = bool(
        (canvas.spans_ratios(x, 100) if sketch.log_x is None else sketch.log_x) and x.min() > 0
    )
    count = int(np.clip(np.sqrt(len(x)), 6, 60))
    edges = np.exp(np.histogram_bin_edges(np.log(x), count)) if is_log else _even_bins(x, count)
    edges[[0, -1]] = min(edges[0], x.min()), max(edges[-1], x.max())
    bins = {"from": edges[:-1], "to": edges[1:]}
    for label, colour, rows in _series(table, sketch, words):
        bins[f"points {label}".strip()] = np.histogram(numbers(rows[sketch.x]), edges)[0]
        sns.histplot(
            x=numbers(rows[sketch.x]),
            bins=list(edges),
            color=colour,
            label=label or None,
            element="step",
            alpha=0.35 if sketch.hue else 0.7,
            ax=axes,
        )
    _marks(axes.axvline, sketch)
    if is_log:
        axes.set_xscale("log")
    _dress(axes.xaxis, sketch.x, words, x)
    canvas.dress(axes.yaxis, "points", None, np.array([0.0]))
    return axes, pd.DataFrame(bins)


def _norm(values: np.ndarray) -> Normalize:
    kind = LogNorm if canvas.spans_ratios(values, 20) else Normalize
    return kind(np.nanmin(values), np.nanmax(values))


def _heatmap(table: pd.DataFrame, sketch: Sketch, words: Vocabulary) -> _Drawn:
    assert sketch.y is not None and sketch.hue is not None
    values = pd.Series(numbers(table[sketch.hue]), index=table.index)
    cells = values.groupby([table[sketch.y], table[sketch.x]]).agg(sketch.reduce).unstack()
    cells = cells.reindex(index=levels(table[sketch.y])[::-1], columns=levels(table[sketch.x]))
    axes = canvas.new_axes()
    unit, grid = words.units.get(sketch.hue), cells.to_numpy(float)
    texts = np.vectorize(lambda value: canvas.tick_text(float(f"{value:.3g}"), unit))(grid)
    fits = (max(map(len, texts.ravel())) + 1) * grid.shape[1] <= 48 and len(grid) <= 14
    sns.heatmap(
        pd.DataFrame(
            grid,
            [shorten(words.value(sketch.y, value), 24) for value in cells.index],
            [shorten(words.value(sketch.x, value), 24) for value in cells.columns],
        ),
        norm=_norm(grid),
        cmap="viridis",
        annot=texts if fits else False,
        fmt="",
        annot_kws={"fontsize": 5.5},
        rasterized=grid.size > 400,
        ax=axes,
    )
    axes.set(xlabel=words.label(sketch.x), ylabel=words.label(sketch.y))
    if sketch.star.get(sketch.x) in cells.columns and sketch.star[sketch.y] in cells.index:
        corner = (
            cells.columns.get_loc(sketch.star[sketch.x]),
            cells.index.get_loc(sketch.star[sketch.y]),
        )
        axes.add_patch(
            Rectangle(corner, 1, 1, fill=False, color=canvas.STAR["color"], linewidth=1.6)
        )
    axes.grid(visible=False)
    axes.tick_params(axis="y", rotation=0)
    labels = [label.get_text() for label in axes.get_xticklabels()]
    if len(" ".join(labels)) > 36:
        axes.set_xticks(axes.get_xticks(), labels, rotation=40, ha="right")
    bar = axes.collections[0].colorbar
    assert bar is not None
    _dress(bar.ax.yaxis, sketch.hue, words, grid.ravel())
    return axes, _merged(table, replace(sketch, y=sketch.hue, hue=sketch.y))


_KINDS = {
    "line": _line,
    "scatter": _scatter,
    "bar": _bars,
    "stacked": _bars,
    "histogram": _histogram,
    "heatmap": _heatmap,
}


def draw(table: pd.DataFrame, sketch: Sketch, words: Vocabulary) -> Image | None:
    """None if no row has the values."""
    measured = {"heatmap": sketch.hue, "histogram": sketch.x}.get(sketch.kind, sketch.y)
    needed = [name for name in (sketch.x, sketch.y, sketch.hue) if name]
    if not set(needed) <= set(table.columns):
        return None
    flag = [BOUND] if BOUND in table and table[BOUND].any() and sketch.kind != "histogram" else []
    table = table[list(dict.fromkeys([*needed, *flag]))].dropna(subset=[sketch.x])
    if sketch.kind == "histogram" and not is_number(table[sketch.x]):
        counts = (
            table.groupby(list(table.columns), sort=False).size().rename("points").reset_index()
        )
        return draw(counts, replace(sketch, kind="bar", y="points"), words)
    table = table[np.isfinite(numbers(table[measured]))]
    if sketch.hue and table[sketch.hue].isna().all():
        sketch = replace(sketch, hue=None)
    if table.empty:
        return None
    if sketch.kind in ("line", "scatter") and not is_number(table[sketch.x]):
        sketch = replace(sketch, kind="bar")
    if sketch.hue and sketch.kind != "heatmap" and not sketch.colours:
        sketch = replace(sketch, colours=Palette().of_column(table[sketch.hue]))
    return _drawn(table, sketch, words.only(needed), str(measured))


@kept
def _drawn(table: pd.DataFrame, sketch: Sketch, words: Vocabulary, measured: str) -> Image:
    axes, data = _KINDS[sketch.kind](table, sketch, words)
    axes.set_title(shorten(sketch.title, 50))
    canvas.side_legend(axes, words.label(sketch.hue).strip() or None if sketch.hue else None)
    by = f" by {words.label(sketch.x)}" if measured != sketch.x else ""
    data = data.rename(columns=lambda name: name.strip() or "series")
    return canvas.export(axes, f"{sketch.kind} chart of {words.label(measured)}{by}", data)
