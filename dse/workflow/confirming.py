"""The inquiry of a study's second model, which has a job of the quick model beside it."""

import json
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from dse.analysis.confirmed import Confirmed, overlaid
from dse.analysis.derived import is_number, is_ok
from dse.analysis.designs import design_table
from dse.atomic import write_text
from dse.run.plan import Plan, Planner
from dse.search.chooser import scouts_of
from dse.search.confirming import Confirming, Estimates, shortlist
from dse.search.judging import designs_in, verdicts_of
from dse.search.progress import Round
from dse.search.verdicts import Verdicts
from dse.study.study import Study
from dse.workflow.collecting import designs_of, every_row, points_table
from dse.workflow.files import restore, save
from dse.workflow.inquiry import Inquiry
from dse.workflow.job import Job
from dse.workflow.matching import matched, note_results
from dse.workflow.roster import Roster, roster
from dse.workflow.sizing import confirm_premise


def _estimates(study: Study, designs: np.ndarray, table: pd.DataFrame) -> Estimates:
    results = [name for name in table.attrs["metrics"] if is_number(table[name])]
    return Estimates(designs.astype(float), verdicts_of(study, table), table[results])


class SecondOpinion(Inquiry):
    def __init__(self, job: Job, quick: Job) -> None:
        self._quick = quick
        if not (kept := job.run.folder / "estimates.pickle").exists():
            save(kept, self._first_estimates(job))
        self._estimates: Estimates = restore(kept)
        scout = self._scout if quick.study.search else None
        super().__init__(job, Confirming(job.study, self._estimates, scout))

    def begun(self) -> None:
        write_text(self.job.run.outputs.premise, confirm_premise(self._quick.study))

    def _first_estimates(self, job: Job) -> Estimates:
        study = self._quick.study
        points, plan, _ = restore(self._quick.run.plan_file)
        table, design = points_table(self._quick, points, plan), designs_of(study, points)
        note_results(job.run, table.attrs["metrics"])
        if is_ok(table).any():
            matched(job.run, None)  # a quick model may have shown its names only now
        first = np.unique(design, return_index=True)[1]
        designs = points.points.positions[first][:, study.design_axes]
        every = _estimates(study, designs, design_table(table, design, study.question))
        return every if study.search else shortlist(study, every)

    def _quickly(self, study: Study, designs: np.ndarray) -> tuple[Roster, Plan]:
        points = roster(study, study.points_of(designs))
        self._quick.complete(plan := self._quick.planner.plan(points.points))
        return points, plan

    def _scout(self, designs: np.ndarray) -> Estimates:
        study = self._quick.study
        table = points_table(self._quick, *self._quickly(study, designs))
        return _estimates(study, designs, designs_in(study, table))

    def stored(self) -> np.ndarray:
        designs = shortlist(self.study, self._estimates).designs
        plan = Planner(self.study.space, self.job.planner.store).plan(self.study.points_of(designs))
        held = self.job.results.holds(plan.keys).reshape(len(designs), self.study.suite_size)
        return np.asarray(designs[held.all(axis=1)][: Confirming.MOST_STORED])

    def planned(self, designs: np.ndarray) -> tuple[Roster, Plan]:
        """A stored result that lacks a metric is refused again, and costs no other run."""
        points, plan = super().planned(designs)
        stored = self.job.results.lookup(plan.keys).to_pylist()
        if first := next((row for row in stored if row["status"] == "ok"), None):
            matched(self.job.run, list(json.loads(first["metrics"])))
        return points, plan

    def _confirmed(self, designs: np.ndarray, points: Roster, plan: Plan) -> Confirmed:
        study, question = self._quick.study, self.study.question
        quick = every_row(self._quick, self._quickly(replace(study, question=question), designs)[1])
        slow = every_row(self.job, plan)
        metrics = matched(self.job.run, slow.attrs["metrics"] if is_ok(slow).any() else None)
        table = overlaid(quick, slow, metrics, question, points.baseline)
        names = study.question.following(metrics)
        return Confirmed(table, names, [name for name in names if name not in table])

    def verdicts(self, designs: np.ndarray, points: Roster, plan: Plan) -> Verdicts:
        table = self._confirmed(designs, points, plan).table
        return verdicts_of(self.study, designs_in(self.study, table))

    def write_up(
        self, rounds: Sequence[Round], designs: np.ndarray, points: Roster, plan: Plan
    ) -> None:
        run, study = self.job.run, self._quick.study
        save(run.confirmed_file, self._confirmed(designs, points, plan) if len(designs) else None)
        if study.search:
            every = np.concatenate([self._estimates.designs, scouts_of(list(rounds))])
            trials = np.arange(len(every)).repeat(study.suite_size)
            save(run.first.table_file, (*self._quickly(study, every), trials))
