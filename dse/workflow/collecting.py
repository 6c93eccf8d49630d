"""The collect step: a study's tables, and the count of what its run did."""

from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from dse.analysis.comparison import side_by_side
from dse.analysis.confirmed import Confirmed, as_confirmed, confirmed_designs, side_by_side_with
from dse.analysis.derived import require, with_derived
from dse.analysis.designs import design_numbers, objective_values
from dse.atomic import replacing
from dse.report.spreadsheet import write_csv
from dse.run.calls import STORED
from dse.run.plan import Plan
from dse.run.table import arrow_of, read_table, result_table
from dse.search.keys import places
from dse.store.artefacts import Artefact
from dse.study.document import shown
from dse.study.study import Study
from dse.workflow.files import Outputs, Run, restore, write_json
from dse.workflow.freshness import record_basis
from dse.workflow.job import Job
from dse.workflow.roster import Roster


def _own_rows(every: pd.DataFrame, points: Roster, study: Study) -> pd.DataFrame:
    baselines = None if points.baseline is None else every.iloc[points.baseline]
    return with_derived(every.iloc[: points.own], study.question, baselines)


def every_row(job: Job, plan: Plan) -> pd.DataFrame:
    return result_table(plan, job.study.space, job.results, job.failures)


def points_table(job: Job, points: Roster, plan: Plan) -> pd.DataFrame:
    return _own_rows(every_row(job, plan), points, job.study)


def designs_of(study: Study, points: Roster) -> np.ndarray:
    """The number of each row's design."""
    return design_numbers(points.points.positions[: points.own, study.design_axes])


def compared_tables(study: Study) -> dict[str, pd.DataFrame]:
    return {
        other.name: as_confirmed(read_table(Outputs(other.name).parquet)) for other in study.compare
    }


def _count(job: Job, points: Roster, plan: Plan, every: pd.DataFrame) -> dict[str, int]:
    """Each row is evaluated, reused or failed; so is each baseline that is not a row."""
    first = np.asarray(pc.index_in(plan.keys, value_set=plan.keys)) == np.arange(len(every))
    counted = first | (np.arange(len(every)) < points.own)
    good = every["status"].isin(STORED).to_numpy()
    new = np.asarray(pc.is_in(plan.keys, value_set=pa.array(job.run.new_keys(), pa.string())))
    evaluated = int((counted & good & first & new).sum())
    return {
        "evaluated": evaluated,
        "reused": int((counted & good).sum()) - evaluated,
        "failed": int((counted & ~good).sum()),
    }


@dataclass
class _Tally:
    """What the stages of a run did, and what their results rest on."""

    counts: Counter[str] = field(default_factory=Counter)
    reasons: Counter[str] = field(default_factory=Counter)
    reads: dict[str, str | None] = field(default_factory=dict)
    parts: set[Path] = field(default_factory=set)
    is_prepared: bool = True

    def add(self, job: Job, points: Roster, plan: Plan, every: pd.DataFrame) -> None:
        self.counts.update(_count(job, points, plan, every))
        self.reasons.update(every["reason"][~every["status"].isin(STORED)])
        artefacts = [prepared for prepared in plan.preparations if isinstance(prepared, Artefact)]
        self.reads |= plan.files
        self.reads |= {path: digest for each in artefacts for path, digest in each.reads.items()}
        self.parts |= job.results.used
        # One that was refused lists no files, so nothing would show that they had changed.
        self.is_prepared &= len(artefacts) == len(plan.preparations) - 1


def _write_tables(run: Run, table: pd.DataFrame) -> None:
    run.check_current()
    write_csv(columns := arrow_of(table), run.outputs.csv)
    with replacing(run.outputs.parquet) as temporary:
        pq.write_table(columns, temporary)


def collect(run: Run) -> None:
    with Job(run, "collect", "making the table") as job:
        _collect(job)


def _collect(job: Job) -> None:
    run, study, outputs = job.run, job.study, job.run.outputs
    if study.only_compares:
        table = side_by_side(compared_tables(study), study.question)
        counts = {"evaluated": 0, "reused": len(table), "failed": 0}
        _write_tables(run, table)
        write_json(outputs.counts, counts)
        record_basis(run, {}, _stamps(study), counts, settled=True)
        return

    points, plan, trials = restore(run.table_file)
    every = every_row(job, plan)
    plan = replace(plan, parameters={})  # the table has them now
    table = _own_rows(every, points, study)
    objective_values(table, study.question, shown(study.path))  # refuses one that nothing reported
    if study.question.cheapest:
        require(table, study.question.cheapest, shown(study.path))
    if trials is not None:
        table["trial"] = trials
    tally = _Tally()
    tally.add(job, points, plan, every)
    if run.second:
        with Job(run.second, "collect") as second:
            table = _with_confirmed(second, table, points, tally)
    _write_tables(run, table)
    if study.question.across:
        designs = confirmed_designs(table, designs_of(study, points), study.question)
        write_csv(arrow_of(designs), outputs.designs)

    write_json(run.folder / "reasons.json", tally.reasons.most_common(3))
    write_json(outputs.counts, tally.counts)
    reads = tally.reads | {str(path): job.planner.digests.of(path) for path in study.input_files}
    settled = tally.is_prepared and not tally.counts["failed"]
    record_basis(run, reads, [*tally.parts, *_stamps(study)], tally.counts, settled)


def _with_confirmed(job: Job, table: pd.DataFrame, points: Roster, tally: _Tally) -> pd.DataFrame:
    theirs, plan, trials = restore(job.run.plan_file)
    confirmed = restore(job.run.confirmed_file) or Confirmed(table.iloc[:0], [], [])
    if theirs.own:
        tally.add(job, theirs, plan, every_row(job, plan))
    rows = places(theirs.points.positions[: theirs.own], points.points.positions[: points.own])
    return side_by_side_with(table, rows, confirmed, trials, job.study.space.signature.model_name)


def _stamps(study: Study) -> list[Path]:
    """Files that last only as long as the compared studies' present tables."""
    return [run.study_file for other in study.compare if (run := Run.latest(other.name))]
