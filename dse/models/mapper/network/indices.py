"""Subscripts: sums of loop iterators, whose ranges are known.

A reshape divides subscripts. Where a loop can be split in two so that the division comes out
exactly, `Split` asks for that: `i // 64` and `i % 64` are not affine, but `h` and `d` are.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Iterator:
    """It counts from 0."""

    depth: int
    extent: int
    origin: tuple[int, int]  # which of the nest's ranges it walks, and which factor of that

    @property
    def span(self) -> tuple[int, int]:
        return 0, self.extent - 1

    def text(self, *, in_c: bool) -> str:
        return f"i{self.depth}"


@dataclass(frozen=True)
class Quotient:
    top: Index
    divisor: int

    @property
    def span(self) -> tuple[int, int]:
        low, high = self.top.span
        return low // self.divisor, high // self.divisor

    def text(self, *, in_c: bool) -> str:
        top = self.top.text(in_c=in_c)
        return f"dse_floord({top}, {self.divisor})" if in_c else f"floor(({top})/{self.divisor})"


Term = tuple[Iterator | Quotient, int]


class Split(Exception):
    """Build the nest again, with this iterator as two, of which the inner counts to `inner`."""

    def __init__(self, iterator: Iterator, inner: int) -> None:
        self.iterator, self.inner = iterator, inner


@dataclass(frozen=True)
class Index:
    terms: tuple[Term, ...] = ()
    constant: int = 0

    @staticmethod
    def of(terms: Iterable[Term], constant: int = 0) -> Index:
        weights = Counter[Iterator | Quotient]()
        for atom, weight in terms:
            weights[atom] += weight
        kept = [term for term in weights.items() if term[1]]
        return Index(tuple(sorted(kept, key=lambda term: term[0].text(in_c=True))), constant)

    @property
    def span(self) -> tuple[int, int]:
        ends = [sorted(weight * end for end in atom.span) for atom, weight in self.terms]
        low, high = (self.constant + sum(end[side] for end in ends) for side in (0, 1))
        return low, high

    def text(self, *, in_c: bool) -> str:
        """For C, or else for isl."""
        parts = [
            atom.text(in_c=in_c) if weight == 1 else f"{weight} * {atom.text(in_c=in_c)}"
            for atom, weight in self.terms
        ]
        parts += [str(self.constant)] if self.constant or not parts else []
        return " + ".join(parts).replace("+ -", "- ")

    def __add__(self, other: Index | int) -> Index:
        if isinstance(other, int):
            return Index(self.terms, self.constant + other)
        return Index.of((*self.terms, *other.terms), self.constant + other.constant)

    def __sub__(self, other: Index | int) -> Index:
        return self + other * -1

    def __mul__(self, factor: int) -> Index:
        terms = tuple((atom, weight * factor) for atom, weight in self.terms if factor)
        return Index(terms, self.constant * factor)

    def __floordiv__(self, divisor: int) -> Index:
        whole = Index(tuple((a, w // divisor) for a, w in self.terms if w % divisor == 0))
        rest = self - whole * divisor
        low, high = rest.span
        if low // divisor == high // divisor:
            return whole + low // divisor
        for atom, weight in rest.terms:
            inner = divisor // abs(weight)
            divides = isinstance(atom, Iterator) and divisor % weight == 0
            if (
                isinstance(atom, Iterator)
                and divides
                and atom.extent % inner == 0 < atom.extent - inner
            ):
                raise Split(atom, inner)
        return whole + Index(((Quotient(rest, divisor), 1),))

    def __mod__(self, divisor: int) -> Index:
        return self - self // divisor * divisor


Place = tuple[Index, ...]  # a subscript for each dimension
ZERO = Index()


def flattened(place: Sequence[Index], shape: Sequence[int]) -> Index:
    """The offset of an element, in row-major order."""
    offset = ZERO
    for index, length in zip(place, shape, strict=True):
        offset = offset * length + index
    return offset


def unflattened(offset: Index, shape: Sequence[int]) -> Place:
    place = []
    for length in reversed(shape[1:]):
        place.append(offset % length)
        offset //= length
    return (offset, *reversed(place))[: len(shape)]


def reshaped(place: Place, shape: Sequence[int], other: Sequence[int]) -> Place:
    """The same element in another shape. Only dimensions that merge or split are mixed."""
    found: list[Index] = []
    first, covered = 0, 1
    for end, length in enumerate(shape, 1):
        covered *= length
        stop, product = len(found), 1
        while product < covered:
            product, stop = product * other[stop], stop + 1
        if product == covered:
            offset = flattened(place[first:end], shape[first:end])
            found += unflattened(offset, other[len(found) : stop])
            first, covered = end, 1
    return (*found, *[ZERO] * (len(other) - len(found)))
