"""The structures of a GPU, and how often each was used, for the cost package."""

from collections.abc import Iterator

import numpy as np

from dse.models.columns import Columns
from dse.models.cost.blocks import WORD_BITS, lanes, latches, tag_array, wide_ram
from dse.models.cost.pricing import Array, Dram, Link, Logic, Structure
from dse.models.gpu.geometry import CONSTANT_WAYS, ICACHE_WAYS
from dse.models.gpu.prefetch_parameters import MAX_AXES, MAX_GUARDS, RIVALS, STRIDE_ENTRIES
from dse.models.simt.ptx.operations import (
    CONSTANT_LINE,
    LINE,
    SECTOR,
    TENSOR_PRODUCTS,
    WARP_WIDTH,
)

_WARP_BITS = WARP_WIDTH * WORD_BITS
_REGISTER_BANKS = 4
_READS, _WRITES = 2, 1  # of registers, by an average instruction
_WARP_STATE_BITS = 256  # two decoded instructions, a scoreboard, a counter and a mask
_TABLE_ROW_BYTES = 36  # a base, and two bounds of four words
_AXIS_BYTES, _GUARD_BYTES = 8, 32  # a stride and a count; a bound, and a word for each axis
_STREAM_BYTES, _PIN_BYTES = 32, 2  # a block's index and counters; a line's sectors and owner
_STRIDE_BYTES, _WISH_BYTES = 12, 160  # a load's place, line and stride; a queue of 32 lines
_WAITER_BYTES = 2
_FETCH_BITS = 64
# A multiplier goes with the square of its digits, and a half has 11 where a single has 24. A tensor
# core's adders share their alignment and rounding, which we take to save as much.
_TENSOR_SHARE = (11 / 24) ** 2


def _cores(points: Columns) -> Iterator[Structure]:
    cores, issued, threads = points.cores, points.warp_instructions, points.thread_instructions
    warps = cores * (points.threads_per_core // WARP_WIDTH)
    yield Logic("control", "scalar_core", count=cores * points.schedulers, uses=issued)
    yield latches("control", _WARP_STATE_BITS, count=warps, uses=issued)
    own = points.sub_cores * cores * points.schedulers * WARP_WIDTH
    pooled = (1 - points.sub_cores) * cores * WARP_WIDTH
    singles = own / points["interval.float_fma"] + pooled * points.sp_units
    doubles = (
        own / points["interval.double_fma"] + pooled * points.sfu_units / points["interval.special"]
    )
    yield from lanes("ALUs", points, singles, doubles)
    products = _TENSOR_SHARE * TENSOR_PRODUCTS
    for item in ("float_add", "float_multiply"):
        count = products * own / WARP_WIDTH / points["interval.tensor"]
        yield Logic("tensor cores", item, count=count, uses=products * points.tensor_operations)
    yield wide_ram(
        "registers",
        4 * points.registers_per_core,
        width=_REGISTER_BANKS * _WARP_BITS,
        count=cores,
        read_bytes=4 * _READS * threads,
        written_bytes=4 * _WRITES * threads,
    )
    yield Link(
        "operand wires",
        (_READS + _WRITES) * _WARP_BITS,
        span=0.5 / np.sqrt(cores),
        count=cores * points.schedulers,
        bytes=4 * (_READS + _WRITES) * threads,
    )
    for size, line, ways, width, reads in (
        (points.icache_size, LINE, ICACHE_WAYS, _FETCH_BITS * (1 + points.assembled), issued),
        (
            points.constant_cache_size,
            CONSTANT_LINE,
            CONSTANT_WAYS,
            WORD_BITS,
            points.constant_accesses,
        ),
    ):
        yield Array(
            "code and constant caches",
            size,
            line=line,
            ways=ways,
            width=width,
            count=cores,
            reads=reads,
        )


def _near_memories(points: Columns) -> Iterator[Structure]:
    """L1, shared memory and the prefetch buffer, whose accesses go to the array that holds it."""
    cores, line = points.cores, points.l1_line
    is_limited = points.count("prefetch_buffer_size") > 0
    home = np.where(is_limited, points.prefetch_buffer, "dedicated")
    hit_bytes, placed_bytes = line * points.prefetch_hits, LINE * points.prefetch_fills
    passes = 4 * points.shared_banks * points.shared_accesses
    memories = {
        "l1": ("L1", points.l1_size - points.l1_unified * points.shared_size, 8 * line),
        "shared": ("shared memory", points.shared_size, WORD_BITS * points.shared_banks),
        "dedicated": ("prefetcher", points.prefetch_buffer_bytes * (home == "dedicated"), 8 * line),
    }
    moved = {
        "l1": (line * points.l1_accesses, line * points.l1_misses),
        "shared": (passes * _READS / (_READS + _WRITES), passes * _WRITES / (_READS + _WRITES)),
        "dedicated": (0, 0),
    }
    for key, (name, size, width) in memories.items():
        read, written = moved[key]
        yield wide_ram(
            name,
            size,
            width=width,
            count=cores,
            read_bytes=read + hit_bytes * (home == key),
            written_bytes=written + placed_bytes * (home == key),
        )
    yield tag_array(
        "L1",
        points.l1_size,
        line=line,
        ways=points.l1_ways,
        count=cores,
        lookups=points.l1_accesses + points.count("prefetch_probes"),
        fills=points.l1_misses,
    )
    yield _mshrs("L1", points.l1_mshrs, points.l1_mshr_merge, cores, points.l1_misses)


def _mshrs(
    name: str, entries: np.ndarray, merge: np.ndarray, count: np.ndarray, misses: np.ndarray
) -> Array:
    size = entries * (4 + _WAITER_BYTES * merge)
    return Array(name, size, count=count, reads=misses, writes=misses, holds_data=False)


def _prefetcher(points: Columns) -> Iterator[Structure]:
    """Every load looks in the buffer first. A line that is asked for takes a row and an adder."""
    count, fills = points.cores * (points.prefetch_buffer_bytes > 0), points.prefetch_fills
    loads = points.l1_accesses + points.prefetch_hits
    requests = np.maximum(fills, points.count("prefetch_probes"))
    yield tag_array(
        "prefetcher",
        points.prefetch_buffer_bytes,
        line=LINE,
        ways=points.prefetch_buffer_ways,
        count=count,
        lookups=loads + requests,
        fills=fills,
    )
    clips, paces = 1.0 * points.prefetch_clip, 1.0 * points.prefetch_pacing
    row = _TABLE_ROW_BYTES + np.maximum(points.prefetch_tiles, clips) * MAX_AXES * _AXIS_BYTES
    row += clips * MAX_GUARDS * _GUARD_BYTES
    streams = (points.blocks_per_core + points.prefetch_ahead) * _STREAM_BYTES
    pins = points.prefetch_buffer_bytes // LINE * _PIN_BYTES
    strides = points.threads_per_core // WARP_WIDTH * STRIDE_ENTRIES * _STRIDE_BYTES
    by_block, by_stride = ~np.isin(points.prefetch, RIVALS), points.prefetch == "stride"
    state = by_block * (row * points.prefetch_table_rows + paces * (streams + pins))
    yield Array(
        "prefetcher",
        state + by_stride * strides + ~by_block * _WISH_BYTES,
        count=count,
        reads=requests + by_stride * loads,
        writes=by_stride * loads,
        holds_data=False,
    )
    units = by_block * (1 + clips * MAX_GUARDS)  # a guard is worked out as an address is
    yield Logic("prefetcher", "int_multiply", count=count * units)
    yield Logic(
        "prefetcher", "int_add", count=count * (units + 1), uses=requests * np.maximum(units, 1)
    )


def _far_memories(points: Columns) -> Iterator[Structure]:
    slices = points.dram_channels * points.l2_slices_per_channel
    one_set = points.l2_ways * LINE
    size = points.l2_size // (slices * one_set) * one_set
    accesses, misses = points.l2_accesses, points.l2_misses
    yield wide_ram(
        "L2",
        size,
        width=8 * points.l2_width,
        count=slices,
        read_bytes=SECTOR * accesses,
        written_bytes=SECTOR * misses,
    )
    yield tag_array(
        "L2", size, line=LINE, ways=points.l2_ways, count=slices, lookups=accesses, fills=misses
    )
    yield _mshrs("L2", points.l2_mshrs, points.l2_mshr_merge, slices * (size > 0), misses)
    ports, flit, flits = 2 * (points.cores + slices), points.interconnect_width, points.flits
    # A flit goes from its port to the middle of the chip, and from there to another.
    yield Link("crossbar", 8 * flit, span=0.5, count=ports, bytes=2 * flit * flits)
    queue = flit * points.interconnect_buffer
    moved = {"read_bytes": 2 * flit * flits, "written_bytes": 2 * flit * flits}
    yield wide_ram("crossbar", queue, width=8 * flit, count=ports, holds_data=False, **moved)
    yield Dram(
        "DRAM",
        points.dram_accesses * points.dram_width * points.dram_burst,
        opened_bytes=points.dram_activates * points.dram_row_size,
        bandwidth=points.dram_transfers
        * points.dram_clock
        * points.dram_width
        * points.dram_channels,
    )


def structures(points: Columns) -> list[Structure]:
    return [*_cores(points), *_near_memories(points), *_prefetcher(points), *_far_memories(points)]
