"""A compiled kernel file, as the host needs it to launch kernels."""

from dataclasses import dataclass
from typing import Literal

from dse.models.simt.execution import Module

# Each of a module's variables has pages to itself in this range, so that an overrun is caught.
VARIABLE_BASE = 0x0100_0000
VARIABLE_END = 0x0C00_0000
CONSTANTS_BASE = 0x0080_0000


@dataclass(frozen=True)
class Member:
    name: str
    offset: int
    type: "Type"


@dataclass(frozen=True)
class Type:
    """A C type. Vectors are arrays in OpenCL and structs in CUDA."""

    name: str
    kind: Literal["int", "unsigned", "bool", "float", "pointer", "array", "struct", "opaque"]
    size: int
    element: "Type | None" = None  # of an array, or what a pointer points to
    count: int = 0
    members: tuple[Member, ...] = ()


@dataclass(frozen=True)
class Parameter:
    name: str
    type: Type
    offset: int  # in the block of arguments
    space: Literal["global", "shared", "constant"] = "global"  # of what it points to


@dataclass(frozen=True)
class Variable:
    """A variable outside any function, or a shared one."""

    name: str
    symbol: str
    space: Literal["global", "constant", "shared", "dynamic"]  # the last is `extern __shared__`
    type: Type
    address: int
    alignment: int


@dataclass(frozen=True)
class Kernel:
    name: str
    symbol: str  # of its entry
    body: str  # the function that holds its code, in the IR
    parameters: tuple[Parameter, ...]
    shared: tuple[str, ...]  # the symbols of the shared variables that it uses
    required_block: tuple[int, ...] = ()
    most_threads: int = 0  # in a block, by `__launch_bounds__`
    entry: int = 0  # instruction
    registers: int = 0  # of a thread; 0 where they are not known
    spill_stores: int = 0  # bytes, as ptxas counts them
    spill_loads: int = 0


@dataclass(frozen=True)
class Program:
    """Its folder also holds the executable and its instructions, or the PTX and IR to analyse."""

    module: Module
    kernels: tuple[Kernel, ...]
    variables: tuple[Variable, ...]
