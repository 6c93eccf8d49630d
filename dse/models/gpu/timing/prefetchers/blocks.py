"""The block prefetcher. Each block that a core runs, or will run next, has a stream of requests.

`requests` lists them all, block after block from `firsts`, as the table's rows give them. Without
pacing a stream takes its places in the buffer at once, and its requests queue. With pacing the
oldest stream goes first, and a request waits until a place is free.
"""

from dse.models.gpu.timing import buffer
from dse.models.gpu.timing.prefetchers import paths
from dse.models.gpu.timing.prefetchers.paths import WHOLE_LINE
from dse.models.jit import Record, Records, count_bits, i64, lowest_bit, step
from dse.models.memory import fifo
from dse.models.memory.sentinels import NONE

# A row's debt rises for each line that its block leaves unread, and falls by one for each that is
# read. So it is turned off once a quarter is wasted, and tried again after some blocks.
_WASTED, _OFF, _MOST_DEBT, _FORGIVEN = 3, 32, 64, 2


@step
def _has_room(gpu: Record, core: Record) -> bool:
    """Whether the controller can take another block. An S-Machine's blocks may run far ahead."""
    backlog = core.prefetcher.backlog
    return bool((fifo.length(backlog) + 1) * gpu.launch.rows <= len(backlog.ring))


@step
def _wanted(gpu: Record, core: Record, array: Records, held: Records, request: Record) -> int:
    """The sectors to ask for."""
    line, needed = i64(request.line), i64(request.sectors)
    wanted = needed if gpu.prefetcher.sectored or not needed else WHOLE_LINE
    if gpu.prefetcher.merges and wanted:
        return buffer.lacks(gpu, core, array, held[line, core.number], line, wanted)
    return wanted


@step
def _place_all(
    gpu: Record, core: Record, index: int, array: Records, held: Records, requests: Records
) -> None:
    own, stream, count = core.prefetcher, core.prefetcher.streams[index], 0
    for position in range(stream.first, stream.end):
        request = requests[position]
        line, request.sent = i64(request.line), 0
        if own.debts[request.row] < _OFF:
            request.sent = _wanted(gpu, core, array, held, request)
        if request.sent:
            buffer.make_room(gpu, core, array, held, line)
            buffer.expect(gpu, core, array, held[line, core.number], line, i64(request.sent))
            count += 1
    stream.next, stream.awaited = stream.end, count * gpu.prefetcher.holds_block
    if count and gpu.prefetcher.sends:
        queued = fifo.push(own.backlog)
        queued.next, queued.left, queued.stream = stream.first, count, index
        gpu.launch.unfinished += 1


@step
def _open(
    gpu: Record,
    core: Record,
    block: int,
    array: Records,
    held: Records,
    requests: Records,
    firsts: Records,
) -> None:
    own = core.prefetcher
    index = lowest_bit(~own.open)
    while own.streams[index].awaited:  # its block was taken away, and replies still name it
        index = lowest_bit(~own.open & (-2 << index))
    stream = own.streams[index]
    stream.block, stream.slot, stream.end = block, NONE, firsts[block + 1]
    stream.first = stream.next = firsts[block]
    own.open |= 1 << index
    own.upcoming |= 1 << index
    for row in range(gpu.launch.rows * gpu.prefetcher.throttles):
        own.debts[row] -= _FORGIVEN * (own.debts[row] >= _OFF)
    if not gpu.prefetcher.paces:
        _place_all(gpu, core, index, array, held, requests)
    own.eager |= (stream.next < stream.end) << index


@step
def _close(
    gpu: Record, core: Record, index: int, array: Records, held: Records, requests: Records
) -> None:
    """Let go of a stream's lines. If its block ran here, its rows learn which were read."""
    own, stream = core.prefetcher, core.prefetcher.streams[index]
    learns = gpu.prefetcher.throttles and stream.slot != NONE
    for position in range(stream.first, stream.next if learns or stream.pinned else 0):
        request = requests[position]
        entry = held[request.line, core.number]
        if learns and request.sent:
            debt = own.debts[request.row] + (-1 if entry.flags & buffer.READ else _WASTED)
            own.debts[request.row] = min(max(debt, 0), _MOST_DEBT)
        if entry.owner == index:
            buffer.unpin(gpu, core, array, entry, i64(request.line), WHOLE_LINE)
    own.open &= ~(1 << index)
    own.upcoming &= own.open
    own.eager &= own.open


@step
def _close_ended(
    gpu: Record, core: Record, array: Records, held: Records, requests: Records
) -> None:
    own = core.prefetcher
    while own.slots & ~core.used_slots:
        slot = lowest_bit(own.slots & ~core.used_slots)
        own.slots &= ~(1 << slot)
        _close(gpu, core, own.stream_of[slot], array, held, requests)


@step
def _oldest(own: Record, streams: int) -> int:
    """Of a mask of streams, that of the earliest block, which the schedulers favour too."""
    best = lowest_bit(streams)
    while streams:
        if own.streams[lowest_bit(streams)].block < own.streams[best].block:
            best = lowest_bit(streams)
        streams &= streams - 1
    return best


@step
def admit(
    gpu: Record,
    core: Record,
    cores: Records,
    array: Records,
    held: Records,
    requests: Records,
    firsts: Records,
) -> int:
    """The block for the core's first free slot, or NONE if it has to wait.

    At the end of a launch a core that has none left takes one from the core that has most.
    """
    own, launch = core.prefetcher, gpu.launch
    _close_ended(gpu, core, array, held, requests)
    if not own.upcoming:
        if not _has_room(gpu, core):
            return NONE
        block = launch.taken
        if block < launch.blocks:
            launch.taken += 1
        else:
            richest = core
            for number in range(launch.cores):
                other = cores[number]
                if count_bits(other.prefetcher.upcoming) > count_bits(richest.prefetcher.upcoming):
                    richest = other
            if fifo.length(richest.prefetcher.backlog):  # it still reads that block's requests
                return NONE
            index = _oldest(richest.prefetcher, richest.prefetcher.upcoming)
            block = richest.prefetcher.streams[index].block
            _close(gpu, richest, index, array, held, requests)
        _open(gpu, core, block, array, held, requests, firsts)
    index, slot = _oldest(own, own.upcoming), lowest_bit(~core.used_slots)
    own.upcoming &= ~(1 << index)
    own.slots |= 1 << slot
    own.stream_of[slot], own.streams[index].slot = index, slot
    if own.streams[index].awaited:
        warps = launch.warps_per_block
        core.awaits_prefetch |= ((1 << warps) - 1) << slot * warps
    return int(own.streams[index].block)


@step
def _send_queued(gpu: Record, core: Record, slices: Records, requests: Records) -> None:
    queued = fifo.head(core.prefetcher.backlog)
    while not requests[queued.next].sent:
        queued.next += 1
    request = requests[queued.next]
    if paths.is_open(gpu, core, slices, i64(request.line)):
        paths.send(gpu, core, slices, i64(request.line), i64(request.sent), queued.stream)
        queued.next, queued.left = queued.next + 1, queued.left - 1
        core.prefetcher.backlog.popped += not queued.left
        gpu.launch.unfinished -= not queued.left


@step
def _send_paced(
    gpu: Record, core: Record, slices: Records, array: Records, held: Records, requests: Records
) -> None:
    own = core.prefetcher
    index = _oldest(own, own.eager & ~own.stuck)
    stream = own.streams[index]
    request = requests[stream.next]
    line, request.sent = i64(request.line), 0
    if own.debts[request.row] < _OFF:
        if not paths.is_open(gpu, core, slices, line):
            return
        entry, wanted = held[line, core.number], _wanted(gpu, core, array, held, request)
        if wanted and not buffer.make_room(gpu, core, array, held, line):
            own.stuck |= 1 << index
            return
        if entry.flags & buffer.PRESENT and request.sectors:
            if wanted or stream.slot == NONE:  # a running block may have read it already
                buffer.pin(core, entry, i64(request.sectors), index)
            buffer.expect(gpu, core, array, entry, line, wanted)
        request.sent = wanted
        if wanted and gpu.prefetcher.sends:
            paths.send(gpu, core, slices, line, wanted, index)
    stream.next += 1
    own.eager &= ~((stream.next == stream.end) << index)


@step
def cycle(
    gpu: Record,
    core: Record,
    slices: Records,
    array: Records,
    held: Records,
    requests: Records,
    firsts: Records,
) -> None:
    """A full core takes its next blocks early. The controller handles one request."""
    own, launch = core.prefetcher, gpu.launch
    if own.slots & ~core.used_slots:
        _close_ended(gpu, core, array, held, requests)
    is_full = core.resident == launch.resident_limit and launch.taken < launch.blocks
    if is_full and count_bits(own.upcoming) < gpu.prefetcher.ahead and _has_room(gpu, core):
        launch.taken += 1
        _open(gpu, core, launch.taken - 1, array, held, requests, firsts)
    if fifo.length(own.backlog):
        _send_queued(gpu, core, slices, requests)
    elif own.eager & ~own.stuck and own.pinned < gpu.prefetcher.most_pinned:
        _send_paced(gpu, core, slices, array, held, requests)


@step
def arrived(gpu: Record, core: Record, index: int, times: Records) -> None:
    """A line has come. With its last one, a block that was held starts."""
    stream = core.prefetcher.streams[index]
    stream.awaited -= 1
    if stream.awaited == 0 and stream.slot != NONE:
        block = core.blocks[stream.slot]
        core.awaits_prefetch &= ~block.warps
        core.ready |= core.parked & block.warps
        core.parked &= ~block.warps
        gpu.counts.block_wait += gpu.now - block.dispatched_at
        if len(times):
            times[block.number].started = gpu.now


@step
def covers(core: Record, slot: int, line: int, requests: Records) -> bool:
    """Whether a line is in the rows of the block in that slot."""
    stream = core.prefetcher.streams[core.prefetcher.stream_of[slot]]
    position = stream.first
    while position < stream.end and requests[position].line != line:
        position += 1
    return bool(position < stream.end)
