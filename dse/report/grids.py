"""A report's tables."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from dse.analysis.comparison import STUDY
from dse.analysis.derived import is_ok
from dse.analysis.designs import is_acceptable
from dse.analysis.outcome import Analysis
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
    return Grid(title, caption, names, rows, [words.helps.get(name, "") for name in names])


def best_designs(study: Study, analysis: Analysis) -> Iterator[Grid]:
    tables, question = analysis.tables, study.question
    if tables.best is None:
        return
    if len(question.objectives) > 1:
        spaced = np.linspace(0, len(tables.front) - 1, min(len(tables.front), _MAX_FRONT)).astype(
            int
        )
        rows = tables.front[np.isin(tables.front, [*tables.front[spaced], tables.best])]
        title, caption = "The designs on the front", "The knee is marked." if len(rows) > 1 else ""
        if len(rows) < len(tables.front):
            caption += f" These are {len(rows)} of {len(tables.front):,}, evenly spaced."
    else:
        costs = np.where(is_acceptable(tables.designs), tables.costs[:, 0], np.nan)
        rows = np.argsort(costs, kind="stable")[: min(_MAX_BEST, np.isfinite(costs).sum())]
        title, caption = "The best designs", ""
    if analysis.confirmation:
        title = title.replace("designs", "confirmed designs")
    names = [n for n in dict.fromkeys([*tables.axes, *question.judged]) if n in tables.designs]
    marks = ["best" if row == tables.best else "" for row in rows]
    commands = [analysis.commands.get(int(row), "") if not question.across else "" for row in rows]
    shown = tables.designs.iloc[rows][names]
    if tables.is_comparison and STUDY in names and len(question.objectives) > 1:
        shown = shown.assign(**{STUDY: [", ".join(tables.studies(row)) for row in rows]})
    yield _grid(title, caption, shown, analysis.vocabulary, marks, commands)


def all_points(study: Study, analysis: Analysis) -> tuple[Grid, dict[str, str]]:
    """The columns that vary, and the one value of each of the others."""
    tables, words = analysis.tables, analysis.vocabulary
    points, rows = tables.points, list(analysis.commands)
    results = points.attrs["metrics"]
    kept, fixed = [], {}
    for name in points:
        present = (points[name].iloc[:1] if is_repeated(points[name]) else points[name]).dropna()
        varies = len(present) and not (present == present.iloc[0]).all()
        if varies or (len(present) and name in results):
            kept.append(name)
        elif len(present) and name not in ("status", "reason", "cpu_seconds"):
            fixed[name] = cell(words, name, present.iloc[0]).text
    judged = [*study.question.objectives, *tables.targets]
    if study.confirm:
        judged = [CONFIRMED, *(name for own in judged for name in (own, own + AS_CONFIRMED))]
    leading = [*tables.suite, *tables.axes, *judged, "status"]
    following = [name for name in kept if name in results or name == "reason"]
    names = [name for name in dict.fromkeys([*leading, *following, *kept]) if name in points]
    on_front = set(tables.front.tolist()) if len(tables.front) > 1 else set()
    marks = [
        status
        if status != "ok"
        else "best"
        if design == tables.best
        else "front" * (design in on_front)
        for status, design in zip(
            points["status"].iloc[rows], tables.design[rows].tolist(), strict=True
        )
    ]
    caption = ""
    if len(rows) < len(points):
        caption = (
            f"This is a sample of {len(rows):,} of the {len(points):,} points, which favours "
            "the best and the failed. The CSV file has them all."
        )
    grid = _grid(
        "", caption, points.iloc[rows][names], words, marks, list(analysis.commands.values())
    )
    return grid, fixed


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
