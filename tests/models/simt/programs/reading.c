#include <cuda_runtime.h>
#include <stdio.h>
#include "parts.h"

int read_numbers(const char *path, int *numbers) {
  FILE *file = fopen(path, "r");
  int n = 0;
  while (file && fscanf(file, "%d", numbers + n) == 1) n++;
  return cudaDeviceSynchronize() == cudaSuccess ? n : 0;
}
