/* CUDA's runtime, linked into a whole program. What needs the device is asked of server.py. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "cuda_host.h"

/* A request and a reply are each followed by `size` bytes. */
typedef struct { char call[16]; uint64_t size, values[8]; } Request;
typedef struct { uint64_t size, values[8]; } Reply;

static int channel = -1;
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static _Thread_local cudaError_t last_error;

static void transfer(ssize_t (*move)(int, void *, size_t), void *data, size_t size) {
  for (ssize_t done; size; data = (char *)data + done, size -= done) {
    done = move(channel, data, size);
    if (done < 0 && errno == EFAULT) raise(SIGSEGV); /* as a copy by the processor would */
    if (done < 0 && errno == EINTR) done = 0;
    else if (done <= 0) _exit(EXIT_FAILURE);
  }
}

static Reply ask(Request request, const void *given, void *taken) {
  Reply reply;
  pthread_mutex_lock(&lock);
  if (channel < 0) {
    channel = atoi(getenv("DSE_CHANNEL"));
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setvbuf(stdout, NULL, _IOLBF, 0); /* a crash loses nothing, and kernels print in their turn */
  }
  transfer((void *)write, &request, sizeof request);
  transfer((void *)write, (void *)given, request.size);
  transfer(read, &reply, sizeof reply);
  transfer(read, taken, reply.size);
  pthread_mutex_unlock(&lock);
  return reply;
}
#define ASK(call, given, size, taken, ...) ask((Request){call, size, {__VA_ARGS__}}, given, taken)
#define ASK_OF(call, text, taken, ...) ASK(call, text, strlen(text), taken, __VA_ARGS__)
#define AT(pointer) ((uintptr_t)(pointer))

static cudaError_t result(uint64_t error) { return error ? last_error = error : cudaSuccess; }
static cudaError_t refuse(const char *what) { return ASK_OF("refuse", what, NULL).values[0]; }

#define IDLE(name, ...) cudaError_t name(__VA_ARGS__) { return cudaSuccess; }
__DSE_IDLE_CALLS(IDLE)

/* Files. The server notes those that are read, and keeps those that are written out of the way. */

static const char *redirected(const char *path, int flags, char *room) {
  const int writes = (flags & O_ACCMODE) != O_RDONLY;
  char whole[2 * PATH_MAX];
  if (!path || strlen(path) >= PATH_MAX || !getcwd(whole, PATH_MAX)) return path;
  *path == '/' ? strcpy(whole, path) : strcat(strcat(whole, "/"), path);
  return ASK_OF("open", whole, room, writes, flags & O_TRUNC).size ? room : path;
}

static int flags_of(const char *mode) {
  return *mode == 'w' ? O_WRONLY | O_TRUNC : *mode == 'a' || strchr(mode, '+') ? O_RDWR : O_RDONLY;
}

#define OPENERS(suffix) \
  FILE *fopen##suffix(const char *path, const char *mode) { \
    FILE *(*real)(const char *, const char *) = dlsym(RTLD_NEXT, "fopen"); \
    return real(redirected(path, flags_of(mode), (char[PATH_MAX]){}), mode); \
  } \
  FILE *freopen##suffix(const char *path, const char *mode, FILE *file) { \
    FILE *(*real)(const char *, const char *, FILE *) = dlsym(RTLD_NEXT, "freopen"); \
    return real(redirected(path, flags_of(mode), (char[PATH_MAX]){}), mode, file); \
  } \
  int open##suffix(const char *path, int flags, ...) { \
    return openat(AT_FDCWD, redirected(path, flags, (char[PATH_MAX]){}), flags, 0666); \
  } \
  int creat##suffix(const char *path, mode_t mode) { \
    return open(path, O_WRONLY | O_CREAT | O_TRUNC); \
  }
OPENERS() OPENERS(64)

/* Errors, the device, streams and events. */

const char *cudaGetErrorName(cudaError_t error) {
#define NAME(name, code) case code: return "cudaError" #name;
  switch (error) { __DSE_ERRORS(NAME) default: return error ? "unknown" : "cudaSuccess"; }
}
const char *cudaGetErrorString(cudaError_t error) {
  return error ? cudaGetErrorName(error) : "no error";
}
cudaError_t cudaPeekAtLastError(void) { return last_error; }
cudaError_t cudaGetLastError(void) {
  const cudaError_t error = last_error;
  last_error = cudaSuccess;
  return error;
}

#define GIVES(place, value) { return *place = value, cudaSuccess; }
cudaError_t cudaGetDevice(int *device) GIVES(device, 0)
cudaError_t cudaGetDeviceCount(int *count) GIVES(count, 1)
cudaError_t cudaChooseDevice(int *device, const struct cudaDeviceProp *) GIVES(device, 0)
cudaError_t cudaDriverGetVersion(int *version) GIVES(version, CUDA_VERSION)
cudaError_t cudaRuntimeGetVersion(int *version) GIVES(version, CUDART_VERSION)
cudaError_t cudaSetDevice(int device) { return result(device ? cudaErrorInvalidDevice : 0); }

static uint64_t property(const char *name) { return ASK_OF("property", name, NULL).values[0]; }

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *found, int device) {
  *found = (struct cudaDeviceProp){"dse", property("totalGlobalMem")};
#define FILL(name, code, member) found->member = property(#member);
  __DSE_ATTRIBUTES(FILL)
  return cudaSetDevice(device);
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device) {
#define CASE(name, code, member) case code: *value = property(#member); break;
  switch (attribute) { __DSE_ATTRIBUTES(CASE) default: return result(cudaErrorInvalidValue); }
  return cudaSetDevice(device);
}

cudaError_t cudaMemGetInfo(size_t *left, size_t *total) {
  *total = property("totalGlobalMem");
  return *left = *total - ASK("used", NULL, 0, NULL).values[0], cudaSuccess;
}

cudaError_t cudaStreamCreate(cudaStream_t *stream) GIVES(stream, malloc(1))
cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned) GIVES(stream, malloc(1))
cudaError_t cudaStreamCreateWithPriority(cudaStream_t *at, unsigned, int) GIVES(at, malloc(1))
cudaError_t cudaLaunchHostFunc(cudaStream_t, cudaHostFn_t function, void *data) {
  return function(data), cudaSuccess;
}
cudaError_t cudaStreamAddCallback(cudaStream_t in, cudaStreamCallback_t call, void *data, unsigned) {
  return call(in, cudaSuccess, data), cudaSuccess;
}

/* No machine has been chosen yet, so the clock of events ticks a millisecond for each launch. */
struct CUevent_st { long launches; };
static long launches;
cudaError_t cudaEventCreate(cudaEvent_t *event) GIVES(event, calloc(1, sizeof **event))
cudaError_t cudaEventCreateWithFlags(cudaEvent_t *at, unsigned) { return cudaEventCreate(at); }
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t) GIVES(&event->launches, launches)
cudaError_t cudaEventDestroy(cudaEvent_t event) { return free(event), cudaSuccess; }
cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end)
    GIVES(milliseconds, end->launches - start->launches ?: 0.001f)

/* Memory. A mirror is memory that both sides use: it goes to the device before each launch, and
 * comes back after it. */

typedef struct Mirror { char *host; uint64_t device, size; struct Mirror *next; } Mirror;
static Mirror *mirrors;

static void add_mirror(void *host, uint64_t device, size_t size) {
  Mirror *mirror = malloc(sizeof *mirror);
  *mirror = (Mirror){host, device, size, mirrors};
  mirrors = mirror;
}

static Mirror *mirror_of(uint64_t device) {
  Mirror *mirror = mirrors;
  while (mirror && device - mirror->device >= mirror->size) mirror = mirror->next;
  return mirror;
}

/* Where the host reaches what `pointer` means, or null if only the device does. */
static void *on_host(const void *pointer, int said_device) {
  const Mirror *mirror = mirror_of(AT(pointer));
  if (mirror) return mirror->host + (AT(pointer) - mirror->device);
  const Reply found = ASK("find", NULL, 0, NULL, AT(pointer));
  return found.values[0] || said_device ? NULL : (void *)pointer;
}

cudaError_t cudaMalloc(void **at, size_t size) {
  *at = size ? (void *)ASK("allocate", NULL, 0, NULL, size).values[0] : NULL;
  return cudaSuccess;
}
cudaError_t cudaMallocAsync(void **at, size_t size, cudaStream_t) { return cudaMalloc(at, size); }
cudaError_t cudaMallocPitch(void **at, size_t *pitch, size_t width, size_t height) {
  *pitch = (width + 511) / 512 * 512;
  return cudaMalloc(at, *pitch * height);
}
cudaError_t cudaMalloc3D(struct cudaPitchedPtr *at, struct cudaExtent size) {
  at->xsize = size.width, at->ysize = size.height;
  return cudaMallocPitch(&at->ptr, &at->pitch, size.width, size.height * size.depth);
}

static void *page_of(void *at) { return (void *)(AT(at) & -(uintptr_t)getpagesize()); }

cudaError_t cudaMallocManaged(void **at, size_t size, unsigned) {
  cudaMalloc(at, size);
  if (!size) return cudaSuccess;
  void *page = page_of(*at);
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS;
  if (mmap(page, *at - page + size, PROT_READ | PROT_WRITE, flags, -1, 0) != page)
    return refuse("managed memory, as its address is taken on this computer");
  add_mirror(*at, AT(*at), size);
  return cudaSuccess;
}

cudaError_t cudaMallocHost(void **at, size_t size) { return cudaHostAlloc(at, size, 0); }
cudaError_t cudaHostAlloc(void **at, size_t size, unsigned flags) {
  if (flags & cudaHostAllocMapped) return cudaMallocManaged(at, size, 0);
  return result(posix_memalign(at, 256, size) ? cudaErrorMemoryAllocation : 0);
}
cudaError_t cudaHostGetDevicePointer(void **at, void *host, unsigned) {
  if (!mirror_of(AT(host))) return refuse("mapping host memory but by cudaHostAllocMapped");
  return *at = host, cudaSuccess;
}

cudaError_t cudaFree(void *at) {
  for (Mirror **link = &mirrors, *mirror; (mirror = *link); link = &mirror->next) {
    if (mirror->device != AT(at)) continue;
    munmap(page_of(at), at - page_of(at) + mirror->size);
    *link = mirror->next;
    free(mirror);
    break;
  }
  return at ? result(ASK("free", NULL, 0, NULL, AT(at)).values[0]) : cudaSuccess;
}
cudaError_t cudaFreeAsync(void *at, cudaStream_t) { return cudaFree(at); }
cudaError_t cudaFreeHost(void *at) { return mirror_of(AT(at)) ? cudaFree(at) : (free(at), 0); }

cudaError_t cudaMemcpy(void *to, const void *from, size_t size, enum cudaMemcpyKind kind) {
  if (!size) return cudaSuccess;
  if (!to || !from) return result(cudaErrorInvalidValue);
  void *host_to = on_host(to, kind & 1), *host_from = on_host(from, kind & 2);
  if (host_to && host_from) return memmove(host_to, host_from, size), cudaSuccess;
  if (host_to) return result(ASK("read", NULL, 0, host_to, AT(from), size).values[0]);
  if (host_from) return result(ASK("write", host_from, size, NULL, AT(to)).values[0]);
  return result(ASK("move", NULL, 0, NULL, AT(to), AT(from), size).values[0]);
}
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, enum cudaMemcpyKind kind,
                            cudaStream_t) {
  return cudaMemcpy(to, from, size, kind);
}
cudaError_t cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                         size_t width, size_t height, enum cudaMemcpyKind kind) {
  cudaError_t error = result(width > to_pitch || width > from_pitch ? cudaErrorInvalidPitchValue : 0);
  for (size_t y = 0; y < height && !error; y++)
    error = cudaMemcpy(to + y * to_pitch, from + y * from_pitch, width, kind);
  return error;
}
cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                              size_t width, size_t height, enum cudaMemcpyKind kind, cudaStream_t) {
  return cudaMemcpy2D(to, to_pitch, from, from_pitch, width, height, kind);
}

static struct cudaPitchedPtr corner(cudaArray_t array, struct cudaPitchedPtr at, struct cudaPos by) {
  if (array) at = (struct cudaPitchedPtr){array->data, array->width * array->texel, 0, array->height};
  at.ptr += by.x * (array ? array->texel : 1) + (by.y + by.z * at.ysize) * at.pitch;
  return at;
}

cudaError_t cudaMemcpy3D(const struct cudaMemcpy3DParms *copy) {
  const struct cudaPitchedPtr to = corner(copy->dstArray, copy->dstPtr, copy->dstPos);
  const struct cudaPitchedPtr from = corner(copy->srcArray, copy->srcPtr, copy->srcPos);
  const cudaArray_t array = copy->dstArray ?: copy->srcArray;
  const size_t width = copy->extent.width * (array ? array->texel : 1);
  cudaError_t error = cudaSuccess;
  for (size_t z = 0; z < copy->extent.depth && !error; z++)
    error = cudaMemcpy2D(to.ptr + z * to.ysize * to.pitch, to.pitch,
                         from.ptr + z * from.ysize * from.pitch, from.pitch, width,
                         copy->extent.height, copy->kind);
  return error;
}

cudaError_t cudaMemset(void *at, int value, size_t size) {
  void *host = size ? on_host(at, 1) : at;
  if (host || !size) return memset(host, value, size), cudaSuccess;
  return result(ASK("fill", NULL, 0, NULL, AT(at), size, value & 255).values[0]);
}
cudaError_t cudaMemsetAsync(void *at, int value, size_t size, cudaStream_t) {
  return cudaMemset(at, value, size);
}
cudaError_t cudaMemset2D(void *at, size_t pitch, int value, size_t width, size_t height) {
  cudaError_t error = cudaSuccess;
  for (size_t y = 0; y < height && !error; y++) error = cudaMemset(at + y * pitch, value, width);
  return error;
}

/* Kernels and variables, which clang's constructors register. A "fat binary" here is only the
 * number of its source file. */

extern char __start_dse_mirrored[] __attribute__((weak));
extern char __stop_dse_mirrored[] __attribute__((weak));

void **__cudaRegisterFatBinary(const struct { int magic, version; const char *text; } *binary) {
  return (void **)(uintptr_t)atoi(binary->text);
}
void __cudaRegisterFatBinaryEnd(void **) {}
void __cudaUnregisterFatBinary(void **) {}
void __cudaRegisterFunction(void **file, const void *stub, char *, const char *symbol) {
  ASK_OF("add_kernel", symbol, NULL, AT(file), AT(stub));
}
void __cudaRegisterVar(void **file, char *host, char *, const char *symbol, int, size_t size) {
  const uint64_t device = ASK_OF("add_variable", symbol, NULL, AT(file), AT(host)).values[0];
  if (device && __start_dse_mirrored <= host && host < __stop_dse_mirrored) {
    ASK("read", NULL, 0, host, device, size);
    add_mirror(host, device, size);
  }
}

cudaError_t cudaGetSymbolAddress(void **at, const void *symbol) {
  *at = (void *)ASK("variable", NULL, 0, NULL, AT(symbol)).values[0];
  return result(*at ? 0 : cudaErrorInvalidSymbol);
}
cudaError_t cudaGetSymbolSize(size_t *size, const void *symbol) {
  *size = ASK("variable", NULL, 0, NULL, AT(symbol)).values[1];
  return result(*size ? 0 : cudaErrorInvalidSymbol);
}
cudaError_t cudaMemcpyToSymbol(const void *symbol, __DSE_TO_SYMBOL) {
  void *at;
  return cudaGetSymbolAddress(&at, symbol) ?: cudaMemcpy(at + offset, from, size, kind);
}
cudaError_t cudaMemcpyFromSymbol(void *to, const void *symbol, __DSE_FROM_SYMBOL) {
  void *at;
  return cudaGetSymbolAddress(&at, symbol) ?: cudaMemcpy(to, at + offset, size, kind);
}
cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, __DSE_TO_SYMBOL, cudaStream_t) {
  return cudaMemcpyToSymbol(symbol, from, size, offset, kind);
}
cudaError_t cudaMemcpyFromSymbolAsync(void *to, const void *symbol, __DSE_FROM_SYMBOL, cudaStream_t) {
  return cudaMemcpyFromSymbol(to, symbol, size, offset, kind);
}

typedef struct { dim3 grid, block; size_t shared; } Configuration;
static _Thread_local Configuration configurations[16]; /* an argument may itself launch a kernel */
static _Thread_local unsigned configured;

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, void *) {
  configurations[configured++ % 16] = (Configuration){grid, block, shared};
  return 0;
}
unsigned __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared, void **stream) {
  const Configuration top = configurations[--configured % 16];
  *grid = top.grid, *block = top.block, *shared = top.shared, *stream = NULL;
  return 0;
}

cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                             size_t shared, cudaStream_t) {
  static uint32_t sizes[1 << 15];
  pthread_mutex_lock(&lock);
  const Reply parameters = ASK("parameters", NULL, 0, sizes, AT(kernel));
  char *values = malloc(parameters.values[0] + 1), *end = values;
  for (size_t i = 0; i < parameters.size / sizeof *sizes; i++)
    end = mempcpy(end, arguments[i], sizes[i]);
  for (Mirror *m = mirrors; m; m = m->next) ASK("update", m->host, m->size, NULL, m->device);
  const Reply reply = ASK("launch", values, end - values, NULL, AT(kernel), shared, grid.x, grid.y,
                          grid.z, block.x, block.y, block.z);
  for (Mirror *m = mirrors; m; m = m->next) ASK("read", NULL, 0, m->host, m->device, m->size);
  free(values);
  launches++;
  pthread_mutex_unlock(&lock);
  return result(reply.values[0]);
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *found, const void *kernel) {
  const Reply has = ASK("attributes", NULL, 0, NULL, AT(kernel));
  const int version = 10 * property("major") + property("minor");
  *found = (struct cudaFuncAttributes){has.values[0], 0, 0, has.values[1], has.values[2], version,
                                       version};
  return cudaSuccess;
}
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *kernel,
                                                          int threads, size_t shared)
    GIVES(blocks, ASK("occupancy", NULL, 0, NULL, AT(kernel), threads, shared).values[0])

cudaError_t __dse_best_block(int *grid, int *block, const void *kernel, size_t shared, int most) {
  int best = 0, blocks;
  for (int threads = most ?: 1024; threads > 0; threads = (threads - 1) / 32 * 32) {
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, shared);
    if (blocks * threads <= best) continue;
    best = blocks * threads, *block = threads, *grid = blocks * property("multiProcessorCount");
  }
  return result(best ? 0 : cudaErrorInvalidValue);
}

/* Arrays and texture objects. */

static size_t texel_of(const struct cudaChannelFormatDesc *format) {
  return (format->x + format->y + format->z + format->w) / 8;
}

cudaError_t cudaMalloc3DArray(cudaArray_t *at, const struct cudaChannelFormatDesc *format,
                              struct cudaExtent size, unsigned) {
  const cudaArray_t array = *at = malloc(sizeof **at);
  *array = (struct cudaArray){NULL, size.width, size.height ?: 1, size.depth ?: 1, texel_of(format)};
  return cudaMalloc((void **)&array->data, array->width * array->height * array->depth * array->texel);
}
cudaError_t cudaMallocArray(cudaArray_t *at, const struct cudaChannelFormatDesc *format,
                            size_t width, size_t height, unsigned) {
  return cudaMalloc3DArray(at, format, (struct cudaExtent){width, height}, 0);
}
cudaError_t cudaFreeArray(cudaArray_t array) {
  const cudaError_t error = cudaFree(array ? array->data : NULL);
  return free(array), error;
}

static char *row_of(cudaArray_t array, size_t y) {
  return array->data + y * array->width * array->texel;
}
cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void *from, size_t size,
                              enum cudaMemcpyKind kind) {
  return cudaMemcpy(row_of(to, y) + x, from, size, kind);
}
cudaError_t cudaMemcpyFromArray(void *to, cudaArray_t from, size_t x, size_t y, size_t size,
                                enum cudaMemcpyKind kind) {
  return cudaMemcpy(to, row_of(from, y) + x, size, kind);
}
cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void *from, size_t pitch,
                                size_t width, size_t height, enum cudaMemcpyKind kind) {
  return cudaMemcpy2D(row_of(to, y) + x, to->width * to->texel, from, pitch, width, height, kind);
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t *object, const struct cudaResourceDesc *of,
                                    const struct cudaTextureDesc *how, const void *) {
  if (how->readMode) return refuse("cudaReadModeNormalizedFloat in a texture object");
  struct { /* as __dse_texture */
    void *data;
    int width, height, depth, pitch, normalized, filter, address[3], format[5];
  } texture = {of->res.linear.devPtr, 0, 1, 1, 0, how->normalizedCoords, how->filterMode};
  memcpy(texture.address, how->addressMode, sizeof texture.address);
  if (of->resType == cudaResourceTypeArray) {
    const cudaArray_t array = of->res.array.array;
    texture.data = array->data, texture.pitch = texture.width = array->width;
    texture.height = array->height, texture.depth = array->depth;
  } else if (of->resType == cudaResourceTypeLinear) {
    texture.width = of->res.linear.sizeInBytes / texel_of(&of->res.linear.desc);
  } else {
    texture.width = of->res.pitch2D.width, texture.height = of->res.pitch2D.height;
    texture.pitch = of->res.pitch2D.pitchInBytes / texel_of(&of->res.pitch2D.desc);
  }
  cudaMalloc((void **)object, sizeof texture);
  return cudaMemcpy((void *)*object, &texture, sizeof texture, cudaMemcpyHostToDevice);
}
cudaError_t cudaDestroyTextureObject(cudaTextureObject_t object) { return cudaFree((void *)object); }
