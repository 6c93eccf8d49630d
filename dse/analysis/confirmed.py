"""The second model's results: in place of the quick ones, and beside them in a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from dse.analysis.derived import evaluate, is_ok, with_derived
from dse.analysis.designs import design_table
from dse.study.expressions import Expression
from dse.study.study import AS_CONFIRMED, CONFIRM_TRIAL, CONFIRMED, MEETS, Question

_LAST = ["status", "reason", "cpu_seconds"]


@dataclass(frozen=True)
class Confirmed:
    """The points that the second model was given, as the table would be with its results."""

    table: pd.DataFrame
    names: Sequence[str]  # the columns that come from it
    outdated: Sequence[str]  # and those that would, had it run the baselines too


def _theirs(expression: Expression, slow: pd.DataFrame) -> pd.Series:
    if not set(expression.names) <= set(slow.columns):
        return pd.Series(np.nan, index=slow.index)
    if expression.source == "_0":
        return slow[expression.names[0]]
    values = pd.Series(evaluate(expression, slow), index=slow.index).where(is_ok(slow))
    return values.replace([np.inf, -np.inf], np.nan)


def overlaid(
    quick: pd.DataFrame,
    slow: pd.DataFrame,
    metrics: Mapping[str, Expression],
    question: Question,
    baselines: np.ndarray | None,
) -> pd.DataFrame:
    """Both models' results of the same points, as one table with the study's own columns.

    `baselines` has each row's, where the points are followed by those that serve only as such.
    """
    every = quick.assign(**{name: _theirs(own, slow) for name, own in metrics.items()})
    every[_LAST] = slow[_LAST]
    every.attrs = quick.attrs | {"metrics": [*dict.fromkeys([*quick.attrs["metrics"], *metrics])]}
    question = replace(
        question,
        derive={name: own for name, own in question.derive.items() if name not in metrics},
        replaced=[name for name in question.replaced if name not in metrics],
    )
    if baselines is None:
        return with_derived(every, question, None)
    return with_derived(every.iloc[: len(baselines)], question, every.iloc[baselines])


def side_by_side_with(
    table: pd.DataFrame, rows: np.ndarray, confirmed: Confirmed, trials: np.ndarray, model: str
) -> pd.DataFrame:
    """`table` with the confirmed values, which are of its `rows`, each beside the quick one.

    A point that has no result from the second model takes that run's status and reason.
    """
    theirs = confirmed.table.set_axis(table.index[rows])

    def spread(values: pd.Series) -> pd.Series:
        kinds = {"i": "Int64", "u": "UInt64", "b": "boolean"}
        return values.astype(kinds.get(values.dtype.kind, values.dtype)).reindex(table.index)

    ok = pd.Series(is_ok(theirs), index=theirs.index)
    names = [name for name in [*confirmed.names, MEETS] if name in theirs and name in table]
    columns: dict[str, pd.Series] = {}
    for name in table.columns.drop(_LAST):
        columns[name] = table[name]
        if name in names:
            columns[name + AS_CONFIRMED] = spread(theirs[name][ok])
    columns[CONFIRMED] = ok.groupby(trials).transform("all").reindex(table.index, fill_value=False)
    columns[CONFIRM_TRIAL] = spread(pd.Series(trials, index=theirs.index))
    columns |= {name: table[name].copy() for name in _LAST}
    columns["cpu_seconds" + AS_CONFIRMED] = spread(theirs["cpu_seconds"])
    lost = theirs[~ok]
    columns["status"].loc[lost.index] = lost["status"]
    columns["reason"].loc[lost.index] = f"confirming with {model}: " + lost["reason"]
    if MEETS in columns:
        columns[MEETS] = columns[MEETS] & (columns["status"] == "ok")
    both = pd.DataFrame(columns, copy=False)
    results = (name for own in table.attrs["metrics"] for name in (own, own + AS_CONFIRMED))
    both.attrs = table.attrs | {
        "metrics": [name for name in results if name in both],
        "confirmed": names,
        "outdated": list(confirmed.outdated),
    }
    return both


def tried_rows(table: pd.DataFrame) -> np.ndarray:
    """Those that the second model was given, in that order."""
    trials = table[CONFIRM_TRIAL].to_numpy(float, na_value=np.nan)
    return np.argsort(trials, kind="stable")[: np.isfinite(trials).sum()]


def as_confirmed(table: pd.DataFrame) -> pd.DataFrame:
    """The `tried_rows`, with the confirmed values in place of the quick ones."""
    if "confirmed" not in table.attrs:
        return table
    names, view = table.attrs["confirmed"], table.iloc[tried_rows(table)].reset_index(drop=True)
    for name in [*names, "cpu_seconds"]:
        view[name] = view.pop(name + AS_CONFIRMED)
    if MEETS in view:
        view[MEETS] = view[MEETS].fillna(False).astype(bool)
    view = view.drop(columns=table.attrs["outdated"], errors="ignore")
    results = [name for name in table.attrs["metrics"] if name in view]
    view.attrs = {"metrics": results, "newer": table.attrs.get("newer", [])}
    return view


def confirmed_designs(points: pd.DataFrame, design: np.ndarray, question: Question) -> pd.DataFrame:
    """`design_table`, with the constraints tested on the suite's confirmed values too."""
    designs = design_table(points, design, question)
    if MEETS in points.attrs.get("confirmed", ()):
        numbers, rows = pd.factorize(design[tried_rows(points)])
        met = pd.Series(pd.NA, index=designs.index, dtype="boolean")
        if len(rows):
            met.iloc[rows] = design_table(as_confirmed(points), numbers, question)[MEETS].to_numpy()
        designs = designs.drop(columns=MEETS + AS_CONFIRMED, errors="ignore")
        designs.insert(designs.columns.get_loc(MEETS) + 1, MEETS + AS_CONFIRMED, met)
    return designs
