"""How much of a sampled block's data is in L2 already, from other blocks or from earlier launches.

Blocks run in the order of their numbers, so those whose data L2 holds at one time form a box in the
grid. Each block in it adds only the part of its footprint that its neighbours lack.
"""

import math
from collections.abc import Iterable, Mapping

import numpy as np

from dse.models.gpu.parameters import GpuParameters
from dse.models.simt.execution import Buffer, Footprint, Launch, Shape

_BOXES = 64  # sizes that are tried
_ALONG = np.linspace(0, 1, 33)  # places in a buffer


def _multiple(footprint: Footprint, blocks: float, grid: Shape) -> float:
    """The data of that many consecutive blocks, as a multiple of one's."""
    multiple = 1.0
    for size, fresh in zip(grid, footprint.fresh, strict=True):
        side = min(blocks, size)
        multiple, blocks = multiple * (1 + (side - 1) * fresh), blocks / side
    return multiple


def touched(launch: Launch, blocks: float) -> dict[Buffer, float]:
    """The bytes of each buffer. Without a sample, the arguments are taken to be used whole."""
    if not launch.sample:
        return {each.buffer: each.buffer.size for each in launch.arguments if each.buffer}
    sizes: dict[Buffer, float] = {}
    for each in launch.sample.footprints:
        size = min(each.size * _multiple(each, blocks, launch.grid), each.extent)
        sizes[each.buffer] = max(sizes.get(each.buffer, 0), size)
    return sizes


class History:
    """The buffers that have passed through L2, the latest last."""

    def __init__(self) -> None:
        self.sizes: dict[Buffer, float] = {}
        self.launches = 0

    def use(self, sizes: Iterable[tuple[Buffer, float]]) -> None:
        for buffer, size in sizes:
            self.sizes[buffer] = max(self.sizes.pop(buffer, 0), size)

    def kept(self, buffer: Buffer, needed: Mapping[Buffer, float], room: float) -> float:
        """The share of it that LRU still has, as a launch goes through all of its data."""
        if buffer not in self.sizes:
            return 0.0
        later = list(self.sizes)[list(self.sizes).index(buffer) :]
        since = sum(self.sizes[each] for each in later if each not in needed)
        rest = sum(self.sizes[each] for each in later if each in needed)
        return float(np.mean(since + rest * (1 - _ALONG) + sum(needed.values()) * _ALONG <= room))


def shares(point: GpuParameters, launch: Launch, concurrent: int, history: History) -> list[float]:
    """For each footprint, the share of a lone block's misses that are misses among the others."""
    assert launch.sample
    # With two partitions, half of what one core reads is held twice, and all that many read.
    room, shared_room = (
        point.l2_size / n for n in ((1 + point.l2_partitions) / 2, point.l2_partitions)
    )
    needed = touched(launch, launch.blocks)
    total, box = sum(needed.values()), float(launch.blocks)
    if total > room:  # blocks that run together go in step, so they share their data in any case
        boxes = np.geomspace(min(concurrent, box), box, _BOXES).tolist()
        fitting = (each for each in boxes if sum(touched(launch, each).values()) <= shared_room)
        box = max(fitting, default=boxes[0])
    fits = min(room / max(sum(touched(launch, box).values()), 1), 1)
    result = []
    for each in launch.sample.footprints:
        multiple = _multiple(each, box, launch.grid)
        covered = each.size * multiple / each.extent  # over 1, it is used again within the box
        first_uses = min(each.extent / (each.size * multiple * launch.blocks / box), 1)
        if each.is_scattered:  # a line hits if it happened to be used while L2 could keep it
            missed = max(math.exp(-covered) if box < launch.blocks else 0, 1 - fits, first_uses)
        else:
            missed = 1 - max(1 - 1 / covered, 0) * fits
        if not each.writes:
            missed -= min(first_uses, missed) * history.kept(each.buffer, needed, room)
        elif total <= room or not history.launches:  # what is written last stays, for the next
            missed *= max(1 - room / total, 0)
        result.append(multiple / box * missed)
    return result
