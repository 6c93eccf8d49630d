"""What a whole program is told of the device. Importing this is quick."""

import re
from collections.abc import Mapping

# The members of cudaDeviceProp that a machine sets, by what a program that reads them must name.
_OF_A_MACHINE = {
    "multiProcessorCount": "multiProcessorCount|cudaOccupancyMaxPotential",
    "maxThreadsPerMultiProcessor": "maxThreadsPerMultiProcessor|cudaOccupancy",
    "maxBlocksPerMultiProcessor": "maxBlocksPerMultiProcessor|cudaOccupancy",
    "regsPerMultiprocessor": "reg(ister)?sPerMultiprocessor|cudaOccupancy",
    "sharedMemPerMultiprocessor": "sharedMem(ory)?PerMultiprocessor|cudaOccupancy",
    "sharedMemPerBlockOptin": "PerBlockOptin",
    "l2CacheSize": "l2CacheSize",
    "clockRate": r"(\b|Attr)clockRate",
    "memoryClockRate": "memoryClockRate",
    "memoryBusWidth": "memoryBusWidth",
}
_FIXED = {
    "totalGlobalMem": 2 << 30, "sharedMemPerBlock": 48 << 10, "totalConstMem": 64 << 10,
    "memPitch": 2**31 - 1, "textureAlignment": 512, "regsPerBlock": 65536, "warpSize": 32,
    "maxThreadsPerBlock": 1024, "maxThreadsDim[0]": 1024, "maxThreadsDim[1]": 1024,
    "maxThreadsDim[2]": 64, "maxGridSize[0]": 2**31 - 1, "maxGridSize[1]": 65535,
    "maxGridSize[2]": 65535, "deviceOverlap": 1, "asyncEngineCount": 1, "canMapHostMemory": 1,
    "unifiedAddressing": 1, "managedMemory": 1, "concurrentManagedAccess": 1,
}  # fmt: skip


def asked_for(text: str, machine: Mapping[str, int]) -> dict[str, int]:
    """Those of a machine's properties that a program may read. Only they make it run again."""
    return {
        name: machine[name]
        for name, pattern in _OF_A_MACHINE.items()
        if name in machine and re.search(pattern, text, re.IGNORECASE)
    }


def of_device(architecture: int, asked: Mapping[str, int]) -> dict[str, int]:
    """What is missing is zero."""
    return {**_FIXED, "major": architecture // 10, "minor": architecture % 10, **asked}
