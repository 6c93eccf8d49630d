"""Finds a kernel's global accesses, and writes each address as a polynomial."""

import re
import string
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from dse.models.gpu.analyser import arithmetic
from dse.models.gpu.analyser.classes import IndexClass, worst
from dse.models.gpu.analyser.flow import analyse_flow
from dse.models.gpu.analyser.polynomial import Polynomial
from dse.models.gpu.analyser.terms import (
    Access,
    BuiltIn,
    Carried,
    Comparison,
    Computed,
    Given,
    Kernel,
    LoopTest,
    Term,
    Unknown,
)
from dse.models.simt.ir.code import Instruction, read_code
from dse.models.simt.ir.module import Ir, address_space
from dse.models.simt.ir.syntax import CASTS, POINTER_BITS, Offset, Operand

_GLOBAL_SPACES = (0, 1)  # CUDA's pointers are generic; OpenCL's say __global
_OPAQUE = "opaque"  # the term for a constant that is no integer
_TEXTURE = re.compile(r"struct\.(texture|cudaChannelFormatDesc)")
_INDEX_BITS = 32  # arithmetic this wide is taken not to wrap; rows.py checks the ranges that follow
_MAX_TERMS, _MAX_DEGREE = 200, 12  # repeated squaring would otherwise never end
_BUILT_IN = re.compile(r"@llvm\.nvvm\.read\.ptx\.sreg\.(n?tid|n?ctaid)\.([xyz])")
_CHOICE = re.compile(r"@llvm\.([su]min|[su]max)\.")
_OPPOSITE = {"lt": "ge", "le": "gt", "gt": "le", "ge": "lt", "eq": "ne", "ne": "eq"}


@dataclass(frozen=True)
class _Value:
    polynomial: Polynomial
    arrays: frozenset[str] = frozenset()  # the global arrays that it may point into
    struct: int | None = None  # the argument, passed by value, that it points into
    element_size: int = 0  # what its last variable index counts


class _Evaluator:
    """Runs over a function once, in an order that meets definitions before their uses."""

    def __init__(self, module: Ir, symbol: str, files: Collection[str]) -> None:
        self.module, self.files = module, files
        self.function = read_code(module, symbol)
        self.textures = {name for name, held in module.variables.items() if _TEXTURE.search(held)}
        self.variables = self.textures | {
            name  # the others are in shared or constant memory
            for name, held in module.variables.items()
            if address_space(held) in _GLOBAL_SPACES and re.match(r"[\w() ]*\bglobal ", held)
        }
        self.flow = analyse_flow({name: b[-1].labels for name, b in self.function.blocks.items()})
        self.terms: dict[str, Term] = {_OPAQUE: Unknown(IndexClass.OPERATOR)}
        self.values: dict[str, _Value] = {}
        self.definitions: dict[Operand, Instruction] = {}
        self.accesses: list[Access] = []
        for number, parameter in enumerate(self.function.parameters):
            name, kind = parameter.name, parameter.type
            array = name[1:].strip('"') if kind.space in _GLOBAL_SPACES else ""
            if parameter.by_value:
                self.values[name] = _Value(Polynomial.of(0), struct=number)
            elif kind.bits:
                self.values[name] = self._term(name, Given(number, kind.bits, array), {array})
            else:
                self.values[name] = self._term(name, Unknown(IndexClass.ARGUMENT))

    def _term(self, name: str, term: Term, arrays: Collection[str] = ()) -> _Value:
        self.terms.setdefault(name, term)
        return _Value(Polynomial.of(name), frozenset(arrays) - {""})

    def value(self, operand: Operand) -> _Value:
        if isinstance(operand, Offset):
            pointer = self.value(operand.pointer)
            total = pointer.polynomial + Polynomial.of(operand.constant)
            element_size = pointer.element_size
            for index, scale in operand.scaled:
                position = self.value(index).polynomial
                total += position * Polynomial.of(scale)
                element_size = scale if position.names else element_size
            return replace(pointer, polynomial=total, element_size=element_size)
        if str(operand).startswith("@") and str(operand)[1:] in self.variables:
            array = str(operand)[1:].strip('"')
            return self._term(str(operand), Given(None, POINTER_BITS, array), {array})
        if isinstance(operand, int):
            return _Value(Polynomial.of(operand))
        return self.values.get(operand or "", _Value(Polynomial.of(_OPAQUE)))

    def _is_launch_constant(self, name: str) -> bool:
        term = self.terms[name]
        if isinstance(term, BuiltIn):
            return term.register in ("ntid", "nctaid")
        return isinstance(term, Computed) or (isinstance(term, Given) and not term.array)

    def _other(self, instruction: Instruction, opcode: str, own: IndexClass) -> _Value:
        """The result of anything but + and *, which has class `own` or that of its operands."""
        operands = [self.value(operand) for operand in instruction.operands]
        names = {name for operand in operands for name in operand.polynomial.names}
        index_class = worst(own, *(self.terms[name].index_class for name in names))
        bits = (instruction.source_type or instruction.type).bits
        term: Term = Unknown(index_class)
        if bits and opcode in arithmetic.OPCODES and all(map(self._is_launch_constant, names)):
            polynomials = tuple(operand.polynomial for operand in operands)
            result_bits = 1 if opcode.startswith("icmp") else instruction.type.bits
            term = Computed(opcode, polynomials, bits, result_bits, index_class)
        arrays = {array for operand in operands for array in operand.arrays}
        return self._term(instruction.name, term, arrays)

    def _ring(self, instruction: Instruction) -> _Value:
        """Addition, subtraction and multiplication, which keep a polynomial one."""
        a, b = map(self.value, instruction.operands)
        if instruction.opcode == "mul":
            result = a.polynomial * b.polynomial
        elif instruction.opcode == "add":
            result = a.polynomial + b.polynomial
        else:
            result = a.polynomial - b.polynomial
        if len(result.terms) > _MAX_TERMS or result.degree > _MAX_DEGREE:
            return self._other(instruction, instruction.opcode, IndexClass.OPERATOR)
        return _Value(result, a.arrays ^ b.arrays)

    def _cast(self, instruction: Instruction) -> _Value:
        assert instruction.source_type
        source = self.value(instruction.operands[0])
        resized = instruction.opcode in ("trunc", "zext", "sext")
        if resized and all(map(self._is_launch_constant, source.polynomial.names)):
            return self._other(instruction, instruction.opcode, IndexClass.STATIC)
        if min(instruction.type.bits, instruction.source_type.bits) >= _INDEX_BITS:
            return source
        # simplifycfg turns `c ? 1 : 0` into a widened comparison.
        own = IndexClass.CONTROL if instruction.source_type.bits == 1 else IndexClass.OPERATOR
        return self._other(instruction, instruction.opcode, own)

    def _phi(self, instruction: Instruction, block: str) -> _Value:
        incoming = list(zip(instruction.operands, instruction.labels, strict=True))
        if block in self.flow.loops:
            body = self.flow.loops[block]
            starts = [self.value(value) for value, label in incoming if label not in body]
            arrays = {array for start in starts for array in start.arrays}
            return self._term(instruction.name, Carried(block), arrays)
        values = [self.value(value) for value, _ in incoming]
        if all(value == values[0] for value in values):
            return values[0]
        return self._other(instruction, "phi", IndexClass.CONTROL)

    def _member(self, address: str) -> str:
        """clang names a field's address after the field, and numbers the later ones."""
        name = address.split(".")[0]
        stems = (name[:end] for end in range(len(name.rstrip(string.digits)), len(name)))
        return next((stem for stem in stems if stem in self.values), name)[1:]

    def _load(self, instruction: Instruction) -> _Value:
        pointer, kind = self.value(instruction.operands[0]), instruction.type
        points_out = kind.space in _GLOBAL_SPACES
        if pointer.struct is not None and not pointer.polynomial.names:
            offset = pointer.polynomial.constant
            owner = self.function.parameters[pointer.struct].name[1:]
            name = f"{owner}+{offset}"
            array = f"{owner}.{self._member(str(instruction.operands[0]))}" * points_out
            field = Given(pointer.struct, kind.bits, array, offset)
            return self._term(name, field if kind.bits else Unknown(IndexClass.ARGUMENT), {array})
        arrays = {f"*{array}" for array in pointer.arrays or ["pointer"] if points_out}
        return self._term(instruction.name, Unknown(IndexClass.INDIRECT), arrays)

    def _result(self, instruction: Instruction, block: str) -> _Value:
        opcode = instruction.opcode
        if opcode in ("getelementptr", "freeze"):
            return self.value(instruction.operands[0])
        if opcode.startswith("@llvm.nvvm.mul24"):
            return self._ring(replace(instruction, opcode="mul"))
        if opcode in ("add", "sub", "mul") and instruction.type.bits >= _INDEX_BITS:
            return self._ring(instruction)
        if opcode in CASTS:
            return self._cast(instruction)
        if opcode == "phi":
            return self._phi(instruction, block)
        if opcode == "load":
            return self._load(instruction)
        if opcode in ("atomicrmw", "cmpxchg") or "atomic" in opcode:
            return self._term(instruction.name, Unknown(IndexClass.INDIRECT))
        if found := _BUILT_IN.fullmatch(opcode):
            return self._term(f"{found[1]}.{found[2]}", BuiltIn(found[1], "xyz".index(found[2])))
        if found := _CHOICE.match(opcode):
            return self._other(instruction, found[1], IndexClass.CONTROL)
        own = IndexClass.CONTROL if opcode == "select" else IndexClass.OPERATOR
        return self._other(instruction, opcode, own)

    def _follows_data(self, block: str) -> bool:
        """Whether the block is one side of a branch on a loaded value."""
        before = self.flow.predecessors[block]
        tested = self.function.blocks[before[0]][-1].operands if len(before) == 1 else ()
        names = (name for operand in tested for name in self.value(operand).polynomial.names)
        return any(self.terms[name].index_class == IndexClass.INDIRECT for name in names)

    def _note_accesses(self, instruction: Instruction, block: str) -> None:
        opcode, operands, size = instruction.opcode, instruction.operands, instruction.type.size
        touched: list[tuple[Literal["load", "store", "atomic"], Operand]] = []
        if opcode == "load":
            touched = [("load", operands[0])]
        elif opcode == "store":
            touched = [("store", operands[0])]
        elif opcode in ("atomicrmw", "cmpxchg") or opcode.startswith("@llvm.nvvm.atomic"):
            touched = [("atomic", operands[0])]
        elif opcode.startswith(("@llvm.memcpy", "@llvm.memmove", "@llvm.memset")):
            touched = [("load", operands[1]), ("store", operands[0])]
            size = operands[2] if isinstance(operands[2], int) else 0
        for kind, operand in touched:
            pointer = self.value(operand)
            if pointer.arrays - self.textures:  # not a texture's own size or address
                file, line = self.module.source_line(instruction.location, self.files)
                array = " or ".join(sorted(pointer.arrays))
                gated = any(map(self._follows_data, self.flow.dominators[block]))
                where = size, pointer.element_size, pointer.polynomial
                order, conditions = self.flow.order, list(self._conditions(block))
                loops = [name for name, body in self.flow.loops.items() if block in body]
                when = conditions, loops, order.index([*loops, block][0])
                self.accesses.append(Access(file, line, array, kind, *where, block, gated, *when))

    def _conditions(self, block: str) -> Iterator[Comparison]:
        """What the branches that lead to a block have found."""
        for side in sorted(self.flow.dominators[block], key=self.flow.order.index):
            before = self.flow.predecessors[side]
            branch = self.function.blocks[before[0]][-1] if len(before) == 1 else None
            if branch and branch.opcode == "br" and branch.operands:
                holds = side == branch.labels[0]
                for predicate, found in self._comparisons(branch.operands[0], holds):
                    left, right = (self.value(operand).polynomial for operand in found.operands)
                    yield Comparison(predicate, left, right, found.type.bits)

    def _recurrence(self, phi: Instruction, header: str) -> Carried:
        body, starts, steps = self.flow.loops[header], [], []
        for operand, label in zip(phi.operands, phi.labels, strict=True):
            if label in body:
                steps.append(self.value(operand).polynomial - Polynomial.of(phi.name))
            else:
                starts.append(self.value(operand).polynomial)
        terms = [self.terms[name] for name in steps[0].names]
        varies = any(isinstance(term, Carried) and term.loop in body for term in terms)
        ambiguous = any(other != some[0] for some in (starts, steps) for other in some)
        if varies or ambiguous or phi.type.bits < _INDEX_BITS:
            return Carried(header)
        branches = (self.function.blocks[label][-1] for label in phi.labels if label in body)
        built_in = any(self.module.is_built_in(branch.loop) for branch in branches)
        return Carried(header, starts[0], steps[0], built_in)

    def _comparisons(self, condition: Operand, holds: bool) -> Iterator[tuple[str, Instruction]]:
        """The comparisons, with their predicates, that follow from the condition's value."""
        found = self.definitions.get(condition)
        if found is None:
            return
        parts: list[Operand] = []
        if found.opcode.startswith("icmp"):
            predicate = found.opcode.split()[1]
            yield predicate if holds else predicate[:-2] + _OPPOSITE[predicate[-2:]], found
        elif found.opcode == ("and" if holds else "or"):
            parts = list(found.operands)
        elif found.opcode == "select" and found.operands[2 if holds else 1] == int(not holds):
            parts = [found.operands[0], found.operands[1 if holds else 2]]
        for part in parts:
            yield from self._comparisons(part, holds)

    def _tests(self, header: str) -> Iterator[LoopTest]:
        flow, body = self.flow, self.flow.loops[header]
        latches = [block for block in flow.predecessors[header] if block in body]
        for block in body.intersection(*(flow.dominators[latch] for latch in latches)):
            branch = self.function.blocks[block][-1]
            staying = [label for label in branch.labels if label in body]
            if not branch.operands or len(staying) != 1:
                continue
            guards: frozenset[str] = frozenset()
            if flow.predecessors[staying[0]] == [block]:
                guards = frozenset(b for b in flow.order if staying[0] in flow.dominators[b])
            holds = staying[0] == branch.labels[0]
            for predicate, comparison in self._comparisons(branch.operands[0], holds):
                left, right = (self.value(operand).polynomial for operand in comparison.operands)
                yield LoopTest(predicate, left, right, comparison.type.bits, guards)

    def run(self) -> Kernel:
        for block in self.flow.order:
            for instruction in self.function.blocks[block]:
                self._note_accesses(instruction, block)
                if instruction.name:
                    self.values[instruction.name] = self._result(instruction, block)
                    self.definitions[instruction.name] = instruction
        for header in self.flow.loops:
            for instruction in self.function.blocks[header]:
                if instruction.opcode == "phi":
                    self.terms[instruction.name] = self._recurrence(instruction, header)
        tests = {header: list(self._tests(header)) for header in self.flow.loops}
        accesses = sorted(self.accesses, key=lambda access: (access.file, access.line))
        return Kernel(accesses, self.terms, tests, self.flow.loops)


def analyse_kernel(module: Ir, symbol: str, files: Collection[str]) -> Kernel:
    """`files` names the user's source files, the compiled one first."""
    return _Evaluator(module, symbol, files).run()
