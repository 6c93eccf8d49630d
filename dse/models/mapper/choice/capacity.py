"""Which tilings fit the local memory. The analysis estimates it, and lowering corrects it."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from dse.models.mapper.analysis.fusion import NestSequence
from dse.models.mapper.analysis.groups import Reals
from dse.models.mapper.analysis.measure import Longs
from dse.models.mapper.choice.problem import Problem
from dse.models.mapper.choice.sampling import sample_of
from dse.models.mapper.lowering.plan import Tiled

# When a tiling overflows, its group's limit falls below its estimate by the share that did not fit.
# Heuristics: the limit falls enough to make headway, but one odd tiling must not rule out the rest.
LEAST_RATIO, GREATEST_RATIO = 0.7, 0.97


@dataclass(frozen=True)
class Needs:
    """Of one group."""

    bytes: Reals  # by tiling
    limit: float  # tilings above it are not tried, unless there are no others

    def fitting(self, capacity: int) -> Longs:
        limit = min(max(self.limit, self.bytes.min(initial=np.inf)), capacity)
        return np.flatnonzero(self.bytes <= limit)


def estimated_needs(problem: Problem) -> tuple[Needs, ...]:
    capacity = float(problem.machine.local_memory)
    return tuple(Needs(tilings.costs.memory, capacity) for tilings in problem.analysis.tilings)


def after_overflow(problem: Problem, needs: Needs, tiled: Tiled, found: int) -> Needs:
    """A tiling turned out to need `found` bytes. So will all with its tile sizes."""
    sizes = problem.analysis.tilings[tiled.group].sizes
    alike = (sizes == sizes[tiled.tiling]).all(axis=1)
    ratio = min(GREATEST_RATIO, max(LEAST_RATIO, problem.machine.local_memory / found))
    return Needs(
        np.where(alike, np.maximum(needs.bytes, found), needs.bytes),
        min(needs.limit, needs.bytes[tiled.tiling] * ratio),
    )


def _frugal(sequence: NestSequence, needs: list[Needs]) -> list[tuple[float, int]]:
    """The needs and groups of the cover that needs the least memory, largest first."""
    best: list[list[tuple[float, int]]] = [[]] + [[(math.inf, 0)]] * sequence.nests
    for candidate in sorted(sequence.candidates, key=lambda candidate: candidate.last):
        if isinstance(candidate.body, int):
            own = [(float(needs[candidate.body].bytes.min(initial=np.inf)), candidate.body)]
        else:
            own = _frugal(candidate.body, needs)
        end = candidate.last + 1
        best[end] = min(best[end], sorted(best[candidate.first] + own, reverse=True))
    return best[-1]


def least_memory(problem: Problem, known: tuple[Needs, ...]) -> tuple[float, str]:
    """The local memory that the program needs, and the group that needs it.

    The smallest tilings are laid out to confirm it.
    """
    analysis, needs = problem.analysis, list(known)
    while True:
        cover, confirmed = _frugal(problem.root, needs), True
        for need, group in cover:
            tiled = sample_of(
                analysis, Tiled(group, int(needs[group].bytes.argmin()), 1, shares=False)
            )
            found = problem.parts(tiled, alone=False).layout.bytes
            if found > max(need, problem.machine.local_memory):
                needs[group] = after_overflow(problem, needs[group], tiled, found)
                confirmed = False
        if confirmed:
            return cover[0][0], analysis.structure.groups[cover[0][1]].name
