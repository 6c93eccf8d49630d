"""What one step up or down in each parameter would buy, from the recommended design."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dse.analysis.derived import is_number, is_ok, meets, numbers
from dse.analysis.designs import is_acceptable
from dse.analysis.recommendation import bound_reasons
from dse.analysis.regression.summary import POOR
from dse.analysis.tables import Tables, bounds_of
from dse.store.kept import kept
from dse.study.study import RATIO, Study

PRICES = ("seconds", "joules", "area_mm2")
_MAX_CHOICES = 8  # of a parameter that has no order, or of rows that vary together
_STRIDES = 16  # a search's many values of one parameter count as so many steps


@dataclass(frozen=True)
class Step:
    changed: dict[str, Any]
    row: int | None  # of the designs; None if a search did not run it
    ratios: dict[str, float]  # to the recommended design's results; estimates, with no `row`
    obstacle: str = ""  # why it could not be chosen


def distinct(designs: pd.DataFrame, names: Iterable[str | None]) -> list[str]:
    """The numeric columns, but for any that is another under a second name."""
    found: list[str] = []
    for name in dict.fromkeys(names):
        if name and name in designs and is_number(designs[name]):
            is_copy = name in PRICES and any(designs[name].equals(designs[n]) for n in found)
            found += [name] * (not is_copy)
    return found


def results_to_weigh(study: Study, tables: Tables) -> list[str]:
    """Those that the study judges, and then time, energy and area."""
    designs, judged = tables.designs, [*study.question.judged, *tables.targets]
    prices = [name for name in (*PRICES, tables.cheapest) if f"{name}{RATIO}" not in judged]
    return [name for name in distinct(designs, [*judged, *prices]) if designs[name].nunique() > 1]


def _equal(column: pd.Series, value: Any) -> np.ndarray:
    same = column.isna() if pd.isna(value) else (column == value).fillna(False)
    return np.asarray(same, dtype=bool)


def _next_values(column: pd.Series, own: Any, is_sampled: bool) -> list[Any]:
    if not is_number(column) or pd.isna(own):
        return [value for value in column.dropna().unique() if pd.isna(own) or value != own]
    levels = sorted(column.dropna().unique())
    place, stride = levels.index(own), max(1, len(levels) // _STRIDES) if is_sampled else 1
    places = max(place - stride, 0), min(place + stride, len(levels) - 1)
    return [levels[index] for index in places if index != place]


def _neighbours(study: Study, tables: Tables, best: int) -> Iterator[dict[str, Any] | int]:
    """A row of the designs; or what to change, where a search has not run it."""
    designs, is_sampled = tables.designs, study.search is not None
    same = {name: _equal(designs[name], designs[name].iloc[best]) for name in tables.axes}
    listed = [axis.names for axis in study.space.axes if axis.size <= _MAX_CHOICES]

    def others_same(names: Sequence[str]) -> np.ndarray:
        rest = [equal for name, equal in same.items() if name not in names]
        return np.asarray(np.all([np.ones(len(designs), bool), *rest], axis=0))

    for name in tables.causes:
        together = next((names for names in listed if name in names), [name])
        values = _next_values(designs[name], designs[name].iloc[best], is_sampled)
        for value in values[:_MAX_CHOICES]:
            has = _equal(designs[name], value)
            rows = [*np.flatnonzero(has & others_same([name]))]
            rows += [*np.flatnonzero(has & others_same(together))]
            if rows:
                yield int(rows[0])
            elif is_sampled and len(together) == 1:
                yield {name: value}


@kept
def _estimates(table: pd.DataFrame, target: str, asked: pd.DataFrame) -> np.ndarray | None:
    from dse.analysis.regression.fit import NoFit, fit

    try:
        fitted = fit(table, target, list(asked.columns))
        return fitted.predict(asked, 0.5)[0] if fitted.r_squared(fitted.kind) >= POOR else None
    except NoFit:
        return None


def _estimated(
    study: Study, tables: Tables, best: int, changes: list[dict[str, Any]], names: Sequence[str]
) -> Iterator[Step]:
    designs = tables.designs
    asked = designs.iloc[[best] * (1 + len(changes))].reset_index(drop=True)
    for place, change in enumerate(changes, 1):
        for name, value in change.items():
            asked.loc[place, name] = value
    allowed = meets([c for c in study.space.where if set(c.names) <= set(asked.columns)], asked)
    values = {name: numbers(asked[name]) for name in names if name in tables.axes}
    for name in (name for name in names if name not in values and study.question.regress != []):
        known = designs[["status", name, *tables.causes]]
        if (found := _estimates(known, name, asked[tables.causes])) is not None:
            values[name] = found
    # Each estimate is scaled so that the recommended design's own is right.
    scaled = {n: own * numbers(asked[n])[0] / own[0] for n, own in values.items() if own[0] > 0}
    constraints = study.question.constraints
    is_met = meets([c for c in constraints if set(c.names) <= set(scaled)], asked.assign(**scaled))
    is_known = all(set(constraint.names) <= set(scaled) for constraint in constraints)
    are_bounds = bound_reasons(asked, bounds_of(study)) != ""
    for place in np.flatnonzero(allowed[1:]).tolist():
        obstacle = "" if is_known else "may break a constraint"
        obstacle = obstacle if is_met[place + 1] else "would break a constraint"
        obstacle = "only a bound" if are_bounds[place + 1] else obstacle
        ratios = {name: own[place + 1] / own[0] for name, own in values.items() if own[0] > 0}
        yield Step(changes[place], None, ratios, obstacle)


def _measured(tables: Tables, best: int, row: int, names: Sequence[str]) -> Step:
    pair = tables.designs.iloc[[best, row]]
    changed = {n: pair[n].iloc[1] for n in tables.axes if pair[n].nunique(dropna=False) > 1}
    if not is_ok(pair)[1]:
        return Step(changed, row, {}, f"{pair['status'].iloc[1]}: {pair['reason'].iloc[1]}")
    values = {name: numbers(pair[name]) for name in names}
    ratios = {
        name: 1.0 if new == own else new / own
        for name, (own, new) in values.items()
        if (own > 0 or new == own) and np.isfinite(new)
    }
    obstacle = "" if is_acceptable(pair)[1] else "breaks a constraint"
    return Step(changed, row, ratios, "only a bound" if tables.bounds[row] else obstacle)


def steps_from(study: Study, tables: Tables) -> list[Step]:
    """In the order of the axes, the step down first."""
    if (best := tables.best) is None or study.only_compares:
        return []
    names, found = results_to_weigh(study, tables), list(_neighbours(study, tables, best))
    rows = dict.fromkeys(each for each in found if isinstance(each, int))
    steps = [_measured(tables, best, row, names) for row in rows]
    if changes := [each for each in found if isinstance(each, dict)]:
        steps += _estimated(study, tables, best, changes, names)

    def place(step: Step) -> tuple[int, float]:
        name, value = next(iter(step.changed.items()))
        is_ordered = is_number(tables.designs[name]) and pd.notna(value)
        return tables.axes.index(name), float(value) if is_ordered else 0.0

    return sorted(steps, key=place)
