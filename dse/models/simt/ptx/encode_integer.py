"""Micro-instructions for PTX's moves, logic and integer arithmetic."""

from collections.abc import Callable

from dse.models.simt.ptx.emitter import TYPES, Emitter, refuse
from dse.models.simt.ptx.micro import EQUAL, GREATER, LESS, ZERO, Op, Type
from dse.models.simt.ptx.statements import BITS, CARRY, Statement

_DIRECT = {
    "and": Op.AND,
    "or": Op.OR,
    "xor": Op.XOR,
    "shl": Op.SHL,
    "shr": Op.SHR,
    "min": Op.MIN,
    "max": Op.MAX,
    "div": Op.DIV,
    "rem": Op.REM,
    "selp": Op.SELECT,
    "popc": Op.POPC,
    "clz": Op.CLZ,
    "brev": Op.BREV,
    "bfe": Op.BFE,
    "bfi": Op.BFI,
    "lop3": Op.LOP3,
    "cvta": Op.MOV,  # all spaces share one range of addresses
}
# prmt's fixed modes, as its selectors for each value of c.
_PERMUTATIONS = {
    "f4e": 0x6543_5432_4321_3210,
    "b4e": 0x0123_7012_6701_5670,
    "rc8": 0x3333_2222_1111_0000,
    "ecl": 0x3333_3222_3211_3210,
    "ecr": 0x3210_2210_1110_0000,
    "rc16": 0x3232_1010_3232_1010,
}


def rows(out: Emitter, statement: Statement) -> list[int]:
    """Its result's and its operands'."""
    kind = statement.form.types[-1] if statement.form.types else ""
    return [out.row(each, kind) for each in statement.operands]


def _direct(out: Emitter, s: Statement) -> None:
    if s.has("relu") or s.type not in TYPES:
        raise refuse(s)
    out.emit(_DIRECT[s.opcode], *rows(out, s), type=TYPES[s.type])


def _move(out: Emitter, s: Statement) -> None:
    result, source = s.operands
    if isinstance(result, list):
        whole, width = out.work(Op.MOV, out.row(source)), BITS[s.type] // len(result)
        for number, part in enumerate(result):
            out.emit(Op.SHR, out.row(part), whole, out.constant(number * width))
    elif isinstance(source, list):
        whole, width = out.work(Op.MOV, ZERO), BITS[s.type] // len(source)
        for number, part in enumerate(source):
            place = out.constant(number * width), out.constant(width)
            out.emit(Op.BFI, whole, out.row(part), whole, *place)
        out.emit(Op.MOV, out.row(result), whole)
    else:
        out.emit(Op.MOV, *rows(out, s))


def _saturated(out: Emitter, d: int, exact: int) -> None:
    out.emit(Op.MIN, exact, exact, out.constant(2**31 - 1), type=Type.S64)
    out.emit(Op.MAX, d, exact, out.constant(-(2**31)), type=Type.S64)


def _sum(out: Emitter, s: Statement, op: Op, d: int, a: int, b: int) -> None:
    """With a carry in and out, or saturation, if the statement asks for them."""
    if s.has("sat"):
        a, b = (out.work(Op.EXTEND, each, source=Type.S32) for each in (a, b))
        _saturated(out, d, out.work(op, a, b))
    elif CARRY in s.reads + s.writes:
        below = {"type": TYPES[s.type] & ~1, "mode": LESS}
        carry, first = out.rows[CARRY] if CARRY in s.reads else ZERO, out.work(op, a, b)
        second = out.work(op, first, carry)
        pairs = ((first, a), (second, first)) if op == Op.ADD else ((a, b), (first, carry))
        if CARRY in s.writes:
            out.emit(Op.OR, out.rows[CARRY], *(out.work(Op.COMPARE, *p, **below) for p in pairs))
        out.emit(Op.MOV, d, second)
    else:
        out.emit(op, d, a, b)


def _add(out: Emitter, s: Statement) -> None:
    _sum(out, s, Op.ADD if s.opcode.startswith("add") else Op.SUB, *rows(out, s))


def _multiply(out: Emitter, s: Statement) -> None:
    d, a, b, c = [*rows(out, s), ZERO][:4]
    kind, shift = TYPES[s.type], BITS[s.type]
    if s.opcode.endswith("24"):
        field = ZERO, out.constant(24)
        a, b, shift = *(out.work(Op.BFE, each, *field, type=kind) for each in (a, b)), 16
    if not s.has("hi", "cc") and s.opcode != "madc":
        out.emit(Op.MAD_WIDE if s.has("wide") else Op.MAD, d, a, b, c, type=kind)
        return
    if not s.has("hi"):
        product = out.work(Op.MAD, a, b)
    elif shift == 64:
        product = out.work(Op.MUL_HIGH, a, b, type=kind)
    else:
        product = out.work(Op.MAD_WIDE, a, b, type=kind)
        out.emit(Op.SHR, product, product, out.constant(shift))
    _sum(out, s, Op.ADD, d, product, c)


def _unary(out: Emitter, s: Statement) -> None:
    (d, a), kind = rows(out, s), TYPES[s.type]
    if s.opcode == "not":
        out.emit(Op.XOR, d, a, out.constant(-1))
    elif s.opcode == "cnot":
        out.emit(Op.COMPARE, d, a, type=kind, mode=EQUAL)
    elif s.opcode == "neg":
        out.emit(Op.SUB, d, ZERO, a)
    else:
        out.emit(Op.MAX, d, a, out.work(Op.SUB, ZERO, a), type=kind)


def _difference(out: Emitter, s: Statement) -> None:
    d, a, b, c = rows(out, s)
    larger, smaller = (out.work(op, a, b, type=TYPES[s.type]) for op in (Op.MAX, Op.MIN))
    out.emit(Op.ADD, d, out.work(Op.SUB, larger, smaller), c)


def _find(out: Emitter, s: Statement) -> None:
    (d, a), kind, last = rows(out, s), TYPES[s.type], out.constant(BITS[s.type] - 1)
    if kind & 1:
        a = out.work(Op.XOR, a, out.work(Op.SHR, a, last, type=kind))
    zeros = out.work(Op.CLZ, a, type=kind)
    if s.has("shiftamt"):
        none = out.work(Op.COMPARE, zeros, last, mode=GREATER)
        out.emit(Op.SELECT, d, out.constant(-1), zeros, none)
    else:
        out.emit(Op.SUB, d, last, zeros)


def _permute(out: Emitter, s: Statement) -> None:
    d, a, b, c = rows(out, s)
    if mode := next((name for name in _PERMUTATIONS if s.has(name)), None):
        shift = out.work(Op.SHL, out.work(Op.AND, c, out.constant(3)), out.constant(4))
        c = out.work(Op.SHR, out.constant(_PERMUTATIONS[mode]), shift)
    out.emit(Op.PRMT, d, a, b, c)


def _funnel(out: Emitter, s: Statement) -> None:
    d, a, b, c = rows(out, s)
    op, limit = (Op.MIN, 32) if s.has("clamp") else (Op.AND, 31)
    shift = out.work(op, c, out.constant(limit), type=Type.U32)
    out.emit(Op.FUNNEL, d, a, b, shift, mode=s.has("l"))


def _dot(out: Emitter, s: Statement) -> None:
    (d, a, b, c), (first, second) = rows(out, s), (TYPES[name] for name in s.form.types)
    if s.has("hi"):
        b = out.work(Op.SHR, b, out.constant(16))
    out.emit(Op.DOT, d, a, b, c, type=first, source=second, length=int(s.opcode[2]))


ENCODERS: dict[str, Callable[[Emitter, Statement], None]] = {
    **dict.fromkeys(_DIRECT, _direct),
    **dict.fromkeys(("add", "addc", "sub", "subc"), _add),
    **dict.fromkeys(("mul", "mad", "madc", "mul24", "mad24"), _multiply),
    **dict.fromkeys(("not", "cnot", "neg", "abs"), _unary),
    **dict.fromkeys(("dp2a", "dp4a"), _dot),
    "mov": _move,
    "sad": _difference,
    "bfind": _find,
    "prmt": _permute,
    "shf": _funnel,
}
