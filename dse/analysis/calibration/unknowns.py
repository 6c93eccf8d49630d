"""What is to be fitted: parameters, and figures in a file of prices."""

import csv
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from dse.analysis.calibration.fitting import Limits
from dse.errors import InputError
from dse.models.delimited import read_delimited
from dse.models.units import BASE_UNITS, quantity
from dse.study.document import read_scalar, shown
from dse.study.signature import Declared, match_name
from dse.study.space import Space

_ITEM = "item"
_GUESS = 10  # for a parameter whose default is no number


@dataclass(frozen=True)
class Unknown:
    name: str
    parameter: str
    start: float
    low: float
    high: float
    is_whole: bool = False
    unit: str | None = None
    cell: tuple[str, str] | None = None  # its item and column, in the file that `parameter` names

    def plain(self, value: float) -> int | float:
        return int(value) if self.is_whole else float(value)


def limits_of(unknowns: Sequence[Unknown]) -> Limits:
    columns = zip(*((own.start, own.low, own.high) for own in unknowns), strict=True)
    start, low, high = (np.array(column, dtype=float) for column in columns)
    return Limits(start, low, high, np.array([own.is_whole for own in unknowns]))


def _rows_of(space: Space, parameter: str) -> list[dict[str, str]]:
    path = space.settings.complete(space.fixed).get(parameter)
    if not isinstance(path, Path):
        return []
    table = read_delimited(path, shown(path), lambda name: name.lower() == _ITEM)
    header = [name.lower().replace(" ", "_") for name in table.header]
    return [dict(zip(header, row, strict=True)) for row in table.rows]


def write_figures(
    space: Space, unknowns: Sequence[Unknown], values: np.ndarray, parameter: str, path: Path
) -> None:
    """The study's own file, if it has one, with these values in it."""
    rows = _rows_of(space, parameter)
    for own, value in zip(unknowns, values, strict=True):
        if own.cell and own.parameter == parameter:
            item, column = own.cell
            if not (found := [row for row in rows if row.get(_ITEM, "").lower() == item]):
                rows += (found := [{_ITEM: item}])
            found[0][column] = repr(float(value))
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(name for row in rows for name in row)))
        writer.writeheader()
        writer.writerows(rows)


def _bounds(declared: Declared, is_whole: bool) -> tuple[float, float]:
    def ranges(schema: Any) -> Iterator[dict[str, Any]]:
        if isinstance(schema, dict) and schema.get("type") in ("int", "float", "function-before"):
            yield schema
        for part in schema.values() if isinstance(schema, dict) else schema:
            if isinstance(part, dict | list | tuple):
                yield from ranges(part)

    low, high, gap = -math.inf, math.inf, 1 if is_whole else 1e-12
    for own in ranges(declared.adapter.core_schema):
        own = own | own.get("metadata", {}).get("pydantic_js_updates", {})
        low = max(low, own.get("ge", low), own.get("gt", low - gap) + gap)
        high = min(high, own.get("le", high), own.get("lt", high + gap) - gap)
    return low, high


def _figure(space: Space, parameter: str, place: str) -> Unknown:
    item, _, column = place.lower().rpartition(".")
    if not item:
        raise ValueError(f"name an item and a column, as in {parameter}.ddr.energy_pj")
    rows = [row for row in _rows_of(space, parameter) if row.get(_ITEM, "").lower() == item]
    if len(rows) > 1:
        raise ValueError(f"the study's {parameter} has {len(rows)} rows for {item}; keep one")
    value = read_scalar(rows[0].get(column, "")) if rows else ""
    start = math.nan if isinstance(value, str) else value
    return Unknown(
        f"{parameter}.{item}.{column}", parameter, start, 0, math.inf, cell=(item, column)
    )


def _parameter(space: Space, written: str) -> Unknown:
    name = space.signature.find(written)
    declared = space.signature.declaration(name)
    if declared is None or not (declared.takes(int) or declared.takes(float)):
        raise ValueError("it is not a number, so it cannot be fitted")
    if name in (*space.varied, *space.compute):
        raise ValueError("it varies from one measurement to the next, so it cannot be fitted")
    is_whole = not declared.takes(float)
    low, high = _bounds(declared, is_whole)
    (value, *_) = np.ravel(space.column(name, space.at(space.spread(1)))).tolist()
    start = value if isinstance(value, int | float) else math.nan
    low = low if math.isfinite(low) or start < 0 else 0
    return Unknown(name, name, start, low, high, is_whole, declared.unit)


def _with_range(own: Unknown, text: str) -> Unknown:
    """`text` is empty, a value to start from, or LOW..HIGH."""
    unit = own.unit if own.unit in BASE_UNITS else None
    given = [float(quantity(end.strip(), unit)) for end in text.split("..", 1) if text]
    start, low, high = own.start, own.low, own.high
    if len(given) == 2:
        low, high = max(low, given[0]), min(high, given[1])
        start = start if low <= start <= high else math.sqrt(low * high) if low > 0 else high / 2
    elif given:
        start = given[0]
    elif math.isnan(start) and own.cell:
        raise ValueError(f"the study gives no figure to start from; write {own.name}=VALUE")
    elif math.isnan(start):
        start = min(max(_GUESS, low), high)
    if own.is_whole:
        start, low, high = np.rint(start), np.ceil(low), np.floor(high)
    if not low <= start <= high or low >= high:
        raise ValueError(f"{text} leaves no room; it may run from {own.low:g} to {own.high:g}")
    return replace(own, start=start, low=low, high=high)


def read_unknowns(space: Space, words: Sequence[str]) -> list[Unknown]:
    """From NAME, NAME=START or NAME=LOW..HIGH. Raises InputError."""
    found: dict[str, Unknown] = {}
    files = [name for name, own in space.signature.declared.items() if own.is_path]
    for word in words:
        written, _, text = word.partition("=")
        head, dot, place = written.partition(".")
        try:
            file = match_name(head, files) if dot else None
            own = _figure(space, file, place) if file else _parameter(space, written)
            if own.name in found:
                raise ValueError("it is named twice")
            found[own.name] = _with_range(own, text)
        except ValueError as error:
            prefix = "" if str(error).startswith(written) else f"{written}: "
            raise InputError(f"{prefix}{error}") from None
    return list(found.values())
