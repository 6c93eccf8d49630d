"""The GPU model, as the harness sees it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dse.models.columns import Columns
from dse.models.cost.parameters import COST_ACCURACY, COST_ERRORS, COST_NAMES
from dse.models.detail import Detail
from dse.models.gpu.geometry import buffer_size
from dse.models.gpu.metrics import METRICS, NEWER
from dse.models.gpu.parameters import NEWER_PARAMETERS, GpuParameters
from dse.models.gpu.prefetch_parameters import BY_BLOCK, OF_BLOCKS, OF_RIVALS, RIVALS
from dse.models.interface import Bound, Context, Demand, Metrics, Model, Outcome
from dse.models.simt import workload

if TYPE_CHECKING:
    import pandas as pd

# To size jobs: rough CPU seconds for a warp instruction, and the runs that a search takes.
_SECONDS, _SEARCH_RUNS = 3e-7, 16
_REAL = ("R", "adaptive", *RIVALS)  # the prefetchers whose data takes time to come


class Gpu(Model[GpuParameters]):
    help = "A GPU from Fermi to Hopper that runs CUDA, OpenCL and PTX, with block prefetching"
    parameters = GpuParameters
    metrics = METRICS
    headline = ("cycles", "speedup")
    newer = COST_NAMES | NEWER | NEWER_PARAMETERS
    presets = Path(__file__).parent / "machines"
    default_machine = "gtx480"
    accuracy = (
        "Against times measured on an A100, an RTX A4000 and an RTX 2080 Ti, on tunings that played"
        " no part in its making, it is off by 8 to 13% on average. That takes each card's real"
        " clock: one A100 table was measured at its idle clock, and is 45% off at the preset's."
        " Against GPGPU-Sim 4.0's GTX480, cycles are off by 2.7% on 13 such kernels."
        f" {COST_ACCURACY}"
    )
    limits = (
        "The prefetcher has no reference to be checked against; the GPU under it has.",
        "Half precision, tensor cores and asynchronous copies are checked against no measurement.",
        "A current GPU's instructions are a model of what ptxas makes, and textures plain loads.",
        "Launches run one after another, with no time for copies or for the host.",
    )
    errors = COST_ERRORS | dict.fromkeys(["cycles", "seconds", "ipc"], 0.11) | {"speedup": 0.027}
    bounds = (
        Bound("no memory has zero latency", perfect_memory=True),
        Bound("the I- and S-Machines get their data without waiting for it", prefetch=("I", "S")),
        Bound("no buffer is unlimited", prefetch=_REAL, prefetch_buffer_size=None),
        Bound("8 bytes cannot bring a line", prefetch=_REAL, prefetch_short_requests=True),
        Bound("a store has to reach memory", prefetch=_REAL, prefetch_absorbs_stores=True),
        Bound(
            "a load hits on a line that its core does not have",
            prefetch=BY_BLOCK,
            prefetch_scope=("block", "any"),
        ),
    )

    def identity(self, point: GpuParameters) -> Mapping[str, Any]:
        idle: tuple[str, ...] = ()
        if not point.prefetches:
            idle = tuple(name for name in point.__dict__ if name.startswith("prefetch"))
        else:
            idle = OF_BLOCKS if point.prefetch in RIVALS else OF_RIVALS
            if not buffer_size(point):
                idle += ("prefetch_buffer", "prefetch_buffer_ways", "prefetch_buffer_hash")
        idle += ("sp_units", "sfu_units") * point.sub_cores
        return {name: value for name, value in super().identity(point).items() if name not in idle}

    def preparation(self, point: GpuParameters) -> Mapping[str, Any]:
        return workload.preparation(point, point.target, point.device_properties)

    def prepare(self, point: GpuParameters, context: Context) -> Iterable[Path]:
        from dse.models.gpu.preparing import prepare

        return prepare(point, context)

    def warm_up(self) -> None:
        from dse.models.gpu import evaluation  # noqa: F401
        from dse.models.gpu.timing import machine
        from dse.models.simt.ptx import runner

        runner.warm_up()
        machine.warm_up()

    def demand(self, point: GpuParameters, prepared: Path | None) -> Demand:
        runs = _SEARCH_RUNS if point.prefetches and point.prefetch_rows == "best" else 1
        return Demand(seconds=0.005 + runs * _SECONDS * _instructions(prepared))

    def advice(self, point: GpuParameters) -> str:
        is_possible = point.sample == "off" and not point.prefetches
        return "sample=auto runs only enough of a long launch to time it" * is_possible

    def affinity(self, point: GpuParameters) -> str:
        return point.baseline_key()

    def evaluate(
        self, points: Sequence[GpuParameters], context: Context
    ) -> Iterator[Mapping[int, Outcome]]:
        from dse.models.gpu.evaluation import Workload

        prepared = Workload(context.folder)
        for index, point in enumerate(points):
            outcome: Outcome
            try:
                outcome = prepared.metrics(point)
            except Exception as error:
                outcome = error
            yield {index: outcome}

    def price(self, points: Columns) -> Mapping[str, Any]:
        from dse.models.cost.pricing import price
        from dse.models.gpu.hardware import structures

        return price(structures(points), points, points.seconds)

    def detail(self, point: GpuParameters, metrics: Metrics, context: Context) -> Sequence[Detail]:
        from dse.models.cost.pricing import breakdown
        from dse.models.gpu.detail import describe
        from dse.models.gpu.hardware import structures

        one = Columns.of(point, metrics)
        return [*describe(point, context.folder), *breakdown(structures(one), one, one.seconds)]

    def summarise(self, table: pd.DataFrame) -> Sequence[Detail]:
        from dse.models.cost.pricing import caveats
        from dse.models.gpu.origins import origins
        from dse.models.gpu.summary import summarise

        return [*summarise(table), *origins(table), *caveats(table)]


@lru_cache(maxsize=256)
def _instructions(prepared: Path | None) -> int:
    from dse.models.simt import execution

    if prepared is None:
        return 200_000
    timed = (each for each in execution.load_summary(prepared).launches if each.repeats is None)
    return sum(sum(each.sample.work) if each.sample else each.warp_instructions for each in timed)


MODEL = Gpu
