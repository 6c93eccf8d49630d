/* The runtime API's forms for C++, which take any pointer, a variable or a kernel as it is. */
#pragma once

template <class T> cudaError_t cudaMalloc(T **at, size_t size) {
  return cudaMalloc((void **)at, size);
}
template <class T> cudaError_t cudaMallocAsync(T **at, size_t size, cudaStream_t stream) {
  return cudaMalloc((void **)at, size);
}
template <class T> cudaError_t cudaMallocPitch(T **at, size_t *pitch, size_t width, size_t height) {
  return cudaMallocPitch((void **)at, pitch, width, height);
}
template <class T> cudaError_t cudaMallocManaged(T **at, size_t size, unsigned flags = 1) {
  return cudaMallocManaged((void **)at, size, flags);
}
template <class T> cudaError_t cudaMallocHost(T **at, size_t size, unsigned flags = 0) {
  return cudaHostAlloc((void **)at, size, flags);
}
template <class T> cudaError_t cudaHostAlloc(T **at, size_t size, unsigned flags) {
  return cudaHostAlloc((void **)at, size, flags);
}
template <class T> cudaError_t cudaHostGetDevicePointer(T **at, void *host, unsigned flags) {
  return cudaHostGetDevicePointer((void **)at, host, flags);
}
inline cudaError_t cudaEventCreate(cudaEvent_t *event, unsigned) { return cudaEventCreate(event); }

template <class T> cudaError_t cudaMemcpyToSymbol(const T &symbol, __DSE_TO_SYMBOL) {
  return cudaMemcpyToSymbol((const void *)&symbol, from, size, offset, kind);
}
template <class T>
cudaError_t cudaMemcpyToSymbolAsync(const T &symbol, __DSE_TO_SYMBOL, __DSE_STREAM) {
  return cudaMemcpyToSymbol((const void *)&symbol, from, size, offset, kind);
}
template <class T> cudaError_t cudaMemcpyFromSymbol(void *to, const T &symbol, __DSE_FROM_SYMBOL) {
  return cudaMemcpyFromSymbol(to, (const void *)&symbol, size, offset, kind);
}
template <class T>
cudaError_t cudaMemcpyFromSymbolAsync(void *to, const T &symbol, __DSE_FROM_SYMBOL, __DSE_STREAM) {
  return cudaMemcpyFromSymbol(to, (const void *)&symbol, size, offset, kind);
}
template <class T> cudaError_t cudaGetSymbolAddress(void **at, const T &symbol) {
  return cudaGetSymbolAddress(at, (const void *)&symbol);
}
template <class T> cudaError_t cudaGetSymbolSize(size_t *size, const T &symbol) {
  return cudaGetSymbolSize(size, (const void *)&symbol);
}

template <class K> cudaError_t cudaFuncSetCacheConfig(K *, cudaFuncCache) { return cudaSuccess; }
template <class K> cudaError_t cudaFuncSetAttribute(K *, cudaFuncAttribute, int) {
  return cudaSuccess;
}
template <class K> cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *found, K *kernel) {
  return cudaFuncGetAttributes(found, (const void *)kernel);
}
template <class K>
cudaError_t cudaLaunchKernel(K *kernel, dim3 grid, dim3 block, void **arguments, size_t shared = 0,
                             __DSE_STREAM) {
  return cudaLaunchKernel((const void *)kernel, grid, block, arguments, shared, stream);
}
template <class K> cudaError_t
cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, K *kernel, int threads, size_t shared) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void *)kernel, threads, shared);
}
template <class K> cudaError_t cudaOccupancyMaxPotentialBlockSize(
    int *grid, int *block, K *kernel, size_t shared = 0, int most = 0) {
  return __dse_best_block(grid, block, (const void *)kernel, shared, most);
}

#ifdef __CUDA__
#include "cuda_textures.h"

template <class T> cudaChannelFormatDesc cudaCreateChannelDesc() {
  typedef typename __dse_texel<T>::Channel Channel;
  const int bits = 8 * sizeof(Channel), n = sizeof(T) / sizeof(Channel);
  const auto kind = Channel(-1) < 0 ? cudaChannelFormatKindSigned : cudaChannelFormatKindUnsigned;
  return {bits, bits * (n > 1), bits * (n > 2), bits * (n > 3),
          __dse_blends<Channel>::value ? cudaChannelFormatKindFloat : kind};
}

template <class T> cudaError_t __dse_bind(size_t *offset, const __dse_texture<T> &reference,
                                          const void *data, cudaExtent size, size_t pitch) {
  auto &to = const_cast<__dse_texture<T> &>(reference);
  if (offset) *offset = 0;
  to.data = (const T *)data, to.pitch = pitch;
  to.width = size.width, to.height = size.height, to.depth = size.depth;
  return cudaSuccess;
}
template <class T> cudaError_t cudaBindTexture(size_t *offset, const __dse_texture<T> &to,
                                               const void *data, size_t bytes = 1u << 30) {
  return __dse_bind(offset, to, data, {bytes / sizeof(T), 1, 1}, 0);
}
template <class T>
cudaError_t cudaBindTexture(size_t *offset, const __dse_texture<T> &to, const void *data,
                            const cudaChannelFormatDesc &, size_t bytes = 1u << 30) {
  return cudaBindTexture(offset, to, data, bytes);
}
template <class T>
cudaError_t cudaBindTexture(size_t *offset, const __dse_texture<T> *to, const void *data,
                            const cudaChannelFormatDesc *, size_t bytes = 1u << 30) {
  return cudaBindTexture(offset, *to, data, bytes);
}
template <class T> cudaError_t cudaBindTexture2D(size_t *offset, const __dse_texture<T> &to,
                                                 const void *data, size_t x, size_t y, size_t pitch) {
  return __dse_bind(offset, to, data, {x, y, 1}, pitch / sizeof(T));
}
template <class T>
cudaError_t cudaBindTexture2D(size_t *offset, const __dse_texture<T> &to, const void *data,
                              const cudaChannelFormatDesc &, size_t x, size_t y, size_t pitch) {
  return cudaBindTexture2D(offset, to, data, x, y, pitch);
}
template <class T> cudaError_t cudaBindTextureToArray(const __dse_texture<T> &to, const cudaArray *a,
                                                      const cudaChannelFormatDesc & = {}) {
  return __dse_bind(nullptr, to, a->data, {a->width, a->height, a->depth}, a->width);
}
template <class T> cudaError_t cudaUnbindTexture(const __dse_texture<T> &) { return cudaSuccess; }
template <class T> cudaError_t cudaUnbindTexture(const __dse_texture<T> *) { return cudaSuccess; }
#endif
