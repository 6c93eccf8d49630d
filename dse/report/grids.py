"""A report's tables."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from dse.analysis.comparison import STUDY
from dse.analysis.derived import is_ok
from dse.analysis.outcome import Analysis
from dse.analysis.steps import results_to_weigh
from dse.analysis.wording import Vocabulary, shorten
from dse.report.blocks import Cell, Grid, Row
from dse.run.table import is_repeated
from dse.study.study import AS_CONFIRMED, CONFIRMED, Study

_MAX_BEST = 10
_MAX_FRONT = 40
_MAX_REASONS = 20
_MAX_TEXT = 400


def cell(words: Vocabulary, name: str, value: Any) -> Cell:
    if isinstance(value, str):
        return Cell(shorten(words.short.get(value, value), _MAX_TEXT))
    if value is None or pd.isna(value):
        return Cell("")
    is_number = not isinstance(value, bool | np.bool_) and np.isfinite(float(value))
    return Cell(words.value(name, value), float(value) if is_number else None)


def _grid(
    title: str,
    caption: str,
    table: pd.DataFrame,
    words: Vocabulary,
    marks: Sequence[str],
    commands: Sequence[str],
) -> Grid:
    names = list(table.columns)
    rows = [
        Row(
            [cell(words, name, value) for name, value in zip(names, values, strict=True)],
            command,
            mark,
        )
        for values, mark, command in zip(
            table.itertuples(index=False), marks, commands, strict=True
        )
    ]
    helps = [": ".join(filter(None, [name, words.helps.get(name)])) for name in names]
    units = [words.units.get(name, "") for name in names]
    return Grid(title, caption, list(map(words.label, names)), rows, helps, names, units)


def best_designs(study: Study, analysis: Analysis) -> Iterator[Grid]:
    tables, question = analysis.tables, study.question
    if tables.best is None:
        return
    caption = "The recommended design is marked."
    if len(question.objectives) > 1:
        spaced = np.linspace(0, len(tables.front) - 1, min(len(tables.front), _MAX_FRONT))
        title, rows = "The designs on the front", tables.front[spaced.astype(int)]
        if len(rows) < len(tables.front):
            caption += f" These are a sample of the {len(tables.front):,}, evenly spaced."
    else:
        costs = np.where(tables.eligible, tables.costs[:, 0], np.nan)
        rows = np.argsort(costs, kind="stable")[: min(_MAX_BEST, np.isfinite(costs).sum())]
        title = "The best designs"
    rows = np.union1d(rows, [tables.best])
    rows = rows[np.lexsort(tables.costs[rows].T[::-1])]
    if analysis.confirmation:
        title = title.replace("designs", "confirmed designs")
    wanted = dict.fromkeys([*tables.axes, *question.judged, tables.cheapest])
    names = [name for name in wanted if name in tables.designs]
    marks = ["best" if row == tables.best else "" for row in rows]
    commands = [analysis.commands.get(int(row), "") if not question.across else "" for row in rows]
    shown = tables.designs.iloc[rows][names]
    if tables.is_comparison and STUDY in names and len(question.objectives) > 1:
        shown = shown.assign(**{STUDY: [", ".join(tables.studies(row)) for row in rows]})
    grid = _grid(title, caption, shown, analysis.vocabulary, marks, commands)
    yield replace(grid, file="designs")


def _present(column: pd.Series) -> pd.Series:
    return (column.iloc[:1] if is_repeated(column) else column).dropna()


def _varies(present: pd.Series) -> bool:
    return bool(len(present) and not (present == present.iloc[0]).all())


def constants(analysis: Analysis) -> dict[str, str]:
    """The parameters that are the same at every point."""
    points = analysis.tables.points
    left_out = {*points.attrs["metrics"], "status", "reason", "cpu_seconds"}
    return {
        name: cell(analysis.vocabulary, name, present.iloc[0]).text
        for name in points
        if name not in left_out and len(present := _present(points[name])) and not _varies(present)
    }


def listing(
    study: Study,
    analysis: Analysis,
    table: pd.DataFrame,
    rows: np.ndarray,
    designs: np.ndarray,
    commands: Sequence[str],
) -> Grid:
    """Some `rows` of the points or of the designs, in their results and the columns that vary."""
    tables, results = analysis.tables, analysis.tables.points.attrs["metrics"]
    kept = [
        name
        for name in table
        if _varies(present := _present(table[name])) or (len(present) and name in results)
    ]
    judged = [*study.question.objectives, *tables.targets]
    if study.confirm:
        judged = [CONFIRMED, *(name for own in judged for name in (own, own + AS_CONFIRMED))]
    weighed = results_to_weigh(study, tables)
    leading = [*tables.suite, *tables.axes, *judged, *weighed, "status"]
    following = [name for name in kept if name in results or name == "reason"]
    names = [name for name in dict.fromkeys([*leading, *following, *kept]) if name in table]
    on_front = set(tables.front.tolist()) if len(tables.front) > 1 else set()

    def mark(status: str, design: int) -> str:
        if status != "ok" or design == tables.best:
            return "best" if status == "ok" else status
        return "bound" if tables.bounds[design] else "front" * (design in on_front)

    marks = list(map(mark, table["status"].iloc[rows], designs.tolist()))
    caption = ""
    if len(rows) < len(table):
        caption = (
            f"This is a sample of {len(rows):,} of the {len(table):,} rows, which favours "
            "the best and the failed. The CSV file has them all."
        )
    return _grid("", caption, table.iloc[rows][names], analysis.vocabulary, marks, commands)


def suite_points(study: Study, analysis: Analysis) -> Grid | None:
    """With `across`, the points that the designs are made of."""
    tables, rows = analysis.tables, analysis.listed.points
    if tables.designs is tables.points:
        return None
    commands = [analysis.commands[row] for row in rows]
    return listing(study, analysis, tables.points, rows, tables.design[rows], commands)


def troubles(analysis: Analysis) -> Iterator[Grid]:
    """Points without a result, grouped by reasons that differ only in their numbers."""
    tables = analysis.tables
    shown = list(dict.fromkeys([*tables.suite, *tables.axes, "status", "reason"]))
    bad = tables.points[shown][~is_ok(tables.points)]
    if bad.empty:
        return
    kinds = {
        reason: re.sub(r"\d[\d,.]*( [KMG]?i?B\b)?", "", reason) for reason in bad["reason"].unique()
    }
    groups = bad.groupby([bad["status"], bad["reason"].map(kinds)], sort=False).indices
    ranked = sorted(groups.items(), key=lambda group: (group[0][0] == "infeasible", -len(group[1])))
    names = [*tables.suite, *tables.axes]
    rows = []
    for (status, _), members in ranked[:_MAX_REASONS]:
        first = {name: bad[name].iloc[members[0]] for name in [*names, "reason"]}
        count = Cell(f"{len(members):,}", len(members))
        cells = [
            Cell(status),
            count,
            Cell(analysis.vocabulary.setting(first, names)),
            Cell(first["reason"]),
        ]
        rows.append(Row(cells, analysis.commands.get(int(bad.index[members[0]]), ""), status))
    caption = "An infeasible point is a result. The next run tries the other kinds again."
    if len(ranked) > _MAX_REASONS:
        caption += f" These are {_MAX_REASONS} of {len(ranked):,} kinds of reason."
    yield Grid("", caption, ["status", "points", "for example", "reason"], rows)
