/* What nvcc gives every file: qualifiers, vector types, thread ids and the device functions. */
#pragma once
#pragma clang system_header
#include "device.h"

#define __CUDACC__ 1
#define __NVCC__ 1
#define CUDA_VERSION 11070
#define CUDART_VERSION 11070
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((device))
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(n) __attribute__((aligned(n)))
#if __DSE_PTX
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#undef __CUDA_ARCH__
#define __DSE_TIMES_TEN(n) n##0
#define __DSE_ARCH(n) __DSE_TIMES_TEN(n)
#define __CUDA_ARCH__ __DSE_ARCH(__DSE_PTX)
typedef long __dse_long;
typedef unsigned long __dse_ulong;
#else
/* Only the limit is kept: the count of blocks is a hint to NVIDIA's register allocator. */
#define __launch_bounds__(threads, ...) __attribute__((launch_bounds(threads)))
/* A user's `long` has 64 bits, as on the machines that CUDA is written for: see dialect.py. */
typedef long long __dse_long;
typedef unsigned long long __dse_ulong;
#endif
#define __grid_constant__

#define __DSE_DEVICE static inline __attribute__((device, always_inline, nodebug))
#define __DSE_BOTH inline __attribute__((host, device, always_inline, nodebug))

#define __DSE_VECTORS(name, T) \
  struct name##1 { T x; }; \
  struct __align__(2 * sizeof(T)) name##2 { T x, y; }; \
  struct name##3 { T x, y, z; }; \
  struct __align__(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; }; \
  static __DSE_BOTH name##1 make_##name##1(T x) { return {x}; } \
  static __DSE_BOTH name##2 make_##name##2(T x, T y) { return {x, y}; } \
  static __DSE_BOTH name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
  static __DSE_BOTH name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
__DSE_VECTORS(char, signed char) __DSE_VECTORS(uchar, unsigned char)
__DSE_VECTORS(short, short) __DSE_VECTORS(ushort, unsigned short)
__DSE_VECTORS(int, int) __DSE_VECTORS(uint, unsigned)
__DSE_VECTORS(long, __dse_long) __DSE_VECTORS(ulong, __dse_ulong)
__DSE_VECTORS(longlong, long long) __DSE_VECTORS(ulonglong, unsigned long long)
__DSE_VECTORS(float, float) __DSE_VECTORS(double, double)

struct dim3 {
  unsigned x, y, z;
  __DSE_BOTH constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  __DSE_BOTH constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  __DSE_BOTH constexpr operator uint3() const { return {x, y, z}; }
};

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
__DSE_DEVICE void __assert_fail(const char *claim, const char *file, int line, const char *in) {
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

#include "cuda_textures.h"
#include "cuda_host.h"
