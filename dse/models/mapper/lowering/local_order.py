"""The dependences within local memories: on a block's values, and on the room that it takes.

Each processor runs its kernels in the order of the list, so a wait for a kernel covers all
earlier ones there.
"""

from typing import NamedTuple

import numpy as np

from dse.models.jit import inlined, kernel
from dse.models.mapper.analysis.measure import Longs
from dse.models.mapper.lowering import boxes
from dse.models.mapper.lowering.boxes import widened
from dse.models.mapper.mapping.tables import (
    GLOBAL,
    MOVE,
    Blocks,
    Dependences,
    Flags,
    Operands,
    Tasks,
    rows,
)


class Segments(NamedTuple):
    """The stretches of local memory that blocks take turns in."""

    of_block: Longs
    first_overlap: Longs  # by segment
    first_foreign: Longs
    overlaps: Longs  # the segments that share an address with it: its own part's, and then others'
    part: Longs
    first_home: int  # blocks from here on are homes, whose values `global_order` looks after


class _Uses(NamedTuple):
    """By block. Times count tasks from the start of the period before; -1 is never."""

    born: Longs  # the time of its first task
    last_kernel: Longs
    last_writer: Longs
    fills: Longs  # a list of tasks, through `next_fill`
    drains: Longs  # the moves that have read it since a kernel last wrote it
    inherited: Longs  # [block, 2]: the range of `owed` that must end before it is written


class _Walk(NamedTuple):
    next_fill: Longs  # by task
    next_drain: Longs
    awaited: Longs  # the time of a kernel that has waited for this fill, or -1
    is_read: Flags  # a move out of the same home waits for this fill
    latest: Longs  # scratch, by processor
    seen: Longs  # by time: the last task to depend on it
    occupant: Longs  # [processor, segment]
    last_kernel: Longs  # by processor
    part: Longs  # by processor: that of its latest block
    part_since: Longs
    owed: Longs
    counts: Longs  # of `owed`, and of dependences


@inlined
def _depend(out: Dependences, walk: _Walk, earlier: int, now: int) -> None:
    """Only the second period's waits are recorded."""
    count = len(walk.awaited)
    if 0 <= earlier < now and now >= count and walk.seen[earlier] != now:
        walk.seen[earlier], edge = now, min(walk.counts[1], len(out.before) - 1)
        out.before[edge], out.after[edge] = earlier % count, now - count
        out.distance[edge] = earlier < count
        walk.counts[1] += 1


@inlined
def _owe(walk: _Walk, time: int) -> None:
    walk.owed[min(walk.counts[0], len(walk.owed) - 1)] = time
    walk.counts[0] += 1


@inlined
def _owe_home(tasks: Tasks, uses: _Uses, walk: _Walk, home: int) -> None:
    """It has many moves, but each processor's last kernel to wait for one stands for the rest."""
    start, fill, drain = (
        uses.born[home] - uses.born[home] % len(walk.awaited),
        uses.fills[home],
        uses.drains[home],
    )
    while fill >= 0:
        if not walk.is_read[fill]:
            _owe(walk, start + fill)
        fill = walk.next_fill[fill]
    while drain >= 0:
        if walk.awaited[drain] < 0 or walk.awaited[drain] >= start + len(walk.awaited):
            _owe(walk, start + drain)
        else:
            processor = tasks.processor[drain]
            walk.latest[processor] = max(walk.latest[processor], walk.awaited[drain])
        drain = walk.next_drain[drain]
    for processor in range(len(walk.latest)):
        if walk.latest[processor] >= 0:
            _owe(walk, walk.latest[processor])
            walk.latest[processor] = -1


@inlined
def _enter(
    blocks: Blocks, tasks: Tasks, segments: Segments, uses: _Uses, walk: _Walk, block: int, now: int
) -> None:
    """At a block's first task in a period, list the last tasks of the blocks that it displaces."""
    count = len(walk.awaited)
    if uses.born[block] >= now - now % count:
        return
    segment, occupants = segments.of_block[block], walk.occupant[blocks.processor[block]]
    since = uses.born[occupants[segment]] if occupants[segment] >= 0 else 0
    uses.inherited[block, 0] = walk.counts[0]
    processor, end = blocks.processor[block], segments.first_overlap[segment + 1]
    if walk.part[processor] != segments.part[segment]:
        walk.part[processor], walk.part_since[processor] = segments.part[segment], now
    elif occupants[segment] >= 0 and since >= walk.part_since[processor]:
        end = segments.first_foreign[segment]  # its last block has waited for all other parts'
    for at in range(segments.first_overlap[segment], end):
        old = occupants[segments.overlaps[at]]
        if old >= segments.first_home and uses.born[old] >= since:
            _owe_home(tasks, uses, walk, widened(old))
        elif old >= 0 and max(uses.born[old], uses.last_kernel[old]) >= since:
            start = uses.born[old] - uses.born[old] % count
            _owe(walk, uses.last_kernel[old])
            fill, drain = uses.fills[old], uses.drains[old]
            while fill >= 0:
                if walk.awaited[fill] < 0:
                    _owe(walk, start + fill)
                fill = walk.next_fill[fill]
            while drain >= 0:
                _owe(walk, start + drain)
                drain = walk.next_drain[drain]
    uses.inherited[block, 1] = min(walk.counts[0], len(walk.owed))
    occupants[segment], uses.born[block] = block, now
    uses.last_kernel[block] = uses.last_writer[block] = -1
    uses.fills[block] = uses.drains[block] = -1


@kernel
def _walk(
    blocks: Blocks,
    tasks: Tasks,
    operands: Operands,
    segments: Segments,
    uses: _Uses,
    walk: _Walk,
    out: Dependences,
) -> None:
    count = len(walk.awaited)
    for now in range(2 * count):  # two periods, so that the second finds what the first left
        task = now % count
        start, source, target = now - task, tasks.source[task], widened(tasks.target[task])
        if tasks.routine[task] == MOVE:
            if source >= segments.first_home:
                walk.next_drain[task] = uses.drains[source]
                uses.drains[source] = -1 if blocks.preloaded[source] else task
                _depend(out, walk, uses.born[source], now)
            elif source != GLOBAL:
                fill, edges = uses.fills[source], walk.counts[1]
                while fill >= 0:
                    if boxes.shared(tasks.box[fill], tasks.box[task]):
                        _depend(out, walk, start + fill, now)
                    fill = walk.next_fill[fill]
                _depend(out, walk, uses.last_writer[source], now)
                if walk.counts[1] == edges:  # it moves no values, but must not meet another block
                    _depend(out, walk, uses.last_kernel[source], now)
                walk.next_drain[task], uses.drains[source] = uses.drains[source], task
            if target != GLOBAL:
                _enter(blocks, tasks, segments, uses, walk, target, now)
                for at in range(uses.inherited[target, 0], uses.inherited[target, 1]):
                    _depend(out, walk, walk.owed[at], now)
                if target >= segments.first_home:  # it has many fills: the first waits for all
                    uses.inherited[target, 1] = uses.inherited[target, 0]
                    _depend(out, walk, uses.born[target], now)
                walk.next_fill[task], uses.fills[target] = uses.fills[target], task
                walk.awaited[task] = -1
            continue
        _depend(out, walk, walk.last_kernel[tasks.processor[task]], now)
        walk.last_kernel[tasks.processor[task]] = now
        first = tasks.first_operand[task]
        for use in range(first, first + tasks.operand_count[task]):
            block = widened(operands.block[use])
            if block < 0:
                continue
            _enter(blocks, tasks, segments, uses, walk, block, now)
            if uses.last_kernel[block] < 0:
                for at in range(uses.inherited[block, 0], uses.inherited[block, 1]):
                    other = walk.owed[at] % count
                    if (
                        tasks.routine[other] == MOVE
                        or tasks.processor[other] != tasks.processor[task]
                    ):
                        _depend(out, walk, walk.owed[at], now)
            uses.last_kernel[block], fill = now, uses.fills[block]
            while fill >= 0:
                if walk.awaited[fill] < 0 and boxes.shared(tasks.box[fill], operands.box[use]):
                    _depend(out, walk, start + fill, now)
                    walk.awaited[fill] = now
                fill = walk.next_fill[fill]
            if operands.writes[use]:
                uses.last_writer[block] = now
                while uses.drains[block] >= 0:
                    _depend(out, walk, start + uses.drains[block], now)
                    uses.drains[block] = walk.next_drain[uses.drains[block]]


def segments_of(
    of_block: Longs, address: Longs, size: Longs, part: Longs, first_home: int
) -> Segments:
    meets = (address[:, None] < address + size) & (address < (address + size)[:, None])
    own = part[:, None] == part
    first = np.concatenate([[0], np.cumsum(meets.sum(axis=1))])
    overlaps = np.nonzero(np.hstack([meets & own, meets & ~own]))[1] % max(1, len(size))
    return Segments(
        of_block, first, first[:-1] + (meets & own).sum(axis=1), overlaps, part, first_home
    )


def local_dependences(
    blocks: Blocks, tasks: Tasks, operands: Operands, segments: Segments, far: Dependences
) -> Dependences:
    """`far` has those of global memory, and of the homes' values."""
    before, after, distance = far
    is_read = np.zeros(len(tasks.lag), bool)
    is_read[before[(tasks.target[before] == tasks.source[after]) & (distance == 0)]] = True
    count, processors = (
        len(tasks.lag),
        int(max(tasks.processor.max(), blocks.processor.max(initial=0))) + 1,
    )
    owed, edges = 6 * len(blocks.array) + 64, 6 * count
    while True:
        uses = _Uses._make(
            [*np.full((5, len(blocks.array)), -1), np.zeros((len(blocks.array), 2), np.int64)]
        )
        walk = _Walk(
            next_fill=np.empty(count, np.int64),
            next_drain=np.empty(count, np.int64),
            awaited=np.full(count, -1),
            is_read=is_read,
            latest=np.full(processors, -1),
            seen=np.full(2 * count, -1),
            occupant=np.full((processors, len(segments.first_overlap)), -1),
            last_kernel=np.full(processors, -1),
            part=np.full(processors, -1),
            part_since=np.zeros(processors, np.int64),
            owed=np.empty(owed, np.int64),
            counts=np.zeros(2, np.int64),
        )
        out = Dependences.empty(edges)
        _walk(blocks, tasks, operands, segments, uses, walk, out)
        if walk.counts[0] < owed and walk.counts[1] < edges:
            return rows(out, slice(walk.counts[1]))
        owed, edges = max(owed, walk.counts[0] + 1), max(edges, walk.counts[1] + 1)
