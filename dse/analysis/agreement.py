"""How far the two models of a study agree, on the designs that both have run."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from dse.analysis.confirmed import as_confirmed, tried_rows
from dse.analysis.derived import is_number, is_ok, numbers
from dse.analysis.designs import is_acceptable
from dse.analysis.tables import Tables, errors_of, tables_of
from dse.analysis.wording import Vocabulary, counted, listed, percent
from dse.models.detail import Finding
from dse.study.study import AS_CONFIRMED, Study

_HELD = 0.9  # of pairs in the same order
_CLOSE = 0.01  # two values that differ by less are a tie


@dataclass(frozen=True)
class Confirmation:
    tables: Tables  # of the designs that the second model was given, with its values
    vocabulary: Vocabulary  # for those
    rows: np.ndarray  # each of them in the whole study's `designs`
    quick: Tables  # the whole study, with the front and the best by the quick model
    names: list[str]  # the objectives and constrained results that the second model gives
    models: tuple[str, str]  # what to call the quick one, and the second

    @staticmethod
    def of(study: Study, quick: Tables, vocabulary: Vocabulary) -> "Confirmation":
        assert study.confirm is not None
        points, second = quick.points, study.confirm.second
        design, rows = pd.factorize(quick.design[tried_rows(points)])
        tables = tables_of(second, as_confirmed(points), design, study)
        tables = replace(tables, axes=[name for name in quick.axes if name in tables.designs])
        given = points.attrs["confirmed"]
        units = {name: unit for name, unit in vocabulary.units.items() if name not in given}
        units |= {
            n: vocabulary.units[c] for n in given if (c := n + AS_CONFIRMED) in vocabulary.units
        }
        digits = {name: count for name, count in vocabulary.digits.items() if name not in given}
        digits |= {n: digits[c] for n in given if (c := n + AS_CONFIRMED) in digits}
        names = [
            name
            for name in study.question.judged
            if name in given and name in tables.designs and is_number(tables.designs[name])
        ]
        first, other = (stage.space.signature.model_name for stage in study.stages)
        models = (first, other) if first != other else ("the quick model", "the second model")
        theirs, renamed = second.space.signature.model.errors, study.confirm.metrics
        errors = dict(study.space.signature.model.errors)
        for name in given:
            used = renamed[name].names if name in renamed else [name]
            errors[name] = max((theirs.get(each, 0.0) for each in used), default=0.0)
        errors = errors_of(study.question, errors) | {n: errors[n] for n in renamed if n in errors}
        words = replace(vocabulary, units=units, digits=digits, errors=errors)
        return Confirmation(tables, words, np.asarray(rows), quick, names, models)

    @property
    def whole(self) -> Tables:
        """The whole study, with the front and the best that are confirmed."""
        own, rows = self.tables, self.rows
        anchor, best = (None if row is None else int(rows[row]) for row in (own.anchor, own.best))
        return replace(
            self.quick, front=rows[own.front], anchor=anchor, near=rows[own.near], best=best
        )

    @property
    def differing(self) -> list[str]:
        """Those of `names` on which the models do not agree exactly; or else all."""
        is_exact = (np.array_equal(*self.pairs(name), equal_nan=True) for name in self.names)
        return [n for n, exact in zip(self.names, is_exact, strict=True) if not exact] or self.names

    def pairs(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """The quick and the confirmed value of each design; NaN in both if one is missing."""
        quick = numbers(self.quick.designs[name])[self.rows]
        slow = np.where(is_ok(self.tables.designs), numbers(self.tables.designs[name]), np.nan)
        known = np.isfinite(quick + slow)
        return np.where(known, quick, np.nan), np.where(known, slow, np.nan)


def same_order(quick: np.ndarray, slow: np.ndarray) -> tuple[int, int]:
    """How many pairs `quick` orders as `slow` does, of how many that `slow` tells apart."""
    apart = slow[:, None] - slow > _CLOSE * np.abs(slow)
    return int((apart & (quick[:, None] > quick)).sum()), int(apart.sum())


def _standing(both: Confirmation) -> np.ndarray:
    """For each design of the quick front that was run, whether no other clearly beats it."""
    tables = both.tables
    rows = np.flatnonzero(np.isin(both.rows, both.quick.front))
    own, best = tables.costs[rows, None], tables.costs[tables.front]
    is_beaten = (best <= own).all(axis=2) & (best < own - _CLOSE * np.abs(own)).any(axis=2)
    return np.asarray(is_acceptable(tables.designs)[rows] & ~is_beaten.any(axis=1))


def _order(both: Confirmation) -> str:
    counts = {name: same_order(*both.pairs(name)) for name in both.differing}
    counts = {name: count for name, count in counts.items() if count[1]}
    if not counts:
        return "The confirmed designs are too few, or too alike, to tell whether the ranking held."
    stands, verdict = _standing(both), "held"
    if any(alike < _HELD * pairs for alike, pairs in counts.values()):
        verdict = "did not hold"
    elif 2 * stands.sum() < len(stands):
        verdict = "held broadly, but not at the top"
    parts = [
        f"{a:,} of {counted(pairs, 'pair')} in {both.vocabulary.label(name)}"
        for name, (a, pairs) in counts.items()
    ]
    return (
        f"The ranking {verdict}: among confirmed designs that differ by "
        f"over 1%, the two models order alike {listed(parts)}."
    )


def _fate_of_front(both: Confirmation) -> str:
    stands = _standing(both)
    return (
        f"Of {counted(len(both.quick.front), 'design')} on {both.models[0]}'s own front, "
        f"{len(stands):,} ran, and {stands.sum():,} came within 1% of the confirmed front."
    )


def _fate_of_best(both: Confirmation, chosen: int, best: int) -> str:
    quick, tables = both.quick, both.tables
    row = next(iter(np.flatnonzero(both.rows == chosen)), None)
    if row is None or not np.isfinite(tables.costs[row, 0]):
        fate = "is not confirmed"
    elif not is_acceptable(tables.designs)[row]:
        fate = "breaks a constraint when confirmed"
    elif (own := tables.costs[row, 0]) == (least := tables.costs[best, 0]):
        fate = "is the best when confirmed too"
    else:
        fate = f"proves {percent((own - least) / abs(least))} worse" if least else "proves worse"
    values = {name: quick.designs[name].iloc[chosen] for name in quick.axes}
    setting = both.vocabulary.setting(values, quick.axes)
    return f"By {both.models[0]} alone one would choose {setting}, which {fate}."


def _ranking(both: Confirmation) -> Iterator[str]:
    yield _order(both)
    if both.quick.best is not None and both.tables.anchor is not None:
        is_front = both.tables.costs.shape[1] > 1
        yield (
            _fate_of_front(both)
            if is_front
            else _fate_of_best(both, both.quick.best, both.tables.anchor)
        )


def _errors(both: Confirmation, vocabulary: Vocabulary) -> Iterator[str]:
    for name in both.names:
        quick, slow = both.pairs(name)
        if not len(ratios := np.log(slow[quick * slow > 0] / quick[quick * slow > 0])):
            continue
        label = vocabulary.label(name)
        if not ratios.any():
            yield f"They agree exactly on {label}."
            continue
        is_alike = vocabulary.units.get(name) == both.vocabulary.units.get(name)
        middle = np.median(ratios)
        most = np.exp(np.abs(ratios - middle).max())
        worst = percent(most - 1) if most < 1.5 else f"a factor of {most:.2g}"
        if is_alike:
            text = (
                f"The confirmed {label} is {np.exp(middle):.3g} times the quick one in the median"
            )
            yield text + (f", and within {worst} of that." if most > 1.0001 else ".")
        elif len(ratios) > 1:
            yield f"The two values of {label} are in proportion to within {worst}."


def _extent(study: Study, both: Confirmation) -> Iterator[str]:
    assert study.confirm is not None
    (quick, second), tables, words = both.models, both.tables, both.vocabulary
    lost = int((~is_ok(tables.designs)).sum())
    yield (
        f"{len(both.rows):,} of {counted(len(both.quick.designs), 'design')} went to {second}"
        f"{f', which has no result for {lost:,}' if lost else ''}."
    )
    results = both.quick.points.attrs["metrics"]
    own = [name for name in study.question.judged if name in results and name not in both.names]
    if own and both.names:
        given = words.names(both.names)
        yield f"It gives {given}, but not {words.names(own)}, for which {quick} stands."
    if unheard := study.confirm.unheard:
        yield f"It is not given {words.names(unheard)}, and so confirms no choice there."
    if len(tables.front) and len(both.rows) < len(both.quick.designs):
        what = "front" if len(study.question.objectives) > 1 else "best"
        yield f"The last to change the {what} was number {tables.front.max() + 1:,}."


def agreement(study: Study, both: Confirmation, vocabulary: Vocabulary) -> Iterator[Finding]:
    if len(both.rows):
        yield Finding("Confirmed", " ".join(_extent(study, both)))
    if is_ok(both.tables.designs).any():
        yield Finding("The ranking", " ".join(_ranking(both)))
        yield Finding("The error", " ".join(_errors(both, vocabulary)))
