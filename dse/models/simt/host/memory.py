"""The emulated memory, and the pages that map addresses to it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dse.errors import InputError
from dse.models.simt.emulator.state import PAGE, PAGE_SHIFT, PAGE_SIZE
from dse.models.simt.execution import Buffer
from dse.models.simt.instructions import BUFFER_ALIGNMENT, GLOBAL_BASE, Space, aligned

_ADDRESS_BITS = {4: 32, 8: 36}  # by the size of a pointer
_GAP = 4 << 20


class Memory:
    """Storage that grows. The first `scratch` bytes need not survive from launch to launch."""

    def __init__(self, scratch: int = 0, pointer_size: int = 4) -> None:
        self.end = 1 << _ADDRESS_BITS[pointer_size]
        self.pages = np.zeros(self.end >> PAGE_SHIFT, PAGE)
        self.words = np.zeros((scratch + (1 << 20)) // 4, np.uint32)
        self.scratch = self.used = scratch

    def allocate(self, size: int) -> int:
        """The offset of `size` new, zeroed bytes."""
        offset, self.used = self.used, self.used + aligned(size, BUFFER_ALIGNMENT)
        if self.used > self.words.nbytes:
            old, kept = self.words, slice(self.scratch // 4, offset // 4)
            self.words = np.zeros((2 * self.used - self.scratch) // 4, np.uint32)
            self.words[kept] = old[kept]
        return offset

    def view(self, offset: int, size: int) -> NDArray[np.uint8]:
        """It is good until the next allocation."""
        return self.words.view(np.uint8)[offset : offset + size]

    def map(
        self,
        address: int,
        size: int,
        offset: int,
        traced: int,
        space: Space,
        thread_stride: int = 0,
    ) -> None:
        """Let `size` bytes at `address` be those at `offset`, and appear in traces at `traced`."""
        pages = slice(address >> PAGE_SHIFT, (address + size + PAGE_SIZE - 1) >> PAGE_SHIFT)
        shifts = (offset - address, thread_stride, traced - address)
        self.pages[pages] = (address, address + size, *shifts, space)

    def unmap(self, start: int, end: int) -> None:
        self.pages[start >> PAGE_SHIFT : end >> PAGE_SHIFT] = 0

    def read(self, address: int, size: int, thread: int = 0) -> bytes:
        """Up to `size` bytes, as `thread` sees them: fewer where their region ends."""
        page = self.pages[address % self.end >> PAGE_SHIFT]
        offset = address + page["storage"] + thread * page["thread_stride"]
        return self.view(offset, max(min(size, page["end"] - address), 0)).tobytes()


@dataclass
class Allocation:
    """A buffer. Kernels see it far from any other, so that an overrun is caught."""

    name: str
    address: int
    size: int
    offset: int  # in Memory
    traced: int
    is_named: bool = True  # if not, it takes the name of the first parameter that it is passed as

    @property
    def buffer(self) -> Buffer:
        return Buffer(self.name, self.traced, self.size)


class Heap:
    """Global memory. In traces its buffers are consecutive, as a GPU's allocator has them."""

    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self.allocations: list[Allocation] = []
        self._next = GLOBAL_BASE

    def allocate(self, name: str, size: int, space: Space = Space.GLOBAL) -> Allocation:
        left = self.memory.end - self._next - size
        gap = aligned(min(max(size, _GAP), left // 256), PAGE_SIZE)
        if left < 4 * PAGE_SIZE:
            raise InputError(
                f"there is no room for {size:,} more bytes in {self.memory.end >> 30} GiB"
            )
        address, offset = self._next + gap, self.memory.allocate(size)
        self._next = address + aligned(size, PAGE_SIZE) + gap
        traced = GLOBAL_BASE + offset - self.memory.scratch
        self.memory.map(address, size, offset, traced, space)
        self.allocations.append(Allocation(name, address, size, offset, traced))
        return self.allocations[-1]
