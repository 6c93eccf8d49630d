"""The slices of a sectored, write-back L2."""

from dse.models.gpu.timing import crossbar
from dse.models.gpu.timing.channels import (
    FAR,
    LEAD,
    MISS_QUEUE,
    TAG_SHIFT,
    fill_ticket,
    is_first,
    to_dram,
)
from dse.models.gpu.timing.crossbar import CHUNK_LINES, dealt, divided
from dse.models.gpu.timing.records import ONE
from dse.models.jit import Record, Records, count_bits, i64, inlined, step
from dse.models.memory import controller as cache
from dse.models.memory import fifo, tags
from dse.models.memory.sentinels import NEVER, NONE
from dse.models.simt.ptx.operations import LINE, LOCAL_LINE, SECTOR

_TAG_QUEUE = 60  # sectors waiting at the tags, beyond which a slice takes no request
_REPLY_QUEUE = 64  # flits, on top of the crossbar's own buffer
_COPY = 1 << 40  # in a tag's line: the other partition's copy of it
_HOME_LINES = 32  # partitions take turns every 4 KiB


@step
def can_accept(gpu: Record, part: Record) -> bool:
    """A slice takes a request a cycle, while its tags are not backed up."""
    while part.unripe < part.delayed.pushed:
        packet = fifo.at(part.delayed, part.unripe)
        if packet.at > gpu.now:
            break
        part.ripe_sectors += count_bits(packet.sectors)
        part.unripe += 1
    return bool(part.accepted_at < gpu.now and part.ripe_sectors <= _TAG_QUEUE)


@step
def accept(gpu: Record, part: Record) -> Record:
    part.accepted_at = gpu.now
    packet = fifo.push(part.delayed)
    packet.at = gpu.now + gpu.l2_latency
    return packet


@step
def first_tag(gpu: Record, part: Record, line: int) -> int:
    own = divided(line // CHUNK_LINES, gpu.channels * gpu.slices_per_channel)[0]
    index = dealt(gpu, own * CHUNK_LINES + line % CHUNK_LINES, gpu.l2.sets)[0]
    return int(part.tags_at + index * gpu.l2.ways)


@step
def _from_home(
    gpu: Record, controller: Record, array: Records, first: int, line: int, sectors: int
) -> int:
    """The partition that a line belongs to is asked for it. Gives the sectors that it lacks."""
    index = tags.find(array, first, gpu.l2.ways, line)
    if index == NONE:
        index = tags.victim(array, first, gpu.l2.ways)
        if index == NONE:
            return sectors
        if array[index].dirty:
            to_dram(gpu, controller, array[index].line, i64(array[index].dirty), NONE)
        tags.claim(array[index], line, gpu.now)
    tag = array[index]
    lacked = sectors & ~i64(tag.valid)
    tag.valid, tag.stamp = tag.valid | sectors, gpu.now
    return lacked


@step
def _write(
    gpu: Record, controller: Record, array: Records, first: int, tag: Record, packet: Record
) -> None:
    """It allocates without a fetch: a sector is readable once it has been written whole."""
    line, sectors = i64(packet.line), i64(packet.sectors)
    if gpu.is_sample and line < LOCAL_LINE:  # too short to fill L2, so it writes back at once
        new = sectors & ~i64(tag.valid)
        if new and is_first(gpu, line, True):
            to_dram(gpu, controller, line, new, NONE)
        tag.valid |= sectors
    else:
        tag.dirty |= sectors
        tag.valid |= packet.whole
    copy = tags.find(array, first, gpu.l2.ways, line | _COPY) if gpu.partitions > 1 else NONE
    if copy != NONE:
        array[copy].valid = 0


@step
def _look_up(gpu: Record, part: Record, controller: Record, array: Records, packet: Record) -> bool:
    """Serve a request from L2, or start its miss. False if it has to wait for a fill."""
    line, sectors = i64(packet.line), i64(packet.sectors)
    first, reads = first_tag(gpu, part, line), packet.reads != 0
    side = crossbar.mixed(line // _HOME_LINES) + crossbar.core_of(packet.reply)
    is_far = gpu.partitions > 1 and not packet.writes and side & 1 != 0
    key = line | _COPY * is_far
    access = cache.plan(array, part.mshrs, first, gpu.l2.ways, key, sectors, reads, gpu.l2.merge)
    fetched = count_bits(access.missing) if reads else 0
    if access.tag == NONE or part.awaited_sectors + fetched > gpu.l2.mshrs:
        return False
    tag = array[access.tag]
    if tag.dirty and not access.is_present:
        to_dram(gpu, controller, tag.line, i64(tag.dirty), NONE)
    is_held = fetched > 0 and gpu.is_sample != 0 and not is_first(gpu, line, False)
    if is_held and not is_far:
        cache.commit(tag, part.mshrs, access, key, False, NONE, gpu.now)
        tag.valid |= access.missing
        access, fetched = cache.Access(access.tag, True, access.absent & ~access.missing, 0), 0
    if not cache.commit(tag, part.mshrs, access, key, reads, packet.reply, gpu.now):
        crossbar.answer(gpu, part.outbox, packet.reply)
    missing = access.missing
    if packet.writes:
        _write(gpu, controller, array, first, tag, packet)
    if fetched:
        part.awaited_sectors += fetched
        ticket = fill_ticket(access.tag, missing) | FAR * is_far
        missing = _from_home(gpu, controller, array, first, line, missing) if is_far else missing
        missing *= not is_held
        if missing:
            to_dram(gpu, controller, line, missing, ticket)
        else:
            fill = fifo.push(part.fills[1])
            fill.at, fill.ticket = gpu.now + gpu.far_latency, ticket
    gpu.counts.l2_accesses += count_bits(sectors)
    gpu.counts.l2_misses += count_bits(missing)
    return True


@step
def _pass_through(gpu: Record, part: Record, controller: Record, packet: Record) -> bool:
    """With no L2, a read waits for DRAM and a write is posted to it."""
    line, sectors = int(packet.line) + 0, int(packet.sectors) + 0
    if packet.reads:
        if part.awaited_sectors >= gpu.l2.mshrs:
            return False
        part.awaited_sectors += 1
        to_dram(gpu, controller, line, sectors, packet.reply)
    else:
        crossbar.answer(gpu, part.outbox, packet.reply)
    if packet.writes:
        to_dram(gpu, controller, line, sectors, NONE)
    return True


@step
def _fill(gpu: Record, part: Record, array: Records, ticket: int) -> None:
    part.blocked = False
    if not gpu.l2.sets:
        part.awaited_sectors -= 1
        crossbar.answer(gpu, part.outbox, ticket)
        return
    tag, sectors = array[ticket >> TAG_SHIFT], ticket & 15
    part.awaited_sectors -= count_bits(sectors)
    reply = cache.fill(tag, part.mshrs, sectors)
    while reply != NONE:
        crossbar.answer(gpu, part.outbox, reply)
        reply = cache.next_ticket(tag, part.mshrs)


@step
def _occupy(gpu: Record, part: Record, sectors: int, load: int) -> None:
    """A slice is busy with a request, and in a sample also with the other cores' like it."""
    now = gpu.now * ONE
    part.free_at = max(part.free_at, now) + sectors * gpu.sector_time
    if gpu.is_sample:
        part.loaded_at = max(part.loaded_at, now) + sectors * gpu.sector_time * load // ONE
        lead = LEAD * (LINE // SECTOR) // gpu.slices_per_channel * gpu.sector_time
        part.free_at = max(part.free_at, part.loaded_at - lead * gpu.load // ONE)


@inlined
def run_slice(gpu: Record, part: Record, controller: Record, array: Records) -> None:
    """One cycle: a fill from DRAM, a look at the tags, and a request from the crossbar."""
    now = gpu.now
    for side in range(gpu.partitions):
        fills = part.fills[side]
        if fifo.length(fills) and fifo.head(fills).at <= now:
            _fill(gpu, part, array, fifo.head(fills).ticket)
            fills.popped += 1
    if fifo.length(part.delayed) and not part.blocked:
        packet = fifo.head(part.delayed)
        backed_up = part.outbox.flits >= gpu.crossbar_flits + _REPLY_QUEUE
        if (
            max(packet.at, part.free_at // ONE) <= now
            and not backed_up
            and controller.bursts < MISS_QUEUE
        ):
            if gpu.l2.sets:
                part.blocked = not _look_up(gpu, part, controller, array, packet)
            else:
                part.blocked = not _pass_through(gpu, part, controller, packet)
            if not part.blocked:
                sectors = count_bits(packet.sectors)
                _occupy(gpu, part, sectors, gpu.store_load if packet.writes else gpu.load)
                gpu.channel_is_busy[part.channel] |= controller.bursts > 0
                if part.unripe > part.delayed.popped:
                    part.ripe_sectors -= sectors
                part.delayed.popped += 1
                part.unripe = max(part.unripe, part.delayed.popped)
    if crossbar.has_arrived(part.inbox, now) and can_accept(gpu, part):
        old, new = crossbar.take(part.inbox), accept(gpu, part)
        new.reply, new.line, new.sectors, new.whole = old.reply, old.line, old.sectors, old.whole
        new.reads, new.writes = old.reads, old.writes


@inlined
def due(gpu: Record, part: Record) -> int:
    """The first cycle in which a slice may have work, unless more comes."""
    if part.outbox.flits:
        return i64(gpu.now)
    first = i64(fifo.head(part.inbox.queue).at) if part.inbox.flits else NEVER
    if fifo.length(part.delayed) and not part.blocked:
        first = min(first, max(fifo.head(part.delayed).at, part.free_at // ONE))
    for side in range(gpu.partitions):
        if fifo.length(part.fills[side]):
            first = min(first, fifo.head(part.fills[side]).at)
    return first
