"""A warp's 32 lanes as one LLVM vector, which Numba has no type for.

`Lanes` are 64-bit integers, and `Singles` and `Doubles` are floats. They take Python's operators.
A comparison gives a mask, with a bit for each lane. A shift by 64 or more is undefined.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from dse.models.simt.ptx.operations import WARP_WIDTH

Lanes = Any
_I1, _I32, _I64 = (ir.IntType(bits) for bits in (1, 32, 64))
_ELEMENTS = {"i64": _I64, "f32": ir.FloatType(), "f64": ir.DoubleType()}


def _of(element: Any) -> Any:
    return ir.VectorType(element, WARP_WIDTH)


class _Vector(types.Type):  # type: ignore[misc]
    def __init__(self, element: str) -> None:
        self.element = element
        super().__init__(f"v{WARP_WIDTH}{element}")


@register_model(_Vector)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, _of(_ELEMENTS[kind.element]))


_LANES, _SINGLES, _DOUBLES = map(_Vector, _ELEMENTS)


def _flags(builder: Any, mask: Any) -> Any:
    return builder.bitcast(builder.trunc(mask, _I32), _of(_I1))


def _mask(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, _I32), _I64)


def _splat(builder: Any, value: Any) -> Any:
    one = builder.insert_element(ir.Constant(_of(value.type), None), value, _I32(0))
    return builder.shuffle_vector(one, one, ir.Constant(_of(_I32), None))


def _call(builder: Any, name: str, result: Any, *operands: Any) -> Any:
    shape = ir.FunctionType(result, [each.type for each in operands])
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), operands)


def _define(function: Any, for_integers: str | None, for_floats: str | None) -> None:
    compares = for_integers in ("<", "==")

    def result(x: Any, y: Any) -> Any:
        if isinstance(x, _Vector) and x == y:
            return types.int64 if compares else x
        return None

    def generate(_context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        is_integer = signature.args[0] == _LANES
        name = for_integers if is_integer else for_floats
        if compares:
            compare = builder.icmp_signed if is_integer else builder.fcmp_ordered
            return _mask(builder, compare(name, *operands))
        return getattr(builder, str(name))(*operands)

    type_callable(function)(lambda _context: result)
    lower_builtin(function, _Vector, _Vector)(generate)


for _each in (
    (operator.add, "add", "fadd"),
    (operator.sub, "sub", "fsub"),
    (operator.mul, "mul", "fmul"),
    (operator.truediv, None, "fdiv"),
    (operator.and_, "and_", None),
    (operator.or_, "or_", None),
    (operator.xor, "xor", None),
    (operator.lshift, "shl", None),
    (operator.rshift, "ashr", None),
    (operator.lt, "<", "<"),
    (operator.eq, "==", "=="),
):
    _define(*_each)


def _lowered(result: Any, arguments: tuple[Any, ...], emit: Callable[..., Any]) -> Any:
    """What an intrinsic gives. `emit` gets integers as 64 bits, and an array as its data."""
    kinds = [types.int64 if isinstance(each, types.Integer) else each for each in arguments]

    def generate(context: Any, builder: Any, _signature: Any, operands: Any) -> Any:
        values = (
            context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(kinds, operands, strict=True)
        )
        return emit(builder, *values)

    return result(*kinds), generate


def _row(builder: Any, data: Any, row: Any) -> Any:
    first = builder.gep(data, [builder.mul(row, _I64(WARP_WIDTH))])
    return builder.bitcast(first, _of(_I64).as_pointer())


def _load(_context: Any, rows: Any, row: Any) -> Any:
    return _lowered(_LANES, (rows, row), lambda b, *place: b.load(_row(b, *place), align=8))


def _store(_context: Any, rows: Any, row: Any, value: Any, mask: Any) -> Any:
    def emit(builder: Any, data: Any, number: Any, new: Any, bits: Any) -> None:
        pointer = _row(builder, data, number)
        old = builder.load(pointer, align=8)
        builder.store(builder.select(_flags(builder, bits), new, old), pointer, align=8)

    return _lowered(types.void, (rows, row, value, mask), emit)


def _every(_context: Any, value: Any) -> Any:
    return _lowered(_LANES, (value,), _splat)


def _select(_context: Any, mask: Any, x: Any, y: Any) -> Any:
    return _lowered(x, (mask, x, y), lambda b, bits, *values: b.select(_flags(b, bits), *values))


def _odd(_context: Any, x: Any) -> Any:
    return _lowered(types.int64, (x,), lambda b, value: _mask(b, b.trunc(value, _of(_I1))))


def _logical(_context: Any, x: Any, y: Any) -> Any:
    return _lowered(_LANES, (x, y), lambda b, *values: b.lshr(*values))


def _singles(_context: Any, x: Any) -> Any:
    kind = _of(ir.FloatType())
    return _lowered(_SINGLES, (x,), lambda b, value: b.bitcast(b.trunc(value, _of(_I32)), kind))


def _doubles(_context: Any, x: Any) -> Any:
    return _lowered(_DOUBLES, (x,), lambda b, value: b.bitcast(value, _of(ir.DoubleType())))


def _bits(_context: Any, x: Any) -> Any:
    if x == _DOUBLES:
        return _lowered(_LANES, (x,), lambda b, value: b.bitcast(value, _of(_I64)))
    return _lowered(_LANES, (x,), lambda b, value: b.zext(b.bitcast(value, _of(_I32)), _of(_I64)))


def _fused(_context: Any, x: Any, y: Any, z: Any) -> Any:
    return _lowered(x, (x, y, z), lambda b, *v: _call(b, f"llvm.fma.{x.name}", v[0].type, *v))


def _root(_context: Any, x: Any) -> Any:
    return _lowered(x, (x,), lambda b, v: _call(b, f"llvm.sqrt.{x.name}", v.type, v))


def _to_double(_context: Any, x: Any) -> Any:
    name, kind = "sitofp" if x == _LANES else "fpext", _of(ir.DoubleType())
    return _lowered(_DOUBLES, (x,), lambda b, value: getattr(b, name)(value, kind))


def _to_single(_context: Any, x: Any) -> Any:
    return _lowered(_SINGLES, (x,), lambda b, value: b.fptrunc(value, _of(ir.FloatType())))


def _to_integer(_context: Any, x: Any) -> Any:
    return _lowered(_LANES, (x,), lambda b, value: b.fptosi(value, _of(_I64)))


load: Any = intrinsic(_load)  # (rows, row), from a flat array of int64
store: Any = intrinsic(_store)  # (rows, row, value, mask)
every: Any = intrinsic(_every)  # one integer in all lanes
select: Any = intrinsic(_select)  # (mask, where it is set, elsewhere)
odd: Any = intrinsic(_odd)  # the mask of the lanes whose lowest bit is set
shift_down: Any = intrinsic(_logical)  # with zeros, where >> brings in the sign
singles: Any = intrinsic(_singles)  # the floats that these bits are
doubles: Any = intrinsic(_doubles)
bits_of: Any = intrinsic(_bits)
fused: Any = intrinsic(_fused)
root: Any = intrinsic(_root)
to_double: Any = intrinsic(_to_double)  # the same numbers, from Lanes or Singles
to_single: Any = intrinsic(_to_single)
to_integer: Any = intrinsic(_to_integer)  # towards zero; they must fit
