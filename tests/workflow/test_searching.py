import os
import signal

import pandas as pd

from tests.support.project import Project, wait_for

SEARCH = """
    model: toy
    set: {{cost: {cost}}}
    sweep:
      x: {{from: 0, to: 1000}}
      size: {{from: 1K, to: 1M, times: 2}}
      y: [1, 2]
    where: [size >= 8 * x]
    across: {{y: mean}}
    baseline: {{size: 1K}}
    objectives: {{time: min, area: min}}
    search: {{budget: {budget}, batch: 4, seed: 3}}
    {more}
"""


def search(project, budget=8, cost=0.001, more="", **options):
    table = project.run(SEARCH.format(budget=budget, cost=cost, more=more), **options)
    return table[["trial", "x", "size", "y", "time"]]


def test_trials_do_not_depend_on_jobs_or_on_breaks(project, tmp_path):
    whole = search(project, budget=12)
    assert list(whole["trial"]) == [trial for trial in range(12) for _ in (1, 2)]
    assert not whole.duplicated(["x", "size", "y"]).any()
    assert (whole["size"] >= 8 * whole["x"]).all()

    spread = Project(tmp_path / "spread")
    pd.testing.assert_frame_equal(search(spread, cost=60, cores=2, more="memory: 1G"), whole[:16])
    assert len(list(spread.folder.glob("results/s/work/*/shards/*/*.pickle"))) > 2
    pd.testing.assert_frame_equal(search(spread, budget=12, cost=60, cores=2), whole)
    assert spread.counts()[1] >= 16


def test_a_search_whose_batches_prove_cheap_ends_in_one_job(project):
    search(project, budget=16, cost=60, cores=2)
    rounds = {path.parent.name for path in project.folder.glob("results/s/work/*/shards/*/*")}
    assert rounds == {"0"}
    assert project.table()["trial"].nunique() == 16


def test_a_warm_start_begins_with_what_the_store_holds(project):
    project.run("{model: toy, sweep: {x: [5, 6, 7]}}", "before")
    table = project.run("""
        model: toy
        sweep: {x: {from: 0, to: 100000}}
        objectives: {time: min}
        search: {budget: 2, warm_start: true}
    """)
    assert set(table["x"][:3]) == {5, 6, 7}
    assert project.counts() == (2, 3, 0)


def test_an_asynchronous_search_goes_on_beside_a_run_that_hangs(project):
    project.study("""
        model: toy
        set: {cost: 60}
        sweep: {x: {from: 0, to: 99}}
        objectives: {time: min}
        search: {budget: 7, batch: 2, asynchronous: true}
    """)
    project.environment["TOY_FAULTS"] = "0:hang"  # the first trial
    process = project.start("dse", "run", "s.yaml", "--cores", 2)
    try:
        wait_for(lambda: len(project.evaluations()) == 6)
        wait_for(lambda: len(list(project.folder.glob("results/s/work/*/evaluated/*"))) == 1)
    finally:
        os.killpg(process.pid, signal.SIGINT)
        process.communicate()
    wait_for(lambda: not project.processes())
    del project.environment["TOY_FAULTS"]
    project.steps(cores=2)
    assert list(project.table()["trial"]) == list(range(7))
    assert project.counts() == (1, 6, 0)
