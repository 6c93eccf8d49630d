"""Walks a network's nodes, and gives each output a tensor.

What follows from constants alone is worked out beforehand: a small result, such as a shape, is
computed here, and a large one is a further weight.
"""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx.helper import tensor_dtype_to_np_dtype

from dse.errors import InputError, suggestion
from dse.models.mapper.network.algebra import apply, reshape, scalar
from dse.models.mapper.network.elements import computed_in
from dse.models.mapper.network.file import Network, domain_of
from dse.models.mapper.network.loops import Graph, Origin
from dse.models.mapper.network.operators import OPERATORS
from dse.models.mapper.network.operators.node import Node
from dse.models.mapper.network.schemas import Application
from dse.models.mapper.network.storage import is_free
from dse.models.mapper.network.tensors import (
    BOOL,
    Call,
    Dtype,
    Result,
    Shape,
    Source,
    Tensor,
    Unsupported,
    in_order,
    is_real,
)

SMALL = 4096  # elements: the values of a larger constant are not read, and shape nothing


def _label(text: str) -> str:
    """It will stand in C's comments, and in tables."""
    return re.sub(r"[^\w./:-]+", "_", text, flags=re.ASCII).strip("/")


class _Reader:
    def __init__(self, network: Network, opaque: Mapping[str, int]) -> None:
        self.network, self.opaque, graph = network, opaque, network.model.graph
        self.tensors: dict[str, Tensor] = {}
        self.values: dict[str, NDArray[Any]] = {}
        self.constants: set[str] = set()
        self.tokens: set[str] = set()  # what follows from integer inputs and constants alone
        self.origins: dict[Tensor, Origin] = {}
        self.looked_up: dict[Tensor, str] = {}
        self.named = {name for node in graph.node for name in node.output}
        self.used = {name for node in graph.node for name in node.input}
        self.used |= {value.name for value in graph.output}
        self.stated = network.stated_shapes()
        weights = network.weight_inputs()
        for name, (shape, dtype) in network.inputs.items():
            self.tensors[name] = Source(
                shape, dtype, name, "weight" if name in weights else "input"
            )
            self.constants |= {name} & weights
            if dtype == BOOL or (not is_real(dtype) and dtype.itemsize >= 4):
                self.tokens.add(name)
        for each in graph.initializer:
            self.named.add(each.name)
            self._saved(each.name, each)

    def _saved(self, name: str, saved: onnx.TensorProto) -> None:
        value = self.network.values(saved) if math.prod(saved.dims) <= SMALL else None
        self._constant(name, tuple(saved.dims), tensor_dtype_to_np_dtype(saved.data_type), value)

    def _constant(self, name: str, shape: Shape, dtype: Dtype, value: NDArray[Any] | None) -> None:
        self.constants.add(name)
        self.tensors[name] = Source(shape, dtype, name, "weight")
        if value is None:
            return
        self.values[name] = value
        if value.size == 1 and dtype.kind in "biufV":
            self.tensors[name] = reshape(scalar(value.item(), dtype), shape)
        elif name not in self.named:
            self.tensors[name] = Source(shape, dtype, name, "weight", tuple(value.ravel().tolist()))

    def read(self, node: onnx.NodeProto, origin: Origin, opsets: Mapping[str, int]) -> None:
        if missing := [name for name in node.input if name and name not in self.tensors]:
            raise Unsupported(f"no earlier node makes its input {missing[0]}")
        inputs = [self.tensors[name] if name else None for name in node.input]
        known = {name: self.values[name] for name in node.input if name in self.values}
        use = Application(node, opsets, inputs, known)
        keys = [key for key in (node.name, origin.layer, node.op_type) if key in self.opaque]
        if node.op_type == "Constant" and [each.name for each in node.attribute] == ["value"]:
            self._saved(node.output[0], node.attribute[0].t)
        elif node.op_type == "Constant":
            self._computed(use)
        elif node.op_type in ("Shape", "Size") and inputs and inputs[0]:
            empty = np.broadcast_to(np.False_, inputs[0].shape)
            self._computed(replace(use, values={node.input[0]: empty}))
        elif keys:
            self._record(use, self._call(use, self.opaque[keys[0]]), origin)
        else:
            try:
                results = self._mapped(use, origin)
            except Unsupported:
                if not self._needs_no_data(use):
                    raise
                results = self._beforehand(use)
            self._record(use, results, origin)

    def _needs_no_data(self, use: Application) -> bool:
        return all(name in self.tokens or name in self.constants for name in use.given)

    def _computed(self, use: Application) -> None:
        for name, value in zip(filter(None, use.node.output), use.evaluated(), strict=True):
            self._constant(name, value.shape, value.dtype, value)

    def _mapped(self, use: Application, origin: Origin) -> Sequence[Tensor]:
        node = use.node
        if domain_of(node.domain) or node.op_type not in OPERATORS:
            body, opsets = use.definition()
            if not body:
                raise Unsupported("the mapper does not have this operator")
            self.used |= {name for inner in body for name in inner.input}
            for inner in body:
                self.read(inner, origin, opsets)
            return [self.tensors.get(name, self.tensors[node.output[0]]) for name in node.output]
        values, opset = [use.values.get(name) for name in node.input], use.opsets.get("", 1)
        stated = self.stated.get(node.output[0])
        seen = Node(use.inputs, values, use.attributes(), opset, len(node.output), stated)
        try:
            found = OPERATORS[node.op_type](seen)
        except (ValueError, IndexError, KeyError, TypeError, ZeroDivisionError) as error:
            raise Unsupported(f"its inputs and attributes do not fit together ({error})") from None
        results = [found] if isinstance(found, Tensor) else found
        for name in node.output[len(results) :]:
            if name and name in self.used:
                raise Unsupported(f"its output {name} is not supported")
        return results

    def _shapes(self, use: Application) -> list[tuple[Shape, Dtype]]:
        found, graph, outputs = use.inferred(), self.network.model.graph, use.node.output
        for value in (*graph.value_info, *graph.output):
            if value.name in outputs and value.name in self.stated:
                dtype = tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)
                found.setdefault(value.name, (self.stated[value.name], dtype))
        for name in outputs:
            if name and name not in found:
                raise Unsupported(f"the shape of its output {name} is not known, or in the file")
        return [found.get(name, ((), BOOL)) for name in outputs]

    def _call(self, use: Application, flops: int) -> Sequence[Tensor]:
        shapes, operands = self._shapes(use), tuple(x for x in use.inputs if x and x.size)
        call = Call((), BOOL, use.node.op_type, flops, tuple(shapes), operands=operands)
        return [Result(*each, at, operands=(call,)) for at, each in enumerate(shapes)]

    def _beforehand(self, use: Application) -> Sequence[Tensor]:
        """An embedding's rows, say, are fetched before the frame, and so are one of its inputs."""
        if use.given <= use.values.keys():
            found = [(each.shape, each.dtype) for each in use.evaluated()]
        else:
            found = self._shapes(use)
        pairs = zip(use.node.output, found, strict=False)
        results = [Source(*each, name, "input") for name, each in pairs]
        self.looked_up |= dict.fromkeys(results, use.node.op_type)
        return results

    def _record(self, use: Application, results: Sequence[Tensor], origin: Origin) -> None:
        # Quantised weights are moved as they are, and not as the real numbers they stand for.
        stays_narrow = use.node.op_type == "DequantizeLinear" and results[0].size > 1
        is_small = all(each.size <= SMALL for each in results)
        if use.given <= use.values.keys() and is_small and not stays_narrow:
            self._computed(use)
            return
        for name, tensor in zip(use.node.output, results, strict=False):
            fresh = self._fresh(tensor)
            self.origins |= dict.fromkeys(fresh, origin._replace(output=name))
            self.tensors[name] = tensor
            if use.given <= self.constants:
                self.constants.add(name)
                is_filled = use.node.op_type == "ConstantOfShape"
                if name in self.named and (is_filled or not all(map(_is_at_hand, fresh))):
                    self._constant(name, tensor.shape, tensor.dtype, None)
            elif self._needs_no_data(use) and not is_real(tensor.dtype):
                self.tokens.add(name)

    def _fresh(self, tensor: Tensor) -> list[Tensor]:
        """The tensors behind this one that no earlier node made."""
        found, pending = dict[Tensor, None](), [tensor]
        while pending:
            each = pending.pop()
            if each not in self.origins and each not in found:
                found[each] = None
                pending += each.operands
        return list(found)


def _is_at_hand(tensor: Tensor) -> bool:
    return is_free(tensor) or (isinstance(tensor, Source) and tensor.kind == "weight")


def _check_opaque(network: Network, opaque: Mapping[str, int]) -> None:
    nodes = network.model.graph.node
    names = {name for node in nodes for name in (node.name, _label(node.name), node.op_type)}
    for name in sorted(opaque.keys() - names):
        raise InputError(
            f"opaque.{name} is no node or operator of {network.path.name}{suggestion(name, names)}"
        )


def _needed(graph: onnx.GraphProto) -> list[tuple[int, onnx.NodeProto]]:
    wanted, nodes = {value.name for value in graph.output}, []
    for number, node in reversed(list(enumerate(graph.node))):
        if wanted.intersection(node.output):
            wanted.update(node.input)
            nodes.append((number, node))
    return nodes[::-1]


def graph_of(network: Network, opaque: Mapping[str, int]) -> Graph:
    """`opaque` gives the flops of nodes, or of operators, that are to be placed whole."""
    _check_opaque(network, opaque)
    reader, file, opsets = _Reader(network, opaque), network.path.name, network.opsets
    for number, node in _needed(network.model.graph):
        layer = _label(node.name) or f"{_label(node.op_type)}_{number}"
        try:
            reader.read(node, Origin(number, layer, _label(node.op_type), ""), opsets)
        except Unsupported as reason:
            operator = ".".join(filter(None, (domain_of(node.domain), node.op_type)))
            assumed = "".join(f" ({note})" for note in network.notes)
            raise InputError(
                f"{file}: node {layer} ({operator}) cannot be mapped: {reason}{assumed}."
                f" To place it whole, give its flops as opaque.{node.op_type}"
            ) from None
    outputs: dict[str, Tensor] = {}
    for value in network.model.graph.output:
        if value.name not in reader.tensors:
            raise InputError(f"{file}: no node makes the output {value.name}")
        tensor = reader.tensors[value.name]
        if isinstance(tensor, Source) or tensor in outputs.values() or tensor not in reader.origins:
            tensor = apply("{0}", tensor, flops=0)
            reader.origins[tensor] = Origin(0, _label(value.name), "Identity", value.name)
        outputs[value.name] = tensor
    if not outputs:
        raise InputError(f"{file} has no outputs")
    needed = in_order(list(outputs.values()))
    for tensor in needed:
        _check_elements(tensor, reader.origins, file)
    notes = list(network.notes)
    if early := sorted({reader.looked_up[each] for each in needed if each in reader.looked_up}):
        notes.append(f"what {', '.join(early)} makes of the integer inputs is taken as an input")
    name = re.sub(r"\W", "_", network.path.stem, flags=re.ASCII)
    return Graph(name, outputs, reader.origins, tuple(notes))


def _check_elements(tensor: Tensor, origins: Mapping[Tensor, Origin], file: str) -> None:
    try:
        computed_in(tensor.dtype)
        if not tensor.size:
            raise Unsupported("a tensor has no elements")
    except Unsupported as reason:
        origin = origins.get(tensor)
        place = f" node {origin.layer} ({origin.operator}) cannot be mapped:" if origin else ""
        raise InputError(f"{file}:{place} {reason}") from None
