"""The recommended design's figures, and the table of what a step in each parameter would buy."""

from collections.abc import Iterator

import pandas as pd

from dse.analysis.outcome import Analysis
from dse.analysis.steps import PRICES, distinct, results_to_weigh
from dse.analysis.wording import percent, shorten
from dse.report.blocks import Cell, Grid, Row
from dse.study.study import Study


def key_figures(study: Study, analysis: Analysis) -> dict[str, str]:
    """What it is judged on, and its time, energy and area. Those not confirmed say so."""
    own, both = analysis.decisive, analysis.confirmation
    tables, words = own.tables, own.vocabulary
    if tables.best is None:
        return {}
    results = tables.points.attrs["metrics"]
    names = [n for n in distinct(tables.designs, [*study.question.judged, *PRICES]) if n in results]
    values = {name: tables.designs[name].iloc[tables.best] for name in names}
    quick = set(names) - set(analysis.tables.points.attrs["confirmed"]) if both else set()
    return {
        words.label(name) + " (not confirmed)" * (name in quick): words.value(name, value)
        for name, value in values.items()
        if pd.notna(value)
    }


def _change(ratio: float | None, is_estimate: bool) -> Cell:
    if ratio is None:
        return Cell("")
    sign = "+" if ratio > 1 else "\N{MINUS SIGN}"
    text = "0%" if abs(ratio - 1) < 1e-4 else sign + percent(abs(ratio - 1))
    return Cell("\N{ALMOST EQUAL TO} " * is_estimate + text, ratio)


def step_table(study: Study, analysis: Analysis) -> Iterator[Grid]:
    tables, words, steps = analysis.tables, analysis.vocabulary, analysis.steps
    if tables.best is None or not steps:
        return
    names = [
        name
        for name in results_to_weigh(study, tables)
        if name not in tables.axes and any(name in step.ratios for step in steps)
    ]

    def own(name: str) -> str:
        return words.value(name, tables.designs[name].iloc[tables.best])

    rows = [Row([Cell("as recommended"), *(Cell(own(n), 1) for n in names), Cell("")], mark="best")]
    for step in steps:
        moves = (
            f"{words.label(name)}: {own(name)} \N{RIGHTWARDS ARROW} {words.value(name, value)}"
            for name, value in step.changed.items()
        )
        changes = (_change(step.ratios.get(name), step.row is None) for name in names)
        note = "; ".join(
            filter(None, ["not run" * (step.row is None), shorten(step.obstacle, 120)])
        )
        rows.append(Row([Cell(", ".join(moves)), *changes, Cell(note)]))
    columns = ["step", *map(words.label, names), "note"]
    if not any(row.cells[-1].text for row in rows):
        columns, rows = columns[:-1], [Row(row.cells[:-1], mark=row.mark) for row in rows]
    caption = "Each row changes one parameter to the next value tried, and keeps the others."
    if any(step.row is None for step in steps):
        caption += (
            " Where the search did not run that design, \N{ALMOST EQUAL TO} marks a regression's"
            " estimate, which may miss a small effect; a blank means that no fit was good enough."
        )
    if analysis.confirmation:
        caption += f" These are {analysis.confirmation.models[0]}'s values."
    yield Grid("What one step would buy", caption, columns, rows, file="steps")
