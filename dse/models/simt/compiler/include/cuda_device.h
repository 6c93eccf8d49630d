/* What nvcc gives every file: qualifiers, vector types, thread ids and the device functions. */
#pragma once
#pragma clang system_header
#include "cuda_types.h"
#include "device.h"

#define __CUDACC__ 1
#define __NVCC__ 1
#define __CUDACC_VER_MAJOR__ 11
#define __CUDACC_VER_MINOR__ 7
#define __grid_constant__
#if __DSE_PTX
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#else
/* Only the limit is kept: the count of blocks is a hint to NVIDIA's register allocator. */
#define __launch_bounds__(threads, ...) __attribute__((launch_bounds(threads)))
#endif
#if __DSE_PTX && defined __CUDA_ARCH__
#undef __CUDA_ARCH__
#define __DSE_TIMES_TEN(n) n##0
#define __DSE_ARCH(n) __DSE_TIMES_TEN(n)
#define __CUDA_ARCH__ __DSE_ARCH(__DSE_PTX)
#endif
/* In a whole program, cudart.c keeps the variables of this section equal on the two sides. */
#ifdef __CUDA_ARCH__
#define __DSE_MIRRORED
#else
#define __DSE_MIRRORED __attribute__((section("dse_mirrored"), used))
#endif
#define __managed__ __device__ __DSE_MIRRORED
#define __DSE_DEVICE static inline __attribute__((device, always_inline, nodebug))

/* These are objects and not macros, because host code often names its own variables so. */
#define __DSE_AXIS(reg, axis) \
  __declspec(property(get = read_##axis)) unsigned axis; \
  __DSE_DEVICE unsigned read_##axis() { return __nvvm_read_ptx_sreg_##reg##_##axis(); }
#define __DSE_IDS(name, reg) \
  struct __dse_##name { \
    __DSE_AXIS(reg, x) __DSE_AXIS(reg, y) __DSE_AXIS(reg, z) \
    __DSE_BOTH operator uint3() const { return {read_x(), read_y(), read_z()}; } \
    __DSE_BOTH operator dim3() const { return {read_x(), read_y(), read_z()}; } \
  }; \
  extern const __device__ __attribute__((weak)) __dse_##name name;
__DSE_IDS(threadIdx, tid) __DSE_IDS(blockIdx, ctaid)
__DSE_IDS(blockDim, ntid) __DSE_IDS(gridDim, nctaid)
__device__ const int warpSize = __DSE_WARP_WIDTH;

/* The device's overloads must be declared before the C library's. */
#include "cuda_math.h"
#if __DSE_PTX
#include "cuda_ptx.h"
#else
#include "cuda_rv32.h"
#endif
#include "cuda_atomics.h"

extern "C" {
__device__ int printf(const char *, ...);
__device__ void *malloc(__SIZE_TYPE__);
__device__ void free(void *);
#if __DSE_PTX
__device__ void __assertfail(const char *, const char *, unsigned, const char *, __SIZE_TYPE__);
__DSE_DEVICE void __assert_fail(const char *claim, const char *file, unsigned line, const char *in) {
  __assertfail(claim, file, line, in, 1);
}
#else
__device__ __attribute__((noreturn)) void __assert_fail(const char *, const char *, int,
                                                        const char *);
#endif
}
__DSE_DEVICE void *memcpy(void *to, const void *from, __SIZE_TYPE__ n) {
  return __builtin_memcpy(to, from, n);
}
__DSE_DEVICE void *memset(void *to, int x, __SIZE_TYPE__ n) { return __builtin_memset(to, x, n); }
__DSE_DEVICE void __trap() { __builtin_trap(); }

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>
#include <time.h>

#if !__DSE_PTX
#define ulong __dse_ulong
#undef LONG_MAX
#undef LONG_MIN
#undef ULONG_MAX
#define LONG_MAX LLONG_MAX
#define LONG_MIN LLONG_MIN
#define ULONG_MAX ULLONG_MAX
#endif

#include "cuda_host.h"
