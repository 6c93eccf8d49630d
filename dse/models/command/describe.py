"""A study's own names as the command model's parameters and metrics."""

import difflib
import re
from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, TypeAdapter, ValidationError, create_model, model_validator

from dse.errors import InputError
from dse.models.command.invocation import invocation
from dse.models.command.parameters import CommandParameters
from dse.models.command.placeholders import names_in
from dse.models.interface import Description, Given
from dse.models.parameters import RESERVED, Metric, Scalar, Unit, parameter
from dse.models.study_folder import StudyFolder
from dse.models.units import NUMBER, base_unit, quantity

WORKSPACE = "workspace"
METRICS = {WORKSPACE: Metric("the point's folder, under the store", kind=str)}
# Not 2d, 4k or 7b, which are more often names than quantities.
_QUANTITY = re.compile(rf"{NUMBER}(?P<unit>\s+\S.*|[KMG]|[^\W\d][\w/]+)")
_STUDY_KEYS = ("timeout", "memory")


class _Checked(CommandParameters):
    @model_validator(mode="after")
    def _can_run(self) -> Self:
        invocation(self)
        return self


def _built_in(name: str) -> str | None:
    folded = re.sub("[ -]", "_", name.strip().lower())
    return folded if folded in CommandParameters.model_fields else None


def _settings(given: Given, field: str) -> list[Any]:
    """Each value that the study gives a built-in parameter. Bad ones are refused later, by line."""
    written = [value for name, value in given.fixed.items() if _built_in(name) == field]
    written += [v for name, vs in given.varied.items() if _built_in(name) == field for v in vs]
    adapter = TypeAdapter[Any](CommandParameters.model_fields[field].rebuild_annotation())
    try:
        return [item for value in written for item in adapter.validate_python(value)]
    except ValidationError:
        return []


def _unit(values: Sequence[Any]) -> str | None:
    """The base unit of these values, if they are quantities of one kind."""
    matches = [_QUANTITY.fullmatch(value.strip()) for value in values if isinstance(value, str)]
    units = {match and base_unit(match["unit"]) for match in matches}
    return units.pop() if len(units) == 1 else None


def _field(name: str, values: Sequence[Any], verbatim: bool) -> tuple[Any, Any]:
    kind: Any = Scalar
    if verbatim or (values and all(isinstance(value, str) for value in values)):
        kind = str
    if not verbatim and (unit := _unit(values)):

        def convert(value: object) -> object:
            return quantity(str(value), unit) if isinstance(value, str | float) else value

        kind = Annotated[int | float, Unit(unit), BeforeValidator(convert)]
    return kind | None, parameter(None, help="", alias=name)


def _placeholders(given: Given, folder: StudyFolder) -> set[str]:
    texts = [*_settings(given, "command"), *_settings(given, "inputs")]
    texts += [text for _, text in _settings(given, "environment")]
    for _, source in _settings(given, "templates"):
        try:
            texts += [source, folder.template(source)]
        except ValueError:
            texts.append(source)
    return {name for text in texts for name in names_in(text)}


def _check_name(name: str, is_spare: bool) -> None:
    """Any name may be the user's own, so a misspelt built-in one shows only by going unused."""
    if name in (*RESERVED, WORKSPACE):
        raise InputError(f"the table has a column {name} already; rename that parameter")
    if is_spare and name in _STUDY_KEYS:
        raise InputError(f"{name} is a key of the study, not a parameter; move it out of set")
    close = difflib.get_close_matches(name.lower(), CommandParameters.model_fields, 1, 0.8)
    if is_spare and close:
        raise InputError(f"no placeholder uses {name}; did you mean {close[0]}?")


def describe(given: Given) -> Description:
    written = {name: [value] for name, value in given.fixed.items()} | dict(given.varied)
    own = {name: values for name, values in written.items() if not _built_in(name)}
    folder = StudyFolder(given.folder)
    used, verbatim = _placeholders(given, folder), _settings(given, "verbatim")
    for name in own:
        _check_name(name, name not in used and name not in given.varied)
    fields = {
        f"own_{index}": _field(name, values, name in verbatim)
        for index, (name, values) in enumerate(own.items())
    }
    kind: Any = create_model("CommandPoint", __base__=_Checked, **fields)  # type: ignore[call-overload]
    kind.folder, kind.own = folder, dict(zip(own, fields, strict=True))

    readings = _settings(given, "metrics")
    for reading in readings:
        if reading.name in (*own, *RESERVED, WORKSPACE, *CommandParameters.model_fields):
            raise InputError(
                f"the table has a column {reading.name} already; "
                f"rename the metric, as in metrics: {{my_{reading.name}: {reading.name}}}"
            )
    # Whole numbers stay whole, and a column with others is not narrowed.
    metrics = {r.name: Metric(r.help, r.unit, int) for r in readings}
    return Description(
        kind, metrics | METRICS, open_metrics=not readings, uses_folder=True, used=used
    )
