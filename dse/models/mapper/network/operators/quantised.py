"""Integers that stand for real numbers, by a scale and a zero point.

To take off a zero point or a scale counts no flops: an integer machine applies both once to each
sum, and that is counted where the sum is quantised.
"""

from __future__ import annotations

import numpy as np
from onnx.helper import tensor_dtype_to_np_dtype

from dse.models.mapper.network.algebra import along, apply, axis_of, limits, reshape, scalar
from dse.models.mapper.network.operators.node import Node, Operator
from dse.models.mapper.network.operators.products import matrix_product
from dse.models.mapper.network.operators.windows import convolution
from dse.models.mapper.network.tensors import FLOAT, INT32, Tensor, Unsupported, is_real


def _on_axis(parameter: Tensor, x: Tensor, axis: int) -> Tensor:
    if parameter.size == 1:
        return reshape(parameter, ())
    return parameter if parameter.rank > 1 else along(parameter, axis_of(axis, x.rank), x.rank)


def _centred(x: Tensor, zero: Tensor | None, axis: int) -> Tensor:
    if is_real(x.dtype):
        raise Unsupported(f"quantised elements must be integers of 8 bits or more, not {x.dtype}")
    zero = _on_axis(zero, x, axis) if zero else scalar(0, x.dtype)
    return apply("{0} - {1}", x, zero, flops=0, dtype=INT32, widens=True)


def _rounded(real: Tensor, scale: Tensor, zero: Tensor) -> Tensor:
    if is_real(zero.dtype):
        raise Unsupported(
            f"quantised elements must be integers of 8 bits or more, not {zero.dtype}"
        )
    least, most = limits(zero.dtype)
    template = f"fmin{{f}}(fmax{{f}}(rint{{f}}({{0}} / {{1}}) + {{2}}, {least}), {most})"
    return apply(template, real, scale, zero, flops=4, dtype=zero.dtype)


def _axis(node: Node) -> int:
    if node.get("block_size"):
        raise Unsupported("quantisation in blocks is not supported")
    return int(node.get("axis", 1))


def _quantise(node: Node) -> Tensor:
    x, stated = node[0], node.get("output_dtype")
    zero = node.optional(2) or scalar(
        0, tensor_dtype_to_np_dtype(stated) if stated else np.dtype("uint8")
    )
    return _rounded(x, _on_axis(node[1], x, _axis(node)), _on_axis(zero, x, _axis(node)))


def _dequantise(node: Node) -> Tensor:
    whole, scale = _centred(node[0], node.optional(2), _axis(node)), node[1]
    return apply("{0} * {1}", _on_axis(scale, whole, _axis(node)), whole, flops=0, widens=True)


def _requantised(node: Node, total: Tensor, axis: int) -> Tensor:
    scales = _on_axis(node[1], total, -2), _on_axis(node[4], total, axis)
    real = apply("{0} * {1} * {2}", total, *scales, flops=0, dtype=FLOAT)
    return _rounded(real, _on_axis(node[6], total, axis), _on_axis(node[7], total, axis))


def _convolution(node: Node, *, x: int, weights: int, zeros: tuple[int, int]) -> Tensor:
    data = _centred(node[x], node.optional(zeros[0]), 1)
    return convolution(
        node, data, _centred(node[weights], node.optional(zeros[1]), 0), node.optional(8)
    )


def _product(node: Node, *, a: int, b: int, zeros: tuple[int, int]) -> Tensor:
    left = _centred(node[a], node.optional(zeros[0]), -2)
    return matrix_product(left, _centred(node[b], node.optional(zeros[1]), -1))


OPERATORS: dict[str, Operator] = {
    "QuantizeLinear": _quantise,
    "DequantizeLinear": _dequantise,
    "ConvInteger": lambda node: _convolution(node, x=0, weights=1, zeros=(2, 3)),
    "MatMulInteger": lambda node: _product(node, a=0, b=1, zeros=(2, 3)),
    "QLinearConv": lambda node: _requantised(
        node, _convolution(node, x=0, weights=3, zeros=(2, 5)), 1
    ),
    "QLinearMatMul": lambda node: _requantised(node, _product(node, a=0, b=3, zeros=(2, 5)), -1),
}
