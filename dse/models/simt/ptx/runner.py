"""Drives the executor through some of a launch's blocks."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dse.models.simt.emulator.state import PAGE
from dse.models.simt.host.binding import Geometry
from dse.models.simt.host.memory import Memory
from dse.models.simt.instructions import PRIVATE_TOP
from dse.models.simt.ptx import streams
from dse.models.simt.ptx.assembly import Code
from dse.models.simt.ptx.executor import running
from dse.models.simt.ptx.executor.state import MACHINE, SEGMENT, WARP, Scratch, State, Status
from dse.models.simt.ptx.formats import STEP, TRANSACTION
from dse.models.simt.ptx.micro import MICRO, PART, Row
from dse.models.simt.ptx.operations import WARP_WIDTH
from dse.models.simt.ptx.statements import Symbol, Unsupported
from dse.models.simt.target import Target

EVERY_TURN = 1 << 60  # as a loop's budget
_CHUNK = 1 << 19  # steps that are recorded at a time, unless one block has more
MOST_STEPS = 1 << 26  # of one block
_NONE = np.zeros(0, np.int64)


class Stopped(Exception):
    """A run that cannot go on."""

    def __init__(self, status: Status, state: State) -> None:
        self.status, self.state = status, state


@dataclass(frozen=True)
class Counts:
    """What a run did. A turn that stands for skipped ones counts for them all."""

    issued: int  # operations that really ran
    tally: NDArray[np.float64]  # by micro-instruction: warps and lanes
    units: NDArray[np.float64]  # by Operation: transactions or passes, if it was traced
    sizes: NDArray[np.float64]  # the operations of each block that was named


def _aligned_rows(count: int) -> NDArray[np.int64]:
    """A vector that straddles the host's cache lines is slower."""
    spare = np.zeros(count * WARP_WIDTH + 8, np.int64)
    return spare[-spare.ctypes.data % 64 // 8 :][: count * WARP_WIDTH]


class Buffers:
    """What outlasts a launch."""

    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self.marks = np.zeros(len(memory.pages), np.uint8)
        self.steps, self.transactions = np.zeros(_CHUNK, STEP), np.zeros(_CHUNK, TRANSACTION)
        self.segments = np.zeros(_CHUNK // 8, SEGMENT)

    def grow(self) -> None:
        for name in ("steps", "transactions", "segments"):
            old = getattr(self, name)
            setattr(self, name, np.zeros(2 * len(old), old.dtype))
            getattr(self, name).view(np.uint8)[: old.nbytes] = old.view(np.uint8)


class Runner:
    """One kernel, ready for blocks of one shape."""

    def __init__(
        self,
        code: Code,
        addresses: Mapping[str, int],
        block: tuple[int, int, int],
        target: Target,
        buffers: Buffers,
    ) -> None:
        self.code, self.target, self.buffers = code, target, buffers
        self.threads, self.grid = math.prod(block), (1, 1, 1)
        count, first = -(-self.threads // WARP_WIDTH), Scratch.CONSTANTS + len(code.constants)
        self.warps = np.zeros(count, WARP)
        self.warps["number"] = np.arange(count)
        self.warps["base"] = first + code.rows * np.arange(count)
        self.warps["names"] = code.names * np.arange(count)
        self.producers = np.zeros(code.names * count, np.int64)
        self.rows = _aligned_rows(first + code.rows * count)
        rows = self.rows.reshape(-1, WARP_WIDTH)
        rows[Scratch.LANES] = np.arange(WARP_WIDTH)
        own, threads = rows[first:].reshape(count, -1, WARP_WIDTH), np.arange(count * WARP_WIDTH)
        for axis, size in enumerate(block):
            own[:, Row.THREAD_X + axis] = (threads % size).reshape(count, WARP_WIDTH)
            threads //= size
        own[:, Row.WARP] = np.arange(count)[:, None]
        self._of_launch: list[tuple[NDArray[np.int64], str]] = []
        for row, constant in zip(rows[Scratch.CONSTANTS :], code.constants, strict=False):
            if not isinstance(constant, Symbol):
                values = constant if isinstance(constant, tuple) else (constant,)
                row.view(np.uint64)[:] = [value % 2**64 for value in values]
            elif constant.name in addresses:
                row[:] = addresses[constant.name] + constant.offset
            else:
                self._of_launch.append((row, constant.name))

    def begin(self, geometry: Geometry, shared_bytes: int) -> None:
        self.grid = geometry.grid
        known = {
            **{f"%ntid.{axis}": size for axis, size in zip("xyz", geometry.block, strict=True)},
            **{f"%nctaid.{axis}": size for axis, size in zip("xyz", geometry.grid, strict=True)},
            "%dynamic_smem_size": geometry.shared,
            "%total_smem_size": shared_bytes,
            "%envreg0": geometry.dimensions,
        }
        for row, name in self._of_launch:
            if name not in known and not name.startswith("%envreg"):
                raise Unsupported(f"{name} is used but not defined, or is not modelled")
            row[:] = known.get(name, 0)

    def _machines(self, **settings: Any) -> NDArray[np.void]:
        machines, target = np.zeros(1, MACHINE), self.target
        settings |= {"threads": self.threads, "grid": self.grid, "stack": PRIVATE_TOP}
        settings |= {"counted_loops": self.code.loops, "independent": target.independent_threads}
        settings |= {"sectored": target.sectored, "line": target.line, "banks": target.banks}
        for name, value in settings.items():
            machines[name] = value
        return machines

    def run(
        self,
        limit: int,
        numbers: NDArray[np.int64] = _NONE,
        *,
        loop_budget: int = EVERY_TURN,
        keep: Callable[[streams.Piece], object] | None = None,
        show: Callable[[State], object] = lambda _: None,
    ) -> Counts:
        """Run all blocks, or else these `numbers` as a dry run. Raises Stopped.

        `keep` is handed the trace, some whole blocks at a time, and `show` is called to print.
        """
        code, buffers, memory = self.code, self.buffers, self.buffers.memory
        machines = self._machines(
            blocks=len(numbers) or math.prod(self.grid),
            dry=len(numbers) > 0,
            traces=keep is not None,
            loop_budget=loop_budget,
            limit=limit,
        )
        machine, sizes, tally = machines[0], np.zeros(len(numbers)), np.zeros((len(code.micro), 2))
        status = Status.RUNNING
        while status != Status.FINISHED:
            state = State(
                *(machines, self.warps, code.micro, code.table, code.parts, self.rows),
                *(self.producers, memory.pages, buffers.marks, memory.words, numbers, sizes, tally),
                *(buffers.steps, buffers.transactions, buffers.segments),
            )
            status = Status(running.run(state))
            if status > Status.PRINT or (
                status == Status.FULL and len(buffers.steps) >= MOST_STEPS
            ):
                raise Stopped(status, state)
            if status == Status.PRINT:
                show(state)
            elif status == Status.FULL:
                buffers.grow()
            elif keep and machine["segments"]:
                segments = buffers.segments[: machine["segments"]]
                keep(streams.by_warp(buffers.steps, buffers.transactions, segments))
                machine["steps"] = machine["transactions"] = machine["segments"] = 0
        return Counts(int(machine["issued"]), tally, machine["units"], sizes)


def warm_up() -> None:
    """Compile the executor, by running no blocks."""
    kinds: list[Any] = [MACHINE, WARP, MICRO, np.int64, PART, np.int64, np.int64, PAGE, np.uint8]
    first = [np.zeros(1, kind) for kind in (*kinds, np.uint32, np.int64, np.float64)]
    last = [np.zeros(0, kind) for kind in (STEP, TRANSACTION, SEGMENT)]
    running.run(State(*first, np.zeros((0, 2)), *last))  # type: ignore[call-arg]
    streams.by_warp(*last)
