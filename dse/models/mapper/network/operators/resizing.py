"""Nearest and linear resizing."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from dse.models.mapper.network.algebra import (
    axis_of,
    cast,
)
from dse.models.mapper.network.indices import Index, Place
from dse.models.mapper.network.operators.node import Node, Operator
from dse.models.mapper.network.operators.products import sum_of_products
from dse.models.mapper.network.tensors import (
    FLOAT,
    Formula,
    Tensor,
    Term,
    Unsupported,
    View,
)


class _Scaling(NamedTuple):
    """Result `o` lies at `slope * o + offset` in the input."""

    length: int
    results: int
    slope: Fraction
    offset: Fraction

    def floor(self, index: Index, shift: Fraction) -> Index:
        top, divisor = self.slope.as_integer_ratio()
        return (index * top + math.floor((self.offset + shift) * divisor)) // divisor


def _scalings(node: Node) -> list[_Scaling]:
    x, is_old = node[0], node.opset < 11
    sizes = None if is_old else node.numbers("sizes", 3)
    given = sizes or node.required("scales", 1 if is_old else 2)
    axes = [axis_of(axis, x.rank) for axis in node.get("axes") or range(x.rank)]
    mode = node.get("coordinate_transformation_mode", "asymmetric" if is_old else "half_pixel")
    if mode not in ("asymmetric", "half_pixel", "pytorch_half_pixel", "align_corners"):
        raise Unsupported(f"coordinates of the kind {mode} are not supported")
    found = [_Scaling(length, length, Fraction(1), Fraction(0)) for length in x.shape]
    for axis, number in zip(axes, given, strict=True):
        length = x.shape[axis]
        scale = Fraction(number, length) if sizes else Fraction(number).limit_denominator(1000)
        count, slope, offset = math.floor(length * scale), 1 / scale, Fraction(0)
        if mode == "align_corners":
            slope = Fraction(length - 1, count - 1) if count > 1 else Fraction(0)
        elif mode == "half_pixel" or (mode == "pytorch_half_pixel" and count > 1):
            offset = (slope - 1) / 2
        found[axis] = _Scaling(length, count, slope, offset)
    return found


def _nearest(x: Tensor, scalings: Sequence[_Scaling], rounding: str) -> Tensor:
    tiny = Fraction(1, 2**40)
    shifts = {"floor": Fraction(0), "ceil": 1 - tiny, "round_prefer_ceil": Fraction(1, 2)}
    shift = shifts.get(rounding, Fraction(1, 2) - tiny)
    for each in scalings:
        ends = [each.floor(Index(constant=at), shift).constant for at in (0, each.results - 1)]
        if ends[0] < 0 or ends[1] >= each.length:
            raise Unsupported(f"rounding by {rounding} leads outside the input")

    def place(at: Place) -> Place:
        return tuple(each.floor(index, shift) for each, index in zip(scalings, at, strict=True))

    return View(tuple(each.results for each in scalings), x.dtype, place, True, operands=(x,))


def _linear(x: Tensor, scalings: Sequence[_Scaling]) -> Tensor:
    """Two neighbours along each axis that changes, weighted by how near they are."""
    axes = [at for at, each in enumerate(scalings) if each.slope != 1 or each.offset]
    shape = tuple(each.results for each in scalings)

    def weight(at: Sequence[str]) -> str:
        parts = []
        for each, result, source in zip(
            (scalings[a] for a in axes), at[::2], at[1::2], strict=True
        ):
            exact = f"{float(each.slope)!r} * {result} + {float(each.offset)!r}"
            parts.append(f"fmax(0, 1 - fabs(fmin(fmax({exact}, 0), {each.length - 1}) - {source}))")
        return f"(float)({' * '.join(parts) or 1})"

    def term(at: Place, point: Place) -> Term:
        sources = list(at)
        for axis, step in zip(axes, point, strict=True):
            sources[axis] = scalings[axis].floor(at[axis], Fraction(0)) + step
        pairs = tuple(index for axis in axes for index in (at[axis], sources[axis]))
        return Term([tuple(sources), pairs], [(sources[axis], x.shape[axis]) for axis in axes])

    weights = Formula(
        tuple(n for axis in axes for n in (shape[axis], x.shape[axis])), FLOAT, weight
    )
    return cast(sum_of_products(shape, (2,) * len(axes), term, (x, weights)), x.dtype)


def _resize(node: Node) -> Tensor:
    mode, policy = node.get("mode", "nearest"), node.get("keep_aspect_ratio_policy", "stretch")
    if mode == "cubic" or node.get("antialias") or policy != "stretch":
        raise Unsupported("only nearest and linear resizing work, with no antialiasing or policy")
    if mode != "nearest":
        return _linear(node[0], _scalings(node))
    rounding = node.get("nearest_mode", "floor" if node.opset < 11 else "round_prefer_floor")
    return _nearest(node[0], _scalings(node), rounding)


OPERATORS: dict[str, Operator] = {"Resize": _resize, "Upsample": _resize}
