"""A whole program's device memory, by the addresses that it holds."""

from bisect import bisect_right, insort
from collections import defaultdict

import numpy as np

from dse.models.simt.host.api import Gpu
from dse.models.simt.host.arrays import DeviceArray
from dse.models.simt.instructions import aligned

_GRANULE = 512  # of cudaMalloc. Programs overrun into the rest of one, and never learn of it.


class ProgramHeap:
    """Arrays of bytes."""

    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self._starts: list[int] = []
        self._live: dict[int, DeviceArray] = {}
        self._freed: defaultdict[int, list[DeviceArray]] = defaultdict(list)  # by size

    @property
    def used(self) -> int:
        return sum(array.nbytes for array in self._live.values())

    def add(self, array: DeviceArray) -> int:
        insort(self._starts, array.address)
        self._live[array.address] = array
        return array.address

    def allocate(self, size: int) -> int:
        size = aligned(size, _GRANULE)
        freed = self._freed[size]
        return self.add(freed.pop() if freed else self._gpu.zeros(size, np.uint8))

    def free(self, address: int) -> bool:
        array = self._live.pop(address, None)
        if array is not None:
            self._starts.remove(address)
            self._freed[array.nbytes].append(array)
        return array is not None

    def at(self, address: int, size: int | None = None) -> DeviceArray | None:
        """Those bytes, if one array holds them all; with no size, the rest of the array."""
        number = bisect_right(self._starts, address) - 1
        if number < 0:
            return None
        array = self._live[self._starts[number]]
        start = address - array.address
        end = array.nbytes if size is None else start + size
        return array[start:end] if start < end <= array.nbytes else None
