"""Searches that stop when the front stands still, and those whose jobs do not wait."""

import heapq

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from dse.search.course import last_advance
from dse.search.hypervolume import hypervolume_curve
from dse.search.relay import Relay
from dse.search.trials import Sampling
from tests.search.toy import SAMPLERS, Judge, course_of, make_study, misses_and_size, run

MISSES = "{l1_misses: min}"


def misses(columns):
    return misses_and_size(columns)[:1]


def test_small_gains_move_the_front_only_once_they_add_up():
    creeping = 100 * 0.996 ** np.arange(6.0)[:, None]
    assert last_advance(creeping, 0.01) == 3
    assert last_advance(-1 / creeping, 0.01) == 3
    assert last_advance(np.array([[1, 9], [9, 1], [5, 5], [5, 6], [np.nan, 0]]), 0) == 2
    assert last_advance(np.full((3, 1), np.nan), 0) is None


def test_patience_ends_a_search_at_the_first_round_after_it_runs_out(tmp_path):
    def search(name, **settings):
        study = make_study(tmp_path / name, objectives=MISSES, sampler="qmc", batch=4, **settings)
        return study, run(study, Judge(study, misses))

    study, whole = search("a")
    best = np.fmin.accumulate(misses(study.points_of(whole).columns)[0])
    expected = next(n for n in range(12, 101, 4) if best[n - 1] == best[n - 11])
    assert expected < 100
    for name in "ab":  # from the saved rounds, and afresh
        study, short = search(name, patience=10, tolerance=0)
        assert_array_equal(short, whole[:expected])
        assert course_of(study).rounds_left() == 0
    assert_array_equal(search("b")[1], whole)


def test_patience_does_not_run_out_before_any_design_is_acceptable(tmp_path):
    study = make_study(tmp_path, sampler="random", budget=24, patience=2)
    assert len(run(study, Judge(study, acceptable=lambda c: c["l1_size"] < 0))) == 24


def relay_race(study, durations, jobs=4, formula=misses_and_size, store=None, until=np.inf):
    """Jobs on a simulated clock. Gives the designs, when the last ended, and each start."""
    judge, store = Judge(study, formula), set() if store is None else store
    claims, starts = study.path.parent / f"claims-{len(store)}-{until}", []

    def catch_up(relay):
        awaited = relay.awaited()
        if len(done := awaited[[tuple(row) in store for row in awaited.tolist()]]):
            relay.tell(done, judge(done))

    first = Relay(course_of(study), Sampling(study))
    catch_up(first)
    first.resume(list)
    relays = [Relay(course_of(study), Sampling(study)) for _ in range(jobs)]
    events, now = [(0.0, job, None) for job in range(jobs)], 0.0
    while events and events[0][0] <= until:
        now, job, finished = heapq.heappop(events)
        store |= {finished} - {None}
        while True:
            catch_up(relays[job])
            if len(claimed := relays[job].claim(claims, str(job))):
                starts.append(design := tuple(claimed[0].tolist()))
                heapq.heappush(events, (now + durations(len(starts) - 1), job, design))
                break
            if not relays[job].extend():
                break
    catch_up(last := Relay(course_of(study), Sampling(study)))
    return np.concatenate([each.designs for each in last.rounds]), now, starts


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_a_slow_run_holds_up_no_other_job(tmp_path, sampler):
    study = make_study(tmp_path, sampler=sampler, budget=31, batch=4, asynchronous="true")
    designs, end, starts = relay_race(study, lambda trial: 10.0 if trial == 0 else 1.0)
    assert end == 10  # the other three did ten each; in rounds it would take 17
    assert len(starts) == len(set(starts)) == len(designs) == 31
    assert study.allows(designs).all()


def test_an_asynchronous_surrogate_still_finds_the_front(tmp_path):
    study = make_study(tmp_path, budget=56, batch=4, asynchronous="true")
    times = np.random.default_rng(0).lognormal(size=56)
    designs, _, _ = relay_race(study, times.item)
    whole = np.log(misses_and_size(study.space.grid().columns)).T
    found = np.log(misses_and_size(study.points_of(designs).columns)).T
    reference = np.nanmax(whole, axis=0)
    assert hypervolume_curve(found, reference)[-1] > 0.99 * hypervolume_curve(whole, reference)[-1]


def test_a_killed_relay_keeps_its_trials_until_their_results_change(tmp_path):
    def search(budget, **options):
        study = make_study(tmp_path, sampler="tpe", budget=budget, batch=4, asynchronous="true")
        return relay_race(study, lambda trial: 1 + trial % 3, **options)

    store = set()
    begun, _, _ = search(24, store=store, until=6)
    stored = set(store)
    whole, _, starts = search(24, store=store)
    assert_array_equal(whole[: len(begun)], begun)
    assert len(starts) == 24 - len(stored)
    assert_array_equal(search(10, store=store)[0], whole[:10])
    assert search(24, store=store, until=99)[2] == []

    changed, _, starts = search(24, formula=lambda c: misses_and_size(c)[::-1])
    assert len(starts) == 24
    assert not np.array_equal(changed, whole)


def test_a_relay_ends_with_its_space_or_its_patience(tmp_path):
    small = make_study(tmp_path / "a", "sweep: {l1_size: [1K, 2K, 4K]}", asynchronous="true")
    assert len(relay_race(small, lambda _: 1, formula=lambda c: [c["l1_size"]] * 2)[0]) == 3
    flat = make_study(tmp_path / "b", sampler="qmc", batch=4, asynchronous="true", patience=6)
    designs = relay_race(flat, lambda _: 1, formula=lambda c: [c["l1_size"] * 0 + 1] * 2)[0]
    assert 7 <= len(designs) <= 10
