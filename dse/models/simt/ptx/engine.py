"""Runs launches as PTX: whole, by a sample, or as the repeat of an earlier one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dse.errors import InputError
from dse.models.simt.compiler.build import Compiled
from dse.models.simt.compiler.program import Kernel
from dse.models.simt.emulator.state import PAGE_SHIFT
from dse.models.simt.execution import Sample, Summary
from dse.models.simt.host.binding import Binding, Geometry, all_regions
from dse.models.simt.host.faults import too_many_warps
from dse.models.simt.host.loading import Loaded
from dse.models.simt.host.memory import Allocation, Heap
from dse.models.simt.host.printing import MAX_OUTPUT, formatted
from dse.models.simt.instructions import PARAMETER_BASE, aligned
from dse.models.simt.ptx import faults, loading, sampling, streams
from dse.models.simt.ptx.allocation import laid_out
from dse.models.simt.ptx.assembly import Code, assemble
from dse.models.simt.ptx.executor.state import STALE, WRITTEN, State, Status
from dse.models.simt.ptx.formats import SITE
from dse.models.simt.ptx.operations import FLOPS, WARP_WIDTH, Operation
from dse.models.simt.ptx.runner import Buffers, Runner, Stopped
from dse.models.simt.target import Target

_EXECUTED = 100_000_000  # operations of sampled launches that `auto` executes whole, in all
_ALIKE = 0.01  # launches of one shape whose operations differ by less are repeats
_CODE_ALIGNMENT = 16  # operations; a kernel starts a line of code


class OutputsNeeded(BaseException):
    """A launch is steered by what an earlier one was not executed to write. No host handles it."""


@dataclass
class _History:
    """The launches of one kernel in one shape."""

    timed: list[tuple[float, int]] = field(default_factory=list)  # their operations and numbers
    surveys: dict[object, tuple[sampling.Survey, NDArray[np.int64]]] = field(default_factory=dict)

    def repeated(self, total: float) -> int | None:
        """The first may have found the caches cold, so the second stands for the rest."""
        alike = [number for size, number in self.timed if abs(size - total) <= _ALIKE * total]
        return alike[1] if len(alike) > 1 else None


def _counts(code: Code, tally: NDArray[np.float64], units: NDArray[np.float64]) -> dict[str, Any]:
    issues, lanes = (code.totals(tally[:, column]) for column in range(2))
    uses = np.where(np.arange(len(Operation)) > Operation.END, units, lanes).round()
    return {
        "warp_instructions": round(issues.sum()),
        "thread_instructions": round(lanes.sum()),
        "flops": round(sum(uses[operation] * each for operation, each in FLOPS.items())),
        "uses": tuple(map(int, uses)),
        "issues": tuple(map(round, issues)),
    }


class PtxEngine:
    def __init__(self, target: Target, folder: Path, heap: Heap, limit: int) -> None:
        self.target, self.heap, self.limit = target, heap, limit
        self.printed: list[str] = []
        self.outputs_whole = True
        self._writer, self._buffers = streams.Writer(folder), Buffers(heap.memory)
        self._images: list[loading.Image] = []
        self._code: dict[tuple[int, str], Code] = {}
        self._runners: dict[tuple[int, str], tuple[object, Runner]] = {}
        self._histories: dict[object, _History] = {}
        self._sites = [np.zeros(0, SITE)]
        self._results: list[dict[str, Any]] = []
        self._executed = 0.0

    def load(self, compiled: Compiled, number: int, earlier: dict[str, Allocation]) -> Loaded:
        self._images.append(loading.load(compiled, number, self.heap, earlier))
        return self._images[-1].loaded

    def _runner(self, number: int, kernel: Kernel, geometry: Geometry) -> Runner:
        key, image = (number, kernel.symbol), self._images[number]
        if key not in self._code:
            position = sum(map(len, self._sites))
            code = self._code[key] = assemble(image.module, kernel, self.target, position)
            sites = np.zeros(aligned(code.length, _CODE_ALIGNMENT), SITE)
            sites["module"], sites["operation"][: code.length] = number, code.operations
            for name in ("file", "line"):
                sites[name][: code.length] = code.by_operation(code.micro[name])
            self._sites.append(sites)
        if self._runners.get(key, (None,))[0] != geometry.block:
            parameters = image.module.functions[kernel.symbol].parameters
            addresses = {**image.addresses, **laid_out(parameters, PARAMETER_BASE)[0]}
            runner = Runner(self._code[key], addresses, geometry.block, self.target, self._buffers)
            self._runners[key] = geometry.block, runner
        return self._runners[key][1]

    def _print(self, state: State) -> None:
        machine = state.machines[0]
        micro = state.micro[state.warps[machine["current"]]["pc"] - 1]
        for lane in range(WARP_WIDTH):
            if machine["fault_lane"] >> lane & 1 and len(self.printed) < MAX_OUTPUT:
                text, values = (faults.operand(state, micro[name], lane) for name in "ab")
                thread = int(machine["current"]) * WARP_WIDTH + lane
                self.printed.append(formatted(self.heap.memory, text, values, thread, 8))

    def _pages(self, allocations: Sequence[Allocation]) -> NDArray[np.int64]:
        return np.array([each.address >> PAGE_SHIFT for each in allocations], np.int64)

    def _written(self) -> NDArray[np.int64]:
        """The buffers, by their first pages, that have been written since this was last asked."""
        marks, pages = self._buffers.marks, self._pages(self.heap.allocations)
        written: NDArray[np.int64] = pages[marks[pages] & WRITTEN != 0]
        marks[written] &= STALE
        return written

    def _whole(self, runner: Runner) -> dict[str, Any]:
        counts = runner.run(self.limit, keep=self._writer.add, show=self._print)
        return _counts(runner.code, counts.tally, counts.units)

    def _surveyed(
        self, runner: Runner, history: _History, arguments: object
    ) -> tuple[sampling.Survey, NDArray[np.int64]]:
        if arguments not in history.surveys or runner.code.micro["steers"].any():
            history.surveys[arguments] = sampling.survey(runner, self.limit), self._written()
        return history.surveys[arguments]

    def _sampled(self, runner: Runner, history: _History, arguments: object) -> dict[str, Any]:
        try:
            found, written = self._surveyed(runner, history, arguments)
        except Stopped as stopped:  # a dry run may wait for a store that it dropped
            if stopped.status not in (Status.LIMIT, Status.DEADLOCK):
                raise
            return self._whole(runner)
        repeats, code, tally = history.repeated(found.total), runner.code, found.tally
        if repeats is None:
            history.timed.append((found.total, len(self._results)))
            if found.total <= sampling.TIMED:
                return self._whole(runner)
            buffers = [each.buffer for each in self.heap.allocations]
            traced = sampling.trace(runner, found, buffers, self.limit)
        is_executed = self.target.sample == "timing" or found.total <= min(
            _EXECUTED - self._executed, self.limit
        )
        if is_executed and found.total > self.limit:
            raise InputError(
                f"a launch of about {found.total:,.0f} warp instructions has to be executed whole,"
                " because of `sample: timing` or because the workload goes on from its outputs."
                f" That passes the limit of {self.limit:,}; raise instruction_limit"
            )
        if is_executed:
            self._executed += found.total
            tally = runner.run(self.limit, show=self._print).tally
        else:
            self.outputs_whole = False
            self._buffers.marks[written] |= WRITTEN
        if repeats is not None:
            return self._results[repeats] | {"repeats": repeats, "sample": None}
        for piece in traced.pieces:
            self._writer.add(piece)
        expected = code.by_operation(tally[:, 0])
        sample = Sample(
            numbers=tuple(traced.numbers),
            work=tuple(map(sampling.work, traced.pieces)),
            instructions=sum(len(piece.steps) - len(piece.ends) for piece in traced.pieces),
            skips_turns=traced.skips_turns,
            is_executed=is_executed,
            footprints=tuple(traced.footprints),
            code=(code.first, code.first + code.length),
            expected=self._writer.add_expected(expected),
        )
        return _counts(code, tally, traced.units * expected.sum()) | {"sample": sample}

    def launch(
        self,
        module: Loaded,
        kernel: Kernel,
        geometry: Geometry,
        binding: Binding,
        copied: Sequence[Allocation],
    ) -> dict[str, Any]:
        threads, blocks = math.prod(geometry.block), math.prod(geometry.grid)
        warps, self.printed = -(-threads // WARP_WIDTH), []
        if warps * blocks > self.limit and self.target.sample == "off":
            raise too_many_warps(kernel.name, warps * blocks, self.limit)
        self._buffers.marks[self._pages(copied)] = 0
        first_warp, described = self._writer.warps, module.program.module
        try:
            with loading.in_source_terms(described):
                runner = self._runner(module.number, kernel, geometry)
                runner.begin(geometry, binding.shared_bytes)
            if self.target.sample == "off":
                result = self._whole(runner)
            else:
                key = module.number, kernel.symbol, geometry, binding.shared_bytes
                history = self._histories.setdefault(key, _History())
                result = self._sampled(runner, history, binding.arguments)
                self._buffers.marks[self._written()] |= STALE * (not self.outputs_whole)
        except Stopped as stopped:
            if stopped.status == Status.STALE:
                raise OutputsNeeded from None
            regions, memory = all_regions(binding, self.heap), self.heap.memory
            error = faults.fault(stopped, kernel.name, geometry.block, described, memory, regions)
            raise error from None
        result |= {"blocks": blocks, "warps_per_block": warps, "first_warp": first_warp}
        result |= {"registers": runner.code.registers, "registers_counted": kernel.registers > 0}
        self._results.append(result | {"spill_bytes": kernel.spill_stores + kernel.spill_loads})
        return self._results[-1]

    def finish(self, summary: Summary) -> None:
        self._writer.finish(summary, np.concatenate(self._sites))
