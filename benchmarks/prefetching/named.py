"""Launches the kernels of those named programs that cannot run whole, or not at a small size."""

import numpy as np


def floats(gpu, size, margin=0):
    """With a margin on both sides, for a kernel that reads past its array's ends."""
    values = np.random.default_rng(size).uniform(1, 2, size + 2 * margin)
    return gpu.array(values, np.float32)[margin : margin + size]


def srad(gpu, source, n=256):
    module, arrays = gpu.compile(source), [floats(gpu, n * n, 1024) for _ in range(6)]
    shape = {"grid": (n // 16, n // 16), "block": (16, 16)}
    module.launch("srad_cuda_1", **shape, args=(*arrays, n, n, 0.1))
    module.launch("srad_cuda_2", **shape, args=(*arrays, n, n, 0.5, 0.1))


def lps(gpu, source, n=100, pitch=128, depth=20):
    module = gpu.compile(source, defines={"BLOCK_X": 32, "BLOCK_Y": 4})
    arrays = [floats(gpu, pitch * n * depth) for _ in range(2)]
    module.launch("GPU_laplace3d", grid=(4, 25), block=(32, 4), args=(n, n, depth, pitch, *arrays))


def neural(gpu, source, digits=2):
    module, sizes = gpu.compile(source), (29 * 29, 13 * 13 * 6, 1250, 100, 10)
    neurons = [floats(gpu, size * digits) for size in sizes]
    layers = zip(
        ("First", "Second", "Third", "Fourth"),
        (156, 7800, 125100, 1010),
        ((6, 13), (50, 5), (100, 1), (10, 1)),
        strict=True,
    )
    for n, (name, weights, (blocks, side)) in enumerate(layers):
        arrays = neurons[n], floats(gpu, weights), neurons[n + 1]
        module.launch(f"execute{name}Layer", grid=(blocks, digits), block=(side, side), args=arrays)


def walsh(gpu, source, log_n=17):
    module, data = gpu.compile(source), floats(gpu, 1 << log_n)
    for level in range(log_n, 11, -2):
        grid = (1 << log_n) // 1024, 1
        module.launch("fwtBatch2Kernel", grid=grid, block=256, args=(data, data, 1 << level - 2))
    shape = {"grid": 1 << log_n - 11, "block": 512, "shared": 8192}
    module.launch("fwtBatch1Kernel", **shape, args=(data, data, 11))


def histogram(gpu, source, blocks=120):
    module, count = gpu.compile(source), blocks * 64 * 15
    data = gpu.array(np.random.default_rng(0).integers(0, 256, 16 * count), np.uint8)
    partial, total = gpu.zeros(64 * blocks, np.uint32), gpu.zeros(64, np.uint32)
    module.launch("histogram64Kernel", grid=blocks, block=64, args=(partial, data, count))
    module.launch("mergeHistogram64Kernel", grid=64, block=256, args=(total, partial, blocks))


def matrix_add(gpu, source, n=512):
    arrays = [floats(gpu, n * n) for _ in range(3)]
    gpu.compile(source).launch("kernel", grid=(n // 16,) * 2, block=(16, 16), args=(*arrays, n))


def sobel(gpu, source, n=512):
    module = gpu.compile(source, defines={"QUANTUM_TYPE": "float", "MAXRGB": 255})
    arguments = floats(gpu, n * n), floats(gpu, n * n, 1024), n, n
    module.launch("sobel_gpu", grid=(n // 16,) * 2, block=(16, 16), args=arguments)


def run(gpu, program="", source=""):
    globals()[program](gpu, source)
