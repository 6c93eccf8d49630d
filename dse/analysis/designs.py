"""With `across`, a design is one machine on the whole suite: its points become one row."""

import numpy as np
import pandas as pd

from dse.analysis.derived import evaluate, is_number, is_ok, meets, numbers, require
from dse.study.study import AS_CONFIRMED, MEETS, Question


def design_numbers(positions: np.ndarray) -> np.ndarray:
    """Equal rows of `positions` get equal numbers, counted in order of first appearance."""
    if not positions.shape[1]:
        return np.zeros(len(positions), dtype=int)
    frame = pd.DataFrame(positions)
    return np.asarray(frame.groupby(list(frame.columns), sort=False).ngroup())


def _combine(values: pd.Series, design: np.ndarray, how: str, best_is_max: bool) -> pd.Series:
    groups = values.groupby(design)
    if how == "worst":
        return groups.min(skipna=False) if best_is_max else groups.max(skipna=False)
    if how == "mean":
        return groups.mean(skipna=False)
    with np.errstate(all="ignore"):
        logs = np.log(values).groupby(design)
        # Summed by hand, because a zero's logarithm upsets the compensated sum of `mean`.
        return np.exp(np.bincount(design, logs.obj) / logs.size())


def design_table(points: pd.DataFrame, design: np.ndarray, question: Question) -> pd.DataFrame:
    """A row for each design, with the columns of `points` that still mean something.

    A design is `ok` only if the whole suite is. Under `worst` a constraint must hold for every
    member; otherwise it is tested on the combined values.
    """
    if not question.across:
        return points
    how = next(iter(question.across.values()))
    results = points.attrs["metrics"]
    first = np.unique(design, return_index=True)[1]
    columns = {}
    for name in (name for name in points if name not in question.across):
        own = points[name].iloc[first].reset_index(drop=True)
        same = points[name].groupby(design).nunique(dropna=False) == 1
        if same.all():
            columns[name] = own
        elif is_number(points[name]) and (name in results or name in question.objectives):
            values = pd.Series(numbers(points[name]))
            ways = question.objectives
            way = ways.get(name) or ways.get(name.removesuffix(AS_CONFIRMED))
            combined = _combine(values, design, how, way == "max")
            columns[name] = combined.where(~same, numbers(own))
    table = pd.DataFrame(columns).drop(columns=["status", "reason", MEETS], errors="ignore")
    table["status"], table["reason"] = "ok", ""
    members = np.bincount(design)
    short = members < members.max()
    table.loc[short, ["status", "reason"]] = ["infeasible", "where leaves out part of the suite"]
    bad = np.flatnonzero(~is_ok(points))[::-1]
    if len(bad):
        suite = points[list(question.across)].iloc[bad].astype(str).agg(" ".join, axis=1)
        worst = pd.DataFrame(
            {
                "status": points["status"].iloc[bad],
                "reason": suite + ": " + points["reason"].iloc[bad],
            }
        )
        worst = worst.groupby(design[bad]).last()
        table.loc[worst.index, ["status", "reason"]] = worst
    table["cpu_seconds"] = points["cpu_seconds"].groupby(design).sum()
    if question.constraints:
        met = is_ok(table).copy()
        for constraint in question.constraints:
            if how == "worst" or not set(constraint.names) <= set(table.columns):
                met &= np.bincount(design, ~evaluate(constraint, points).astype(bool)) == 0
            else:
                met &= meets([constraint], table)
        table.insert(len(table.columns) - 3, MEETS, met)
    table.attrs["metrics"] = [name for name in results if name in table]
    return table


def objective_values(table: pd.DataFrame, question: Question, origin: str) -> np.ndarray:
    """A column for each objective, as it stands in the table; NaN in a row with no result."""
    columns = [numbers(require(table, name, origin)) for name in question.objectives]
    values = np.column_stack(columns) if columns else np.empty((len(table), 0))
    return np.where(is_ok(table)[:, None] & np.isfinite(values), values, np.nan)


def is_acceptable(table: pd.DataFrame) -> np.ndarray:
    """Rows with a result that meets the constraints."""
    return np.asarray(table[MEETS], dtype=bool) if MEETS in table else is_ok(table)
