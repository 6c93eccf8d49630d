"""A mapping as JSON. docs/models/mapper-mappings.md describes the format."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from dse.errors import InputError
from dse.models.mapper.loops import c_subscript
from dse.models.mapper.mapping.tables import GLOBAL, MOVE, Mapping
from dse.models.mapper.program import Statement

FORMAT = 1
MAX_BYTES = 2**28
MAX_LAG = 1000

Count = Annotated[int, Field(ge=0, lt=2**31 - 1)]
Index = Annotated[int, Field(gt=-(2**31) + 1, lt=2**31 - 1)]
Lag = Annotated[int, Field(ge=0, le=MAX_LAG)]
Box = list[tuple[Index, Index]]
Expansion = Literal["none", "scalars", "arrays"]


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class StatementEntry(_Entry):
    coordinates: list[list[Index]]  # the weights of its iterators, then a constant
    operands: list[Annotated[int, Field(ge=0, lt=10_000)]]
    text: str = ""  # for the reader


class RoutineEntry(_Entry):
    name: str
    statements: dict[str, StatementEntry] = Field(min_length=1)


class BlockEntry(_Entry):
    id: Count
    processor: Count
    address: int = Field(ge=0, lt=2**60)
    array: str
    box: Box
    folded: Count = 0
    preloaded: bool = False


class KernelEntry(_Entry):
    id: Count
    processor: Count
    routine: Count
    tile: Box
    blocks: list[Count | None]
    lag: Lag = 0


class MoveEntry(_Entry):
    id: Count
    processor: Count
    array: str
    box: Box
    source: Count | Literal["global"] = Field(alias="from")
    target: Count | Literal["global"] = Field(alias="to")
    lag: Lag = 0


class Document(_Entry):
    format: Literal[1]
    program: str
    expansion: Expansion
    split_reductions: bool = False
    routines: list[RoutineEntry]
    blocks: list[BlockEntry]
    kernels: list[KernelEntry] = Field(min_length=1)
    moves: list[MoveEntry]
    dependences: list[tuple[Count, Count, Lag]]


def read_document(path: Path) -> Document:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path.name} is larger than the limit of 256 MiB for a mapping")
    try:
        return Document.model_validate(json.loads(path.read_bytes()))
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(f"[{at}]" if isinstance(at, int) else f".{at}" for at in first["loc"][:3])
        raise InputError(f"{path.name}: {place[1:] or 'the file'}: {first['msg']}") from None
    except json.JSONDecodeError as error:
        raise InputError(f"{path.name}:{error.lineno}: this is not JSON ({error.msg})") from None
    except (UnicodeDecodeError, RecursionError):
        raise InputError(f"{path.name} is not a mapping in JSON") from None


def statement_text(statement: Statement) -> str:
    def element(at: int) -> str:
        access = statement.accesses[at]
        index = "".join(f"[{c_subscript(subscript)}]" for subscript in access.subscripts)
        return ("&" if access.by_address else "") + access.array + index

    return statement.spelled(element)


def _routines(mapping: Mapping) -> list[dict[str, Any]]:
    named = {statement.name: statement for statement in mapping.program.statements}
    return [
        {
            "name": routine.name,
            "statements": {
                name: {
                    "text": f"{named[name].where}: {statement_text(named[name])}",
                    "coordinates": [[*form.weights, form.constant] for form in forms],
                    "operands": routine.operands[name],
                }
                for name, forms in routine.coordinates.items()
            },
        }
        for routine in mapping.routines
    ]


def to_json(mapping: Mapping, expansion: Expansion) -> str:
    """One line for each block, kernel, move and dependence."""
    arrays, used = list(mapping.program.arrays.values()), mapping.operands.block.tolist()
    task_ids, block_ids = mapping.task_ids, mapping.block_ids

    def end(block: int) -> int | str:
        return "global" if block == GLOBAL else block_ids[block]

    blocks, kernels, moves = [], [], []
    columns = zip(block_ids, *(column.tolist() for column in mapping.blocks), strict=True)
    for number, processor, array, address, folded, preloaded, box in columns:
        place = {"id": number, "processor": processor, "address": address}
        region = {"array": arrays[array].name, "box": box[: len(arrays[array].shape)]}
        marks = {"folded": folded, "preloaded": preloaded}
        blocks.append(place | region | {key: value for key, value in marks.items() if value})
    for number, *row in zip(task_ids, *(column.tolist() for column in mapping.tasks), strict=True):
        processor, lag, routine, first, count, array, source, target, _, _, box = row
        entry = {"id": number, "processor": processor} | ({"lag": lag} if lag else {})
        if routine == MOVE:
            region = {"array": arrays[array].name, "box": box[: len(arrays[array].shape)]}
            moves.append(entry | region | {"from": end(source), "to": end(target)})
        else:
            own = [None if block < 0 else block_ids[block] for block in used[first : first + count]]
            tile = box[: mapping.routines[routine].dimensions]
            kernels.append(entry | {"routine": routine, "tile": tile, "blocks": own})
    before, after, distance = mapping.dependences
    edges = np.stack([np.array(task_ids)[before], np.array(task_ids)[after], distance], axis=1)
    lists = {
        "routines": _routines(mapping),
        "blocks": blocks,
        "kernels": kernels,
        "moves": moves,
        "dependences": np.unique(edges, axis=0).tolist(),
    }
    head = {"format": FORMAT, "program": mapping.program.name, "expansion": expansion}
    head |= {"split_reductions": True} if mapping.program.reordered else {}
    parts = [f'"{name}": {json.dumps(value)}' for name, value in head.items()]
    for name, items in lists.items():
        parts.append(
            f'"{name}": [\n' + ",\n".join(f"  {json.dumps(item)}" for item in items) + "\n]"
        )
    return "{\n" + ",\n".join(parts) + "\n}\n"
