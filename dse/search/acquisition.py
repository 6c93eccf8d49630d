"""What a design is worth trying: its expected gain in hypervolume, if it proves acceptable."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import log_ndtr, ndtr

from dse.analysis.front import pareto_front
from dse.search.features import logarithmic
from dse.search.hypervolume import Region
from dse.search.process import Forecast, Process
from dse.search.sampler import History

_BOXES = 256
_BEYOND = 0.4  # of the front's range: the true front is wider than the one found so far
_NARROWEST = 0.3  # of the results' range, for a front that is still a point or two
_RESCORED = 128


def headroom_costs(costs: np.ndarray) -> np.ndarray:
    """Logarithmic costs as heights above an ideal, twice as far below the best as the median is.

    The surrogate learns the logarithm of a height. That spends its accuracy on the good designs,
    and a few very bad ones do not upset it.
    """
    costs = np.column_stack([logarithmic(column) for column in costs.T])
    costs = costs - costs.min(axis=0)
    headroom = 2 * np.maximum(np.median(costs, axis=0), 0.05 * costs.max(axis=0))
    return np.asarray(1 + costs / np.where(headroom > 0, headroom, 1))


def expected_gain(region: Region, means: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    """The mean of `region.gain` for independent log-normal costs: a row a cost, a column a design.

    A box gives the product over costs of E[(high - cost)+] - E[(low - cost)+]. With one cost that
    is the expected improvement.
    """
    volumes = np.ones((len(region.lows), means.shape[1]))
    for lows, highs, mean, deviation in zip(
        region.lows.T, region.highs.T, means, deviations, strict=True
    ):
        edges, which = np.unique(np.stack([lows, highs]), return_inverse=True)
        z = (np.log(np.maximum(edges, 1e-300))[:, None] - mean) / deviation
        average = np.exp(np.minimum(mean + deviation**2 / 2, 50))
        below = edges[:, None] * ndtr(z) - average * ndtr(z - deviation)
        volumes *= np.maximum(below[which[1]] - below[which[0]], 0)
    return np.asarray(volumes.sum(axis=0))


def _undominated(front: np.ndarray, costs: np.ndarray) -> Region:
    spans = np.maximum(np.ptp(front, axis=0), _NARROWEST * np.ptp(costs, axis=0))
    reference = front.max(axis=0) + _BEYOND * np.where(spans > 0, spans, 1)
    return Region.between(np.zeros_like(reference), reference)


def workable(history: History) -> np.ndarray:
    """The designs that have a result, and nothing against them that a margin does not show."""
    return np.asarray(history.acceptable | (history.margins > 0).any(axis=1))


def _chance(risks: Sequence[Process], features: np.ndarray) -> np.ndarray:
    """The logarithm of the probability that all of these are below 0."""
    forecasts = (process.forecast(features) for process in risks)
    return sum((log_ndtr(-own.mean / own.deviation) for own in forecasts), np.zeros(len(features)))


class Acquisition:
    """The surrogate of a history in which some design is `workable`.

    It has a process for each cost, one for each constraint's margin, and one that tells workable
    designs from the rest.
    """

    def __init__(self, features: np.ndarray, history: History, rng: np.random.Generator) -> None:
        rows = rng.permutation(np.flatnonzero(np.isfinite(history.costs).all(axis=1)))
        costs, acceptable = headroom_costs(history.costs[rows]), history.acceptable[rows]
        margins = history.margins[rows]
        if acceptable.any():
            best = np.flatnonzero(acceptable)[pareto_front(costs[acceptable])]
        else:
            best = np.argsort(np.maximum(margins, 0).sum(axis=1), kind="stable")[:8]
        best = rng.permutation(best)[:_BOXES]
        self.leaders = rows[best]  # the designs to look around

        self._region = _undominated(costs[best] if acceptable.any() else costs, costs)
        for point in sorted(costs[best[acceptable[best]]].tolist()):
            self._region = self._region.without(np.array(point), most=_BOXES)

        behind = np.max([(costs - point).min(axis=1) for point in costs[best]], axis=0)
        order = np.argsort(np.abs(behind), kind="stable")
        known = features[rows[order]]
        self._costs = [Process(known, np.log(own), rng) for own in costs[order].T]
        self._margins = [Process(known, own, rng) for own in margins[order].T if (own > 0).any()]
        self._failures = []
        if not (passed := workable(history)).all():
            signs = np.where(passed, -1.0, 1.0)
            self._failures.append(Process(features[::-1], signs[::-1], rng, roughness=0.05))

    def _worth(self, costs: Sequence[Forecast], rows: np.ndarray | slice) -> np.ndarray:
        means = np.array([own.mean[rows] for own in costs])
        deviations = np.array([own.deviation[rows] for own in costs])
        return np.asarray(np.log(expected_gain(self._region, means, deviations) + 1e-300))

    def scores(self, features: np.ndarray) -> np.ndarray:
        """The logarithm of each design's worth."""
        costs = [process.forecast(features) for process in self._costs]
        chance = _chance([*self._margins, *self._failures], features)
        return np.asarray(self._worth(costs, slice(None)) + chance)

    def picks(self, features: np.ndarray, pending: np.ndarray) -> Iterator[int]:
        """Rows by falling worth, given that `pending` and those before turn out as forecast."""
        count, features = len(features), np.concatenate([features, pending])
        costs = [process.forecast(features) for process in self._costs]
        within_bounds = _chance(self._margins, features)
        chance = within_bounds + _chance(self._failures, features)
        scores = self._worth(costs, slice(None)) + chance
        is_stale = np.zeros(len(features), dtype=bool)
        scores[count:] = np.inf
        for _ in range(len(features)):
            # A pick only lowers the others' worth, so most need not be worked out again.
            while is_stale[row := int(scores.argmax())]:
                rows = np.flatnonzero(is_stale)
                rows = rows[np.argsort(-scores[rows], kind="stable")[:_RESCORED]]
                scores[rows], is_stale[rows] = self._worth(costs, rows) + chance[rows], False
            if row < count:
                yield row
            scores[row] = -np.inf
            is_stale = np.isfinite(scores)
            if within_bounds[row] > np.log(0.5):  # or else the rest would be further out still
                point = np.exp([own.mean[row] for own in costs])
                self._region = self._region.without(point, most=_BOXES)
            for own in costs:
                own.expect(row)
