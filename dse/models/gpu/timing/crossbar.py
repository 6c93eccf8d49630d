"""The interconnect: a crossbar each way between cores and slices, with queues at both ends.

A port moves a flit a cycle. A packet whose destination is full blocks those behind it.
"""

from enum import IntEnum

from dse.models.jit import Record, count_bits, i64, inlined, lowest_bit, step, unsigned
from dse.models.memory import fifo
from dse.models.simt.ptx.operations import SECTOR

_HEADER_BYTES = 8
CHUNK_LINES = 2  # channels take turns every 256 bytes
_TICKET_BITS = 40
_PURPOSE_SHIFT, _SECTORS_SHIFT, _CORE_SHIFT = _TICKET_BITS, _TICKET_BITS + 2, _TICKET_BITS + 5


class Purpose(IntEnum):
    """What a core does with a reply, and so what its ticket is."""

    FILL = 0  # the index of a tag, and the sectors
    ACCESS = 1  # warps.ticket of a load or an atomic that went round L1
    STORE = 2  # the same
    PREFETCH = 3  # see prefetchers.paths


@step
def reply_word(core: int, purpose: int, sectors: int, ticket: int) -> int:
    """All that a reply needs, in one number that can wait in an MSHR or in DRAM."""
    size = count_bits(sectors) << _SECTORS_SHIFT
    return core << _CORE_SHIFT | size | purpose << _PURPOSE_SHIFT | ticket


@step
def purpose_and_ticket(reply: int) -> tuple[int, int]:
    return reply >> _PURPOSE_SHIFT & 3, reply & ((1 << _TICKET_BITS) - 1)


@step
def core_of(reply: int) -> int:
    return reply >> _CORE_SHIFT


@step
def mixed(number: int) -> int:
    """Knuth's multiplicative hash."""
    return number * 0x9E37_79B1 >> 16 & 0xFFFF


@inlined
def divided(number: int, divisor: int) -> tuple[int, int]:
    """The quotient and the remainder, without the work that negative numbers would take."""
    if not divisor & divisor - 1:
        return number >> lowest_bit(divisor), number & divisor - 1
    quotient = i64(unsigned(number) // unsigned(divisor))
    return quotient, number - quotient * divisor


@inlined
def dealt(gpu: Record, number: int, hands: int) -> tuple[int, int]:
    """Deal numbers out in turn. Gives who gets this one, and how many it had before."""
    turn, hand = divided(number, hands)
    return (divided(hand + mixed(turn), hands)[1] if gpu.hashes else hand), turn


@step
def slice_of(gpu: Record, line: int) -> int:
    channel, chunk = dealt(gpu, line // CHUNK_LINES, gpu.channels)
    return int(channel * gpu.slices_per_channel + dealt(gpu, chunk, gpu.slices_per_channel)[0])


@inlined
def _flits(gpu: Record, size: int) -> int:
    return 1 if size <= gpu.flit_bytes else divided(size - 1, gpu.flit_bytes)[0] + 1


@step
def request(
    gpu: Record, core: Record, line: int, sectors: int, purpose: int, ticket: int
) -> Record:
    """Queue a read at a core's port. `carry` makes it a write."""
    packet = fifo.push(core.outbox.queue)
    packet.reply = reply_word(core.number, purpose, sectors, ticket)
    packet.line, packet.sectors, packet.to = line, sectors, slice_of(gpu, line)
    packet.reads, packet.writes = True, False
    packet.flits = _flits(gpu, _HEADER_BYTES)
    core.outbox.flits += packet.flits
    gpu.launch.unfinished += 1
    return packet


@step
def carry(gpu: Record, core: Record, packet: Record, whole: int, reads: bool) -> None:
    flits = _flits(gpu, _HEADER_BYTES + SECTOR * count_bits(packet.sectors))
    core.outbox.flits += flits - packet.flits
    packet.flits, packet.whole, packet.reads, packet.writes = flits, whole, reads, True


@step
def answer(gpu: Record, port: Record, reply: int) -> None:
    """Queue a reply. Each sector is answered, or acknowledged, under a header of its own."""
    packet = fifo.push(port.queue)
    packet.reply, packet.to, packet.writes = reply, core_of(reply), False
    size = (reply >> _SECTORS_SHIFT & 7) * (_HEADER_BYTES + SECTOR)
    packet.flits = _flits(gpu, max(size, _HEADER_BYTES))
    port.flits += packet.flits


@step
def take(port: Record) -> Record:
    """Remove the oldest packet. It stays readable until the next push."""
    packet = fifo.head(port.queue)
    port.queue.popped += 1
    port.flits -= packet.flits
    return packet


@step
def has_arrived(port: Record, now: int) -> bool:
    return bool(port.flits and fifo.head(port.queue).at <= now)


@inlined
def transfer(gpu: Record, source: Record, destination: Record, now: int) -> bool:
    """Move some of the source's oldest packet, if the destination is free. True once all has gone.

    A write crosses whole. A reply crosses a flit at a time, so those of several slices interleave.
    """
    queued = fifo.length(destination.queue)
    full = destination.flits >= gpu.crossbar_flits + gpu.crossbar_latency  # some are on their way
    if destination.free_at > now or full or queued == len(destination.queue.ring):
        return False
    old = fifo.head(source.queue)
    flits = old.flits if old.writes else 1
    source.free_at = destination.free_at = now + flits
    source.sent += flits
    if source.sent < old.flits:
        return False
    source.sent = 0
    take(source)
    new = fifo.push(destination.queue)
    new.reply, new.line, new.flits = old.reply, old.line, old.flits
    new.sectors, new.whole, new.reads, new.writes = old.sectors, old.whole, old.reads, old.writes
    new.at = now + flits + gpu.crossbar_latency
    destination.flits += old.flits
    gpu.counts.flits += old.flits
    return True
