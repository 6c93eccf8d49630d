/* CUDA's mathematical functions and intrinsics. On RV32 the fast forms are the accurate ones. */
#pragma once

template <bool, class T> struct __dse_if {};
template <class T> struct __dse_if<true, T> { typedef T type; };
/* double, if one of the arguments is an integer: C++ has the same rule for <cmath>. */
template <class A, class B = A>
using __dse_mixed = typename __dse_if<
    __is_arithmetic(A) && __is_arithmetic(B) && (__is_integral(A) || !__is_same(A, B)),
    double>::type;

#define __DSE_MATH1(name, single, wide) \
  __DSE_DEVICE float name##f(float x) { return single; } \
  __DSE_DEVICE float name(float x) { return single; } \
  __DSE_DEVICE double name(double x) { return wide; } \
  template <class A> __DSE_DEVICE __dse_mixed<A> name(A x) { return name((double)x); }
#define __DSE_MATH2(name, single, wide) \
  __DSE_DEVICE float name##f(float x, float y) { return single; } \
  __DSE_DEVICE float name(float x, float y) { return single; } \
  __DSE_DEVICE double name(double x, double y) { return wide; } \
  template <class A, class B> __DSE_DEVICE __dse_mixed<A, B> name(A x, B y) { \
    return name((double)x, (double)y); \
  }

#define F(name) __DSE_MATH1(name, __builtin_##name##f(x), __builtin_##name(x))
F(sqrt) F(fabs) F(floor) F(ceil) F(trunc) F(rint) F(round)
F(exp) F(exp2) F(log) F(log2) F(log10) F(sin) F(cos)
#undef F
#if __DSE_PTX
#define __dse_rsqrtf __nvvm_rsqrt_approx_f
#endif
#define F(name) __DSE_MATH1(name, __dse_##name##f(x), __dse_##name(x))
__DSE_UNARY(F)
#undef F
#define F(name) __DSE_MATH2(name, __builtin_##name##f(x, y), __builtin_##name(x, y))
F(fmin) F(fmax) F(copysign) F(pow)
#undef F
#define F(name) __DSE_MATH2(name, __dse_##name##f(x, y), __dse_##name(x, y))
__DSE_BINARY(F)
#undef F
__DSE_MATH1(nearbyint, rint(x), rint(x))
__DSE_MATH1(rcbrt, 1 / cbrt(x), 1 / cbrt(x))
/* The angle is reduced before pi is brought in, so that whole and half turns are exact. */
template <class T> __DSE_DEVICE T __dse_sinpi(T x) {
  const T turn = remainder(x, (T)2), part = fmin(fabs(turn), 1 - fabs(turn));
  return part == 0 ? copysign((T)0, x) : copysign(sin(part * (T)3.141592653589793), turn);
}
template <class T> __DSE_DEVICE T __dse_cospi(T x) {
  return sin(((T)0.5 - fabs(remainder(x, (T)2))) * (T)3.141592653589793);
}
__DSE_MATH1(sinpi, __dse_sinpi(x), __dse_sinpi(x))
__DSE_MATH1(cospi, __dse_cospi(x), __dse_cospi(x))
__DSE_MATH1(normcdf, erfc(x * -0.70710678f) / 2, erfc(x * -0.7071067811865476) / 2)
__DSE_MATH2(fdim, x <= y ? 0 : x - y, x <= y ? 0 : x - y)
__DSE_MATH2(rhypot, 1 / hypot(x, y), 1 / hypot(x, y))
__DSE_DEVICE float pow(float x, int n) { return powf(x, n); }

#define F(T, f) \
  __DSE_DEVICE T fma##f(T x, T y, T z) { return __builtin_elementwise_fma(x, y, z); } \
  __DSE_DEVICE T ldexp##f(T x, int n) { return scalb(x, (T)n); } \
  __DSE_DEVICE T scalbn##f(T x, int n) { return scalb(x, (T)n); } \
  __DSE_DEVICE int ilogb##f(T x) { return logb(x); } \
  __DSE_DEVICE T frexp##f(T x, int *n) { \
    *n = x != 0 && __builtin_isfinite(x) ? logb(x) + 1 : 0; \
    return scalb(x, (T)-*n); \
  } \
  __DSE_DEVICE T modf##f(T x, T *whole) { \
    *whole = trunc(x); \
    return copysign(__builtin_isinf(x) ? 0 : x - trunc(x), x); \
  } \
  __DSE_DEVICE void sincos##f(T x, T *s, T *c) { *s = sin(x), *c = cos(x); } \
  __DSE_DEVICE void sincospi##f(T x, T *s, T *c) { *s = sinpi(x), *c = cospi(x); } \
  __DSE_DEVICE __dse_long lrint##f(T x) { return rint(x); } \
  __DSE_DEVICE __dse_long lround##f(T x) { return round(x); } \
  __DSE_DEVICE long long llrint##f(T x) { return rint(x); } \
  __DSE_DEVICE long long llround##f(T x) { return round(x); }
F(double, ) F(float, f) F(float, )
#undef F
#define F(T) \
  __DSE_DEVICE bool isnan(T x) { return __builtin_isnan(x); } \
  __DSE_DEVICE bool isinf(T x) { return __builtin_isinf(x); } \
  __DSE_DEVICE bool isfinite(T x) { return __builtin_isfinite(x); } \
  __DSE_DEVICE bool signbit(T x) { return __builtin_signbit(x); } \
  __DSE_DEVICE T abs(T x) { return fabs(x); } \
  static __DSE_BOTH T min(T x, T y) { return __builtin_elementwise_minnum(x, y); } \
  static __DSE_BOTH T max(T x, T y) { return __builtin_elementwise_maxnum(x, y); }
F(float) F(double)
#undef F
#define F(T, A, B) \
  static __DSE_BOTH T min(A x, B y) { return (T)y < (T)x ? y : x; } \
  static __DSE_BOTH T max(A x, B y) { return (T)x < (T)y ? y : x; }
#define G(T) \
  F(T, T, T) F(unsigned T, unsigned T, unsigned T) \
  F(unsigned T, T, unsigned T) F(unsigned T, unsigned T, T) \
  __DSE_DEVICE T abs(T x) { return x < 0 ? -x : x; }
G(int) G(long) G(long long) F(double, float, double) F(double, double, float)
#undef G
#undef F
__DSE_DEVICE __dse_long labs(__dse_long x) { return abs(x); }
__DSE_DEVICE long long llabs(long long x) { return abs(x); }
__DSE_DEVICE unsigned umin(unsigned x, unsigned y) { return min(x, y); }
__DSE_DEVICE unsigned umax(unsigned x, unsigned y) { return max(x, y); }

#if __DSE_PTX
__DSE_DEVICE float __log2f(float x) { return __nvvm_lg2_approx_f(x); }
__DSE_DEVICE float __logf(float x) { return __log2f(x) * 0.693147181f; }
__DSE_DEVICE float __log10f(float x) { return __log2f(x) * 0.301029996f; }
__DSE_DEVICE float __expf(float x) { return __nvvm_ex2_approx_f(x * 1.44269504f); }
__DSE_DEVICE float __exp10f(float x) { return __nvvm_ex2_approx_f(x * 3.32192809f); }
__DSE_DEVICE float __powf(float x, float y) { return __nvvm_ex2_approx_f(y * __log2f(x)); }
__DSE_DEVICE float __sinf(float x) { return __nvvm_sin_approx_f(x); }
__DSE_DEVICE float __cosf(float x) { return __nvvm_cos_approx_f(x); }
__DSE_DEVICE float __fdividef(float x, float y) { return __nvvm_div_approx_f(x, y); }
__DSE_DEVICE float __tanf(float x) { return __fdividef(__sinf(x), __cosf(x)); }
#else
#define F(name) __DSE_DEVICE float __##name(float x) { return name(x); }
F(expf) F(exp10f) F(logf) F(log2f) F(log10f) F(sinf) F(cosf) F(tanf)
#undef F
__DSE_DEVICE float __powf(float x, float y) { return powf(x, y); }
__DSE_DEVICE float __fdividef(float x, float y) { return x / y; }
#endif
__DSE_DEVICE void __sincosf(float x, float *s, float *c) { *s = __sinf(x), *c = __cosf(x); }
__DSE_DEVICE float fdividef(float x, float y) { return x / y; }
__DSE_DEVICE float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }
__DSE_DEVICE float __frsqrt_rn(float x) { return rsqrtf(x); }
__DSE_DEVICE float __fmaf_rn(float x, float y, float z) { return fmaf(x, y, z); }
__DSE_DEVICE double __fma_rn(double x, double y, double z) { return fma(x, y, z); }

/* These promise their own rounding, so they are never fused. */
#define G(T, name, op) \
  __DSE_DEVICE T name(T x, T y) { _Pragma("clang fp contract(off)") return x op y; }
#define F(T, p) \
  G(T, __##p##add_rn, +) G(T, __##p##sub_rn, -) G(T, __##p##mul_rn, *) G(T, __##p##div_rn, /) \
  __DSE_DEVICE T __##p##rcp_rn(T x) { return 1 / x; } \
  __DSE_DEVICE T __##p##sqrt_rn(T x) { return sqrt(x); }
F(float, f) F(double, d)
#undef F
#undef G

/* As PTX's cvt: it saturates, and gives NaN as 0 from a float to 32 bits, else as the top bit. */
template <class T, class From> __DSE_DEVICE T __dse_whole(From x) {
#if __DSE_PTX
  return x;
#else
  constexpr T top = (T)1 << (8 * sizeof(T) - 1), least = top < 0 ? top : 0, most = ~least;
  if (x != x) return sizeof(T) + sizeof(From) == 8 ? 0 : top;
  return x >= (From)most ? most : x <= (From)least ? least : (T)x;
#endif
}
#define G(from, name, T) \
  __DSE_DEVICE T __##from##2##name##_rz(from x) { return __dse_whole<T>(x); } \
  __DSE_DEVICE T __##from##2##name##_rn(from x) { return __dse_whole<T>(rint(x)); } \
  __DSE_DEVICE T __##from##2##name##_rd(from x) { return __dse_whole<T>(floor(x)); } \
  __DSE_DEVICE T __##from##2##name##_ru(from x) { return __dse_whole<T>(ceil(x)); } \
  __DSE_DEVICE from __##name##2##from##_rn(T x) { return x; }
#define F(from) \
  G(from, int, int) G(from, uint, unsigned) G(from, ll, long long) G(from, ull, unsigned long long)
F(float) F(double)
#undef F
#undef G
__DSE_DEVICE float __double2float_rn(double x) { return x; }

#define F(name, To, From) __DSE_DEVICE To name(From x) { return __builtin_bit_cast(To, x); }
F(__float_as_int, int, float) F(__int_as_float, float, int)
F(__float_as_uint, unsigned, float) F(__uint_as_float, float, unsigned)
F(__double_as_longlong, long long, double) F(__longlong_as_double, double, long long)
#undef F
__DSE_DEVICE int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
__DSE_DEVICE int __double2loint(double x) { return __double_as_longlong(x); }
__DSE_DEVICE double __hiloint2double(int high, int low) {
  return __longlong_as_double((unsigned long long)high << 32 | (unsigned)low);
}

#if __DSE_PTX
__DSE_DEVICE int __mul24(int x, int y) { return __nvvm_mul24_i(x, y); }
__DSE_DEVICE unsigned __umul24(unsigned x, unsigned y) { return __nvvm_mul24_ui(x, y); }
#else
__DSE_DEVICE int __mul24(int x, int y) { return (unsigned)(_BitInt(24))x * (int)(_BitInt(24))y; }
__DSE_DEVICE unsigned __umul24(unsigned x, unsigned y) { return (x & 0xffffff) * (y & 0xffffff); }
#endif
__DSE_DEVICE int __mulhi(int x, int y) { return (long long)x * y >> 32; }
__DSE_DEVICE unsigned __umulhi(unsigned x, unsigned y) { return (unsigned long long)x * y >> 32; }
__DSE_DEVICE long long __mul64hi(long long x, long long y) { return (_BitInt(128))x * y >> 64; }
__DSE_DEVICE unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
  return (unsigned _BitInt(128))x * y >> 64;
}
__DSE_DEVICE unsigned __sad(int x, int y, unsigned z) { return z + max(x, y) - min(x, y); }
__DSE_DEVICE unsigned __usad(unsigned x, unsigned y, unsigned z) {
  return z + max(x, y) - min(x, y);
}
__DSE_DEVICE int __popc(unsigned x) { return __builtin_popcount(x); }
__DSE_DEVICE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
__DSE_DEVICE int __clz(int x) { return __builtin_clzg((unsigned)x, 32); }
__DSE_DEVICE int __clzll(long long x) { return __builtin_clzg((unsigned long long)x, 64); }
__DSE_DEVICE int __ffs(int x) { return __builtin_ffs(x); }
__DSE_DEVICE int __ffsll(long long x) { return __builtin_ffsll(x); }
__DSE_DEVICE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
__DSE_DEVICE unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }
__DSE_DEVICE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by) {
  return __builtin_elementwise_fshl(high, low, by);
}
__DSE_DEVICE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by) {
  return __builtin_elementwise_fshr(high, low, by);
}
__DSE_DEVICE unsigned __byte_perm(unsigned x, unsigned y, unsigned from) {
  unsigned long long bytes = (unsigned long long)y << 32 | x;
  unsigned z = 0;
  for (int i = 0; i < 4; i++) z |= (bytes >> 8 * (from >> 4 * i & 7) & 255) << 8 * i;
  return z;
}
