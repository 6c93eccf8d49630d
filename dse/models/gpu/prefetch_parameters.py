"""The prefetchers' parameters. `prefetch: adaptive` only changes the defaults of the others."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PositiveInt, ValidationInfo

from dse.models.parameters import Bytes, Parameters, parameter
from dse.models.simt.ptx.operations import LINE

MAX_SRAM = 1 << 28
MAX_ROWS, MAX_AXES, MAX_GUARDS = 256, 4, 4  # of the table, and of one of its rows
MAX_AHEAD, MAX_DEGREE = 8, 16
STRIDE_ENTRIES = 8  # of a warp
BY_BLOCK, RIVALS = ("I", "S", "R", "adaptive"), ("next_line", "stride")
# What only a block prefetcher reads, and what only its rivals do.
OF_BLOCKS = (
    *("prefetch_table_rows", "prefetch_row_limit", "prefetch_rows", "prefetch_tiles"),
    *("prefetch_clip", "prefetch_merge", "prefetch_release", "prefetch_pacing", "prefetch_ahead"),
    *("prefetch_throttle", "prefetch_scope"),
)
OF_RIVALS = ("prefetch_degree",)


def _full_ways(value: object, info: ValidationInfo) -> object:
    if not isinstance(value, str) or value.strip().lower() != "full":
        return value
    store = str(info.field_name).removesuffix("_ways")
    size: int = info.data.get(f"{store}_size") or 0
    return max(size // info.data.get(f"{store}_line", LINE), 1)


def _unlimited(value: object) -> object:
    return None if isinstance(value, str) and value.strip().lower() == "unlimited" else value


Ways = Annotated[
    PositiveInt, BeforeValidator(_full_ways, json_schema_input_type=PositiveInt | Literal["full"])
]
_BufferSize = Annotated[
    Annotated[Bytes, Field(ge=0, le=MAX_SRAM)] | None,
    BeforeValidator(_unlimited, json_schema_input_type=int | str | None),
]


def _switch(
    published: object, adaptive: object, help: str, *, rivals: bool = False, **bounds: Any
) -> Any:
    """With `rivals`, they share the adaptive prefetcher's default."""
    sharing = ("adaptive", *RIVALS) if rivals else ("adaptive",)
    first, second = (str(value).replace("None", "unlimited") for value in (published, adaptive))
    if isinstance(published, bool):
        first, second = first.lower(), second.lower()
    return parameter(
        default_factory=lambda given: adaptive if given.get("prefetch") in sharing else published,
        help=f"{help} By default {first}, or {second} for {', '.join(sharing)}.",
        **bounds,
    )


class PrefetchParameters(Parameters):
    prefetch: Literal["none", "I", "S", "R", "adaptive", "next_line", "stride"] = parameter(
        "none",
        help="I: a block's data appears in the buffer for free. S: its requests are sent too. "
        "R: and the block waits for them. adaptive: R with every improvement below. "
        "next_line and stride: the usual prefetchers, which follow the loads.",
    )
    prefetch_buffer_size: _BufferSize = _switch(
        None, 16384, "A core's prefetch buffer, or 0 for no prefetching.", rivals=True
    )
    prefetch_buffer_ways: Ways = _switch(4, 8, "Of a limited buffer, or `full`.", rivals=True)
    prefetch_buffer: Literal["dedicated", "l1", "shared"] = parameter(
        "dedicated", help="Where a limited buffer's space comes from."
    )
    prefetch_table_rows: int = _switch(
        128, 16, "API calls beyond this are dropped.", ge=1, le=MAX_ROWS
    )
    prefetch_row_limit: Bytes = parameter(
        16384,
        ge=1,
        le=1 << 31,
        help="A row that is larger than this for a block, or with pacing for one step of its loop, "
        "sends nothing.",
    )
    prefetch_rows: Literal["loads", "all", "fit", "best"] = parameter(
        "loads",
        help="Which rows to inject: those of loads, those of stores as well, the heuristic's "
        "choice for the buffer, or the fastest subset that a search finds.",
    )
    launch_constants: bool = _switch(
        False, True, "Scalar arguments, and all that follows from them alone, are predictable."
    )
    bounded_induction: bool = _switch(
        False, True, "A loop's variable is predictable if the launch bounds it."
    )

    prefetch_tiles: bool = _switch(
        False, True, "Whether a row has strides, so that a tile fetches only its own lines."
    )
    prefetch_clip: bool = _switch(False, True, "Whether guards such as `if (i < n)` clip a row.")
    prefetch_sectors: bool = _switch(
        False, True, "Whether a request is for only the 32-byte sectors that are needed."
    )
    prefetch_merge: bool = _switch(
        False, True, "Whether what the buffer or L1 has, or awaits, is not asked for again."
    )
    prefetch_release: Literal["block", "warp"] = _switch(
        "block", "warp", "Whether a block waits for all its lines, or a warp for those it loads."
    )
    prefetch_pacing: bool = _switch(
        False, True, "Whether requests wait for room in the buffer, and go in the order of use."
    )
    prefetch_ahead: int = _switch(
        0, 2, "Blocks that a full core takes early, to fetch for them.", ge=0, le=MAX_AHEAD
    )
    prefetch_throttle: bool = _switch(
        False, True, "Whether a core turns off a row whose lines go unread."
    )
    prefetch_buffer_hash: bool = _switch(
        False, True, "Whether a hash spreads a tile's lines over the buffer's sets.", rivals=True
    )
    prefetch_path: Literal["l2", "crossbar", "dram"] = _switch(
        "l2",
        "crossbar",
        "Requests enter L2 on wires of their own, use the crossbar when the core's port is idle, "
        "or pass L2 by as in the authors' code.",
        rivals=True,
    )
    prefetch_in_flight: int = _switch(
        0, 24, "A core's requests under way at once; 0 for no limit.", rivals=True, ge=0, le=1024
    )
    prefetch_degree: int = parameter(
        1,
        ge=1,
        le=MAX_DEGREE,
        help="Lines that next_line fetches, or strides that stride leads by.",
    )

    prefetch_short_requests: bool = parameter(
        False, help="As in the authors' code, a request moves 8 bytes and yet brings its line."
    )
    prefetch_absorbs_stores: bool = parameter(
        False, help="As in their code, a store that hits in the buffer never reaches memory."
    )
    prefetch_scope: Literal["core", "block", "any"] = parameter(
        "core",
        help="A load hits on what its core's buffer holds; on all in its own block's rows, fetched "
        "or not, as in their code; or on what any core's buffer holds.",
    )
