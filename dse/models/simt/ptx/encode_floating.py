"""Micro-instructions for PTX's floating-point arithmetic, comparisons and conversions."""

from collections.abc import Callable, Sequence
from typing import Any

from dse.models.simt.isa import Rounding
from dse.models.simt.ptx import library
from dse.models.simt.ptx.emitter import TYPES, Emitter, refuse
from dse.models.simt.ptx.encode_integer import rows
from dse.models.simt.ptx.micro import EQUAL, GREATER, LESS, UNORDERED, ZERO, Op, Type
from dse.models.simt.ptx.special import Special
from dse.models.simt.ptx.statements import BITS, FLOATS, Statement

_ARITHMETIC = {
    "add": Op.FADD,
    "sub": Op.FSUB,
    "mul": Op.FMUL,
    "fma": Op.FMA,
    "mad": Op.FMA,
    "div": Op.FDIV,
    "rcp": Op.FDIV,
    "sqrt": Op.FSQRT,
    "min": Op.FMIN,
    "max": Op.FMAX,
}
_SPECIALS = {"rsqrt": "RSQRT", "sin": "SIN", "cos": "COS", "ex2": "EXP2", "lg2": "LOG2"}
_ROUNDINGS = {"rz": Rounding.TO_ZERO, "rm": Rounding.DOWN, "rp": Rounding.UP, "rna": Rounding.AWAY}
_ORDERED = {"lt": LESS, "eq": EQUAL, "gt": GREATER, "ne": LESS | GREATER}
_ORDERED |= {"le": LESS | EQUAL, "ge": GREATER | EQUAL}
_UNSIGNED = {"lo": LESS, "ls": LESS | EQUAL, "hi": GREATER, "hs": GREATER | EQUAL}
_RELATIONS = _ORDERED | _UNSIGNED | {f"{name}u": r | UNORDERED for name, r in _ORDERED.items()}
_RELATIONS |= {"num": LESS | EQUAL | GREATER, "nan": UNORDERED}
_ONE = {Type.F16: 0x3C00, Type.BF16: 0x3F80, Type.F32: 0x3F80_0000, Type.F64: 0x3FF << 52}
_COMBINATIONS = {"and": Op.AND, "or": Op.OR, "xor": Op.XOR}


def _fields(s: Statement, kind: str) -> dict[str, Any]:
    named = (_ROUNDINGS.get(each.removesuffix("i")) for each in s.form.modifiers)
    mode, saturate = next(filter(None, named), Rounding.NEAREST), s.has("sat")
    plain = TYPES[kind] >= Type.F32 and not mode and not saturate
    flush = s.has("ftz") and kind != "f64"
    return {"type": TYPES[kind], "mode": mode, "plain": plain, "flush": flush, "saturate": saturate}


def _halves(out: Emitter, sources: Sequence[int]) -> tuple[Sequence[int], Sequence[int]]:
    return sources, [out.work(Op.SHR, each, out.constant(16)) for each in sources]


def _pack(out: Emitter, d: int, low: int, high: int) -> None:
    out.emit(Op.BFI, d, high, low, out.constant(16), out.constant(16), type=Type.U32)


def _rectified(out: Emitter, s: Statement, d: int) -> int:
    return out.emit(Op.FMAX, d, d, type=TYPES[s.type], mode=1) if s.has("relu") else d


def _arithmetic(out: Emitter, s: Statement) -> None:
    (d, *sources), fields = rows(out, s), _fields(s, s.type)
    op = _ARITHMETIC.get(s.opcode, Op.SPECIAL)
    if s.has("xorsign", "oob") or (op in (Op.FMIN, Op.FMAX) and len(sources) > 2):
        raise refuse(s)
    if op == Op.SPECIAL:
        name = _SPECIALS.get(s.opcode, "TANH")
        function = library.function_of(s) if s.opcode == "math" else Special[name]
        fields |= {"mode": function, "plain": False}
    elif s.has("NaN"):
        fields |= {"mode": 1, "plain": False}
    elif s.opcode == "rcp":
        sources = [out.constant(_ONE[fields["type"]]), *sources]
    if s.type.endswith("x2"):
        halves = (out.work(op, *each, **fields) for each in _halves(out, sources))
        _pack(out, d, *(_rectified(out, s, each) for each in halves))
    else:
        _rectified(out, s, out.emit(op, d, *sources, **fields))


def _sign(out: Emitter, s: Statement) -> None:
    d, a, *other = rows(out, s)
    sign = 0x8000_8000 if s.type.endswith("x2") else 1 << BITS[s.type] - 1
    if s.opcode == "neg":
        out.emit(Op.XOR, d, a, out.constant(sign))
    elif s.opcode == "abs":
        out.emit(Op.AND, d, a, out.constant(~sign))
    else:
        magnitude = out.work(Op.AND, other[0], out.constant(~sign))
        out.emit(Op.OR, d, out.work(Op.AND, a, out.constant(sign)), magnitude)


def _test(out: Emitter, s: Statement) -> None:
    (d, a), kind = rows(out, s), TYPES[f"u{BITS[s.type]}"]
    least = 1 << (52 if s.type == "f64" else 23)
    infinity = (1 << BITS[s.type] - 1) - least
    size = out.work(Op.AND, a, out.constant(infinity + least - 1))

    def compared(relation: int, bound: int) -> int:
        return out.work(Op.COMPARE, size, out.constant(bound), type=kind, mode=relation)

    relations = {"finite": LESS, "infinite": EQUAL, "number": LESS | EQUAL, "notanumber": GREATER}
    if s.form.modifiers[0] in relations:
        out.emit(Op.MOV, d, compared(relations[s.form.modifiers[0]], infinity))
        return
    subnormal = out.work(Op.AND, compared(GREATER, 0), compared(LESS, least))
    out.emit(Op.XOR, d, subnormal, compared(LESS, infinity) if s.has("normal") else ZERO)


def _compare(out: Emitter, s: Statement) -> None:
    """setp, which gives a predicate and perhaps its opposite, and set, which gives a number."""
    kind, relation = s.form.types[-1], s.form.modifiers[0]
    sources = [out.row(each, kind) for each in s.operands[1:]]
    op = Op.FCOMPARE if kind in FLOATS else Op.COMPARE
    fields = _fields(s, kind) | {"mode": _RELATIONS[relation]}
    fields["type"] &= ~1 if relation in _UNSIGNED else -1
    results = s.operands[0] if isinstance(s.operands[0], list) else [s.operands[0]]
    if s.opcode == "setp" and len(results) == 1 and len(sources) == 2:
        out.emit(op, out.row(results[0]), *sources, **fields)
        return
    is_packed = kind.endswith("x2")
    pairs = _halves(out, sources[:2]) if is_packed else [sources[:2]]
    tests = [out.work(op, *pair, **fields) for pair in pairs]
    if len(tests) < len(results):
        tests.append(out.work(Op.XOR, tests[0], out.constant(1)))
    for test in tests if len(sources) > 2 else ():
        out.emit(_COMBINATIONS[s.form.modifiers[1]], test, test, sources[2])
    if s.opcode == "set":
        true = out.constant(_ONE.get(TYPES[s.type], -1))
        tests = [out.emit(Op.SELECT, test, true, ZERO, test) for test in tests]
        if is_packed:
            _pack(out, tests[0], *tests)
    for result, test in zip(results, tests, strict=False):
        out.emit(Op.MOV, out.row(result), test)


def _select(out: Emitter, s: Statement) -> None:
    (d, a, b, c), kind = rows(out, s), s.form.types[-1]
    op = Op.FCOMPARE if kind in FLOATS else Op.COMPARE
    out.emit(Op.SELECT, d, a, b, out.work(op, c, **_fields(s, kind) | {"mode": GREATER | EQUAL}))


def _convert_integer(out: Emitter, s: Statement, d: int, a: int) -> None:
    to, source = (TYPES[name] for name in s.form.types)
    if s.has("sat"):
        top = (1 << BITS[s.type] - (to & 1)) - 1
        a, wide = out.work(Op.EXTEND, a, source=source), Type.U64 + (source & 1)
        if source & 1:
            out.emit(Op.MAX, a, a, out.constant(~top if to & 1 else 0), type=wide)
        if top < 2**63 or not source & 1:
            out.emit(Op.MIN, a, a, out.constant(top), type=wide)
    out.emit(Op.EXTEND, d, a, type=to, source=source)


def _convert(out: Emitter, s: Statement) -> None:
    if len(s.form.types) != 2 or s.has("pack", "satfinite"):
        raise refuse(s)
    (d, *sources), (to, source) = rows(out, s), s.form.types
    if to not in FLOATS and source not in FLOATS:
        _convert_integer(out, s, d, sources[0])
        return
    fields = _fields(s, to) | {"source": TYPES[source]}
    is_whole = to == source and s.has("rni", "rzi", "rmi", "rpi")
    if to not in FLOATS:
        fields["plain"] = fields["mode"] == Rounding.TO_ZERO and BITS[to] == 32
    fields["plain"] &= source in ("f32", "f64", "s32", "u32", "u16", "u8") and not is_whole
    fields["length"] = is_whole
    if to.endswith("x2"):
        high, low = (_rectified(out, s, out.work(Op.CONVERT, a, **fields)) for a in sources)
        _pack(out, d, low, high)
    else:
        _rectified(out, s, out.emit(Op.CONVERT, d, sources[0], **fields))


# Those of the first kind serve only where the type is a float.
FOR_FLOATS: dict[str, Callable[[Emitter, Statement], None]] = {
    **dict.fromkeys((*_ARITHMETIC, *_SPECIALS, "tanh", "math"), _arithmetic),
    **dict.fromkeys(("neg", "abs", "copysign"), _sign),
    "testp": _test,
}
ENCODERS = {"setp": _compare, "set": _compare, "slct": _select, "cvt": _convert}
