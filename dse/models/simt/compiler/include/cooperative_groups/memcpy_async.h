/* A group's asynchronous copy from global to shared memory. */
#pragma once
#include "../cooperative_groups.h"
#include "../cuda_pipeline.h"

namespace cooperative_groups {
template <class _Group, class _T>
__DSE_DEVICE void memcpy_async(const _Group &group, _T *to, const _T *from, size_t bytes) {
  const size_t spread = (size_t)to | (size_t)from | bytes;
#define __DSE_PIECES(piece, copy) \
  for (size_t i = piece * group.thread_rank(); i < bytes; i += piece * group.size()) copy;
#define __DSE_ASYNCHRONOUS(piece) \
  __DSE_PIECES(piece, __pipeline_memcpy_async((char *)to + i, (const char *)from + i, piece))
  if (spread % 16 == 0) __DSE_ASYNCHRONOUS(16)
  else if (spread % 4 == 0) __DSE_ASYNCHRONOUS(4)
  else __DSE_PIECES(1, ((char *)to)[i] = ((const char *)from)[i])
  __pipeline_commit();
}
template <unsigned _Left, class _Group> __DSE_DEVICE void wait_prior(const _Group &group) {
  __pipeline_wait_prior(_Left);
  group.sync();
}
template <class _Group> __DSE_DEVICE void wait(const _Group &group) { wait_prior<0>(group); }
}
