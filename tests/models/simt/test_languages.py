"""What kernels may use, each checked against NumPy for each instruction set and compiler."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

from dse.errors import InputError
from dse.models.simt.compiler import frontend, opencl_builtins
from dse.models.simt.target import Target
from dse.models.toolchain import clang

RNG = np.random.default_rng(0)


def test_cuda_program_with_host_code(either):
    gpu, module = either, either.compile("features.cu")

    for name, dtype, n in (("reduce<float, 64>", "f4", 64), ("reduce<int,8>", "i4", 8)):
        values, out = RNG.integers(0, 99, (3, n)).astype(dtype), gpu.zeros(3, dtype)
        module.launch(name, 3, n, (gpu.array(values), out))
        assert_array_equal(out.get(), values.sum(axis=1))

    values = gpu.array(np.arange(-20, 30, dtype=np.int16))
    module.launch("reverse", 1, 50, values, shared=100)
    assert_array_equal(values.get(), np.arange(29, -21, -1))

    x = RNG.integers(0, 500, 120).astype(np.int32)
    outs = gpu.zeros(8, "i4"), gpu.zeros(1, "i4"), gpu.zeros(1, "f4"), gpu.zeros(1, "u8")
    module.launch("atomics", 3, 40, (gpu.array(x), *outs))
    assert_array_equal(outs[0].get(), np.bincount(x & 7))
    assert [out.get().item() for out in outs[1:]] == [x.max(), x.sum(), int(x.sum()) << 28]
    assert module.variable("ticket").get() == 127

    bodies = np.zeros(6, module.dtype("structures", "bodies"))
    bodies["at"]["y"], bodies["mass"] = 2, 0.1
    bodies, view = gpu.array(bodies), {"data": gpu.array(np.arange(12, dtype="i4")), "stride": 2}
    module.set("weights", [1, 2, 3, 4])
    module.launch("structures", 1, 6, (bodies, (1, 2, 3, 4), view))
    assert bodies.get()[5].tolist() == ((1, 4, 4), 0.1, -10)

    out, fibonacci = gpu.zeros(10, "i4"), [0, 1, 1, 2, 3, 5, 8, 13, 21, 34]
    module.launch("calls", 1, 10, out)
    wanted = [(fibonacci[i] if i % 3 else 2 * i) + (i * i >> i % 2) for i in range(10)]
    assert_array_equal(out.get(), wanted)

    width, outs = gpu.warp_width, (gpu.zeros(64, "i4"), gpu.zeros(64, "u4"))
    module.launch("exchange", 1, 64, outs)
    assert_array_equal(outs[0].get(), np.arange(64).reshape(-1, width).sum(1).repeat(width))
    assert_array_equal(outs[1].get(), (0xAAAA_AAAA & (1 << width) - 1) + 5)

    out = gpu.zeros(5)
    module.bind_texture("image", gpu.array([[0, 1, 2], [3, 4, 5]], "f4"))
    module.launch("sample", 1, 5, out)
    assert_array_equal(out.get(), [3, 3, 4, 5, 5])

    module.launch("after_main", 1, 1, out := gpu.zeros(1, "i4"))
    assert out.get() == 3

    module.launch("talk", 1, 2, 2)
    assert gpu.output == "0 of 2: 0.00 ok\n1 of 2: 0.25 ok\n"
    with pytest.raises(InputError, match=r"features.cu:\d+: .* fails the assertion n < 10"):
        module.launch("talk", 1, 1, 10)


def test_variables_are_there_before_a_template_is_instantiated(either):
    gpu = either
    module = gpu.source(
        "__device__ int pair[] = {3, 4};"
        " template <int N> __global__ void k(int *out) { *out = N * pair[0] + pair[1]; }",
        "kernel.cu",
    )
    module.variable("pair")[1:].set(5)
    module.launch("k<10>", 1, 1, out := gpu.zeros(1, "i4"))
    assert out.get() == 35


def test_cuda_numbers_have_their_usual_sizes(either):
    gpu = either
    module = gpu.source(
        """#include <cuComplex.h>
        #include <cuda_fp16.h>
        #include <math_constants.h>
        typedef unsigned long ulong;
        __global__ void k(long *wide, ulong seed, float *out) {
            wide[0] = seed * 6364136223846793005UL >> 33, wide[1] = (1L << 40) + sizeof(long int);
            cuComplex z = cuCdivf(make_cuComplex(3, 4), make_cuComplex(0, CUDART_PI_F));
            out[0] = cuCrealf(z), out[1] = cuCimagf(z);
        }""",
        "kernel.cu",
    )
    module.launch("k", 1, 1, (wide := gpu.zeros(2, "i8"), 7, out := gpu.zeros(2)))
    assert wide.get().tolist() == [7 * 6364136223846793005 % 2**64 >> 33, 2**40 + 8]
    assert_allclose(out.get().view("c8"), (3 + 4j) / (np.pi * 1j), rtol=1e-6)


def test_every_opencl_built_in_compiles(tmp_path):
    names = [*opencl_builtins._patterns(), "convert_uchar4_sat_rtp", "convert_float2_rtz"]
    (path := tmp_path / "all.cl").write_text(f'constant char names[] = "{" ".join(names)}";')
    (scratch := tmp_path / "scratch").mkdir()
    unit = frontend.preprocess(frontend.Source(path, "opencl"), Target(), scratch)
    assert clang(*unit.flags, "-fsyntax-only", path, cwd=tmp_path) == ""
    assert "normalize" in (scratch / "builtins.h").read_text()


def test_opencl_program(either):
    gpu, module = either, either.compile("features.cl")

    for block in (3, 2, 2), (1, 1, 1):
        z, y, x = np.indices((2, 6, 9))
        out = gpu.zeros(z.shape, "i4")
        module.launch("ids", np.array((9, 6, 2)) // block, block, out)
        (gx, gy, _), local = np.divmod([x, y, z], np.reshape(block, (3, 1, 1, 1)))
        wanted = np.tensordot([1, 10, 100], local, 1) + 1000 * gx + 10000 * gy + 300000
        assert_array_equal(out.get(), wanted)

    x = RNG.uniform(-3, 3, (20, 4)).astype(np.float32)
    out, small = gpu.zeros((20, 4)), gpu.zeros((20, 4), "u1")
    module.launch("vectors", 2, 10, (gpu.array(x), out, small, (2, 3)))
    wanted = np.where(x < 0, (x * x).sum(1, keepdims=True), x[:, ::-1] * [2, 3, 2, 3])
    assert_allclose(out.get(), wanted, rtol=1e-6)
    assert_array_equal(small.get(), np.rint(x * 100).clip(0, 255))

    x = RNG.integers(0, 9, (2, 48)).astype(np.int32)
    module.launch("scan", 2, 48, (out := gpu.array(x), gpu.local(192), gpu.array([10], "i4")))
    assert_array_equal(out.get(), x.cumsum(1) + np.tile([20, 30, 50, 70], 12))

    a, b = RNG.integers(1, 2**62, 16) * (-1) ** np.arange(16), RNG.integers(1, 2**40, 16)
    module.launch("wide", 1, 16, (gpu.array(a), gpu.array(b), out := gpu.zeros((16, 4), "i8")))
    high = [int(p) * int(q) >> 64 for p, q in zip(a, b, strict=True)]
    assert_array_equal(out.get().T, [a * b, np.sign(a) * (abs(a) // b), high, a >> (b & 63)])

    rows = RNG.integers(0, 99, (40, 9)).astype(np.int32)
    module.launch("sort_privately", 2, 20, out := gpu.array(rows))
    assert_array_equal(out.get(), np.sort(rows))

    module.launch("hand_over", 1, 64, (gpu.zeros(1, "i4"), out := gpu.zeros(1, "i4")))
    assert out.get() == 5


MATH = {
    **{name: getattr(np, name) for name in ["sqrt", "exp", "exp2", "expm1", "log", "log2"]},
    **{name: getattr(np, name) for name in ["log10", "log1p", "sin", "cos", "tan", "sinh"]},
    **{name: getattr(np, name) for name in ["cosh", "tanh", "asin", "acos", "atan", "asinh"]},
    **{name: getattr(np, name) for name in ["atanh", "cbrt", "floor", "ceil", "rint", "trunc"]},
    **{name: getattr(special, name) for name in ["erf", "erfc", "exp10"]},
    "lgamma": special.gammaln,
    "tgamma": special.gamma,
    "rsqrt": lambda x: x**-0.5,
    "round": lambda x: np.floor(x + 0.5),
    "logb": lambda x: np.floor(np.log2(x)),
}
MATH2 = {
    **{name: getattr(np, name) for name in ["pow", "atan2", "hypot", "fmod", "fmin", "copysign"]},
    "remainder": lambda x, y: x - y * np.rint(x / y),
}


def test_math_built_ins(either):
    calls = [f"{name}(x)" for name in MATH] + [f"{name}(x, y)" for name in MATH2]
    calls += ["acosh(1 + x)", "ldexp(x, 3)"]
    body = "".join(f"out[{n} * 32 + i] = {call};" for n, call in enumerate(calls))
    module = either.source(
        "".join(
            f"kernel void in_{c}(global {c} *in, global {c} *out) {{ int i = get_global_id(0);"
            f" {c} x = in[i], y = in[32 + i]; {body} }}"
            for c in ("float", "double")
        )
    )
    for name, dtype, tolerance in (("float", "f4", 1e-5), ("double", "f8", 1e-13)):
        given, out = (
            RNG.uniform(0.05, 0.95, (2, 32)).astype(dtype),
            either.zeros((len(calls), 32), dtype),
        )
        module.launch(f"in_{name}", 1, 32, (either.array(given), out))
        x, y = given.astype(float)
        wanted = [f(x) for f in MATH.values()] + [f(x, y) for f in MATH2.values()]
        for call, got, right in zip(
            calls, out.get(), [*wanted, np.acosh(1 + x), 8 * x], strict=True
        ):
            assert_allclose(got, right, rtol=tolerance, atol=tolerance / 100, err_msg=call)
