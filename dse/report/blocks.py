"""The things that a page is made of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Image:
    """A drawing. A tip is x and y as shares of its size from the top left, and what is there."""

    content: bytes
    media_type: str
    alt: str
    tips: Sequence[tuple[float, float, str]]
    svg: bytes
    pdf: bytes
    data: "pd.DataFrame"  # what is drawn
    panel: str = ""  # what tells it from its figure's other images
    file: str = ""  # the name that those three are saved under


@dataclass(frozen=True)
class Figure:
    title: str
    caption: str
    images: Sequence[Image]
    wide: bool = False


@dataclass(frozen=True)
class Cell:
    text: str
    order: float | None = None  # a number's value, to sort and filter by


@dataclass(frozen=True)
class Row:
    cells: Sequence[Cell]
    command: str = ""
    mark: str = ""  # best, front, bound, or a status other than ok
    data: Mapping[str, str] = field(default_factory=dict)  # for the explorer


@dataclass(frozen=True)
class Grid:
    title: str
    caption: str
    columns: Sequence[str]
    rows: Sequence[Row]
    helps: Sequence[str] = ()
    names: Sequence[str] = ()  # of the table's columns, which `columns` puts in words
    units: Sequence[str] = ()
    file: str = ""  # the name that it is saved under, as LaTeX

    @property
    def wide(self) -> bool:
        """Whether it needs more than half of the page."""
        texts = [self.columns, *([cell.text for cell in row.cells] for row in self.rows)]
        widths = [max(map(len, column)) + 3 for column in zip(*texts, strict=False)]
        return sum(widths) > 60 or len(self.rows) > 16


@dataclass(frozen=True)
class Line:
    number: int
    text: str
    notes: Sequence[tuple[str, str]] = ()  # text and colour


@dataclass(frozen=True)
class Listing:
    """Source text. `file` names it if it can be saved, and `text` is then the whole of it."""

    title: str
    caption: str
    lines: Sequence[Line]
    file: str = ""
    text: str = ""


@dataclass(frozen=True)
class Paragraph:
    title: str
    text: str


Block = Figure | Grid | Listing | Paragraph
