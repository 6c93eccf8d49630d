"""Math functions, computed by the host's library."""

import math
from enum import IntEnum, auto

import numpy as np

from dse.models.jit import i64, step
from dse.models.simt.bits import as_bits, as_float, round_to_integer


class Special(IntEnum):
    """The functions of `math.NAME`, and of PTX's approximate instructions."""

    RINT = 0  # the first five are in Rounding's order
    TRUNC = auto()
    FLOOR = auto()
    CEIL = auto()
    ROUND = auto()
    EXP = auto()
    EXP2 = auto()
    EXP10 = auto()
    EXPM1 = auto()
    LOG = auto()
    LOG2 = auto()
    LOG10 = auto()
    LOG1P = auto()
    LOGB = auto()
    SIN = auto()
    COS = auto()
    TAN = auto()
    ASIN = auto()
    ACOS = auto()
    ATAN = auto()
    SINH = auto()
    COSH = auto()
    TANH = auto()
    ASINH = auto()
    ACOSH = auto()
    ATANH = auto()
    CBRT = auto()
    ERF = auto()
    ERFC = auto()
    LGAMMA = auto()
    TGAMMA = auto()
    RSQRT = auto()
    POW = auto()  # this and the rest take two operands
    ATAN2 = auto()
    HYPOT = auto()
    FMOD = auto()
    REMAINDER = auto()
    NEXTAFTER = auto()
    SCALB = auto()


@step
def _exponential(function: int, x: float) -> float:
    if function == Special.EXP:
        return math.exp(x)
    if function <= Special.EXP10:
        return math.pow(2.0 if function == Special.EXP2 else 10.0, x)
    if function == Special.EXPM1:
        return math.expm1(x)
    if function == Special.LOG:
        return math.log(x)
    if function == Special.LOG2:
        return math.log2(x)
    if function == Special.LOG10:
        return math.log10(x)
    if function == Special.LOG1P:
        return math.log1p(x)
    return math.frexp(x)[1] - 1.0 if 0 < abs(x) < math.inf else math.log(abs(x))


@step
def _trigonometric(function: int, x: float) -> float:
    if function <= Special.TAN:
        if function == Special.SIN:
            return math.sin(x)
        return math.cos(x) if function == Special.COS else math.tan(x)
    if function <= Special.ATAN:
        if function == Special.ASIN:
            return math.asin(x)
        return math.acos(x) if function == Special.ACOS else math.atan(x)
    if function <= Special.TANH:
        if function == Special.SINH:
            return math.sinh(x)
        return math.cosh(x) if function == Special.COSH else math.tanh(x)
    if function == Special.ASINH:
        return math.asinh(x)
    return math.acosh(x) if function == Special.ACOSH else math.atanh(x)


@step
def _remainder(x: float, y: float) -> float:
    """`x` less the nearest multiple of `y`; a tie goes to the even one."""
    y = abs(y)
    rest = float(np.fmod(abs(x), 2 * y)) if y < 2.0**1023 else abs(x)
    if 2 * rest > y:
        rest -= y
        if 2 * rest >= y:
            rest -= y
    return math.copysign(1.0, x) * rest


@step
def _binary(function: int, x: float, y: float, double: bool) -> float:
    if function == Special.POW:
        return math.pow(x, y)
    if function == Special.ATAN2:
        return math.atan2(x, y)
    if function == Special.HYPOT:
        return math.hypot(x, y)
    if function == Special.FMOD:
        return float(np.fmod(x, y))
    if function == Special.REMAINDER:
        return _remainder(x, y)
    if function == Special.SCALB:
        return math.ldexp(x, i64(min(max(y, -9999.0), 9999.0)))
    if x == y or x != x or y != y:
        return y if x == x else x
    if x == 0:
        return math.copysign(as_float(1, double), y)
    return float(as_float(as_bits(x, double) + (1 if (x < y) == (x > 0) else -1), double))


@step
def special(function: int, x: float, y: float, double: bool) -> float:
    if function <= Special.ROUND:
        return round_to_integer(x, function)
    if function <= Special.LOGB:
        return _exponential(function, x)
    if function <= Special.ATANH:
        return _trigonometric(function, x)
    if function == Special.CBRT:
        root = math.copysign(math.pow(abs(x), 1 / 3), x)
        return root - (root - x / (root * root)) / 3 if 0 < abs(x) < math.inf else x
    if function <= Special.ERFC:
        return math.erf(x) if function == Special.ERF else math.erfc(x)
    if function <= Special.TGAMMA:
        return math.lgamma(x) if function == Special.LGAMMA else math.gamma(x)
    return 1 / math.sqrt(x) if function == Special.RSQRT else _binary(function, x, y, double)
