"""A node of the graph, as an operator sees it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from dse.models.mapper.network.tensors import Shape, Tensor, Unsupported


@dataclass(frozen=True)
class Node:
    inputs: Sequence[Tensor | None]
    values: Sequence[NDArray[Any] | None]  # of those that are small constants
    attributes: Mapping[str, Any]
    opset: int
    declared_outputs: int
    declared_shape: Shape | None  # of the first output, if the file gives it

    def __getitem__(self, number: int) -> Tensor:
        if (tensor := self.optional(number)) is None:
            raise Unsupported(f"it lacks input {number + 1}")
        return tensor

    def optional(self, number: int) -> Tensor | None:
        return self.inputs[number] if number < len(self.inputs) else None

    def get(self, name: str, default: Any = None) -> Any:
        return self.attributes.get(name, default)

    def numbers(self, name: str, number: int) -> list[Any] | None:
        """What older opsets give as an attribute, and newer ones as an input."""
        if name in self.attributes:
            value = self.attributes[name]
            return value if isinstance(value, list) else [value]
        if self.optional(number) is None:
            return None
        if (known := self.values[number]) is None:
            raise Unsupported(f"its `{name}` must be a constant whose values are in the file")
        return list(known.ravel().tolist())

    def required(self, name: str, number: int = 99) -> list[Any]:
        if (found := self.numbers(name, number)) is None:
            raise Unsupported(f"it lacks `{name}`")
        return found


Operator = Callable[[Node], Tensor | Sequence[Tensor]]
