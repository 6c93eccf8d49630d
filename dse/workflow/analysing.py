"""All that a report says, worked out from its study's table."""

import json
import sys
import traceback
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from dse.analysis import findings
from dse.analysis.agreement import Confirmation
from dse.analysis.compared import comparison_finding
from dse.analysis.comparison import side_by_side
from dse.analysis.confirmed import as_confirmed, tried_rows
from dse.analysis.derived import is_ok, numbers, rows_of
from dse.analysis.front import front_of
from dse.analysis.outcome import Analysis, CloseUp, Listed
from dse.analysis.regression import wanted
from dse.analysis.steps import steps_from
from dse.analysis.tables import Tables, tables_of, vocabulary_of
from dse.analysis.wording import Vocabulary
from dse.models import Model
from dse.models.detail import Detail, Finding
from dse.run.plan import Plan
from dse.run.table import read_table
from dse.run.worker import Interrupted
from dse.store.kept import keep
from dse.study.command_line import eval_line
from dse.study.document import shown
from dse.study.study import Study
from dse.workflow.collecting import compared_tables, designs_of
from dse.workflow.files import Run, read_json, restore
from dse.workflow.job import Job

_LISTED_CELLS = 20_000  # the size of the page's table
_LISTED_ROWS = 1000
_MAX_CLOSE_UPS = 24


def read_tables(run: Run, study: Study) -> tuple[Tables, Plan | None]:
    """The study's finished table, and the plan that it came from."""
    if study.only_compares:
        points = read_table(run.outputs.parquet)
        return tables_of(study, points, np.arange(len(points))), None
    roster, plan, _ = restore(run.table_file)
    plan = replace(plan, parameters={})  # the table has them
    points = read_table(run.outputs.parquet)
    return tables_of(study, points, designs_of(study, roster)), plan


def _listed_rows(tables: Tables, table: pd.DataFrame, design: np.ndarray, most: int) -> np.ndarray:
    """All rows if they fit; or else those that could be chosen, some that failed, and a sample."""
    varying = sum(table[name].head(5000).nunique() > 1 for name in table)
    limit = int(np.clip(_LISTED_CELLS // (varying + 4), 100, most))
    if len(table) <= limit:
        return np.arange(len(table))
    random, costs = np.random.default_rng(0), tables.costs
    if tables.cheapest and costs.shape[1] == 1:  # the best for each budget
        costs = np.column_stack([costs, numbers(tables.designs[tables.cheapest])])

    def rows_in(designs: np.ndarray, share: float) -> np.ndarray:
        return random.permutation(np.flatnonzero(np.isin(design, designs)))[: int(limit * share)]

    tried = tables.design[tried_rows(tables.points)] if "confirmed" in tables.points.attrs else []
    groups = [
        np.flatnonzero((design == tables.best) | (design == tables.anchor)),
        rows_in(np.array(tried), 0.5),
        rows_in(np.union1d(tables.front, front_of(costs, tables.eligible)), 0.5),
        rows_in(np.argsort(tables.costs[:, :1].ravel())[:20], 0.1),
        np.flatnonzero(table["status"].isin(["failed", "timeout"]))[: limit // 10],
        random.choice(len(table), limit, replace=False),
    ]
    return np.sort(pd.unique(np.concatenate(groups))[:limit])


def _listed(tables: Tables) -> Listed:
    points = _listed_rows(tables, tables.points, tables.design, _LISTED_ROWS)
    if tables.designs is tables.points:
        return Listed(points, points)
    count = len(tables.designs)
    most = max(100, _LISTED_ROWS * count // len(tables.points))  # each has its suite's commands
    return Listed(points, _listed_rows(tables, tables.designs, np.arange(count), most))


def _chosen_rows(study: Study, tables: Tables) -> list[int]:
    """For each entry of `details`, the best point that has its values."""
    points, label = tables.points, study.space.settings.label
    rank = np.zeros(len(points))
    if tables.best is not None:
        rank = np.where(tables.design == tables.best, -np.inf, tables.costs[tables.design, 0])
    rows = []
    for wanted_values in [{}] if study.question.details is None else study.question.details:
        matches = is_ok(points).copy()
        for name, value in wanted_values.items():
            text = label(value)
            text = json.dumps(text, ensure_ascii=False) if isinstance(text, list) else text
            matches &= (
                (points[name] == text).fillna(False).to_numpy(bool) if name in points else False
            )
        if matches.any():
            rows.append(int(np.flatnonzero(matches)[np.argsort(rank[matches], kind="stable")[0]]))
        elif wanted_values:
            text = f"no point with a result has the details' values {wanted_values}"
            print(f"dse: {text}", file=sys.stderr)
    return list(dict.fromkeys(rows))[:_MAX_CLOSE_UPS]


def _close_ups(job: Job, tables: Tables, plan: Plan, vocabulary: Vocabulary) -> Iterator[CloseUp]:
    space = job.study.space
    if type(space.signature.model).detail is Model.detail:
        return
    wanted_rows = _chosen_rows(job.study, tables)
    own = [row for row in wanted_rows if tables.design[row] == tables.best]
    if wanted_rows and not own:
        own = np.flatnonzero(tables.design == tables.best).tolist()
    for row in dict.fromkeys([*own[:1], *wanted_rows]):
        point = plan.points.take(slice(row, row + 1))
        metrics = json.loads(job.results.lookup(plan.keys[row : row + 1])["metrics"][0].as_py())
        asked = (next(space.values(point)), metrics, plan.artefact(row))
        inputs = (asked, job.planner.digests.canonical(asked[0]), job.run.compiled)
        try:
            details = keep(inputs, partial(job.worker.detail, *asked))
        except Interrupted as error:
            details = [Finding("No detail", f"The model could not give it: {error}")]
        names = [*tables.suite, *tables.axes]
        label = vocabulary.setting({name: tables.points[name].iloc[row] for name in names}, names)
        details = [item for item in details if item.is_breakdown or row in wanted_rows]
        if details:
            yield CloseUp(label, eval_line(space, next(point.rows())), details, row in own[:1])


def _summary(study: Study, points: pd.DataFrame) -> list[Detail]:
    model = study.space.signature.model
    if study.only_compares or type(model).summarise is Model.summarise or not is_ok(points).any():
        return []
    try:
        return list(model.summarise(rows_of(points, is_ok(points)).reset_index(drop=True)))
    except Exception as error:  # a model's mistake must not cost the user the report
        traceback.print_exception(error, file=sys.stderr)
        return [Finding("No summary", f"The model's own summary failed: {error!r}")]


def _confirming_commands(run: Run, study: Study) -> list[str]:
    if run.second is None or study.confirm is None:
        return []
    space, points = study.confirm.second.space, restore(run.second.plan_file)[0].points
    return [eval_line(space, own) for own in points.rows()]


def analyse(job: Job) -> Analysis:
    run, study = job.run, job.study
    tables, plan = read_tables(run, study)
    points = tables.points
    compared = points if study.only_compares else None
    if study.compare and compared is None:
        compared = side_by_side(
            {study.name: as_confirmed(points)} | compared_tables(study), study.question
        )
    vocabulary = vocabulary_of(study, [*points, *(() if compared is None else compared)])
    confirmation = Confirmation.of(study, tables, vocabulary) if study.confirm else None
    tables = confirmation.whole if confirmation else tables

    fits = [] if study.only_compares else wanted.regressions(tables, study.question, vocabulary)
    regressions = [each for each in fits if not isinstance(each, str)]
    summary = _summary(study, points)
    steps = steps_from(study, tables)
    found, reasons = findings.findings(study, tables, regressions, steps, vocabulary, confirmation)
    if compared is not None:
        found[1:1] = comparison_finding(study, compared, vocabulary)
    found = findings.with_models_own(study.question, found, summary)

    listed = _listed(tables)
    rows = np.union1d(listed.points, np.flatnonzero(np.isin(tables.design, listed.designs)))
    commands = dict.fromkeys(rows.tolist(), "")
    if plan is not None:
        lines = (eval_line(study.space, own) for own in plan.points.take(rows).rows())
        commands = dict(zip(commands, lines, strict=True))
    files = read_json(run.outputs.basis)["reads"]
    return Analysis(
        tables=tables,
        vocabulary=vocabulary,
        findings=found,
        reasons=reasons,
        steps=steps,
        regressions=regressions,
        not_fitted=[each for each in fits if isinstance(each, str)],
        summary=[item for item in summary if not isinstance(item, Finding)],
        close_ups=list(_close_ups(job, tables, plan, vocabulary)) if plan else [],
        compared=compared,
        listed=listed,
        commands=commands,
        inputs={shown(Path(path)): digest for path, digest in files.items() if digest},
        confirmation=confirmation,
        confirming_commands=_confirming_commands(run, study),
    )
