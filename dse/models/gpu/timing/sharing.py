"""How much of a sampled block's data other blocks have brought into L2 already.

Blocks run in the order of their numbers, so those whose data L2 holds at one time form a box in the
grid. Each block in it adds only the part of its footprint that its neighbours lack.
"""

from collections.abc import Sequence

import numpy as np

from dse.models.simt.execution import Footprint, Shape

_BOXES = 64  # sizes that are tried


def _footprints_in_box(footprint: Footprint, blocks: float, grid: Shape) -> float:
    """The data of that many consecutive blocks, as a multiple of one's."""
    multiple = 1.0
    for size, fresh in zip(grid, footprint.fresh, strict=True):
        side = min(blocks, size)
        multiple, blocks = multiple * (1 + (side - 1) * fresh), blocks / side
    return multiple


def shares(
    footprints: Sequence[Footprint], grid: Shape, concurrent: int, capacity: float, *, is_warm: bool
) -> list[float]:
    """For each, the share of a lone block's misses that are still misses among the others."""

    def held(blocks: float) -> float:
        sizes: dict[object, float] = {}
        for each in footprints:
            size = min(each.size * _footprints_in_box(each, blocks, grid), each.buffer.size)
            sizes[each.buffer] = max(sizes.get(each.buffer, 0), size)
        return sum(sizes.values())

    blocks = float(np.prod(grid))
    if held(blocks) <= capacity:
        box = blocks
    else:  # blocks that run together go through their data in step, so they share it in any case
        boxes = np.geomspace(min(concurrent, blocks), blocks, _BOXES).tolist()
        box = max((each for each in boxes if held(each) <= capacity), default=boxes[0])
    fits, result = min(capacity / max(held(box), 1), 1), []
    for each in footprints:
        multiple = _footprints_in_box(each, box, grid)
        # What passes the buffer's size is used again in no order, and hits if it happens to fit.
        again = max(1 - each.buffer.size / (each.size * multiple), 0)
        stays = box == blocks and fits == 1 and (is_warm or each.writes)
        result.append(0.0 if stays else multiple / box * (1 - again * fits))
    return result
