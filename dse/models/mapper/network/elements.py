"""How elements are kept in memory, and the C types that they are computed in."""

from __future__ import annotations

from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

from dse.models.mapper.network.tensors import Dtype, Unsupported, is_real

BFLOAT16, FLOAT8 = np.dtype(ml_dtypes.bfloat16), np.dtype(ml_dtypes.float8_e5m2)
_INTEGERS = {1: "char", 2: "short", 4: "int", 8: "long"}
_UNARY = "exp log log1p sqrt tanh erf sin cos tan asin acos atan sinh cosh asinh acosh atanh"
_MATH = {1: f"{_UNARY} fabs floor ceil rint", 2: "pow fmod fmax fmin"}

# A bfloat16 is the top half of a float, and a float8 (E5M2) the top half of a _Float16.
_CONVERSIONS = {
    "bfloat16": """\
static inline float dse_from_bfloat16(unsigned short bits) {
    return (union { unsigned bits; float real; }){(unsigned)bits << 16}.real;
}
static inline unsigned short dse_to_bfloat16(float real) {
    unsigned bits = (union { float real; unsigned bits; }){real}.bits;
    return real != real ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}
""",
    "float8": """\
static inline float dse_from_float8(unsigned char bits) {
    return (union { unsigned short bits; _Float16 real; }){bits << 8}.real;
}
static inline unsigned char dse_to_float8(float real) {
    unsigned short bits = (union { _Float16 real; unsigned short bits; }){real}.bits;
    return real != real ? 0x7e : (bits + 0x7f + (bits >> 8 & 1)) >> 8;
}
""",
}
_PROTOTYPES = "".join(
    f"{ctype} {name}{suffix}({', '.join([ctype] * count)});\n"
    for count, names in _MATH.items()
    for name in names.split()
    for ctype, suffix in (("float", "f"), ("double", ""))
)


class Storage(NamedTuple):
    dtype: np.dtype[Any]
    ctype: str
    load: str = "{0}"  # C, from an element to the type that it is computed in
    store: str = "{0}"


_NARROW = {
    np.dtype("float16"): ("_Float16", "(float){0}", "{0}"),
    BFLOAT16: ("unsigned short", "dse_from_bfloat16({0})", "dse_to_bfloat16({0})"),
    FLOAT8: ("unsigned char", "dse_from_float8({0})", "dse_to_float8({0})"),
}


def support_for(code: str) -> str:
    """The declarations that some C needs."""
    return _PROTOTYPES + "".join(text for name, text in _CONVERSIONS.items() if f"_{name}(" in code)


def computed_in(dtype: Dtype) -> str:
    if dtype in _NARROW or dtype.name in ("float32", "float64"):
        return "double" if dtype.itemsize == 8 else "float"
    if dtype.kind not in "biu":
        raise Unsupported(f"elements of type {dtype.name} are not supported")
    sign = "unsigned " if dtype.kind == "u" else "signed " if dtype.itemsize == 1 else ""
    return "_Bool" if dtype.kind == "b" else sign + _INTEGERS[dtype.itemsize]


def storage_of(dtype: Dtype, bits: int | None) -> Storage:
    """With `bits`, real numbers take that many, whatever the file says."""
    if bits and is_real(dtype) and bits != 8 * dtype.itemsize:
        dtype = {8: FLOAT8, 16: np.dtype("float16"), 32: np.dtype("float32")}[bits]
    if dtype in _NARROW:
        return Storage(dtype, *_NARROW[dtype])
    return Storage(dtype, computed_in(dtype))
