"""Saying why the executor stopped, in the source's terms."""

from collections.abc import Sequence
from types import SimpleNamespace

from dse.models.simt.execution import Module
from dse.models.simt.host import faults
from dse.models.simt.host.faults import KernelFault, Region
from dse.models.simt.host.memory import Memory
from dse.models.simt.host.printing import string_at
from dse.models.simt.ptx.executor.state import State, Status, Waits, cell
from dse.models.simt.ptx.micro import Op
from dse.models.simt.ptx.operations import WARP_WIDTH
from dse.models.simt.ptx.runner import MOST_STEPS, Stopped

_VERBS = {Op.STORE: "writes", Op.STORE_TILE: "writes", Op.ATOMIC: "updates", Op.COPY: "copies"}


def operand(state: State, row: int, lane: int) -> int:
    """Its value in the warp that was running."""
    # A NumPy record has a `base` of its own, so it cannot stand in for Numba's.
    warp = SimpleNamespace(base=int(state.warps["base"][state.machines["current"][0]]))
    return int(state.rows[cell(warp, int(row), lane)])


def fault(
    stopped: Stopped,
    kernel: str,
    block: Sequence[int],
    module: Module,
    memory: Memory,
    regions: Sequence[Region],
) -> KernelFault:
    state, status = stopped.state, stopped.status
    machine = state.machines[0]
    warp = state.warps[machine["current"]]
    pc, lane = int(warp["pc"]), faults.first_lane(warp["mask"])
    if status == Status.DEADLOCK:
        warp = state.warps[state.warps["waits"] == Waits.BLOCK][0]
        pc, lane = int(warp["group"][0]["pc"]) - 1, faults.first_lane(warp["group"][0]["mask"])
    micro = state.micro[min(pc, len(state.micro) - 1)]
    if status in (Status.UNMAPPED, Status.MISALIGNED):
        verb, lane = _VERBS.get(Op(micro["op"]), "reads"), int(machine["fault_lane"])
        near = regions if status == Status.UNMAPPED else None
        what = faults.bad_access(verb, micro["size"], int(machine["fault_address"]), near)
    elif status == Status.ASSERTION:
        what = f"fails the assertion {string_at(memory, operand(state, micro['a'], lane), 0)}"
    elif status == Status.LIMIT:
        in_step = warp["mask"] != warp["live"] and not machine["independent"]
        what = faults.at_limit(machine["limit"], in_step=bool(in_step))
        what += "; `sample: auto` runs only enough of a long launch to time it"
    elif status == Status.FULL:
        what = f"is in a block whose trace has passed {MOST_STEPS:,} instructions; if it is not"
        what += " stuck, `sample: auto` can cut its loops short"
    elif status == Status.DEADLOCK:
        what = "waits for ever at this barrier, since other threads wait at another"
    else:
        what = faults.TRAPS
    index = machine["next_block"]
    number = state.numbers[index] if len(state.numbers) else index
    thread = faults.thread_name(warp["number"] * WARP_WIDTH + lane, number, block, machine["grid"])
    place = module.files[micro["file"]].name + f":{micro['line']}" * int(micro["line"] > 0)
    return KernelFault(f"{place}: in kernel {kernel}, {thread} {what}")
