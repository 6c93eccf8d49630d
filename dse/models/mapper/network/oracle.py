"""Inputs for a network, and the outputs that ONNX's own reference evaluator gives for them."""

from __future__ import annotations

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, version_converter
from onnx.reference import ReferenceEvaluator

from dse.errors import InputError
from dse.models.mapper.network.file import Network, open_network
from dse.models.mapper.network.graph import graph_of
from dse.models.mapper.network.loops import Binding, program_of
from dse.models.mapper.network.tensors import Dtype, Shape, is_real
from dse.models.mapper.verify.example import Example, tolerance_for

QUANTISED_TOLERANCE = (
    8 / 256
)  # a value near a tie may round either way, and later layers spread that
# Before it, the evaluator gives some operators, such as Softmax, their later meaning.
FAITHFUL_OPSET = 14


def _made_up(
    shape: Shape, dtype: Dtype, random: np.random.Generator, *, is_weight: bool
) -> NDArray[Any]:
    """Values that stay moderate through many layers. Wide integers may be indices, or a mask."""
    if not is_real(dtype):
        if dtype.kind == "b" or dtype.itemsize > 2:
            return np.asarray(random.integers(0, 4, shape) > 0, dtype)
        return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype)
    if not is_weight:
        return np.asarray(random.standard_normal(shape), dtype)
    if len(shape) < 2:  # it may be a variance, or a scale
        return np.asarray(random.uniform(0.5, 1, shape), dtype)
    terms = math.prod(shape[1:]) if len(shape) > 2 else max(shape)
    return np.asarray(random.standard_normal(shape, np.float32) / math.sqrt(terms), dtype)


def _weights(network: Network, random: np.random.Generator) -> dict[str, NDArray[Any]]:
    """The file's own, and made-up ones for those that it lacks."""
    found = {
        name: _made_up(*network.inputs[name], random, is_weight=True)
        for name in sorted(network.weight_inputs())
    }
    for saved in network.model.graph.initializer:
        if (value := network.values(saved)) is None:
            dtype = helper.tensor_dtype_to_np_dtype(saved.data_type)
            value = _made_up(tuple(saved.dims), dtype, random, is_weight=True)
        found[saved.name] = value
    return found


def _evaluator(network: Network, weights: Mapping[str, NDArray[Any]]) -> ReferenceEvaluator:
    """For the graph with its weights as inputs. A Reshape whose shape is absent gets the stated."""
    graph, stated = network.model.graph, network.stated_shapes()
    absent = {
        each.name
        for each in graph.initializer
        if len(each.dims) == 1 and network.values(each) is None
    }
    nodes = []
    for node in graph.node:
        if node.op_type == "Constant" and node.attribute[0].t.external_data:
            raise InputError(f"the value of {node.output[0]} is not in the file")
        if node.op_type == "Reshape" and absent.intersection(node.input[1:]):
            own = f"{node.output[0]}/shape"
            nodes.append(helper.make_node("Constant", [], [own], value_ints=stated[node.output[0]]))
            node = helper.make_node("Reshape", [node.input[0], own], node.output)
        nodes.append(node)
    types = {name: (value.shape, value.dtype) for name, value in weights.items()} | dict(
        network.inputs
    )
    inputs = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(dtype), shape)
        for name, (shape, dtype) in types.items()
    ]
    bare = helper.make_graph(nodes, "bare", inputs, graph.output)
    model: onnx.ModelProto = helper.make_model(bare, opset_imports=network.model.opset_import)
    if network.opsets.get("", FAITHFUL_OPSET) < FAITHFUL_OPSET:
        model = version_converter.convert_version(model, FAITHFUL_OPSET)
    return ReferenceEvaluator(model)


def _tolerance(values: Mapping[str, Any], bindings: Mapping[str, Binding]) -> float:
    types = [each.dtype for each in values.values() if isinstance(each, np.ndarray)]
    types += [each.storage.dtype for each in bindings.values()]
    is_quantised = any(each.kind in "iu" and each.itemsize == 1 for each in types)
    rounding = max(map(tolerance_for, types))
    return max(rounding, QUANTISED_TOLERANCE * is_quantised) if rounding else 0.0


def example_of(
    path: Path, defines: Mapping[str, object], element_bits: int | None, frames: int
) -> Example:
    network, random = open_network(path, defines), np.random.default_rng(0)
    program, bindings = program_of(graph_of(network, {}), element_bits)
    weights = _weights(network, random)
    inputs: list[dict[str, NDArray[Any]]] = []
    outputs: list[dict[str, NDArray[Any]]] = []
    try:
        evaluator = _evaluator(network, weights)
        for _ in range(frames):
            given = {
                n: _made_up(*each, random, is_weight=False) for n, each in network.inputs.items()
            }
            with np.errstate(all="ignore"):
                values: Any = evaluator.run(None, given | weights, intermediate=True)
            inputs.append({})
            outputs.append({})
            for array, (name, storage) in bindings.items():
                value = np.reshape(values[name], program.arrays[array].shape)
                if program.arrays[array].given:
                    inputs[-1][array] = value.astype(storage.dtype)
                else:
                    outputs[-1][array] = value
    except Exception as error:  # its operators raise whatever NumPy does
        raise InputError(
            f"ONNX's evaluator cannot run {path.name}, so it cannot be verified: {error}"
        ) from None
    stored = {array: each.storage.dtype for array, each in bindings.items()}
    # Two bits of mantissa leave nothing to compare, so only the program's own loops are.
    is_coarse = element_bits == 8
    return Example(
        inputs,
        [] if is_coarse else outputs,
        stored,
        _tolerance(values, bindings),
        "ONNX's evaluator",
    )
