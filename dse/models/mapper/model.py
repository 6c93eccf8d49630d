"""The mapper, as the harness sees it."""

import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dse.errors import InputError
from dse.models.columns import Columns
from dse.models.cost.parameters import COST_ACCURACY, COST_ERRORS, COST_NAMES
from dse.models.detail import Detail
from dse.models.interface import Context, Demand, Description, Given, Metrics, Model
from dse.models.mapper.parameters import METRICS, MapperParameters

if TYPE_CHECKING:
    import pandas as pd

    from dse.models.mapper.outcome import Outcome

_WARM_UP = "void f(float a[8][8]) { for (int i = 1; i < 8; i++) a[i][0] += a[i - 1][1]; }"
_PREPARED_BY = (
    "program",
    "function",
    "defines",
    "opaque",
    "weights",
    "element_bits",
    "iterations",
    "analysis_limit",
    "mapping",
)
_NEWER = {
    *("weights", "element_bits", "alu_type", "split_reductions", "keep_on_chip"),
    *("operand_bytes", "resident_bytes", "simulated_share"),
}


class Mapper(Model[MapperParameters]):
    help = "Maps C, StreamIt or an ONNX network on processors with local memories and DMA"
    parameters = MapperParameters
    metrics = METRICS
    headline = ("occupancy", "cycles", "global_bytes")
    newer = COST_NAMES | _NEWER
    presets = Path(__file__).parent / "machines"
    accuracy = (
        "Cycles are a model's estimate, checked on no hardware. They are 16 to 44% below"
        " SCALE-Sim's for systolic arrays of 8 to 32 cells a side, unless `efficiency` is set."
        " Traffic, flops and correctness are exact where `simulated_share` is 1, and"
        " `verify: true` checks them by executing the mapping."
        f" {COST_ACCURACY}"
    )
    errors = COST_ERRORS
    labels = {"alus": "ALUs per processor", "seconds": "time per frame"}
    limits = (
        "A kernel keeps its ALUs at `efficiency`, whatever its shape. A math call is a flop.",
        "A move costs one start-up, whatever its strides, and global memory has no banks or rows.",
        "Links contend only where they enter and leave a processor, or on a bus.",
        "Reductions keep their order, unless `split_reductions` is on.",
    )

    def describe(self, given: Given) -> Description:
        if {"bandwidth", "words_per_flop"} <= {*given.fixed, *given.varied}:
            raise InputError("give the bandwidth once: as bandwidth, or as words_per_flop")
        return super().describe(given)

    def identity(self, point: MapperParameters) -> Mapping[str, Any]:
        unused = {"words_per_flop", "techniques", "include", "templates"}
        unused |= set() if point.is_streamit else {"iterations"}
        unused |= set() if point.is_network else {"element_bits"}
        unused |= set() if point.joint else {"joint_effort"}
        unused |= set() if point.verify or point.mapping else {"verify_limit"}
        unused |= {"link_latency"} if point.links == "none" else set()
        return {
            name: value for name, value in super().identity(point).items() if name not in unused
        }

    def preparation(self, point: MapperParameters) -> Mapping[str, Any]:
        # Headers are found by where the files lie, so paths count here, if not in a result's key.
        places = [str(path) for path in (point.program, *point.include, *point.template_files())]
        recipe = {name: getattr(point, name) for name in _PREPARED_BY}
        return recipe | {"places": places, "analyses": point.analyses()}

    def prepare(self, point: MapperParameters, context: Context) -> Iterable[Path]:
        from dse.models.mapper.prepared import prepare

        return prepare(point, context.folder)

    def warm_up(self) -> None:
        from dse.models.mapper import outcome, prepared

        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "warm.c").write_text(_WARM_UP)
            point = MapperParameters.model_validate({"program": folder / "warm.c"})
            prepared.prepare(point, folder)
            outcome.evaluate(prepared.analyses_in(folder), point, lambda recipe, build: folder)

    def demand(self, point: MapperParameters, prepared: Path | None) -> Demand:
        searches = len(point.machines()) * len(point.analyses())
        # Smaller memories make more tiles, until they are sampled.
        each = min(0.6, 0.15 * max(1, 2**15 / point.local_memory) ** 0.6) * (
            5 if point.is_network else 1
        )
        if point.joint:
            each += 0.5 + point.joint_effort
        check = 5 if point.verify or point.mapping else 0
        return Demand(seconds=searches * each + check)

    def _outcome(self, point: MapperParameters, context: Context, in_full: int = 0) -> "Outcome":
        from dse.models.mapper.outcome import evaluate
        from dse.models.mapper.prepared import analyses_in

        return evaluate(analyses_in(context.folder), point, context.cached, in_full)

    def evaluate_one(self, point: MapperParameters, context: Context) -> Metrics:
        from dse.models.mapper.outcome import metrics_of
        from dse.models.mapper.prepared import stream_metrics

        metrics = metrics_of(self._outcome(point, context), point)
        return {**metrics, **stream_metrics(context.folder)}

    def price(self, points: Columns) -> Mapping[str, Any]:
        from dse.models.cost.pricing import price
        from dse.models.mapper.hardware import structures

        return price(structures(points), points, points.frame_seconds)

    def detail(
        self, point: MapperParameters, metrics: Metrics, context: Context
    ) -> Sequence[Detail]:
        from dse.models.cost.pricing import breakdown
        from dse.models.mapper.detail import MOST_KERNELS, describe, files
        from dse.models.mapper.hardware import structures
        from dse.models.mapper.layers import by_layer
        from dse.models.mapper.prepared import stream_details

        unchecked = point.model_copy(update={"verify": False, "verify_limit": 0})
        outcome, one = self._outcome(unchecked, context, MOST_KERNELS), Columns.of(point, metrics)
        return [
            *stream_details(context.folder),
            *describe(outcome, by_layer(outcome.best, one)),
            *breakdown(structures(one), one, one.frame_seconds),
            *files(outcome.best, point.templates),
        ]

    def summarise(self, table: "pd.DataFrame") -> Sequence[Detail]:
        from dse.models.cost.pricing import caveats

        return caveats(table)


MODEL = Mapper
