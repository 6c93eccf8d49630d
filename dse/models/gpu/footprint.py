"""The controller's address generator: the lines that the table makes each block ask for."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dse.models.gpu.analyser.table import Axis, Guard, Row, Shape
from dse.models.gpu.parameters import GpuParameters
from dse.models.simt.instructions import GLOBAL_BASE
from dse.models.simt.ptx.operations import LINE, SECTOR

# `sectors` are those that the block needs. The controller notes in `sent` those that it asked for.
REQUEST = np.dtype(
    [("line", np.uint32), ("sectors", np.uint8), ("sent", np.uint8), ("row", np.uint8)], align=True
)
MAX_STEPS = 1024  # for which a loop is followed
_RUNS_AT_ONCE = 1 << 18
_Numbers = NDArray[np.int64]


@dataclass(frozen=True)
class Generator:
    """What the lines depend on, besides the table and the grid."""

    limit: int  # bytes
    tiles: bool = False
    paces: bool = False
    granule: int = LINE  # a gap that is shorter is fetched with the bytes around it
    lists_unsent: bool = False  # a row of one element gives a request for no sectors

    @staticmethod
    def of(point: GpuParameters) -> "Generator":
        return Generator(
            *(point.prefetch_row_limit, point.prefetch_tiles, point.prefetch_pacing),
            granule=SECTOR if point.prefetch_sectors else LINE,
            lists_unsent=point.prefetch_scope == "block",
        )


class _Lines(NamedTuple):
    block: _Numbers
    trip: _Numbers
    line: _Numbers
    sectors: _Numbers


def _in_steps(row: Row) -> Row:
    """A loop that takes several trips over a line becomes those trips, and steps of a line."""
    at, loop = next((n, axis) for n, axis in enumerate(row.axes) if axis.is_loop)
    trips = min(max(LINE // abs(loop.stride), 1), loop.count)
    steps = Axis(loop.stride * trips, min(-(-loop.count // trips), MAX_STEPS), True)
    end = Guard((0, 0, 0, loop.count - 1), tuple(-(n == at) for n in range(len(row.axes))))
    return replace(
        row,
        axes=(*row.axes[:at], Axis(loop.stride, trips), *row.axes[at + 1 :], steps),
        guards=tuple(Guard(g.block, (*g.axes, g.axes[at] * trips)) for g in (*row.guards, end)),
    )


class _Walk:
    """A row as runs of bytes. Inner axes lie within a run, and outer ones repeat it."""

    def __init__(self, row: Row, generator: Generator) -> None:
        loop = next((axis for axis in row.axes if axis.is_loop), None)
        self.generator, self.trips = generator, 0  # in a step
        if loop and generator.tiles and generator.paces:
            row = _in_steps(row)
            self.trips = row.axes[-1].stride // loop.stride
        self.row, self.inner = row, []
        width = row.element_size * (row.maximum[3] - row.minimum[3] + 1)
        for number, axis in enumerate(row.axes[: len(row.axes) - bool(self.trips)]):
            if (
                not generator.tiles
                or axis.count == 1
                or abs(axis.stride) < width + generator.granule
            ):
                self.inner.append(number)
                width += abs(axis.stride) * (axis.count - 1)
        self.outer = [n for n in reversed(range(len(row.axes))) if n not in self.inner]
        self.runs = math.prod(row.axes[number].count for number in self.outer)
        self.runs_in_step = self.runs // (row.axes[-1].count if self.trips else 1)
        self.is_too_large = (self.runs_in_step - 1) * LINE > generator.limit

    def _ends(self, where: _Numbers, counters: _Numbers) -> tuple[_Numbers, _Numbers, _Numbers]:
        """For each block and run: its first and last bytes, and whether the guards leave any."""
        row = self.row
        start = np.array([row.axes[n].stride for n in self.outer], np.int64) @ counters
        start += row.base - GLOBAL_BASE
        low, high = (
            row.element_size * (where @ bound)[:, None] + start
            for bound in (row.minimum, row.maximum)
        )
        least = dict.fromkeys(self.inner, np.zeros_like(low))
        most = {n: least[n] + row.axes[n].count - 1 for n in self.inner}
        is_left = np.ones(low.shape, np.int64)
        for guard in row.guards:  # its slack, with each inner counter at its better end
            slack = (where @ guard.block)[:, None] + np.array(guard.axes, np.int64)[
                self.outer
            ] @ counters
            slack += sum(max(guard.axes[n], 0) * (row.axes[n].count - 1) for n in self.inner)
            is_left &= slack >= 0
            for n in self.inner:
                if guard.axes[n] < 0:
                    most[n] = np.minimum(most[n], slack // -guard.axes[n])
                elif guard.axes[n] > 0:
                    least[n] = np.maximum(least[n], row.axes[n].count - 1 - slack // guard.axes[n])
        for n in self.inner:
            is_left &= least[n] <= most[n]
            first, last = sorted((0, 1), key=lambda end: end * row.axes[n].stride)
            low = low + row.axes[n].stride * (least[n], most[n])[first]
            high = high + row.axes[n].stride * (least[n], most[n])[last]
        return low, high + row.element_size - 1, is_left

    def lines(self, blocks: _Numbers, grid: Shape, data_lines: int) -> _Lines:
        row, generator = self.row, self.generator
        where = np.stack([*np.unravel_index(blocks, grid, order="F"), np.ones_like(blocks)], axis=1)
        counts = [row.axes[number].count for number in self.outer]
        counters = np.indices(counts).reshape(len(counts), self.runs)
        low, high, is_left = self._ends(where, counters)
        width = high - low - (row.element_size - 1)
        is_left &= (width >= 0) & (width * self.runs_in_step <= generator.limit)
        is_sent = (width > 0) | bool(row.axes or generator.tiles)  # as published, not one element
        is_left &= is_sent | generator.lists_unsent
        first, last = np.maximum(low // LINE, 0), np.minimum(high // LINE, data_lines - 1)
        lengths = (np.maximum(last + 1 - first, 0) * is_left).ravel()
        run = np.repeat(np.arange(len(lengths)), lengths)
        line = np.arange(len(run)) + (first.ravel() - np.cumsum(lengths) + lengths)[run]
        lowest, highest = (
            np.clip(end.ravel()[run] - line * LINE, 0, LINE - 1) // SECTOR for end in (low, high)
        )
        sectors = ((2 << highest) - (1 << lowest)) * is_sent.ravel()[run]
        trip = run % self.runs // self.runs_in_step * self.trips
        return _Lines(blocks[run // self.runs], trip, line, sectors)


def typical_lines(row: Row, grid: Shape, generator: Generator) -> frozenset[int]:
    """Those of the block in the middle of the grid; with pacing, of its loop's first step."""
    walk = _Walk(row, generator)
    if walk.is_too_large:
        return frozenset()
    middle = np.ravel_multi_index([[size // 2] for size in grid], grid, order="F")
    found = walk.lines(np.asarray(middle), grid, 1 << 32)
    is_first = found.trip == found.trip[:1].sum()
    return frozenset(found.line[is_first & (found.sectors > 0)].tolist())


@lru_cache(maxsize=4)
def requests(
    table: Sequence[Row], grid: Shape, generator: Generator, data_lines: int
) -> tuple[NDArray[np.void], _Numbers]:
    """Every block's requests, and where each block's begin.

    They go row by row, or with pacing in the order of use: a loop's rows take turns, step by step.
    """
    walks = {n: w for n, row in enumerate(table) if not (w := _Walk(row, generator)).is_too_large}
    blocks, parts = math.prod(grid) * bool(walks), [np.zeros(0, REQUEST)]
    counts = np.zeros(math.prod(grid) * bool(table) + 1, np.int64)
    at_once = max(_RUNS_AT_ONCE // max(sum(walk.runs for walk in walks.values()), 16), 1)
    for start in range(0, blocks, at_once):
        some = np.arange(start, min(start + at_once, blocks))
        found = [walk.lines(some, grid, data_lines) for walk in walks.values()]
        rows = np.repeat(list(walks), [len(each.line) for each in found])
        block, trip, line, sectors = map(np.concatenate, zip(*found, strict=True))
        phase = np.array([row.phase for row in table])[rows]
        order = np.lexsort((trip, phase, block) if generator.paces else (block,))
        part = np.zeros(len(order), REQUEST)
        part["line"], part["sectors"], part["row"] = line[order], sectors[order], rows[order]
        parts.append(part)
        counts[some + 1] = np.bincount(block - start, minlength=len(some))
    return np.concatenate(parts), np.cumsum(counts)


@lru_cache(maxsize=1024)
def largest_footprint(
    table: Sequence[Row], grid: Shape, generator: Generator, data_lines: int
) -> int:
    """The most bytes, in whole lines, that any block asks for."""
    listed, firsts = requests(table, grid, generator, data_lines)
    block = np.repeat(np.arange(len(firsts) - 1), np.diff(firsts))
    pairs = np.sort((block << 32 | listed["line"])[listed["sectors"] > 0])
    distinct = pairs[np.diff(pairs, prepend=-1) != 0]
    return LINE * int(np.bincount(distinct >> 32).max(initial=0))
