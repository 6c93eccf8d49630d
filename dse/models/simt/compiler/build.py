"""Compiling a kernel file, once for each content and target."""

import re
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from dse.models.simt.compiler import frontend, interface, nvidia, ptx_build
from dse.models.simt.compiler.annotation import annotate
from dse.models.simt.compiler.frontend import Language, Source, Unit
from dse.models.simt.compiler.linking import Cached, link
from dse.models.simt.compiler.lowering import lower, refuse_assembly
from dse.models.simt.compiler.program import Program
from dse.models.simt.compiler.ptx_build import Built
from dse.models.simt.execution import Module, SourceFile
from dse.models.simt.ir.module import Ir
from dse.models.simt.target import Target
from dse.models.toolchain import CompileError

EXECUTABLE, INSTRUCTIONS, ANALYSIS_IR = "kernels.elf", "instructions.npy", "analysis.ll"
PTX, _PROGRAM = "kernels.ptx", "program.json"
_OF_THE_WARP = {"warpSize", "cooperative_groups"}
_LIBRARY = re.compile(r"/cuda[^/]*/(.*/)?include/|^/usr/include/|/site-packages/")


@dataclass(frozen=True)
class Compiled:
    program: Program
    folder: Path
    inputs: tuple[Path, ...]  # the files read, and those that would be if they existed


def _save(program: Program, folder: Path) -> None:
    (folder / _PROGRAM).write_bytes(TypeAdapter(Program).dump_json(program))


def _saved(folder: Path) -> Program:
    return TypeAdapter(Program).validate_json((folder / _PROGRAM).read_bytes())


def _module(language: Language, files: Mapping[str, Path], compiler: str = "") -> Module:
    texts = (
        SourceFile(name, path.read_text(encoding="utf-8-sig", errors="replace"))
        for name, path in files.items()
    )
    assert language not in ("c", "c++")
    return Module(language, tuple(texts), compiler=compiler)


def _save_ptx(built: Built, language: Language, files: Mapping[str, Path], folder: Path) -> None:
    (folder / PTX).write_text(built.text, encoding="utf-8")
    _save(Program(_module(language, files, built.compiler), built.kernels, built.variables), folder)


def _build_rv32(unit: Unit, target: Target, cached: Cached, scratch: Path, folder: Path) -> None:
    name = unit.source.path.name
    ir = Ir(frontend.optimised_ir(unit, target.ir_flags))
    kernels, variables = interface.kernels(ir), interface.variables(ir)
    if kernels or variables:
        refuse_assembly(ir, kernels, list(unit.files))
        lowered = lower(ir, kernels, variables)
        try:
            built = link(lowered, [k.symbol for k in kernels], variables, target, cached, scratch)
        except CompileError as error:
            raise CompileError(f"{name}: {error}") from None
        path = Path(shutil.copy(built, folder / EXECUTABLE))
        excuses = unit.source.language == "cuda"
        table, kernels = annotate(path, kernels, list(unit.files), excuses=excuses)
        np.save(folder / INSTRUCTIONS, table)
    module = _module(unit.source.language, unit.files)
    _save(Program(module, tuple(kernels), tuple(variables)), folder)


def _machine(target: Target) -> list[object]:
    """What shapes the code, but for the warp's width."""
    if target.architecture:
        return [target.architecture, target.compiler, nvidia.versions()]
    return [target.ir_flags, target.code_flags]


def _take_ptx(source: Source, target: Target, cached: Cached) -> Compiled:
    if not target.architecture:
        raise CompileError(f"{source.path.name} is PTX, which only the gpu model runs")
    text = source.path.read_text(encoding="utf-8-sig", errors="replace")
    names = (name for name in ptx_build.named_files(text).values() if not _LIBRARY.search(name))
    named = {name: source.path.parent / name for name in names}
    files = {source.path.name: source.path} | {n: p for n, p in named.items() if p.is_file()}

    def build(folder: Path) -> None:
        _save_ptx(ptx_build.taken(text, source, list(files), target), "ptx", files, folder)
        (folder / ANALYSIS_IR).write_text("")

    recipe = {"files": list(map(list, files.items())), "ptx": [source.options, _machine(target)]}
    folder = cached(recipe, build)
    return Compiled(_saved(folder), folder, (source.path, *named.values()))


def compile_source(source: Source, target: Target, cached: Cached) -> Compiled:
    """Raises CompileError, or Infeasible for a kernel that no such GPU could launch."""
    if source.language == "ptx":
        return _take_ptx(source, target, cached)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        unit = frontend.preprocess(source, target, scratch)
        recipe = {
            "files": [[name, path] for name, path in unit.files.items()],
            "source": [source.language, source.defines, source.options, source.instances],
            "target": _machine(target),
            "warp": target.warp_width if _OF_THE_WARP & unit.identifiers else None,
        }

        def build(folder: Path) -> None:
            if target.architecture:
                (folder / ANALYSIS_IR).write_text(ir := frontend.analysis_ir(unit))
                built = ptx_build.compiled(unit, Ir(ir), target, scratch)
                _save_ptx(built, source.language, unit.files, folder)
            else:
                _build_rv32(unit, target, cached, scratch, folder)

        folder = cached(recipe, build)
    return Compiled(_saved(folder), folder, unit.inputs())
