"""Where a near miss is easy: each value is the one that CUDA's or OpenCL's specification gives."""

import ctypes
import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

NAN, INF = math.nan, math.inf
INTEGERS = {
    "sizeof(WIDE) + sizeof(GIVEN)": 16,
    "width<long>()": 8,
    "sizeof(Wide)": 8,
    "labs(-5000000000LL * (big > 0))": 5_000_000_000,
    "lrint(6e9 * (big > 0))": 6_000_000_000,
    "lroundf(-8e9f * (big > 0))": -8_000_000_000,
    "__mul24(big, 2)": 6,
    "__mul24(big + 0xfffffc, 2)": -2,
    "__umul24(big, big)": 9,
    "__float2int_rn(nan)": 0,
    "__float2int_rz(big * 1e9f)": 2**31 - 1,
    "__float2uint_rd(-big)": 0,
    "__float2ll_rz(nan)": -(2**63),
}
ONLY_FOR_PTX = {"sizeof(size_t)": 8, "sizeof(void *)": 8, "(int)nan": 0, "__CUDA_ARCH__": 800}


def test_cuda_integers(either):
    wanted = INTEGERS | (ONLY_FOR_PTX if either.is_ptx else {})
    text = f"""#define WIDE long
        template <class T> __device__ int width() {{ return sizeof(T); }}
        template <class Wide> __global__ void k(long long *out, int big, float nan) {{
            {"".join(f"*out++ = {each};" for each in wanted)} }}"""
    module = either.source(text, "k.cu", defines={"GIVEN": "unsigned long"})
    module.launch("k<long>", 1, 1, (out := either.zeros(len(wanted), "i8"), 0x1000003, NAN))
    assert dict(zip(wanted, out.get().tolist(), strict=True)) == wanted


@pytest.mark.parametrize("compiler", ["nvidia", "clang"])
def test_the_architectures_macro_is_the_machines_even_where_compilers_lack_it(make_gpu, compiler):
    gpu = make_gpu(compiler, architecture=20)
    module = gpu.source("__global__ void k(int *out) { *out = __CUDA_ARCH__; }", "k.cu")
    module.launch("k", 1, 1, out := gpu.zeros(1, "i4"))
    assert out.get() == 200


def test_a_comment_does_not_change_the_code(ptx):
    for comment in ("", "// __expf(-*x) would be quicker"):
        text = f"__global__ void k(float *x) {{ *x = expf(-*x); {comment}\n }}"
        ptx.source(text, "k.cu").launch("k", 1, 1, ptx.zeros(1))
    plain, commented = ptx._device.launches
    assert plain.warp_instructions == commented.warp_instructions


@pytest.mark.parametrize("n", [1, 6, 32, 50, 96])
def test_a_barrier_does_not_wait_for_threads_that_have_returned(either, n):
    text = """__global__ void k(int *x, int n) {
        __shared__ int tile[96];
        int i = threadIdx.x;
        if (i >= n) return;
        for (int turn = 0; turn < 2; turn++) {
            tile[i] = x[i];
            __syncthreads();
            x[i] = tile[(i + 1) % n];
            __syncthreads();
        }
    }"""
    either.source(text, "k.cu").launch("k", 1, 96, (x := either.array(np.arange(96), "i4"), n))
    assert_array_equal(x.get(), [*np.roll(np.arange(n), -2), *range(n, 96)])


def test_printf_prints_as_the_c_library_does(either):
    form = "%lu %ld %zu %hhd %hx %-*d| %.*f %#o %5s %c %lld %e %a\n"
    values = [2**63 + 5, -(2**40), 7, 200, 0x12345, 4, 3, 2, 2.345, 8, b"ab", 65, 9, 1e30, 0.75]
    text = f"""__global__ void k(unsigned long u, long s) {{ printf("{form[:-1]}\\n",
        u, s, (size_t)7, 200, 0x12345, 4, 3, 2, 2.345, 8, "ab", 'A', 9LL, 1e30, 0.75f); }}"""
    either.source(text, "k.cu").launch("k", 1, 1, values[:2])
    kinds = {int: ctypes.c_long, float: ctypes.c_double, bytes: ctypes.c_char_p}
    wanted = ctypes.create_string_buffer(200)
    ctypes.CDLL(None).sprintf(wanted, form.encode(), *(kinds[type(v)](v) for v in values))
    assert either.output == wanted.value.decode()


def test_opencl_printf_takes_longs_strings_and_vectors(either):
    text = 'kernel void k(ulong u, int2 v) { printf("%lu %s %v2hld %.1f", u, "a", v, 1.5f); }'
    either.source(text).launch("k", 1, 1, (2**40, (3, -4)))
    assert either.output == f"{2**40} a 3,-4 1.5"


def test_opencl_edge_cases(either):
    wanted = {
        "length((float2)(3e30f, 4e30f) * one)": 5e30,
        "length((float2)(3e-30f, 4e-30f) * one)": 5e-30,
        "distance((float2)(3e30f, 0), (float2)(0, 4e30f) * one)": 5e30,
        "normalize((float2)(3e30f, 4e30f) * one).y": 0.8,
        "normalize((float2)(3e-30f, 4e-30f) * one).y": 0.8,
        "normalize((float2)(-INFINITY, 5) * one).x": -1,
        "normalize((float2)(0, 0) * one).x": 0,
        "normalize((float2)(NAN, 1) * one).y": NAN,
        "tanpi(0.5f * one)": INF,
        "tanpi(1.5f * one)": -INF,
        "tanpi(0.25f * one)": 1,
        "1 / tanpi(3 * one)": -INF,
        "sinpi(one)": 0,
        "sinpi(-1.25f * one)": 0.5**0.5,
        "cospi(2.5f * one)": 0,
        "powr(-one, 2.f)": NAN,
        "powr(0 * one, 0.f)": NAN,
        "powr(one, INFINITY)": NAN,
        "powr(4 * one, 1.5f)": 8,
        "rootn(-8 * one, 3)": -2,
        "native_exp(one) + half_log2(8 * one)": math.e + 3,
    }
    body = "".join(f"*out++ = {each};" for each in wanted)
    module = either.source(
        "inline float same(float x) { return x; }"
        f"kernel void k(global float *out, float one) {{ one = same(one); {body} }}"
    )
    module.launch("k", 1, 1, (out := either.zeros(len(wanted)), 1))
    for (call, right), got in zip(wanted.items(), out.get(), strict=True):
        assert_allclose(got, right, rtol=1e-5, err_msg=call)


def test_textures_follow_their_modes(either):
    text = """texture<float, 2> image;
        texture<unsigned char, 1, cudaReadModeNormalizedFloat> bytes;
        __global__ void k(const float *x, float y, float *out) {
            out[threadIdx.x] = tex2D(image, x[threadIdx.x], y) + tex1Dfetch(bytes, 1); }"""
    module, image = either.source(text, "k.cu"), either.array([[9] * 4, [0, 10, 20, 30]], "f4")
    module.bind_texture("bytes", either.array([0, 51], "u1"))
    for modes, x, y, wanted in [
        ({}, [-1, 1.9, 4], 1, [0, 10, 30]),
        ({"normalized": True}, [-0.3, 0.3, 1.3], 0.75, [0, 10, 30]),
        ({"normalized": True, "address": "wrap"}, [-0.3, 0.3, 1.3], 0.75, [20, 10, 10]),
        ({"normalized": True, "address": "mirror"}, [-0.3, 0.3, 1.3], 0.75, [10, 10, 20]),
        ({"address": "border"}, [-0.5, 3.5, 4], 1, [0, 30, 0]),
        ({"filter": "linear"}, [0.5, 1.25, 9], 1.5, [0, 7.5, 30]),
        ({"filter": "linear"}, [0.5, 1.25, 9], 1, [4.5, 8.25, 19.5]),
    ]:
        module.bind_texture("image", image, **modes)
        module.launch("k", 1, 3, (either.array(x, "f4"), y, out := either.zeros(3)))
        assert_allclose(out.get() - 0.2, wanted, atol=1e-5, err_msg=str(modes))
