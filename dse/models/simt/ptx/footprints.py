"""What a sample's blocks touch, and share. From that the timing model tells what L2 would hold."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from dse.models.simt.execution import Buffer, Footprint, Shape
from dse.models.simt.instructions import GLOBAL_BASE
from dse.models.simt.ptx.assembly import Code
from dse.models.simt.ptx.operations import LINE, SECTOR, Operation
from dse.models.simt.ptx.streams import Piece

_SECTORS = LINE // SECTOR


def neighbours(number: int, grid: Shape) -> Iterator[int | None]:
    """A block beside this one in x, in y and in z, where the grid has any."""
    for axis, size in enumerate(grid):
        stride = math.prod(grid[:axis])
        yield None if size == 1 else number + (-stride if number // stride % size else stride)


def _owners(piece: Piece) -> NDArray[np.int64]:
    """The step that each transaction belongs to."""
    steps = piece.steps
    counts = np.where(steps["operation"] >= Operation.CONSTANT_LOAD, steps["count"], 0)
    return np.repeat(np.arange(len(steps)), counts)


def weights(code: Code, tally: NDArray[np.float64], piece: Piece) -> NDArray[np.float64]:
    """How many turns of its loops each transaction stands for."""
    own = piece.steps["code"] - code.first
    turns: NDArray[np.float64] = code.by_operation(tally[:, 0]) / np.maximum(
        np.bincount(own, minlength=code.length), 1
    )
    return turns[own[_owners(piece)]]


def _touched(piece: Piece, writes: bool) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The different sectors, in order, and the first transaction of each."""
    is_chosen = (piece.steps["operation"][_owners(piece)] == Operation.STORE) == writes
    masks = piece.transactions["sectors"] * is_chosen
    transaction, sector = np.nonzero(masks[:, None] >> np.arange(_SECTORS, dtype=np.uint8) & 1)
    sectors = piece.transactions["line"][transaction].astype(np.int64) * _SECTORS + sector
    different, first = np.unique(sectors, return_index=True)
    return different, transaction[first]


def measure(
    piece: Piece,
    turns: NDArray[np.float64],
    beside: Sequence[Piece | None],
    buffers: Sequence[Buffer],
) -> Iterator[Footprint]:
    for writes in (False, True):
        sectors, first = _touched(piece, writes)
        others = [_touched(each, writes)[0] if each else sectors[:0] for each in beside]
        fresh = [np.isin(sectors, each, assume_unique=True, invert=True) for each in others]
        for buffer in buffers:
            start = (buffer.address - GLOBAL_BASE) // SECTOR
            own = slice(*np.searchsorted(sectors, [start, start - (-buffer.size // SECTOR)]))
            if own.start < own.stop:
                x, y, z = (float(each[own].mean()) for each in fresh)
                size = min(SECTOR * float(turns[first[own]].sum()), buffer.size)
                yield Footprint(buffer, writes, size, (x, y, z))


def mark_common(pieces: Sequence[Piece]) -> None:
    """A sample may be timed several times over, with all other lines moved on."""
    lines = [np.unique(piece.transactions["line"]) for piece in pieces]
    busy = sum(len(each) > 0 for each in lines)
    different, counts = np.unique(np.concatenate(lines), return_counts=True)
    common = different[counts >= max(busy, 2)]
    for piece in pieces if len(common) else ():
        piece.transactions["is_common"] = np.isin(piece.transactions["line"], common)
