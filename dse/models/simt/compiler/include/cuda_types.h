/* CUDA's qualifiers and vector types, which a program's C and C++ files may use too. */
#pragma once

#define CUDA_VERSION 11070
#define CUDART_VERSION 11070
#ifdef __CUDA__
#define __DSE_SPACE(name) __attribute__((name))
#else
#define __DSE_SPACE(name)
#endif
#define __host__ __DSE_SPACE(host)
#define __device__ __DSE_SPACE(device)
#define __global__ __DSE_SPACE(global)
#define __shared__ __DSE_SPACE(shared)
#if __DSE_PTX /* a static one is kept, for a host file to set */
#define __constant__ __DSE_SPACE(constant) __DSE_SPACE(used)
#else
#define __constant__ __DSE_SPACE(constant)
#endif
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(n) __attribute__((aligned(n)))
#define __DSE_BOTH inline __host__ __device__ __attribute__((always_inline, nodebug))

#if __DSE_PTX
typedef long __dse_long;
typedef unsigned long __dse_ulong;
#else
/* A user's `long` has 64 bits, as on the machines that CUDA is written for: see dialect.py. */
typedef long long __dse_long;
typedef unsigned long long __dse_ulong;
#endif

#define __DSE_VECTORS(name, T) \
  typedef struct name##1 { T x; } name##1; \
  typedef struct __align__(2 * sizeof(T)) name##2 { T x, y; } name##2; \
  typedef struct name##3 { T x, y, z; } name##3; \
  typedef struct __align__(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; } name##4; \
  static __DSE_BOTH name##1 make_##name##1(T x) { return (name##1){x}; } \
  static __DSE_BOTH name##2 make_##name##2(T x, T y) { return (name##2){x, y}; } \
  static __DSE_BOTH name##3 make_##name##3(T x, T y, T z) { return (name##3){x, y, z}; } \
  static __DSE_BOTH name##4 make_##name##4(T x, T y, T z, T w) { return (name##4){x, y, z, w}; }
__DSE_VECTORS(char, signed char) __DSE_VECTORS(uchar, unsigned char)
__DSE_VECTORS(short, short) __DSE_VECTORS(ushort, unsigned short)
__DSE_VECTORS(int, int) __DSE_VECTORS(uint, unsigned)
__DSE_VECTORS(long, __dse_long) __DSE_VECTORS(ulong, __dse_ulong)
__DSE_VECTORS(longlong, long long) __DSE_VECTORS(ulonglong, unsigned long long)
__DSE_VECTORS(float, float) __DSE_VECTORS(double, double)

typedef struct dim3 {
  unsigned x, y, z;
#ifdef __cplusplus
  __DSE_BOTH constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  __DSE_BOTH constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  __DSE_BOTH constexpr operator uint3() const { return {x, y, z}; }
#endif
} dim3;

enum cudaTextureReadMode { cudaReadModeElementType, cudaReadModeNormalizedFloat };
enum cudaTextureFilterMode { cudaFilterModePoint, cudaFilterModeLinear };
enum cudaTextureAddressMode {
  cudaAddressModeWrap, cudaAddressModeClamp, cudaAddressModeMirror, cudaAddressModeBorder
};
#define cudaTextureType1D 1
#define cudaTextureType2D 2
#define cudaTextureType3D 3
enum cudaChannelFormatKind {
  cudaChannelFormatKindSigned, cudaChannelFormatKindUnsigned, cudaChannelFormatKindFloat,
  cudaChannelFormatKindNone
};
struct cudaChannelFormatDesc { int x, y, z, w; enum cudaChannelFormatKind f; };
typedef unsigned long long cudaTextureObject_t; /* the address of a __dse_texture */
