"""CUDA's other headers, against NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

RNG = np.random.default_rng(0)


def bfloat16(x):
    """The nearest, as a float32, by searching its two neighbours."""
    below = x.astype("f4").view("u4") & 0xFFFF_0000
    pair = np.stack([below, below + 0x1_0000]).view("f4")
    return np.take_along_axis(pair, abs(pair - x).argmin(0)[None], 0)[0]


def test_half_precision(either):
    gpu, module = either, either.compile("libraries.cu")
    x = (RNG.integers(-40, 40, 16) / 8).astype("f2")
    out, total = gpu.zeros(24, "f2"), gpu.zeros(2, "f2")
    module.launch("halves", 1, 8, (gpu.array(x), out, 3, total))
    neighbours = x[:8].reshape(-1, 2)[:, ::-1].ravel()
    assert_array_equal(out.get(), [*(2 * x + x * x), *np.maximum(x[:8] / 3, neighbours)])
    assert_array_equal(total.get(), [0, x[:8].sum() + 8])

    x = RNG.uniform(1, 9, 32).astype("f4")
    module.launch("brains", 1, 32, (gpu.array(x), out := gpu.zeros(32)))
    assert_allclose(out.get(), bfloat16(bfloat16(x) ** 2) + bfloat16(x), rtol=2**-7)
    assert not (out.get().view("u4") & 0xFFFF).any()


def test_reductions_and_scans_of_groups(either):
    x, out = RNG.integers(0, 99, (8, 4)), either.zeros((4, 8, 4), "i4")
    either.compile("libraries.cu").launch("groups", 1, 32, (either.array(x, "i4"), out))
    warps = x.reshape(-1, either.warp_width)
    odd = (warps % 2 * (warps % 2 * warps).sum(1, keepdims=True)).reshape(x.shape)
    wanted = x.sum(1, keepdims=True), x.max(1, keepdims=True), x.cumsum(1) - x, odd
    assert_array_equal(out.get(), np.broadcast_arrays(*wanted))


def test_asynchronous_copies(either):
    x, out = np.arange(128, dtype="f4"), either.zeros(128)
    either.compile("libraries.cu").launch("staged", 1, 32, (either.array(x), out))
    assert_array_equal(out.get(), (x * (x % 4 < 3))[::-1] + x[1:65].repeat(2))


PRODUCTS = [
    ("16, 16, 16, __half, float, __half", "f2", "f4"),
    ("32, 8, 16, __half, __half, __half", "f2", "f2"),
    ("8, 32, 16, __nv_bfloat16, float, __nv_bfloat16", "bfloat16", "f4"),
    ("32, 8, 16, signed char, int, signed char", "i1", "i4"),
    ("16, 16, 8, nvcuda::wmma::precision::tf32, float, float", "f4", "f4"),
    ("8, 8, 4, double, double, double", "f8", "f8"),
]


@pytest.fixture(scope="module")
def products(tmp_path_factory):
    path = tmp_path_factory.mktemp("products") / "products.cu"
    uses = "".join(f"(void)&product<{kinds}>;" for kinds, *_ in PRODUCTS)
    path.write_text(f'#include "libraries.cu"\nvoid use() {{ {uses} }}')
    return path


def test_tensor_cores_multiply_each_kind_of_tile(ptx, products):
    module = ptx.compile(products, include=".")
    for kinds, inputs, sums in PRODUCTS:
        m, n, k = map(int, kinds.split(",")[:3])
        a, b, c = (RNG.integers(-4, 5, shape) for shape in ((m, k), (n, k), (m, n)))
        given = (
            ptx.array(x.astype("f4").view("u4") >> 16, "u2")
            if inputs == "bfloat16"
            else ptx.array(x, inputs)
            for x in (a, b)
        )
        module.launch(f"product<{kinds}>", 1, 32, (*given, d := ptx.array(c, sums)))
        assert_array_equal(d.get(), a @ b.T + c, kinds)
