"""Operators that fold whole axes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from dse.models.mapper.network.algebra import apply, axis_of, cast, mean, reduce, reshape
from dse.models.mapper.network.operators.node import Node, Operator
from dse.models.mapper.network.tensors import INT64, Formula, Tensor

Folding = Callable[[Tensor, Sequence[int]], Tensor]


def squares(x: Tensor, axes: Sequence[int]) -> Tensor:
    return reduce("sum", apply("{0} * {0}", x), axes)


def _log_sum_exp(x: Tensor, axes: Sequence[int]) -> Tensor:
    peak = reduce("max", x, axes)
    total = reduce("sum", apply("exp{f}({0} - {1})", x, peak, flops=2), axes)
    return apply("log{f}({0}) + {1}", total, peak, flops=2)


FOLDINGS: dict[str, Folding] = {
    "Sum": partial(reduce, "sum"),
    "Prod": partial(reduce, "product"),
    "Max": partial(reduce, "max"),
    "Min": partial(reduce, "min"),
    "Mean": mean,
    "SumSquare": squares,
    "L1": lambda x, axes: reduce("sum", apply("{0} < 0 ? -{0} : {0}", x), axes),
    "L2": lambda x, axes: apply("sqrt{f}({0})", squares(x, axes)),
    "LogSum": lambda x, axes: apply("log{f}({0})", reduce("sum", x, axes)),
    "LogSumExp": _log_sum_exp,
}


def _without(node: Node, folded: Tensor, axes: Sequence[int]) -> Tensor:
    gone = [] if node.get("keepdims", 1) else [axis_of(axis, folded.rank) for axis in axes]
    return reshape(folded, [length for at, length in enumerate(folded.shape) if at not in gone])


def _reduce(folding: Folding, node: Node) -> Tensor:
    x = node[0]
    axes = node.numbers("axes", 1) or range(0 if node.get("noop_with_empty_axes") else x.rank)
    return _without(node, cast(folding(x, axes), x.dtype), axes)


def _global_pool(folding: Folding, node: Node) -> Tensor:
    return cast(folding(node[0], range(2, node[0].rank)), node[0].dtype)


def _argument(folding: Folding, node: Node) -> Tensor:
    """The extreme value, and then the first or last place that has it."""
    x, is_last = node[0], node.get("select_last_index")
    axis = axis_of(node.get("axis", 0), x.rank)
    places, none = Formula(x.shape, INT64, lambda at: at[axis]), 0 if is_last else x.shape[axis]
    found = apply("{2} == {3} ? {0} : {1}", places, none, x, folding(x, [axis]))
    return _without(node, reduce("max" if is_last else "min", found, [axis]), [axis])


OPERATORS: dict[str, Operator] = {
    **{f"Reduce{name}": partial(_reduce, folding) for name, folding in FOLDINGS.items()},
    **{f"Arg{name}": partial(_argument, FOLDINGS[name]) for name in ("Max", "Min")},
    "GlobalAveragePool": partial(_global_pool, mean),
    "GlobalMaxPool": partial(_global_pool, FOLDINGS["Max"]),
}
