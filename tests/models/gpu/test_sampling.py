"""Sampled launches, against the same ones timed whole."""

import pandas as pd
import pytest

from dse.models.gpu.model import Gpu

KERNELS = """
#define I (blockIdx.x * blockDim.x + threadIdx.x)
__global__ void rows(const float *x, const int *lengths, float *y, int n) {
  float sum = 0;
  for (int k = 0; k < lengths[blockIdx.x]; k++) sum += x[(k * 4096 + I) % n];
  y[I] = sum;
}
__global__ void endless(float *y, long turns) {
  float x = y[I];
  for (long k = 0; k < turns; k++) x = x * 0.5f + 1;
  y[I] = x;
}
__global__ void fill(int *lengths, long turns) {
  int x = 1;
  for (long k = 0; k < turns; k++) x = (x * 5 + 3) % 8;
  lengths[I] = x + 1;
}
__global__ void product(const float *a, const float *b, float *c, int n) {
  int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
  float sum = 0;
  for (int k = 0; k < n; k++) sum += a[y * n + k] * b[k * n + x];
  c[y * n + x] = sum;
}
"""
HOST = """
if case == "rows":
    lengths = np.random.default_rng(0).geometric(1 / 24, 2048).astype(np.int32)
    x, y = gpu.array(np.ones(1 << 22, np.float32)), gpu.zeros(2048 * 128)
    module.launch("rows", 2048, 128, (x, gpu.array(lengths), y, x.size))
    assert (y.get() == np.repeat(lengths, 128)).all()
if case == "product":
    arrays = [gpu.zeros((n, n)) for _ in range(3)]
    module.launch("product", (n // 16, n // 16), (16, 16), (*arrays, n))
if case == "steered":
    lengths = gpu.zeros(4096, np.int32)
    module.launch("fill", 32, 128, (lengths, n))
    module.launch("rows", 32, 128, (gpu.zeros(4096), lengths, gpu.zeros(4096), 4096))
    assert lengths.get().all()
if case == "overrun":
    module.launch("endless", 1 << 20, 128, (gpu.zeros(1 << 26), 1))
if case == "endless":
    y = gpu.zeros(blocks * 128)
    for _ in range(times):
        module.launch("endless", blocks, 128, (y, n))
    assert (y.get() == 2).all()
"""


@pytest.fixture(scope="module")
def workload(host_file):
    return host_file(KERNELS, HOST, "case='rows', n=1, blocks=1, times=1")


@pytest.fixture(scope="module")
def run(workload, gpu):
    def run_(case, sample="auto", changes=None, **args):
        changes = {"machine": "rtx-a4000", "sample": sample, **(changes or {})}
        return gpu(workload, {"case": case, **args}, **changes)

    return run_


@pytest.mark.parametrize(("case", "n", "error"), [("rows", 1, 0.35), ("product", 256, 0.1)])
def test_a_sample_gives_the_time_and_the_counts_of_the_whole(run, case, n, error):
    """A few blocks of `rows` are ten times as long as the mean, and a sample lacks them."""
    sampled, whole = run(case, n=n), run(case, "off", n=n)
    assert sampled["sampled"] < 0.5 < whole["sampled"]
    assert sampled["outputs_whole"]
    assert sampled["warp_instructions"] == whole["warp_instructions"]
    assert sampled["cycles"] == pytest.approx(whole["cycles"], rel=error)
    assert sampled["l2_accesses"] == pytest.approx(whole["l2_accesses"], rel=0.3)


def test_a_sample_knows_what_l2_holds_of_other_blocks_data(run):
    def read(size):
        changes = {"l2_size": size, "l2_warm": False}
        return run("product", changes=changes, n=2048)["dram_reads"] * 32 / (4 * 2048**2)

    assert read("64 MiB") == pytest.approx(2, rel=0.15)  # each matrix once
    assert read("4 MiB") > 20  # b again for each few rows of blocks


def test_a_loop_too_long_to_run_is_skipped_through_and_its_outputs_are_not_checked(run):
    short, long = (run("endless", n=n, blocks=48) for n in (10**4, 10**10))
    assert short["outputs_whole"] and not long["outputs_whole"]
    assert long["flops"] == 2 * 48 * 128 * 10**10
    assert long["cycles"] / 10**6 == pytest.approx(short["cycles"], rel=0.1)


def test_a_repeated_launch_is_timed_twice(run):
    two, many = (run("endless", n=64, blocks=64, times=times) for times in (2, 50))
    assert many["sampled"] == pytest.approx(2 / 50)
    assert many["warp_instructions"] == 25 * two["warp_instructions"]
    assert many["cycles"] == pytest.approx(
        run("endless", "off", n=64, blocks=64, times=50)["cycles"], rel=0.03
    )


def test_a_launch_whose_outputs_steer_another_is_executed_after_all(run, monkeypatch):
    monkeypatch.setattr("dse.models.simt.ptx.engine._EXECUTED", 0)
    row = run("steered", n=4000)
    assert row["outputs_whole"] and row["sampled"] < 0.5


def test_a_launch_too_long_to_execute_is_refused_at_once_if_it_has_to_be(evaluate, workload):
    endless = {"args.case": "endless", "args.n": 10**10}
    row = evaluate("gpu", workload=workload, machine="a100", sample="timing", **endless)
    assert "has to be executed whole" in row["reason"]


def test_a_sample_finds_an_overrun(evaluate, workload):
    row = evaluate(
        "gpu", workload=workload, machine="a100", sample="auto", **{"args.case": "overrun"}
    )
    assert "out of bounds" in row["reason"]


def test_a_long_run_without_sampling_says_that_it_exists(run, evaluate, workload):
    endless = {"args.case": "endless", "args.n": 10**10}
    row = evaluate("gpu", workload=workload, machine="a100", instruction_limit=10**5, **endless)
    assert "sample: auto" in row["reason"]
    table = pd.DataFrame([run("endless", "off", n=64)])
    assert not any("sample: auto" in each.text for each in Gpu().summarise(table))
    assert any(
        "sample: auto" in each.text
        for each in Gpu().summarise(table.assign(warp_instructions=10**8))
    )
