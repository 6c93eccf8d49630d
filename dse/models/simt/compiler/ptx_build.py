"""A file's PTX, by whichever compiler there is, with its kernels' symbols and registers."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from dse.models.interface import Infeasible
from dse.models.simt.compiler import interface, nvidia, nvptx, nvrtc, options
from dse.models.simt.compiler.frontend import Source, Unit
from dse.models.simt.compiler.nvidia import Usage
from dse.models.simt.compiler.program import Kernel, Variable
from dse.models.simt.ir.module import Ir
from dse.models.simt.target import Target
from dse.models.toolchain import CompileError

MOST_STATIC_SHARED = 48 << 10
_NEWEST_PTX = "8.8"  # that our ptxas reads
_ESTIMATED = "registers are estimated"
_FILE = re.compile(r'^[ \t]*\.file\s+(\d+)\s+"([^"]*)"(?:\s+"([^"]*)")?.*$', re.MULTILINE)
_LOC = re.compile(r"\.loc\s+(\d+\s+\d+\s+\d+)(?:.*inlined_at\s+(\d+\s+\d+\s+\d+))?.*")
_SECTION = re.compile(r"\.section\s+\.debug\w+\s*\{[^}]*\}")
_ENTRY = re.compile(r"^[.\w \t]*\.entry\s+([\w$]+)", re.MULTILINE)
_VARIABLE = re.compile(
    r"^\s*(?:\.\w+ )*\.(?:global|const|shared) [^;=(]*?([\w$]+)(?:\[\d*\])*\s*[;=]", re.MULTILINE
)
_EXTERNAL = re.compile(r"^\.extern \.func\s*(?:\([^)]*\))?\s*([\w$]+)", re.MULTILINE)
_SHARED_BYTES = re.compile(r"properties for (\S+)\n.*\n.* (\d+) bytes smem")
_TOO_MUCH_SHARED = re.compile(r"function '(\S+)' uses too much shared data \((0x\w+) bytes")


@dataclass(frozen=True)
class Built:
    """In `text`, `.file N` is the Nth of the module's files, and each `.loc` is in one of them."""

    text: str
    kernels: tuple[Kernel, ...]
    variables: tuple[Variable, ...]
    compiler: str


def named_files(text: str) -> dict[str, str]:
    """By their numbers in `.file`."""
    return {n: posixpath.join(a, b) if b else a for n, a, b in _FILE.findall(text)}


def _with_users_lines(text: str, files: Sequence[str]) -> str:
    """Code from a header is given to the user's line that called it. No line of `text` moves."""
    known = {posixpath.normpath(name): number for number, name in enumerate(files, 1)}
    numbers = {n: known.get(posixpath.normpath(name)) for n, name in named_files(text).items()}
    callers: dict[tuple[str, ...], str] = {}

    def moved(found: re.Match[str]) -> str:
        file, line, column = place = tuple(found[1].split())
        if numbers.get(file) and line != "0":
            callers[place] = f".loc {numbers[file]} {line} {column}"
        else:
            callers[place] = callers.get(tuple((found[2] or "").split()), "")
        return callers[place]

    text = _SECTION.sub(lambda found: "\n" * found[0].count("\n"), _FILE.sub("", text))
    listed = (f'.file {number} "{name}"\n' for number, name in enumerate(files, 1))
    return _LOC.sub(moved, text).replace(", debug\n", "\n") + "\n" + "".join(listed)


def _refuse_shared(kernel: str, size: int) -> Infeasible:
    return Infeasible(
        f"kernel {kernel} declares {size:,} bytes of shared memory, and the compiler allows"
        f" {MOST_STATIC_SHARED:,}; only dynamic shared memory can be larger"
    )


def _check_complaint(error: CompileError, kernels: Sequence[Kernel]) -> None:
    for symbol, size in _TOO_MUCH_SHARED.findall(str(error)) + _SHARED_BYTES.findall(str(error)):
        if int(size, 0) > MOST_STATIC_SHARED:
            name = next((kernel.name for kernel in kernels if kernel.symbol == symbol), symbol)
            raise _refuse_shared(name, int(size, 0)) from None


def _check(built: Built, file: str) -> Built:
    sizes = {v.symbol: v.type.size for v in built.variables if v.space == "shared"}
    for kernel in built.kernels:
        size = sum(sizes.get(symbol, 0) for symbol in kernel.shared)
        if size > MOST_STATIC_SHARED and not kernel.registers:
            raise _refuse_shared(kernel.name, size)
    for name in _EXTERNAL.findall(built.text):
        if name in ("malloc", "free"):
            raise CompileError(f"{file}: malloc and free in a kernel are not supported")
        if name not in ("vprintf", "__assertfail"):
            raise CompileError(f"{file}: {interface.demangled(name)} is used but not defined")
    return built


def _uses_nvidia(target: Target) -> bool:
    if target.compiler == "nvidia" and not nvidia.home():
        raise CompileError(f"NVIDIA's compiler is not installed; run {nvidia.INSTALL}")
    return target.compiler != "clang" and nvidia.home() is not None


def _counted(
    text: str, kernels: Sequence[Kernel], source: Source, target: Target
) -> tuple[dict[str, Usage], str]:
    """ptxas's counts, if they can be had, and the words for that."""
    if not _uses_nvidia(target):
        return {}, _ESTIMATED
    written = re.search(r"(?m)^\s*\.target\s+(sm_(\d+)\w*)", text)
    newer = written and int(written[2]) >= int(target.processor.removeprefix("sm_"))
    text = re.sub(r"(?m)^\s*\.version\s.*", f".version {_NEWEST_PTX}", text, count=1)
    try:
        processor = written[1] if written and newer else target.processor
        usage = nvidia.ptxas(text, processor, options.for_ptxas(source.options))
    except CompileError as error:
        _check_complaint(error, kernels)
        if target.compiler == "nvidia":
            raise CompileError(f"{source.path.name}: {error}") from None
        return {}, f"{_ESTIMATED}, as ptxas refused it ({_first_error(error)})"
    return usage, f"registers and spills are those of ptxas {nvidia.versions()[1]}"


def _first_error(error: CompileError) -> str:
    lines = str(error).splitlines() or [""]
    return " ".join(next((line for line in lines if "error" in line), lines[0]).split())[:200]


def _with_clangs_names(translation: nvidia.Translation, ir: Ir) -> nvidia.Translation:
    """So that the IR, the PTX and the host's side of a program agree on what is not exported."""
    named = [(k.name, k.symbol) for k in interface.kernels(ir)]
    named += [(f"&{v.name}", v.symbol) for v in interface.variables(ir)]
    names = {translation.symbols.get(name, symbol): symbol for name, symbol in named}
    names = {theirs: ours for theirs, ours in names.items() if theirs != ours}
    if not names:
        return translation
    pattern = rf"(?<![\w$%.])({'|'.join(map(re.escape, names))})(?=_param_\d|[^\w$])"
    text = re.sub(pattern, lambda found: names[found[1]], translation.ptx)
    usage = {names.get(symbol, symbol): each for symbol, each in translation.usage.items()}
    return nvidia.Translation(text, {}, usage)


def _matched(
    text: str, usage: Mapping[str, Usage], ir: Ir, files: Sequence[str], compiler: str
) -> Built:
    """The IR's kernels, and those of its variables that were not optimised away."""
    present = {*_ENTRY.findall(text), *_VARIABLE.findall(text)}
    variables = {
        variable.symbol: replace(variable, symbol=symbol, address=0)
        for variable in interface.variables(ir)
        if (symbol := variable.symbol.strip('"').replace(".", "_$_")) in present
    }
    kernels = []
    for kernel in interface.kernels(ir):
        if kernel.symbol not in present:
            raise CompileError(f"kernel {kernel.name} is missing from the PTX")
        shared = tuple(variables[name].symbol for name in kernel.shared if name in variables)
        kernels.append(replace(kernel, shared=shared, **asdict(usage.get(kernel.symbol, Usage()))))
    text = _with_users_lines(text, files)
    return Built(text, tuple(kernels), tuple(variables.values()), compiler)


def _expressions(ir: Ir) -> list[str]:
    """What NVRTC would leave out, or name in its own way: templates, and what is not exported."""
    private = re.compile(r"_ZN?(\d+\w+)?L\d|_ZN.*_GLOBAL__N")
    kernels = [k.name for k in interface.kernels(ir) if "<" in k.name or private.match(k.symbol)]
    variables = [
        f"&{variable.name}"
        for variable in interface.variables(ir)
        if variable.space in ("global", "constant") and private.match(variable.symbol)
    ]
    return list(dict.fromkeys(kernels + variables))


def compiled(unit: Unit, ir: Ir, target: Target, scratch: Path) -> Built:
    """`ir` describes the kernels and variables. Raises CompileError and Infeasible."""
    source, files, by = unit.source, list(unit.files), "clang"
    kernels = interface.kernels(ir)
    if _uses_nvidia(target) and source.language == "cuda":
        words = f"NVRTC {nvidia.versions()[0]}; registers and spills are those of its ptxas"
        try:
            made = _with_clangs_names(nvrtc.translate(unit, target, _expressions(ir)), ir)
            return _check(_matched(made.ptx, made.usage, ir, files, words), source.path.name)
        except CompileError as error:
            _check_complaint(error, kernels)
            if target.compiler == "nvidia":
                raise
            by = f"clang, as NVRTC refused it ({_first_error(error)})"
    text = nvptx.ptx(unit, target, nvidia.libdevice() if _uses_nvidia(target) else None, scratch)
    _check(Built(text, (), (), ""), source.path.name)
    usage, words = _counted(text, kernels, source, target)
    built = _matched(text, usage, ir, files, f"{by}; {words}")
    return _check(built, source.path.name)


def taken(text: str, source: Source, files: Sequence[str], target: Target) -> Built:
    """A PTX file of the user's. Parameters and variables are left to its parser."""
    kernels = [Kernel(interface.function_name(s), s, s, (), ()) for s in _ENTRY.findall(text)]
    if not kernels:
        raise CompileError(f"{source.path.name} has no .entry, so it is not the PTX of a kernel")
    usage, words = _counted(text, kernels, source, target)
    counted = (replace(kernel, **asdict(usage.get(kernel.symbol, Usage()))) for kernel in kernels)
    built = Built(_with_users_lines(text, files), tuple(counted), (), f"PTX as given; {words}")
    return _check(built, source.path.name)
