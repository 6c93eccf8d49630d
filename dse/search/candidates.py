"""The designs of a large space that are worth a forecast."""

from collections.abc import Callable
from itertools import islice

import numpy as np

from dse.search.domain import SMALL, Domain
from dse.search.keys import unseen

DRAWN = 1024
_WHOLE = 4096  # with no more designs left, all are candidates
_CLIMBS = 3
_POOL = 1536
_LAST_RESORT = 64


def _around(
    domain: Domain, centres: np.ndarray, seen: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Neighbours, and random designs for those that a sparse table or `where` lacks."""
    near = domain.neighbours(domain.coordinates(centres), count := DRAWN // 2, rng)
    return unseen(np.concatenate([near, domain.drawn(count - len(near), rng)]), seen)


def candidates(
    domain: Domain,
    score: Callable[[np.ndarray], np.ndarray],
    centres: np.ndarray,
    tried: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """New designs: random ones, those near `centres`, and those near the best of these."""
    if domain.size > SMALL:
        pool = unseen(domain.drawn(DRAWN, rng), tried)
    elif len(domain.every) - len(tried) <= _WHOLE:
        return rng.permutation(unseen(domain.every, tried))
    else:
        pool = unseen(rng.choice(domain.every, DRAWN), tried)
    pool = np.concatenate([pool, _around(domain, centres, np.concatenate([tried, pool]), rng)])
    if not len(pool):
        return np.array(list(islice(domain.untried(tried, rng), _LAST_RESORT)))
    scores = score(pool)
    for _ in range(_CLIMBS):
        centres = pool[np.argsort(-scores, kind="stable")[:32]]
        if len(more := _around(domain, centres, np.concatenate([tried, pool]), rng)):
            pool, scores = np.concatenate([pool, more]), np.concatenate([scores, score(more)])
    return pool[np.argsort(-scores, kind="stable")[:_POOL]]
