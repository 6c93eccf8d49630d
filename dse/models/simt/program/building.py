"""Compiling the host's side of a whole program, and linking it with cudart.c."""

import platform
import re
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from dse.models.simt.compiler import frontend, headers
from dse.models.simt.compiler.frontend import Source
from dse.models.simt.compiler.linking import Cached
from dse.models.toolchain import CompileError, clang, zig
from dse.provenance.notes import cache_folder

_RUNTIME = Path(__file__).parent / "cudart.c"
_CODE = ("-c", "-O2", "-fPIE", "-fcommon", "-fno-strict-aliasing", "-fwrapv", "-ffp-contract=off")
_UNDEFINED = re.compile(r"undefined (?:hidden )?symbol: (.*)")
_IN_LIBCXX = re.compile(r"std::|^operator |__cxa_|__cxxabi|__gxx_|_Unwind_|typeinfo|dynamic_cast")


def _processor() -> str:
    if sys.platform != "linux" or platform.machine() not in ("x86_64", "aarch64"):
        raise CompileError("whole programs run on Linux, on x86-64 or ARM; use a host file here")
    return platform.machine()


def _object(source: Source, number: int, architecture: int, cached: Cached) -> tuple[Path, ...]:
    """The object file, and then the files that it follows from."""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        unit = frontend.preprocess_for_host(source, architecture, _processor(), scratch)

        def build(folder: Path) -> None:
            (scratch / "binary").write_bytes(b"%d\0" % number)
            binary = ("-Xclang", "-fcuda-include-gpubinary", "-Xclang", scratch / "binary")
            frontend.run_clang(unit, *_CODE, *binary, "-o", folder / "host.o")

        recipe = {
            "host": [number, architecture, _processor(), source.defines, source.options],
            "files": [[name, path] for name, path in unit.files.items()],
        }
        return cached(recipe, build) / "host.o", *unit.inputs()


def _runtime(cached: Cached) -> Path:
    def build(folder: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            flags = headers.system_flags(_processor(), Path(scratch), cplusplus=False)
            flags += [f"-I{headers.INCLUDE}", "-D__DSE_PTX", "-std=gnu23"]
            clang(*flags, *_CODE, "-o", folder / "cudart.o", _RUNTIME)

    return cached({"cudart": _RUNTIME, "host": _processor()}, build) / "cudart.o"


def _link(objects: Sequence[Path], executable: Path, driver: str = "cc") -> None:
    target = f"{headers.triple(_processor())}.2.{headers.GLIBC}"
    flags = ("-O2", "-s", "-pie", "-target", target, "-o", executable)
    try:
        zig(driver, *flags, *objects, cwd=executable.parent, cache_in=cache_folder() / "zig")
    except CompileError as error:
        missing = _UNDEFINED.findall(str(error))
        if driver == "cc" and any(map(_IN_LIBCXX.search, missing)):
            return _link(objects, executable, "c++")  # it builds libc++ first, once
        if "main" in missing:
            raise CompileError(
                "it has no main(); list the file that has under `sources`, or launch its kernels"
                " from a Python host file"
            ) from None
        if missing:
            raise CompileError(
                f"{', '.join(missing[:5])}: used but not defined; list the program's other files"
                " under `sources`"
            ) from None
        raise


def executable(
    sources: Sequence[Source], architecture: int, cached: Cached
) -> tuple[Path, list[Path]]:
    """The program, and the files that it follows from. Raises CompileError."""
    built = [_object(source, n, architecture, cached) for n, source in enumerate(sources)]
    objects = [*(first for first, *_ in built), _runtime(cached)]
    folder = cached({"program": objects}, lambda folder: _link(objects, folder / "program"))
    return folder / "program", [path for _, *inputs in built for path in inputs]
