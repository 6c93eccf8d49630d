"""What goes wrong in a kernel or its launch is named, in the source's terms."""

import numpy as np
import pytest

from dse.errors import InputError
from dse.models.interface import Infeasible

FAULTY = """kernel void overrun(global int *values, int shift) {
    values[get_global_id(0) + shift] = 1;
}
kernel void overrun_locally(global int *values, int shift) {
    local int staged[8];
    staged[get_local_id(0) + shift] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    values[0] = staged[values[1]];
}
kernel void some_wait(global int *values, int n) {
    if (get_local_id(0) < n) barrier(CLK_LOCAL_MEM_FENCE);
    values[0] = 1;
}
kernel void stuck(volatile global int *values, int n) {
    while (values[0] != n) {}
}
kernel void unaligned(global char *values, int n) {
    *(global int *)(values + n) = 1;
}
kernel void scratch(local float *part, float2 scale) { part[0] = scale.x; }
"""


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    path = tmp_path_factory.mktemp("faulty") / "faulty.cl"
    path.write_text(FAULTY)
    return path


@pytest.mark.parametrize(
    ("kernel", "block", "n", "message"),
    [
        (
            "overrun",
            40,
            1,
            r"faulty.cl:2: in kernel overrun, thread \(39, 0, 0\) of block \(1, 0, 0\) writes 4"
            " bytes out of bounds, at byte 320 of buffer values, which has 320 bytes",
        ),
        ("overrun", 40, -1, r"thread \(0, 0, 0\) of block \(0, 0, 0\) .* at byte -4 of buffer"),
        ("overrun_locally", 8, 1, r"faulty.cl:6: .* at byte 32 of the shared array staged"),
        ("some_wait", 40, 3, r"faulty.cl:11: .* not all threads reach .* thread \(3, 0, 0\)"),
        ("some_wait", 40, 32, r"not all threads reach this barrier: thread \(32, 0, 0\)"),
        ("stuck", 1, 1, "faulty.cl:15: .* instruction limit of 100,000"),
        ("unaligned", 1, 2, "faulty.cl:18: .* not a multiple of 4"),
    ],
)
@pytest.mark.parametrize("target", ["rv32", "clang"])
def test_fault_names_its_place(make_gpu, faulty, target, kernel, block, n, message):
    if (target, kernel) == ("clang", "some_wait"):
        pytest.skip("NVIDIA's GPUs do not wait for threads that have returned")
    gpu = make_gpu(target, limit=100_000, warp_width=32)
    with pytest.raises(InputError, match=message):
        gpu.compile(faulty).launch(kernel, 2, block, (gpu.zeros(80, "i4"), n))


def test_launches_that_cannot_be_meant_are_refused(gpu, faulty):
    module, values = gpu.compile(faulty), gpu.zeros(8, "i4")
    for launch, message in [
        (("overun", 1, 1, (values, 0)), "no kernel overun; did you mean overrun"),
        (("overrun", 1, 1, (values,)), r"takes 2 arguments \(values, shift\)"),
        (("overrun", 1, 1, (np.zeros(8), 0)), "use gpu.array"),
        (("overrun", 1, 1, (gpu.zeros(8, "f8"), 0)), "points to int .* array of float64"),
        (("overrun", 1, 1, (values, 0.5)), "cannot hold 0.5"),
        (("overrun", 1, 1, (values, 2**31)), "cannot hold 2147483648"),
        (("overrun", 1, 1, (None, 0)), "null pointer"),
        (("overrun", 0, 1, (values, 0)), "a size in grid is 0"),
        (("overrun", 2.5, 1, (values, 0)), "whole number"),
        (("overrun", 1, (64, 32), (values, 0)), "1024 threads at most"),
        (("overrun", (2**30, 100), 32, (values, 0)), "instruction limit"),
        (("scratch", 1, 1, (values, (1, 2))), r"gpu.local\(BYTES\)"),
        (("scratch", 1, 1, (gpu.local(4), (1, 2, 3))), "of 2 values"),
    ]:
        with pytest.raises(InputError, match=message):
            module.launch(*launch)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("k.cl", "kernel void k() {\n oops = 1; }", "k.cl:2:2: error: use of undeclared .* 'oops'"),
        ("k.cl", "\nkernel void k(read_only image2d_t i) {}", "k.cl:2: images"),
        ("k.cl", "int f(int);\nkernel void k(global int *x) { *x = f(1); }", "f is used but not"),
        ("k.cu", '#include "mine.h"', "'mine.h' file not found"),
        ("k.cu", "int f() { return lost(); }\n__global__ void k() { oops(); }", "k.cu:2:.*'oops'"),
        ("k.cu", "__global__ void k(void **p) { *p = malloc(4); }", "malloc and free"),
        (
            "k.cu",
            "__global__ void j() {}\n__global__ void k() { j<<<1, 1>>>(); }",
            "k.cu:2: dynamic parallelism",
        ),
        ("k.c", "", "must end in .cu for CUDA, .cl for OpenCL, or .ptx"),
    ],
)
def test_what_cannot_be_compiled_is_named(either, name, text, message):
    with pytest.raises(InputError, match=message):
        either.source(text, name)


def test_ptx_is_refused_for_risc_v(gpu):
    with pytest.raises(InputError, match=r"k.cu:2: inline PTX"):
        gpu.source('__global__ void k() {\n asm volatile("trap;"); }', "k.cu")
    with pytest.raises(InputError, match="only the gpu model"):
        gpu.source(".entry k() { ret; }", "k.ptx")


def test_a_block_over_its_launch_bounds_is_infeasible(either):
    module = either.source("__global__ void __launch_bounds__(64, 2) k() {}", "k.cu")
    module.launch("k", 1, (8, 8))
    with pytest.raises(Infeasible, match=r"__launch_bounds__\(64\).* 72 threads"):
        module.launch("k", 1, (8, 9))


def test_too_much_static_shared_memory_is_infeasible(ptx):
    text = """__global__ void k(int *x) { __shared__ int a[N];
        a[x[0]] = 1; __syncthreads(); x[1] = a[x[2]]; }"""
    ptx.source(text, "k.cu", defines={"N": 12288})
    with pytest.raises(Infeasible, match="kernel k declares 49,156 bytes of shared memory"):
        ptx.source(text, "k.cu", defines={"N": 12289})
