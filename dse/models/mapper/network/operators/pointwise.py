"""Activations, arithmetic and comparisons, with broadcasting."""

from __future__ import annotations

from functools import partial, reduce

import numpy as np
from onnx.helper import tensor_dtype_to_np_dtype

from dse.models.mapper.network.algebra import UPDATES, apply, cast
from dse.models.mapper.network.operators.node import Node, Operator
from dse.models.mapper.network.tensors import BOOL, Tensor, Unsupported, is_real

_SIGMOID = "1 / (1 + exp{f}(-{0}))"
_SOFTPLUS = "fmax{f}({0}, 0) + log1p{f}(exp{f}(-fabs{f}({0})))"
_MATH = "Exp Log Sqrt Tanh Erf Sin Cos Tan Asin Acos Atan Sinh Cosh Asinh Acosh Atanh Floor Ceil"

# C, its flops, and the attributes that follow the inputs, with their defaults.
_FORMULAS: dict[str, tuple[str, int, dict[str, float]]] = {
    **{name: (f"{name.lower()}{{f}}({{0}})", 1, {}) for name in _MATH.split()},
    "Add": ("{0} + {1}", 1, {}),
    "Sub": ("{0} - {1}", 1, {}),
    "Mul": ("{0} * {1}", 1, {}),
    "Neg": ("-{0}", 1, {}),
    "Abs": ("{0} < 0 ? -{0} : {0}", 1, {}),
    "Sign": ("({0} > 0) - ({0} < 0)", 2, {}),
    "Round": ("rint{f}({0})", 1, {}),
    "Reciprocal": ("1 / {0}", 1, {}),
    "BitwiseAnd": ("{0} & {1}", 1, {}),
    "BitwiseOr": ("{0} | {1}", 1, {}),
    "BitwiseXor": ("{0} ^ {1}", 1, {}),
    "BitwiseNot": ("~{0}", 1, {}),
    "Relu": ("{0} > 0 ? {0} : 0", 1, {}),
    "PRelu": ("{0} < 0 ? {0} * {1} : {0}", 2, {}),
    "LeakyRelu": ("{0} < 0 ? {0} * {1} : {0}", 2, {"alpha": 0.01}),
    "ThresholdedRelu": ("{0} > {1} ? {0} : 0", 1, {"alpha": 1}),
    "Elu": ("{0} < 0 ? {1} * (exp{f}({0}) - 1) : {0}", 4, {"alpha": 1}),
    "Selu": (
        "{2} * ({0} < 0 ? {1} * (exp{f}({0}) - 1) : {0})",
        5,
        {"alpha": 1.6732632423543772, "gamma": 1.0507009873554805},
    ),
    "Sigmoid": (_SIGMOID, 3, {}),
    "HardSigmoid": ("fmax{f}(0, fmin{f}(1, {1} * {0} + {2}))", 4, {"alpha": 0.2, "beta": 0.5}),
    "HardSwish": ("{0} * fmax{f}(0, fmin{f}(1, {0} / 6 + 0.5f))", 5, {}),
    "Softplus": (_SOFTPLUS, 5, {}),
    "Softsign": ("{0} / (1 + fabs{f}({0}))", 3, {}),
}
_TESTS = {
    "Equal": "{0} == {1}",
    "Less": "{0} < {1}",
    "LessOrEqual": "{0} <= {1}",
    "Greater": "{0} > {1}",
    "GreaterOrEqual": "{0} >= {1}",
    "And": "{0} && {1}",
    "Or": "{0} || {1}",
    "Xor": "{0} != {1}",
    "Not": "!{0}",
    "IsNaN": "{0} != {0}",
}


def _inputs(node: Node) -> list[Tensor]:
    if "axis" in node.attributes:
        raise Unsupported("broadcasting along an `axis` ended with opset 6; convert the file")
    return [node[at] for at in range(max(1, len(node.inputs)))]


def _formula(template: str, flops: int, defaults: dict[str, float], node: Node) -> Tensor:
    numbers = [node.get(name, default) for name, default in defaults.items()]
    return apply(template, *_inputs(node), *numbers, flops=flops)


def _test(template: str, node: Node) -> Tensor:
    return apply(template, *_inputs(node), dtype=BOOL)


def _folded(template: str, node: Node) -> Tensor:
    return reduce(partial(apply, template), _inputs(node))


def _divide(node: Node) -> Tensor:
    template = "{0} / {1}" if is_real(node[0].dtype) else "{1} ? {0} / {1} : 0"
    return apply(template, *_inputs(node))


def _modulo(node: Node) -> Tensor:
    rest = "fmod{f}({0}, {1})" if is_real(node[0].dtype) else "{1} ? {0} % {1} : 0"
    truncated = apply(rest, node[0], node[1])
    if node.get("fmod"):
        return truncated
    return apply("{0} && ({0} < 0) != ({1} < 0) ? {0} + {1} : {0}", truncated, node[1], flops=3)


def _power(node: Node) -> Tensor:
    if np.array_equal(node.values[1], 2):  # type: ignore[arg-type]
        return apply("{0} * {0}", node[0])
    return apply("pow{f}({0}, {1})" if is_real(node[0].dtype) else "pow({0}, {1})", *_inputs(node))


def _clip(node: Node) -> Tensor:
    x = node[0]
    for number, (name, fold) in enumerate((("min", "max"), ("max", "min")), 1):
        if (bound := node.optional(number) or node.get(name)) is not None:
            x = apply(UPDATES[fold], x, bound)
    return x


def _gelu(node: Node) -> Tensor:
    if node.get("approximate") == "tanh":
        inner = "tanh{f}(0.7978845608028654f * ({0} + 0.044715f * {0} * {0} * {0}))"
        return apply(f"0.5f * {{0}} * (1 + {inner})", node[0], flops=9)
    return apply("0.5f * {0} * (1 + erf{f}({0} * 0.7071067811865476f))", node[0], flops=5)


def _is_infinite(node: Node) -> Tensor:
    signs = [("-1", node.get("detect_negative", 1)), ("1", node.get("detect_positive", 1))]
    tests = [f"{{0}} == {sign}.0f / 0.0f" for sign, wanted in signs if wanted]
    return apply(" || ".join(tests) or "{0} && 0", node[0], dtype=BOOL)


def _dropout(node: Node) -> Tensor:
    if any(node.numbers("training_mode", 2) or ()):
        raise Unsupported("it is in training mode")
    return node[0]


OPERATORS: dict[str, Operator] = {
    **{name: partial(_formula, *formula) for name, formula in _FORMULAS.items()},
    **{name: partial(_test, template) for name, template in _TESTS.items()},
    **{name: partial(_folded, UPDATES[name.lower()]) for name in ("Sum", "Max", "Min")},
    "Mean": lambda node: apply("{0} / {1}", _folded(UPDATES["sum"], node), len(node.inputs)),
    "Div": _divide,
    "Mod": _modulo,
    "Pow": _power,
    "Clip": _clip,
    "Gelu": _gelu,
    "IsInf": _is_infinite,
    "Where": lambda node: apply("{2} ? {0} : {1}", node[1], node[2], node[0]),
    "Cast": lambda node: cast(node[0], tensor_dtype_to_np_dtype(node.required("to")[0])),
    "CastLike": lambda node: cast(node[0], node[1].dtype),
    "Identity": lambda node: node[0],
    "Dropout": _dropout,
}
