"""One start of the workflow: which studies have work to do, and what their rules depend on."""

import gc
import os
import secrets
import shutil
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dse.workflow.assessment import Stale, Studies
from dse.workflow.files import (
    INDEX,
    RESULTS,
    SECOND,
    Jobs,
    Outputs,
    Run,
    read_json,
    save,
    write_json,
)

if TYPE_CHECKING:
    from dse.study.study import Study
    from dse.workflow.display import Display
    from dse.workflow.sizing import Estimate

_SHORTEST_LOCAL, _SHORTEST_REMOTE = 4.0, 20.0  # seconds of work that justify a job


@dataclass(frozen=True)
class Setting:
    """Where jobs run, and what the user has asked of Snakemake."""

    slots: int = 1  # how many jobs at once
    cores: int = 1
    is_remote: bool = False
    retries: int = 0
    targets_all: bool = False  # even the outputs that are up to date, as `--forceall` needs
    answers_here: bool = False  # a study with no point to run may do without jobs


class Invocation:
    """A cluster's jobs read the Snakefile again. They have no studies, and look runs up."""

    def __init__(
        self, studies: Studies, setting: Callable[[], Setting], *, has_terminal: bool = False
    ) -> None:
        self._studies = studies
        self.stale = {name: each for name, each in studies.items() if isinstance(each, Stale)}
        self._setting = setting
        self._has_terminal = has_terminal
        self._display: Display | None = None
        self.has_started = self.has_concluded = False

    @cached_property
    def setting(self) -> Setting:
        return self._setting()

    @cached_property
    def runs(self) -> dict[str, Run]:
        runs = {
            name: each if isinstance(each, Run) else self._new_run(each)
            for name, each in self._studies.items()
        }
        # Snakemake follows a search's chain of rounds by recursion.
        longest = max((sum(s.jobs.rounds for s in run.stages) for run in runs.values()), default=0)
        sys.setrecursionlimit(max(sys.getrecursionlimit(), 1000 + 20 * longest))
        return runs

    @cached_property
    def with_jobs(self) -> list[str]:
        """The studies that are Snakemake's to do. Any other stale one is done by `start`."""
        names: list[str] = []
        for name, run in self.runs.items():
            stale = self.stale.get(name)
            if self.setting.targets_all or (
                stale
                and (
                    not self.setting.answers_here
                    or not stale.is_stored
                    or set(run.compared) & set(names)
                    or _is_running(run)
                )
            ):
                names.append(name)
        return names

    def _new_run(self, stale: Stale) -> Run:
        token = f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"
        run = self._new_stage(stale, stale.study, stale.work, token)
        if stale.study.confirm is None:
            return run
        second = self._new_stage(
            stale, stale.study.confirm.second, stale.confirming, token + SECOND
        )
        return replace(run, second=second)

    def _new_stage(self, stale: Stale, study: "Study", work: "Estimate | None", token: str) -> Run:
        from dse.workflow.freshness import harness_version, model_version
        from dse.workflow.resources import asked_by
        from dse.workflow.sizing import Capacity, size_jobs

        setting = self.setting
        shortest = _SHORTEST_REMOTE if setting.is_remote else _SHORTEST_LOCAL
        capacity = Capacity(setting.slots, shortest, setting.is_remote)
        jobs = size_jobs(study, work, capacity) if work else Jobs()
        model = study.space.signature.model_name
        return Run(
            name=study.name,
            source=str(study.path),
            token=token,
            fingerprint=stale.mark,
            store=str(stale.store),
            compiled=f"{RESULTS}/.work/compiled/{model}/{model_version(study)}",
            is_search=study.search is not None,
            only_compares=study.only_compares,
            compared=[other.name for other in study.compare],
            resources=asked_by(study, jobs),
            jobs=jobs,
            harness=harness_version(),
        )

    def publish(self) -> None:
        """Once Snakemake holds its lock, and never in a dry run: clear away what is out of date."""
        from dse.workflow.owner import Owner

        for name, run in self.runs.items():
            outputs = run.outputs
            if stale := self.stale.get(name):
                for path in [*outputs.answers(), INDEX]:
                    path.unlink(missing_ok=True)
                _clear_work(run)
                save(run.folder / "unprepared.pickle", stale.work.unprepared if stale.work else {})
                for stage, study in zip(run.stages, stale.study.stages, strict=True):
                    save(stage.study_file, study)
            else:
                reused = read_json(outputs.basis)["results"]
                write_json(outputs.counts, {"evaluated": 0, "reused": reused, "failed": 0})
            Owner.claim(
                outputs.owner, is_remote=self.setting.is_remote, retries=self.setting.retries
            )
            if stale:
                run.publish()

    def start(self) -> None:
        from dse.workflow.display import Display
        from dse.workflow.steps import answer_here

        here = [self.runs[name] for name in self.stale if name not in self.with_jobs]
        self.publish()
        self.has_started = True
        self._display = Display(
            [self.runs[name] for name in self.stale], redraws=self._has_terminal
        )
        for run in here:
            answer_here(run)

    def conclude(self, *, went_well: bool) -> None:
        from dse.workflow.indexing import index
        from dse.workflow.status import sum_up

        if self._display:
            self._display.close()
        with suppress(OSError):  # the disk may be why the run has ended
            index()
        sum_up(list(self.runs.values()), self.stale, went_well=went_well)
        self.has_concluded = True
        gc.freeze()  # or else the interpreter's last collection looks at every object

    def unfinished(self) -> list[Run]:
        return [run for run in self.runs.values() if not run.outputs.report.exists()]

    def run_of(self, wildcards: Any) -> Run:
        run = self.runs.get(wildcards.study) if self.runs else Run.latest(wildcards.study)
        if run is None:
            raise ValueError(f"{wildcards.study} is not one of the studies: {', '.join(self.runs)}")
        return run.stage(wildcards.get("run", "")) or run

    def names(self) -> list[str]:
        return list(self._studies)

    def targets(self, _: object) -> list[str]:
        """A run's own markers too: under some rerun triggers, an old report would satisfy us."""
        runs = [self.runs[name] for name in self.with_jobs]
        return [
            path for run in runs for path in (str(run.outputs.report), *self._before_table(run))
        ]

    def compiled(self, wildcards: Any) -> str:
        return self.run_of(wildcards).compiled

    def before_round(self, wildcards: Any) -> list[str]:
        return self._before(self.run_of(wildcards), int(wildcards.round))

    def before_search(self, wildcards: Any) -> list[str]:
        run = self.run_of(wildcards)
        return self._before(run, run.jobs.rounds)

    def _before(self, run: Run, round_: int) -> list[str]:
        if run.confirms and round_ == 0:
            return _before_results(self.runs.get(run.name) or run.first)
        return _before_round(run, round_)

    def _compared(self, run: Run) -> list[str]:
        made = [name for name in run.compared if name in self.with_jobs or not self.runs]
        return [str(Outputs(name).parquet) for name in made]

    def _before_table(self, run: Run) -> list[str]:
        if run.only_compares:
            return [f"{run.folder}/compared"]
        return [marker for stage in run.stages for marker in _before_results(stage)]

    def before_collect(self, wildcards: Any) -> list[str]:
        return self._before_table(self.run_of(wildcards))

    def compared(self, wildcards: Any) -> list[str]:
        return self._compared(self.run_of(wildcards))

    def priority(self, wildcards: Any) -> int:
        """Studies finish in the order listed, so that the first report comes soon."""
        wanted = (wildcards.get("study"), wildcards.get("model"))
        for index, run in enumerate(self.runs.values()):
            models = [Path(stage.compiled).parent.name for stage in run.stages]
            if run.name == wanted[0] or wanted[1] in models:
                return len(self.runs) - index
        return 0

    def threads(self, wildcards: Any) -> int:
        """A timed point has the machine to itself. On a cluster, `resources` asks for the node."""
        run = self.run_of(wildcards)
        if run.jobs.exclusive and not self.setting.is_remote:
            return self.setting.cores
        return int(run.resources["evaluate"]["cores"])


def _is_running(run: Run) -> bool:
    """Whether another process is at work on the study. Snakemake's lock then says so."""
    from dse.workflow.owner import Owner

    owner = Owner.of(run.outputs.owner)
    return owner.pid != os.getpid() and bool(owner.is_alive()) and not run.outputs.report.exists()


def _clear_work(run: Run) -> None:
    """All goes but the report's kept pieces, and the last plan, which may spare some planning."""
    last = Run.latest(run.name)
    if (
        last
        and (last.compiled, last.store, last.harness) == (run.compiled, run.store, run.harness)
        and last.plan_file.exists()
    ):
        run.earlier.mkdir(parents=True)
        for path in (last.study_file, last.plan_file):
            with suppress(FileNotFoundError):
                path.rename(run.earlier / path.name)
    for path in run.outputs.work.glob("*"):
        if path.is_file():
            path.unlink(missing_ok=True)
        elif path not in (run.folder, run.outputs.kept):
            shutil.rmtree(path, ignore_errors=True)


def _before_results(run: Run) -> list[str]:
    return [f"{run.folder}/searched"] if run.is_search else _before_round(run, 1)


def _before_round(run: Run, number: int) -> list[str]:
    if number == 0:
        return [f"{run.folder}/prepared/{part}" for part in range(run.jobs.preparers)]
    evaluated = [f"{run.folder}/evaluated/{number - 1}-{part}" for part in range(run.jobs.shards)]
    return evaluated or [f"{run.folder}/shards/{number - 1}"]
