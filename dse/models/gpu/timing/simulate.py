"""Times a workload's launches: whole, from a sample, or as the repeat of an earlier one."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from dse.models.gpu.analyser.table import Row
from dse.models.gpu.parameters import GpuParameters
from dse.models.gpu.timing import sharing
from dse.models.gpu.timing.extrapolation import extrapolate
from dse.models.gpu.timing.machine import NO_PROFILE, Machine, Run
from dse.models.gpu.timing.records import PROFILE_COLUMNS, Cause
from dse.models.simt.ptx.streams import Program


@dataclass(frozen=True)
class Result:
    launches: Sequence[Run]  # their cycles include the overhead
    counts: dict[str, int]  # of them all
    profile: NDArray[np.float64]  # the warps' cycles at each operation, by Cause, if asked for

    @property
    def cycles(self) -> int:
        return sum(each.cycles for each in self.launches)

    @property
    def longest(self) -> int:
        """The number of the launch that took longest."""
        return max(range(len(self.launches)), key=lambda number: self.launches[number].cycles)

    @property
    def dram_accesses(self) -> int:
        return self.counts["dram_reads"] + self.counts["dram_writes"]


def overhead(point: GpuParameters) -> int:
    """A launch's, in cycles."""
    return round(point.launch_overhead * point.clock)


def simulate(
    point: GpuParameters, program: Program, tables: Sequence[Sequence[Row]], *, timed: bool = False
) -> Result:
    """`tables` has each launch's prefetch table. `timed` adds the blocks' times and the profile."""
    whole: Machine | None = None
    runs: list[Run] = []
    history = sharing.History()
    counts, repeats = Counter[str](), Counter(launch.repeats for launch in program.launches)
    total = np.zeros((len(program.sites) * timed, len(Cause)))
    for number, (launch, rows) in enumerate(zip(program.launches, tables, strict=True)):
        history.use((buffer, buffer.size) for buffer in launch.copied if point.l2_warm)
        if launch.repeats is not None:
            runs.append(runs[launch.repeats])
        elif launch.sample:
            run, profile = extrapolate(point, program, launch, history)
            total[slice(*launch.sample.code)] += profile * (1 + repeats[number]) if timed else 0
            runs.append(run)
        else:
            whole, own = (
                whole or Machine(point, program),
                np.zeros((len(total), PROFILE_COLUMNS), np.int64),
            )
            whole.copy_in(launch.copied)
            runs.append(
                whole.run(launch, launch.blocks, rows, own if timed else NO_PROFILE, timed=timed)
            )
            total += own[:, : len(Cause)] * (1 + repeats[number])
        counts.update(runs[-1].counts)
        history.use(sharing.touched(launch, launch.blocks).items())
        history.launches += 1
    runs = [replace(run, cycles=run.cycles + overhead(point)) for run in runs]
    return Result(runs, dict(counts), total)
