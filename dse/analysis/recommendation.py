"""Which design to recommend. templates/recommend.js applies the same rule to a reader's filters."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dse.analysis.derived import is_number, is_ok
from dse.analysis.front import front_of, knee
from dse.models import Bound

_ROUNDING = 1e-9  # relative; values that differ by less are equal


@dataclass(frozen=True)
class Choice:
    """Rows of a table, as `Tables` describes them."""

    front: np.ndarray
    anchor: int | None
    near: np.ndarray
    best: int | None


def bound_reasons(table: pd.DataFrame, bounds: Iterable[Bound]) -> np.ndarray:
    """For each row, why it cannot be built; "" if it can."""
    reasons = np.full(len(table), "", dtype=object)
    for bound in bounds:
        holds = np.ones(len(table), dtype=bool)
        for name, values in bound.where.items():
            if name in table:
                given = [value for value in values if value is not None]
                column = table[name]
                holds &= (column.isin(given) | (column.isna() & (None in values))).to_numpy(bool)
            else:
                holds &= None in values
        reasons[holds & (reasons == "")] = bound.why
    return reasons


def cost_column(designs: pd.DataFrame, names: Sequence[str]) -> str | None:
    """The first that tells designs apart."""
    ok = is_ok(designs)
    usable = (n for n in names if n in designs and is_number(designs[n]))
    return next((name for name in usable if designs[name][ok].nunique() > 1), None)


def within(costs: np.ndarray, of: np.ndarray, share: float | np.ndarray) -> np.ndarray:
    """The rows that are no more than `share` worse than `of` in any cost."""
    return np.asarray((costs <= of + (share + _ROUNDING) * np.abs(of)).all(axis=1))


def _cheapest(near: np.ndarray, anchor: int, prices: np.ndarray, costs: np.ndarray) -> int:
    """Of the rows `near`. A tie goes to `anchor`, or else to the best in the objectives' order."""
    if np.isnan(prices[anchor]):
        return anchor
    # A design must save a larger share than it gives up: 1% of speed is not sold for 0.1% of area.
    saving = (prices[anchor] - prices[near]) / max(abs(prices[anchor]), 1e-30)
    near = near[within(costs[near], costs[anchor], saving[:, None])]
    least = np.nanmin(prices[near])
    tied = near[prices[near] <= least + _ROUNDING * abs(least)]
    return anchor if anchor in tied else int(tied[np.lexsort(costs[tied].T[::-1])[0]])


def choose(
    costs: np.ndarray, eligible: np.ndarray, prices: np.ndarray | None, tolerance: float
) -> Choice:
    """The cheapest design that is within `tolerance` of the best one, or of the front's knee."""
    if not len(front := front_of(costs, eligible)):
        return Choice(front, None, front, None)
    anchor = int(front[knee(costs[front])])
    near = np.flatnonzero(eligible & within(costs, costs[anchor], tolerance))
    best = anchor if prices is None else _cheapest(near, anchor, prices, costs)
    return Choice(front, anchor, near, best)
