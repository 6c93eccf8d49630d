"""The prefetch controller: a block's ranges at dispatch, their requests, and its release."""

from dse.models.gpu.parameters import MAX_BLOCKS
from dse.models.gpu.timing import buffer, crossbar, partition
from dse.models.gpu.timing.crossbar import Purpose
from dse.models.gpu.timing.records import Held, Mode
from dse.models.jit import Record, Records, step
from dse.models.memory import fifo
from dse.models.simt.ptx.operations import LINE

_WHOLE_LINE = 15


@step
def has_room(gpu: Record, core: Record) -> bool:
    """Whether the controller can take another block. An S-Machine's blocks may run far ahead."""
    return bool(fifo.length(core.ranges) + gpu.launch.rows <= len(core.ranges.ring))


@step
def begin(gpu: Record, core: Record, slot: int, array: Records, held: Records) -> None:
    """Work out the block's range in each row of the table, and start to fetch them."""
    block, launch = core.blocks[slot], gpu.launch
    x, y = block.number % launch.grid_x, block.number // launch.grid_x % launch.grid_y
    z = block.number // (launch.grid_x * launch.grid_y)
    state = Held.AWAITED.value if gpu.mode == Mode.REAL else Held.UNREAD.value
    for index in range(launch.rows):
        row = gpu.table[index]
        low = row.low[0] * x + row.low[1] * y + row.low[2] * z + row.low[3]
        high = row.high[0] * x + row.high[1] * y + row.high[2] * z + row.high[3]
        first, last = max(low // LINE, 0), min((high + row.size - 1) // LINE, gpu.data_lines - 1)
        if high <= low or high - low > gpu.row_limit or first > last:
            continue
        for line in range(first, last + 1):
            buffer.place(gpu, array, held, core.number, line, state)
        if gpu.mode != Mode.IDEAL:
            pending = fifo.push(core.ranges)
            pending.line, pending.last, pending.block = first, last, slot
            launch.unfinished += last + 1 - first
            gpu.counts.prefetch_requests += last + 1 - first
        if gpu.mode == Mode.REAL:
            block.awaited += last + 1 - first


@step
def send(gpu: Record, core: Record, slices: Records) -> None:
    """Put a core's next request straight into its slice, ahead of the crossbar's."""
    pending = fifo.head(core.ranges)
    number = crossbar.slice_of(gpu, pending.line)
    target = slices[number]
    if not partition.can_accept(gpu, target):
        return
    gpu.slice_requests[number] += 1
    packet = partition.accept(gpu, target)
    ticket = pending.line * MAX_BLOCKS + pending.block
    packet.reply = crossbar.reply_word(core.number, Purpose.PREFETCH.value, _WHOLE_LINE, ticket)
    packet.line, packet.sectors, packet.reads, packet.writes = (
        pending.line,
        _WHOLE_LINE,
        True,
        False,
    )
    core.ranges.popped += pending.line == pending.last
    pending.line += 1


@step
def arrive(gpu: Record, core: Record, ticket: int, held: Records, times: Records) -> None:
    """A line has come. With its last one, an R-Machine's block starts."""
    if gpu.mode != Mode.REAL:
        return
    line, block = ticket // MAX_BLOCKS, core.blocks[ticket % MAX_BLOCKS]
    if held[line, core.number] == Held.AWAITED:
        held[line, core.number] = Held.UNREAD
    block.awaited -= 1
    if block.awaited == 0:
        core.awaits_prefetch &= ~block.warps
        core.ready |= core.parked & block.warps
        core.parked &= ~block.warps
        gpu.counts.block_wait += gpu.now - block.dispatched_at
        if len(times):
            times[block.number].started = gpu.now
