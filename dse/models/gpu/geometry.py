"""What follows from a point's parameters: its caches' shapes and its occupancy."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from dse.models.gpu.parameters import GpuParameters
from dse.models.gpu.prefetch_parameters import BY_BLOCK
from dse.models.interface import Infeasible
from dse.models.simt.instructions import aligned
from dse.models.simt.ptx.operations import CONSTANT_LINE, LINE, WARP_WIDTH
from dse.models.units import spell

if TYPE_CHECKING:
    from dse.models.simt.execution import Launch

ICACHE_WAYS, CONSTANT_WAYS = 4, 2
_LITERAL_REGISTERS, _LITERAL_FILE = 63, 32768  # Fermi's, for a thread and for a core
_SMALL_CARVE_OUTS, _CARVE_OUT_STEP = (0, 8 << 10, 16 << 10, 32 << 10, 64 << 10), 32 << 10


@dataclass(frozen=True)
class Cache:
    sets: int
    ways: int
    line: int

    @property
    def lines(self) -> int:
        return self.sets * self.ways


@dataclass(frozen=True)
class Geometry:
    """A core's stores after the prefetch buffer has taken its share, and one slice of L2."""

    l1: Cache
    constant: Cache
    icache: Cache
    buffer: Cache  # with no sets if it is unlimited
    l2: Cache
    shared_size: int


def _cache(name: str, size: int, ways: int, line: int) -> Cache:
    if size % (ways * line):
        raise Infeasible(
            f"{name} of {spell(size, 'B')} is not a whole number of sets of {ways} ways of {line} B"
        )
    return Cache(size // (ways * line), ways, line)


def _smaller(l1: Cache, size: int) -> Cache:
    """L1 gives up whole ways if it can, and otherwise whole sets."""
    lines = l1.lines - size // l1.line
    if lines % l1.sets == 0:
        return Cache(l1.sets if lines else 0, max(lines // l1.sets, 1), l1.line)
    return _cache("the rest of L1", lines * l1.line, l1.ways, l1.line)


def buffer_size(point: GpuParameters) -> int:
    """The bytes of a limited buffer that is in use, or else 0."""
    return (point.prefetch_buffer_size or 0) if point.prefetches else 0


def _check_switches(point: GpuParameters) -> None:
    if point.prefetch_pacing and point.prefetch_release == "block":
        raise Infeasible(
            "prefetch_pacing needs prefetch_release: warp, since a block that waits for all its "
            "lines reads none, and so makes no room for the rest"
        )
    if point.prefetch_scope == "block" and buffer_size(point):
        raise Infeasible("prefetch_scope: block needs an unlimited prefetch_buffer_size")


def geometry(point: GpuParameters) -> Geometry:
    """Raises Infeasible for a machine that cannot be built."""
    size, source = buffer_size(point), point.prefetch_buffer
    room = {"dedicated": size, "l1": point.l1_size, "shared": point.shared_size}[source]
    if size > room:
        raise Infeasible(
            f"a prefetch buffer of {spell(size, 'B')} does not fit in "
            f"{source}_size, {spell(room, 'B')}"
        )
    if point.prefetches and point.prefetch in BY_BLOCK:
        _check_switches(point)
    if point.dram_banks % point.l2_slices_per_channel:
        raise Infeasible(
            f"{point.l2_slices_per_channel} slices cannot share {point.dram_banks} banks evenly"
        )
    if point.prefetches and point.prefetch_path == "dram" and not point.l2_size:
        raise Infeasible("prefetch_path: dram passes L2 by, and there is none; use l2")
    if point.l1_unified and point.l1_size < point.shared_size:
        raise Infeasible(
            f"shared_size, {spell(point.shared_size, 'B')}, cannot be carved out of an l1_size of "
            f"{spell(point.l1_size, 'B')}"
        )
    buffer = _cache("a prefetch buffer", size, point.prefetch_buffer_ways, LINE)
    l1 = _cache("an L1", point.l1_size, point.l1_ways, point.l1_line)
    slices = point.dram_channels * point.l2_slices_per_channel
    return Geometry(
        l1=_smaller(l1, size) if size and source == "l1" else l1,
        constant=_cache(
            "a constant cache", point.constant_cache_size, CONSTANT_WAYS, CONSTANT_LINE
        ),
        icache=_cache("an instruction cache", point.icache_size, ICACHE_WAYS, LINE),
        buffer=buffer,
        l2=_l2_slice(point, slices),
        shared_size=point.shared_size - (size if source == "shared" else 0),
    )


def _l2_slice(point: GpuParameters, slices: int) -> Cache:
    """Sets are rounded down, so that a study can vary the channels and leave l2_size alone."""
    sets = point.l2_size // (slices * point.l2_ways * LINE)
    if point.l2_size and not sets:
        raise Infeasible(
            f"an L2 of {spell(point.l2_size, 'B')} has no room for a set of "
            f"{point.l2_ways} ways in each of {slices} slices"
        )
    return Cache(sets, point.l2_ways, LINE)


def registers(point: GpuParameters, launch: Launch) -> int:
    """Of a thread. No compiler that we have knows a GPU as old as those that run PTX itself."""
    if point.registers_per_thread or point.assembled or launch.registers_given:
        return point.registers_per_thread or launch.registers
    # A kernel that was written for this block has been compiled to fit it.
    fitting = _LITERAL_FILE // (launch.warps_per_block * WARP_WIDTH)
    return min(launch.registers, fitting - fitting % point.register_granule, _LITERAL_REGISTERS)


def _shared_bytes(point: GpuParameters, launch: Launch) -> int:
    return aligned(launch.shared_bytes + point.shared_reserved, point.shared_granule)


def occupancy(point: GpuParameters, launch: Launch) -> tuple[int, str]:
    """How many of a kernel's blocks a core holds, and what limits that."""
    threads = launch.warps_per_block * WARP_WIDTH
    for_a_warp = WARP_WIDTH * aligned(registers(point, launch), point.register_granule)
    files = point.schedulers if point.sub_cores else 1  # a warp's registers lie in one
    stranded = point.registers_per_core % (files * for_a_warp) if files > 1 else 0
    needs = {
        "threads": (threads, point.threads_per_core),
        "blocks": (1, point.blocks_per_core),
        "registers": (launch.warps_per_block * for_a_warp, point.registers_per_core - stranded),
        "bytes of shared memory": (_shared_bytes(point, launch), geometry(point).shared_size),
    }
    fits = {name: have // need for name, (need, have) in needs.items() if need}
    limit = min(fits, key=fits.__getitem__)
    if not fits[limit]:
        need, have = needs[limit]
        raise Infeasible(
            f"a block of {launch.kernel} needs {need:,} {limit}, and a core has {have:,}"
        )
    return fits[limit], limit.removeprefix("bytes of ")


def concurrent_blocks(point: GpuParameters, launch: Launch) -> int:
    """The most blocks that a core has at once: a small grid is spread evenly."""
    return min(occupancy(point, launch)[0], -(-launch.blocks // point.cores))


def l1_sets(point: GpuParameters, launch: Launch) -> int:
    """A unified L1 keeps what the smallest carve-out that costs no occupancy leaves."""
    shape = geometry(point)
    if not point.l1_unified:
        return shape.l1.sets
    needed = max(occupancy(point, launch)[0] * _shared_bytes(point, launch), point.shared_least)
    sizes = (*_SMALL_CARVE_OUTS, *range(point.shared_size, _SMALL_CARVE_OUTS[-1], -_CARVE_OUT_STEP))
    carved = min((size for size in sizes if size >= needed), default=point.shared_size)
    rest = shape.l1.lines - min(carved, point.shared_size) // shape.l1.line
    return max(rest, 0) // shape.l1.ways
