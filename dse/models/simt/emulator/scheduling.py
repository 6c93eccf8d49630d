"""The emulator's loop: warps take turns, and a launch's blocks run one after another."""

from dse.models.jit import Record, inlined, kernel, step
from dse.models.simt.emulator.access import execute_access
from dse.models.simt.emulator.floating import execute_float
from dse.models.simt.emulator.integer import execute_integer
from dse.models.simt.emulator.lanes import execute_csr, execute_exchange
from dse.models.simt.emulator.reconvergence import (
    execute_barrier,
    execute_branch,
    execute_jump,
    meet,
)
from dse.models.simt.emulator.recorder import MARGIN, record_plain, resume, suspend
from dse.models.simt.emulator.state import Records, Status, WarpState
from dse.models.simt.emulator.warp_control import execute_control
from dse.models.simt.instructions import PARAMETER_BASE, PRIVATE_TOP
from dse.models.simt.isa import RETURNED, SP, Op
from dse.models.simt.trace import Words, count_lanes

_TURN = 4096  # instructions; a warp that waits in a loop for another must let it run
_A0 = 10


@step
def _execute_rare(
    machine: Record, warps: Records, warp: Record, program: Records, words: Words
) -> Status:
    instruction = program[warp.pc]
    op = instruction.op
    if machine.bare_metal:
        if op <= Op.RETURN or op >= Op.TMC:
            return execute_control(machine, warps, warp, program, words)
        if op not in (Op.CSR.value, Op.NOP.value):
            return Status.ILLEGAL
    if op <= Op.EXIT:
        return execute_jump(machine, warp, program, words)
    if op == Op.BARRIER:
        return execute_barrier(machine, warp, words)
    if op > Op.PRINT:
        return (
            Status.ASSERTION
            if op == Op.ASSERTION
            else Status.TRAP
            if op == Op.TRAP
            else Status.ILLEGAL
        )
    if op == Op.CSR and execute_csr(machine, warps, warp, instruction) != Status.RUNNING:
        return Status.UNKNOWN_CSR
    if Op.SHUFFLE <= op <= Op.BALLOT:
        execute_exchange(machine, warp, instruction)
    warp.pc += 1
    return Status.PRINT if op == Op.PRINT else Status.RUNNING


@inlined
def _take_turn(
    machine: Record,
    warps: Records,
    program: Records,
    pages: Records,
    memory: Words,
    words: Words,
) -> Status:
    warp, full = warps[machine.current], len(words) - MARGIN
    end = machine.warp_instructions + _TURN
    while True:
        if warp.pc == warp.meeting or warp.mask == 0:
            record_plain(machine, warp, words, warp.run_start, warp.pc)
            status = meet(machine, warp, program, words)
            if status != Status.RUNNING:
                return status
        instruction = program[warp.pc]
        op = instruction.op
        if op < Op.FADD:
            execute_integer(warp, instruction)
            warp.pc += 1
            continue
        if op < Op.LOAD:
            execute_float(warp, instruction)
            machine.flops += instruction.flops * count_lanes(warp.mask)
            warp.pc += 1
            continue
        if machine.position > full:
            return Status.TRACE_FULL
        if machine.warp_instructions > end:
            return Status.SWITCH
        if op < Op.BEQ:
            status = execute_access(machine, warp, instruction, pages, memory, words)
        elif op < Op.JUMP:
            status = execute_branch(machine, warp, instruction, words)
        else:
            status = _execute_rare(machine, warps, warp, program, words)
        if status != Status.RUNNING:
            return status


@step
def _begin_block(machine: Record, warps: Records) -> None:
    """Set the warps at the kernel's entry, for block `machine.block_number`."""
    threads = machine.threads - (machine.block_number * machine.width if machine.packed else 0)
    for number in range(len(warps)):
        warp = warps[number]
        warp.lanes = warp.mask = (1 << min(threads - number * machine.width, machine.width)) - 1
        warp.state, warp.number = WarpState.READY, number
        warp.pc = warp.run_start = machine.entry
        warp.meeting, warp.join, warp.link = RETURNED, -1, -1
        warp.depth = warp.parked = warp.traced_mask = warp.barrier_due = warp.exit_due = 0
        for lane in range(machine.width):
            warp.registers[SP, lane], warp.registers[_A0, lane] = PRIVATE_TOP, PARAMETER_BASE


@step
def _when_none_is_ready(machine: Record, warps: Records, program: Records) -> Status:
    """Release a block's barrier, or end the block, or begin the next."""
    waiting, returned, barrier = 0, 0, 0
    for number in range(len(warps)):
        returned += warps[number].state == WarpState.RETURNED
        if warps[number].state == WarpState.WAITING:
            if waiting and warps[number].barrier != barrier and not machine.bare_metal:
                return Status.BARRIER
            waiting, barrier = waiting + 1, warps[number].barrier
    if machine.bare_metal:
        return Status.DEADLOCK if waiting else Status.FINISHED
    if waiting + returned == 0:
        machine.block_number += 1
        if machine.block_number == machine.blocks:
            return Status.FINISHED
        _begin_block(machine, warps)
        return Status.RUNNING
    if 0 < waiting < len(warps) and not (returned and program[barrier].excuses):
        return Status.BARRIER
    for number in range(len(warps)):
        warp = warps[number]
        if warp.state == WarpState.RETURNED:
            warp.barrier, warp.barrier_due, warp.exit_due = barrier, waiting > 0, waiting == 0
        warp.state = WarpState.READY
    return Status.RUNNING


@step
def _choose_warp(machine: Record, warps: Records, program: Records) -> Status:
    for _ in range(len(warps)):
        machine.current = machine.current + 1 if machine.current + 1 < len(warps) else 0
        if warps[machine.current].state == WarpState.READY:
            return Status.RUNNING
    status = _when_none_is_ready(machine, warps, program)
    machine.current = 0
    return status


@kernel
def emulate(
    machines: Records,
    warps: Records,
    program: Records,
    pages: Records,
    memory: Words,
    words: Words,
    starts: Records,
) -> int:
    """Run until a Status needs the caller. A launch begins after its block number -1."""
    machine = machines[0]
    while True:
        if not machine.begun:
            if machine.position > len(words) - MARGIN:
                return Status.TRACE_FULL.value
            status = _choose_warp(machine, warps, program)
            if status != Status.RUNNING:
                return status.value
            number = machine.block_number * len(warps) + machine.current
            resume(machine, warps[machine.current], words, starts, number)
            machine.begun = True
        before = machine.warp_instructions
        status = _take_turn(machine, warps, program, pages, memory, words)
        if machine.warp_instructions > machine.limit:
            return Status.LIMIT.value
        if status != Status.SWITCH:
            return status.value
        if machine.bare_metal or warps[machine.current].state != WarpState.IDLE:
            suspend(machine, warps[machine.current], words)
        machine.begun = False
        machine.idle_turns = machine.idle_turns + 1 if machine.warp_instructions == before else 0
        if machine.idle_turns > 2 * len(warps):
            return Status.DEADLOCK.value
