// C = A B for n x n matrices. A block of SIDE x SIDE threads makes a square of C, of which each
// thread makes TILE x TILE elements. A is stored by columns, so that both are read along rows.
#define WIDTH (SIDE * TILE)
#define DEPTH 16

__global__ void __launch_bounds__(SIDE * SIDE)
sgemm(const float *__restrict__ A, const float *__restrict__ B, float *C, int n) {
  __shared__ float left[DEPTH][WIDTH], right[DEPTH][WIDTH];
  int x = threadIdx.x, y = threadIdx.y;
  int row = blockIdx.y * WIDTH, column = blockIdx.x * WIDTH;
  float sums[TILE][TILE] = {};
  for (int start = 0; start < n; start += DEPTH) {
#pragma unroll
    for (int turn = 0; turn < DEPTH * WIDTH / (SIDE * SIDE); turn++) {
      int place = (turn * SIDE + y) * SIDE + x, k = place / WIDTH, i = place % WIDTH;
      left[k][i] = A[(start + k) * n + row + i];
      right[k][i] = B[(start + k) * n + column + i];
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < DEPTH; k++)
#pragma unroll
      for (int i = 0; i < TILE; i++)
#pragma unroll
        for (int j = 0; j < TILE; j++) sums[i][j] += left[k][y * TILE + i] * right[k][j * SIDE + x];
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < TILE; i++)
#pragma unroll
    for (int j = 0; j < TILE; j++) C[(row + y * TILE + i) * n + column + j * SIDE + x] = sums[i][j];
}
