"""What each compiler tells of a kernel, and PTX files."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from dse.errors import InputError
from dse.models.simt.compiler import build, nvidia
from dse.models.simt.compiler.frontend import SUFFIXES, Source

# It keeps N sums at once.
SUMS = """KERNEL void k(GLOBAL float *x, int n) {
    float sums[N] = {0};
    for (int i = 0; i < n; i++)
#pragma unroll N
        for (int j = 0; j < N; j++) sums[j] = sums[j] * x[i] + x[n + j];
    if (n > 1)
#pragma unroll
        for (int j = 0; j < N; j++) x[j] = sums[j];
}"""
QUALIFIERS = {"k.cu": ("__global__", ""), "k.cl": ("kernel", "global")}


@pytest.fixture
def compiled(tmp_path):
    def compile_(gpu, name, text, *options, **defines):
        (path := tmp_path / name).write_text(text)
        macros = tuple((name, str(value)) for name, value in defines.items())
        source = Source(path, SUFFIXES[path.suffix], macros, (), options)
        return build.compile_source(source, gpu._device.target, lambda _, fill: filled(fill))

    def filled(fill):
        (folder := tmp_path / str(len(list(tmp_path.iterdir())))).mkdir()
        fill(folder)
        return folder

    return compile_


@pytest.mark.parametrize("name", QUALIFIERS)
def test_registers_and_spills_follow_the_values_that_are_live(make_gpu, compiled, name):
    gpu, words = make_gpu("nvidia"), dict(zip(("KERNEL", "GLOBAL"), QUALIFIERS[name], strict=True))
    free, limited = (
        compiled(gpu, name, SUMS, *options, N=64, **words).program
        for options in ((), ("-maxrregcount", "32"))
    )
    assert free.kernels[0].registers > 64 and free.kernels[0].spill_stores == 0
    assert limited.kernels[0].registers == 32 and limited.kernels[0].spill_stores >= 4 * 32
    assert "ptxas" in free.module.compiler


def test_without_the_wheels_clang_stands_in_and_says_so(make_gpu, compiled, monkeypatch):
    monkeypatch.setattr(nvidia, "home", lambda: None)
    gpu = make_gpu("clang", compiler="auto")
    program = compiled(gpu, "k.cu", "__global__ void k() {}").program
    assert program.module.compiler == "clang; registers are estimated"
    assert program.kernels[0].registers == 0


def test_clang_takes_a_file_that_nvrtc_refuses(make_gpu, compiled):
    text = """#include <limits>
        __global__ void k(int *x) { *x = std::numeric_limits<int>::max(); }"""
    with pytest.raises(InputError, match=r"k.cu\(2\): error"):
        compiled(make_gpu("nvidia"), "k.cu", text)
    gpu = make_gpu("nvidia", compiler="auto")
    assert "as NVRTC refused it (k.cu(2)" in compiled(gpu, "k.cu", text).program.module.compiler
    gpu.source(text, "k.cu").launch("k", 1, 1, out := gpu.zeros(1, "i4"))
    assert out.get() == 2**31 - 1


def test_what_is_not_exported_is_found_by_its_name(ptx):
    text = """namespace { __device__ int scale = 2; __global__ void j(int *x) { *x *= scale++; } }
        static __constant__ int shift;
        static __global__ void k(int *x) { *x += shift; }"""
    module, x = ptx.source(text, "k.cu"), ptx.array([5], "i4")
    module.set("scale", 3)
    module.set("shift", 100)
    module.launch("j", 1, 1, x)
    module.launch("k", 1, 1, x)
    assert x.get() == 115


def test_a_ptx_file_runs(ptx, compiled):
    text = """namespace in { __global__ void twice(float *x, int n) {
        if (threadIdx.x < n) x[threadIdx.x] *= 2; } }"""
    made = (compiled(ptx, "k.cu", text).folder / build.PTX).read_text()
    module = ptx.source(made, "k.ptx")
    module.launch("twice", 1, 32, (x := ptx.array(np.arange(5), "f4"), 4))
    assert module.kernels == ["in::twice"]
    assert_array_equal(x.get(), [0, 2, 4, 6, 4])
    with pytest.raises(InputError, match=r"has no \.entry"):
        ptx.source("Not PTX", "k.ptx")
