"""The design that a report recommends, and what it says of it."""

import pytest

from dse.analysis.findings import findings
from dse.analysis.steps import steps_from
from dse.analysis.tables import vocabulary_of
from dse.errors import InputError
from dse.models import Bound
from dse.models.registry import find_model
from dse.study.load import load_study
from dse.workflow.analysing import read_tables
from tests.support.project import Project

# time = (x + 1) / sqrt(size), doubled if slow; so score is within 2% of its best from 16 KiB on.
STUDY = """
    model: toy
    sweep: {size: [1K, 4K, 16K, 64K, 256K], kind: [fast, slow]}
    derive: {score: 1 - time}
    objectives: {score: max}
"""


@pytest.fixture
def advice(tmp_path_factory, monkeypatch):
    project = Project(tmp_path_factory.mktemp("advice"))

    def advise(more="", text=STUDY, **declared):
        for name, value in declared.items():
            monkeypatch.setattr(type(find_model("toy")), name, value)
        project.study(f"{text}    {more}")
        run = project.steps()
        monkeypatch.chdir(project.folder)
        study = load_study(project.folder / "s.yaml")
        tables = read_tables(run, study)[0]
        steps = steps_from(study, tables)
        found, reasons = findings(study, tables, [], steps, vocabulary_of(study, [*tables.points]))
        return {each.title: each.text for each in [*found, *reasons]} | {"steps": steps}

    return advise


def test_the_cheapest_design_within_the_tolerance_is_chosen(advice):
    said = advice(costs=["area"], errors={"time": 0.05})
    assert said["Answer"] == "Choose size = 16 KiB and kind = fast. It gives score = 0.9844."
    assert "least area: 16,384 (94% less)" in said["Why"]
    assert "0.9961 (1.2% more), with size = 256 KiB" in said["It gives up"]
    assert "The 1.2% that this design gives up is smaller than that" in said["How sure"]
    assert "size = 256 KiB and" in advice("recommend: {tolerance: 0}")["Answer"]
    assert "size = 4 KiB and" in advice("recommend: {tolerance: 3%}")["Answer"]


def test_little_cost_is_not_saved_at_a_larger_loss(advice):
    text = STUDY.replace("kind: [fast, slow]", "args.rest: [100000000]")
    assert "size = 256 KiB" in advice("recommend: {cheapest: area}", text)["Answer"]


def test_with_no_cost_the_best_is_chosen_and_the_key_is_named(advice):
    said = advice()
    assert "size = 256 KiB" in said["Answer"] and "recommend.cheapest" in said["Why"]
    assert "How sure" not in said


def test_a_bound_is_never_recommended(advice):
    said = advice(bounds=[Bound("it is magic", kind="fast", data=None)])
    assert "kind = slow" in said["Answer"]
    assert said["Bounds"].startswith("5 of 10 designs cannot be built: it is magic.")
    assert [step.obstacle for step in said["steps"]] == ["", "only a bound"]
    every = advice(bounds=[Bound("magic", kind=("fast", "slow"))])
    assert every["Answer"] == "Every design is only a bound, so none is recommended."


def test_each_workload_gets_its_own_choice(advice, tmp_path):
    for name, factor in {"light": "0.1", "heavy": "2"}.items():
        (tmp_path / name).write_text(factor)
    text = STUDY.replace("kind: [fast, slow]", f"data: [{tmp_path}/light, {tmp_path}/heavy]")
    said = advice("recommend: {cheapest: area}", text)["Answer"]
    assert "For light, choose size = 1 KiB" in said and "For heavy, choose size = 64 KiB" in said


def test_a_baseline_that_no_design_beats_is_the_answer(advice):
    said = advice("baseline: {x: 0}")["Answer"]
    assert said.startswith("No design beats the baseline, x = 0. Otherwise, choose size")
    assert advice("baseline: {x: 3}")["Answer"].startswith("Choose")


def test_a_constraint_binds_only_if_lifting_it_would_help(advice):
    said = advice("constraints: [area < 5000, time < 0.1]")["What binds"]
    assert "rules out 6 of 10 designs: without it, the highest score would be 0.9961" in said
    assert "time < 0.1 rules out 1 of 10 designs, but no objective's best." in said


def test_steps_are_measured_in_a_sweep_and_estimated_after_a_search(advice):
    steps = advice("recommend: {cheapest: area}")["steps"]
    assert [step.changed for step in steps] == [{"size": 4096}, {"size": 65536}, {"kind": "slow"}]
    assert steps[1].ratios == pytest.approx({"score": (127 / 128) / (63 / 64), "area": 4})

    search = """
    model: toy
    sweep: {size: {from: 1K, to: 1M, times: 2}, x: [0, 1, 3, 7, 15], y: [1, 2, 4, 8]}
    objectives: {time: min}
    search: {budget: 30, batch: 30, sampler: random}
"""
    guessed = [step for step in advice(text=search)["steps"] if step.row is None]
    sized = [step.ratios["time"] for step in guessed if "size" in step.changed]
    assert sized and all(abs(max(r, 1 / r) - 2**0.5) < 0.1 for r in sized)


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("recommend: {tolerance: 2}", "write 2% or 0.02"),
        ("recommend: {cheapest: aera}", "did you mean area"),
        ("recommend: {cheapest: kind}", "kind is not a number"),
        ("labels: {sise: capacity}", "did you mean size"),
    ],
)
def test_a_bad_key_is_refused(project, key, message):
    with pytest.raises(InputError, match=message):
        load_study(project.study(f"{STUDY}    {key}"))
