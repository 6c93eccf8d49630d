"""How a warp gets its code."""

from dse.models.gpu.timing import caches, warps
from dse.models.gpu.timing.caches import Outcome
from dse.models.jit import Record, Records, i64, inlined, step, unsigned
from dse.models.memory.sentinels import NEVER
from dse.models.simt.ptx.operations import CODE_LINE, Operation

_FETCH_TO_ISSUE = 2
_RETRY = 8  # cycles, after the instruction cache has had no room for a miss
_WHOLE_LINE = 15


@inlined
def _refill(gpu: Record, core: Record, warp: Record, jumped: bool) -> None:
    """Without sub-cores, a core fetches for one warp a cycle, an instruction a scheduler."""
    start = gpu.now
    if jumped:  # seen only when the instruction after the branch comes up for issue
        start += 1
        if warp.buffered == 0:
            core.fetch_at = max(core.fetch_at, gpu.now) + 1
            start = core.fetch_at - 1 + _FETCH_TO_ISSUE
    core.fetch_at = max(core.fetch_at, gpu.now) + 1
    warp.fetched_at = max(warp.fetched_at, max(core.fetch_at - 1, start) + _FETCH_TO_ISSUE)
    warp.buffered = max(gpu.schedulers, 2)


@step
def _look_up(gpu: Record, core: Record, array: Records, number: int, line: int) -> Outcome:
    """The cache also asks for the lines that follow a miss, and keeps that far ahead."""
    waiter = warps.ticket(number, warps.FETCH)
    outcome = caches.read(gpu, gpu.icache, core, array, line, _WHOLE_LINE, waiter)
    if outcome == Outcome.MISS:
        core.code_fetched = line
    while outcome != Outcome.BLOCKED and line <= core.code_fetched < line + gpu.code_ahead:
        core.code_fetched += 1
        caches.read(gpu, gpu.icache, core, array, core.code_fetched, _WHOLE_LINE, warps.NOBODY)
    return outcome


@inlined
def go_on(gpu: Record, core: Record, number: int, array: Records, steps: Records) -> None:
    """Bring a warp's next step through fetch and the scoreboard."""
    warp = core.warps[unsigned(number)]
    following = steps[unsigned(warp.step)]
    if gpu.sub_cores:
        if following.jumped:
            warp.fetched_at = max(warp.fetched_at, gpu.now + gpu.latency[Operation.BRANCH.value])
    elif following.operation != Operation.END and (warp.buffered == 0 or following.jumped):
        _refill(gpu, core, warp, following.jumped)
    line = CODE_LINE + (i64(following.code) >> gpu.code_shift)
    if line != warp.code_line and not gpu.perfect:
        outcome = _look_up(gpu, core, array, number, line)
        if outcome == Outcome.BLOCKED:
            warp.ready_at = NEVER
            warps.wake_at(core, number, gpu.now + _RETRY, gpu.now)
            return
        warp.code_line = line
        if outcome != Outcome.HIT:
            core.awaits_code |= 1 << number
            return
    warps.arm(gpu, core, number, steps)
