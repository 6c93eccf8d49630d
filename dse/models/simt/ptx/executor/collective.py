"""What a warp's lanes work out together: shuffles, votes, reductions and matrix products."""

from dse.models.jit import Record, Records, i64, lowest_bit, step
from dse.models.simt.ptx.executor import access, numbers
from dse.models.simt.ptx.executor.state import Scratch, cell, lanes_of, row_of, scratch
from dse.models.simt.ptx.executor.together import extended
from dse.models.simt.ptx.executor.vectors import every, load, odd, store
from dse.models.simt.ptx.micro import Op, Shuffle, Type, Vote
from dse.models.simt.ptx.operations import WARP_WIDTH

_VALUES = Scratch.VALUES.value
_A, _B, _C = range(3)


@step
def _shuffle_source(mode: int, lane: int, amount: int, limits: int) -> int:
    """The lane to read, or -1 if it is outside the lane's segment."""
    segment = limits >> 8 & 31
    bound = lane & segment | limits & 31 & ~segment
    if mode == Shuffle.UP:
        return lane - amount if lane - amount >= bound else -1
    source = lane + amount if mode == Shuffle.DOWN else lane ^ amount
    if mode == Shuffle.IDX:
        source = lane & segment | amount & ~segment
    return source if source <= bound else -1


@step
def _voted(mode: int, ayes: int, members: int) -> int:
    if mode == Vote.BALLOT:
        return ayes
    if mode == Vote.ANY:
        return i64(ayes != 0)
    return i64(ayes == members or (mode == Vote.UNI and ayes == 0))


@step
def _reduced(rows: Records, micro: Record, members: int) -> int:
    total = rows[scratch(_VALUES, lowest_bit(members) & 31)]
    members &= members - 1
    while members:
        value = rows[scratch(_VALUES, lowest_bit(members))]
        total = access.updated(i64(micro.mode), i64(micro.type), total, value, 0)
        members &= members - 1
    return i64(total)


@step
def exchange(rows: Records, pages: Records, warp: Record, micro: Record, mask: int) -> None:
    op, mode, left = micro.op, i64(micro.mode), mask
    store(rows, _VALUES, extended(lanes_of(rows, warp, micro.a), micro.type), -1)
    values = load(rows, _VALUES)
    while left:
        lane = lowest_bit(left)
        left &= left - 1
        own, b = rows[scratch(_VALUES, lane)], rows[cell(warp, micro.b, lane)]
        members = mask & b
        if op == Op.SHUFFLE:
            source = _shuffle_source(mode, lane, b & 31, rows[cell(warp, micro.c, lane)])
            result = own if source < 0 else rows[scratch(_VALUES, source)]
            rows[cell(warp, micro.e, lane)] = source >= 0
        elif op == Op.VOTE:
            result = _voted(mode, odd(values) & members, members)
        elif op == Op.MATCH:
            result = (values == every(own)) & members
            rows[cell(warp, micro.e, lane)] = result == members
            result = result if mode == Vote.ANY or result == members else 0
        elif op == Op.REDUCE:
            result = _reduced(rows, micro, members)
        else:
            result = i64(access.page_of(pages, own).space == mode)
        rows[cell(warp, micro.d, lane)] = result


@step
def _fragment(
    rows: Records, table: Records, warp: Record, matrix: Records, first: int, writes: bool
) -> int:
    """Move a matrix from its registers, or to them. Gives the table's next place."""
    kind, registers = table[first], table[first + 1]
    width = 8 << (kind >> 1) if kind <= Type.S64 else 16 if kind <= Type.BF16 else 32
    place = first + 2 + registers
    for lane in range(WARP_WIDTH):
        for register in range(registers):
            own, bits = row_of(warp, table[first + 2 + register]) * WARP_WIDTH + lane, 0
            for shift in range(0, 32, width):
                if writes:
                    value = numbers.bits_for(matrix[table[place]], 0.0, kind, 0)
                    bits |= value if width == 32 else (value & 0xFFFF) << shift
                else:
                    matrix[table[place]] = numbers.value_of(rows[own] >> shift, kind)
                place += 1
            if writes:
                rows[own] = bits
    return i64(place)


@step
def multiply(rows: Records, table: Records, machine: Record, warp: Record, micro: Record) -> None:
    """The sum is kept in doubles, so it can be a little more exact than a tensor core's."""
    m, n, k = table[micro.first], table[micro.first + 1], table[micro.first + 2]
    place, matrices = micro.first + 3, machine.matrices
    for matrix in range(3):
        place = _fragment(rows, table, warp, matrices[matrix], place, matrix < 0)
    for row in range(m):
        for inner in range(k):
            factor = matrices[_A, row * k + inner]
            for column in range(n):
                matrices[_C, row * n + column] += factor * matrices[_B, inner * n + column]
    _fragment(rows, table, warp, matrices[_C], place, m > 0)
