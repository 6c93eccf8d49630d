"""A closer look at one hierarchy: where its time goes, and why, when and where it misses."""

from collections import Counter
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np

from dse.models.cache import columns
from dse.models.cache.cycles import times
from dse.models.cache.engine.records import Log, Outcome
from dse.models.cache.engine.simulator import Simulator
from dse.models.cache.evaluation import measured
from dse.models.cache.future import foresee
from dse.models.cache.hardware import structures
from dse.models.cache.level import Level
from dse.models.cache.metrics import TIME_DIGITS
from dse.models.cache.parameters import CacheParameters
from dse.models.cache.references import Kind
from dse.models.cache.summary import Summary
from dse.models.columns import Columns
from dse.models.cost.pricing import breakdown
from dse.models.detail import Cell, Chart, Detail, Table
from dse.models.interface import Metrics
from dse.models.units import rounded

WINDOWS = 100
PAGE = 4096
PAGES_SHOWN = 10
_PAGES_TRACKED = 1 << 16
_LARGEST_NEIGHBOUR = 1 << 20  # lines


def describe(point: CacheParameters, metrics: Metrics, folder: Path) -> list[Detail]:
    levels, one = point.levels(), Columns.of(point, metrics)
    timed = {name: float(values[0]) for name, values in times(one).items()}
    details = [
        _where_time_goes(levels, timed, one.count("branch_stall_cycles")[0]),
        *_prefetchers(levels, metrics),
    ]
    if levels:
        details.append(_kinds_of_miss(levels, folder, flush=not point.warmup))
    # The first level that anything reaches, and the data side if both are reached.
    used = [name for name in levels if metrics[f"{name}_accesses"]]
    if name := "l1" if "l1" in used else next(iter(used), ""):
        level = levels[name]._replace(classify=False, inclusion="neither")
        if point.l1i_size and name != "l1i":
            level = level._replace(side="data")
        details.append(_neighbours(name.upper(), level, folder))
        details += _when_and_where(name.upper(), level, folder)
    return [*details, *breakdown(structures(one), one, timed["seconds"])]


def _where_time_goes(
    levels: Mapping[str, Level], timed: Mapping[str, float], branches: float
) -> Detail:
    stalls = {name.upper(): timed[f"{name}_stall_cycles"] for name in levels}
    stalls["memory"] = timed["memory_stall_cycles"]
    stalls |= {"branches": branches} if branches else {}
    parts = {"no stall": timed["cycles"] - sum(stalls.values()), **stalls}
    data: dict[str, list[Cell]] = {
        "waiting for": list(parts),
        "cycles": [rounded(cycles, TIME_DIGITS) for cycles in parts.values()],
    }
    hits = ", ".join(f"{name.upper()} {timed[f'{name}_hit_cycles']:.0f}" for name in levels)
    caption = "A wait is charged to the level that the line came from."
    caption += f" The cycles that each level adds: {hits}." if hits else ""
    return Chart(
        "Where the time goes",
        "bar",
        data,
        "waiting for",
        "cycles",
        caption=caption,
        is_breakdown=True,
    )


def _prefetchers(levels: Mapping[str, Level], metrics: Metrics) -> list[Detail]:
    def share(name: str) -> str:
        return "" if metrics.get(name) is None else f"{metrics[name]:.0%}"

    rows: list[list[Cell]] = [
        [
            name.upper(),
            Path(level.prefetcher.policy).name,
            *(metrics[f"{name}_{key}"] for key in ("prefetches", "prefetch_fills")),
            *(share(f"{name}_prefetch_{key}") for key in ("accuracy", "coverage", "lateness")),
        ]
        for name, level in levels.items()
        if level.prefetcher
    ]
    headings = ("level", "prefetcher", "asked for", "fetched", "accuracy", "coverage", "lateness")
    caption = "A greater distance cures lateness. A greater degree buys coverage with accuracy."
    return [Table("Prefetchers", headings, rows, caption=caption)] if rows else []


def _kinds_of_miss(levels: Mapping[str, Level], folder: Path, *, flush: bool) -> Table:
    hierarchy = tuple(level._replace(classify=True) for level in levels.values())
    counts, _ = measured({hierarchy: ()}, folder, flush=flush)[hierarchy]
    rows = [
        (name.upper(), level.sets, n.accesses, n.misses, n.compulsory, n.capacity, n.conflict)
        for (name, level), n in zip(levels.items(), counts, strict=True)
    ]
    return Table(
        "Kinds of miss",
        ("level", "sets", "accesses", "misses", "compulsory", "capacity", "conflict"),
        rows,
        caption="More ways remove conflict misses, and only more room removes capacity misses.",
    )


def _neighbours(name: str, level: Level, folder: Path) -> Chart:
    sizes = [level.size * 2**power // 16 for power in range(9)]
    wide = level.twin().replacement
    designs = {
        level._replace(size=size, ways=ways, replacement=policy): label
        for size in sizes
        for ways, policy, label in (
            (size // level.line, wide, "full" if wide == level.replacement else "full, LRU"),
            (1, wide, "1"),
            *([(level.ways, level.replacement, str(level.ways))] if level.sets > 1 else []),
        )
        if ways > 0 and size % (ways * level.line) == 0 and size // level.line <= _LARGEST_NEIGHBOUR
    }
    results = measured({(design,): () for design in designs}, folder, flush=False)
    data: dict[str, list[Cell]] = {
        f"{name} size": [design.size for design in designs],
        "miss rate": [seen.misses / max(seen.accesses, 1) for (seen,), _ in results.values()],
        "ways": list(designs.values()),
    }
    return Chart(
        f"{name} beside smaller and larger caches",
        "line",
        data,
        x=f"{name} size",
        y="miss rate",
        hue="ways",
        x_unit="B",
        log_x=True,
        log_y=True,
        caption="With this line size and these policies. A knee marks a working set.",
    )


def _when_and_where(name: str, level: Level, folder: Path) -> list[Detail]:
    summary, trace = Summary.load(folder), partial(columns.stream, folder, ["pcs"])
    simulator = Simulator((level,), (Log.NOT_PLAIN_HITS, Log.NOTHING), foresee((level,), trace))
    length = summary.length - summary.uncounted
    window = -(-length // WINDOWS)
    starts = np.arange(0, length, window)
    misses = np.zeros(len(starts), np.int64)
    pages: Counter[int] = Counter()
    seen = 0
    for run in trace():
        for events in simulator.feed(run):
            missed = (events["outcome"] == Outcome.MISSED) & (events["kind"] != Kind.PREFETCH)
            events = events[missed & run.counted]
            misses += np.bincount(
                (events["origin"] + np.int64(seen)) // window, minlength=len(misses)
            )
            numbers, counts = np.unique(
                events["address"].view(np.uint64) // PAGE, return_counts=True
            )
            pages.update(dict(zip(numbers.tolist(), counts.tolist(), strict=True)))
        seen += run.length * run.counted
        if len(pages) > 2 * _PAGES_TRACKED:  # a huge footprint must not fill the memory
            pages = Counter(dict(pages.most_common(_PAGES_TRACKED)))
    phases: dict[str, list[Cell]] = {
        "references": list(range(0, length, window)),
        "misses per reference": (misses / np.minimum(window, length - starts)).tolist(),
    }
    rows = [
        (f"{page * PAGE:#x}", count, f"{count / misses.sum():.1%}")
        for page, count in pages.most_common(PAGES_SHOWN)
    ]
    return [
        Chart(
            f"{name} misses along the trace", "line", phases, "references", "misses per reference"
        ),
        Table(f"The 4 KiB pages that miss most in {name}", ("page", "misses", "share"), rows),
    ]
