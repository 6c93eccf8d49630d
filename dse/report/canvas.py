"""The look that all figures share: size, colours, axes with units, and export."""

import io
import re
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullLocator

from dse.analysis.wording import shorten
from dse.models.units import BASE_UNITS, spell
from dse.report import font
from dse.report.blocks import Image
from dse.report.drawing_library import sns

BLUE, ORANGE, GREY, INK = "#0072b2", "#e69f00", "#aab2bd", "#22272e"
MAX_MARKS = 3000  # more points than this are sampled, and the caption says so
_VECTOR_LIMIT = 120_000  # bytes; a larger drawing goes into the page as a bitmap
# Figures are drawn for a paper of two columns, and the page enlarges them. These are inches.
COLUMN, TWO_COLUMNS, HEIGHT = 3.33, 7.0, 2.25
SMALL = 6  # points
STAR: dict[str, Any] = {
    "marker": "*",
    "s": 95,
    "color": "#d55e00",
    "edgecolor": INK,
    "linewidth": 0.5,
    "zorder": 5,
}

sns.set_theme(style="whitegrid")
mpl.rcParams.update(
    {
        **dict.fromkeys(["font.size", "axes.labelsize", "axes.titlesize"], 7),
        **dict.fromkeys(["xtick.labelsize", "ytick.labelsize"], 6.5),
        **dict.fromkeys(["legend.fontsize", "legend.title_fontsize"], 6.5),
        **dict.fromkeys(["xtick.major.size", "ytick.major.size"], 0),
        **dict.fromkeys(["axes.linewidth", "grid.linewidth", "patch.linewidth"], 0.5),
        "axes.labelpad": 2.5,
        "axes.titlepad": 3,
        "lines.linewidth": 1,
        "lines.markersize": 3.6,
        "legend.borderaxespad": 0.2,
        "legend.handletextpad": 0.4,
        "legend.columnspacing": 1.2,
        "pdf.fonttype": 42,  # TrueType, since publishers refuse Type 3
        "legend.frameon": False,
        "grid.color": "#e6e9ed",
        "axes.edgecolor": "#c9ced6",
        "text.parse_math": False,  # a $ in a user's text is a dollar
        "font.family": [font.COMMON, font.WHOLE, "sans-serif"],
        "font.sans-serif": [font.WHOLE, "Verdana"],
        "svg.fonttype": "none",  # the browser draws the text, in any script
        "svg.hashsalt": "dse",
    }
)
warnings.filterwarnings("ignore", "Glyph .* missing from")


def new_axes(width: float = COLUMN, height: float = HEIGHT) -> Axes:
    font.install_common()
    return Figure(figsize=(width, height), layout="constrained").add_subplot()


def tick_text(value: float, unit: str | None, largest: float = 0) -> str:
    """`largest` is that of the whole axis, so that its ticks are written alike."""
    if unit in BASE_UNITS:
        return spell(value, unit) if value else "0"
    for scale, suffix in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        is_large = abs(value) >= scale and max(abs(value), largest) >= 1e4
        if is_large and value / scale == round(value / scale, 2):
            return f"{value / scale:g}{suffix}"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def axis_label(name: str, unit: str | None) -> str:
    """Base units stand beside each tick, so only other units are named here."""
    named = unit and unit not in BASE_UNITS and unit.lower() not in name.lower()
    return shorten(f"{name} ({unit})" if named else name, 48)


def spans_ratios(values: np.ndarray, least: float) -> bool:
    finite = values[np.isfinite(values)]
    return bool(len(finite) and finite.min() > 0 and finite.max() / finite.min() >= least)


def _log_ticks(low: float, high: float, unit: str | None, most: int) -> np.ndarray:
    decimal = [1, 2, 5] if high / low < 200 else [1, 3] if high / low < 2000 else [1]
    base, steps = (2, [1]) if unit == "B" else (10, decimal)
    powers = np.arange(np.floor(np.emath.logn(base, low)), np.ceil(np.emath.logn(base, high)) + 1)
    ticks = np.outer(float(base) ** powers, steps).ravel()
    ticks = ticks[(ticks >= low) & (ticks <= high)]
    if len(ticks) < 3:
        return _linear_ticks(low, high, unit, 4)
    return np.asarray(ticks[:: -(-len(ticks) // most)])


def _linear_ticks(
    low: float, high: float, unit: str | None, most: int, whole: bool = False
) -> np.ndarray:
    scale = 1024 ** int(np.log2(max(abs(low), abs(high), 1)) // 10) if unit == "B" else 1
    locator = MaxNLocator(most, steps=[1, 2, 2.5, 5, 10], integer=whole and scale == 1)
    ticks = np.asarray(locator.tick_values(low / scale, high / scale)) * scale
    return np.asarray(ticks[(ticks >= low) & (ticks <= high)])


def dress(
    axis: Axis, name: str, unit: str | None, values: np.ndarray, *, swept: bool = False
) -> None:
    """Label a numeric axis once it is drawn and scaled. A `swept` one is ticked at its values."""
    axis.set_label_text(axis_label(name, unit))
    low, high = sorted(axis.get_view_interval())
    is_log = axis.get_scale() == "log"
    steps = np.unique(values[np.isfinite(values)])
    is_across = isinstance(axis, XAxis)
    most = (5 if unit in BASE_UNITS or high >= 1e4 else 8) if is_across else 7
    ticks = None
    if swept and 0 < len(steps) <= 3 * most:
        ticks = steps[:: -(-len(steps) // most)]
        places = (
            np.log(ticks / low) / np.log(high / low) if is_log else (ticks - low) / (high - low)
        )
        letters = max(len(tick_text(tick, unit, high)) for tick in ticks) if is_across else 0
        if len(ticks) > 1 and np.diff(places).min() < max(0.55 / most, (letters + 1) / 42):
            ticks = None  # their labels would collide
    if ticks is None:
        whole = bool((steps == np.rint(steps)).all())
        ticks = (
            _log_ticks(low, high, unit, most)
            if is_log
            else _linear_ticks(low, high, unit, most - 1, whole)
        )
        longest = max((len(tick_text(tick, unit, high)) for tick in ticks), default=0)
        if is_across and longest > 8 and len(ticks) * longest > axis.axes.figure.bbox.width / 9:
            ticks = ticks[::2]  # labels such as 0.005 mm² would collide
    axis.set_major_locator(FixedLocator(ticks.tolist()))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: tick_text(value, unit, high)))


def side_legend(
    axes: Axes,
    title: str | None = None,
    handles: Sequence[Any] | None = None,
    *,
    below: bool = False,
) -> None:
    """Short entries stand beside the plot, and long ones below it."""
    handles = list(axes.get_legend_handles_labels()[0] if handles is None else handles)
    if not handles:
        return
    labels = [shorten(handle.get_label(), 44).lstrip("_") for handle in handles]
    longest = max(map(len, [*labels, title or ""]))
    if longest <= 15 and not below:
        axes.legend(
            handles, labels, title=title, loc="upper left", bbox_to_anchor=(1, 1), handlelength=1.3
        )
        return
    figure = axes.figure
    assert isinstance(figure, Figure)
    room = int(figure.get_figwidth() * 19)  # characters
    columns = max(1, room // (max(map(len, labels)) + 5))
    if sum(len(label) + 5 for label in labels) <= room:
        columns = len(labels)
    figure.set_figheight(figure.get_figheight() + 0.14 * (-(-len(labels) // columns) + bool(title)))
    figure.legend(
        handles, labels, title=title, loc="outside lower center", ncols=columns, handlelength=1.3
    )


def export(
    axes: Axes, alt: str, data: pd.DataFrame, tips: Sequence[tuple[float, float, str]] = ()
) -> Image:
    """`data` is what was drawn, and `tips` are in its coordinates."""
    figure = axes.figure
    assert isinstance(figure, Figure)

    def saved(kind: str, **options: Any) -> bytes:
        figure.savefig(buffer := io.BytesIO(), format=kind, dpi=300, **options)
        figure.set_layout_engine(None)  # the first file settles it, and it is half of the cost
        return buffer.getvalue()

    svg = saved("svg", metadata={"Date": None, "Creator": None})
    svg = re.sub(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]", b" ", svg)  # XML forbids them
    pdf = saved("pdf", metadata={"CreationDate": None, "Creator": None})
    content, media_type = svg, "image/svg+xml"
    if len(svg) > _VECTOR_LIMIT:
        content, media_type = saved("webp", pil_kwargs={"quality": 85}), "image/webp"
    to_shares = axes.transData + figure.transFigure.inverted()
    places = to_shares.transform(np.array([tip[:2] for tip in tips], float).reshape(-1, 2))
    placed = [
        (round(x, 4), round(1 - y, 4), tip[2]) for (x, y), tip in zip(places, tips, strict=True)
    ]
    return Image(content, media_type, alt, placed, svg, pdf, data, axes.get_title())
