"""Checking `confirm`: what the second model is given, and what it gives back."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from dse.errors import suggestion
from dse.models import Given
from dse.study import layout
from dse.study.document import Document, Place
from dse.study.expressions import Expression
from dse.study.layout import Rounds, Search, StudyFile
from dse.study.matching import shared_metrics
from dse.study.read_question import Columns, column_names
from dse.study.read_space import check_points, members, read_expression, read_signature
from dse.study.second_space import SecondSpace
from dse.study.settings import Settings
from dse.study.signature import MACHINE, Signature, match_name
from dse.study.space import Space
from dse.study.study import (
    AS_CONFIRMED,
    CONFIRM_TRIAL,
    CONFIRMED,
    RATIO,
    Confirm,
    Limits,
    Question,
    Study,
)

_HERE: Place = ("confirm",)
_CHECKED_POINTS = 32


def _flat(signature: Signature, values: dict[str, Any]) -> dict[str, Any]:
    """With `args: {n: 1}` as `args.n`, so that one member can be laid over."""
    flat: dict[str, Any] = {}
    for name, value in values.items():
        is_family = isinstance(value, dict) and match_name(name, signature.families)
        flat |= {f"{name}.{n}": v for n, v in value.items()} if is_family else {name: value}
    return flat


def _offered(first: Space, probe: Signature, is_same: bool) -> list[str]:
    """The first model's parameters that the second takes.

    One that declares its own takes those that the study gives. One that takes any name is given
    those that it mentions, so that no other can make it run again.
    """
    given = [*first.varied, *first.compute, *(() if is_same else first.fixed)]
    given = [name for name in given if is_same or name != MACHINE]
    if (used := probe.description.used) is None:
        return [name for name in given if probe.knows(name)]
    if is_same:
        own = probe.model.parameters.model_fields
        return [name for name in given if name in used or name in own]
    every = {*given, *first.signature.declared, *members(first, first.at(first.spread(1)))}
    return [name for name in sorted(used) if name in every]


def _read_space(
    document: Document, file: StudyFile, section: layout.Confirm, first: Space
) -> SecondSpace:
    model = section.model or first.signature.model_name
    is_same = match_name(model, [first.signature.model_name]) is not None
    own = _flat(first.signature, section.set)
    own |= {MACHINE: section.machine} if section.machine else {}
    if is_same and not (own or section.compute):
        raise document.error(_HERE, "confirm needs a second model, or other values in set")
    mine = [*own, *_flat(first.signature, section.compute)]
    inherited = _flat(first.signature, file.set) if is_same else {}
    inherited |= {MACHINE: file.machine} if is_same and file.machine else {}
    inherited = {name: value for name, value in inherited.items() if not match_name(name, mine)}

    def signature_with(names: Sequence[str]) -> Signature:
        was = first.signature.given.varied if is_same else {}
        varied = {name: was.get(match_name(name, was) or "", []) for name in names}
        varied = {name: values for name, values in varied.items() if not match_name(name, mine)}
        varied |= {name: [] for name in section.compute}
        judged = [section.metrics.get(name, name) for name in file.objectives]
        given = Given(inherited | own, varied, document.folder, judged)
        return read_signature(document, model, given, _HERE)

    offered = _offered(first, signature_with([*first.varied, *first.compute]), is_same)
    offered = [name for name in offered if not match_name(name, mine)]
    settings = Settings(signature := signature_with(offered))
    if is_same:
        settings.labels |= first.settings.labels
        settings.machines |= first.settings.machines
        settings.machine_files |= first.settings.machine_files
    kept = {name: value for name, value in inherited.items() if signature.knows(name)}
    fixed = settings.values(document, ("set",), kept)
    fixed |= settings.values(document, (*_HERE, "set"), own)
    if signature.model.default_machine and MACHINE not in fixed:
        fixed[MACHINE] = settings.machine(signature.model.default_machine, document.folder)
    places = {name: place for name, _, place in settings.entries(document, (*_HERE, "set"), own)}

    compute = {}
    for name, text, place in settings.entries(document, (*_HERE, "compute"), section.compute):
        if name in places:
            raise document.error(place, f"{name} is also given under set; keep one of them")
        compute[name] = read_expression(document, place, text, first.signature)
    passed = {signature.find(name): name for name in offered}
    space = SecondSpace(
        settings, fixed, first.axes, compute, first.where, first=first, passed=passed
    )
    points = space.at(space.spread(_CHECKED_POINTS))
    if signature.description.points is None:  # a table may well lack some designs
        check_points(document, space, points.take(space.allows(points)), places, _HERE)
    return space


def _read_metrics(
    document: Document, section: layout.Confirm, study: Study, second: Signature
) -> dict[str, Expression]:
    first, declared = study.space.signature, list(second.description.metrics)
    results = [*first.description.metrics, *study.question.derive]
    is_open = second.description.open_metrics

    class Theirs(Columns):
        def find(self, name: str) -> str:
            if found := match_name(name, [*declared, *second.declared]) or (is_open and name):
                return found
            raise ValueError(f"{second.model_name} gives no {name}{suggestion(name, declared)}")

    metrics = {}
    for written, text in section.metrics.items():
        place = (*_HERE, "metrics", written)
        name = match_name(written, results)
        if name is None and (first.knows(written) or not first.description.open_metrics):
            hint = suggestion(written, results)
            hint = "; write ours: theirs" if match_name(written, declared) else hint
            raise document.error(place, f"{written} is no result of {first.model_name}{hint}")
        text = f"`{text}`" if match_name(text, declared) else text
        scope = Theirs(second, declared, is_open)
        metrics[name or written] = read_expression(document, place, text, scope)
    return metrics


def _second_question(study: Study, columns: Sequence[str]) -> Question:
    """Baselines may double the slow runs, so they stay only if they are one, or are judged on."""
    question = study.question
    names = {name for index in study.design_axes for name in study.space.axes[index].names}

    def needs_ratio(results: Sequence[str]) -> bool:
        return any(n.endswith(RATIO) and n not in columns for n in question.behind(results))

    if not question.baseline or names <= question.baseline.keys() or needs_ratio(question.judged):
        return question
    derive = {name: own for name, own in question.derive.items() if not needs_ratio([name])}
    return replace(question, baseline={}, derive=derive)


def read_confirm(document: Document, file: StudyFile, study: Study) -> Confirm:
    section, first, question = file.confirm, study.space, study.question
    assert section is not None
    if not question.objectives:
        raise document.error(_HERE, "confirm needs objectives, such as {NAME: min}")
    if not study.design_axes:
        raise document.error(_HERE, "confirm needs axes to choose from, under sweep or points")
    names = column_names(first, list(question.derive), has_baseline=False)
    for name in names:
        if name in (CONFIRMED, CONFIRM_TRIAL, *(other + AS_CONFIRMED for other in names)):
            raise document.error(_HERE, f"confirm adds a column {name}; rename the study's own")

    space = _read_space(document, file, section, first)
    # Its plan jobs read the whole quick table, as the study's own do.
    planning: dict[layout.Step, layout.Resources] = {
        step: asked for step, asked in study.resources.items() if step == "plan"
    }
    second = replace(
        study,
        space=space,
        question=_second_question(study, names),
        limits=Limits(section.timeout or space.signature.model.timeout, section.memory),
        search=Search(**{name: getattr(section, name) for name in Rounds.model_fields}),
        compare=(),
        resources=planning | section.resources,
        confirms=True,
    )
    heard = {*space.passed.values(), *(n for e in space.compute.values() for n in e.names)}
    for name, expression in reversed(first.compute.items()):
        heard.update(expression.names if name in heard else ())
    confirm = Confirm(
        second,
        _read_metrics(document, section, study, space.signature),
        document.locate((*_HERE, "metrics")),
        [n for axis in first.axes if axis.size > 1 for n in axis.names if n not in heard],
    )
    if len(confirm.unheard) == sum(len(axis.names) for axis in first.axes if axis.size > 1) > 0:
        raise document.error(
            _HERE,
            f"{space.signature.model_name} takes none of {', '.join(confirm.unheard)}, so every "
            "design would be the same run; use their names in set, or give it them with compute",
        )
    ours, theirs = first.signature.description, space.signature.description
    if not (ours.open_metrics or theirs.open_metrics):
        with document.at(*_HERE, "metrics"):
            shared_metrics(study, confirm, [*ours.metrics, *question.derive], list(theirs.metrics))
    return confirm
