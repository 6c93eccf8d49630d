"""Runs launches as RV32 code."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from dse.models.simt import execution
from dse.models.simt.compiler.build import Compiled
from dse.models.simt.compiler.program import Kernel
from dse.models.simt.emulator.state import Status
from dse.models.simt.host.binding import Binding, Geometry, all_regions
from dse.models.simt.host.faults import Scene, fault, too_many_warps
from dse.models.simt.host.loading import Loaded, load
from dse.models.simt.host.memory import Allocation, Heap
from dse.models.simt.host.printing import MAX_OUTPUT, formatted
from dse.models.simt.host.runner import Runner
from dse.models.simt.target import Target
from dse.models.simt.trace import WORD


class Rv32Engine:
    outputs_whole = True

    def __init__(self, target: Target, folder: Path, heap: Heap, limit: int) -> None:
        self.target, self.folder, self.heap, self.limit = target, folder, heap, limit
        self._runner = Runner(folder, heap.memory)
        self._modules: list[Loaded] = []
        self.printed: list[str] = []

    def load(self, compiled: Compiled, number: int, earlier: dict[str, Allocation]) -> Loaded:
        self._modules.append(load(compiled, number, self.heap, earlier))
        return self._modules[-1]

    def _print(self, module: Loaded) -> None:
        warp, width = self._runner.warp, self.target.warp_width
        instruction = module.instructions[warp["pc"] - 1]
        for lane in range(width):
            if warp["mask"] >> lane & 1 and len(self.printed) < MAX_OUTPUT:
                text, values = (
                    warp["registers"][[instruction["rs1"], instruction["rs2"]], lane] & WORD
                )
                thread = int(warp["number"]) * width + lane
                self.printed.append(formatted(self.heap.memory, int(text), int(values), thread))

    def launch(
        self,
        module: Loaded,
        kernel: Kernel,
        geometry: Geometry,
        binding: Binding,
        copied: Sequence[Allocation],
    ) -> dict[str, Any]:
        runner, width, self.printed = self._runner, self.target.warp_width, []
        threads, blocks = math.prod(geometry.block), math.prod(geometry.grid)
        # Blocks of one thread share a warp, a lane each.
        packed = threads == 1 and not binding.shared_bytes
        warps = -(-threads // width)
        if packed:
            threads, blocks = blocks, -(-blocks // width)
        if warps * blocks > self.limit:
            raise too_many_warps(kernel.name, warps * blocks, self.limit)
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
                code, regions = module.instructions, all_regions(binding, self.heap)
                raise fault(
                    status, Scene(kernel.name, module.program.module, code, runner, regions)
                )
            self._print(module)
        shape = {"blocks": blocks, "warps_per_block": warps, "first_warp": first_warp}
        return {"registers": kernel.registers, **shape, **runner.counts()}

    def finish(self, summary: execution.Summary) -> None:
        self._runner.flush()
        tables = [module.instructions for module in self._modules]
        starts = np.concatenate([np.zeros(0, np.int64), *self._runner.starts])
        execution.save(self.folder, summary, tables, starts)
