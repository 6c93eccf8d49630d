"""How a prefetch's request gets to memory. Its reply always comes back over the crossbar."""

from dse.models.gpu.timing import channels, crossbar, partition
from dse.models.gpu.timing.crossbar import Purpose
from dse.models.gpu.timing.records import MAX_STREAMS, SPARE_TAGS, Path
from dse.models.jit import Record, Records, count_bits, i64, step
from dse.models.memory import controller as cache
from dse.models.memory import fifo, tags
from dse.models.memory.sentinels import NONE

WHOLE_LINE = 15


@step
def contents(ticket: int) -> tuple[int, int, int]:
    """A request's line, sectors and stream."""
    return ticket // MAX_STREAMS >> 4, ticket // MAX_STREAMS & WHOLE_LINE, ticket % MAX_STREAMS


@step
def is_open(gpu: Record, core: Record, slices: Records, line: int) -> bool:
    """Whether a request can go now. On the crossbar it yields to the core's own."""
    fitted, own = gpu.prefetcher, core.prefetcher
    if 0 < fitted.in_flight <= own.in_flight:
        return False
    if fitted.path == Path.CROSSBAR:
        return not core.outbox.flits
    if fitted.path == Path.DRAM:
        return fifo.length(own.passing) < len(own.passing.ring)
    return partition.can_accept(gpu, slices[crossbar.slice_of(gpu, line)])


@step
def send(gpu: Record, core: Record, slices: Records, line: int, sectors: int, stream: int) -> None:
    """A short request is one burst in DRAM, and a reply with no data."""
    fitted, purpose = gpu.prefetcher, Purpose.PREFETCH.value
    ticket, moved = (line << 4 | sectors) * MAX_STREAMS + stream, sectors
    reply = crossbar.reply_word(core.number, purpose, 0 if fitted.is_short else sectors, ticket)
    if fitted.is_short:
        moved = sectors & -sectors
    core.prefetcher.in_flight += 1
    gpu.counts.prefetch_requests += 1
    if fitted.path == Path.CROSSBAR:
        crossbar.request(gpu, core, line, moved, purpose, ticket).reply = reply
        return
    if fitted.path == Path.DRAM:
        packet = fifo.push(core.prefetcher.passing)
        packet.at = gpu.now + gpu.l2_latency
    else:  # straight into its slice, ahead of the crossbar's
        number = crossbar.slice_of(gpu, line)
        gpu.slice_due[number] = gpu.now
        packet = partition.accept(gpu, slices[number])
    packet.reply, packet.line, packet.sectors = reply, line, moved
    packet.reads, packet.writes = True, False
    gpu.launch.unfinished += 1


@step
def pass_l2(
    gpu: Record, core: Record, slices: Records, controllers: Records, array: Records
) -> None:
    """Hand DRAM the oldest request that skips L2's sets. It waits in a spare tag of its slice."""
    packet = fifo.head(core.prefetcher.passing)
    line, sectors = i64(packet.line), i64(packet.sectors)
    number = crossbar.slice_of(gpu, line)
    part = slices[number]
    controller = controllers[part.channel]
    if packet.at > gpu.now or controller.bursts >= channels.MISS_QUEUE:
        return
    index = tags.victim(array, gpu.prefetcher.spare_at + number * SPARE_TAGS, SPARE_TAGS)
    if index == NONE:
        return
    access = cache.Access(index, False, sectors, sectors)
    cache.commit(array[index], part.mshrs, access, line, True, packet.reply, gpu.now)
    part.awaited_sectors += count_bits(sectors)
    channels.to_dram(gpu, controller, line, sectors, channels.fill_ticket(index, sectors))
    gpu.channel_is_busy[part.channel] = True
    core.prefetcher.passing.popped += 1
