"""Writes the steps and transactions of the operations that a warp issues."""

import numpy as np

from dse.models.jit import Record, Records, i64, inlined, lowest_bit, step
from dse.models.simt.instructions import (
    GLOBAL_BASE,
    PARAMETER_BASE,
    PRIVATE_BASE,
    PRIVATE_TOP,
    Space,
)
from dse.models.simt.ptx.executor import coalescer
from dse.models.simt.ptx.executor.coalescer import MAX_TRANSACTIONS, WORD
from dse.models.simt.ptx.executor.state import Scratch, State, scratch
from dse.models.simt.ptx.micro import Op
from dse.models.simt.ptx.operations import (
    CONSTANT_LINE,
    LINE,
    LOCAL_LINE,
    PARAMETER_LINE,
    READY,
    SECTOR,
    WARP_WIDTH,
    WINDOW,
    Operation,
)

ROOM = 2 * MAX_TRANSACTIONS  # steps or transactions that one instruction can need
_TRACED = Scratch.TRACED.value
_MOST_PASSES = 255


@inlined
def _slot(warp: Record, producer: int) -> int:
    """One whose slot has been taken again is done."""
    number, is_memory = producer >> 1, producer & 1
    age = (warp.memory if is_memory else warp.arithmetic) - number
    return i64(is_memory * WINDOW + (number & WINDOW - 1) if age < WINDOW else READY)


@step
def _gather(machine: Record, rows: Records, mask: int, size: int, is_atomic: bool) -> None:
    """Group the lanes' bytes by line. The lanes' stacks are interleaved, a word at a time."""
    segments, space = machine.coalescer, machine.space
    width = machine.line if machine.sectored else min(machine.line, SECTOR * size)
    width = SECTOR if is_atomic else CONSTANT_LINE if space < Space.SHARED else width
    segments.count = 0
    while mask:
        lane = lowest_bit(mask)
        mask &= mask - 1
        address = rows[scratch(_TRACED, lane)]
        if space == Space.PRIVATE and PRIVATE_BASE <= address < PRIVATE_TOP:
            for byte in range(address, address + size, WORD):
                line = LOCAL_LINE + (PRIVATE_TOP - 1 - byte) // WORD
                own = line * LINE + lane * WORD + byte % WORD
                coalescer.add(segments, own, min(size, WORD), machine.line, False)
        elif space == Space.PARAMETER:
            own = address - PARAMETER_BASE + PARAMETER_LINE * LINE
            coalescer.add(segments, own, size, width, False)
        elif address >= GLOBAL_BASE:  # a generic pointer may take some lanes to another space
            coalescer.add(segments, address - GLOBAL_BASE, size, width, is_atomic)


@step
def _in_pairs(rows: Records, mask: int, distance: int) -> bool:
    """Whether each lane wants what the lane that far from it does."""
    for lane in range(WARP_WIDTH):
        both = mask >> lane & mask >> (lane ^ distance) & 1
        if both and rows[scratch(_TRACED, lane)] != rows[scratch(_TRACED, lane ^ distance)]:
            return False
    return True


@step
def _passes(
    machine: Record, rows: Records, micro: Record, mask: int, size: int, is_atomic: bool
) -> int:
    """A current core takes as many lanes at a time as the banks could fill with different data.

    A load from shared memory takes twice as many, if neighbouring lanes want the same. An atomic
    reads and then writes, for each lane in turn.
    """
    lanes, merges, total = WARP_WIDTH, not is_atomic or machine.sectored == 0, 0
    if machine.sectored and size > WORD:
        can_pair = micro.op == Op.LOAD and machine.space == Space.SHARED
        is_paired = can_pair and (_in_pairs(rows, mask, 1) or _in_pairs(rows, mask, 2))
        lanes = min(max(machine.banks * WORD // size, 1) * (2 if is_paired else 1), WARP_WIDTH)
    for first in range(0, WARP_WIDTH, lanes):
        group = mask & ((1 << lanes) - 1) << first
        if group:
            place, banks = _TRACED * WARP_WIDTH, machine.banks
            total += coalescer.bank_passes(
                machine.coalescer, rows, place, group, size, banks, merges
            )
    return min(total if merges else 2 * total, _MOST_PASSES)


@step
def _access(
    machine: Record, rows: Records, transactions: Records, micro: Record, mask: int, operation: int
) -> int:
    """Set the machine's `count` and `passes`. Gives the operation, for the space that it met."""
    space, size, segments = machine.space, i64(micro.size), machine.coalescer
    is_atomic = operation == Operation.ATOMIC
    machine.count, machine.passes = 0, 1
    if not mask or space == Space.NONE:
        return Operation.MOVE.value
    if space == Space.SHARED or (machine.sectored and space == Space.GLOBAL and not is_atomic):
        machine.passes = _passes(machine, rows, micro, mask, size, is_atomic)
    if space == Space.SHARED:
        stores = operation == Operation.STORE
        return Operation.SHARED_STORE.value if stores else Operation.SHARED_LOAD.value
    _gather(machine, rows, mask, size, is_atomic)
    machine.count = segments.count
    for index in range(segments.count):  # the hardware takes the highest first
        transaction = transactions[machine.transactions + index]
        coalescer.describe(segments, segments.count - 1 - index, transaction, machine.sectored != 0)
    machine.transactions += segments.count
    if not segments.count:
        return Operation.MOVE.value
    is_constant = space == Space.CONSTANT or space == Space.PARAMETER
    return Operation.CONSTANT_LOAD.value if is_constant else operation


@inlined
def new_step(machine: Record, steps: Records, warp: Record, operation: int, code: int) -> Record:
    new = steps[np.uint64(machine.steps)]
    machine.steps += 1
    new.operation, new.code, new.jumped = operation, code, warp.jumped != 0
    new.result = new.a = new.b = new.c = READY
    new.count = new.passes = warp.jumped = 0
    return new


@inlined
def record(state: State, warp: Record, micro: Record, mask: int) -> None:
    machine, producers = state.machines[0], state.producers
    for index in range(micro.first_part, micro.first_part + micro.parts):
        part, names = state.parts[np.uint64(index)], warp.names
        operation, first = i64(part.operation), producers[np.uint64(names + part.reads[0])]
        if operation == Operation.FORWARD:
            producers[np.uint64(names + part.writes)] = first
            continue
        machine.count, machine.passes = 0, 1
        if operation >= Operation.LOAD:
            operation = _access(machine, state.rows, state.transactions, micro, mask, operation)
        new = new_step(machine, state.steps, warp, operation, part.code)
        new.a = _slot(warp, first)
        new.b = _slot(warp, producers[np.uint64(names + part.reads[1])])
        new.c = _slot(warp, producers[np.uint64(names + part.reads[2])])
        if operation < Operation.END:
            warp.arithmetic += 1
            new.result = warp.arithmetic & WINDOW - 1
            producers[np.uint64(names + part.writes)] = 2 * warp.arithmetic
            continue
        new.count, new.passes = machine.count, machine.passes
        machine.units[operation] += warp.weight * (machine.count or machine.passes)
        if operation != Operation.STORE and operation != Operation.SHARED_STORE:
            warp.memory += 1
            new.result = WINDOW + (warp.memory & WINDOW - 1)
            producers[np.uint64(names + part.writes)] = 2 * warp.memory + 1


@inlined
def end_warp(machine: Record, steps: Records, warp: Record, code: int) -> None:
    new_step(machine, steps, warp, Operation.END.value, code).a = warp.arithmetic & WINDOW - 1


@inlined
def end_segment(machine: Record, segments: Records, warp: int) -> None:
    segment = segments[machine.segments]
    segment.warp, segment.step, segment.transaction = warp, machine.steps, machine.transactions
    machine.segments += 1
