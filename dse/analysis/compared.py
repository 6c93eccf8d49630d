"""The finding about several studies side by side."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from dse.analysis.comparison import STUDY
from dse.analysis.front import front_of
from dse.analysis.tables import costs_of, is_buildable
from dse.analysis.wording import Vocabulary, listed
from dse.models.detail import Finding
from dse.study.study import Study


def _shares(front: np.ndarray, costs: np.ndarray, studies: pd.Series) -> str:
    """The front keeps one of equal rows, but each study that has such a row gets the credit."""
    reached = pd.DataFrame(costs).assign(**{STUDY: studies.to_numpy()}).drop_duplicates()
    reached = reached.merge(pd.DataFrame(front).reset_index())
    counts = reached[STUDY].value_counts()
    parts = listed([f"{count:,} from {study}" for study, count in counts.items()])
    shared = int((reached["index"].value_counts() > 1).sum())
    if not shared:
        return f" The designs of their common front are {parts}."
    return (
        f" The {len(front):,} designs of their common front are {parts};"
        f" {shared:,} {'is' if shared == 1 else 'are'} in more than one study."
    )


def comparison_finding(
    study: Study, table: pd.DataFrame, vocabulary: Vocabulary
) -> Iterator[Finding]:
    """Each study's best in the first objective that two of them have, and its part of the front."""
    question = study.question
    costs, acceptable = costs_of(table, question), is_buildable(study, table)
    for index, name in enumerate(question.objectives):
        own = pd.Series(costs[:, index])[acceptable].dropna()
        rows = own.groupby(table[STUDY]).idxmin()
        if name in table.attrs["metrics"] and len(rows) > 1:
            ranked = sorted(rows, key=lambda row: own[row])
            parts = [
                f"{vocabulary.value(name, table[name][r])} in {table[STUDY][r]}" for r in ranked
            ]
            text = f"The best {vocabulary.label(name)} is {listed(parts)}."
            if len(front := front_of(costs, acceptable)) > 1:
                text += _shares(costs[front], costs[acceptable], table[STUDY][acceptable])
            yield Finding("Compared", text)
            return
