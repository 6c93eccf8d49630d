/* CUDA's complex numbers. */
#pragma once
#ifndef __CUDACC__
#include <math.h>
#include "cuda_types.h"
#endif

#define __DSE_COMPLEX(C, T, f, make) \
  typedef T##2 C; \
  static __DSE_BOTH C make(T x, T y) { return {x, y}; } \
  static __DSE_BOTH T cuCreal##f(C z) { return z.x; } \
  static __DSE_BOTH T cuCimag##f(C z) { return z.y; } \
  static __DSE_BOTH T cuCabs##f(C z) { return hypot(z.x, z.y); } \
  static __DSE_BOTH C cuConj##f(C z) { return {z.x, -z.y}; } \
  static __DSE_BOTH C cuCadd##f(C a, C b) { return {a.x + b.x, a.y + b.y}; } \
  static __DSE_BOTH C cuCsub##f(C a, C b) { return {a.x - b.x, a.y - b.y}; } \
  static __DSE_BOTH C cuCmul##f(C a, C b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; } \
  static __DSE_BOTH C cuCdiv##f(C a, C b) { \
    const C z = cuCmul##f(a, cuConj##f(b)); \
    const T norm = b.x * b.x + b.y * b.y; \
    return {z.x / norm, z.y / norm}; \
  }
__DSE_COMPLEX(cuFloatComplex, float, f, make_cuFloatComplex)
__DSE_COMPLEX(cuDoubleComplex, double, , make_cuDoubleComplex)
typedef cuFloatComplex cuComplex;
#define make_cuComplex make_cuFloatComplex
