"""From a preprocessed CUDA file to PTX, by NVRTC, which takes no host code or system headers."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from dse.models.simt.compiler import nvidia, options
from dse.models.simt.compiler.dialect import for_clang
from dse.models.simt.compiler.frontend import Unit
from dse.models.simt.compiler.headers import INCLUDE
from dse.models.simt.compiler.host_code import device_code, without_host_code
from dse.models.simt.target import Target
from dse.models.toolchain import CompileError

_FLAGS = (
    "-std=c++17", "-default-device", "-lineinfo", "-w",
    "-device-int128", f"-I{INCLUDE}", "-D__DSE_WARP_WIDTH=32",
)  # fmt: skip
_ERROR = re.compile(r"^(.*?)\((\d+)\): error", re.MULTILINE)
_MOST_RETRIES = 8


def _alias(unit: Unit, file: str) -> str:
    """NVRTC would put the working folder before a file's own name, and respell the rest."""
    return f"/dse/{list(unit.files).index(file)}"


def _unaliased(unit: Unit, text: str) -> str:
    return re.sub(r'/dse/(\d+)(?=["(])', lambda found: list(unit.files)[int(found[1])], text)


def _text(unit: Unit) -> tuple[bytes, list[tuple[str, int]]]:
    """The user's text and the headers of ours that it includes; and each line's file and number."""
    lines, places, previous = ['#include "nvrtc.h"'], [("", 0)], ""
    for file, first, text in unit.stretches:
        if file in unit.files:
            own = [f'#line {first} "{_alias(unit, file)}"', *text.split("\n")[1:-1]]
            lines += own
            places += [
                (_alias(unit, file), number) for number in range(first - 1, first - 1 + len(own))
            ]
        elif previous in unit.files and Path(file).is_relative_to(INCLUDE) and "omp.h" not in file:
            lines.append(f'#include "{file}"')
            places.append(("", 0))
        previous = file
    return for_clang("\n".join([*lines, ""]).encode(), ()), places


def translate(unit: Unit, target: Target, expressions: Sequence[str]) -> nvidia.Translation:
    """Raises CompileError."""
    whole, places = _text(unit)
    text = device_code(whole)
    flags = [*_FLAGS, f"-D__DSE_PTX={target.architecture}", *options.for_nvrtc(unit.source.options)]
    for _ in range(_MOST_RETRIES):
        try:
            made = nvidia.nvrtc(text, target.processor, flags, expressions)
            return replace(made, ptx=_unaliased(unit, made.ptx))
        except CompileError as error:
            complaint = error
        # Types and constants that were kept may yet be the host's.
        wrong = {(file, int(line)) for file, line in _ERROR.findall(str(complaint))}
        lines = text.split(b"\n")
        ends = [(n + 1, len(lines[n].rstrip())) for n, at in enumerate(places) if at in wrong]
        text, before = without_host_code(text, ends), text
        if text == before:
            break
    raise CompileError(_unaliased(unit, str(complaint)))
