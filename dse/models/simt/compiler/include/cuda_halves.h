/* A float of 16 bits, _H, and its pair, _H2. cuda_fp16.h and cuda_bf16.h each include this. */

struct __align__(2) _H {
  __DSE_STORED value;
  _H() = default;
  __DSE_BOTH _H(float x) { *(unsigned short *)&value = __DSE_NAMED(__dse_, _of)(x); }
  __DSE_BOTH unsigned short bits() const { return *(const unsigned short *)&value; }
  __DSE_BOTH operator float() const { return __DSE_NAMED(__dse_, _value)(bits()); }
};
struct __align__(4) _H2 {
  _H x, y;
  _H2() = default;
  __DSE_BOTH _H2(_H x, _H y) : x(x), y(y) {}
  __DSE_BOTH unsigned bits() const { return *(const unsigned *)this; }
};

#define __DSE_F static __DSE_BOTH
__DSE_F unsigned short __DSE_NAMED(__, _as_ushort)(_H x) { return x.bits(); }
__DSE_F short __DSE_NAMED(__, _as_short)(_H x) { return x.bits(); }
__DSE_F _H __DSE_NAMED(__ushort_as_, )(unsigned short x) { return *(_H *)&x; }
__DSE_F _H __DSE_NAMED(__short_as_, )(short x) { return *(_H *)&x; }
__DSE_F _H __DSE_NAMED(__float2, )(float x) { return x; }
__DSE_F _H __DSE_NAMED(__float2, _rn)(float x) { return x; }
__DSE_F _H __DSE_NAMED(__int2, _rn)(int x) { return (float)x; }
__DSE_F _H __DSE_NAMED(__uint2, _rn)(unsigned x) { return (float)x; }
__DSE_F float __DSE_NAMED(__, 2float)(_H x) { return x; }
__DSE_F int __DSE_NAMED(__, 2int_rz)(_H x) { return (float)x; }
__DSE_F int __DSE_NAMED(__, 2int_rn)(_H x) { return rintf(x); }
__DSE_F _H2 __DSE_PAIRED(make_, )(_H x, _H y) { return {x, y}; }
__DSE_F _H2 __DSE_HALVES(_H x, _H y) { return {x, y}; }
__DSE_F _H2 __DSE_PAIRED(__float2, _rn)(float x) { return {x, x}; }
__DSE_F _H2 __DSE_PAIRED(__floats2, _rn)(float x, float y) { return {x, y}; }
__DSE_F _H2 __DSE_PAIRED(__float22, _rn)(float2 a) { return {a.x, a.y}; }
__DSE_F float2 __DSE_PAIRED(__, 2float2)(_H2 a) { return {a.x, a.y}; }
__DSE_F _H __DSE_NAMED(__low2, )(_H2 a) { return a.x; }
__DSE_F _H __DSE_NAMED(__high2, )(_H2 a) { return a.y; }
__DSE_F _H2 __DSE_PAIRED(__low2, )(_H2 a) { return {a.x, a.x}; }
__DSE_F _H2 __DSE_PAIRED(__high2, )(_H2 a) { return {a.y, a.y}; }
__DSE_F _H2 __DSE_PAIRED(__lows2, )(_H2 a, _H2 b) { return {a.x, b.x}; }
__DSE_F _H2 __DSE_PAIRED(__highs2, )(_H2 a, _H2 b) { return {a.y, b.y}; }
__DSE_F _H2 __lowhigh2highlow(_H2 a) { return {a.y, a.x}; }
__DSE_F float __low2float(_H2 a) { return a.x; }
__DSE_F float __high2float(_H2 a) { return a.y; }
#if __DSE_SINCE < 80
__DSE_F _H2 __half2half2(_H x) { return {x, x}; }
#else
__DSE_F _H2 __bfloat162bfloat162(_H x) { return {x, x}; }
#endif

#if __DSE_PTX >= __DSE_SINCE && defined __CUDA_ARCH__
#define __DSE_ASM(type, word, bank, text, ...) \
  word bits; \
  asm(text : "=" bank(bits) : __VA_ARGS__); \
  return *(type *)&bits;
__DSE_F _H __hfma(_H a, _H b, _H c) {
  __DSE_ASM(_H, unsigned short, "h", "fma.rn." __DSE_KIND " %0, %1, %2, %3;", "h"(a.bits()),
            "h"(b.bits()), "h"(c.bits()))
}
__DSE_F _H2 __hfma2(_H2 a, _H2 b, _H2 c) {
  __DSE_ASM(_H2, unsigned, "r", "fma.rn." __DSE_KIND "x2 %0, %1, %2, %3;", "r"(a.bits()),
            "r"(b.bits()), "r"(c.bits()))
}
#else
__DSE_F _H __hfma(_H a, _H b, _H c) { return float(a) * float(b) + float(c); }
__DSE_F _H2 __hfma2(_H2 a, _H2 b, _H2 c) { return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)}; }
#endif

#define __DSE_BY_FLOATS(name, result) \
  __DSE_F _H __h##name(_H x, _H y) { const float a = x, b = y; return result; } \
  __DSE_F _H2 __h##name##2(_H2 a, _H2 b) { return {__h##name(a.x, b.x), __h##name(a.y, b.y)}; }
#if __DSE_PTX >= (__DSE_SINCE < 80 ? 53 : 90) && defined __CUDA_ARCH__
#define __DSE_ARITHMETIC(name, op) \
  __DSE_F _H __h##name(_H a, _H b) { \
    __DSE_ASM(_H, unsigned short, "h", #name "." __DSE_KIND " %0, %1, %2;", "h"(a.bits()), \
              "h"(b.bits())) \
  } \
  __DSE_F _H2 __h##name##2(_H2 a, _H2 b) { \
    __DSE_ASM(_H2, unsigned, "r", #name "." __DSE_KIND "x2 %0, %1, %2;", "r"(a.bits()), \
              "r"(b.bits())) \
  }
#else
#define __DSE_ARITHMETIC(name, op) __DSE_BY_FLOATS(name, a op b)
#endif
__DSE_ARITHMETIC(add, +) __DSE_ARITHMETIC(sub, -) __DSE_ARITHMETIC(mul, *)
__DSE_BY_FLOATS(div, a / b) __DSE_BY_FLOATS(min, fminf(a, b)) __DSE_BY_FLOATS(max, fmaxf(a, b))
__DSE_F _H2 __h2div(_H2 a, _H2 b) { return __hdiv2(a, b); }
__DSE_F _H __hneg(_H a) { return __DSE_NAMED(__ushort_as_, )(a.bits() ^ 0x8000); }
__DSE_F _H __habs(_H a) { return __DSE_NAMED(__ushort_as_, )(a.bits() & 0x7fff); }
__DSE_F _H2 __hneg2(_H2 a) { return {__hneg(a.x), __hneg(a.y)}; }
__DSE_F _H2 __habs2(_H2 a) { return {__habs(a.x), __habs(a.y)}; }
__DSE_F _H operator-(_H a) { return __hneg(a); }
__DSE_F _H2 operator-(_H2 a) { return __hneg2(a); }
__DSE_F bool __hisnan(_H a) { return float(a) != float(a); }

/* Templates, so that a half and a float are not ambiguous, and give a float. */
template <class> struct __DSE_NAMED(__dse_only_, ) {};
template <> struct __DSE_NAMED(__dse_only_, )<_H> { typedef _H type; };
#define __DSE_OPERATOR(name, op) \
  template <class _T> __DSE_F typename __DSE_NAMED(__dse_only_, )<_T>::type operator op(_T a, _T b) { \
    return __h##name(a, b); \
  } \
  template <class _T> __DSE_F _H &operator op##=(_H &a, _T b) { return a = a op b; } \
  __DSE_F _H2 operator op(_H2 a, _H2 b) { return __h##name##2(a, b); } \
  __DSE_F _H2 &operator op##=(_H2 &a, _H2 b) { return a = a op b; }
__DSE_OPERATOR(add, +) __DSE_OPERATOR(sub, -) __DSE_OPERATOR(mul, *) __DSE_OPERATOR(div, /)

#define __DSE_COMPARISON(name, op) \
  __DSE_F bool __h##name(_H a, _H b) { return float(a) op float(b); } \
  __DSE_F _H2 __h##name##2(_H2 a, _H2 b) { return {__h##name(a.x, b.x), __h##name(a.y, b.y)}; }
__DSE_COMPARISON(eq, ==) __DSE_COMPARISON(ne, !=) __DSE_COMPARISON(lt, <)
__DSE_COMPARISON(le, <=) __DSE_COMPARISON(gt, >) __DSE_COMPARISON(ge, >=)

#ifdef __CUDACC__
#define __DSE_FUNCTION(name, result) \
  __DSE_DEVICE _H h##name(_H a) { const float x = a; return result; } \
  __DSE_DEVICE _H2 h2##name(_H2 a) { return {h##name(a.x), h##name(a.y)}; }
__DSE_FUNCTION(sqrt, sqrtf(x)) __DSE_FUNCTION(rsqrt, rsqrtf(x)) __DSE_FUNCTION(rcp, 1 / x)
__DSE_FUNCTION(exp, __expf(x)) __DSE_FUNCTION(exp2, exp2f(x)) __DSE_FUNCTION(log, __logf(x))
__DSE_FUNCTION(log2, __log2f(x)) __DSE_FUNCTION(sin, sinf(x)) __DSE_FUNCTION(cos, cosf(x))
__DSE_FUNCTION(tanh, tanhf(x)) __DSE_FUNCTION(floor, floorf(x)) __DSE_FUNCTION(ceil, ceilf(x))
__DSE_FUNCTION(rint, rintf(x)) __DSE_FUNCTION(trunc, truncf(x))

#define __DSE_SHUFFLE(name, _By) \
  __DSE_DEVICE _H name(unsigned lanes, _H a, _By by, int width = 32) { \
    return __DSE_NAMED(__ushort_as_, )(name(lanes, (unsigned)a.bits(), by, width)); \
  } \
  __DSE_DEVICE _H2 name(unsigned lanes, _H2 a, _By by, int width = 32) { \
    const unsigned bits = name(lanes, a.bits(), by, width); \
    return *(const _H2 *)&bits; \
  }
__DSE_SHUFFLE(__shfl_sync, int) __DSE_SHUFFLE(__shfl_xor_sync, int)
#ifdef __CUDACC_RTC__
__DSE_SHUFFLE(__shfl_up_sync, unsigned) __DSE_SHUFFLE(__shfl_down_sync, unsigned)
#else
__DSE_SHUFFLE(__shfl_up_sync, int) __DSE_SHUFFLE(__shfl_down_sync, int)
#endif

__DSE_DEVICE _H __ldg(const _H *at) {
  return __DSE_NAMED(__ushort_as_, )(__ldg((const unsigned short *)at));
}
__DSE_DEVICE _H2 __ldg(const _H2 *at) {
  const unsigned bits = __ldg((const unsigned *)at);
  return *(const _H2 *)&bits;
}

#if __DSE_PTX >= (__DSE_SINCE < 80 ? 70 : 90) && defined __CUDA_ARCH__
__DSE_DEVICE _H atomicAdd(_H *at, _H x) {
  unsigned short bits;
  asm volatile("atom.add.noftz." __DSE_KIND " %0, [%1], %2;"
               : "=h"(bits) : "l"(at), "h"(x.bits()) : "memory");
  return *(_H *)&bits;
}
#else
__DSE_DEVICE _H atomicAdd(_H *at, _H x) {
  const int shift = (size_t)at % 4 * 8;
  unsigned *const word = (unsigned *)(at - shift / 16), seen = *word, expected;
  _H old;
  do {
    expected = seen, old = __DSE_NAMED(__ushort_as_, )(seen >> shift);
    seen = atomicCAS(word, seen, seen & ~(0xffffu << shift) | (unsigned)(old + x).bits() << shift);
  } while (seen != expected);
  return old;
}
#endif
__DSE_DEVICE _H2 atomicAdd(_H2 *at, _H2 a) { return {atomicAdd(&at->x, a.x), atomicAdd(&at->y, a.y)}; }
#endif

#undef _H
#undef _H2
#undef __DSE_STORED
#undef __DSE_NAMED
#undef __DSE_PAIRED
#undef __DSE_HALVES
#undef __DSE_KIND
#undef __DSE_SINCE
#undef __DSE_ARITHMETIC
