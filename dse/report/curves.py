"""A study's `plots`, or good ones chosen for it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from dse.analysis.comparison import STUDY
from dse.analysis.derived import is_number, is_ok, numbers
from dse.analysis.outcome import Analysis
from dse.analysis.recommendation import bound_reasons
from dse.analysis.tables import bounds_of
from dse.analysis.wording import Vocabulary, capitalised, listed
from dse.report import canvas
from dse.report.blocks import Block, Figure, Paragraph
from dse.report.charts import BOUND, MAX_BARS, Sketch, draw
from dse.report.palette import MAX_SERIES, Palette, levels
from dse.study.layout import Plot, PlotKind
from dse.study.study import MEETS, RATIO, Study

_MAX_PANELS = 16
_MAX_CURVE = 64  # distinct values of x; beyond that, points are scattered
_SERIES = " "  # the hue when several y share a panel


def _kind(plot: Plot, table: pd.DataFrame, results: Sequence[str], sampled: bool) -> PlotKind:
    if not plot.y:
        return "histogram"
    if not is_number(table[plot.x]):
        return "bar"
    loose = sampled or plot.x in results or table[plot.x].nunique() > _MAX_CURVE
    return "scatter" if loose else "line"


def _keys(plot: Plot, kind: str) -> list[str]:
    """Rows that agree in these fall on one mark."""
    shown = [plot.x, plot.col, *(plot.y if kind == "heatmap" else [plot.hue])]
    return [name for name in dict.fromkeys(shown) if name]


def _unmixed(table: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """Without the bounds that would be merged into one mark with real designs."""
    is_alone = table.groupby(list(keys), dropna=False)[BOUND].transform("all")
    return table[is_alone | ~table[BOUND]]


def _notes(
    plot: Plot, sketch: Sketch, table: pd.DataFrame, axes: Sequence[str], words: Vocabulary
) -> Iterator[str]:
    """What the figure leaves out or merges."""
    keys = _keys(plot, sketch.kind)
    if sketch.star:
        mark = "outlined cell" if sketch.kind == "heatmap" else "star"
        yield f"The {mark} marks the recommended design."
    if sketch.kind == "scatter" and len(table) > canvas.MAX_MARKS:
        yield f"A random sample of at most {canvas.MAX_MARKS:,} of the {len(table):,} points."
    if sketch.kind not in ("scatter", "histogram") and table.duplicated(keys).any():
        hidden = words.names(name for name in axes if name not in keys) or "the other parameters"
        if sketch.reduce != "median":
            yield f"Each value is the best over {hidden}."
        else:
            extent = {"line": ", and bands their range", "bar": ", and whiskers their range"}
            yield f"Values are medians over {hidden}{extent.get(sketch.kind, '')}."
    limits = [
        (plot.col, _MAX_PANELS),
        (plot.x if sketch.kind in ("bar", "stacked") else None, MAX_BARS),
    ]
    if sketch.kind in ("line", "bar", "histogram") or (plot.hue and not is_number(table[plot.hue])):
        limits.append((plot.hue, MAX_SERIES))
    for name, limit in limits:
        if name and (count := table[name].nunique()) > limit:
            yield f"Only {limit} of the {count:,} values of {words.label(name)} are shown."


def _shared_span(table: pd.DataFrame, sketch: Sketch, col: str) -> tuple[float, ...]:
    """Panels share their y axis, unless that would flatten some of them."""
    if sketch.kind not in ("line", "scatter", "bar") or not is_number(table[sketch.y]):
        return ()
    values = pd.Series(numbers(table[sketch.y]), index=table.index)
    tops = values.abs().groupby(table[col]).max()
    is_alike = np.isfinite(values).any() and tops.max() <= 5 * tops.min()
    return (values.min(), values.max()) if is_alike else ()


class Plotter:
    def __init__(self, study: Study, analysis: Analysis, palette: Palette) -> None:
        self.palette = palette
        self.study = study
        self.tables = analysis.tables
        self.compared = analysis.compared
        self.words = analysis.vocabulary

    def _source(self, plot: Plot) -> tuple[pd.DataFrame, Plot, list[str]]:
        """The rows to draw: of all compared studies, or of designs unless the suite is named."""
        tables = self.tables
        names = {name for name in (plot.x, *plot.y, plot.hue, plot.col) if name}
        if self.compared is not None:
            rows = self.compared.dropna(
                subset=[n for n in (plot.x, *plot.y[:1]) if n in self.compared]
            )
            if rows[STUDY].nunique() > 1 or not names <= set(tables.points.columns):
                free = next((key for key in ("hue", "col") if not getattr(plot, key)), None)
                if STUDY not in names and free:
                    plot = plot.model_copy(update={free: STUDY})
                varied = [name for other in self.study.compare for name in other.space.varied]
                return rows, plot, list(dict.fromkeys([*tables.suite, *tables.axes, *varied]))
        if names <= set(tables.designs.columns):
            return tables.designs, plot, tables.axes
        return tables.points, plot, [*tables.suite, *tables.axes]

    def _star(self, table: pd.DataFrame, named: Sequence[str], kind: str) -> dict[str, Any]:
        """The recommended design's values, if the figure has a place that is its own."""
        tables = self.tables
        if table is not tables.designs or tables.best is None or kind in ("histogram", "stacked"):
            return {}
        values = {name: table[name].iloc[tables.best] for name in named}
        return values if all(map(pd.notna, values.values())) else {}

    def figure(self, plot: Plot, *, best_of: bool = False) -> Block:
        table, plot, axes = self._source(plot)
        words, is_map = self.words, plot.kind == "heatmap"
        values = [plot.hue] if is_map and plot.hue else plot.y or [plot.x]
        measured, by = listed(values), words.names([plot.x, *(plot.y if is_map else [])])
        title = f"{words.names(values)} by {by}" if plot.y else f"the spread of {by}"
        title = plot.title or capitalised(title)
        named = [name for name in (plot.x, *plot.y, plot.hue, plot.col) if name]
        if absent := [name for name in named if name not in table]:
            return Paragraph(title, f"No point has {listed(absent)}.")
        sampled = self.study.search is not None
        kind = plot.kind or _kind(plot, table, table.attrs.get("metrics", []), sampled)
        star = self._star(table, named, kind)
        is_bound = self.tables.bounds != ""
        if table is not self.tables.designs:
            is_bound = bound_reasons(table, bounds_of(self.study)) != ""
        table = table[list(dict.fromkeys([*named, "status"]))].assign(**{BOUND: is_bound})
        if "status" not in named:
            table = table[is_ok(table)]
        count = len(table)
        if is_bound.any() and kind != "scatter":
            table = _unmixed(table, _keys(plot, kind))
        direction = self.study.question.objectives.get(measured) if best_of else None
        marks = {label: float(value) for label, value in plot.marks.items()}
        if plot.y and all(name.endswith(RATIO) for name in plot.y) and kind != "stacked":
            marks = {"baseline": 1.0} | marks
        sketch = Sketch(
            kind,
            plot.x,
            next(iter(plot.y), None),
            plot.hue,
            direction or "median",
            marks=marks,
            star=star,
        )
        caption = " ".join(_notes(plot, sketch, table, axes, words))
        caption += " Bounds are left out where they share a mark." * (len(table) < count)
        images = list(filter(None, (draw(*panel) for panel in self._panels(table, plot, sketch))))
        if not images:
            return Paragraph(title, "No point has a value to draw.")
        if meaning := words.helps.get(measured):
            caption = f"{capitalised(words.label(measured))}: {meaning.rstrip('.')}. {caption}"
        return Figure(title, caption.strip(), images, wide=len(images) > 1)

    def _panels(
        self, table: pd.DataFrame, plot: Plot, sketch: Sketch
    ) -> Iterator[tuple[pd.DataFrame, Sketch, Vocabulary]]:
        """One for each value of `col`. Several y share a panel, unless `hue` needs its colours."""
        words, sketches = self.words, [sketch]
        if len(plot.y) > 1 and plot.hue and sketch.kind != "stacked":
            sketches = [replace(sketch, y=name) for name in plot.y]
        elif len(plot.y) > 1:
            if plot.hue:  # the colours are taken, so it joins the name of each bar
                parts = [
                    table[n].map(lambda v, n=n: words.value(n, v)).astype(str)
                    for n in (plot.x, plot.hue)
                ]
                sketch = replace(sketch, x=f"{words.label(plot.x)}, {words.label(plot.hue)}")
                table = table.assign(**{sketch.x: parts[0] + ", " + parts[1]})
            units = {words.units.get(name) for name in plot.y}
            unit = units.pop() if len(units) == 1 else None
            value = f"{unit or 'value'} " if unit not in ("B", "s") else "total "
            words = replace(words, units={**words.units, **({value: unit} if unit else {})})
            keep = list(dict.fromkeys(name for name in (sketch.x, plot.col, BOUND) if name))
            table = table.melt(keep, plot.y, var_name=_SERIES, value_name=value)
            table[_SERIES] = table[_SERIES].map(words.label)
            sketches = [replace(sketch, y=value, hue=_SERIES, star={})]
        for each in sketches:
            if each.hue and each.kind != "heatmap":
                colours = self.palette.of_column(table[each.hue], every=each.kind == "stacked")
                each = replace(each, colours=colours)
            if plot.col is None:
                yield table, each, words
                continue
            each = replace(each, span=_shared_span(table, each, plot.col))
            if each.kind in ("line", "scatter") and is_number(table[each.y]):
                each = replace(each, log_y=canvas.spans_ratios(numbers(table[each.y]), 30))
            for level in levels(table[plot.col])[:_MAX_PANELS]:
                title = words.setting({plot.col: level}, [plot.col])
                yield (
                    table[(table[plot.col] == level).fillna(False)],
                    replace(
                        each,
                        title=title,
                        star=each.star if each.star.get(plot.col) == level else {},
                    ),
                    words,
                )

    def figures(self, ranked: Sequence[str]) -> Iterator[Block]:
        """The one that answers the title is first. `ranked` has the axes by their weight."""
        if plots := self.study.question.plots:
            judged = set(self.study.question.objectives)
            ranks = [(not p.lead, not judged & {*(p.y or [p.x]), p.hue}) for p in plots]
            yield from (
                self.figure(plots[i]) for i in sorted(range(len(plots)), key=ranks.__getitem__)
            )
            return
        for plot in self._chosen(ranked):
            yield self.figure(plot, best_of=True)

    def _chosen(self, ranked: Sequence[str]) -> Iterator[Plot]:
        tables = self.tables
        counts = {name: tables.designs[name].nunique() for name in tables.axes}
        axes = [
            name for name in dict.fromkeys([*ranked, *tables.causes]) if counts.get(name, 0) > 1
        ]
        numeric = [name for name in axes if is_number(tables.designs[name]) and counts[name] > 2]
        few = [name for name in axes if counts[name] <= MAX_SERIES and name != STUDY]
        telling = [name for name in tables.measured if tables.points[name].nunique() > 1]
        for place, target in enumerate(telling[:3] or tables.targets[:1]):
            if self.study.search:
                hue = MEETS if self.study.question.constraints and self.compared is None else None
                for name in numeric[: 2 if place == 0 else 1]:
                    yield Plot(x=name, y=[target], hue=hue)
                continue
            x = next(iter(numeric or axes), None)
            others = [name for name in few if name != x]
            hue = next(iter(others), None) if self.compared is None else None
            col = next((name for name in others[1:] if not is_number(tables.designs[name])), None)
            col = col if col and counts[col] <= 4 and hue else None
            if x is not None:
                yield Plot(x=x, y=[target], hue=hue, col=col)
            elif tables.axes:
                yield Plot(x=target)
            rest = [name for name in numeric if name not in (x, hue)] or numeric[1:]
            if place == 0 and x and rest and self.compared is None:
                if max(counts[x], counts[rest[0]]) <= 32:
                    yield Plot(kind="heatmap", x=x, y=[rest[0]], hue=target)
                else:
                    yield Plot(x=rest[0], y=[target])
            if place == 0 and tables.suite:
                ratio = target + RATIO if target + RATIO in tables.points else target
                pinned = [name for name in few if name in self.study.question.baseline]
                yield Plot(
                    kind="bar", x=tables.suite[0], y=[ratio], hue=next(iter(pinned or few), None)
                )
