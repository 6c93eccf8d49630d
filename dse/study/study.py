"""A checked study: a design space, and the question asked of it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from dse.study.axes import Choices
from dse.study.expressions import Expression
from dse.study.layout import Aggregate, Direction, Plot, Regress, Resources, Search, Step
from dse.study.space import Points, Space

RATIO = "_ratio"
MEETS = "meets_constraints"
CONFIRMED = "confirmed"
AS_CONFIRMED = "_confirmed"  # ends the name of a column that has the second model's values
CONFIRM_TRIAL = "confirm_trial"
_MAX_COUNTED = 500_000


@dataclass(frozen=True)
class Limits:
    """What one point may use."""

    seconds: float
    memory: int | None = None


@dataclass(frozen=True)
class Question:
    """What to work out from the results, and what to show."""

    derive: dict[str, Expression] = field(default_factory=dict)  # in the order to work them out
    replaced: Sequence[str] = ()  # the model's newer columns, whose names `derive` has taken
    objectives: dict[str, Direction] = field(default_factory=dict)
    constraints: Sequence[Expression] = ()
    baseline: dict[str, Any] = field(default_factory=dict)
    across: dict[str, Aggregate] = field(default_factory=dict)
    regress: Sequence[Regress] | None = None
    plots: Sequence[Plot] = ()
    details: Sequence[dict[str, Any]] | None = None
    tolerance: float = 0.0  # of the recommended design, from the best
    cheapest: str | None = None
    labels: dict[str, str] = field(default_factory=dict)

    def following(self, names: Iterable[str]) -> list[str]:
        """These results, and the derived values and ratios that depend on any of them."""
        found = dict.fromkeys(names)
        for _ in range(2):  # `derive` is in order, but for what uses a ratio
            for name, expression in self.derive.items():
                if any(used.removesuffix(RATIO) in found for used in expression.names):
                    found[name] = None
        return [*found, *(name + RATIO for name in found if self.baseline)]

    def behind(self, names: Iterable[str]) -> set[str]:
        """These columns, and all that they are derived from."""
        found = set(names)
        for name, expression in [*reversed(self.derive.items())] * 2:
            if {name, name + RATIO} & found:
                found.update(expression.names)
        return found

    @property
    def judged(self) -> list[str]:
        """The columns that decide which design is best."""
        bounded = (name for constraint in self.constraints for name in constraint.names)
        return list(dict.fromkeys([*self.objectives, *bounded]))


@dataclass(frozen=True)
class Confirm:
    """`second` has the study's designs, as the second model's points and under its limits."""

    second: "Study"
    metrics: dict[str, Expression]  # ours, from its results; equal names need not be listed
    origin: str
    unheard: Sequence[str]  # axes of which the second model is told nothing


@dataclass(frozen=True)
class Study:
    name: str
    path: Path
    text: str
    title: str
    description: str
    space: Space
    question: Question
    limits: Limits
    search: Search | None = None
    compare: Sequence["Study"] = ()
    resources: dict[Step, Resources] = field(default_factory=dict)
    # It has no model, and only sets `compare` side by side. `space` is the first one's.
    only_compares: bool = False
    confirm: Confirm | None = None
    confirms: bool = False  # it is the `second` of another study

    @property
    def stages(self) -> list["Study"]:
        return [self, self.confirm.second] if self.confirm else [self]

    @property
    def suite_axes(self) -> list[int]:
        """The axes that `across` names. A design is a position on each of the others."""
        across = self.question.across
        return [i for i, axis in enumerate(self.space.axes) if across.keys() & set(axis.names)]

    @property
    def suite_size(self) -> int:
        return math.prod(int(self.space.axes[index].size) for index in self.suite_axes)

    @property
    def design_axes(self) -> list[int]:
        return [index for index in range(len(self.space.axes)) if index not in self.suite_axes]

    def design_count(self) -> float:
        """How many designs there are. `where` is applied only if they are few enough to list."""
        sizes = [self.space.axes[index].size for index in self.design_axes]
        is_listed = all(isinstance(axis, Choices) for axis in self.space.axes)
        if not (self.space.where and is_listed and self.space.size <= _MAX_COUNTED):
            return math.prod(map(float, sizes))
        return float(self.allows(np.indices(list(map(int, sizes))).reshape(len(sizes), -1).T).sum())

    def points_of(self, designs: np.ndarray) -> Points:
        """Each design on the whole suite, design by design, whatever `where` says.

        A row of `designs` has a position on each of `design_axes`.
        """
        sizes = [int(self.space.axes[index].size) for index in self.suite_axes]
        suite = np.indices(sizes).reshape(len(sizes), math.prod(sizes)).T
        positions = np.empty((len(designs) * len(suite), len(self.space.axes)))
        positions[:, self.design_axes] = designs.repeat(len(suite), axis=0)
        positions[:, self.suite_axes] = np.tile(suite, (len(designs), 1))
        return self.space.at(positions)

    def allows(self, designs: np.ndarray) -> np.ndarray:
        """Which designs meet `where` on every member of the suite."""
        if not self.space.where or not len(designs):
            return np.ones(len(designs), dtype=bool)
        allowed = self.space.allows(self.points_of(designs))
        return np.asarray(allowed.reshape(len(designs), -1).all(axis=1))

    @property
    def input_files(self) -> list[Path]:
        """The files that the study names. Preparing its points may find more."""
        every = [stage.space.settings for stage in self.stages]
        named = (path for settings in every for path in settings.labels if path.is_file())
        return sorted({*named, *(path for settings in every for path in settings.sources)})
