"""From lowered IR to an executable, with only the library routines that it needs."""

import re
import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from dse.models.simt.compiler.headers import INCLUDE
from dse.models.simt.compiler.program import CONSTANTS_BASE, Variable
from dse.models.simt.instructions import CODE_BASE
from dse.models.simt.target import Target
from dse.models.toolchain import CompileError, clang, home, zig

Cached = Callable[[Mapping[str, Any], Callable[[Path], object]], Path]

_MUSL_FOLDERS = [
    "musl/arch/riscv32", "musl/arch/generic", "musl/src/include", "musl/src/internal",
    "musl/include", "include/riscv32-linux-musl", "include/generic-musl",
]  # fmt: skip
_OWN_ROUTINES = re.compile(r"mem(cpy|move|set)|rsqrtf?|__dse_v?printf|__assert_fail|__atomic_\w+_8")
_IN_ZIG_LIBC = re.compile(
    r"(acos|asin|atan|cbrt|cosh|exp10|hypot|log1p|tanh|rint|copysign|acosh)f?"
)
_IN_COMPILER_RT = re.compile(
    r"__\w+|(ceil|floor|trunc|round|exp2?|log(2|10)?|sin|cos|sincos|tan|sqrt|fabs|fm(in|ax|od))f?"
)
_UNDEFINED = re.compile(r"undefined (?:hidden )?symbol: (.*)")
_MACHINE = (
    "--target=riscv32-unknown-elf", "-march=rv32imaf_zacas", "-mabi=ilp32f", "-mno-relax", "-O2",
    "-fno-math-errno", "-ffunction-sections", "-fdata-sections", "-fno-jump-tables",
)  # fmt: skip


class _Libraries:
    """Builds each part of the run-time library once, when a kernel first calls into it."""

    def __init__(self, cached: Cached) -> None:
        self.cached = cached

    def _built(self, source: Path, build: Callable[[Path], object]) -> Path:
        return self.cached({"simt library": source}, build) / "library.o"

    def _from_c(self, source: Path) -> Path:
        flags = [*_MACHINE, "-ffreestanding", "-nostdinc", "-ffp-contract=off"]
        flags += [f"-I{home()}/lib/libc/{folder}" for folder in _MUSL_FOLDERS]
        flags += ["-D_XOPEN_SOURCE=700", "-c", "-o", "library.o", str(source)]
        return self._built(source, lambda folder: clang(*flags, cwd=folder))

    def _from_zig(self, name: str, *flags: str) -> Path:
        source = home() / "lib" / name

        def build(folder: Path) -> None:
            cpu = "-mcpu=generic_rv32+m+f"
            cache = folder / "zig"
            options = ("-OReleaseFast", "-fstrip", "-ffunction-sections", "-fdata-sections")
            output = ("-fno-builtin", "-femit-bin=library.o")
            zig("build-obj", source, cpu, *flags, *options, *output, cwd=folder, cache_in=cache)
            shutil.rmtree(cache, ignore_errors=True)

        return self._built(source, build)

    def providing(self, symbol: str) -> Path | None:
        """The object file that is most likely to define `symbol`, if it is a library's."""
        if _OWN_ROUTINES.fullmatch(symbol):
            return self._from_c(INCLUDE / "runtime.c")
        table = re.sub(r"__(powf?)_log2?_data", r"\1_data", symbol).strip("_")
        for name in (symbol, table, symbol.replace("erfc", "erf")):
            source = home() / "lib/libc/musl/src/math" / f"{name}.c"
            if source.is_file():
                return self._from_c(source)
        if _IN_ZIG_LIBC.fullmatch(symbol):
            return self._from_zig("c.zig", "-target", "riscv32-linux-musl", "-lc")
        if _IN_COMPILER_RT.fullmatch(symbol):
            return self._from_zig("compiler_rt.zig", "-target", "riscv32-freestanding")
        return None


def _script(variables: Sequence[Variable]) -> str:
    lines = [
        f". = {CODE_BASE}; .text : {{ KEEP(*(.text)) *(.text.*) LONG(0) }}",  # never empty
        f". = {CONSTANTS_BASE}; .data : {{ *(.*data .*data.* .*bss .*bss.*) }}",
    ]
    for variable in variables:
        section = f".at{variable.address:x}"
        if variable.space == "dynamic":
            lines.append(f'"{variable.symbol}" = {variable.address};')
        else:
            lines.append(f". = {variable.address}; {section} : {{ KEEP(*({section})) }}")
    return "SECTIONS {\n" + "\n".join(lines) + "\n/DISCARD/ : { *(.eh_frame) }\n}\n"


def link(
    ir: str,
    entries: Sequence[str],
    variables: Sequence[Variable],
    target: Target,
    cached: Cached,
    scratch: Path,
) -> Path:
    """The executable, in `scratch`."""
    (scratch / "kernels.ll").write_text(ir)
    (scratch / "kernels.ld").write_text(_script(variables))
    flags = (*_MACHINE, *target.code_flags)
    clang(*flags, "-fno-vectorize", "-fno-slp-vectorize", "-c", "kernels.ll", cwd=scratch)
    command = ["ld.lld", "-e0", "-n", "-Tkernels.ld", "--gc-sections", "--error-limit=0"]
    command += ["--threads=1", "-okernels.elf", *(f"--undefined={name}" for name in entries)]
    libraries, objects = _Libraries(cached), [scratch / "kernels.o"]
    while True:
        try:
            zig(*command, *objects, cwd=scratch)
        except CompileError as error:
            missing = _UNDEFINED.findall(str(error))
            if not missing:
                raise
            if {"malloc", "free"} & set(missing):
                raise CompileError("malloc and free in a kernel are not supported") from None
            found = dict.fromkeys(libraries.providing(s) for s in missing if s.isidentifier())
            new = [path for path in found if path and path not in objects]
            if not new:
                raise CompileError(f"{missing[0]} is used but not defined") from None
            objects += new
        else:
            return scratch / "kernels.elf"
