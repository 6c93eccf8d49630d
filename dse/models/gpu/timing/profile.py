"""Charges the cycles since a warp last issued to the operation that it issues now, by cause."""

from dse.models.gpu.timing.records import Cause, Traffic
from dse.models.jit import Record, Records, i64, step
from dse.models.simt.ptx.operations import READY, WINDOW, Operation


@step
def charge(gpu: Record, warp: Record, before: Record, current: Record, row: Records) -> None:
    """`before` is the step before `current`, and `row` the profile's for the latter."""
    now, latest = gpu.now, i64(current.result)
    for slot in (current.a, current.b, current.c):
        latest = i64(slot) if warp.result_at[slot] > warp.result_at[latest] else latest
    cause, operands_at = Cause.ARITHMETIC.value, warp.result_at[latest]
    if current.operation == Operation.END or current.operation == Operation.FENCE:
        cause, operands_at = Cause.MEMORY.value, now
    elif latest >= WINDOW:
        is_far = warp.far >> latest % WINDOW & 1
        cause = Cause.MEMORY.value if is_far else Cause.NEAR_MEMORY.value
    since = warp.issued_at + 1
    fetched_at = min(max(warp.fetched_at, since), now)
    operands_at = min(max(operands_at, fetched_at), now)
    at_barrier = before.operation == Operation.BARRIER
    row[Cause.BARRIER.value if at_barrier else Cause.CODE.value] += fetched_at - since
    row[cause] += operands_at - fetched_at
    row[Cause.BUSY_PIPE.value] += now - operands_at
    row[Cause.ISSUING.value] += 1
    warp.issued_at = now
    if current.operation > Operation.END:
        held = max(current.passes * gpu.bank_interval, gpu.memory_interval)
        row[Traffic.PIPE_CYCLES.value] += max(
            held, (current.count + gpu.lookups - 1) // gpu.lookups
        )
        row[Traffic.TRANSACTIONS.value] += current.count
    if current.operation > Operation.END and current.result < READY:
        bit = 1 << current.result % WINDOW
        warp.far = warp.far | bit if current.operation >= Operation.LOAD else warp.far & ~bit
