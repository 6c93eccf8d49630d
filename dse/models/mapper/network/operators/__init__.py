"""ONNX's operators, each as a function from a node to tensors."""

from dse.models.mapper.network.operators import (
    normalising,
    pointwise,
    products,
    quantised,
    reductions,
    resizing,
    shapes,
    windows,
)
from dse.models.mapper.network.operators.node import Operator

OPERATORS: dict[str, Operator] = {
    name: operator
    for family in (
        pointwise,
        shapes,
        reductions,
        products,
        windows,
        resizing,
        normalising,
        quantised,
    )
    for name, operator in family.OPERATORS.items()
}
