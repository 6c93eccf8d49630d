"""Saying what went wrong in a kernel, in its source's terms."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dse.errors import InputError
from dse.models.simt.emulator.state import Status, WarpState
from dse.models.simt.execution import Module
from dse.models.simt.host.printing import string_at
from dse.models.simt.host.runner import Runner
from dse.models.simt.instructions import PRIVATE_BASE, PRIVATE_TOP, Kind
from dse.models.simt.trace import WORD

_NULL_PAGE = 1 << 16
TRAPS = "traps, or runs into code whose behaviour is undefined"
_VERBS = {Kind.LOAD: "reads", Kind.STORE: "writes", Kind.ATOMIC: "updates"}


class KernelFault(InputError):
    """A kernel did what no machine could go on from."""


@dataclass(frozen=True)
class Region:
    """Memory that a kernel may use, at the addresses that it sees."""

    name: str
    address: int
    size: int


@dataclass(frozen=True)
class Scene:
    """A launch that has stopped."""

    kernel: str
    module: Module
    program: NDArray[np.void]
    runner: Runner
    regions: Sequence[Region]

    def place(self, warp: np.void, pc: int) -> str:
        """The line of an instruction; in a library routine, that of the call."""
        callers = warp["saved_pc"][: warp["depth"]][::-1] - 1
        is_call = self.program["kind"][callers] == Kind.JUMP
        for index in (pc, *callers[is_call], *range(pc - 1, max(pc - 16, 0), -1)):
            if line := self.program[index]["line"]:
                return f"{self.module.files[self.program[index]['file']].name}:{line}"
        return self.module.files[0].name

    def thread(self, warp: np.void, lane: int) -> str:
        machine = self.runner.machine
        thread, block = warp["number"] * machine["width"] + lane, machine["block_number"]
        if machine["packed"]:
            thread, block = 0, block * machine["width"] + lane
        return thread_name(thread, block, machine["block"], machine["grid"])


def first_lane(mask: int) -> int:
    """Of an empty mask, 0."""
    return max((int(mask) & -int(mask)).bit_length() - 1, 0)


def thread_name(thread: int, block: int, threads: Sequence[int], blocks: Sequence[int]) -> str:
    inner, outer = (
        tuple(map(int, np.unravel_index(number, shape, order="F")))
        for number, shape in ((thread, threads), (block, blocks))
    )
    return f"thread {inner} of block {outer}"


def too_many_warps(kernel: str, warps: int, limit: int) -> InputError:
    return InputError(
        f"kernel {kernel} has {warps:,} warps, so it would pass the"
        f" instruction limit of {limit:,} warp instructions"
    )


def at_limit(limit: int, *, in_step: bool) -> str:
    """`in_step` if some of the warp's lanes wait, and cannot run before the others end."""
    return (
        f"is still running at the instruction limit of {limit:,} warp instructions;"
        " if it is not stuck, raise instruction_limit"
    ) + " (a warp runs in step, so its threads cannot wait for each other's locks)" * in_step


def bad_access(verb: str, size: int, address: int, regions: Sequence[Region] | None) -> str:
    """Without `regions`, it is misaligned."""
    misaligned = f"at an address that is not a multiple of {size}"
    why = misaligned if regions is None else _out_of_bounds(regions, address)
    return f"{verb} {size} byte{'s' * int(size > 1)} {why}"


def _out_of_bounds(regions: Sequence[Region], address: int) -> str:
    if address < _NULL_PAGE:
        return "through a null pointer"
    if PRIVATE_BASE <= address < PRIVATE_TOP:
        return "past the end of its stack, which holds 64 KiB"
    near = min(regions, key=lambda r: max(r.address - address, address - r.address - r.size))
    where = f"at byte {address - near.address:,} of {near.name}"
    return f"out of bounds, {where}, which has {near.size:,} bytes"


def _missed_barrier(scene: Scene) -> str:
    warp, warps = scene.runner.warp, scene.runner.warps
    if warp["parked"]:
        absent, lanes = warp, warp["lanes"] & ~warp["parked"]
    else:
        waiting = warps["state"] == WarpState.WAITING
        warp = warps[waiting][0]
        absent = warps[~waiting | (warps["barrier"] != warp["barrier"])][0]
        lanes = absent["lanes"]
    return (
        f"{scene.place(warp, warp['barrier'])}: in kernel {scene.kernel}, not all threads reach"
        f" this barrier: {scene.thread(absent, first_lane(lanes))} does not"
    )


def fault(status: Status, scene: Scene) -> KernelFault:
    if status == Status.BARRIER:
        return KernelFault(_missed_barrier(scene))
    machine, warp = scene.runner.machine, scene.runner.warp
    instruction, lane = scene.program[warp["pc"]], first_lane(warp["mask"])
    if status in (Status.UNMAPPED, Status.MISALIGNED):
        lane, address = int(machine["fault_lane"]), int(machine["fault_address"])
        regions = scene.regions if status == Status.UNMAPPED else None
        what = bad_access(_VERBS[Kind(instruction["kind"])], instruction["size"], address, regions)
    elif status == Status.ASSERTION:
        text = int(warp["registers"][instruction["rs1"], lane]) & WORD
        what = f"fails the assertion {string_at(scene.runner.memory, text, 0)}"
    elif status == Status.LIMIT:
        what = at_limit(machine["limit"], in_step=bool(warp["mask"] != warp["lanes"]))
    elif status == Status.TOO_DEEP:
        what = "nests its calls too deeply"
    else:
        what = TRAPS
    place = scene.place(warp, int(warp["pc"]))
    return KernelFault(f"{place}: in kernel {scene.kernel}, {scene.thread(warp, lane)} {what}")
