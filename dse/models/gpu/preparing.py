"""The work that all machines share: run the workload, and analyse its kernels."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from dse.models.gpu.analyser import survey
from dse.models.gpu.parameters import GpuParameters
from dse.models.interface import Context
from dse.models.simt import execution, workload
from dse.models.simt.ptx.engine import OutputsNeeded
from dse.models.simt.target import Target


def prepare(point: GpuParameters, context: Context) -> Iterable[Path]:
    def run(target: Target) -> Iterable[Path]:
        told = point.device_properties
        return workload.prepare(point, target, context, machine=told)

    try:
        inputs = run(point.target)
    except OutputsNeeded:
        inputs = run(replace(point.target, sample="timing"))
    survey.save(context.folder, execution.load_summary(context.folder))
    return inputs
