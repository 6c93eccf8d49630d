"""The clock: block dispatch, and a cycle of every part, until a launch is over."""

import numpy as np

from dse.models.gpu.timing import (
    caches,
    channels,
    crossbar,
    issue,
    load_store,
    partition,
    prefetcher,
    warps,
)
from dse.models.gpu.timing.crossbar import Purpose
from dse.models.gpu.timing.records import WHEEL, Pipe
from dse.models.jit import Record, Records, inlined, kernel, lowest_bit, step
from dse.models.memory import fifo, tags
from dse.models.memory.sentinels import NEVER, NONE
from dse.models.simt.ptx.operations import BARRIERS, LOCAL_LINE


@step
def _dispatch(gpu: Record, core: Record, which: int, starts: Records) -> int:
    """Give the core a block. Gives its slot."""
    launch = gpu.launch
    slot = lowest_bit(~core.used_slots)
    block = core.blocks[slot]
    block.number, block.dispatched_at, block.warps = which, gpu.now, 0
    for name in range(BARRIERS):  # the last block's warps may have arrived and gone
        block.barriers[name].arrived = 0
    turn, traced = divmod(block.number, launch.traced)
    shift = turn % (LOCAL_LINE // gpu.data_lines) * gpu.data_lines
    for index in range(launch.warps_per_block):
        number = slot * launch.warps_per_block + index
        start = starts[launch.first_warp + traced * launch.warps_per_block + index]
        issue.start_warp(gpu, core, number, slot, start, shift)
        block.warps |= 1 << number
    block.live = core.by_age[core.resident] = block.warps
    core.live |= block.warps
    core.used_slots |= 1 << slot
    core.resident += 1
    launch.dispatched += 1
    return slot


@step
def _start(gpu: Record, core: Record, slot: int, times: Records) -> None:
    block = core.blocks[slot]
    core.ready |= block.warps  # they fetch code, even while they may not issue
    if len(times):
        record = times[block.number]
        record.core, record.slot = core.number, slot
        record.dispatched = record.started = gpu.now
        record.issued = gpu.counts.issued


@step
def _note_stall(gpu: Record, core: Record, cycles: int) -> None:
    """Charge cycles with no issue to the first of these causes that holds."""
    counts = gpu.counts
    if core.live and core.awaits_prefetch == core.live:
        counts.prefetch_stall_cycles += cycles
    elif core.awaits_data or core.ready & core.wants[Pipe.MEMORY.value]:
        counts.memory_stall_cycles += cycles
    elif core.awaits_code:
        counts.fetch_stall_cycles += cycles
    else:
        counts.pipeline_stall_cycles += cycles


@inlined
def _sleep(gpu: Record, core: Record) -> None:
    """If its warps all wait, nothing happens in it until a reply comes or an access reaches L1."""
    if core.ready or core.listed_until > gpu.now or core.outbox.flits or fifo.length(core.pipe):
        return
    due = fifo.head(core.inbox.queue).at if core.inbox.flits else NEVER
    if fifo.length(core.l1_queue) and not core.l1_blocked:
        due = min(due, fifo.head(core.l1_queue).at)
    core.asleep_since, gpu.core_due[np.uint32(core.number)] = gpu.now, due


@inlined
def _wake(gpu: Record, core: Record) -> None:
    slept, core.asleep_since = gpu.now - 1 - core.asleep_since, 0
    if core.resident:
        gpu.counts.busy_cycles += slept
        _note_stall(gpu, core, slept)


@step
def _is_draining(gpu: Record) -> bool:
    busy = 0
    for index in range(gpu.channels):
        busy += gpu.channel_is_busy[index]
    return busy > 0


@step
def _next(index: int, count: int) -> int:
    return index + 1 if index + 1 < count else 0


@kernel
def run_launch(
    gpus: Records,
    cores: Records,
    slices: Records,
    controllers: Records,
    array: Records,
    held: Records,
    requests: Records,
    firsts: Records,
    steps: Records,
    transactions: Records,
    starts: Records,
    times: Records,
    profile: Records,
) -> None:
    """Run `gpus[0].launch` until its blocks, requests and write-backs are all done.

    `array` holds the tags of every cache; `held`, `requests` and `firsts` are the prefetcher's.
    Unless they are empty, `times` gets a record for each block, and `profile` the cycles that warps
    waited at each operation, by Cause, and its Traffic.
    """
    gpu = gpus[0]
    launch = gpu.launch
    first_core = first_slice = -1  # they take turns to go first, and so to win a port
    for index in range(len(cores)):
        gpu.core_due[index] = 0
    while launch.unfinished or _is_draining(gpu):
        gpu.now += 1
        now = gpu.now
        first_core = _next(first_core, launch.cores)
        first_slice = _next(first_slice, len(slices))
        index = first_core  # used unsigned, which spares Numba's test for counting from the end
        for _ in range(launch.cores):
            number, index = np.uint32(index), _next(index, launch.cores)
            if gpu.core_due[number] > now:
                continue
            core = cores[number]
            if core.asleep_since:
                _wake(gpu, core)
            if crossbar.has_arrived(core.inbox, now):
                purpose, ticket = crossbar.purpose_and_ticket(crossbar.take(core.inbox).reply)
                launch.unfinished -= 1
                if purpose == Purpose.FILL:
                    caches.fill(gpu, core, array, ticket, steps)
                elif purpose == Purpose.ACCESS:
                    warps.complete(gpu, core, ticket, steps)
                elif purpose == Purpose.STORE:
                    warps.acknowledge(gpu, core, ticket, steps)
                else:
                    prefetcher.arrive(gpu, core, ticket, array, held, steps, times)
            if core.outbox.flits and core.outbox.free_at <= now:
                to = np.uint32(fifo.head(core.outbox.queue).to)
                if crossbar.transfer(gpu, core.outbox, slices[to].inbox, now):
                    core.l1_blocked = False
                    gpu.slice_due[to] = min(gpu.slice_due[to], now + gpu.crossbar_latency)
            lookups = gpu.lookups
            while lookups and fifo.length(core.l1_queue) and not core.l1_blocked:
                if fifo.head(core.l1_queue).at > now:
                    break
                load_store.run_l1(gpu, core, array, held, requests, steps, profile)
                lookups -= 1
            if fifo.length(core.pipe) and max(fifo.head(core.pipe).at, core.pipe_at) <= now:
                load_store.run_pipe(gpu, core, array, held, steps, transactions)
            if core.resident:
                core.ready |= core.wheel[now & (WHEEL - 1)]
                core.wheel[now & (WHEEL - 1)] = 0
                gpu.counts.busy_cycles += 1
                if not (
                    core.ready and issue.run_schedulers(gpu, core, array, steps, times, profile)
                ):
                    _note_stall(gpu, core, 1)
            if launch.dispatched < launch.blocks and core.resident < launch.resident_limit:
                block = prefetcher.admit(gpu, core, cores, array, held, requests, firsts)
                if block != NONE:
                    _start(gpu, core, _dispatch(gpu, core, block, starts), times)
            elif not launch.prefetcher:
                _sleep(gpu, core)
            if launch.prefetcher:
                prefetcher.cycle(gpu, core, slices, controllers, array, held, requests, firsts)
        index = first_slice
        for _ in range(len(slices)):
            number, index = np.uint32(index), _next(index, len(slices))
            if gpu.slice_due[number] > now:
                continue
            part = slices[number]
            partition.run_slice(gpu, part, controllers[np.uint32(part.channel)], array)
            if part.outbox.flits and part.outbox.free_at <= now:
                to = np.uint32(fifo.head(part.outbox.queue).to)
                if crossbar.transfer(gpu, part.outbox, cores[to].inbox, now):
                    gpu.core_due[to] = min(gpu.core_due[to], now + 1 + gpu.crossbar_latency)
            gpu.slice_due[number] = partition.due(gpu, part)
        for index in range(len(controllers)):
            if gpu.channel_is_busy[index]:
                gpu.channel_is_busy[index] = channels.run_channel(gpu, controllers[index], slices)


@kernel
def warm_l2(gpus: Records, slices: Records, array: Records, first: int, last: int) -> None:
    """Put lines in L2, as a copy from the host does. It takes no time."""
    gpu = gpus[0]
    for line in range(first, last + 1):
        base = partition.first_tag(gpu, slices[crossbar.slice_of(gpu, line)], line)
        index = tags.find(array, base, gpu.l2.ways, line)
        tag = array[index if index != NONE else tags.victim(array, base, gpu.l2.ways)]
        gpu.now += 1  # only to order the lines: the caller counts a launch's cycles alone
        tags.claim(tag, line, gpu.now)
        tag.valid = 15
