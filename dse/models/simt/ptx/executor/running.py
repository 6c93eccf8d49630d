"""Runs blocks one after another, and each of a block's warps until it has to wait."""

import numpy as np

from dse.models.jit import Record, count_bits, i64, inlined, kernel, step
from dse.models.simt.ptx.executor import (
    access,
    apart,
    barriers,
    collective,
    divergence,
    recorder,
    skipping,
    together,
)
from dse.models.simt.ptx.executor.state import (
    ALL_LANES,
    NO_RIVAL,
    State,
    Status,
    Waits,
    cell,
    lanes_of,
    row_of,
)
from dse.models.simt.ptx.executor.vectors import every, odd, store
from dse.models.simt.ptx.micro import Op, Row, Vote
from dse.models.simt.ptx.operations import BARRIERS, WARP_WIDTH, WINDOW


@step
def _control(state: State, warp: Record, micro: Record, mask: int) -> Status:
    """`warp.pc` is past the instruction."""
    machine, op, rows = state.machines[0], micro.op, state.rows
    rank = i64(state.micro[min(warp.pc, len(state.micro) - 1)].rank)
    if op <= Op.RETURN:
        return divergence.jump(state.micro, state.table, rows, warp, micro, mask)
    if op == Op.EXIT:
        warp.live &= ~mask
        warp.mask &= ~mask
    elif op == Op.BARRIER:
        barriers.reach(machine, rows, warp, micro, mask)
        if micro.mode == Vote.ARRIVE:
            barriers.arrive(machine, state.steps, warp, False, micro.code)
            return Status.SWITCH
        divergence.set_aside(warp, warp.pc, mask, warp.depth, rank, Waits.BLOCK.value)
    elif op == Op.WARP_BARRIER:
        if rows[cell(warp, micro.a, 0)] & warp.live & ~mask:
            divergence.set_aside(warp, warp.pc, mask, warp.depth, rank, Waits.WARP.value)
    elif op == Op.PRINT:
        machine.fault_lane = mask
        return Status.RUNNING if machine.dry else Status.PRINT
    elif machine.inexact:
        warp.live &= ~mask
        warp.mask &= ~mask
    else:
        warp.pc -= 1
        warp.mask = mask
        return Status.ASSERTION if op == Op.ASSERT else Status.TRAP
    warp.rival = warp.rival if warp.mask else -1
    return Status.RUNNING


@inlined
def _regroup(state: State, warp: Record) -> bool:
    """Let the lanes with the best claim run. False if the warp has to wait, or has ended."""
    machine, code = state.machines[0], state.micro
    if warp.mask:
        rank = i64(code[warp.pc].rank)
        divergence.set_aside(warp, warp.pc, warp.mask, warp.depth, rank, Waits.NOTHING.value)
    if divergence.choose(warp):
        return True
    warp.rival = -1
    if warp.live:
        barriers.arrive(machine, state.steps, warp, True, code[warp.group[0].pc - 1].code)
    else:
        warp.waits = Waits.ENDED
        if machine.traces:
            recorder.end_warp(machine, state.steps, warp, code[warp.pc - 1].code)
    return False


@inlined
def _run_warp(state: State, warp: Record) -> Status:
    machine, code, rows = state.machines[0], state.micro, state.rows
    room = len(state.steps) - recorder.ROOM
    while True:
        if machine.traces and max(machine.steps, machine.transactions) > room:
            return Status.FULL
        if (warp.rival < 0 or code[np.uint64(warp.pc)].rank >= warp.rival) and not _regroup(
            state, warp
        ):
            return Status.SWITCH
        pc = np.uint64(warp.pc)
        micro, mask, status = code[pc], warp.mask, Status.RUNNING
        op = micro.op
        if micro.guard:
            holds = odd(lanes_of(rows, warp, micro.guard))
            mask &= ~holds if micro.negated else holds
        accessed = mask
        if not mask or op == Op.NOP or op >= Op.BRANCH:
            pass
        elif op <= Op.SELECT or micro.plain:
            x, y = lanes_of(rows, warp, micro.a), lanes_of(rows, warp, micro.b)
            z = lanes_of(rows, warp, micro.c)
            if micro.plain:
                result = together.floating(micro, x, y, z)
            else:
                result = together.integer(micro, x, y, z)
            store(rows, row_of(warp, micro.d), result, mask)
        elif op < Op.LOAD:
            apart.execute(micro, warp, rows, mask)
        elif op <= Op.STORE_TILE:
            status, accessed = access.execute(state, warp, micro, mask)
            if status != Status.RUNNING:
                return status
        elif op <= Op.REDUCE:
            collective.exchange(rows, state.pages, warp, micro, mask)
        elif op == Op.PRODUCT:
            collective.multiply(rows, state.table, machine, warp, micro)
        elif op == Op.CLOCK:
            store(rows, row_of(warp, micro.d), every(machine.issued), mask)
        elif machine.dry:
            skipping.turn(machine, rows, state.table, warp, micro, mask)
        if micro.issues:
            state.tally[pc, 0] += warp.weight
            state.tally[pc, 1] += warp.weight * count_bits(mask)
            machine.weighted += warp.weight * micro.issues
            machine.issued += micro.issues
        if machine.traces:
            recorder.record(state, warp, micro, accessed)
        if op >= Op.BRANCH and machine.issued > machine.limit:
            return Status.LIMIT
        warp.pc += 1
        if op >= Op.BRANCH and mask:
            if op == Op.BRANCH:
                status = divergence.branch(machine, code, warp, micro, mask)
            else:
                status = _control(state, warp, micro, mask)
            if status != Status.RUNNING:
                return status


@inlined
def _start_block(state: State, number: int) -> None:
    machine, rows = state.machines[0], state.rows
    machine.is_begun, machine.current, machine.inexact, machine.weighted = True, 0, False, 0.0
    for name in range(BARRIERS):
        machine.arrived[name] = machine.votes[name] = machine.voters[name] = 0
    for index in range(len(state.warps)):
        warp, rest = state.warps[index], number
        lanes = min(machine.threads - index * WARP_WIDTH, WARP_WIDTH)
        warp.mask = warp.live = ALL_LANES >> WARP_WIDTH - lanes
        warp.pc = warp.depth = warp.groups = warp.jumped = warp.spins = warp.waits = 0
        warp.rival, warp.weight = NO_RIVAL, 1.0
        # Far enough on that the last block's results are done, and the same slots are used.
        warp.arithmetic = (warp.arithmetic | WINDOW - 1) + WINDOW
        warp.memory = (warp.memory | WINDOW - 1) + WINDOW
        for axis in range(3):
            store(rows, warp.base + Row.BLOCK_X.value + axis, every(rest % machine.grid[axis]), -1)
            rest //= machine.grid[axis]
        store(rows, warp.base + Row.STACK.value, every(machine.stack), -1)
        for loop in range(machine.counted_loops):
            store(rows, warp.base + Row.LOOPS.value + loop, every(0), -1)


@inlined
def _next_warp(state: State) -> Status:
    machine, warps = state.machines[0], state.warps
    barriers.release(machine, state.micro, state.rows, warps)
    status = Status.FINISHED
    for _ in range(len(warps)):
        machine.current = (machine.current + 1) % len(warps)
        if warps[machine.current].waits == Waits.NOTHING:
            return Status.RUNNING
        if warps[machine.current].waits != Waits.ENDED:
            status = Status.DEADLOCK
    return status


@kernel
def run(state: State) -> int:
    """Go on until the blocks are done, or the caller has something to do. Gives a Status."""
    machine, warps = state.machines[0], state.warps
    while machine.next_block < machine.blocks:
        index = machine.next_block
        if not machine.is_begun:
            if machine.steps > len(state.steps) // 2 or machine.segments > len(state.segments) // 2:
                return Status.DRAIN.value
            _start_block(state, state.numbers[index] if len(state.numbers) else index)
        if machine.segments == len(state.segments):
            return Status.FULL.value
        status = _run_warp(state, warps[machine.current])
        if status != Status.SWITCH:
            return status.value
        if machine.traces:
            recorder.end_segment(machine, state.segments, index * len(warps) + machine.current)
        status = _next_warp(state)
        if status == Status.DEADLOCK:
            return status.value
        if status == Status.FINISHED:
            if len(state.sizes):
                state.sizes[index] = machine.weighted
            machine.next_block, machine.is_begun = index + 1, False
    return Status.FINISHED.value
