"""The state of the simulated GPU. Sets of warps are masks with a bit for each."""

from enum import IntEnum, auto

import numpy as np

from dse.models.gpu.parameters import (
    MAX_BLOCKS,
    MAX_CHANNELS,
    MAX_CORES,
    MAX_FLITS,
    MAX_L1_LATENCY,
    MAX_SCHEDULERS,
    MAX_SLICES,
    MAX_WARPS,
)
from dse.models.gpu.prefetch_parameters import MAX_ROWS, STRIDE_ENTRIES
from dse.models.memory import dram, fifo, mshr
from dse.models.simt.ptx.operations import BARRIERS, READY, Operation

WHEEL = 64  # cycles ahead for which a core lists the warps that become ready
LONG_QUEUE = 2048  # holds what arrives during the longest latency, at one a cycle
ONE = 1 << 12  # of the fractions that are kept as integers
MAX_FOOTPRINTS = 64
MAX_STREAMS = 64  # of a core: more than its blocks, with those that it takes early
SPARE_TAGS = 32  # of a slice, for prefetches that pass L2 by


class Pipe(IntEnum):
    """Without sub-cores there are only INTEGER, which also takes floats, and SPECIAL."""

    NONE = 0
    INTEGER = auto()
    FLOAT = auto()
    DOUBLE = auto()
    SPECIAL = auto()
    TENSOR = auto()
    MEMORY = auto()


class Cause(IntEnum):
    """The columns of a profile: how often an operation issued, and why warps waited for it."""

    ISSUING = 0
    MEMORY = auto()  # global or local
    NEAR_MEMORY = auto()  # shared or constant
    ARITHMETIC = auto()
    CODE = auto()
    BARRIER = auto()
    BUSY_PIPE = auto()  # or another warp issued


class Traffic(IntEnum):
    """Its further columns: what an access asked of the memories."""

    PIPE_CYCLES = len(Cause)
    TRANSACTIONS = auto()
    SECTORS = auto()  # of L2


PROFILE_COLUMNS = len(Cause) + len(Traffic)


class Index(IntEnum):
    LINEAR = 0
    HASH = auto()
    MIXED = auto()


class Kind(IntEnum):
    """Of prefetcher."""

    NONE = 0
    BLOCKS = auto()
    NEXT_LINE = auto()
    STRIDE = auto()


class Path(IntEnum):
    L2 = 0
    CROSSBAR = auto()
    DRAM = auto()


class Scope(IntEnum):
    CORE = 0
    BLOCK = auto()
    ANY = auto()


def _record(numbers: str, *others: tuple[object, ...]) -> np.dtype[np.void]:
    """A record of the 64-bit integers that `numbers` names, then of other fields."""
    fields = [(name, np.int64) for name in numbers.split()]
    return np.dtype([*fields, *others], align=True)


COUNTS = _record(
    "global_loads l1_accesses l1_misses l2_accesses l2_misses "
    "buffer_hits late_hits lines_placed lines_read prefetch_requests prefetch_probes "
    "block_wait flits issued "
    "memory_pipe_cycles fill_cycles code_reads "
    # Cycles in which a core issued nothing, summed over the cores that held a block.
    "memory_stall_cycles prefetch_stall_cycles fetch_stall_cycles pipeline_stall_cycles busy_cycles"
)

# `offset` is where a core's part of the tag array has this cache.
_CACHE = _record("offset sets ways sectors sectored index mshrs merge")

_LAUNCH = _record(
    "blocks grid_x grid_y warps_per_block resident_limit first_warp rows cores prefetcher "
    "taken "  # blocks that a block prefetcher has given to a core, started or not
    "traced "  # blocks; a sample's are timed again and again
    "dispatched unfinished"  # unfinished: blocks and requests
)

# In a sample: the share of a buffer's misses that no other core has had first, in ONEs.
_FOOTPRINT = _record("first end writes share credit is_swept")

# See fitting.py.
_PREFETCHER = _record(
    "sends is_instant holds_block loads_wait keeps_awaited paces most_pinned sectored merges ahead "
    "throttles hashes path in_flight degree is_short absorbs_stores scope spare_at",
)

GPU = _record(
    "now perfect greedy schedulers shared_latency l1_latency l2_latency dram_latency "
    "flit_bytes crossbar_latency crossbar_flits channels slices_per_channel banks_per_slice "
    "chunks_per_row burst_bytes packs data_lines buffer_clock "
    "sub_cores stages barrier_latency bank_interval memory_interval lookups code_shift code_ahead "
    "hashes partitions far_latency "
    "block_latency awaits_stores "
    "sector_time "  # for which a slice is busy with one, in ONEs of a cycle
    # A sample is timed on a part of the machine. Each request then stands for `load` ONEs of them.
    "is_sample load store_load footprint_count",
    ("footprints", _FOOTPRINT, (MAX_FOOTPRINTS,)),
    # When each can next have anything to do, so that those that wait cost little.
    ("core_due", np.int64, (MAX_CORES,)),
    ("slice_due", np.int64, (MAX_CHANNELS * MAX_SLICES,)),
    ("channel_is_busy", np.uint8, (MAX_CHANNELS,)),
    ("pipe", np.int64, (len(Operation),)),
    ("dram_ratio", np.float64),  # DRAM clocks in a cycle
    ("l1", _CACHE),
    ("constant", _CACHE),
    ("icache", _CACHE),
    ("buffer", _CACHE),
    ("l2", _CACHE),
    ("launch", _LAUNCH),
    ("counts", COUNTS),
    ("latency", np.int64, (len(Operation),)),
    ("occupancy", np.int64, (len(Operation),)),  # of its kind of pipe, in issue.TICKS
    ("scheduler_warps", np.int64, (MAX_SCHEDULERS,)),
    ("prefetcher", _PREFETCHER),
)

# A request or a reply. `reply` is crossbar.reply_word; `to` is a slice or a core.
PACKET = _record(
    "at reply",
    ("line", np.uint32),
    ("to", np.int16),
    ("flits", np.int16),
    ("sectors", np.uint8),
    ("whole", np.uint8),
    ("writes", np.bool_),
    ("reads", np.bool_),
)
# A side of the crossbar. It is never so full that every warp could not add an instruction fetch.
PORT = _record("free_at sent flits", ("queue", fifo.of(PACKET, 2 * MAX_FLITS)))

_WARP = _record(
    "step transaction block ready_at fetched_at buffered code_line pipe "
    "loads stores "  # in flight: instructions, and transactions
    "shift "  # lines by which a sample's block has been moved on
    "issued_at far",  # for the profile: the memory slots that await global memory
    ("result_at", np.int64, (READY + 1,)),  # by slot; NEVER while memory has to answer
    ("awaited", np.uint8, (READY + 1,)),  # the transactions that have yet to
)
_BARRIER = _record("waiting arrived expected")
_BLOCK = _record("number warps live dispatched_at", ("barriers", _BARRIER, (BARRIERS,)))
_INSTRUCTION = _record("at warp slot operation transaction count cycles unit code")
_ACCESS = _record("at ticket line sectors whole writes code is_last")

# What a core's prefetch buffer has of a line: three masks of sectors, and the stream that pins it.
HELD = np.dtype([(name, np.uint8) for name in ("valid", "pending", "unread", "owner", "flags")])
_STREAM = _record("block slot first next end pinned awaited")
_STRIDE = _record("code line stride used_at is_steady is_under_way")
_CORES_PREFETCHER = _record(
    "in_flight pinned slots "
    # Masks of streams: in use, of a block yet to start, with requests left, and waiting for a way.
    "open upcoming eager stuck",
    ("stream_of", np.int64, (MAX_BLOCKS,)),
    ("debts", np.int16, (MAX_ROWS,)),
    ("streams", _STREAM, (MAX_STREAMS,)),
    ("backlog", fifo.of(_record("next left stream"), 4 * MAX_ROWS)),
    ("passing", fifo.of(PACKET, 256)),
    ("wishes", fifo.of(_record("line sectors"), 32)),
    ("strides", _STRIDE, (MAX_WARPS, STRIDE_ENTRIES)),
)

CORE = _record(
    "number tags_at resident used_slots "
    "live ready awaits_data awaits_code awaits_prefetch parked "
    "asleep_since listed_until fetch_at code_fetched pipe_at l1_blocked l1_lines",
    ("wants", np.int64, (len(Pipe),)),  # the warps whose next step takes each
    # For each sub-core, or else only the first: when its pipes are free, and its accesses in line.
    ("free_at", np.int64, (MAX_SCHEDULERS, len(Pipe))),
    ("queued", np.int64, (MAX_SCHEDULERS,)),
    ("last_issued", np.int64, (MAX_SCHEDULERS,)),
    ("by_age", np.int64, (MAX_BLOCKS,)),  # the resident blocks' warps, oldest first
    ("wheel", np.int64, (WHEEL,)),
    ("pipe", fifo.of(_INSTRUCTION, 32)),
    ("blocks", _BLOCK, (MAX_BLOCKS,)),
    ("warps", _WARP, (MAX_WARPS,)),
    ("l1_queue", fifo.of(_ACCESS, MAX_L1_LATENCY)),
    ("inbox", PORT),
    ("outbox", PORT),
    ("mshrs", mshr.MSHRS),
    ("prefetcher", _CORES_PREFETCHER),
)

_FILL = _record("at ticket")
SLICE = _record(
    "tags_at channel free_at loaded_at blocked accepted_at awaited_sectors "
    # The first request of `delayed` that has not reached the tags, and the sectors that have.
    "unripe ripe_sectors",
    ("inbox", PORT),
    ("outbox", _record("free_at sent flits", ("queue", fifo.of(PACKET, 2 * mshr.MAX_WAITERS)))),
    ("delayed", fifo.of(PACKET, LONG_QUEUE)),
    ("fills", fifo.of(_FILL, LONG_QUEUE), (2,)),  # from DRAM, and by way of the other partition
    ("mshrs", mshr.MSHRS),
)

_MISS = _record("at ticket bank row bursts write others")
CONTROLLER = _record(
    "first_slice bursts credit",
    ("swept", np.int64, (2, MAX_SLICES)),  # in a sample: sectors read and written in order
    ("misses", fifo.of(_MISS, LONG_QUEUE)),
    ("echoes", fifo.of(_MISS, LONG_QUEUE)),  # in a sample: misses that other cores have yet to make
    ("channel", dram.CHANNEL),
)

# When each block was dispatched, could start and ended, and where, and what had issued by then.
BLOCK_TIMES = _record("core slot dispatched started ended issued")
