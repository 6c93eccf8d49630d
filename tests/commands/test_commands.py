import json
import re

import jsonschema
import pytest
from toy_models import toy_time

from dse.commands.run import split
from dse.study.document import read_document
from dse.study.load import load_study
from dse.workflow.shipped import SHIPPED
from tests.generated import GENERATED

EXAMPLES = sorted((SHIPPED / "config/studies").glob("*.yaml"))


def test_check_counts_what_is_stored_and_what_is_to_run(project, cli):
    project.run("{model: toy, sweep: {x: [1, 2]}}")
    project.study("{model: toy, sweep: {x: [1, 2, 3, 4, 5, 6]}, where: x != 6}")
    assert "5 points, 2 stored, 3 to run" in cli("check", "s.yaml")
    assert "did you mean s?" in cli("check", "ss.yaml", status=2)


def test_eval_prints_one_object_and_writes_the_detail(project, cli):
    row = json.loads(cli("eval", "toy", "size=4 KiB", "--detail", "out", "args.n=3", "note=007"))
    assert (row["time"], row["area"], row["echo"]) == (toy_time(1, size=4096), 4099, "007")
    assert (project.folder / "out/out.c").read_text() == "007"
    assert "Gantt" in (project.folder / "out/detail.html").read_text()
    assert "did you mean size?" in cli("eval", "toy", "sise=1", status=2)


def test_models_shows_units_and_defaults(cli):
    assert "toy " in cli("models")
    assert any(
        {"size", "capacity,", "KiB"} <= set(line.split())
        for line in cli("models", "toy").splitlines()
    )


def test_init_overwrites_nothing(project, cli):
    project.write("config/config.yaml", "mine")
    assert "exists already" in cli("init", status=2)
    assert [path.name for path in project.folder.rglob("*")] == ["config", "config.yaml"]


def test_a_new_project_is_small_and_whole_and_can_name_any_example(project, cli):
    cli("init")
    names = sorted(path.stem for path in project.folder.glob("config/studies/*"))
    assert re.findall(r"- (\w+)", (project.folder / "config/config.yaml").read_text()) == names
    assert len(names) == 4 and not (project.folder / "config/workloads/gpu").exists()
    cli("check", *names)
    assert "432" in cli("check", "wht_geometry")


def test_predict_gives_an_unevaluated_point_with_an_interval(project, cli):
    study = """
        model: toy
        sweep: {size: {from: 1K, to: 64K, times: 2}, x: [1, 3, 7, 15], kind: [fast, slow]}
        objectives: {time: min}
    """
    project.run(study)
    found = json.loads(cli("predict", "s", "size=12 KiB", "x=5", "kind=slow"))["time"]
    assert found["low"] <= toy_time(5, size=12288, kind="slow") <= found["high"]
    assert found["high"] < 1.1 * found["low"]
    assert "outside the evaluated range" in cli("predict", "s", "size=1M", "x=5", "kind=slow")
    assert "give a value for x" in cli("predict", "s", "size=2K", "kind=slow", status=2)
    project.study(study.replace("15", "16"))
    assert "has changed since" in cli("predict", "s", "size=2K", "x=1", "kind=slow", status=2)


def test_status_shows_failures_and_notices_an_edit(project, cli):
    project.environment["TOY_FAULTS"] = "2:raise"
    project.run("{model: toy, sweep: {x: [1, 2]}, details: []}", until="report")
    assert "finished; 1 evaluated, 0 reused, 1 failed" in cli("status")
    assert "a mistake in the model" in cli("status", "s")
    project.study("model: toy")
    assert "out of date" in cli("status")


def test_run_tells_studies_from_snakemakes_flags():
    words = ["a", "--cores", "2", "b.yaml", "--configfile", "c.yaml", "--config", "x=d.yaml"]
    assert split(words) == (["a", "b.yaml"], [word for word in words if word not in "a b.yaml"])


@pytest.mark.parametrize("path", GENERATED, ids=lambda path: path.name)
def test_generated_files_are_current(path):
    assert path.read_text() == GENERATED[path](), "run `make generated`"


def test_the_schema_accepts_the_examples_and_flags_a_misspelling():
    validator = jsonschema.Draft202012Validator(
        json.loads((SHIPPED / "config/study.schema.json").read_text())
    )
    for path in EXAMPLES:
        validator.validate(read_document(path).data)
    assert not validator.is_valid({"model": "cache", "sweep": {"l1_wayz": [1]}})
    assert not validator.is_valid({"model": "cache", "swep": {}})


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_every_example_is_valid_and_listed(path):
    if "valgrind" not in path.read_text():
        assert load_study(path).title != path.stem
    assert f"- {path.stem}" in (SHIPPED / "config/config.yaml").read_text()
