"""The SRAM model, as the harness sees it."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from dse.models.columns import Columns
from dse.models.cost.parameters import ARRAY_ACCURACY
from dse.models.detail import Detail
from dse.models.interface import Context, Demand, Metrics, Model
from dse.models.sram.parameters import METRICS, SramParameters

if TYPE_CHECKING:
    from pathlib import Path

    import pandas as pd


class Sram(Model[SramParameters]):
    help = "The area, delay, energy and leakage of one cache or RAM, in place of CACTI"
    parameters = SramParameters
    metrics = METRICS
    headline = ("area_mm2", "access_seconds", "read_joules")
    accuracy = ARRAY_ACCURACY
    errors = {
        "area_mm2": 0.06,
        "leakage_watts": 0.06,
        "read_joules": 0.1,
        "write_joules": 0.1,
        "access_seconds": 0.09,
        "cycle_seconds": 0.17,
    }
    limits = (
        "A cache reads all its ways at once, has 42-bit addresses and no ECC, as CACTI's default.",
        "CACTI's optimiser jumps between organisations, and this model blends them.",
        "Leakage is that below the threshold; there is no gate leakage and no power gating.",
    )

    def demand(self, point: SramParameters, prepared: "Path | None") -> Demand:
        return Demand(seconds=2e-5)

    def evaluate_one(self, point: SramParameters, context: Context) -> Metrics:
        """All that is stored is that the array can be built."""
        point.check_buildable()
        return {}

    def price(self, points: Columns) -> Mapping[str, Any]:
        from dse.models.cost.array import Shape
        from dse.models.cost.library import Library

        shape = Shape(*(points[name] for name in Shape._fields))
        with_tags = shape._replace(line=points.line * (points.kind == "cache"))
        return Library(points).array(with_tags)._asdict()

    def summarise(self, table: "pd.DataFrame") -> Sequence[Detail]:
        from dse.models.cost.pricing import caveats

        return caveats(table)


MODEL = Sram
