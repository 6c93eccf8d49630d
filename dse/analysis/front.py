"""The best designs: the Pareto front, and its knee."""

import numpy as np


def pareto_front(costs: np.ndarray) -> np.ndarray:
    """The rows that no other beats, by rising first cost. Of equal rows, the first is kept."""
    order = np.lexsort(costs.T[::-1])
    if costs.shape[1] <= 2:
        last = costs[order, -1]
        best_before = np.minimum.accumulate(np.concatenate([[np.inf], last[:-1]]))
        return np.asarray(order[last < best_before])
    front = []
    while len(order):  # the first in sorted order is never beaten, and removes all that it beats
        front.append(order[0])
        order = order[(costs[order] < costs[order[0]]).any(axis=1)]
    return np.array(front, dtype=int)


def front_of(costs: np.ndarray, eligible: np.ndarray) -> np.ndarray:
    rows = np.flatnonzero(eligible & np.isfinite(costs).all(axis=1))
    return rows[pareto_front(costs[rows])] if costs.shape[1] and len(rows) else rows[:0]


def scaled(values: np.ndarray) -> np.ndarray:
    """Columns as ratios are judged: logarithmic where they are of one sign."""
    one_sign = (values > 0).all(axis=0) | (values < 0).all(axis=0)
    logs = np.sign(values) * np.log(np.abs(np.where(one_sign, values, 1)))
    return np.where(one_sign, logs, values)


def knee(front_costs: np.ndarray) -> int:
    """The design of a front that gives up least in all, with each cost as a share of its range.

    With two costs that is the one furthest below the line between the front's ends. If none lies
    below it, the one nearest to the ideal corner is taken.
    """
    costs = scaled(front_costs)
    shares = (costs - costs.min(axis=0)) / np.maximum(np.ptp(costs, axis=0), 1e-300)
    totals = shares.sum(axis=1)
    return int(np.argmin(totals if totals.min() < 1 - 1e-9 else (shares**2).sum(axis=1)))
