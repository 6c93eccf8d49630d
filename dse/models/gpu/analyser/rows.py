"""Classes each index for one launch, and bounds a predictable one as a row of the table."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal

from dse.models.gpu.analyser import arithmetic, tiles
from dse.models.gpu.analyser.classes import IndexClass, worst
from dse.models.gpu.analyser.polynomial import Polynomial
from dse.models.gpu.analyser.table import Row, Shape
from dse.models.gpu.analyser.terms import (
    Access,
    BuiltIn,
    Carried,
    Computed,
    Given,
    Kernel,
    LoopTest,
)
from dse.models.gpu.analyser.tiles import LIMIT
from dse.models.simt.ptx.operations import LINE


@dataclass(frozen=True)
class Rules:
    """What counts as predictable, beyond constants and built-in variables under + and *."""

    launch_constants: bool = False
    bounded_induction: bool = False


ALL_RULES = Rules(True, True), Rules(True, False), Rules(False, True), Rules(False, False)


@dataclass(frozen=True)
class Binding:
    """What the host knows at a launch."""

    grid: Shape
    block: Shape
    arguments: tuple[int | bytes | None, ...]  # an address, an integer, or a struct's bytes
    variables: Mapping[str, int] = field(hash=False)  # addresses, by symbol


@dataclass(frozen=True)
class Index:
    """One global array index of the source, at one launch."""

    file: str
    line: int
    array: str
    kind: Literal["load", "store", "atomic"]
    index_class: IndexClass
    row: Row | None = None  # for every predictable index
    touched_lines: int = 0  # how many lines of its row a block uses, if every thread runs it
    gated: bool = False  # whether it runs depends on loaded data
    tile: Row | None = None  # the row with its strides and guards


class _Unbounded(Exception):
    """A loop's variable has no known range at this launch."""


class _Predictor:
    """Reduces terms to polynomials over threadIdx, blockIdx and the loops' trip numbers."""

    def __init__(self, kernel: Kernel, binding: Binding, rules: Rules) -> None:
        self.kernel, self.binding, self.rules = kernel, binding, rules
        self.reduced: dict[str, Polynomial] = {}
        self.passes: dict[str, list[tuple[int, LoopTest]]] = {}
        for name, term in kernel.terms.items():
            if isinstance(term, BuiltIn):
                shape = binding.block if term.register.endswith("tid") else binding.grid
                fixed = term.register.startswith("n")
                self.reduced[name] = Polynomial.of(shape[term.axis] if fixed else name)
            elif isinstance(term, Given):
                self._bind(name, term)
            elif self._is_allowed(name):
                self._derive(name)

    def _is_allowed(self, name: str) -> bool:
        term = self.kernel.terms[name]
        if isinstance(term, Carried):
            return self.rules.bounded_induction or term.built_in
        return self.rules.launch_constants or term.index_class.predictable

    def _bind(self, name: str, term: Given) -> None:
        if term.argument is None:
            value: int | bytes | None = self.binding.variables.get(term.array)
        else:
            value = self.binding.arguments[term.argument]
        if isinstance(value, bytes):
            start = term.offset or 0
            value = int.from_bytes(value[start : start + -(-term.bits // 8)], "little")
        if value is not None and self._is_allowed(name):
            exact = value if term.array else arithmetic.signed(value, term.bits)
            self.reduced[name] = Polynomial.of(exact)

    def _derive(self, name: str) -> None:
        term = self.kernel.terms[name]
        if isinstance(term, Computed) and self._are_known(*term.operands):
            values = [self._reduce(operand).constant for operand in term.operands]
            result = arithmetic.compute(term.opcode, values, term.operand_bits, term.result_bits)
            self.reduced[name] = Polynomial.of(result)

    def _are_known(self, *polynomials: Polynomial) -> bool:
        return all(name in self.reduced for some in polynomials for name in some.names)

    def _reduce(self, polynomial: Polynomial) -> Polynomial:
        return polynomial.substitute(self._reduce_term)

    def _reduce_term(self, name: str) -> Polynomial:
        if name in self.reduced:
            return self.reduced[name]
        term = self.kernel.terms[name]
        if isinstance(term, Carried) and term.start and term.step and self._is_allowed(name):
            return self._reduce(term.start) + self._reduce(term.step) * Polynomial.of(term.loop)
        raise _Unbounded

    def _largest(self, name: str, block: str) -> int:
        """The largest thread index, block index or trip number that `block` can see."""
        if name not in self.kernel.loops:
            shape = self.binding.block if name.startswith("tid") else self.binding.grid
            return shape["xyz".index(name[-1])] - 1
        if name not in self.passes:
            self.passes[name] = []  # a test that needs its own answer finds none
            found = ((self._count_passes(name, test), test) for test in self.kernel.tests[name])
            self.passes[name] = [(count, test) for count, test in found if count is not None]
        if not self.passes[name]:
            raise _Unbounded
        return max(min(count - (block in test.guards) for count, test in self.passes[name]), 0)

    def _count_passes(self, loop: str, test: LoopTest) -> int | None:
        """How often, at most, the test holds before it first fails."""
        try:
            left, right = self._reduce(test.left), self._reduce(test.right)
            inner = self.kernel.loops[loop] - {loop}
            if test.predicate == "eq" or test.bits < 32 or (left.names | right.names) & inner:
                return None
            # The loop goes on while `gap - closing * trip` is positive.
            closing, gap = (left - right).divide(loop)[0], (right - left).divide(loop)[1]
            if test.predicate[-2] == "g" or (test.predicate == "ne" and closing.constant < 0):
                closing, gap = Polynomial.of(0) - closing, Polynomial.of(0) - gap
            slowest, fastest = closing.bounds(lambda name: self._largest(name, loop))
            narrowest, widest = gap.bounds(lambda name: self._largest(name, loop))
            if slowest <= 0:
                return None
            if test.predicate == "ne":  # it has to land on its bound exactly
                if closing.names or narrowest < 0 or math.gcd(*gap.terms.values()) % fastest:
                    return None
            elif test.predicate.endswith("e"):
                widest += 1
            count = max(-(-widest // slowest), 0)
            lowest = -LIMIT if test.predicate[0] != "u" and test.bits == 32 else 0
            for side in (left, right):
                low, high = side.bounds(lambda n: count if n == loop else self._largest(n, loop))
                if low < lowest or (high >= LIMIT and test.bits == 32):
                    return None
        except _Unbounded:
            return None
        return count

    def _row(self, access: Access, base: int) -> Row | None:
        offset = self._reduce(access.address) - Polynomial.of(base)
        # A row holds whole elements, so the fields of one struct share it.
        element = access.element_size if access.size < access.element_size <= LINE else access.size
        unit = math.gcd(element, *(value for names, value in offset.terms.items() if names))
        low, high = offset.bounds(lambda name: self._largest(name, access.block))
        if low < -LIMIT or high >= LIMIT:
            return None
        least, most = tiles.block_bounds(offset, lambda name: self._largest(name, access.block))
        minimum = least[0] // unit, least[1] // unit, least[2] // unit, least[3] // unit
        end = most[3] + access.size - 1
        return Row(
            base, unit, minimum, (most[0] // unit, most[1] // unit, most[2] // unit, end // unit)
        )

    def tile(self, access: Access, base: int) -> Row:
        def largest(name: str) -> int:
            return self._largest(name, access.block)

        holding: list[Polynomial] = []
        for each in access.conditions:
            with suppress(_Unbounded):
                known = replace(each, left=self._reduce(each.left), right=self._reduce(each.right))
                holding += tiles.margins(known, largest)
        offset = self._reduce(access.address) - Polynomial.of(base)
        return tiles.tile(access, base, offset, holding, largest)

    def _class_of(self, name: str, block: str) -> IndexClass:
        index_class = self.kernel.terms[name].index_class
        try:
            self._reduce_term(name).bounds(lambda other: self._largest(other, block))
        except _Unbounded:
            return IndexClass.ARGUMENT if index_class.predictable else index_class
        return index_class if index_class.predictable else IndexClass.QUASI_STATIC

    def _base(self, address: Polynomial) -> int | None:
        """The array that an address starts from, through the loops that advance it."""
        for name in sorted(address.names):
            term = self.kernel.terms[name]
            if address.terms.get((name,)) != 1:
                continue
            if isinstance(term, Given) and term.array:
                return self.reduced[name].constant
            if isinstance(term, Carried) and term.start and (base := self._base(term.start)):
                return base
        return None

    def _touched_lines(self, access: Access) -> int:
        """Short strides make a run of lines, which the longer ones repeat."""
        run, runs = access.size, 1
        strides = {
            monomial: abs(stride)
            for monomial, stride in self._reduce(access.address).terms.items()
            if monomial and not any(name.startswith("ctaid") for name in monomial)
        }
        for monomial in sorted(strides, key=strides.__getitem__):
            steps = math.prod(self._largest(name, access.block) for name in monomial)
            if strides[monomial] <= max(run, LINE) and runs == 1:
                run += strides[monomial] * steps
            else:
                runs *= steps + 1
        return runs * -(-run // LINE)

    def predict(self, access: Access) -> Index:
        place = access.file, access.line, access.array, access.kind
        index_class = worst(*(self._class_of(name, access.block) for name in access.address.names))
        if not index_class.predictable:
            return Index(*place, index_class)
        base = self._base(access.address)
        row = self._row(access, base) if base and access.size else None
        if row is None:
            return Index(*place, IndexClass.OPERATOR)
        return Index(*place, index_class, row, self._touched_lines(access), access.gated)


def predict(kernel: Kernel, binding: Binding) -> dict[Rules, list[Index]]:
    """Under each combination of the rules, one result for each of the kernel's accesses.

    A tile is the same under any rules that predict it: its guards use all that the launch fixes.
    """
    found: dict[Rules, list[Index]] = {}
    shapes: dict[int, Row] = {}
    for rules in ALL_RULES:  # the widest first
        predictor = _Predictor(kernel, binding, rules)
        found[rules] = [predictor.predict(access) for access in kernel.accesses]
        for number, index in enumerate(found[rules]):
            if index.row:
                if number not in shapes:
                    shapes[number] = predictor.tile(kernel.accesses[number], index.row.base)
                found[rules][number] = replace(index, tile=shapes[number])
    return found
