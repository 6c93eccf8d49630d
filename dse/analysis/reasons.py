"""The recommendation in words: the design, why, what it gives up, and what binds it."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from dse.analysis.comparison import STUDY
from dse.analysis.derived import evaluate, is_number, is_ok, numbers
from dse.analysis.designs import is_acceptable
from dse.analysis.narrator import Narrator
from dse.analysis.recommendation import choose, within
from dse.analysis.steps import Step
from dse.analysis.wording import capitalised, change, counted, listed, percent
from dse.models.detail import Finding
from dse.study.expressions import Expression
from dse.study.study import RATIO

_BOTTLENECK = "bottleneck"  # a metric by which a model says what holds a design back
_MAX_WORKLOADS = 4
_NOTABLE = 0.005


class Adviser(Narrator):
    """For a study with objectives. A method that takes `best` is given the recommended row."""

    def against(self, row: int, other: int, name: str) -> str:
        """`2 ms (12% less)`: the row's value, and how it compares with the other's."""
        own, theirs = numbers(self.designs[name].iloc[[row, other]])
        compared = f" ({change(own / theirs)})" if own >= 0 and theirs > 0 else ""
        return self.value(row, name) + compared

    def reached(self, row: int, other: int, name: str) -> str:
        """The row's value of an objective, and the choices by which it differs from the other."""
        setting = self.setting(row, [n for n in self.differing(row, other) if n != name])
        return self.against(row, other, name) + (f", with {setting}" if setting else "")

    def leader(self, index: int, among: np.ndarray) -> int | None:
        """The best in one objective; a tie goes by the others."""
        costs = self.tables.costs
        rows = np.flatnonzero(among & np.isfinite(costs).all(axis=1))
        order = np.lexsort([*costs[rows].T[::-1], costs[rows, index]])
        return int(rows[order[0]]) if len(rows) else None

    def gap(self, row: int, other: int, index: int = 0) -> float:
        """How much worse the row is, as a share of the other's value."""
        own, theirs = self.tables.costs[[row, other], index]
        return float((own - theirs) / abs(theirs)) if theirs else 0.0 if own == theirs else np.inf

    def recommendation(self, best: int) -> str:
        tables, studies = self.tables, self.tables.studies(best)
        costs = tables.costs[tables.eligible]
        if len(costs) > 1 and (costs == costs[0]).all() and tables.cheapest is None:
            values = listed(
                [f"{self.words.subject(n)} {self.value(best, n)}" for n in self.objectives]
            )
            return f"{values} for all {counted(len(costs), self.noun)}, so none is best."
        if (workload := self.workload()) and (each := list(self.by_workload(workload))):
            return " ".join(each)
        axes = [name for name in tables.axes if name != STUDY or len(studies) < 2]
        results = self.setting(best, [name for name in self.objectives if name not in axes])
        if not (design := self.setting(best, axes)):
            return f"The one design has {results}."
        shared = f", in each of {listed(studies)}" if len(studies) > 1 else ""
        opening = f"{beaten} Otherwise, choose" if (beaten := self.beaten()) else "Choose"
        return f"{opening} {design}{shared}." + (f" It gives {results}." if results else "")

    def beaten(self) -> str:
        """Says so, if every design is worse than its baseline in the one objective."""
        name, way = next(iter(self.question.objectives.items()))
        ratio = name.removesuffix(RATIO) + RATIO
        if len(self.objectives) > 1 or not self.question.baseline or ratio not in self.designs:
            return ""
        ratios = numbers(self.designs[ratio])[self.tables.eligible]
        if not (ratios > 1 if way == "min" else (ratios > 0) & (ratios < 1)).all():
            return ""
        label = self.study.space.settings.label
        pinned = {
            n: v if np.isscalar(v := label(own)) else str(v)
            for n, own in self.question.baseline.items()
        }
        return f"No design beats the baseline, {self.words.setting(pinned, list(pinned))}."

    def refusal(self) -> str:
        """Why no design with a result is recommended."""
        ok, acceptable = is_ok(self.designs), is_acceptable(self.designs)
        if self.question.constraints and not acceptable.any():
            conditions = listed([constraint.text for constraint in self.question.constraints])
            return f"None of the {counted(ok.sum(), self.noun)} with a result meets {conditions}."
        if self.leader(0, acceptable) is not None:
            which = " that meets the constraints" if self.question.constraints else ""
            return f"Every {self.noun}{which} is only a bound, so none is recommended."
        return f"No design has a value for {self.words.names(self.objectives)}."

    def why(self, best: int, anchor: int) -> Iterator[str]:
        tables, is_front = self.tables, len(self.tables.front) > 1
        count, share = int(tables.eligible.sum()), percent(self.question.tolerance)
        field = counted(count, self.noun)
        if self.question.constraints:
            field += f" that meet{'s' * (count == 1)} the constraints"
        elif any(tables.bounds):
            field += " that can be built"
        knee = f"the knee of the Pareto front, which has {len(tables.front):,} of the {field}"
        top = f"the {listed(list(map(self.extreme, self.objectives)))} of the {field}"
        others = len(tables.near) - len(tables.copies(best))
        if best != anchor and (cost := tables.cheapest):
            yield (
                f"{len(tables.near):,} designs are within {share} of {knee if is_front else top}."
                f" Of those that save more than they lose, it has the least {self.label(cost)}:"
                f" {self.against(best, anchor, cost)}"
                f" against the {'knee' if is_front else 'best'}'s {self.value(anchor, cost)}."
            )
        elif count == 1:
            yield f"It is the only {field.removeprefix('1 ')}."
        elif len(tables.front) == 2:
            first = self.extreme(self.objectives[0])
            yield f"The Pareto front has only 2 of the {field}, and this one has the {first}."
        else:
            yield (
                f"It is {knee}: of those, it gives up least in all."
                if is_front
                else f"It has {top}."
            )
            if others > 0 and tables.cheapest:
                cost = self.label(tables.cheapest)
                but = f"but none saves more in {cost} than it loses"
                yield f"{_others(others)} within {share} of it, {but}."
            elif others > 0 and len(self.objectives) == 1:
                yield (
                    f"{_others(others)} within {share} of it. To get the cheapest of them,"
                    " name a cost under recommend.cheapest."
                )
        yield from self.over_baseline(best)

    def over_baseline(self, best: int) -> Iterator[str]:
        name = next(iter(self.tables.targets), "").removesuffix(RATIO)
        if self.question.baseline and name + RATIO in self.designs:
            ratio = numbers(self.designs[name + RATIO])[best]
            if np.isfinite(ratio) and ratio != 1:
                is_unsure = abs(ratio - 1) < self.words.errors.get(name, 0)
                doubt = ", which is within the model's error" * bool(is_unsure)
                own = self.words.subject(name)
                yield f"Against its baseline, its {own} {change(ratio)}{doubt}."

    def gives_up(self, best: int) -> Iterator[str]:
        leaders = [self.leader(i, self.tables.eligible) for i in range(len(self.objectives))]
        behind = [
            (name, row)
            for index, (name, row) in enumerate(zip(self.objectives, leaders, strict=True))
            if row is not None and self.gap(best, row, index) > 1e-9
        ]
        for name, row in behind:
            if len(self.objectives) == 1:
                yield f"The {self.extreme(name)} is {self.reached(row, best, name)}."
                continue
            rest = [other for other in self.objectives if other != name]
            price = listed([f"{self.words.subject(n)} {self.against(row, best, n)}" for n in rest])
            yield f"The {self.extreme(name)} is {self.against(row, best, name)}, where {price}."
        if not behind and self.tables.eligible.sum() > 1:
            yield f"Nothing in {self.words.names(self.objectives)}."

    def constraint(self, constraint: Expression, best: int | None) -> str:
        """It binds if a design that breaks it alone would do clearly better in an objective."""
        ok, designs = is_ok(self.designs), self.designs
        met = {
            each.text: evaluate(each, designs).astype(bool)
            for each in self.question.constraints
            if set(each.names) <= set(designs.columns)
        }
        if constraint.text not in met or not ok.any():
            return ""
        broken = ok & ~met.pop(constraint.text)
        share = f"{broken.sum():,} of {counted(ok.sum(), self.noun)}"
        text = f"The constraint {constraint.text} rules out {share}"
        freed = np.all([broken, self.tables.bounds == "", *met.values()], axis=0)
        for index, name in enumerate(self.objectives if best is not None else ()):
            row, own = self.leader(index, freed), self.leader(index, self.tables.eligible)
            if row is not None and own is not None and self.gap(own, row, index) > _NOTABLE:
                reach = self.against(row, own, name)
                return f"{text}: without it, the {self.extreme(name)} would be {reach}."
        return text + (", but no objective's best." if best is not None and broken.any() else ".")

    def best_step(self, steps: Sequence[Step]) -> Iterator[str]:
        name = next((n for n in self.objectives if n in self.tables.targets), self.objectives[0])
        sign = 1 if self.question.objectives[name] == "min" else -1
        known = [step for step in steps if name in step.ratios and not step.obstacle]
        step = min(known, key=lambda step: sign * step.ratios[name], default=None)
        if step is None:
            return
        if sign * (1 - step.ratios[name]) <= _NOTABLE:
            gain = f"{self.label(name)} by over {percent(_NOTABLE)}"
            yield f"Within the values tried, no single step improves its {gain}."
            return
        prices = [n for n in dict.fromkeys([*self.objectives, self.tables.cheapest]) if n != name]
        effects = [
            f"{self.label(n)} {change(step.ratios[n])}"
            for n in (name, *prices)
            if n and n in step.ratios and n not in step.changed
        ]
        source = "by the quick model, " if self.whole is not self.tables else ""
        source = "by an estimate, " if step.row is None else source
        setting = self.words.setting(step.changed, list(step.changed))
        yield (
            f"The step that does most for {self.words.subject(name)} to {setting}. "
            f"{capitalised(source + 'that makes ' + listed(effects))}."
        )

    def binding(self, best: int | None, steps: Sequence[Step]) -> Iterator[str]:
        yield from filter(None, (self.constraint(c, best) for c in self.question.constraints))
        if best is None:
            return
        if _BOTTLENECK in self.designs and pd.notna(self.designs[_BOTTLENECK].iloc[best]):
            yield f"Its bottleneck is {self.value(best, _BOTTLENECK)}."
        yield from self.best_step(steps)
        names = [
            self.label(name)
            for name in self.tables.causes
            if is_number(column := self.whole.designs[name])
            and column.nunique() > 2
            and self.designs[name].iloc[self.tables.near].eq(column.max()).fillna(False).all()
        ]
        if names:
            yield f"It has the largest value tried of {listed(names)}, so more may do better."

    def doubts(self, best: int) -> Iterator[str]:
        errors = np.array([self.words.errors.get(name, 0.0) for name in self.objectives])
        if not errors.any():  # the model's own words are all that is known
            first, *_ = re.split(r"(?<=\.) ", self.study.space.signature.model.accuracy)
            yield first.replace("`", "") * (not self.tables.is_comparison)
            return
        tables, own = self.tables, self.tables.costs[best]
        known = [(n, error) for n, error in zip(self.objectives, errors, strict=True) if error]
        sizes = listed([f"{percent(error)} in {self.label(name)}" for name, error in known])
        rivals = tables.eligible & within(tables.costs, own, errors)
        rivals &= (tables.costs >= own - errors * np.abs(own))[:, errors > 0].all(axis=1)
        count = int(rivals.sum()) - len(tables.copies(best))
        yield f"The model's error is about {sizes}."
        if len(errors) == 1 and tables.anchor is not None and tables.anchor != best:
            lost = self.gap(best, tables.anchor)
            if 1e-9 < lost < errors[0]:
                yield f"The {percent(lost)} that this design gives up is smaller than that."
        if count > 0:
            yield f"Its difference from {counted(count, 'other design')} is within that error."
        elif tables.eligible.sum() > 1:
            yield "Every other design differs from it by more."

    def bound(self, best: int | None) -> Iterator[str]:
        is_bound = self.tables.bounds != ""
        name = next((n for n in self.objectives if n in self.tables.targets), self.objectives[0])
        row = self.leader(self.objectives.index(name), is_bound & is_acceptable(self.designs))
        if row is None:
            return
        reasons = "; ".join(dict.fromkeys(self.tables.bounds[is_bound]))
        share = f"{is_bound.sum():,} of {counted(len(is_bound), self.noun)}"
        yield f"{share} cannot be built: {reasons}."
        setting = self.setting(row, self.tables.axes)
        alone = self.value(row, name) + (f", with {setting}" if setting else "")
        reach = alone if best is None else self.reached(row, best, name)
        yield f"Their {self.extreme(name)} is {reach}."

    def workload(self) -> str | None:
        """A file that is swept is mostly a workload, which nobody gets to choose."""
        declared = {n: self.study.space.signature.declaration(n) for n in self.tables.axes}
        files = (name for name, own in declared.items() if own and own.is_path and not own.choices)
        return next(files, None) if len(declared) > 1 else None

    def by_workload(self, name: str) -> Iterator[str]:
        tables, files = self.tables, self.designs[name]
        axes = [axis for axis in tables.axes if axis != name]
        prices = numbers(self.designs[tables.cheapest]) if tables.cheapest else None
        for file in files[tables.eligible].dropna().unique()[:_MAX_WORKLOADS]:
            among = tables.eligible & (files == file).fillna(False).to_numpy(bool)
            row = choose(tables.costs, among, prices, self.question.tolerance).best
            assert row is not None
            results = self.setting(row, [n for n in self.objectives if n not in axes])
            gives = f", which gives {results}" if results else ""
            yield f"For {self.value(row, name)}, choose {self.setting(row, axes)}{gives}."

    def scope(self, best: int) -> Iterator[str]:
        if name := self.workload():
            yield f"What follows is about {self.setting(best, self.tables.axes)}, which does best."
            yield f"For one design that suits all of them, add across: {{{name}: geomean}}."

    def reasons(self, steps: Sequence[Step]) -> list[Finding]:
        best, anchor = self.tables.best, self.tables.anchor
        parts: dict[str, Iterator[str]] = {}
        if best is not None and anchor is not None:
            parts = {
                "Workloads": self.scope(best),
                "Why": self.why(best, anchor),
                "It gives up": self.gives_up(best),
            }
        parts["What binds"] = self.binding(best, steps)
        if best is not None:
            parts["How sure"] = self.doubts(best)
        if self.objectives:
            parts["Bounds"] = self.bound(best)
        texts = {title: " ".join(sentences) for title, sentences in parts.items()}
        return [Finding(title, text) for title, text in texts.items() if text]


def _others(count: int) -> str:
    return "1 other is" if count == 1 else f"{count:,} others are"
