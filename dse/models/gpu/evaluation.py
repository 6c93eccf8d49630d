"""Times a prepared workload on one machine after another, and works out the metrics."""

from collections import Counter
from pathlib import Path

import numpy as np

from dse.models.gpu import bounds
from dse.models.gpu.analyser import survey
from dse.models.gpu.analyser.classes import IndexClass
from dse.models.gpu.analyser.rows import Rules
from dse.models.gpu.footprint import Generator, largest_footprint
from dse.models.gpu.geometry import buffer_size, concurrent_blocks, occupancy, registers
from dse.models.gpu.injection import Tables, choose_rows
from dse.models.gpu.metrics import STALLS
from dse.models.gpu.parameters import GpuParameters
from dse.models.gpu.timing.simulate import Result, simulate
from dse.models.interface import Metrics
from dse.models.simt.ptx import streams
from dse.models.simt.ptx.operations import WARP_WIDTH, Operation

_AS_COUNTED = (
    *STALLS,
    *("l1_accesses", "l1_misses", "l2_accesses", "l2_misses"),
    *("dram_reads", "dram_writes", "dram_activates", "prefetch_requests", "flits"),
)
_USES = {
    "int_multiplies": (Operation.INT_MUL, Operation.INT_MAD),
    "float_adds": (
        Operation.FLOAT_ADD,
        Operation.FLOAT_MINMAX,
        Operation.FLOAT_FMA,
        Operation.HALF,
    ),
    "float_multiplies": (Operation.FLOAT_MUL, Operation.FLOAT_FMA, Operation.HALF),
    "double_adds": (Operation.DOUBLE_ADD, Operation.DOUBLE_MINMAX, Operation.DOUBLE_FMA),
    "double_multiplies": (Operation.DOUBLE_MUL, Operation.DOUBLE_FMA),
    "special_operations": (
        *(Operation.INT_DIV, Operation.INT_REM, Operation.FLOAT_DIV, Operation.DOUBLE_DIV),
        Operation.SPECIAL,
    ),
    "shared_accesses": (Operation.SHARED_LOAD, Operation.SHARED_STORE),
    "constant_accesses": (Operation.CONSTANT_LOAD,),
}


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


class Workload:
    """A prepared folder. Points that differ only in their prefetcher share a baseline run."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.program = folder, streams.load(folder)
        self.uses = np.sum([launch.uses for launch in self.program.launches], axis=0)
        self._plain_runs: dict[tuple[str, bool], Result] = {}

    def survey(self, point: GpuParameters) -> survey.Survey:
        return survey.load(self.folder, Rules(point.launch_constants, point.bounded_induction))

    def tables(self, point: GpuParameters) -> Tables:
        def cycles(tables: Tables) -> int:
            return simulate(point, self.program, tables).cycles

        return choose_rows(point, self.program.launches, self.survey(point), cycles)

    def _plain(self, point: GpuParameters, *, perfect: bool) -> Result:
        """The run with no prefetcher."""
        key = point.baseline_key(), perfect
        if key not in self._plain_runs:
            plain = point.model_copy(update={"prefetch": "none", "perfect_memory": perfect})
            self._plain_runs[key] = simulate(plain, self.program, self.tables(plain))
        return self._plain_runs[key]

    def metrics(self, point: GpuParameters) -> Metrics:
        tables, ceiling = self.tables(point), None
        if point.prefetches:
            result = simulate(point, self.program, tables)
        else:
            result = self._plain(point, perfect=point.perfect_memory)
        baseline = self._plain(point, perfect=False)
        if point.prefetches:
            ceiling = baseline.cycles / self._plain(point, perfect=True).cycles
        return {
            **self._timing(point, result, baseline),
            "ceiling_speedup": ceiling,
            **self._prefetching(point, result, tables),
            **self._predictability(point),
            **{name: int(self.uses[list(own)].sum()) for name, own in _USES.items()},
            "tensor_operations": int(self.uses[Operation.TENSOR]) // WARP_WIDTH,
            **self._provenance(),
        }

    def _provenance(self) -> Metrics:
        launches, summary = self.program.launches, self.program.summary
        traced = sum(
            each.sample.instructions if each.sample else each.warp_instructions
            for each in launches
            if each.repeats is None
        )
        compilers = dict.fromkeys(summary.modules[each.module].compiler for each in launches)
        return {
            "compiled_by": ". Other kernels: ".join(compilers),
            "sampled": min(traced / sum(each.warp_instructions for each in launches), 1),
            "outputs_whole": summary.outputs_whole,
        }

    def _timing(self, point: GpuParameters, result: Result, baseline: Result) -> Metrics:
        counts, launches = result.counts, self.program.launches
        threads, binding = sum(each.thread_instructions for each in launches), Counter[str]()
        for launch, run in zip(launches, result.launches, strict=True):
            binding[bounds.bottleneck(point, launch, run.cycles, run.counts)[0]] += run.cycles
        longest = launches[result.longest]
        blocks, limit = occupancy(point, longest)
        return {
            "cycles": result.cycles,
            "seconds": result.cycles / point.clock,
            "speedup": baseline.cycles / result.cycles,
            "launches": len(launches),
            "bottleneck": binding.most_common(1)[0][0],
            "flops": sum(each.flops for each in launches),
            "dram_bytes": bounds.dram_bytes(point, counts),
            "registers": registers(point, longest),
            "spill_bytes": longest.spill_bytes,
            "warp_instructions": sum(each.warp_instructions for each in launches),
            "thread_instructions": threads,
            "ipc": threads / result.cycles,
            "occupancy": blocks * longest.threads_per_block / point.threads_per_core,
            "occupancy_limit": limit,
            "stall_cycles": sum(counts[name] for name in STALLS),
            **{name: counts[name] for name in _AS_COUNTED},
            "dram_accesses": result.dram_accesses,
            "dram_growth": _ratio(result.dram_accesses, baseline.dram_accesses),
            "row_locality": _ratio(result.dram_accesses, counts["dram_activates"]),
        }

    def _prefetching(self, point: GpuParameters, result: Result, tables: Tables) -> Metrics:
        counts, launches = result.counts, self.program.launches
        needs = [
            largest_footprint(table, launch.grid, Generator.of(point), self.program.data_lines)
            for launch, table in zip(launches, tables, strict=True)
        ]
        by_core = (
            need and need * concurrent_blocks(point, launch)
            for launch, need in zip(launches, needs, strict=True)
        )
        return {
            "coverage": _ratio(counts["buffer_hits"], counts["global_loads"]) or 0.0,
            "accuracy": _ratio(counts["lines_read"], counts["lines_placed"]),
            "table_rows": max(map(len, tables)),
            "block_buffer_bytes": max(needs),
            "block_wait_cycles": counts["block_wait"] / sum(each.blocks for each in launches),
            "prefetch_hits": counts["buffer_hits"],
            "prefetch_probes": counts["prefetch_probes"],
            "lateness": _ratio(counts["late_hits"], counts["buffer_hits"]),
            "prefetch_fills": counts["lines_placed"],
            "prefetch_buffer_bytes": buffer_size(point) or max(by_core),
        }

    def _predictability(self, point: GpuParameters) -> Metrics:
        kernels = self.survey(point).by_kernel().values()
        classes = Counter(index.index_class for indexes in kernels for index in indexes)
        predictable = sum(count for each, count in classes.items() if each.predictable)
        return {
            "arrays": sum(len({index.array for index in indexes}) for indexes in kernels),
            "indexes": classes.total(),
            **{f"indexes_{each}": classes[each] for each in IndexClass},
            "predictable": _ratio(predictable, classes.total()),
        }
