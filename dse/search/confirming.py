"""Choosing designs for the slow model: those most likely to improve the corrected front."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
from scipy.linalg import qr
from threadpoolctl import threadpool_limits

from dse.hashing import hash_text
from dse.search.acquisition import BOXES, Outlook, behind, chance_of, failures_of
from dse.search.candidates import candidates
from dse.search.chooser import Known
from dse.search.correction import Correction, Hints, leading, on_one_scale
from dse.search.domain import Domain
from dse.search.features import Features, logarithmic
from dse.search.keys import among, places, row_keys, unseen
from dse.search.process import Process
from dse.search.progress import Round
from dse.search.sampler import History
from dse.search.verdicts import Verdicts
from dse.study.study import Study

_POOL = 8192  # of a larger sweep: half nearest the quick front, and half from anywhere
_SCOUTS = 8  # at least, in a round
_CLUES = 4
_PROBE_EVERY = 4  # runs


@dataclass(frozen=True)
class Estimates:
    """What the quick model says of some designs."""

    designs: np.ndarray
    verdicts: Verdicts
    results: pd.DataFrame  # all that are numbers

    def __getitem__(self, rows: np.ndarray) -> "Estimates":
        return Estimates(self.designs[rows], self.verdicts[rows], self.results.iloc[rows])

    @staticmethod
    def joined(parts: Sequence["Estimates"]) -> "Estimates":
        return Estimates(
            np.concatenate([part.designs for part in parts]),
            Verdicts.joined([part.verdicts for part in parts]),
            pd.concat([part.results for part in parts]),
        )

    @property
    def is_workable(self) -> np.ndarray:
        """It has a result, and nothing against it that the slow model could not overturn."""
        verdicts = self.verdicts
        is_near = verdicts.acceptable | (verdicts.margins > 0).any(axis=1)
        return np.asarray(verdicts.has_result & is_near)


def _clues(results: pd.DataFrame, values: np.ndarray) -> np.ndarray:
    """The few quick results that say most beyond `values`, and beyond each other."""
    columns = [logarithmic(own) for own in results.to_numpy(float).T if np.isfinite(own).all()]
    table = np.column_stack([values, *columns])
    table = (table - table.mean(axis=0)) / np.where(np.ptp(table, axis=0), table.std(axis=0), 1)
    given, others = np.hsplit(table, [values.shape[1]])
    if not others.size:
        return others
    rest = others - given @ np.linalg.lstsq(given, others)[0]
    _, sizes, order = qr(rest, mode="economic", pivoting=True)
    telling = np.abs(sizes.diagonal()) > 0.05 * np.sqrt(len(table))
    return np.asarray(others[:, order[: min(telling.sum(), _CLUES)]] / 4)


def _novelty(features: np.ndarray, tried: np.ndarray) -> np.ndarray:
    """In how many of the features that `tried` has hardly varied each row goes beyond them."""
    is_fixed = (tried != np.median(tried, axis=0)).sum(axis=0) <= 1
    is_beyond = (features < tried.min(axis=0)) | (features > tried.max(axis=0))
    return np.asarray((is_beyond & is_fixed).sum(axis=1))


def shortlist(study: Study, quick: Estimates, chosen: np.ndarray | None = None) -> Estimates:
    """The designs to choose among, and those that are `chosen` already."""
    is_chosen = among(quick.designs, quick.designs[:0] if chosen is None else chosen)
    rows = np.flatnonzero(quick.is_workable & ~is_chosen)
    if len(rows) > _POOL:
        costs, margins = quick.verdicts.costs(study.question)[rows], quick.verdicts.margins[rows]
        costs = on_one_scale(costs, costs[:0])[0]
        costs /= np.maximum(costs.std(axis=0), 1e-300)
        front = costs[leading(costs, margins)]
        far = np.abs(behind(costs, front[:: -(-len(front) // BOXES)]))
        far += np.maximum(margins, 0).sum(axis=1)
        near, rest = np.split(rows[np.argsort(far, kind="stable")], [_POOL // 2])
        rows = np.concatenate([near, np.random.default_rng(0).permutation(rest)[: _POOL // 2]])
    return quick[np.union1d(rows, np.flatnonzero(is_chosen))]


class Confirming:
    """`study` is the second model's, and `quick` has the designs of the sweep or the search.

    A search has seen few of its designs, and chose them by the quick model alone. So before each
    round but the first, it has `scout` run the quick model on some more that the correction likes.
    """

    MOST_STORED = 2000  # designs of a warm start

    def __init__(
        self, study: Study, quick: Estimates, scout: Callable[[np.ndarray], Estimates] | None
    ) -> None:
        self._study, self._scout = study, scout
        self._domain = Domain(study)
        self._features = Features(self._domain)
        self._quick, self._own = quick, len(quick.designs)
        told = np.column_stack([quick.designs, *vars(quick.verdicts).values()])
        fractions, powers = np.frexp(told)  # rounded, since processors differ in the last digits
        self.basis = hash_text(row_keys(np.hstack([fractions.round(7), powers])).tobytes().hex())

    def _corrected(
        self, pool: Estimates, known: Known, rng: np.random.Generator
    ) -> tuple[Hints, Correction]:
        question, verdicts = self._study.question, known.verdicts
        costs, has_result = verdicts.costs(question), verdicts.has_result
        quick, costs[has_result] = on_one_scale(pool.verdicts.costs(question), costs[has_result])
        costs[~has_result] = np.nan
        values = np.hstack([quick, pool.verdicts.margins])
        hints = Hints(self._features(pool.designs), values, _clues(pool.results, values))
        margins = np.where(has_result[:, None], verdicts.margins, 0)
        slow = History(known.designs, costs, verdicts.acceptable, margins)
        return hints, Correction(hints, places(known.designs, pool.designs), slow, rng)

    def _scouts(
        self, pool: Estimates, known: Known, count: int, rng: np.random.Generator
    ) -> np.ndarray:
        """New designs that look best, with a forecast in place of their quick results."""
        hints, correction = self._corrected(pool, known, rng)
        order = np.argsort(
            ~np.isin(np.arange(len(pool.designs)), correction.leaders), kind="stable"
        )
        columns = np.hstack([hints.values, hints.clues])[order].T
        processes = [Process(hints.features[order], column, rng) for column in columns]
        seen = self._features(self._quick.designs)
        failures = failures_of(seen, self._quick.is_workable, rng)

        def outlook(designs: np.ndarray) -> Outlook:
            features = self._features(designs)
            means = np.column_stack([process.forecast(features).mean for process in processes])
            found = correction.outlook(Hints(features, *np.hsplit(means, [hints.values.shape[1]])))
            found.works += chance_of((own.forecast(features) for own in failures), len(designs))
            return found

        centres, tried = pool.designs[correction.leaders], self._quick.designs
        new = candidates(self._domain, lambda some: outlook(some).scores(), centres, tried, rng)
        return new[list(islice(outlook(new).picks(), count))] if len(new) else tried[:0]

    def _hear_of(self, scouts: np.ndarray) -> None:
        if self._scout and len(new := unseen(scouts, self._quick.designs)):
            self._quick = Estimates.joined([self._quick, self._scout(new)])

    def choose(self, known: Known, size: int) -> Round:
        settings = self._study.search
        assert settings is not None
        chosen, scouts = np.concatenate([known.designs, known.pending]), known.scouts[:0]
        # A round that the budget cuts short is the start of the whole one.
        stride = size if settings.asynchronous else settings.batch
        rng = np.random.default_rng([settings.seed, len(chosen)])
        # Those of a round that another job was quicker to offer are no rows of the table.
        is_listed = among(self._quick.designs, known.scouts)
        self._quick = self._quick[
            np.flatnonzero(is_listed | (np.arange(len(is_listed)) < self._own))
        ]
        self._hear_of(known.scouts)
        with threadpool_limits(1):  # threads would round sums differently
            pool = shortlist(self._study, self._quick, chosen)
            is_short = len(pool.designs) < len(chosen) + size
            if self._scout and len(pool.designs) and (known.verdicts.has_result.any() or is_short):
                self._hear_of(scouts := self._scouts(pool, known, max(_SCOUTS, 2 * stride), rng))
                pool = shortlist(self._study, self._quick, chosen)
            rows = self._picks(pool, known, size, stride, rng)
        return Round(pool.designs[rows], is_last=len(rows) < size, scouts=scouts)

    def _picks(
        self, pool: Estimates, known: Known, size: int, stride: int, rng: np.random.Generator
    ) -> np.ndarray:
        """Rows of `pool`. Now and then the first is a probe: the best that varies something new.

        The quick front may agree on a parameter about which the quick model is wrong. No run on
        that front would show it, and yet each would seem to gain more than a run off it.
        """
        done, pending = (places(own, pool.designs) for own in (known.designs, known.pending))
        chosen = np.concatenate([done, pending])
        rows = rng.permutation(np.setdiff1d(np.arange(len(pool.designs)), chosen))
        if not len(rows):
            return rows
        hints, correction = self._corrected(pool, known, rng)
        probes = rows[:0]
        is_due = len(chosen) >= _PROBE_EVERY and len(chosen) % _PROBE_EVERY < stride
        if is_due and (news := _novelty(hints.features[rows], hints.features[chosen])).any():
            novel = rows[news == news.max()]
            probes = novel[[correction.outlook(hints[novel]).scores().argmax()]]
        rows = np.concatenate([rows[~np.isin(rows, probes)], pending, probes])
        picks = correction.outlook(hints[rows]).picks(len(pending) + len(probes))
        return np.concatenate([probes, rows[list(islice(picks, size - len(probes)))]])
