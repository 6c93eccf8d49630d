/* nvcuda::wmma: the tensor cores' matrix products, as PTX's wmma instructions. */
#pragma once
#include "cuda_bf16.h"
#include "cuda_fp16.h"

#if __DSE_PTX < 70
#error "mma.h needs tensor cores, which came with compute capability 7.0"
#endif

namespace nvcuda::wmma {
struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
namespace precision { struct tf32; }
enum layout_t { mem_row_major, mem_col_major };

template <class _T> struct __dse_stored { typedef _T type; };
template <> struct __dse_stored<precision::tf32> { typedef float type; };
template <class _A, class _B> struct __dse_same { enum { value = false }; };
template <class _A> struct __dse_same<_A, _A> { enum { value = true }; };

/* A lane holds a 32nd of the matrix, but always sixteen halves of an A or a B. */
template <class _Use, int _M, int _N, int _K, class _T, class _Layout = void> struct fragment {
  typedef _T element_type;
  typedef typename __dse_stored<_T>::type storage_element_type;
  enum {
    num_elements = __dse_same<_Use, accumulator>::value ? _M * _N / 32
                   : __dse_same<_T, __half>::value      ? 16
                   : __dse_same<_Use, matrix_a>::value  ? _M * _K / 32
                                                        : _K * _N / 32,
    num_storage_elements = num_elements
  };
  __align__(8) storage_element_type x[num_elements];
};

template <class _F> __DSE_DEVICE void fill_fragment(_F &to, typename _F::storage_element_type value) {
#pragma unroll
  for (int i = 0; i < _F::num_elements; i++) to.x[i] = value;
}

__DSE_DEVICE float __float_to_tf32(float x) {
  return __uint_as_float(__float_as_uint(x) + 0x1000 & ~0x1fffu);
}

/* __DSE_IN and __DSE_OUT are the operands for a fragment in some registers of a bank, and
 * __DSE_MOVE_N is how a load or a store of N registers names its own. */
#define __DSE_WORD_r unsigned
#define __DSE_WORD_f float
#define __DSE_WORD_d double
#define __DSE_REGISTER(way, bank, f, i) way #bank(((__DSE_WORD_##bank *)f.x)[i])
#define __DSE_1(way, bank, f, i) __DSE_REGISTER(way, bank, f, i)
#define __DSE_2(way, bank, f, i) __DSE_1(way, bank, f, i), __DSE_1(way, bank, f, i + 1)
#define __DSE_4(way, bank, f, i) __DSE_2(way, bank, f, i), __DSE_2(way, bank, f, i + 2)
#define __DSE_8(way, bank, f, i) __DSE_4(way, bank, f, i), __DSE_4(way, bank, f, i + 4)
#define __DSE_IN(n, bank, f) __DSE_##n("", bank, f, 0)
#define __DSE_OUT(n, bank, f) __DSE_##n("=", bank, f, 0)
#define __DSE_MOVE_1 "{%0}", "[%1]", "%2"
#define __DSE_MOVE_2 "{%0,%1}", "[%2]", "%3"
#define __DSE_MOVE_4 "{%0,%1,%2,%3}", "[%4]", "%5"
#define __DSE_MOVE_8 "{%0,%1,%2,%3,%4,%5,%6,%7}", "[%8]", "%9"
#define __DSE_TO(registers, address, stride) " " registers ", " address ", " stride ";"
#define __DSE_FROM(registers, address, stride) " " address ", " registers ", " stride ";"
#define __DSE_WITH(form, operands) form(operands)
#define __DSE_SHAPE(m, n, k) ".m" #m "n" #n "k" #k

#define __DSE_LOAD(which, order, m, n, k, kind, count, bank) \
  asm volatile("wmma.load." #which ".sync.aligned." #order __DSE_SHAPE(m, n, k) "." #kind \
               __DSE_WITH(__DSE_TO, __DSE_MOVE_##count) \
               : __DSE_OUT(count, bank, to) : "l"(from), "r"(stride) : "memory");
#define __DSE_STORE(order, m, n, k, kind, count, bank) \
  asm volatile("wmma.store.d.sync.aligned." #order __DSE_SHAPE(m, n, k) "." #kind \
               __DSE_WITH(__DSE_FROM, __DSE_MOVE_##count) \
               : : __DSE_IN(count, bank, from), "l"(to), "r"(stride) : "memory");

#define __DSE_INPUT(which, order, m, n, k, _T, ...) \
  __DSE_DEVICE void load_matrix_sync(fragment<matrix_##which, m, n, k, _T, order##_major> &to, \
                                     const __dse_stored<_T>::type *from, unsigned stride) { \
    __DSE_LOAD(which, order, m, n, k, __VA_ARGS__) \
  }
#define __DSE_INPUTS(m, n, k, _T, kind, in_a, in_b, bank) \
  __DSE_INPUT(a, row, m, n, k, _T, kind, in_a, bank) \
  __DSE_INPUT(a, col, m, n, k, _T, kind, in_a, bank) \
  __DSE_INPUT(b, row, m, n, k, _T, kind, in_b, bank) \
  __DSE_INPUT(b, col, m, n, k, _T, kind, in_b, bank)

#define __DSE_SUMS(m, n, k, _T, ...) \
  __DSE_DEVICE void load_matrix_sync(fragment<accumulator, m, n, k, _T> &to, const _T *from, \
                                     unsigned stride, layout_t order) { \
    if (order == mem_row_major) { __DSE_LOAD(c, row, m, n, k, __VA_ARGS__) } \
    else { __DSE_LOAD(c, col, m, n, k, __VA_ARGS__) } \
  } \
  __DSE_DEVICE void store_matrix_sync(_T *to, const fragment<accumulator, m, n, k, _T> &from, \
                                      unsigned stride, layout_t order) { \
    if (order == mem_row_major) { __DSE_STORE(row, m, n, k, __VA_ARGS__) } \
    else { __DSE_STORE(col, m, n, k, __VA_ARGS__) } \
  }

/* A product's operands, by the registers of its D (and C), A and B. */
#define __DSE_D8 " {%0,%1,%2,%3,%4,%5,%6,%7}, "
#define __DSE_OPERANDS_888 __DSE_D8 "{%8,%9,%10,%11,%12,%13,%14,%15}, " \
  "{%16,%17,%18,%19,%20,%21,%22,%23}, {%24,%25,%26,%27,%28,%29,%30,%31};"
#define __DSE_OPERANDS_488 " {%0,%1,%2,%3}, {%4,%5,%6,%7,%8,%9,%10,%11}, " \
  "{%12,%13,%14,%15,%16,%17,%18,%19}, {%20,%21,%22,%23};"
#define __DSE_OPERANDS_844 __DSE_D8 "{%8,%9,%10,%11}, {%12,%13,%14,%15}, " \
  "{%16,%17,%18,%19,%20,%21,%22,%23};"
#define __DSE_OPERANDS_882 __DSE_D8 "{%8,%9,%10,%11,%12,%13,%14,%15}, {%16,%17}, " \
  "{%18,%19,%20,%21,%22,%23,%24,%25};"
#define __DSE_OPERANDS_828 __DSE_D8 "{%8,%9}, {%10,%11,%12,%13,%14,%15,%16,%17}, " \
  "{%18,%19,%20,%21,%22,%23,%24,%25};"
#define __DSE_OPERANDS_822 __DSE_D8 "{%8,%9}, {%10,%11}, {%12,%13,%14,%15,%16,%17,%18,%19};"
#define __DSE_OPERANDS_841 __DSE_D8 "{%8,%9,%10,%11}, {%12}, {%13,%14,%15,%16,%17,%18,%19,%20};"
#define __DSE_OPERANDS_814 __DSE_D8 "{%8}, {%9,%10,%11,%12}, {%13,%14,%15,%16,%17,%18,%19,%20};"
#define __DSE_OPERANDS_211 " {%0,%1}, {%2}, {%3}, {%4,%5};"

#define __DSE_PRODUCT(order_a, order_b, m, n, k, _T, _S, kinds, in_d, in_a, in_b, bank, sums) \
  __DSE_DEVICE void mma_sync(fragment<accumulator, m, n, k, _S> &d, \
                             const fragment<matrix_a, m, n, k, _T, order_a##_major> &a, \
                             const fragment<matrix_b, m, n, k, _T, order_b##_major> &b, \
                             const fragment<accumulator, m, n, k, _S> &c) { \
    asm volatile("wmma.mma.sync.aligned." #order_a "." #order_b __DSE_SHAPE(m, n, k) kinds \
                 __DSE_OPERANDS_##in_d##in_a##in_b \
                 : __DSE_OUT(in_d, sums, d) \
                 : __DSE_IN(in_a, bank, a), __DSE_IN(in_b, bank, b), __DSE_IN(in_d, sums, c)); \
  }
#define __DSE_PRODUCTS(...) \
  __DSE_PRODUCT(row, row, __VA_ARGS__) __DSE_PRODUCT(row, col, __VA_ARGS__) \
  __DSE_PRODUCT(col, row, __VA_ARGS__) __DSE_PRODUCT(col, col, __VA_ARGS__)

#define __DSE_DEPTH_16(m, n, bf16_a, bf16_b, int8_a, int8_b) \
  __DSE_SUMS(m, n, 16, float, f32, 8, f) __DSE_SUMS(m, n, 16, __half, f16, 4, r) \
  __DSE_SUMS(m, n, 16, int, s32, 8, r) \
  __DSE_INPUTS(m, n, 16, __half, f16, 8, 8, r) \
  __DSE_INPUTS(m, n, 16, __nv_bfloat16, bf16, bf16_a, bf16_b, r) \
  __DSE_INPUTS(m, n, 16, signed char, s8, int8_a, int8_b, r) \
  __DSE_INPUTS(m, n, 16, unsigned char, u8, int8_a, int8_b, r) \
  __DSE_PRODUCTS(m, n, 16, __half, float, ".f32.f32", 8, 8, 8, r, f) \
  __DSE_PRODUCTS(m, n, 16, __half, __half, ".f16.f16", 4, 8, 8, r, r) \
  __DSE_PRODUCTS(m, n, 16, __nv_bfloat16, float, ".f32.bf16.bf16.f32", 8, bf16_a, bf16_b, r, f) \
  __DSE_PRODUCTS(m, n, 16, signed char, int, ".s32.s8.s8.s32", 8, int8_a, int8_b, r, r) \
  __DSE_PRODUCTS(m, n, 16, unsigned char, int, ".s32.u8.u8.s32", 8, int8_a, int8_b, r, r)
__DSE_DEPTH_16(16, 16, 4, 4, 2, 2)
__DSE_DEPTH_16(32, 8, 8, 2, 4, 1)
__DSE_DEPTH_16(8, 32, 2, 8, 1, 4)

__DSE_SUMS(16, 16, 8, float, f32, 8, f)
__DSE_INPUTS(16, 16, 8, precision::tf32, tf32, 4, 4, r)
__DSE_PRODUCTS(16, 16, 8, precision::tf32, float, ".f32.tf32.tf32.f32", 8, 4, 4, r, f)

__DSE_SUMS(8, 8, 4, double, f64, 2, d)
__DSE_INPUTS(8, 8, 4, double, f64, 1, 1, d)
__DSE_PRODUCTS(8, 8, 4, double, double, ".f64.f64.f64.f64", 2, 1, 1, d, d)
}
