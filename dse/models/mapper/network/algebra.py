"""NumPy's basic operations, on tensors."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from dse.models.mapper.network.indices import ZERO, Place, reshaped
from dse.models.mapper.network.tensors import (
    FLOAT,
    INT32,
    Assembly,
    Dtype,
    Formula,
    Pointwise,
    Reduction,
    Shape,
    Tensor,
    Term,
    Unsupported,
    View,
    is_real,
)

Fold = Literal["sum", "product", "max", "min"]
UPDATES = {
    "sum": "{0} + {1}",
    "product": "{0} * {1}",
    "max": "{1} > {0} ? {1} : {0}",
    "min": "{1} < {0} ? {1} : {0}",
}


def c_number(value: float, dtype: Dtype) -> str:
    if not is_real(dtype):
        whole = int(value)
        return f"({whole + 1}L - 1)" if whole == -(2**63) else f"({whole})"
    if not math.isfinite(value):
        return f"({0 if math.isnan(value) else 1 if value > 0 else -1}.0f / 0.0f)"
    return f"({float(value)!r}{'' if dtype.itemsize == 8 else 'f'})"


def scalar(value: float, dtype: Dtype) -> Tensor:
    return Formula((), dtype, lambda _: c_number(value, dtype))


def axis_of(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise Unsupported(f"it names axis {axis} of a tensor that has {rank}")
    return axis % rank


def common_shape(*shapes: Shape) -> Shape:
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        listed = " and ".join(str(list(shape)) for shape in shapes)
        raise Unsupported(f"the shapes {listed} do not broadcast") from None


def broadcast(x: Tensor, shape: Shape) -> Tensor:
    if x.shape == shape:
        return x
    if common_shape(x.shape, shape) != shape:
        raise Unsupported(f"the shape {list(x.shape)} does not broadcast to {list(shape)}")

    def place(at: Place) -> Place:
        own = zip(at[len(shape) - x.rank :], x.shape, strict=True)
        return tuple(index if length > 1 else ZERO for index, length in own)

    return View(shape, x.dtype, place, math.prod(shape) > x.size, operands=(x,))


def reshape(x: Tensor, shape: Sequence[int]) -> Tensor:
    new = tuple(map(int, shape))
    if math.prod(new) != x.size or min(new, default=0) < 0:
        raise Unsupported(f"the shape {list(x.shape)} cannot become {list(new)}")
    if new == x.shape:
        return x
    return View(new, x.dtype, lambda at: reshaped(at, new, x.shape), operands=(x,))


def along(x: Tensor, axis: int, rank: int) -> Tensor:
    """A vector, or a scalar, shaped to broadcast along one axis."""
    return reshape(x, (x.size, *[1] * (rank - 1 - axis)) if x.size > 1 else ())


def transpose(x: Tensor, order: Sequence[int]) -> Tensor:
    if sorted(order) != list(range(x.rank)):
        raise Unsupported(f"{list(order)} is no order of {x.rank} axes")
    shape, back = tuple(x.shape[axis] for axis in order), np.argsort(order).tolist()
    return View(shape, x.dtype, lambda at: tuple(at[axis] for axis in back), operands=(x,))


def take(x: Tensor, axis: int, indices: range) -> Tensor:
    if indices == range(x.shape[axis]):
        return x

    skips = abs(indices.step) > 1 < len(indices)

    def place(at: Place) -> Place:
        return (*at[:axis], at[axis] * indices.step + indices.start, *at[axis + 1 :])

    return View(
        with_length(x.shape, axis, len(indices)), x.dtype, place, False, skips, operands=(x,)
    )


def with_length(shape: Shape, axis: int, length: int) -> Shape:
    return (*shape[:axis], length, *shape[axis + 1 :])


def concatenate(parts: Sequence[Tensor], axis: int) -> Tensor:
    kept = tuple(part for part in parts if part.shape[axis]) or (parts[0],)
    if len({with_length(part.shape, axis, 0) for part in kept}) > 1:
        raise Unsupported(f"the shapes {[list(part.shape) for part in kept]} do not fit together")
    shape = with_length(kept[0].shape, axis, sum(part.shape[axis] for part in kept))
    return Assembly(shape, kept[0].dtype, axis, operands=kept) if len(kept) > 1 else kept[0]


def apply(
    template: str,
    *operands: Tensor | float,
    flops: int = 1,
    dtype: Dtype | None = None,
    widens: bool = False,
) -> Tensor:
    """Numbers, and by default the result, take the type of the first tensor."""
    first = next(each for each in operands if isinstance(each, Tensor))
    tensors = [each if isinstance(each, Tensor) else scalar(each, first.dtype) for each in operands]
    shape = common_shape(*(each.shape for each in tensors))
    spread = tuple(broadcast(each, shape) for each in tensors)
    return Pointwise(shape, dtype or first.dtype, template, flops, widens, operands=spread)


def cast(x: Tensor, dtype: Dtype) -> Tensor:
    if x.dtype == dtype:
        return x
    return apply("{0}", x, flops=0, dtype=dtype, widens=dtype.itemsize >= x.dtype.itemsize)


def accumulating(dtype: Dtype) -> Dtype:
    """Sums of narrow elements are held in 32 bits, as hardware holds them."""
    return dtype if dtype.itemsize >= 4 else FLOAT if is_real(dtype) else INT32


def neutral(fold: Fold, dtype: Dtype) -> Tensor:
    if fold in ("sum", "product"):
        return scalar(fold == "product", dtype)
    least, most = (-math.inf, math.inf) if is_real(dtype) else limits(dtype)
    return scalar(least if fold == "max" else most, dtype)


def limits(dtype: Dtype) -> tuple[int, int]:
    return (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)


def reduce(fold: Fold, x: Tensor, axes: Sequence[int]) -> Tensor:
    """The axes stay, with a length of 1. A sum's type is `accumulating`."""
    axes = sorted({axis_of(axis, x.rank) for axis in axes})
    shape = tuple(1 if axis in axes else length for axis, length in enumerate(x.shape))
    dtype = x.dtype if fold in ("max", "min") else accumulating(x.dtype)

    def term(at: Place, point: Place) -> Term:
        inner = dict(zip(axes, point, strict=True))
        return Term([tuple(inner.get(axis, index) for axis, index in enumerate(at))])

    extents, first = tuple(x.shape[axis] for axis in axes), broadcast(neutral(fold, dtype), shape)
    return Reduction(shape, dtype, extents, term, UPDATES[fold], 1, False, operands=(first, x))


def mean(x: Tensor, axes: Sequence[int]) -> Tensor:
    total = reduce("sum", x, axes)
    return apply("{0} / {1}", total, x.size // total.size)
