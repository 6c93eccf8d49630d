"""NVIDIA's compilers, NVRTC and ptxas, where their wheels are installed. They need no GPU."""

import ctypes
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from dse.models.toolchain import CompileError

INSTALL = "pip install 'dse[nvidia]'"
_NVRTC, _PTXAS = "cuda_nvrtc/lib/libnvrtc.so.12", "cuda_nvcc/bin/ptxas"
_USAGE = re.compile(
    r"Function properties for (\S+)\n.*?(\d+) bytes spill stores, (\d+) bytes spill loads\n"
    r".*?Used (\d+) registers"
)


@dataclass(frozen=True)
class Usage:
    """What ptxas gives a kernel's thread."""

    registers: int = 0
    spill_stores: int = 0  # bytes
    spill_loads: int = 0


@dataclass(frozen=True)
class Translation:
    ptx: str
    symbols: dict[str, str]  # by the expressions that were asked for
    usage: dict[str, Usage]  # by symbol


@cache
def home() -> Path | None:
    spec = find_spec("nvidia")
    folders = map(Path, spec.submodule_search_locations or () if spec else ())
    return next((f for f in folders if (f / _NVRTC).is_file() and (f / _PTXAS).is_file()), None)


@cache
def versions() -> tuple[str, ...]:
    """Of NVRTC and ptxas, or none."""
    return (version("nvidia-cuda-nvrtc-cu12"), version("nvidia-cuda-nvcc-cu12")) if home() else ()


def _file(name: str) -> Path:
    folder = home()
    assert folder is not None
    return folder / name


def libdevice() -> Path:
    """The math library, as LLVM bitcode."""
    return _file("cuda_nvcc/nvvm/libdevice/libdevice.10.bc")


def _usage(log: str) -> dict[str, Usage]:
    found = _USAGE.findall(log)
    return {name: Usage(int(used), int(stores), int(loads)) for name, stores, loads, used in found}


def ptxas(ptx: str, processor: str, options: Sequence[str]) -> dict[str, Usage]:
    """Raises CompileError."""
    command = [str(_file(_PTXAS)), "-v", f"-arch={processor}", *options, "-o", "/dev/null", "-"]
    done = subprocess.run(command, input=ptx, capture_output=True, encoding="utf-8", check=False)
    if done.returncode:
        raise CompileError(done.stderr.strip())
    return _usage(done.stderr)


@cache
def _nvrtc() -> ctypes.CDLL:
    for builtins in _file(_NVRTC).parent.glob("libnvrtc-builtins.so.*"):
        ctypes.CDLL(str(builtins))  # NVRTC asks for it by name alone
    return ctypes.CDLL(str(_file(_NVRTC)))


def _text(program: ctypes.c_void_p, what: str) -> str:
    size = ctypes.c_size_t()
    getattr(_nvrtc(), f"nvrtcGet{what}Size")(program, ctypes.byref(size))
    text = ctypes.create_string_buffer(size.value + 1)
    getattr(_nvrtc(), f"nvrtcGet{what}")(program, text)
    return text.value.decode(errors="replace")


def nvrtc(
    text: bytes, processor: str, options: Sequence[str], expressions: Sequence[str]
) -> Translation:
    """`expressions` name the templates to instantiate, and whatever else a symbol is wanted for.

    Raises CompileError.
    """
    library, program = _nvrtc(), ctypes.c_void_p()
    flags = [flag.encode() for flag in (f"-arch={processor}", "--ptxas-options=-v", *options)]
    library.nvrtcCreateProgram(ctypes.byref(program), text, b"<kernels>", 0, None, None)
    try:
        for expression in expressions:
            library.nvrtcAddNameExpression(program, expression.encode())
        if library.nvrtcCompileProgram(program, len(flags), (ctypes.c_char_p * len(flags))(*flags)):
            raise CompileError(_text(program, "ProgramLog").strip())
        symbols = {}
        for expression in expressions:
            name = ctypes.c_char_p()
            library.nvrtcGetLoweredName(program, expression.encode(), ctypes.byref(name))
            symbols[expression] = (name.value or b"").decode()
        return Translation(_text(program, "PTX"), symbols, _usage(_text(program, "ProgramLog")))
    finally:
        library.nvrtcDestroyProgram(ctypes.byref(program))
