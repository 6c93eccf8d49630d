"""The one interface between a core and whichever prefetcher it has.

A prefetcher may choose the core's next block (`admit`), sees each load (`loaded`), and has a turn
in each `cycle`. Whatever it asks for `arrive`s in the buffer, which can `serve` an access.
"""

from dse.models.gpu.timing import buffer, warps
from dse.models.gpu.timing.caches import Outcome
from dse.models.gpu.timing.prefetchers import blocks, next_line, paths, stride, wishes
from dse.models.gpu.timing.records import Kind, Scope
from dse.models.jit import Record, Records, inlined, step
from dse.models.memory import fifo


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
    """The block that the core is to start, or NONE if it has to wait."""
    if gpu.launch.prefetcher == Kind.BLOCKS:
        return blocks.admit(gpu, core, cores, array, held, requests, firsts)
    return int(gpu.launch.dispatched)


@inlined
def loaded(gpu: Record, core: Record, access: Record, is_new: bool) -> None:
    """`is_new`: it missed, or was the first to read a prefetched line."""
    if gpu.launch.prefetcher == Kind.NEXT_LINE:
        next_line.loaded(gpu, core, access, is_new)
    elif gpu.launch.prefetcher == Kind.STRIDE:
        stride.loaded(gpu, core, access, is_new)


@inlined
def cycle(
    gpu: Record,
    core: Record,
    slices: Records,
    controllers: Records,
    array: Records,
    held: Records,
    requests: Records,
    firsts: Records,
) -> None:
    if gpu.launch.prefetcher == Kind.BLOCKS:
        blocks.cycle(gpu, core, slices, array, held, requests, firsts)
    elif fifo.length(core.prefetcher.wishes):
        wishes.cycle(gpu, core, slices, array, held)
    if fifo.length(core.prefetcher.passing):
        paths.pass_l2(gpu, core, slices, controllers, array)


@step
def arrive(
    gpu: Record,
    core: Record,
    ticket: int,
    array: Records,
    held: Records,
    steps: Records,
    times: Records,
) -> None:
    line, sectors, stream = paths.contents(ticket)
    core.prefetcher.in_flight -= 1
    buffer.fill(gpu, core, array, held[line, core.number], line, sectors, steps)
    if gpu.prefetcher.holds_block:
        blocks.arrived(gpu, core, stream, times)


@step
def _is_anywhere(held: Records, access: Record) -> bool:
    found = False
    for core in range(held.shape[1]):
        found |= not access.sectors & ~held[access.line, core].valid
    return found


@step
def serve(
    gpu: Record, core: Record, array: Records, held: Records, requests: Records, access: Record
) -> Outcome:
    """MISS if the access is left to L1. Only the authors' buffer takes a store."""
    scope, line = gpu.prefetcher.scope, access.line
    if line >= gpu.data_lines or (access.writes and not gpu.prefetcher.absorbs_stores):
        return Outcome.MISS
    slot = core.warps[warps.warp_of(access.ticket)].block
    if scope == Scope.BLOCK and not blocks.covers(core, slot, line, requests):
        return Outcome.MISS
    if not access.writes:
        outcome = buffer.read(gpu, core, array, held, access)
    else:
        outcome = Outcome.MISS if access.sectors & ~held[line, core.number].valid else Outcome.HIT
    is_free = scope == Scope.BLOCK or (scope == Scope.ANY and _is_anywhere(held, access))
    if outcome == Outcome.MISS and is_free:
        outcome = Outcome.HIT
    gpu.counts.buffer_hits += outcome != Outcome.MISS and not access.writes
    return outcome
