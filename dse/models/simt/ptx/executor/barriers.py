"""A block's barriers. As in the hardware, they do not wait for threads that have ended."""

from dse.models.jit import Record, Records, count_bits, i64, lowest_bit, step
from dse.models.simt.ptx.executor import divergence, recorder
from dse.models.simt.ptx.executor.state import Waits, cell, lanes_of, row_of
from dse.models.simt.ptx.executor.vectors import every, odd, store
from dse.models.simt.ptx.micro import Vote
from dse.models.simt.ptx.operations import BARRIERS, WARP_WIDTH, Operation


@step
def reach(machine: Record, rows: Records, warp: Record, micro: Record, mask: int) -> None:
    """Some of a warp's lanes come to it."""
    lane = lowest_bit(mask)
    warp.barrier = name = rows[cell(warp, micro.a, lane)] & BARRIERS - 1
    machine.expected[name] = (rows[cell(warp, micro.b, lane)] & 0xFFFF) // WARP_WIDTH
    machine.votes[name] += count_bits(odd(lanes_of(rows, warp, micro.c)) & mask)
    machine.voters[name] += count_bits(mask)


@step
def arrive(machine: Record, steps: Records, warp: Record, waits: bool, code: int) -> None:
    """The warp comes to it, with all the lanes that it has left."""
    machine.arrived[warp.barrier] += 1
    if waits:
        warp.waits = Waits.BLOCK
    if machine.traces:
        operation = Operation.BARRIER.value if waits else Operation.ARRIVE.value
        new = recorder.new_step(machine, steps, warp, operation, code)
        new.count, new.passes = machine.expected[warp.barrier], warp.barrier


@step
def _leave(machine: Record, code: Records, rows: Records, warp: Record) -> None:
    votes, voters = machine.votes[warp.barrier], machine.voters[warp.barrier]
    for index in range(warp.groups):
        group = warp.group[index]
        micro = code[group.pc - 1]
        if group.waits == Waits.BLOCK and micro.mode <= Vote.ANY:
            holds = votes == voters if micro.mode == Vote.ALL else votes > 0
            result = votes if micro.mode == Vote.POPC else i64(holds)
            store(rows, row_of(warp, micro.d), every(result), group.mask)
    divergence.wake(warp, Waits.BLOCK.value)
    warp.waits = Waits.NOTHING


@step
def release(machine: Record, code: Records, rows: Records, warps: Records) -> None:
    """Open each barrier that enough warps have come to."""
    live = 0
    for number in range(len(warps)):
        live += warps[number].waits != Waits.ENDED
    for name in range(BARRIERS):
        arrived = machine.arrived[name]
        if arrived and arrived >= (machine.expected[name] or live):
            for number in range(len(warps)):
                if warps[number].waits == Waits.BLOCK and warps[number].barrier == name:
                    _leave(machine, code, rows, warps[number])
            machine.arrived[name] = machine.votes[name] = machine.voters[name] = 0
