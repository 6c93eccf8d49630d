"""C's types, as on x86-64 Linux: char is signed, int has 32 bits, and long and pointers 64."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Number:
    spelling: str
    size: int
    kind: Literal["integer", "real", "complex"]
    unsigned: bool = False

    @property
    def limits(self) -> tuple[int, int]:
        """The least and greatest value of an integer type."""
        if self.spelling == "_Bool":
            return 0, 1
        count = 256**self.size
        return (0, count - 1) if self.unsigned else (-count // 2, count // 2 - 1)

    def wrap(self, number: int) -> int:
        """What a conversion to this integer type makes of a number."""
        least, most = self.limits
        return int(number != 0) if most == 1 else (number - least) % (most - least + 1) + least


@dataclass(frozen=True)
class ArrayOf:
    item: Type
    count: int | None


@dataclass(frozen=True)
class PointerTo:
    item: Type


@dataclass(frozen=True)
class Struct:
    spelling: str
    fields: tuple[tuple[str, Type], ...]
    packing: int | None = 16  # the most that a member is aligned to; None if that is not known


@dataclass(frozen=True)
class Other:
    """void, a union, a function...: harmless until the mapped code computes with it."""

    spelling: str


Type = Number | ArrayOf | PointerTo | Struct | Other
Path = tuple[str, ...]  # the members that lead from a variable to numbers

VOID = Other("void")
INT = Number("int", 4, "integer")
UNSIGNED = Number("unsigned int", 4, "integer", unsigned=True)
LONG = Number("long", 8, "integer")
SIZE = Number("unsigned long", 8, "integer", unsigned=True)
HALF = Number("_Float16", 2, "real")  # it is computed in float
FLOAT = Number("float", 4, "real")
DOUBLE = Number("double", 8, "real")


def complex_of(real: Number) -> Number:
    return Number(f"{real.spelling} _Complex", 2 * real.size, "complex")


def real_of(number: Number) -> Number:
    if number.kind != "complex":
        return number
    return FLOAT if number.size == 8 else DOUBLE


def basic_type(words: Sequence[str]) -> Type:
    """The type that keywords such as `unsigned short` name."""
    if "void" in words:
        return VOID
    if "double" in words and "long" in words:
        return Other("long double")
    if "_Float16" in words:
        return HALF
    if {"float", "double", "_Complex"} & set(words):
        real = FLOAT if "float" in words else DOUBLE
        return complex_of(real) if "_Complex" in words else real
    if "_Bool" in words:
        return Number("_Bool", 1, "integer", unsigned=True)
    sizes = {"char": 1, "short": 2, "long": 8}
    name = next((word for word in words if word in sizes), "int")
    unsigned = "unsigned" in words
    prefix = "unsigned " if unsigned else "signed " if name == "char" else ""
    return Number(prefix + name, sizes.get(name, 4), "integer", unsigned)


def common_type(a: Number, b: Number) -> Number:
    """C's usual arithmetic conversions."""
    if a.kind == b.kind == "integer":
        return max((INT, a, b), key=lambda number: (number.size, number.unsigned))
    reals = [real_of(number) for number in (a, b) if number.kind != "integer"]
    real = DOUBLE if DOUBLE in reals else FLOAT
    return complex_of(real) if "complex" in (a.kind, b.kind) else real


def dimensions(ctype: Type) -> tuple[int | None, ...]:
    return (ctype.count, *dimensions(ctype.item)) if isinstance(ctype, ArrayOf) else ()


def innermost(ctype: Type) -> Type:
    return innermost(ctype.item) if isinstance(ctype, ArrayOf) else ctype


def units(ctype: Type) -> int:
    """How many numbers or structs it holds. Offsets are counted in these."""
    return math.prod(count or 1 for count in dimensions(ctype))


def leaves(ctype: Type) -> Iterator[tuple[Path, Type, tuple[int | None, ...]]]:
    """Each member that is not a struct, as an array of its own: its path, type and dimensions."""
    item = innermost(ctype)
    if not isinstance(item, Struct):
        yield (), item, dimensions(ctype)
        return
    for name, member in item.fields:
        for path, leaf, inner in leaves(member):
            yield (name, *path), leaf, dimensions(ctype) + inner


def layout(ctype: Type) -> tuple[int, int]:
    """Its size, with padding, and its alignment. Raises ValueError."""
    match ctype:
        case Number():
            return ctype.size, real_of(ctype).size
        case PointerTo():
            return 8, 8
        case Other("long double" | "void"):
            return (1, 1) if ctype == VOID else (16, 16)
        case ArrayOf(item, count) if count is not None:
            size, alignment = layout(item)
            return count * size, alignment
        case Struct(_, fields, packing) if packing:
            end, widest = 0, 1
            for _, member in fields:
                if isinstance(member, ArrayOf) and member.count is None:
                    member = ArrayOf(member.item, 0)
                size, alignment = layout(member)
                alignment = min(alignment, packing)
                end, widest = end + -end % alignment + size, max(widest, alignment)
            return end + -end % widest, widest
        case Struct(spelling):
            raise ValueError(f"the size of {spelling} depends on attributes of alignment")
    what = "an array with no length" if isinstance(ctype, ArrayOf) else ctype.spelling
    raise ValueError(f"the size of {what} is not known")


def declaration(ctype: Type, name: str) -> str:
    """C that declares `name`."""
    if isinstance(ctype, ArrayOf):
        return declaration(ctype.item, f"{name}[{ctype.count or ''}]")
    if isinstance(ctype, PointerTo):
        return declaration(ctype.item, f"(*{name})")
    return f"{ctype.spelling} {name}"
