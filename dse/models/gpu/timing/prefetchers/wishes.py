"""The queue in which a prefetcher that follows the loads puts the lines that it would like."""

from dse.models.gpu.timing import buffer
from dse.models.gpu.timing.prefetchers import paths
from dse.models.jit import Record, Records, step
from dse.models.memory import fifo


@step
def add(gpu: Record, core: Record, line: int, sectors: int) -> None:
    """A full queue drops its oldest, which is the most likely to be too late."""
    queue = core.prefetcher.wishes
    if 0 <= line < gpu.data_lines:
        queue.popped += fifo.length(queue) == len(queue.ring)
        wish = fifo.push(queue)
        wish.line, wish.sectors = line, sectors if gpu.prefetcher.sectored else paths.WHOLE_LINE


@step
def cycle(gpu: Record, core: Record, slices: Records, array: Records, held: Records) -> None:
    """Ask for the oldest, unless the core has it already or the buffer has no way for it."""
    queue = core.prefetcher.wishes
    wish = fifo.head(queue)
    if not paths.is_open(gpu, core, slices, wish.line):
        return
    queue.popped += 1
    entry = held[wish.line, core.number]
    wanted = buffer.lacks(gpu, core, array, entry, wish.line, wish.sectors)
    if wanted and buffer.make_room(gpu, core, array, held, wish.line):
        buffer.expect(gpu, core, array, entry, wish.line, wanted)
        paths.send(gpu, core, slices, wish.line, wanted, 0)
