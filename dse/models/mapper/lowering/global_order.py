"""What moves to and from global memory owe one another, and which of them nothing needs.

A directory keeps, for each part of each array, the last store and the loads since. Arrays are
divided into cells, so that a move meets only the records near it.
"""

from typing import NamedTuple

import numpy as np

from dse.models.jit import inlined, kernel
from dse.models.mapper.analysis.groups import Reals
from dse.models.mapper.analysis.measure import Boxes, Longs
from dse.models.mapper.lowering import boxes
from dse.models.mapper.mapping.tables import GLOBAL, MOVE, Dependences, Flags, Ints, Tasks, rows

LOADS, STORES = 0, 1
DENSE = 12  # dependences for each move, past which moves are put in queues


class _Grid(NamedTuple):
    """By array."""

    hull: Boxes  # of its stores; the cells start at its corner, and nothing outside it matters
    side: Longs  # [array, dimension]: of a cell
    stride: Longs
    first: Longs


class _Directory(NamedTuple):
    head: Longs  # [cell, LOADS or STORES]: a list of records, or -1
    last_store: Longs  # by cell
    next: Longs  # by record; unused ones form a list from `unused`
    visit: Longs  # its move, as an index into the sequence
    box: Boxes
    unused: Longs
    cell: Longs  # scratch: by dimension
    box_in_hull: Boxes  # scratch
    part: Boxes  # scratch: the move's box within that cell
    pieces: Boxes


class _Found(NamedTuple):
    pairs: Ints  # [pair, 2]: an earlier and a later visit
    paired: Longs
    queue: Longs  # by visit; of the moves in one queue, only the last need be waited for
    latest: Longs  # by queue: its last pair
    live: Boxes  # by visit: around what a load finds stored, or what is read of a store


@inlined
def _record(directory: _Directory, cell: int, kind: int, visit: int, box: Boxes) -> bool:
    record = directory.unused[0]
    if record >= len(directory.next):
        return False
    directory.unused[0], directory.next[record] = directory.next[record], directory.head[cell, kind]
    directory.head[cell, kind], directory.visit[record] = record, visit
    boxes.assign(directory.box[record], box)
    return True


@inlined
def _pair(found: _Found, earlier: int, visit: int) -> None:
    pair = found.latest[found.queue[earlier]]
    if pair >= 0 and found.pairs[pair, 1] == visit:
        found.pairs[pair, 0] = max(found.pairs[pair, 0], earlier)
        return
    pair = found.latest[found.queue[earlier]] = min(found.paired[0], len(found.pairs) - 1)
    found.pairs[pair, 0], found.pairs[pair, 1] = earlier, visit
    found.paired[0] += 1


@inlined
def _meet(directory: _Directory, cell: int, visit: int, stores: bool, found: _Found) -> bool:
    """Pair a move with the records of one cell that it conflicts with. False if room runs out."""
    part, pieces = directory.part, directory.pieces
    for kind in range(LOADS if stores else STORES, STORES + 1):
        record = directory.head[cell, kind]
        directory.head[cell, kind] = -1 if stores else record
        while record >= 0:
            following, other = directory.next[record], directory.visit[record]
            meets = boxes.shared(directory.box[record], part) > 0
            if meets and len(found.pairs):
                _pair(found, other, visit)
            if meets and not stores:
                boxes.intersect(pieces[0], directory.box[record], part)
                boxes.grow(found.live[other], pieces[0])
                boxes.grow(found.live[visit], pieces[0])
            elif meets:
                left = boxes.subtract(directory.box[record], part, pieces)
                directory.next[record], directory.unused[0] = directory.unused[0], record
                for piece in range(left):
                    if not _record(directory, cell, kind, other, pieces[piece]):
                        return False
            elif stores:
                directory.next[record], directory.head[cell, kind] = (
                    directory.head[cell, kind],
                    record,
                )
            record = following
    # A load matters only to later stores, and only when dependences are wanted.
    if stores or (visit < directory.last_store[cell] and len(found.pairs)):
        return _record(directory, cell, STORES if stores else LOADS, visit, part)
    return True


@inlined
def _enter_cell(grid: _Grid, array: int, box: Boxes, directory: _Directory) -> int:
    """The number of the cell that `directory.cell` points at. `part` becomes the box within it."""
    at, part, side, cell = directory.cell, directory.part, grid.side[array], grid.first[array]
    for d in range(len(at)):
        cell += at[d] * grid.stride[array, d]
        start = grid.hull[array, d, 0] + at[d] * side[d]
        part[d, 0], part[d, 1] = max(box[d, 0], start), min(box[d, 1], start + side[d] - 1)
    return int(cell)


@kernel
def _visit(
    tasks: Tasks, moves: Longs, lasting: Flags, grid: _Grid, directory: _Directory, found: _Found
) -> bool:
    """Two passes: the first only notes the last store to each cell."""
    at, part = directory.cell, directory.part
    for turn in range(2 * len(moves)):
        visit = turn % len(moves)
        task = moves[visit]
        hull, side = grid.hull[tasks.array[task]], grid.side[tasks.array[task]]
        box, stores = directory.box_in_hull, tasks.target[task] == GLOBAL
        more = (stores or turn >= len(moves)) and boxes.shared(tasks.box[task], hull) > 0
        boxes.intersect(box, tasks.box[task], hull)
        for d in range(len(at)):
            at[d] = (box[d, 0] - hull[d, 0]) // side[d]
        while more:
            cell = _enter_cell(grid, tasks.array[task], box, directory)
            if turn < len(moves):
                directory.last_store[cell] = visit
            elif not _meet(directory, cell, visit, stores, found):
                return False
            more = False
            for d in range(len(at)):
                if not more:
                    more = part[d, 1] < box[d, 1]
                    at[d] = at[d] + 1 if more else (box[d, 0] - hull[d, 0]) // side[d]
        if found.paired[0] > len(found.pairs):
            break
    for cell in range(len(directory.head)):
        record = directory.head[cell, STORES]
        while record >= 0:
            if lasting[tasks.array[moves[directory.visit[record]]]]:
                boxes.grow(found.live[directory.visit[record]], directory.box[record])
            record = directory.next[record]
    return True


@kernel
def _survey(tasks: Tasks, moves: Longs, hull: Boxes, logs: Reals, stores: Longs) -> None:
    for task in moves:
        if tasks.target[task] == GLOBAL:
            array, box = tasks.array[task], tasks.box[task]
            boxes.grow(hull[array], box)
            stores[array] += 1
            for d in range(len(box)):
                logs[array, d] += np.log(box[d, 1] - box[d, 0] + 1)


def _grid(tasks: Tasks, moves: Longs, arrays: int) -> _Grid:
    """Cells of about the size of an array's stores, but not many more cells than stores."""
    hull, stores = boxes.empty(tasks.box.shape[1], arrays), np.zeros(arrays, np.int64)
    logs = np.zeros(hull.shape[:2])
    _survey(tasks, moves, hull, logs, stores)
    extents = np.maximum(1, hull[:, :, 1].astype(np.int64) - hull[:, :, 0] + 1)
    side = np.exp(logs / np.maximum(stores, 1)[:, None]).round().astype(np.int64)
    while (crowded := np.ceil(extents / side).prod(axis=1) > 8 * stores + 16).any():
        side[crowded] *= 2
    counts = np.cumprod(-(-extents // side), axis=1)
    stride = np.concatenate([np.ones((arrays, 1), np.int64), counts[:, :-1]], axis=1)
    return _Grid(hull, side, stride, np.concatenate([[0], np.cumsum(counts[:, -1])]))


def _conflicts(tasks: Tasks, moves: Longs, lasting: Flags, queue: Longs, pairs: int) -> _Found:
    """It has room for `pairs`, and stops early if there are more. With 0 it looks for none."""
    grid, rank = _grid(tasks, moves, len(lasting)), tasks.box.shape[1]
    records = 4 * int(grid.first[-1]) + min(4 * len(moves), 2**18)
    while True:
        scratch = np.zeros((2 * rank + 2, rank, 2), np.int32)
        directory = _Directory(
            head=np.full((grid.first[-1], 2), -1),
            last_store=np.full(grid.first[-1], -1),
            next=np.arange(1, records + 1),
            visit=np.empty(records, np.int64),
            box=np.empty((records, rank, 2), np.int32),
            unused=np.zeros(1, np.int64),
            cell=np.zeros(rank, np.int64),
            part=scratch[0],
            box_in_hull=scratch[1],
            pieces=scratch[2:],
        )
        found = _Found(
            pairs=np.empty((pairs, 2), np.int32),
            paired=np.zeros(1, np.int64),
            queue=queue,
            latest=np.full(len(moves), -1),
            live=boxes.empty(rank, len(moves)),
        )
        if _visit(tasks, moves, lasting, grid, directory, found):
            return found
        records *= 4


def _in_frame_order(tasks: Tasks, arrays: Flags) -> Longs:
    """The loads and stores of some arrays."""
    moves = tasks.far()
    moves = moves[arrays[tasks.array[moves]]]
    return moves[np.argsort(tasks.lag[moves], kind="stable")]


def _stored(tasks: Tasks, count: int) -> Flags:
    stores = (tasks.routine == MOVE) & (tasks.target == GLOBAL)
    return np.bincount(tasks.array[stores], minlength=count) > 0


def without_dead_moves(tasks: Tasks, temporary: Flags) -> Tasks:
    """Trim stores to what is read, and loads of temporaries to what was stored.

    The boxes of `tasks` are trimmed in place, since there can be millions.
    """
    moves = _in_frame_order(tasks, temporary | _stored(tasks, len(temporary)))
    live = _conflicts(tasks, moves, ~temporary, moves, 0).live
    trimmed = (tasks.target[moves] == GLOBAL) | temporary[tasks.array[moves]]
    tasks.box[moves[trimmed]] = live[trimmed]
    dead = moves[trimmed & (live[:, 0, 0] > live[:, 0, 1])]
    return rows(tasks, np.delete(np.arange(len(tasks.lag)), dead)) if len(dead) else tasks


def global_dependences(tasks: Tasks, state: Flags) -> Dependences:
    """Within a frame, and through `state` from one frame to the next."""
    stored = _stored(tasks, len(state))
    first = _in_frame_order(tasks, stored)
    moves = np.concatenate([first, first[state[tasks.array[first]]]])
    queue, room = np.arange(len(moves)), DENSE * len(moves) + 10_000
    found = _conflicts(tasks, moves, state, queue, room)
    if found.paired[0] > room:
        # As in a transposition, each load needs many stores. So a processor's loads of an array
        # keep their order, and its stores too, and waiting for the last of them is enough.
        key = (tasks.processor[moves] * len(state) + tasks.array[moves]) * 2
        queue = np.unique(key + (tasks.target[moves] == GLOBAL), return_inverse=True)[1]
        processors = int(tasks.processor.max()) + 1
        found = _conflicts(tasks, moves, state, queue, 2 * processors * len(moves))
    order = np.argsort(queue, kind="stable").astype(np.int32)
    queued = np.stack([order[:-1], order[1:]], axis=1)[np.diff(queue[order]) == 0]
    pairs = np.concatenate([found.pairs[: found.paired[0]], queued])
    pairs = pairs[pairs[:, 0] < len(first)]
    before, after = (moves.astype(np.int32)[column] for column in pairs.T)
    distance = tasks.lag[after] - tasks.lag[before] + (pairs[:, 1] >= len(first))
    return Dependences(before, after, distance.astype(np.int32))
