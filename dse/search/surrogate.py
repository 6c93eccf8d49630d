"""The default sampler: the designs that a surrogate expects to add most to the front."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import optuna

from dse.search.acquisition import Acquisition, workable
from dse.search.blind import spread_out
from dse.search.candidates import DRAWN, candidates
from dse.search.domain import SMALL, Domain
from dse.search.features import Features
from dse.search.keys import unseen
from dse.search.sampler import DesignSampler, History

_BLIND = 8  # designs before there is a surrogate
_PICKS = 64  # from one pool


class SurrogateSampler(DesignSampler):
    def __init__(self, domain: Domain, *, seed: int) -> None:
        super().__init__(domain, seed=seed)
        self._features = Features(domain)

    def propose(
        self, study: optuna.Study, history: History, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        tried = self.tried(history)
        if not len(tried):
            tried = self._extremes(rng)
            yield from tried
        if len(history) < _BLIND or not workable(history).any():
            yield from spread_out(self.domain, tried, self.seed, rng)
            return
        acquisition = Acquisition(self._features(history.designs), history, rng)
        centres, pending = tried[acquisition.leaders], self.pending

        def scores(designs: np.ndarray) -> np.ndarray:
            return acquisition.outlook(self._features(designs)).scores()

        while len(pool := candidates(self.domain, scores, centres, tried, rng)):
            outlook = acquisition.outlook(self._features(np.concatenate([pool, pending])))
            rows = []
            for row in islice(outlook.picks(len(pending)), _PICKS):
                rows.append(row)
                yield pool[row]
            tried, pending = (np.concatenate([own, pool[rows]]) for own in (tried, pending))

    def _extremes(self, rng: np.random.Generator) -> np.ndarray:
        """The smallest design and the largest, which tend to lie at the ends of a front."""
        domain, ends = self.domain, np.repeat([[0], [1 - 1e-12]], len(self.domain.axes), axis=1)
        pool = domain.every if domain.size <= SMALL else domain.drawn(DRAWN, rng)
        pool = rng.permutation(np.concatenate([pool, domain.allowed(domain.at(ends))]))
        sizes = np.zeros(len(pool))
        for own, column in zip(domain.dimensions, domain.coordinates(pool).T, strict=True):
            sizes += own.fractions(column) if own.ordered else 0
        order = np.argsort(sizes, kind="stable")
        return unseen(pool[np.concatenate([order[:1], order[-1:]])], pool[:0])
