"""What a design is worth trying: its expected gain in hypervolume, if it proves acceptable."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy.special import log_ndtr, ndtr

from dse.analysis.front import pareto_front
from dse.search.features import logarithmic
from dse.search.hypervolume import Region
from dse.search.process import Forecast, Process
from dse.search.sampler import History

BOXES = 256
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


def chance_of(risks: Iterable[Forecast], count: int) -> np.ndarray:
    """The logarithm of the probability that all of these are below 0."""
    return sum((log_ndtr(-own.mean / own.deviation) for own in risks), np.zeros(count))


def failures_of(
    features: np.ndarray, passed: np.ndarray, rng: np.random.Generator
) -> list[Process]:
    """A process that is above 0 where designs do not pass, if any has not."""
    signs = np.where(passed, -1.0, 1.0)
    return [] if passed.all() else [Process(features[::-1], signs[::-1], rng, roughness=0.05)]


def behind(costs: np.ndarray, front: np.ndarray) -> np.ndarray:
    """How far each row would have to move, in every cost alike, to reach the front."""
    return np.asarray(reduce(np.maximum, ((costs - point).min(axis=1) for point in front)))


def left_by(region: Region, front: np.ndarray) -> Region:
    for point in sorted(front.tolist()):
        region = region.without(np.array(point), most=BOXES)
    return region


@dataclass
class Outlook:
    """The forecasts for some designs, and the region that is left for them to gain."""

    region: Region
    costs: Sequence[Forecast]  # of the logarithms of heights
    within_bounds: np.ndarray  # the logarithm of the chance that it meets the inequalities
    works: np.ndarray  # and of the chance that nothing else is against it

    def scores(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The logarithm of each design's worth."""
        means = np.array([own.mean[rows] for own in self.costs])
        deviations = np.array([own.deviation[rows] for own in self.costs])
        gains = np.log(expected_gain(self.region, means, deviations) + 1e-300)
        return np.asarray(gains + (self.within_bounds[rows] + self.works[rows]))

    def picks(self, pending: int = 0) -> Iterator[int]:
        """Rows by falling worth, given that those before them turn out as forecast.

        The last `pending` rows are under way already.
        """
        scores = self.scores()
        scores[(count := len(scores) - pending) :] = np.inf
        is_stale = np.zeros(len(scores), dtype=bool)
        for _ in range(len(scores)):
            # A pick only lowers the others' worth, so most need not be worked out again.
            while is_stale[row := int(scores.argmax())]:
                rows = np.flatnonzero(is_stale)
                rows = rows[np.argsort(-scores[rows], kind="stable")[:_RESCORED]]
                scores[rows], is_stale[rows] = self.scores(rows), False
            if row < count:
                yield row
            scores[row] = -np.inf
            is_stale = np.isfinite(scores)
            if self.within_bounds[row] > np.log(0.5):  # or else the rest would be further out still
                point = np.exp([own.mean[row] for own in self.costs])
                self.region = self.region.without(point, most=BOXES)
            for own in self.costs:
                own.expect(row)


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
        best = rng.permutation(best)[:BOXES]
        self.leaders = rows[best]  # the designs to look around

        whole = _undominated(costs[best] if acceptable.any() else costs, costs)
        self._region = left_by(whole, costs[best[acceptable[best]]])

        order = np.argsort(np.abs(behind(costs, costs[best])), kind="stable")
        known = features[rows[order]]
        self._costs = [Process(known, np.log(own), rng) for own in costs[order].T]
        self._margins = [Process(known, own, rng) for own in margins[order].T if (own > 0).any()]
        self._failures = failures_of(features, workable(history), rng)

    def outlook(self, features: np.ndarray) -> Outlook:
        costs, margins, failures = (
            [process.forecast(features) for process in processes]
            for processes in (self._costs, self._margins, self._failures)
        )
        count = len(features)
        return Outlook(self._region, costs, chance_of(margins, count), chance_of(failures, count))
