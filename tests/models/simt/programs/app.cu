// Prints one line for each part of the runtime that it tries.
#include <cuda_runtime.h>
#include <helper_cuda.h>
#include "parts.h"

#ifndef SCALE
#define SCALE 1
#endif

struct View { int *data; long n; };
static __constant__ int shifts[2];
__device__ int launches;
__managed__ int total = 1000;
texture<float, 2> image;

template <class T> __global__ void scale(View view, T by) {
  if (threadIdx.x < view.n) view.data[threadIdx.x] = view.data[threadIdx.x] * by + shifts[1];
  if (threadIdx.x == 0) printf("kernel %d\n", ++launches);
}
__global__ void add(const int *values) { atomicAdd(&total, values[threadIdx.x]); }
__global__ void sample(cudaTextureObject_t object, float *out) {
  out[0] = tex2D(image, 1.75f, 0.75f), out[1] = tex2D<float>(object, 0, 1);
}

int main(int argc, char **argv) {
  if (!strcmp(argv[1], "crash")) {
    int *values;
    cudaMalloc(&values, 4);
    puts("about to");
    return *(volatile int *)values;
  }
  int host[8], n = read_numbers(argv[1], host), count, *managed;
  if (n == 0) return puts("no numbers"), 3;

  View view = {nullptr, n};
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  checkCudaErrors(cudaMalloc(&view.data, sizeof host));
  cudaMemset(view.data, 0, sizeof host);
  cudaMemcpyAsync(view.data, host, n * sizeof(int), cudaMemcpyHostToDevice, stream);
  const int shift = atoi(argv[2]);
  cudaMemcpyToSymbol(shifts, &shift, sizeof shift, sizeof shift);
  scale<<<1, 32, 0, stream>>>(view, (short)SCALE);
  negate(view.data + 1);
  cudaMemcpy(host, view.data, sizeof host, cudaMemcpyDefault);
  cudaMemcpyFromSymbol(&count, launches, sizeof count);
  printf("copied %d %d %d %d after %d\n", host[0], host[1], host[2], host[3], count);

  cudaMallocManaged(&managed, 2 * sizeof(int));
  managed[0] = 20, managed[1] = 3, total += 400;
  add<<<1, 2>>>(managed);
  cudaDeviceSynchronize();
  printf("managed %d\n", total);

  float texels[] = {1, 2, 3, 4}, *out;
  cudaArray *array;
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaMallocArray(&array, &format, 2, 2);
  cudaMemcpy2DToArray(array, 0, 0, texels, 8, 8, 2, cudaMemcpyHostToDevice);
  image.normalized = true, image.addressMode[0] = cudaAddressModeWrap;
  cudaBindTextureToArray(image, array);
  cudaResourceDesc resource = {cudaResourceTypeArray, {array}};
  cudaTextureDesc modes = {};
  cudaTextureObject_t object;
  cudaCreateTextureObject(&object, &resource, &modes, nullptr);
  cudaMallocManaged(&out, 8);
  sample<<<1, 1>>>(object, out);
  printf("sampled %g %g\n", out[0], out[1]);

  add<<<0, 1>>>(managed);
  const cudaError_t first = cudaGetLastError();
  printf("errors %s %d\n", cudaGetErrorName(first), cudaGetLastError());

  cudaDeviceProp device;
  cudaGetDeviceProperties(&device, 0);
  printf("device %d.%d with %d\n", device.major, device.minor, device.multiProcessorCount);

  FILE *file = fopen("result.txt", "w");
  fprintf(file, "%d", 77);
  fclose(file);
  read_numbers("result.txt", host);
  printf("kept %d\n", host[0]);
  checkCudaErrors(cudaFree(view.data));
}
