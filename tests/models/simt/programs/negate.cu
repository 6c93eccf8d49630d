#include "parts.h"

static __constant__ int shifts[2] = {0, -1};  // not the one in app.cu
static __global__ void kernel(int *value) { *value *= shifts[1]; }
void negate(int *value) { kernel<<<1, 1>>>(value); }
