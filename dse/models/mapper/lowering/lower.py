"""Builds the mapping that a plan describes: links its groups' parts, and finds the dependences."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from dse.models.mapper.analysis.groups import Routine
from dse.models.mapper.analysis.measure import Longs
from dse.models.mapper.lowering import global_order, local_order
from dse.models.mapper.lowering.homes import blocks_of, cut_at_homes, redirected
from dse.models.mapper.lowering.layout import ALIGNMENT, Layout
from dse.models.mapper.lowering.parts import Part, Parts
from dse.models.mapper.lowering.plan import Home, Placement, Plan, leaves
from dse.models.mapper.mapping.aliases import mark_aliases
from dse.models.mapper.mapping.tables import (
    Blocks,
    Flags,
    Ints,
    Mapping,
    Operands,
    Tasks,
    joined,
    rows,
)
from dse.models.mapper.program import Program


class _Origin(NamedTuple):
    """Where a part's numbers start in the whole mapping."""

    address: int = 0
    block: int = 0
    operand: int = 0
    segment: int = 0
    routine: int = 0


class _Linked(NamedTuple):
    """Parts, with the whole mapping's processors, addresses and numbers."""

    blocks: Blocks
    tasks: Tasks
    operands: Operands
    layout: Layout
    routines: tuple[Routine, ...]
    part: Longs  # by segment: the first segment of its part


class _Order(NamedTuple):
    """When a part's tasks run, among those of the other groups in its sequential loops."""

    path: tuple[int, ...]  # its place in each loop's body
    iterations: Longs  # [tile, sequential loop]
    tile: Ints  # by task


def _renumbered(numbers: Ints, by: int) -> Ints:
    """Negative numbers stand for no row, and stay."""
    return np.where(numbers < 0, numbers, numbers + np.int32(by))


def _base(top: int, size: int, capacity: int) -> int:
    """Go on from the last group's addresses, so that this one can load while that one runs."""
    base = -(-top // ALIGNMENT) * ALIGNMENT
    return base if base + size <= capacity else 0


def _relocated(
    part: Part, routines: tuple[Routine, ...], placement: Placement, origin: _Origin
) -> _Linked:
    made, processors = part.buffered, np.array(placement.processors, np.int32)
    addresses = part.layout.offset + origin.address
    return _Linked(
        made.blocks._replace(
            processor=processors[made.blocks.processor], address=addresses[part.layout.segment]
        ),
        made.tasks._replace(
            processor=processors[made.tasks.processor],
            lag=np.full(len(made.tile), placement.lag, np.int32),
            routine=_renumbered(made.tasks.routine, origin.routine),
            first_operand=made.tasks.first_operand + np.int32(origin.operand),
            source=_renumbered(made.tasks.source, origin.block),
            target=_renumbered(made.tasks.target, origin.block),
        ),
        made.operands._replace(block=_renumbered(made.operands.block, origin.block)),
        Layout(part.layout.segment + origin.segment, addresses, part.layout.size),
        routines,
        np.full(len(addresses), origin.segment),
    )


def _ceilings(parts: Parts, plan: Plan, homes: Sequence[Home]) -> Longs:
    """[placement, processor]: the lowest address of a home that is live then."""
    ceilings = np.full((len(plan), parts.machine.processors), parts.machine.local_memory)
    for home in homes:
        own = ceilings[home.life.start : home.life.stop, home.processor]
        np.minimum(own, home.address, out=own)
    return ceilings


def _placed(
    parts: Parts, plan: Plan, homes: Sequence[Home]
) -> Iterator[list[tuple[_Linked, _Order]]]:
    """For each placement, its groups."""
    groups, machine = parts.analysis.structure.groups, parts.machine
    tops, origin = np.zeros(machine.processors, np.int64), _Origin()
    for placement, ceilings in zip(plan, _ceilings(parts, plan, homes), strict=True):
        own = []
        for tiled, path, alone in leaves(placement.work):
            part, routines = parts(tiled, alone=alone), groups[tiled.group].routines
            processors, size = list(placement.processors[: tiled.width]), part.layout.bytes
            base = _base(int(tops[processors].max()), size, int(ceilings[processors].min()))
            tops[processors] = base + size
            moved = _relocated(part, routines, placement, origin._replace(address=base))
            own.append((moved, _Order(path, part.iterations, part.buffered.tile)))
            origin = _Origin(
                block=origin.block + len(moved.blocks.array),
                operand=origin.operand + len(moved.operands.block),
                segment=origin.segment + len(moved.layout.size),
                routine=origin.routine + len(routines),
            )
        yield own


def _interleaved(groups: Sequence[tuple[_Linked, _Order]]) -> Tasks:
    """The tasks of one placement, in the order in which its loops run them."""
    if len(groups) == 1:
        return groups[0][0].tasks
    keys, depth = [], max(len(order.path) for _, order in groups)
    for _, (path, iterations, tile) in groups:
        key = np.zeros((len(tile), 2 * depth), np.int32)
        key[:, 0 : 2 * len(path) : 2], key[:, 1 : 2 * len(path) : 2] = iterations[tile], path
        keys.append(key)
    tasks = joined([group.tasks for group, _ in groups])
    return rows(tasks, np.lexsort(np.concatenate(keys).T[::-1]))


def _linked(parts: Parts, plan: Plan, homes: Sequence[Home]) -> _Linked:
    placed = list(_placed(parts, plan, homes))
    groups = [group for own in placed for group, _ in own]
    return _Linked(
        joined([group.blocks for group in groups]),
        joined([_interleaved(own) for own in placed]),
        joined([group.operands for group in groups]),
        joined([group.layout for group in groups]),
        tuple(routine for group in groups for routine in group.routines),
        np.concatenate([group.part for group in groups]),
    )


def _among(program: Program, names: Collection[str]) -> Flags:
    return np.array([name in names for name in program.arrays])


def _segments(linked: _Linked, homes: Blocks, program: Program) -> local_order.Segments:
    """A home is a segment, and a part, of its own. One that is preloaded needs none."""
    layout, changing = linked.layout, ~homes.preloaded
    elements = np.array([array.element_size for array in program.arrays.values()])
    stretches = np.stack([homes.address, homes.elements() * elements[homes.array]], axis=1)
    stretches, number = np.unique(stretches[changing], axis=0, return_inverse=True)
    own = np.full(len(changing), -1)
    own[changing] = len(layout.size) + number
    return local_order.segments_of(
        np.concatenate([layout.segment, own]),
        np.concatenate([layout.offset, stretches[:, 0]]),
        np.concatenate([layout.size, stretches[:, 1]]),
        np.concatenate([linked.part, len(layout.size) + np.arange(len(stretches))]),
        first_home=len(layout.segment),
    )


def lower(
    parts: Parts, plan: Plan, temporary: Collection[str], homes: Sequence[Home] = ()
) -> Mapping:
    """Stores to the `temporary` arrays are dropped unless the plan loads them again.

    Moves to and from `homes` owe one another what they would in global memory.
    """
    program, state = parts.analysis.structure.program, parts.analysis.structure.state
    linked = _linked(parts, plan, homes)
    blocks, operands, routines = linked.blocks, linked.operands, linked.routines
    tasks = global_order.without_dead_moves(linked.tasks, _among(program, temporary))
    mark_aliases(program, routines, blocks, tasks, operands)
    cut = cut_at_homes(tasks, homes) if homes else None
    far = global_order.global_dependences(cut.tasks if cut else tasks, _among(program, state))
    own = blocks_of(homes, program, tasks.box.shape[1])
    if cut:
        tasks, blocks = redirected(cut, len(blocks.array)), joined([blocks, own])
    near = local_order.local_dependences(
        blocks, tasks, operands, _segments(linked, own, program), far
    )
    ids = range(len(blocks.array)), range(len(tasks.lag))
    return Mapping(program, state, routines, blocks, tasks, operands, joined([near, far]), *ids)
