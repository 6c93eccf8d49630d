"""Compiles C with ziglang's clang, and hands a mapping's tables to it."""

from __future__ import annotations

import ctypes
import os
import sys
from collections.abc import Callable, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dse.errors import InputError
from dse.models.toolchain import CompileError, shared_library

# As `Context.cached`.
Cache = Callable[[Mapping[str, Any], Callable[[Path], object]], Path]
Columns = Mapping[str, NDArray[Any] | int]

HERE = Path(__file__).parent
# Results are compared bit for bit, so nothing may be fused, reordered or folded by another libm.
EXACT = (
    "-ffp-contract=off",
    "-fno-builtin",
    "-fwrapv",
    "-fsigned-char",
    "-fno-strict-aliasing",
    "-fcx-limited-range",
)
_C_TYPES = {"int32": "int", "int64": "long", "uint64": "unsigned long", "bool": "char"}


def library(source: str, cache: Cache) -> ctypes.CDLL:
    """It may call the C library, but it includes no header: it needs none of this machine's."""

    def build(folder: Path) -> None:
        try:
            shared_library(source, folder, "-O2", *EXACT)
        except CompileError as error:
            first = next((line for line in str(error).splitlines() if "error" in line), error)
            raise InputError(
                f"the program does not compile, so it cannot be run: {first}"
            ) from None

    ctypes.CDLL("libm.so.6" if sys.platform == "linux" else None, ctypes.RTLD_GLOBAL)
    recipe = {"c": source, "zig": version("ziglang"), "host": [sys.platform, os.uname().machine]}
    return ctypes.CDLL(str(cache(recipe, build) / "code.so"))


def call(file: str, columns: Columns, cache: Cache) -> Callable[[], None]:
    """The function `run` of a C file here. It sees `columns` as the members of `t`."""
    arrays = {name: value for name, value in columns.items() if isinstance(value, np.ndarray)}
    assert all(array.flags.c_contiguous for array in arrays.values())
    members = [
        f"{_C_TYPES[arrays[name].dtype.name]} *{name};" if name in arrays else f"long {name};"
        for name in columns
    ]
    parts = [f"typedef struct {{ {' '.join(members)} }} Tables;"]
    parts += [(HERE / name).read_text(encoding="utf-8") for name in ("operand.h", "common.h", file)]
    function = library("\n".join(parts), cache).run

    def run() -> None:
        words: list[Any] = [
            arrays[name].ctypes.data if name in arrays else columns[name] for name in columns
        ]
        function((ctypes.c_long * len(words))(*words))

    return run
