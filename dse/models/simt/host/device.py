"""The emulated device: it loads modules, runs launches, and keeps the record of both."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

from dse.models.simt.compiler import build
from dse.models.simt.compiler.frontend import Source
from dse.models.simt.compiler.linking import Cached
from dse.models.simt.compiler.program import Kernel
from dse.models.simt.execution import Launch, Summary, analysis_ir
from dse.models.simt.host.binding import SCRATCH, Binding, Geometry, bind
from dse.models.simt.host.loading import Loaded
from dse.models.simt.host.memory import Allocation, Heap, Memory
from dse.models.simt.host.printing import MAX_OUTPUT
from dse.models.simt.target import Target

__all__ = ["Device", "Geometry"]


class Engine(Protocol):
    """What runs one instruction set, and writes its traces."""

    printed: list[str]  # by the latest launch
    outputs_whole: bool

    def load(
        self, compiled: build.Compiled, number: int, earlier: dict[str, Allocation]
    ) -> Loaded: ...

    def launch(
        self,
        module: Loaded,
        kernel: Kernel,
        geometry: Geometry,
        binding: Binding,
        copied: Sequence[Allocation],
    ) -> dict[str, Any]:
        """Gives those of a Launch's fields that only it knows."""

    def finish(self, summary: Summary) -> None: ...


def _engine(target: Target, folder: Path, heap: Heap, limit: int) -> Engine:
    if target.architecture:
        from dse.models.simt.ptx.engine import PtxEngine

        return PtxEngine(target, folder, heap, limit)
    from dse.models.simt.host.rv32 import Rv32Engine

    return Rv32Engine(target, folder, heap, limit)


class Device:
    """Fills `folder`, for `execution.load` or `ptx.streams.load` once `finish` has been called."""

    def __init__(self, target: Target, folder: Path, cached: Cached, *, limit: int) -> None:
        self.target, self.folder, self.limit = target, folder, limit
        self.cached = cached
        self.heap = Heap(Memory(SCRATCH, target.pointer_size))
        self._engine = _engine(target, folder, self.heap, limit)
        self._modules: list[Loaded] = []
        self.launches: list[Launch] = []
        self.copied: dict[int, Allocation] = {}
        self.inputs: dict[Path, None] = {}
        self.output = ""

    @property
    def outputs_whole(self) -> bool:
        """False once a launch has been sampled and not executed."""
        return self._engine.outputs_whole

    def load(self, source: Source, earlier: dict[str, Allocation]) -> Loaded:
        """`earlier` has the variables of the same file, as compiled with fewer instances."""
        compiled = build.compile_source(source, self.target, self.cached)
        self.inputs |= dict.fromkeys(compiled.inputs)
        number = len(self._modules)
        if self.target.architecture:
            shutil.copyfile(compiled.folder / build.ANALYSIS_IR, analysis_ir(self.folder, number))
        self._modules.append(self._engine.load(compiled, number, earlier))
        return self._modules[-1]

    def launch(
        self,
        module: Loaded,
        kernel: Kernel,
        geometry: Geometry,
        values: Sequence[Any],
        registers: int | None,
    ) -> None:
        binding = bind(self.heap, module, kernel, values, geometry.shared)
        copied = list(self.copied.values())
        found = self._engine.launch(module, kernel, geometry, binding, copied)
        self.output += "".join(self._engine.printed)[: max(MAX_OUTPUT - len(self.output), 0)]
        given: dict[str, Any] = (
            {"registers": registers, "registers_given": True} if registers else {}
        )
        self.launches.append(
            Launch(
                kernel=kernel.name,
                symbol=kernel.body,
                module=module.number,
                grid=geometry.grid,
                block=geometry.block,
                arguments=binding.arguments,
                shared_bytes=binding.shared_bytes,
                copied=tuple(allocation.buffer for allocation in copied),
                **found | given,
            )
        )
        self.copied.clear()

    def finish(self) -> None:
        summary = Summary(
            warp_width=self.target.warp_width,
            modules=tuple(module.described() for module in self._modules),
            buffers=tuple(allocation.buffer for allocation in self.heap.allocations),
            launches=tuple(self.launches),
            output=self.output[:MAX_OUTPUT],
            outputs_whole=self.outputs_whole,
        )
        self._engine.finish(summary)
