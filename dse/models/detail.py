"""Plain data that a model gives about a point, or about many, and that a report can draw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

Cell = bool | int | float | str | None


@dataclass(frozen=True)
class _Titled:
    title: str
    caption: str = field(default="", kw_only=True)
    # It shows where a design's time, energy or area goes, so a report gives it as a reason.
    is_breakdown: bool = field(default=False, kw_only=True)


@dataclass(frozen=True)
class Table(_Titled):
    """Rows under named columns."""

    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]


@dataclass(frozen=True)
class Span:
    """One bar of a timeline. Spans of one `kind` share a colour."""

    lane: str
    start: float
    end: float
    kind: str = ""
    label: str = ""


@dataclass(frozen=True)
class Timeline(_Titled):
    """A Gantt chart. Lanes run from the top in the order of `lanes`, or of first appearance."""

    spans: Sequence[Span]
    unit: str = "cycles"
    lanes: Sequence[str] = ()


@dataclass(frozen=True)
class Rectangle:
    """One box in a plane. Boxes of one `kind` share a colour."""

    x: float
    y: float
    width: float
    height: float
    kind: str = ""
    label: str = ""


@dataclass(frozen=True)
class Rectangles(_Titled):
    """Boxes in a plane, such as blocks by time and address."""

    boxes: Sequence[Rectangle]
    x_label: str
    y_label: str
    x_unit: str | None = None
    y_unit: str | None = None


@dataclass(frozen=True)
class Node:
    """One node of a tree."""

    label: str
    children: Sequence["Node"] = ()


@dataclass(frozen=True)
class Tree(_Titled):
    """A tree, drawn with its root at the top."""

    root: Node


@dataclass(frozen=True)
class Annotation:
    """A remark on a line of source, counted from 1. Remarks of one `kind` share a colour."""

    line: int
    text: str
    kind: str = ""


@dataclass(frozen=True)
class Source(_Titled):
    """Source text with remarks beside its lines."""

    text: str
    annotations: Sequence[Annotation] = ()


@dataclass(frozen=True)
class File(_Titled):
    """A text file to keep, such as generated code. `name` has no folder."""

    name: str
    text: str


@dataclass(frozen=True)
class Chart(_Titled):
    """A plot of `data`, whose keys are both the columns' names and the axes' labels.

    `stacked` piles the bars of each `hue`; a `histogram` has no `y`. `marks` are labelled
    reference values on the y axis (on x for a histogram); `diagonal` draws y = x.
    """

    kind: Literal["line", "scatter", "bar", "stacked", "histogram"]
    data: Mapping[str, Sequence[Cell]]
    x: str
    y: str | None = None
    hue: str | None = None
    x_unit: str | None = None
    y_unit: str | None = None
    log_x: bool = False
    log_y: bool = False
    diagonal: bool = False
    marks: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Finding(_Titled):
    """A sentence or two computed from the results, for the top of a report.

    One that `is_answer` opens the report, unless the study has objectives or a baseline.
    """

    text: str
    is_answer: bool = field(default=False, kw_only=True)


Detail = Table | Timeline | Rectangles | Tree | Source | File | Chart | Finding
