"""The parameters and metrics of the mapper."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, model_validator

from dse.errors import suggestion
from dse.models.cost.parameters import COST_METRICS, CostParameters
from dse.models.mapper.machine import Links, Machine
from dse.models.mapper.morphs import MorphText, morphed
from dse.models.parameters import (
    Bytes,
    Hertz,
    InputFile,
    InputFolder,
    InputFolders,
    Metric,
    Parameters,
    Rate,
    Seconds,
    parameter,
)
from dse.models.units import WORD_BYTES

BEST = "best"


class Techniques(NamedTuple):
    """What may be added to the 2.0 mapper's analysis."""

    array_expansion: bool = False
    skewing: bool = False  # and wavefronts
    split_reductions: bool = False


def _version(value: object) -> object:
    return {"2": "2.0", "3": "3.0"}.get(str(value), value)


def _number(value: object) -> object:
    return int(value) if isinstance(value, str) and value.strip().isdigit() else value


def _names(value: object) -> object:
    return value.strip("[] ").replace(",", " ").split() if isinstance(value, str) else value


Names = Annotated[tuple[str, ...], BeforeValidator(_names, json_schema_input_type=list[str] | str)]
AluType = Literal["float32", "float16", "int16", "int8"]


def _technique(what: str) -> Any:
    return parameter(
        default_factory=lambda given: given.get("techniques") == "3.0",
        help=f"{what}; by default, on with techniques 3.0",
    )


class _Mapping(Parameters):
    program: InputFile = parameter(
        help="a C file, a StreamIt file ending in .str, or a network in .onnx or .onnxtxt"
    )
    function: str | None = parameter(
        None,
        help="what to map; by default the `#pragma scop` region, or the function or stream that no"
        " other uses",
    )
    defines: dict[str, bool | int | float | str] = parameter(
        default_factory=dict,
        help="macros, or the values of the function's integer parameters; in StreamIt, of statics"
        " and of the top stream's parameters and variables; in a network, its symbolic dimensions",
    )
    include: InputFolders = parameter((), help="folders to search for headers, or for streams")
    opaque: dict[str, Annotated[int, Field(ge=0, lt=2**62)]] = parameter(
        default_factory=dict,
        help="functions, or a network's nodes or operators, to place whole, with a call's flops",
    )
    weights: Names = parameter(
        (), help="input arrays that are the same in every frame, as a network's weights are"
    )
    element_bits: Annotated[Literal[8, 16, 32], BeforeValidator(_number)] | None = parameter(
        None, help="in which a network's real numbers are stored; by default, as in its file"
    )
    iterations: int | None = parameter(
        None, help="StreamIt's steady states in a frame; by default, enough to share out", ge=1
    )

    processors: int = parameter(4, help="stream processors", ge=1, le=1024)
    alus: int = parameter(8, help="ALUs in each processor; each does a flop a cycle", ge=1)
    alu_type: AluType = parameter(
        "float32", help="the arithmetic that an ALU is built for; it sets only area and energy"
    )
    efficiency: float = parameter(
        1.0, help="the share of their peak that the ALUs sustain in a kernel", gt=0, le=1
    )
    frequency: Hertz = parameter(500e6, help="the clock", gt=0)
    local_memory: Bytes = parameter(128 << 10, help="each processor's memory", ge=1, le=2**40)
    bandwidth: Rate = parameter(6.4e9, help="to and from global memory, for the whole chip", gt=0)
    words_per_flop: float | None = parameter(
        None, help="the bandwidth in words for each peak flop; it replaces `bandwidth`", gt=0
    )
    dma_engines: int = parameter(1, help="DMA engines for each processor", ge=1, le=64)
    dma_startup: int = parameter(50, help="before a move's first byte", unit="cycles", ge=0)
    links: Links = parameter("crossbar", help="how the local memories are joined")
    link_width: float = parameter(16, help="what a link carries", unit="B/cycle", gt=0)
    link_latency: int = parameter(2, help="for each hop on the links", unit="cycles", ge=0)
    control_processors: int = parameter(
        1, help="processors that issue the kernels and moves", ge=1, le=1024
    )
    issue_cycles: int = parameter(4, help="to issue one kernel or move", unit="cycles", ge=0)
    morphs: dict[str, MorphText] = parameter(
        default_factory=dict,
        help="other ways to divide the ALUs and memory, such as `{processors: 16}`",
    )
    morph: str = parameter(BEST, help="one of `morphs`, or `best` to try them all")

    techniques: Annotated[Literal["2.0", "3.0"], BeforeValidator(_version)] = parameter(
        "2.0", help="the mapper's generation; 3.0 turns on the next three"
    )
    array_expansion: bool = _technique("give arrays' unrelated values storage of their own")
    skewing: bool = _technique("skew loops, and run tiles in wavefronts")
    joint: bool = _technique("decide fusion, tiles, placement and schedule in one problem")
    joint_effort: float = parameter(
        0.5, help="the solver's limit, in its own deterministic seconds", gt=0, le=3600
    )
    split_reductions: bool = parameter(
        False, help="let processors share one sum, which changes how it is rounded"
    )
    keep_on_chip: bool = parameter(
        True, help="hold data between groups, and weights between frames, in spare local memory"
    )
    overlap_frames: bool = parameter(
        True, help="let a frame start before the last has ended; if not, cycles is one run's time"
    )
    analysis_limit: Seconds = parameter(
        60,
        help="work for dependence analysis, after which loops keep their order; a second stands"
        " for a million of isl's operations",
        ge=0,
    )
    mapping: InputFile | None = parameter(
        None, help="a saved mapping, to check and evaluate in place of making one"
    )
    templates: InputFolder | None = parameter(
        None, help="a folder whose files replace, or add to, the templates of the generated C"
    )
    verify: bool = parameter(False, help="run the mapping, and compare it with the program")
    verify_limit: float = parameter(
        5e8, help="the most statement instances and moved words for which it is executed", ge=0
    )


class MapperParameters(CostParameters, _Mapping):
    """Pydantic lists the last base's fields first."""

    only_priced = CostParameters.only_priced | {"alu_type"}

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.words_per_flop is not None:
            peak = self.processors * self.alus * self.frequency
            self.__dict__["bandwidth"] = self.words_per_flop * WORD_BYTES * peak
        if self.morph not in (BEST, *self.morphs):
            known = suggestion(self.morph, self.morphs) or "; the machine lists no morphs"
            raise ValueError(f"morph: there is no morph {self.morph}{known}")
        self.machines()
        return self

    def machines(self) -> dict[str, Machine]:
        """The morphs to try, by name; a machine that has none is its own, with no name."""
        fields = {name: getattr(self, name) for name in Machine.__dataclass_fields__}
        fields["bandwidth"] /= self.frequency
        whole = Machine(**fields)
        names = sorted(self.morphs) if self.morph == BEST else [self.morph]
        return {name: morphed(whole, name, self.morphs[name]) for name in names} or {"": whole}

    @property
    def is_streamit(self) -> bool:
        return self.program.suffix.lower() == ".str"

    @property
    def is_network(self) -> bool:
        return self.program.suffix.lower() in (".onnx", ".onnxtxt")

    def template_files(self) -> list[Path]:
        return sorted(filter(Path.is_file, self.templates.iterdir())) if self.templates else []

    def analyses(self) -> list[Techniques]:
        """2.0's always comes first: the other techniques must beat it."""
        chosen = Techniques() if self.is_network else Techniques(self.array_expansion, self.skewing)
        split = chosen._replace(split_reductions=self.split_reductions)
        return list(dict.fromkeys([Techniques(), chosen, split]))


METRICS = {
    "cycles": Metric("from one frame to the next, in steady state", "cycles", int),
    "latency_cycles": Metric("from a frame's first task to its last", "cycles", int),
    "frame_seconds": Metric("from one frame to the next", "s"),
    "bound_cycles": Metric(
        "the larger of the flops at the ALUs' rate and the compulsory bytes at the bandwidth",
        "cycles",
        int,
    ),
    "occupancy": Metric("flops achieved, as a share of the peak"),
    "bottleneck": Metric("compute, bandwidth, dma, links, control or dependences", kind=str),
    "flops": Metric("arithmetic on data in a frame", kind=int),
    "operand_bytes": Metric("the size of an element that a flop reads, in the mean", "B"),
    "global_bytes": Metric("moved to and from global memory in a frame", "B", int),
    "compulsory_bytes": Metric("the inputs and outputs of a frame", "B", int),
    "resident_bytes": Metric(
        "of arrays that stay in local memory between groups or frames", "B", int
    ),
    "link_bytes": Metric("moved between processors in a frame", "B", int),
    "local_bytes": Metric("the highest local address in use", "B", int),
    "sram_bytes": Metric("the capacity of all local memories", "B", int),
    "processors_used": Metric("those that run a kernel", kind=int),
    "kernels": Metric("in a frame; each runs one loop nest on one tile", kind=int),
    "moves": Metric("DMA moves in a frame", kind=int),
    "simulated_share": Metric(
        "of the kernels; below 1, the other metrics are scaled from a sample"
    ),
    "verified": Metric("the check that was made: execution, structure or none", kind=str),
    "gap": Metric("with `joint`: how far the solver's plan may be from its problem's optimum"),
    "chosen_morph": Metric("the morph that was mapped", kind=str),
    "frame_iterations": Metric("of a StreamIt program's steady state, in a frame", kind=int),
    "output_items": Metric("that a StreamIt program writes or prints in a frame", kind=int),
    "notes": Metric("what the front end or the analysis has to say, if anything", kind=str),
    **COST_METRICS,
    "seconds": replace(COST_METRICS["seconds"], help="frame_seconds; joules are a frame's too"),
}
