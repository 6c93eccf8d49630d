"""Times a sampled launch on a part of the machine, and scales that up.

A few cores run some waves of the sample's blocks, with their share of L2 and DRAM. The waves that
are left go at the rate of those in the middle. Then each operation's time is scaled by how often
the whole launch issues it, which puts back the loops' skipped turns.
"""

import math
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from dse.models.gpu import bounds
from dse.models.gpu.geometry import concurrent_blocks
from dse.models.gpu.parameters import GpuParameters
from dse.models.gpu.timing import sharing
from dse.models.gpu.timing.machine import Machine, Part, Run
from dse.models.gpu.timing.records import PROFILE_COLUMNS, Cause, Traffic
from dse.models.simt.execution import Launch, Sample
from dse.models.simt.ptx.operations import Operation
from dse.models.simt.ptx.sampling import TIMED, WAVES
from dse.models.simt.ptx.streams import Program

_CAUSES = slice(len(Cause))  # of a profile's columns
_MOST_CORES = 4
_MOST_BLOCKS = 8192  # that are timed: even one that does nothing takes cycles


def _plan(
    point: GpuParameters, launch: Launch, sample: Sample, history: sharing.History
) -> tuple[Part, int, int]:
    """The part, the blocks that each of its cores runs, and those that a real core does."""
    resident, each = concurrent_blocks(point, launch), -(-launch.blocks // point.cores)
    affordable = int(min(TIMED / fmean(sample.work), _MOST_BLOCKS))
    cores = int(np.clip(affordable // min(each, 2 * WAVES * resident), 1, _MOST_CORES))
    cores = min(cores, launch.blocks // each)
    waves = max(affordable // cores // resident, WAVES)
    # The last wave is as full as the real one.
    blocks = min(each, (waves - 1) * resident + (each - 1) % resident + 1)
    scale = launch.blocks / each / cores
    channels = math.ceil(point.dram_channels / scale)
    shares = sharing.shares(point, launch, resident * point.cores, history)
    listed = list(zip(sample.footprints, shares, strict=True))
    load = scale * channels / point.dram_channels
    return Part(cores, channels, load, scale, listed), blocks, each


def _steady_rate(run: Run, wave: int) -> float:
    """Operations a cycle, from the start of the second wave of blocks to that of the last."""
    first, last = run.times[wave], run.times[(len(run.times) - 1) // wave * wave]
    cycles, issued = last["dispatched"] - first["dispatched"], last["issued"] - first["issued"]
    return float(issued / cycles if issued and cycles else run.counts["issued"] / run.cycles)


@dataclass(frozen=True)
class _Timed:
    """A run of the sample, and its profile as it is and as the whole launch would have it."""

    run: Run
    profile: NDArray[np.float64]
    scaled: NDArray[np.float64]
    is_store: NDArray[np.bool_]

    def growth(self, column: int, *, stores: bool | None = None) -> float:
        chosen = slice(None) if stores is None else self.is_store == stores
        return float(self.scaled[chosen, column].sum() / max(self.profile[chosen, column].sum(), 1))


def _time(
    point: GpuParameters, program: Program, launch: Launch, part: Part, blocks: int
) -> _Timed:
    assert launch.sample
    whole, own = (
        np.zeros((len(program.sites), PROFILE_COLUMNS), np.int64),
        slice(*launch.sample.code),
    )
    run = Machine(point, program, part).run(launch, blocks * part.cores, (), whole, timed=True)
    profile = whole[own].astype(float)
    issued = profile[:, Cause.ISSUING]
    expected = program.expected[launch.sample.expected :][: len(profile)]
    # A warp's end is no instruction, so it is not among those expected.
    ends = launch.blocks / len(run.times)
    scaled = profile * np.where(expected > 0, expected / np.maximum(issued, 1), ends)[:, None]
    # An operation that the sample lacks is taken to be like the others.
    scaled[:, Cause.BUSY_PIPE] += (
        (issued == 0) * expected * profile[:, _CAUSES].sum() / issued.sum()
    )
    return _Timed(run, profile, scaled, program.sites["operation"][own] == Operation.STORE)


def _counts(timed: _Timed, part: Part, time: float) -> dict[str, int]:
    """Each count grows as what causes it does."""
    run, growth = timed.run, timed.growth
    own = {
        "issued": growth(Cause.ISSUING),
        "memory_pipe_cycles": growth(Traffic.PIPE_CYCLES),
        "fill_cycles": growth(Traffic.SECTORS, stores=False),
        **dict.fromkeys(("l1_accesses", "global_loads"), growth(Traffic.TRANSACTIONS)),
        "dram_reads": growth(Traffic.SECTORS, stores=False) / part.load,
        "dram_writes": growth(Traffic.SECTORS, stores=True) / part.load / part.stores,
    }
    # Code is read once, however long the launch.
    counts = run.counts | {
        "dram_reads": max(run.counts["dram_reads"] - run.counts["code_reads"], 0)
    }
    bursts = {name: counts[name] for name in ("dram_reads", "dram_writes")}
    all_bursts = sum(own[name] * count for name, count in bursts.items())
    own["dram_activates"] = all_bursts / max(sum(bursts.values()), 1)
    return {
        name: round(count * own.get(name, time if "cycles" in name else growth(Traffic.SECTORS)))
        for name, count in counts.items()
    }


def extrapolate(
    point: GpuParameters, program: Program, launch: Launch, history: sharing.History
) -> tuple[Run, NDArray[np.float64]]:
    """Also gives the launch's profile, for its kernel's operations."""
    assert launch.sample
    part, blocks, each = _plan(point, launch, launch.sample, history)
    timed = _time(point, program, launch, part, blocks)
    stores, loads = (timed.growth(Traffic.SECTORS, stores=kind) for kind in (True, False))
    if 0 < stores < loads / 2:  # the stores after a loop would crowd its few turns' loads
        part = replace(part, stores=stores / loads)
        timed = _time(point, program, launch, part, blocks)
    run = timed.run
    cycles = float(run.times["ended"].max())
    drain = run.cycles - cycles
    if blocks < each:
        rate = _steady_rate(run, concurrent_blocks(point, launch) * part.cores)
        cycles += (each - blocks) * run.counts["issued"] / blocks / rate
    longer = timed.scaled[:, _CAUSES].sum() / timed.profile[:, _CAUSES].sum()
    cycles = cycles * longer * len(run.times) / launch.blocks + drain
    counts = _counts(timed, part, cycles / run.cycles * part.scale)
    least = max(bounds.busy_cycles(point, launch, counts).values())
    return Run(round(max(cycles, least)), counts, run.times), timed.scaled[:, _CAUSES]
