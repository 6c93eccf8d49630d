"""One loop nest: the statements that compute a tensor, or a part of one, from arrays."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dse.models.mapper.network.elements import Storage, computed_in, storage_of
from dse.models.mapper.network.expressions import Element, Spelled, Value, spelled
from dse.models.mapper.network.indices import (
    ZERO,
    Index,
    Iterator,
    Place,
    Split,
    flattened,
    reshaped,
)
from dse.models.mapper.network.tensors import (
    Formula,
    Pointwise,
    Reduction,
    Shape,
    Tensor,
    View,
)


class Held(NamedTuple):
    """An array that holds a tensor, in the same order but perhaps in another shape."""

    name: str
    shape: Shape
    storage: Storage

    def element(self, place: Place, shape: Shape) -> Element:
        return Element(self.name, reshaped(place, shape, self.shape))


class Assignment(NamedTuple):
    extents: Shape  # of the loops around it
    within: Sequence[tuple[Index, int]]  # as in `Term`
    target: Element
    value: Spelled


@dataclass(frozen=True)
class Nest:
    extents: Shape  # of the loops over its result; a reduction's own lie inside them
    assignments: tuple[Assignment, ...]  # one, or a reduction's start, its update and perhaps more
    accumulator: Held | None  # if the result's own array cannot serve
    computed: tuple[Tensor, ...]  # its reduction first


# From the nest's extents, its iterators, and the place in the tensor: where the result goes.
Target = Callable[[Shape, Place, Place], tuple[Element, Storage]]


def _loaded(element: Element, storage: Storage, ctype: str) -> Value:
    return Value(storage.load, ctype, (element,))


def _stored(value: Value, storage: Storage) -> Spelled:
    return spelled(Value(storage.store, storage.ctype, (value,)))


def _suffixed(template: str, tensor: Tensor) -> str:
    is_double = any(computed_in(each.dtype) == "double" for each in (tensor, *tensor.operands))
    return template.replace("{f}", "" if is_double else "f")


class _Attempt:
    """Builds the nest with its ranges split into given factors. It may raise Split."""

    def __init__(
        self, held: Mapping[Tensor, Held], factors: dict[int, list[int]], spare_name: str
    ) -> None:
        self.held, self.factors, self.spare_name = held, factors, spare_name
        self.ranges, self.loops = 0, list[Iterator]()
        self.values: dict[tuple[Tensor, Place], Value] = {}
        self.assignments: list[Assignment] = []
        self.accumulator: Held | None = None
        self.computed: dict[Tensor, None] = {}

    @property
    def extents(self) -> Shape:
        return tuple(loop.extent for loop in self.loops)

    @property
    def iterators(self) -> Place:
        return tuple(Index(((loop, 1),)) for loop in self.loops)

    def _enter(self, length: int) -> Index:
        """Open the loops that walk one range."""
        number, self.ranges, outer = self.ranges, self.ranges + 1, len(self.loops)
        factors = self.factors.setdefault(number, [length] if length > 1 else [])
        self.loops += [Iterator(outer + at, each, (number, at)) for at, each in enumerate(factors)]
        return flattened(self.iterators[outer:], factors)

    def nest(self, tensor: Tensor, target: Target) -> Nest:
        place = tuple(map(self._enter, tensor.shape))
        self.result, self.storage = target(self.extents, self.iterators, place)
        value = _stored(self._value(tensor, place), self.storage)
        if (value.text, value.reads) != ("@1@", [self.result]):
            self.assignments.append(Assignment(self.extents, (), self.result, value))
        computed = sorted(self.computed, key=lambda each: not isinstance(each, Reduction))
        return Nest(self.extents, tuple(self.assignments), self.accumulator, tuple(computed))

    def _value(self, tensor: Tensor, place: Place) -> Value:
        if (tensor, place) not in self.values:
            self.values[tensor, place] = self._new_value(tensor, place)
        return self.values[tensor, place]

    def _new_value(self, tensor: Tensor, place: Place) -> Value:
        ctype = computed_in(tensor.dtype)
        if held := self.held.get(tensor):
            return _loaded(held.element(place, tensor.shape), held.storage, ctype)
        if isinstance(tensor, View):
            return self._value(tensor.operands[0], tensor.place(place))
        if isinstance(tensor, Formula):
            return Value(tensor.text([f"({each.text(in_c=True)})" for each in place]), ctype)
        if isinstance(tensor, Reduction):
            return self._reduced(tensor, place)
        assert isinstance(tensor, Pointwise)
        operands = tuple(self._value(each, place) for each in tensor.operands)
        self.computed |= {} if tensor.widens else {tensor: None}
        template = f"({ctype})({_suffixed(tensor.template, tensor)})"
        return Value(template, ctype, operands, tensor.flops)

    def _reduced(self, tensor: Reduction, place: Place) -> Value:
        ctype, element, storage = computed_in(tensor.dtype), self.result, self.storage
        is_exact = tensor.template.count("?") and storage.dtype.kind == tensor.dtype.kind == "f"
        if storage.dtype != tensor.dtype and not is_exact:
            storage = storage_of(tensor.dtype, None)
            self.accumulator = Held(self.spare_name, self.extents or (1,), storage)
            element = Element(self.spare_name, self.iterators or (ZERO,))
        first, *factors = tensor.operands
        start = _stored(self._value(first, place), storage)
        self.assignments.append(Assignment(self.extents, (), element, start))
        outer = len(self.loops)
        places, within = tensor.term(place, tuple(map(self._enter, tensor.extents)))
        operands = [self._value(*pair) for pair in zip(factors, places, strict=True)]
        so_far = _loaded(element, storage, ctype)
        update = Value(_suffixed(tensor.template, tensor), ctype, (so_far, *operands), tensor.flops)
        cutting = [(at, length) for at, length in within if at.span[0] < 0 or at.span[1] >= length]
        self.assignments.append(
            Assignment(self.extents, cutting, element, _stored(update, storage))
        )
        del self.loops[outer:]
        self.computed[tensor] = None
        return so_far


def nest_of(tensor: Tensor, held: Mapping[Tensor, Held], target: Target, spare_name: str) -> Nest:
    """`held` has the tensors that are arrays already. An accumulator is called `spare_name`."""
    factors: dict[int, list[int]] = {}
    while True:
        try:
            return _Attempt(held, factors, spare_name).nest(tensor, target)
        except Split as split:
            number, at = split.iterator.origin
            whole = split.iterator.extent
            factors[number][at : at + 1] = [whole // split.inner, split.inner]
