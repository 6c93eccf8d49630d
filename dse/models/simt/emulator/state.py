"""The records that the emulator works on."""

from enum import IntEnum, auto
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dse.models.simt.instructions import REGISTERS
from dse.models.simt.target import MAX_WARP_WIDTH

Records = NDArray[Any]
PAGE_SHIFT = 16
PAGE_SIZE = 1 << PAGE_SHIFT
MAX_DEPTH = 512


class Status(IntEnum):
    """Why the emulator stopped. It can go on after those up to UNMAPPED."""

    RUNNING = 0
    SWITCH = auto()  # to another warp
    FINISHED = auto()
    TRACE_FULL = auto()
    PRINT = auto()
    UNMAPPED = auto()
    MISALIGNED = auto()
    ILLEGAL = auto()
    UNKNOWN_CSR = auto()
    TRAP = auto()
    ASSERTION = auto()
    TOO_DEEP = auto()
    LIMIT = auto()
    BARRIER = auto()
    DIVERGED = auto()
    UNBALANCED_JOIN = auto()
    DEADLOCK = auto()


class WarpState(IntEnum):
    IDLE = 0
    READY = 1
    WAITING = 2
    RETURNED = 3  # it still arrives at the barriers that others of its block come to


def _integers(names: str) -> list[tuple[Any, ...]]:
    return [(name, np.int64) for name in names.split()]


# What a page of the address space holds. An address in [start, end) is at `address + storage`
# in memory, plus `thread_stride` for each thread before this one, and is traced as
# `address + traced`.
PAGE = np.dtype(_integers("start end storage thread_stride traced space"), align=True)

WARP = np.dtype(
    [
        ("registers", np.int64, (REGISTERS, MAX_WARP_WIDTH)),  # sign-extended, or a float's bits
        *_integers("state number core rounding flags"),
        *_integers("pc mask"),  # pc is an instruction's index
        *_integers("lanes"),  # the mask of those that exist
        *_integers("meeting join"),  # where these lanes wait for others; what to trace there, or -1
        *_integers("parked barrier"),  # the lanes that wait at a barrier, and which one
        *_integers("exit"),
        *_integers("barrier_due exit_due"),  # what a warp that has returned is woken to trace
        # The lanes that are set aside. `saved_branch` is traced again as they resume, if not -1.
        *_integers("depth"),
        *(
            (f"saved_{name}", np.int32, (MAX_DEPTH,))
            for name in ("pc", "meeting", "join", "branch")
        ),
        ("saved_mask", np.uint32, (MAX_DEPTH,)),
        ("reserved", np.int64, (MAX_WARP_WIDTH,)),  # the value that each lane's lr.w saw
        *_integers("run_start traced_mask"),
        *_integers("link"),  # the position of the LINK that ends its trace so far, or -1
        *_integers("late_link late_distance"),  # a link to complete in words already written out
    ],
    align=True,
)

MACHINE = np.dtype(
    [
        *_integers("width bare_metal"),
        # A launch of a compiled kernel.
        ("grid", np.int64, (3,)),
        ("block", np.int64, (3,)),
        *_integers("dimensions entry packed threads blocks block_number"),
        # A bare-metal run. Each core has its own memory for [local_start, local_end).
        *_integers("cores warps_per_core is_2022 local_start local_end local_storage local_used"),
        *_integers("console_start console_end"),
        ("scratch", np.int64, (1024,)),
        # Progress. `current` is a warp; it is `begun` if the trace is already its own.
        *_integers("current begun idle_turns limit warp_instructions thread_instructions flops"),
        # The trace. `position` is in the buffer, which `written` words came before.
        *_integers("position written"),
        # The access in hand, by lane.
        ("addresses", np.int64, (MAX_WARP_WIDTH,)),
        ("offsets", np.int64, (MAX_WARP_WIDTH,)),
        *_integers("fault_lane fault_address"),
    ],
    align=True,
)
