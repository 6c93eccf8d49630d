/* The host-side helpers that programs take from the CUDA samples. */
#pragma once
#pragma clang system_header
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>
#include "cuda_host.h"

#define EXIT_WAIVED 2
#define checkCudaErrors(call) __dse_check(call, #call, __FILE__, __LINE__)
#define getLastCudaError(message) __dse_check(cudaGetLastError(), message, __FILE__, __LINE__)
inline void __dse_check(int error, const char *what, const char *file, int line) {
  if (!error) return;
  fprintf(stderr, "%s:%d: %s: %s\n", file, line, what, cudaGetErrorName((cudaError_t)error));
  exit(EXIT_FAILURE);
}
inline int findCudaDevice(int, const char **) { return 0; }
inline int gpuDeviceInit(int) { return 0; }
inline int gpuGetMaxGflopsDeviceId() { return 0; }

/* What follows `-name=` on the command line: nothing for a bare flag, null if it is not there. */
inline char *__dse_option(int argc, const char **argv, const char *name) {
  for (int i = 1; i < argc; i++) {
    const char *word = argv[i] + strspn(argv[i], "-"), *end = word + strcspn(word, "=");
    if (end - word == strlen(name) && !strncasecmp(word, name, end - word))
      return (char *)end + (*end == '=');
  }
  return nullptr;
}
inline bool checkCmdLineFlag(int argc, const char **argv, const char *name) {
  return __dse_option(argc, argv, name);
}
inline bool getCmdLineArgumentString(int argc, const char **argv, const char *name, char **value) {
  return *value = __dse_option(argc, argv, name);
}
inline int getCmdLineArgumentInt(int argc, const char **argv, const char *name) {
  return atoi(__dse_option(argc, argv, name) ?: "");
}
inline float getCmdLineArgumentFloat(int argc, const char **argv, const char *name) {
  return atof(__dse_option(argc, argv, name) ?: "");
}

struct StopWatchInterface { double began, total; int stops; }; /* in milliseconds */
inline double __dse_now() { return clock() * 1e3 / CLOCKS_PER_SEC; }
#define __DSE_TIMER(name, effect) \
  inline bool sdk##name##Timer(StopWatchInterface **timer) { return effect, true; }
__DSE_TIMER(Create, *timer = (StopWatchInterface *)calloc(1, sizeof **timer))
__DSE_TIMER(Delete, free(*timer))
__DSE_TIMER(Start, (*timer)->began = __dse_now())
__DSE_TIMER(Stop, ((*timer)->total += __dse_now() - (*timer)->began, (*timer)->stops++))
__DSE_TIMER(Reset, (**timer = {__dse_now(), 0, 0}))
inline float sdkGetTimerValue(StopWatchInterface **timer) { return (*timer)->total; }
inline float sdkGetAverageTimerValue(StopWatchInterface **timer) {
  return (*timer)->stops ? (*timer)->total / (*timer)->stops : 0;
}
