"""A core's data, constant and instruction caches, which all reserve a line when they miss."""

from enum import IntEnum

from dse.models.gpu.timing import crossbar, warps
from dse.models.gpu.timing.crossbar import Purpose
from dse.models.gpu.timing.records import Index
from dse.models.jit import Record, Records, count_bits, inlined, lowest_bit, step
from dse.models.memory import controller, tags
from dse.models.memory.sentinels import NONE

_WHOLE = 1  # the mask of a line that has no sectors


class Outcome(IntEnum):
    HIT = 0
    MISS = 1
    MERGED = 2  # with a miss that is under way
    BLOCKED = 3  # no way, MSHR or room in the port; try again


@inlined
def locate(cache: Record, core: Record, line: int, sectors: int) -> tuple[int, int]:
    """The cache's own number for the line that holds these sectors, and its set's first tag."""
    key = (4 * line + lowest_bit(sectors)) >> lowest_bit(cache.sectors)
    index = key
    if cache.index == Index.MIXED:
        index += crossbar.mixed(crossbar.divided(key, cache.sets)[0])
    elif cache.index == Index.HASH:  # Fermi's, from Nugteren et al., HPCA 2014
        index ^= (key >> 6 & 7) | (key >> 7 & 8) | (key >> 8 & 16)
    return key, core.tags_at + cache.offset + crossbar.divided(index, cache.sets)[1] * cache.ways


@step
def read(
    gpu: Record, cache: Record, core: Record, array: Records, line: int, sectors: int, waiter: int
) -> Outcome:
    """Look a line up. After MISS or MERGED, `fill` will complete `waiter`."""
    key, first = locate(cache, core, line, sectors)
    parts = sectors if cache.sectored else _WHOLE
    access = controller.plan(array, core.mshrs, first, cache.ways, key, parts, True, cache.merge)
    is_l1 = cache.mshrs > 0
    if access.tag == NONE:
        return Outcome.BLOCKED
    if access.missing and (
        core.outbox.flits >= gpu.crossbar_flits or (is_l1 and core.l1_lines >= cache.mshrs)
    ):
        return Outcome.BLOCKED
    if not controller.commit(array[access.tag], core.mshrs, access, key, True, waiter, gpu.now):
        return Outcome.HIT
    if not access.missing:
        return Outcome.MERGED
    core.l1_lines += is_l1
    wanted = ((1 << cache.sectors) - 1) << (key * cache.sectors & 3)
    wanted = access.missing if cache.sectored else wanted
    crossbar.request(gpu, core, line, wanted, Purpose.FILL.value, access.tag << 4 | access.missing)
    return Outcome.MISS


@inlined
def write(gpu: Record, core: Record, array: Records, line: int, sectors: int, whole: int) -> bool:
    """Whether L1 had the line. A sectored one keeps what is stored, and another drops the line."""
    key, first = locate(gpu.l1, core, line, sectors)
    index = tags.find(array, first, gpu.l1.ways, key)
    was_present = index != NONE and array[index].valid != 0
    if not gpu.l1.sectored:
        if was_present:
            array[index].valid = 0
        return bool(was_present)
    access = controller.plan(array, core.mshrs, first, gpu.l1.ways, key, sectors, False, 0)
    if access.tag != NONE:
        controller.commit(array[access.tag], core.mshrs, access, key, False, NONE, gpu.now)
        array[access.tag].valid |= whole
    return bool(was_present)


@step
def fill(gpu: Record, core: Record, array: Records, ticket: int, steps: Records) -> None:
    index = ticket >> 4
    tag = array[index]
    is_l1 = index - core.tags_at < gpu.constant.offset  # L1's tags come first
    core.l1_lines -= is_l1
    if is_l1 and gpu.l1.sectored:  # the banks take two sectors in a pass, and serve no warp then
        cycles = (count_bits(ticket & 15) + 1) // 2 * gpu.bank_interval
        core.pipe_at = max(core.pipe_at, gpu.now) + cycles
        gpu.counts.fill_cycles += cycles
    core.l1_blocked = False
    waiter = controller.fill(tag, core.mshrs, ticket & 15)
    while waiter != NONE:
        warps.complete(gpu, core, waiter, steps)
        waiter = controller.next_ticket(tag, core.mshrs)
