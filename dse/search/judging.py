"""From a table of results to what a search is told."""

import numpy as np
import pandas as pd

from dse.analysis.designs import design_table, is_acceptable, objective_values
from dse.search.margins import margins
from dse.search.verdicts import Verdicts
from dse.study.document import shown
from dse.study.study import Study


def designs_in(study: Study, points: pd.DataFrame) -> pd.DataFrame:
    """A row for each design, from the table of `Study.points_of` them."""
    return design_table(points, np.arange(len(points)) // study.suite_size, study.question)


def verdicts_of(study: Study, designs: pd.DataFrame) -> Verdicts:
    values = objective_values(designs, study.question, shown(study.path))
    acceptable = is_acceptable(designs) & np.isfinite(values).all(axis=1)
    return Verdicts(values, acceptable, margins(designs, study.question))
