"""Running the compiler and linker that the ziglang package brings. No other is needed."""

import os
import subprocess
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from dse.errors import InputError
from dse.models.interface import TimedOut

_SECONDS = 600
# These would let this machine's own headers into the code.
_IGNORED_VARIABLES = {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"}
_QUIET = (
    "-w", "-fno-crash-diagnostics", "-fno-color-diagnostics", "-ferror-limit=5",
    "-fshow-overloads=best",
)  # fmt: skip


class CompileError(InputError):
    """Some code does not compile, or uses what cannot be run."""


@cache
def home() -> Path:
    spec = find_spec("ziglang")
    assert spec is not None and spec.origin is not None
    return Path(spec.origin).parent


def zig(
    *arguments: object, cwd: Path | None = None, text: str = "", cache_in: Path | None = None
) -> str:
    """The output of `zig ARGUMENTS`, given `text`. Its complaints become a CompileError.

    The commands that build zig's own libraries, such as `cc`, keep them under `cache_in`.
    """
    environment = {k: v for k, v in os.environ.items() if k not in _IGNORED_VARIABLES}
    if cache_in:
        environment["ZIG_GLOBAL_CACHE_DIR"] = environment["ZIG_LOCAL_CACHE_DIR"] = str(cache_in)
    try:
        done = subprocess.run(
            [home() / "zig", *map(str, arguments)],
            cwd=cwd,
            env=environment,
            input=text,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise TimedOut(f"{arguments[0]} did not finish in {_SECONDS} s") from None
    if done.returncode:
        raise CompileError(done.stderr.strip())
    return done.stdout


def clang(*arguments: object, cwd: Path | None = None, text: str = "") -> str:
    return zig("clang", *_QUIET, *arguments, cwd=cwd, text=text)


def shared_library(source: str, folder: Path, *flags: object) -> Path:
    """C, compiled for this machine into `folder`. Its loader must supply what it calls."""
    clang("-c", "-fPIC", *flags, "-o", "code.o", "-x", "c", "-", cwd=folder, text=source)
    zig(
        "cc", "-shared", "-nostdlib", "code.o", "-o", "code.so", cwd=folder, cache_in=folder / "zig"
    )
    return folder / "code.so"
