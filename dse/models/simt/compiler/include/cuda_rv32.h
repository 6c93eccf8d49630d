/* The part of CUDA that cuda_ptx.h has for PTX: fences, votes, shuffles and hinted accesses. */
#pragma once

__DSE_DEVICE void __threadfence_block() { __nvvm_membar_cta(); }
__DSE_DEVICE void __threadfence() { __nvvm_membar_cta(); }
__DSE_DEVICE void __threadfence_system() { __nvvm_membar_cta(); }
/* A warp runs in step, so this only keeps the compiler from moving accesses across it. */
__DSE_DEVICE void __syncwarp(unsigned = ~0u) { __dse_ballot(1); }

__DSE_DEVICE unsigned __ballot(int x) { return __dse_ballot(x); }
__DSE_DEVICE int __any(int x) { return __dse_ballot(x) != 0; }
__DSE_DEVICE int __all(int x) { return __dse_ballot(!x) == 0; }
__DSE_DEVICE unsigned __activemask() { return __dse_ballot(1); }
__DSE_DEVICE unsigned __ballot_sync(unsigned lanes, int x) { return __dse_ballot(x) & lanes; }
__DSE_DEVICE int __any_sync(unsigned lanes, int x) { return __ballot_sync(lanes, x) != 0; }
__DSE_DEVICE int __all_sync(unsigned lanes, int x) { return __ballot_sync(lanes, !x) == 0; }

#define F(name, primitive) \
  template <class T> __DSE_DEVICE auto name(T value, int by, int width = 32) { \
    union { decltype(+value) whole; int words[sizeof(+value) / 4]; } x = {value}; \
    for (int &word : x.words) word = primitive(word, by, width); \
    return x.whole; \
  } \
  template <class T> __DSE_DEVICE auto name##_sync(unsigned, T value, int by, int width = 32) { \
    return name(value, by, width); \
  }
F(__shfl, __dse_shuffle) F(__shfl_up, __dse_shuffle_up)
F(__shfl_down, __dse_shuffle_down) F(__shfl_xor, __dse_shuffle_xor)
#undef F

__DSE_DEVICE int __syncthreads_count(int x) {
  __shared__ int __dse_count;
  __syncthreads();
  __dse_count = 0;
  __syncthreads();
  if (x) __sync_fetch_and_add(&__dse_count, 1);
  __syncthreads();
  return __dse_count;
}
__DSE_DEVICE int __syncthreads_or(int x) { return __syncthreads_count(x) != 0; }
__DSE_DEVICE int __syncthreads_and(int x) { return __syncthreads_count(!x) == 0; }

__DSE_DEVICE long clock() { return __dse_clock(); }
__DSE_DEVICE long long clock64() { return __dse_clock(); }
template <class T> __DSE_DEVICE T __ldg(const T *at) { return *at; }
#define F(hint) template <class T> __DSE_DEVICE T __ld##hint(const T *at) { return *at; }
F(ca) F(cg) F(cs) F(lu) F(cv)
#undef F
#define F(hint) template <class T> __DSE_DEVICE void __st##hint(T *at, T x) { *at = x; }
F(wb) F(cg) F(cs) F(wt)
#undef F
