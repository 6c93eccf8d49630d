"""Fits a machine with the prefetcher that a point describes."""

import math
from typing import Any

from dse.models.gpu.geometry import buffer_size
from dse.models.gpu.parameters import GpuParameters
from dse.models.gpu.prefetch_parameters import RIVALS
from dse.models.gpu.timing.records import Kind, Path, Scope
from dse.models.memory.sentinels import NEVER
from dse.models.simt.ptx.operations import LINE

_PINNED = 3 / 4  # of a paced buffer at most, so that a line that was read stays for its next reader


def kind(point: GpuParameters, rows: int) -> Kind:
    """The prefetcher that is at work in a launch whose table has that many rows."""
    if point.prefetches and point.prefetch in RIVALS:
        return Kind[point.prefetch.upper()]
    return Kind.BLOCKS if rows else Kind.NONE


def fit(record: Any, point: GpuParameters) -> None:
    is_rival, is_instant = point.prefetch in RIVALS, point.prefetch in ("I", "S")
    holds_block = not (is_rival or is_instant) and point.prefetch_release == "block"
    settings = {
        "sends": point.prefetch != "I",
        "is_instant": is_instant,
        "holds_block": holds_block,
        "loads_wait": not holds_block or point.prefetch_merge,
        "keeps_awaited": is_rival or point.prefetch_pacing,
        "paces": point.prefetch_pacing,
        "most_pinned": math.ceil(buffer_size(point) // LINE * _PINNED) or NEVER,
        "sectored": point.prefetch_sectors,
        "merges": point.prefetch_merge,
        "ahead": point.prefetch_ahead,
        "throttles": point.prefetch_throttle,
        "hashes": point.prefetch_buffer_hash,
        "path": Path[point.prefetch_path.upper()],
        "in_flight": point.prefetch_in_flight,
        "degree": point.prefetch_degree,
        "is_short": point.prefetch_short_requests,
        "absorbs_stores": point.prefetch_absorbs_stores,
        "scope": Scope.CORE if is_rival else Scope[point.prefetch_scope.upper()],
    }
    for name, value in settings.items():
        record[name] = value
