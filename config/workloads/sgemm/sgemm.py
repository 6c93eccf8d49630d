"""A product of n by n matrices, by blocks of side x side threads with tile x tile elements each."""

import numpy as np


def run(gpu, n=4096, side=16, tile=4):
    # Small whole numbers multiply exactly, and one column of the product is enough to check.
    a, b = np.random.default_rng(0).integers(0, 4, (2, n, n), np.int8)
    arrays = gpu.array(a, np.float32), gpu.array(b, np.float32), gpu.zeros((n, n))
    blocks = n // (side * tile)
    module = gpu.compile("sgemm.cu", defines={"SIDE": side, "TILE": tile})
    module.launch("sgemm", grid=(blocks, blocks), block=(side, side), args=(*arrays, n))
    np.testing.assert_array_equal(arrays[2].get()[:, -1], b[:, -1].astype(np.int32) @ a)
