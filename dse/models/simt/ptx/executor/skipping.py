"""Skips the middle of a long loop, in a dry run.

After some turns, two in a row show how far each counter moves and how many turns are left. The
counters then jump to near the end, and the next turn stands for all that were skipped.
"""

from dse.models.jit import Record, Records, i64, lowest_bit, step
from dse.models.simt.ptx.executor.numbers import extend
from dse.models.simt.ptx.executor.state import cell, lanes_of, row_of
from dse.models.simt.ptx.executor.vectors import every, odd, store

_TURNS, _MASK, _STANDS_FOR = range(3)  # the lanes of a loop's row
_MARGIN = 2  # turns before the end; its test may look a turn ahead


@step
def _turns_left(rows: Records, warp: Record, micro: Record, mask: int) -> int:
    """The fewest of any lane."""
    fewest = 1 << 40
    while mask:
        lane = lowest_bit(mask)
        mask &= mask - 1
        gap = rows[cell(warp, micro.a, lane)] - rows[cell(warp, micro.b, lane)]
        stride = extend(gap - rows[cell(warp, micro.e, lane)], micro.type)
        gap = extend(gap, micro.type)
        fewest = min(fewest, abs(gap) // abs(stride) if stride and (gap < 0) != (stride < 0) else 0)
    return i64(fewest)


@step
def turn(
    machine: Record, rows: Records, table: Records, warp: Record, micro: Record, mask: int
) -> None:
    own = row_of(warp, micro.d)
    turns, noted = cell(warp, micro.d, _TURNS), cell(warp, micro.d, _MASK)
    stands_for = cell(warp, micro.d, _STANDS_FOR)
    warp.weight /= max(rows[stands_for], 1)
    rows[stands_for] = 0
    holds = odd(lanes_of(rows, warp, micro.c))
    staying = mask & (~holds if micro.mode else holds)
    if not staying:
        store(rows, own, every(0), -1)
        return
    rows[turns] += 1
    if rows[turns] * micro.target < machine.loop_budget:
        return
    skipped = _turns_left(rows, warp, micro, staying) - _MARGIN if rows[noted] == staying else 0
    rows[noted] = staying
    gaps = lanes_of(rows, warp, micro.a) - lanes_of(rows, warp, micro.b)
    store(rows, row_of(warp, micro.e), gaps, -1)
    for index in range(micro.length):
        counter, before = table[micro.first + index], micro.e + 1 + index
        value = lanes_of(rows, warp, counter)
        if skipped > 1:
            moved = (value - lanes_of(rows, warp, before)) * every(skipped)
            store(rows, row_of(warp, counter), value + moved, staying)
        store(rows, row_of(warp, before), value, -1)
    if skipped > 1:
        rows[noted], rows[stands_for], machine.inexact = 0, skipped + 1, True
        warp.weight *= skipped + 1
