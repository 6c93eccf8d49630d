"""Checking the keys of a study that say which points there are."""

from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

from pydantic import ValidationError

from dse.errors import InputError, suggestion
from dse.models import Given
from dse.models.delimited import read_delimited
from dse.models.registry import model_names
from dse.study.axes import Axis, Choices, Interval, points_file, read_axis, read_points
from dse.study.document import Document, Place, read_scalar, shown
from dse.study.expressions import Expression, Scope, parse_expression
from dse.study.layout import StudyFile
from dse.study.listed import only_listed
from dse.study.settings import Settings, is_range
from dse.study.signature import MACHINE, Signature, explain, match_name
from dse.study.space import MAX_GRID, Points, Space

_CHECKED_POINTS = 256


def read_expression(document: Document, place: Place, text: object, scope: Scope) -> Expression:
    with document.at(*place):
        if not isinstance(text, str | int | float):
            raise ValueError(f"found {text!r}, but it must be an expression")
        return parse_expression(str(text), document.locate(place), scope)


def read_conditions(
    document: Document, key: str, texts: list[str], scope: Scope
) -> list[Expression]:
    conditions = [read_expression(document, (key, i), text, scope) for i, text in enumerate(texts)]
    for condition in conditions:
        if not condition.is_condition:
            raise InputError(
                f"{condition.origin}: `{condition.text}` is not a condition such as a < b; "
                "in a [list], put one that has a comma in quotes"
            )
    return conditions


def in_order(expressions: Mapping[str, Expression]) -> dict[str, Expression]:
    """The expressions, each after those that it uses."""
    ordered: dict[str, Expression] = {}
    uses = {name: [n for n in e.names if n in expressions] for name, e in expressions.items()}
    if all(set(used) <= set(list(uses)[:index]) for index, used in enumerate(uses.values())):
        return dict(expressions)
    try:
        for name in TopologicalSorter(uses).static_order():
            ordered[name] = expressions[name]
    except CycleError as error:
        cycle = error.args[1]
        origin = expressions[cycle[0]].origin
        raise InputError(f"{origin}: {cycle[0]} depends on itself: {' <- '.join(cycle)}") from None
    return ordered


def _given(document: Document, file: StudyFile) -> Given:
    varied: dict[str, list[Any]] = {}
    for name, raw in file.sweep.items():
        if is_range(raw):
            raw = [value for key, value in raw.items() if key.lower() in ("from", "to")]
        varied[name] = raw if isinstance(raw, list) else [raw]
    rows = file.points
    if isinstance(rows, str):
        path = points_file(document, rows)
        table = read_delimited(path, shown(path), lambda _: False)
        cells = [zip(table.header, row, strict=True) for row in table.rows]
        rows = [{name: read_scalar(cell) for name, cell in row if cell} for row in cells]
    for row in rows if isinstance(rows, list) else []:
        for name, value in row.items() if isinstance(row, dict) else []:
            varied.setdefault(name, []).append(value)
    varied |= {name: [] for name in file.compute}
    return Given(file.set, varied, document.folder, tuple(file.objectives))


def read_signature(document: Document, model: str, given: Given, within: Place = ()) -> Signature:
    name = match_name(model, model_names())
    if name is None:
        raise document.error(
            (*within, "model"), f"{model} is not a model{suggestion(model, model_names())}"
        )
    try:
        return Signature(name, given)
    except InputError as error:
        raise document.error((*within, "set"), error) from None


def _claim(places: dict[str, Place], document: Document, name: str, place: Place) -> None:
    if name in places:
        earlier = f"{places[name][0]} ({document.locate(places[name])})"
        raise document.error(place, f"{name} is also given under {earlier}; keep one of them")
    places[name] = place


def check_points(
    document: Document, space: Space, points: Points, places: dict[str, Place], within: Place = ()
) -> None:
    """Build some whole points, for what the model can tell only from several values at once."""
    signature = space.signature
    for row, values in zip(points.rows(), space.values(points), strict=True):
        try:
            signature.build(values)
        except ValidationError as error:
            where = [str(part) for part in error.errors()[0]["loc"]]
            problem = explain(error)
            name = ".".join(where[: 2 if where and where[0] in signature.families else 1])
            if name in space.compute:
                continue  # its row will say so
            if error.errors()[0]["type"] == "missing":
                help_ = signature.declared[name].field.description
                problem = f"{signature.model_name} needs it ({help_})"
            blamed = name if name in places else next((n for n in places if n in problem), "")
            own = ", ".join(signature.spell(n, space.settings.label(v)) for n, v in row.items())
            at = f" (at {own})" if own and not name else ""
            place = places.get(blamed, (*within, "model"))
            raise document.error(place, f"{name}{': ' if name else ''}{problem}{at}") from None
        except InputError as error:
            raise document.error((*within, "model"), error) from None


def _check_size(document: Document, space: Space, places: dict[str, Place]) -> None:
    for axis in space.axes:
        if isinstance(axis, Interval):
            raise document.error(
                places[axis.name],
                f"the range of {axis.name} needs step or times, unless the study has a search",
            )
    if space.size > MAX_GRID:
        raise document.error(
            ("sweep",),
            f"the grid has {space.size:,} points, over the limit of {MAX_GRID:,}; "
            "sample it with search, for example `search: {budget: 200}`",
        )


def read_space(document: Document, file: StudyFile, model: str) -> Space:
    settings = Settings(read_signature(document, model, _given(document, file)))
    signature = settings.signature
    places: dict[str, Place] = {}
    fixed = settings.values(document, ("set",), file.set)
    places |= {name: place for name, _, place in settings.entries(document, ("set",), file.set)}
    if file.machine is not None:
        _claim(places, document, MACHINE, (MACHINE,))
        fixed |= settings.values(document, (), {MACHINE: file.machine})

    axes: list[Axis] = []
    for name, raw, place in settings.entries(document, ("sweep",), file.sweep):
        _claim(places, document, name, place)
        axes.append(read_axis(settings, document, name, raw, place))
    if file.points is not None:
        rows: Choices = read_points(settings, document, file.points)
        for name, column in rows.columns.items():
            if not (name in fixed and None in column):  # `set` may fill the gaps in a column
                _claim(places, document, name, ("points",))
        axes.append(rows)
    with document.at("sweep" if file.sweep else "set"):
        axes = only_listed(signature, file, fixed, axes)

    compute = {}
    for name, text, place in settings.entries(document, ("compute",), file.compute):
        _claim(places, document, name, place)
        declared = signature.declaration(name)
        if declared is None or (declared.is_path and not declared.choices):
            raise document.error(
                place, f"{name} names a file, which cannot be computed; use points"
            )
        compute[name] = read_expression(document, place, text, signature)
    if signature.model.default_machine and MACHINE not in fixed:
        fixed[MACHINE] = settings.machine(signature.model.default_machine, document.folder)
    where = read_conditions(document, "where", file.where, signature)
    space = Space(settings, fixed, axes, in_order(compute), where)

    if file.search is None:
        _check_size(document, space, places)
    points = space.at(space.spread(_CHECKED_POINTS))
    allowed = space.allows(points)
    check_points(document, space, points.take(allowed), places)
    if where or compute:
        _check_members(space, points, [*where, *compute.values()])
    if not allowed.any() and file.search is None and not len(space.grid()):
        raise document.error(("where",), "no point meets all the conditions of where")
    return space


def members(space: Space, points: Points) -> set[str]:
    """The dotted names that these points have, by the study or by the model's defaults."""
    signature = space.signature
    names = {*space.fixed, *points.columns}
    for values in space.values(points) if signature.families else ():
        try:
            names.update(signature.flatten(signature.build(values)))
        except ValidationError:
            continue
    return {name for name in names if name.partition(".")[0] in signature.families}


def _check_members(space: Space, points: Points, expressions: list[Expression]) -> None:
    known = members(space, points)
    for expression in expressions:
        for name in expression.names:
            if name.partition(".")[0] in space.signature.families and name not in known:
                raise InputError(
                    f"{expression.origin}: no point has {name}{suggestion(name, sorted(known))}"
                )
