"""The work that all machines share: run the host file, lower its trace, analyse its kernels."""

from collections.abc import Iterable
from pathlib import Path

from dse.models.gpu.analyser import survey
from dse.models.gpu.lowering import streams
from dse.models.gpu.lowering.rules import Source
from dse.models.simt.ptx.operations import TARGET
from dse.models.gpu.parameters import GpuParameters
from dse.models.interface import Context
from dse.models.simt import execution, workload


def prepare(point: GpuParameters, context: Context) -> Iterable[Path]:
    inputs = workload.prepare(point, TARGET, context, analysis_ir=True)
    run = execution.load(context.folder)
    sources = {
        (launch.module, launch.symbol): Source(
            lines=[file.text.split("\n") for file in run.modules[launch.module].files],
            alignments={},
            generic_pointers=run.modules[launch.module].language == "cuda",
        )
        for launch in run.launches
    }
    survey.save(run)
    streams.lower(run, sources, point.l1_line, point.shared_banks)
    return inputs
