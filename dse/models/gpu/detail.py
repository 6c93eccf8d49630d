"""A closer look at one point: what binds it, its blocks in time, its indexes and their calls."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

from dse.models.detail import Annotation, Detail, File, Source, Span, Timeline
from dse.models.gpu import explanation
from dse.models.gpu.analyser.rows import Index
from dse.models.gpu.analyser.survey import Survey
from dse.models.gpu.analyser.table import Row
from dse.models.gpu.evaluation import Workload
from dse.models.gpu.footprint import Generator, typical_lines
from dse.models.gpu.injection import Tables, row_of
from dse.models.gpu.parameters import GpuParameters
from dse.models.gpu.prefetch_parameters import RIVALS
from dse.models.gpu.timing.simulate import Result, simulate
from dse.models.simt import execution
from dse.models.simt.execution import Launch
from dse.models.simt.ptx.operations import LINE

_LAUNCHES_LISTED = 500
_CORES_SHOWN, _BLOCKS_SHOWN = 3, 300


def _sources(folder: Path, survey: Survey) -> Iterator[Source]:
    kernels = survey.by_kernel()
    for number, module in enumerate(execution.load_summary(folder).modules):
        own = [index for (owner, _), found in kernels.items() if owner == number for index in found]
        for file in module.files:
            notes = dict.fromkeys(
                Annotation(
                    max(index.line, 1),
                    f"{index.kind} {index.array}: {index.index_class.label}",
                    index.index_class.label,
                )
                for index in own
                if index.file == file.name
            )
            if notes:
                caption = "Static and quasi-static indexes are predictable."
                yield Source(f"Indexes in {file.name}", file.text, list(notes), caption=caption)


def _call(point: GpuParameters, launch: Launch, row: Row, indexes: Sequence[Index]) -> str:
    alike = [index for index in indexes if index.row and index.row.base == row.base]
    index = next((index for index in alike if row_of(point, index) == row), alike[0])
    lines = typical_lines(row, launch.grid, Generator.of(point))
    is_stepped = point.prefetch_pacing and any(axis.is_loop for axis in row.axes)
    each = "step" if is_stepped and point.prefetch_tiles else "block"
    effect = f"{len(lines) * LINE:,} B a {each}" if lines else "sends nothing"
    bounds = ",  ".join(", ".join(map(str, bound)) for bound in (row.minimum, row.maximum))
    place = f"{index.file}:{index.line}"
    call = f"cudaSetCTATracker({index.array}, {row.element_size},  {bounds});  // {place}, {effect}"
    counters = [f"k{number}" for number in range(len(row.axes))]
    notes = [
        f"+ {axis.stride} * {name}, for {name} < {axis.count}" + " (a loop)" * axis.is_loop
        for name, axis in zip(counters, row.axes, strict=True)
    ]
    for guard in row.guards:
        names = *(f"blockIdx.{axis}" for axis in "xyz"), *counters
        factors = zip(names, (*guard.block[:3], *guard.axes), strict=True)
        terms = " ".join(f"{value:+} * {name}" for name, value in factors if value)
        notes.append(f"if {guard.block[3]} {terms} >= 0")
    return "\n    // ".join([call, *notes])


def _calls(point: GpuParameters, prepared: Workload, tables: Tables) -> File:
    survey = prepared.survey(point)
    lines = [
        "// cudaSetCTATracker(base, element size,  minimum's x, y, z, offset,  maximum's)",
        "// A bound is base + element size * (x * blockIdx.x + y * blockIdx.y + z * blockIdx.z"
        " + offset).",
    ]
    launches = zip(prepared.program.launches, survey.launches, tables, strict=True)
    for launch, (_, number), table in itertools.islice(launches, _LAUNCHES_LISTED):
        lines += ["", "cudaFlushCTATracker();"]
        lines += [_call(point, launch, row, survey.results[number]) for row in table]
        shape = f"dim3({explanation.shape(launch.grid)}), dim3({explanation.shape(launch.block)})"
        arguments = ", ".join(argument.name for argument in launch.arguments)
        lines.append(f"{launch.kernel}<<<{shape}>>>({arguments});")
    if len(tables) > _LAUNCHES_LISTED:
        lines += ["", f"// {len(tables) - _LAUNCHES_LISTED:,} more launches follow."]
    return File(
        "The calls injected before each launch", "prefetch_calls.cu", "\n".join(lines) + "\n"
    )


def _timeline(launches: Sequence[Launch], result: Result) -> Timeline:
    times = result.launches[result.longest].times
    start = int(times["dispatched"].min())
    shown = [(n, *each) for n, each in enumerate(times.tolist()) if each[0] < _CORES_SHOWN]
    spans, lanes = [], {}
    for number, core, slot, dispatched, started, ended, _ in shown[:_BLOCKS_SHOWN]:
        lane = lanes[core, slot] = f"core {core}, slot {slot}"
        if started > dispatched:
            spans.append(Span(lane, dispatched - start, started - start, "awaits its prefetches"))
        spans.append(Span(lane, started - start, ended - start, "runs", f"block {number}"))
    return Timeline(
        f"Blocks of {launches[result.longest].kernel} on the first cores",
        spans,
        lanes=[lanes[key] for key in sorted(lanes)],
        caption="The longest launch."
        if not launches[result.longest].sample
        else "The longest launch's sample, whose loops may be cut short.",
    )


def describe(point: GpuParameters, folder: Path) -> list[Detail]:
    prepared = Workload(folder)
    tables, launches = prepared.tables(point), prepared.program.launches
    result = simulate(point, prepared.program, tables, timed=True)
    explained = [*explanation.explain(point, prepared.program, result), _timeline(launches, result)]
    if output := prepared.program.summary.output:
        explained.append(File("What it printed", "console.txt", output))
    if point.sample != "off" or point.prefetch in RIVALS:
        return explained
    if not point.prefetches:  # the calls that a prefetcher would be given
        given = {"prefetch": "R", "perfect_memory": False, "prefetch_buffer_size": None}
        point = point.model_copy(update=given)
        tables = prepared.tables(point)
    return [*explained, *_sources(folder, prepared.survey(point)), _calls(point, prepared, tables)]
