"""From tensors to a program: an array for each that is stored, and loop nests to fill them."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import islpy as isl

from dse.models.mapper.network.algebra import c_number
from dse.models.mapper.network.elements import Storage, storage_of, support_for
from dse.models.mapper.network.expressions import Element
from dse.models.mapper.network.indices import ZERO, Place, flattened
from dse.models.mapper.network.nest import Assignment, Held, Nest, nest_of
from dse.models.mapper.network.storage import stored_tensors
from dse.models.mapper.network.tensors import (
    Assembly,
    Call,
    Result,
    Shape,
    Source,
    Tensor,
    Unsupported,
    in_order,
)
from dse.models.mapper.program import Access, Array, Program, Statement

MOST_ELEMENTS = 2**31 - 2  # along one dimension: boxes have 32 bits
_KEYWORDS = re.compile(
    r"auto|break|case|char|const|continue|default|do|double|else|enum|extern|float|for|goto|if"
    r"|inline|int|long|register|restrict|return|short|signed|sizeof|static|struct|switch|typedef"
    r"|union|unsigned|void|volatile|while|bool|true|false|asm|typeof|linux|unix|dse_.*|\d.*|"
)


class Origin(NamedTuple):
    """The node that a tensor comes from."""

    number: int
    layer: str
    operator: str
    output: str


@dataclass(frozen=True)
class Graph:
    name: str
    outputs: Mapping[str, Tensor]
    origins: Mapping[Tensor, Origin]
    notes: tuple[str, ...]


class Binding(NamedTuple):
    """An array that enters or leaves a frame, and the graph's name for it."""

    name: str
    storage: Storage


def _squeezed(shape: Shape) -> Shape:
    return tuple(length for length in shape if length > 1) or (1,)


def _parts(tensor: Tensor, stored: set[Tensor], corner: Shape) -> Iterator[tuple[Tensor, Shape]]:
    """What an assembly is made of, and where each part starts."""
    assert isinstance(tensor, Assembly)
    start = list(corner)
    for part in tensor.operands:
        if isinstance(part, Assembly) and part not in stored:
            yield from _parts(part, stored, tuple(start))
        else:
            yield part, tuple(start)
        start[tensor.axis] += part.shape[tensor.axis]


class _Writer:
    def __init__(self, graph: Graph, bits: int | None) -> None:
        self.graph, self.bits = graph, bits
        self.outputs = {tensor: name for name, tensor in graph.outputs.items()}
        self.stored = stored_tensors(list(self.outputs))
        self.held: dict[Tensor, Held] = {}
        self.results: dict[Tensor, list[Held]] = {}
        self.arrays: dict[str, Array] = {}
        self.bindings: dict[str, Binding] = {}
        self.statements: list[Statement] = []
        self.lines: list[str] = []  # the same statements, as plain C
        self.functions: list[str] = []
        self.places = itertools.count()

    def _fresh(self, text: str, *, is_output: bool = False) -> str:
        name = re.sub(r"[\W_]+", "_", text, flags=re.ASCII).strip("_")[-60:].lstrip("_")
        name = f"t_{name}" if _KEYWORDS.fullmatch(name) else name
        names = itertools.chain([name], (f"{name}_{n}" for n in itertools.count(2)))
        return next(
            each
            for each in names
            if each not in self.arrays and (is_output or each not in self.graph.outputs)
        )

    def _name(self, tensor: Tensor) -> str:
        if isinstance(tensor, Source):
            return self._fresh(tensor.name)
        if tensor in self.outputs:
            return self._fresh(self.outputs[tensor], is_output=True)
        return self._fresh(self.graph.origins[tensor].output)

    def _declare(self, held: Held, tensor: Tensor | None = None) -> Held:
        if max(held.shape) > MOST_ELEMENTS:
            raise Unsupported(f"{held.name} is over {MOST_ELEMENTS:,} elements long")
        source = tensor if isinstance(tensor, Source) else None
        values = [c_number(value, source.dtype) for value in source.values] if source else []
        self.arrays[held.name] = Array(
            held.name,
            held.storage.ctype,
            held.storage.dtype.itemsize,
            held.shape,
            given=bool(source),
            kept=tensor in self.outputs,
            initial=tuple(values),
            constant=bool(source and source.kind == "weight"),
        )
        if tensor:
            self.held[tensor] = held
            if not values and (name := source.name if source else self.outputs.get(tensor)):
                self.bindings[held.name] = Binding(name, held.storage)
        return held

    def write(self, tensor: Tensor) -> None:
        if isinstance(tensor, Call):
            self._call(tensor)
        elif isinstance(tensor, Result):
            self._declare(self.results[tensor.operands[0]][tensor.number], tensor)
        elif isinstance(tensor, Source | Assembly):
            is_table = isinstance(tensor, Source) and tensor.values
            storage = storage_of(
                tensor.dtype, 8 * max(4, tensor.dtype.itemsize) if is_table else self.bits
            )
            held = self._declare(Held(self._name(tensor), _squeezed(tensor.shape), storage), tensor)
            if isinstance(tensor, Assembly):
                for part, corner in _parts(tensor, self.stored, (0,) * tensor.rank):
                    self._part(part, corner, tensor, held)
        else:
            self._whole(tensor)

    def _whole(self, tensor: Tensor) -> None:
        """Its array has a dimension for each loop, so a tile's results are always a box."""
        name, storage = self._name(tensor), storage_of(tensor.dtype, self.bits)

        def target(_extents: Shape, iterators: Place, _place: Place) -> tuple[Element, Storage]:
            return Element(name, iterators or (ZERO,)), storage

        nest = nest_of(tensor, self.held, target, self._fresh(f"{name}_sum"))
        self._declare(Held(name, nest.extents or (1,), storage), tensor)
        self._add(nest, tensor)

    def _part(self, part: Tensor, corner: Shape, whole: Tensor, held: Held) -> None:
        def target(_extents: Shape, _iterators: Place, place: Place) -> tuple[Element, Storage]:
            moved = tuple(index + start for index, start in zip(place, corner, strict=True))
            return held.element(moved, whole.shape), held.storage

        self._add(nest_of(part, self.held, target, self._fresh(f"{held.name}_sum")), whole)

    def _add(self, nest: Nest, tensor: Tensor) -> None:
        if nest.accumulator:
            self._declare(nest.accumulator)
        origins = [self.graph.origins[each] for each in nest.computed or (tensor,)]
        operators = " + ".join(dict.fromkeys(each.operator for each in sorted(origins)))
        depth, place = len(nest.extents), next(self.places)
        self.lines += _loops(nest.extents, 0)
        for number, each in enumerate(nest.assignments):
            outer = (place, *[0] * (depth - 1), number) if depth else (next(self.places),)
            position = (*outer, *[0] * (len(each.extents) - depth))
            self.statements.append(self._statement(each, position, origins[0].layer, operators))
            self.lines += [*_loops(each.extents, depth), self._in_c(each)]
            self.lines += ["}" * (len(each.extents) - depth)]
        self.lines.append("}" * depth)

    def _statement(self, each: Assignment, position: Shape, layer: str, where: str) -> Statement:
        name = f"S{len(self.statements)}"
        space = f"{name}[{', '.join(f'i{d}' for d in range(len(each.extents)))}]"
        bounds = [f"0 <= i{d} < {extent}" for d, extent in enumerate(each.extents)]
        bounds += [f"0 <= {index.text(in_c=False)} < {length}" for index, length in each.within]

        def access(element: Element, *, writes: bool) -> Access:
            parts = [isl.Aff(f"{{ {space} -> [({at.text(in_c=False)})] }}") for at in element.place]
            return Access(element.array, tuple(parts), (1,) * len(parts), not writes, writes)

        reads = [access(element, writes=False) for element in each.value.reads]
        return Statement(
            name,
            where,
            layer,
            isl.Set(f"{{ {space} : {' and '.join(bounds)} }}"),
            position,
            (access(each.target, writes=True), *reads),
            f"@0@ = {each.value.text};",
            each.value.flops,
        )

    def _in_c(self, each: Assignment) -> str:
        def element(match: re.Match[str]) -> str:
            array, place = (each.target, *each.value.reads)[int(match[1])]
            return f"dse_{array}_[{flattened(place, self.arrays[array].shape).text(in_c=True)}]"

        tests = (f"(unsigned long)({at.text(in_c=True)}) < {length}" for at, length in each.within)
        guard = "".join(f"if ({test}) " for test in tests)
        return guard + re.sub(r"@(\d+)@", element, f"@0@ = {each.value.text};")

    def _call(self, call: Call) -> None:
        origin, name = self.graph.origins[call], f"S{len(self.statements)}"
        self.results[call] = [
            self._declare(
                Held(self._fresh(origin.output), _squeezed(shape), storage_of(dtype, self.bits))
            )
            for shape, dtype in call.results
        ]
        ends = [*(self.held[each] for each in call.operands), *self.results[call]]
        function = f"{self._fresh(call.function)}_{len(self.functions)}"
        self.functions.append(_stand_in(function, ends, len(call.operands)))
        zero, accesses = isl.Aff(f"{{ {name}[] -> [(0)] }}"), []
        for at, held in enumerate(ends):
            reads, corner = at < len(call.operands), (zero,) * len(held.shape)
            accesses.append(Access(held.name, corner, held.shape, reads, not reads, True))
        text = f"{function}({', '.join(f'@{at}@' for at in range(len(ends)))});"
        domain, position = isl.Set(f"{{ {name}[] }}"), (next(self.places),)
        self.statements.append(
            Statement(
                name,
                origin.operator,
                origin.layer,
                domain,
                position,
                tuple(accesses),
                text,
                call.flops,
                origin.layer,
            )
        )
        self.lines.append(f"{function}({', '.join(f'dse_{held.name}_' for held in ends)});")

    def reference(self, interface: Sequence[str]) -> str:
        numbers = {name: at for at, name in enumerate(interface)}
        arrays = [
            f"{array.ctype} *dse_{name}_ = dse_data[{numbers[name]}];"
            if name in numbers
            else f"static {array.ctype} dse_{name}_[{array.size}];"
            for name, array in self.arrays.items()
        ]
        lines = ["void dse_reference(void **dse_data) {", *arrays, *filter(None, self.lines), "}"]
        return "\n".join(lines) + "\n"


def _loops(extents: Shape, first: int) -> list[str]:
    own = list(enumerate(extents))[first:]
    return [f"for (long i{d} = 0; i{d} < {extent}; i{d}++) {{" for d, extent in own]


def _stand_in(function: str, ends: Sequence[Held], inputs: int) -> str:
    """A body for an opaque operator, in which each output depends on every input."""
    parameters = ", ".join(f"{held.storage.ctype} *p{at}" for at, held in enumerate(ends))
    lines = [f"static void {function}({parameters}) {{", "    unsigned long mixed = 0;"]
    for at, held in enumerate(ends):
        count, size = math.prod(held.shape), held.storage.dtype.itemsize
        if at < inputs:
            count, step = count * size, f"mixed = mixed * 31 + ((unsigned char *)p{at})[k]"
        else:
            step = f"p{at}[k] = {held.storage.store.format('(mixed + k) % 7')}"
        lines.append(f"    for (long k = 0; k < {count}; k++) {step};")
    return "\n".join([*lines, "}\n"])


def program_of(graph: Graph, bits: int | None) -> tuple[Program, dict[str, Binding]]:
    """And, by array, what enters and leaves. With `bits`, real numbers are stored in so many."""
    writer = _Writer(graph, bits)
    for tensor in in_order(list(graph.outputs.values())):
        if tensor in writer.stored:
            writer.write(tensor)
    interface = tuple(name for name, each in writer.arrays.items() if each.given or each.kept)
    functions, reference = "".join(writer.functions), writer.reference(interface)
    program = Program(
        graph.name,
        writer.arrays,
        tuple(writer.statements),
        support_for(functions + reference) + functions,
        reference,
        interface,
        graph.notes,
        layered=True,
    )
    return program, writer.bindings
