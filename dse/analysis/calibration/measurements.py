"""The user's table of measurements, as points of a study's model and the results to aim for."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from dse.analysis.wording import listed
from dse.errors import InputError, suggestion
from dse.models import Given
from dse.run.direct import evaluate_points
from dse.study.axes import Choices
from dse.study.document import shown
from dse.study.signature import Signature, match_name
from dse.study.space import Space
from dse.study.study import Study

_READER = "table"  # the model that reads files of results as people save them
_MAX_ROWS = 10_000


@dataclass(frozen=True)
class Measurements:
    space: Space  # the study's, with one axis: the measured designs
    names: list[str]  # of the measured results
    values: np.ndarray  # a row a design; NaN where it was not measured
    ignored: list[str]  # columns that are neither parameters nor results


def _read(path: Path, columns: list[str], store: Path) -> list[dict[str, Any]]:
    """A row for each design. Repeated measurements are averaged."""
    fixed = {"file": str(path), "repeats": "mean", "parameters": columns}
    designs = Signature(_READER, Given(fixed, {}, Path.cwd())).description.points or ()
    if len(designs) > _MAX_ROWS:
        raise InputError(f"{shown(path)} has {len(designs):,} designs; the limit is {_MAX_ROWS:,}")
    given = [{name: v for name, v in design.items() if v is not None} for design in designs]
    return evaluate_points(_READER, [fixed | design for design in given], store)


def _value(space: Space, name: str, value: Any, folder: Path) -> Any:
    """A file may be named as the study names it, or as its reports do, or from the table."""
    settings, declared = space.settings, space.signature.declaration(name)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if declared is None or declared.is_path:
        own = [
            v
            for axis in space.axes
            if isinstance(axis, Choices)
            for v in axis.columns.get(name, ())
        ]
        own += [space.fixed[name]] if name in space.fixed else []
        labels = {known: str(settings.label(known)) for known in own}
        for cut in (str, lambda text: Path(text).name, lambda text: Path(text).name.split(".")[0]):
            if len(found := [known for known, label in labels.items() if cut(label) == value]) == 1:
                return found[0]
    return settings.value(name, value, folder)


def _results(
    study: Study, columns: Mapping[str, Any], renamed: Mapping[str, str], file: str
) -> dict[str, str]:
    """Each measured result of the study, and its column."""
    signature = study.space.signature
    known = [*signature.description.metrics, *study.question.derive]
    known += (
        study.question.behind(study.question.judged) if signature.description.open_metrics else ()
    )
    found = {name: column for column in columns if (name := match_name(column, known))}
    if renamed:
        found = {}
    for written, column in renamed.items():
        name = match_name(written, known) or (
            written if signature.description.open_metrics else None
        )
        if not name:
            raise InputError(f"{written} is no result of the study{suggestion(written, known)}")
        if (match := match_name(column, columns)) is None:
            raise InputError(f"{file} has no column {column}{suggestion(column, columns)}")
        found[name] = match
    if not found:
        raise InputError(
            f"no column of {file} is named as a result of the study; "
            f"say which is which with --metric RESULT=COLUMN{suggestion('', columns)}"
        )
    return found


def read_measurements(
    study: Study, path: Path, renamed: Mapping[str, str], store: Path
) -> Measurements:
    """`renamed` has the results to fit, and their columns; by default all that have one."""
    space, signature, file = study.space, study.space.signature, shown(path)
    if not path.is_file():
        raise InputError(f"there is no file {file}")
    fixed = {"file": str(path), "repeats": "mean"}
    named: dict[str, list[Any]] = {
        name: [] for name in (*space.varied, *signature.declared) if name not in fixed
    }
    table = Signature(_READER, Given(fixed, named, Path.cwd()))
    own = table.model.parameters.model_fields
    columns = [name for name in (*table.declared, *table.description.metrics) if name not in own]
    parameters = {column: signature.find(column) for column in columns if signature.knows(column)}
    results = _results(
        study, dict.fromkeys(c for c in columns if c not in parameters), renamed, file
    )
    lacking = [
        name
        for axis in space.axes
        for name in axis.names
        if name not in parameters.values() and (axis.size > 1 or not isinstance(axis, Choices))
    ]
    if lacking or not parameters:
        wanted = f"{listed(lacking)}, which the study varies" if lacking else "a parameter"
        raise InputError(f"{file} has no column for {wanted}{suggestion('', columns)}")
    for name, column in results.items():
        ours, theirs = signature.unit(name), table.unit(column)
        if ours and theirs and ours != theirs:
            raise InputError(f"{file}: {column} is in {theirs}, but {name} is in {ours}")

    rows = _read(path, list(parameters), store)
    try:
        axis = {
            name: [
                None if row[c] is None else _value(space, name, row[c], path.parent) for row in rows
            ]
            for c, name in parameters.items()
        }
        values = np.array([[row.get(column) for column in results.values()] for row in rows], float)
    except ValueError as error:
        raise InputError(f"{file}: {error}") from None
    single = {
        name: column[0]
        for each in space.axes
        if isinstance(each, Choices)
        for name, column in each.columns.items()
        if name not in axis and column[0] is not None
    }
    measured = replace(
        space,
        fixed=space.fixed | single,
        axes=[Choices(dict(axis))],
        compute={name: own for name, own in space.compute.items() if name not in axis},
        where=(),
    )
    ignored = [c for c in columns if c not in parameters and c not in results.values()]
    return Measurements(measured, list(results), values, ignored)
