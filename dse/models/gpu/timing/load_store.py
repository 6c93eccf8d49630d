"""A core's memory pipe and the L1 behind it. Both keep order, so a stall holds up all behind it."""

from dse.models.gpu.parameters import MAX_L1_LATENCY, MAX_WARPS
from dse.models.gpu.timing import buffer, caches, crossbar, prefetcher, warps
from dse.models.gpu.timing.caches import Outcome
from dse.models.gpu.timing.crossbar import Purpose
from dse.models.gpu.timing.records import Traffic
from dse.models.jit import Record, Records, count_bits, i64, inlined
from dse.models.memory import fifo
from dse.models.memory.sentinels import NONE
from dse.models.simt.ptx.operations import CODE_LINE, LOCAL_LINE, Operation

_STACK_LINES = (1 << 14) + 1  # of a warp; the odd one keeps warps out of each other's sets


@inlined
def _placed(core: Record, number: int, transaction: Record) -> int:
    """Each warp has a stack of its own, and a sample's blocks move on each time they are used."""
    line = i64(transaction.line)
    if line < LOCAL_LINE:
        return line if transaction.is_common else line + i64(core.warps[number].shift)
    return line + i64(core.number * MAX_WARPS + number) * _STACK_LINES * (line < CODE_LINE)


@inlined
def run_pipe(
    gpu: Record, core: Record, array: Records, held: Records, steps: Records, transactions: Records
) -> None:
    """Serve the oldest instruction. It holds the pipe for its passes through the banks at least."""
    instruction, began = fifo.head(core.pipe), gpu.now
    for _ in range(min(gpu.lookups, instruction.count)):
        if not _pass_on(gpu, core, array, held, steps, transactions[instruction.transaction]):
            return
        instruction.transaction += 1
        instruction.count -= 1
    gpu.counts.memory_pipe_cycles += 1
    instruction.cycles -= 1
    if instruction.count:
        return
    gpu.counts.memory_pipe_cycles += max(instruction.cycles, 0)
    core.pipe_at = began + 1 + max(instruction.cycles, 0)
    if instruction.operation == Operation.SHARED_LOAD:
        core.warps[instruction.warp].result_at[instruction.slot] = core.pipe_at + gpu.shared_latency
        warps.settle(gpu, core, instruction.warp, steps)
    core.queued[instruction.unit] -= 1
    core.pipe.popped += 1


@inlined
def _pass_on(
    gpu: Record, core: Record, array: Records, held: Records, steps: Records, transaction: Record
) -> bool:
    """One transaction of the oldest instruction. False if it has to wait."""
    instruction = fifo.head(core.pipe)
    operation, sectors = instruction.operation, i64(transaction.sectors)
    line = _placed(core, instruction.warp, transaction)
    waiter = warps.ticket(instruction.warp, instruction.slot)
    if operation == Operation.CONSTANT_LOAD:
        outcome = Outcome.HIT
        if not gpu.perfect:
            outcome = caches.read(gpu, gpu.constant, core, array, line, sectors, waiter)
        if outcome == Outcome.BLOCKED:
            return False
        if outcome == Outcome.HIT:
            warps.complete(gpu, core, waiter, steps)
    elif operation == Operation.ATOMIC and not gpu.perfect:  # done at L2
        if core.outbox.flits >= gpu.crossbar_flits:
            return False
        packet = crossbar.request(gpu, core, line, sectors, Purpose.ACCESS.value, waiter)
        crossbar.carry(gpu, core, packet, 0, True)
        if gpu.launch.prefetcher and line < gpu.data_lines:
            buffer.write(gpu, array, held, NONE, line)
    else:
        if fifo.length(core.l1_queue) >= min(gpu.l1_latency * gpu.lookups, MAX_L1_LATENCY):
            return False
        access = fifo.push(core.l1_queue)
        access.at, access.ticket = gpu.now + gpu.l1_latency, waiter
        access.line, access.sectors, access.whole = line, sectors, transaction.whole
        access.writes, access.code = operation == Operation.STORE, instruction.code
        access.is_last = instruction.count == 1
    return True


@inlined
def _store(gpu: Record, core: Record, array: Records, held: Records, access: Record) -> Outcome:
    """A store goes through to L2."""
    if core.outbox.flits >= gpu.crossbar_flits:
        return Outcome.BLOCKED
    line, sectors = access.line, access.sectors
    packet = crossbar.request(gpu, core, line, sectors, Purpose.STORE.value, access.ticket)
    crossbar.carry(gpu, core, packet, access.whole, False)
    if gpu.launch.prefetcher and line < gpu.data_lines:
        buffer.write(gpu, array, held, core.number, line)
    if gpu.l1.sets and caches.write(gpu, core, array, line, sectors, access.whole):
        return Outcome.MERGED
    return Outcome.MISS


@inlined
def run_l1(
    gpu: Record,
    core: Record,
    array: Records,
    held: Records,
    requests: Records,
    steps: Records,
    profile: Records,
) -> None:
    """Look up the oldest access, which has spent L1's latency in the queue."""
    access = fifo.head(core.l1_queue)
    line, sectors, waiter = access.line, access.sectors, access.ticket
    reaches_l1 = gpu.l1.sets > 0
    outcome, lines_read = Outcome.MISS, gpu.counts.lines_read
    if gpu.launch.prefetcher:
        outcome = prefetcher.serve(gpu, core, array, held, requests, access)
    if outcome != Outcome.MISS:
        reaches_l1 = False
    elif gpu.perfect:
        outcome = Outcome.HIT
    elif access.writes:
        outcome = _store(gpu, core, array, held, access)
    elif reaches_l1:
        outcome = caches.read(gpu, gpu.l1, core, array, line, sectors, waiter)
    elif core.outbox.flits >= gpu.crossbar_flits:
        outcome = Outcome.BLOCKED
    else:
        crossbar.request(gpu, core, line, sectors, Purpose.ACCESS.value, waiter)
        outcome = Outcome.MISS
    if outcome == Outcome.BLOCKED:
        core.l1_blocked = True  # until a reply comes or a request leaves
        return
    core.l1_queue.popped += 1
    if gpu.launch.prefetcher and not access.writes:
        is_new = outcome == Outcome.MISS or gpu.counts.lines_read > lines_read
        prefetcher.loaded(gpu, core, access, is_new)
    if len(profile) and (outcome == Outcome.MISS or access.writes):
        profile[access.code, Traffic.SECTORS.value] += count_bits(sectors)
    gpu.counts.global_loads += not access.writes
    gpu.counts.l1_accesses += reaches_l1
    gpu.counts.l1_misses += reaches_l1 and outcome == Outcome.MISS
    if outcome == Outcome.HIT and access.writes:
        warps.acknowledge(gpu, core, waiter, steps)
    elif outcome == Outcome.HIT:
        warps.complete(gpu, core, waiter, steps)
