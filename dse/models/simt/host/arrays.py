"""What a host file holds of device memory."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dse.errors import InputError
from dse.models.simt.host.memory import Allocation, Memory


@dataclass(frozen=True, eq=False)
class DeviceArray:
    """An array in device memory. `a[i:j]` is a part of it, to pass as a pointer."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    allocation: Allocation
    _memory: Memory
    _copied: dict[int, Allocation]  # what the host has written since the last launch
    start: int = 0  # bytes into the allocation

    @property
    def size(self) -> int:
        return int(np.prod(self.shape))

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    @property
    def address(self) -> int:
        """As a kernel sees it, for a pointer inside another array."""
        return self.allocation.address + self.start

    def _view(self) -> NDArray[Any]:
        raw = self._memory.view(self.allocation.offset + self.start, self.nbytes)
        return raw.view(self.dtype).reshape(self.shape)

    def get(self) -> NDArray[Any]:
        """A copy on the host."""
        return self._view().copy()

    def set(self, values: "ArrayLike | DeviceArray") -> None:
        """Copy `values` here: as many as the array has, or one for all of it."""
        given = np.asarray(values)
        if given.ndim and given.size != self.size:
            name = self.allocation.name
            raise InputError(f"{name} has {self.size} elements, and was given {given.size}")
        if given.dtype.kind == "f" and self.dtype.kind in "iu" and (given % 1).any():
            raise InputError(f"{self.allocation.name} holds integers, and was given fractions")
        self._view()[...] = given.reshape(self.shape) if given.ndim else given
        self._copied[self.allocation.address] = self.allocation

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.get(), dtype)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice) -> "DeviceArray":
        if not isinstance(rows, slice) or rows.step not in (None, 1):
            raise InputError("a device array takes only a slice, as a[4:]; read it with get()")
        first, end, _ = rows.indices(len(self))
        row_bytes = int(np.prod(self.shape[1:])) * self.dtype.itemsize
        shape = (max(end - first, 0), *self.shape[1:])
        return replace(self, shape=shape, start=self.start + first * row_bytes)


@dataclass(frozen=True)
class LocalMemory:
    """The size of the shared memory that an OpenCL `__local` parameter points to."""

    nbytes: int
