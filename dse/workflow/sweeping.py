"""The prepare, plan and evaluate steps."""

import shutil
from contextlib import suppress

from dse.errors import InputError
from dse.run.plan import Plan
from dse.study.space import Points
from dse.workflow.files import Run, restore, save, write_json
from dse.workflow.job import Job, begin_counting
from dse.workflow.roster import roster


def prepare(run: Run, part: int) -> None:
    """Those that the sizing sample showed. The plan step prepares any that it missed."""
    share = list(restore(run.folder / "unprepared.pickle").items())[part :: run.jobs.preparers]
    with Job(run, f"prepare-{part}") as job:
        for name, values in share:
            job.prepare(name, values)


def _plan_sweep(job: Job, points: Points) -> Plan:
    from dse.run import replan  # it brings pandas, which evaluate jobs do without

    def progress(done: int) -> None:
        job.doing = f"planning: {done:,} of {len(points):,} points"
        job.tick()

    run = job.run
    study, plan = (run.earlier / path.name for path in (run.study_file, run.plan_file))
    try:
        if len(points) >= replan.LARGE and study.exists() and plan.exists():
            with suppress(InputError):  # the earlier study's files may have gone
                space = restore(study).space
                return replan.replan(job.planner, points, space, restore(plan)[1], progress)
        return job.planner.plan(points, progress)
    finally:
        shutil.rmtree(run.earlier, ignore_errors=True)


def plan(run: Run, round_: int) -> None:
    if round_ == 0:
        begin_counting(run)
        run.plan_file.unlink(missing_ok=True)
    with Job(run, f"plan-{round_}", "" if run.is_search else "planning") as job:
        if run.is_search:
            from dse.workflow.searching import propose

            propose(job, round_)
            return
        points = roster(job.study, job.study.space.grid())
        planned = _plan_sweep(job, points.points)
        save(run.plan_file, (points, planned, None))
        job.hand_out(round_, planned, rows := job.to_do(planned))
        job.note.update(total=len(rows))


def evaluate(run: Run, round_: int, part: int) -> None:
    with Job(run, f"evaluate-{round_}-{part}") as job:
        if run.jobs.in_relay:
            from dse.workflow.searching import take_turns

            take_turns(job, str(part))
            return
        shard = restore(run.shard_file(round_, part))
        # A search's progress is in designs, which its plan step counts.
        seconds = job.evaluate(shard, lambda done: job.note.update(done=done * (not run.is_search)))
        write_json(run.pace_folder(round_) / f"{part}.json", seconds)
