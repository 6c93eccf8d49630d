"""Converting a host file's values to a kernel's C types."""

import numbers
from collections.abc import Mapping
from typing import Any, cast

import numpy as np

from dse.errors import InputError, suggestion
from dse.models.simt.compiler.program import Type
from dse.models.simt.host.arrays import DeviceArray

_CODES = {"int": "i", "unsigned": "u", "bool": "u", "float": "f", "pointer": "u"}
# The types that are all that a PTX file tells of a parameter.
_PTX_ADDRESSES, _PTX_BITS = ("u64", "b64"), ("b16", "b32", "b64")


def numpy_type(kind: Type) -> np.dtype[Any]:
    """The dtype with a C type's layout. A pointer is an unsigned integer."""
    if kind.kind == "array" and kind.element and kind.element.size:
        return np.dtype((numpy_type(kind.element), (kind.size // kind.element.size,)))
    if kind.kind == "struct" and kind.members:
        layout: Any = {
            "names": [member.name or f"_{n}" for n, member in enumerate(kind.members)],
            "formats": [numpy_type(member.type) for member in kind.members],
            "offsets": [member.offset for member in kind.members],
            "itemsize": kind.size,
        }
        return cast(np.dtype[Any], np.dtype(layout))
    return np.dtype(f"{_CODES.get(kind.kind, 'V')}{kind.size}")


def _scalars(kind: Type) -> set[tuple[bool, int]]:
    """Whether each kind of number in a type is a float, and its size."""
    if kind.kind == "array" and kind.element:
        return _scalars(kind.element)
    if kind.kind == "struct":
        return set().union(*(_scalars(member.type) for member in kind.members))
    return {(kind.kind == "float", kind.size)}


def check_elements(array: DeviceArray, element: Type | None, what: str) -> None:
    """Refuse an array whose bytes the kernel would read as other numbers. Bytes fit any type."""
    dtype = array.dtype
    if element is None or element.size <= 1 or dtype == np.uint8 or dtype.kind == "c":
        return
    if dtype.kind == "V":
        fits = element.kind != "struct" or dtype.itemsize == element.size
    else:
        fits = element.kind == "opaque" or (dtype.kind == "f", dtype.itemsize) in _scalars(element)
    if not fits:
        raise InputError(
            f"{what} points to {element.name} ({element.size} bytes), and was given an array of"
            f" {dtype} ({dtype.itemsize} bytes); convert it, or pass its bytes as uint8"
        )


def _number(value: Any, kind: Type, what: str) -> bytes:
    value = value[()] if isinstance(value, np.ndarray) and value.ndim == 0 else value
    if not isinstance(value, numbers.Real | np.bool_):
        raise InputError(f"{what} is a {kind.name}, and was given {_described(value)}")
    if kind.name in _PTX_BITS and not isinstance(value, numbers.Integral | np.bool_):
        if not isinstance(value, np.floating) or value.itemsize != kind.size:
            raise InputError(
                f"{what} is a .{kind.name}, which may be a float or an integer;"
                f" pass np.float{8 * kind.size}({value}), or an int"
            )
        return value.tobytes()
    if kind.kind == "float":
        return np.array(value, numpy_type(kind)).tobytes()
    if kind.kind == "bool":
        return bytes([bool(value)])
    bits, number = 8 * kind.size, float(value)
    high = 1 << bits - (kind.kind == "int")
    if not number.is_integer() or not -(1 << bits - 1) <= int(value) < high:  # type: ignore[arg-type]
        raise InputError(f"{what} is a {kind.name}, which cannot hold {value}")
    return (int(value) % (1 << bits)).to_bytes(kind.size, "little")  # type: ignore[arg-type]


def _described(value: object) -> str:
    if isinstance(value, DeviceArray):
        return "a device array"
    return "a NumPy array" if isinstance(value, np.ndarray) else repr(value)


def _pointer(value: object, kind: Type, what: str) -> bytes:
    if isinstance(value, DeviceArray):
        check_elements(value, kind.element, what)
        return value.address.to_bytes(kind.size, "little")
    if value is None:
        return bytes(kind.size)
    raise InputError(f"{what} is a pointer, and was given {_described(value)}; use gpu.array(...)")


def _parts(value: Any, kind: Type, what: str) -> list[tuple[int, Any, Type, str]]:
    """The offset, value, type and name of each part of a struct or an array."""
    if kind.kind == "array" and kind.element:
        slots = [(n * kind.element.size, kind.element, f"{what}[{n}]") for n in range(kind.count)]
    else:
        slots = [(member.offset, member.type, f"{what}.{member.name}") for member in kind.members]
    if isinstance(value, Mapping):
        names = [member.name for member in kind.members]
        for name in value:
            if name not in names:
                raise InputError(f"{what} has no member {name}{suggestion(name, names)}")
        pairs = [
            (slot, value[name]) for slot, name in zip(slots, names, strict=False) if name in value
        ]
    else:
        listed = value.ravel() if isinstance(value, np.ndarray) else value
        if len(slots) == 1 and isinstance(value, numbers.Real):  # as for a __half
            listed = [value]
        if not isinstance(listed, tuple | list | np.ndarray) or len(listed) != len(slots):
            raise InputError(
                f"{what} is a {kind.name} of {len(slots)} values, and was given {_described(value)}"
            )
        pairs = list(zip(slots, listed, strict=True))
    return [(offset, part, inner, name) for (offset, inner, name), part in pairs]


def pack(value: Any, kind: Type, what: str) -> bytes:
    """`value` as the bytes of a `kind`.

    A struct may be a dict, whose missing members are zero, a tuple or a NumPy record.
    Anything may be given as its bytes.
    """
    is_address = kind.name in _PTX_ADDRESSES and isinstance(value, DeviceArray | None)
    if is_address or (kind.kind == "pointer" and not isinstance(value, bytes)):
        return _pointer(value, kind, what)
    if kind.kind in _CODES and not isinstance(value, bytes):
        return _number(value, kind, what)
    is_record = isinstance(value, np.ndarray | np.void) and value.dtype.kind == "V"
    if is_record or isinstance(value, bytes) or kind.kind == "opaque":
        raw = value if isinstance(value, bytes) else np.asarray(value).tobytes()
        if len(raw) != kind.size:
            raise InputError(f"{what} is a {kind.name} of {kind.size} bytes, not {len(raw)}")
        return raw
    packed = bytearray(kind.size)
    for offset, part, inner, name in _parts(value, kind, what):
        packed[offset : offset + inner.size] = pack(part, inner, name)
    return bytes(packed)
