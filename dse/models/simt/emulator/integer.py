"""Integer instructions."""

from dse.models.jit import Record, i64, inlined, lowest_bit, step
from dse.models.simt.bits import signed
from dse.models.simt.isa import Op
from dse.models.simt.trace import WORD


@step
def _division(op: int, a: int, b: int) -> int:
    if op in (Op.DIVU.value, Op.REMU.value):
        a, b = a & WORD, b & WORD
    quotient = -1 if b == 0 else abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1)
    return quotient if op <= Op.DIVU else a - quotient * b


@inlined
def _result(op: int, a: int, b: int) -> int:
    if op == Op.SUB:
        return a - b
    if op == Op.SLL:
        return a << (b & 31)
    if op == Op.SLT:
        return i64(a < b)
    if op == Op.SLTU:
        return i64(a & WORD < b & WORD)
    if op == Op.XOR:
        return a ^ b
    if op == Op.SRL:
        return (a & WORD) >> (b & 31)
    if op == Op.SRA:
        return a >> (b & 31)
    if op == Op.OR:
        return a | b
    if op == Op.AND:
        return a & b
    if op == Op.MUL:
        return a * b
    if op <= Op.MULHU:
        return (a & WORD if op == Op.MULHU else a) * (b if op == Op.MULH else b & WORD) >> 32
    if op <= Op.REMU:
        return _division(op, a, b)
    return 0 if (b == 0) == (op == Op.CZERO_EQZ) else a


@inlined
def execute_integer(warp: Record, instruction: Record) -> None:
    if instruction.rd == 0:
        return
    out, a = warp.registers[instruction.rd], warp.registers[instruction.rs1]
    b, constant = warp.registers[instruction.rs2], instruction.immediate
    op, left = i64(instruction.op), warp.mask
    if op == Op.ADD:
        while left:
            lane = lowest_bit(left)
            out[lane] = signed(a[lane] + b[lane] + constant)
            left &= left - 1
    while left:
        lane = lowest_bit(left)
        out[lane] = signed(_result(op, a[lane], b[lane] + constant))
        left &= left - 1


@inlined
def taken_lanes(warp: Record, instruction: Record) -> int:
    """The lanes in which a branch's condition holds."""
    a, b = warp.registers[instruction.rs1], warp.registers[instruction.rs2]
    op, left, holds = instruction.op, warp.mask, 0
    bits = WORD if op >= Op.BLTU else -1
    while left:
        lane = lowest_bit(left)
        holds |= (a[lane] == b[lane] if op <= Op.BNE else a[lane] & bits < b[lane] & bits) << lane
        left &= left - 1
    return i64(warp.mask & ~holds if (op - Op.BEQ) & 1 else holds)
