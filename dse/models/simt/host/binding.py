"""Laying out one launch: its arguments, its shared memory and its module's variables."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dse.errors import InputError
from dse.models.simt.compiler.program import (
    CONSTANTS_BASE,
    VARIABLE_END,
    Kernel,
    Parameter,
    Variable,
)
from dse.models.simt.execution import Argument, Shape
from dse.models.simt.host.arguments import numpy_type, pack
from dse.models.simt.host.arrays import DeviceArray, LocalMemory
from dse.models.simt.host.faults import Region
from dse.models.simt.host.loading import Loaded
from dse.models.simt.host.memory import Heap
from dse.models.simt.instructions import (
    PARAMETER_BASE,
    PRIVATE_BASE,
    PRIVATE_TOP,
    SHARED_BASE,
    Space,
    aligned,
)

MAX_THREADS = 1024
_STACK = 1 << 16
_STACK_STRIDE = _STACK + 256  # so that the stacks' tops do not share the host's cache sets
_MAX_PARAMETERS = 1 << 16
_MAX_SHARED = 1 << 20
# Offsets in Memory, before the heap.
_PARAMETERS, _SHARED, _STACKS = 0, _MAX_PARAMETERS, _MAX_PARAMETERS + _MAX_SHARED
SCRATCH = _STACKS + MAX_THREADS * _STACK_STRIDE
# Kernels see their `__local` arguments from here on, far apart.
_LOCAL_BASE, _LOCAL_STRIDE = PRIVATE_TOP + (8 << 20), _MAX_SHARED + (1 << 18)
_LOCAL_END = _LOCAL_BASE + 32 * _LOCAL_STRIDE


@dataclass(frozen=True)
class Geometry:
    grid: Shape
    block: Shape
    dimensions: int  # as the host file gave them
    shared: int  # dynamic bytes


@dataclass(frozen=True)
class Binding:
    arguments: tuple[Argument, ...]
    shared_bytes: int
    regions: tuple[Region, ...]  # besides the heap's


def all_regions(binding: Binding, heap: Heap) -> list[Region]:
    buffers = (Region(f"buffer {a.name}", a.address, a.size) for a in heap.allocations)
    return [*binding.regions, *buffers]


class _Binder:
    def __init__(self, heap: Heap, kernel: Kernel) -> None:
        self.heap, self.memory, self.kernel = heap, heap.memory, kernel
        self.regions: list[Region] = []
        self.shared_bytes = 0
        self.next_local = _LOCAL_BASE

    def map_shared(self, name: str, address: int, size: int, offset: int) -> None:
        self.shared_bytes = max(self.shared_bytes, offset + size)
        if self.shared_bytes > _MAX_SHARED or address >= _LOCAL_END:
            raise InputError(f"kernel {self.kernel.name} asks for over 1 MiB of shared memory")
        self.memory.map(address, size, _SHARED + offset, SHARED_BASE + offset, Space.SHARED)
        self.regions.append(Region(name, address, size))

    def place_shared(self, variables: Sequence[Variable], dynamic_bytes: int) -> None:
        used = [variable for variable in variables if variable.symbol in self.kernel.shared]
        for variable in used:
            if variable.space == "shared":
                offset = aligned(self.shared_bytes, variable.alignment)
                name = f"the shared array {variable.name}"
                self.map_shared(name, variable.address, variable.type.size, offset)
        if dynamic_bytes:
            self.shared_bytes = aligned(self.shared_bytes, 16)
        offset = self.shared_bytes
        for variable in used:
            if variable.space == "dynamic":
                name = f"the shared array {variable.name} (launch it with shared=BYTES)"
                self.map_shared(name, variable.address, dynamic_bytes, offset)
        self.shared_bytes = offset + dynamic_bytes

    def _local(self, parameter: Parameter, value: object, what: str) -> tuple[bytes, Argument]:
        if not isinstance(value, LocalMemory):
            raise InputError(f"{what} points to __local memory; pass gpu.local(BYTES)")
        address, offset = self.next_local, aligned(self.shared_bytes, 16)
        self.next_local += _LOCAL_STRIDE
        self.map_shared(f"the local array {parameter.name}", address, value.nbytes, offset)
        raw = address.to_bytes(parameter.type.size, "little")
        return raw, Argument(parameter.name, "shared", SHARED_BASE + offset)

    def _buffer(self, parameter: Parameter, array: DeviceArray) -> Argument:
        allocation = array.allocation
        if not allocation.is_named:
            allocation.name, allocation.is_named = parameter.name, True
        space = Space.CONSTANT if parameter.space == "constant" else Space.GLOBAL
        self.memory.map(
            allocation.address, allocation.size, allocation.offset, allocation.traced, space
        )
        self.regions.append(Region(f"buffer {parameter.name}", allocation.address, allocation.size))
        return Argument(
            parameter.name, "buffer", allocation.traced + array.start, allocation.buffer
        )

    def argument(self, parameter: Parameter, value: Any) -> tuple[bytes, Argument]:
        what, kind = f"{parameter.name} of kernel {self.kernel.name}", parameter.type
        if parameter.space == "shared":
            return self._local(parameter, value, what)
        raw = pack(value, kind, what)
        if isinstance(value, DeviceArray):
            return raw, self._buffer(parameter, value)
        if kind.kind in ("array", "struct", "opaque"):
            return raw, Argument(parameter.name, "bytes", None, data=raw.hex())
        number = np.frombuffer(raw, numpy_type(kind)).item()
        return raw, Argument(parameter.name, "buffer" if value is None else "scalar", number)


def bind(heap: Heap, module: Loaded, kernel: Kernel, values: Sequence[Any], shared: int) -> Binding:
    """Map all that a launch can see. Raises InputError if `values` do not fit the kernel."""
    if len(values) != len(kernel.parameters):
        names = ", ".join(parameter.name for parameter in kernel.parameters)
        raise InputError(
            f"kernel {kernel.name} takes {len(kernel.parameters)} arguments ({names}),"
            f" and was given {len(values)}"
        )
    memory, binder = heap.memory, _Binder(heap, kernel)
    memory.unmap(CONSTANTS_BASE, VARIABLE_END)
    memory.unmap(PRIVATE_BASE, _LOCAL_END)
    for address, allocation, space in module.windows:
        memory.map(address, allocation.size, allocation.offset, allocation.traced, space)
        binder.regions.append(Region(allocation.name, address, allocation.size))
    binder.place_shared(module.program.variables, shared)
    arguments, block = [], bytearray()
    for parameter, value in zip(kernel.parameters, values, strict=True):
        raw, argument = binder.argument(parameter, value)
        block = block.ljust(parameter.offset, b"\0") + raw
        arguments.append(argument)
    if len(block) > _MAX_PARAMETERS:
        raise InputError(f"the arguments of kernel {kernel.name} take more than 64 KiB")
    memory.view(_PARAMETERS, len(block))[:] = block
    memory.map(
        PARAMETER_BASE, aligned(len(block), 16), _PARAMETERS, PARAMETER_BASE, Space.PARAMETER
    )
    stack = PRIVATE_TOP - _STACK
    memory.map(stack, _STACK, _STACKS, stack, Space.PRIVATE, _STACK_STRIDE)
    binder.regions.append(Region("its stack", stack, _STACK))
    return Binding(tuple(arguments), binder.shared_bytes, tuple(binder.regions))
