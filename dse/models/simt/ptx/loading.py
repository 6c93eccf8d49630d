"""A PTX module in device memory: its variables, and its kernels as the host sees them."""

import struct
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from dse.errors import InputError
from dse.models.simt import execution
from dse.models.simt.compiler import build, program
from dse.models.simt.compiler.interface import demangled
from dse.models.simt.emulator.state import PAGE_SIZE
from dse.models.simt.host.loading import Loaded
from dse.models.simt.host.memory import Allocation, Heap
from dse.models.simt.instructions import INSTRUCTION, Space, aligned
from dse.models.simt.ptx import syntax
from dse.models.simt.ptx.allocation import laid_out
from dse.models.simt.ptx.assembly import function_number, reachable
from dse.models.simt.ptx.statements import (
    BITS,
    Declaration,
    Function,
    Module,
    Operand,
    Symbol,
    Unsupported,
)

_DYNAMIC_BYTES = 1 << 20  # of addresses that `extern` shared arrays have to themselves
_KINDS = {"u": "unsigned", "b": "unsigned", "s": "int", "f": "float"}


@dataclass(frozen=True)
class Image:
    loaded: Loaded
    module: Module
    addresses: Mapping[str, int]  # of variables and functions


@contextmanager
def in_source_terms(module: execution.Module) -> Iterator[None]:
    try:
        yield
    except Unsupported as error:
        file, line = error.place
        raise InputError(f"{module.files[file].name}{f':{line}' * (line > 0)}: {error}") from None


def _type(declaration: Declaration) -> program.Type:
    """All that PTX tells."""
    kind, size = _KINDS[declaration.type[0]], BITS[declaration.type] // 8
    element = program.Type(declaration.type, kind, size)  # type: ignore[arg-type]
    if declaration.count == 1:
        return element
    name = f"{declaration.type}[{declaration.count}]"
    return program.Type(name, "array", declaration.size, element, declaration.count)


def _parameter(declaration: Declaration, offset: int) -> program.Parameter:
    """A 64-bit integer may be a pointer or a number, and an array of bytes is a struct."""
    kind = _type(declaration)
    if kind.kind == "array":
        kind = program.Type("struct", "opaque", kind.size)
    elif declaration.points_to:
        kind = program.Type("pointer", "pointer", kind.size)
    space = {"shared": "shared", "const": "constant"}.get(declaration.points_to, "global")
    return program.Parameter(declaration.name, kind, offset, space)  # type: ignore[arg-type]


def _kernel(kernel: program.Kernel, function: Function, module: Module) -> program.Kernel:
    offsets = laid_out(function.parameters)[0].values()
    parameters = tuple(map(_parameter, function.parameters, offsets))
    if kernel.parameters:
        pairs = zip(kernel.parameters, offsets, strict=True)
        parameters = tuple(replace(each, offset=offset) for each, offset in pairs)
    used = {n for each in reachable(module, function) for s in each.statements for n in s.symbols}
    shared = (n for n, each in module.variables.items() if each.space == "shared" and n in used)
    required = function.bounds.get("reqntid", ())
    return replace(
        kernel,
        parameters=parameters,
        shared=tuple(shared),
        required_block=kernel.required_block or (required and (*required, 1, 1)[:3]),
        most_threads=kernel.most_threads or int(np.prod(function.bounds.get("maxntid", 0))),
    )


def _content(declaration: Declaration, addresses: Mapping[str, int]) -> bytes:
    size = BITS[declaration.type] // 8

    def number(value: Operand) -> int:
        if isinstance(value, list):  # one byte of an address
            address, mask = map(number, value)
            return (address & mask) // (mask & -mask)
        if isinstance(value, Symbol):
            return addresses.get(value.name, 0) + value.offset
        assert isinstance(value, int)
        return value

    def packed(value: Operand) -> bytes:
        if isinstance(value, float):
            return struct.pack({2: "<e", 4: "<f", 8: "<d"}[size], value)
        return (number(value) & (1 << 8 * size) - 1).to_bytes(size, "little")

    return b"".join(map(packed, declaration.values))[: declaration.size]


def load(
    compiled: build.Compiled, number: int, heap: Heap, earlier: dict[str, Allocation]
) -> Image:
    described = compiled.program.module
    numbers = {file.name: n for n, file in enumerate(described.files)}
    text = (compiled.folder / build.PTX).read_text(encoding="utf-8")
    with in_source_terms(described):
        is_source = described.language == "ptx" and len(numbers) == 1
        module = syntax.parse(text, numbers.get, is_source=is_source)
    known = {each.symbol: each for each in compiled.program.variables}
    addresses = {name: function_number(module, name) for name in module.functions}
    variables, allocations, free = [], {}, program.VARIABLE_BASE
    for name, each in module.variables.items():
        variable = known.get(name) or program.Variable(
            demangled(name.partition("@")[0]), name, "global", _type(each), 0, each.alignment
        )
        if each.space == "shared":
            addresses[name], space = free, "shared" if each.count else "dynamic"
            free += aligned(each.size or _DYNAMIC_BYTES, PAGE_SIZE) + PAGE_SIZE
            variable = replace(variable, type=replace(variable.type, size=each.size))
        else:
            space = "constant" if each.space == "const" else "global"
            allocations[name] = earlier.get(name) or heap.allocate(
                variable.name, each.size, Space[space.upper()]
            )
            addresses[name] = allocations[name].address
        variables.append(replace(variable, address=addresses[name], space=space))  # type: ignore[arg-type]
    if free > program.VARIABLE_END:
        raise InputError(f"{described.files[0].name} has too many shared variables")
    for name in allocations.keys() - earlier.keys():
        content = np.frombuffer(_content(module.variables[name], addresses), np.uint8)
        heap.memory.view(allocations[name].offset, len(content))[:] = content
    kernels = tuple(
        _kernel(k, module.functions[k.symbol], module) for k in compiled.program.kernels
    )
    placed = program.Program(described, kernels, tuple(variables))
    loaded = Loaded(number, placed, np.zeros(0, INSTRUCTION), allocations, ())
    return Image(loaded, module, addresses)
