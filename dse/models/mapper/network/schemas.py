"""What the `onnx` package knows of an operator: its value, its shapes, and its definition."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import defs, helper, numpy_helper, shape_inference
from onnx.checker import ValidationError

from dse.models.mapper.network.file import domain_of
from dse.models.mapper.network.tensors import Dtype, Shape, Tensor, Unsupported


@dataclass(frozen=True)
class Application:
    """A node, with what is known of its inputs."""

    node: onnx.NodeProto
    opsets: Mapping[str, int]
    inputs: Sequence[Tensor | None]
    values: Mapping[str, NDArray[Any]]  # of those that are small constants

    @property
    def given(self) -> set[str]:
        return {name for name in self.node.input if name}

    def attributes(self) -> dict[str, Any]:
        return {each.name: _plain(helper.get_attribute_value(each)) for each in self.node.attribute}

    def evaluated(self) -> list[NDArray[Any]]:
        from onnx.reference import ReferenceEvaluator

        inputs, outputs = (
            [helper.make_empty_tensor_value_info(name) for name in names if name]
            for names in (self.values, self.node.output)
        )
        graph = helper.make_graph([self.node], "one", inputs, outputs)
        try:
            evaluator = ReferenceEvaluator(graph, opsets=dict(self.opsets))
            with np.errstate(all="ignore"):
                return [np.asarray(each) for each in evaluator.run(None, dict(self.values))]
        except Exception as error:  # its operators raise whatever NumPy does
            raise Unsupported(f"its constant inputs give no value: {error}") from None

    def _schema(self) -> Any:
        domain = domain_of(self.node.domain)
        with contextlib.suppress(defs.SchemaError, KeyError):
            return defs.get_schema(self.node.op_type, self.opsets[domain], domain)
        return None

    def inferred(self) -> dict[str, tuple[Shape, Dtype]]:
        """The outputs whose shapes follow from the inputs'."""
        types = dict(zip(self.node.input, map(_type, self.inputs), strict=True))
        data = {name: numpy_helper.from_array(value) for name, value in self.values.items()}
        inferred, found = {}, {}
        if schema := self._schema():
            with contextlib.suppress(shape_inference.InferenceError, ValidationError):
                inferred = shape_inference.infer_node_outputs(schema, self.node, types, data)
        for name, kind in inferred.items():
            shape = tuple(each.dim_value for each in kind.tensor_type.shape.dim)
            if kind.tensor_type.HasField("shape") and all(shape):
                found[name] = shape, helper.tensor_dtype_to_np_dtype(kind.tensor_type.elem_type)
        return found

    def definition(self) -> tuple[list[onnx.NodeProto], dict[str, int]]:
        """The simpler nodes that the standard defines it by, if any, and their opsets."""
        schema, text = self._schema(), b""
        if schema and (fixed := schema.function_opset_versions):
            text = schema.get_function_with_opset_version(min(fixed))
        elif schema and (varying := schema.context_dependent_function_opset_versions):
            types = [_type(each).SerializeToString() for each in self.inputs]
            text = schema.get_context_dependent_function_with_opset_version(
                min(varying), self.node.SerializeToString(), types
            )
        body = onnx.FunctionProto.FromString(text)
        own = {domain_of(each.domain): each.version for each in body.opset_import}
        return list(_bound(body, self.node, schema)) if text else [], {**self.opsets, **own}


def _plain(value: Any) -> Any:
    if isinstance(value, onnx.TensorProto):
        return numpy_helper.to_array(value)
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _type(tensor: Tensor | None) -> onnx.TypeProto:
    if tensor is None:
        return onnx.TypeProto()
    number = helper.np_dtype_to_tensor_dtype(tensor.dtype)
    return helper.make_tensor_type_proto(number, tensor.shape)


def _bound(body: onnx.FunctionProto, call: onnx.NodeProto, schema: Any) -> Iterator[onnx.NodeProto]:
    """A function's nodes, with the names and attributes of one call."""
    names = dict.fromkeys([*body.input, ""], "") | dict(zip(body.input, call.input, strict=False))
    names |= {own: name for own, name in zip(body.output, call.output, strict=False) if name}
    given = {name: each.default_value for name, each in schema.attributes.items()}
    given |= {each.name: each for each in call.attribute}
    for inner in body.node:
        inputs, outputs = (
            [names.get(name, f"{call.output[0]}/{name}") for name in end]
            for end in (inner.input, inner.output)
        )
        node = helper.make_node(inner.op_type, inputs, outputs, domain=inner.domain)
        for attribute in inner.attribute:
            value = given[attribute.ref_attr_name] if attribute.ref_attr_name else attribute
            if value.type:
                node.attribute.append(value)
                node.attribute[-1].name = attribute.name
        yield node
