/* The part of CUDA that is PTX's own instructions: fences, votes, shuffles and hinted accesses. */
#pragma once

__DSE_DEVICE void __threadfence_block() { __nvvm_membar_cta(); }
__DSE_DEVICE void __threadfence() { __nvvm_membar_gl(); }
__DSE_DEVICE void __threadfence_system() { __nvvm_membar_sys(); }
__DSE_DEVICE void __syncwarp(unsigned lanes = ~0u) { __nvvm_bar_warp_sync(lanes); }
__DSE_DEVICE int __syncthreads_count(int x) { return __nvvm_bar0_popc(x); }
__DSE_DEVICE int __syncthreads_or(int x) { return __nvvm_bar0_or(x); }
__DSE_DEVICE int __syncthreads_and(int x) { return __nvvm_bar0_and(x); }

__DSE_DEVICE unsigned __activemask() { return __nvvm_activemask(); }
__DSE_DEVICE unsigned __ballot_sync(unsigned lanes, int x) {
  return __nvvm_vote_ballot_sync(lanes, x);
}
__DSE_DEVICE int __any_sync(unsigned lanes, int x) { return __nvvm_vote_any_sync(lanes, x); }
__DSE_DEVICE int __all_sync(unsigned lanes, int x) { return __nvvm_vote_all_sync(lanes, x); }
__DSE_DEVICE int __uni_sync(unsigned lanes, int x) { return __nvvm_vote_uni_sync(lanes, x); }
__DSE_DEVICE unsigned __ballot(int x) { return __ballot_sync(__activemask(), x); }
__DSE_DEVICE int __any(int x) { return __any_sync(__activemask(), x); }
__DSE_DEVICE int __all(int x) { return __all_sync(__activemask(), x); }

#define F(name, mode, last) \
  template <class T> \
  __DSE_DEVICE auto name##_sync(unsigned lanes, T value, int by, int width = 32) { \
    union { decltype(+value) whole; int words[sizeof(+value) / 4]; } x = {value}; \
    for (int &word : x.words) \
      word = __nvvm_shfl_sync_##mode##_i32(lanes, word, by, (32 - width) << 8 | last); \
    return x.whole; \
  } \
  template <class T> __DSE_DEVICE auto name(T value, int by, int width = 32) { \
    return name##_sync(__activemask(), value, by, width); \
  }
F(__shfl, idx, 31) F(__shfl_up, up, 0) F(__shfl_down, down, 31) F(__shfl_xor, bfly, 31)
#undef F

__DSE_DEVICE long clock() { return __nvvm_read_ptx_sreg_clock(); }
__DSE_DEVICE long long clock64() { return __nvvm_read_ptx_sreg_clock64(); }

/* A load through the read-only path, in the widest pieces that the type's alignment allows. */
typedef int __dse_int2 __attribute__((ext_vector_type(2)));
typedef int __dse_int4 __attribute__((ext_vector_type(4)));
template <class T> __DSE_DEVICE T __ldg(const T *at) {
  union Whole { T value; __device__ Whole() {} } x;
#define F(Piece, suffix) \
  if constexpr (alignof(T) >= sizeof(Piece)) { \
    *(Piece *)&x = __nvvm_ldg_##suffix((const Piece *)at); \
    if constexpr (sizeof(T) > sizeof(Piece)) \
      for (int i = 1; i < sizeof(T) / sizeof(Piece); i++) \
        ((Piece *)&x)[i] = __nvvm_ldg_##suffix((const Piece *)at + i); \
  } else
  F(__dse_int4, i4) F(__dse_int2, i2) F(int, i) F(short, s) F(char, c) {}
#undef F
  return x.value;
}

/* Hints for the caches. */
#define F(T, kind, bank) \
  G(T, ca, kind, bank) G(T, cg, kind, bank) G(T, cs, kind, bank) G(T, lu, kind, bank) \
  G(T, cv, kind, bank) H(T, wb, kind, bank) H(T, cg, kind, bank) H(T, cs, kind, bank) \
  H(T, wt, kind, bank)
#define G(T, hint, kind, bank) \
  __DSE_DEVICE T __ld##hint(const T *at) { \
    T x; \
    asm volatile("ld." #hint "." kind " %0, [%1];" : "=" bank(x) : "l"(at) : "memory"); \
    return x; \
  }
#define H(T, hint, kind, bank) \
  __DSE_DEVICE void __st##hint(T *at, T x) { \
    asm volatile("st." #hint "." kind " [%0], %1;" : : "l"(at), bank(x) : "memory"); \
  }
F(int, "s32", "r") F(unsigned, "u32", "r") F(float, "f32", "f") F(double, "f64", "d")
F(long long, "s64", "l") F(unsigned long long, "u64", "l")
#undef F
#undef G
#undef H

#define F(name, space) \
  __DSE_DEVICE __SIZE_TYPE__ __cvta_generic_to_##name(const void *at) { \
    return (__SIZE_TYPE__)(const void __attribute__((address_space(space))) *)at; \
  }
F(global, 1) F(shared, 3) F(constant, 4) F(local, 5)
#undef F

#define F(result, name, bank, text, parameters, ...) \
  __DSE_DEVICE result name parameters { \
    result z; \
    asm volatile(text : "=" bank(z) : __VA_ARGS__); \
    return z; \
  }
#define G(T, op, kind) \
  F(T, __reduce_##op##_sync, "r", "redux.sync." #op "." kind " %0, %1, %2;", (unsigned lanes, T x), \
    "r"(x), "r"(lanes))
G(int, add, "s32") G(int, min, "s32") G(int, max, "s32")
G(unsigned, add, "u32") G(unsigned, min, "u32") G(unsigned, max, "u32")
G(unsigned, and, "b32") G(unsigned, or, "b32") G(unsigned, xor, "b32")
#undef G
#define G(T, kind, bank) \
  F(unsigned, __match_any_sync, "r", "match.any.sync." kind " %0, %1, %2;", (unsigned lanes, T x), \
    bank(x), "r"(lanes))
G(int, "b32", "r") G(unsigned, "b32", "r") G(long long, "b64", "l") G(unsigned long long, "b64", "l")
#undef G
#define G(T, kind) \
  F(T, __dp4a, "r", "dp4a." kind "." kind " %0, %1, %2, %3;", (T a, T b, T c), "r"(a), "r"(b), "r"(c))
G(int, "s32") G(unsigned, "u32")
#undef G
#undef F
__DSE_DEVICE void __nanosleep(unsigned ns) { asm volatile("nanosleep.u32 %0;" : : "r"(ns)); }
