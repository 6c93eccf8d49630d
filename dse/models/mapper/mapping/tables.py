"""A mapping: blocks in local memories, the kernels and moves on them, and their dependences.

The tasks are one period of a modulo schedule. In period n, a task works on frame n - lag.
Boxes are [dimension, 2], the first and last index, padded with zeros to one common rank.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from dse.errors import InputError
from dse.models.mapper.analysis.groups import Routine
from dse.models.mapper.analysis.measure import Boxes, Longs
from dse.models.mapper.program import Program

Ints = NDArray[np.int32]
Flags = NDArray[np.bool_]
Table = TypeVar("Table", bound=tuple[Any, ...])

GLOBAL = -1  # in place of a block: global memory
MOVE = -1  # in place of a routine


class Illegal(InputError):
    """The mapping does not do what the program does, or cannot run on the machine."""


class Blocks(NamedTuple):
    """A block holds a box of one array, in row-major order."""

    processor: Ints
    array: Ints
    address: Longs
    folded: Ints  # leading dimensions that take no room: all their indices share one place
    preloaded: Flags  # it holds weights: it is filled before the first frame, and then only read
    box: Boxes

    @staticmethod
    def empty(count: int, rank: int) -> Blocks:
        processor, array, folded = np.zeros((3, count), np.int32)
        box = np.zeros((count, rank, 2), np.int32)
        return Blocks(
            processor, array, np.zeros(count, np.int64), folded, np.zeros(count, bool), box
        )

    def elements(self) -> Longs:
        sides = self.box[:, :, 1] - self.box[:, :, 0] + 1
        has_room = np.arange(sides.shape[1]) >= self.folded[:, None]
        count: Longs = sides.prod(axis=1, where=has_room, dtype=np.int64)
        return count


class Tasks(NamedTuple):
    """Kernels, which run a routine on a tile, and moves, which a processor's DMA engines make."""

    processor: Ints
    lag: Ints
    routine: Ints  # or MOVE
    first_operand: Ints
    operand_count: Ints
    array: Ints  # of a move, like the next two
    source: Ints  # a block, or GLOBAL
    target: Ints
    flops: Longs
    instances: Longs
    box: Boxes  # the tile, or the elements moved

    @staticmethod
    def empty(count: int, rank: int) -> Tasks:
        ints, longs = np.zeros((8, count), np.int32), np.zeros((2, count), np.int64)
        return Tasks._make([*ints, *longs, np.zeros((count, rank, 2), np.int32)])

    def far(self) -> Longs:
        """The loads and stores."""
        is_global = (self.source == GLOBAL) | (self.target == GLOBAL)
        return np.flatnonzero((self.routine == MOVE) & is_global)


class Operands(NamedTuple):
    """The blocks that kernels work on."""

    block: Ints  # -1 where the tile has no instance that needs one
    writes: Flags
    box: Boxes  # around the elements that the kernel touches

    @staticmethod
    def empty(count: int, rank: int) -> Operands:
        box = np.zeros((count, rank, 2), np.int32)
        return Operands(np.zeros(count, np.int32), np.zeros(count, bool), box)


class Dependences(NamedTuple):
    """In period n, task `after` waits for task `before` of period n - distance."""

    before: Ints
    after: Ints
    distance: Ints

    @staticmethod
    def empty(count: int) -> Dependences:
        return Dependences(*np.empty((3, count), np.int32))


def rows(table: Table, which: Any) -> Table:
    """Some rows of any of these tables."""
    return type(table)(*(column[which] for column in table))


def joined(tables: Sequence[Table]) -> Table:
    return type(tables[0])(*map(np.concatenate, zip(*tables, strict=True)))


@dataclass(frozen=True)
class Mapping:
    program: Program  # after expansion; arrays are numbered in its order
    state: frozenset[str]  # arrays that all frames share; of the others each frame has its own
    routines: tuple[Routine, ...]
    blocks: Blocks
    tasks: Tasks
    operands: Operands
    dependences: Dependences
    block_ids: Sequence[int]  # what JSON and messages call them
    task_ids: Sequence[int]

    def element_sizes(self) -> Longs:
        return np.array([array.element_size for array in self.program.arrays.values()])

    def region_name(self, array: int, box: Boxes) -> str:
        """As in `A[0..7][3]`."""
        own = list(self.program.arrays.values())[array]
        sides = (f"[{a}..{b}]" if a < b else f"[{a}]" for a, b in box[: len(own.shape)].tolist())
        return own.name + "".join(sides)

    def block_name(self, block: int) -> str:
        region = self.region_name(self.blocks.array[block], self.blocks.box[block])
        return f"block {self.block_ids[block]} ({region})"

    def task_name(self, task: int) -> str:
        tasks = self.tasks
        if tasks.routine[task] != MOVE:
            return f"kernel {self.task_ids[task]} ({self.routines[tasks.routine[task]].name})"
        kind = "load" if tasks.source[task] == GLOBAL else "copy"
        kind = "store" if tasks.target[task] == GLOBAL else kind
        region = self.region_name(tasks.array[task], tasks.box[task])
        return f"move {self.task_ids[task]} ({kind} of {region})"

    def uses(self) -> tuple[Longs, Longs]:
        """Each operand that has a block: its kernel, and its row in `operands`."""
        kernel = np.repeat(np.arange(len(self.tasks.lag)), self.tasks.operand_count)
        row = (
            np.arange(len(kernel))
            - np.searchsorted(kernel, kernel)
            + self.tasks.first_operand[kernel]
        )
        present = self.operands.block[row] >= 0
        return kernel[present], row[present]

    def in_global_memory(self) -> Flags:
        """By array: whether any of it is ever there."""
        tasks, found = self.tasks, np.zeros(len(self.program.arrays), bool)
        found[tasks.array[tasks.far()]] = found[self.blocks.array[self.blocks.preloaded]] = True
        return found

    def homes(self) -> Flags:
        """By block: whether it stands in for global memory, so that no kernel uses it."""
        used = np.bincount(self.operands.block + 1, minlength=len(self.blocks.array) + 1)[1:]
        return np.asarray((used == 0) | self.blocks.preloaded)

    def block_bytes(self) -> Longs:
        return self.blocks.elements() * self.element_sizes()[self.blocks.array]

    def moved_bytes(self) -> Longs:
        """By task; 0 for a kernel."""
        tasks = self.tasks
        moved: Longs = self.element_sizes()[tasks.array] * (tasks.routine == MOVE)
        for side in (tasks.box[:, :, 1] - tasks.box[:, :, 0] + 1).T:
            moved *= side
        return moved
