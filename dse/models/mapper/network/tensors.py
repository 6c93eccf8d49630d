"""The few kinds of tensor that every operator is written with. Each says what one element is."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from dse.models.mapper.network.indices import Index, Place

Shape = tuple[int, ...]
Dtype = np.dtype[Any]
BOOL, INT32, INT64, FLOAT = map(np.dtype, ("bool", "int32", "int64", "float32"))


class Unsupported(Exception):
    """Why a node cannot be mapped. The reader adds which node it is."""


@dataclass(frozen=True, eq=False)
class Tensor:
    shape: Shape
    dtype: Dtype
    operands: tuple[Tensor, ...] = field(default=(), kw_only=True, repr=False)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def rank(self) -> int:
        return len(self.shape)


@dataclass(frozen=True, eq=False)
class Source(Tensor):
    """It is in global memory when a frame starts."""

    name: str  # in the graph
    kind: Literal["input", "weight"]
    values: tuple[float, ...] = ()  # if the graph has no name for it


@dataclass(frozen=True, eq=False)
class Formula(Tensor):
    """A function of the subscripts alone, in C. A scalar constant is one."""

    text: Callable[[Sequence[str]], str]


@dataclass(frozen=True, eq=False)
class View(Tensor):
    """Its operand's elements, in other places."""

    place: Callable[[Place], Place]
    repeats: bool = False  # some appear more than once
    skips: bool = False  # it takes every nth, so that a box around them holds others too


@dataclass(frozen=True, eq=False)
class Pointwise(Tensor):
    """A function of its operands' elements, which all have its shape."""

    template: str  # C, with {0}, {1}... for them, and {f} for the suffix of a math function
    flops: int
    widens: bool = False  # it only converts, so each reader may as well do that itself


class Term(NamedTuple):
    places: Sequence[Place]  # in each factor
    within: Sequence[tuple[Index, int]] = ()  # it counts only if 0 <= index < length, for each


@dataclass(frozen=True, eq=False)
class Reduction(Tensor):
    """It starts as its first operand. Each point of `extents` then adds a term of the others."""

    extents: Shape
    term: Callable[[Place, Place], Term]  # of the element's place, and the point
    template: str  # as in `Pointwise`; {0} is the value so far
    flops: int
    repeats: bool = True  # an element of a factor is in several terms


@dataclass(frozen=True, eq=False)
class Assembly(Tensor):
    """Its operands side by side."""

    axis: int


@dataclass(frozen=True, eq=False)
class Call(Tensor):
    """An opaque operator. It is no tensor itself, but its `Result`s are."""

    function: str
    flops: int
    results: tuple[tuple[Shape, Dtype], ...]


@dataclass(frozen=True, eq=False)
class Result(Tensor):
    number: int


def is_real(dtype: Dtype) -> bool:
    return dtype.kind not in "biu"


def in_order(outputs: Sequence[Tensor]) -> list[Tensor]:
    """All that the outputs need, each after its operands."""
    done: dict[Tensor, None] = {}
    pending = list(reversed(outputs))
    while pending:
        waiting = [each for each in pending[-1].operands if each not in done]
        if waiting:
            pending += reversed(waiting)
        else:
            done[pending.pop()] = None
    return list(done)
