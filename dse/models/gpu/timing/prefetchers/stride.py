"""Stride prefetching for each warp: a load that has moved twice by the same lines will again.

A warp's table has an entry for each of the loads that it ran last. The first transaction of a load
trains its entry, and every one asks for its own line, `prefetch_degree` strides on.
"""

from dse.models.gpu.timing import warps
from dse.models.gpu.timing.prefetchers import wishes
from dse.models.jit import Record, step


@step
def _entry(gpu: Record, core: Record, access: Record) -> Record:
    table = core.prefetcher.strides[warps.warp_of(access.ticket)]
    oldest = table[0]
    for index in range(len(table)):
        if table[index].used_at and table[index].code == access.code:
            return table[index]
        if table[index].used_at < oldest.used_at:
            oldest = table[index]
    oldest.code, oldest.line, oldest.stride = access.code, access.line, 0
    oldest.is_steady = oldest.is_under_way = False
    return oldest


@step
def loaded(gpu: Record, core: Record, access: Record, is_new: bool) -> None:
    """A load that stays in its line leaves the stride as it is, so short strides train it too."""
    entry = _entry(gpu, core, access)
    if not entry.is_under_way:
        moved = access.line - entry.line
        entry.is_steady = moved != 0 and moved == entry.stride
        entry.line, entry.stride = access.line, moved or entry.stride
    entry.used_at, entry.is_under_way = gpu.now, not access.is_last
    if entry.is_steady:
        wishes.add(gpu, core, access.line + gpu.prefetcher.degree * entry.stride, access.sectors)
