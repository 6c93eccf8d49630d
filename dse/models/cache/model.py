"""The cache model, as the harness sees it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dse.models.cache import level_parameters as plain
from dse.models.cache.design import Design, effective
from dse.models.cache.metrics import TIME_METRICS, TOTALS, further_metrics, level_metrics
from dse.models.cache.parameters import LEVELS, CacheParameters
from dse.models.cache.summary import Summary
from dse.models.cache.traces.origin import ORIGIN_METRICS, Origin
from dse.models.columns import Columns
from dse.models.cost.parameters import COST_ACCURACY, COST_ERRORS, COST_METRICS
from dse.models.detail import Detail
from dse.models.interface import Bound, Context, Demand, Metrics, Model, Outcome

if TYPE_CHECKING:
    import pandas as pd

# Rough CPU seconds for a reference, to size jobs.
_TIMED, _SIMULATED, _STACKED = 40e-9, 15e-9, 1e-9

_METRICS = {
    **{k: m for name in LEVELS for k, m in (level_metrics(name) | further_metrics(name)).items()},
    **TOTALS,
    **TIME_METRICS,
    **COST_METRICS,
    **ORIGIN_METRICS,
}
_FIRST_NAMES = {
    *("trace", "references", *plain.HierarchyParameters.model_fields, *TOTALS),
    *(key for name in plain.LEVELS for key in level_metrics(name)),
}


class Cache(Model[CacheParameters]):
    help = "A memory hierarchy with prefetchers and time, driven by an address trace"
    parameters = CacheParameters
    metrics = _METRICS
    headline = ("l1_miss_rate", "memory_bytes")
    newer = {*_METRICS, *CacheParameters.model_fields} - _FIRST_NAMES
    beside_study = ("program",)
    presets = Path(__file__).parent / "machines"
    accuracy = (
        "Every count equals Dinero IV's, on the hierarchies that both can simulate: split caches,"
        " sectors, LRU and FIFO, and its prefetchers. Time is a first-order estimate:"
        " against ChampSim, on four unseen programs, an overlapping core's cycles are off by 22% in"
        " the mean, and designs are ranked with a correlation of 0.95 (0.70 for one program)."
        f" {COST_ACCURACY}"
    )
    errors = COST_ERRORS | dict.fromkeys(["cycles", "cpi", "amat", "seconds"], 0.22)
    bounds = tuple(
        Bound("Belady's policy knows the future", **{f"{name}_replacement": "belady"})
        for name in LEVELS
    )
    limits = (
        "One core, with no coherence and no TLB. The area is the caches' alone.",
        "What hits never depends on time: no prefetch is dropped for want of an MSHR.",
        "Memory has one latency and one bandwidth, with no banks or rows.",
        "With `sample`, results are estimates: we measured errors of up to 8% in cycles, and 88%"
        " in misses.",
    )

    def identity(self, point: CacheParameters) -> Mapping[str, Any]:
        return self.preparation(point) | effective(point)

    def preparation(self, point: CacheParameters) -> dict[str, Any]:
        recipe = point.source()
        if point.warmup:
            recipe["warmup"] = point.warmup
        if point.page_size:
            recipe.update(page_size=point.page_size, seed=point.seed)
        return recipe

    def prepare(self, point: CacheParameters, context: Context) -> Iterable[Path]:
        from dse.models.cache import pages, trace

        place = partial(pages.scattered, page_size=point.page_size, seed=point.seed)
        return trace.prepare_point(point, context.folder, point.warmup, place)

    def warm_up(self) -> None:
        """Kernels are compiled as points need them."""
        import dse.models.cache.evaluation  # noqa: F401

    def demand(self, point: CacheParameters, prepared: Path | None) -> Demand:
        levels, timing = Design.of(point)
        is_stacked = len(levels) == 1 and next(iter(levels.values())).stackable
        each = _TIMED if timing else _STACKED if is_stacked else _SIMULATED
        length = _length(prepared) if prepared else point.likely_length()
        return Demand(seconds=1e-4 + length * each * (1 + point.classify))

    def affinity(self, point: CacheParameters) -> str:
        design = Design.of(point)
        if design.timing:
            return _spelled(design.hierarchy)
        first, *lower = design.hierarchy
        return str(first.line) if not lower and first.stackable else _spelled(first)

    def evaluate(
        self, points: Sequence[CacheParameters], context: Context
    ) -> Iterator[Mapping[int, Outcome]]:
        from dse.models.cache.evaluation import outcomes

        return outcomes(list(map(Design.of, points)), context.folder, flush=not points[0].warmup)

    def price(self, points: Columns) -> Mapping[str, Any]:
        from dse.models.cache.cycles import times
        from dse.models.cache.hardware import structures
        from dse.models.cost.pricing import price

        found = times(points)
        return found | price(structures(points), points, found["seconds"])

    def detail(
        self, point: CacheParameters, metrics: Metrics, context: Context
    ) -> Sequence[Detail]:
        from dse.models.cache.detail import describe

        return [*describe(point, metrics, context.folder), Origin.load(context.folder).finding()]

    def summarise(self, table: "pd.DataFrame") -> Sequence[Detail]:
        from dse.models.cost.pricing import caveats

        return caveats(table)


_spelled = lru_cache(maxsize=4096)(repr)


@lru_cache(maxsize=256)
def _length(prepared: Path) -> int:
    return Summary.load(prepared).length


MODEL = Cache
