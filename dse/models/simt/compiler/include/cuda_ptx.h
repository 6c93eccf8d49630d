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
    for (int i = 0; i < sizeof(T) / sizeof(Piece); i++) \
      ((Piece *)&x)[i] = __nvvm_ldg_##suffix((const Piece *)at + i); \
  } else
  F(__dse_int4, i4) F(__dse_int2, i2) F(int, i) F(short, s) F(char, c) {}
#undef F
  return x.value;
}
