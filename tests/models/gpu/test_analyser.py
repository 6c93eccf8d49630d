"""Each line of a kernel says in its comment what the analyser must find there."""

import re

import pytest

from dse.models.detail import File, Source

SLIDES = """
__global__ void copy(float *outArr, float *inArr) {
  int bIdx = blockIdx.x;
  int tIdx = threadIdx.x;
  outArr[bIdx * blockDim.x + tIdx] =  // store outArr: quasi-static
      inArr[bIdx * blockDim.x + tIdx];  // load inArr: quasi-static
}
__global__ void examples(int *array, int *arrayB, int varA, int varB, int N, int m, bool control) {
  int value = array[127 / varA + varB];  // load array: operator
  for (int i = 0; i < N; i += m)
    value += array[threadIdx.x + i];  // load array: induction
  value += array[arrayB[threadIdx.x]];  // load array: indirect; load arrayB: quasi-static
  value += array[control ? threadIdx.x : 0];  // load array: control
  value += array[128 * 4 + 5];  // load array: static
  value += array[threadIdx.x];  // load array: quasi-static
  value += array[blockIdx.x * blockDim.x + threadIdx.x];  // load array: quasi-static
  value += array[blockIdx.x * 13 + threadIdx.x + 9 * 54];  // load array: quasi-static
  arrayB[1000] = value;  // store arrayB: static
}
struct Node { int starting, no_of_edges; };
__global__ void bfs(Node *nodes, int *edges, bool *mask, bool *visited, int *cost, bool *over) {
  int tid = blockIdx.x * 512 + threadIdx.x;
  if (mask[tid]) {  // load mask: quasi-static
    mask[tid] = false;  // store mask: quasi-static
    for (int i = nodes[tid].starting;  // load nodes: quasi-static
         i < nodes[tid].no_of_edges + nodes[tid].starting; i++) {  // load nodes: quasi-static
      int id = edges[i];  // load edges: induction
      if (!visited[id]) {  // load visited: indirect
        cost[id] = cost[tid] + 1;  // load cost: quasi-static; store cost: indirect
        *over = true;  // store over: static
      }
    }
  }
}
"""
SLIDES_HOST = """
a, b, *flags = (gpu.zeros(2048, kind) for kind in ("i4", "i4", "u1", "u1", "u1"))
module.launch("copy", grid=4, block=256, args=(gpu.zeros(1024), gpu.zeros(1024)))
module.launch("examples", grid=4, block=256, args=(a, b, 3, 4, 10, 2, True))
module.launch("bfs", grid=2, block=512, args=(a, b, *flags[:2], b, flags[2]))
"""

# After an arrow stands what is found with launch constants and bounded induction.
CUDA = """
struct View { float *data; int pitch; };
__device__ float table[4096];
namespace inner { static __device__ int counts[64]; }
__constant__ int shifts[4];
texture<float, 1> image;
__device__ __noinline__ float at(const float *p, int i) {
  return p[i];  // load a: quasi-static; load b: operator
}
template <int STEP> __global__ void habits(float *a, float *b, int *c, View view, int n) {
  __shared__ float tile[64];
  int t = threadIdx.x, i = __umul24(blockIdx.x, blockDim.x) + t;
  float own[4] = {1, 2, 3, 4};
  tile[t] = at(a, STEP * i) + at(b, i / 2);
  __syncthreads();
  float s = tile[63 - t] + own[t & 3];
  s += a[i << 1];  // load a: operator
  s += a[i % 7];  // load a: operator
  s += a[n / 2 + i];  // load a: operator -> quasi-static
  s += a[n * blockIdx.x + t];  // load a: argument -> quasi-static
  s += a[gridDim.x * blockDim.x - 1 - i];  // load a: quasi-static
  s += a[(size_t)t * t + (long long)blockIdx.x];  // load a: quasi-static
  s += a[min(i, n - 1)];  // load a: control
  s += a[n > 8 ? 4 : 2 * n];  // load a: control -> quasi-static
  s += a[i + (t > 3)];  // load a: control
  s += a[(int)(0.5f * i)];  // load a: operator
  s += a[(int)tile[t] + i];  // load a: indirect
  s += a[shifts[1] + i];  // load a: indirect
  s += table[i + 1];  // load table: quasi-static
  s += view.data[i];  // load view.data: quasi-static
  s += view.data[view.pitch * t];  // load view.data: argument -> quasi-static
  s += ((float4 *)b)[i].z;  // load b: quasi-static
  s += (t & 1 ? a : b)[i];  // load a or b: control
  s += tex1Dfetch(image, i);  // load *image: indirect
  for (int k = 0; k < 4; k++)
    s += a[4 * i + k];  // load a: induction -> quasi-static
  for (int k = i; k < n; k += gridDim.x * blockDim.x)
    s += a[k];  // load a: induction -> quasi-static
  for (float *p = b + t, *end = p + n; p != end; p++)
    s += *p;  // load b: induction -> quasi-static
  for (int k = 1; k < n; k *= 2)
    s += a[k];  // load a: induction
  for (int k = 0; k < s && k != c[0]; k++)  // load c: static
    s += a[k];  // load a: induction
  int slot = atomicAdd(&inner::counts[t], 1);  // atomic inner::counts: quasi-static
  b[slot] = s;  // store b: indirect
  if (t < 5)
    a[i] = s;  // store a: quasi-static
  else
    b[2 * i] = s;  // store b: quasi-static
}
"""
CUDA_HOST = """
a, b, view = gpu.zeros(4096), gpu.zeros(4096), {"data": gpu.zeros(4096), "pitch": 9}
module.launch("habits<3>", grid=4, block=64, args=(a, b, gpu.zeros(1, "i4"), view, 100))
"""

OPENCL = """
__kernel void habits(__global float *a, __global const float4 *b, __constant int *c,
                     __local float *tile, __global int *total, long n) {
  size_t x = get_global_id(0), y = get_global_id(1);
  tile[get_local_id(0)] = c[x];
  float s = a[y * get_global_size(0) + x];  // load a: quasi-static
  s += a[mad24((int)get_group_id(0), 16, (int)get_local_id(1))];  // load a: quasi-static
  s += a[y * n + x];  // load a: argument -> quasi-static
  s += b[x].y;  // load b: quasi-static
  s += vload2(x, a).x;  // load a: quasi-static
  s += a[c[x]];  // load a: indirect
  s += a[clamp((int)x, 1, 5)];  // load a: control
  atomic_add(total + 1, (int)s);  // atomic total: static
}
"""
OPENCL_HOST = """
arrays = gpu.zeros(4096), gpu.zeros(4096), gpu.zeros(64, "i4"), gpu.local(64), gpu.zeros(2, "i4")
module.launch("habits", grid=(2, 2), block=(16, 4), args=(*arrays, 40))
"""


@pytest.fixture(scope="module")
def workloads(host_file):
    return {
        SLIDES: host_file(SLIDES, SLIDES_HOST),
        CUDA: host_file(CUDA, CUDA_HOST),
        OPENCL: host_file(OPENCL, OPENCL_HOST, suffix="cl"),
    }


def expected(source, extended):
    return {
        (number, re.sub(r"\S+ -> " if extended else " -> .*", "", note))
        for number, line in enumerate(source.split("\n"), 1)
        for note in line.partition("// ")[2].split("; ")
        if note
    }


@pytest.mark.parametrize(
    ("source", "extended"),
    [(SLIDES, False), (CUDA, False), (CUDA, True), (OPENCL, False), (OPENCL, True)],
    ids=["slides", "cuda", "cuda extended", "opencl", "opencl extended"],
)
def test_each_index_has_its_line_array_and_class(details, workloads, source, extended):
    rules = {"launch_constants": extended, "bounded_induction": extended}
    found = details("gpu", workload=workloads[source], **rules)
    (annotated,) = (each for each in found if isinstance(each, Source) and "Indexes" in each.title)
    assert {(note.line, note.text) for note in annotated.annotations} == expected(source, extended)


def test_the_injected_calls_bound_each_block_as_slide_10_does(details, workloads):
    found = details("gpu", workload=workloads[SLIDES], prefetch="R")
    (calls,) = (each.text for each in found if isinstance(each, File))
    copy, examples, bfs = (
        [call.replace(" ", "") for call in re.findall(r"cudaSetCTATracker\((.*)\);", launch)]
        for launch in calls.split("cudaFlushCTATracker();")[1:]
    )
    assert copy == ["inArr,4,256,0,0,0,256,0,0,255"]
    assert {"array,4,0,0,0,517,0,0,0,517", "array,4,13,0,0,486,13,0,0,741"} < set(examples)
    rows = "512,0,0,0,512,0,0,511"
    assert bfs == [f"mask,1,{rows}", f"nodes,8,{rows}", f"cost,4,{rows}"]


@pytest.mark.parametrize(
    ("constants", "induction", "argument", "by_induction"),
    [(False, False, 2, 5), (True, False, 0, 5), (False, True, 2, 4), (True, True, 0, 2)],
)
def test_each_switch_acts_alone(gpu, workloads, constants, induction, argument, by_induction):
    row = gpu(workloads[CUDA], launch_constants=constants, bounded_induction=induction)
    assert (row["indexes_argument"], row["indexes_induction"]) == (argument, by_induction)
