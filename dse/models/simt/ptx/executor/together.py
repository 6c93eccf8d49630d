"""The arithmetic that is done on all of a warp's lanes at once."""

from typing import Any

from dse.models.jit import Record, i64, inlined
from dse.models.simt.ptx.executor.state import ALL_LANES
from dse.models.simt.ptx.executor.vectors import (
    Lanes,
    bits_of,
    doubles,
    every,
    fused,
    odd,
    root,
    select,
    shift_down,
    singles,
    to_double,
    to_integer,
    to_single,
)
from dse.models.simt.ptx.micro import EQUAL, GREATER, LESS, UNORDERED, Op, Type

_SIGN, _EXPONENT = 1 << 31, 0x7F80_0000  # of a single
_TOP = -(1 << 63)


@inlined
def extended(x: Lanes, kind: int) -> Lanes:
    """An integer of this type, as 64 bits."""
    spare = every(64 - (8 << (i64(kind) >> 1)))
    return (x << spare) >> spare if kind & 1 else shift_down(x << spare, spare)


@inlined
def _ordered(x: Lanes, kind: int) -> Lanes:
    """Numbers that compare, as signed ones, the way that these do."""
    return x ^ every(_TOP) if kind == Type.U64 else extended(x, kind)


@inlined
def _holds(relation: int, x: Any, y: Any) -> Lanes:
    less, equal, greater = x < y, x == y, y < x
    mask = (less if relation & LESS else 0) | (equal if relation & EQUAL else 0)
    mask |= greater if relation & GREATER else 0
    mask |= ALL_LANES & ~(less | equal | greater) if relation & UNORDERED else 0
    return select(mask, every(1), every(0))


@inlined
def _shifted(micro: Record, x: Lanes, y: Lanes) -> Lanes:
    amount = y & every(ALL_LANES)
    fits = amount < every(64)
    amount = select(fits, amount, every(63))
    if micro.op == Op.SHL:
        return select(fits, x << amount, every(0))
    if micro.type == Type.U64:
        return select(fits, shift_down(x, amount), every(0))
    return extended(x, micro.type) >> amount


@inlined
def integer(micro: Record, x: Lanes, y: Lanes, z: Lanes) -> Lanes:
    op, kind = micro.op, micro.type
    if op == Op.MOV:
        return x
    if op == Op.ADD:
        return x + y
    if op == Op.SUB:
        return x - y
    if op == Op.MAD:
        return x * y + z
    if op == Op.MAD_WIDE:
        return extended(x, kind) * extended(y, kind) + z
    if op == Op.AND:
        return x & y
    if op == Op.OR:
        return x | y
    if op == Op.XOR:
        return x ^ y
    if op <= Op.SHR:
        return _shifted(micro, x, y)
    if op <= Op.MAX:
        is_less = _ordered(x, kind) < _ordered(y, kind)
        return select(is_less if op == Op.MIN else ~is_less, x, y)
    if op == Op.EXTEND:
        return extended(extended(x, micro.source), kind)
    if op == Op.COMPARE:
        return _holds(micro.mode, _ordered(x, kind), _ordered(y, kind))
    return select(odd(z), x, y)


@inlined
def _flushed(x: Lanes) -> Lanes:
    return select((x & every(_EXPONENT)) == every(0), x & every(_SIGN), x)


@inlined
def _floating(micro: Record, x: Any, y: Any, z: Any) -> Lanes:
    op = micro.op
    if op == Op.FMA:
        return bits_of(fused(x, y, z))
    if op == Op.FADD:
        return bits_of(x + y)
    if op == Op.FSUB:
        return bits_of(x - y)
    if op == Op.FMUL:
        return bits_of(x * y)
    if op == Op.FDIV:
        return bits_of(x / y)
    if op == Op.FSQRT:
        return bits_of(root(x))
    if op == Op.FCOMPARE:
        return _holds(micro.mode, x, y)
    # A number beats NaN, and the bits decide between the two zeros.
    is_min, a, b = op == Op.FMIN, bits_of(x), bits_of(y)
    first = (x < y if is_min else y < x) | ~(y == y)
    return select(x == y, a | b if is_min else a & b, select(first, a, b))


@inlined
def _converted(micro: Record, x: Lanes) -> Lanes:
    """Every number of these types is a double, so it is rounded once."""
    if micro.source == Type.F64:
        exact = doubles(x)
    elif micro.source == Type.F32:
        exact = to_double(singles(x))
    else:
        exact = to_double(extended(x, micro.source))
    if micro.type == Type.F64:
        return bits_of(exact)
    if micro.type == Type.F32:
        return bits_of(to_single(exact))
    least = -_SIGN if micro.type == Type.S32 else 0
    low, high = to_double(every(least)), to_double(every(least + ALL_LANES))
    clamped = select(low < exact, select(exact < high, exact, high), low)
    nan = _SIGN if micro.source == Type.F64 else 0  # as the PTX manual has it
    return select(exact == exact, to_integer(clamped), every(nan))


@inlined
def floating(micro: Record, x: Lanes, y: Lanes, z: Lanes) -> Lanes:
    if micro.flush and (micro.op != Op.CONVERT or micro.source == Type.F32):
        x, y, z = _flushed(x), _flushed(y), _flushed(z)
    if micro.op == Op.CONVERT:
        result = _converted(micro, x)
    elif micro.type == Type.F64:
        result = _floating(micro, doubles(x), doubles(y), doubles(z))
    else:
        result = _floating(micro, singles(x), singles(y), singles(z))
    is_single = micro.type == Type.F32 and micro.op != Op.FCOMPARE
    return _flushed(result) if micro.flush and is_single else result
