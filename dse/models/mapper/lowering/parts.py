"""Lowers one group: cuts it into tiles, deals them, inserts their moves, and allocates memory."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from dse.models.mapper.analysis.analyse import Analysis, Structure
from dse.models.mapper.analysis.groups import Group
from dse.models.mapper.analysis.measure import Longs
from dse.models.mapper.analysis.tilings import Spread, stays_in_tile
from dse.models.mapper.lowering.buffering import Buffered, Buffers, Wiring, buffered
from dse.models.mapper.lowering.layout import Layout, lay_out
from dse.models.mapper.lowering.plan import Tiled
from dse.models.mapper.lowering.tiles import itinerary, tiles_of
from dse.models.mapper.machine import Machine

_KEPT_TASKS = 1_000_000  # in the parts that are remembered


@dataclass(frozen=True)
class Part:
    """One group, on processors counted from 0 and at addresses counted from 0."""

    buffered: Buffered
    layout: Layout
    iterations: Longs  # [tile, sequential loop]


def _wiring(group: Group) -> Wiring:
    stages, buffers = np.array(group.operands, np.int64).reshape(-1, 2).T
    order = np.argsort(stages, kind="stable")
    first = np.searchsorted(stages[order], range(len(group.stages) + 1))
    return Wiring(order, buffers[order], first)


def _buffers(structure: Structure, machine: Machine, tiled: Tiled, sizes: Longs) -> Buffers:
    group = structure.groups[tiled.group]
    buffers, cut = group.buffers, sizes < group.ranges
    private = np.array([stays_in_tile(each, cut) for each in buffers], bool)
    internal = np.array([each.internal or each.travels is not None for each in buffers], bool)
    elements = np.array([each.array.element_size for each in buffers], np.int64)
    repaying = (machine.dma_startup + machine.issue_cycles) * machine.bandwidth / elements
    return Buffers(
        array=np.array([structure.numbers[each.array.name] for each in buffers], np.int64),
        folded=np.where(private, np.array([each.folded for each in buffers], np.int64), 0),
        private=private,
        changing=np.array([each.shared_writes for each in buffers], bool),
        mirrors=np.array([each.mirrors for each in buffers], bool),
        remote=(internal | tiled.shares) & (machine.links != "none"),
        least_copy=np.where(internal, 0, repaying / machine.processors).astype(np.int64),
    )


def _layout(analysis: Analysis, machine: Machine, tiled: Tiled, tasks: Buffered) -> Layout:
    group, tilings = analysis.structure.groups[tiled.group], analysis.tilings[tiled.group]
    cut = tilings.sizes[tiled.tiling] < group.ranges
    private = np.array([stays_in_tile(each, cut) for each in group.buffers], bool)
    room = machine.local_memory - tiled.reserved
    return lay_out(group.buffers, tasks, private, tilings.doubled[tiled.tiling], room)


def part_of(analysis: Analysis, machine: Machine, tiled: Tiled, *, alone: bool) -> Part:
    """`alone` says that no other group runs between the iterations of its innermost loop."""
    structure, tilings = analysis.structure, analysis.tilings[tiled.group]
    group = structure.groups[tiled.group]
    sizes, inner = tilings.sizes[tiled.tiling], int(tilings.inner[tiled.tiling])
    spread = Spread(int(tilings.costs.spread[tiled.tiling]))
    buffers = _buffers(structure, machine, tiled, sizes)

    tiles = tiles_of(group, sizes, inner, tiled.sample)
    route = itinerary(group, tiles, sizes, inner, spread, tiled.width, alone=alone)
    tasks = buffered(tiles, route, _wiring(group), buffers, structure.rank)
    return Part(
        tasks, _layout(analysis, machine, tiled, tasks), tiles.bounds[:, : group.depth, 0].copy()
    )


class Parts:
    """`part_of` for one machine, memoised, since plans have many groups in common."""

    def __init__(self, analysis: Analysis, machine: Machine) -> None:
        self.analysis, self.machine = analysis, machine
        self._made: dict[tuple[Tiled, bool], Part] = {}

    def __call__(self, tiled: Tiled, *, alone: bool) -> Part:
        roomy = self._made.get((replace(tiled, reserved=0), alone))
        if roomy and (tiled, alone) not in self._made:
            layout = _layout(self.analysis, self.machine, tiled, roomy.buffered)
            self._made[tiled, alone] = replace(roomy, layout=layout)
        if (tiled, alone) not in self._made:
            if sum(len(part.buffered.tile) for part in self._made.values()) > _KEPT_TASKS:
                self._made.clear()
            self._made[tiled, alone] = part_of(self.analysis, self.machine, tiled, alone=alone)
        return self._made[tiled, alone]
