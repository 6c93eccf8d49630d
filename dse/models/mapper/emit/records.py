"""A mapping as the plain records that templates see. Their fields are a public interface."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from dse.models.mapper.emit.kernels import Kernel, kernel_of
from dse.models.mapper.emit.rolling import Run, roll
from dse.models.mapper.machine import Machine
from dse.models.mapper.mapping.tables import GLOBAL, MOVE, Mapping
from dse.models.mapper.program import INDEX_MACROS

Number = int | str  # in a loop, perhaps a C expression of its counters
Box = list[Sequence[Number]]  # by dimension, the first and last index
Record = TypeVar("Record")
_COUNTERS = "ijklmnpqrstuvwxy"  # a loop repeats three times or more, so these are enough


@dataclass(frozen=True)
class Array:
    number: int
    name: str
    ctype: str
    element_size: int
    shape: tuple[int, ...]
    size: int
    initial: tuple[str, ...]
    is_read: bool
    is_result: bool
    is_state: bool
    is_weight: bool
    in_global_memory: bool


@dataclass(frozen=True)
class Block:
    number: Number
    processor: Number
    address: Number
    array: Array
    box: Box
    folded: int
    preloaded: bool


@dataclass(frozen=True)
class Task:
    number: Number
    processor: Number
    lag: int
    kind: Literal["kernel", "load", "store", "copy"]
    box: Box
    blocks: Sequence[Number | None]  # a kernel's operands, or a move's local ends in order
    kernel: Kernel | None = None
    array: Array | None = None


@dataclass(frozen=True)
class Dependence:
    before: Number
    after: Number
    distance: int


@dataclass(frozen=True)
class Loop:
    counter: str
    count: int
    body: Sequence[Any]


def _expression(start: int, steps: Sequence[int]) -> Number:
    terms = [f"{step} * {name}" for step, name in zip(steps, _COUNTERS, strict=False) if step]
    text = " + ".join([str(start), *terms] if start else terms)
    return f" {text}".replace("+ -", "- ").replace(" 1 * ", " ")[1:] if terms else start


class Records(Generic[Record]):
    """To go through one by one, or `rolled` into loops. They are made only when asked for."""

    def __init__(
        self,
        fixed: NDArray[np.integer],
        stepping: NDArray[np.integer],
        make: Callable[[list[int], list[Any]], Record],
    ) -> None:
        self._fixed, self._make = fixed, make
        self._stepping = np.column_stack([np.arange(len(fixed), dtype=np.int32), stepping])

    def __len__(self) -> int:
        return len(self._fixed)

    def __getitem__(self, row: int) -> Record:
        return self._make(self._fixed[row].tolist(), self._stepping[row].tolist())

    def __iter__(self) -> Iterator[Record]:
        return map(self.__getitem__, range(len(self)))

    def _in_loops(self, item: Run | int, spans: tuple[int, ...]) -> Record | Loop:
        if isinstance(item, Run):
            body = [self._in_loops(part, (*spans, item.span)) for part in item.body]
            return Loop(_COUNTERS[len(spans)], item.count, body)
        first = self._stepping[item]
        steps = (self._stepping[[item + span for span in spans]] - first).T.tolist()
        return self._make(self._fixed[item].tolist(), list(map(_expression, first.tolist(), steps)))

    @cached_property
    def _runs(self) -> list[Run | int]:
        return roll(self._fixed, self._stepping)

    @property
    def rolled_length(self) -> int:
        """How many records `rolled` has, in its loops or not."""

        def length(items: Sequence[Run | int]) -> int:
            return sum(length(item.body) if isinstance(item, Run) else 1 for item in items)

        return length(self._runs)

    @property
    def rolled(self) -> list[Record | Loop]:
        return [self._in_loops(item, ()) for item in self._runs]


def _arrays(mapping: Mapping) -> list[Array]:
    program, moved = mapping.program, mapping.in_global_memory()
    read = {a.array for statement in program.statements for a in statement.accesses if a.reads}
    written = {a.array for statement in program.statements for a in statement.accesses if a.writes}
    return [
        Array(
            number,
            name,
            array.ctype,
            array.element_size,
            array.shape,
            array.size,
            array.initial,
            is_read=array.given and name in read,
            is_result=array.kept and name in written,
            is_state=name in mapping.state,
            is_weight=array.constant,
            in_global_memory=bool(moved[number]) or name in program.interface,
        )
        for number, (name, array) in enumerate(program.arrays.items())
    ]


def _box(numbers: Sequence[Number], rank: int) -> Box:
    return [numbers[2 * d : 2 * d + 2] for d in range(rank)]


def _blocks(mapping: Mapping, arrays: Sequence[Array]) -> Records[Block]:
    def make(fixed: list[int], stepping: list[Number]) -> Block:
        array, (number, processor, address, *box) = arrays[fixed[0]], stepping
        return Block(
            number, processor, address, array, _box(box, len(array.shape)), fixed[1], bool(fixed[2])
        )

    table = mapping.blocks
    stepping = (table.processor, table.address, table.box.reshape(len(table.box), -1))
    return Records(
        np.column_stack([table.array, table.folded, table.preloaded]),
        np.column_stack(stepping),
        make,
    )


def _tasks(mapping: Mapping, arrays: Sequence[Array], kernels: Sequence[Kernel]) -> Records[Task]:
    table, (users, uses) = mapping.tasks, mapping.uses()
    is_move, width = table.routine == MOVE, max(2, int(table.operand_count.max()))
    blocks = np.full((len(is_move), width), GLOBAL, np.int32)
    blocks[users, uses - table.first_operand[users]] = mapping.operands.block[uses]
    blocks[is_move, :2] = np.column_stack([table.source, table.target])[is_move]

    def make(fixed: list[int], stepping: list[Number]) -> Task:
        (routine, array, lag, *present), (number, processor, *rest) = fixed, stepping
        own = [block if has else None for block, has in zip(rest, present, strict=False)]
        if routine != MOVE:
            kernel = kernels[routine]
            tile = _box(rest[width:], kernel.dimensions)
            return Task(number, processor, lag, "kernel", tile, own[: len(kernel.operands)], kernel)
        kind: Any = "load" if not present[0] else "copy" if present[1] else "store"
        box, ends = _box(rest[width:], len(arrays[array].shape)), [b for b in own if b is not None]
        return Task(number, processor, lag, kind, box, ends, array=arrays[array])

    fixed = np.column_stack([table.routine, table.array * is_move, table.lag, blocks >= 0])
    stepping = np.column_stack([table.processor, blocks, table.box.reshape(len(blocks), -1)])
    return Records(fixed, stepping, make)


def _dependences(mapping: Mapping) -> Records[Dependence]:
    before, after, distance = mapping.dependences
    order = np.lexsort((before, after, distance))
    return Records(
        distance[order, None],
        np.column_stack([before, after])[order],
        lambda fixed, stepping: Dependence(stepping[1], stepping[2], fixed[0]),
    )


def records(mapping: Mapping, machine: Machine) -> dict[str, Any]:
    """The variables of a template."""
    program, arrays = mapping.program, _arrays(mapping)
    kernels = [kernel_of(program, routine, at) for at, routine in enumerate(mapping.routines)]
    named = dict(zip(program.arrays, arrays, strict=True))
    sides = itertools.chain((len(a.shape) for a in arrays), (k.dimensions for k in kernels))
    return {
        "name": program.name,
        "reordered": program.reordered,
        "machine": machine,
        "max_rank": max(sides),
        "arrays": arrays,
        "interface": [named[name] for name in program.interface],
        "blocks": _blocks(mapping, arrays),
        "kernels": kernels,
        "tasks": _tasks(mapping, arrays, kernels),
        "dependences": _dependences(mapping),
        "support": INDEX_MACROS + "\n" + program.support,
        "reference": program.reference,
    }
