"""What NVIDIA's math library costs, for code that clang compiled without it.

Each of its functions is then one instruction of our own, such as `math.exp.f32`.
"""

from dse.models.simt.ptx.operations import Operation
from dse.models.simt.ptx.special import Special
from dse.models.simt.ptx.statements import Link, Routine, Statement, Unsupported, chain

# Along the path for ordinary arguments in NVRTC 11.7's PTX, roughly: the simple instructions,
# and the chain of multiply-adds, for floats and then for doubles.
_ROUTINES = {
    Special.EXP: (11, 6, 25, 15),
    Special.EXP2: (0, 0, 25, 16),
    Special.EXP10: (11, 6, 27, 17),
    Special.EXPM1: (21, 14, 35, 20),
    Special.LOG: (22, 14, 40, 28),
    Special.LOG2: (23, 16, 40, 30),
    Special.LOG10: (22, 15, 40, 30),
    Special.LOG1P: (22, 15, 40, 28),
    Special.SIN: (20, 11, 30, 14),
    Special.COS: (21, 11, 31, 14),
    Special.TAN: (18, 13, 30, 22),
    Special.ASIN: (19, 10, 25, 20),
    Special.ACOS: (14, 12, 28, 22),
    Special.ATAN: (19, 10, 35, 25),
    Special.SINH: (22, 8, 35, 20),
    Special.COSH: (20, 7, 33, 20),
    Special.TANH: (12, 5, 28, 18),
    Special.CBRT: (9, 5, 35, 12),
    Special.ERF: (19, 9, 53, 42),
    Special.ERFC: (38, 34, 70, 63),
    Special.POW: (70, 52, 110, 78),
    Special.ATAN2: (30, 12, 50, 24),
    Special.HYPOT: (19, 5, 30, 11),
    Special.FMOD: (25, 6, 35, 3),
}
_OTHERS = (25, 15, 45, 30)
_CONVERSIONS = {*map(Special, range(Special.EXP)), Special.LOGB, Special.NEXTAFTER, Special.SCALB}


def function_of(statement: Statement) -> Special:
    name = statement.form.modifiers[0].upper()
    if name not in Special.__members__:
        raise Unsupported(f"the instruction {statement.name} is not modelled", statement.place)
    return Special[name]


def routine(statement: Statement) -> Routine:
    function, double = function_of(statement), statement.type == "f64"
    if function in _CONVERSIONS:
        return chain(Operation.CONVERT)
    if function == Special.RSQRT:
        return chain(Operation.SPECIAL)
    simple, length = _ROUTINES.get(function, _OTHERS)[2 * double :][:2]
    multiply_add = Operation.DOUBLE_FMA if double else Operation.FLOAT_FMA
    # Most of the simple ones load a coefficient, and wait for nothing.
    coefficients = [(Operation.MOVE, Link.NOTHING)] * simple
    return coefficients + chain(*[multiply_add] * length, Operation.SPECIAL)
