"""Next-line prefetching: a miss, or the first use of a prefetched line, asks for the next."""

from dse.models.gpu.timing.prefetchers import wishes
from dse.models.jit import Record, step


@step
def loaded(gpu: Record, core: Record, access: Record, is_new: bool) -> None:
    for distance in range(1, 1 + gpu.prefetcher.degree * is_new):
        wishes.add(gpu, core, access.line + distance, access.sectors)
