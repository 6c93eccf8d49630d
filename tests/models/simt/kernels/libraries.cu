// What today's kernels take from CUDA's other headers. Macros of these names must do no harm.
#define N 4
#define T 5
#define F 6
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
static_assert(N + T + F == 15);

namespace cg = cooperative_groups;

__global__ void halves(const __half *in, __half *out, __half scale, __half *total) {
  const int i = threadIdx.x;
  const __half2 pair = __ldg((const __half2 *)in + i);
  ((__half2 *)out)[i] = __hfma2(pair, __half2half2(scale), -pair) + pair * pair;
  out[2 * blockDim.x + i] = __hmax(in[i] / scale, __shfl_xor_sync(~0u, in[i], 1));
  __half sum = 0;
  sum += in[i], sum += 1.f;
  atomicAdd(total + 1, sum);
}

__global__ void brains(const float *in, float *out) {
  const __nv_bfloat16 x = __float2bfloat16(in[threadIdx.x]);
  out[threadIdx.x] = __bfloat162float(x * x + x);
}

__global__ void groups(const int *in, int *out) {
  const auto block = cg::this_thread_block();
  const auto tile = cg::tiled_partition<4>(block);
  const int i = block.thread_rank(), x = in[i];
  out[i] = cg::reduce(tile, x, cg::plus<int>());
  out[32 + i] = cg::reduce(tile, (double)x, cg::greater<double>());
  out[64 + i] = cg::exclusive_scan(tile, x);
  if (x % 2) out[96 + i] = cg::reduce(cg::coalesced_threads(), x, cg::plus<int>());
}

__global__ void staged(const float *in, float *out) {
  __shared__ __align__(16) float first[128], second[64];
  __pipeline_memcpy_async(first + 4 * threadIdx.x, in + 4 * threadIdx.x, 16, 4);
  __pipeline_commit();
  cg::memcpy_async(cg::this_thread_block(), second, in + 1, sizeof second);
  cg::wait(cg::this_thread_block());
  for (int i = threadIdx.x; i < 128; i += 32) out[i] = first[127 - i] + second[i / 2];
}

#if __CUDA_ARCH__ >= 800
#include <mma.h>
using namespace nvcuda::wmma;

// d = a * transposed(b) + d, for one tile.
template <int m, int n, int k, class In, class Sum, class Stored = In>
__global__ void product(const Stored *a, const Stored *b, Sum *d) {
  fragment<matrix_a, m, n, k, In, row_major> left;
  fragment<matrix_b, m, n, k, In, col_major> right;
  fragment<accumulator, m, n, k, Sum> sums;
  load_matrix_sync(left, a, k);
  load_matrix_sync(right, b, k);
  load_matrix_sync(sums, d, n, mem_row_major);
  mma_sync(sums, left, right, sums);
  store_matrix_sync(d, sums, n, mem_row_major);
}
#endif
