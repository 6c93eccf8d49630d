"""The adaptive prefetcher's parts, its rivals and the authors' shortcuts, on countable kernels."""

import random

import pandas as pd
import pytest

from dse.models.detail import File, Finding
from dse.models.gpu.verdict import verdict

BLOCKS, THREADS, TRIPS = 60, 256, 16
LINES = BLOCKS * THREADS * 4 // 128  # of an array with an element for each thread
KERNELS = f"""
#define I (blockIdx.x * {THREADS} + threadIdx.x)
#define KERNEL(name) __global__ void name(const int *a, const int *b, int *c, int n)
KERNEL(add) {{ c[I] = a[I] + b[I]; }}
KERNEL(tile) {{ c[I] = b[threadIdx.y * 1024 + blockIdx.x * 16 + threadIdx.x]; }}
KERNEL(guarded) {{ if (I < n) c[I] = a[I]; }}
KERNEL(halo) {{ c[I] = a[I] + a[I + 32] + a[I + 64]; }}
KERNEL(gated) {{ if (a[I]) c[I] = b[I]; }}
KERNEL(neighbour) {{ c[I] = a[I]; c[I] += a[(I + {THREADS}) % n]; }}
KERNEL(stack) {{ int own[64]; for (int k = 0; k < 64; k++) own[k] = k; c[I] = own[a[I] & 63]; }}
KERNEL(walk) {{
  int sum = 0;
  #pragma unroll 1
  for (int k = 0; k < {TRIPS}; k++) sum += b[k * n + I];
  c[I] = sum;
}}
"""
HOST = f"""
arrays = [gpu.zeros(size, "i4") for size in (1 << 15, 1 << 18, 1 << 15)]
block = (16, 16) if kernel == "tile" else {THREADS}
for _ in range(times):
    module.launch(kernel, grid={BLOCKS}, block=block, args=(*arrays, n))
"""
ADAPTIVE = {"prefetch": "adaptive"}
R = {"prefetch": "R", "launch_constants": True, "bounded_induction": True}


@pytest.fixture(scope="module")
def workload(host_file):
    return host_file(KERNELS, HOST, f"kernel='add', n={BLOCKS * THREADS}, times=1")


@pytest.fixture(scope="module")
def run(workload, gpu):
    return lambda kernel="add", args=None, **machine: gpu(
        workload, {"kernel": kernel, **(args or {})}, **machine
    )


def test_a_tile_fetches_its_own_lines_and_with_sectors_its_own_bytes(run):
    wide = R | {"prefetch_row_limit": "64 KiB"}
    band, tiled = run("tile", **wide), run("tile", **wide, prefetch_tiles=True)
    assert (band["prefetch_requests"], tiled["prefetch_requests"]) == (BLOCKS * 481, BLOCKS * 16)
    assert band["coverage"] == tiled["coverage"] == tiled["accuracy"] == 1
    halves = run("tile", **wide, prefetch_tiles=True, prefetch_sectors=True)
    assert tiled["l2_accesses"] - halves["l2_accesses"] == BLOCKS * 16 * 2
    assert halves["coverage"] == 1


def test_a_guard_clips_a_row(run):
    whole, clipped = (run("guarded", {"n": 1000}, **R, prefetch_clip=on) for on in (False, True))
    assert (whole["prefetch_requests"], clipped["prefetch_requests"]) == (LINES, 32)
    assert clipped["coverage"] == clipped["accuracy"] == 1


def test_overlapping_rows_merge(run):
    apart, merged = (run("halo", **R, prefetch_merge=on) for on in (False, True))
    assert (apart["prefetch_requests"], merged["prefetch_requests"]) == (BLOCKS * 24, BLOCKS * 10)
    assert (apart["table_rows"], merged["table_rows"], merged["coverage"]) == (3, 1, 1)


def test_a_warp_that_is_released_waits_in_its_load_and_asks_for_nothing_again(run):
    held, released = (
        run(**R, prefetch_release=each, blocks_per_core=1) for each in ("block", "warp")
    )
    assert released["block_wait_cycles"] == held["lateness"] == 0 < released["lateness"]
    assert (released["coverage"], released["l2_accesses"]) == (1, held["l2_accesses"])


def test_fetching_for_the_next_block_hides_its_wait(run):
    late, early = (run(**R, blocks_per_core=1, prefetch_ahead=n) for n in (0, 1))
    assert early["block_wait_cycles"] < late["block_wait_cycles"] / 2
    assert early["cycles"] < late["cycles"]
    assert early["coverage"] == 1


def test_pacing_streams_a_loop_through_a_buffer_that_cannot_hold_it(run):
    small = ADAPTIVE | {"prefetch_buffer_size": "4 KiB", "blocks_per_core": 1, "prefetch_ahead": 0}
    paced, flooded = (run("walk", **small, prefetch_pacing=on) for on in (True, False))
    assert paced["block_buffer_bytes"] == TRIPS * 1024
    assert paced["accuracy"] == 1 and paced["coverage"] > 0.95 > 0.5 > flooded["coverage"]
    assert paced["speedup"] > 1.1


def test_a_row_that_is_not_read_is_turned_off_and_stays_so_in_the_next_launches(run):
    always, throttled = (
        run("gated", {"times": 4}, **ADAPTIVE, prefetch_throttle=on) for on in (False, True)
    )
    assert always["accuracy"] <= 0.5 < 0.7 < throttled["accuracy"]  # nothing of b is read
    assert throttled["coverage"] >= always["coverage"] > 0.7


def test_adaptive_is_only_a_set_of_defaults(run):
    adaptive = run("walk", **ADAPTIVE)
    switches = ("tiles", "clip", "sectors", "merge", "release", "pacing", "ahead", "throttle")
    others = ("buffer_size", "buffer_ways", "buffer_hash", "table_rows", "path", "in_flight")
    spelt = {f"prefetch_{name}": adaptive[f"prefetch_{name}"] for name in (*switches, *others)}
    row = run("walk", **R, **spelt)
    assert (row["cycles"], row["joules"]) == (adaptive["cycles"], adaptive["joules"])
    assert adaptive["prefetch_buffer_bytes"] == 16384


def test_each_prefetcher_pays_for_its_own_state(run):
    areas = [run(prefetch=kind)["area_mm2"] for kind in ("none", "next_line", "stride", "adaptive")]
    assert areas[0] < areas[1] < areas[2]
    bare = run(**ADAPTIVE, prefetch_clip=False, prefetch_tiles=False)
    assert areas[1] < bare["area_mm2"] < areas[3]


def test_stride_learns_a_warps_loop_in_three_trips(run):
    row = run("walk", prefetch="stride", blocks_per_core=1)
    assert row["prefetch_hits"] == pytest.approx(LINES * (TRIPS - 3), rel=0.02)
    assert row["speedup"] > 1
    assert run(prefetch="stride")["prefetch_requests"] == 0  # no load runs twice in a warp


def test_next_line_helps_a_neighbour_and_wastes_all_on_a_column(run):
    row = run(prefetch="next_line", cores=1, blocks_per_core=1)
    assert row["prefetch_hits"] > 0 and row["accuracy"] > 0.9
    row = run("tile", prefetch="next_line", cores=64)
    assert (row["prefetch_requests"], row["accuracy"]) == (pytest.approx(BLOCKS * 16, rel=0.1), 0)


def test_the_authors_short_requests_move_a_burst_and_a_flit_for_each_line(run):
    machine = {"machine": "gtx480-sim3", "prefetch": "R"}
    whole, short = (run(**machine, prefetch_short_requests=on) for on in (False, True))
    assert whole["dram_reads"] - short["dram_reads"] == 2 * LINES  # one burst for two
    assert whole["flits"] - short["flits"] == 2 * LINES * 4  # one flit for five
    assert short["coverage"] == 1


def test_their_requests_pass_l2_by(run):
    through, past = (run(args={"times": 2}, **R, prefetch_path=path) for path in ("l2", "dram"))
    assert past["dram_reads"] - through["dram_reads"] == 2 * LINES * 4  # the second launch's
    assert through["l2_accesses"] - past["l2_accesses"] == 2 * 2 * LINES * 4
    assert past["coverage"] == 1


def test_their_stores_never_leave_the_core(run):
    sent, absorbed = (
        run(**R, prefetch_rows="all", prefetch_absorbs_stores=on) for on in (False, True)
    )
    assert sent["l2_accesses"] - absorbed["l2_accesses"] == LINES * 4


def test_a_load_hits_within_its_scope(run):
    own, anywhere = (run("neighbour", **R, prefetch_scope=each) for each in ("block", "any"))
    assert own["coverage"] == 0.5
    assert anywhere["coverage"] > 0.9


def test_a_stack_is_no_business_of_the_buffers(run):
    assert run("stack", **ADAPTIVE)["prefetch_hits"] == LINES


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ({"prefetch_release": "block"}, "needs prefetch_release: warp"),
        ({"prefetch_scope": "block"}, "needs an unlimited"),
        ({"prefetch_path": "dram", "l2_size": 0}, "there is none"),
    ],
)
def test_switches_that_contradict_each_other_are_infeasible(evaluate, workload, given, reason):
    row = evaluate("gpu", workload=workload, **ADAPTIVE, **given)
    assert row["status"] == "infeasible" and reason in row["reason"]


def test_any_mix_of_switches_ends_and_serves_every_load_once(run):
    rng = random.Random(0)
    for _ in range(40):
        kernel = rng.choice(["halo", "walk", "gated", "tile"])
        flags = ("tiles", "clip", "sectors", "merge", "throttle", "buffer_hash", "short_requests")
        choices = dict.fromkeys(flags, (False, True)) | {
            "release": ("block", "warp"),
            "ahead": (0, 1, 8),
            "path": ("l2", "crossbar", "dram"),
            "in_flight": (0, 1, 24),
            "buffer_size": (256, 4096, "unlimited"),
            "buffer_ways": (1, 2),
            "rows": ("loads", "all", "fit"),
        }
        given = {f"prefetch_{name}": rng.choice(own) for name, own in choices.items()}
        given["prefetch_pacing"] = given["prefetch_release"] == "warp" and rng.random() < 0.7
        kind = rng.choice(["I", "S", "R", "R", "R", "next_line", "stride"])
        shape = {"cores": rng.choice([2, 7]), "blocks_per_core": rng.choice([1, 6])}
        row = run(kernel, prefetch=kind, **given, **shape)
        assert row["l1_accesses"] + row["prefetch_hits"] == run(kernel)["l1_accesses"], given


def test_the_calls_show_a_tiles_axes_and_guards(details, workload):
    found = details(
        "gpu", workload=workload, **{"args.kernel": "guarded", "args.n": 1000}, **ADAPTIVE
    )
    (calls,) = (each.text for each in found if isinstance(each, File))
    assert "+ 4 * k0, for k0 < 256" in calls
    assert "if 999 -256 * blockIdx.x -1 * k0 >= 0" in calls


def test_the_verdict_names_the_smallest_buffer_that_is_nearly_the_fastest():
    table = pd.DataFrame(
        {
            "name": ["x", "y"] * 3,
            "prefetch_buffer_size": [4096, 4096, 8192, 8192, 16384, 16384],
            "speedup": [1.1, 1.0, 1.44, 1.0, 1.46, 1.0],
        }
    ).assign(prefetch="adaptive", ceiling_speedup=2, coverage=1, lateness=0, bottleneck="DRAM")
    pays, _, kernels = (each.text for each in verdict(table) if isinstance(each, Finding))
    assert "8 KiB a core, its speed-up is +20.0%" in pays
    assert "1 of 2 workloads gain 5% or more: x +44%. The worst is y" in kernels
    assert not list(verdict(table.assign(cores=[1, 1, 1, 1, 2, 2])))  # no longer one GPU
