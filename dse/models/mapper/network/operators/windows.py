"""Operators that slide a window: convolutions and pooling.

Padding is never stored or multiplied. A term that would fall in it is left out of the domain.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from dse.models.mapper.network.algebra import (
    UPDATES,
    Fold,
    accumulating,
    along,
    apply,
    broadcast,
    cast,
    neutral,
    take,
)
from dse.models.mapper.network.indices import Index, Place
from dse.models.mapper.network.operators.node import Node, Operator
from dse.models.mapper.network.operators.products import sum_of_products
from dse.models.mapper.network.tensors import (
    FLOAT,
    Formula,
    Reduction,
    Tensor,
    Term,
    Unsupported,
)


class Slide(NamedTuple):
    """A window's way along one axis."""

    length: int  # of the input
    taps: int
    stride: int = 1
    dilation: int = 1
    before: int = 0  # padding
    after: int = 0
    rounds_up: bool = False

    @property
    def reach(self) -> int:
        return (self.taps - 1) * self.dilation + 1

    @property
    def results(self) -> int:
        room = self.length + self.before + self.after - self.reach
        if not self.rounds_up:
            return room // self.stride + 1
        return min(-(-room // self.stride), (self.length + self.before - 1) // self.stride) + 1

    def source(self, step: Index, tap: Index) -> Index:
        return step * self.stride + tap * self.dilation - self.before


def _halves(total: int, mode: str) -> tuple[int, int]:
    less, more = total // 2, total - total // 2
    return (less, more) if mode == "SAME_UPPER" else (more, less)


def _as_given(node: Node, x: Tensor, kernel: Sequence[int]) -> list[Slide]:
    rank = len(kernel)
    strides, dilations = (node.get(name) or [1] * rank for name in ("strides", "dilations"))
    pads, rounds_up = node.get("pads") or [0] * 2 * rank, bool(node.get("ceil_mode"))
    if x.rank != rank + 2 or min(*strides, *dilations, *kernel) < 1:
        raise Unsupported(f"a window of {list(kernel)} does not suit the shape {list(x.shape)}")
    columns = zip(x.shape[2:], kernel, strides, dilations, pads[:rank], pads[rank:], strict=True)
    return [Slide(*column)._replace(rounds_up=rounds_up) for column in columns]


def _slides(node: Node, x: Tensor, kernel: Sequence[int]) -> list[Slide]:
    slides, mode = _as_given(node, x, kernel), node.get("auto_pad", "")
    for at, slide in enumerate(slides if mode.startswith("SAME") else ()):
        covered = (slide.length - 1) // slide.stride * slide.stride + slide.reach
        before, after = _halves(max(0, covered - slide.length), mode)
        slides[at] = slide._replace(before=before, after=after)
    if min(slide.results for slide in slides) < 1:
        raise Unsupported(f"its window of {list(kernel)} is larger than {list(x.shape[2:])}")
    return slides


def _sources(slides: Sequence[Slide], steps: Place, taps: Place) -> list[tuple[Index, int]]:
    return [(s.source(*pair), s.length) for s, *pair in zip(slides, steps, taps, strict=True)]


def convolution(node: Node, x: Tensor, weights: Tensor, bias: Tensor | None) -> Tensor:
    (filters, channels, *kernel), groups = weights.shape, node.get("group", 1)
    slides = _slides(node, x, kernel)
    if x.shape[1] != groups * channels or filters % groups:
        found = f"weights of shape {list(weights.shape)} in {groups} groups"
        raise Unsupported(f"{found} do not suit an input of {x.shape[1]} channels")
    for axis, slide in enumerate(slides, 2):
        if slide.taps == 1 and not slide.before + slide.after:
            x = take(x, axis, range(0, slide.length, slide.stride))
            slides[axis - 2] = Slide(x.shape[axis], 1)

    def term(at: Place, point: Place) -> Term:
        within = _sources(slides, at[2:], point[1:])
        channel = at[1] // (filters // groups) * channels + point[0]
        return Term([(at[0], channel, *(index for index, _ in within)), (at[1], *point)], within)

    shape = (x.shape[0], filters, *(slide.results for slide in slides))
    return sum_of_products(
        shape, weights.shape[1:], term, (x, weights), bias and along(bias, 1, x.rank)
    )


def _transposed_slides(node: Node, x: Tensor, kernel: Sequence[int]) -> list[tuple[Slide, int]]:
    """Each with the result's length."""
    found, mode = [], node.get("auto_pad", "")
    extra, wanted = node.get("output_padding") or [0] * len(kernel), node.get("output_shape")
    for at, slide in enumerate(_as_given(node, x, kernel)):
        if slide.dilation > 1:
            raise Unsupported("a transposed convolution cannot be dilated")
        full = slide.stride * (slide.length - 1) + slide.reach + extra[at]
        length = full - slide.before - slide.after
        if wanted or mode.startswith("SAME"):
            length = wanted[at - len(kernel)] if wanted else slide.length * slide.stride
            slide = slide._replace(before=_halves(max(0, full - length), mode)[0])
        found.append((slide, length))
    return found


def _transposed(node: Node) -> Tensor:
    """Each result gathers from the few inputs whose windows cover it."""
    x, weights, bias, groups = node[0], node[1], node.optional(2), node.get("group", 1)
    slides, lengths = zip(*_transposed_slides(node, x, weights.shape[2:]), strict=True)
    channels, filters = weights.shape[0] // groups, weights.shape[1]
    latest = [(s.before + s.stride - 1) // s.stride for s in slides]
    counts = [
        last + (s.taps - 1 - s.before) // s.stride + 1
        for s, last in zip(slides, latest, strict=True)
    ]

    def term(at: Place, point: Place) -> Term:
        sources, taps = [], []
        for slide, last, index, back in zip(slides, latest, at[2:], point[1:], strict=True):
            sources.append(index // slide.stride + last - back)
            taps.append(index + slide.before - sources[-1] * slide.stride)
        channel = at[1] // filters * channels + point[0]
        within = zip(sources + taps, x.shape[2:] + weights.shape[2:], strict=True)
        return Term([(at[0], channel, *sources), (channel, at[1] % filters, *taps)], list(within))

    shape = (x.shape[0], filters * groups, *lengths)
    total = sum_of_products(
        shape, (channels, *counts), term, (x, weights), bias and along(bias, 1, x.rank)
    )
    return cast(total, x.dtype)


def pooled(fold: Fold, x: Tensor, slides: Sequence[Slide]) -> Tensor:
    """The slides are for the last axes."""
    kept = x.rank - len(slides)
    shape = (*x.shape[:kept], *(slide.results for slide in slides))
    dtype = accumulating(x.dtype) if fold == "sum" else x.dtype

    def term(at: Place, point: Place) -> Term:
        within = _sources(slides, at[kept:], point)
        return Term([(*at[:kept], *(index for index, _ in within))], within)

    first, taps = broadcast(neutral(fold, dtype), shape), tuple(slide.taps for slide in slides)
    return Reduction(shape, dtype, taps, term, UPDATES[fold], 1, operands=(first, x))


def _taps_within(slide: Slide, step: str, *, padding: bool) -> str:
    """C for how many of a window's taps count in its mean."""
    low, high = (-slide.before, slide.length + slide.after) if padding else (0, slide.length)
    start = f"({step} * {slide.stride} - {slide.before})"
    first = f"dse_max(0, -dse_floord({start} - ({low}), {slide.dilation}))"
    last = f"dse_min({slide.taps - 1}, dse_floord({high - 1} - {start}, {slide.dilation}))"
    return f"({last} - {first} + 1)"


def _average_pool(node: Node) -> Tensor:
    slides = _slides(node, node[0], node.required("kernel_shape"))
    total = pooled("sum", node[0], slides)
    taps = partial(_taps_within, padding=bool(node.get("count_include_pad")))
    count = Formula(total.shape[2:], FLOAT, lambda at: " * ".join(map(taps, slides, at)))
    return apply("{0} / {1}", total, count, dtype=node[0].dtype)


def _max_pool(node: Node) -> Tensor:
    return pooled("max", node[0], _slides(node, node[0], node.required("kernel_shape")))


def _local_response(node: Node) -> Tensor:
    x, (size,) = node[0], node.required("size")
    slides = [Slide(x.shape[1], size, before=(size - 1) // 2, after=size // 2)]
    slides += [Slide(length, 1) for length in x.shape[2:]]
    total = pooled("sum", apply("{0} * {0}", x, dtype=accumulating(x.dtype)), slides)
    numbers = node.get("bias", 1), node.get("alpha", 1e-4) / size, node.get("beta", 0.75)
    return apply("{0} / pow{f}({2} + {3} * {1}, {4})", x, total, *numbers, flops=4)


OPERATORS: dict[str, Operator] = {
    "Conv": lambda node: cast(convolution(node, node[0], node[1], node.optional(2)), node[0].dtype),
    "ConvTranspose": _transposed,
    "MaxPool": _max_pool,
    "AveragePool": _average_pool,
    "LRN": _local_response,
}
