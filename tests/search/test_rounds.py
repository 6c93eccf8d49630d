import subprocess
import sys

import numpy as np
import optuna
import pytest
from numpy.testing import assert_array_equal
from optuna.storages.journal import JournalFileBackend, JournalStorage

from dse.errors import InputError
from dse.search.journal import write_journal
from dse.search.trials import Trials
from tests.search.toy import (
    GRID,
    SAMPLERS,
    Judge,
    attempt,
    course_of,
    make_study,
    misses_and_size,
    run,
)

each_sampler = pytest.mark.parametrize("sampler", SAMPLERS)


def seed_and_size(columns):
    return [np.abs(columns["seed"] - 7e11) + 1, columns["l1_size"]]


def by_size(columns):
    return [1 / columns["l1_size"], columns["l1_size"]]


@each_sampler
def test_a_search_left_pending_each_round_gives_the_unbroken_trials(tmp_path, sampler):
    whole = make_study(tmp_path / "a", sampler=sampler, budget=60, batch=7)
    broken = make_study(tmp_path / "b", sampler=sampler, budget=60, batch=7)
    designs, judge = run(whole), Judge(broken, lazy=True)
    assert_array_equal(run(broken, judge), designs)
    assert len(np.unique(designs, axis=0)) == len(judge.stored) == 60
    columns = whole.points_of(designs).columns
    assert (columns["l1_size"] >= 4 * columns["l1_ways"] * columns["l1_line"]).all()


@each_sampler
def test_a_larger_budget_continues_and_a_smaller_one_cuts(tmp_path, sampler):
    whole = run(make_study(tmp_path / "a", sampler=sampler, budget=44))
    for budget in (27, 44, 10, 44):
        study = make_study(tmp_path / "b", sampler=sampler, budget=budget)
        assert_array_equal(run(study), whole[:budget])


def test_a_finished_search_proposes_nothing_and_asks_the_judge_little(tmp_path, monkeypatch):
    study = make_study(tmp_path, sampler="random", budget=256, batch=4)
    designs, judge = run(study), Judge(study)
    monkeypatch.delattr(Trials, "ask")
    assert_array_equal(run(study, judge), designs)
    assert judge.calls <= 7


@pytest.mark.parametrize("sampler", ["surrogate", "tpe"])
def test_changed_results_give_a_fresh_search_without_paying_for_the_old(tmp_path, sampler):
    def changed(columns):
        misses, size = misses_and_size(columns)
        return [misses * columns["l1_line"], size]

    old, fresh = (make_study(tmp_path / name, sampler=sampler, budget=40) for name in "ab")
    before, judge = run(old), Judge(old, changed)
    after = run(old, judge)
    assert_array_equal(after, run(fresh, Judge(fresh, changed)))
    assert not np.array_equal(after, before)
    assert len(judge.stored) == 40


def test_a_failed_point_that_now_works_changes_the_rounds_after_it(tmp_path):
    old, fresh = (make_study(tmp_path / name, budget=48) for name in "ab")
    expected = run(fresh)
    unlucky = fresh.points_of(expected[24:32]).columns

    def failing(columns):
        same = np.all([columns[n][:, None] == unlucky[n] for n in columns], axis=0).any(axis=1)
        return [np.where(same, np.nan, values) for values in misses_and_size(columns)]

    assert not np.array_equal(run(old, Judge(old, failing)), expected)
    assert_array_equal(run(old), expected)


@pytest.mark.parametrize(
    "edit",
    [
        {"seed": 1},
        {"batch": 5},
        {"sampler": "qmc"},
        {"space": GRID.replace("4 *", "64 *")},
        {"space": GRID.replace("[4, 1,", "[4, 32, 1,")},
        {"objectives": "{l1_misses: max, l1_size: min}"},
    ],
)
def test_an_edited_study_replays_nothing(tmp_path, edit):
    settings = {"sampler": "tpe", "budget": 20}
    run(make_study(tmp_path / "a", **settings))
    edited, fresh = (make_study(tmp_path / name, **settings | edit) for name in "ab")
    assert course_of(edited).rounds_left() == len(course_of(edited).sizes)
    assert_array_equal(run(edited), run(fresh))


def test_a_damaged_round_is_proposed_again(tmp_path):
    study = make_study(tmp_path, sampler="tpe", budget=32)
    designs = run(study)
    (tmp_path / "rounds" / "round-000002.json").write_text('{"search": ')
    assert course_of(study).rounds_left() == 3
    assert_array_equal(run(study), designs)


def test_only_judged_rounds_count_as_done(tmp_path):
    study = make_study(tmp_path, sampler="random", budget=20)
    judge = Judge(study, lazy=True)
    for left in (3, 2, 1):
        assert attempt(study, judge) is None
        assert course_of(study).rounds_left() == left
    run(study, judge)
    assert course_of(study).rounds_left() == 0
    assert course_of(make_study(tmp_path, sampler="random", budget=40)).rounds_left() == 3


def test_progress_imports_nothing_heavy():
    code = "import sys, dse.search.course; print(*{'optuna', 'pandas', 'sklearn'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


@each_sampler
@pytest.mark.parametrize(
    ("space", "count"),
    [
        ("sweep: {l1_size: [1K, 2K, 4K], l1_ways: {from: 1, to: 12}}\nwhere: l1_ways != 3", 33),
        ("sweep: {l1_size: [1K, 2K, 4K, 8K], l1_ways: [1, 2]}", 8),
        ("sweep: {l1_size: [1K]}", 1),
        ("points: [{l1_size: 1K, l1_ways: 1}, {l1_size: 2K}, {l1_size: 2K, l1_ways: full}]", 3),
    ],
)
def test_a_search_stops_when_its_space_is_used_up(tmp_path, sampler, space, count):
    study = make_study(tmp_path, space, sampler=sampler, budget=100)
    designs = run(study, Judge(study, by_size))
    assert len(np.unique(designs, axis=0)) == len(designs) == count
    assert course_of(study).rounds_left() == 0
    assert_array_equal(run(study, Judge(study, by_size)), designs)


@each_sampler
def test_huge_and_logarithmic_ranges_are_sampled(tmp_path, sampler):
    space = """
sweep:
  seed: {from: 0, to: 1e12, step: 1}
  l1_size: {from: 1 KiB, to: 1 GiB, log: true}
"""
    study = make_study(tmp_path, space, sampler=sampler, budget=32)
    columns = study.points_of(run(study, Judge(study, seed_and_size))).columns
    assert len(set(zip(columns["seed"], columns["l1_size"], strict=True))) == 32
    assert 2**10 <= columns["l1_size"].min() < 2**16 < columns["l1_size"].max() <= 2**30


RARE = "sweep: {seed: {from: 0, to: 1e12, step: 1}, l1_size: [1K, 2K]}\nwhere: "


@pytest.mark.parametrize("sampler", ["surrogate", "tpe", "random"])
def test_a_where_that_allows_one_design_in_a_million_still_works(tmp_path, sampler):
    study = make_study(tmp_path, RARE + "seed < 1e6", sampler=sampler, budget=24)
    designs = run(study, Judge(study, seed_and_size))
    assert len(np.unique(designs, axis=0)) == 24
    assert designs[:, 0].max() < 1e6


@pytest.mark.parametrize("space", [RARE + "seed < 0", "sweep: {seed: [1, 2]}\nwhere: seed < 0"])
def test_a_where_that_allows_nothing_is_named(tmp_path, space):
    with pytest.raises(InputError, match=r"study.yaml:4: .*meets.* where"):
        run(make_study(tmp_path, space, sampler="random"))


@pytest.mark.parametrize("sampler", ["surrogate", "nsga2"])
def test_a_warm_start_comes_first_and_is_frozen(tmp_path, sampler):
    held = run(make_study(tmp_path / "other", sampler="random", budget=21))
    settings = {"sampler": sampler, "budget": 32, "warm_start": "true"}
    whole, broken = (make_study(tmp_path / name, **settings) for name in "ab")
    designs = run(whole, known=lambda: held)
    assert_array_equal(designs[:21], held)
    assert len(np.unique(designs, axis=0)) == 21 + 32
    answers = [held]
    assert_array_equal(run(broken, Judge(broken, lazy=True), answers.pop), designs)


def test_a_warm_start_is_asked_for_again_when_its_results_change(tmp_path):
    held = run(make_study(tmp_path / "other", sampler="random", budget=100))
    study = make_study(tmp_path / "a", sampler="random", budget=8, warm_start="true")
    run(study, known=lambda: held)
    judge = Judge(study, by_size)
    assert len(run(study, judge, lambda: held[:0])) == 8
    assert len(judge.stored) <= 16


def test_optuna_reads_the_journal_with_real_values(tmp_path):
    space = GRID + "constraints: [l1_ways < 8]"
    study = make_study(tmp_path, space, "{l1_misses: min, l1_size: max}", sampler="qmc", budget=60)
    designs = run(study, judge := Judge(study, acceptable=lambda columns: columns["l1_ways"] < 8))
    write_journal(study, designs, judge(designs), tmp_path / "optuna.journal")
    storage = JournalStorage(JournalFileBackend(str(tmp_path / "optuna.journal")))
    journal = optuna.load_study(study_name="study", storage=storage)
    points = study.points_of(designs)
    assert [trial.params for trial in journal.trials] == list(points.rows())
    assert journal.metric_names == ["l1_misses", "l1_size"]
    assert [way.name for way in journal.directions] == ["MINIMIZE", "MAXIMIZE"]
    misses = [trial.values[0] if trial.values else np.nan for trial in journal.trials]
    assert_array_equal(misses, misses_and_size(points.columns)[0])
    assert np.isnan(misses).any()
    assert {trial.params["l1_ways"] for trial in journal.best_trials} <= {1, 2, 4}
