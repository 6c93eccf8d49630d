"""The way from a slice of L2 to its channel of DRAM, and back."""

from dse.models.gpu.parameters import MAX_SLICES
from dse.models.gpu.timing.crossbar import CHUNK_LINES, dealt, divided
from dse.models.gpu.timing.records import ONE
from dse.models.jit import Record, Records, count_bits, i64, inlined, step
from dse.models.memory import dram, fifo
from dse.models.memory.sentinels import NONE
from dse.models.simt.ptx.operations import CODE_LINE, LINE, LOCAL_LINE, SECTOR

MISS_QUEUE = 240  # bursts on their way to a channel's scheduler
FAR, TAG_SHIFT = 16, 5  # a fill's ticket has its sectors, then this bit, then its tag
_OTHER_BANK, _OTHER_ROWS = 5, 1 << 24  # from one core's requests to the next's
# Cores do not keep in step, so a sample's may get this many lines ahead of the others' traffic.
LEAD = 256
_IDLE_QUEUE = 64  # bursts; with fewer, a channel takes those of the other cores


@inlined
def fill_ticket(tag: int, sectors: int) -> int:
    return tag << TAG_SHIFT | sectors


@inlined
def _footprint_of(gpu: Record, line: int, writes: bool) -> int:
    for index in range(gpu.footprint_count if line < LOCAL_LINE else 0):
        footprint = gpu.footprints[index]
        if footprint.writes == writes and footprint.first <= line % gpu.data_lines < footprint.end:
            return index
    return NONE


@step
def to_dram(gpu: Record, controller: Record, line: int, sectors: int, ticket: int) -> None:
    """Send a read, or a write, which has no ticket, on its way to the channel.

    In a sample, the cores that are not simulated will echo it. If they also use the rest of its
    row, it is taken to follow the last such request.
    """
    own, chunk = dealt(gpu, divided(line // CHUNK_LINES, gpu.channels)[0], gpu.slices_per_channel)
    writes = ticket == NONE
    index = _footprint_of(gpu, line, writes)
    if index != NONE and gpu.footprints[index].is_swept:
        controller.swept[i64(writes), own] += count_bits(sectors)
        chunk = controller.swept[i64(writes), own] * SECTOR // (CHUNK_LINES * LINE)
        chunk += LOCAL_LINE * (1 + writes)
    bank, row = dealt(gpu, divided(chunk, gpu.chunks_per_row)[0], gpu.banks_per_slice)
    bursts = count_bits(sectors) * (divided(SECTOR - 1, gpu.burst_bytes)[0] + 1)
    if writes or gpu.packs:
        bursts = divided(SECTOR * count_bits(sectors) - 1, gpu.burst_bytes)[0] + 1
    miss = fifo.push(controller.misses)
    miss.at, miss.write, miss.bursts = gpu.now + gpu.dram_latency, writes, bursts
    miss.bank, miss.row = own + gpu.slices_per_channel * bank, row
    miss.ticket = NONE if writes else ticket * MAX_SLICES + own
    miss.others, controller.credit = divmod(controller.credit + gpu.load - ONE, ONE)
    controller.bursts += bursts
    gpu.counts.code_reads += bursts * (1 + miss.others) * (line >= CODE_LINE)


@step
def is_first(gpu: Record, line: int, writes: bool) -> bool:
    """Whether a sample's miss is one that no core outside the sample would have had before."""
    index = _footprint_of(gpu, line, writes)
    if index == NONE:
        return True
    footprint = gpu.footprints[index]
    footprint.credit = footprint.credit % ONE + footprint.share
    return bool(footprint.credit >= ONE)


@step
def _submit(controller: Record, clock: int) -> None:
    miss = fifo.head(controller.misses)
    writes = miss.write != 0
    dram.submit(controller.channel, miss.bank, miss.row, miss.bursts, writes, miss.ticket, clock)
    controller.bursts -= miss.bursts
    controller.misses.popped += 1
    if miss.others:
        echo = fifo.push(controller.echoes)
        echo.bank, echo.row, echo.bursts = miss.bank, miss.row, miss.bursts
        echo.write, echo.others = miss.write, miss.others


@step
def _echo(gpu: Record, controller: Record, clock: int) -> None:
    """Another core makes a request like one of the sample's, in another bank."""
    echo, banks = fifo.head(controller.echoes), gpu.banks_per_slice * gpu.slices_per_channel
    bank, row = (
        (echo.bank + echo.others * _OTHER_BANK) % banks,
        echo.row + echo.others * _OTHER_ROWS,
    )
    dram.submit(controller.channel, bank, row, echo.bursts, echo.write != 0, NONE, clock)
    echo.others -= 1
    controller.echoes.popped += echo.others == 0


@inlined
def run_channel(gpu: Record, controller: Record, slices: Records) -> bool:
    """Bring a channel up to this cycle, and give it the misses that have reached it.

    False once it has nothing left to do.
    """
    channel, clock = controller.channel, int(gpu.now * gpu.dram_ratio)
    while channel.due <= clock:
        ticket = dram.serve(channel, clock)
        if ticket != NONE:
            number, ticket = controller.first_slice + ticket % MAX_SLICES, ticket // MAX_SLICES
            is_far = gpu.l2.sets > 0 and ticket & FAR != 0
            fill = fifo.push(slices[number].fills[i64(is_far)])
            fill.at = int(channel.done_at / gpu.dram_ratio) + 2 + gpu.far_latency * is_far
            fill.ticket = ticket
            gpu.slice_due[number] = min(gpu.slice_due[number], fill.at)
    while dram.has_room(channel):
        behind = fifo.length(controller.echoes)
        if controller.bursts and fifo.head(controller.misses).at <= gpu.now and behind < LEAD:
            _submit(controller, clock + 1)
        elif behind >= LEAD or (behind and channel.queued < _IDLE_QUEUE):
            _echo(gpu, controller, clock + 1)
        else:
            break
    return bool(controller.bursts or channel.queued)
