"""From clang's unoptimised IR to PTX.

With NVIDIA's libdevice, a math function is its code. Without, it is one instruction of our own,
`math.NAME.f32 d, a[, b];`, where NAME is a member of `ptx.special.Special`.
"""

import re
from pathlib import Path

from dse.models.simt.compiler import frontend, options
from dse.models.simt.compiler.frontend import Unit
from dse.models.simt.compiler.interface import OPENCL_BODY
from dse.models.simt.ir.module import DECLARATION, NAME, Function, Ir, attached, renamed
from dse.models.simt.ptx.special import Special
from dse.models.simt.target import Target
from dse.models.toolchain import clang

_MATH = re.compile(r"(?:__dse_|llvm\.)([a-z\d]+?)(f|\.f32|\.f64|)")
_LIBRARY = {function.name.lower() for function in Special if function > Special.ROUND}
_PURE = "alwaysinline nounwind willreturn memory(none)"
_LLVM = (
    "-inline-threshold=1000000",
    # Arithmetic stays beside its loads. Sunk into a guarded store, it keeps them all in registers.
    *("-instcombine-code-sinking=false", "-disable-machine-sink", "-opt-disable=sink"),
)
_DIMENSIONS = "llvm.nvvm.read.ptx.sreg.envreg0"


def _math(symbol: str, name: str, kind: str, libdevice: bool) -> str:
    """The definition of a function of the math library."""
    single, count = kind == "float", 1 + (Special[name.upper()] >= Special.POW)
    parameters = [f"{kind} %a{n}" for n in range(count)]
    listed, declared, lines = ", ".join(parameters), "", []
    if libdevice:
        if name == "scalb":
            lines.append(f"%n = call i32 @llvm.fptosi.sat.i32.f{32 if single else 64}({kind} %a1)")
            name, parameters[1] = "scalbn", "i32 %n"
        callee = f"@__nv_{name}{'f' * single}({', '.join(parameters)})"
        declared = f"declare {kind} {callee}\n"
    else:
        operands = ", ".join(f"${n}" for n in range(count + 1))
        banks = ",".join("f" if single else "d" for _ in range(count + 1))
        callee = f'asm "math.{name}.f{32 if single else 64} {operands};", "={banks}"({listed}) '
        callee += _PURE.removeprefix("alwaysinline ")
    body = "\n".join([*lines, f"%r = call {kind} {callee}", f"ret {kind} %r"])
    return f"{declared}define internal {kind} @{symbol}({listed}) {_PURE} {{\n{body}\n}}"


def _with_externals(text: str, libdevice: bool) -> str:
    names = {"__dse_dimensions": _DIMENSIONS, "printf": "vprintf"}
    text = re.sub(r"(?m)^.* @printf\(.*$", _generic_strings, text)

    def definition(found: re.Match[str]) -> str:
        kind = "float" if " float @" in found[0] else "double"
        name = re.sub(r"^(__dse_|llvm\.)|\.f\d\d$", "", found[1])
        name = name.removesuffix("f") if kind == "float" and found[1][0] == "_" else name
        if name not in _LIBRARY or not _MATH.fullmatch(found[1]):
            return found[0]
        names[found[1]] = f"__dse.{found[1]}"
        return _math(found[1], name, kind, libdevice)

    return renamed(DECLARATION.sub(definition, text), names)


def _generic_strings(found: re.Match[str]) -> str:
    """OpenCL's strings are in constant memory, and vprintf takes generic addresses."""
    literal = r"ptr addrspace\(4\) (?:noundef )?(@[\w.]+)"
    line = re.sub(literal, r"ptr addrspacecast (ptr addrspace(4) \1 to ptr)", found[0])
    return re.sub(r"ptr addrspace\(4\)( noundef)?, \.\.\.", "ptr, ...", line)


def _head(ir: Ir, function: Function) -> str:
    """Only kernels are exported, so that what has been inlined is not compiled a second time."""
    if function.symbol.startswith(OPENCL_BODY):  # it is marked noinline
        return re.sub(r" #\d+ ", " alwaysinline convergent nounwind ", function.internal_head)
    if " ptx_kernel " not in function.head:
        return function.internal_head
    sizes = [item.split()[1] for item in ir.items(attached(function.head, "reqd_work_group_size"))]
    # With it, ptxas keeps to the registers that such a block can have.
    required = f'"nvvm.reqntid"="{",".join(sizes)}" ' * bool(sizes)
    return re.sub(r" #\d+ ", lambda group: group[0] + required, function.head)


def _settable(ir: Ir) -> str:
    """A host file may set a static `__constant__`, so its first value must not be compiled in."""
    kept = re.findall(rf"addrspace\(4\) @({NAME})", ir.variables.get("llvm.compiler.used", ""))
    text = ir.text
    for name in kept:
        start = f"@{name} = internal addrspace(4) "
        text = text.replace(f"{start}constant", f"{start}externally_initialized constant")
    return text


def ptx(unit: Unit, target: Target, libdevice: Path | None, scratch: Path) -> str:
    ir = Ir(frontend.unoptimised_ir(unit))
    heads = {function.head: _head(ir, function) for function in ir.functions.values()}
    text = re.sub(r"(?m)^define .*$", lambda found: heads[found[0]], _settable(ir))
    (scratch / "kernels.ll").write_text(_with_externals(text, libdevice is not None))
    given, llvm = unit.source.options, list(_LLVM)
    if options.is_fast_math(given):
        llvm += ["-nvptx-prec-divf32=0", "-nvptx-prec-sqrtf32=0"]
    elif unit.source.language == "opencl":  # it allows a few units of error in the last place
        llvm += ["-nvptx-prec-divf32=1", "-nvptx-prec-sqrtf32=0"]
    llvm += [f"-nvptx-fma-level={2 * options.is_fused(given)}"]
    flags = ["--target=nvptx64-nvidia-cuda", f"-march={target.processor}", *frontend.PTX_VERSION]
    flags += ["-nogpulib", "-O3", "-fno-vectorize", "-fno-slp-vectorize"]
    flags += [flag for option in llvm for flag in ("-mllvm", option)]
    if libdevice:
        flags += ["-Xclang", "-mlink-builtin-bitcode", "-Xclang", str(libdevice)]
    return clang(*flags, "-S", "-o", "-", "kernels.ll", cwd=scratch)
