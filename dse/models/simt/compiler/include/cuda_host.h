/* Enough of CUDA's runtime API for a file's host code to pass the type checker. It never runs,
 * so each call takes any arguments. */
#pragma once

typedef enum cudaError {
  cudaSuccess, cudaErrorInvalidValue, cudaErrorMemoryAllocation, cudaErrorInitializationError,
  cudaErrorLaunchFailure, cudaErrorInvalidConfiguration, cudaErrorInvalidDevice,
  cudaErrorNoDevice, cudaErrorNotReady, cudaErrorUnknown
} cudaError_t, CUresult;
#define CUDA_SUCCESS cudaSuccess
enum cudaMemcpyKind {
  cudaMemcpyHostToHost, cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice,
  cudaMemcpyDefault
};
enum cudaFuncCache {
  cudaFuncCachePreferNone, cudaFuncCachePreferShared, cudaFuncCachePreferL1,
  cudaFuncCachePreferEqual
};
enum cudaComputeMode { cudaComputeModeDefault, cudaComputeModeExclusive, cudaComputeModeProhibited };
enum cudaLimit { cudaLimitStackSize, cudaLimitPrintfFifoSize, cudaLimitMallocHeapSize };
enum cudaDeviceAttr {
  cudaDevAttrMaxThreadsPerBlock, cudaDevAttrMaxSharedMemoryPerBlock, cudaDevAttrWarpSize,
  cudaDevAttrClockRate, cudaDevAttrMultiProcessorCount, cudaDevAttrComputeMode,
  cudaDevAttrComputeCapabilityMajor, cudaDevAttrComputeCapabilityMinor
};
enum {
  cudaHostAllocDefault, cudaHostAllocPortable, cudaHostAllocMapped, cudaHostAllocWriteCombined,
  cudaHostRegisterDefault, cudaHostRegisterMapped, cudaEventDefault, cudaEventBlockingSync,
  cudaEventDisableTiming, cudaStreamDefault, cudaStreamNonBlocking, cudaDeviceMapHost,
  cudaDeviceScheduleAuto, cudaDeviceScheduleSpin, cudaDeviceScheduleYield,
  cudaDeviceScheduleBlockingSync, cudaDeviceBlockingSync, cudaMemAttachGlobal, cudaMemAttachHost,
  cudaCpuDeviceId, cudaSharedMemBankSizeFourByte, cudaSharedMemBankSizeEightByte,
  cudaFuncAttributeMaxDynamicSharedMemorySize
};
typedef struct CUstream_st *cudaStream_t;
typedef struct CUevent_st *cudaEvent_t;
typedef struct cudaArray *cudaArray_t;
struct cudaExtent { size_t width, height, depth; };
struct cudaPitchedPtr { void *ptr; size_t pitch, xsize, ysize; };
struct cudaFuncAttributes {
  size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
  int maxThreadsPerBlock, numRegs, ptxVersion, binaryVersion;
};
struct cudaDeviceProp {
  char name[256];
  size_t totalGlobalMem, sharedMemPerBlock, sharedMemPerMultiprocessor, totalConstMem, memPitch,
      textureAlignment;
  int major, minor, regsPerBlock, regsPerMultiprocessor, maxThreadsPerBlock, maxThreadsDim[3],
      maxGridSize[3], maxThreadsPerMultiProcessor, multiProcessorCount, clockRate,
      memoryClockRate, memoryBusWidth, l2CacheSize, deviceOverlap, asyncEngineCount, integrated,
      canMapHostMemory, computeMode, concurrentKernels, kernelExecTimeoutEnabled, ECCEnabled,
      unifiedAddressing, managedMemory, pciBusID, pciDeviceID, warpSize;
};

const char *cudaGetErrorString(cudaError_t);
const char *cudaGetErrorName(cudaError_t);
cudaExtent make_cudaExtent(size_t, size_t, size_t);
extern "C" cudaError_t cudaConfigureCall(dim3, dim3, size_t = 0, cudaStream_t = 0);
#define F(name) template <class... A> cudaError_t name(const A &...);
F(cudaMalloc) F(cudaMallocHost) F(cudaMallocManaged) F(cudaMallocPitch) F(cudaMallocArray)
F(cudaMalloc3D) F(cudaMalloc3DArray) F(cudaMallocAsync) F(cudaHostAlloc) F(cudaHostRegister)
F(cudaHostUnregister) F(cudaHostGetDevicePointer) F(cudaFree) F(cudaFreeHost) F(cudaFreeArray)
F(cudaFreeAsync) F(cudaMemcpy) F(cudaMemcpyAsync) F(cudaMemcpy2D) F(cudaMemcpy2DAsync)
F(cudaMemcpy3D) F(cudaMemcpyPeer) F(cudaMemcpyToArray) F(cudaMemcpy2DToArray) F(cudaMemcpyFromArray)
F(cudaMemcpyToSymbol) F(cudaMemcpyToSymbolAsync) F(cudaMemcpyFromSymbol)
F(cudaMemcpyFromSymbolAsync) F(cudaMemset) F(cudaMemsetAsync) F(cudaMemset2D) F(cudaMemGetInfo)
F(cudaMemPrefetchAsync) F(cudaMemAdvise) F(cudaGetSymbolAddress) F(cudaGetSymbolSize)
F(cudaGetDevice) F(cudaSetDevice) F(cudaChooseDevice) F(cudaSetDeviceFlags) F(cudaGetDeviceCount)
F(cudaGetDeviceProperties) F(cudaDeviceGetAttribute) F(cudaDeviceReset) F(cudaDeviceSynchronize)
F(cudaDeviceSetCacheConfig) F(cudaDeviceSetSharedMemConfig) F(cudaDeviceSetLimit)
F(cudaDeviceGetLimit) F(cudaDeviceCanAccessPeer) F(cudaDeviceEnablePeerAccess)
F(cudaThreadSynchronize) F(cudaThreadExit) F(cudaGetLastError) F(cudaPeekAtLastError)
F(cudaDriverGetVersion) F(cudaRuntimeGetVersion) F(cudaEventCreate) F(cudaEventCreateWithFlags)
F(cudaEventRecord) F(cudaEventQuery) F(cudaEventSynchronize) F(cudaEventElapsedTime)
F(cudaEventDestroy) F(cudaStreamCreate) F(cudaStreamCreateWithFlags) F(cudaStreamCreateWithPriority)
F(cudaStreamQuery) F(cudaStreamSynchronize) F(cudaStreamWaitEvent) F(cudaStreamAddCallback)
F(cudaStreamDestroy) F(cudaFuncSetCacheConfig) F(cudaFuncSetAttribute) F(cudaFuncGetAttributes)
F(cudaLaunchKernel) F(cudaOccupancyMaxActiveBlocksPerMultiprocessor)
F(cudaOccupancyMaxPotentialBlockSize) F(cudaBindTexture) F(cudaBindTexture2D)
F(cudaBindTextureToArray) F(cudaUnbindTexture) F(cudaProfilerStart) F(cudaProfilerStop)
#undef F

template <class T> cudaChannelFormatDesc cudaCreateChannelDesc();
cudaChannelFormatDesc cudaCreateChannelDesc(int, int, int, int, cudaChannelFormatKind);
