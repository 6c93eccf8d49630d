"""Bounds and trends that any right timing model keeps."""

import random
from pathlib import Path

import pandas as pd
import pytest

from dse.models.detail import Source
from dse.models.vortex.model import MODEL

WORKLOADS = Path(__file__).parents[3] / "config/workloads/vortex"

STALLS = [name for name in MODEL.metrics if name.startswith("stall_")]
CHOICES = {
    "machine": ["vortex-2.2", "vortex-2.2-rtl", "vortex-2022"],
    "cores": [1, 2, 3, 8],
    "warps": [1, 2, 5, 16, 32],
    "threads": [1, 3, 4, 32],
    "socket_size": [1, 2, 4],
    "instruction_buffer": [1, 4, 31],
    "dispatch_queue": [1, 128],
    "fpu_queue": [0, 1, 128],
    "load_queue": [1, 64],
    "read_queue": [1, 64],
    "l1_queue": [1, 24000],
    "l1_size": [0, 4096],
    "l1_ways": [1, 2],
    "l1_line": [16, 64],
    "l1_mshrs": [1, 256],
    "l1_write_policy": ["through", "back"],
    "icache_size": [0, 256, 16384],
    "local_size": [4096],
    "l2_size": [0, 8192],
    "l2_write_policy": ["through", "back"],
    "dram_channels": [1, 3],
    "dram_bandwidth": [1, 500],
    "dram_queue": [1, 24000],
}


@pytest.mark.parametrize("seed", range(40))
def test_any_machine_finishes_within_its_bounds(vortex, seed):
    rng = random.Random(seed)
    machine = {name: rng.choice(values) for name, values in CHOICES.items()}
    row = vortex("sgemm.py", {"kernel": "tiled", "n": 32}, **machine)
    slots = row["cycles"] * row["cores"] * row["issue_width"]
    assert row["flops"] == 2 * 32**3
    assert min(row[name] for name in STALLS) >= 0
    assert row["warp_instructions"] + sum(row[name] for name in STALLS) == slots
    assert row["warp_instructions"] <= row["cycles"] * -(-row["cores"] // row["socket_size"])
    assert row["dram_reads"] * row["l1_line"] >= 2 * 4 * 32**2
    assert (row["dram_reads"] - row["dram_writes"] - 9) * row["l1_line"] <= row["cycles"] * row[
        "dram_bandwidth"
    ]


@pytest.mark.parametrize("bandwidth", [0.5, 4])
def test_a_stream_runs_at_the_dram_bandwidth(vortex, bandwidth):
    row = vortex("vecadd_10240.elf", cores=4, warps=8, threads=16, dram_bandwidth=bandwidth)
    moved = 64 * (row["dram_reads"] + row["dram_writes"])
    assert moved / row["cycles"] == pytest.approx(bandwidth, rel=0.15)
    assert row["bottleneck"] == "memory"


def test_each_miss_of_a_chase_pays_the_latency(vortex):
    near, far = (vortex("chase64k_2000.elf", dram_latency=cycles) for cycles in (8, 208))
    assert (far["cycles"] - near["cycles"]) / far["dram_reads"] == pytest.approx(200, rel=0.01)


def test_an_l2_that_holds_the_ring_reads_it_once(vortex):
    row = vortex("chase64k_2000.elf", l2_size="128 KiB")
    assert row["l1_read_misses"] == 2000
    assert row["l2_read_misses"] == row["dram_reads"] == pytest.approx(1024, abs=8)


def test_writing_back_keeps_stores_from_dram(vortex, assemble):
    program = assemble("la t1, out; li t0, 500; 1: sw t0, 0(t1); addi t0, t0, -1; bnez t0, 1b")
    assert vortex(program)["dram_writes"] == 500
    assert vortex(program, l1_write_policy="back")["dram_writes"] == 0


def test_local_memory_limits_the_groups_that_run_at_once(vortex, evaluate):
    tiled = {"kernel": "tiled", "n": 64}
    one, four = (vortex("sgemm.py", tiled, threads=16, local_size=2048 * n) for n in (1, 4))
    assert one["cycles"] > 1.2 * four["cycles"]
    row = evaluate(
        "vortex", workload=str(WORKLOADS / "sgemm.py"), local_size=1024, **{"args.kernel": "tiled"}
    )
    assert (row["status"], row["reason"][:35]) == (
        "infeasible",
        "kernel tiled needs 2,048 B of local",
    )


def test_a_group_larger_than_the_core_is_folded_at_a_price(vortex):
    whole, folded = (vortex("sgemm.py", {"kernel": "tiled"}, warps=warps) for warps in (4, 2))
    barriers = 16 * 4 * 8  # groups x warps x barriers; 16 sums live across each
    assert folded["flops"] == whole["flops"]
    assert folded["l1_reads"] - whole["l1_reads"] >= 16 * barriers * 7 / 8


def test_divergence_wastes_more_of_a_wider_warp(vortex):
    narrow, wide = (vortex("mandelbrot.py", threads=threads) for threads in (1, 32))
    assert narrow["lane_utilisation"] == 1
    assert wide["lane_utilisation"] < 0.6
    assert wide["flops"] == narrow["flops"]


def test_a_socket_has_a_pair_of_caches_for_every_four_cores(vortex):
    two, one = (
        vortex("fma_dep_2048.elf", cores=8, socket_size=8, **given)
        for given in ({}, {"socket_caches": 1})
    )
    assert (two["warp_ipc"], one["warp_ipc"]) == pytest.approx((2, 1), rel=0.03)
    assert two["sram_bytes"] - one["sram_bytes"] == 32 << 10


def test_launches_add_up(vortex):
    one, three = (vortex("stencil.py", {"n": 32, "steps": steps}) for steps in (1, 3))
    assert three["launches"] == 3
    assert three["cycles"] == pytest.approx(3 * one["cycles"], rel=0.02)


@pytest.mark.parametrize(
    ("machine", "reason"),
    [
        ({"l1_size": 3000}, "l1_size is 3000 B, and must be a power of two times 4 banks"),
        ({"l1_banks": 3}, "l1_banks is 3"),
        ({"issue_width": 8}, "4 warps cannot fill 8 issue slots"),
    ],
)
def test_what_cannot_be_built_is_infeasible(evaluate, machine, reason):
    row = evaluate("vortex", workload=str(WORKLOADS / "stencil.py"), **machine)
    assert row["status"] == "infeasible"
    assert reason in row["reason"]


def test_the_detail_finds_the_hot_line(details):
    found = details("vortex", workload=str(WORKLOADS / "sgemm.py"), **{"args.kernel": "naive"})
    (source,) = (each for each in found if isinstance(each, Source))
    (hot,) = (note.line for note in source.annotations if note.kind == "hot")
    assert "sum += a[" in source.text.splitlines()[hot - 1]
    (chart,) = (each for each in found if each.title == "Issue and stalls")
    assert sum(chart.data[chart.y]) == pytest.approx(100)


def test_the_summary_shows_each_workloads_fastest_point(vortex):
    rows = [
        vortex(name, cores=cores) for name in ("stencil.py", "mandelbrot.py") for cores in (1, 2)
    ]
    (chart,) = MODEL().summarise(pd.DataFrame(rows))
    shares = pd.DataFrame(chart.data).set_index(["workload", "state"])[chart.y]
    assert shares["stencil", "issue"] == pytest.approx(100 * rows[1]["issue_utilisation"])
