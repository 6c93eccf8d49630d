"""The records that the executor works on."""

from enum import IntEnum, auto
from typing import Any, NamedTuple

import numpy as np

from dse.models.jit import Record, Records, i64, inlined
from dse.models.simt.ptx.executor import vectors
from dse.models.simt.ptx.executor.coalescer import SEGMENTS
from dse.models.simt.ptx.matrices import MAX_ELEMENTS
from dse.models.simt.ptx.operations import BARRIERS, WARP_WIDTH, Operation

ALL_LANES = (1 << WARP_WIDTH) - 1
NO_RIVAL = 1 << 62


class Status(IntEnum):
    """Why the executor stopped. It can go on after those up to PRINT."""

    RUNNING = 0
    SWITCH = auto()  # to another warp
    FINISHED = auto()
    FULL = auto()  # the trace's buffers, in the middle of a block
    DRAIN = auto()  # between blocks, and they are worth emptying
    PRINT = auto()
    UNMAPPED = auto()
    MISALIGNED = auto()
    TRAP = auto()
    ASSERTION = auto()
    LIMIT = auto()
    DEADLOCK = auto()
    STALE = auto()  # a load that steers read what a sampled launch should have written


class Waits(IntEnum):
    """What a warp, or a group of its lanes, waits for."""

    NOTHING = 0
    WARP = auto()  # its other lanes
    BLOCK = auto()
    ENDED = auto()


class Scratch(IntEnum):
    """The first rows of all. The constants follow them, and then each warp's own."""

    ADDRESSES = 0  # of the access in hand, as the kernel has them
    OFFSETS = auto()  # in memory
    TRACED = auto()
    VALUES = auto()
    LANES = auto()  # their numbers
    CONSTANTS = auto()


# The marks of a buffer, kept at its first page.
WRITTEN, STALE = 1, 2


def _record(numbers: str, *others: tuple[Any, ...]) -> np.dtype[np.void]:
    return np.dtype([*((name, np.int64) for name in numbers.split()), *others], align=True)


# Lanes that are set aside. Those with the lowest key go first.
GROUP = _record("pc mask depth key waits")

WARP = _record(
    "number base names waits pc mask depth live jumped spins barrier groups "
    "rival "  # the rank at which other lanes have as good a claim to run
    "arithmetic memory",  # the operations that have taken a slot of each ring
    ("weight", np.float64),  # the turns of skipped loops that this one stands for
    ("group", GROUP, (WARP_WIDTH,)),
)

MACHINE = _record(
    "threads blocks next_block current is_begun stack counted_loops "
    # How the machine's lanes and accesses behave.
    "independent sectored line banks "
    # How this run goes. A dry one stores nothing in global memory, and so may become inexact.
    "traces dry inexact loop_budget limit issued "
    # The trace so far, and the access in hand.
    "steps transactions segments space count passes fault_lane fault_address",
    ("grid", np.int64, (3,)),
    ("arrived", np.int64, (BARRIERS,)),
    ("expected", np.int64, (BARRIERS,)),
    ("votes", np.int64, (BARRIERS,)),
    ("voters", np.int64, (BARRIERS,)),
    ("weighted", np.float64),  # the operations that the block stands for
    ("units", np.float64, (len(Operation),)),  # transactions and passes, weighted
    ("matrices", np.float64, (3, MAX_ELEMENTS)),
    ("coalescer", SEGMENTS),
)

# A run of one warp in the trace, by where it ends.
SEGMENT = _record("warp step transaction")


class State(NamedTuple):
    machines: Records  # one
    warps: Records
    micro: Records
    table: Records
    parts: Records
    rows: Records
    producers: Records  # for each warp and name: 2 * the number of its operation, + 1 for memory
    pages: Records
    marks: Records
    memory: Records
    numbers: Records  # of the blocks to run; empty for all, in order
    sizes: Records  # each one's weighted operations, unless it is empty
    tally: Records  # by micro-instruction: warps and lanes, weighted
    steps: Records
    transactions: Records
    segments: Records


@inlined
def row_of(warp: Record, operand: int) -> int:
    return i64(warp.base + operand if operand >= 0 else Scratch.CONSTANTS.value + ~operand)


@inlined
def lanes_of(rows: Records, warp: Record, operand: int) -> vectors.Lanes:
    return vectors.load(rows, row_of(warp, operand))


@inlined
def cell(warp: Record, operand: int, lane: int) -> Any:
    """One lane's place in the rows. Unsigned, it spares Numba's test for counting from the end."""
    return np.uint64(row_of(warp, operand) * WARP_WIDTH + lane)


@inlined
def scratch(row: int, lane: int) -> Any:
    return np.uint64(row * WARP_WIDTH + lane)
