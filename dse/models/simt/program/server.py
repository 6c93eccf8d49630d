"""Answering the requests of cudart.c."""

import os
import struct
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple

import numpy as np

from dse.errors import InputError
from dse.models.simt.compiler.program import Kernel, Parameter
from dse.models.simt.host.api import Gpu, Module
from dse.models.simt.host.arrays import DeviceArray
from dse.models.simt.instructions import aligned
from dse.models.simt.program.files import Files
from dse.models.simt.program.heap import ProgramHeap

_REQUEST, _REPLY = struct.Struct("16s9Q"), struct.Struct("9Q")
_INVALID_VALUE, _INVALID_CONFIGURATION = 1, 9
_USUAL_REGISTERS = 32  # for a program that asks, where ptxas has not counted


class Reply(NamedTuple):
    values: Sequence[int] = ()
    data: bytes = b""


@dataclass
class Server:
    """A method `on_NAME` answers the request NAME, given its bytes and its numbers."""

    gpu: Gpu
    module: Callable[[int], Module]  # by the number of its source
    properties: Mapping[str, int]
    files: Files
    note: Callable[[str], object]  # takes a line for the program's output
    relay: Callable[[], object]  # adds to it what kernels have printed

    def __post_init__(self) -> None:
        self._heap = ProgramHeap(self.gpu)
        self._kernels: dict[int, tuple[int, str]] = {}  # by the addresses of their stubs
        self._variables: dict[int, DeviceArray] = {}  # by those of their shadows on the host

    def serve(self, channel: BinaryIO) -> None:
        """Until the program ends."""
        while len(head := channel.read(_REQUEST.size)) == _REQUEST.size:
            call, size, *values = _REQUEST.unpack(head)
            if len(data := channel.read(size)) < size:
                return
            reply = getattr(self, "on_" + call.rstrip(b"\0").decode())(data, *values) or Reply()
            numbers = [*reply.values, *[0] * 8][:8]
            try:
                channel.write(_REPLY.pack(len(reply.data), *numbers))
                channel.write(reply.data)
                channel.flush()
            except ConnectionError:
                return

    def on_refuse(self, what: bytes, *_: int) -> None:
        raise InputError(f"{what.decode()} is not supported")

    def on_open(self, name: bytes, writes: int, truncates: int, *_: int) -> Reply:
        path = self.files.opened(os.fsdecode(name), writes=writes > 0, truncates=truncates > 0)
        return Reply(data=os.fsencode(path) if path else b"")

    def on_property(self, name: bytes, *_: int) -> Reply:
        return Reply([self.properties.get(name.decode(), 0)])

    def on_used(self, *_: object) -> Reply:
        return Reply([min(self._heap.used, self.properties["totalGlobalMem"])])

    def on_allocate(self, _data: bytes, size: int, *_: int) -> Reply:
        return Reply([self._heap.allocate(size)])

    def on_free(self, _data: bytes, address: int, *_: int) -> Reply:
        return Reply([0 if self._heap.free(address) else _INVALID_VALUE])

    def on_find(self, _data: bytes, address: int, *_: int) -> Reply:
        return Reply([self._heap.at(address) is not None])

    def _outside(self, size: int) -> Reply:
        """The program goes on, as it would on a GPU, but many never look at the error."""
        self.note(f"cudaErrorInvalidValue: {size:,} bytes to copy or set are not in one buffer")
        return Reply([_INVALID_VALUE])

    def on_read(self, _data: bytes, address: int, size: int, *_: int) -> Reply:
        array = self._heap.at(address, size)
        return self._outside(size) if array is None else Reply(data=array.get().tobytes())

    def on_write(self, data: bytes, address: int, *_: int) -> Reply | None:
        if (array := self._heap.at(address, len(data))) is None:
            return self._outside(len(data))
        array.set(np.frombuffer(data, np.uint8))
        return None

    def on_update(self, data: bytes, address: int, *_: int) -> Reply | None:
        """A write that counts as a copy only if it changes something."""
        same = self.on_read(b"", address, len(data)).data == data
        return None if same else self.on_write(data, address)

    def on_move(self, _data: bytes, to: int, source: int, size: int, *_: int) -> Reply | None:
        found = self.on_read(b"", source, size)
        return self.on_write(found.data, to) if found.data else found

    def on_fill(self, _data: bytes, address: int, size: int, value: int, *_: int) -> Reply | None:
        if (array := self._heap.at(address, size)) is None:
            return self._outside(size)
        array.set(value)
        return None

    def on_add_kernel(self, symbol: bytes, file: int, stub: int, *_: int) -> None:
        self._kernels[stub] = file, symbol.decode()

    def on_add_variable(self, symbol: bytes, file: int, shadow: int, *_: int) -> Reply:
        array = self.module(file)._bytes_of(symbol.decode())
        if array is None:  # nothing uses it
            return Reply()
        self._variables[shadow] = array
        return Reply([self._heap.add(array)])

    def on_variable(self, _data: bytes, shadow: int, *_: int) -> Reply:
        array = self._variables.get(shadow)
        return Reply() if array is None else Reply([array.address, array.nbytes])

    def _kernel(self, stub: int) -> tuple[Module, Kernel]:
        if stub not in self._kernels:
            raise InputError("the function that it launches is not a kernel")
        file, symbol = self._kernels[stub]
        return self.module(file), self.module(file)._kernel(symbol)

    def on_parameters(self, _data: bytes, stub: int, *_: int) -> Reply:
        sizes = [parameter.type.size for parameter in self._kernel(stub)[1].parameters]
        return Reply([sum(sizes)], np.array(sizes, np.uint32).tobytes())

    def _argument(self, parameter: Parameter, raw: bytes) -> DeviceArray | bytes:
        is_pointer = parameter.type.kind == "pointer"
        array = self._heap.at(int.from_bytes(raw, "little")) if is_pointer else None
        return raw if array is None else array

    def on_launch(self, data: bytes, stub: int, shared: int, *sizes: int) -> Reply | None:
        module, kernel = self._kernel(stub)
        if not all(sizes):
            self.note(f"cudaErrorInvalidConfiguration: a launch of {kernel.name} has no threads")
            return Reply([_INVALID_CONFIGURATION])
        values = []
        for parameter in kernel.parameters:
            values.append(self._argument(parameter, data[: parameter.type.size]))
            data = data[parameter.type.size :]
        module.launch(kernel.symbol, sizes[:3], sizes[3:], values, shared=shared)
        self.relay()
        return None

    def on_attributes(self, _data: bytes, stub: int, *_: int) -> Reply:
        module, kernel = self._kernel(stub)
        registers = kernel.registers or _USUAL_REGISTERS
        fitting = self.properties["regsPerBlock"] // aligned(32 * registers, 256) * 32
        threads = min(kernel.most_threads or 1024, fitting)
        return Reply([module._static_shared(kernel), threads, registers])

    def on_occupancy(self, _data: bytes, stub: int, threads: int, dynamic: int, *_: int) -> Reply:
        shared, most, registers = self.on_attributes(b"", stub).values
        warps = -(-threads // 32)
        needs = {
            "maxBlocksPerMultiProcessor": 1,
            "maxThreadsPerMultiProcessor": 32 * warps,
            "regsPerMultiprocessor": warps * aligned(32 * registers, 256),
            "sharedMemPerMultiprocessor": shared + dynamic,
        }
        blocks = min(self.properties.get(name, 0) // need for name, need in needs.items() if need)
        return Reply([blocks if threads <= most else 0])
