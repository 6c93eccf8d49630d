"""What the jobs that prepare, plan and evaluate have in common."""

import os
import secrets
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow.compute as pc

from dse.atomic import write_text
from dse.run.calls import Result, Values
from dse.run.evaluate import Recorder, evaluate_shard
from dse.run.plan import Plan, Planner
from dse.run.reread import reread
from dse.run.shards import Shard, divide, missing_rows
from dse.run.worker import Worker
from dse.store.artefacts import Artefact
from dse.store.results import Results
from dse.store.versions import Version
from dse.study.study import Study
from dse.workflow.files import Run, Stopped, restore, save
from dse.workflow.matching import vetting
from dse.workflow.owner import Owner
from dse.workflow.progress import Note

_MORE_MEMORY = "a point seems to have run out of memory, so this job ends, to be retried with more"


class Job:
    """`name` tells it from the run's other jobs, and `doing` is for the user."""

    def __init__(self, run: Run, name: str, doing: str = "") -> None:
        self.name, self.doing = name, doing
        self.note = Note(run, name)
        self.note.update(doing=doing)
        self.run = run
        self.study: Study = restore(run.study_file)
        signature, store = self.study.space.signature, Path(run.store)
        self.version = Version.of(signature.model_name)
        self.results = Results(store, signature.model_name, self.version.code)
        self.failures = Results(run.failures, signature.model_name)
        self.owner = Owner.of(run.outputs.owner)
        self.worker = Worker(signature, store, self.study.limits)
        self.worker.tick = self.tick
        self.planner = Planner(self.study.space, store, self.prepare)
        self._will_retry = int(os.environ.get("DSE_ATTEMPT", sys.maxsize)) <= self.owner.retries

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.worker.__exit__(*error)
        self.note.update(doing="", at_once=True)

    def tick(self) -> None:
        self._check_wanted()
        self.note.update(doing=self.worker.doing or self.doing)

    def _check_wanted(self) -> None:
        """On a cluster a job goes on without its Snakemake, since its results are stored anyway."""
        self.run.check_current()
        if not self.owner.is_remote and self.owner.is_alive() is False:
            raise Stopped("Snakemake has gone, so this job stops; its finished points are stored")

    def prepare(self, name: str, values: Values) -> Artefact | Result:
        """A preparation that fails does so once in a run, since it may have taken long to."""
        note = self.run.folder / "refused" / name
        prepared: Artefact | Result = (
            restore(note) if note.exists() else self.worker.prepare(values)
        )
        if isinstance(prepared, Result):
            if prepared.wants_memory and self._will_retry:
                raise Stopped(_MORE_MEMORY)
            save(note, prepared)
        return prepared

    def _missing(self, plan: Plan) -> np.ndarray:
        if not self.version.follows_code:
            reread(plan, self.planner, self.worker, self.results)
        rows = missing_rows(plan, self.results)
        return np.compress(~self.failures.holds(plan.keys.take(rows)), rows)

    def has_run(self, plan: Plan) -> np.ndarray:
        """Which rows have a result, have failed in this run, or will never reach the model."""
        return ~np.asarray(pc.is_in(plan.keys, value_set=plan.keys.take(self._missing(plan))))

    def to_do(self, plan: Plan) -> np.ndarray:
        """The rows to evaluate. They are noted, for the count of what this run did."""
        if len(rows := self._missing(plan)):
            note = self.run.folder / "new" / secrets.token_hex(8)
            write_text(note, "\n".join(plan.keys.take(rows).to_pylist()))
        return rows

    def hand_out(self, round_: int, plan: Plan, rows: np.ndarray) -> None:
        for part, shard in enumerate(divide(plan, rows, self.run.jobs.shards)):
            if shard:
                save(self.run.shard_file(round_, part), shard)

    def evaluate(self, shard: Shard, on_progress: Callable[[int], None]) -> float:
        """Gives the time that the points took."""
        self.version.record(Path(self.run.store))
        stores, vet = (self.results, self.failures), vetting(self.run)
        with Recorder(*stores, self.version, self._will_retry, vet) as recorder:

            def tick() -> None:
                on_progress(recorder.count)
                self.tick()

            started = time.monotonic() - self.worker.starting_seconds
            evaluate_shard(shard, self.study.space, self.worker, recorder, tick)
            on_progress(recorder.count)
        if recorder.deferred:
            raise Stopped(_MORE_MEMORY)
        return time.monotonic() - self.worker.starting_seconds - started

    def complete(self, plan: Plan) -> None:
        """Evaluate here whatever it lacks."""
        if len(rows := self.to_do(plan)):
            self.evaluate(divide(plan, rows, 1)[0], lambda _: None)


def begin_counting(run: Run) -> None:
    """Snakemake's --forceall repeats a finished run in the same folder."""
    for name in ("new", "progress", "claims"):
        shutil.rmtree(run.folder / name, ignore_errors=True)
