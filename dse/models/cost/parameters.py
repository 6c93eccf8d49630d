"""The parameters and metrics of a model that prices its designs. It is light to import."""

from pathlib import Path
from typing import ClassVar

from pydantic import field_validator

from dse.errors import InputError
from dse.models.cost.price_file import read_prices
from dse.models.cost.ranges import COLDEST, HOTTEST, LARGEST_NODE, SMALLEST_NODE, Device, DramType
from dse.models.parameters import InputFile, Kelvin, Metric, Nanometres, Parameters, parameter
from dse.models.units import SQUARE_MM

DIGITS = 2


def node(default: int) -> int:
    return parameter(  # type: ignore[no-any-return]
        default,
        help="the process; below 22 nm and above 90 nm it is extrapolated",
        ge=SMALLEST_NODE,
        le=LARGEST_NODE,
    )


def dram_type(default: DramType) -> DramType:
    return parameter(default, help="whose energy the traffic to memory costs")  # type: ignore[no-any-return]


class TechnologyParameters(Parameters):
    """What an array's price depends on, besides its shape."""

    only_priced: ClassVar[frozenset[str]] = frozenset({"node", "device", "temperature", "prices"})

    node: Nanometres = node(22)
    device: Device = parameter(
        "hp", help="ITRS transistors: high performance, low standby power or low operating power"
    )
    temperature: Kelvin = parameter(
        360, help="of the chip; it sets leakage", ge=COLDEST, le=HOTTEST
    )
    prices: InputFile | None = parameter(
        None, help="a CSV file of your library's figures, which replace the shipped ones"
    )

    @field_validator("prices")
    @classmethod
    def _readable(cls, path: Path | None) -> Path | None:
        try:
            if path:
                read_prices(path)
        except InputError as error:
            raise ValueError(error) from None
        return path


class CostParameters(TechnologyParameters):
    """A base for the parameters of a model that prices whole designs."""

    only_priced = TechnologyParameters.only_priced | {"dram_type"}

    dram_type: DramType = dram_type("ddr")


COST_METRICS = {
    "seconds": Metric("the time of the whole run", "s", digits=DIGITS),
    "area_mm2": Metric(
        "of the structures that the model has, without DRAM", SQUARE_MM, digits=DIGITS
    ),
    "joules": Metric("their energy and DRAM's, dynamic and static", "J", digits=DIGITS),
    "static_joules": Metric(
        "the part of that which is leakage, and DRAM's standby", "J", digits=DIGITS
    ),
    "dram_joules": Metric("the part of that which DRAM spends", "J", digits=DIGITS),
    "watts": Metric("joules over seconds", "W", digits=DIGITS),
}
# What `blocks.lanes` reads, besides thread_instructions. A fused multiply-add is one of each.
ARITHMETIC_METRICS = {
    "int_multiplies": Metric("by all threads", kind=int),
    "float_adds": Metric("by all threads, those of fused multiply-adds too", kind=int),
    "float_multiplies": Metric("likewise", kind=int),
    "double_adds": Metric("likewise", kind=int),
    "double_multiplies": Metric("likewise", kind=int),
    "special_operations": Metric("divisions, roots and transcendental functions", kind=int),
}
# For `Model.newer`.
COST_NAMES = frozenset({*COST_METRICS, *CostParameters.only_priced})

# For `Model.errors`: those of the arrays against CACTI, which are the least that a design has.
COST_ERRORS = {"area_mm2": 0.06, "joules": 0.1, "watts": 0.1}
ARRAY_ACCURACY = (
    "On 216 arrays that played no part in its making, it is off CACTI 7 by 6% on average in area"
    " and leakage, 9% in access time, 9 to 10% in energy and 17% in cycle time. Like CACTI, it is"
    " below real SRAM: by 11 to 79% in area, and by 58 to 93% in energy."
)
COST_ACCURACY = (
    "Area and energy count only the structures that the model has. Its arrays are within 6 to 10%"
    " of CACTI 7 on average, but whole chips come out far too low: the GTX480's die by 79%, its"
    " peak power by 78%, and Eyeriss's area by 77% (its power is 45% too high). So compare designs"
    " by them, and quote none as a chip's."
)
