/* CUDA's bfloat16: instructions where PTX has them, and otherwise by way of float. */
#pragma once
#ifndef __CUDACC__
#include <math.h>
#include "cuda_types.h"
#endif

static __DSE_BOTH unsigned short __dse_bfloat16_of(float x) {
#if __DSE_PTX >= 80 && defined __CUDA_ARCH__
  unsigned short bits;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  return bits;
#else
  const union { float x; unsigned bits; } as = {x};
  return x != x ? 0x7fff : (as.bits + 0x7fff + (as.bits >> 16 & 1)) >> 16;
#endif
}
static __DSE_BOTH float __dse_bfloat16_value(unsigned short bits) {
  const union { unsigned bits; float x; } as = {(unsigned)bits << 16};
  return as.x;
}

#define __DSE_STORED unsigned short
#define _H __nv_bfloat16
#define _H2 __nv_bfloat162
#define __DSE_NAMED(before, after) before##bfloat16##after
#define __DSE_PAIRED(before, after) before##bfloat162##after
#define __DSE_HALVES __halves2bfloat162
#define __DSE_KIND "bf16"
#define __DSE_SINCE 80
#include "cuda_halves.h"

typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
