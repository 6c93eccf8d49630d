"""Floating-point instructions. They are computed as doubles, which rounds them correctly."""

import math

import numpy as np

from dse.models.jit import Record, i64, inlined, lowest_bit, step
from dse.models.simt.bits import as_bits, as_float, fused, round_to_integer, signed
from dse.models.simt.isa import Op, Rounding
from dse.models.simt.trace import WORD


@inlined
def _value(bits: int) -> float:
    return float(as_float(bits, False))


@inlined
def _bits(value: float) -> int:
    return i64(as_bits(value, False))


@inlined
def _arithmetic(op: int, a: float, b: float, c: float) -> float:
    if op >= Op.FMADD:
        a = -a if op >= Op.FNMSUB else a
        c = -c if (op - Op.FMADD) & 1 else c
        return float(fused(np.float32(a), np.float32(b), np.float32(c)))
    if op == Op.FADD:
        return a + b
    if op == Op.FSUB:
        return a - b
    if op == Op.FMUL:
        return a * b
    return a / b if op == Op.FDIV else math.sqrt(a)


@step
def _shortfall(op: int, a: float, b: float, c: float, result: float) -> float:
    """A number with the sign of the exact result less `result`."""
    if op == Op.FDIV:
        return float(fused(-result, b, a)) * math.copysign(1.0, b)
    if op == Op.FSQRT:
        return float(fused(-result, result, a))
    if op <= Op.FSUB:
        b, c = 1.0, -b if op == Op.FSUB else b
    elif op == Op.FMUL:
        c = 0.0
    else:
        a, c = -a if op >= Op.FNMSUB else a, -c if (op - Op.FMADD) & 1 else c
    product = a * b
    total = product + c
    part = total - product  # Knuth's two-sum
    return (total - result) + (
        (product - (total - part)) + (c - part) + float(fused(a, b, -product))
    )


@step
def _directed(bits: int, shortfall: float, rounding: int) -> int:
    """The bits of a result that was rounded to nearest, as a directed mode would have them."""
    negative = bits < 0
    if not abs(shortfall) > 0 or rounding == Rounding.AWAY:
        return bits
    grew = (shortfall < 0) != negative
    outwards = rounding == (Rounding.DOWN if negative else Rounding.UP)
    if grew == outwards:
        return bits
    return bits + 1 if outwards else bits - 1


@step
def _classify(bits: int) -> int:
    value, negative = abs(_value(bits)), bits < 0
    if value != value:
        return 0x200 if bits >> 22 & 1 else 0x100
    rank = 3 if value == math.inf else 2 if value >= 2.0**-126 else 1 if value else 0
    return 1 << (3 - rank if negative else 4 + rank)


@step
def _convert(op: int, bits: int, rounding: int) -> int:
    if op <= Op.TO_UNSIGNED:
        value = round_to_integer(_value(bits), rounding)
        low, high = (-(2**31), 2**31 - 1) if op == Op.TO_INT else (0, WORD)
        return signed(low if value < low else i64(value) if value <= high else high)
    value = float(signed(bits) if op == Op.FROM_INT else bits & WORD)
    result = _bits(value)
    if rounding == Rounding.NEAREST:
        return result
    return _directed(result, value - _value(result), rounding)


@step
def _other(instruction: Record, x: int, y: int, z: int, rounding: int) -> int:
    """Any operation but arithmetic that rounds to nearest, on its operands' bits."""
    op = i64(instruction.op)
    a, b = _value(x), _value(y)
    if op >= Op.TO_INT:
        return _convert(op, x, rounding)
    if op == Op.FMV:
        return signed(x)
    if op == Op.FCLASS:
        return _classify(x)
    if op >= Op.FEQ:
        return i64(a == b if op == Op.FEQ else a < b if op == Op.FLT else a <= b)
    if op >= Op.FSGNJ:
        sign = -1 << 31
        return x & ~sign | (y if op == Op.FSGNJ else ~y if op == Op.FSGNJN else x ^ y) & sign
    if op >= Op.FMIN:
        if a != a or b != b:
            return _bits(a if b != b else b)
        return x if (a < b or (a == b and x < 0)) == (op == Op.FMIN) else y
    c = _value(z)
    value = _arithmetic(op, a, b, c)
    if value == 0 and rounding == Rounding.DOWN and (op <= Op.FSUB or op >= Op.FMADD):
        value = -_arithmetic(op, -a, -b if op <= Op.FSUB else b, -c)  # x - x is -0 then
    result = _bits(value)
    return _directed(result, _shortfall(op, a, b, c, _value(result)), rounding)


@inlined
def execute_float(warp: Record, instruction: Record) -> None:
    if instruction.rd == 0:
        return
    out, x = warp.registers[instruction.rd], warp.registers[instruction.rs1]
    y, z = warp.registers[instruction.rs2], warp.registers[instruction.rs3]
    op, left = i64(instruction.op), warp.mask
    rounding = warp.rounding if instruction.rounding == Rounding.DYNAMIC else instruction.rounding
    if op <= Op.FNMADD and rounding == Rounding.NEAREST:
        while left:
            lane = lowest_bit(left)
            a, b, c = _value(x[lane]), _value(y[lane]), _value(z[lane])
            out[lane] = _bits(_arithmetic(op, a, b, c))
            left &= left - 1
    while left:
        lane = lowest_bit(left)
        out[lane] = _other(instruction, x[lane], y[lane], z[lane], rounding)
        left &= left - 1
