"""Builds the machine that a point describes, or a part of it, and runs launches on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dse.models.gpu.analyser.table import Row
from dse.models.gpu.footprint import REQUEST, Generator, requests
from dse.models.gpu.geometry import Cache, concurrent_blocks, geometry, l1_sets
from dse.models.gpu.parameters import MAX_WARPS, GpuParameters
from dse.models.gpu.timing import engine, fitting, records
from dse.models.gpu.timing.crossbar import CHUNK_LINES
from dse.models.gpu.timing.issue import TICKS
from dse.models.gpu.timing.records import ONE, PROFILE_COLUMNS, Pipe
from dse.models.memory import dram, tags
from dse.models.simt.execution import Buffer, Footprint, Launch
from dse.models.simt.instructions import GLOBAL_BASE
from dse.models.simt.ptx.formats import START, STEP, TRANSACTION
from dse.models.simt.ptx.operations import ARITHMETIC, LINE, SECTOR, Operation
from dse.models.simt.ptx.streams import Program

_CODE_SHIFTS = {False: 4, True: 3}  # a line holds 16 of PTX's instructions, or 8 assembled ones
_O = Operation
_OWN_PIPES = {
    **dict.fromkeys((_O.MOVE, _O.BRANCH), Pipe.NONE),  # a move can take either of two
    **dict.fromkeys((_O.INT_MUL, _O.INT_MAD, _O.HALF), Pipe.FLOAT),
    **dict.fromkeys((_O.FLOAT_ADD, _O.FLOAT_MUL, _O.FLOAT_FMA), Pipe.FLOAT),
    **dict.fromkeys(map(_O, range(_O.DOUBLE_ADD, _O.SPECIAL)), Pipe.DOUBLE),
    _O.TENSOR: Pipe.TENSOR,
}
NO_PROFILE = np.zeros((0, PROFILE_COLUMNS), np.int64)
_Prefetching = tuple[NDArray[np.void], NDArray[np.void], NDArray[np.int64]]  # see engine.run_launch
_NO_PREFETCHER = np.zeros((0, 0), records.HELD), np.zeros(0, REQUEST), np.zeros(0, np.int64)


def pipe_use(point: GpuParameters, operation: Operation) -> tuple[Pipe, float]:
    """The pipe that an operation takes, and for how many cycles."""
    if operation >= Operation.BARRIER:
        return Pipe.MEMORY if operation > Operation.END else Pipe.NONE, 0
    is_special, interval = operation >= Operation.INT_DIV, point.interval[ARITHMETIC[operation]]
    pipe = Pipe.SPECIAL if is_special else Pipe.INTEGER
    if not point.sub_cores:
        return pipe, interval / (point.sfu_units if is_special else point.sp_units)
    pipe = _OWN_PIPES.get(operation, pipe)
    return pipe, interval * (pipe != Pipe.NONE)


@dataclass(frozen=True)
class Part:
    """The part of a GPU that a sample is timed on."""

    cores: int
    channels: int
    load: float  # the requests that its channels would get, for each that its cores make
    scale: float  # the cores that are at work, for each of its own
    # What its blocks touch, each with the share of misses that no other core has had first.
    shares: Sequence[tuple[Footprint, float]]
    stores: float = 1.0  # the share of its stores that counts, where cut loops leave it too many


@dataclass(frozen=True)
class Run:
    cycles: int
    counts: dict[str, int]  # records.COUNTS, and the DRAM's reads, writes and activates
    times: NDArray[np.void]  # records.BLOCK_TIMES, if asked for


def _describe(record: Any, cache: Cache, offset: int, mshrs: int = 0, merge: int = 1 << 20) -> int:
    """Gives the offset of the next cache's tags."""
    record["offset"], record["sets"], record["ways"] = offset, cache.sets, cache.ways
    record["sectors"], record["mshrs"], record["merge"] = cache.line // SECTOR, mshrs, merge
    return offset + cache.lines


def _lines(buffer: Buffer) -> tuple[int, int]:
    start = buffer.address - GLOBAL_BASE
    return start // LINE, -(-(start + buffer.size) // LINE)


def _configure(gpu: Any, point: GpuParameters, part: Part) -> None:
    same = "schedulers shared_latency l1_latency l2_latency dram_latency sub_cores barrier_latency"
    settings = {name: getattr(point, name) for name in same.split()} | {
        "perfect": point.perfect_memory,
        "greedy": point.scheduler == "gto",
        "stages": point.pipeline_stages,
        "bank_interval": point.bank_interval,
        "memory_interval": point.memory_interval,
        "lookups": point.l1_lookups,
        "code_shift": _CODE_SHIFTS[point.assembled],
        "code_ahead": point.icache_prefetch,
        "block_latency": point.block_latency,
        "awaits_stores": point.awaits_stores,
        "flit_bytes": point.interconnect_width,
        "crossbar_latency": point.interconnect_latency,
        "crossbar_flits": point.interconnect_buffer,
        "hashes": point.address_hash,
        "partitions": point.l2_partitions,
        "far_latency": point.l2_far_latency,
        "sector_time": round(ONE * SECTOR / point.l2_width),
        "channels": part.channels,
        "slices_per_channel": point.l2_slices_per_channel,
        "banks_per_slice": point.dram_banks // point.l2_slices_per_channel,
        "chunks_per_row": point.dram_row_size // (CHUNK_LINES * LINE),
        "burst_bytes": point.dram_width * point.dram_burst,
        "packs": point.dram_packs_reads,
        "dram_ratio": point.dram_clock / point.clock,
        "load": round(ONE * part.load),
        "store_load": round(ONE * part.load * part.stores),
        "footprint_count": min(len(part.shares), records.MAX_FOOTPRINTS),
    }
    for name, value in settings.items():
        gpu[name] = value
    fitting.fit(gpu["prefetcher"], point)
    for index, (each, share) in enumerate(part.shares[: records.MAX_FOOTPRINTS]):
        fields = each.writes, round(ONE * share * part.stores**each.writes), ONE // 2, each.is_swept
        gpu["footprints"][index] = *_lines(each.buffer), *fields
    for operation in Operation:
        pipe, cycles = pipe_use(point, operation)
        gpu["pipe"][operation], gpu["occupancy"][operation] = pipe, round(cycles * TICKS)
    gpu["latency"][: len(ARITHMETIC)] = [point.latency[name] for name in ARITHMETIC]
    for scheduler in range(point.schedulers):
        own = sum(1 << warp for warp in range(scheduler, MAX_WARPS, point.schedulers))
        gpu["scheduler_warps"].view(np.uint64)[scheduler] = own


class Machine:
    """The state of one GPU. L2, DRAM and the constant and instruction caches outlast a launch."""

    def __init__(self, point: GpuParameters, program: Program, part: Part | None = None) -> None:
        self.point, self.program = point, program
        self.gpus = np.zeros(1, records.GPU)
        self.gpu = self.gpus[0]
        self.gpu["is_sample"], self.gpu["data_lines"] = bool(part), max(program.data_lines, 1)
        part = part or Part(point.cores, point.dram_channels, 1, 1, ())
        _configure(self.gpu, point, part)
        each = point.l2_slices_per_channel
        self.cores = np.zeros(part.cores, records.CORE)
        self.controllers = np.zeros(part.channels, records.CONTROLLER)
        self.slices = np.zeros(part.channels * each, records.SLICE)
        self.cores["number"] = np.arange(part.cores)
        self.slices["channel"] = np.arange(len(self.slices)) // each
        self.controllers["first_slice"] = np.arange(0, len(self.slices), each)
        timing = dram.Timing(
            burst=-(-point.dram_burst // point.dram_transfers),
            groups=point.dram_bank_groups,
            queue=point.dram_queue,
            first_ready=point.dram_scheduler == "frfcfs",
            **point.dram_timing,
        )
        dram.reset(self.controllers["channel"], timing)
        self._lay_out_tags(part.load)
        self._debts: dict[tuple[str, int], NDArray[np.int16]] = {}

    def _lay_out_tags(self, load: float) -> None:
        """One array holds each core's caches, then the slices of L2, then the prefetch buffers."""
        gpu, point, cores = self.gpu, self.point, len(self.cores)
        shape = geometry(point)
        l2 = Cache(int(-(-shape.l2.sets // load)), shape.l2.ways, LINE)
        each = _describe(gpu["l1"], shape.l1, 0, point.l1_mshrs, point.l1_mshr_merge)
        each = _describe(gpu["constant"], shape.constant, each)
        each = _describe(gpu["icache"], shape.icache, each)
        gpu["l1"]["index"] = records.Index[point.l1_index.upper()]
        gpu["l1"]["sectored"] = point.l1_sectored
        l2_at = cores * each
        gpu["prefetcher"]["spare_at"] = spare_at = l2_at + len(self.slices) * l2.lines
        buffers_at = spare_at + len(self.slices) * records.SPARE_TAGS
        _describe(gpu["l2"], l2, l2_at, point.l2_mshrs, point.l2_mshr_merge)
        _describe(gpu["buffer"], shape.buffer, buffers_at)
        self.cores["tags_at"] = each * np.arange(cores)
        self.slices["tags_at"] = l2_at + l2.lines * np.arange(len(self.slices))
        self.tags = np.zeros(buffers_at + cores * shape.buffer.lines, tags.TAG)
        valid = self.tags["valid"]
        self._l1_valid = valid[:l2_at].reshape(cores, each)[:, : shape.l1.lines]
        self._buffers = self.tags[buffers_at:]

    def _set_prefetcher(self, launch: Launch, rows: Sequence[Row]) -> _Prefetching:
        """Empty its buffers. The driver gives a kernel's rows the debts of its last launch."""
        state, own, lines = (
            self.gpu["launch"],
            self.cores["prefetcher"],
            int(self.gpu["data_lines"]),
        )
        state["prefetcher"] = kind = fitting.kind(self.point, len(rows))
        if not kind:
            return _NO_PREFETCHER
        state["rows"], state["taken"] = len(rows), 0
        self._buffers["valid"] = self._buffers["pending"] = own["strides"]["used_at"] = 0
        own["wishes"]["popped"] = own["wishes"]["pushed"]
        own["debts"] = self._debts.get((launch.symbol, len(rows)), 0)
        held = np.zeros((lines, state["cores"]), records.HELD)
        return held, *requests(tuple(rows), launch.grid, Generator.of(self.point), lines)

    def _counts(self) -> dict[str, int]:
        counts = dict(zip(records.COUNTS.names or (), self.gpu["counts"].item(), strict=True))
        for name in ("reads", "writes", "activates"):
            counts[f"dram_{name}"] = int(self.controllers["channel"][name].sum())
        return counts

    def copy_in(self, buffers: Sequence[Buffer]) -> None:
        if self.point.l2_warm and self.point.l2_size:
            for first, end in map(_lines, buffers):
                first = max(first, end - self.point.l2_size // LINE)
                engine.warm_l2(self.gpus, self.slices, self.tags, first, end - 1)

    def run(
        self,
        launch: Launch,
        blocks: int,
        rows: Sequence[Row],
        profile: NDArray[np.int64],
        *,
        timed: bool,
    ) -> Run:
        """Run that many of a launch's blocks."""
        point, program, state = self.point, self.program, self.gpu["launch"]
        state["cores"] = cores = min(len(self.cores), blocks)
        self._l1_valid[:cores] = 0
        self.gpu["l1"]["sets"] = l1_sets(point, launch)
        state["blocks"] = state["unfinished"] = blocks
        state["traced"] = len(launch.sample.numbers) if launch.sample else blocks
        state["grid_x"], state["grid_y"], _ = launch.grid
        state["warps_per_block"], state["first_warp"] = launch.warps_per_block, launch.first_warp
        state["resident_limit"], state["dispatched"] = concurrent_blocks(point, launch), 0
        prefetching = self._set_prefetcher(launch, rows)
        times = np.zeros(blocks * timed, records.BLOCK_TIMES)
        start, before = int(self.gpu["now"]), self._counts()
        engine.run_launch(
            *(self.gpus, self.cores, self.slices, self.controllers, self.tags, *prefetching),
            *(program.steps, program.transactions, program.starts, times, profile),
        )
        if rows:
            self._debts[launch.symbol, len(rows)] = self.cores["prefetcher"]["debts"].copy()
        counts = {name: count - before[name] for name, count in self._counts().items()}
        return Run(int(self.gpu["now"]) - start, counts, times)


def warm_up() -> None:
    """Compile the engine, by running a launch of no blocks."""
    gpus, array = np.zeros(1, records.GPU), np.zeros(0, tags.TAG)
    cores, slices = np.zeros(0, records.CORE), np.zeros(0, records.SLICE)
    parts = cores, slices, np.zeros(0, records.CONTROLLER)
    streams = np.frombuffer(b"", STEP), np.frombuffer(b"", TRANSACTION), np.zeros(0, START)
    times = np.zeros(0, records.BLOCK_TIMES)
    engine.run_launch(gpus, *parts, array, *_NO_PREFETCHER, *streams, times, NO_PROFILE)
    engine.warm_l2(gpus, slices, array, 1, 0)
