"""Machine code to INSTRUCTION records."""

from dataclasses import dataclass, fields
from functools import lru_cache
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from dse.models.simt import isa
from dse.models.simt.instructions import FLOAT_REGISTERS as F
from dse.models.simt.instructions import INSTRUCTION, Kind
from dse.models.simt.isa import Atomic, Csr, Op


@dataclass(frozen=True)
class _Decoded:
    op: Op
    kind: Kind
    rd: int = 0
    rs1: int = 0
    rs2: int = 0
    rs3: int = 0
    immediate: int = 0
    size: int = 0
    flops: int = 0
    rounding: int = 0


_ILLEGAL = _Decoded(Op.ILLEGAL, Kind.INT)
_BASE = (Op.ADD, Op.SLL, Op.SLT, Op.SLTU, Op.XOR, Op.SRL, Op.OR, Op.AND)
# By funct7 and funct3.
_INTEGER = {
    **{(0, funct3): op for funct3, op in enumerate(_BASE)},
    **{(1, funct3): Op(Op.MUL + funct3) for funct3 in range(8)},
    (0x20, 0): Op.SUB,
    (0x20, 5): Op.SRA,
    (0x07, 5): Op.CZERO_EQZ,
    (0x07, 7): Op.CZERO_NEZ,
}
_SHIFTS = {(0, 1): Op.SLL, (0, 5): Op.SRL, (0x20, 5): Op.SRA}
_BRANCHES = {0: Op.BEQ, 1: Op.BNE, 4: Op.BLT, 5: Op.BGE, 6: Op.BLTU, 7: Op.BGEU}
_ARITHMETIC = (Kind.FLOAT_ADD, Kind.FLOAT_ADD, Kind.FLOAT_MUL, Kind.FLOAT_DIV)
_AUIPC, _UNIMP = 0x17, 0xC000_1073


class _Word:
    def __init__(self, bits: int) -> None:
        self.bits = bits
        self.opcode, self.funct3, self.funct7 = bits & 0x7F, bits >> 12 & 7, bits >> 25
        self.rd, self.rs1, self.rs2 = bits >> 7 & 31, bits >> 15 & 31, bits >> 20 & 31
        self.rs3, self.funct2 = bits >> 27, bits >> 25 & 3
        self.signed = bits - (bits >> 31 << 32)
        self.immediate = self.signed >> 20


def _integer(w: _Word) -> _Decoded:
    op = _INTEGER.get((w.funct7, w.funct3))
    if op is None:
        return _ILLEGAL
    kind = Kind.INT
    if Op.MUL <= op <= Op.REMU:
        kind = Kind.INT_MUL if op < Op.DIV else Kind.INT_DIV
    return _Decoded(op, kind, w.rd, w.rs1, w.rs2)


def _integer_immediate(w: _Word) -> _Decoded:
    if w.funct3 not in (1, 5):
        return _Decoded(_BASE[w.funct3], Kind.INT, w.rd, w.rs1, immediate=w.immediate)
    op = _SHIFTS.get((w.funct7, w.funct3))
    return _ILLEGAL if op is None else _Decoded(op, Kind.INT, w.rd, w.rs1, immediate=w.rs2)


def _upper(w: _Word) -> _Decoded:
    return _Decoded(Op.ADD, Kind.INT, w.rd, immediate=w.signed & ~0xFFF)


def _access(w: _Word) -> _Decoded:
    bank, stores = (F if w.opcode & 4 else 0), w.opcode & 0x20
    if w.funct3 not in ((2,) if bank else (0, 1, 2) if stores else (0, 1, 2, 4, 5)):
        return _ILLEGAL
    size = 1 << (w.funct3 & 3)
    if stores:
        offset = w.immediate & ~31 | w.rd
        return _Decoded(Op.STORE, Kind.STORE, 0, w.rs1, bank + w.rs2, immediate=offset, size=size)
    op = Op.LOAD_UNSIGNED if w.funct3 & 4 else Op.LOAD
    return _Decoded(op, Kind.LOAD, bank + w.rd, w.rs1, immediate=w.immediate, size=size)


def _atomic(w: _Word) -> _Decoded:
    compares = w.rs3 == Atomic.CAS
    if w.rs3 not in list(Atomic) or w.funct3 not in ((2, 3) if compares else (2,)):
        return _ILLEGAL
    expected = w.rd if compares else 0
    return _Decoded(Op.ATOMIC, Kind.ATOMIC, w.rd, w.rs1, w.rs2, expected, w.rs3, 1 << w.funct3)


def _branch(w: _Word) -> _Decoded:
    if w.funct3 not in _BRANCHES:
        return _ILLEGAL
    offset = w.signed >> 31 << 12 | (w.rd & 1) << 11 | (w.funct7 & 63) << 5 | w.rd & 30
    return _Decoded(_BRANCHES[w.funct3], Kind.BRANCH, 0, w.rs1, w.rs2, immediate=offset)


def _jump(w: _Word) -> _Decoded:
    offset = w.signed >> 31 << 20 | w.bits & 0xFF000 | (w.rs2 & 1) << 11 | w.bits >> 20 & 0x7FE
    return _Decoded(Op.CALL if w.rd else Op.JUMP, Kind.JUMP, w.rd, immediate=offset)


def _jump_register(w: _Word) -> _Decoded:
    op = Op.CALL_INDIRECT if w.rd else Op.RETURN if w.rs1 == isa.RA else Op.JUMP_INDIRECT
    return _Decoded(op, Kind.JUMP, w.rd, w.rs1, immediate=w.immediate)


def _fused(w: _Word) -> _Decoded:
    if w.funct2:
        return _ILLEGAL
    op, operands = Op(Op.FMADD + (w.opcode >> 2 & 3)), (F + w.rd, F + w.rs1, F + w.rs2, F + w.rs3)
    return _Decoded(op, Kind.FLOAT_FMA, *operands, 0, 0, 2, w.funct3)


def _float(w: _Word) -> _Decoded:
    rd, rs1, rs2, kind, flops = F + w.rd, F + w.rs1, F + w.rs2, Kind.FLOAT_MOVE, 0
    match w.rs3, w.funct3, w.rs2:
        case 0 | 1 | 2 | 3, _, _:
            op, kind, flops = Op(Op.FADD + w.rs3), _ARITHMETIC[w.rs3], 1
        case 11, _, 0:
            op, kind, rs2, flops = Op.FSQRT, Kind.FLOAT_SQRT, 0, 1
        case 4, 0 | 1 | 2, _:
            op = Op(Op.FSGNJ + w.funct3)
        case 5, 0 | 1, _:
            op, kind = Op(Op.FMIN + w.funct3), Kind.FLOAT_MINMAX
        case 20, 0 | 1 | 2, _:
            op, rd = Op(Op.FLE - w.funct3), w.rd
        case 24, _, 0 | 1:
            op, kind, rd, rs2 = Op(Op.TO_INT + w.rs2), Kind.FLOAT_CONVERT, w.rd, 0
        case 26, _, 0 | 1:
            op, kind, rs1, rs2 = Op(Op.FROM_INT + w.rs2), Kind.FLOAT_CONVERT, w.rs1, 0
        case 28, 0 | 1, 0:
            op, rd, rs2 = Op.FCLASS if w.funct3 else Op.FMV, w.rd, 0
        case 30, 0, 0:
            op, rs1, rs2 = Op.FMV, w.rs1, 0
        case _:
            return _ILLEGAL
    if w.funct2:
        return _ILLEGAL
    return _Decoded(op, kind, rd, rs1, rs2, flops=flops, rounding=w.funct3)


def _system(w: _Word) -> _Decoded:
    if w.bits == _UNIMP:
        return _Decoded(Op.TRAP, Kind.JUMP)
    if w.funct3 == 0:  # ecall, ebreak and mret, which do nothing on Vortex
        return _Decoded(Op.NOP, Kind.BRANCH)
    number = w.bits >> 20
    kind = Kind.FLOAT_CSR if number <= Csr.FCSR else Kind.CSR
    source, constant = (0, w.rs1) if w.funct3 & 4 else (w.rs1, 0)
    return _Decoded(
        Op.CSR, kind, w.rd, source, immediate=constant << 12 | number, rounding=w.funct3
    )


def _warp(w: _Word) -> _Decoded:
    match w.funct3, w.funct2:
        case isa.BALLOT_FUNCT, _:
            return _Decoded(Op.BALLOT, Kind.SHUFFLE, w.rd, w.rs1)
        case isa.PRINT_FUNCT, _:
            return _Decoded(Op.PRINT, Kind.CSR, 0, w.rs1, w.rs2)
        case isa.BARRIER_FUNCT, 0:
            return _Decoded(Op.BARRIER, Kind.BARRIER)
        case isa.BARRIER_FUNCT, _:
            return _Decoded(Op.ASSERTION, Kind.JUMP, 0, w.rs1)
    if w.funct3 > max(isa.Shuffle):
        return _ILLEGAL
    return _Decoded(Op.SHUFFLE, Kind.SHUFFLE, w.rd, w.rs1, w.rs2, w.rs3, w.funct3)


def _vortex(w: _Word) -> _Decoded:
    old, control = w.opcode == isa.VORTEX_2022_OPCODE, Kind.WARP_CONTROL
    match w.funct7, w.funct3, old:
        case 0, 0, _:
            return _Decoded(Op.PRED_2022 if old and w.rs2 == 1 else Op.TMC, control, 0, w.rs1)
        case 0, 1, _:
            return _Decoded(Op.WSPAWN, Kind.SPAWN, 0, w.rs1, w.rs2)
        case 0, 2, False:
            return _Decoded(Op.SPLIT, control, w.rd, w.rs1, immediate=w.rs2 & 1)
        case 0, 2, True:
            return _Decoded(Op.SPLIT_2022, control, 0, w.rs1)
        case 0, 3, False:
            return _Decoded(Op.JOIN, control, 0, w.rs1)
        case 0, 3, True:
            return _Decoded(Op.JOIN_2022, control)
        case 0, 4, _:
            return _Decoded(Op.BAR, Kind.BARRIER, 0, w.rs1, w.rs2)
        case 0, 5, False:
            return _Decoded(Op.PRED, control, 0, w.rs1, w.rs2, immediate=w.rd & 1)
    return _ILLEGAL


_BY_OPCODE = {
    **dict.fromkeys([0x03, 0x07, 0x23, 0x27], _access),
    **dict.fromkeys([0x43, 0x47, 0x4B, 0x4F], _fused),
    0x0F: lambda _: _Decoded(Op.NOP, Kind.FENCE),
    0x13: _integer_immediate,
    _AUIPC: _upper,
    0x2F: _atomic,
    0x33: _integer,
    0x37: _upper,
    0x53: _float,
    0x63: _branch,
    0x67: _jump_register,
    0x6F: _jump,
    0x73: _system,
    isa.VORTEX_OPCODE: _vortex,
    isa.VORTEX_2022_OPCODE: _vortex,
    isa.WARP_OPCODE: _warp,
}
_NAMES = [field.name for field in fields(_Decoded)]


@lru_cache(maxsize=1 << 16)
def _decode(bits: int) -> tuple[int, ...]:
    decoder = _BY_OPCODE.get(bits & 0x7F)
    return tuple(attrgetter(*_NAMES)(decoder(_Word(bits)) if decoder else _ILLEGAL))


def decode(code: bytes, base: int) -> NDArray[np.void]:
    """The instructions of `code`, which lies at `base`, and an illegal one to end them.

    A branch or jump out of the code has that last one as its target.
    """
    words = np.append(np.frombuffer(code, "<u4", len(code) // 4), np.uint32(0))
    distinct, which = np.unique(words, return_inverse=True)
    columns = np.array([_decode(bits) for bits in distinct.tolist()])[which]
    table = np.zeros(len(words), INSTRUCTION)
    for name, column in zip(_NAMES, columns.T, strict=True):
        table[name] = column
    index = np.arange(len(words))
    table["address"] = base + 4 * index
    op, offset = table["op"], table["immediate"].astype(np.int64)
    relative = words & 0x7F == _AUIPC
    table["immediate"][relative] = (offset + table["address"])[relative].astype(np.int32)

    # auipc and jalr together are a call whose target is known.
    indirect = np.isin(op, (Op.CALL_INDIRECT, Op.JUMP_INDIRECT))
    far = indirect & np.roll(relative, 1) & (table["rs1"] == np.roll(table["rd"], 1))
    offset[far] += np.roll(offset, 1)[far] - 4
    op[far] -= Op.CALL_INDIRECT - Op.CALL
    target = index + offset // 4
    inside = (offset % 4 == 0) & (target >= 0) & (target < len(words))
    table["target"] = np.where(inside, target, len(words) - 1)
    table["meeting"] = isa.RETURNED
    table["steering"] = -1
    return table
