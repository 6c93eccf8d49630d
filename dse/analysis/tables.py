"""A study's table, seen as designs: what varies, what is judged, and which are best."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from dse.analysis.comparison import STUDY
from dse.analysis.derived import is_number, is_ok, numbers
from dse.analysis.designs import design_table, is_acceptable, objective_values
from dse.analysis.labels import labels_of
from dse.analysis.recommendation import bound_reasons, choose, cost_column
from dse.analysis.wording import Vocabulary
from dse.models import Bound
from dse.study.study import AS_CONFIRMED, RATIO, Question, Study


@dataclass(frozen=True)
class Tables:
    points: pd.DataFrame
    designs: pd.DataFrame  # the same table, without `across`
    design: np.ndarray  # each point's row in `designs`
    axes: list[str]  # the parameters that tell designs apart
    suite: list[str]
    targets: list[str]  # the results that the study is about
    measured: list[str]  # those of them that do not merely restate the parameters
    costs: np.ndarray  # for each design its objectives, all to be minimised; NaN with no result
    front: np.ndarray  # rows of `designs`
    anchor: int | None  # the best design, or the knee of the front
    near: np.ndarray  # the designs within the study's tolerance of that
    best: int | None  # the one to recommend: the cheapest of those
    cheapest: str | None  # the column that says so
    bounds: np.ndarray  # for each design, why it cannot be built; or ""
    is_comparison: bool = False  # the rows are those of several studies

    @property
    def causes(self) -> list[str]:
        """The axes that could explain a result. A seed only repeats the experiment."""
        return [name for name in self.axes if not re.fullmatch(r"(.*[._])?seed", name)]

    @property
    def eligible(self) -> np.ndarray:
        """Which designs could be recommended."""
        is_judged = np.isfinite(self.costs).all(axis=1)
        return np.asarray(is_acceptable(self.designs) & is_judged & (self.bounds == ""))

    def copies(self, row: int) -> np.ndarray:
        """The rows of compared studies that are this design: no axis or result tells them apart."""
        if not self.is_comparison:
            return np.array([row])
        acceptable = is_acceptable(self.designs)
        same = (acceptable == acceptable[row]) & (self.costs == self.costs[row]).all(axis=1)
        for name in {*self.axes, *self.targets} - {STUDY}:
            column = self.designs[name]
            if pd.notna(column.iloc[row]):
                equal = (column == column.iloc[row]).fillna(False).to_numpy(bool)
                same &= equal | (column.isna().to_numpy() & (name in self.axes))
        return np.flatnonzero(same)

    def studies(self, row: int) -> list[str]:
        """The compared studies that have this design."""
        return (
            list(self.designs[STUDY].iloc[self.copies(row)].unique()) if self.is_comparison else []
        )


def costs_of(table: pd.DataFrame, question: Question) -> np.ndarray:
    signs = [1 if direction == "min" else -1 for direction in question.objectives.values()]
    return np.asarray(objective_values(table, question, "objectives") * signs)


def _targets(study: Study, points: pd.DataFrame) -> list[str]:
    """The objectives that are results; or else what is plotted or derived, or the headline."""
    question, results = study.question, points.attrs["metrics"]
    headline = study.space.signature.model.headline
    choices: list[Sequence[str]] = [
        list(question.objectives),
        [name for plot in question.plots for name in plot.y[:1] or [plot.x]][:1],
        list(question.derive)[-2:],
        [name + RATIO for name in headline[:1]],
        headline[:2],
        results,
    ]
    ok = is_ok(points)
    for names in choices:
        usable = [n for n in names if n in results and is_number(points[n])]
        usable = [n for n in usable if points[n].notna()[ok].any()]
        if usable:
            return usable if names is not results else usable[:2]
    return []


def _restates(study: Study, name: str) -> bool:
    """Whether a result is true by definition, as a sum of capacities is."""
    question, signature = study.question, study.space.signature
    sources = question.behind([name, name.removesuffix(RATIO)]) - question.derive.keys()
    return (
        all(
            own.removesuffix(RATIO) in signature.model.restated or signature.knows(own)
            for own in sources
        )
        and not signature.description.open_metrics
    )


def bounds_of(study: Study) -> list[Bound]:
    sources = [*study.stages, *study.compare]
    return [bound for source in sources for bound in source.space.signature.model.bounds]


def is_buildable(study: Study, table: pd.DataFrame) -> np.ndarray:
    """Rows with a result that meet the constraints, and are no bounds."""
    return np.asarray(is_acceptable(table) & (bound_reasons(table, bounds_of(study)) == ""))


def tables_of(
    study: Study, points: pd.DataFrame, design: np.ndarray, confirming: Study | None = None
) -> Tables:
    """`confirming` is the study whose second stage this one is."""
    question, axes = study.question, study.space.axes

    def varying(names: Sequence[str]) -> list[str]:
        present = [name for name in dict.fromkeys(names) if name in points]
        return [name for name in present if points[name].nunique(dropna=False) > 1]

    names = [name for index in study.design_axes for name in axes[index].names]
    if study.only_compares:
        names = [STUDY, *(name for other in study.compare for name in other.space.varied)]
    designs = design_table(points, design, question)
    costs = costs_of(designs, question)
    whole = confirming or study
    bounds = np.full(len(designs), "", dtype=object)
    reasons = bound_reasons(points, bounds_of(whole))
    bounds[design[reasons != ""]] = reasons[reasons != ""]
    named = [question.cheapest] if question.cheapest else whole.space.signature.model.costs
    cost = cost_column(designs, named)
    prices = numbers(designs[cost]) if cost else None
    choice = choose(costs, is_acceptable(designs) & (bounds == ""), prices, question.tolerance)
    return Tables(
        points=points,
        designs=designs,
        design=design,
        axes=[name for name in varying(names) if name in designs],
        suite=varying([name for index in study.suite_axes for name in axes[index].names]),
        targets=(targets := _targets(study, points)),
        measured=[name for name in targets if not _restates(whole, name)],
        costs=costs,
        front=choice.front,
        anchor=choice.anchor,
        near=choice.near,
        best=choice.best,
        cheapest=cost,
        bounds=bounds,
        is_comparison=study.only_compares,
    )


def _confirmed_unit(study: Study, name: str) -> str | None:
    assert study.confirm is not None
    theirs, signature = study.confirm.metrics.get(name), study.confirm.second.space.signature
    return signature.unit(theirs.names[0]) if theirs and theirs.source == "_0" else None


def _confirmed_digits(study: Study, name: str) -> int | None:
    assert study.confirm is not None
    metric = study.confirm.second.space.signature.description.metrics.get(name)
    return metric.digits if metric and name not in study.confirm.metrics else None


def errors_of(question: Question, declared: Mapping[str, float]) -> dict[str, float]:
    """A ratio has its result's error, and a derived value the largest of those that it uses."""
    errors = {name: error for name, error in declared.items() if name not in question.replaced}
    for name, expression in [*question.derive.items()] * 2:
        used = (errors.get(each.removesuffix(RATIO), 0.0) for each in expression.names)
        errors[name] = max(used, default=0.0)
    return errors | {name + RATIO: error for name, error in errors.items()}


def vocabulary_of(study: Study, columns: Sequence[str]) -> Vocabulary:
    units, helps, files = {"cpu_seconds": "s"}, {}, set()
    digits: dict[str, int] = {}
    labels: dict[str, str] = {}
    for source in [*study.compare, study]:
        signature = source.space.signature
        own = signature.model.labels
        labels |= {n: own[n] for n in own if n not in source.question.replaced}
        labels |= source.question.labels
        for name in (name for name in columns if name not in source.question.replaced):
            declared, metric = signature.declaration(name), signature.description.metrics.get(name)
            if unit := signature.unit(name):
                units[name] = unit
            if metric and metric.digits:
                digits |= {name: metric.digits, name + RATIO: metric.digits + 1}
            if declared or metric:
                helps[name] = metric.help if metric else declared.field.description or ""  # type: ignore[union-attr]
        for name, expression in source.question.derive.items():
            if earned := [digits[used] for used in expression.names if used in digits]:
                digits |= {name: min(earned), name + RATIO: min(earned) + 1}
        helps |= {name: expression.text for name, expression in source.question.derive.items()}
        files |= {*source.space.settings.labels.values(), *source.space.settings.machine_files}
    helps |= {n + RATIO: "as a multiple of the baseline's" for n in columns if n + RATIO in columns}
    for name in (name for name in columns if study.confirm and name + AS_CONFIRMED in columns):
        helps[name + AS_CONFIRMED] = f"{name} by the second model"
        if unit := _confirmed_unit(study, name) or units.get(name):
            units[name + AS_CONFIRMED] = unit
        if count := _confirmed_digits(study, name):
            digits[name + AS_CONFIRMED] = count
    # The shortest spelling that keeps the files apart.
    for cut in (lambda path: path.name.split(".")[0], lambda path: path.name, str):
        short = {text: cut(Path(text)) or text for text in files}
        if len(set(short.values())) == len(short):
            break
    errors = errors_of(study.question, study.space.signature.model.errors)
    return Vocabulary(units, helps, short, digits, labels_of(columns, labels), errors)
