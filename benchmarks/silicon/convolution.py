"""Launches a row of Kernel Tuner's convolution tables: a square filter over 4096 x 4096."""

import numpy as np

SIDE = 4096


def run(gpu, source, **row):
    # Without those columns, the filter is the kernel's own 17 x 17. Only with that size are the
    # rows that did not compile exactly those with over 48 KiB of shared memory.
    module, size = gpu.compile(source, defines=row), row.get("filter_width", 17)
    block = row["block_size_x"], row["block_size_y"]
    tile = block[0] * row["tile_size_x"], block[1] * row["tile_size_y"]
    # Without shared memory, tiles that hang over the edge read past the input.
    image = gpu.zeros((SIDE + size - 1 + 2 * tile[1], SIDE + size - 1))
    weights = gpu.array(np.ones(size * size, np.float32))
    module.variable("d_filter")[: weights.size].set(weights)
    grid = [-(-SIDE // side) for side in tile]
    module.launch("convolution_kernel", grid, block, (gpu.zeros((SIDE, SIDE)), image, weights))
