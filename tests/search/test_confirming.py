"""Which designs go to the slow model, with formulas for both models."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from dse.search import confirming
from dse.search.confirming import Confirming, Estimates
from dse.search.domain import Domain
from dse.search.hypervolume import hypervolume_curve
from dse.search.keys import among
from tests.search.toy import Judge, make_study, misses_and_size, run

MISSES = "{l1_misses: min}"


def second(folder, objectives="{l1_misses: min, l1_size: min}", **settings):
    return replace(make_study(folder, objectives=objectives, batch=4, **settings), confirms=True)


def slow(c):
    """Long lines cost more than the quick model knows, so its whole front is wrong."""
    misses, size = misses_and_size(c)
    return [3 * misses * (c["l1_line"] / 16) ** 0.7, size]


def confirmed(study, quick, truth=slow, *, seen=None, lazy=False, margins=(None, None)):
    def estimates(designs):
        verdicts = Judge(study, quick, margin=margins[0])(designs)
        return Estimates(designs, verdicts, pd.DataFrame(verdicts.objectives))

    def chooser(study):
        if seen is None:
            return Confirming(study, estimates(Domain(study).every), None)
        return Confirming(study, estimates(seen), estimates)

    return run(study, Judge(study, truth, lazy=lazy, margin=margins[1]), chooser=chooser)


def share_of_front(study, designs, truth=slow):
    whole = np.log(truth(study.space.grid().columns)).T
    found = np.log(truth(study.points_of(designs).columns)).T
    reference = np.nanmax(whole, axis=0)
    return hypervolume_curve(found, reference)[-1] / hypervolume_curve(whole, reference)[-1]


def test_an_exact_quick_model_has_its_best_design_confirmed_first(tmp_path):
    study = second(tmp_path, MISSES, budget=1)

    def exact(c):
        return slow(c)[:1]

    designs = confirmed(study, lambda c: [exact(c)[0] * 1e-9], exact)
    assert exact(study.points_of(designs).columns)[0] == np.nanmin(
        exact(study.space.grid().columns)
    )


def test_a_probe_finds_the_parameter_about_which_the_whole_quick_front_is_wrong(tmp_path):
    study = second(tmp_path, budget=48)
    designs = confirmed(study, misses_and_size)
    every = Domain(study).every
    assert set(study.points_of(designs[:4]).columns["l1_line"]) == {64}
    assert share_of_front(study, designs) > 0.98
    assert share_of_front(study, every[study.points_of(every).columns["l1_line"] == 64]) < 0.93


@pytest.mark.parametrize(
    "quick",
    [
        lambda c: [1 / values for values in slow(c)],
        lambda c: [
            np.random.default_rng(0).permutation(np.nan_to_num(v, nan=1e4)) for v in slow(c)
        ],
    ],
    ids=["reversed", "shuffled"],
)
def test_a_quick_model_that_misleads_is_overruled(tmp_path, quick):
    study = second(tmp_path, budget=56)  # what the surrogate is given alone, in test_surrogate
    assert share_of_front(study, confirmed(study, quick)) > 0.99


def test_scouts_leave_the_designs_that_a_misled_search_saw(tmp_path):
    def chosen(name, lazy):
        study = second(tmp_path / name, budget=44)
        every = Domain(study).every
        seen = every[study.points_of(every).columns["l1_line"] >= 64][::5]
        return study, seen, confirmed(study, misses_and_size, seen=seen, lazy=lazy)

    study, seen, designs = chosen("a", lazy=False)
    assert share_of_front(study, seen) < 0.93 < 0.97 < share_of_front(study, designs)
    assert among(designs[:4], seen).all()
    assert_array_equal(chosen("b", lazy=True)[2], designs)


def test_a_bound_that_the_quick_model_misplaces_is_learned(tmp_path):
    study = second(tmp_path, "{l1_size: min}", budget=24)

    def size(c):
        return misses_and_size(c)[1:]

    def over(model):
        return lambda c: np.nan_to_num(np.log(model(c)[0] / 2e4), nan=1)

    designs = confirmed(study, size, size, margins=(over(misses_and_size), over(slow)))
    found, every = study.points_of(designs).columns, study.space.grid().columns
    assert (
        size(found)[0][over(slow)(found) <= 0].min() == size(every)[0][over(slow)(every) <= 0].min()
    )


def test_a_run_that_works_at_the_second_try_discards_no_later_run(tmp_path):
    study = second(tmp_path, budget=16)

    def flaky(c):
        return [np.where(c["l1_ways"] == 4, np.nan, values) for values in slow(c)]

    before = confirmed(study, misses_and_size, flaky)
    assert (study.points_of(before[:12]).columns["l1_ways"] == 4).any()
    assert_array_equal(confirmed(study, misses_and_size), before)


def test_rounds_that_all_failed_are_chosen_afresh_once_the_model_works(tmp_path):
    broken, fresh = (second(tmp_path / name, budget=12) for name in "ab")
    assert len(confirmed(broken, misses_and_size, lambda c: [v * np.nan for v in slow(c)])) == 12
    assert_array_equal(confirmed(broken, misses_and_size), confirmed(fresh, misses_and_size))


def test_new_quick_results_or_a_larger_budget_give_what_a_fresh_run_would(tmp_path):
    fresh = confirmed(second(tmp_path / "a", budget=14), misses_and_size)
    confirmed(second(tmp_path / "b", budget=14), slow)
    for budget in (6, 14):
        study = second(tmp_path / "b", budget=budget)
        assert_array_equal(confirmed(study, misses_and_size), fresh[:budget])


def test_a_large_sweep_is_narrowed_without_losing_its_front(tmp_path, monkeypatch):
    monkeypatch.setattr(confirming, "_POOL", 128)
    study = second(tmp_path, budget=32)
    assert share_of_front(study, confirmed(study, slow)) > 0.99


@pytest.mark.parametrize(
    "formula",
    [
        lambda size: [0 * size, 0 * size],
        lambda size: [np.where(size > 2**15, 0, 1e300), 2**15 - size],
        lambda size: [-1.0 * size, size],
    ],
)
@pytest.mark.filterwarnings("error")
def test_degenerate_results_of_either_model_still_fill_the_budget(tmp_path, formula):
    def odd(c):
        return formula(c["l1_size"])

    for name, models in {"a": (odd, slow), "b": (slow, odd), "c": (odd, odd)}.items():
        assert len(np.unique(confirmed(second(tmp_path / name, budget=12), *models), axis=0)) == 12
