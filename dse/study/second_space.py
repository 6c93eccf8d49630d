"""A study's designs, as the points of the model that confirms them."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dse.study.axes import as_column
from dse.study.space import Points, Space, tidy_column


@dataclass(frozen=True, kw_only=True)
class SecondSpace(Space):
    """It has the axes of `first`. Its `compute` and `where` are in the first model's names."""

    first: Space
    passed: dict[str, str] = field(default_factory=dict)  # a parameter, and its name in `first`

    def at(self, positions: np.ndarray, pinned: Mapping[str, Any] | None = None) -> Points:
        theirs = self.first.at(positions, pinned)
        columns = {name: self._received(name, theirs) for name in self.passed}
        for name, expression in self.compute.items():
            columns[name] = tidy_column(self.first.evaluate(expression, theirs))
        return Points(positions, columns)

    def allows(self, points: Points) -> np.ndarray:
        return self.first.allows(self.first.at(points.positions))

    def _received(self, name: str, points: Points) -> np.ndarray:
        first, source = self.first, self.passed[name]
        if first.signature.model_name == self.signature.model_name and source in points.columns:
            return points.columns[source]
        values = np.broadcast_to(np.asarray(first.column(source, points), object), len(points))
        checked = {text: self._checked(name, v) for text, v in {repr(v): v for v in values}.items()}
        return as_column(checked[repr(value)] for value in values)

    def _checked(self, name: str, value: Any) -> Any:
        """A value that the second model refuses is left for the point's row to tell of."""
        folder = self.signature.given.folder
        files = {label: path for path, label in self.first.settings.labels.items()}
        if isinstance(value, str) and value in files and (folder / value).resolve() != files[value]:
            value = os.path.relpath(files[value], folder)  # it was written in another folder
        with suppress(ValueError):
            return None if value is None else self.settings.value(name, value, folder)
        return value
