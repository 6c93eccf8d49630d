"""A core's warp schedulers, arithmetic pipes and barriers."""

from dse.models.gpu.timing import fetch, warps
from dse.models.gpu.timing import profile as profiling
from dse.models.gpu.timing.records import Pipe
from dse.models.jit import Record, Records, count_bits, i64, inlined, lowest_bit, step, unsigned
from dse.models.memory import fifo
from dse.models.memory.sentinels import NEVER, NONE
from dse.models.simt.ptx.operations import BARRIERS, Operation

TICKS = 720720  # to a cycle: any number of pipes up to 16 divides it
_MEMORY_STAGES = 4  # before the memory pipe: issue, operand collection and dispatch
_PIPE_DEPTH = 5  # memory instructions of a sub-core between issue and the end of the pipe


@inlined
def _choose(gpu: Record, core: Record, scheduler: int, candidates: int) -> int:
    last = core.last_issued[scheduler]
    if not gpu.greedy:
        later = candidates & (-2 << last)
        return lowest_bit(later if later else candidates)
    if candidates >> last & 1:
        return int(last)
    age = 0
    while not candidates & core.by_age[age]:
        age += 1
    return lowest_bit(candidates & core.by_age[age])


@inlined
def _unblocked(gpu: Record, core: Record, unit: int, candidates: int) -> int:
    """A sub-core issues only to a pipe that is free. A whole core queues for its arithmetic."""
    if core.queued[unit] >= _PIPE_DEPTH:
        candidates &= ~core.wants[Pipe.MEMORY.value]
    if gpu.sub_cores:
        for pipe in range(Pipe.INTEGER.value, Pipe.MEMORY.value):
            candidates &= (
                ~core.wants[unsigned(pipe)] if core.free_at[unit, pipe] > gpu.now * TICKS else -1
            )
    return candidates


@inlined
def _execute(gpu: Record, core: Record, unit: int, operation: int) -> int:
    """Take a pipe. Gives the cycle in which a dependent instruction can issue."""
    pipe = unsigned(gpu.pipe[operation])
    start = max(core.free_at[unit, pipe], gpu.now * TICKS)
    core.free_at[unit, pipe] = start + gpu.occupancy[operation]
    return int(i64(unsigned(start) // unsigned(TICKS)) + gpu.latency[operation] + gpu.stages)


@inlined
def _enter_pipe(gpu: Record, core: Record, unit: int, number: int, current: Record) -> None:
    warp, operation, slot = core.warps[unsigned(number)], current.operation, current.result
    instruction = fifo.push(core.pipe)
    instruction.at, instruction.warp, instruction.slot = gpu.now + _MEMORY_STAGES, number, slot
    instruction.operation, instruction.count, instruction.unit = operation, current.count, unit
    instruction.cycles = max(current.passes * gpu.bank_interval, gpu.memory_interval)
    instruction.code = current.code
    core.queued[unit] += 1
    instruction.transaction = warp.transaction
    warp.transaction += current.count
    if operation == Operation.STORE:
        warp.stores += current.count
    elif operation != Operation.SHARED_STORE:
        warp.loads += 1
        warp.result_at[slot], warp.awaited[slot] = NEVER, current.count


@step
def _retire(gpu: Record, core: Record, number: int, times: Records) -> None:
    block = core.blocks[core.warps[unsigned(number)].block]
    block.live &= ~(1 << number)
    core.live &= ~(1 << number)
    if block.live:
        return
    age = 0
    while core.by_age[age] != block.warps:
        age += 1
    core.resident -= 1
    for younger in range(age, core.resident):
        core.by_age[younger] = core.by_age[younger + 1]
    core.used_slots &= ~(1 << core.warps[unsigned(number)].block)
    gpu.launch.unfinished -= 1
    if len(times):
        times[block.number].ended = gpu.now


@inlined
def _issue(gpu: Record, core: Record, unit: int, number: int, current: Record) -> int:
    """Issue the warp's next step. Gives the warps that go on."""
    warp, operation = core.warps[unsigned(number)], current.operation
    warp.step += 1
    warp.buffered -= 1
    warp.fetched_at = gpu.now + 1
    gpu.counts.issued += 1
    if operation > Operation.END:
        _enter_pipe(gpu, core, unit, number, current)
    elif operation < Operation.BARRIER or operation == Operation.FENCE:
        warp.result_at[current.result] = _execute(gpu, core, unit, operation)
    else:
        block, waits = core.blocks[unsigned(warp.block)], operation == Operation.BARRIER
        barrier = block.barriers[current.passes]
        barrier.waiting |= waits << number
        barrier.arrived, barrier.expected = barrier.arrived + 1, current.count
        return _leave_barrier(gpu, core, block, barrier) | (not waits) << number
    return 1 << number


@step
def _leave_barrier(gpu: Record, core: Record, block: Record, barrier: Record) -> int:
    if not barrier.arrived or barrier.arrived < (barrier.expected or count_bits(block.live)):
        return 0
    leaving = left = int(barrier.waiting)
    barrier.waiting = barrier.arrived = 0
    while left:
        core.warps[lowest_bit(left)].fetched_at = gpu.now + gpu.barrier_latency
        left &= left - 1
    return leaving


@inlined
def run_schedulers(
    gpu: Record, core: Record, array: Records, steps: Records, times: Records, profile: Records
) -> bool:
    """Let each scheduler issue from one of its ready warps. False if none does."""
    issued, going = False, 0
    for turn in range(gpu.schedulers):
        scheduler = unsigned(turn if gpu.now & 1 else gpu.schedulers - 1 - turn)
        unit = scheduler if gpu.sub_cores else unsigned(0)
        candidates = core.ready & gpu.scheduler_warps[scheduler]
        candidates = candidates and _unblocked(gpu, core, unit, candidates)
        while candidates:
            number = _choose(gpu, core, scheduler, candidates)
            warp, bit = core.warps[unsigned(number)], 1 << number
            core.ready &= ~bit
            candidates &= ~bit
            if warp.ready_at == NEVER:  # it has yet to fetch
                going |= bit
            elif core.awaits_prefetch & bit:
                core.parked |= bit
            elif warp.ready_at > gpu.now:
                warps.wake_at(core, number, warp.ready_at, gpu.now)
            else:
                current = steps[unsigned(warp.step)]
                if len(profile):
                    before = steps[warp.step - 1]
                    profiling.charge(gpu, warp, before, current, profile[current.code])
                if current.operation == Operation.END:
                    _retire(gpu, core, number, times)
                    block = core.blocks[unsigned(warp.block)]
                    for name in range(BARRIERS if block.live else 0):
                        going |= _leave_barrier(gpu, core, block, block.barriers[name])
                    continue
                going |= _issue(gpu, core, unit, number, current)
                core.last_issued[scheduler] = number
                issued = True
                break
    while going:
        number = lowest_bit(going)
        going &= going - 1
        core.warps[unsigned(number)].fetched_at = max(
            core.warps[unsigned(number)].fetched_at, gpu.now + 1
        )
        fetch.go_on(gpu, core, number, array, steps)
    return issued


@step
def start_warp(
    gpu: Record, core: Record, number: int, block: int, start: Record, shift: int
) -> None:
    """Give a warp its stream. It fetches once it is listed as ready."""
    warp = core.warps[unsigned(number)]
    warp.step, warp.transaction, warp.block = start.step, start.transaction, block
    warp.buffered, warp.code_line, warp.ready_at = 0, NONE, NEVER
    warp.shift, warp.issued_at, warp.fetched_at = shift, gpu.now, gpu.now + gpu.block_latency
    core.wants[unsigned(warp.pipe)] &= ~(1 << number)
