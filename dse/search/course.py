"""The terms of a search: how many rounds it has, what they depend on, and when it is over.

The Snakefile imports this, so it stays clear of Optuna, pandas and scikit-learn.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from dse.hashing import hash_text
from dse.search.progress import Progress, Round
from dse.search.verdicts import Verdicts
from dse.study.axes import Axis, Interval
from dse.study.layout import Search
from dse.study.study import Study

REVISION = 3  # raise it when a sampler would propose other designs


def fingerprint(study: Study) -> str:
    """All that proposals depend on, apart from results. When to stop is not part of it."""
    assert study.search is not None
    space, label = study.space, study.space.settings.label

    def column(values: Sequence[Any]) -> Any:
        plain = isinstance(values, range) or set(map(type, values)) <= {int, float, bool, str}
        return values if plain else label(values)

    def spelled(axis: Axis) -> Any:
        if isinstance(axis, Interval):
            return axis
        return {name: column(values) for name, values in axis.columns.items()}

    expressions = [*space.where, *space.compute.values()]
    used = sorted({name for expression in expressions for name in expression.names})
    layers = [space.fixed, *space.settings.machines.values()]
    parts = [
        REVISION,
        {name: getattr(study.search, name) for name in ("batch", "seed", "sampler", "warm_start")},
        [spelled(axis) for axis in space.axes],
        study.design_axes,
        list(space.compute),
        [(expression.source, expression.names) for expression in expressions],
        [[label(layer.get(name)) for name in used] for layer in layers],
        study.question.objectives,
        *["asynchronous"] * study.search.asynchronous,
    ]
    return hash_text(repr(parts))


def last_advance(costs: np.ndarray, tolerance: float) -> int | None:
    """The last row to move the front: no earlier such row was within `tolerance` of it in all.

    Small gains so add up, until they count. A row with NaN moves nothing.
    """
    marks, last = costs[:0], None
    for row in np.flatnonzero(np.isfinite(costs).all(axis=1)).tolist():
        if not (marks <= costs[row] + tolerance * np.abs(costs[row])).all(axis=1).any():
            marks, last = np.vstack([marks[(marks < costs[row]).any(axis=1)], costs[row]]), row
    return last


@dataclass(frozen=True)
class Course:
    """`folder` lasts between runs."""

    study: Study
    folder: Path

    @property
    def settings(self) -> Search:
        assert self.study.search is not None
        return self.study.search

    @property
    def sizes(self) -> list[int]:
        """How many designs each round should have, from round 1 on."""
        budget, batch = self.settings.budget, self.settings.batch
        return [min(batch, budget - spent) for spent in range(0, budget, batch)]

    def progress(self, basis: str | None = None) -> Progress:
        """With no `basis`, the saved rounds are taken whatever theirs was."""
        widths = len(self.study.design_axes), len(self.study.question.objectives)
        return Progress(self.folder, fingerprint(self.study), basis, widths)

    def stands_still(self, verdicts: Sequence[Verdicts]) -> bool:
        """Whether `patience` has run out. The first verdicts are the warm start's."""
        if self.settings.patience is None:
            return False
        every = Verdicts.joined(verdicts)
        costs = np.where(every.acceptable[:, None], every.costs(self.study.question), np.nan)
        last = last_advance(costs, self.settings.tolerance)
        return (
            last is not None
            and len(costs) - max(last + 1, len(verdicts[0])) >= self.settings.patience
        )

    def rounds_left(self, rounds: Sequence[Round] | None = None) -> int:
        """How many full rounds remain after these, by default the saved ones.

        That is a guess: only their results can tell whether they still hold.
        """
        rounds = self.progress().rounds() if rounds is None else rounds
        settings, verdicts, spent = self.settings, [], 0
        for number, saved in enumerate(rounds):
            wanted = min(settings.batch, settings.budget - spent)
            is_cut = number and len(saved.designs) < wanted and not settings.asynchronous
            if saved.verdicts is None or (is_cut and not saved.is_last):
                break
            verdicts.append(saved.verdicts)
            spent += len(saved.designs) if number else 0
            if saved.is_last or spent >= settings.budget:
                return 0
        if verdicts and self.stands_still(verdicts):
            return 0
        return -(-(settings.budget - spent) // settings.batch)
