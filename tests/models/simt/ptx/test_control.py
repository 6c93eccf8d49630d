"""Calls, barriers and locks, and that the model of ptxas leaves results alone."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from dse.errors import InputError
from dse.models.simt.ptx import streams

KERNELS = """
__device__ __noinline__ int walk(int n, int depth) {
  volatile int kept[2] = {n, depth};
  return n < 2 ? n + depth : walk(n - 1, depth + 1) * 3 + walk(n - 2, depth) + kept[n & 1];
}
struct Shape { __device__ virtual int area(int x) const = 0; };
struct Square : Shape { __device__ int area(int x) const override { return x * x; } };
struct Line : Shape { __device__ int area(int x) const override { return -x; } };
__device__ __noinline__ int area_of(const Shape *shape, int x) { return shape->area(x); }
__global__ void calls(int *x) {
  Square square; Line line;
  const Shape *own = threadIdx.x % 3 ? (const Shape *)&square : &line;
  x[threadIdx.x] = walk(threadIdx.x % 9, 0) + area_of(own, threadIdx.x);
}
__global__ void locks(int *x) {
  while (atomicCAS(x, 0, 1)) {}
  ((volatile int *)x)[1] += threadIdx.x;
  __threadfence();
  atomicExch(x, 0);
}
__global__ void relay(int *x) {  // the second warp fills a buffer, and the first empties it
  __shared__ int buffer[32];
  int lane = threadIdx.x % 32, sum = 0;
  for (int turn = 1; turn <= 5; turn++)
    if (threadIdx.x >= 32) {
      buffer[lane] = turn * lane;
      asm volatile("bar.arrive 1, 64;" ::: "memory");
      asm volatile("bar.sync 2, 64;" ::: "memory");
    } else {
      asm volatile("bar.sync 1, 64;" ::: "memory");
      sum += buffer[31 - lane];
      asm volatile("bar.arrive 2, 64;" ::: "memory");
    }
  if (threadIdx.x < 32) x[lane] = sum;
}
__global__ void apart(int *x) {
  if (threadIdx.x < 32) asm volatile("bar.sync 1;"); else asm volatile("bar.sync 2;");
}
__global__ void reshaped(int *x) {
  __shared__ int table[256];
  for (int i = threadIdx.x; i < 256; i += blockDim.x) table[i] = x[i];
  __syncthreads();
  volatile int start = threadIdx.x % 2 * 4;
  int sum = 0, before = 1;
  for (int turn = 0; turn < x[0]; turn++)
    for (int k = 0; k < 96; k++) {
      int value = table[start * 4 + k] + x[k + turn];
      sum += value * before + (sum >> 3) % 7;
      before = value;
    }
  __syncthreads();
  if (sum & 1) x[threadIdx.x] = sum; else x[threadIdx.x] = table[threadIdx.x];
}
"""


def walk(n, depth):
    if n < 2:
        return n + depth
    return walk(n - 1, depth + 1) * 3 + walk(n - 2, depth) + (depth if n & 1 else n)


def launched(gpu, kernel, threads, values=None):
    x = gpu.zeros(64, "i4") if values is None else gpu.array(values, "i4")
    gpu.source(KERNELS, "k.cu").launch(kernel, 1, threads, (x,))
    return x.get()


def test_functions_recurse_and_are_called_through_pointers(ptx):
    expected = [walk(n % 9, 0) + (n * n if n % 3 else -n) for n in range(64)]
    assert_array_equal(launched(ptx, "calls", 64), expected)


def test_only_independent_threads_can_wait_for_each_others_locks(make_gpu):
    assert launched(make_gpu("clang"), "locks", 64)[1] == sum(range(64))
    in_step = make_gpu("clang", limit=10**5, independent_threads=False)
    with pytest.raises(InputError, match="a warp runs in step"):
        launched(in_step, "locks", 64)


def test_named_barriers_pass_data_between_warps(ptx):
    assert_array_equal(launched(ptx, "relay", 64)[:32], 15 * np.arange(32)[::-1])
    with pytest.raises(InputError, match=r"k\.cu:\d+: .* waits for ever"):
        launched(ptx, "apart", 64)


@pytest.mark.parametrize("compiler", ["nvidia", "clang"])
def test_assembling_changes_the_instructions_and_not_the_result(make_gpu, compiler):
    values, results, counts = [3, *np.random.default_rng(0).integers(0, 9, 255)], [], []
    for assembled in (False, True):
        gpu = make_gpu(compiler, assembled=assembled)
        results.append(launched(gpu, "reshaped", 64, values))
        gpu._device.finish()
        counts.append(streams.load(gpu._device.folder).launches[0].issues)
    assert_array_equal(*results)
    assert counts[0] != counts[1]
