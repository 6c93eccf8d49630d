/* Scans over a tile or a coalesced group, and the operators that they and `reduce` take. */
#pragma once
#include "../cooperative_groups.h"

namespace cooperative_groups {
#define __DSE_FUNCTOR(name, result) \
  template <class _T> struct name { __DSE_MEMBER _T operator()(_T a, _T b) const { return result; } };
__DSE_FUNCTOR(plus, a + b) __DSE_FUNCTOR(less, b < a ? b : a) __DSE_FUNCTOR(greater, a < b ? b : a)
__DSE_FUNCTOR(bit_and, a & b) __DSE_FUNCTOR(bit_or, a | b) __DSE_FUNCTOR(bit_xor, a ^ b)

template <class _Group, class _T, class _Op = plus<_T>>
__DSE_DEVICE _T inclusive_scan(const _Group &group, _T x, _Op op = {}) {
  for (unsigned by = 1; by < group.size(); by *= 2) {
    const _T before = group.shfl_up(x, by);
    if (by <= group.thread_rank()) x = op(before, x);
  }
  return x;
}
template <class _Group, class _T, class _Op = plus<_T>>
__DSE_DEVICE _T exclusive_scan(const _Group &group, _T x, _Op op = {}) {
  x = group.shfl_up(inclusive_scan(group, x, op), 1);
  return group.thread_rank() ? x : _T{};
}
}
