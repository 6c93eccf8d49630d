"""Optuna's TPE and NSGA-II, held to designs that are new and allowed."""

from abc import abstractmethod
from collections.abc import Iterator
from itertools import islice

import numpy as np
import optuna
from optuna.trial import FrozenTrial, TrialState

from dse.search.domain import Domain
from dse.search.keys import unseen
from dse.search.sampler import DesignSampler, History

_POPULATION = 24  # Optuna's 50 would spend half of the default budget at random


class _Repaired(DesignSampler):
    """A suggestion that is a repeat, a hole or against `where` becomes the nearest new design."""

    @abstractmethod
    def stock(self, seed: int) -> optuna.samplers.BaseSampler: ...

    def _suggestion(self, stock: optuna.samplers.BaseSampler, study: optuna.Study) -> np.ndarray:
        trial = study.get_trials(deepcopy=False)[-1]
        params = stock.sample_relative(
            study, trial, stock.infer_relative_search_space(study, trial)
        )
        return np.array(
            [
                params[name] if name in params else stock.sample_independent(study, trial, name, d)
                for name, d in self.distributions.items()
            ],
            dtype=float,
        )

    def propose(
        self, study: optuna.Study, history: History, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        domain, tried = self.domain, self.tried(history)
        stock = self.stock(int(rng.integers(2**32)))
        while True:
            aim = self._suggestion(stock, study)
            options = unseen(domain.allowed(domain.designs_at(aim[None])), tried)
            if not len(options):
                options = unseen(domain.neighbours(aim[None], 256, rng), tried)
            if not len(options):
                options = np.array(list(islice(domain.untried(tried, rng), 1)))
            if not len(options):
                return
            design = options[np.argmin(domain.distances(options, aim))]
            tried = np.concatenate([tried, design[None]])
            yield design


class TpeSampler(_Repaired):
    def stock(self, seed: int) -> optuna.samplers.BaseSampler:
        return optuna.samplers.TPESampler(seed=seed)


class _Generations(optuna.samplers.NSGAIISampler):
    """A trial's number gives its generation, so that a resumed search has the same parents."""

    def __init__(self, *, size: int, head_start: int, seed: int) -> None:
        super().__init__(population_size=size, seed=seed)
        self._size, self._head_start = size, head_start

    def get_trial_generation(self, study: optuna.Study, trial: FrozenTrial) -> int:
        return (trial.number - self._head_start) // self._size + bool(self._head_start)

    def get_population(self, study: optuna.Study, generation: int) -> list[FrozenTrial]:
        end = self._head_start + self._size * (generation + 1 - bool(self._head_start))
        trials = study.get_trials(deepcopy=False)[end - self._size if generation else 0 : end]
        return [trial for trial in trials if trial.state == TrialState.COMPLETE]

    def get_parent_population(self, study: optuna.Study, generation: int) -> list[FrozenTrial]:
        # Optuna returns them in one order when it selects them, and in another from its cache.
        return sorted(super().get_parent_population(study, generation), key=lambda t: t.number)


class Nsga2Sampler(_Repaired):
    """A generation is a whole number of batches. A warm start's designs are the first one."""

    def __init__(self, domain: Domain, *, seed: int, batch: int, head_start: int) -> None:
        super().__init__(domain, seed=seed)
        self._size = -(-_POPULATION // batch) * batch
        self._head_start = head_start
        self._selected = 0  # generations whose parents are in the study's cache

    def stock(self, seed: int) -> optuna.samplers.BaseSampler:
        return _Generations(size=self._size, head_start=self._head_start, seed=seed)

    def propose(
        self, study: optuna.Study, history: History, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        # Oldest first: after a resume, Optuna would recurse through every generation at once.
        stock = _Generations(size=self._size, head_start=self._head_start, seed=0)
        latest = stock.get_trial_generation(study, study.get_trials(deepcopy=False)[-1])
        for generation in range(self._selected, latest):
            stock.get_parent_population(study, generation)
        self._selected = latest
        return super().propose(study, history, rng)
