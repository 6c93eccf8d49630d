"""Puts a function in the form that a GPU runs, and gives each statement its operations."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from dse.models.simt.compiler.program import Kernel
from dse.models.simt.ptx import flow, literal
from dse.models.simt.ptx.ptxas import scheduling, shaping, spilling, unrolling
from dse.models.simt.ptx.ptxas.selection import Selection
from dse.models.simt.ptx.statements import Declaration, Function
from dse.models.simt.target import Target

MAX_REGISTERS = 255
REGISTER_FILE = 65536
_RESERVED = 3  # the stack pointer, and two that ptxas adds to its count
_FREE = 32  # ptxas spends up to this many freely, since they cost it no occupancy
_AHEAD = 8  # and otherwise a few, on loads that it issues early
_REWRITES = shaping.promoted, shaping.straightened, unrolling.unrolled, shaping.predicated


@dataclass(frozen=True)
class Costed:
    function: Function
    blocks: list[flow.Block]
    registers: int  # for a thread: ptxas's count, or else an estimate


def _estimate(function: Function, live: int) -> tuple[int, int]:
    """The registers that ptxas would take, and the words that would not fit in them."""
    most = function.bounds.get("maxnreg", (MAX_REGISTERS,))[0]
    if threads := function.bounds.get("maxntid") or function.bounds.get("reqntid"):
        x, y, z = (*threads, 1, 1)[:3]
        resident = x * y * z * function.bounds.get("minnctapersm", (1,))[0]
        most = min(most, max(REGISTER_FILE // resident // 8 * 8, 16))
    needed = live + _RESERVED
    wanted = min(needed + _AHEAD, _FREE) if needed <= _FREE else needed + _AHEAD
    return min(wanted, most), max(needed - most, 0)


def cost(
    function: Function, variables: Mapping[str, Declaration], kernel: Kernel, target: Target
) -> Costed:
    """`kernel` is the one that `function` is, or is called by."""
    function = replace(function, registers=dict(function.registers), frame=dict(function.frame))
    if target.assembled:
        for rewrite in _REWRITES:
            function = replace(function, statements=rewrite(function))
        function = replace(function, statements=shaping.vectorised(function, variables))
    blocks, selection = flow.basic_blocks(function), Selection(function, target.architecture)
    flow.find_liveness(blocks)
    estimate, excess = _estimate(function, spilling.peak(blocks, selection.words))
    registers, words = kernel.registers or estimate, selection.words
    if not target.assembled:
        for each in function.statements:
            each.routine = literal.routine(each, function)
        return Costed(function, blocks, registers)
    if function.is_kernel:
        counted = kernel.spill_stores // 4, kernel.spill_loads // 4
        spills = counted if kernel.registers else (excess, excess)
        spilling.spill(function, blocks, words, registers - _RESERVED, *spills)
    for block in blocks:
        block.statements = scheduling.schedule(block, words, registers - _RESERVED)
    return Costed(function, blocks, registers)
