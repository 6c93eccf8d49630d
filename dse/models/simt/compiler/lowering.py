"""Turning NVPTX IR into IR for RV32, by editing its text.

A kernel comes to take one pointer, to its arguments. Thread ids, barriers and shuffles become
single instructions, and math functions calls to the C library.
"""

import re
from collections.abc import Sequence

from dse.models.simt import isa
from dse.models.simt.compiler.interface import OPENCL_BODY
from dse.models.simt.compiler.program import Kernel, Variable
from dse.models.simt.ir.module import DECLARATION, Function, Ir, attached, renamed, split_list
from dse.models.simt.isa import Atomic, Csr, Shuffle
from dse.models.toolchain import CompileError

_DROPPED = re.compile(
    r"^target (?:triple|datalayout).*$|^ +#dbg_.*\n|^@llvm\.compiler\.used.*$|^\$.* = comdat .*$"
    r"|,? comdat(?:\([^)]*\))?|\bptx_kernel |, !DIAssignID !\d+| syncscope\(\"\w+\"\)"
    r'| "(?:target-cpu|target-features|frame-pointer)"="[^"]*"',
    re.MULTILINE,
)
_ATTRIBUTES = '"no-jump-tables"="true" "disable-tail-calls"="true" nounwind'
_IDS = {
    "tid": Csr.THREAD_ID,
    "ctaid": Csr.BLOCK_ID,
    "ntid": Csr.BLOCK_SIZE,
    "nctaid": Csr.GRID_SIZE,
}
_WARP = f".insn r4 {isa.WARP_OPCODE}"
_OWN_ATOMIC = re.compile(
    r"= atomicrmw (?:volatile )?(fadd|uinc_wrap|udec_wrap) (ptr.*), ((i32|float) \S+) \w+, align 4"
)
_INLINE_ASSEMBLY = re.compile(r'^.* asm (?:\w+ )*"[^"].*$', re.MULTILINE)
_PURE, _ORDERED = "memory(none) willreturn nounwind", "convergent nounwind"


def _assembly(result: str, parameters: Sequence[str], text: str, *, pure: bool) -> str:
    """The part after a function's name that makes it the one instruction `text`."""
    listed = ", ".join(f"{kind} %a{n}" for n, kind in enumerate(parameters))
    operands = ["=r"] * (result != "void") + ["r"] * len(parameters)
    constraints = ",".join(operands + ([] if pure else ["~{memory}"]))
    call = f'call {result} asm {"" if pure else "sideeffect "}"{text}", "{constraints}"({listed})'
    call += f" {_PURE if pure else _ORDERED}"
    body = f"{call}\n  ret void" if result == "void" else f"%r = {call}\n  ret {result} %r"
    return f"({listed}) alwaysinline {_PURE if pure else _ORDERED} {{\n  {body}\n}}"


def _primitives() -> dict[str, tuple[str, list[str], str, bool]]:
    """By name: the result's type, the parameters' types, the instruction, and its purity."""
    table = {
        "llvm.nvvm.barrier.cta.sync.aligned.all": (
            "void", ["i32"], f"{_WARP}, {isa.BARRIER_FUNCT}, 0, x0, x0, x0, x0", False,
        ),
        "llvm.nvvm.membar.cta": ("void", [], "fence", False),
        "__dse_dimensions": ("i32", [], f"csrr $0, {Csr.DIMENSIONS:d}", True),
        "__dse_clock": ("i32", [], f"csrr $0, {Csr.CYCLE:d}", False),
        "__dse_ballot": ("i32", ["i32"], f"{_WARP}, {isa.BALLOT_FUNCT}, 0, $0, $1, x0, x0", False),
    }  # fmt: skip
    for register, first in _IDS.items():
        for number, axis in enumerate("xyz", first):
            name = f"llvm.nvvm.read.ptx.sreg.{register}.{axis}"
            table[name] = ("i32", [], f"csrr $0, {number}", True)
    for mode in Shuffle:
        name = "__dse_shuffle" + (f"_{mode.name.lower()}" if mode else "")
        table[name] = ("i32", ["i32"] * 3, f"{_WARP}, {mode:d}, 0, $0, $1, $2, $3", False)
    return table


def _define_externals(text: str) -> str:
    table = _primitives()
    names = {"printf": "__dse_printf", "vprintf": "__dse_vprintf"}

    def definition(found: re.Match[str]) -> str:
        name = found[1]
        if name in table:
            result, parameters, instruction, pure = table[name]
            names[name] = "__dse." + name
            return f"define internal {result} @{name}" + _assembly(
                result, parameters, instruction, pure=pure
            )
        if name.startswith("__dse_"):
            names[name] = name.removeprefix("__dse_")
        return found[0]

    text = renamed(DECLARATION.sub(definition, text), names)
    # The barrier's number is always 0, and would cost an instruction.
    return text.replace('x0, x0, x0, x0", "r,~{memory}"(i32 %a0)', 'x0, x0, x0, x0", "~{memory}"()')


def _own_atomic(found: re.Match[str]) -> str:
    operation, pointer, value, kind = found.groups()
    instruction = f".insn r 0x2f, 2, {Atomic[operation.upper()] << 2}, $0, $1, $2"
    return f'= call {kind} asm sideeffect "{instruction}", "=r,r,r,~{{memory}}"({pointer}, {value})'


def _entry(function: Function, kernel: Kernel) -> str:
    """A kernel that loads its own arguments."""
    lines = []
    for n, (declaration, parameter) in enumerate(
        zip(function.parameters, kernel.parameters, strict=True)
    ):
        name, source = declaration.split()[-1], f"%.argument{n}"
        lines.append(
            f"{source} = getelementptr inbounds i8, ptr %.arguments, i32 {parameter.offset}"
        )
        if " byval(" in declaration:
            kind = split_list(declaration.split(" byval(")[1])[0]
            copy = f"ptr {name}, ptr align 4 {source}, i32 {parameter.type.size}, i1 false"
            if parameter.offset % 4:
                copy = copy.replace("align 4 ", "")
            lines += [
                f"{name} = alloca {kind}, align 16",
                f"call void @llvm.memcpy.p0.p0.i32({copy})",
            ]
        else:
            kind = re.split(
                r"(?<=>) |(?<=[\w)]) (?!x |addrspace)(?<! x )", declaration, maxsplit=1
            )[0]
            lines.append(f"{name} = load {kind}, ptr {source}, !invariant.load !{{}}")
    label, code = function.body.split("\n", 1)
    head = f"define void @{function.symbol}(ptr noalias readonly align 128 %.arguments)"
    head += f" noinline convergent {_ATTRIBUTES} !dbg {attached(function.head, 'dbg')} {{"
    return "\n".join([head, label, *(f"  {line}" for line in lines), code])


def _internal(function: Function) -> str:
    head = function.internal_head
    if function.symbol.startswith(OPENCL_BODY):
        head = re.sub(r" #\d+ ", f" alwaysinline convergent {_ATTRIBUTES} ", head)
    return f"{head}\n{function.body}"


def _placed(declaration: str, variable: Variable) -> str:
    if variable.space == "dynamic":
        return declaration
    # Not internal, so that the optimiser neither drops nor reshapes it.
    declaration = re.sub(r"\b(?:internal|private|linkonce_odr|weak_odr) ", "", declaration, count=1)
    head, separator, tail = declaration.rpartition(", align ")
    return f'{head}, section ".at{variable.address:x}"{separator}{tail}'


def refuse_assembly(ir: Ir, kernels: Sequence[Kernel], files: Sequence[str]) -> None:
    for name in (name for kernel in kernels for name in ir.reachable(kernel.symbol)):
        if name in ir.functions and (found := _INLINE_ASSEMBLY.search(ir.functions[name].body)):
            file, line = ir.source_line(attached(found[0], "dbg"), files)
            raise CompileError(f"{file}:{line}: inline PTX (asm) cannot run on RISC-V")


def lower(ir: Ir, kernels: Sequence[Kernel], variables: Sequence[Variable]) -> str:
    text, by_symbol = ir.text, {kernel.symbol: kernel for kernel in kernels}
    for function in ir.functions.values():
        kernel = by_symbol.get(function.symbol)
        changed = _entry(function, kernel) if kernel else _internal(function)
        text = text.replace(f"{function.head}\n{function.body}", changed, 1)
    for variable in variables:
        start, declaration = f"\n@{variable.symbol} = ", ir.variables[variable.symbol]
        text = text.replace(start + declaration, start + _placed(declaration, variable), 1)
    text = _DROPPED.sub("", text).replace("emissionKind: FullDebug", "emissionKind: LineTablesOnly")
    text = re.sub(r", (?:globals|retainedTypes|enums|imports|retainedNodes): !\d+", "", text)
    text = re.sub(
        r"(?m)^(attributes #\d+ = \{.*)(?=\"no-trapping-math\")", rf"\1{_ATTRIBUTES} ", text
    )
    text = re.sub(r'(?m)^(!\d+ = !\{i32 7, !"frame-pointer", i32 )\d', r"\g<1>0", text)
    return _OWN_ATOMIC.sub(_own_atomic, _define_externals(text))
