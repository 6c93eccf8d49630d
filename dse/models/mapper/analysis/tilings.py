"""For each group, a table of tilings with the memory and traffic that each would need.

The figures are estimates that hold for any machine. They only rank the tilings: the ones that are
tried are measured tile by tile and simulated.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dse.models.mapper.analysis.bands import Size
from dse.models.mapper.analysis.groups import Buffer, Group, Reals, inversion
from dse.models.mapper.analysis.measure import Longs

Flags = NDArray[np.bool_]
GRID, FUSED_GRID = 12_000, 2_500  # tile shapes for one group


class Spread(IntEnum):
    """How tiles are given to processors."""

    BLOCKED = 0  # each gets a run of independent chunks
    RELAY = 1  # tiles are dealt in turn, and halos pass from each to the next
    COLUMNS = 2  # columns are dealt in turn; those that depend on one another form a wavefront


class Costs(NamedTuple):
    """One value for each tiling; counts are for one iteration of the group's sequential loops."""

    memory: Reals
    spread: Reals
    tiles: Reals
    kernels: Reals
    chunks: Reals  # runs of tiles, each of which goes to one processor
    largest_chunk: Reals  # as a share of the work
    path: Reals  # tiles that must run one after another
    relayed_bytes: Reals  # halos that must be passed on one after another
    global_bytes: Reals
    copied_bytes: Reals  # between local memories, or within one
    moves: Reals
    exposed_bytes: Reals  # moved while the kernel that needs their buffer waits
    exposed_moves: Reals
    cover: Reals  # the share of the work that can go on meanwhile
    first_bytes: Reals  # what one tile needs moved
    first_moves: Reals
    shared_bytes: Reals  # that each further processor needs too
    abreast: Reals  # columns in a row
    row_bytes: Reals  # of the global bytes: inputs that a row's columns all need
    column_bytes: Reals  # and those that all rows need


@dataclass(frozen=True)
class Tilings:
    sizes: Longs  # [tiling, row]
    inner: Longs  # the row along which tiles follow one another
    doubled: Flags  # [tiling, buffer]: it is double-buffered
    traffic: NDArray[np.float32]  # [tiling, buffer]: its part of the global bytes
    costs: Costs


def order_of(group: Group, inner: int) -> list[int]:
    """The rows from outermost to innermost. Parallel rows lead."""
    others = [row for row in range(len(group.carried)) if row != inner]
    return [*sorted(others, key=lambda row: bool(group.carried[row])), inner][: len(group.carried)]


def _tile_sizes(length: int, fineness: int) -> list[int]:
    """Sizes that divide `length` evenly into counts that processor counts tend to divide."""
    factors = [(1,), (1,), (1,), (1, 3), (1, 3, 5, 7), range(1, 16, 2), range(1, 32, 2)][fineness]
    powers = range(0, length.bit_length() + 1, [64, 2, 1, 1, 1, 1, 1][fineness])
    return sorted({1} | {-(-length // (factor << power)) for factor in factors for power in powers})


def _grid(group: Group, importance: float) -> Longs:
    most = (FUSED_GRID if group.fused or group.depth else GRID) * max(0.05, min(1, 2 * importance))
    lengths = [int(length) for length in group.ranges]
    fineness = [0] * len(lengths)
    for level in range(1, 7):
        for row in sorted(range(len(lengths)), key=lambda row: -lengths[row]):
            trial = [level if at == row else old for at, old in enumerate(fineness)]
            count = math.prod(len(_tile_sizes(*pair)) for pair in zip(lengths, trial, strict=True))
            if count <= most:
                fineness = trial
    axes = [_tile_sizes(*pair) for pair in zip(lengths, fineness, strict=True)]
    if not axes:
        return np.zeros((1, 0), np.int64)
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes))


class _Census(NamedTuple):
    """How one statement's instances fall into tiles."""

    counts: Reals  # [shape, row]
    mean_sizes: Reals
    fill: Reals  # the share of those tiles that are not empty
    density: float  # the share of its bounding box that is not empty


def _census(group: Group, name: str, size: Size, grid: Longs) -> _Census:
    inverse, solved = inversion(group.coordinates[name], len(size.bounds))
    counts, mean_sizes = np.ones(grid.shape), np.ones(grid.shape)
    for row, loop in enumerate(solved[group.depth :]):
        if loop is not None:
            along = np.abs(inverse[loop, group.depth :])
            slant = (mean_sizes - 1) @ along  # from the earlier rows that it is skewed by
            length = (size.extent(loop) + slant) / along[row]
            pieces = np.where(slant > 0, length / grid[:, row] + 1, np.ceil(length / grid[:, row]))
            counts[:, row] = np.minimum(pieces, np.ceil(group.ranges[row] / grid[:, row]))
            mean_sizes[:, row] = length / counts[:, row]
    density = size.instances / math.prod(map(size.extent, range(len(size.bounds))))
    fewest = np.sort(counts, axis=1)[:, -2] if grid.shape[1] > 1 else np.ones(len(grid))
    return _Census(counts, mean_sizes, density + (1 - density) / fewest, density)


def _extents(buffer: Buffer, offsets: Reals, sizes: Reals | Longs, depth: int) -> Reals:
    """[shape, array dimension]: the sides of the buffer's box."""
    sides = (sizes - 1) @ np.abs(buffer.motion[:, depth:]).T + np.diff(offsets)[:, 0] + 1
    limits = np.minimum(np.floor(np.diff(buffer.reach)[:, 0] + 1.001), buffer.array.shape)
    return np.asarray(np.minimum(sides, limits))


def stays_in_tile(buffer: Buffer, cut: Flags) -> Flags:
    """Whether its values are born and die within a tile. `cut` marks the rows with several."""
    if buffer.travels is None:
        return np.zeros(cut.shape[:-1], bool)
    return np.asarray(~(cut & buffer.travels).any(axis=-1))


class _Traffic(NamedTuple):
    """One buffer, for each shape."""

    memory: Reals
    private: Flags
    visits: Reals  # how many blocks pass through it
    follows_inner: Flags
    global_bytes: Reals
    copied_bytes: Reals
    relayed_bytes: Reals
    moves: Reals


def _traffic(
    group: Group, buffer: Buffer, census: _Census, grid: Longs, order: list[int]
) -> _Traffic:
    cut, depth, element = grid < group.ranges, group.depth, buffer.array.element_size
    private = stays_in_tile(buffer, cut)
    sides = np.ceil(_extents(buffer, buffer.offsets, grid, depth) - 1e-6)
    sides[private, : buffer.folded] = 1
    mean = _extents(buffer, buffer.offsets, census.mean_sizes, depth)
    volume = mean.prod(axis=1) * element
    follows = cut & buffer.motion[:, depth:].any(axis=0)
    changing = np.logical_or.accumulate(follows[:, order[::-1]], axis=1)[:, ::-1]
    visits = np.where(changing, census.counts[:, order], 1).prod(axis=1)
    distinct = np.where(follows, census.counts, 1).prod(axis=1)
    visits = np.maximum(distinct * np.sqrt(census.fill), visits * census.fill)
    distinct = np.minimum(distinct, visits)
    fresh, slides = np.ones(len(grid)), np.zeros(len(grid), bool)  # the part of a box that is new
    along = np.flatnonzero(buffer.motion[:, depth + order[-1]]).tolist() if order else []
    if len(along) == 1:
        step = abs(buffer.motion[along[0], depth + order[-1]]) * census.mean_sizes[:, order[-1]]
        slides = follows[:, order[-1]] & (mean[:, along[0]] > step + 0.5)
        blocks = census.counts[:, order[-1]]
        fresh = np.where(slides, (1 + (blocks - 1) * step / mean[:, along[0]]) / blocks, 1)
    loads, stores, stored = visits, np.zeros(len(grid)), volume
    if buffer.written is not None:
        core = _extents(buffer, buffer.written, census.mean_sizes, depth)
        across = follows[:, order[:-1]] @ (buffer.motion[:, depth:][:, order[:-1]] != 0).T
        side_halo = (across & (mean > core + 0.5)).any(axis=1)
        spared = np.where(side_halo, 0, distinct)
        loads = visits - spared if buffer.defined or buffer.internal else visits
        stores = visits - spared if buffer.internal else visits
        stored = core.prod(axis=1) * element
    moved = ~private
    copied = visits * volume * (1 - fresh) * moved
    return _Traffic(
        memory=sides.prod(axis=1) * element,
        private=private,
        visits=visits,
        follows_inner=follows[:, order[-1]] if order else private,
        global_bytes=(loads * volume * fresh + stores * stored) * moved,
        copied_bytes=copied,
        relayed_bytes=copied * (fresh < 0.5),
        moves=(loads + stores + visits * slides) * moved,
    )


class _Division(NamedTuple):
    """A spread, for each shape."""

    spread: Spread
    allowed: Flags
    rows: Flags  # [shape, row]: those that tell chunks apart
    path: Reals


def _divisions(
    group: Group, grid: Longs, order: list[int], *, wavefronts: bool
) -> Iterator[_Division]:
    cut, counts = grid < group.ranges, np.ceil(group.ranges / grid)
    serial = cut & group.carried
    leading = np.zeros(grid.shape, bool)
    leading[:, order] = ~np.logical_or.accumulate(serial[:, order], axis=1)
    yield _Division(Spread.BLOCKED, np.ones(len(grid), bool), leading, np.zeros(len(grid)))
    if not order:
        return
    inner, columns = order[-1], cut & (np.arange(len(order)) != order[-1])
    waves = (serial & columns).any(axis=1)
    if group.recurring[inner] < 0.5:
        allowed = serial[:, inner] & ~(columns & (group.recurring > 0)).any(axis=1)
        yield _Division(Spread.RELAY, allowed, cut, counts.prod(axis=1) * group.recurring[inner])
    steps = np.where(serial | ~columns, counts - 1, 0).sum(axis=1) + 1
    allowed = columns.any(axis=1) & (wavefronts | ~waves)
    yield _Division(Spread.COLUMNS, allowed, columns, steps * waves)


def _common_inputs(
    group: Group, each: _Traffic, census: _Census, division: _Division, order: list[int]
) -> tuple[Reals, Reals, Reals]:
    """What columns that run side by side can copy from one another; as in `Costs`."""
    none = np.zeros(len(division.path))
    if division.spread != Spread.COLUMNS:
        return none + 1, none, none
    last = np.array(order)[len(order) - 1 - division.rows[:, order[::-1]].argmax(axis=1)]
    is_last = last[:, None] == np.arange(len(order))
    follows = np.array([buffer.motion[:, group.depth :].any(axis=0) for buffer in group.buffers]).T
    inputs = (
        each.global_bytes
        * each.follows_inner
        * [not buffer.shared_writes for buffer in group.buffers]
    )
    along, across = is_last @ follows, (division.rows & ~is_last) @ follows
    abreast = np.where(is_last, census.counts, 1).prod(axis=1)
    return abreast, (inputs * ~along).sum(axis=1), (inputs * (along & ~across)).sum(axis=1)


def _merging(group: Group, grid: Longs) -> Reals:
    """[shape, buffer]: the further bytes that it needs in tiles where others join its block."""
    extra = np.zeros((len(grid), len(group.buffers)))
    for at, lead in enumerate(group.buffers):
        rest = [
            buffer
            for buffer in group.buffers[at + 1 :]
            if buffer.array is lead.array
            and (lead.written is not None or buffer.written is not None)
            and not (lead.mirrors or buffer.mirrors)
            and (
                np.maximum(lead.reach, buffer.reach)[:, 0]
                <= np.minimum(lead.reach, buffer.reach)[:, 1]
            ).all()
        ]
        own, *others = (
            np.ceil(_extents(buffer, buffer.offsets, grid, group.depth) - 1e-6).astype(np.int64)
            for buffer in (lead, *rest)
        )
        hull = own
        for sides in others:
            # Two intervals that meet, each on a grid of its own length, span at most this.
            hull = np.maximum(hull, own + sides - np.gcd(own, sides))
        hull = np.minimum(hull, lead.array.shape)
        extra[:, at] = (hull.prod(axis=1, dtype=float) - own.prod(axis=1)) * lead.array.element_size
    return extra


def _peak(group: Group, parts: list[_Traffic]) -> Reals:
    """The most memory that private buffers hold at any one stage."""
    stages = np.arange(len(group.stages))
    alive = [
        (min(buffer.stages) <= stages) & (stages <= max(buffer.stages)) for buffer in group.buffers
    ]
    held = np.stack([part.memory * part.private for part in parts], axis=1) @ np.array(alive, float)
    return np.asarray(held.max(axis=1))


def _candidates(group: Group, sizes: Mapping[str, Size], *, wavefronts: bool) -> Iterator[Tilings]:
    work = sum(sizes[name].work for name in group.coordinates)
    whole = _grid(group, work / sum(size.work for size in sizes.values()))
    heads = [max(stage.statements, key=lambda name: sizes[name].work) for stage in group.stages]
    head = max(heads, key=lambda name: sizes[name].work)
    idle = np.array(
        [1 - sum(group.stages[at].work for at in buffer.stages) for buffer in group.buffers]
    )
    for inner in range(max(1, whole.shape[1])):
        cut = whole < group.ranges
        grid = whole[~cut.any(axis=1) | cut[:, inner]] if cut.size else whole
        order = order_of(group, inner)
        names = {*heads, *(buffer.lead for buffer in group.buffers)}
        censuses = {name: _census(group, name, sizes[name], grid) for name in names}
        parts = [
            _traffic(group, buffer, censuses[buffer.lead], grid, order) for buffer in group.buffers
        ]
        each = _Traffic(*(np.stack(column, axis=1) for column in zip(*parts, strict=True)))
        census, peak = censuses[head], _peak(group, parts)
        kernels = sum(censuses[name].counts.prod(axis=1) * censuses[name].fill for name in heads)
        room = (each.memory + _merging(group, grid)) * ~each.private
        streams = (each.global_bytes > 0) & (each.visits > 1)
        bufferings = [streams, streams & each.follows_inner, np.zeros_like(streams)]
        moved, total = each.moves > 0, each.global_bytes.sum(axis=1)
        for division in _divisions(group, grid, order, wavefronts=wavefronts):
            spread, allowed, rows, path = division
            chunks = np.where(rows, census.counts, 1).prod(axis=1)
            widest = np.minimum(grid, group.ranges) / (census.mean_sizes * census.counts)
            largest = np.where(rows, np.minimum(widest, 1), 1).prod(axis=1) / census.fill
            abreast, row_bytes, column_bytes = _common_inputs(group, each, census, division, order)
            if spread == Spread.COLUMNS:
                allowed = allowed & ((path > 0) | (row_bytes + column_bytes > total / 5))
            again = each.memory * (moved & (each.visits < chunks[:, None]))
            if spread == Spread.RELAY:
                again = again * each.visits * ~each.follows_inner
            for number, doubled in enumerate(bufferings):
                novel = (doubled != bufferings[number - 1]).any(axis=1) if number else True
                waits = ~doubled & (each.visits > 1)
                exposed = (each.global_bytes + each.copied_bytes) * waits
                costs = Costs(
                    memory=(room * (1 + doubled)).sum(axis=1) + peak,
                    spread=np.full(len(grid), float(spread)),
                    tiles=census.counts.prod(axis=1) * census.fill,
                    kernels=np.asarray(kernels),
                    chunks=chunks,
                    largest_chunk=np.minimum(largest, 1),
                    path=path,
                    relayed_bytes=each.relayed_bytes.max(axis=1) * (spread == Spread.RELAY),
                    global_bytes=total,
                    copied_bytes=each.copied_bytes.sum(axis=1),
                    moves=each.moves.sum(axis=1),
                    exposed_bytes=(each.global_bytes * waits).sum(axis=1),
                    exposed_moves=(each.moves * waits).sum(axis=1),
                    cover=exposed @ idle / np.maximum(exposed.sum(axis=1), 1),
                    first_bytes=(each.memory * moved).sum(axis=1),
                    first_moves=(each.moves / each.visits).sum(axis=1),
                    shared_bytes=again.sum(axis=1),
                    abreast=abreast,
                    row_bytes=row_bytes,
                    column_bytes=column_bytes,
                )
                tilings = Tilings(
                    grid,
                    np.full(len(grid), inner),
                    doubled,
                    each.global_bytes.astype(np.float32),
                    costs,
                )
                yield _chosen(tilings, allowed & novel)


def _chosen(tilings: Tilings, rows: Flags | Longs) -> Tilings:
    costs = Costs(*(column[rows] for column in tilings.costs))
    return Tilings(
        tilings.sizes[rows],
        tilings.inner[rows],
        tilings.doubled[rows],
        tilings.traffic[rows],
        costs,
    )


def _undominated(costs: Costs) -> Longs:
    """Among tilings alike in the rest, those that no smaller one beats in traffic."""

    def octaves(values: Reals, steps: float) -> Longs:
        return np.round(np.log2(np.maximum(values, 1)) * steps).astype(np.int64)

    traffic = costs.global_bytes + costs.copied_bytes / 8 + 1
    exposed = costs.exposed_bytes / traffic
    traffic -= costs.row_bytes * (1 - 1 / np.minimum(costs.abreast, 4))
    features = [
        costs.spread.astype(np.int64),
        np.where(costs.chunks <= 64, costs.chunks, 64 + octaves(np.minimum(costs.chunks, 1024), 2)),
        np.round(np.minimum(costs.largest_chunk * costs.chunks, 2) * 10),
        octaves(costs.kernels, 1),
        octaves(costs.path, 1),
        np.ceil(2 * exposed),
    ]
    kind = np.zeros(len(traffic), np.int64)
    for feature in features:
        kind = kind * 128 + feature.astype(np.int64)
    order = np.lexsort((traffic, costs.memory, kind))
    # Each kind is lifted above all later ones, so that one running minimum serves them all.
    rank = np.cumsum(np.diff(kind[order], prepend=-1) != 0)
    level = octaves(traffic[order], 128) - rank * 2**20
    return np.sort(order[np.diff(np.minimum.accumulate(level), prepend=2**40) < 0])


def tilings_of(group: Group, sizes: Mapping[str, Size], *, wavefronts: bool) -> Tilings:
    parts = list(_candidates(group, sizes, wavefronts=wavefronts))
    tilings = Tilings(
        np.concatenate([part.sizes for part in parts]),
        np.concatenate([part.inner for part in parts]),
        np.concatenate([part.doubled for part in parts]),
        np.concatenate([part.traffic for part in parts]),
        Costs(*map(np.concatenate, zip(*(part.costs for part in parts), strict=True))),
    )
    return _chosen(tilings, _undominated(tilings.costs))
