"""Which regressions a study gets. Only one that has to be fitted brings scikit-learn."""

from collections.abc import Iterator

import pandas as pd

from dse.analysis.regression.summary import Regression
from dse.analysis.tables import Tables
from dse.analysis.wording import Vocabulary
from dse.store.kept import kept
from dse.study.layout import Regress
from dse.study.study import Question


def wanted(tables: Tables, question: Question) -> Iterator[tuple[pd.DataFrame, str, list[str]]]:
    """Each regression's table, target and inputs. With `across`, a row is a design if it can be."""
    for regress in [Regress()] if question.regress is None else question.regress:
        for target in regress.target or tables.targets:
            on = regress.on or tables.causes
            if {target, *on} <= set(tables.designs.columns) and on:
                yield tables.designs, target, on
            else:
                yield tables.points, target, regress.on or [*tables.causes, *tables.suite]


@kept
def _regression(
    table: pd.DataFrame, target: str, on: list[str], words: Vocabulary
) -> Regression | str:
    from dse.analysis.regression.explain import explain
    from dse.analysis.regression.fit import NoFit, fit

    try:
        return explain(fit(table, target, on), words)
    except NoFit as reason:
        return str(reason)


def regressions(tables: Tables, question: Question, words: Vocabulary) -> list[Regression | str]:
    """Each that is wanted, or why there is none. What is true by definition must be asked for."""
    named = {*tables.measured, *(name for own in question.regress or () for name in own.target)}
    return [
        _regression(
            table.filter(dict.fromkeys(["status", target, *on])),
            target,
            on,
            words.only([target, *on]),
        )
        for table, target, on in wanted(tables, question)
        if target in named
    ]
