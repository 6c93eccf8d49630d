"""What every sampler here shares: it proposes whole designs, each new and each allowed."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, FloatDistribution
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial

from dse.search.domain import Domain

ACCEPTABLE = "acceptable"  # every trial's constraint; any others are margins


class UsedUp(Exception):
    """Every allowed design has been proposed."""


@dataclass(frozen=True)
class History:
    """The finished trials, a row each."""

    designs: np.ndarray
    costs: np.ndarray  # the objectives, negated where more is better; NaN with no result
    acceptable: np.ndarray
    margins: np.ndarray  # see dse.search.margins; 0 with no result

    def __len__(self) -> int:
        return len(self.designs)


class DesignSampler(optuna.samplers.BaseSampler):
    """Trials that are asked for with none told in between form one batch.

    A batch depends only on the seed and on the trials before it, and a shorter batch is the start
    of a longer one. That is what lets a search resume from its results alone.
    """

    def __init__(self, domain: Domain, *, seed: int) -> None:
        self.domain = domain
        self.seed = seed
        self.distributions = {own.name: own.distribution for own in domain.dimensions}
        self.pending = np.empty((0, len(domain.axes)))  # under way elsewhere, and no trials here
        self._history: History | None = None
        self._batch: Iterator[np.ndarray] = iter(())

    @abstractmethod
    def propose(
        self, study: optuna.Study, history: History, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        """The next batch, a design at a time, for as long as the space lasts."""

    def tried(self, history: History) -> np.ndarray:
        return np.concatenate([history.designs, self.pending])

    def params(self, designs: np.ndarray) -> list[dict[str, Any]]:
        kinds = [
            float if isinstance(d, FloatDistribution) else int for d in self.distributions.values()
        ]
        return [
            {name: kind(x) for name, kind, x in zip(self.distributions, kinds, row, strict=True)}
            for row in self.domain.coordinates(designs).tolist()
        ]

    def designs(self, params: list[dict[str, Any]]) -> np.ndarray:
        rows = [[own[name] for name in self.distributions] for own in params]
        return self.domain.designs_at(np.reshape(rows, (-1, len(self.distributions))).astype(float))

    def _extended(self, study: optuna.Study, trials: list[FrozenTrial]) -> History:
        signs = [-1.0 if way == StudyDirection.MAXIMIZE else 1.0 for way in study.directions]
        values = [trial.values or [np.nan] * len(signs) for trial in trials]
        costs = np.reshape(values, (-1, len(signs))) * signs
        has_result = np.isfinite(costs).all(axis=1)
        costs[~has_result] = np.nan
        met = [all(excess <= 0 for excess in trial.constraints.values()) for trial in trials]
        designs = self.designs([trial.params for trial in trials])
        acceptable = has_result & np.array(met, dtype=bool)
        margins = np.array(
            [[v for name, v in t.constraints.items() if name != ACCEPTABLE] for t in trials],
            ndmin=2,
        )[: len(trials)]
        if not (old := self._history):
            return History(designs, costs, acceptable, margins)
        return History(
            np.concatenate([old.designs, designs]),
            np.concatenate([old.costs, costs]),
            np.concatenate([old.acceptable, acceptable]),
            np.concatenate([old.margins, margins]),
        )

    def infer_relative_search_space(
        self, study: optuna.Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        return self.distributions

    def sample_relative(
        self, study: optuna.Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        later = study.get_trials(deepcopy=False)[len(self._history or ()) :]
        told = list(takewhile(lambda trial: trial.state.is_finished(), later))
        if told or self._history is None:
            self._history = history = self._extended(study, told)
            rng = np.random.default_rng([self.seed, len(history) + len(self.pending)])
            self._batch = self.propose(study, history, rng)
        design = next(self._batch, None)
        if design is None:
            raise UsedUp
        return self.params(design[None])[0]

    def sample_independent(
        self,
        study: optuna.Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        raise ValueError(f"{param_name} is not a dimension of the study's designs")
