"""The look that all figures share: size, colours, axes with units, and export."""

import io
import re
import warnings
from collections.abc import Sequence
from itertools import cycle, islice
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullLocator

from dse.analysis.wording import shorten
from dse.models.units import BASE_UNITS, spell
from dse.report.blocks import Image
from dse.report.drawing_library import sns

BLUE, ORANGE, GREY, INK = "#1f6fb2", "#d9730d", "#aab2bd", "#22272e"
MAX_MARKS = 3000  # more points than this are sampled, and the caption says so
_VECTOR_LIMIT = 120_000  # bytes; a larger drawing becomes a bitmap
HALF_PAGE, THIRD_OF_PAGE = (6.0, 3.9), (4.7, 3.5)  # inches

sns.set_theme(style="whitegrid")
mpl.rcParams.update(
    {
        "font.size": 11,
        "axes.labelsize": 11.5,
        "axes.titlesize": 11.5,
        "xtick.labelsize": 10.5,
        "ytick.labelsize": 10.5,
        "legend.fontsize": 10,
        "legend.title_fontsize": 10,
        "legend.frameon": False,
        "grid.color": "#e6e9ed",
        "axes.edgecolor": "#c9ced6",
        "text.parse_math": False,  # a $ in a user's text is a dollar
        "font.sans-serif": ["DejaVu Sans", "Verdana", "sans-serif"],
        "svg.fonttype": "none",  # the browser draws the text, in any script
        "svg.hashsalt": "dse",
    }
)
warnings.filterwarnings("ignore", "Glyph .* missing from")


def new_axes(width: float, height: float) -> Axes:
    return Figure(figsize=(width, height), layout="constrained").add_subplot()


def colours(count: int, *, ordered: bool = False) -> list[Any]:
    if count == 1:
        return [BLUE]
    if ordered and count > 2:
        return list(mpl.colormaps["viridis"](np.linspace(0.03, 0.88, count)))
    if count <= 10:
        return list(sns.color_palette("colorblind", count))
    strong, pale = (sns.color_palette("tab20")[first::2] for first in (0, 1))
    return list(islice(cycle([*strong, *pale, *sns.color_palette("tab20b")]), count))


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
    most = (6 if unit in BASE_UNITS or high >= 1e4 else 9) if is_across else 7
    if is_across and axis.axes.figure.bbox.width < 500:
        most -= 2
    ticks = None
    if swept and 0 < len(steps) <= 3 * most:
        ticks = steps[:: -(-len(steps) // most)]
        places = (
            np.log(ticks / low) / np.log(high / low) if is_log else (ticks - low) / (high - low)
        )
        if len(ticks) > 1 and np.diff(places).min() < 0.55 / most:
            ticks = None  # their labels would collide
    if ticks is None:
        whole = bool((steps == np.rint(steps)).all())
        ticks = (
            _log_ticks(low, high, unit, most)
            if is_log
            else _linear_ticks(low, high, unit, most - 1, whole)
        )
        longest = max((len(tick_text(tick, unit, high)) for tick in ticks), default=0)
        if is_across and longest > 8 and len(ticks) * longest > axis.axes.figure.bbox.width / 16:
            ticks = ticks[::2]  # labels such as 0.005 mm² would collide
    axis.set_major_locator(FixedLocator(ticks.tolist()))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: tick_text(value, unit, high)))


def side_legend(axes: Axes, title: str | None = None, handles: Sequence[Any] | None = None) -> None:
    """Short entries stand beside the plot, and long ones below it."""
    handles = list(axes.get_legend_handles_labels()[0] if handles is None else handles)
    if not handles:
        return
    labels = [shorten(handle.get_label(), 44).lstrip("_") for handle in handles]
    longest = max(map(len, [*labels, title or ""]))
    if longest <= 15:
        axes.legend(
            handles, labels, title=title, loc="upper left", bbox_to_anchor=(1, 1), handlelength=1.3
        )
        return
    figure = axes.figure
    assert isinstance(figure, Figure)
    columns = max(1, int(figure.get_figwidth() * 11) // (max(map(len, labels)) + 6))
    figure.set_figheight(figure.get_figheight() + 0.22 * (-(-len(labels) // columns) + bool(title)))
    figure.legend(handles, labels, title=title, loc="outside lower center", ncols=columns)


def export(axes: Axes, alt: str, tips: Sequence[tuple[float, float, str]] = ()) -> Image:
    """`tips` are in the data's coordinates."""
    figure = axes.figure
    assert isinstance(figure, Figure)
    buffer, media_type = io.BytesIO(), "image/svg+xml"
    figure.savefig(buffer, format="svg", dpi=150, metadata={"Date": None, "Creator": None})
    content = re.sub(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]", b" ", buffer.getvalue())  # XML forbids them
    if len(content) > _VECTOR_LIMIT:
        buffer, media_type = io.BytesIO(), "image/webp"
        figure.savefig(buffer, format="webp", dpi=170, pil_kwargs={"quality": 85})
        content = buffer.getvalue()
    to_shares = axes.transData + figure.transFigure.inverted()
    places = to_shares.transform(np.array([tip[:2] for tip in tips], float).reshape(-1, 2))
    placed = [
        (round(x, 4), round(1 - y, 4), tip[2]) for (x, y), tip in zip(places, tips, strict=True)
    ]
    return Image(content, media_type, alt, placed)
