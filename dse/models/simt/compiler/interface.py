"""What a module offers its host: kernels and variables, read from its IR."""

import re
from typing import Literal

from dse.models.simt.compiler.c_types import c_type
from dse.models.simt.compiler.program import (
    VARIABLE_BASE,
    VARIABLE_END,
    Kernel,
    Parameter,
    Type,
    Variable,
)
from dse.models.simt.instructions import aligned
from dse.models.simt.ir.module import Function, Ir, address_space, attached
from dse.models.toolchain import CompileError

OPENCL_BODY = "__clang_ocl_kern_imp_"
_PAGE = 1 << 16
_MAX_DYNAMIC_SHARED = 1 << 20
_SPACES: dict[int, Literal["shared", "constant"]] = {3: "shared", 4: "constant"}


def _space(declaration: str) -> Literal["global", "shared", "constant"]:
    return _SPACES.get(address_space(declaration), "global")


def _parameters(ir: Ir, function: Function, program: dict[str, str]) -> tuple[Parameter, ...]:
    locals_ = map(ir.node, ir.items(program.get("retainedNodes")))
    names = {int(local["arg"]): local.get("name") for local in locals_ if "arg" in local}
    types = ir.items(ir.node(program["type"])["types"])[1:]
    parameters, offset = [], 0
    for number, (declaration, node) in enumerate(zip(function.parameters, types, strict=True), 1):
        kind = c_type(ir, node)
        stated = ir.pointer_size == 8 and re.search(r" byval\(.* align (\d+)", declaration)
        offset = aligned(
            offset, int(stated[1]) if stated else min(kind.size & -kind.size, 128) or 1
        )
        name = names.get(number) or f"argument {number}"
        parameters.append(Parameter(name, kind, offset, _space(declaration)))
        offset += kind.size
    return tuple(parameters)


def _kernel(ir: Ir, function: Function) -> Kernel:
    used = ir.reachable(function.symbol)
    program = ir.node(attached(function.head, "dbg"))
    body = OPENCL_BODY + function.symbol
    required = ir.items(attached(function.head, "reqd_work_group_size"))
    return Kernel(
        name=ir.qualified_name(program),
        symbol=function.symbol,
        body=body if body in ir.functions else function.symbol,
        parameters=_parameters(ir, function, program),
        shared=tuple(name for name in used if _space(ir.variables.get(name, "")) == "shared"),
        required_block=tuple(int(item.split()[1]) for item in required),
        most_threads=int(ir.attribute(function, "nvvm.maxntid") or 0),
    )


def kernels(ir: Ir) -> list[Kernel]:
    return [_kernel(ir, f) for f in ir.functions.values() if " ptx_kernel " in f.head]


def demangled(symbol: str) -> str:
    """The last name in a mangled variable's symbol."""
    name, rest = symbol, symbol if symbol.startswith("_Z") else ""
    while found := re.search(r"\d+", rest):
        end = found.end() + int(found[0])
        name, rest = rest[found.end() : end], rest[end:]
    return name


def _size(declaration: str) -> int:
    """Of a variable that the optimiser made from a larger one: scalars, or arrays of them."""
    shape = declaration.split(" global ")[1].split(",")[0]
    scalar = re.search(r"\b(?:i(\d+)|(double))\b", shape)
    size = 4 if not scalar else 8 if scalar[2] else max(int(scalar[1]) // 8, 1)
    for count in re.findall(r"(\d+) x ", shape):
        size *= int(count)
    return size


def variables(ir: Ir) -> list[Variable]:
    """The named variables, with addresses for RV32. Literals and the like stay with the linker."""
    found, address = [], VARIABLE_BASE
    for symbol, declaration in ir.variables.items():
        expression = ir.node(attached(declaration, "dbg"))
        node, space = ir.node(expression.get("var")), _space(declaration)
        external = declaration.startswith("external ")
        whole = "name" in node and "fragment" not in expression.get("expr", "")
        whole = whole and not symbol.startswith("_ZT")  # a vtable's type does not give its size
        if space != "shared" and (external or not whole):
            continue
        size = _MAX_DYNAMIC_SHARED if external else 0 if whole else _size(declaration)
        kind = c_type(ir, node["type"]) if whole else Type("bytes", "opaque", size)
        alignment = re.search(r", align (\d+)", declaration)
        name = ir.qualified_name(node) or demangled(symbol)
        place: Literal["global", "shared", "constant", "dynamic"] = "dynamic" if external else space
        found.append(
            Variable(name, symbol, place, kind, address, int(alignment[1]) if alignment else 4)
        )
        if ir.pointer_size == 8:
            continue
        address += aligned(kind.size, _PAGE) + 4 * _PAGE
        if address > VARIABLE_END:
            raise CompileError(f"with {name}, the file's variables take more than 176 MiB")
    return found


def function_name(symbol: str) -> str:
    """A mangled function's name, with its namespaces but without a template's arguments."""
    start = re.match(r"_Z(N?)L?(?=\d)", symbol)
    names: list[str] = []
    rest = symbol[start.end() :] if start else ""
    while start and (found := re.match(r"L?(\d+)", rest)) and (start[1] or not names):
        end = found.end() + int(found[1])
        names.append(rest[found.end() : end])
        rest = rest[end:]
    return "::".join(name for name in names if not name.startswith("_GLOBAL__N")) or symbol
