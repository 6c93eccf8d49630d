"""The steps of a run, by name. Each imports only what it needs."""

import os
import sys
import traceback
from collections.abc import Callable
from contextlib import redirect_stderr
from importlib import import_module

from dse.errors import InputError
from dse.run.environment import job_environment
from dse.workflow.files import SUPERSEDED, Run, Stopped

_MODULES = {
    "prepare": "sweeping",
    "plan": "sweeping",
    "evaluate": "sweeping",
    "search": "searching",
    "collect": "collecting",
    "report": "reporting",
}
FEW_COLLECTIONS = 100_000  # imports and plans make many objects, and hardly any garbage


def _is_idle(run: Run, step: str, numbers: list[int]) -> bool:
    """Jobs are laid out in advance, so some find nothing left to do."""
    if step == "plan":
        run.shard_file(numbers[0], 0).parent.mkdir(parents=True, exist_ok=True)
        return numbers[0] > 0 and run.plan_file.exists()
    if step == "search":
        return run.jobs.rounds > 0 and run.plan_file.exists()
    return step == "evaluate" and not run.shard_file(*numbers).exists()


def run_step(step: str, *arguments: str) -> int:
    if step == "status":
        from dse.workflow.status import exit_status

        return exit_status(arguments)
    if step == "compile":
        model, version = arguments
        os.environ.update(job_environment(version.partition("-")[0]))  # as a worker's will be
        from dse.models.registry import find_model

        find_model(model).warm_up()
        return 0
    name, *rest = arguments
    run = Run.latest(name)
    run = run.stage(rest[0]) if run and rest else run
    if run is None:
        raise Stopped(SUPERSEDED)
    numbers = list(map(int, rest[1:]))
    if not _is_idle(run, step, numbers):
        getattr(import_module(f"dse.workflow.{_MODULES[step]}"), step)(run, *numbers)
    return 0


def evaluate_in_turn(run: Run) -> None:
    """The steps that come before the table, as the rules would run them."""

    def step(name: str, *numbers: int) -> None:
        run_step(name, run.name, run.token, *map(str, numbers))

    for part in range(run.jobs.preparers):
        step("prepare", part)
    for round_ in range(run.jobs.rounds):
        step("plan", round_)
        for part in range(run.jobs.shards):
            step("evaluate", round_, part)
    if run.is_search:
        step("search")
    if run.second:
        evaluate_in_turn(run.second)


def explained(work: Callable[[], int]) -> int:
    """An exit status. A failure that is no mistake of ours is told without a traceback."""
    try:
        return work()
    except (InputError, Stopped) as error:
        print(f"dse: {error}", file=sys.stderr)
    except OSError as error:  # not to the log, which may be on the disk that is full
        print(f"dse: {error}; mend that and run again, and the stored points are reused")
    return 1


def answer_here(run: Run) -> None:
    """A study with no point to run is over sooner than its jobs' processes could start."""

    def work() -> int:
        evaluate_in_turn(run)
        return run_step("collect", run.name) or run_step("report", run.name)

    with (run.outputs.work / "report.log").open("w") as log, redirect_stderr(log):
        try:
            explained(work)
        except Exception:  # as with a job, one study's trouble does not stop the others
            traceback.print_exc()
