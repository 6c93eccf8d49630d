"""One lane's floating-point arithmetic, in any format and rounding. It is worked out in doubles."""

import math

import numpy as np

from dse.models.jit import Record, i64, step
from dse.models.simt.bits import as_bits, as_float, fused, round_to_integer
from dse.models.simt.isa import Rounding
from dse.models.simt.ptx.micro import EQUAL, GREATER, LESS, UNORDERED, Op, Type
from dse.models.simt.ptx.special import special


@step
def extend(bits: int, kind: int) -> int:
    spare = 64 - (8 << (i64(kind) >> 1))
    value = bits << spare >> spare
    return value if kind & 1 or not spare else value & (1 << 64 - spare) - 1


@step
def value_of(bits: int, kind: int) -> float:
    if kind <= Type.S64:
        return float(np.uint64(bits)) if kind == Type.U64 else float(extend(bits, kind))
    if kind == Type.F16:
        exponent, fraction = bits >> 10 & 31, bits & 1023
        size = (fraction + 1024 * (exponent > 0)) * (1 << max(exponent, 1)) / 2.0**25
        size = size if exponent < 31 else math.nan if fraction else math.inf
        return -size if bits & 0x8000 else size
    bits = bits << 16 if kind == Type.BF16 else bits & ~0x1FFF if kind == Type.TF32 else bits
    return float(as_float(bits, kind == Type.F64))


@step
def _rounded(value: float, error: float, kind: int, rounding: int) -> float:
    """`value + error` in this format. The error is too small for `value` to hold."""
    digits = 53 if kind == Type.F64 else 24 if kind == Type.F32 else 8 if kind == Type.BF16 else 11
    top = 1024 if kind == Type.F64 else 16 if kind == Type.F16 else 128
    if rounding == Rounding.TO_ZERO:
        rounding = Rounding.DOWN.value if value > 0 else Rounding.UP.value
    fraction, exponent = math.frexp(value)
    is_directed = rounding == Rounding.DOWN or rounding == Rounding.UP
    exponent -= abs(fraction) == 0.5 and error * fraction < 0  # just under a power of two
    place = max(exponent, 3 - top) - digits
    units = math.ldexp(value, -place)
    whole = round_to_integer(units, rounding)
    if is_directed and whole == units:
        whole += (rounding == Rounding.UP and error > 0) - (rounding == Rounding.DOWN and error < 0)
    elif error != 0 and abs(whole - units) == 0.5 and not is_directed:
        whole = units + math.copysign(0.5, error)
    result, largest = math.ldexp(whole, place), math.ldexp(2.0**digits - 1, top - digits)
    if abs(result) > largest:
        stays = is_directed and (rounding == Rounding.DOWN) == (value > 0)
        result = largest if stays else math.inf
    return math.copysign(result, value)


@step
def bits_for(value: float, error: float, kind: int, rounding: int) -> int:
    if kind <= Type.S64:
        return i64(value)
    if value != value:
        return 0x7FFF if kind <= Type.BF16 else i64(as_bits(value, kind == Type.F64))
    is_direct = kind >= Type.F32 and rounding == Rounding.NEAREST and error == 0
    if not is_direct and 0 < abs(value) < math.inf:
        value = _rounded(value, error, kind, rounding)
    bits = i64(as_bits(value, kind == Type.F64))
    if kind != Type.F16:
        return bits >> 16 if kind == Type.BF16 else bits
    size, sign = abs(value), bits >> 16 & 0x8000
    if size < 2.0**-14:
        return sign | i64(size * 2.0**24)
    return sign | min(((bits & 0x7FFF_FFFF) >> 13) - (112 << 10), 0x7C00)


@step
def _sum_error(x: float, y: float) -> float:
    """Knuth's two-sum: what rounding took from x + y."""
    total = x + y
    part = total - x
    return (x - (total - part)) + (y - part)


@step
def _exactly(op: int, x: float, y: float, z: float) -> tuple[float, float]:
    """The nearest double, and a number with the sign of what is left."""
    if op == Op.FADD or op == Op.FSUB:
        y = y if op == Op.FADD else -y
        return x + y, _sum_error(x, y)
    if op == Op.FMUL:
        return x * y, fused(x, y, -(x * y))
    if op == Op.FDIV:
        return x / y, fused(-(x / y), y, x) / y
    if op == Op.FSQRT:
        return math.sqrt(x), fused(-math.sqrt(x), math.sqrt(x), x)
    value, product = fused(x, y, z), x * y
    return value, ((product + z) - value) + (_sum_error(product, z) + fused(x, y, -product))


@step
def extreme(is_min: bool, x: float, y: float, keeps_nan: bool) -> float:
    if x != x or y != y:
        return math.nan if keeps_nan else x if x == x else y
    is_less = x < y or (x == y and math.copysign(1.0, x) < 0)
    return x if is_less == is_min else y


@step
def _to_integer(x: float, micro: Record) -> int:
    width, is_signed = 8 << (i64(micro.type) >> 1), i64(micro.type) & 1
    if x != x:
        return 1 << width - 1 if width == 64 or micro.source == Type.F64 else 0
    x, limit = round_to_integer(x, micro.mode), 2.0 ** (width - is_signed)
    if x >= limit:
        return -1 if width == 64 and not is_signed else (1 << width - is_signed) - 1
    return i64(max(x, -limit)) if is_signed else i64(np.uint64(max(x, 0.0)))


@step
def _flushed(x: float, kind: int) -> float:
    least = 2.0**-14 if kind == Type.F16 else 2.0**-126
    return math.copysign(0.0, x) if abs(x) < least and kind != Type.F64 else x


@step
def evaluate(micro: Record, a: int, b: int, c: int) -> int:
    op, kind, rounding = micro.op, i64(micro.type), i64(micro.mode)
    source = i64(micro.source) if op == Op.CONVERT else kind
    x, y, z, error = value_of(a, source), value_of(b, source), value_of(c, source), 0.0
    if micro.flush:
        x, y, z = _flushed(x, source), _flushed(y, source), _flushed(z, source)
    if op == Op.FCOMPARE:
        relation = LESS if x < y else GREATER if x > y else EQUAL if x == y else UNORDERED
        return i64(micro.mode & relation != 0)
    if op == Op.CONVERT:
        if kind <= Type.S64:
            return _to_integer(x, micro)
        value = round_to_integer(x, rounding) if micro.length else x
        if source == Type.U64 or source == Type.S64:
            high = value_of(a & ~0xFFFF_FFFF, source)
            error = _sum_error(high, float(a & 0xFFFF_FFFF))
    elif op == Op.SPECIAL:
        value, rounding = special(rounding, x, y, kind == Type.F64), 0
    elif op == Op.FMIN or op == Op.FMAX:
        value, rounding = extreme(op == Op.FMIN, x, y, rounding != 0), 0
    else:
        value, error = _exactly(op, x, y, z)
        error = error if error == error and (rounding or kind != Type.F64) else 0.0
    if micro.saturate and not 0 < value < 1:
        value, error = (1.0 if value >= 1 else 0.0), 0.0
    return bits_for(_flushed(value, kind) if micro.flush else value, error, kind, rounding)
