"""From a kernel file, host code and all, to LLVM IR for NVPTX. RV32 shares its 32-bit layout."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from dse.models.simt.compiler import headers, opencl_builtins, options
from dse.models.simt.compiler.dialect import for_clang, with_wide_longs
from dse.models.simt.compiler.headers import INCLUDE
from dse.models.simt.compiler.host_code import without_host_code
from dse.models.simt.target import Target
from dse.models.toolchain import CompileError, clang, home

Language = Literal["cuda", "opencl", "ptx", "c", "c++"]  # the last two in a whole program
SUFFIXES: dict[str, Language] = {
    ".cu": "cuda", ".cuh": "cuda", ".cl": "opencl", ".ocl": "opencl", ".ptx": "ptx",
}  # fmt: skip
PTX_VERSION = ("-Xclang", "-target-feature", "-Xclang", "+ptx80")

_OLD_C = ["-Wno-incompatible-pointer-types", "-Wno-implicit-int", "-Wno-int-conversion"]
_OPENCL = ["-x", "cl", "-cl-std=CL1.2", "-cl-no-stdinc", "-nogpulib", "-nostdinc", *_OLD_C]
_C = [
    "-x", "c", "-std=gnu11", *_OLD_C, "-Wno-implicit-function-declaration", "-Wno-return-mismatch",
    "-Wno-incompatible-function-pointer-types",
]  # fmt: skip
_CPLUSPLUS = [
    "-std=gnu++17", "-D_GNU_SOURCE", "-Wno-c++11-narrowing", "-Wno-reserved-user-defined-literal",
    "-Wno-register", "-Wno-dynamic-exception-spec", "-Wno-format-security", "-Wno-non-pod-varargs",
]  # fmt: skip
_CUDA = [
    "-x", "cuda", *_CPLUSPLUS, "-nocudainc", "-nocudalib", "--cuda-path=/nonexistent",
    "-Xclang", "-target-sdk-version=11.7",  # which sets how <<<...>>> calls the runtime
]  # fmt: skip
_ERROR = re.compile(r"^(.*?):(\d+):(\d+): error: ", re.MULTILINE)
_MOST_RETRIES, _MOST_SHOWN = 8, 4000
_TO_IR = [
    "-S", "-emit-llvm", "-o", "-", "-fno-discard-value-names", "-fno-math-errno",
    "-fno-strict-aliasing", "-fno-vectorize", "-fno-slp-vectorize", "-fdebug-compilation-dir=.",
    "-mllvm", "-inline-threshold=1000000",
]  # fmt: skip
_FULL_DEBUG = ("-g", "-Xclang", "-debug-info-kind=standalone")
# The passes that would blur how the source computes an index.
_AS_WRITTEN = (
    "-opt-disable=instcombine,reassociate,early-cse,instsimplify,indvars,licm,loop-rotate,"
    "loop-unroll,loop-unroll-full,loop-idiom,loop-deletion,simple-loop-unswitch,loop-vectorize,"
    "vector-combine,memcpyopt,bdce",
    # Accesses on the two sides of a branch stay apart.
    "-sink-common-insts=false",
    "-hoist-common-insts=false",
    "-simplifycfg-hoist-cond-stores=false",
    "-simplifycfg-merge-cond-stores=false",
    "-force-remove-attribute=noinline",  # the analyser sees only the kernel's own body
)
_IMAGES = re.compile(r"\b(image[123]d\w*_t|sampler_t)\b")
_QUOTED_INCLUDE = re.compile(r'#\s*include\s*"([^"\n]+)"')
_MARKER = re.compile(r'^# (\d+) "(.*)"(.*)$', re.MULTILINE)
_LAUNCH_ON_DEVICE = re.compile(
    r"^(\S.*?:\d+):\d+: error: .*(kernel launch from"
    r"|__global__ function '.*' in __(global|device)__"
    r"|call to global function .* not configured"
    r"|'__cudaPushCallConfiguration' in __(global|device)__)",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Source:
    """A kernel file, and how the host file asked for it to be compiled."""

    path: Path
    language: Language
    defines: tuple[tuple[str, str], ...] = ()
    include: tuple[Path, ...] = ()
    options: tuple[str, ...] = ()
    instances: tuple[str, ...] = ()  # kernel templates that the file itself does not instantiate


@dataclass(frozen=True)
class Unit:
    """A preprocessed source. It is good while its scratch folder lasts."""

    source: Source
    flags: tuple[str, ...]
    files: dict[str, Path]  # the user's, by the names that clang gives them
    copies: dict[str, Path]  # what clang reads in place of CUDA files
    identifiers: frozenset[str]
    stretches: tuple["Stretch", ...]  # the preprocessor's output

    def inputs(self) -> tuple[Path, ...]:
        """The files read, and those that would be if they existed."""
        found = dict.fromkeys(path.resolve() for path in self.files.values())
        for path in list(found):
            for name in _QUOTED_INCLUDE.findall(path.read_text(errors="replace")):
                for folder in (path.parent, self.source.path.parent, *self.source.include):
                    found[(folder / name).resolve()] = None
                    if (folder / name).exists():
                        break
        return tuple(found)


class Stretch(NamedTuple):
    file: str
    line: int  # the first
    text: str


def _stretches(output: str) -> tuple[Stretch, ...]:
    _, *parts = _MARKER.split(output)
    return tuple(
        Stretch(_unescaped(name), int(line), text)
        for line, name, _, text in zip(*[iter(parts)] * 4, strict=True)
    )


def _unescaped(name: str) -> str:
    return name.encode().decode("unicode_escape").encode("latin-1").decode()


def _for_target(text: bytes, language: Language, target: Target) -> bytes:
    return with_wide_longs(text) if language == "cuda" and not target.architecture else text


def _copied(
    files: dict[str, Path], source: Source, target: Target, scratch: Path
) -> dict[str, Path]:
    copies = {name: scratch / f"copy{number}" for number, name in enumerate(files)}
    for name, copy in copies.items():
        instances = source.instances if files[name] == source.path else ()
        text = for_clang(files[name].read_bytes(), instances)
        copy.write_bytes(_for_target(text, source.language, target))
    return copies


def _clang(source: Source, *flags: object) -> str:
    name = source.path.name
    try:
        return clang(*flags, f"./{name}" if name[0] in "-@" else name, cwd=source.path.parent)
    except CompileError as error:
        raise CompileError(str(error).replace(f"{INCLUDE}/", "")) from None


def run_clang(unit: Unit, *flags: object) -> str:
    return _clang(unit.source, *flags, *unit.flags)


def _preprocessed(flags: list[str], source: Source, scratch: Path) -> str:
    while True:
        try:
            # With Microsoft's extensions, macros are expanded in `#pragma unroll`.
            return _clang(source, *flags, "-E", "-fms-extensions")
        except CompileError as error:
            if source.language != "cuda" or not headers.stand_in(str(error), scratch):
                raise


def _unit(source: Source, flags: list[str], target: Target, scratch: Path) -> Unit:
    # The user's macros come after our headers, whose own names they must not replace.
    defines, builtins = scratch / "defines.h", scratch / "builtins.h"
    given = (*options.defines(source.options), *source.defines)
    macros = "".join(f"#define {name} {value}\n" for name, value in given)
    defines.write_bytes(_for_target(macros.encode(), source.language, target))
    builtins.write_text("")
    flags += [f"-D__DSE_WARP_WIDTH={target.warp_width}", f"-D__DSE_PTX={target.architecture}"]
    flags += [f"-isystem{INCLUDE}", "-I.", *(f"-I{folder}" for folder in source.include)]
    ours = [INCLUDE / f"{source.language}_device.h"] * (source.language in ("cuda", "opencl"))
    flags += [flag for header in (*ours, builtins, defines) for flag in ("-include", str(header))]
    flags += options.for_clang(source.options)
    whole = _stretches(_preprocessed(flags, source, scratch))
    own = ("<", str(INCLUDE), str(scratch), str(home()))
    stretches = [stretch for stretch in whole if not stretch.file.startswith(own)]
    files = {name: source.path.parent / name for name, _, _ in stretches}
    files = {name: path for name, path in files.items() if path.is_file()}  # #line names any
    identifiers = frozenset(opencl_builtins.IDENTIFIER.findall("".join(t for *_, t in stretches)))
    copies = _copied(files, source, target, scratch) if source.language == "cuda" else {}
    for name, copy in copies.items():
        flags += ["-Xclang", "-remap-file", "-Xclang", f"{name};{copy}"]
    if source.language == "opencl":
        for name, first, text in stretches:
            if image := _IMAGES.search(text):
                line = first + text.count("\n", 0, image.start()) - 1
                raise CompileError(f"{name}:{line}: images ({image[0]}) are not supported")
        builtins.write_text(opencl_builtins.prelude(identifiers))
    return Unit(source, tuple(flags), files, copies, identifiers, whole)


def preprocess(source: Source, target: Target, scratch: Path) -> Unit:
    """Find what a file includes and names. Raises CompileError."""
    if source.language == "cuda":
        host = headers.system_flags("x86_64" if target.architecture else "riscv32", scratch)
        flags = [*_CUDA, *host, "--cuda-device-only", f"--cuda-gpu-arch={target.processor}"]
    else:
        machine = "nvptx64" if target.architecture else "nvptx"
        flags = [*_OPENCL, f"--target={machine}-nvidia-nvcl", f"-march={target.processor}"]
    if target.architecture:
        flags += [*PTX_VERSION, "-fno-strict-return"]
    return _unit(source, flags, target, scratch)


def preprocess_for_host(source: Source, architecture: int, processor: str, scratch: Path) -> Unit:
    """As `preprocess`, for the side of a whole program that runs on this machine."""
    target = Target(architecture=architecture)
    flags = {
        "c": _C,
        "c++": ["-x", "c++", *_CPLUSPLUS, "-fno-strict-return"],
        "cuda": [*_CUDA, "--cuda-host-only", "-fno-strict-return"],
    }[source.language]
    system = headers.system_flags(processor, scratch, cplusplus=source.language != "c")
    return _unit(source, [*flags, *system], target, scratch)


def _set_host_code_aside(unit: Unit, complaints: str) -> bool:
    """Whether any of clang's errors were in host code, which is now gone from the copies."""
    errors, changed = _ERROR.findall(complaints), False
    for name, copy in unit.copies.items():
        places = [(int(line), int(column)) for file, line, column in errors if file == name]
        text = copy.read_bytes()
        copy.write_bytes(rest := without_host_code(text, places) if places else text)
        changed |= rest != text
    return changed


def _ir(unit: Unit, *flags: str) -> str:
    complaints: list[str] = []
    while True:
        limit = ["-ferror-limit=0"] * bool(complaints)
        try:
            return run_clang(unit, *_TO_IR, *flags, *limit)
        except CompileError as error:
            complaints.append(str(error))
        if launch := _LAUNCH_ON_DEVICE.search(complaints[-1]):
            message = "dynamic parallelism (a launch from a kernel) is not supported"
            raise CompileError(f"{launch[1]}: {message}")
        if len(complaints) > _MOST_RETRIES or not _set_host_code_aside(unit, complaints[-1]):
            # What is left may follow from what was set aside, so the first errors come too.
            shown = dict.fromkeys([complaints[-1][:_MOST_SHOWN], complaints[0][:_MOST_SHOWN]])
            raise CompileError("\n".join(shown))


def _typed_ir(unit: Unit, *flags: str) -> str:
    """With the types of the kernels' parameters in its debug information."""
    debug = ("--cuda-noopt-device-debug",) if unit.source.language == "cuda" else ()
    return _ir(unit, *_FULL_DEBUG, *debug, *flags)


def optimised_ir(unit: Unit, flags: tuple[str, ...]) -> str:
    return _typed_ir(unit, "-O2", *flags)


def unoptimised_ir(unit: Unit) -> str:
    return _ir(unit, "-O3", "-Xclang", "-disable-llvm-passes", "-gline-directives-only")


def analysis_ir(unit: Unit) -> str:
    """IR that is inlined and in SSA form, with arithmetic and loops as the source has them."""
    passes = (flag for option in _AS_WRITTEN for flag in ("-mllvm", option))
    return re.sub(r"(?m)^ +#dbg_.*\n", "", _typed_ir(unit, "-O1", *passes))
