"""The sentences that open a report, computed from its data."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from dse.analysis.agreement import Confirmation, agreement
from dse.analysis.derived import is_number, is_ok, numbers
from dse.analysis.reasons import Adviser
from dse.analysis.regression.summary import Regression
from dse.analysis.steps import Step
from dse.analysis.tables import Tables
from dse.analysis.wording import Vocabulary, capitalised, change, counted, listed, percent, shorten
from dse.models.detail import Detail, Finding
from dse.study.study import RATIO, Question, Study

_COMBINED = {"geomean": "geometric mean", "mean": "mean", "worst": "worst case"}
_NOTABLE_SHARE = 0.03
_MAX_ALTERNATIVES = 5  # or half as many again, where each is named by one value


class _Teller(Adviser):
    def over_suite(self) -> str:
        across = self.question.across
        if not across or not self.tables.suite:
            return ""
        members = int(np.bincount(self.tables.design).max())
        how = _COMBINED[next(iter(across.values()))]
        return f" Results are the {how} over {members} values of {self.words.names(across)}."

    def answer(self) -> str:
        ok = is_ok(self.designs)
        if not ok.any():
            reason = shorten(str(self.designs["reason"].mode().iloc[0]), 300)
            return f"No design of the {len(ok):,} has a result. The commonest reason: {reason}"
        if not self.objectives:
            return self.alternatives() or self.spread(np.flatnonzero(ok)) + self.over_suite()
        if (best := self.tables.best) is None:
            return self.refusal()
        return self.recommendation(best) + self.over_suite()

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
            return f"No design has {self.label(name)} for the whole suite."
        low, high = rows[np.nanargmin(values)], rows[np.nanargmax(values)]
        if len(rows) == 1:
            return f"At the one point with a result, {self.setting(low, self.tables.targets)}."
        if np.nanmin(values) == np.nanmax(values):
            return (
                f"{self.words.subject(name)} {self.value(low, name)} at all {len(rows):,} points."
            )
        ends = [
            f"{self.value(row, name)} ({self.setting(row, self.tables.axes)})"
            for row in (low, high)
        ]
        return f"{self.words.subject(name, 'runs', 'run')} from {ends[0]} to {ends[1]}.".replace(
            " ()", ""
        )

    def baseline(self) -> Iterator[Finding]:
        if self.question.baseline and self.objectives:  # without those, it is the answer
            yield Finding("The baseline", self.alternatives())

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
        is_bound = pd.Series(self.tables.bounds != "", index=self.designs.index)[rows.index]
        means[" "] = is_bound.groupby([rows[n] for n in axes], sort=False).all().to_numpy()
        is_plain = len(axes) == 1 and not is_number(rows[axes[0]])
        if is_range := len(means) > _MAX_ALTERNATIVES * (1.5 if is_plain else 1):
            means = means if means[" "].all() else means[~means[" "]]
            means = means.loc[[means[""].idxmin(), means[""].idxmax()]]
        parts = [
            f"{change(row[''])} with "
            + (
                self.words.value(axes[0], row[axes[0]])
                if is_plain
                else self.words.setting(row, axes)
            )
            + (" (a bound)" if row[" "] else "")
            for row in means.to_dict("records")
        ]
        if not parts:
            return ""
        against = self.words.setting(
            {n: v if np.isscalar(v) else str(v) for n, v in pinned.items()}, axes
        )
        changes = f"from {parts[0]} to {parts[1]}" if is_range else listed(parts)
        others = [n for n in [*self.tables.suite, *self.tables.axes] if n not in axes]
        over = f", in the geometric mean over {self.words.names(others)}" if others else ""
        return f"Against {against}, {self.words.subject(name)} {changes}{over}."

    def matters(self, regression: Regression, by: str) -> Finding:
        name, score = self.label(regression.target), regression.score
        if regression.is_poor:
            return Finding(
                "What matters",
                f"The fit of {name} is poor (held-out R\N{SUPERSCRIPT TWO} {score.r_squared:.2f} "
                f"on {regression.points:,} points), so it says little about what matters.",
            )
        shares = regression.importances
        major = [
            f"{self.label(n)} ({percent(share)})"
            for n, share in shares.items()
            if share >= _NOTABLE_SHARE
        ]
        minor = [self.label(n) for n, share in shares.items() if share < _NOTABLE_SHARE]
        depends = self.words.subject(regression.target, "depends", "depend")
        text = f"{depends} on {listed(major[:4])}" if len(shares) > 1 else ""
        if minor and major:
            text += f", and little on {listed(minor) if len(minor) <= 4 else 'the rest'}"
        text += "." if text else ""
        knees = [self.words.setting(regression.knees, [axis]) for axis in regression.knees]
        if knees:
            text += f" Beyond {', or beyond '.join(knees[:3])}, the change is under 2%."
        return Finding("What matters", (by + text if text[:1].strip() else text).strip())

    def kinds(self) -> Iterator[str]:
        """How the points divide, in each headline metric that is text."""
        points = self.tables.points
        for name in self.study.space.signature.model.headline:
            if name in points and not is_number(points[name]) and points[name].notna().any():
                shares = points[name].dropna().value_counts(normalize=True).head(4)
                parts = [f"{self.words.value(name, v)} at {percent(s)}" for v, s in shares.items()]
                yield f"{self.words.subject(name)} {listed(parts)} of the points."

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


def findings(
    study: Study,
    tables: Tables,
    regressions: Sequence[Regression],
    steps: Sequence[Step],
    vocabulary: Vocabulary,
    confirmation: Confirmation | None = None,
) -> tuple[list[Finding], list[Finding]]:
    """The answer and all else that is worth saying; and the reasons for that answer."""
    judge = teller = _Teller(study, tables, vocabulary)
    if confirmation and study.confirm and (len(confirmation.rows) or is_ok(tables.designs).any()):
        judge = _Teller(study.confirm.second, confirmation.tables, confirmation.vocabulary, tables)
        answer = judge.confirmed_answer(confirmation.models[1])
    else:
        answer = judge.answer()
    by = f"By {confirmation.models[0]}, " if confirmation else ""
    found = [
        Finding("Answer", capitalised(answer)),
        *(agreement(study, confirmation, vocabulary) if confirmation else ()),
        *judge.baseline(),
        *teller.search(),
        *(teller.matters(regression, by) for regression in regressions[:2]),
        Finding("The points", " ".join(judge.kinds())),
        Finding("What failed", " ".join(teller.trouble())),
    ]
    return [finding for finding in found if finding.text], judge.reasons(steps)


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
