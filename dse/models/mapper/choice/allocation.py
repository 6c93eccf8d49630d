"""Finds addresses, above the groups' buffers, for the arrays that stay on the chip.

An array is cut into slabs along one axis, which go to different processors, so that their links
share its traffic. What finds no room stays in global memory.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from dse.models.mapper.analysis.measure import Boxes, Longs
from dse.models.mapper.choice.problem import Problem
from dse.models.mapper.lowering.layout import ALIGNMENT
from dse.models.mapper.lowering.plan import Home, Plan, leaves
from dse.models.mapper.machine import Machine
from dse.models.mapper.program import Array


@dataclass(frozen=True, eq=False)
class Lodger:
    """An array that could stay on the chip."""

    number: int
    array: Array
    life: range  # the placements during which it must be kept
    users: frozenset[int]
    traffic: float  # the global bytes that it costs if it does not
    moves: Boxes  # of its loads and stores

    @property
    def bytes(self) -> int:
        return self.array.size * self.array.element_size


def share_of(array: Array, processors: int) -> int:
    """The bytes that each processor must spare, if slabs are whole steps along the longest axis."""
    steps = max(array.shape)
    return -(-steps // processors) * (array.size // steps) * array.element_size + ALIGNMENT


def _floors(problem: Problem, plan: Plan) -> Longs:
    """[placement, processor]: the bytes that its buffers need."""
    floors = np.zeros((len(plan), problem.machine.processors), np.int64)
    for at, placement in enumerate(plan):
        for tiled, _, alone in leaves(placement.work):
            own = list(placement.processors[: tiled.width])
            floors[at, own] = np.maximum(
                floors[at, own], problem.parts(tiled, alone=alone).layout.bytes
            )
    return floors


def _aligned(size: Longs) -> Longs:
    return -(-size // ALIGNMENT) * ALIGNMENT


def _steps(length: int, fitting: Longs, least: int) -> Longs:
    """By processor, how many steps it takes: the same for all as far as `fitting` allows."""
    order, steps, left = np.argsort(fitting, kind="stable"), np.zeros_like(fitting), length
    for at, processor in enumerate(order.tolist()):
        later = len(order) - 1 - at
        if left > later * least or fitting[order[at + 1 :]].clip(max=least).sum() < left:
            steps[processor] = min(fitting[processor], left, max(least, -(-left // (later + 1))))
            left -= steps[processor]
    return steps


def _copying(machine: Machine, lodger: Lodger, axis: int, thickness: float) -> float:
    """The cycles for which its moves would hold their engines, if it were cut so."""
    sides = lodger.moves[:, :, 1] - lodger.moves[:, :, 0] + 1
    pieces = 1 + (sides[:, axis] - 1) / thickness
    cycles = sides.prod(axis=1, dtype=float) * lodger.array.element_size / machine.link_width
    # Processors advance side by side, so moves that follow in the list meet at a slab's port.
    runs = 1 + np.count_nonzero(np.diff(lodger.moves[:, axis, 0] // thickness))
    crowd = min(machine.processors, len(sides) / runs)
    starting = pieces * (machine.dma_startup + machine.issue_cycles)
    return float(np.maximum(starting + cycles, cycles * crowd / pieces).sum())


def _slabs(machine: Machine, lodger: Lodger, room: Longs) -> tuple[int, Longs]:
    """The axis, and the steps along it by processor: as much as fits, and the quickest to copy."""
    # A smaller slab would be copied sooner than its move is started.
    repaying, options = (machine.dma_startup + machine.issue_cycles) * machine.link_width, []
    for axis, length in enumerate(lodger.array.shape):
        step = lodger.bytes // length
        fitting = room // ALIGNMENT * ALIGNMENT // step
        if held := min(length, int(fitting.sum())):
            thickness = max(repaying / step, held / int(np.count_nonzero(fitting)), 1)
            cycles = _copying(machine, lodger, axis, thickness)
            options.append((-round(held / length, 2), cycles, axis, fitting, step))
    if not options:
        return 0, 0 * room
    *_, axis, fitting, step = min(options, key=lambda option: option[:3])
    return axis, _steps(lodger.array.shape[axis], fitting, max(1, int(repaying // step)))


def _homes(lodger: Lodger, axis: int, steps: Longs, addresses: Longs) -> Iterator[Home]:
    ends = np.cumsum(steps).tolist()
    for processor in np.flatnonzero(steps).tolist():
        start, address = ends[processor] - int(steps[processor]), int(addresses[processor])
        yield Home(lodger.number, axis, start, ends[processor], processor, address, lodger.life)


def _widest_gaps(
    floor: Longs, top: int, taken: Sequence[tuple[Longs, Longs]]
) -> tuple[Longs, Longs]:
    """By processor: the start and end of the widest gap between the stretches that are taken."""
    starts = np.array([*(start for start, _ in taken), np.full(len(floor), top)])
    ends = np.array([floor, *(end for _, end in taken)])
    order = np.argsort(starts[:-1], axis=0)
    lows = np.maximum.accumulate([floor, *np.take_along_axis(ends[1:], order, axis=0)], axis=0)
    highs = np.sort(starts, axis=0)
    widest = (highs - lows).argmax(axis=0), np.arange(len(floor))
    return lows[widest], highs[widest]


def allocate(problem: Problem, plan: Plan, lodgers: Sequence[Lodger]) -> tuple[Home, ...]:
    """In the lodgers' order.

    Results are packed from the top by their lifetimes. Weights are always live, so they go
    above, and all results move down by as much.
    """
    machine = problem.machine
    top, floors = machine.local_memory // ALIGNMENT * ALIGNMENT, _floors(problem, plan)
    lifted = np.zeros(machine.processors, np.int64)
    slack = top - floors.max(axis=0)  # how far the results could still move down
    live: list[list[tuple[Longs, Longs]]] = [[] for _ in plan]
    placed = []
    for lodger in lodgers:
        if lodger.array.constant:
            end, room = top - lifted, slack - lifted
        else:
            floor = floors[lodger.life].max(axis=0)
            taken = {id(each): each for at in lodger.life for each in live[at]}
            start, end = _widest_gaps(floor + lifted, top, list(taken.values()))
            room = end - start
        if machine.links == "none":
            room = room * (np.arange(len(room)) == plan[min(lodger.users)].processors[0])
        if room.max() < ALIGNMENT:
            continue
        axis, steps = _slabs(machine, lodger, np.maximum(room, 0))
        sizes = _aligned(steps * (lodger.bytes // lodger.array.shape[axis]))
        placed.append((lodger, axis, steps, end - sizes))
        if lodger.array.constant:
            lifted = lifted + sizes
        else:
            slack = np.where(sizes > 0, np.minimum(slack, end - sizes - floor), slack)
            stretch = np.where(sizes > 0, end - sizes, top), np.where(sizes > 0, end, top)
            for at in lodger.life:
                live[at].append(stretch)
    return tuple(
        home
        for lodger, axis, steps, addresses in placed
        for home in _homes(lodger, axis, steps, addresses - lifted * (not lodger.array.constant))
    )
