"""Studies with `confirm`, from the file to the report."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from dse.errors import InputError
from dse.study.load import load_study
from tests.support.project import Project
from tests.support.toy_models import toy_time

SIMULATOR = """
    #!/bin/sh
    echo "$@" >> "$TOY_LOG.slow"
    [ "$1" = "$FAIL" ] && echo "no licence" >&2 && exit 3
    [ "$1" = "$HANG" ] && sleep 60
    echo "{\\"ticks\\": $(( (($1 - 3) * ($1 - 3) + 1) * 1000000 / $2 ))}"
"""
STUDY = """
    model: toy
    sweep:
      x: {{from: 0, to: 7, step: 1}}
      size: [1K, 4K, 16K]
    derive: {{effort: time * area}}
    objectives: {objectives}
    regress: []
    {more}
    confirm:
      model: command
      set: {{command: "./sim {{x}} {{kib}}", expected_time: {seconds}}}
      compute: {{kib: size / 1 KiB}}
      metrics: {metrics}
      {settings}
"""


def study(project, settings="budget: 12", more="", seconds=0.01, **others):
    project.write("sim", SIMULATOR).chmod(0o755)
    values = {"objectives": "{time: min, area: min}", "metrics": "{time: ticks / 1e6}"} | others
    return STUDY.format(settings=settings, more=more, seconds=seconds, **values)


def slow_runs(project):
    log = project.folder / "evaluations.log.slow"
    return log.read_text().splitlines() if log.exists() else []


def truth(table):
    return ((table["x"] - 3) ** 2 + 1) * 1024 / table["size"]


def findings(project):
    return " ".join(re.findall(r'<(?:dd|p class="answer")>(.*?)</', project.report().read_text()))


def test_the_table_and_the_report_rest_on_the_second_model(project):
    table = project.run(
        study(project, "budget: 16", "constraints: [effort < 2000]"), until="report"
    )
    done = table[table["confirmed"]]
    assert len(done) == len(set(slow_runs(project))) == len(slow_runs(project)) == 16
    assert sorted(done["confirm_trial"]) == list(range(16))
    np.testing.assert_allclose(done["time_confirmed"], truth(done))
    np.testing.assert_allclose(done["effort_confirmed"], truth(done) * done["size"])
    np.testing.assert_allclose(table["time"], toy_time(table["x"], size=table["size"]))
    assert (done["meets_constraints_confirmed"] == (done["x"] == 3)).all()
    assert table["time_confirmed"][~table["confirmed"]].isna().all()
    assert list(table).index("time_confirmed") == list(table).index("time") + 1
    assert project.counts() == (24 + 16, 0, 0)

    text = findings(project)  # the quick model's best have x = 0
    assert re.search(r"Choose x = 3 and size = \d+ KiB.* is confirmed by command", text)
    assert "The ranking did not hold" in text
    assert "not area, for which toy stands" in text
    assert project.report().read_text().count("data-costs=") == 16  # the explorer's candidates
    assert "One model against the other" in project.report().read_text()


def test_no_slow_run_is_repeated_and_jobs_change_no_trial(project, tmp_path):
    search = "search: {budget: 6, batch: 3}"
    whole = project.run(study(project, "budget: 8", search)).filter(regex="^(?!cpu)")
    assert list(whole["trial"]) == list(range(len(whole)))
    assert len(whole) > 6  # with the scouts

    spread = Project(tmp_path / "spread")
    spread.run(study(spread, "budget: 4", search, seconds=60), cores=2)
    spread.study(study(spread, "budget: 8\n      memory: 1G", search, seconds=60))
    spread.command("dse", "run", "s.yaml", "--cores", 2)
    shards = list(spread.folder.glob("results/s/work/*/confirm/shards/*/*.pickle"))
    assert [path.parent.name for path in shards] == ["0"] * 4
    pd.testing.assert_frame_equal(spread.table().filter(regex="^(?!cpu)"), whole)
    assert sorted(slow_runs(spread)) == sorted(slow_runs(project))

    spread.study(study(spread, "budget: 8", f"{search}\n    title: New", seconds=60))
    assert spread.steps(cores=2).second.jobs.rounds == 0
    assert spread.counts()[0] == 0
    spread.write("sim", SIMULATOR.replace("- 3", "- 5"))
    spread.steps(cores=2)
    assert len(slow_runs(spread)) == 16


def test_a_run_that_fails_or_times_out_is_a_row_and_is_tried_again(project):
    project.environment |= {"FAIL": "0", "HANG": "7"}
    text = study(project, "budget: 8\n      timeout: 1 s").replace("[1K, 4K, 16K]", "1K")
    table = project.run(text, until="report").set_index("x")
    assert list(table["status"]) == ["failed", *["ok"] * 6, "timeout"]
    assert list(table["confirmed"]) == [False, *[True] * 6, False]
    assert re.match(r"(?s)confirming with command: .*no licence", table["reason"][0])
    assert table["time"].notna().all()
    assert project.counts() == (14, 0, 2)
    project.environment |= {"FAIL": "", "HANG": ""}
    project.steps()
    assert project.table()["confirmed"].all()
    assert len(slow_runs(project)) == 10


def test_with_no_confirmed_design_none_is_recommended(project):
    text = study(project, "budget: 2", objectives="{time: min}").replace("./sim", "false")
    project.run(text, until="report")
    assert findings(project).startswith("No design is confirmed, so none is recommended")
    assert 'class="best"' not in project.report().read_text()


@pytest.mark.parametrize(
    ("metrics", "message"),
    [("{time: tick}", "gave no tick; did you mean ticks"), ("{}", "gives none of the results")],
)
def test_a_metric_that_a_program_does_not_print_is_refused_after_one_run(project, metrics, message):
    for _ in range(2):
        with pytest.raises(InputError, match=rf"s.yaml:\d+: command {message}"):
            project.run(study(project, metrics=metrics))
    stored = pd.read_parquet(project.store / "parts" / "command")
    assert len(stored) == 1


def test_a_suite_and_its_baseline_are_confirmed_whole_by_the_same_model(project):
    table = project.run(
        """
        model: toy
        set: {args: {a: 1, b: 2}}
        sweep: {x: [1, 2, 3], y: [1, 4], size: [1K, 4K]}
        across: {y: geomean}
        baseline: {size: 1K}
        derive: {speedup: 1 / time_ratio}
        objectives: {speedup: max, area: min}
        constraints: [time < 0.2]
        confirm: {set: {kind: slow, args.b: 20}, budget: 3, asynchronous: true}
        """,
        until="report",
    )
    done = table[table["confirmed"]]
    assert len(done) == 6
    np.testing.assert_allclose(done["time_confirmed"], 2 * done["time"])
    np.testing.assert_allclose(done["speedup_confirmed"], np.sqrt(done["size"] / 1024))
    assert (done["area_confirmed"] == done["size"] + 21).all()
    designs = pd.read_csv(project.folder / "results/s/designs.csv").query("confirmed")
    expected = toy_time(designs["x"], 2, designs["size"], "slow")
    np.testing.assert_allclose(designs["time_confirmed"], expected)
    assert list(designs["meets_constraints_confirmed"]) == list(expected < 0.2)
    assert "The ranking held" in findings(project)


def test_one_table_confirms_another_and_a_comparison_takes_only_what_is_confirmed(project):
    project.write("quick.csv", "a,b,t\n1,u,5\n2,u,4\n3,u,3\n3,v,1\n")
    project.write("slow.csv", "a;b;ms\n1;u;7\n2;u;2\n3;u;9\n")
    project.study("""
        model: table
        set: {file: quick.csv}
        objectives: {t: min}
        confirm: {set: {file: slow.csv}, metrics: {t: ms}}
    """)
    project.study("{compare: [s], objectives: {t: min}}", "both")
    project.steps("both", until="report")
    assert list(project.table()["status"]) == ["ok", "ok", "ok", "infeasible"]
    assert sorted(project.table("both")["t"].dropna()) == [2, 7, 9]
    card = json.loads((project.folder / "results/s/work/card.json").read_text())
    assert card["answer"].startswith("Choose a = 2")


CACHE = "model: cache\nset: {trace: t.din}\nsweep: {l1_size: [1K, 2K], l1_ways: [1, 2]}\n"
ASKED = CACHE + "objectives: {cycles: min}\n"
ECHO = "model: command, set: {command: 'echo {l1_size}'"


def loaded(project, text):
    project.write("t.din", "0 0\n")
    return load_study(project.study(text))


def test_a_program_is_given_what_it_mentions_and_nothing_else(project):
    words = "echo {l1_size:KiB} {l1_line} {trace}"
    confirm = loaded(
        project, ASKED + f"confirm: {{model: command, set: {{command: '{words}'}}}}"
    ).confirm
    (row,) = confirm.second.points_of(np.array([[1, 1]])).rows()
    assert row == {"l1_size": 2048, "l1_line": 64, "trace": "t.din"}
    assert confirm.unheard == ["l1_ways"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ASKED + "confirm:", "5: confirm needs a second model"),
        (ASKED + "confirm: {budget: 3}", "5: confirm needs a second model"),
        (CACHE + "confirm: {set: {seed: 1}}", "4: confirm needs objectives"),
        (ASKED + "confirm: {model: cash}", "5: cash is not a model; did you mean cache"),
        (ASKED + "confirm: {set: {cor: x}}", "5: cor is not a parameter of cache"),
        (ASKED + "confirm: {model: command}", "5: command: command needs it"),
        (ASKED + "confirm: {model: command, set: {command: 'echo {l9}'}}", "5: .*l9"),
        (ASKED + "confirm: {model: toy}", "5: toy takes none of l1_size, l1_ways"),
        (ASKED + "confirm: {model: toy, compute: {size: l1_size}}", "5: toy gives none .*cycles"),
        (ASKED + "confirm: {model: toy, compute: {size: l1_siz}}", "5: l1_siz is not a parameter"),
        (ASKED + f"confirm: {{{ECHO}, metrics: [a]}}, metrics: {{cycles: b}}}}", "5: .*gives no b"),
        (ASKED + f"confirm: {{{ECHO}, metrics: [a]}}, metrics: {{a: cycles}}}}", "ours: theirs"),
        (ASKED + "derive: {confirmed: 1}\nconfirm: {set: {seed: 1}}", "adds a column confirmed"),
    ],
)
def test_a_mistake_is_refused_before_anything_runs(project, text, message):
    with pytest.raises(InputError, match=message):
        loaded(project, text)
