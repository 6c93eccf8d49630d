"""`dse check`: is a study right, how much is there to run, and why?"""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from dse.analysis.wording import counted, listed
from dse.run.plan import NOT_PREPARED, Planner
from dse.run.reasons import Reasons
from dse.store.results import Results
from dse.study.document import shown
from dse.study.load import load_study
from dse.study.space import Points
from dse.study.study import Study
from dse.workflow.files import Outputs, read_json
from dse.workflow.progress import duration
from dse.workflow.project import Project, named_study
from dse.workflow.roster import roster
from dse.workflow.sizing import estimate, points_tried

_SAMPLE = 5000


def _why(study: Study, planner: Planner, points: Points) -> str:
    """A line for each reason to run these points again, judged from a sample if they are many."""
    chosen = np.unique(np.linspace(0, len(points) - 1, min(len(points), _SAMPLE)).astype(int))
    built = map(study.space.signature.build, study.space.values(points.take(chosen)))
    earlier = (read_json(Outputs(study.name).basis) or {}).get("reads", {})
    reasons = Reasons(planner, earlier).of(built) if len(points) else Counter()
    about = "about " if len(chosen) < len(points) else ""
    return "".join(
        f"\n  {about}{counted(round(count * len(points) / len(chosen)), 'point')} "
        f"ran before, and must again: {reason}"
        for reason, count in reasons.most_common()
    )


def _sweep(study: Study, store: Path) -> str:
    points = roster(study, study.space.grid())
    planner = Planner(study.space, store)
    plan = planner.plan(points.points)
    stored = Results(store, study.space.signature.model_name).holds(plan.keys)
    invalid = [row for row, result in plan.settled.items() if result != NOT_PREPARED]
    to_run = ~stored
    to_run[invalid] = False
    own = slice(points.own)
    text = counted(points.own, "point")
    text += f", {stored[own].sum():,} stored, {to_run[own].sum():,} to run"
    if excluded := int(study.space.size) - points.own:
        text += f" (where leaves out {excluded:,} more)"
    if outside := sum(row < points.own for row in invalid):
        text += f"; {outside:,} have a value out of range, and will be infeasible"
    if planner.unprepared:
        text += f"; {counted(len(planner.unprepared), 'input')} to prepare first"
    elif to_run.any():
        text += f"; about {duration(float(plan.seconds[to_run].sum()))} of CPU time"
    return text + _why(study, planner, points.points.take(to_run))


def _search(study: Study, store: Path) -> str:
    assert study.search is not None
    size = study.design_count()
    space = f"a space of {size:,.0f}" if np.isfinite(size) else "a continuous space"
    each = estimate(study, store).seconds_each
    planner, tried = Planner(study.space, store), points_tried(study)
    plan = planner.plan(tried)
    lacking = ~Results(store, study.space.signature.model_name).holds(plan.keys)
    lacking[[row for row, result in plan.settled.items() if result != NOT_PREPARED]] = False
    return (
        f"a search of up to {counted(study.search.budget, 'design')} in {space}, "
        f"at about {each:.2g} s a point; the store answers any that it holds"
    ) + _why(study, planner, tried.take(lacking))


def _confirming(study: Study, store: Path) -> str:
    assert study.confirm is not None
    second, unheard = study.confirm.second, study.confirm.unheard
    assert second.search is not None
    model, each = second.space.signature.model_name, estimate(second, store).seconds_each
    text = f"\n  {model} then confirms up to {counted(second.search.budget, 'design')}"
    text += " and their baselines" * bool(second.question.baseline)
    text += f", at about {each:.2g} s a point"
    return text + (f"; it is not given {listed(unheard)}" if unheard else "")


def main(studies: Sequence[str]) -> int:
    store = Project.here().store
    for path in map(named_study, studies):
        study = load_study(path)
        if study.only_compares:
            work = f"compares {listed([other.name for other in study.compare])}"
        else:
            work = _search(study, store) if study.search else _sweep(study, store)
            work += _confirming(study, store) if study.confirm else ""
        print(f"{shown(study.path)} is valid: {work}")
    return 0
