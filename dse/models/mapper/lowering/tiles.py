"""A group's tiles: which of them hold instances, who runs each, and in what order."""

from __future__ import annotations

import heapq
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dse.models.mapper.analysis.groups import Group
from dse.models.mapper.analysis.measure import Longs, Measures, may_hold, measure
from dse.models.mapper.analysis.tilings import Spread, order_of
from dse.models.mapper.lowering.plan import EVERY, Slices
from dse.models.mapper.mapping.tables import Flags


class Tiles(NamedTuple):
    """In the order of the loops that run them."""

    bounds: Longs  # [tile, dimension, 2]
    measures: Measures


class Itinerary(NamedTuple):
    """The tiles in an order that keeps the program's dependences."""

    tile: Longs
    processor: Longs
    flush: Flags  # after it, another group runs


def _kept(steps: Longs, slices: Slices) -> Longs:
    """Where a sample's steps lie among `steps`. A group that falls between slices keeps its own."""
    kept = np.flatnonzero((steps - (slices.period - slices.run) // 2) % slices.period < slices.run)
    return kept if len(kept) else np.arange(len(steps))


def tiles_of(group: Group, sizes: Longs, inner: int, sample: Sequence[Slices] = ()) -> Tiles:
    """Cut one dimension at a time, so that empty parts of a skewed space are dropped early."""
    steps = [*[1] * group.depth, *sizes]
    dimensions = [*range(group.depth), *(group.depth + row for row in order_of(group, inner))]
    bounds = group.bounds[None].copy()
    for dimension in dimensions:
        first, last = group.bounds[dimension]
        starts = np.arange(first, last + 1, steps[dimension])
        if len(starts) == 1:
            continue
        if sample:  # the groups of one loop must keep the same iterations
            numbers = starts if dimension < group.depth else np.arange(len(starts))
            starts = starts[_kept(numbers, sample[dimension])]
        cuts = np.stack([starts, np.minimum(starts + steps[dimension] - 1, last)], axis=1)
        parts = []
        for batch in np.array_split(bounds, 1 + len(bounds) * len(cuts) // 2**20):
            part = np.repeat(batch, len(cuts), axis=0)
            part[:, dimension] = np.tile(cuts, (len(batch), 1))
            parts.append(part[may_hold(group.shape, part)])
        bounds = np.concatenate(parts)
    measures = measure(group.shape, bounds, len(group.stages), len(group.operands))
    if sample and not len(measures.tile):  # as when a diagonal falls between the slices
        thinned = max(at for at, each in enumerate(sample) if each != EVERY)
        rest = [EVERY if at == thinned else each for at, each in enumerate(sample)]
        return tiles_of(group, sizes, inner, rest if set(rest) != {EVERY} else ())
    return Tiles(bounds[measures.tile], measures)


def _runs(keys: Longs) -> Longs:
    """Number the runs of equal rows."""
    changes = (keys[1:] != keys[:-1]).any(axis=1)
    return np.concatenate([[0], np.cumsum(changes)])


def ranks(labels: Longs) -> Longs:
    """For each item, how many before it have its label."""
    order = np.argsort(labels, kind="stable")
    rank = np.empty_like(labels)
    rank[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return rank


def _in_runs(work: Longs, iteration: Longs, width: int) -> Longs:
    """Give each processor a run of an iteration's chunks, with about equal work."""
    totals = np.bincount(iteration, work)
    before = np.cumsum(work) - work / 2 - (np.cumsum(totals) - totals)[iteration]
    few = np.bincount(iteration)[iteration] <= width
    return np.where(few, ranks(iteration), before * width // totals[iteration]).astype(np.int64)


def _in_turn(work: Longs, iteration: Longs, width: int) -> Longs:
    """Give each chunk to the processor that has had the least work in this iteration."""
    chosen, loads, current = [], [], -1
    for amount, number in zip(work.tolist(), iteration.tolist(), strict=True):
        if number != current:
            current, loads = number, [(0, processor) for processor in range(width)]
        load, processor = loads[0]
        heapq.heapreplace(loads, (load + amount, processor))
        chosen.append(processor)
    return np.array(chosen)


def itinerary(
    group: Group, tiles: Tiles, sizes: Longs, inner: int, spread: Spread, width: int, *, alone: bool
) -> Itinerary:
    """`alone` says that no other group runs between the iterations of its innermost loop."""
    depth, count = group.depth, len(tiles.bounds)
    corners = tiles.bounds[:, :, 0]
    iteration = _runs(corners[:, :depth])
    rows = np.array(order_of(group, inner), np.int64)
    serial = (group.carried & (sizes < group.ranges))[rows]
    work = np.maximum(tiles.measures.flops, tiles.measures.instances).sum(axis=1)
    order = np.arange(count)
    if width == 1:
        processor = np.zeros(count, np.int64)
    elif spread == Spread.RELAY:
        processor = ranks(iteration) % width
    else:
        leading = rows[:-1] if spread == Spread.COLUMNS else rows[np.cumsum(serial) == 0]
        chunk = _runs(corners[:, [*range(depth), *(depth + leading)]])
        heads = np.flatnonzero(np.diff(chunk, prepend=-1))
        work = np.add.reduceat(work, heads)
        waves = rows[:-1][serial[:-1]] if spread == Spread.COLUMNS else rows[:0]
        steps = (corners[heads][:, depth + waves] - group.bounds[depth + waves, 0]) // sizes[waves]
        turns = np.lexsort((steps.sum(axis=1), iteration[heads]))
        if spread == Spread.COLUMNS:
            owner = _in_turn(work[turns], iteration[heads][turns], width)[np.argsort(turns)]
        else:
            owner = _in_runs(work, iteration[heads], width)
        if not len(waves) and len(heads) <= 16 * width and np.ptp(work):
            owner = _better_balanced(owner, work, iteration[heads], width)
        processor = owner[chunk]
        if len(waves):
            order = np.argsort(np.argsort(turns)[chunk], kind="stable")
        else:
            # Processors advance side by side, so that one can copy what its neighbour has loaded.
            order = np.lexsort((processor, ranks(iteration * width + processor), iteration))
    visit = _runs(corners[:, : max(0, depth - 1) if alone else depth])
    return Itinerary(order, processor[order], np.diff(visit, append=-1) != 0)


def _better_balanced(owner: Longs, work: Longs, iteration: Longs, width: int) -> Longs:
    """With a few unequal chunks, dealing the largest first can beat runs."""
    turns = np.lexsort((-work, iteration))
    dealt = _in_turn(work[turns], iteration[turns], width)[np.argsort(turns)]
    spans = [np.bincount(each, work).max() for each in (owner, dealt)]
    return dealt if spans[1] < 0.99 * spans[0] else owner
