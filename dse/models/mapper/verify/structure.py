"""The checks that need no values: addresses, lifetimes and dependences."""

from __future__ import annotations

import graphlib
from collections.abc import Callable
from typing import Any

import numpy as np

from dse.models.mapper.analysis.measure import Boxes, Longs
from dse.models.mapper.child import in_child
from dse.models.mapper.machine import Machine
from dse.models.mapper.mapping.tables import GLOBAL, MOVE, Flags, Illegal, Mapping
from dse.models.mapper.verify import native
from dse.models.mapper.verify.faults import raise_fault


def shapes_of(mapping: Mapping) -> Longs:
    width = mapping.tasks.box.shape[1]
    return np.array(
        [[*a.shape, *[1] * (width - len(a.shape))] for a in mapping.program.arrays.values()]
    )


def columns_of(mapping: Mapping) -> dict[str, Any]:
    """What both C programs take."""
    tables: dict[str, Any] = {
        "blocks": mapping.blocks,
        "tasks": mapping.tasks,
        "operands": mapping.operands,
    }
    return {
        f"{name}_{field}": np.ascontiguousarray(column)
        for name, table in tables.items()
        for field, column in zip(table._fields, table, strict=True)
    } | {
        "blocks": len(mapping.blocks.array),
        "tasks": len(mapping.tasks.lag),
        "arrays": len(mapping.program.arrays),
        "processors": int(
            max(mapping.tasks.processor.max(), mapping.blocks.processor.max(initial=0))
        )
        + 1,
        "width": mapping.tasks.box.shape[1],
        "shape": shapes_of(mapping),
        "fault": np.zeros(64, np.int64),
    }


def _refuse(wrong: Flags, words: Callable[[int], str]) -> None:
    if wrong.any():
        raise Illegal(words(int(wrong.argmax())))


def _outside(inner: Boxes, outer: Boxes | Longs) -> Flags:
    return np.asarray(
        ((inner[:, :, 0] < outer[:, :, 0]) | (inner[:, :, 1] > outer[:, :, 1])).any(axis=1)
    )


def _check_places(mapping: Mapping, machine: Machine) -> None:
    blocks, tasks, operands = mapping.blocks, mapping.tasks, mapping.operands
    block, task = mapping.block_name, mapping.task_name
    has = f"the machine has {machine.processors}, counted from 0"
    _refuse(
        blocks.processor >= machine.processors,
        lambda at: f"{block(at)} is on processor {blocks.processor[at]}, but {has}",
    )
    _refuse(
        tasks.processor >= machine.processors,
        lambda at: f"{task(at)} is on processor {tasks.processor[at]}, but {has}",
    )
    ends, room = (
        blocks.address + mapping.block_bytes(),
        f"a local memory has {machine.local_memory:,}",
    )
    _refuse(
        ends > machine.local_memory, lambda at: f"{block(at)} ends at byte {ends[at]:,}, but {room}"
    )
    sizes = mapping.element_sizes()[blocks.array]
    _refuse(
        blocks.address % sizes > 0,
        lambda at: f"{block(at)} is not at a multiple of {sizes[at]} bytes",
    )
    shapes = shapes_of(mapping)
    whole = np.stack([0 * shapes, shapes - 1], axis=2)
    _refuse(
        _outside(blocks.box, whole[blocks.array]),
        lambda at: f"{block(at)} reaches outside its array",
    )
    moves = np.flatnonzero(tasks.routine == MOVE)
    for end in (tasks.source, tasks.target):
        local = moves[end[moves] != GLOBAL]
        wrong = np.zeros(len(end), bool)
        wrong[local] = _outside(tasks.box[local], blocks.box[end[local]])
        wrong[local] |= tasks.array[local] != blocks.array[end[local]]
        if wrong.any():
            at = int(wrong.argmax())
            raise Illegal(f"{task(at)} moves elements that are not in {block(end[at])}")
    origin, goal = (
        np.where(end[moves] == GLOBAL, -1, blocks.processor[end[moves]])
        for end in (tasks.source, tasks.target)
    )
    foreign = (origin != tasks.processor[moves]) & (goal != tasks.processor[moves])
    _refuse(foreign, lambda at: f"{task(moves[at])} has neither end in its own processor's memory")
    remote = (origin >= 0) & (goal >= 0) & (origin != goal) & (machine.links == "none")
    _refuse(
        remote, lambda at: f"{task(moves[at])} joins two processors, but the machine has no links"
    )
    user, use = mapping.uses()
    held = operands.block[use]
    away = blocks.processor[held] != tasks.processor[user]
    _refuse(
        away, lambda at: f"{task(user[at])} uses {block(held[at])}, which is on another processor"
    )
    short = _outside(operands.box[use], blocks.box[held])
    _refuse(short, lambda at: f"{task(user[at])} touches elements outside {block(held[at])}")


def _check_preloaded(mapping: Mapping) -> None:
    """Such a block holds weights, nothing writes it, and no other takes its place."""
    blocks, tasks, name = mapping.blocks, mapping.tasks, mapping.block_name
    constant = np.array([array.constant for array in mapping.program.arrays.values()])
    _refuse(
        blocks.preloaded & ~constant[blocks.array],
        lambda at: f"{name(at)} is preloaded, but its array is not among the `weights`",
    )
    written = np.isin(np.arange(len(blocks.array)), tasks.target[tasks.routine == MOVE])
    _refuse(blocks.preloaded & written, lambda at: f"{name(at)} is preloaded, but a move writes it")
    ends = blocks.address + mapping.block_bytes()
    for processor in np.unique(blocks.processor[blocks.preloaded]):
        own = np.flatnonzero(blocks.processor == processor)
        starts, stops = blocks.address[own], ends[own]
        for at in own[blocks.preloaded[own]]:
            for other in own[(starts < ends[at]) & (blocks.address[at] < stops) & (own != at)][:1]:
                raise Illegal(f"{name(other)} overlaps {name(at)}, which is preloaded")


def _order(mapping: Mapping) -> Longs:
    """The tasks of a period, in an order that its dependences allow."""
    before, after, distance = mapping.dependences
    count, within = len(mapping.tasks.lag), distance == 0
    if (before[within] < after[within]).all():
        return np.arange(count)
    graph = graphlib.TopologicalSorter[int](dict.fromkeys(range(count), ()))
    for earlier, later in zip(before[within].tolist(), after[within].tolist(), strict=True):
        graph.add(later, earlier)
    try:
        return np.array([*graph.static_order()])
    except graphlib.CycleError as error:
        cycle = ", ".join(str(mapping.task_ids[task]) for task in error.args[1][:12])
        raise Illegal(f"the dependences form a cycle, through tasks {cycle}") from None


def _cells(mapping: Mapping) -> tuple[Longs, Boxes]:
    """By array: the sides of the cells that keep lists of accesses short, and what is stored."""
    tasks, shapes = mapping.tasks, shapes_of(mapping)
    stores = np.flatnonzero((tasks.routine == MOVE) & (tasks.target == GLOBAL))
    sides, stored = shapes.copy(), np.tile(np.array([0, -1], np.int32), (*shapes.shape, 1))
    for array in np.unique(tasks.array[stores]):
        own = tasks.box[stores[tasks.array[stores] == array]]
        stored[array] = np.stack([own[:, :, 0].min(axis=0), own[:, :, 1].max(axis=0)], axis=1)
        sides[array] = np.sqrt(
            np.quantile(own[:, :, 1] - own[:, :, 0] + 1, [0.2, 0.8], axis=0).prod(axis=0)
        )
        while np.ceil(shapes[array] / sides[array]).prod() > 16 * len(own):
            sides[array] *= 2
    return sides, stored


def check_structure(mapping: Mapping, machine: Machine, cache: native.Cache) -> None:
    """Raises Illegal unless blocks fit, hold what is asked of them, and are used in order."""
    _check_places(mapping, machine)
    _check_preloaded(mapping)
    tasks, order = mapping.tasks, _order(mapping)
    before, after, distance = mapping.dependences
    edges, count = np.argsort(after, kind="stable"), len(order)
    sides, stored = _cells(mapping)
    columns: dict[str, Any] = columns_of(mapping) | {
        "periods": int(tasks.lag.max()) + 2,
        "order": order,
        "first_edge": np.searchsorted(after[edges], np.arange(count + 1)),
        "predecessor": (np.argsort(order)[before] - distance.astype(np.int64) * count)[edges],
        "block_bytes": mapping.block_bytes(),
        "stored_box": stored,
        "state": np.array([name in mapping.state for name in mapping.program.arrays]),
        "cell_side": sides,
        "first_cell": np.cumsum([0, *(-(-shapes_of(mapping) // sides)).prod(axis=1)]),
    }
    run = native.call("races.c", columns, cache)

    def search() -> list[int]:
        run()
        return list(columns["fault"])

    raise_fault(mapping, in_child(search))
