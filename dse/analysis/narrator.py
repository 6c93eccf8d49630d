"""What the sentences about a study's designs are made from."""

from collections.abc import Sequence

import pandas as pd

from dse.analysis.tables import Tables
from dse.analysis.wording import Vocabulary
from dse.study.study import Study


class Narrator:
    """With `whole`, `tables` has only those of its designs that went to a second model."""

    def __init__(
        self, study: Study, tables: Tables, vocabulary: Vocabulary, whole: Tables | None = None
    ) -> None:
        self.whole = whole or tables
        self.noun = "confirmed design" if whole else "design"
        self.study = study
        self.question = study.question
        self.tables = tables
        self.designs = tables.designs
        self.words = vocabulary
        self.label = vocabulary.label
        self.objectives = list(study.question.objectives)

    def value(self, row: int, name: str) -> str:
        return self.words.value(name, self.designs[name].iloc[row])

    def setting(self, row: int, names: Sequence[str]) -> str:
        values = {name: self.designs[name].iloc[row] for name in names}
        return self.words.setting(values, [name for name in names if pd.notna(values[name])])

    def differing(self, row: int, other: int) -> list[str]:
        """The axes on which two designs differ."""
        return [
            n
            for n in self.tables.axes
            if self.designs[n].iloc[[row, other]].nunique(dropna=False) > 1
        ]

    def extreme(self, name: str) -> str:
        """`lowest energy`."""
        way = "lowest" if self.question.objectives[name] == "min" else "highest"
        return f"{way} {self.label(name)}"
