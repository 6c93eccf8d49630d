"""Micro-instructions for accesses to memory, and for what a warp's lanes do together."""

from collections.abc import Callable

import numpy as np

from dse.models.simt.instructions import Space
from dse.models.simt.ptx import matrices
from dse.models.simt.ptx.emitter import TYPES, Emitter, refuse
from dse.models.simt.ptx.encode_integer import rows
from dse.models.simt.ptx.micro import ZERO, Op, Row, Shuffle, Type, Update, Vote
from dse.models.simt.ptx.operations import WARP_WIDTH
from dse.models.simt.ptx.statements import BITS, Address, Operand, Statement

TILE_BYTES = 64  # an element's place in a tile is its lane times this, plus its byte
_SPACES = {"global": Space.GLOBAL, "shared": Space.SHARED, "local": Space.PRIVATE}
_SPACES |= {"const": Space.CONSTANT, "param": Space.PARAMETER}


def _vector(out: Emitter, operand: Operand, kind: str = "") -> list[int]:
    return [out.row(each, kind) for each in (operand if isinstance(operand, list) else [operand])]


def _address(s: Statement) -> Address:
    if not s.address or s.has("bulk", "mbarrier") or (s.opcode != "cp" and not s.form.types):
        raise refuse(s)
    return s.address


def _named(s: Statement, kinds: type[Update | Shuffle | Vote]) -> int:
    return next(int(each) for each in kinds if s.has(each.name.lower()))


def _transfer(out: Emitter, s: Statement) -> None:
    where, stores = out.address(_address(s)), s.opcode == "st"
    data = _vector(out, s.operands[stores], s.type)
    kind, size = TYPES[f"b{BITS[s.type]}" if "f" in s.type else s.type], BITS[s.type] // 8
    vector = {"first": out.listed(data), "length": len(data), "size": size * len(data)}
    out.emit(Op.STORE if stores else Op.LOAD, type=kind, **vector, **where)


def _atomic(out: Emitter, s: Statement) -> None:
    where, operands = out.address(_address(s)), list(s.operands)
    if s.has("v2", "v4", "v8"):
        raise refuse(s)
    d = out.row(operands.pop(0)) if s.opcode == "atom" else Row.NOWHERE
    b, c = (out.row(each, s.type) for each in [*operands, 0][1:3])
    fields = {"type": TYPES[s.type], "size": BITS[s.type] // 8, "length": 1 + ("x2" in s.type)}
    out.emit(
        Op.ATOMIC, d, b=b, c=c if s.has("cas") else ZERO, mode=_named(s, Update), **fields, **where
    )


def _copy(out: Emitter, s: Statement) -> None:
    if not s.has("async") or s.has("bulk", "mbarrier"):
        raise refuse(s)
    if not s.address:
        out.emit(Op.NOP)
        return
    to, source, size, *rest = s.operands
    if not (isinstance(to, Address) and isinstance(source, Address) and isinstance(size, int)):
        raise refuse(s)
    given = rest[0] if rest and out.bits.get(str(rest[0])) != 64 else size
    length = out.row(given)
    if out.bits.get(str(given)) == 1:  # a predicate that says to read nothing
        length = out.work(Op.SELECT, ZERO, out.constant(size), length)
    where = out.address(to)
    b = out.work(Op.ADD, where["a"], out.constant(where["offset"]))
    out.emit(Op.COPY, b=b, c=length, size=size, **out.address(source))


def _move_tile(out: Emitter, s: Statement) -> None:
    """ldmatrix and stmatrix: eight lanes give the rows of each 8 x 8 matrix."""
    stores = s.opcode == "stmatrix"
    data = _vector(out, s.operands[stores])
    if not s.has("m8n8"):
        raise refuse(s)
    lane, element = np.indices((WARP_WIDTH, 2 * len(data)))
    row, column = lane // 4, 2 * (lane % 4) + element % 2
    row, column = (column, row) if s.has("trans") else (row, column)
    places = (8 * (element // 2) + row) * TILE_BYTES + 2 * column
    tile = {
        "first": out.listed([*data, *places.flat]),
        "length": len(data),
        "target": 8 * len(data),
    }
    op = Op.STORE_TILE if stores else Op.LOAD_TILE
    out.emit(op, type=Type.U16, size=16, **tile, **out.address(_address(s)))


def _move_fragment(out: Emitter, s: Statement) -> None:
    """wmma's loads and stores: each lane moves a 32nd of the matrix, as it lies in memory."""
    stores, matrix, size = s.has("store"), s.form.modifiers[1], BITS[s.type] // 8
    data, (height, width) = _vector(out, s.operands[stores]), matrices.extent(s, matrix)
    row, column = np.divmod(matrices.fragment(s, matrix, s.type, len(data)).places, width)
    order, length = (
        (column * height + row, height) if s.has("col") else (row * width + column, width)
    )
    share = height * width // WARP_WIDTH
    major, minor = np.divmod(np.arange(WARP_WIDTH) * share, length)
    stride, where = out.row([*s.operands, length][2]), out.address(_address(s))
    start = out.work(Op.ADD, where["a"], out.constant(tuple((minor * size).tolist())))
    lines = out.constant(tuple((major * size).tolist()))
    where["a"] = out.work(Op.MAD_WIDE, lines, stride, start, type=Type.U32)
    places = order // share * TILE_BYTES + order % share * size
    tile = {"first": out.listed([*data, *places.flat]), "length": len(data), "target": WARP_WIDTH}
    op = Op.STORE_TILE if stores else Op.LOAD_TILE
    out.emit(op, type=TYPES[f"b{8 * size}"], size=share * size, **tile, **where)


def _product(out: Emitter, s: Statement) -> None:
    if s.has("load", "store"):
        _move_fragment(out, s)
        return
    table = [*matrices.shape(s)]
    d, *sources = zip("dabc", matrices.types(s), s.operands, strict=False)
    for matrix, kind, operand in (*sources, d):
        data = _vector(out, operand, kind)
        places = matrices.fragment(s, matrix, kind, len(data)).places
        table += [TYPES[kind], len(data), *data, *places.flat]
    out.emit(Op.PRODUCT, first=out.listed(table))


def _shuffle(out: Emitter, s: Statement) -> None:
    d, found = [*_vector(out, s.operands[0]), Row.NOWHERE][:2]
    out.emit(Op.SHUFFLE, d, *map(out.row, s.operands[1:4]), found, mode=_named(s, Shuffle))


def _members(out: Emitter, s: Statement) -> list[int]:
    """The operand, and the mask of the lanes that take part."""
    return [out.row(each) for each in [*s.operands, -1][1:3]]


def _vote(out: Emitter, s: Statement) -> None:
    d = out.row(s.operands[0])
    if s.opcode == "activemask":
        out.emit(Op.VOTE, d, out.constant(-1), out.constant(-1), mode=Vote.BALLOT)
    else:
        out.emit(Op.VOTE, d, *_members(out, s), mode=_named(s, Vote))


def _match(out: Emitter, s: Statement) -> None:
    d, agreed = [*_vector(out, s.operands[0]), Row.NOWHERE][:2]
    out.emit(Op.MATCH, d, *_members(out, s), e=agreed, type=TYPES[s.type], mode=_named(s, Vote))


def _reduce(out: Emitter, s: Statement) -> None:
    out.emit(Op.REDUCE, *rows(out, s), type=TYPES[s.type], mode=_named(s, Update))


def _barrier(out: Emitter, s: Statement) -> None:
    given = rows(out, s)
    if s.has("cluster"):
        raise refuse(s)
    if s.has("warp"):
        out.emit(Op.WARP_BARRIER, a=given[0])
    elif s.has("red"):
        d, name, *threads, condition = given
        mode = Vote.POPC if s.has("popc") else Vote.ALL if s.has("and") else Vote.ANY
        out.emit(Op.BARRIER, d, name, [*threads, ZERO][0], condition, mode=mode)
    else:
        out.emit(Op.BARRIER, 0, *given, mode=Vote.ARRIVE if s.has("arrive") else Vote.WAIT)


def _is_space(out: Emitter, s: Statement) -> None:
    out.emit(Op.IS_SPACE, *rows(out, s), mode=_SPACES[s.form.space])


def _nothing(out: Emitter, _: Statement) -> None:
    out.emit(Op.NOP)


ENCODERS: dict[str, Callable[[Emitter, Statement], None]] = {
    **dict.fromkeys(("ld", "ldu", "st"), _transfer),
    **dict.fromkeys(("atom", "red"), _atomic),
    **dict.fromkeys(("ldmatrix", "stmatrix"), _move_tile),
    **dict.fromkeys(("mma", "wmma"), _product),
    **dict.fromkeys(("vote", "activemask"), _vote),
    **dict.fromkeys(("bar", "barrier"), _barrier),
    **dict.fromkeys(("membar", "fence", "prefetch", "prefetchu", "nanosleep"), _nothing),
    **dict.fromkeys(("pmevent", "griddepcontrol"), _nothing),
    "cp": _copy,
    "shfl": _shuffle,
    "match": _match,
    "redux": _reduce,
    "isspacep": _is_space,
}
