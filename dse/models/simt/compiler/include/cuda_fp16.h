/* CUDA's half precision: instructions where PTX has them, and otherwise by way of float. */
#pragma once
#ifndef __CUDACC__
#include <math.h>
#include "cuda_types.h"
#endif

#if __DSE_PTX && defined __CUDA_ARCH__
static __DSE_BOTH unsigned short __dse_half_of(float x) {
  unsigned short bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  return bits;
}
static __DSE_BOTH float __dse_half_value(unsigned short bits) {
  float x;
  asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
  return x;
}
#else
static __DSE_BOTH unsigned short __dse_half_of(float x) {
  return __builtin_bit_cast(unsigned short, (_Float16)x);
}
static __DSE_BOTH float __dse_half_value(unsigned short bits) {
  return __builtin_bit_cast(_Float16, bits);
}
#endif

/* clang's types are those that a host file's arrays are checked against. */
#ifdef __CUDACC_RTC__
#define __DSE_STORED unsigned short
#else
#define __DSE_STORED _Float16
#endif
#define _H __half
#define _H2 __half2
#define __DSE_NAMED(before, after) before##half##after
#define __DSE_PAIRED(before, after) before##half2##after
#define __DSE_HALVES __halves2half2
#define __DSE_KIND "f16"
#define __DSE_SINCE 53
#include "cuda_halves.h"

typedef __half half;
typedef __half2 half2;
