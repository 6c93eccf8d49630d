"""Turns a warp's addresses into transactions, and into passes through a memory's banks."""

import numpy as np

from dse.models.jit import Record, Records, i64, lowest_bit, step, unsigned
from dse.models.simt.ptx.operations import LINE, SECTOR, WARP_WIDTH

WORD = 4  # bytes of a bank
MAX_BANKS = 64
MAX_TRANSACTIONS = 8 * WARP_WIDTH - 1  # a lane's 32 bytes of stack lie in eight lines
_WHOLE_SECTOR = (1 << SECTOR) - 1
_SECTORS = LINE // SECTOR

SEGMENTS = np.dtype(
    [
        ("count", np.int64),
        ("start", np.int64, (MAX_TRANSACTIONS,)),  # in rising order
        ("touched", np.int64, (MAX_TRANSACTIONS, _SECTORS)),  # a bit a byte, by sector
        ("depths", np.uint8, (MAX_BANKS,)),
        ("words", np.int64, (MAX_BANKS, WARP_WIDTH)),  # the different ones that a bank must give
    ],
    align=True,
)


@step
def add(segments: Record, address: int, size: int, width: int, exclusive: bool) -> None:
    """Add a lane's bytes, which lie in one sector. With `exclusive`, two on a byte go apart."""
    start, sector = address & -width, address >> 5 & _SECTORS - 1
    bits = ((1 << size) - 1) << (address & SECTOR - 1)
    index = segments.count - 1
    if index >= 0 and segments.start[index] < start:
        index = -1
    while index >= 0 and (
        segments.start[index] != start or (exclusive and segments.touched[index, sector] & bits)
    ):
        index -= 1
    if index < 0:
        if segments.count == MAX_TRANSACTIONS:
            return
        index = _insert(segments, start)
    segments.touched[index, sector] |= bits


@step
def _insert(segments: Record, start: int) -> int:
    index = int(segments.count)
    segments.count += 1
    while index and segments.start[index - 1] > start:
        segments.start[index] = segments.start[index - 1]
        for sector in range(_SECTORS):
            segments.touched[index, sector] = segments.touched[index - 1, sector]
        index -= 1
    segments.start[index] = start
    for sector in range(_SECTORS):
        segments.touched[index, sector] = 0
    return index


@step
def describe(segments: Record, index: int, transaction: Record, sectored: bool) -> None:
    """Without sectors, it moves the aligned line, half or quarter that holds all its bytes."""
    used = whole = 0
    for sector in range(_SECTORS):
        used |= (segments.touched[index, sector] != 0) << sector
        whole |= (segments.touched[index, sector] == _WHOLE_SECTOR) << sector
    transaction.line = segments.start[index] // LINE
    transaction.sectors = 15 if used & 3 and used & 12 and not sectored else used
    transaction.whole = whole


@step
def bank_passes(
    segments: Record, rows: Records, first: int, mask: int, size: int, banks: int, merges: bool
) -> int:
    """The most words that one bank has to give, for the lanes' addresses from `rows[first]` on.

    If it `merges`, lanes that want one word share it.
    """
    span = max(size // WORD, 1)  # an aligned vector's banks all fare as its first does
    groups, shift, most = max(banks // span, 1), lowest_bit(span * WORD), 1
    for bank in range(groups):
        segments.depths[bank] = 0
    while mask:
        word = rows[np.uint64(first + lowest_bit(mask))] >> shift
        mask &= mask - 1
        bank = unsigned(word % groups if groups & groups - 1 else word & groups - 1)
        depth = index = i64(segments.depths[bank])
        while merges and index and segments.words[bank, index - 1] != word:
            index -= 1
        if not (merges and index):
            segments.words[bank, depth], segments.depths[bank] = word, depth + 1
            most = max(most, depth + 1)
    return most * max(span // banks, 1)
