"""What the measurements leave open about a fit."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse.csgraph import connected_components

from dse.analysis.calibration.fitting import Fit, Limits
from dse.analysis.wording import listed, percent

_TANGLED = 0.02  # what is left of some values' effects, when they are set against each other
_LOOSE = 0.25


def _unit_slopes(fit: Fit) -> tuple[np.ndarray, np.ndarray]:
    slopes = fit.slopes.reshape(-1, len(fit.values))
    norms = np.linalg.norm(slopes, axis=0)
    return slopes / np.where(norms > 0, norms, 1), norms


def tangled(fit: Fit) -> list[list[int]]:
    """Groups in which a change to one value is all but undone by changes to the others."""
    slopes, norms = _unit_slopes(fit)
    squares, directions = np.linalg.eigh(slopes.T @ slopes + np.diag(norms == 0))
    loose = directions[:, squares < _TANGLED**2]
    count, labels = connected_components(np.abs(loose @ loose.T) > 0.01, directed=False)
    groups = (np.flatnonzero(labels == label).tolist() for label in range(count))
    return [group for group in groups if len(group) > 1]


def standard_errors(fit: Fit) -> np.ndarray:
    """Of each value, if the errors that remain are independent. Infinite where none can be told."""
    slopes, norms = _unit_slopes(fit)
    spare = max(int(fit.slopes.any(axis=2).sum()) - int((norms > 0).sum()), 1)
    noise = np.sqrt(np.square(fit.errors).sum() / spare)
    inflation = np.linalg.inv(slopes.T @ slopes + 1e-10 * np.eye(len(norms))).diagonal()
    errors = noise * np.sqrt(inflation) / np.where(norms > 0, norms, 1)
    errors[[index for group in tangled(fit) for index in group]] = np.inf
    return np.where(norms > 0, errors, np.inf)


def doubts(fit: Fit, limits: Limits, names: Sequence[str]) -> Iterator[str]:
    groups, has_effect = tangled(fit), fit.has_effect
    for group in groups:
        yield (
            f"the measurements cannot tell {listed([names[index] for index in group])} apart: "
            "other values of them would fit as well. Fix one, or measure designs that stress them "
            "differently"
        )
    for index, (name, error) in enumerate(zip(names, standard_errors(fit), strict=True)):
        value = fit.values[index]
        if not has_effect[index]:
            yield f"{name} has no effect on the measured results, so it is left as it was"
        elif value in (limits.low[index], limits.high[index]):
            yield f"{name} ended at an end of its range, so it may stand in for something else"
        elif np.isfinite(error) and value and error > _LOOSE * abs(value):
            yield f"{name} is known only to within {percent(error / abs(value))}"
