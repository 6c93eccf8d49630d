"""The scoreboard, and a warp's passage between waiting and ready."""

from dse.models.gpu.timing.records import WHEEL
from dse.models.jit import Record, Records, inlined, step, unsigned
from dse.models.memory.sentinels import NEVER
from dse.models.simt.ptx.operations import READY, Operation

# As a ticket's slot: the warp waits for code and not for a result, or nobody waits.
FETCH, NOBODY = READY + 1, READY + 2
_SLOTS = 2 * READY


@step
def ticket(warp: int, slot: int) -> int:
    return warp * _SLOTS + slot


@step
def warp_of(waiter: int) -> int:
    return waiter // _SLOTS


@inlined
def wake_at(core: Record, number: int, time: int, now: int) -> None:
    """List the warp as ready at `time`. One that is due beyond the wheel is looked at again."""
    if time <= now:
        core.ready |= 1 << number
    else:
        core.wheel[min(time, now + WHEEL - 1) & (WHEEL - 1)] |= 1 << number
        core.listed_until = max(core.listed_until, time)


@inlined
def arm(gpu: Record, core: Record, number: int, steps: Records) -> None:
    """Work out when the warp's next step can issue, or note that memory has to answer first."""
    warp, bit = core.warps[unsigned(number)], 1 << number
    following, results = steps[unsigned(warp.step)], warp.result_at
    operands_at = max(
        results[following.result], results[following.a], results[following.b], results[following.c]
    )
    operation = following.operation
    drains = operation == Operation.END or operation == Operation.FENCE
    awaits_stores = gpu.awaits_stores or operation == Operation.FENCE
    if operands_at == NEVER or (drains and (warp.loads or (awaits_stores and warp.stores))):
        core.awaits_data |= bit
        return
    core.wants[unsigned(warp.pipe)] &= ~bit
    warp.pipe = gpu.pipe[operation]
    core.wants[unsigned(warp.pipe)] |= bit
    warp.ready_at = max(operands_at, warp.fetched_at)
    wake_at(core, number, warp.ready_at, gpu.now)


@step
def complete(gpu: Record, core: Record, waiter: int, steps: Records) -> None:
    """One transaction of a warp is done, or the code that it awaited has come."""
    number, slot = waiter // _SLOTS, waiter % _SLOTS
    warp, bit = core.warps[unsigned(number)], 1 << number
    if slot == NOBODY:
        return
    if slot == FETCH:
        core.awaits_code &= ~bit
        warp.fetched_at = max(warp.fetched_at, gpu.now + 3)
        arm(gpu, core, number, steps)
        return
    warp.awaited[slot] -= 1
    if warp.awaited[slot] == 0:
        warp.result_at[slot] = gpu.now
        settle(gpu, core, number, steps)


@inlined
def _look_again(gpu: Record, core: Record, number: int, steps: Records) -> None:
    if core.awaits_data >> number & 1:
        core.awaits_data &= ~(1 << number)
        arm(gpu, core, number, steps)


@inlined
def settle(gpu: Record, core: Record, number: int, steps: Records) -> None:
    """One of a warp's loads is over."""
    core.warps[unsigned(number)].loads -= 1
    _look_again(gpu, core, number, steps)


@step
def acknowledge(gpu: Record, core: Record, waiter: int, steps: Records) -> None:
    """One of its stores is. That may be an earlier warp's in the same place, if it did not wait."""
    core.warps[waiter // _SLOTS].stores -= 1
    _look_again(gpu, core, waiter // _SLOTS, steps)
