"""The prefetch buffers. `held[line, core]` says what each has; a limited one's tags only evict.

With pacing, a line is pinned from its request until the sectors that were wanted have been read.
"""

from dse.models.gpu.timing import caches, crossbar, warps
from dse.models.gpu.timing.caches import Outcome
from dse.models.jit import Record, Records, i64, step
from dse.models.memory import mshr, tags
from dse.models.memory.sentinels import NONE

# A line's flags. READ outlasts eviction, so that its row still gets the credit.
PRESENT, READ, _AWAITED = 1, 2, 4
_OWN_MSHR = 1 << 40  # in a line's number, to tell it from those of the core's caches


@step
def _first_tag(gpu: Record, core: int, line: int) -> int:
    sets = gpu.buffer.sets
    index = line + crossbar.mixed(line // sets) * gpu.prefetcher.hashes
    return int(gpu.buffer.offset + (core * sets + index % sets) * gpu.buffer.ways)


@step
def _own_tag(gpu: Record, array: Records, core: int, line: int) -> Record:
    return array[tags.find(array, _first_tag(gpu, core, line), gpu.buffer.ways, line)]


@step
def _update(gpu: Record, core: Record, array: Records, entry: Record, line: int, use: bool) -> None:
    """Bring a line's tag up to date: whether it may be replaced, and with `use` its age."""
    if gpu.buffer.sets:
        tag = _own_tag(gpu, array, core.number, line)
        tag.pending = (entry.pending | entry.unread) * gpu.prefetcher.keeps_awaited
        gpu.buffer_clock += 1
        tag.stamp = gpu.buffer_clock if use else tag.stamp


@step
def lacks(gpu: Record, core: Record, array: Records, entry: Record, line: int, sectors: int) -> int:
    """The sectors that the buffer neither has nor awaits, or none if L1 does."""
    gpu.counts.prefetch_probes += 1
    lacked = sectors & ~i64(entry.valid | entry.pending)
    if lacked and gpu.l1.sets:
        key, first = caches.locate(gpu.l1, core, line, sectors)
        index = tags.find(array, first, gpu.l1.ways, key)
        if index != NONE and not gpu.l1.sectored:
            return 0
        if index != NONE and not sectors & ~i64(array[index].valid | array[index].pending):
            return 0
    return lacked


@step
def make_room(gpu: Record, core: Record, array: Records, held: Records, line: int) -> bool:
    """Give a line a place, unless it has one. False if no way of its set may be replaced."""
    entry = held[line, core.number]
    if entry.flags & PRESENT:
        return True
    if gpu.buffer.sets:
        index = tags.victim(array, _first_tag(gpu, core.number, line), gpu.buffer.ways)
        if index == NONE:
            return False
        tag = array[index]
        if tag.valid:
            old = held[tag.line, core.number]
            old.valid = old.pending = 0
            old.flags &= ~PRESENT
        tags.claim(tag, line, gpu.buffer_clock)
        tag.valid = 1
    entry.flags = entry.flags & _AWAITED | PRESENT
    gpu.counts.lines_placed += 1
    return True


@step
def expect(
    gpu: Record, core: Record, array: Records, entry: Record, line: int, sectors: int
) -> None:
    """These sectors of a line that has its place are being asked for."""
    if gpu.prefetcher.is_instant:
        entry.valid |= sectors
    entry.pending |= sectors & ~entry.valid
    _update(gpu, core, array, entry, line, True)


@step
def pin(core: Record, entry: Record, sectors: int, stream: int) -> None:
    """Call it before `expect`. A line that is pinned already stays with its first stream."""
    if not entry.unread:
        entry.owner = stream
        core.prefetcher.streams[stream].pinned += 1
        core.prefetcher.pinned += 1
    entry.unread |= sectors


@step
def unpin(gpu: Record, core: Record, array: Records, entry: Record, line: int, read: int) -> None:
    if entry.unread and not entry.unread & ~read:
        entry.unread = 0
        core.prefetcher.streams[entry.owner].pinned -= 1
        core.prefetcher.pinned -= 1
        core.prefetcher.stuck = 0
        _update(gpu, core, array, entry, line, False)
    entry.unread &= ~read


@step
def read(gpu: Record, core: Record, array: Records, held: Records, access: Record) -> Outcome:
    """MISS if the buffer cannot serve a load, and MERGED if `fill` will."""
    line, entry = access.line, held[access.line, core.number]
    if not entry.flags & PRESENT:
        return Outcome.MISS
    unpin(gpu, core, array, entry, line, access.sectors)
    absent, table = access.sectors & ~i64(entry.valid), core.mshrs
    if absent:
        is_full = table.lines == mshr.MAX_LINES or table.waiters == mshr.MAX_WAITERS
        if absent & ~i64(entry.pending) or is_full or not gpu.prefetcher.loads_wait:
            return Outcome.MISS
        key = line | _OWN_MSHR
        index = mshr.find(table, key) if entry.flags & _AWAITED else mshr.allocate(table, key)
        mshr.wait(table, index, access.ticket)
        entry.flags |= _AWAITED
        gpu.counts.late_hits += 1
    gpu.counts.lines_read += not entry.flags & READ
    entry.flags |= READ
    _update(gpu, core, array, entry, line, True)
    return Outcome.MERGED if absent else Outcome.HIT


@step
def fill(
    gpu: Record,
    core: Record,
    array: Records,
    entry: Record,
    line: int,
    sectors: int,
    steps: Records,
) -> None:
    """The loads that waited go on, even if the line has lost its place since."""
    entry.valid |= sectors & entry.pending
    entry.pending &= ~sectors
    if entry.flags & PRESENT and gpu.prefetcher.keeps_awaited:
        _update(gpu, core, array, entry, line, False)
        core.prefetcher.stuck = 0
    if entry.flags & _AWAITED and not entry.pending:
        entry.flags &= ~_AWAITED
        index = mshr.find(core.mshrs, line | _OWN_MSHR)
        waiter = mshr.release(core.mshrs, index)
        while waiter != NONE:
            warps.complete(gpu, core, waiter, steps)
            waiter = mshr.release(core.mshrs, index)
        core.l1_blocked = False


@step
def write(gpu: Record, array: Records, held: Records, updated: int, line: int) -> None:
    """Keep the buffers coherent with a write, which goes on to L2 as well.

    The copy in core `updated` takes the new bytes if it has arrived. Every other copy is dropped,
    though a pinned one keeps its place until its own core lets go of it.
    """
    for core in range(held.shape[1]):
        entry = held[line, core]
        if entry.flags & PRESENT and (entry.pending or core != updated):
            entry.valid = entry.pending = 0
            if not entry.unread:
                entry.flags &= ~PRESENT
                if gpu.buffer.sets:
                    tag = _own_tag(gpu, array, core, line)
                    tag.valid = tag.pending = 0
