/* CUDA's runtime API, for C and C++. In a whole program cudart.c defines it; beside a host file,
 * host code only has to pass the type checker. The numbers are CUDA's. */
#pragma once
#pragma clang system_header
#include <stddef.h>
#include "cuda_types.h"

#define __CUDA_RUNTIME_H__
#define __DRIVER_TYPES_H__
#define CUDART_CB
#define __DSE_ERRORS(F) \
  F(InvalidValue, 1) F(MemoryAllocation, 2) F(InitializationError, 3) F(CudartUnloading, 4) \
  F(ProfilerDisabled, 5) F(ProfilerNotInitialized, 6) F(ProfilerAlreadyStarted, 7) \
  F(ProfilerAlreadyStopped, 8) F(InvalidConfiguration, 9) F(InvalidPitchValue, 12) \
  F(InvalidSymbol, 13) F(InvalidHostPointer, 16) F(InvalidDevicePointer, 17) F(InvalidTexture, 18) \
  F(InvalidTextureBinding, 19) F(InvalidChannelDescriptor, 20) F(InvalidMemcpyDirection, 21) \
  F(AddressOfConstant, 22) F(TextureFetchFailed, 23) F(TextureNotBound, 24) \
  F(SynchronizationError, 25) F(InvalidFilterSetting, 26) F(InvalidNormSetting, 27) \
  F(MixedDeviceExecution, 28) F(NotYetImplemented, 31) F(MemoryValueTooLarge, 32) \
  F(InsufficientDriver, 35) F(InvalidSurface, 37) F(DuplicateVariableName, 43) \
  F(DuplicateTextureName, 44) F(DuplicateSurfaceName, 45) F(DevicesUnavailable, 46) \
  F(IncompatibleDriverContext, 49) F(MissingConfiguration, 52) F(PriorLaunchFailure, 53) \
  F(InvalidDeviceFunction, 98) F(NoDevice, 100) F(InvalidDevice, 101) F(StartupFailure, 127) \
  F(InvalidKernelImage, 200) F(MapBufferObjectFailed, 205) F(UnmapBufferObjectFailed, 206) \
  F(NoKernelImageForDevice, 209) F(ECCUncorrectable, 214) F(UnsupportedLimit, 215) \
  F(DeviceAlreadyInUse, 216) F(SharedObjectSymbolNotFound, 302) F(SharedObjectInitFailed, 303) \
  F(InvalidResourceHandle, 400) F(NotReady, 600) F(IllegalAddress, 700) \
  F(LaunchOutOfResources, 701) F(LaunchTimeout, 702) F(PeerAccessAlreadyEnabled, 704) \
  F(PeerAccessNotEnabled, 705) F(SetOnActiveProcess, 708) F(Assert, 710) F(TooManyPeers, 711) \
  F(HostMemoryAlreadyRegistered, 712) F(HostMemoryNotRegistered, 713) F(LaunchFailure, 719) \
  F(NotSupported, 801) F(Unknown, 999) F(ApiFailureBase, 10000)
#define __DSE_ERROR(name, code) cudaError##name = code,
typedef enum cudaError { cudaSuccess, __DSE_ERRORS(__DSE_ERROR) } cudaError_t, CUresult;
#define CUDA_SUCCESS cudaSuccess

enum cudaMemcpyKind {
  cudaMemcpyHostToHost, cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice,
  cudaMemcpyDefault
};
enum cudaFuncCache {
  cudaFuncCachePreferNone, cudaFuncCachePreferShared, cudaFuncCachePreferL1,
  cudaFuncCachePreferEqual
};
enum cudaFuncAttribute {
  cudaFuncAttributeMaxDynamicSharedMemorySize = 8, cudaFuncAttributePreferredSharedMemoryCarveout
};
enum cudaComputeMode { cudaComputeModeDefault, cudaComputeModeExclusive, cudaComputeModeProhibited };
enum cudaLimit { cudaLimitStackSize, cudaLimitPrintfFifoSize, cudaLimitMallocHeapSize };
enum cudaSharedMemConfig {
  cudaSharedMemBankSizeDefault, cudaSharedMemBankSizeFourByte, cudaSharedMemBankSizeEightByte
};
enum cudaMemoryAdvise {
  cudaMemAdviseSetReadMostly = 1, cudaMemAdviseUnsetReadMostly, cudaMemAdviseSetPreferredLocation,
  cudaMemAdviseUnsetPreferredLocation, cudaMemAdviseSetAccessedBy, cudaMemAdviseUnsetAccessedBy
};
enum {
  cudaHostAllocDefault = 0, cudaHostAllocPortable = 1, cudaHostAllocMapped = 2,
  cudaHostAllocWriteCombined = 4, cudaHostRegisterDefault = 0, cudaHostRegisterPortable = 1,
  cudaHostRegisterMapped = 2, cudaEventDefault = 0, cudaEventBlockingSync = 1,
  cudaEventDisableTiming = 2, cudaStreamDefault = 0, cudaStreamNonBlocking = 1,
  cudaDeviceScheduleAuto = 0, cudaDeviceScheduleSpin = 1, cudaDeviceScheduleYield = 2,
  cudaDeviceScheduleBlockingSync = 4, cudaDeviceBlockingSync = 4, cudaDeviceMapHost = 8,
  cudaMemAttachGlobal = 1, cudaMemAttachHost = 2, cudaCpuDeviceId = -1,
  cudaSharedmemCarveoutMaxL1 = 0, cudaSharedmemCarveoutMaxShared = 100
};

/* A device's attributes: the name, the number, and the member of cudaDeviceProp. */
#define __DSE_ATTRIBUTES(F) \
  F(MaxThreadsPerBlock, 1, maxThreadsPerBlock) F(MaxBlockDimX, 2, maxThreadsDim[0]) \
  F(MaxBlockDimY, 3, maxThreadsDim[1]) F(MaxBlockDimZ, 4, maxThreadsDim[2]) \
  F(MaxGridDimX, 5, maxGridSize[0]) F(MaxGridDimY, 6, maxGridSize[1]) \
  F(MaxGridDimZ, 7, maxGridSize[2]) F(MaxSharedMemoryPerBlock, 8, sharedMemPerBlock) \
  F(TotalConstantMemory, 9, totalConstMem) F(WarpSize, 10, warpSize) F(MaxPitch, 11, memPitch) \
  F(MaxRegistersPerBlock, 12, regsPerBlock) F(ClockRate, 13, clockRate) \
  F(TextureAlignment, 14, textureAlignment) F(GpuOverlap, 15, deviceOverlap) \
  F(MultiProcessorCount, 16, multiProcessorCount) \
  F(KernelExecTimeout, 17, kernelExecTimeoutEnabled) F(Integrated, 18, integrated) \
  F(CanMapHostMemory, 19, canMapHostMemory) F(ComputeMode, 20, computeMode) \
  F(ConcurrentKernels, 31, concurrentKernels) F(EccEnabled, 32, ECCEnabled) \
  F(PciBusId, 33, pciBusID) F(PciDeviceId, 34, pciDeviceID) \
  F(MemoryClockRate, 36, memoryClockRate) F(GlobalMemoryBusWidth, 37, memoryBusWidth) \
  F(L2CacheSize, 38, l2CacheSize) F(MaxThreadsPerMultiProcessor, 39, maxThreadsPerMultiProcessor) \
  F(AsyncEngineCount, 40, asyncEngineCount) F(UnifiedAddressing, 41, unifiedAddressing) \
  F(PciDomainId, 50, pciDomainID) F(ComputeCapabilityMajor, 75, major) \
  F(ComputeCapabilityMinor, 76, minor) \
  F(MaxSharedMemoryPerMultiprocessor, 81, sharedMemPerMultiprocessor) \
  F(MaxRegistersPerMultiprocessor, 82, regsPerMultiprocessor) F(ManagedMemory, 83, managedMemory) \
  F(ConcurrentManagedAccess, 89, concurrentManagedAccess) \
  F(CooperativeLaunch, 95, cooperativeLaunch) \
  F(MaxSharedMemoryPerBlockOptin, 97, sharedMemPerBlockOptin) \
  F(MaxBlocksPerMultiprocessor, 106, maxBlocksPerMultiProcessor)
#define __DSE_ATTRIBUTE(name, code, member) cudaDevAttr##name = code,
enum cudaDeviceAttr { __DSE_ATTRIBUTES(__DSE_ATTRIBUTE) };
struct cudaDeviceProp {
  char name[256];
  size_t totalGlobalMem, sharedMemPerBlock, sharedMemPerBlockOptin, sharedMemPerMultiprocessor,
      totalConstMem, memPitch, textureAlignment;
  int major, minor, regsPerBlock, regsPerMultiprocessor, maxThreadsPerBlock, maxThreadsDim[3],
      maxGridSize[3], maxThreadsPerMultiProcessor, maxBlocksPerMultiProcessor, multiProcessorCount,
      clockRate, memoryClockRate, memoryBusWidth, l2CacheSize, deviceOverlap, asyncEngineCount,
      integrated, canMapHostMemory, computeMode, concurrentKernels, kernelExecTimeoutEnabled,
      ECCEnabled, unifiedAddressing, managedMemory, concurrentManagedAccess, cooperativeLaunch,
      pciBusID, pciDeviceID, pciDomainID, warpSize;
};
struct cudaFuncAttributes {
  size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
  int maxThreadsPerBlock, numRegs, ptxVersion, binaryVersion;
};

typedef struct CUstream_st *cudaStream_t;
typedef struct CUevent_st *cudaEvent_t;
#define cudaStreamLegacy ((cudaStream_t)1)
#define cudaStreamPerThread ((cudaStream_t)2)
typedef void (*cudaStreamCallback_t)(cudaStream_t, cudaError_t, void *);
typedef void (*cudaHostFn_t)(void *);

/* An array is rows of texels, one after another. */
typedef struct cudaArray {
  char *data;
  size_t width, height, depth, texel;
} *cudaArray_t;
struct cudaExtent { size_t width, height, depth; };
struct cudaPos { size_t x, y, z; };
struct cudaPitchedPtr { void *ptr; size_t pitch, xsize, ysize; };
struct cudaMemcpy3DParms {
  cudaArray_t srcArray;
  struct cudaPos srcPos;
  struct cudaPitchedPtr srcPtr;
  cudaArray_t dstArray;
  struct cudaPos dstPos;
  struct cudaPitchedPtr dstPtr;
  struct cudaExtent extent;
  enum cudaMemcpyKind kind;
};
enum cudaResourceType { cudaResourceTypeArray, cudaResourceTypeLinear = 2, cudaResourceTypePitch2D };
struct cudaResourceDesc {
  enum cudaResourceType resType;
  union {
    struct { cudaArray_t array; } array;
    struct { void *devPtr; struct cudaChannelFormatDesc desc; size_t sizeInBytes; } linear;
    struct {
      void *devPtr;
      struct cudaChannelFormatDesc desc;
      size_t width, height, pitchInBytes;
    } pitch2D;
  } res;
};
struct cudaTextureDesc {
  enum cudaTextureAddressMode addressMode[3];
  enum cudaTextureFilterMode filterMode;
  enum cudaTextureReadMode readMode;
  int normalizedCoords;
};

#ifdef __cplusplus
#define __DSE_OR(value) = value
extern "C" {
#else
#define __DSE_OR(value)
#endif
#define __DSE_STREAM cudaStream_t stream __DSE_OR(0)

/* Calls that change nothing here: all work is done, in order, before the call that asks for it
 * returns, and a machine's caches are set by its parameters. */
#define __DSE_IDLE_CALLS(F) \
  F(cudaDeviceSynchronize, void) F(cudaThreadSynchronize, void) F(cudaDeviceReset, void) \
  F(cudaThreadExit, void) F(cudaProfilerStart, void) F(cudaProfilerStop, void) \
  F(cudaSetDeviceFlags, unsigned) F(cudaDeviceSetCacheConfig, enum cudaFuncCache) \
  F(cudaDeviceSetSharedMemConfig, enum cudaSharedMemConfig) \
  F(cudaDeviceSetLimit, enum cudaLimit, size_t) \
  F(cudaFuncSetCacheConfig, const void *, enum cudaFuncCache) \
  F(cudaFuncSetAttribute, const void *, enum cudaFuncAttribute, int) \
  F(cudaHostRegister, void *, size_t, unsigned) F(cudaHostUnregister, void *) \
  F(cudaMemAdvise, const void *, size_t, enum cudaMemoryAdvise, int) \
  F(cudaMemPrefetchAsync, const void *, size_t, int, cudaStream_t __DSE_OR(0)) \
  F(cudaStreamQuery, cudaStream_t) F(cudaStreamSynchronize, cudaStream_t) \
  F(cudaStreamDestroy, cudaStream_t) \
  F(cudaStreamWaitEvent, cudaStream_t, cudaEvent_t, unsigned __DSE_OR(0)) \
  F(cudaEventQuery, cudaEvent_t) F(cudaEventSynchronize, cudaEvent_t)
#define __DSE_CALL(name, ...) cudaError_t name(__VA_ARGS__);
__DSE_IDLE_CALLS(__DSE_CALL)

const char *cudaGetErrorString(cudaError_t);
const char *cudaGetErrorName(cudaError_t);
cudaError_t cudaGetLastError(void);
cudaError_t cudaPeekAtLastError(void);

cudaError_t cudaGetDevice(int *);
cudaError_t cudaSetDevice(int);
cudaError_t cudaGetDeviceCount(int *);
cudaError_t cudaChooseDevice(int *, const struct cudaDeviceProp *);
cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *, int);
cudaError_t cudaDeviceGetAttribute(int *, enum cudaDeviceAttr, int);
cudaError_t cudaDriverGetVersion(int *);
cudaError_t cudaRuntimeGetVersion(int *);
cudaError_t cudaMemGetInfo(size_t *, size_t *);

cudaError_t cudaMalloc(void **, size_t);
cudaError_t cudaMallocAsync(void **, size_t, cudaStream_t);
cudaError_t cudaMallocPitch(void **, size_t *, size_t, size_t);
cudaError_t cudaMalloc3D(struct cudaPitchedPtr *, struct cudaExtent);
cudaError_t cudaMallocManaged(void **, size_t, unsigned __DSE_OR(cudaMemAttachGlobal));
cudaError_t cudaMallocHost(void **, size_t);
cudaError_t cudaHostAlloc(void **, size_t, unsigned);
cudaError_t cudaHostGetDevicePointer(void **, void *, unsigned);
cudaError_t cudaFree(void *);
cudaError_t cudaFreeAsync(void *, cudaStream_t);
cudaError_t cudaFreeHost(void *);
cudaError_t cudaMemcpy(void *, const void *, size_t, enum cudaMemcpyKind);
cudaError_t cudaMemcpyAsync(void *, const void *, size_t, enum cudaMemcpyKind, __DSE_STREAM);
cudaError_t cudaMemcpy2D(void *, size_t, const void *, size_t, size_t, size_t, enum cudaMemcpyKind);
cudaError_t cudaMemcpy2DAsync(void *, size_t, const void *, size_t, size_t, size_t,
                              enum cudaMemcpyKind, __DSE_STREAM);
cudaError_t cudaMemcpy3D(const struct cudaMemcpy3DParms *);
cudaError_t cudaMemset(void *, int, size_t);
cudaError_t cudaMemsetAsync(void *, int, size_t, __DSE_STREAM);
cudaError_t cudaMemset2D(void *, size_t, int, size_t, size_t);

#define __DSE_TO_SYMBOL \
  const void *from, size_t size, size_t offset __DSE_OR(0), \
  enum cudaMemcpyKind kind __DSE_OR(cudaMemcpyHostToDevice)
#define __DSE_FROM_SYMBOL \
  size_t size, size_t offset __DSE_OR(0), enum cudaMemcpyKind kind __DSE_OR(cudaMemcpyDeviceToHost)
cudaError_t cudaMemcpyToSymbol(const void *, __DSE_TO_SYMBOL);
cudaError_t cudaMemcpyToSymbolAsync(const void *, __DSE_TO_SYMBOL, __DSE_STREAM);
cudaError_t cudaMemcpyFromSymbol(void *, const void *, __DSE_FROM_SYMBOL);
cudaError_t cudaMemcpyFromSymbolAsync(void *, const void *, __DSE_FROM_SYMBOL, __DSE_STREAM);
cudaError_t cudaGetSymbolAddress(void **, const void *);
cudaError_t cudaGetSymbolSize(size_t *, const void *);

cudaError_t cudaStreamCreate(cudaStream_t *);
cudaError_t cudaStreamCreateWithFlags(cudaStream_t *, unsigned);
cudaError_t cudaStreamCreateWithPriority(cudaStream_t *, unsigned, int);
cudaError_t cudaStreamAddCallback(cudaStream_t, cudaStreamCallback_t, void *, unsigned);
cudaError_t cudaLaunchHostFunc(cudaStream_t, cudaHostFn_t, void *);
cudaError_t cudaEventCreate(cudaEvent_t *);
cudaError_t cudaEventCreateWithFlags(cudaEvent_t *, unsigned);
cudaError_t cudaEventRecord(cudaEvent_t, __DSE_STREAM);
cudaError_t cudaEventElapsedTime(float *, cudaEvent_t, cudaEvent_t);
cudaError_t cudaEventDestroy(cudaEvent_t);

unsigned __cudaPushCallConfiguration(dim3, dim3, size_t __DSE_OR(0), void * __DSE_OR(0));
cudaError_t cudaLaunchKernel(const void *, dim3, dim3, void **, size_t __DSE_OR(0), __DSE_STREAM);
cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *, const void *);
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *, const void *, int, size_t);
cudaError_t __dse_best_block(int *, int *, const void *, size_t, int);

cudaError_t cudaMallocArray(cudaArray_t *, const struct cudaChannelFormatDesc *, size_t,
                            size_t __DSE_OR(0), unsigned __DSE_OR(0));
cudaError_t cudaMalloc3DArray(cudaArray_t *, const struct cudaChannelFormatDesc *,
                              struct cudaExtent, unsigned __DSE_OR(0));
cudaError_t cudaFreeArray(cudaArray_t);
cudaError_t cudaMemcpyToArray(cudaArray_t, size_t, size_t, const void *, size_t,
                              enum cudaMemcpyKind);
cudaError_t cudaMemcpyFromArray(void *, cudaArray_t, size_t, size_t, size_t, enum cudaMemcpyKind);
cudaError_t cudaMemcpy2DToArray(cudaArray_t, size_t, size_t, const void *, size_t, size_t, size_t,
                                enum cudaMemcpyKind);
cudaError_t cudaCreateTextureObject(cudaTextureObject_t *, const struct cudaResourceDesc *,
                                    const struct cudaTextureDesc *, const void *);
cudaError_t cudaDestroyTextureObject(cudaTextureObject_t);

#define __DSE_MAKER(type, name, parameters, ...) \
  static inline struct type name parameters { return (struct type){__VA_ARGS__}; }
__DSE_MAKER(cudaExtent, make_cudaExtent, (size_t x, size_t y, size_t z), x, y, z)
__DSE_MAKER(cudaPos, make_cudaPos, (size_t x, size_t y, size_t z), x, y, z)
__DSE_MAKER(cudaPitchedPtr, make_cudaPitchedPtr, (void *at, size_t pitch, size_t x, size_t y),
            at, pitch, x, y)
__DSE_MAKER(cudaChannelFormatDesc, cudaCreateChannelDesc,
            (int x, int y, int z, int w, enum cudaChannelFormatKind f), x, y, z, w, f)

#ifdef __cplusplus
}
#include "cuda_overloads.h"
#endif
