"""A program as the mapper sees it: arrays, and statements whose instances form polyhedra."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import islpy as isl

SET = isl.dim_type.set
IN = isl.dim_type.in_
OUT = isl.dim_type.out
PARAM = isl.dim_type.param
DIV = isl.dim_type.div

# What isl's C expressions need.
INDEX_MACROS = """\
#define dse_min(a, b) ((a) < (b) ? (a) : (b))
#define dse_max(a, b) ((a) > (b) ? (a) : (b))
#define dse_floord(n, d) ((n) < 0 ? -((-(n) + (d) - 1) / (d)) : (n) / (d))
"""


@dataclass(frozen=True)
class Array:
    """Storage in global memory. A scalar has the shape (1,)."""

    name: str
    ctype: str
    element_size: int
    shape: tuple[int, ...]
    given: bool  # it has values before the program runs
    kept: bool  # its values matter after the program has run
    expanded: int = 0  # leading dimensions that only tell iterations' copies apart
    local: bool = False  # a scalar, or declared in a loop: expanded without the 3.0 techniques
    initial: tuple[
        str, ...
    ] = ()  # C constants, if the source gives its first values; the rest are 0
    constant: bool = False  # weights: it is only read, and is the same in every frame

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def number_size(self) -> int:
        """The bytes of an element, or of each half of a complex one."""
        return self.element_size // (2 if "_Complex" in self.ctype else 1)


@dataclass(frozen=True)
class Access:
    """An element, or for an opaque call the box of `extents` elements that starts there."""

    array: str
    subscripts: tuple[isl.Aff, ...]
    extents: tuple[int, ...]
    reads: bool
    writes: bool
    by_address: bool = False  # an opaque function gets a pointer to it

    def relation(self, domain: isl.Set) -> isl.Map:
        """From each instance in `domain` to the elements that it touches."""
        result = isl.Map.from_domain(domain)
        for subscript, extent in zip(self.subscripts, self.extents, strict=True):
            column = isl.Map.from_aff(subscript)
            if extent > 1:
                column = column.apply_range(isl.Map(f"{{ [a] -> [b] : a <= b < a + {extent} }}"))
            result = result.flat_range_product(column)
        return result.set_tuple_name(OUT, self.array)


@dataclass(frozen=True)
class Statement:
    """An assignment or an opaque call, inside loops whose iterators i0, i1... count upwards."""

    name: str
    where: str  # file:line
    function: str
    domain: isl.Set
    position: tuple[int, ...]  # its place among its siblings at each depth, outermost first
    accesses: tuple[Access, ...]
    text: str  # C, in which @n@ stands for access n
    flops: int  # for each instance
    opaque: str = ""  # the function that it calls

    @property
    def depth(self) -> int:
        return len(self.position) - 1

    def shared_loops(self, other: Statement) -> int:
        """How many loops enclose both."""
        most = min(self.depth, other.depth)
        return next((d for d in range(most) if self.position[d] != other.position[d]), most)

    def order(self, length: int, sign: int = 1) -> isl.Map:
        """When its instances run in the source, as vectors for `length` loops; -1 reverses it."""
        times = [str(self.position[0])]
        for d in range(length):
            times += [f"i{d}", str(self.position[d + 1])] if d < self.depth else ["0", "0"]
        iterators = ", ".join(f"i{d}" for d in range(self.depth))
        vector = ", ".join(f"{sign}*{time}" for time in times)
        return isl.Map(f"{{ {self.name}[{iterators}] -> [{vector}] }}")

    def spelled(self, spell: Callable[[int], str]) -> str:
        """Its C text, with `spell(n)` in place of access n."""
        return re.sub(r"@(\d+)@", lambda match: spell(int(match[1])), self.text)


@dataclass(frozen=True)
class Program:
    """One frame of work. It is run again and again, each time on new inputs."""

    name: str
    arrays: Mapping[str, Array]
    statements: tuple[Statement, ...]
    support: str  # C: the types, prototypes and opaque functions that statements mention
    # C, after `support`: `void dse_reference(void **data)` runs the source's own text on the
    # arrays named in `interface`, in that order.
    reference: str
    interface: tuple[str, ...]
    notes: tuple[str, ...] = ()
    # A network: each array is written by nests of its own, and all are needed. So there is nothing
    # to expand or remove, but there may be hundreds of nests.
    layered: bool = False
    reordered: bool = False  # its reductions were split, so results may differ by rounding


def c_text(value: isl.PwAff) -> str:
    """A C expression for a function of parameters, which is valid on the function's domain."""
    build = isl.AstBuild.from_context(value.domain().params())
    return with_index_macros(build.expr_from_pw_aff(value).to_C_str())


def with_index_macros(text: str) -> str:
    """isl's C, using INDEX_MACROS so that a user's own `min` is left alone."""
    return re.sub(r"\b(min|max|floord)\(", r"dse_\1(", text)


def span(value: isl.Aff, domain: isl.Set) -> tuple[int, int]:
    """The least and greatest values on a bounded set that is not empty."""
    return domain.min_val(value).to_python(), domain.max_val(value).to_python()


def iterator(domain: isl.Set, index: int) -> isl.Aff:
    """The function that picks one coordinate of `domain`."""
    return isl.Aff.var_on_domain(isl.LocalSpace.from_space(domain.get_space()), SET, index)


def constant(domain: isl.Set, value: int) -> isl.Aff:
    zero = isl.Aff.zero_on_domain(isl.LocalSpace.from_space(domain.get_space()))
    return zero.set_constant_val(isl.Val(str(value)))


def renamed(function: isl.Aff, name: str) -> isl.Aff:
    """The same function of the instances of the statement `name`."""
    return function.set_tuple_id(IN, isl.Set(f"{{ {name}[] }}").get_tuple_id())
