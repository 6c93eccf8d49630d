"""A design space, and the points in it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import repeat
from typing import Any

import numpy as np
from pydantic import ValidationError

from dse.study.axes import Axis, Choices, as_column
from dse.study.expressions import Expression
from dse.study.settings import Settings
from dse.study.signature import MACHINE, Signature

MAX_GRID = 10_000_000
_CHUNK = 65_536


@dataclass(frozen=True)
class Points:
    """Points by column. `positions` has each one's place on every axis, a row a point."""

    positions: np.ndarray
    columns: dict[str, np.ndarray]

    def __len__(self) -> int:
        return len(self.positions)

    def take(self, rows: np.ndarray | slice) -> "Points":
        return Points(self.positions[rows], {name: c[rows] for name, c in self.columns.items()})

    def extended(self, other: "Points") -> "Points":
        """These points and then the other's, which may give values to more parameters."""
        columns = {}
        for name, theirs in other.columns.items():
            own = self.columns.get(name, np.full(len(self), None))
            kind = None if own.dtype == theirs.dtype else object
            columns[name] = np.concatenate([own, theirs], dtype=kind)
        return Points(np.concatenate([self.positions, other.positions]), columns)

    def rows(self) -> Iterator[dict[str, Any]]:
        """Each point's own values, without the fixed ones."""
        names = list(self.columns)
        gaps = any(column.dtype == object for column in self.columns.values())
        for start in range(0, len(self), _CHUNK):
            lists = [column[start : start + _CHUNK].tolist() for column in self.columns.values()]
            for values in zip(*lists, strict=True) if names else repeat((), len(self)):
                row = dict(zip(names, values, strict=True))
                yield {name: v for name, v in row.items() if v is not None} if gaps else row


@dataclass(frozen=True)
class Space:
    """The points that a study is about."""

    settings: Settings
    fixed: dict[str, Any] = field(default_factory=dict)
    axes: Sequence[Axis] = ()
    compute: dict[str, Expression] = field(default_factory=dict)  # in the order to work them out
    where: Sequence[Expression] = ()

    @property
    def signature(self) -> Signature:
        return self.settings.signature

    @property
    def size(self) -> float:
        """How many points there are before `where`."""
        return math.prod(axis.size for axis in self.axes)

    @property
    def varied(self) -> list[str]:
        return [name for axis in self.axes for name in axis.names]

    def values(self, points: Points) -> Iterator[dict[str, Any]]:
        """Each point as the model gets it: its own values, the fixed ones, then its machine's."""
        for row in points.rows():
            yield self.settings.complete(self.fixed | row)

    def at(self, positions: np.ndarray, pinned: Mapping[str, Any] | None = None) -> Points:
        """The points at these positions, whatever `where` says, with `pinned` values forced."""
        columns: dict[str, np.ndarray] = {}
        for index, axis in enumerate(self.axes):
            columns |= axis.take(positions[:, index])
        for name, value in (pinned or {}).items():
            columns[name] = as_column([value]).repeat(len(positions))
        points = Points(positions, columns)
        for name, expression in self.compute.items():
            if name not in (pinned or {}):
                column = tidy_column(self.evaluate(expression, points))
                points = replace(points, columns=points.columns | {name: column})
        return points

    def allows(self, points: Points) -> np.ndarray:
        allowed = np.ones(len(points), dtype=bool)
        for condition in self.where:
            allowed &= self.evaluate(condition, points).astype(bool)
        return allowed

    def grid(self) -> Points:
        """Every point that `where` allows. The last axis varies fastest."""
        sizes = [int(axis.size) for axis in self.axes]
        positions = np.indices(sizes, dtype=np.int32).reshape(len(sizes), int(self.size)).T
        points = self.at(positions)
        return points.take(self.allows(points)) if self.where else points

    def spread(self, count: int) -> np.ndarray:
        """Positions all over the space, the same each time: all of them, if there are few.

        Each value of an axis with at most `count` values is among them.
        """
        if self.size <= count and all(isinstance(axis, Choices) for axis in self.axes):
            sizes = [int(axis.size) for axis in self.axes]
            return np.indices(sizes).reshape(len(sizes), int(self.size)).T
        random = np.random.default_rng(0)
        columns = []
        for axis in self.axes:
            fractions = (random.permutation(count) + 0.5) / count
            listed = isinstance(axis, Choices)
            columns.append(np.floor(fractions * axis.size) if listed else axis.at(fractions))  # type: ignore[union-attr]
        return np.column_stack(columns)

    def evaluate(self, expression: Expression, points: Points) -> np.ndarray:
        return expression.evaluate(lambda name: self.column(name, points), len(points))

    def column(self, name: str, points: Points) -> Any:
        """A parameter's value in each point, asking the model only where it has to."""
        column = points.columns.get(name)
        declared = self.signature.declaration(name)
        numeric = declared is not None and (declared.takes(int) or declared.takes(float))
        if column is not None:
            if column.dtype != object:
                return column
            if not any(v is None or (numeric and isinstance(v, str)) for v in column):
                return as_column(map(self.settings.label, column))
        elif declared is None:
            return self.fixed.get(name, "")
        elif MACHINE not in points.columns:
            default = declared.field.default if name in self.signature.declared else None
            value = self.settings.complete(self.fixed).get(name, default)
            if isinstance(value, int | float) or (name in self.fixed and not numeric):
                return self.settings.label(value)
        return as_column(self._resolved(name, row) for row in points.rows())

    def _resolved(self, name: str, row: dict[str, Any]) -> Any:
        given = self.fixed | row
        values = given | self.settings.complete(given)
        if not isinstance(values.get(name), int | float) and name != MACHINE:
            try:
                values = self.signature.flatten(self.signature.build(self.settings.complete(given)))
            except ValidationError:
                declared = self.signature.declared.get(name)
                default = declared.field.default if declared else None
                values.setdefault(name, default if isinstance(default, int | float | str) else None)
        return self.settings.label(values.get(name))


def tidy_column(column: np.ndarray) -> np.ndarray:
    """Computed values as a study would give them: whole ones as integers, text as objects."""
    if column.dtype.kind != "f":
        return column.astype(object) if column.dtype.kind == "U" else column
    nearest = np.rint(column)
    whole = np.isclose(column, nearest, rtol=1e-13, atol=0) & (np.abs(column) < 2**62)
    if whole.all():
        return np.asarray(nearest, dtype=np.int64)
    tidy = column.astype(object)
    tidy[whole] = nearest[whole].astype(np.int64).tolist()
    return tidy
