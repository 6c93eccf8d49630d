/* CUDA's atomic functions. */
#pragma once

#define G(T, name, result) \
  __DSE_DEVICE T name(T *at, T x) { return result; } \
  __DSE_DEVICE T name##_block(T *at, T x) { return result; } \
  __DSE_DEVICE T name##_system(T *at, T x) { return result; }
#define F(T, suffix) \
  G(T, atomicAdd, __sync_fetch_and_add(at, x)) G(T, atomicSub, __sync_fetch_and_sub(at, x)) \
  G(T, atomicAnd, __sync_fetch_and_and(at, x)) G(T, atomicOr, __sync_fetch_and_or(at, x)) \
  G(T, atomicXor, __sync_fetch_and_xor(at, x)) G(T, atomicExch, __sync_swap(at, x)) \
  G(T, atomicMin, __nvvm_atom_min_gen_##suffix(at, x)) \
  G(T, atomicMax, __nvvm_atom_max_gen_##suffix(at, x)) \
  __DSE_DEVICE T atomicCAS(T *at, T expected, T x) { \
    return __sync_val_compare_and_swap(at, expected, x); \
  }
F(int, i) F(unsigned, ui) F(long long, ll) F(unsigned long long, ull)
G(unsigned, atomicInc, __nvvm_atom_inc_gen_ui(at, x))
G(unsigned, atomicDec, __nvvm_atom_dec_gen_ui(at, x))
G(float, atomicAdd, __nvvm_atom_add_gen_f(at, x))
G(float, atomicExch, __int_as_float(__sync_swap((int *)at, __float_as_int(x))))
#undef F
#undef G

/* A template, so that a file's own version, written for GPUs that lack it, is preferred. */
template <class = void> __DSE_DEVICE double atomicAdd(double *at, double x) {
#if __DSE_PTX >= 60
  return __nvvm_atom_add_gen_d(at, x);
#else
  long long seen = __double_as_longlong(*at), expected;
  do {
    expected = seen;
    seen = atomicCAS((long long *)at, seen, __double_as_longlong(__longlong_as_double(seen) + x));
  } while (seen != expected);
  return __longlong_as_double(seen);
#endif
}
