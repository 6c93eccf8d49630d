"""An executable's instructions, with what the emulator and timing models need to know of them."""

import posixpath
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dse.models.simt.compiler.control_flow import Graph, graph
from dse.models.simt.compiler.data_flow import divergence
from dse.models.simt.compiler.program import Kernel
from dse.models.simt.decoding import decode
from dse.models.simt.elf import read_executable, source_lines
from dse.models.simt.instructions import INSTRUCTION, Kind
from dse.models.simt.isa import SP, TP, Op


def _add_lines(table: NDArray[np.void], path: Path, files: Sequence[str]) -> None:
    numbers = {posixpath.normpath(name): number for number, name in enumerate(files)}
    rows = [(0, 0, 0)]
    for address, name, line in source_lines(path):
        number = numbers.get(posixpath.normpath(name))
        rows.append((address, 0, 0) if number is None else (address, number, line))
    addresses, file, lines = np.array(rows).T
    row = np.searchsorted(addresses, table["address"], side="right") - 1
    table["file"], table["line"] = file[row], lines[row]


def _steering(branch: np.void) -> NDArray[np.void]:
    """The instructions that Vortex's compiler puts around a branch that may diverge.

    They compute the predicate, split or (in a loop) mask the warp by it, and join. Their values
    pass through the thread pointer, which compiled code never uses.
    """
    extra = np.zeros(3, INSTRUCTION)
    for name in ("address", "line", "file"):
        extra[name] = branch[name]
    extra["op"] = Op.SLT, Op.PRED if branch["looping"] else Op.SPLIT, Op.JOIN
    extra["kind"] = Kind.INT, Kind.WARP_CONTROL, Kind.WARP_CONTROL
    extra["rd"] = TP, 0 if branch["looping"] else TP, 0
    extra["rs1"] = branch["rs1"], TP, TP
    extra["rs2"] = branch["rs2"], 0, 0
    return extra


def _mark_branches(table: NDArray[np.void], flow: Graph) -> None:
    for block, end in flow.ends.items():
        if table[end - 1]["kind"] == Kind.BRANCH:
            table[end - 1]["meeting"] = flow.meetings[block]


def annotate(
    path: Path, kernels: Sequence[Kernel], files: Sequence[str], *, excuses: bool
) -> tuple[NDArray[np.void], list[Kernel]]:
    """The instructions, the last of them illegal, and the kernels with their entries.

    With `excuses`, a kernel's barriers do not wait for the threads that have returned.
    """
    executable = read_executable(path)
    table = decode(executable.code, executable.code_base)
    _add_lines(table, path, files)
    table["spill"] = (table["size"] > 0) & (table["rs1"] == SP) & (table["op"] != Op.ATOMIC)
    entries = {
        (executable.symbols[k.symbol].address - executable.code_base) // 4: k for k in kernels
    }
    functions = {
        ((symbol.address - executable.code_base) // 4, symbol.size // 4)
        for symbol in executable.symbols.values()
        if symbol.is_function and symbol.size
    }
    parts, length = [table], len(table)
    for start, size in sorted(functions):
        flow = graph(table, start, start + size)
        _mark_branches(table, flow)
        if start in entries:
            code = table[start : start + size]
            returns = code["op"] == Op.RETURN
            code["op"][returns], code["kind"][returns] = Op.EXIT, Kind.EXIT
            barriers = code["op"] == Op.BARRIER
            code["excuses"][barriers | returns] = excuses and barriers.any()
            entries[start] = replace(entries[start], entry=start)
        found = divergence(table, flow, is_kernel=start in entries)
        table["immediate"][list(found.kept)] = list(found.kept.values())
        for block in found.branches:
            branch = table[flow.ends[block] - 1]
            branch["looping"], branch["steering"] = block in flow.region(block), length
            parts.append(_steering(branch))
            length += len(parts[-1])
    return np.concatenate([*parts, table[-1:]], dtype=INSTRUCTION), list(entries.values())
