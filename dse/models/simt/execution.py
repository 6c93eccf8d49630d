"""What a host file did, as `prepare` stores it and timing models read it back."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import ConfigDict, TypeAdapter, with_config

from dse.models.simt import trace
from dse.models.simt.instructions import INSTRUCTION

Shape = tuple[int, int, int]
TRACE_FILE = "trace.bin"


@dataclass(frozen=True)
class Buffer:
    """A device array, or a module's variable, at the addresses that the trace uses."""

    name: str
    address: int
    size: int  # bytes


@dataclass(frozen=True)
class Argument:
    """One argument of a launch, named as in the kernel's source."""

    name: str
    kind: Literal["buffer", "shared", "scalar", "bytes"]  # the last for a struct or a vector
    value: int | float | None  # a pointer's address, as the trace has it, or a scalar's value
    buffer: Buffer | None = None  # what it points into
    data: str = ""  # the bytes of a struct or a vector, in hexadecimal


@dataclass(frozen=True)
class SourceFile:
    """A file of the user's that holds device code."""

    name: str  # as messages and the IR's debug information spell it
    text: str


@dataclass(frozen=True)
class Module:
    """One compiled kernel file."""

    language: Literal["cuda", "opencl", "ptx", "elf"]
    files: tuple[SourceFile, ...]  # the first is the one that was compiled
    # The addresses of its global and constant variables in the trace, by their symbols in the IR.
    variables: dict[str, int] = field(default_factory=dict)
    compiler: str = ""  # in words: what made its PTX, and whether ptxas counted its registers


@dataclass(frozen=True)
class Footprint:
    """What a typical block of a sampled launch reads of one buffer, or writes."""

    buffer: Buffer
    writes: bool
    size: float  # bytes
    extent: float  # the bytes within which all blocks' lie
    fresh: tuple[float, float, float]  # the share of that which its neighbour in x, y or z lacks
    is_scattered: bool  # its neighbour's is no shifted copy of it
    is_swept: bool  # its neighbour's lies right beside it, so that together they fill DRAM's rows


@dataclass(frozen=True)
class Sample:
    """The part of a launch that is in the trace."""

    numbers: tuple[int, ...]  # of its blocks
    work: tuple[int, ...]  # each one's steps and transactions
    instructions: int  # that they issue
    skips_turns: bool
    is_executed: bool  # so that its outputs and counts are whole
    footprints: tuple[Footprint, ...]
    code: tuple[int, int]  # the range of its kernel's operations
    expected: int  # where the table of how often the whole launch issues each begins


@dataclass(frozen=True)
class Launch:
    """One launch of a kernel.

    Blocks are numbered with x fastest, and so are a block's threads, which fill its warps in order.
    """

    kernel: str  # as the source spells it
    symbol: str  # the function that holds its body in the module's IR
    module: int  # in Execution.modules
    grid: Shape
    block: Shape
    arguments: tuple[Argument, ...]
    registers: int  # for a thread; in RV32, the most 32-bit values that are live at once
    shared_bytes: int  # for a block, static and dynamic
    copied: tuple[Buffer, ...]  # what the host has written since the launch before
    blocks: int  # fewer than the grid's where the target packs them
    warps_per_block: int
    first_warp: int  # in Execution.starts
    warp_instructions: int
    thread_instructions: int
    flops: int
    # These are only for PTX.
    registers_counted: bool = False  # by ptxas, and so not an estimate
    registers_given: bool = False  # by the host file
    spill_bytes: int = 0
    uses: tuple[int, ...] = ()  # by Operation: its lanes, or its transactions or passes
    issues: tuple[int, ...] = ()  # by Operation
    sample: Sample | None = None
    repeats: int | None = None  # an earlier launch that does the same work; this has no trace

    @property
    def threads_per_block(self) -> int:
        return math.prod(self.block)


@with_config(ConfigDict(ser_json_inf_nan="constants"))
@dataclass(frozen=True)
class Summary:
    """The part of an execution that is not an array."""

    warp_width: int
    modules: tuple[Module, ...]
    buffers: tuple[Buffer, ...]
    launches: tuple[Launch, ...]
    output: str = ""  # what the kernels printed
    outputs_whole: bool = True

    def save(self, folder: Path) -> None:
        (folder / "execution.json").write_bytes(TypeAdapter(Summary).dump_json(self))


def analysis_ir(folder: Path, module: int) -> Path:
    """A module's LLVM IR, inlined and in SSA form but with its arithmetic and loops as written.

    It is there if `prepare` was asked for it.
    """
    return folder / f"module{module}.ll"


def load_summary(folder: Path) -> Summary:
    return TypeAdapter(Summary).validate_json((folder / "execution.json").read_bytes())


@dataclass(frozen=True)
class Execution:
    """A finished run of a host file. The arrays are read-only, and `words` is a mapped file."""

    folder: Path
    warp_width: int
    modules: tuple[Module, ...]
    buffers: tuple[Buffer, ...]
    launches: tuple[Launch, ...]
    output: str
    outputs_whole: bool
    instructions: tuple[NDArray[np.void], ...]  # INSTRUCTION records, an array for each module
    words: trace.Words
    starts: NDArray[np.int64]

    def warp_starts(self, launch: Launch) -> NDArray[np.int64]:
        """Each warp's position in `words`, by block and warp, for `trace.start`."""
        end = launch.first_warp + launch.blocks * launch.warps_per_block
        return self.starts[launch.first_warp : end].reshape(launch.blocks, launch.warps_per_block)

    def steps(self, launch: Launch, block: int, warp: int) -> Iterator[tuple[int, int, list[int]]]:
        """A warp's instruction indexes, masks and active lanes' addresses. Slow: for checks."""
        cursor = np.zeros(1, trace.CURSOR)[0]
        cursor["position"] = self.warp_starts(launch)[block, warp]
        addresses = np.zeros(self.warp_width, np.int64)
        while trace.advance(self.words, cursor):
            index, mask = int(cursor["instruction"]), int(cursor["mask"])
            lanes = []
            if self.instructions[launch.module][index]["size"]:
                trace.lane_addresses(self.words, int(cursor["access"]), mask, addresses)
                lanes = [int(a) for lane, a in enumerate(addresses) if mask >> lane & 1]
            yield index, mask, lanes


def save(
    folder: Path, summary: Summary, instructions: list[NDArray[np.void]], starts: NDArray[np.int64]
) -> None:
    """Complete a folder whose trace file has been written."""
    summary.save(folder)
    np.save(folder / "starts.npy", starts)
    for number, table in enumerate(instructions):
        np.save(folder / f"module{number}.npy", table)


def _mapped(path: Path) -> NDArray[np.generic]:
    return np.asarray(np.load(path, mmap_mode="r"))


@lru_cache(maxsize=2)
def load(folder: Path) -> Execution:
    """Read a prepared folder."""
    summary = load_summary(folder)
    tables = (_mapped(folder / f"module{n}.npy") for n in range(len(summary.modules)))
    return Execution(
        folder=folder,
        instructions=tuple(table.view(INSTRUCTION) for table in tables),
        words=np.asarray(np.memmap(folder / TRACE_FILE, np.uint32, "r")),
        starts=_mapped(folder / "starts.npy").view(np.int64),
        **vars(summary),
    )
