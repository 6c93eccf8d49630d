"""A category's colour, which it keeps through a report."""

from collections.abc import Iterable, Sequence
from itertools import chain, cycle
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.colors import to_hex

from dse.analysis.derived import is_number

# Okabe and Ito's colours, then Paul Tol's muted ones: both sets are made for colour-blind readers.
CATEGORIES = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#332288", "#999933"),
    *("#882255", "#44aa99", "#ddcc77", "#117733", "#aa4499", "#88ccee", "#661100", "#888888"),
)
MAX_SERIES = 12


def levels(column: pd.Series) -> list[Any]:
    """Numbers in order, and anything else as it first appears."""
    values = column.dropna().unique().tolist()
    return sorted(values) if is_number(column) else list(values)


class Palette:
    """`table` has every value of a column, though a figure may show only some."""

    def __init__(self, table: pd.DataFrame | None = None) -> None:
        self._table = pd.DataFrame() if table is None else table
        self._given: dict[Any, str] = {}

    def of_kinds(self, values: Iterable[Any]) -> dict[Any, str]:
        """Each has the colour that it had before, unless another here has that too."""
        values = list(dict.fromkeys(values))
        colours: dict[Any, str] = {}
        for value in values:
            if value in self._given and self._given[value] not in colours.values():
                colours[value] = self._given[value]
        free = chain([c for c in CATEGORIES if c not in colours.values()], cycle(CATEGORIES))
        colours = {value: colours.get(value) or next(free) for value in values}
        self._given = colours | self._given
        return colours

    def of_column(self, column: pd.Series, *, every: bool = False) -> dict[Any, str]:
        """Numbers run from dark to light. Of too many values, only some get a colour."""
        own = levels(column)
        whole: Sequence[Any] = own
        if column.name in self._table and set(own) <= set(
            known := levels(self._table[column.name])
        ):
            whole = known if len(known) <= len(CATEGORIES) or is_number(column) else own
        if len(own) > MAX_SERIES and not every:
            own = [own[round(place)] for place in np.linspace(0, len(own) - 1, MAX_SERIES)]
        if is_number(column) and len(whole) > 2:
            shades = np.interp(np.searchsorted(whole, own), [0, len(whole) - 1], [0.03, 0.85])
            return {
                v: to_hex(mpl.colormaps["viridis"](s)) for v, s in zip(own, shades, strict=True)
            }
        if is_number(column):
            return {value: CATEGORIES[whole.index(value)] for value in own}
        colours = self.of_kinds(whole if len(whole) <= len(CATEGORIES) else own)
        return {value: colours[value] for value in own}
