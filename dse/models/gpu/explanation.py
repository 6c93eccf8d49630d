"""Why a point takes the time that it does: its launches, a roofline, and its stalls."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from dse.models.detail import Annotation, Cell, Chart, Detail, Finding, Source, Table
from dse.models.gpu import bounds
from dse.models.gpu.geometry import occupancy, registers
from dse.models.gpu.parameters import GpuParameters
from dse.models.gpu.timing.machine import pipe_use
from dse.models.gpu.timing.records import Cause
from dse.models.gpu.timing.simulate import Result
from dse.models.simt.execution import Launch
from dse.models.simt.ptx.operations import FLOPS, WARP_WIDTH, Operation
from dse.models.simt.ptx.streams import Program

_LAUNCHES_SHOWN = 40
_NOTICEABLE = 0.01  # of the warps' time, for a line to be marked
_PEAKS = {
    Operation.FLOAT_FMA: "single precision",
    Operation.DOUBLE_FMA: "double precision",
    Operation.HALF: "half precision",
    Operation.TENSOR: "the tensor cores",
}
_CAUSES = {
    Cause.ISSUING: "issuing",
    Cause.MEMORY: "global memory",
    Cause.NEAR_MEMORY: "shared or constant memory",
    Cause.ARITHMETIC: "an arithmetic result",
    Cause.CODE: "code or a branch",
    Cause.BARRIER: "a barrier",
    Cause.BUSY_PIPE: "a busy pipe or scheduler",
}


def shape(sizes: Sequence[int]) -> str:
    return ", ".join(map(str, sizes)).removesuffix(", 1").removesuffix(", 1")


def _timed_as(launch: Launch) -> str:
    if launch.repeats is not None:
        return f"as launch {launch.repeats + 1}"
    if not launch.sample:
        return "whole"
    blocks = f"{len(launch.sample.numbers):,} of {launch.blocks:,} blocks"
    return blocks + ", loops cut short" * launch.sample.skips_turns


def _launches(point: GpuParameters, launches: Sequence[Launch], result: Result) -> Table:
    """Of many, the longest."""
    ranked = sorted(range(len(launches)), key=lambda number: -result.launches[number].cycles)
    rows: list[Sequence[Cell]] = []
    for number in sorted(ranked[:_LAUNCHES_SHOWN]):
        each, run = launches[number], result.launches[number]
        binds, busy = bounds.bottleneck(point, each, run.cycles, run.counts)
        is_known = each.registers_counted or each.registers_given or point.registers_per_thread
        blocks, limit = occupancy(point, each)
        rows.append(
            (
                *(number + 1, each.kernel, shape(each.grid), shape(each.block)),
                f"{registers(point, each)}{'' if is_known else ' (estimated)'}",
                *(f"{blocks}, by {limit}", run.cycles, binds, f"{busy:.0%}", _timed_as(each)),
            )
        )
    columns = "launch,kernel,grid,block,registers,blocks on a core,cycles,bound by,busiest,timed"
    caption = "`busiest` is the share of the time for which the busiest resource works."
    if len(rows) < len(launches):
        caption += f" These are the longest {len(rows)} of {len(launches):,}."
    return Table("Launches", columns.split(","), rows, caption=caption)


def _resources(point: GpuParameters, launches: Sequence[Launch], result: Result) -> Chart:
    busy: Counter[str] = Counter()
    for launch, run in zip(launches, result.launches, strict=True):
        busy.update(bounds.busy_cycles(point, launch, run.counts))
    shares = {name: 100 * cycles / result.cycles for name, cycles in busy.most_common() if cycles}
    data: dict[str, Sequence[Cell]] = {"resource": [*shares], "busy, %": [*shares.values()]}
    return Chart("How busy each resource is", "bar", data, "resource", "busy, %")


def _roofline(point: GpuParameters, launches: Sequence[Launch], result: Result) -> Iterator[Chart]:
    """The roof is that of the operation which does most of the work."""
    totals: dict[str, np.ndarray[tuple[int], np.dtype[np.float64]]] = {}
    for launch, run in zip(launches, result.launches, strict=True):
        own = np.array([launch.flops, bounds.dram_bytes(point, run.counts), run.cycles], float)
        totals[launch.kernel] = totals.get(launch.kernel, 0) + own
    points = [
        (name, flops / moved, flops / cycles * point.clock / 1e9)
        for name, (flops, moved, cycles) in totals.items()
        if flops and moved
    ]
    if not points:
        return
    work = {each: FLOPS[each] * sum(launch.uses[each] for launch in launches) for each in FLOPS}
    main = max(work, key=work.__getitem__)
    is_double = Operation.DOUBLE_ADD <= main <= Operation.DOUBLE_DIV
    if main not in (Operation.TENSOR, Operation.HALF):
        main = Operation.DOUBLE_FMA if is_double else Operation.FLOAT_FMA
    units = point.cores * (point.schedulers if point.sub_cores else 1)
    peak = FLOPS[main] * WARP_WIDTH * units / pipe_use(point, main)[1] * point.clock / 1e9
    ridge, intensities = peak * 1e9 / point.dram_bandwidth, [each[1] for each in points]
    left, right = min(ridge, *intensities) / 4, max(ridge, *intensities) * 4
    roof = [("the roof", x, min(x / ridge, 1) * peak) for x in np.geomspace(left, right, 200)]
    names = "kernel", "flops for each byte of DRAM traffic", "Gflop/s"
    data = dict(zip(names, map(list, zip(*roof, *points, strict=True)), strict=True))
    caption = f"The roof is DRAM's peak bandwidth, and the peak rate for {_PEAKS[main]}."
    yield Chart(
        "Roofline", "scatter", data, *names[1:], names[0], log_x=True, log_y=True, caption=caption
    )


def _stalls(result: Result) -> Chart:
    shares = 100 * result.profile.sum(axis=0) / result.profile.sum()
    label = "share of the warps' time, %"
    data: dict[str, Sequence[Cell]] = {"waiting for": [*_CAUSES.values()], label: shares.tolist()}
    return Chart("What the warps wait for", "bar", data, "waiting for", label, is_breakdown=True)


def _lines(program: Program, result: Result) -> Iterator[Source]:
    """A warp waits at the line that uses a value, which may be after the line that loads it."""
    places, owners = np.unique(program.sites[["module", "file", "line"]], return_inverse=True)
    shares = np.zeros((len(places), len(Cause)))
    np.add.at(shares, owners, result.profile / result.profile.sum())
    notes: dict[tuple[int, int], list[Annotation]] = {}
    for (module, file, line), own in zip(places.tolist(), shares, strict=True):
        if line and own.sum() >= _NOTICEABLE:
            cause = _CAUSES[Cause(int(own.argmax()))]
            text = f"{own.sum():.0%}, mostly {cause}"
            notes.setdefault((module, file), []).append(Annotation(line, text, cause))
    for (module, file), marked in notes.items():
        source = program.summary.modules[module].files[file]
        caption = "Shares of the warps' time. A wait for a load counts at the line that uses it."
        yield Source(f"Where the time goes in {source.name}", source.text, marked, caption=caption)


def _sampling(program: Program) -> Iterator[Finding]:
    launches = program.launches
    sampled = sum(each.sample is not None for each in launches)
    repeated = sum(each.repeats is not None for each in launches)
    if sampled or repeated:
        yield Finding(
            "Sampling",
            f"Launches timed from a sample: {sampled:,} of {len(launches):,}. "
            + f"As the repeat of another: {repeated:,}. " * bool(repeated)
            + (
                "All were executed whole."
                if program.summary.outputs_whole
                else "Not all were executed, so the outputs are not whole and were not checked."
            ),
        )


def explain(point: GpuParameters, program: Program, result: Result) -> Iterator[Detail]:
    yield from _sampling(program)
    yield _launches(point, program.launches, result)
    yield _resources(point, program.launches, result)
    yield from _roofline(point, program.launches, result)
    yield _stalls(result)
    yield from _lines(program, result)
