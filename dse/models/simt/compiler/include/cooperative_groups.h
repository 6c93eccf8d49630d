/* Cooperative groups. Only those that lie within a block can wait for their threads. */
#pragma once

namespace cooperative_groups {
#ifdef __CUDACC_RTC__
#define __DSE_MEMBER __device__ __forceinline__
#else
#define __DSE_MEMBER __attribute__((device, always_inline, nodebug))
#endif

struct thread_block {
  __DSE_MEMBER void sync() const { __syncthreads(); }
  __DSE_MEMBER dim3 group_index() const { return blockIdx; }
  __DSE_MEMBER dim3 thread_index() const { return threadIdx; }
  __DSE_MEMBER dim3 group_dim() const { return blockDim; }
  __DSE_MEMBER dim3 dim_threads() const { return blockDim; }
  __DSE_MEMBER unsigned size() const { return blockDim.x * blockDim.y * blockDim.z; }
  __DSE_MEMBER unsigned num_threads() const { return size(); }
  __DSE_MEMBER unsigned thread_rank() const {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  }
};
__DSE_DEVICE thread_block this_thread_block() { return {}; }
__DSE_DEVICE unsigned __dse_lane() { return thread_block().thread_rank() % __DSE_WARP_WIDTH; }

struct grid_group {
  typedef unsigned long long _Count;
  __DSE_MEMBER _Count num_blocks() const { return (_Count)gridDim.x * gridDim.y * gridDim.z; }
  __DSE_MEMBER _Count block_rank() const {
    return ((_Count)blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  }
  __DSE_MEMBER _Count size() const { return num_blocks() * thread_block().size(); }
  __DSE_MEMBER _Count num_threads() const { return size(); }
  __DSE_MEMBER _Count thread_rank() const {
    return block_rank() * thread_block().size() + thread_block().thread_rank();
  }
  void sync() const = delete; /* a wait for the whole grid is not supported */
};
__DSE_DEVICE grid_group this_grid() { return {}; }

/* Any value, a word at a time. */
template <class _T, class _Move> __DSE_DEVICE _T __dse_by_words(_T value, _Move move) {
  int words[(sizeof value + 3) / 4] = {};
  memcpy(words, &value, sizeof value);
#pragma unroll
  for (int &word : words) word = move(word);
  memcpy(&value, words, sizeof value);
  return value;
}

template <unsigned _N, class _Parent = void> struct thread_block_tile {
  static_assert(_N <= __DSE_WARP_WIDTH, "a tile is wider than this machine's warps");
  thread_block_tile() = default;
  template <class _Other> __DSE_MEMBER thread_block_tile(thread_block_tile<_N, _Other>) {}
  __DSE_MEMBER unsigned lanes() const { return ~0u >> (32 - _N) << __dse_lane() / _N * _N; }
  __DSE_MEMBER void sync() const { __syncwarp(lanes()); }
  __DSE_MEMBER static constexpr unsigned size() { return _N; }
  __DSE_MEMBER static constexpr unsigned num_threads() { return _N; }
  __DSE_MEMBER unsigned thread_rank() const { return thread_block().thread_rank() % _N; }
  __DSE_MEMBER unsigned meta_group_rank() const { return thread_block().thread_rank() / _N; }
  __DSE_MEMBER unsigned meta_group_size() const { return (thread_block().size() + _N - 1) / _N; }
  __DSE_MEMBER unsigned ballot(int x) const {
    return __ballot_sync(__DSE_PTX ? lanes() : ~0u, x) >> __dse_lane() / _N * _N & ~0u >> (32 - _N);
  }
  __DSE_MEMBER int any(int x) const { return ballot(x) != 0; }
  __DSE_MEMBER int all(int x) const { return ballot(!x) == 0; }
#define __DSE_SHUFFLED(name) \
  template <class _T> __DSE_MEMBER _T name(_T x, int by) const { \
    return __dse_by_words(x, [&](int word) { return __##name##_sync(lanes(), word, by, _N); }); \
  }
  __DSE_SHUFFLED(shfl) __DSE_SHUFFLED(shfl_up) __DSE_SHUFFLED(shfl_down) __DSE_SHUFFLED(shfl_xor)
};
template <unsigned _N, class _Group> __DSE_DEVICE thread_block_tile<_N> tiled_partition(_Group) {
  return {};
}
__DSE_DEVICE thread_block_tile<1> this_thread() { return {}; }

/* The lanes of a warp that are active together. */
struct coalesced_group {
  unsigned members;
  __DSE_MEMBER void sync() const { __syncwarp(members); }
  __DSE_MEMBER unsigned size() const { return __popc(members); }
  __DSE_MEMBER unsigned num_threads() const { return size(); }
  __DSE_MEMBER unsigned thread_rank() const { return __popc(members & (1u << __dse_lane()) - 1); }
  __DSE_MEMBER int any(int x) const { return __any_sync(members, x); }
  __DSE_MEMBER int all(int x) const { return __all_sync(members, x); }
  template <class _T> __DSE_MEMBER _T shfl(_T x, unsigned rank) const {
    unsigned rest = members;
    for (rank %= size(); rank; rank--) rest &= rest - 1;
    return __dse_by_words(x, [&](int word) { return __shfl_sync(members, word, __ffs(rest) - 1); });
  }
  template <class _T> __DSE_MEMBER _T shfl_up(_T x, unsigned by) const {
    return shfl(x, thread_rank() - (by <= thread_rank() ? by : 0));
  }
  template <class _T> __DSE_MEMBER _T shfl_down(_T x, unsigned by) const {
    return shfl(x, thread_rank() + (thread_rank() + by < size() ? by : 0));
  }
};
__DSE_DEVICE coalesced_group coalesced_threads() { return {__activemask()}; }

/* A block or a part of a warp, where the type does not say which. */
struct thread_group {
  unsigned members; /* none for a block */
  __DSE_MEMBER thread_group(thread_block) : members(0) {}
  __DSE_MEMBER thread_group(coalesced_group group) : members(group.members) {}
  template <unsigned _N, class _Parent>
  __DSE_MEMBER thread_group(thread_block_tile<_N, _Parent> tile) : members(tile.lanes()) {}
  __DSE_MEMBER void sync() const { members ? __syncwarp(members) : __syncthreads(); }
  __DSE_MEMBER unsigned size() const { return members ? __popc(members) : thread_block().size(); }
  __DSE_MEMBER unsigned num_threads() const { return size(); }
  __DSE_MEMBER unsigned thread_rank() const {
    return members ? coalesced_group{members}.thread_rank() : thread_block().thread_rank();
  }
};
__DSE_DEVICE thread_group tiled_partition(thread_group, unsigned size) {
  return coalesced_group{~0u >> (32 - size) << __dse_lane() / size * size};
}

template <class _Group> __DSE_DEVICE void sync(const _Group &group) { group.sync(); }
}
