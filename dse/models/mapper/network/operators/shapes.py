"""Operators that only move elements."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

import numpy as np

from dse.models.mapper.network.algebra import (
    apply,
    axis_of,
    broadcast,
    common_shape,
    concatenate,
    reshape,
    scalar,
    take,
    transpose,
    with_length,
)
from dse.models.mapper.network.operators.node import Node, Operator
from dse.models.mapper.network.tensors import BOOL, FLOAT, Formula, Tensor, Unsupported

MOST_RUNS = 16  # of evenly spaced indices in a Gather: each is a loop nest


def _stated(node: Node) -> Tensor | None:
    """A file without its weights may lack a new shape too, and yet state the result's."""
    lacks = node.optional(1) is not None and node.values[1] is None
    return reshape(node[0], node.declared_shape) if lacks and node.declared_shape else None


def _reshape(node: Node) -> Tensor:
    if stated := _stated(node):
        return stated
    x, shape = node[0], node.required("shape", 1)
    if not node.get("allowzero"):
        shape = [length or x.shape[axis_of(at, x.rank)] for at, length in enumerate(shape)]
    known = math.prod(length for length in shape if length != -1)
    return reshape(x, [x.size // max(known, 1) if length == -1 else length for length in shape])


def _flatten(node: Node) -> Tensor:
    shape, axis = node[0].shape, node.get("axis", 1)
    return reshape(node[0], (math.prod(shape[:axis]), math.prod(shape[axis:])))


def _squeeze(node: Node) -> Tensor:
    if stated := _stated(node):
        return stated
    x, axes = node[0], node.numbers("axes", 1)
    ones = [at for at, length in enumerate(x.shape) if length == 1]
    dropped = ones if axes is None else [axis_of(axis, x.rank) for axis in axes]
    return reshape(x, [length for at, length in enumerate(x.shape) if at not in dropped])


def _unsqueeze(node: Node) -> Tensor:
    if stated := _stated(node):
        return stated
    shape, axes = list(node[0].shape), node.required("axes", 1)
    for axis in sorted(axis_of(axis, node[0].rank + len(axes)) for axis in axes):
        shape.insert(axis, 1)
    return reshape(node[0], shape)


def _slice(node: Node) -> Tensor:
    x, starts, ends = node[0], node.required("starts", 1), node.required("ends", 2)
    axes = node.numbers("axes", 3) or range(len(starts))
    steps = node.numbers("steps", 4) or [1] * len(starts)
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        own = axis_of(axis, x.rank)
        first = max(start, -x.shape[own])
        x = take(x, own, range(x.shape[own])[first:end:step])
    return x


def _split(node: Node) -> Sequence[Tensor]:
    x, count = node[0], node.declared_outputs
    axis = axis_of(node.get("axis", 0), x.rank)
    sizes = node.numbers("split", 1) or [-(-x.shape[axis] // count)] * count
    edges = itertools.pairwise(itertools.accumulate(sizes, initial=0))
    return [take(x, axis, range(x.shape[axis])[start:end]) for start, end in edges]


def _concat(node: Node) -> Tensor:
    parts = [node[at] for at in range(len(node.inputs))]
    return concatenate(parts, axis_of(node.get("axis", 1), node[0].rank))


def _gather(node: Node) -> Tensor:
    x, axis = node[0], axis_of(node.get("axis", 0), node[0].rank)
    runs: list[range] = []
    for index in (axis_of(each, x.shape[axis]) for each in node.required("indices", 1)):
        step = index - runs[-1][-1] if runs else 0
        if step and (len(runs[-1]) == 1 or step == runs[-1].step):
            runs[-1] = range(runs[-1].start, index + step, step)
        else:
            runs.append(range(index, index + 1))
    if not 0 < len(runs) <= MOST_RUNS:
        raise Unsupported(f"its indices must form from 1 to {MOST_RUNS} evenly spaced runs")
    taken = concatenate([take(x, axis, run) for run in runs], axis)
    return reshape(taken, (*x.shape[:axis], *node[1].shape, *x.shape[axis + 1 :]))


def _tile(node: Node) -> Tensor:
    x, counts = node[0], node.required("repeats", 1)
    pairs = list(zip(counts, x.shape, strict=True))
    apart = reshape(x, [each for length in x.shape for each in (1, length)])
    copies = broadcast(apart, tuple(itertools.chain(*pairs)))
    return reshape(copies, [count * length for count, length in pairs])


def _margins(x: Tensor, axis: int, widths: Sequence[int], mode: str, fill: Tensor) -> list[Tensor]:
    (before, after), last = widths, x.shape[axis] - 1
    shapes = [with_length(x.shape, axis, width) for width in widths]
    if mode == "constant":
        return [broadcast(fill, shape) for shape in shapes]
    if mode == "edge":
        edges = [take(x, axis, range(at, at + 1)) for at in (0, last)]
        return [broadcast(*pair) for pair in zip(edges, shapes, strict=True)]
    if max(widths) > last + (mode == "wrap"):
        raise Unsupported("its padding is wider than the tensor")
    if mode == "wrap":
        return [take(x, axis, range(last + 1 - before, last + 1)), take(x, axis, range(after))]
    return [
        take(x, axis, range(before, 0, -1)),
        take(x, axis, range(last - 1, last - 1 - after, -1)),
    ]


def _pad(node: Node) -> Tensor:
    x, pads = node[0], node.required("pads", 1)
    axes = [axis_of(axis, x.rank) for axis in node.numbers("axes", 3) or range(x.rank)]
    fill = reshape(node.optional(2) or scalar(node.get("value", 0), x.dtype), ())
    for axis, before, after in zip(axes, pads[: len(axes)], pads[len(axes) :], strict=True):
        if -min(before, after) > x.shape[axis]:
            raise Unsupported("it crops more than the tensor has")
        x = take(x, axis, range(max(0, -before), x.shape[axis] + min(0, after)))
        if max(before, after) > 0:
            widths = max(0, before), max(0, after)
            low, high = _margins(x, axis, widths, node.get("mode", "constant"), fill)
            x = concatenate([low, x, high], axis)
    return x


def _depth_to_space(node: Node) -> Tensor:
    (n, c, h, w), (b,) = node[0].shape, node.required("blocksize")
    if node.get("mode", "DCR") == "DCR":
        moved = transpose(reshape(node[0], (n, b, b, c // b**2, h, w)), (0, 3, 4, 1, 5, 2))
    else:
        moved = transpose(reshape(node[0], (n, c // b**2, b, b, h, w)), (0, 1, 4, 2, 5, 3))
    return reshape(moved, (n, c // b**2, h * b, w * b))


def _space_to_depth(node: Node) -> Tensor:
    (n, c, h, w), (b,) = node[0].shape, node.required("blocksize")
    order = (0, 3, 5, 1, 2, 4) if node.get("mode", "DCR") == "DCR" else (0, 1, 3, 5, 2, 4)
    moved = transpose(reshape(node[0], (n, c, h // b, b, w // b, b)), order)
    return reshape(moved, (n, c * b**2, h // b, w // b))


def _triangle(node: Node) -> Tensor:
    (k,), test = node.numbers("k", 1) or [0], ">=" if node.get("upper", 1) else "<="
    kept = Formula(node[0].shape[-2:], BOOL, lambda at: f"{at[1]} - {at[0]} {test} {k}")
    return apply("{1} ? {0} : 0", node[0], kept, flops=0)


def _filled(node: Node) -> Tensor:
    value = node.get("value", np.zeros(1, FLOAT))
    return broadcast(scalar(value.item(), value.dtype), tuple(node.required("shape", 0)))


def _expand(node: Node) -> Tensor:
    return broadcast(node[0], common_shape(node[0].shape, tuple(node.required("shape", 1))))


OPERATORS: dict[str, Operator] = {
    "Reshape": _reshape,
    "Flatten": _flatten,
    "Squeeze": _squeeze,
    "Unsqueeze": _unsqueeze,
    "Transpose": lambda node: transpose(node[0], node.get("perm", range(node[0].rank)[::-1])),
    "Slice": _slice,
    "Split": _split,
    "Concat": _concat,
    "Gather": _gather,
    "Expand": _expand,
    "Tile": _tile,
    "Pad": _pad,
    "DepthToSpace": _depth_to_space,
    "SpaceToDepth": _space_to_depth,
    "Trilu": _triangle,
    "ConstantOfShape": _filled,
}
