"""A function of 64-bit IR, as blocks of instructions."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from dse.models.simt.ir.module import NAME, Ir, attached
from dse.models.simt.ir.syntax import CASTS, Operand, Reader, Type

_TYPED_THROUGHOUT = {"store", "select", "atomicrmw", "cmpxchg", "freeze", "insertelement"}


@dataclass(frozen=True)
class Instruction:
    name: str  # of its result, with the %; or empty
    opcode: str  # for a call the callee, with its @; for a comparison "icmp" and the predicate
    type: Type  # of the result; of the data for a store; of the operands for a comparison
    operands: tuple[Operand, ...]  # a memory instruction's pointer is first
    labels: tuple[str, ...] = ()  # where a branch goes, or where a phi's operands come from
    source_type: Type | None = None  # of a cast
    location: str = ""
    loop: str = ""  # what describes the loop that a branch closes


@dataclass(frozen=True)
class Parameter:
    name: str
    type: Type
    by_value: bool  # a struct, which the IR reaches through a pointer


@dataclass(frozen=True)
class Code:
    parameters: tuple[Parameter, ...]
    blocks: Mapping[str, tuple[Instruction, ...]]  # the entry is first


def _operands(reader: Reader, *, typed: bool) -> list[tuple[Type, Operand]]:
    found = [reader.typed()]
    while reader.more():
        found.append(reader.typed() if typed else (found[0][0], reader.operand()))
    return found


def _phi(name: str, reader: Reader) -> Instruction:
    result, values, labels = reader.type(), [], []
    while reader.accept("["):
        values.append(reader.operand())
        _, label, _ = reader.take(), reader.take(), reader.take()
        labels.append(label)
        reader.accept(",")
    return Instruction(name, "phi", result, tuple(values), tuple(labels))


def _call(name: str, reader: Reader) -> Instruction:
    result = reader.type()
    while reader.peek() and reader.peek()[0] not in "@%":
        reader.skip()
    callee, _ = reader.take(), reader.take()
    arguments = [] if reader.peek() == ")" else _operands(reader, typed=True)
    return Instruction(name, callee, result, tuple(value for _, value in arguments))


def _instruction(text: str, structs: Mapping[str, str]) -> Instruction:
    reader = Reader(text, structs)
    name, opcode = "", reader.take()
    if reader.accept("="):
        name, opcode = opcode, reader.take()
    if opcode in ("tail", "musttail", "notail", "call"):
        return _call(name, reader)
    if opcode == "phi":
        return _phi(name, reader)
    if opcode == "getelementptr":
        return Instruction(name, opcode, Reader("ptr", {}).type(), (reader.offset(),))
    if opcode in ("br", "switch", "ret", "unreachable"):
        labels = tuple(re.findall(rf"label (%{NAME})", text))
        tested = (reader.typed()[1],) if opcode == "br" and len(labels) == 2 else ()
        return Instruction(name, opcode, Type(0), tested, labels)
    if opcode == "load":
        data, _ = reader.type(), reader.take()
        return Instruction(name, opcode, data, (reader.typed()[1],))
    if opcode in CASTS:
        source, value = reader.typed()
        return Instruction(name, opcode, reader.type(), (value,), source_type=source)
    if opcode == "icmp":
        reader.accept("samesign")
        opcode += " " + reader.take()
    typed = _operands(reader, typed=opcode in _TYPED_THROUGHOUT or opcode.endswith("element"))
    if opcode == "store":
        typed.reverse()
    data = typed[1 if opcode in ("store", "select", "atomicrmw", "cmpxchg") else 0][0]
    return Instruction(name, opcode, data, tuple(value for _, value in typed))


def _parameter(declaration: str, structs: Mapping[str, str]) -> Parameter:
    by_value = " byval(" in declaration or " byref(" in declaration
    return Parameter(declaration.split()[-1], Reader(declaration, structs).type(), by_value)


def read_code(ir: Ir, symbol: str) -> Code:
    function = ir.functions[symbol]
    parameters = tuple(_parameter(each, ir.structs) for each in function.parameters)
    # A switch is the one instruction that spans lines.
    body = re.sub(r"\[\n[^\]]*\]", lambda cases: cases[0].replace("\n", " "), function.body)
    label = f"%{sum(parameter.name[1:].isdigit() for parameter in parameters)}"
    blocks: dict[str, list[Instruction]] = {}
    for line in body.splitlines():
        if start := re.match(rf"({NAME}):", line):
            label = "%" + start[1]
        elif line.strip() and not line.lstrip().startswith((";", "#dbg")):
            location, loop = attached(line, "dbg") or "", attached(line, "llvm.loop") or ""
            instruction = replace(_instruction(line, ir.structs), location=location, loop=loop)
            blocks.setdefault(label, []).append(instruction)
    return Code(parameters, {label: tuple(block) for label, block in blocks.items()})
