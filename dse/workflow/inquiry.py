"""What a search needs of a job: its designs' points, their verdicts, and a place for its end."""

from collections.abc import Sequence

import numpy as np

from dse.run.plan import Plan
from dse.run.stored import stored_designs
from dse.search.chooser import Chooser
from dse.search.journal import write_journal
from dse.search.judging import designs_in, verdicts_of
from dse.search.progress import Round
from dse.search.verdicts import Verdicts
from dse.workflow.collecting import points_table
from dse.workflow.files import save
from dse.workflow.job import Job
from dse.workflow.roster import Roster, roster
from dse.workflow.sizing import course_of


class Inquiry:
    def __init__(self, job: Job, chooser: Chooser) -> None:
        self.job, self.study, self.chooser = job, job.study, chooser
        self.course = course_of(job.study)

    def begun(self) -> None:
        """The saved rounds are now this inquiry's own."""

    def stored(self) -> np.ndarray:
        return stored_designs(self.study, self.job.planner, self.job.results)

    def planned(self, designs: np.ndarray) -> tuple[Roster, Plan]:
        points = roster(self.study, self.study.points_of(designs))
        return points, self.job.planner.plan(points.points)

    def have_results(self, designs: np.ndarray) -> np.ndarray:
        """Which designs have nothing left to run, their baselines included."""
        points, plan = self.planned(designs)
        is_done = self.job.has_run(plan)
        own = is_done[: points.own] & (points.baseline is None or is_done[points.baseline])
        return np.asarray(own.reshape(len(designs), -1).all(axis=1))

    def verdicts(self, designs: np.ndarray, points: Roster, plan: Plan) -> Verdicts:
        return verdicts_of(self.study, designs_in(self.study, points_table(self.job, points, plan)))

    def write_up(
        self, rounds: Sequence[Round], designs: np.ndarray, points: Roster, plan: Plan
    ) -> None:
        verdicts = self.verdicts(designs, points, plan)
        write_journal(self.study, designs, verdicts, self.job.run.outputs.journal)

    def finish(self, rounds: Sequence[Round]) -> None:
        designs = np.concatenate([each.designs for each in rounds])
        points, plan = self.planned(designs)
        self.write_up(rounds, designs, points, plan)
        self.job.note.update(done=len(designs), total=len(designs))
        trials = np.arange(len(designs)).repeat(self.study.suite_size)
        save(self.job.run.plan_file, (points, plan, trials))
