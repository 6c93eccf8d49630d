"""The samplers that ignore results: random, and a Sobol sequence."""

from collections.abc import Iterator

import numpy as np
import optuna

from dse.search.domain import Domain
from dse.search.keys import unseen
from dse.search.sampler import DesignSampler, History

_LONGEST = 2**18


def spread_out(
    domain: Domain, tried: np.ndarray, seed: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """The seed's Sobol sequence, skipping what is tried or not allowed; then random designs."""
    from scipy.stats import qmc

    sequence = qmc.Sobol(len(domain.axes), rng=seed)
    count = 256
    while sequence.num_generated < min(_LONGEST, 4 * domain.size):
        found = domain.allowed(unseen(domain.at(sequence.random(count)), tried))
        yield from found
        tried, count = np.concatenate([tried, found]), sequence.num_generated
    yield from domain.untried(tried, rng)


class RandomSampler(DesignSampler):
    def propose(
        self, study: optuna.Study, history: History, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        return self.domain.untried(self.tried(history), rng)


class SobolSampler(DesignSampler):
    def propose(
        self, study: optuna.Study, history: History, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        return spread_out(self.domain, self.tried(history), self.seed, rng)
