"""An ONNX file: its graph, the sizes of its inputs, and which of those are weights."""

from __future__ import annotations

import contextlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnx
import onnx.inliner
import onnx.parser
from google.protobuf.message import DecodeError
from numpy.typing import NDArray
from onnx import numpy_helper
from onnx.checker import ValidationError
from onnx.external_data_helper import ExternalDataInfo, uses_external_data

from dse.errors import InputError, suggestion
from dse.models.mapper.network.tensors import Dtype, Shape

MOST_NODES = 50_000

# The inputs at which an operator takes weights.
_WEIGHT_INPUTS = {
    **dict.fromkeys(("Conv", "ConvTranspose", "Gemm", "LayerNormalization"), (1, 2)),
    **dict.fromkeys(("InstanceNormalization", "GroupNormalization"), (1, 2)),
    **dict.fromkeys(("PRelu", "RMSNormalization"), (1,)),
    "BatchNormalization": (1, 2, 3, 4),
    "Gather": (0,),
}
_PASSING = ("Identity", "Transpose", "Cast", "DequantizeLinear")


@dataclass(frozen=True)
class Network:
    path: Path
    model: onnx.ModelProto
    inputs: Mapping[str, tuple[Shape, Dtype]]  # those that have no initializer
    sizes: Mapping[str, int]  # of the symbolic dimensions
    notes: tuple[str, ...]

    @property
    def opsets(self) -> dict[str, int]:
        return {domain_of(each.domain): each.version for each in self.model.opset_import}

    def values(self, tensor: onnx.TensorProto) -> NDArray[Any] | None:
        """None if the file was saved without them, or they lie in a file that is absent."""
        with contextlib.suppress(OSError, ValueError, ValidationError):
            return numpy_helper.to_array(tensor, str(self.path.parent))
        return None

    def data_files(self) -> list[Path]:
        """Where weights lie, or would."""
        outside = filter(uses_external_data, self.model.graph.initializer)
        names = {ExternalDataInfo(tensor).location for tensor in outside}
        return [self.path.parent / name for name in sorted(names) if Path(name).name == name]

    def stated_shapes(self) -> dict[str, Shape]:
        found = {}
        for value in (*self.model.graph.value_info, *self.model.graph.output):
            dimensions = value.type.tensor_type.shape.dim
            shape = tuple(
                each.dim_value or self.sizes.get(each.dim_param, 0) for each in dimensions
            )
            if shape and min(shape) > 0:
                found[value.name] = shape
        return found

    def weight_inputs(self) -> set[str]:
        """An export without parameters lists them as inputs. Their use tells them from data.

        A matrix product's second factor, and a vector that is added, count too, unless they are
        the graph's first input.
        """
        uses = defaultdict(list)
        for node in self.model.graph.node:
            for number, name in enumerate(node.input):
                uses[name].append((node, number))

        def as_weight(name: str, rank: int) -> Iterator[bool]:
            for node, number in uses[name]:
                if node.op_type in _PASSING and not number:
                    yield from as_weight(node.output[0], rank)
                else:
                    linear = (node.op_type, number, rank) in (
                        ("MatMul", 1, 2),
                        ("Add", 0, 1),
                        ("Add", 1, 1),
                    )
                    yield linear or number in _WEIGHT_INPUTS.get(node.op_type, ())

        if any(len(each.dims) > 1 for each in self.model.graph.initializer):
            return set()
        later = list(self.inputs.items())[1:]
        return {name for name, (shape, _) in later if all(as_weight(name, len(shape)))}


def domain_of(text: str) -> str:
    return "" if text == "ai.onnx" else text


def _loaded(path: Path) -> onnx.ModelProto:
    try:
        if path.suffix.lower() == ".onnxtxt":
            return onnx.parser.parse_model(path.read_text("utf-8-sig", errors="replace"))
        return onnx.load(path, format="protobuf", load_external_data=False)
    except DecodeError:
        return onnx.ModelProto()
    except onnx.parser.ParseError as error:
        said = error.args[0].decode() if isinstance(error.args[0], bytes) else str(error)
        raise InputError(f"{path.name} is not ONNX's text: {' '.join(said.split())}") from None


def _model(path: Path) -> onnx.ModelProto:
    model = _loaded(path)
    if not model.graph.node:
        with path.open("rb") as file:
            is_pointer = file.read(23) == b"version https://git-lfs"
        cause = (
            "it is a Git LFS pointer, so fetch the file"
            if is_pointer
            else "it holds no graph, or is cut short"
        )
        raise InputError(f"{path.name} is not an ONNX model: {cause}")
    if model.functions:
        try:
            model = onnx.inliner.inline_local_functions(model)
        except (RuntimeError, ValidationError) as error:
            raise InputError(f"{path.name}: its functions cannot be inlined: {error}") from None
    if len(model.graph.node) > MOST_NODES:
        raise InputError(f"{path.name} has over {MOST_NODES:,} nodes, which is the limit")
    return model


def _symbols(value: onnx.ValueInfoProto) -> list[int | str]:
    """A dimension with no size and no name is called after its input and axis, as `x_0`."""
    return [
        each.dim_value if each.dim_value > 0 else each.dim_param or f"{value.name}_{axis}"
        for axis, each in enumerate(value.type.tensor_type.shape.dim)
    ]


def open_network(path: Path, defines: Mapping[str, object]) -> Network:
    """The first input's first dimension is the batch, and is 1 unless `defines` sets it."""
    model, sizes, notes = _model(path), dict[str, int](), []
    filled = {tensor.name for tensor in model.graph.initializer}
    inputs = [value for value in model.graph.input if value.name not in filled]
    for value in inputs:
        if not (value.type.tensor_type.HasField("shape") and value.type.tensor_type.elem_type):
            raise InputError(f"{path.name}: the input {value.name} is no tensor of a known rank")
    shapes = {value.name: _symbols(value) for value in inputs}
    symbols = list(
        dict.fromkeys(d for shape in shapes.values() for d in shape if isinstance(d, str))
    )
    for name, size in defines.items():
        if name not in symbols:
            hint = suggestion(name, symbols) or "; its inputs have fixed sizes"
            raise InputError(f"defines.{name} is no symbolic dimension of {path.name}{hint}")
        if not str(size).removesuffix(".0").isdecimal() or not float(str(size)):
            raise InputError(f"defines.{name} must be a whole number above 0, not {size}")
        sizes[name] = int(float(str(size)))
    for batch in next(iter(shapes.values()), [])[:1]:
        if isinstance(batch, str) and batch not in sizes:
            sizes[batch] = 1
            notes.append(f"{batch} is taken as 1")
    if unset := [f"defines.{name}" for name in symbols if name not in sizes]:
        raise InputError(f"{path.name} has symbolic dimensions; set {', '.join(unset)}")
    typed = {
        value.name: (
            tuple(sizes[each] if isinstance(each, str) else each for each in shapes[value.name]),
            onnx.helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type),
        )
        for value in inputs
    }
    return Network(path, model, typed, sizes, tuple(notes))
