"""What a sample's blocks touch, and share. From that the timing model tells what L2 would hold."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from dse.models.simt.execution import Buffer, Footprint, Shape
from dse.models.simt.instructions import GLOBAL_BASE
from dse.models.simt.ptx.assembly import Code
from dse.models.simt.ptx.operations import LINE, SECTOR, Operation
from dse.models.simt.ptx.streams import Piece

_SECTORS = LINE // SECTOR
_BESIDE = 4096  # bytes
_ENOUGH = 8  # blocks, to tell how much of a buffer all use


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
    turns = code.by_operation(tally[:, 0]) / np.maximum(np.bincount(own, minlength=code.length), 1)
    return np.asarray(turns[own[_owners(piece)]], np.float64)


def _touched(piece: Piece, writes: bool) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The different sectors, in order, and the first transaction of each."""
    is_chosen = (piece.steps["operation"][_owners(piece)] == Operation.STORE) == writes
    masks = piece.transactions["sectors"] * is_chosen
    transaction, sector = np.nonzero(masks[:, None] >> np.arange(_SECTORS, dtype=np.uint8) & 1)
    sectors = piece.transactions["line"][transaction].astype(np.int64) * _SECTORS + sector
    different, first = np.unique(sectors, return_index=True)
    return different, transaction[first]


def _shift(own: NDArray[np.int64], other: NDArray[np.int64]) -> int | None:
    """The bytes by which most of one block's sectors move, to be another's."""
    if not len(other):
        return None
    shifts = {int(other[0] - own[0]), int(other[-1] - own[-1])}
    return next((n * SECTOR for n in shifts if np.isin(own + n, other).mean() > 0.5), None)


def extents(pieces: Sequence[Piece], buffers: Sequence[Buffer]) -> dict[Buffer, float]:
    """The stretch of each that a launch uses. A few blocks span only so much of it."""
    lines = np.unique(np.concatenate([piece.transactions["line"] for piece in pieces]))
    addresses, found = GLOBAL_BASE + LINE * lines.astype(np.int64), {}
    margin = (len(pieces) + 1) / max(len(pieces) - 1, 1)
    for buffer in buffers:
        first, end = np.searchsorted(addresses, [buffer.address, buffer.address + buffer.size])
        if first < end:
            span = int(addresses[end - 1] + LINE - addresses[first]) * margin
            found[buffer] = min(span, buffer.size) if len(pieces) >= _ENOUGH else buffer.size
    return found


def measure(
    piece: Piece,
    turns: NDArray[np.float64],
    beside: Sequence[Piece | None],
    extents: Mapping[Buffer, float],
) -> Iterator[Footprint]:
    for writes in (False, True):
        sectors, first = _touched(piece, writes)
        others = [_touched(each, writes)[0] if each else sectors[:0] for each in beside]
        fresh = [np.isin(sectors, each, assume_unique=True, invert=True) for each in others]
        nearest = next((each for each in others if len(each)), sectors[:0])
        for buffer, extent in extents.items():
            start = (buffer.address - GLOBAL_BASE) // SECTOR
            ends = start, start - (-buffer.size // SECTOR)
            own = slice(*np.searchsorted(sectors, ends))
            if own.start < own.stop:
                x, y, z = (float(each[own].mean()) for each in fresh)
                size = min(SECTOR * float(turns[first[own]].sum()), buffer.size)
                shift = _shift(sectors[own], nearest[slice(*np.searchsorted(nearest, ends))])
                is_swept = shift is not None and abs(shift) <= max(size, _BESIDE)
                yield Footprint(
                    buffer, writes, size, max(extent, size), (x, y, z), shift is None, is_swept
                )


def mark_common(pieces: Sequence[Piece]) -> None:
    """A sample may be timed several times over, with all other lines moved on."""
    lines = [np.unique(piece.transactions["line"]) for piece in pieces]
    busy = sum(len(each) > 0 for each in lines)
    different, counts = np.unique(np.concatenate(lines), return_counts=True)
    common = different[counts >= max(busy, 2)]
    for piece in pieces if len(common) else ():
        piece.transactions["is_common"] = np.isin(piece.transactions["line"], common)
