"""`dse status`: how far each study has come, read from its files, also during a run."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from dse.analysis.wording import counted, shorten
from dse.store.results import Results
from dse.study.study import Study
from dse.workflow.files import Run, read_json, restore
from dse.workflow.freshness import is_out_of_date
from dse.workflow.owner import Owner
from dse.workflow.progress import duration
from dse.workflow.project import runs_here
from dse.workflow.sizing import course_of

_MAX_REASONS = 5


def _reasons(reasons: Sequence[tuple[str, int]]) -> Iterator[str]:
    for reason, count in reasons[:_MAX_REASONS]:
        yield f"  {count:,} failed: {shorten(' | '.join(reason.splitlines()), 300)}"


def _finished(run: Run) -> Iterator[str]:
    counts = read_json(run.outputs.counts)
    tally = ", ".join(f"{count:,} {kind}" for kind, count in counts.items())
    state = "finished, but out of date" if is_out_of_date(run) else "finished"
    yield f"{run.name}: {state}; {tally} -> {run.outputs.report}"
    yield from _reasons(read_json(run.folder / "reasons.json") or [])


def _unfinished(run: Run) -> Iterator[str]:
    is_confirming = run.second is not None and (run.second.folder / "progress").exists()
    run = run.stages[-1] if is_confirming else run
    owner, study = Owner.of(run.outputs.owner), restore(run.study_file)
    assert isinstance(study, Study)
    alive, model = owner.is_alive(), study.space.signature.model_name
    state = {True: "running", False: "stopped", None: f"started on {owner.host}"}[alive]
    keys = pa.array(list(dict.fromkeys(run.new_keys())), pa.string())
    done = int(Results(Path(run.store), model).holds(keys).sum())
    failures = Results(run.failures, model).lookup(keys)["reason"].drop_null().to_pylist()
    work = f"{done:,} of {counted(len(keys), 'new point')} done, {len(failures):,} failed"
    elapsed = time.time() - run.study_file.stat().st_mtime
    if study.search:
        rounds = len((course := course_of(study)).sizes)
        work = f"{rounds - course.rounds_left()} of {counted(rounds, 'round')}; {work}"
        work = f"confirming, {work}" if is_confirming else work
    elif not run.plan_file.exists():
        work = "not planned yet"
    elif alive is not False and 0 < (ended := done + len(failures)) < len(keys):
        work += f", about {duration(elapsed * (len(keys) - ended) / ended)} to go"
    advice = "; run it again to go on" if alive is False else ""
    yield f"{run.name}: {state}, begun {duration(elapsed)} ago; {work}{advice}"
    yield from _reasons(Counter(failures).most_common())


def main(studies: Sequence[str]) -> int:
    runs = runs_here(studies)
    if not runs:
        print("No study has been run in this folder.")
    for run in runs:
        is_done = run.outputs.report.exists() and run.outputs.counts.exists()
        print(*(_finished if is_done else _unfinished)(run), sep="\n")
    return 0
