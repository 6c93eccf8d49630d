"""Where the elements of the tensor cores' matrices lie among a warp's registers.

`mma` and `ldmatrix` have the layouts of the PTX manual. `wmma`'s fragments are opaque, so theirs
is our own: row by row, lane after lane, and repeated if the registers have room for more.
"""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dse.models.simt.ptx.operations import TENSOR_PRODUCTS, WARP_WIDTH
from dse.models.simt.ptx.statements import BITS, Statement, Unsupported

MAX_ELEMENTS = 512  # of a matrix, with its repeats


@dataclass(frozen=True)
class Fragment:
    """A matrix in registers. `places[lane, element]` is row * columns + column."""

    type: str
    places: NDArray[np.int64]


def shape(statement: Statement) -> tuple[int, int, int]:
    found = re.search(r"\.m(\d+)n(\d+)k(\d+)", statement.name)
    if not found or statement.has("sp", "b1", "s4", "u4", "e4m3", "e5m2"):
        raise Unsupported(f"the instruction {statement.name} is not modelled", statement.place)
    return int(found[1]), int(found[2]), int(found[3])


def types(statement: Statement) -> tuple[str, ...]:
    """Of a product's D, A, B and C."""
    given = statement.form.types
    return given if len(given) == 4 else (given[0], "f16", "f16", given[-1])


def tensor_operations(statement: Statement) -> int:
    """A tensor core's rate goes with the bits of its inputs; for doubles it is far lower."""
    m, n, k = shape(statement)
    bits = BITS[types(statement)[1]]
    return max(m * n * k * (256 if bits == 64 else bits) // 16 // TENSOR_PRODUCTS, 1)


def extent(statement: Statement, matrix: str) -> tuple[int, int]:
    m, n, k = shape(statement)
    return {"a": (m, k), "b": (k, n)}.get(matrix, (m, n))


def fragment(statement: Statement, matrix: str, kind: str, registers: int) -> Fragment:
    rows, columns = extent(statement, matrix)
    packed = max(32 // BITS[kind], 1)
    lane, element = np.indices((WARP_WIDTH, registers * packed))
    if statement.opcode == "wmma":
        return Fragment(kind, (lane * registers * packed + element) % (rows * columns))
    if lane.size != rows * columns:  # Volta's m8n8k4 makes four products at once
        raise Unsupported(f"the instruction {statement.name} is not modelled", statement.place)
    group, member = lane // 4, lane % 4
    if matrix in "cd":
        return Fragment(kind, (group + 8 * (element // 2)) * columns + 2 * member + element % 2)
    register, inner = element // packed, member * packed + element % packed
    if matrix == "b":
        return Fragment(kind, (inner + 4 * packed * register) * columns + group)
    halves = rows // 8
    row, column = group + 8 * (register % halves), inner + 4 * packed * (register // halves)
    return Fragment(kind, row * columns + column)
