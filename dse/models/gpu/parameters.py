"""The GPU's and the prefetcher's parameters. The defaults are the GTX480's."""

from collections.abc import Mapping
from typing import Literal, Self

from pydantic import (
    ValidationInfo,
    field_validator,
    model_validator,
)

from dse.errors import suggestion
from dse.models.cost import parameters as cost
from dse.models.cost.parameters import CostParameters
from dse.models.cost.ranges import DramType
from dse.models.gpu.prefetch_parameters import MAX_SRAM, PrefetchParameters, Ways
from dse.models.parameters import Bytes, Hertz, Nanometres, Seconds, parameter
from dse.models.simt.ptx.operations import ARITHMETIC, LINE, WARP_WIDTH
from dse.models.simt.target import Target
from dse.models.simt.workload import ProgramParameters

MAX_CORES = 256
MAX_WARPS = 64
MAX_BLOCKS = 32
MAX_SCHEDULERS = 4
MAX_CHANNELS, MAX_SLICES = 64, 8  # the second of a channel
MAX_L1_LATENCY = 256
MAX_LATENCY = 1000
MAX_FLITS = 128
_CAPABILITIES = (2.0, 5.0, 6.0, 6.1, 7.0, 7.5, 8.0, 8.6, 8.9, 9.0)

# Latency and issue interval. GPGPU-Sim times `fma` and `rem` as it does a move.
_TIMES = {
    "simple": (1, 1),
    "move": (1, 1),
    "branch": (1, 1),
    "convert": (8, 8),
    "half": (4, 1),
    "tensor": (32, 32),
    "shuffle": (32, 4),
    "special": (8, 8),
    "int_rem": (1, 1),
    "int_add": (4, 1),
    "int_minmax": (13, 2),
    "int_mul": (4, 2),
    "int_mad": (5, 1),
    "float_add": (4, 1),
    "float_minmax": (13, 2),
    "float_mul": (4, 1),
    "float_fma": (1, 1),
    "double_add": (8, 8),
    "double_minmax": (19, 16),
    "double_mul": (8, 8),
    "double_fma": (1, 1),
    "int_div": (145, 8),
    "float_div": (39, 4),
    "double_div": (330, 130),
}
_FAMILIES: Mapping[str | None, Mapping[str, int]] = {
    "latency": {name: _TIMES[name][0] for name in ARITHMETIC},
    "interval": {name: _TIMES[name][1] for name in ARITHMETIC},
    "dram_timing": {
        "cl": 12,
        "wl": 4,
        "rcd": 12,
        "rp": 12,
        "ras": 28,
        "rc": 40,
        "rrd": 6,
        "ccd": 2,
        "ccdl": 3,
        "wr": 12,
        "wtr": 5,
        "rtp": 2,
        "refi": 0,
        "rfc": 0,
    },
}


def _count(default: int, most: int, help: str) -> int:
    return parameter(default, ge=1, le=most, help=help)  # type: ignore[no-any-return]


def _cycles(default: int, most: int, help: str) -> int:
    return parameter(default, ge=1, le=most, unit="cycles", help=help)  # type: ignore[no-any-return]


def _family(help: str) -> dict[str, int]:
    return parameter(default_factory=dict, validate_default=True, help=help)  # type: ignore[no-any-return]


class _Machine(ProgramParameters):
    sample: Literal["off", "auto", "timing"] = parameter(
        "off",
        help="`auto` executes and times only enough of a long launch to know its steady state, so "
        "its outputs may not be whole. `timing` times as little, but executes it all.",
    )
    compiler: Literal["auto", "nvidia", "clang"] = parameter(
        "auto", help="`auto` is NVIDIA's where the `nvidia` extra is installed, and else clang."
    )
    compute_capability: float = parameter(2.0, help="What kernels are compiled for, such as 8.0.")
    assembled: bool = parameter(
        False, help="Whether the core runs what ptxas would make of the PTX, or the PTX itself."
    )
    independent_threads: bool = parameter(
        False, help="Whether a warp's threads can wait for each other, as since Volta."
    )
    launch_overhead: Seconds = parameter(0.0, ge=0, le=1, help="Added to each launch.")
    block_latency: int = parameter(
        0, ge=0, le=MAX_LATENCY, unit="cycles", help="From a block's dispatch to its first fetch."
    )
    awaits_stores: bool = parameter(True, help="Whether a warp ends only once L2 has its stores.")

    cores: int = _count(15, MAX_CORES, "Streaming multiprocessors.")
    clock: Hertz = parameter(700e6, ge=1e6, le=1e11, help="Of the cores, interconnect and L2.")
    threads_per_core: int = parameter(
        1536, ge=WARP_WIDTH, le=WARP_WIDTH * MAX_WARPS, help="Threads that a core holds at once."
    )
    blocks_per_core: int = _count(8, MAX_BLOCKS, "Blocks that a core holds at once.")
    registers_per_core: int = _count(32768, 1 << 24, "32-bit registers in a core.")
    registers_per_thread: int = parameter(
        0, ge=0, le=1024, help="What ptxas reports for the kernels; 0 estimates it for each."
    )
    register_granule: int = _count(4, 64, "A thread is given a multiple of this many registers.")
    shared_size: Bytes = parameter(49152, ge=0, le=MAX_SRAM, help="A core's shared memory.")
    shared_reserved: Bytes = parameter(0, ge=0, le=MAX_SRAM, help="What each block takes besides.")
    shared_granule: Bytes = parameter(1, ge=1, le=MAX_SRAM, help="A block takes a multiple of it.")
    shared_banks: int = _count(32, 64, "Banks of shared memory, each 4 bytes wide.")
    shared_latency: int = _cycles(26, MAX_LATENCY, "Of a load from shared memory.")
    bank_interval: int = _cycles(1, 16, "Of one pass through the banks.")
    memory_interval: int = _cycles(
        1, 16, "For which a warp's access holds the memory pipe at least."
    )
    barrier_latency: int = _cycles(
        1, MAX_LATENCY, "From the last warp's arrival to the next issue."
    )
    scheduler: Literal["gto", "lrr"] = parameter(
        "gto", help="Greedy-then-oldest, or loose round-robin."
    )
    schedulers: int = _count(2, MAX_SCHEDULERS, "In a core. Each issues an instruction a cycle.")
    sub_cores: bool = parameter(
        False,
        help="Whether each scheduler has its own registers, fetch, and pipes for integers, floats, "
        "doubles, special functions and tensors. Then `sp_units` and `sfu_units` have no effect.",
    )
    pipeline_stages: int = parameter(
        6, ge=0, le=MAX_LATENCY, unit="cycles", help="Added to each arithmetic latency."
    )
    sp_units: int = _count(2, 16, "A core's pipes for integers and floats, each a warp wide.")
    sfu_units: int = _count(1, 16, "A core's pipes for division, special functions and doubles.")
    latency: dict[str, int] = _family(f"Cycles, as latency.NAME, for {', '.join(ARITHMETIC)}.")
    interval: dict[str, int] = _family("Cycles for which each holds its pipe, as interval.NAME.")

    l1_size: Bytes = parameter(16384, ge=0, le=MAX_SRAM, help="A core's data cache; 0 for none.")
    l1_unified: bool = parameter(
        False, help="Whether shared memory is carved out of `l1_size`, as each launch needs it."
    )
    shared_least: Bytes = parameter(0, ge=0, le=MAX_SRAM, help="The smallest such carve-out.")
    l1_sectored: bool = parameter(
        False, help="Whether L1 fetches 32-byte sectors, has banks, and keeps what is stored."
    )
    l1_lookups: int = _count(1, 8, "Lines of one access that L1 looks up in a cycle.")
    l1_line: Bytes = parameter(128, ge=32, help="32, 64 or 128 bytes. Accesses coalesce by line.")
    l1_ways: Ways = parameter(
        default_factory=lambda given: 6 if given.get("l1_size", 1) % 3 == 0 else 4,
        help="Or `full`. By default 4, or 6 where the size is a multiple of 3, as 48 KiB is.",
    )
    l1_index: Literal["hash", "linear", "mixed"] = parameter(
        "hash", help="Fermi's XOR of set bits, none, or a hash of the whole address."
    )
    l1_latency: int = _cycles(35, MAX_L1_LATENCY, "Of a hit in L1 or in the prefetch buffer.")
    l1_mshrs: int = _count(64, 512, "Lines that a core's L1 can be fetching.")
    l1_mshr_merge: int = _count(8, 1024, "Accesses that can wait for one line.")
    icache_size: Bytes = parameter(2048, ge=LINE, le=MAX_SRAM, help="A core's instruction cache.")
    icache_prefetch: int = parameter(0, ge=0, le=32, help="Lines of code that it fetches ahead.")
    constant_cache_size: Bytes = parameter(
        8192, ge=LINE, le=MAX_SRAM, help="A core's cache of arguments and constant memory."
    )

    interconnect_width: Bytes = parameter(
        40, ge=2, le=1024, help="What a port of the crossbar moves in a cycle: a flit."
    )
    interconnect_latency: int = _cycles(6, MAX_LATENCY, "Across the idle crossbar, each way.")
    interconnect_buffer: int = _count(80, MAX_FLITS, "Flits that queue at each port.")

    l2_size: Bytes = parameter(786432, ge=0, le=MAX_SRAM, help="All slices together; 0 for none.")
    l2_ways: int = _count(8, 4096, "Ways of each slice.")
    l2_line: Bytes = parameter(LINE, help="Always 128 bytes, in four sectors.")
    l2_slices_per_channel: int = _count(2, MAX_SLICES, "Slices of L2 before each DRAM channel.")
    l2_width: Bytes = parameter(32, ge=8, le=LINE, help="What a slice moves in a cycle.")
    l2_partitions: int = _count(1, 2, "With two, a core's half keeps copies of the other's lines.")
    l2_far_latency: int = _cycles(200, MAX_LATENCY, "Added where a line comes from the other half.")
    l2_latency: int = _cycles(120, MAX_LATENCY, "From the crossbar to a slice's tags.")
    l2_mshrs: int = parameter(256, ge=4, le=1024, help="Sectors that a slice can be fetching.")
    l2_mshr_merge: int = _count(4, 1024, "Requests that can wait for one line.")
    l2_warm: bool = parameter(False, help="Whether the host's copies to the GPU fill L2.")

    dram_clock: Hertz = parameter(924e6, ge=1e6, le=1e11, help="Of commands.")
    dram_transfers: int = _count(4, 32, "Of data, in each such clock.")
    dram_burst: int = _count(8, 64, "Transfers in a burst.")
    dram_channels: int = _count(6, MAX_CHANNELS, "Channels, which take turns every 256 bytes.")
    address_hash: bool = parameter(
        False, help="Whether a hash shuffles those turns, and those of slices, sets and banks."
    )
    dram_width: Bytes = parameter(8, ge=1, le=64, help="A channel's data bus.")
    dram_packs_reads: bool = parameter(
        False, help="Whether a line's sectors share bursts. GPGPU-Sim 4.0 gives each its own."
    )
    dram_banks: int = _count(16, 32, "Banks of a channel.")
    dram_bank_groups: int = _count(4, 32, "Groups of those banks.")
    dram_row_size: Bytes = parameter(4096, ge=256, le=1 << 20, help="A row of one bank.")
    dram_scheduler: Literal["frfcfs", "fcfs"] = parameter(
        "frfcfs", help="Whether a bank serves its open row first, or its oldest request."
    )
    dram_queue: int = _count(64, 512, "Bursts that a channel's scheduler chooses among.")
    dram_latency: int = _cycles(100, MAX_LATENCY, "From a slice to its channel's queue.")
    dram_timing: dict[str, int] = _family(
        f"DRAM clocks, as dram_timing.NAME, for {', '.join(_FAMILIES['dram_timing'])}."
    )
    perfect_memory: bool = parameter(
        False, help="Zero-latency memory: every access hits in its core. The prefetcher's ceiling."
    )


class GpuParameters(CostParameters, PrefetchParameters, _Machine):
    """A workload on one GPU, with or without block prefetching."""

    node: Nanometres = cost.node(40)
    dram_type: DramType = cost.dram_type("gddr5")

    @property
    def target(self) -> Target:
        return Target(
            architecture=round(10 * self.compute_capability),
            compiler=self.compiler,
            assembled=self.assembled,
            independent_threads=self.independent_threads,
            line=self.l1_line,
            sectored=self.l1_sectored,
            banks=self.shared_banks,
            sample=self.sample,
        )

    @property
    def device_properties(self) -> dict[str, int]:
        """What a program is told, by the names of cudaDeviceProp."""
        return {
            "multiProcessorCount": self.cores,
            "maxThreadsPerMultiProcessor": self.threads_per_core,
            "maxBlocksPerMultiProcessor": self.blocks_per_core,
            "regsPerMultiprocessor": self.registers_per_core,
            "sharedMemPerMultiprocessor": self.shared_size,
            "sharedMemPerBlockOptin": max(self.shared_size - self.shared_reserved, 0),
            "l2CacheSize": self.l2_size,
            "clockRate": round(self.clock / 1e3),
            "memoryClockRate": round(self.dram_clock * self.dram_transfers / 2e3),
            "memoryBusWidth": 8 * self.dram_width * self.dram_channels,
        }

    @property
    def dram_bandwidth(self) -> float:
        """At its peak, in bytes a second."""
        return self.dram_clock * self.dram_transfers * self.dram_width * self.dram_channels

    @property
    def prefetches(self) -> bool:
        return (
            self.prefetch != "none" and self.prefetch_buffer_size != 0 and not self.perfect_memory
        )

    def baseline_key(self) -> str:
        """The same for points that are one machine when neither prefetches."""
        own: tuple[str, ...] = (
            "prefetch",
            "perfect_memory",
            "launch_constants",
            "bounded_induction",
        )
        own += tuple(self.only_priced)
        return repr([value for name, value in self.__dict__.items() if not name.startswith(own)])

    @field_validator("latency", "interval", "dram_timing")
    @classmethod
    def _complete_family(cls, given: dict[str, int], info: ValidationInfo) -> dict[str, int]:
        defaults = _FAMILIES[info.field_name]
        for name, value in given.items():
            if name not in defaults:
                raise ValueError(
                    f"there is no {info.field_name}.{name}{suggestion(name, defaults)}"
                )
            least, most = (1, 10_000) if defaults[name] else (0, 100_000)
            if not least <= value <= most:
                raise ValueError(
                    f"{info.field_name}.{name} is {value}, not from {least} to {most:,}"
                )
        if "simple" in given:  # moves and branches are simple, unless they have times of their own
            given = dict.fromkeys(("move", "branch"), given["simple"]) | given
        return {**defaults, **given}

    @model_validator(mode="after")
    def _lines(self) -> Self:
        if self.l1_line not in (32, 64, 128):
            raise ValueError(f"l1_line is {self.l1_line} bytes; it can be 32, 64 or 128")
        if self.l2_line != LINE:
            raise ValueError(f"l2_line is {self.l2_line} bytes; the model's L2 has lines of 128")
        if self.l1_sectored and self.l1_line != LINE:
            raise ValueError(f"l1_line is {self.l1_line} bytes; a sectored L1 has lines of 128")
        return self

    @model_validator(mode="after")
    def _together(self) -> Self:
        if self.compute_capability not in _CAPABILITIES:
            known = ", ".join(map(str, _CAPABILITIES))
            raise ValueError(f"compute_capability is {self.compute_capability}; it can be {known}")
        timing = self.dram_timing
        if 0 < timing["refi"] <= 2 * (timing["rfc"] + timing["rp"] + timing["rcd"] + timing["rc"]):
            raise ValueError("dram_timing.refi leaves no time between refreshes; 0 turns them off")
        if self.prefetches and self.sample != "off":
            raise ValueError("prefetching needs whole launches; set sample to off")
        return self


_FIRST = """workload args instruction_limit cores clock threads_per_core blocks_per_core
registers_per_core registers_per_thread shared_size shared_banks shared_latency scheduler schedulers
sp_units sfu_units latency interval l1_size l1_line l1_ways l1_index l1_latency l1_mshrs
l1_mshr_merge icache_size constant_cache_size interconnect_width interconnect_latency
interconnect_buffer l2_size l2_ways l2_line l2_slices_per_channel l2_latency l2_mshrs l2_mshr_merge
l2_warm dram_clock dram_channels dram_width dram_packs_reads dram_banks dram_bank_groups
dram_row_size dram_scheduler dram_queue dram_latency dram_timing perfect_memory prefetch
prefetch_buffer_size prefetch_buffer_ways prefetch_buffer prefetch_table_rows prefetch_row_limit
prefetch_rows launch_constants bounded_induction"""
NEWER_PARAMETERS = frozenset(GpuParameters.model_fields) - frozenset(_FIRST.split())
