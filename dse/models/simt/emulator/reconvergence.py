"""Control flow in a compiled kernel: lanes part at a branch, and meet at its post-dominator.

These steps leave `warp.pc` at the next instruction to run, with all before it traced.
"""

from dse.models.jit import Record, i64, inlined, lowest_bit, step
from dse.models.simt.bits import signed
from dse.models.simt.emulator.integer import taken_lanes
from dse.models.simt.emulator.recorder import put, record, record_plain
from dse.models.simt.emulator.state import MAX_DEPTH, Records, Status, WarpState
from dse.models.simt.isa import RETURNED, Op
from dse.models.simt.trace import END, WORD, Words, count_lanes

_JOIN = 2  # among a branch's steering instructions


@step
def push(warp: Record, pc: int, mask: int, branch: int) -> None:
    at = warp.depth
    warp.saved_pc[at], warp.saved_mask[at], warp.saved_branch[at] = pc, mask, branch
    warp.saved_meeting[at], warp.saved_join[at] = warp.meeting, warp.join
    warp.depth += 1


@step
def _leave(machine: Record, warp: Record, program: Records, words: Words) -> Status:
    """All of a warp's lanes have returned.

    Vortex's barrier counts warps, so one that is excused from it must arrive there all the same.
    """
    warp.mask, warp.run_start = warp.lanes, warp.pc
    if warp.exit_due or not program[warp.exit].excuses:
        warp.state = WarpState.IDLE
        record_plain(machine, warp, words, warp.exit, warp.exit + 1)
        put(machine, words, END)
        return Status.SWITCH
    if warp.barrier_due:
        record_plain(machine, warp, words, warp.barrier, warp.barrier + 1)
    warp.state = WarpState.RETURNED
    return Status.SWITCH


@step
def meet(machine: Record, warp: Record, program: Records, words: Words) -> Status:
    """Once the running lanes are at their meeting point, or parked, take up the next ones."""
    while warp.pc == warp.meeting or warp.mask == 0:
        if warp.join >= 0 and warp.mask:
            record_plain(machine, warp, words, warp.join, warp.join + 1)
        if warp.depth == 0:
            if not warp.parked:
                return _leave(machine, warp, program, words)
            if not program[warp.barrier].excuses:
                return Status.BARRIER
            warp.lanes = warp.mask = warp.parked  # the others have returned
            warp.pc, warp.meeting, warp.join = warp.barrier, RETURNED, -1
            break
        warp.depth -= 1
        at = warp.depth
        warp.pc, warp.mask = warp.saved_pc[at], warp.saved_mask[at] & ~warp.parked
        warp.meeting, warp.join = warp.saved_meeting[at], warp.saved_join[at]
        branch = i64(warp.saved_branch[at])
        if branch >= 0 and warp.mask:
            record_plain(machine, warp, words, branch, branch + 1)
    warp.run_start = warp.pc
    return Status.RUNNING


@step
def _steer(machine: Record, warp: Record, instruction: Record, words: Words, taken: int) -> None:
    """A branch that diverges, or that is wrapped in steering instructions in case it does."""
    here, steering, everyone = warp.pc, i64(instruction.steering), warp.mask
    splits = steering >= 0 and not instruction.looping
    record_plain(machine, warp, words, warp.run_start, here)
    if steering >= 0:  # a comparison with zero is a predicate already
        record_plain(machine, warp, words, steering + (instruction.rs2 == 0), steering + _JOIN)
    others = everyone & ~taken
    if splits or (taken and others):
        push(warp, i64(instruction.meeting), everyone, -1)
        warp.meeting, warp.join = instruction.meeting, steering + _JOIN if splits else -1
    takes = count_lanes(taken) >= count_lanes(others)  # the larger side goes first
    if taken and others:
        later = here + 1 if takes else i64(instruction.target)
        push(warp, later, others if takes else taken, here if splits else -1)
    if splits:
        warp.mask = taken if takes else others
    record_plain(machine, warp, words, here, here + 1)
    warp.mask = taken if takes else others
    warp.pc = instruction.target if takes else here + 1


@inlined
def execute_branch(machine: Record, warp: Record, instruction: Record, words: Words) -> Status:
    taken = taken_lanes(warp, instruction)
    if instruction.steering < 0 and (taken == 0 or taken == warp.mask):
        record(machine, warp, words, warp.run_start, warp.pc + 1, 0)
        warp.pc = instruction.target if taken else warp.pc + 1
    elif machine.bare_metal:
        return Status.DIVERGED
    elif warp.depth + 2 > MAX_DEPTH:
        return Status.TOO_DEEP
    else:
        _steer(machine, warp, instruction, words, taken)
    warp.run_start = warp.pc
    return Status.RUNNING


@step
def destination(warp: Record, instruction: Record, lane: int, program: Records) -> int:
    """The index of the instruction that `lane` jumps to, or that of the illegal last one."""
    if instruction.op <= Op.CALL:
        return i64(instruction.target)
    address = (warp.registers[instruction.rs1, lane] + instruction.immediate) & WORD
    return index_of(address, program)


@step
def index_of(address: int, program: Records) -> int:
    index = (address & WORD) - i64(program[0].address) >> 2
    valid = 0 <= index < len(program) and program[index].address == address & WORD - 1
    return index if valid else len(program) - 1


@step
def link_register(warp: Record, instruction: Record) -> None:
    for lane in range(len(warp.reserved)):
        if instruction.rd and warp.mask >> lane & 1:
            warp.registers[instruction.rd, lane] = signed(instruction.address + 4)


@step
def execute_jump(machine: Record, warp: Record, program: Records, words: Words) -> Status:
    here = warp.pc
    instruction = program[here]
    op = instruction.op
    record_plain(machine, warp, words, warp.run_start, here + (op != Op.EXIT))
    if op >= Op.RETURN:
        warp.pc = warp.run_start = RETURNED
        warp.exit = here
        return Status.RUNNING
    if warp.depth + machine.width + 1 > MAX_DEPTH:
        return Status.TOO_DEEP
    if op in (Op.CALL.value, Op.CALL_INDIRECT.value):
        push(warp, here + 1, warp.mask, -1)
        warp.meeting, warp.join = RETURNED, -1
    left, everyone = warp.mask, warp.mask
    while left:  # the lanes of each destination go in turn, and meet as the function returns
        target, together = destination(warp, instruction, lowest_bit(left), program), left
        if op >= Op.JUMP_INDIRECT:
            for lane in range(machine.width):
                if destination(warp, instruction, lane, program) != target:
                    together &= ~(1 << lane)
        left &= ~together
        if left:
            push(warp, target, together, -1)
        else:
            link_register(warp, instruction)
            warp.pc, warp.run_start, everyone = target, target, together
    warp.mask = everyone
    return Status.RUNNING


@step
def execute_barrier(machine: Record, warp: Record, words: Words) -> Status:
    """Lanes that come early are parked until the rest of their warp has come too.

    That happens where a branch's post-dominator lies past the barrier, as after a `return` that
    no thread takes. The last lanes to come then take all the others along.
    """
    here = warp.pc
    if warp.parked and warp.barrier != here:
        return Status.BARRIER
    record_plain(machine, warp, words, warp.run_start, here)
    warp.barrier, arrived = here, warp.parked | warp.mask
    if arrived != warp.lanes:
        warp.parked, warp.mask, warp.run_start = arrived, 0, here
        return Status.RUNNING
    for at in range(warp.depth):
        warp.saved_mask[at] = warp.lanes if warp.saved_mask[at] & warp.mask else 0
    warp.parked, warp.mask = 0, warp.lanes
    record_plain(machine, warp, words, here, here + 1)
    warp.pc = warp.run_start = here + 1
    if machine.packed:  # each lane is a whole block
        return Status.RUNNING
    warp.state = WarpState.WAITING
    return Status.SWITCH
