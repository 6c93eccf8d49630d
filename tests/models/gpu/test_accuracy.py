"""The model against recorded runs of GPGPU-Sim. The workloads also check their own results."""

import functools

import pandas as pd
import pytest

from benchmarks.gpu_reference import ROOT, SUITES, compare, directions
from dse.models.detail import Chart, Finding
from dse.models.gpu.summary import summarise


@pytest.fixture(scope="module")
def runs(artefact_store):
    return functools.cache(lambda suite: compare(suite, artefact_store))


@pytest.mark.parametrize("suite", SUITES)
def test_the_mean_error_in_cycles_is_under_ten_percent(runs, suite):
    assert runs(suite).query("cold")["error"].abs().mean() < 0.10


@pytest.mark.parametrize("suite", ["reference", "unseen"])
def test_dram_reads_are_within_five_percent(runs, suite):
    assert runs(suite).query("cold")["read_error"].abs().max() < 0.05


def test_a_warm_l2_is_timed_as_well_as_a_cold_one(runs):
    assert runs("reference").query("not cold")["error"].abs().mean() < 0.10


def test_large_changes_move_the_model_the_same_way(runs):
    right = directions(runs("reference"))
    assert len(right) > 15
    # stencil2d thrashes its L1, and a cycle of DRAM latency moves it by up to 5% either way.
    assert right[runs("reference")["kernel"] != "stencil2d"].all()
    assert (~right).sum() <= 1


def test_every_shipped_workload_has_been_compared(runs):
    shipped = {path.stem for path in (ROOT / "config/workloads/gpu").glob("*.py")}
    assert set(runs("workloads")["kernel"]) == shipped


def test_a_suites_summary_gives_its_classes_or_its_speedups_with_slowdowns(evaluate_all):
    points = [
        {"workload": f"{ROOT}/config/workloads/gpu/{name}.py", "prefetch": mode}
        for mode in ("none", "R")
        for name in ("hotspot", "histogram")
    ]
    table = pd.DataFrame(evaluate_all("gpu", points))
    chart, finding = summarise(table[:2])
    assert sum(chart.data["indexes"]) == 5
    assert "80% under the published rules" in finding.text  # all but the histogram's loop

    finding, chart = summarise(table)
    assert isinstance(finding, Finding) and isinstance(chart, Chart)
    hotspot = table["speedup"][2]
    assert f"R-Machine {hotspot**0.5 - 1:+.0%} (slower: hotspot {hotspot - 1:+.0%})" in finding.text
    assert {1.2, 1.49} < set(chart.marks.values())
