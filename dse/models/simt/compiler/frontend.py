"""From a kernel file, host code and all, to LLVM IR for NVPTX. RV32 shares its 32-bit layout."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from dse.models.simt.compiler import opencl_builtins, options
from dse.models.simt.compiler.dialect import for_clang, with_wide_longs
from dse.models.simt.compiler.host_code import without_host_code
from dse.models.simt.compiler.toolchain import INCLUDE, CompileError, clang, home
from dse.models.simt.target import Target

Language = Literal["cuda", "opencl", "ptx"]
SUFFIXES: dict[str, Language] = {
    ".cu": "cuda", ".cuh": "cuda", ".cl": "opencl", ".ocl": "opencl", ".ptx": "ptx",
}  # fmt: skip
PTX_VERSION = ("-Xclang", "-target-feature", "-Xclang", "+ptx80")

_OPENCL = [
    "-x", "cl", "-cl-std=CL1.2", "-cl-no-stdinc", "-nogpulib", "-nostdinc",
    "-Wno-incompatible-pointer-types", "-Wno-implicit-int", "-Wno-int-conversion",
]  # fmt: skip
_CUDA = [
    "-x", "cuda", "-fsigned-char", "-nocudainc", "-nocudalib", "--cuda-path=/nonexistent",
    "-nostdinc",
    "-std=c++17", "-D_GNU_SOURCE", "-Wno-c++11-narrowing", "-Wno-reserved-user-defined-literal",
    "-Wno-register", "-Wno-dynamic-exception-spec", "-Wno-format-security", "-Wno-non-pod-varargs",
]  # fmt: skip
_LIBCXX = [
    "ABI_VERSION=1", "ABI_NAMESPACE=__1", "HAS_MUSL_LIBC=1", "HAS_LOCALIZATION=1",
    "HAS_WIDE_CHARACTERS=1", "HAS_FILESYSTEM=1", "HAS_THREADS=1", "HAS_THREAD_API_PTHREAD=1",
    "HAS_MONOTONIC_CLOCK=1", "HAS_RANDOM_DEVICE=1", "PSTL_BACKEND_SERIAL",
    "HARDENING_MODE=_LIBCPP_HARDENING_MODE_NONE",
    "ASSERTION_SEMANTIC_DEFAULT=_LIBCPP_ASSERTION_SEMANTIC_IGNORE",
]  # fmt: skip
_SYSTEM_FOLDERS = [
    "libcxx/include", "libcxxabi/include", "include", "libc/include/{0}-linux-musl",
    "libc/include/generic-musl", "libc/include/{1}-linux-any", "libc/include/any-linux-any",
]  # fmt: skip
# Headers whose content is in cuda_device.h already, and those that cuda_samples.h stands for.
_TOOLKIT_HEADERS = [
    "cuda", "cuda_runtime", "cuda_runtime_api", "cuda_profiler_api", "device_launch_parameters",
    "builtin_types", "device_functions", "device_atomic_functions", "driver_types",
    "driver_functions", "math_functions", "vector_types", "vector_functions", "host_defines",
    "texture_types", "texture_fetch_functions", "channel_descriptor", "sm_11_atomic_functions",
    "sm_12_atomic_functions",
]  # fmt: skip
_SAMPLE_HEADERS = [
    "helper_cuda", "helper_functions", "helper_string", "helper_timer", "omp", "error",
]  # fmt: skip
# Libraries for the host alone. Their headers are empty here, and code that uses them is set aside.
_HOST_HEADER = re.compile(
    r"fatal error: '((?:(?:GL|GLUT|GLFW|OpenGL|thrust|opencv2?|boost|nvtx3)/(?:\w+/)*|cublas|cufft"
    r"|cusparse|cusolver|cudnn|curand\.|nvml|nvToolsExt|cuda_gl|cutil(?!_math)|shr[UQ]|helper_(?!math)"
    r"|rendercheck|windows\.|conio\.|mpi\.|omp\.|error\.)[\w.]*)' file not found",
    re.IGNORECASE,
)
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
_MARKER = re.compile(r'^# (\d+) "(.*)"(.*)$', re.MULTILINE)
_LAUNCH_ON_DEVICE = re.compile(
    r"^(\S.*?:\d+):\d+: error: .*(kernel launch from"
    r"|__global__ function '.*' in __(global|device)__"
    r"|call to global function .* not configured|'cudaConfigureCall' in __(global|device)__)",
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


class Stretch(NamedTuple):
    file: str
    line: int  # the first
    text: str


def _cuda_flags(target: Target, scratch: Path) -> list[str]:
    stubs = scratch / "toolkit"
    stubs.mkdir(exist_ok=True)
    for name in _TOOLKIT_HEADERS + _SAMPLE_HEADERS:
        (stubs / f"{name}.h").write_text('#include "cuda_samples.h"\n' * (name in _SAMPLE_HEADERS))
    host = ("x86_64", "x86") if target.architecture else ("riscv32", "riscv")
    folders = [stubs, *(home() / "lib" / folder.format(*host) for folder in _SYSTEM_FOLDERS)]
    return [
        *_CUDA,
        *(f"--target={host[0]}-linux-musl", "--cuda-device-only"),
        f"--cuda-gpu-arch={target.processor}",
        *(f"-D_LIBCPP_{setting}" for setting in _LIBCXX),
        *(f"-isystem{folder}" for folder in folders),
    ]


def _opencl_flags(target: Target) -> list[str]:
    machine = "nvptx64" if target.architecture else "nvptx"
    return [*_OPENCL, f"--target={machine}-nvidia-nvcl", f"-march={target.processor}"]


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


def _preprocessed(flags: list[str], source: Source, scratch: Path) -> str:
    while True:
        try:
            # With Microsoft's extensions, macros are expanded in `#pragma unroll`.
            return clang(*flags, "-E", "-fms-extensions", _input(source), cwd=source.path.parent)
        except CompileError as error:
            missing = _HOST_HEADER.search(str(error))
            stub = scratch / "toolkit" / missing[1] if missing else None
            if source.language != "cuda" or stub is None or stub.exists():
                raise
            stub.parent.mkdir(parents=True, exist_ok=True)
            stub.write_text("")


def _input(source: Source) -> str:
    name = source.path.name
    return f"./{name}" if name.startswith(("-", "@")) else name


def preprocess(source: Source, target: Target, scratch: Path) -> Unit:
    """Find what a file includes and names. Raises CompileError."""
    cuda = source.language == "cuda"
    # The user's macros come after our headers, whose own names they must not replace.
    defines, builtins = scratch / "defines.h", scratch / "builtins.h"
    macros = "".join(f"#define {name} {value}\n" for name, value in source.defines)
    defines.write_bytes(_for_target(macros.encode(), source.language, target))
    builtins.write_text("")
    flags = _cuda_flags(target, scratch) if cuda else _opencl_flags(target)
    flags += [f"-D__DSE_WARP_WIDTH={target.warp_width}", f"-D__DSE_PTX={target.architecture}"]
    flags += PTX_VERSION if target.architecture else ()
    flags += [f"-isystem{INCLUDE}", "-I.", *(f"-I{folder}" for folder in source.include)]
    for header in (INCLUDE / f"{source.language}_device.h", builtins, defines):
        flags += ["-include", str(header)]
    flags += options.for_clang(source.options)
    whole = _stretches(_preprocessed(flags, source, scratch))
    own = ("<", str(INCLUDE), str(scratch), str(home()))
    stretches = [stretch for stretch in whole if not stretch.file.startswith(own)]
    files = {name: source.path.parent / name for name, _, _ in stretches}
    files = {name: path for name, path in files.items() if path.is_file()}  # #line names any
    identifiers = frozenset(opencl_builtins.IDENTIFIER.findall("".join(t for *_, t in stretches)))
    copies = _copied(files, source, target, scratch) if cuda else {}
    for name, copy in copies.items():
        flags += ["-Xclang", "-remap-file", "-Xclang", f"{name};{copy}"]
    if not cuda:
        for name, first, text in stretches:
            if image := _IMAGES.search(text):
                line = first + text.count("\n", 0, image.start()) - 1
                raise CompileError(f"{name}:{line}: images ({image[0]}) are not supported")
        builtins.write_text(opencl_builtins.prelude(identifiers))
    return Unit(source, tuple(flags), files, copies, identifiers, whole)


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
        arguments = (*_TO_IR, *flags, *limit, *unit.flags, _input(unit.source))
        try:
            return clang(*arguments, cwd=unit.source.path.parent)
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
