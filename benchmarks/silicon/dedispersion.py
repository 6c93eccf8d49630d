"""Launches a row of Kernel Tuner's dedispersion table."""

import numpy as np

CHANNELS, SAMPLES, MEASURES, MOST_SHIFT = 1536, 25000, 2048, 650


def run(gpu, source, **row):
    frequencies = 1425 + 0.1953125 * np.arange(CHANNELS)
    shifts = 4148.808 * (frequencies**-2 - frequencies[-1] ** -2) / 0.00004096
    signal = gpu.zeros((CHANNELS, SAMPLES + MOST_SHIFT), np.uint8)
    arrays = signal, gpu.zeros((MEASURES, SAMPLES)), gpu.array(shifts, np.float32)
    block = row["block_size_x"], row["block_size_y"]
    grid = -(-SAMPLES // block[0]), -(-MEASURES // block[1])  # the surplus blocks leave at once
    gpu.compile(source, defines=row).launch("dedispersion_kernel", grid, block, arrays)
