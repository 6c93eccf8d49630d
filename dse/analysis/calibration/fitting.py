"""Least squares on a model that is slow to run, and whose parameters may be whole numbers.

Errors are relative. Times and prices are nearly linear in latencies and unit costs, so
Gauss-Newton steps need few runs: one of each row for every parameter, and one for the step.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import lsq_linear

_PROBE = 0.1  # of a value; a simulator's results are too rough for a smaller difference
_ANCHOR = 1e-3  # what the data leaves open stays near its start
_STEPS, _REFITS, _HALVINGS = 12, 3, 4
_SETTLED = 1e-3

# Given sets of values and some rows: for each set, row and metric, the error. NaN with no result.
Errors = Callable[[Sequence[np.ndarray], np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Limits:
    """An entry for each fitted value."""

    start: np.ndarray
    low: np.ndarray
    high: np.ndarray
    is_whole: np.ndarray


@dataclass(frozen=True)
class Fit:
    values: np.ndarray
    errors: np.ndarray  # by row and metric
    slopes: np.ndarray  # of those, by row, metric and value

    @property
    def has_effect(self) -> np.ndarray:
        return np.asarray(self.slopes.any(axis=(0, 1)))


def _slopes(errors: Errors, limits: Limits, at: Fit, rows: np.ndarray) -> np.ndarray:
    sizes = _PROBE * np.maximum(np.abs(at.values), _PROBE * np.abs(limits.start))
    sizes = np.where(limits.is_whole, np.maximum(np.rint(sizes), 1), np.where(sizes, sizes, _PROBE))
    up, down = limits.high - at.values, at.values - limits.low
    sizes = np.where((up >= sizes) | (up >= down), np.minimum(sizes, up), -np.minimum(sizes, down))
    moved = errors(list(at.values + np.diag(sizes)), rows)
    return np.asarray(np.nan_to_num(np.moveaxis(moved - at.errors, 0, -1) / sizes))


def _step(limits: Limits, at: Fit) -> np.ndarray:
    """Where the linear model is best. Whole values are rounded in turn, the weightiest first."""
    slopes, errors = at.slopes.reshape(-1, len(at.values)), at.errors.ravel()
    norms = np.linalg.norm(slopes, axis=0)
    low = np.where(at.values > 0, np.maximum(limits.low, at.values / 16), limits.low)
    values, free = at.values.copy(), norms > 0
    while free.any():
        anchor = _ANCHOR * (norms * (limits.start - at.values))[free]
        rest = errors + slopes[:, ~free] @ (values - at.values)[~free]
        matrix = np.vstack([slopes[:, free] / norms[free], _ANCHOR * np.eye(free.sum())])
        bounds = [
            ((end - at.values) * np.where(free, norms, 1))[free] for end in (low, limits.high)
        ]
        moves = lsq_linear(matrix, np.concatenate([-rest, anchor]), bounds, method="bvls").x
        values[free] = at.values[free] + moves / norms[free]
        if not (free & limits.is_whole).any():
            break
        index = np.where(free & limits.is_whole, norms, -1).argmax()
        values[index], free[index] = np.rint(values[index]), False
    return values


def _descend(errors: Errors, limits: Limits, at: Fit, rows: np.ndarray) -> tuple[Fit, bool]:
    """One step, halved until it helps. Also says whether another is worth its runs."""
    aim, cost = _step(limits, at), np.square(at.errors).sum()
    for halving in range(_HALVINGS):
        values = at.values + (aim - at.values) / 2**halving
        short = np.array([float(f"{value:.5g}") for value in values])  # as the file will have them
        values = np.clip(np.where(limits.is_whole, np.rint(values), short), limits.low, limits.high)
        if np.array_equal(values, at.values):
            break
        (found,) = errors([values], rows)
        if (lower := np.square(found).sum()) < cost:
            return Fit(values, found, at.slopes), bool(lower < (1 - _SETTLED) * cost)
    return at, False


def fit(errors: Errors, limits: Limits, rows: np.ndarray) -> Fit:
    """Every one of `rows` has a result at the start, and no step is taken that would lose one."""
    best, goes_on = Fit(limits.start, errors([limits.start], rows)[0], np.empty(0)), True
    for step in range(_STEPS + 1):
        best = Fit(best.values, best.errors, _slopes(errors, limits, best, rows))
        if not goes_on or step == _STEPS:
            break
        best, goes_on = _descend(errors, limits, best, rows)
    return best


def held_out(
    errors: Errors, limits: Limits, whole: Fit, rows: np.ndarray, folds: int
) -> np.ndarray:
    """Each row's errors under values that were fitted without its fold.

    A fold's fit sets out from the whole one, and keeps its slopes. A value on which the fold's
    other rows have no bearing goes back to its start.
    """
    found = np.empty_like(whole.errors)
    for out in np.array_split(np.random.default_rng(0).permutation(len(rows)), folds):
        rest = np.delete(np.arange(len(rows)), out)
        slopes = whole.slopes[rest]
        values = np.where(slopes.any(axis=(0, 1)), whole.values, limits.start)
        # The first step is taken whatever comes of it, or the whole fit's values might stay.
        own = Fit(values, errors([values], rows[rest])[0], slopes)
        aim = np.clip(_step(limits, own), limits.low, limits.high)
        if np.isfinite(there := errors([aim], rows[rest])[0]).all():
            own = Fit(aim, there, slopes)
        for _ in range(_REFITS):
            own, goes_on = _descend(errors, limits, own, rows[rest])
            if not goes_on:
                break
        found[out] = errors([own.values], rows[out])[0]
    return found
