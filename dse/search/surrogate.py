"""The default sampler: the designs that a surrogate expects to add most to the front."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import optuna

from dse.search.acquisition import Acquisition, workable
from dse.search.blind import spread_out
from dse.search.domain import SMALL, Domain, unseen
from dse.search.features import Features
from dse.search.sampler import DesignSampler, History

_BLIND = 8  # designs before there is a surrogate
_WHOLE = 4096  # with no more designs left, all are candidates
_DRAWN = 1024
_CLIMBS = 3
_POOL = 1536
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
        pending = self._features(self.pending)
        while len(pool := self._candidates(acquisition, tried, rng)):
            rows = []
            for row in islice(acquisition.picks(self._features(pool), pending), _PICKS):
                rows.append(row)
                yield pool[row]
            tried = np.concatenate([tried, pool[rows]])

    def _extremes(self, rng: np.random.Generator) -> np.ndarray:
        """The smallest design and the largest, which tend to lie at the ends of a front."""
        domain, ends = self.domain, np.repeat([[0], [1 - 1e-12]], len(self.domain.axes), axis=1)
        pool = domain.every if domain.size <= SMALL else domain.drawn(_DRAWN, rng)
        pool = rng.permutation(np.concatenate([pool, domain.allowed(domain.at(ends))]))
        sizes = np.zeros(len(pool))
        for own, column in zip(domain.dimensions, domain.coordinates(pool).T, strict=True):
            sizes += own.fractions(column) if own.ordered else 0
        order = np.argsort(sizes, kind="stable")
        return unseen(pool[np.concatenate([order[:1], order[-1:]])], pool[:0])

    def _candidates(
        self, acquisition: Acquisition, tried: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """New designs: random ones, those near the front, and those near the best of these."""
        domain = self.domain
        if domain.size > SMALL:
            pool = unseen(domain.drawn(_DRAWN, rng), tried)
        elif len(domain.every) - len(tried) <= _WHOLE:
            return rng.permutation(unseen(domain.every, tried))
        else:
            pool = unseen(rng.choice(domain.every, _DRAWN), tried)
        centres = tried[acquisition.leaders]
        pool = np.concatenate([pool, self._around(centres, tried, pool, rng)])
        if not len(pool):
            return np.array(list(islice(domain.untried(tried, rng), _PICKS)))
        scores = acquisition.scores(self._features(pool))
        for _ in range(_CLIMBS):
            centres = pool[np.argsort(-scores, kind="stable")[:32]]
            if len(more := self._around(centres, tried, pool, rng)):
                pool = np.concatenate([pool, more])
                scores = np.concatenate([scores, acquisition.scores(self._features(more))])
        return pool[np.argsort(-scores, kind="stable")[:_POOL]]

    def _around(
        self, centres: np.ndarray, tried: np.ndarray, pool: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Neighbours, and random designs for those that a sparse table or `where` lacks."""
        domain, count = self.domain, _DRAWN // 2
        near = domain.neighbours(domain.coordinates(centres), count, rng)
        found = np.concatenate([near, domain.drawn(count - len(near), rng)])
        return unseen(found, np.concatenate([tried, pool]))
