"""The sentences that open a report, computed from its data."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from dse.analysis.agreement import Confirmation, agreement
from dse.analysis.comparison import STUDY
from dse.analysis.derived import evaluate, is_number, is_ok, numbers
from dse.analysis.designs import is_acceptable
from dse.analysis.regression.summary import Regression
from dse.analysis.tables import Tables, front_of
from dse.analysis.wording import Vocabulary, counted, listed, percent, shorten
from dse.models.detail import Detail, Finding
from dse.study.study import RATIO, Question, Study

_COMBINED = {"geomean": "geometric mean", "mean": "mean", "worst": "worst case"}
_NOTABLE_SHARE = 0.03
_MAX_ALTERNATIVES = 5


class _Narrator:
    """With `whole`, `tables` has only those of its designs that went to a second model."""

    def __init__(
        self, study: Study, tables: Tables, vocabulary: Vocabulary, whole: Tables | None = None
    ) -> None:
        self.whole = whole or tables
        self.noun = "confirmed design" if whole else "design"
        self.study = study
        self.question = study.question
        self.tables = tables
        self.designs = tables.designs
        self.words = vocabulary
        self.objectives = list(study.question.objectives)

    def value(self, row: int, name: str) -> str:
        return self.words.value(name, self.designs[name].iloc[row])

    def setting(self, row: int, names: Sequence[str]) -> str:
        values = {name: self.designs[name].iloc[row] for name in names}
        return self.words.setting(values, [name for name in names if pd.notna(values[name])])

    def at(self, row: int) -> str:
        studies = self.tables.studies(row)
        shown = [n for n in self.tables.axes if n != STUDY or len(studies) < 2]
        setting = self.setting(row, [n for n in shown if n not in self.objectives])
        shared = f", in each of {listed(studies)}" if len(studies) > 1 else ""
        return (f", with {setting}" if setting else "") + shared

    def over_suite(self) -> str:
        across = self.question.across
        if not across or not self.tables.suite:
            return ""
        members = int(np.bincount(self.tables.design).max())
        how = _COMBINED[next(iter(across.values()))]
        return f" Results are the {how} over {members} values of {listed(list(across))}."

    def answer(self) -> str:
        ok = is_ok(self.designs)
        if not ok.any():
            reason = shorten(str(self.designs["reason"].mode().iloc[0]), 300)
            return f"No design of the {len(ok):,} has a result. The commonest reason: {reason}"
        if not self.objectives:
            return self.alternatives() or self.spread(np.flatnonzero(ok)) + self.over_suite()
        best, front = self.tables.best, self.tables.front
        if best is None and self.question.constraints and not is_acceptable(self.designs).any():
            conditions = listed([constraint.text for constraint in self.question.constraints])
            return f"None of the {counted(ok.sum(), self.noun)} with a result meets {conditions}."
        if best is None:
            return f"No design has a value for {listed(self.objectives)}."
        if len(self.objectives) == 1:
            return self.optimum(best) + self.over_suite()
        scores = f"{self.setting(best, self.objectives)}{self.at(best)}."
        if len(front) == 1:
            return f"One {self.noun} is best in every objective: {scores}{self.over_suite()}"
        return f"The best trade-off is {scores}{self.over_suite()}"

    def confirmed_answer(self, second: str) -> str:
        if not len(self.designs):
            return "No design could be confirmed, as none has a quick result that would do."
        if not is_ok(self.designs).any():
            reason = shorten(str(self.designs["reason"].mode().iloc[0]), 300)
            return f"No design is confirmed, so none is recommended. The commonest reason: {reason}"
        return self.answer() + (
            f" This is confirmed by {second}." if len(self.tables.front) else ""
        )

    def spread(self, rows: np.ndarray) -> str:
        if not self.tables.targets:
            return f"{counted(len(rows), 'point')} ran, with no numeric result."
        name = self.tables.targets[0]
        values = numbers(self.designs[name])[rows]
        if np.isnan(values).all():
            return f"No design has {name} for the whole suite."
        low, high = rows[np.nanargmin(values)], rows[np.nanargmax(values)]
        if len(rows) == 1:
            return f"At the one point with a result, {self.setting(low, self.tables.targets)}."
        if np.nanmin(values) == np.nanmax(values):
            return f"{name} is {self.value(low, name)} at all {len(rows):,} points."
        ends = [
            f"{self.value(row, name)} ({self.setting(row, self.tables.axes)})"
            for row in (low, high)
        ]
        return f"{name} runs from {ends[0]} to {ends[1]}.".replace(" ()", "")

    def optimum(self, best: int) -> str:
        name = self.objectives[0]
        extreme = "lowest" if self.question.objectives[name] == "min" else "highest"
        costs = self.tables.costs[is_acceptable(self.designs), 0]
        costs = costs[np.isfinite(costs)]
        equal = int((costs == costs.min()).sum())
        if equal == len(costs) > 1:
            every = counted(equal, self.noun)
            return f"{name} is {self.value(best, name)} for all {every}, so none is best."
        meeting = " that meets the constraints" if self.question.constraints else ""
        text = f"The {extreme} {name}{meeting} is {self.value(best, name)}{self.at(best)}."
        if (others := equal - len(self.tables.copies(best))) > 0:
            text += f" It ties with {counted(others, 'other design')}."
        if len(costs) > 9 and self.whole is self.tables:
            median = np.median(costs) * (1 if extreme == "lowest" else -1)
            text += f" The median design has {self.words.value(name, median)}."
        return text

    def front(self) -> Iterator[Finding]:
        front = self.tables.front
        if len(front) > 1:
            judged = int(np.isfinite(self.tables.costs).all(axis=1).sum())
            first, last = (self.setting(row, self.objectives) for row in (front[0], front[-1]))
            yield Finding(
                "The front",
                f"{len(front):,} of {judged:,} {self.noun}s are on the Pareto front, "
                f"from {first} at one "
                f"end to {last} at the other. The trade-off above is its knee.",
            )

    def baseline(self) -> Iterator[Finding]:
        if not self.question.baseline or not self.tables.targets:
            return
        best, name = self.tables.best, self.tables.targets[0].removesuffix(RATIO)
        texts = [self.alternatives()] if self.objectives else []  # or else it is the answer
        if best is not None and name + RATIO in self.designs:
            ratio = numbers(self.designs[name + RATIO])[best]
            if np.isfinite(ratio) and ratio != 1:
                texts.append(f"Against its baseline, the best design's {name} is {_change(ratio)}.")
        yield Finding("The baseline", " ".join(texts).strip())

    def alternatives(self) -> str:
        """The mean ratio for each other value of what the baseline fixes."""
        pinned = {n: self.study.space.settings.label(v) for n, v in self.question.baseline.items()}
        axes = [name for name in pinned if name in self.tables.axes]
        name = next(iter(self.tables.targets), "").removesuffix(RATIO)
        if not axes or name + RATIO not in self.designs:
            return ""
        ratios = pd.Series(numbers(self.designs[name + RATIO]), index=self.designs.index)
        is_other = (self.designs[axes].astype(str) != [str(pinned[n]) for n in axes]).any(axis=1)
        rows = self.designs[is_other & (ratios > 0)]
        groups = np.log(ratios[rows.index]).groupby([rows[n] for n in axes], sort=False)
        means = np.exp(groups.mean()).rename("").reset_index()
        if len(means) > _MAX_ALTERNATIVES:
            means = means.loc[[means[""].idxmin(), means[""].idxmax()]]
        parts = [
            f"{_change(row[''])} with {self.words.setting(row, axes)}"
            for row in means.to_dict("records")
        ]
        if not parts:
            return ""
        against = self.words.setting(
            {n: v if np.isscalar(v) else str(v) for n, v in pinned.items()}, axes
        )
        changes = f"from {parts[0]} to {parts[1]}" if len(groups) > len(parts) else listed(parts)
        others = [n for n in [*self.tables.suite, *self.tables.axes] if n not in axes]
        over = f", in the geometric mean over {listed(others)}" if others else ""
        return f"Against {against}, {name} is {changes}{over}."

    def matters(self, regression: Regression, by: str) -> Finding:
        name, score = regression.target, regression.score
        if regression.is_poor:
            return Finding(
                "What matters",
                f"The fit of {name} is poor (held-out R\N{SUPERSCRIPT TWO} {score.r_squared:.2f} "
                f"on {regression.points:,} points), so it says little about what matters.",
            )
        shares = regression.importances
        major = [
            f"{n} ({percent(share)})" for n, share in shares.items() if share >= _NOTABLE_SHARE
        ]
        minor = [n for n, share in shares.items() if share < _NOTABLE_SHARE]
        text = f"{name} depends on {listed(major[:4])}" if len(shares) > 1 else ""
        if minor and major:
            text += f", and little on {listed(minor) if len(minor) <= 4 else 'the rest'}"
        text += "." if text else ""
        knees = [self.words.setting(regression.knees, [axis]) for axis in regression.knees]
        if knees:
            text += f" Beyond {', or beyond '.join(knees[:3])}, {name} changes by under 2%."
        return Finding("What matters", (by + text if text[:1].strip() else text).strip())

    def binding(self) -> Iterator[str]:
        ok, best = is_ok(self.designs), self.tables.best
        for constraint in self.question.constraints:
            if ok.any() and set(constraint.names) <= set(self.designs.columns):
                broken = int((ok & ~evaluate(constraint, self.designs).astype(bool)).sum())
                yield f"{constraint.text} rules out {broken:,} of {counted(ok.sum(), self.noun)}."
        free = front_of(self.tables.costs, ok)
        if len(self.objectives) == 1 and len(free) and not is_acceptable(self.designs)[free[0]]:
            name = self.objectives[0]
            if best is None or self.tables.costs[free[0], 0] < self.tables.costs[best, 0]:
                yield f"Without constraints, {name} would reach {self.value(free[0], name)}."
        points = self.tables.points
        for name in self.study.space.signature.model.headline:
            if name in points and not is_number(points[name]) and points[name].notna().any():
                shares = points[name].dropna().value_counts(normalize=True).head(4)
                parts = [f"{self.words.value(name, v)} at {percent(s)}" for v, s in shares.items()]
                yield f"{name} is {listed(parts)} of the points."
        if best is not None and len(self.objectives) == 1:
            yield from self.edges(best)

    def edges(self, best: int) -> Iterator[str]:
        tied = self.designs[
            is_acceptable(self.designs) & (self.tables.costs[:, 0] == self.tables.costs[best, 0])
        ]
        names = [
            name
            for name in self.tables.axes
            if is_number(column := self.whole.designs[name])
            and column.nunique() > 2
            and (tied[name] == column.max()).all()
        ]
        if names:
            yield f"The best design has the largest {listed(names)} tried, so more may do better."

    def trouble(self) -> Iterator[str]:
        points = self.tables.points
        verbs = {
            "failed": "failed",
            "timeout": "ran out of time",
            "infeasible": "cannot be built or run",
        }
        for status, verb in verbs.items():
            reasons = points["reason"][points["status"] == status]
            if len(reasons) and is_ok(self.designs).any():
                example = shorten(str(reasons.mode().iloc[0]), 200).rstrip(".")
                lead = ":" if reasons.nunique() == 1 else "; for example:"
                yield f"{len(reasons):,} of {counted(len(points), 'point')} {verb}{lead} {example}."

    def search(self) -> Iterator[Finding]:
        best = self.tables.best
        if self.study.search is None:
            return
        size = self.study.design_count()
        of = f"of {size:,.0f}" if np.isfinite(size) else "of a continuous space"
        text = f"The search evaluated {counted(len(self.designs), 'design')} {of}"
        if best is not None:
            text += f", and found the one above at trial {self.value(best, 'trial')}"
        unseen = len(self.designs) >= self.study.search.budget and len(self.designs) < size
        yield Finding("The search", text + (". A better design may exist." if unseen else "."))


def _change(ratio: float) -> str:
    if abs(ratio - 1) < 1e-9:
        return "the same"
    if ratio >= 2:
        return f"{ratio:.3g} times as much"
    return f"{percent(abs(ratio - 1))} {'less' if ratio < 1 else 'more'}"


def findings(
    study: Study,
    tables: Tables,
    regressions: Sequence[Regression],
    vocabulary: Vocabulary,
    confirmation: Confirmation | None = None,
) -> list[Finding]:
    """The first is the answer."""
    judge = narrator = _Narrator(study, tables, vocabulary)
    if confirmation and study.confirm and (len(confirmation.rows) or is_ok(tables.designs).any()):
        judge = _Narrator(
            study.confirm.second, confirmation.tables, confirmation.vocabulary, tables
        )
        answer = judge.confirmed_answer(confirmation.models[1])
    else:
        answer = judge.answer()
    by = f"By {confirmation.models[0]}, " if confirmation else ""
    found = [
        Finding("Answer", answer),
        *judge.front(),
        *(agreement(study, confirmation, vocabulary) if confirmation else ()),
        *judge.baseline(),
        *narrator.search(),
        *(narrator.matters(regression, by) for regression in regressions[:2]),
        Finding("What binds", " ".join(judge.binding())),
        Finding("What failed", " ".join(narrator.trouble())),
    ]
    return [finding for finding in found if finding.text]


def with_models_own(
    question: Question, found: Sequence[Finding], summary: Sequence[Detail]
) -> list[Finding]:
    """The model's findings follow the answer, or give it where the study asks nothing."""
    own = [item for item in summary if isinstance(item, Finding)]
    answer = next((finding for finding in own if finding.is_answer), None)
    if answer is None or question.objectives or question.baseline:
        return [found[0], *own, *found[1:]]
    own.remove(answer)
    return [answer, replace(found[0], title="The range"), *own, *found[1:]]
