"""Whether the adaptive prefetcher pays on a suite: what it costs, where, and with what buffer."""

from collections.abc import Iterator
from statistics import geometric_mean

import pandas as pd

from dse.models.detail import Chart, Detail, Finding, Table
from dse.models.gpu.parameters import GpuParameters
from dse.models.units import spell

_ENOUGH = 1.02  # a buffer is large enough if no other is faster by more than this
_CLEAR = 1.05  # a smaller gain is within the model's error
_OF_THE_WORKLOAD = ("workload", "args", "argv", "sources", "include", "nvcc_options")
_COSTS = {"seconds_ratio": "time", "joules_ratio": "energy", "area_mm2_ratio": "area"}


def _varying(table: pd.DataFrame) -> list[str]:
    """The machine's parameters that differ among these rows."""
    names = (name for name in table if name.partition(".")[0] in GpuParameters.model_fields)
    own = (name for name in names if not name.startswith(_OF_THE_WORKLOAD))
    return [name for name in own if table[name].astype(str).nunique() > 1]


def _costs(rows: pd.DataFrame) -> str:
    """They are known where the study has a baseline."""
    known = [name for name in _COSTS if name in rows and rows[name].notna().all()]
    parts = [f"{_COSTS[name]} {geometric_mean(rows[name]) - 1:+.1%}" for name in known]
    return f" Against the study's baseline: {', '.join(parts)}." * bool(parts)


def _workloads(rows: pd.DataFrame, size: str) -> Iterator[Detail]:
    gains = rows[rows["speedup"] >= _CLEAR]
    listed = ", ".join(f"{row.name} {row.speedup - 1:+.0%}" for row in gains.itertuples())
    worst = rows.iloc[-1]
    yield Finding(
        "For which kernels",
        f"With {size}, {len(gains)} of {len(rows)} workloads gain 5% or more"
        + f": {listed}" * bool(listed)
        + f". The worst is {worst['name']}, at {worst['speedup'] - 1:+.1%}.",
    )
    yield Table(
        f"Each workload with a buffer of {size}",
        ["workload", "speed-up", "with perfect memory", "loads served", "of them late", "bound by"],
        [
            [
                *(row.name, f"{row.speedup - 1:+.1%}", f"{row.ceiling_speedup - 1:+.0%}"),
                f"{row.coverage:.0%}",
                "" if pd.isna(row.lateness) else f"{row.lateness:.0%}",
                row.bottleneck,
            ]
            for row in rows.itertuples()
        ],
        caption="It gains where perfect memory would help and the buffer serves its loads.",
    )


def verdict(table: pd.DataFrame) -> Iterator[Detail]:
    """It speaks only where the adaptive points differ in nothing but their buffer's size."""
    rows = table[(table["prefetch"] == "adaptive") & table["ceiling_speedup"].notna()]
    rows = rows.dropna(subset="prefetch_buffer_size")
    if rows.empty or set(_varying(rows)) - {"prefetch_buffer_size"}:
        return
    by_size = rows.groupby("prefetch_buffer_size")
    if by_size.size().nunique() > 1:
        return  # a point failed, so the means would be of different workloads
    gains = by_size["speedup"].agg(geometric_mean) - 1
    enough = gains.index[_ENOUGH * (1 + gains) >= 1 + gains.max()][0]
    size, chosen = spell(int(enough), "B"), rows[rows["prefetch_buffer_size"] == enough]
    yield Finding(
        "Does the adaptive prefetcher pay?",
        f"With a buffer of {size} a core, its speed-up is {gains[enough]:+.1%} in the geometric"
        f" mean.{_costs(chosen)}",
    )
    if len(gains) > 1:
        each = ", ".join(f"{spell(int(n), 'B')} {gain:+.1%}" for n, gain in gains.items())
        yield Finding(
            "How large a buffer",
            f"{size} is the smallest that is within 2% of the fastest: {each}.",
        )
    yield from _workloads(chosen.sort_values("speedup", ascending=False), size)
    data = {
        "workload": rows["name"].tolist(),
        "speed-up": rows["speedup"].tolist(),
        "buffer": [spell(int(n), "B") for n in rows["prefetch_buffer_size"]],
    }
    yield Chart(
        "The adaptive prefetcher's speed-up, by workload and buffer",
        *("bar", data, "workload", "speed-up", "buffer"),
        marks={"no prefetching": 1.0},
    )
