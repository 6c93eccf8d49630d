"""The WHT model, as the harness sees it."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dse.models.cache.level_parameters import KEYS
from dse.models.detail import Detail
from dse.models.interface import Context, Demand, Metrics, Model, Outcome
from dse.models.wht import evaluation
from dse.models.wht.metrics import METRICS
from dse.models.wht.parameters import PRICES, STRATEGIES, WhtParameters
from dse.models.wht.plan import parse

if TYPE_CHECKING:
    import pandas as pd

_OWN_PARAMETERS = {
    "random": ("seed",),
    "enumerated": ("rank",),
    "dp": ("minimise", "max_children"),
    "evolutionary": ("minimise", "budget", "seed"),
    "pruned": ("budget", "seed"),
    "exhaustive": ("minimise",),
}


class Wht(Model[WhtParameters]):
    help = "Walsh-Hadamard algorithms: counted, generated as C, timed and tuned"
    parameters = WhtParameters
    metrics = METRICS
    headline = ("seconds", "instructions", "l1_misses")
    presets = Path(__file__).parent / "machines"
    accuracy = (
        "Misses equal Dinero IV's, and instructions those of running the loops, on 40 random plans."
        " Each timed transform is first checked against the Hadamard matrix."
    )
    labels = {"n": "log2 of the size"}
    limits = (
        "Instructions and misses are those of the scalar loop nest, on the data alone, whatever"
        " code is timed.",
        "The Pentium III's published constants stop at small[3]. Larger leaves are counted from"
        " this model's own C, compiled for that processor.",
        "A p_split is counted and timed as a split, on one thread.",
        "A time is of one thread on warm, aligned data, and holds only for its host.",
    )

    def identity(self, point: WhtParameters) -> Mapping[str, Any]:
        names = ["plan", "n", "element_size", "statistics", "measure", *PRICES]
        if point.plan in STRATEGIES or point.statistics:
            names.append("max_leaf")
        names += _OWN_PARAMETERS.get(point.plan, ())
        if point.measure:
            names += ["simd", "repeat", "host", *["vector_size"] * point.simd]
        for name, level in point.levels().items():
            names += [*KEYS[name], f"{name}_miss_penalty", "classify", "simulate"]
            names += ["seed"] * (level.replacement == "random")
        return {name: point.__dict__[name] for name in names}

    def demand(self, point: WhtParameters, prepared: Path | None) -> Demand:
        seconds = evaluation.rough_seconds(point)
        return Demand(seconds, point.measure, point.host if point.measure else None)

    def affinity(self, point: WhtParameters) -> str:
        if not evaluation.shares_trace(point):
            return ""
        return repr((point.plan, point.n, point.max_leaf, point.seed, point.rank))

    def evaluate(
        self, points: Sequence[WhtParameters], context: Context
    ) -> Iterator[Mapping[int, Outcome]]:
        return evaluation.outcomes(points)

    def detail(self, point: WhtParameters, metrics: Metrics, context: Context) -> Sequence[Detail]:
        from dse.models.wht.detail import describe

        return describe(point, parse(str(metrics["tree"])))

    def summarise(self, table: "pd.DataFrame") -> Sequence[Detail]:
        from dse.models.wht import regression, summary

        return [
            *summary.searches(table),
            *summary.samples(table),
            *regression.report(table),
            *summary.counters(table),
        ]


MODEL = Wht
