"""The `gpu` object that a host file's `run` is given. docs/models/simt.md is its manual."""

import math
import numbers
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from dse.errors import InputError, suggestion
from dse.models.interface import Infeasible
from dse.models.simt.compiler.frontend import SUFFIXES, Source
from dse.models.simt.compiler.program import Kernel, Variable
from dse.models.simt.execution import Shape
from dse.models.simt.host.arguments import check_elements, numpy_type, pack
from dse.models.simt.host.arrays import DeviceArray, LocalMemory
from dse.models.simt.host.binding import MAX_THREADS
from dse.models.simt.host.device import Device, Geometry

_Path = str | PathLike[str]
_MAX_GRID, _MAX_BLOCK = (2**31 - 1, 65535, 65535), (MAX_THREADS, MAX_THREADS, 64)
_FILTERS, _ADDRESSING = ("point", "linear"), ("wrap", "clamp", "mirror", "border")  # CUDA's order


def _mode(given: str, modes: Sequence[str]) -> int:
    if given not in modes:
        raise InputError(f"a texture has no mode {given!r} there; use {' or '.join(modes)}")
    return modes.index(given)


def _count(value: Any, what: str, least: int) -> int:
    if not isinstance(value, numbers.Real) or not float(value).is_integer() or value < least:
        raise InputError(f"{what} is {value!r}; it must be a whole number, at least {least}")
    return int(float(value))


def _shape(given: Any, what: str, limits: Shape) -> list[int]:
    sizes = [_count(size, f"a size in {what}", 1) for size in np.ravel(given).tolist()]
    if not 1 <= len(sizes) <= 3 or any(n > most for n, most in zip(sizes, limits, strict=False)):
        raise InputError(f"{what} is {given!r}; it takes one to three sizes, up to {limits}")
    return sizes


def _padded(sizes: list[int]) -> Shape:
    x, y, z = [*sizes, 1, 1][:3]
    return x, y, z


def _plain(name: str) -> str:
    """A kernel's name without spaces, or the suffixes of its templates' integers."""
    return re.sub(r"\s|(?<=\d)[uUlL]+\b", "", name.replace("unsigned int", "unsigned"))


class Module:
    """A compiled kernel file."""

    def __init__(self, device: Device, source: Source) -> None:
        self._device, self._source = device, source
        self._loaded = device.load(source, {})
        self._instances: dict[str, str] = {}  # symbols, by the names that they were asked for by

    @property
    def kernels(self) -> list[str]:
        return [kernel.name for kernel in self._loaded.program.kernels]

    def _matching(self, name: str) -> list[Kernel]:
        kernels, plain = self._loaded.program.kernels, _plain(name)
        tests = (
            lambda k: k.symbol == self._instances.get(plain, name),
            lambda k: _plain(k.name) == plain,
            lambda k: re.search(rf"(^|::){re.escape(plain)}($|<)", _plain(k.name)),
        )
        return next(filter(None, (list(filter(test, kernels)) for test in tests)), [])

    def _instantiate(self, name: str) -> None:
        before = {kernel.symbol for kernel in self._loaded.program.kernels}
        self._source = replace(self._source, instances=(*self._source.instances, name))
        self._loaded = self._device.load(self._source, self._loaded.variables)
        for kernel in self._loaded.program.kernels:
            if kernel.symbol not in before:
                self._instances[_plain(name)] = kernel.symbol

    def _kernel(self, name: str, arguments: int | None = None) -> Kernel:
        if not self._matching(name) and "<" in name and self._source.language == "cuda":
            self._instantiate(name)
        found, file = self._matching(name), self._source.path.name
        found = [kernel for kernel in found if len(kernel.parameters) == arguments] or found
        if not found:
            hint = suggestion(name, self.kernels) or "; name a template as in reduce<float, 256>"
            raise InputError(f"{file} has no kernel {name}{hint}")
        if len(found) > 1:
            names = [k.name if self.kernels.count(k.name) == 1 else k.symbol for k in found]
            raise InputError(f"{name} names several kernels of {file}: {', '.join(names)}")
        return found[0]

    def launch(
        self,
        name: str,
        grid: int | Sequence[int],
        block: int | Sequence[int],
        args: Sequence[Any] = (),
        *,
        shared: int = 0,
        registers: int | None = None,
    ) -> None:
        """Run a kernel to its end.

        `grid` counts blocks, and `shared` is the size of `extern __shared__` memory. `registers`
        replaces the estimate of a thread's registers, which limits a GPU's occupancy.
        """
        values = tuple(args) if isinstance(args, tuple | list) else (args,)
        kernel = self._kernel(name, len(values))
        blocks, threads = _shape(grid, "grid", _MAX_GRID), _shape(block, "block", _MAX_BLOCK)
        if math.prod(threads) > MAX_THREADS:
            raise InputError(f"block is {block!r}; it may have {MAX_THREADS} threads at most")
        if kernel.required_block not in ((), _padded(threads)):
            raise InputError(f"kernel {name} requires block={kernel.required_block}")
        if 0 < kernel.most_threads < math.prod(threads):
            raise Infeasible(
                f"kernel {name} has __launch_bounds__({kernel.most_threads}), and was launched"
                f" with {math.prod(threads)} threads in a block"
            )
        dimensions = max(len(blocks), len(threads))
        geometry = Geometry(
            _padded(blocks), _padded(threads), dimensions, _count(shared, "shared", 0)
        )
        registers = None if registers is None else _count(registers, "registers", 1)
        self._device.launch(self._loaded, kernel, geometry, values, registers)

    def dtype(self, kernel: str, parameter: str) -> np.dtype[Any]:
        """The dtype of a kernel's parameter or, for a pointer, of what it points to."""
        types = {each.name: each.type for each in self._kernel(kernel).parameters}
        if parameter not in types:
            raise InputError(f"{kernel} has no parameter {parameter}{suggestion(parameter, types)}")
        kind = types[parameter]
        return numpy_type(kind.element if kind.kind == "pointer" and kind.element else kind)

    def _variable(self, name: str) -> Variable:
        named = {
            v.name: v for v in self._loaded.program.variables if v.symbol in self._loaded.variables
        }
        if name not in named:
            file = self._source.path.name
            raise InputError(f"{file} has no variable {name}{suggestion(name, named)}")
        return named[name]

    def variable(self, name: str) -> DeviceArray:
        """A `__device__` or `__constant__` variable."""
        variable = self._variable(name)
        dtype, allocation = numpy_type(variable.type), self._loaded.variables[variable.symbol]
        memory = self._device.heap.memory
        return DeviceArray(dtype.shape or (1,), dtype.base, allocation, memory, self._device.copied)

    def _bytes_of(self, symbol: str) -> DeviceArray | None:
        if (allocation := self._loaded.variables.get(symbol)) is None:
            return None
        memory, byte = self._device.heap.memory, np.dtype(np.uint8)
        return DeviceArray((allocation.size,), byte, allocation, memory, self._device.copied)

    def _static_shared(self, kernel: Kernel) -> int:
        variables = (v for v in self._loaded.program.variables if v.space == "shared")
        return sum(v.type.size for v in variables if v.symbol in kernel.shared)

    def set(self, name: str, value: Any) -> None:
        """Give a variable a value, as an argument would be given: structs may hold arrays."""
        target, raw = self.variable(name), pack(value, self._variable(name).type, name)
        target.set(np.frombuffer(raw, target.dtype))

    def bind_texture(
        self,
        name: str,
        array: DeviceArray,
        *,
        normalized: bool = False,
        filter: str = "point",
        address: str = "clamp",
    ) -> None:
        """Let a texture reference read an array of up to three dimensions."""
        data = next((m.type for m in self._variable(name).type.members if m.name == "data"), None)
        if data is None:
            raise InputError(f"{name} is not a texture")
        check_elements(array, data.element, name)
        element = numpy_type(data.element) if data.element else array.dtype
        shape = list(array.shape)  # whose last axis may hold the channels of one texel or of many
        shape[-1] = shape[-1] * array.dtype.itemsize // element.itemsize
        if element.itemsize > array.dtype.itemsize and shape[-1] == 1 and len(shape) > 1:
            shape.pop()
        width, height = [*shape[::-1], 1][:2]
        fields = {"width": width, "height": height, "depth": math.prod(shape[:-2]), "pitch": width}
        modes = {
            "normalized": bool(normalized),
            "filterMode": _mode(filter, _FILTERS),
            "addressMode": [_mode(address, _ADDRESSING)] * 3,
        }
        self.set(name, {"data": array, **fields, **modes})


class Gpu:
    """The device, to a host file."""

    def __init__(self, device: Device, folder: Path) -> None:
        self._device, self._folder = device, folder
        self._modules: dict[Source, Module] = {}

    @property
    def warp_width(self) -> int:
        return self._device.target.warp_width

    def zeros(self, shape: int | Sequence[int], dtype: DTypeLike = np.float32) -> DeviceArray:
        whole = np.dtype(dtype)
        sizes = (*(_count(n, "a size", 0) for n in np.ravel(shape).tolist()), *whole.shape)
        if whole.base.kind not in "biufcV" or whole.hasobject:
            raise InputError(f"a device array holds numbers or records of them, not {whole}")
        heap = self._device.heap
        name = f"array {len(heap.allocations) + 1}"
        allocation = heap.allocate(name, math.prod(sizes) * whole.base.itemsize)
        allocation.is_named = False
        base = whole.base.newbyteorder("<")
        return DeviceArray(sizes, base, allocation, heap.memory, self._device.copied)

    def array(self, values: ArrayLike, dtype: DTypeLike | None = None) -> DeviceArray:
        """A copy of `values` on the device, in C order."""
        host = np.atleast_1d(np.asarray(values, dtype))
        array = self.zeros(host.shape, host.dtype)
        array.set(host)
        return array

    def local(self, nbytes: int) -> LocalMemory:
        """The argument for an OpenCL `__local` pointer."""
        return LocalMemory(_count(nbytes, "the size of local memory", 0))

    def depends_on(self, file: _Path) -> Path:
        """Declare an input whose reading cannot be seen, and get its full path."""
        path = (self._folder / file).resolve()
        if not path.is_file():
            beside = [p.name for p in path.parent.glob("*") if p.is_file()]
            hint = "; name each file in it" if path.is_dir() else suggestion(path.name, beside)
            raise InputError(f"there is no file {file}{hint}")
        self._device.inputs[path] = None
        return path

    def compile(
        self,
        file: _Path,
        defines: Mapping[str, object] | None = None,
        include: _Path | Sequence[_Path] = (),
        options: str | Sequence[str] = (),
    ) -> Module:
        """Compile a `.cu`, `.cl` or `.ptx` file. Paths are relative to the host file."""
        path = (self._folder / file).resolve()
        if not path.is_file():
            beside = [p.name for p in path.parent.glob("*") if p.suffix.lower() in SUFFIXES]
            raise InputError(f"there is no file {file}{suggestion(path.name, beside)}")
        if path.suffix.lower() not in SUFFIXES:
            raise InputError(f"{path.name} must end in .cu for CUDA, .cl for OpenCL, or .ptx")
        folders = [include] if isinstance(include, str | PathLike) else include
        macros = (
            (name, str(1 if value is None else int(value) if isinstance(value, bool) else value))
            for name, value in (defines or {}).items()
        )
        source = Source(
            path,
            SUFFIXES[path.suffix.lower()],
            tuple(macros),
            tuple((self._folder / folder).resolve() for folder in folders),
            tuple(shlex.split(options) if isinstance(options, str) else options),
        )
        if source not in self._modules:
            self._modules[source] = Module(self._device, source)
        return self._modules[source]
