"""The arithmetic that is done a lane at a time."""

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros

from dse.models.jit import Record, Records, count_bits, i64, lowest_bit, step
from dse.models.simt.ptx.executor import numbers
from dse.models.simt.ptx.executor.numbers import extend
from dse.models.simt.ptx.executor.state import cell
from dse.models.simt.ptx.micro import Op, Type

_WORD = 0xFFFF_FFFF


@step
def _ones(count: int) -> int:
    return -1 if count >= 64 else (1 << count) - 1


@step
def _high_product(x: int, y: int, is_signed: bool) -> int:
    a, b, c, d = x >> 32 & _WORD, x & _WORD, y >> 32 & _WORD, y & _WORD
    middle = (b * d >> 32 & _WORD) + (a * d & _WORD) + (b * c & _WORD)
    high = a * c + (a * d >> 32 & _WORD) + (b * c >> 32 & _WORD) + (middle >> 32)
    return high - (y if is_signed and x < 0 else 0) - (x if is_signed and y < 0 else 0)


@step
def _quotient(x: int, y: int, is_signed: bool) -> int:
    if y == 0:
        return -1
    size = i64(np.uint64(abs(x) if is_signed else x) // np.uint64(abs(y) if is_signed else y))
    return -size if is_signed and (x < 0) != (y < 0) else size


@step
def _field(x: int, start: int, length: int, width: int, is_signed: bool) -> int:
    length = min(length, max(width - start, 1))
    field = (x >> min(start, 63)) & _ones(length) if is_signed or start < width else 0
    is_negative = is_signed and length > 0 and field >> length - 1 & 1
    return field | ~_ones(length) if is_negative else field


@step
def _permuted(a: int, b: int, selectors: int) -> int:
    both, result = a & _WORD | b << 32, 0
    for place in range(4):
        choice = selectors >> 4 * place
        byte = both >> 8 * (choice & 7) & 255
        result |= (255 * (byte >> 7) if choice & 8 else byte) << 8 * place
    return result


@step
def _integer(micro: Record, a: int, b: int, c: int, e: int) -> int:
    op, kind = micro.op, i64(micro.type)
    x, y, width, is_signed = extend(a, kind), extend(b, kind), 8 << (kind >> 1), kind & 1 != 0
    result = 0
    if op == Op.MUL_HIGH:
        result = _high_product(x, y, is_signed)
    elif op == Op.DIV or op == Op.REM:
        result = _quotient(x, y, is_signed)
        result = result if op == Op.DIV else x - result * y
    elif op == Op.POPC:
        result = count_bits(x)
    elif op == Op.CLZ:
        result = i64(leading_zeros(x & _ones(width))) - (64 - width)
    elif op == Op.BREV:
        for bit in range(width):
            result |= (x >> bit & 1) << width - 1 - bit
    elif op == Op.BFE:
        result = _field(x, b & 255, c & 255, width, is_signed)
    elif op == Op.BFI:
        field = _ones(e & 255) << (c & 63) if c & 255 < 64 else 0
        result = b & ~field | a << (c & 63) & field
    elif op == Op.PRMT:
        result = _permuted(a, b, c)
    elif op == Op.LOP3:
        for row in range(8):
            term = (a if row & 4 else ~a) & (b if row & 2 else ~b) & (c if row & 1 else ~c)
            result |= term if e >> row & 1 else 0
    elif op == Op.FUNNEL:
        result = (a & _WORD | b << 32) >> (32 - (c & 63) if micro.mode else c & 63)
    else:
        wide = Type.U8.value if micro.length == 4 else Type.U16.value
        for part in range(micro.length):
            left = extend(a >> part * 32 // micro.length, wide + is_signed)
            result += left * extend(b >> 8 * part, i64(micro.source) & 1)
        result += c
    return result


@step
def execute(micro: Record, warp: Record, rows: Records, mask: int) -> None:
    while mask:
        lane = lowest_bit(mask)
        mask &= mask - 1
        a, b = rows[cell(warp, micro.a, lane)], rows[cell(warp, micro.b, lane)]
        c, e = rows[cell(warp, micro.c, lane)], rows[cell(warp, micro.e, lane)]
        is_float = micro.op <= Op.SPECIAL
        result = numbers.evaluate(micro, a, b, c) if is_float else _integer(micro, a, b, c, e)
        rows[cell(warp, micro.d, lane)] = result
