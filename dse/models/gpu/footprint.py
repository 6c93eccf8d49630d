"""The lines that the prefetch table makes a block fetch."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from dse.models.gpu.analyser.rows import Row, Shape
from dse.models.simt.ptx.operations import LINE

_BLOCKS_AT_ONCE = 1 << 14


def typical_lines(row: Row, grid: Shape, limit: int) -> range:
    """Those of the block in the middle of the grid. As in the controller, a row that is one
    element, or wider than `limit`, has none."""
    first, last = row.span((grid[0] // 2, grid[1] // 2, grid[2] // 2))
    if not 0 < last - first <= limit:
        return range(0)
    return range(first // LINE, (last + row.element_size - 1) // LINE + 1)


@lru_cache(maxsize=1024)
def largest_footprint(table: Sequence[Row], grid: Shape, limit: int) -> int:
    """The most bytes, in whole lines, that any block needs in the buffer."""
    if not table:
        return 0
    base, size, minimum, maximum = (
        np.array(column) for column in zip(*(vars(row).values() for row in table), strict=True)
    )
    most, blocks = 0, math.prod(grid)
    for start in range(0, blocks, _BLOCKS_AT_ONCE):
        numbers = np.arange(start, min(start + _BLOCKS_AT_ONCE, blocks))
        where = np.stack([*np.unravel_index(numbers, grid), np.ones_like(numbers)], axis=1)
        low, high = base + size * (where @ minimum.T), base + size * (where @ maximum.T)
        first, sent = low // LINE, (low < high) & (high - low <= limit)
        end = np.where(sent, (high + size - 1) // LINE + 1, first)
        # With both kinds of end sorted, a range can overlap only the one before it.
        first, end = np.sort(first), np.sort(end)
        first[:, 1:] = np.maximum(first[:, 1:], end[:, :-1])
        most = max(most, int((end - first).sum(axis=1).max()))
    return most * LINE
