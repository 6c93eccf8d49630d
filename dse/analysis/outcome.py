"""All that the analyse step hands to the report."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from dse.analysis.agreement import Confirmation
from dse.analysis.regression.summary import Regression
from dse.analysis.steps import Step
from dse.analysis.tables import Tables
from dse.analysis.wording import Vocabulary
from dse.models.detail import Detail, Finding


@dataclass(frozen=True)
class CloseUp:
    """One point's detail."""

    label: str
    command: str
    details: list[Detail]
    is_recommended: bool = False


@dataclass(frozen=True)
class Listed:
    """The rows that the page has room for."""

    points: np.ndarray
    designs: np.ndarray


@dataclass(frozen=True)
class Analysis:
    tables: Tables
    vocabulary: Vocabulary
    findings: list[Finding]  # the first is the answer
    reasons: list[Finding]  # for that answer
    steps: list[Step]
    regressions: list[Regression]
    not_fitted: list[str]  # why not
    summary: list[Detail]  # the model's own, about the whole table
    close_ups: list[CloseUp]
    compared: pd.DataFrame | None  # this study's rows and the others', with a `study` column
    listed: Listed
    commands: dict[int, str]  # how to repeat each point of those
    inputs: dict[str, str]  # each file that was read, and its SHA-256
    confirmation: Confirmation | None = None
    confirming_commands: Sequence[str] = ()  # for each of its points

    @property
    def decisive(self) -> "Analysis":
        """The designs that may be recommended: with `confirm`, only those that are confirmed."""
        if (own := self.confirmation) is None:
            return self
        commands = dict(enumerate(self.confirming_commands))
        return replace(self, tables=own.tables, vocabulary=own.vocabulary, commands=commands)
