"""The current GPUs, against published microbenchmarks and counts worked out by hand."""

import pytest

from dse.models.detail import Chart, Source, Table

KERNELS = """
#include <mma.h>
#define KERNEL(name) __global__ void name(float *a, float *b, int n, int stride)
#define I (blockIdx.x * blockDim.x + threadIdx.x)
KERNEL(chain) {
  void **p = (void **)a;
  _Pragma("unroll 32") for (int k = 0; k < n; k++) p = (void **)*p;
  b[0] = p == 0;
}
KERNEL(stream) { double x = ((double *)a)[I]; if (x == 123) b[0] = 1; }
KERNEL(strided) { b[I] = a[I * stride]; }
KERNEL(products) {
  float x = a[0], s[4] = {1, 2, 3, 4};
  _Pragma("unroll 32") for (int k = 0; k < n; k++) for (int j = 0; j < 4; j++) s[j] = s[j] * x + x;
  b[I] = s[0] + s[1] + s[2] + s[3];
}
KERNEL(vectors) {
  __shared__ float4 tile[512];
  tile[threadIdx.x] = ((float4 *)a)[I];
  __syncthreads();
  float s = 0;
  _Pragma("unroll 8") for (int k = 0; k < n; k++) {
    float4 v = tile[(threadIdx.x % 32 * stride / 2 + k) % 512];
    s += v.x * v.y + v.z * v.w;
  }
  b[I] = s;
}
__global__ void __launch_bounds__(1024, 2) spills(float *a, float *b, int n, int stride) {
  float s[64] = {0};
  for (int k = 0; k < n; k++) _Pragma("unroll") for (int j = 0; j < 64; j++) s[j] = s[j] * a[k] + j;
  _Pragma("unroll") for (int j = 0; j < 64; j++) b[j * 1024 + I] = s[j];
}
KERNEL(tensors) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, half, row_major> x;
  fragment<matrix_b, 16, 16, 16, half, col_major> y;
  fragment<accumulator, 16, 16, 16, float> z;
  fill_fragment(z, 0);
  load_matrix_sync(x, (half *)a, 16), load_matrix_sync(y, (half *)a, 16);
  for (int k = 0; k < n; k++) mma_sync(z, x, y, z);
  store_matrix_sync(b, z, 16, mem_row_major);
}
KERNEL(relay) {
  for (int k = 0; k < n; k++)
    if (threadIdx.x < 32) asm volatile("bar.arrive 1, 64; bar.sync 2, 64;");
    else asm volatile("bar.sync 1, 64; bar.arrive 2, 64;");
}
"""
HOST = """
a, b = gpu.zeros(8 * size, np.uint8), gpu.zeros(1 << 20)
if kernel == "chain":  # a ring of pointers, `stride` bytes apart
    ring = np.zeros(size, np.uint64)
    ring[:: stride // 8] = a.address + np.roll(np.arange(0, 8 * size, stride), -1)
    a.set(ring.view(np.uint8))
module.launch(kernel, blocks, threads, (a, b, n, stride), shared=shared)
"""
ARGUMENTS = "kernel='strided', n=1, stride=1, blocks=1, threads=32, shared=0, size=1 << 19"


@pytest.fixture(scope="module")
def workload(host_file):
    return host_file(KERNELS, HOST, ARGUMENTS)


@pytest.fixture(scope="module")
def run(workload, gpu):
    def run_(kernel, machine="a100", changes=None, **args):
        # One compilation serves all the cards.
        changes = {"machine": machine, "compute_capability": 8.0, **(changes or {})}
        return gpu(workload, {"kernel": kernel, **args}, **changes)

    return run_


# Cycles for L1, L2 and DRAM in RRZE-HPC/gpu-benches. The last two are an A40's and a GH200's.
LATENCIES = {
    "v100": (28, 212, 434),
    "a100": (33, 206, 552),
    "rtx-a6000": (33, 250, 556),
    "h100": (32, 280, 689),
}


@pytest.mark.parametrize("machine", LATENCIES)
def test_a_chain_of_loads_takes_the_measured_latencies(run, machine):
    def each(size, stride, n, **changes):
        first, second = (
            run("chain", machine, changes, threads=1, size=size, stride=stride, n=n * turns)
            for turns in (1, 2)
        )
        return (second["cycles"] - first["cycles"]) / n

    l2 = each(1 << 16, 128, 4096)
    found = each(1 << 9, 128, 1024), l2, each(1 << 22, 1 << 15, 512, l2_warm=False)
    assert found == pytest.approx(LATENCIES[machine], rel=0.03)


@pytest.mark.parametrize(
    ("machine", "measured"), [("v100", 867), ("a100", 1500), ("rtx-a6000", 750)]
)
def test_a_stream_reaches_the_measured_bandwidth(run, machine, measured):
    """RRZE's figures, in GB/s. Their A40 reads 680 of its 696, and the A6000 has 768."""
    changes = {"sample": "auto", "l2_warm": False}
    row = run("stream", machine, changes, blocks=1 << 17, threads=256, size=1 << 25)
    assert 8 * 2**25 / row["seconds"] / 1e9 == pytest.approx(measured, rel=0.15)
    assert row["bottleneck"] == "DRAM"


@pytest.mark.parametrize(("machine", "lanes"), [("a100", 64), ("rtx-3090", 128)])
def test_products_reach_the_peak_of_the_float_pipes(run, machine, lanes):
    row = run("products", machine, {"cores": 1, "launch_overhead": 0}, n=2048, threads=1024)
    assert 0.9 < row["flops"] / 2 / row["cycles"] / lanes <= 1
    assert row["bottleneck"] in ("float pipe", "issue")


def test_tensor_cores_reach_their_rate(run):
    row = run("tensors", changes={"cores": 1, "launch_overhead": 0}, n=256, threads=512)
    assert row["tensor_operations"] == 16 * 256 * 4
    assert 0.85 < 16 * 256 * 16**3 / row["cycles"] / 1024 <= 1  # the A100's 312 Tflop/s
    assert row["bottleneck"] == "tensor cores"


@pytest.mark.parametrize(("stride", "passes"), [(0, 2), (1, 2), (2, 4), (4, 8), (16, 32)])
def test_a_vector_takes_the_banks_a_quarter_of_a_warp_at_a_time(run, stride, passes):
    """Or half of one, where pairs of lanes want the same."""
    assert run("vectors", n=64, stride=stride)["shared_accesses"] == 64 * passes + 4


@pytest.mark.parametrize(("stride", "sectors"), [(1, 4), (8, 32), (32, 32)])
def test_l1_fetches_only_the_sectors_that_are_read(run, stride, sectors):
    assert run("strided", stride=stride)["l2_accesses"] - run("strided", stride=0)[
        "l2_accesses"
    ] == (sectors - 1)


def test_shared_memory_takes_its_carve_out_from_l1(run):
    ring = {"threads": 1, "size": 12 << 10, "stride": 128, "n": 4096}  # 96 KiB
    assert run("chain", **ring)["l1_misses"] < 800
    assert run("chain", shared=128 << 10, **ring)["l1_misses"] > 4000


def test_two_partitions_hold_half_as_much_of_what_all_cores_read(run):
    changes = {"l2_size": "2560 KiB", "l1_size": "16 KiB", "shared_size": "8 KiB", "cores": 2}
    ring = {"blocks": 2, "threads": 1, "size": 1 << 18, "stride": 128, "n": 1 << 15}  # 2 MiB
    one, two = (run("chain", changes=changes | {"l2_partitions": n}, **ring) for n in (1, 2))
    assert one["dram_reads"] < 200
    assert two["dram_reads"] > 10_000


@pytest.mark.parametrize("compiler", ["auto", "clang"])
def test_registers_that_do_not_fit_are_spilled_through_l1(run, compiler):
    few, many = (run("spills", changes={"compiler": compiler}, n=n) for n in (4, 68))
    assert many["registers"] == 32
    assert (many["l1_accesses"] - few["l1_accesses"]) / 64 > 10  # and not one load a turn


def test_a_sub_core_cannot_lend_its_registers(run):
    row = run("strided", changes={"registers_per_thread": 168}, threads=64)
    assert row["occupancy"] * 2048 == 4 * (16384 // (168 * 32)) * 32


def test_named_barriers_are_timed(run):
    short, long = (run("relay", n=n, threads=64) for n in (8, 108))
    assert 2 * 20 <= (long["cycles"] - short["cycles"]) / 100 < 4 * 20


def test_a_tiny_launch_is_bound_by_its_overhead(run):
    row, free = run("strided"), run("strided", changes={"launch_overhead": 0})
    assert row["bottleneck"] == "launch overhead"
    assert row["seconds"] - free["seconds"] == pytest.approx(2.2e-6, rel=0.01)


def test_the_detail_says_which_line_waits_and_for_what(details, workload):
    arguments = {"args.kernel": "products", "args.n": 512, "args.blocks": 8}
    found = details("gpu", workload=workload, machine="a100", **arguments)
    by_title = {each.title: each for each in found}
    source, launches = by_title["Where the time goes in kernel.cu"], by_title["Launches"]
    assert isinstance(source, Source) and isinstance(launches, Table)
    largest = max(source.annotations, key=lambda note: int(note.text.partition("%")[0]))
    assert "s[j] * x + x" in source.text.split("\n")[largest.line - 1]
    assert isinstance(roofline := by_title["Roofline"], Chart)
    assert max(roofline.data["Gflop/s"]) == pytest.approx(19_500, rel=0.01)  # NVIDIA's figure
