"""The real workflow, as a user starts it."""

import re
import shutil

import pytest

from dse.run.shards import count_jobs


def test_a_new_project_runs_an_example_and_then_has_nothing_to_do(project, cli):
    cli("init")
    assert "good condition" in project.command("snakemake", "--lint")
    run = ["snakemake", "--cores", "2", "--config", "study=cache_l1"]
    project.command(*run)
    table = project.table("cache_l1")
    assert project.counts("cache_l1") == (len(table), 0, 0)
    assert set(table["status"]) == {"ok"}
    assert "cache_l1.html" in project.report("index").read_text()

    written = project.report("cache_l1").stat().st_mtime_ns
    project.command(*run)
    assert project.counts("cache_l1") == (0, len(table), 0)
    assert project.report("cache_l1").stat().st_mtime_ns == written

    study = project.folder / "config/studies/cache_l1.yaml"
    study.write_text(f"{study.read_text()}constraints: [l1_size <= 2 KiB]\n")
    output = project.command(*run, "--jobs", "2")  # which alone does not make it a cluster
    assert re.findall(r"rule (\w+):", output) == ["all"]
    assert "The constraint l1_size &lt;= 2 KiB rules out" in project.report("cache_l1").read_text()

    project.command(*run, "--report", "all.html")
    assert "cache_l1.html" in (project.folder / "all.html").read_text()


def test_a_failed_point_still_gets_a_report_and_then_fails_the_run(project):
    project.write("data.txt", "2")
    project.study("{model: toy, set: {data: data.txt}, sweep: {x: [1, 2]}}", "my study")
    project.environment["TOY_FAULTS"] = "2:raise"
    output = project.command("dse", "run", "my study.yaml", status=1)
    assert "1 failed: ZeroDivisionError" in output
    assert "1 of 2 points" in output or "2 of 2 points" in output
    assert "time = 125 ms" in output and "Report: reports/my study.html" in output
    assert "jobid" not in output and len(output.splitlines()) < 15
    assert "a mistake in the model" in project.report("my study").read_text()
    assert project.counts("my study") == (1, 0, 1)


def test_a_job_that_fails_is_explained_and_verbose_shows_snakemakes_log(project):
    project.write("r.json", '{"cycles": 1}')
    project.study("{model: command, set: {command: cat r.json}, objectives: {cycle: min}}")
    output = project.command("dse", "run", "s.yaml", "--verbose", status=1)
    assert "Error in rule collect" in output
    assert re.search("s: it did not finish\n  dse: s.yaml: no point reported cycle", output)


def test_a_bad_study_is_refused_before_any_job_and_without_a_traceback(project, cli):
    cli("init")
    project.write("config/studies/cache_l1.yaml", "model: cache\nsweep: {l1_wayz: [1]}")
    output = project.command("snakemake", "--cores", "1", status=1)
    assert "cache_l1.yaml:2: l1_wayz is not a parameter of cache; did you mean l1_ways?" in output
    assert "Traceback" not in output
    assert not (project.folder / "reports").exists()


def test_a_dry_run_lists_enough_jobs_for_32_cores_and_changes_nothing(project):
    project.study("{model: toy, set: {cost: 20}, sweep: {x: {from: 1, to: 200, step: 1}}}")
    output = project.command("dse", "run", "s.yaml", "-n", "--cores", "32")
    assert int(re.search(r"^evaluate +(\d+)$", output, re.MULTILINE)[1]) >= 32
    shutil.rmtree(project.folder / ".snakemake")
    assert [path.name for path in project.folder.iterdir()] == ["s.yaml"]


@pytest.mark.parametrize(
    ("points", "seconds", "jobs"), [(100_000, 2, 1), (5, 5000, 5), (32, 640, 32)]
)
def test_jobs_follow_the_cost_and_not_the_count_of_points(points, seconds, jobs):
    assert count_jobs(points, seconds, cores=32, shortest=4) == jobs
