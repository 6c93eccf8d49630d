"""Which tensors are arrays. The others are computed inside the one loop nest that needs them.

So a convolution, its normalisation, the residual that is added and the activation are one nest, and
a reshape or a transposition is only a way to write subscripts. Fusion between nests is left to the
dependence analysis.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from dse.models.mapper.network.tensors import (
    Assembly,
    Call,
    Formula,
    Pointwise,
    Reduction,
    Result,
    Source,
    Tensor,
    View,
    in_order,
)

LONGEST_CHAIN = 64  # tensors from a nest's result to an array: Python's stack must hold them


class _Demand(NamedTuple):
    """Who asks for a tensor's elements. Equal demands ask for the same one at the same time."""

    nest: object
    route: tuple[Tensor, ...] = ()  # the views and the reduction that it passes
    repeats: bool = False
    in_reduction: bool = False
    part: Tensor | None = None  # what the nest is for, if that is a part of an assembly


def is_free(tensor: Tensor) -> bool:
    """Whether it costs its readers nothing to work it out for themselves."""
    return isinstance(tensor, View | Formula) or (isinstance(tensor, Pointwise) and tensor.widens)


def _passed_on(tensor: Tensor, number: int, demand: _Demand) -> _Demand:
    """What a demand for a tensor asks of one of its operands."""
    route = (*demand.route, tensor)
    if isinstance(tensor, View):
        return demand._replace(route=route, repeats=demand.repeats or tensor.repeats)
    if isinstance(tensor, Reduction):
        return _Demand(demand.nest, route, tensor.repeats or not number, True)
    if isinstance(tensor, Assembly):
        return _Demand((demand.nest, tensor, number), part=tensor.operands[number])
    return demand


def stored_tensors(outputs: Sequence[Tensor]) -> set[Tensor]:
    """Nothing is computed twice, and a nest has at most one reduction."""
    stored: set[Tensor] = set(outputs)
    demands: dict[Tensor, set[_Demand]] = defaultdict(set)
    chains: dict[Tensor, int] = defaultdict(int)
    reducing: set[object] = set()
    for tensor in reversed(in_order(outputs)):
        own = demands.pop(tensor, set())
        if not (tensor in stored or _is_inlined(tensor, own, reducing)):
            stored.add(tensor)
        if chains[tensor] > LONGEST_CHAIN and tensor.operands:
            stored.add(tensor)
        if tensor in stored:
            own, chains[tensor] = {_Demand(tensor)}, 0
        if isinstance(tensor, Reduction):
            reducing |= {demand.nest for demand in own}
        if isinstance(tensor, Call):
            stored.update(tensor.operands)
        for number, operand in enumerate(tensor.operands):
            demands[operand] |= {_passed_on(tensor, number, demand) for demand in own}
            chains[operand] = max(chains[operand], chains[tensor] + 1)
    return stored


def _is_inlined(tensor: Tensor, demands: set[_Demand], reducing: set[object]) -> bool:
    if is_free(tensor):
        # What is read again and again is packed once, so that its blocks have no holes.
        return not (isinstance(tensor, View) and tensor.skips and any(d.repeats for d in demands))
    if isinstance(tensor, Source | Call | Result) or len(demands) > 1:
        return False
    (demand,) = demands
    if isinstance(tensor, Assembly):
        # One that is a part of another puts its own parts straight there.
        return demand.part is tensor
    if isinstance(tensor, Reduction) and (demand.in_reduction or demand.nest in reducing):
        return False
    return not demand.repeats
