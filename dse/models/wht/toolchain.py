"""Compiling generated C with ziglang's clang, and loading it."""

import ctypes
import platform
import tempfile
import weakref
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from dse.models.toolchain import clang, shared_library

NATIVE = (
    ("-march=native", "-mprefer-vector-width=512")
    if platform.machine() == "x86_64"
    else ("-mcpu=native",)
)
# The code must stay the plan's own: scalar if it is written so, and with the loops that it has.
_AS_WRITTEN = ("-fno-vectorize", "-fno-slp-vectorize", "-fno-unroll-loops")
_FLAGS = ("-O2", "-ffreestanding", "-fPIC", "-fomit-frame-pointer", "-fno-stack-protector")


def _clang(source: str, *flags: object) -> str:
    return clang(*_FLAGS, *_AS_WRITTEN, *flags, "-x", "c", "-", text=source)


def assembly(source: str, target: Sequence[str] = NATIVE) -> str:
    return _clang(source, *target, "-S", "-o", "-")


def library(source: str, target: Sequence[str] = NATIVE) -> ctypes.CDLL:
    """`source`, loaded into this process until the result is dropped."""
    with tempfile.TemporaryDirectory(prefix="dse-wht-") as folder:
        shared = shared_library(source, Path(folder), *_FLAGS, *_AS_WRITTEN, *target)
        loaded = ctypes.CDLL(str(shared))
    weakref.finalize(loaded, ctypes.CDLL(None).dlclose, ctypes.c_void_p(loaded._handle))
    return loaded


@cache
def host_vector_size() -> int:
    """The bytes in this machine's widest vector of a fixed size."""
    macros = _clang("", *NATIVE, "-dM", "-E").split()
    return 64 if "__AVX512F__" in macros else 32 if "__AVX__" in macros else 16
