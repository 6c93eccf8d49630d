"""How many jobs a study gets, judged from a sample of its points before anything runs.

Snakemake then knows every job from the start, so a dry run lists them. The sample only sizes the
work: the plan step divides what is really missing among those jobs.
"""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from dse.hashing import hash_text
from dse.run.calls import Values
from dse.run.plan import NOT_PREPARED, Plan, Planner
from dse.run.shards import count_jobs, missing_rows
from dse.search.course import Course
from dse.store.results import Results
from dse.study.space import Points
from dse.study.study import Study
from dse.workflow.files import Jobs, Outputs
from dse.workflow.roster import sampled_points

_SAMPLE = 2048
_SEARCH_SAMPLE = 256


@dataclass(frozen=True)
class Capacity:
    """Where jobs will run."""

    slots: int  # how many at once
    shortest: float  # a job with less work than this is mostly start-up
    is_remote: bool  # each job may have a machine to itself


@dataclass(frozen=True)
class Estimate:
    missing: float  # points
    seconds_each: float
    exact: bool  # the sample was the whole study
    exclusive: bool
    unprepared: dict[str, Values]
    is_stored: bool  # all of it, as far as can be told
    rounds: int = 0  # that a search has yet to run


def _lacking(plan: Plan, results: Results) -> np.ndarray:
    waiting = [row for row, result in plan.settled.items() if result == NOT_PREPARED]
    return np.concatenate([missing_rows(plan, results), waiting]).astype(int)


def estimate(study: Study, store: Path) -> Estimate:
    points, scale = sampled_points(study, _SEARCH_SAMPLE if study.search else _SAMPLE)
    planner = Planner(study.space, store)
    plan = planner.plan(points)
    results = Results(store, study.space.signature.model_name)
    rows = _lacking(plan, results)
    seconds = float(plan.seconds[rows if len(rows) else slice(None)].mean()) if len(points) else 1.0
    # Points that have run correct the guess, but only upwards: a program may wait without the CPU.
    measured = np.asarray(results.lookup(plan.keys, ["key", "cpu_seconds"])["cpu_seconds"], float)
    known = np.isfinite(measured)
    if known.sum() >= 3 and plan.seconds[known].sum() > 0:
        seconds *= float(max(1, measured[known].sum() / plan.seconds[known].sum()))
    rounds = _rounds_left(study, store, results) if study.search else 0
    is_stored, missing = not (rounds if study.search else len(rows)), len(rows) * scale
    return Estimate(
        missing, seconds, scale == 1, plan.exclusive, planner.unprepared, is_stored, rounds
    )


def course_of(study: Study) -> Course:
    outputs = Outputs(study.name)
    return Course(study, outputs.confirm if study.confirms else outputs.search)


def confirm_premise(study: Study) -> str:
    """A digest of what the study says about its quick results, and about which of them matter."""
    assert study.confirm is not None
    question, space = study.question, study.space
    derive = {
        name: own
        for name, own in question.derive.items()
        if name in question.behind(question.judged)
    }
    expressions = [
        *derive.values(),
        *question.constraints,
        *space.compute.values(),
        *study.confirm.metrics.values(),
    ]
    fixed = {name: space.settings.label(value) for name, value in space.fixed.items()}
    parts = [fixed, study.search, question.across, question.baseline, [e.text for e in expressions]]
    return hash_text(repr(parts))


def estimate_confirming(study: Study, store: Path, quick: Estimate) -> Estimate:
    """Its saved rounds count only if the quick results that led to them seem unchanged."""
    assert study.confirm is not None
    work, premise = estimate(study.confirm.second, store), Outputs(study.name).premise
    work = replace(work, unprepared={})  # its first plan step prepares, once the quick run is over
    if quick.is_stored and premise.exists() and premise.read_text() == confirm_premise(study):
        return work
    return replace(work, is_stored=False, rounds=len(course_of(study.confirm.second).sizes))


def points_tried(study: Study) -> Points:
    """Those of the rounds that a search has behind it."""
    rounds = course_of(study).progress().rounds()
    none = np.empty((0, len(study.design_axes)))
    return study.points_of(np.concatenate([none, *(each.designs for each in rounds)]))


def _rounds_left(study: Study, store: Path, results: Results) -> int:
    """A saved round is to come again if the store lacks one of its points, or an earlier one's."""
    course, tried = course_of(study), points_tried(study)
    rounds = course.progress().rounds()
    rows = np.unique(np.linspace(0, len(tried) - 1, min(len(tried), _SAMPLE)).astype(int))
    plan = Planner(study.space, store).plan(tried.take(rows))
    if len(lacking := _lacking(plan, results)):
        ends = np.cumsum([len(each.designs) * study.suite_size for each in rounds])
        rounds = rounds[: np.searchsorted(ends, rows[lacking.min()], side="right")]
    return course.rounds_left(rounds)


def cores_for(study: Study) -> int:
    """How many one point takes."""
    asked = [study.resources.get(step) for step in ("evaluate", "search")]
    return max((each.cores or 1 for each in asked if each), default=1)


def size_jobs(study: Study, work: Estimate, capacity: Capacity) -> Jobs:
    slots, shortest = capacity.slots, capacity.shortest
    if not capacity.is_remote:
        slots = 1 if work.exclusive else max(1, slots // cores_for(study))
    preparers = min(len(work.unprepared), capacity.slots)
    if study.search is None:
        shards = count_jobs(work.missing, work.missing * work.seconds_each, slots, shortest)
        shards = max(shards, 0 if work.exact else 1)
        seconds = work.missing * work.seconds_each / max(shards, 1)
        return Jobs(preparers, 1, shards, work.exclusive, shortest, seconds)

    suite = study.suite_size
    budget = min(study.search.budget, study.space.size / suite)
    if work.is_stored or len(work.unprepared) > suite * max(1, budget / 8):
        preparers = 0  # the search would never visit most of them
    batch = min(study.search.batch, budget) * suite
    shards = count_jobs(batch, batch * work.seconds_each, slots, shortest)
    if shards == 1:
        return Jobs(preparers, 0, 0, work.exclusive, shortest, budget * suite * work.seconds_each)
    rounds = min(work.rounds, math.ceil(budget / study.search.batch))
    if study.search.asynchronous and rounds:
        shards = min(shards, slots, study.search.batch)
        seconds = rounds * batch * work.seconds_each / shards
        return Jobs(preparers, 1, shards, work.exclusive, shortest, seconds, in_relay=True)
    seconds = batch * work.seconds_each / shards
    return Jobs(preparers, rounds, shards, work.exclusive, shortest, seconds)
