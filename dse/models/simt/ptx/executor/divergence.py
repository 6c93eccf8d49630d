"""Which of a warp's lanes run next. Those that are earliest in the code's priority order do."""

from dse.models.jit import Record, Records, i64, inlined, lowest_bit, step
from dse.models.simt.ptx.executor.state import NO_RIVAL, Status, Waits, cell
from dse.models.simt.ptx.micro import NO_RANK, Op, Row

_CALL = 1 << 32  # lanes that are deeper in calls go before all others
_PATIENCE = 16  # turns of a loop that may be waiting, before others get to run
_LAST = 1 << 60


@step
def set_aside(warp: Record, pc: int, mask: int, depth: int, rank: int, waits: int) -> None:
    if mask:
        group = warp.group[warp.groups]
        group.pc, group.mask, group.depth, group.waits = pc, mask, depth, waits
        group.key = rank - depth * _CALL
        warp.groups += 1
        warp.mask &= ~mask


@step
def _best(warp: Record) -> int:
    best = -1
    for index in range(warp.groups):
        group = warp.group[index]
        if group.waits == Waits.NOTHING and (best < 0 or group.key < warp.group[best].key):
            best = index
    return best


@step
def wake(warp: Record, waits: int) -> None:
    for index in range(warp.groups):
        if warp.group[index].waits == waits:
            warp.group[index].waits = Waits.NOTHING


@step
def choose(warp: Record) -> bool:
    """Take up the lanes that go first, with all that are at their place. False if none can run."""
    best = _best(warp)
    if best < 0:
        wake(warp, Waits.WARP.value)
        best = _best(warp)
    if best < 0:
        return False
    pc, depth, kept = warp.group[best].pc, warp.group[best].depth, 0
    warp.jumped |= pc != warp.pc
    warp.pc, warp.depth, warp.mask, warp.rival = pc, depth, 0, NO_RIVAL
    for index in range(warp.groups):
        group = warp.group[index]
        if group.waits == Waits.NOTHING and group.pc == pc and group.depth == depth:
            warp.mask |= group.mask
            continue
        if group.waits == Waits.NOTHING:
            warp.rival = min(warp.rival, group.key + depth * _CALL)
        new = warp.group[kept]
        new.pc, new.mask, new.depth = group.pc, group.mask, group.depth
        new.key, new.waits = group.key, group.waits
        kept += 1
    warp.groups = kept
    return True


@inlined
def branch(machine: Record, code: Records, warp: Record, micro: Record, taken: int) -> Status:
    """`warp.pc` is past it. Lanes that cannot simply go on are set aside."""
    status, target = Status.RUNNING, i64(micro.target)
    rank = i64(code[target].rank if micro.back_rank == NO_RANK else micro.back_rank)
    if micro.spins:
        warp.spins += 1
        if warp.spins % _PATIENCE == 0:
            status = Status.SWITCH
            rank = _LAST + warp.spins if machine.independent else rank
    if taken == warp.mask and rank < min(warp.rival, _LAST):
        warp.pc, warp.jumped = target, warp.jumped | (micro.parts > 0)
    else:
        set_aside(warp, target, taken, warp.depth, rank, Waits.NOTHING.value)
        warp.rival = -1
    return status


@step
def jump(
    code: Records, table: Records, rows: Records, warp: Record, micro: Record, mask: int
) -> Status:
    """A call, a return or a switch, which may take each lane to a place of its own."""
    op, left = micro.op, mask
    while left:
        lane = lowest_bit(left)
        left &= left - 1
        target = rows[cell(warp, micro.a, lane)] & 0xFFFF_FFFF
        if op != Op.RETURN:
            target = table[micro.first + target] if target < micro.length else 0
        if not 0 < target < len(code):
            return Status.TRAP
        if op == Op.CALL:
            rows[cell(warp, Row.LINK.value, lane)] = warp.pc
        depth = warp.depth + (op == Op.CALL) - (op == Op.RETURN)
        set_aside(warp, target, 1 << lane, depth, i64(code[target].rank), Waits.NOTHING.value)
        warp.rival = -1
    return Status.RUNNING
