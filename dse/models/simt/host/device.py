"""The emulated device: it loads modules, runs launches, and keeps the record of both."""

import math
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from dse.errors import InputError
from dse.models.simt import execution
from dse.models.simt.compiler import build
from dse.models.simt.compiler.frontend import Source
from dse.models.simt.compiler.linking import Cached
from dse.models.simt.compiler.program import Kernel
from dse.models.simt.emulator.state import Status
from dse.models.simt.execution import Launch, Shape, Summary
from dse.models.simt.host.binding import SCRATCH, bind
from dse.models.simt.host.faults import Region, Scene, fault
from dse.models.simt.host.loading import Loaded, load
from dse.models.simt.host.memory import Allocation, Heap, Memory
from dse.models.simt.host.printing import MAX_OUTPUT, formatted
from dse.models.simt.host.runner import Runner
from dse.models.simt.target import Target
from dse.models.simt.trace import WORD


@dataclass(frozen=True)
class Geometry:
    grid: Shape
    block: Shape
    dimensions: int  # as the host file gave them
    shared: int  # dynamic bytes


class Device:
    """Fills `folder`, for `execution.load` once `finish` has been called."""

    def __init__(
        self, target: Target, folder: Path, cached: Cached, *, limit: int, analysis_ir: bool
    ) -> None:
        self.target, self.folder, self.limit = target, folder, limit
        self._cached, self._analysis_ir = cached, analysis_ir
        self.heap = Heap(Memory(SCRATCH))
        self._runner = Runner(folder, self.heap.memory)
        self._modules: list[Loaded] = []
        self.launches: list[Launch] = []
        self.copied: dict[int, Allocation] = {}
        self.inputs: dict[Path, None] = {}
        self.output = ""

    def load(self, source: Source, earlier: dict[str, Allocation]) -> Loaded:
        compiled = build.compile_source(
            source, self.target, self._cached, analysis_ir=self._analysis_ir
        )
        self.inputs |= dict.fromkeys(compiled.inputs)
        number = len(self._modules)
        if self._analysis_ir:
            shutil.copyfile(compiled.folder / build.ANALYSIS_IR, self.folder / f"module{number}.ll")
        self._modules.append(load(compiled, number, self.heap, earlier))
        return self._modules[-1]

    def _print(self, module: Loaded) -> None:
        warp, width = self._runner.warp, self.target.warp_width
        instruction = module.instructions[warp["pc"] - 1]
        for lane in range(width):
            if warp["mask"] >> lane & 1 and len(self.output) < MAX_OUTPUT:
                text, values = (
                    warp["registers"][[instruction["rs1"], instruction["rs2"]], lane] & WORD
                )
                thread = int(warp["number"]) * width + lane
                self.output += formatted(self.heap.memory, int(text), int(values), thread)

    def launch(
        self,
        module: Loaded,
        kernel: Kernel,
        geometry: Geometry,
        values: Sequence[Any],
        registers: int | None,
    ) -> None:
        binding = bind(self.heap, module, kernel, values, geometry.shared)
        runner, width = self._runner, self.target.warp_width
        threads, blocks = math.prod(geometry.block), math.prod(geometry.grid)
        packed = self.target.packs_blocks and threads == 1 and not binding.shared_bytes
        warps = -(-threads // width)
        if packed:
            threads, blocks = blocks, -(-blocks // width)
        if warps * blocks > self.limit:
            raise InputError(
                f"kernel {kernel.name} has {warps * blocks:,} warps, so it would pass the"
                f" instruction limit of {self.limit:,} warp instructions"
            )
        first_warp = runner.traced_warps
        runner.begin(
            warps,
            blocks,
            width=width,
            grid=geometry.grid,
            block=geometry.block,
            dimensions=geometry.dimensions,
            entry=kernel.entry,
            packed=packed,
            threads=threads,
            block_number=-1,
            limit=self.limit,
        )
        for status in runner.run(module.instructions):
            if status != Status.PRINT:
                others = (
                    Region(f"buffer {a.name}", a.address, a.size) for a in self.heap.allocations
                )
                regions = [*binding.regions, *others]
                scene = Scene(
                    kernel.name, module.program.module, module.instructions, runner, regions
                )
                raise fault(status, scene)
            self._print(module)
        self.launches.append(
            Launch(
                kernel=kernel.name,
                symbol=kernel.body,
                module=module.number,
                grid=geometry.grid,
                block=geometry.block,
                arguments=binding.arguments,
                registers=registers or kernel.registers,
                registers_given=registers is not None,
                shared_bytes=binding.shared_bytes,
                copied=tuple(allocation.buffer for allocation in self.copied.values()),
                blocks=blocks,
                warps_per_block=warps,
                first_warp=first_warp,
                **runner.counts(),
            )
        )
        self.copied.clear()

    def finish(self) -> None:
        self._runner.flush()
        summary = Summary(
            warp_width=self.target.warp_width,
            modules=tuple(module.described() for module in self._modules),
            buffers=tuple(allocation.buffer for allocation in self.heap.allocations),
            launches=tuple(self.launches),
            output=self.output[:MAX_OUTPUT],
        )
        tables = [module.instructions for module in self._modules]
        starts = np.concatenate([np.zeros(0, np.int64), *self._runner.starts])
        execution.save(self.folder, summary, tables, starts)
