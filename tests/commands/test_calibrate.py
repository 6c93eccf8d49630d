"""`dse calibrate`, on measurements that follow from known values."""

import re

import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML

from dse.analysis.calibration.doubts import standard_errors, tangled
from dse.analysis.calibration.fitting import Limits, fit, held_out
from tests.support.toy_models import toy_time


def linear_problem(inputs, measured, whole=False):
    def errors(trials, rows):
        return np.array(
            [(inputs[rows] @ values / measured[rows] - 1)[:, None] for values in trials]
        )

    ones = np.ones(inputs.shape[1])
    return (
        errors,
        Limits(10 * ones, 0 * ones, np.inf * ones, ones * whole > 0),
        np.arange(len(inputs)),
    )


def test_the_fit_and_its_held_out_errors_are_those_of_plain_least_squares():
    rng = np.random.default_rng(0)
    inputs = rng.uniform(1, 9, (12, 3)) * [1, 1e-3, 50]
    measured = inputs @ [3, 2000, 0.1] * rng.normal(1, 0.05, 12)
    scaled = inputs / measured[:, None]
    found = fit(*(problem := linear_problem(inputs, measured)))
    np.testing.assert_allclose(found.values, np.linalg.lstsq(scaled, np.ones(12))[0], rtol=1e-3)
    expected = [
        scaled[row] @ np.linalg.lstsq(np.delete(scaled, row, 0), np.ones(11))[0] - 1
        for row in range(12)
    ]
    unseen = held_out(*problem[:2], found, problem[2], 12)
    np.testing.assert_allclose(unseen[:, 0], expected, atol=1e-3)
    variance = np.square(found.errors).sum() / 9 * np.linalg.inv(scaled.T @ scaled).diagonal()
    np.testing.assert_allclose(standard_errors(found), np.sqrt(variance), rtol=1e-3)
    assert tangled(found) == []


def test_whole_values_are_recovered_and_tangled_ones_are_grouped():
    inputs = np.random.default_rng(0).uniform(1, 9, (20, 4))
    found = fit(*linear_problem(inputs, inputs @ [3, 17, 140, 1], whole=True))
    assert list(found.values) == [3, 17, 140, 1]
    inputs[:, 3] = inputs[:, 0] + 2 * inputs[:, 2]  # no two are alike, but three are
    assert tangled(fit(*linear_problem(inputs, inputs.sum(axis=1)))) == [[0, 2, 3]]


STUDY = "{model: toy, machine: ../base.yaml, sweep: {x: [1, 2], size: [1K, 4K]}}"


@pytest.fixture
def measured(project):
    project.write("base.yaml", "kind: slow")
    project.write("studies/s.yaml", STUDY)
    table = pd.DataFrame({"x": [0, 1, 2, 3, 5, 8], "size": [1024, 4096] * 3})
    table["time"] = toy_time(table["x"], 2.5, table["size"], "slow")
    table["area"] = table["size"] + 300
    table.to_csv(project.folder / "m.csv", index=False)
    return table


def machine(project, name="s_machine.yaml"):
    return YAML(typ="safe").load(project.folder / name)


def test_the_machine_file_reproduces_the_measurements_and_no_run_is_repeated(
    project, cli, measured
):
    words = "calibrate", "studies/s.yaml", "m.csv", "y", "args.pad", "-o", "out/fit.yaml"
    assert re.search(r"time +60% \(worst 60%\) +0% ", cli(*words))
    assert machine(project, "out/fit.yaml")["machine"] == "../base.yaml"
    assert "; 0 new runs" in cli(*words)
    measured[["x", "size"]].to_csv(project.folder / "designs.csv", index=False)
    table = project.run("{model: toy, machine: out/fit.yaml, points: designs.csv}", "fitted")
    np.testing.assert_allclose(table[["time", "area"]], measured[["time", "area"]])


def test_it_warns_of_what_the_data_cannot_tell(project, cli, measured):
    measured.assign(time=1e3 * measured["time"]).to_csv(project.folder / "m.csv", index=False)
    unknowns = "args.a", "args.b", "spin", "y=1..2"
    output = project.command("dse", "calibrate", "studies/s.yaml", "m.csv", *unknowns)
    assert "time is about 0.0004 times the measured one" in output
    assert "cannot tell args.a and args.b apart" in output
    assert "spin has no effect" in output
    assert "y ended at an end of its range" in output
    found = machine(project)
    assert (found["args.a"] + found["args.b"], found["y"], "spin" in found) == (300, 2, False)


def test_a_spreadsheet_gives_the_same_fit(project, cli, measured):
    rows = (f"{r.size // 1024} KiB;{r.x};{r.time * 1e3} ms;me\n" for r in measured.itertuples())
    project.write("saved.csv", "Lab runs\n\nSize;X;Took;By\n" + "".join(rows).replace(".", ",") * 2)
    cli("calibrate", "studies/s.yaml", "saved.csv", "Y", "--metric", "time=took")
    assert machine(project)["y"] == 2.5


def test_a_price_is_fitted_in_a_file_of_its_own(project, cli):
    project.write("t.din", "".join(f"0 {address * 64 % 9984:x}\n" for address in range(600)))
    project.write("true.csv", "item,energy_pj\nddr,31\n")
    text = "{model: cache, set: {trace: t.din%s}, sweep: {l1_size: [1K, 4K, 16K, 64K]}}"
    truth = project.run(text % ", prices: true.csv, memory_latency: 143", "truth")
    truth[["l1_size", "cycles", "joules"]].to_csv(project.folder / "m.csv", index=False)
    project.study(text % "")
    cli("calibrate", "s.yaml", "m.csv", "memory_latency", "prices.ddr.energy_pj=5")
    assert machine(project)["memory_latency"] == 143
    prices = pd.read_csv(project.folder / machine(project)["prices"])
    assert prices.to_dict("records") == [{"item": "ddr", "energy_pj": pytest.approx(31, rel=1e-3)}]


@pytest.mark.parametrize(
    ("table", "words", "message"),
    [
        (None, ["yy"], "yy is not a parameter of toy"),
        (None, ["kind"], "kind: it is not a number"),
        (None, ["x"], "x: it varies"),
        (None, ["y=3..1"], "y: 3..1 leaves no room"),
        (None, ["y", "--metric", "time=ms"], "m.csv has no column ms"),
        (None, ["y", "-o", "base.yaml"], "base.yaml is an input"),
        ("x,time\n1,2\n2,3\n", ["y"], "no column for size, which the study varies"),
        ("x,size,ms\n1,1,2\n2,1,3\n", ["y"], "--metric RESULT=COLUMN"),
        ("x,size,time\n1,1,2 KiB\n2,1,3 KiB\n", ["y"], "time is in B, but time is in s"),
        ("x,size,time\n1,1,2\n", ["y"], "measure more designs"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(project, cli, measured, table, words, message):
    if table:
        project.write("m.csv", table)
    assert message in cli("calibrate", "studies/s.yaml", "m.csv", *words, status=2)
    assert not (project.folder / "s_machine.yaml").exists()
