"""What a frame takes in all, and each routine's share of that."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from dse.models.mapper.analysis.groups import Reals
from dse.models.mapper.analysis.measure import Longs
from dse.models.mapper.machine import Machine
from dse.models.mapper.mapping.simulate import GLOBAL_CHANNEL, Timing, loads_of
from dse.models.mapper.mapping.tables import GLOBAL, MOVE, Mapping

SATURATED = 0.8  # a resource that is busier than this is what binds


def binding(loads: dict[str, float], cycles: float) -> str:
    """The resource that holds some work to its time, or else `dependences`."""
    loads = dict(loads)
    if loads["bandwidth"] >= SATURATED * loads["dma"]:
        del loads["dma"]  # the engines are busy only because the channel is slow
    busiest = max(loads, key=lambda name: loads[name])
    return busiest if loads[busiest] >= SATURATED * cycles else "dependences"


@dataclass(frozen=True)
class Totals:
    cycles: float
    latency: float
    loads: dict[str, float]  # by resource: the cycles for which it is busy
    kernels: int
    moves: int
    global_bytes: int
    link_bytes: int

    @property
    def bottleneck(self) -> str:
        return binding(self.loads, self.cycles)


def owners(mapping: Mapping) -> Longs:
    """By task, its routine. A move serves the first to use its block, or else the last to write."""
    tasks, (users, uses) = mapping.tasks, mapping.uses()
    blocks, routines = mapping.operands.block[uses], tasks.routine[users]
    first, writer = np.full((2, len(mapping.blocks.array) + 1), -1)  # the last is for GLOBAL
    first[blocks[::-1]] = writer[blocks[::-1]] = routines[::-1]
    writes = mapping.operands.writes[uses]
    writer[blocks[writes]] = routines[writes]
    is_move = tasks.routine == MOVE
    target, source = (np.where(is_move, end, GLOBAL) for end in (tasks.target, tasks.source))
    served = np.where(first[target] >= 0, first[target], writer[source])
    return np.where(is_move, np.maximum(served, 0), tasks.routine)


def cycles_by_routine(mapping: Mapping, timing: Timing) -> Reals:
    """They add up to the period.

    Each moment is shared among the kernels that run in it. One in which none runs goes to the
    kernel that is waited for: the next to start.
    """
    kernels = np.flatnonzero(mapping.tasks.routine != MOVE)
    period, lengths = timing.cycles, (timing.end - timing.start)[kernels]
    starts = timing.start[kernels] % period
    wraps, ends = np.divmod(starts + lengths, period)
    times, place = np.unique(np.concatenate([starts, ends]), return_inverse=True)
    opens, closes = place[: len(kernels)], place[len(kernels) :]
    starting = np.bincount(opens, minlength=len(times))
    running = np.cumsum(starting - np.bincount(closes, minlength=len(times))) + wraps.sum()
    spans = np.diff(times, append=times[0] + period)
    earned = np.concatenate([[0], np.cumsum(spans / np.maximum(running, 1) * (running > 0))])
    waited = np.roll(spans * (running == 0), 1)[opens] / starting[opens]
    shares = earned[closes] - earned[opens] + wraps * earned[-1] + waited
    return np.bincount(mapping.tasks.routine[kernels], shares, len(mapping.routines)).astype(float)


def totals_of(
    mapping: Mapping, timing: Timing, machine: Machine, weights: Reals | None = None
) -> Totals:
    """`weights` says how many times each routine counts, if not once."""
    cycles, each = timing.cycles, np.ones(len(mapping.tasks.lag))
    if weights is not None:
        cycles, each = float(cycles_by_routine(mapping, timing) @ weights), weights[owners(mapping)]
    moved, channel = mapping.moved_bytes() * each, timing.demands.channel
    is_move = mapping.tasks.routine == MOVE
    return Totals(
        cycles,
        timing.latency if weights is None else cycles,
        loads_of(timing.demands, machine, each)[0],
        kernels=round(each[~is_move].sum()),
        moves=round(each[is_move].sum()),
        global_bytes=round(moved[channel == GLOBAL_CHANNEL].sum()),
        link_bytes=round(moved[channel > GLOBAL_CHANNEL].sum()),
    )
