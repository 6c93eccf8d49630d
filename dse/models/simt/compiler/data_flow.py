"""What a compiler for a SIMT machine would know: live registers, and which branches may diverge.

Sets of registers are the bits of an integer. The stack frame's words follow the registers.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dse.models.simt.compiler.control_flow import Graph
from dse.models.simt.instructions import FLOAT_REGISTERS, REGISTERS, Kind
from dse.models.simt.isa import RA, RETURNED, SP, Csr, Op

_ALL = (1 << REGISTERS) - 2
_PRESERVED = sum(1 << r | 1 << FLOAT_REGISTERS + r for r in (8, 9, *range(18, 28)))
_FIELDS = ["op", "kind", "rd", "rs1", "rs2", "rs3", "immediate", "spill"]


@dataclass(frozen=True)
class Divergence:
    branches: list[int]  # the blocks that end in one on which a warp's lanes may disagree
    kept: dict[int, int]  # by barrier: the registers with a thread's own values that outlive it


def _slot(offset: int) -> int:
    return 1 << REGISTERS + max(offset, 0) // 4


def _live(table: NDArray[np.void], flow: Graph) -> dict[int, int]:
    """What is live before each instruction."""
    effects: dict[int, list[tuple[int, int]]] = {}
    for block, end in flow.ends.items():
        effects[block] = []
        for op, _, rd, rs1, rs2, rs3, offset, spill in table[block:end][_FIELDS].tolist():
            read, written = 1 << rs1 | 1 << rs2 | 1 << rs3, 1 << rd
            if spill:
                read, written = (
                    (read, _slot(offset)) if op == Op.STORE else (_slot(offset), written)
                )
            effects[block].append((read & ~(1 | 1 << RA | 1 << SP), written))
    live, changed = dict.fromkeys([*flow.ends, RETURNED], 0), True
    while changed:
        changed = False
        for block in reversed(flow.ends):
            now, before = 0, live[block]
            for other in flow.successors[block]:
                now |= live[other]
            for index, (read, written) in reversed(list(enumerate(effects[block], block))):
                now = live[index] = now & ~written | read
            changed |= now != before
    return live


def _step(varying: int, instruction: tuple[int, ...]) -> tuple[int, int]:
    """What varies between lanes after an instruction, and what the instruction writes."""
    op, kind, rd, rs1, rs2, rs3, immediate, spill = instruction
    written = 1 << rd & _ALL
    varies = bool(varying & (1 << rs1 | 1 << rs2 | 1 << rs3))
    if spill and op == Op.STORE:
        written, varies = _slot(immediate), bool(varying >> rs2 & 1)
    elif spill:
        varies = bool(varying & _slot(immediate))
    elif op in (Op.CALL, Op.CALL_INDIRECT):
        written, varies = _ALL & ~_PRESERVED, True
    elif op == Op.CSR:
        varies = Csr.THREAD_ID <= immediate < Csr.BLOCK_SIZE
    elif kind == Kind.ATOMIC:
        varies = True
    return varying | written if varies else varying & ~written, written


def divergence(table: NDArray[np.void], flow: Graph, *, is_kernel: bool) -> Divergence:
    """What differs between the threads of a block.

    Ids, private memory and what calls return vary, and so does all that is computed from them or
    assigned under such a branch.
    """
    code = {block: table[block:end][_FIELDS].tolist() for block, end in flow.ends.items()}
    writes = dict.fromkeys(code, 0)
    for block, instructions in code.items():
        for instruction in instructions:
            writes[block] |= _step(0, instruction)[1]
    varying = dict.fromkeys([*code, RETURNED], 0)
    varying[flow.entry] = 1 << SP if is_kernel else _ALL
    divergent: dict[int, None] = {}
    at_barriers: dict[int, int] = {}
    before = None
    while before != varying:
        before = dict(varying)
        for block, instructions in code.items():
            now = varying[block]
            for index, instruction in enumerate(instructions, block):
                now = _step(now, instruction)[0]
                if instruction[0] == Op.BARRIER:
                    at_barriers[index] = now & _ALL
            for other in flow.successors[block]:
                varying[other] |= now
            op, _, _, rs1, rs2, *_ = instructions[-1]
            if Op.BEQ <= op <= Op.BGEU and now & (1 << rs1 | 1 << rs2) and block not in divergent:
                divergent[block] = None
                for other in flow.region(block):
                    varying[flow.meetings[block]] |= writes[other]
    live = _live(table, flow) if at_barriers else {}
    kept = {index: (varies & live[index]).bit_count() for index, varies in at_barriers.items()}
    return Divergence(list(divergent), kept)
