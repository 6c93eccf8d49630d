"""From a saved mapping to tables. What kernels compute and touch is measured, never trusted."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

from dse.errors import suggestion
from dse.models.mapper.analysis import polytopes
from dse.models.mapper.analysis.analyse import Structure
from dse.models.mapper.analysis.groups import Routine, rank_of
from dse.models.mapper.analysis.measure import Region, measure
from dse.models.mapper.analysis.polytopes import Form, TiledPiece, Use
from dse.models.mapper.mapping import document as saved
from dse.models.mapper.mapping.aliases import mark_aliases
from dse.models.mapper.mapping.tables import (
    GLOBAL,
    MOVE,
    Blocks,
    Dependences,
    Illegal,
    Mapping,
    Operands,
    Tasks,
)
from dse.models.mapper.program import Program

MAX_DIMENSIONS = 32
Numbered = TypeVar("Numbered", bound=saved.BlockEntry | saved.KernelEntry | saved.MoveEntry)


def _routine(entry: saved.RoutineEntry, program: Program) -> tuple[Routine, dict[int, str]]:
    """It, and the array behind each of its operands."""
    named, arrays = {s.name: s for s in program.statements}, dict[int, str]()
    dimensions = {len(each.coordinates) for each in entry.statements.values()}
    if len(dimensions) > 1 or max(dimensions) > MAX_DIMENSIONS:
        raise Illegal(f"{entry.name} needs one number of coordinates, up to {MAX_DIMENSIONS}")
    for name, each in entry.statements.items():
        if name not in named:
            raise Illegal(f"the program has no statement {name}; has it changed since?")
        statement = named[name]
        if any(len(row) != statement.depth + 1 for row in each.coordinates):
            raise Illegal(
                f"each coordinate of {name} needs {statement.depth} weights and a constant"
            )
        if len(each.operands) != len(statement.accesses):
            raise Illegal(f"{name} needs {len(statement.accesses)} operands")
        for operand, access in zip(each.operands, statement.accesses, strict=True):
            if arrays.setdefault(operand, access.array) != access.array:
                raise Illegal(
                    f"operand {operand} of {entry.name} is {arrays[operand]} and {access.array}"
                )
    coordinates = {
        name: tuple(Form(tuple(row[:-1]), row[-1]) for row in each.coordinates)
        for name, each in entry.statements.items()
    }
    operands = {name: tuple(each.operands) for name, each in entry.statements.items()}
    return Routine(entry.name, coordinates, operands), arrays


def _by_id(entries: Sequence[Numbered], what: str) -> tuple[list[Numbered], dict[int, int]]:
    ordered, numbers = sorted(entries, key=lambda entry: entry.id), dict[int, int]()
    for at, entry in enumerate(ordered):
        if numbers.setdefault(entry.id, at) != at:
            raise Illegal(f"two {what} have the id {entry.id}")
    return ordered, numbers


def _find(numbers: dict[int, int], number: int, what: str, user: str) -> int:
    if number not in numbers:
        raise Illegal(f"{user} names {what} {number}, which does not exist")
    return numbers[number]


def _checked_box(box: saved.Box, length: int, user: str) -> saved.Box:
    if len(box) != length or any(first > last for first, last in box):
        raise Illegal(f"{user} needs {length} ranges, each [first, last] with first at most last")
    return box


def _region(
    entry: saved.BlockEntry | saved.MoveEntry, program: Program, user: str
) -> tuple[int, saved.Box]:
    if entry.array not in program.arrays:
        raise Illegal(
            f"{user} names no array of the program{suggestion(entry.array, program.arrays)}"
        )
    rank = len(program.arrays[entry.array].shape)
    return list(program.arrays).index(entry.array), _checked_box(entry.box, rank, user)


def _measure_kernels(mapping: Mapping, number: int) -> None:
    """Fill in the flops, instances and operands' boxes of one routine's kernels."""
    routine, tasks, operands = mapping.routines[number], mapping.tasks, mapping.operands
    entries, rank = [], rank_of(mapping.program)
    for statement in mapping.program.statements:
        for piece in (
            polytopes.pieces(statement.domain) if statement.name in routine.operands else ()
        ):
            uses = [
                Use(operand, kind, [piece.form(part) for part in access.subscripts], access.extents)
                for operand, access in zip(
                    routine.operands[statement.name], statement.accesses, strict=True
                )
                for kind in (Region.READ, Region.WRITTEN)[: 1 + access.writes]
            ]
            entries.append(
                TiledPiece(piece, routine.coordinates[statement.name], 0, statement.flops, uses)
            )
    kernels = np.flatnonzero(tasks.routine == number)
    tiles = tasks.box[kernels, : routine.dimensions].astype(np.int64)
    found = measure(polytopes.pack(entries, rank), tiles, 1, routine.operand_count)
    kernels = kernels[found.tile]
    tasks.flops[kernels], tasks.instances[kernels] = found.flops[:, 0], found.instances[:, 0]
    uses_at = tasks.first_operand[kernels, None] + np.arange(routine.operand_count)
    operands.box[uses_at, :rank] = found.regions[:, :, Region.READ]
    operands.writes[uses_at] = found.regions[:, :, Region.WRITTEN, 0, 1] >= 0


def load_mapping(path: Path, structure: Structure) -> Mapping:
    """Raises Illegal if its parts do not fit one another, or the program."""
    document, program = saved.read_document(path), structure.program
    if document.program != program.name:
        raise Illegal(f"it maps `{document.program}`, but the program is `{program.name}`")
    routines = [_routine(entry, program) for entry in document.routines]
    width = max([rank_of(program), *(routine.dimensions for routine, _ in routines)])
    block_entries, block_at = _by_id(document.blocks, "blocks")
    listed: list[saved.KernelEntry | saved.MoveEntry] = [*document.kernels, *document.moves]
    task_entries, task_at = _by_id(listed, "kernels or moves")
    blocks, tasks = Blocks.empty(len(block_at), width), Tasks.empty(len(task_at), width)
    for at, block in enumerate(block_entries):
        blocks.array[at], box = _region(block, program, f"block {block.id}")
        blocks.processor[at], blocks.address[at] = block.processor, block.address
        blocks.folded[at], blocks.box[at, : len(box)] = block.folded, box
        blocks.preloaded[at] = block.preloaded
    used: list[int] = []
    for at, task in enumerate(task_entries):
        tasks.processor[at], tasks.lag[at] = task.processor, task.lag
        if isinstance(task, saved.MoveEntry):
            user, tasks.routine[at] = f"move {task.id}", MOVE
            tasks.array[at], box = _region(task, program, user)
            tasks.source[at], tasks.target[at] = (
                GLOBAL if end == "global" else _find(block_at, end, "block", user)
                for end in (task.source, task.target)
            )
        else:
            user = f"kernel {task.id}"
            if task.routine >= len(routines):
                raise Illegal(f"{user} names routine {task.routine}, which does not exist")
            routine, arrays = routines[task.routine]
            box = _checked_box(task.tile, routine.dimensions, user)
            if len(task.blocks) != routine.operand_count:
                raise Illegal(f"{user} needs {routine.operand_count} blocks")
            tasks.routine[at], tasks.first_operand[at] = task.routine, len(used)
            tasks.operand_count[at] = len(task.blocks)
            for operand, number in enumerate(task.blocks):
                used.append(-1 if number is None else _find(block_at, number, "block", user))
                if number is not None and block_entries[used[-1]].array != arrays.get(operand):
                    raise Illegal(
                        f"{user} needs a block of {arrays.get(operand)} in place of block {number}"
                    )
        tasks.box[at, : len(box)] = np.reshape(box, (-1, 2))
    operands = Operands.empty(len(used), width)
    operands.block[:], operands.box[:, 0] = used, (1, 0)
    edges = [
        (*(_find(task_at, end, "kernel or move", "a dependence") for end in ends), distance)
        for *ends, distance in document.dependences
    ]
    dependences = Dependences(*np.array(edges, np.int32).reshape(-1, 3).T.copy())
    mapping = Mapping(
        program,
        structure.state,
        tuple(routine for routine, _ in routines),
        blocks,
        tasks,
        operands,
        dependences,
        list(block_at),
        list(task_at),
    )
    for number in range(len(routines)):
        _measure_kernels(mapping, number)
    idle = operands.box[:, 0, 0] > operands.box[:, 0, 1]
    if (lacking := ~idle & (operands.block < 0)).any():
        kernels = np.flatnonzero(tasks.routine != MOVE)
        kernel = kernels[tasks.first_operand[kernels] <= lacking.argmax()][-1]
        raise Illegal(f"{mapping.task_name(kernel)} has null for a block that it needs")
    operands.block[idle] = -1
    mark_aliases(program, mapping.routines, blocks, tasks, operands)
    return mapping
