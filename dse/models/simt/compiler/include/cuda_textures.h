/* Texture references and objects. A fetch is plain loads and arithmetic, by the formulas of the
 * appendix "Texture Fetching" of CUDA's programming guide. */
#pragma once

/* dialect.py puts this before the declaration of a texture reference. */
#if __DSE_PTX
#define __DSE_TEXTURE __constant__ __DSE_MIRRORED
#else
#define __DSE_TEXTURE __device__
#endif

template <class T> struct __dse_texture {
  const T *data = nullptr;
  int width = 0, height = 0, depth = 0, pitch = 0; /* in texels */
  int normalized = 0;
  cudaTextureFilterMode filterMode = cudaFilterModePoint;
  cudaTextureAddressMode addressMode[3] = {
      cudaAddressModeClamp, cudaAddressModeClamp, cudaAddressModeClamp};
  cudaChannelFormatDesc channelDesc = {};
};
template <class T, int = 1, cudaTextureReadMode = cudaReadModeElementType>
struct texture : __dse_texture<T> {};

/* A texel's channels, and the floats that cudaReadModeNormalizedFloat makes of them. */
template <class T> struct __dse_texel { typedef T Channel, Floats; };
#define F(name, T) \
  template <> struct __dse_texel<T> { typedef T Channel; typedef float Floats; }; \
  template <> struct __dse_texel<name##1> { typedef T Channel; typedef float1 Floats; }; \
  template <> struct __dse_texel<name##2> { typedef T Channel; typedef float2 Floats; }; \
  template <> struct __dse_texel<name##4> { typedef T Channel; typedef float4 Floats; };
F(char, signed char) F(uchar, unsigned char) F(short, short) F(ushort, unsigned short)
F(int, int) F(uint, unsigned) F(float, float)
#undef F
template <> struct __dse_texel<char> : __dse_texel<signed char> {};
template <class T> struct __dse_blends { enum { value = false }; };
template <> struct __dse_blends<float> { enum { value = true }; };

template <bool scaled, class T> __DSE_DEVICE auto __dse_read(const T *at, bool inside) {
  const T texel = inside ? __ldg(at) : T{};
  if constexpr (scaled) {
    typedef typename __dse_texel<T>::Channel Channel;
    constexpr float most = (1 << (8 * sizeof(Channel) - (Channel(-1) < 0))) - 1;
    typename __dse_texel<T>::Floats floats;
    for (int i = 0; i < sizeof(floats) / 4; i++)
      ((float *)&floats)[i] = fmaxf(((const Channel *)&texel)[i] / most, -1);
    return floats;
  } else {
    return texel;
  }
}

/* The texel that stands for number `i` of `n`; outside them, on a border. */
__DSE_DEVICE int __dse_addressed(int i, int n, cudaTextureAddressMode mode, bool normalized) {
  if (mode == cudaAddressModeBorder) return i;
  if (!normalized || mode == cudaAddressModeClamp) return min(max(i, 0), n - 1);
  const int period = mode == cudaAddressModeWrap ? n : 2 * n;
  i = (i % period + period) % period;
  return i < n ? i : period - 1 - i;
}

template <bool scaled, int D, class T>
__DSE_DEVICE auto __dse_sample(const __dse_texture<T> &from, float x, float y, float z) {
  const int size[] = {from.width, from.height, from.depth};
  const int stride[] = {1, from.pitch, from.pitch * from.height};
  float at[] = {x, y, z};
  if (from.normalized)
    for (int d = 0; d < D; d++) at[d] *= size[d];
  auto texel = [&](float shift, int corner) {
    int offset = 0;
    bool inside = true;
    for (int d = 0; d < D; d++) {
      const int near = __float2int_rd(at[d] - shift) + (corner >> d & 1);
      const int i = __dse_addressed(near, size[d], from.addressMode[d], from.normalized);
      inside &= (unsigned)i < size[d], offset += i * stride[d];
    }
    return __dse_read<scaled>(from.data + offset, inside);
  };
  if constexpr (scaled || __dse_blends<typename __dse_texel<T>::Channel>::value) {
    if (from.filterMode == cudaFilterModeLinear) {
      decltype(texel(0, 0)) sum = {};
      for (int corner = 0; corner < 1 << D; corner++) {
        float weight = 1;
        for (int d = 0; d < D; d++) { /* the hardware keeps eight bits of a fraction */
          const float part = rintf((at[d] - .5f - floorf(at[d] - .5f)) * 256) / 256;
          weight *= corner >> d & 1 ? part : 1 - part;
        }
        const auto value = texel(.5f, corner);
        for (int i = 0; i < sizeof(sum) / 4; i++)
          ((float *)&sum)[i] += weight * ((const float *)&value)[i];
      }
      return sum;
    }
  }
  return texel(0, 0);
}

template <class T, int D, cudaTextureReadMode scaled>
__DSE_DEVICE auto tex1Dfetch(const texture<T, D, scaled> &from, int x) {
  return __dse_read<scaled != 0>(from.data + x, (unsigned)x < from.width * from.height);
}
template <class T> __DSE_DEVICE T tex1Dfetch(cudaTextureObject_t object, int x) {
  return tex1Dfetch(*(const texture<T> *)object, x);
}
#define F(name, D, ...) \
  template <class T, int N, cudaTextureReadMode scaled> \
  __DSE_DEVICE auto name(const texture<T, N, scaled> &from, __VA_ARGS__) { \
    return __dse_sample<scaled != 0, D>(from, x, y, z); \
  } \
  template <class T> __DSE_DEVICE T name(cudaTextureObject_t object, __VA_ARGS__) { \
    return __dse_sample<false, D>(*(const __dse_texture<T> *)object, x, y, z); \
  }
F(tex1D, 1, float x, float y = 0, float z = 0)
F(tex2D, 2, float x, float y, float z = 0)
F(tex3D, 3, float x, float y, float z)
#undef F
