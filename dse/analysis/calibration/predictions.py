"""The model's results for the measured designs, under trial values of the unknowns."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from pathlib import Path

import numpy as np
import pandas as pd

from dse.analysis.calibration.measurements import Measurements
from dse.analysis.calibration.unknowns import Unknown, write_figures
from dse.analysis.derived import is_ok, numbers, require, with_derived
from dse.hashing import hash_text
from dse.run.sitting import Sitting
from dse.study.space import Points
from dse.study.study import Question


class Predictions:
    """`scratch` is a folder for trial files of prices."""

    def __init__(
        self,
        sitting: Sitting,
        question: Question,
        measured: Measurements,
        unknowns: Sequence[Unknown],
        scratch: Path,
    ) -> None:
        self._sitting, self._measured, self._unknowns = sitting, measured, unknowns
        self._scratch = scratch
        needed = question.behind(measured.names)
        derive = {name: own for name, own in question.derive.items() if name in needed}
        self._question = replace(question, derive=derive, constraints=())
        # An error is a share of the measurement, or of a typical one where that is 0.
        sizes = pd.DataFrame(np.abs(measured.values)).replace(0, np.nan)
        self._sizes = sizes.fillna(sizes.median()).fillna(1).to_numpy()

    def _points(self, values: np.ndarray | None, rows: np.ndarray) -> Points:
        space, pinned = self._measured.space, dict[str, object]()
        for own, value in zip(self._unknowns, () if values is None else values, strict=False):
            if own.cell is None:
                pinned[own.name] = own.plain(value)
            elif own.parameter not in pinned and values is not None:
                path = self._scratch / f"{own.parameter}-{hash_text(repr(values.tolist()))}.csv"
                write_figures(space, self._unknowns, values, own.parameter, path)
                pinned[own.parameter] = path
        return space.at(rows[:, None], pinned)

    def table(self, trials: Sequence[np.ndarray | None], rows: np.ndarray) -> pd.DataFrame:
        """These rows under each set of values in turn. None stands for the study as it is."""
        points = reduce(Points.extended, (self._points(values, rows) for values in trials))
        return with_derived(self._sitting.table(points), self._question, None)

    def errors(self, trials: Sequence[np.ndarray | None], rows: np.ndarray) -> np.ndarray:
        """By set, row and result. One that was not measured has none, and a lost run has NaN."""
        table, measured = self.table(trials, rows), self._measured
        found = np.column_stack(
            [numbers(require(table, name, "calibrate")) for name in measured.names]
        )
        found = np.where(is_ok(table)[:, None], found, np.nan).reshape(len(trials), len(rows), -1)
        errors = (found - measured.values[rows]) / self._sizes[rows]
        return np.asarray(np.where(np.isnan(measured.values[rows]), 0, errors))
