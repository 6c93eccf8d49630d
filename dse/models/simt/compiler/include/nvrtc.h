/* What NVRTC lacks of nvcc and the C library. It reads this, and then a file's device code as
 * clang has preprocessed it, so macros need no definition here. */
#pragma once

#define __DSE_DEVICE static __device__ __forceinline__
#define __DSE_CONSTANT constexpr
#define __DSE_MIRRORED
#define __DSE_BOTH __device__ __forceinline__

typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t, intptr_t, ssize_t, __dse_long;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t, ushort;
typedef unsigned uint32_t, uint;
typedef unsigned long uint64_t, uintptr_t, ulong, __dse_ulong;

#define __builtin_inff() __int_as_float(0x7f800000)
#define __builtin_huge_valf() __builtin_inff()
#define __builtin_huge_val() (double)__builtin_inff()
#define __builtin_nanf(payload) __int_as_float(0x7fc00000)
#define __assert_fail(claim, ...) __assertfail(claim, __FILE__, __LINE__, __func__, 1)
#define __extension__

namespace std {
using ::int8_t, ::int16_t, ::int32_t, ::int64_t, ::uint8_t, ::uint16_t, ::uint32_t, ::uint64_t;
using ::size_t, ::ptrdiff_t, ::abs, ::fabs, ::sqrt, ::exp, ::log, ::pow, ::sin, ::cos, ::tan;
using ::tanh, ::floor, ::ceil, ::fmin, ::fmax, ::fma, ::erf, ::isnan, ::isinf;
template <class T> __device__ constexpr const T &min(const T &a, const T &b) { return b < a ? b : a; }
template <class T> __device__ constexpr const T &max(const T &a, const T &b) { return a < b ? b : a; }
}

/* The forms without a mask, which NVIDIA withdrew with Volta. */
#define __ballot(x) __ballot_sync(__activemask(), x)
#define __any(x) __any_sync(__activemask(), x)
#define __all(x) __all_sync(__activemask(), x)
#define __shfl(...) __shfl_sync(__activemask(), __VA_ARGS__)
#define __shfl_up(...) __shfl_up_sync(__activemask(), __VA_ARGS__)
#define __shfl_down(...) __shfl_down_sync(__activemask(), __VA_ARGS__)
#define __shfl_xor(...) __shfl_xor_sync(__activemask(), __VA_ARGS__)

#define tex1Dfetch __dse_tex1Dfetch
#define tex1D __dse_tex1D
#define tex2D __dse_tex2D
#define tex3D __dse_tex3D
#include "cuda_textures.h"
