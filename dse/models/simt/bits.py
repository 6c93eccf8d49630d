"""The operations on bits and floats that Numba has no spelling for."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.cpython.unsafe.numbers import leading_zeros
from numba.extending import intrinsic

from dse.models.jit import i64, inlined, step
from dse.models.simt.isa import Rounding

_QUIET_SINGLE, _QUIET_DOUBLE = 0x7FC0_0000, 0x7FF8 << 48


def _fused(_context: Any, a: Any, b: Any, c: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, operands: Any) -> Any:
        kind = operands[0].type
        shape = ir.FunctionType(kind, [kind] * 3)
        return builder.call(builder.module.declare_intrinsic("llvm.fma", [kind], shape), operands)

    return a(a, b, c), generate


fused: Any = intrinsic(_fused)  # a * b + c, rounded once


def _prefetch(_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, operands: Any) -> None:
        data = context.make_array(array)(context, builder, operands[0]).data
        pointer = builder.bitcast(builder.gep(data, [operands[1]]), ir.IntType(8).as_pointer())
        read, keep, is_data = (ir.IntType(32)(flag) for flag in (0, 3, 1))
        shape = ir.FunctionType(ir.VoidType(), [pointer.type, *[read.type] * 3])
        function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=shape)
        builder.call(function, [pointer, read, keep, is_data])

    return types.void(array, index), generate


prefetch: Any = intrinsic(_prefetch)  # array[index] will be read soon; it need not exist


@inlined
def signed(value: int) -> int:
    return i64(np.int32(value))


@inlined
def last_lane(mask: int) -> int:
    return 63 - i64(leading_zeros(mask))


@inlined
def as_float(bits: int, double: bool) -> Any:
    if double:
        return np.int64(bits).view(np.float64)
    return np.float64(np.int32(bits).view(np.float32))


@inlined
def as_bits(value: float, double: bool) -> Any:
    if value != value:
        return _QUIET_DOUBLE if double else _QUIET_SINGLE
    if double:
        return np.float64(value).view(np.int64)
    return np.int64(np.float32(value).view(np.int32))


@step
def round_to_integer(x: float, rounding: int) -> float:
    if rounding == Rounding.TO_ZERO:
        return float(np.trunc(x))
    if rounding == Rounding.DOWN:
        return float(np.floor(x))
    if rounding == Rounding.UP:
        return float(np.ceil(x))
    whole = float(np.trunc(x))
    if rounding == Rounding.AWAY and abs(x - whole) == 0.5:
        return whole + math.copysign(1.0, x)
    return float(np.rint(x))
