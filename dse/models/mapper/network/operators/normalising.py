"""Normalisations, and Softmax."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial

from dse.models.mapper.network.algebra import along, apply, axis_of, cast, mean, reduce, reshape
from dse.models.mapper.network.operators.node import Node, Operator
from dse.models.mapper.network.operators.reductions import FOLDINGS
from dse.models.mapper.network.tensors import Tensor, Unsupported


def _inverse_root(square: Tensor, node: Node) -> Tensor:
    return apply("1 / sqrt{f}({0} + {1})", square, node.get("epsilon", 1e-5), flops=3)


def _standardised(x: Tensor, axes: Sequence[int], node: Node) -> tuple[Tensor, Tensor, Tensor]:
    """With its mean, and the inverse of its deviation. Only those two are stored."""
    centre = mean(x, axes)
    squares = apply("{0} * {0}", apply("{0} - {1}", x, centre))
    inverse = _inverse_root(mean(squares, axes), node)
    return apply("({0} - {1}) * {2}", x, centre, inverse, flops=2), centre, inverse


def _scaled(x: Tensor, scale: Tensor, bias: Tensor | None) -> Tensor:
    return (
        apply("{0} * {1} + {2}", x, scale, bias, flops=2) if bias else apply("{0} * {1}", x, scale)
    )


def _last_axes(node: Node) -> range:
    return range(axis_of(node.get("axis", -1), node[0].rank), node[0].rank)


def _batch(node: Node) -> Tensor:
    """Its statistics are weights, so this is a multiply-add, as every runtime makes it."""
    if node.get("training_mode"):
        raise Unsupported("it is in training mode")
    scale, bias, centre, variance = (along(node[at], 1, node[0].rank) for at in range(1, 5))
    template = "({0} - {3}) * {1} / sqrt{f}({4} + {5}) + {2}"
    return apply(
        template, node[0], scale, bias, centre, variance, node.get("epsilon", 1e-5), flops=2
    )


def _layer(node: Node) -> Sequence[Tensor]:
    x, centre, inverse = _standardised(node[0], _last_axes(node), node)
    return _scaled(x, node[1], node.optional(2)), centre, inverse


def _root_mean_square(node: Node) -> Tensor:
    inverse = _inverse_root(mean(apply("{0} * {0}", node[0]), _last_axes(node)), node)
    return apply("{0} * {1} * {2}", node[0], inverse, node[1], flops=2)


def _instance(node: Node) -> Tensor:
    rank = node[0].rank
    x = _standardised(node[0], range(2, rank), node)[0]
    return _scaled(x, along(node[1], 1, rank), along(node[2], 1, rank))


def _group(node: Node) -> Tensor:
    (batch, channels, *rest), (groups,) = node[0].shape, node.required("num_groups")
    apart = reshape(node[0], (batch, groups, channels // groups, *rest))
    x = _standardised(apart, range(2, apart.rank), node)[0]
    scale, bias = (
        reshape(node[at], (groups, node[at].size // groups, *[1] * len(rest))) for at in (1, 2)
    )
    return reshape(_scaled(x, scale, bias), node[0].shape)


def _norm(node: Node) -> Tensor:
    length = FOLDINGS["L1" if node.get("p") == 1 else "L2"](node[0], [node.get("axis", -1)])
    return apply("{1} ? {0} / {1} : 0", node[0], length)


def _softmax(node: Node, *, logarithm: bool) -> Tensor:
    x, is_old = node[0], node.opset < 13
    axis = axis_of(node.get("axis", 1 if is_old else -1), x.rank)
    if is_old:
        x = reshape(x, (*x.shape[:axis], math.prod(x.shape[axis:])))
    peak = reduce("max", x, [axis])
    powers = apply("exp{f}({0} - {1})", x, peak, flops=2)
    total = reduce("sum", powers, [axis])
    if logarithm:
        result = apply("{0} - {1} - {2}", x, peak, apply("log{f}({0})", total), flops=2)
    else:
        result = apply("{0} / {1}", powers, total)
    return cast(reshape(result, node[0].shape), x.dtype)


OPERATORS: dict[str, Operator] = {
    "BatchNormalization": _batch,
    "LayerNormalization": _layer,
    "RMSNormalization": _root_mean_square,
    "InstanceNormalization": _instance,
    "GroupNormalization": _group,
    "LpNormalization": _norm,
    "Softmax": partial(_softmax, logarithm=False),
    "LogSoftmax": partial(_softmax, logarithm=True),
}
