"""Launches a row of Kernel Tuner's convolution tables: a 15 x 15 filter over 4096 x 4096."""

import numpy as np

SIDE, FILTER = 4096, 15


def run(gpu, source, **row):
    module = gpu.compile(source, defines=row | {"filter_height": FILTER, "filter_width": FILTER})
    block = row["block_size_x"], row["block_size_y"]
    tile = block[0] * row["tile_size_x"], block[1] * row["tile_size_y"]
    # Without shared memory, tiles that hang over the edge read past the input.
    image = gpu.zeros((SIDE + FILTER - 1 + 2 * tile[1], SIDE + FILTER - 1))
    weights = gpu.array(np.ones(FILTER * FILTER, np.float32))
    module.variable("d_filter")[: weights.size].set(weights)
    grid = [-(-SIDE // size) for size in tile]
    module.launch("convolution_kernel", grid, block, (gpu.zeros((SIDE, SIDE)), image, weights))
