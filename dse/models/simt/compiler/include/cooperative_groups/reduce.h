/* A reduction whose result every thread of the group gets. */
#pragma once
#include "scan.h"

namespace cooperative_groups {
template <unsigned _N, class _Parent, class _T, class _Op>
__DSE_DEVICE _T reduce(const thread_block_tile<_N, _Parent> &tile, _T x, _Op op) {
#pragma unroll
  for (unsigned by = _N / 2; by; by /= 2) x = op(x, tile.shfl_xor(x, by));
  return x;
}
template <class _T, class _Op> __DSE_DEVICE _T reduce(const coalesced_group &group, _T x, _Op op) {
  return group.shfl(inclusive_scan(group, x, op), group.size() - 1);
}
}
