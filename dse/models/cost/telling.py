"""What a report says about prices: one design's breakdown, and a table's caveats."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from dse.models.columns import Columns
from dse.models.cost.bill import parts
from dse.models.cost.parameters import DIGITS
from dse.models.cost.structures import Structure, Values
from dse.models.cost.technology import NODES
from dse.models.detail import Cell, Chart, Detail, Finding, Table
from dse.models.units import SQUARE_MM, rounded, spell

if TYPE_CHECKING:
    import pandas as pd


def _text(value: float, unit: str) -> str:
    return spell(rounded(value, DIGITS), unit) if value else ""


def _share(part: float, whole: float) -> str:
    return "" if not part else "under 1%" if part < whole / 100 else f"{part / whole:.0%}"


def _is_extrapolated(node: float) -> bool:
    return not NODES[0] <= node <= NODES[-1]


def breakdown(
    structures: Iterable[Structure], point: Columns, seconds: Values = np.nan
) -> list[Detail]:
    """The area and the dynamic and static energy of each part of one design."""
    duration = np.nan_to_num(seconds)
    sums: dict[str, np.ndarray] = {}
    for name, area, dynamic, leakage, _ in parts(structures, point):
        figures = np.hstack([area, dynamic, leakage * duration, leakage])
        if figures.any():
            sums[name] = sums.get(name, 0) + figures
    if not sums:
        return []
    total = np.sum(list(sums.values()), axis=0)
    rows = [
        [
            name,
            _text(area, SQUARE_MM),
            _share(area, total[0]),
            _text(dynamic, "J"),
            _text(static, "J"),
            _share(dynamic + static, total[1] + total[2]),
            _text(leakage, "W"),
        ]
        for name, (area, dynamic, static, leakage) in [*sums.items(), ("total", total)]
    ]
    node = point.node.item()
    caption = (
        f"At {node:g} nm{' (extrapolated)' * _is_extrapolated(node)}, with {point.device.item()}"
        f" devices at {point.temperature.item():g} K. The area is that of these parts alone."
    )
    columns = ["part", "area", "of the area", "dynamic", "static", "of the energy", "static power"]
    spending = {name: figures for name, figures in sums.items() if figures[1:].any()}
    bars: dict[str, list[Cell]] = {
        "part": [*spending] * 2,
        "kind": [kind for kind in ("dynamic", "static") for _ in spending],
        "energy": [rounded(each[kind], DIGITS) for kind in (1, 2) for each in spending.values()],
    }
    placed = {name: figures[0] for name, figures in sums.items() if figures[0]}
    areas: dict[str, list[Cell]] = {
        "part": [*placed],
        "area": [rounded(area, DIGITS) for area in placed.values()],
    }
    charts = [
        Chart("Where the energy goes", "stacked", bars, "part", "energy", "kind", y_unit="J"),
        Chart("Where the area goes", "bar", areas, "part", "area", y_unit=SQUARE_MM),
    ]
    # A single part has all of it, which needs no figure.
    shown = [chart for chart in charts if len(chart.data["part"]) > 1]
    table = Table("Area and energy by part", columns, rows, caption=caption, is_breakdown=True)
    return [table, *(replace(chart, is_breakdown=True) for chart in shown)]


def caveats(table: pd.DataFrame) -> list[Detail]:
    """Says which of a table's nodes are extrapolated."""
    nodes = sorted(filter(_is_extrapolated, table["node"].unique())) if "node" in table else []
    if not nodes:
        return []
    listed = ", ".join(f"{node:g}" for node in nodes)
    text = (
        f"The figures at {listed} nm are extrapolated. Arrays are calibrated from {NODES[0]} to"
        f" {NODES[-1]} nm, and scaled beyond that by Stillmaker and Baas's factors for logic."
    )
    return [Finding("Extrapolated", text)]
