"""What a search is told about the designs that it proposes.

A design is a row of positions on the study's `design_axes`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from dse.study.study import Question


@dataclass(frozen=True)
class Verdicts:
    """A row for each design."""

    objectives: np.ndarray  # a column each, as the study has them; NaN with no result
    acceptable: np.ndarray  # it has a result, and that meets the constraints
    margins: np.ndarray = field(default_factory=lambda: np.empty(0))  # see dse.search.margins

    def __post_init__(self) -> None:
        if not self.margins.size:
            object.__setattr__(self, "margins", np.empty((len(self.acceptable), 0)))

    def __len__(self) -> int:
        return len(self.acceptable)

    def __getitem__(self, rows: slice | np.ndarray) -> "Verdicts":
        return Verdicts(self.objectives[rows], self.acceptable[rows], self.margins[rows])

    @property
    def has_result(self) -> np.ndarray:
        return np.asarray(np.isfinite(self.objectives).all(axis=1))

    def costs(self, question: Question) -> np.ndarray:
        """The objectives, negated where more is better."""
        signs = [1 if way == "min" else -1 for way in question.objectives.values()]
        return np.asarray(self.objectives * signs)

    def agrees(self, other: "Verdicts") -> bool:
        """But for the rounding in which processors differ."""
        return not len(self) or (
            np.array_equal(self.acceptable, other.acceptable)
            and np.allclose(self.objectives, other.objectives, rtol=1e-12, atol=0, equal_nan=True)
            and self.margins.shape == other.margins.shape
            and np.allclose(self.margins, other.margins, rtol=0, atol=1e-9)
        )

    @classmethod
    def none(cls, question: Question) -> "Verdicts":
        return cls(np.empty((0, len(question.objectives))), np.empty(0, bool))

    @classmethod
    def joined(cls, parts: Sequence["Verdicts"]) -> "Verdicts":
        parts = [part for part in parts if len(part)] or parts
        return cls(
            np.concatenate([part.objectives for part in parts]),
            np.concatenate([part.acceptable for part in parts]),
            np.concatenate([part.margins for part in parts]),
        )
