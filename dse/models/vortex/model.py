"""The Vortex model, as the harness sees it."""

import json
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dse.models.columns import Columns
from dse.models.cost.parameters import COST_ACCURACY, COST_ERRORS, COST_NAMES
from dse.models.detail import Detail
from dse.models.interface import Context, Demand, Metrics, Model
from dse.models.simt import workload
from dse.models.simt.target import Target
from dse.models.vortex.metrics import METRICS, NEWER
from dse.models.vortex.parameters import VortexParameters

if TYPE_CHECKING:
    import pandas as pd

_SECONDS = 1e-7  # to time a warp instruction, roughly
# LLVM does this for NVIDIA's GPUs, whose IR we start from, but not for RISC-V.
_NO_PARTIAL_UNROLLING = ("-mllvm", "-unroll-runtime=false", "-mllvm", "-unroll-allow-partial=false")
_ELF_MACHINE = ("cores", "warps", "threads", "local_size", "output_symbol", "instruction_limit")


def _target(point: VortexParameters) -> Target:
    zicond = ("-Xclang", "-target-feature", "-Xclang", "+zicond")
    return Target(
        warp_width=point.threads,
        ir_flags=_NO_PARTIAL_UNROLLING,
        code_flags=zicond if point.generation == "v2" else (),
    )


@lru_cache(maxsize=256)
def _instructions(prepared: Path | None) -> int:
    if prepared is None:
        return 2_000_000
    launches = json.loads((prepared / "execution.json").read_bytes())["launches"]
    return sum(launch["warp_instructions"] for launch in launches)


class Vortex(Model[VortexParameters]):
    help = "The Vortex RISC-V GPGPU, running OpenCL and CUDA kernels or bare-metal ELF files"
    parameters = VortexParameters
    metrics = METRICS
    headline = ("cycles", "ipc")
    newer = COST_NAMES | {"clock", *NEWER}
    presets = Path(__file__).parent / "machines"
    default_machine = "vortex-2.2"
    accuracy = (
        "Cycles are on average 0.9% from simx 2.2 over 292 runs (worst 14%) and 2.8% on"
        " unseen kernels, 1.8% from the 2.2 RTL"
        " over 16, and 5.7% from the 2022 RTL over 12 of sgemm. Instruction counts equal simx's."
        " Those runs are of ELF files; a kernel compiled here is not Vortex's own compiler's code."
        f" {COST_ACCURACY} The FPGA figures are within 8% of six published builds of 2021."
    )
    errors = COST_ERRORS | dict.fromkeys(["cycles", "seconds", "ipc", "flops_per_cycle"], 0.028)
    limits = (
        "Vortex's compiler and runtime are modelled, not run, and their fixed costs are left out.",
        "Each launch starts with empty caches; copies and the last stores' drain take no time.",
        "DRAM is clocked with the core and so very near, as in Vortex's own simulators.",
        "No L3, cache coherence, virtual memory or texture unit. Atomics are timed as loads.",
    )

    def identity(self, point: VortexParameters) -> Mapping[str, Any]:
        absent = tuple(
            f"{name}_" for name in ("l2", "icache") if not getattr(point, f"{name}_size")
        )
        return {
            name: value
            for name, value in super().identity(point).items()
            if not name.startswith(absent)
        }

    def preparation(self, point: VortexParameters) -> Mapping[str, Any]:
        if workload.is_elf(point.workload):
            return {name: getattr(point, name) for name in ("workload", *_ELF_MACHINE)}
        return workload.preparation(point, _target(point))

    def prepare(self, point: VortexParameters, context: Context) -> Iterable[Path]:
        if not workload.is_elf(point.workload):
            return workload.prepare(point, _target(point), context)
        from dse.models.vortex import bare_metal

        bare_metal.prepare(point, context.folder)
        return ()

    def warm_up(self) -> None:
        from dse.models.vortex.timing import replay

        workload.warm_up()
        replay.warm_up(VortexParameters.model_construct())

    def demand(self, point: VortexParameters, prepared: Path | None) -> Demand:
        return Demand(seconds=0.005 + _SECONDS * _instructions(prepared))

    def evaluate_one(self, point: VortexParameters, context: Context) -> Metrics:
        from dse.models.simt import execution
        from dse.models.vortex.results import metrics
        from dse.models.vortex.timing.replay import replay

        point.check_buildable()
        run = execution.load(context.folder)
        return metrics(run, point, replay(run, point))

    def price(self, points: Columns) -> Mapping[str, Any]:
        from dse.models.cost.fpga import vortex_resources
        from dse.models.cost.pricing import price
        from dse.models.vortex.hardware import structures

        found = price(structures(points), points, points.cycles / points.clock)
        shape = points.cores, points.warps, points.threads
        return found | vortex_resources(*shape, found["sram_bytes"])

    def detail(self, point: VortexParameters, metrics: Metrics, context: Context) -> list[Detail]:
        from dse.models.cost.pricing import breakdown
        from dse.models.simt import execution
        from dse.models.vortex.detail import describe
        from dse.models.vortex.hardware import structures
        from dse.models.vortex.timing.replay import replay

        run, one = execution.load(context.folder), Columns.of(point, metrics)
        costs = breakdown(structures(one), one, one.cycles / one.clock)
        return [*describe(run, point, replay(run, point)), *costs]

    def summarise(self, table: "pd.DataFrame") -> list[Detail]:
        from dse.models.cost.pricing import caveats
        from dse.models.vortex.detail import summarise

        return [*summarise(table), *caveats(table)]


MODEL = Vortex
