"""What the slow model would say of a design, from what the quick one says.

Each quantity is a line in the quick model's value, plus a Gaussian process of the design's
parameters and of the quick results. The line's slope starts at 1 and follows the evidence: to 0
for a quick model that says nothing, which leaves the plain surrogate, and to -1 for one that has
things backwards.
"""

from dataclasses import dataclass

import numpy as np

from dse.analysis.front import pareto_front
from dse.search.acquisition import Outlook, chance_of, failures_of, left_by, workable
from dse.search.features import logarithmic
from dse.search.hypervolume import Region
from dse.search.process import Forecast, Process
from dse.search.sampler import History

_TRUST = 3  # the slope of 1 counts for so many runs, each a standard deviation from the others
_USUAL = 0.1  # of the quick values' spread: the error to expect, which counts for one run
_ROUGHNESS = 0.02
_BEYOND = 0.3  # of the corrected front's range, to the reference point
_NARROWEST = 0.1  # of the results' range, for a front that is a point or two


@dataclass(frozen=True)
class Hints:
    """What is known of designs before the slow model has run them. A row each."""

    features: np.ndarray
    values: np.ndarray  # the quick costs, and then the quick margins
    clues: np.ndarray  # other quick results, as features

    def __getitem__(self, rows: np.ndarray) -> "Hints":
        return Hints(self.features[rows], self.values[rows], self.clues[rows])


def leading(costs: np.ndarray, margins: np.ndarray) -> np.ndarray:
    """The front of the rows within bounds; or with none, the rows nearest to that."""
    excess = np.maximum(margins, 0).sum(axis=1)
    if len(within := np.flatnonzero(excess == 0)):
        return np.asarray(within[pareto_front(costs[within])])
    return np.argsort(excess, kind="stable")[:8]


def on_one_scale(quick: np.ndarray, slow: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Both models' costs in logarithms, so that the correction is a ratio."""
    both = np.column_stack([logarithmic(column) for column in np.concatenate([quick, slow]).T])
    return both[: len(quick)], both[len(quick) :]


class _Quantity:
    """Column `index` of the values, which is a cost or else a margin.

    `found` has the slow model's values of the rows `known`, unless they are only `assumed`.
    """

    def __init__(
        self,
        pool: Hints,
        index: int,
        known: np.ndarray,
        found: np.ndarray,
        rng: np.random.Generator,
        *,
        is_cost: bool,
        assumed: bool,
    ) -> None:
        self._index, self._is_cost = index, is_cost
        every = pool.values[:, index]
        self._centre, self._spread = every.mean(), every.std() or 1.0
        quick, trust = every[known], _TRUST * self._spread**2
        x, y = quick - quick.mean(), found - found.mean()
        self._slope = (x @ y + trust) / (x @ x + trust)
        self._offset = found.mean() - self._slope * quick.mean()
        line = self._offset + self._slope * every
        self._least = min(found.min(), line.min())
        above = (found if len(found) > 1 else line) - self._least
        self._headroom = 2 * max(np.median(above), 0.05 * above.max()) or 1.0

        errors = self.scaled(found) - self._line(pool[known])
        usual = _USUAL * (self._line(pool).std() or 1.0)
        # The slow model may leave this one alone. Until it has run, a bound is taken at its word.
        if np.array_equal(quick, found) and not (assumed and is_cost):
            usual *= 1e-3
        scale = np.sqrt(errors.var() + usual**2 / len(errors))
        inputs = self._inputs(pool[known])
        slopes = np.append(2, np.ones(inputs.shape[1] - 1))
        self._process = Process(
            inputs, errors, rng, roughness=_ROUGHNESS, scale=scale, slopes=slopes
        )

    def scaled(self, values: np.ndarray) -> np.ndarray:
        """A cost as the logarithm of its height, as in `headroom_costs`."""
        if not self._is_cost:
            return values
        return np.asarray(np.log(np.maximum(1 + (values - self._least) / self._headroom, 0.5)))

    def _line(self, hints: Hints) -> np.ndarray:
        return self.scaled(self._offset + self._slope * hints.values[:, self._index])

    def _inputs(self, hints: Hints) -> np.ndarray:
        own = (hints.values[:, self._index] - self._centre) / (3 * self._spread)
        return np.column_stack([own, hints.features, hints.clues])

    def forecast(self, hints: Hints) -> Forecast:
        return self._process.forecast(self._inputs(hints)).plus(self._line(hints))


class Correction:
    """`pool` has the designs with quick results, and `rows` says which of them `slow` is of."""

    def __init__(
        self, pool: Hints, rows: np.ndarray, slow: History, rng: np.random.Generator
    ) -> None:
        self._width = width = slow.costs.shape[1]
        has_result = np.isfinite(slow.costs).all(axis=1)
        if assumed := not has_result.any():
            # An error that all designs share changes no choice, so one may as well have none.
            known = leading(*np.hsplit(pool.values, [width]))[:1]
            found, lost = pool.values[known], rows[:0]
        else:
            known, lost = rows[has_result], rows[~has_result]
            found = np.hstack([slow.costs, slow.margins])[has_result]
        self._quantities = [
            _Quantity(pool, index, known, own, rng, is_cost=index < width, assumed=assumed)
            for index, own in enumerate(found.T)
        ]
        self._failures = failures_of(pool.features[rows], workable(slow), rng)

        means = np.column_stack([own.forecast(pool).mean for own in self._quantities])
        for index, quantity in enumerate(self._quantities):
            means[known, index] = quantity.scaled(found[:, index])
        heights, margins = np.exp(means[:, :width]), means[:, width:]
        alive = np.setdiff1d(np.arange(len(means)), lost)
        self.leaders = alive[leading(heights[alive], margins[alive])]  # the corrected front

        front, reached = heights[self.leaders], heights[rows[slow.acceptable]]
        seen = heights if assumed else heights[known]
        spans = np.maximum(np.ptp(front, axis=0), _NARROWEST * np.ptp(seen, axis=0))
        reference = front.max(axis=0) + _BEYOND * np.where(spans > 0, spans, 1)
        if len(reached):
            reached = reached[pareto_front(reached)]
            reference = np.maximum(reference, reached.min(axis=0))
        self._region = left_by(Region.between(np.zeros(width), reference), reached)

    def outlook(self, hints: Hints) -> Outlook:
        forecasts, count = [own.forecast(hints) for own in self._quantities], len(hints.values)
        failures = (process.forecast(hints.features) for process in self._failures)
        costs, margins = forecasts[: self._width], forecasts[self._width :]
        return Outlook(self._region, costs, chance_of(margins, count), chance_of(failures, count))
