"""Turns loads and stores into copies, for the parts of arrays whose home is a local memory."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dse.models.mapper.analysis.measure import Longs
from dse.models.mapper.lowering.plan import Home
from dse.models.mapper.mapping.tables import GLOBAL, Blocks, Tasks, rows
from dse.models.mapper.program import Program


class Cut(NamedTuple):
    tasks: Tasks
    home: Longs  # by task: the one that it reads or writes, or -1


def _by_array(homes: Sequence[Home]) -> dict[int, list[int]]:
    found: dict[int, list[int]] = {}
    for at, home in enumerate(homes):
        found.setdefault(home.array, []).append(at)
    return found


def cut_at_homes(tasks: Tasks, homes: Sequence[Home]) -> Cut:
    """Each load and store becomes one for each home that it meets, and one for what lies beyond.

    An array's homes are slabs that follow one another from its start.
    """
    far = tasks.far()
    far = far[np.argsort(tasks.array[far], kind="stable")]
    arrays, counts, first = tasks.array[far], np.ones(len(tasks.lag), np.int64), {}
    for array, own in _by_array(homes).items():
        moves = far[np.searchsorted(arrays, array) : np.searchsorted(arrays, array, "right")]
        edges = np.array([0, *(homes[at].end for at in own), 2**31 - 1])
        low, high = np.searchsorted(edges, tasks.box[moves, homes[own[0]].axis].T, "right") - 1
        counts[moves], first[array] = high - low + 1, (own, moves, edges, low)
    pieces = rows(tasks, np.repeat(np.arange(len(counts)), counts))
    starts, home = np.cumsum(counts) - counts, np.full(len(pieces.lag), -1)
    for own, moves, edges, low in first.values():
        each = counts[moves]
        nth = np.arange(each.sum()) - np.repeat(np.cumsum(each) - each, each)
        at, slab = np.repeat(starts[moves], each) + nth, np.repeat(low, each) + nth
        side = pieces.box[:, homes[own[0]].axis]
        side[at] = np.clip(side[at], edges[slab, None], edges[slab + 1, None] - 1)
        home[at] = np.array([*own, -1])[slab]
    return Cut(pieces, home)


def redirected(cut: Cut, first_block: int) -> Tasks:
    """The homes' blocks are numbered from `first_block`."""
    tasks, block = (
        cut.tasks,
        np.where(cut.home < 0, GLOBAL, cut.home + first_block).astype(np.int32),
    )
    source, target = (np.where(end == GLOBAL, block, end) for end in (tasks.source, tasks.target))
    return tasks._replace(source=source, target=target)


def blocks_of(homes: Sequence[Home], program: Program, rank: int) -> Blocks:
    blocks, arrays = Blocks.empty(len(homes), rank), list(program.arrays.values())
    for at, home in enumerate(homes):
        array = arrays[home.array]
        blocks.processor[at], blocks.address[at] = home.processor, home.address
        blocks.array[at], blocks.preloaded[at] = home.array, array.constant
        blocks.box[at, : len(array.shape), 1] = [length - 1 for length in array.shape]
        blocks.box[at, home.axis] = home.start, home.end - 1
    return blocks
