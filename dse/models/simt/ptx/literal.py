"""The cost of PTX where each instruction is issued as it stands, as in GPGPU-Sim."""

from dse.models.simt.ptx import library, matrices
from dse.models.simt.ptx.operations import Operation
from dse.models.simt.ptx.statements import FLOATS, JUMPS, Function, Routine, Statement, chain

_ADD = Operation.INT_ADD, Operation.FLOAT_ADD, Operation.DOUBLE_ADD
_MINMAX = Operation.INT_MINMAX, Operation.FLOAT_MINMAX, Operation.DOUBLE_MINMAX
_MULTIPLY = Operation.INT_MUL, Operation.FLOAT_MUL, Operation.DOUBLE_MUL
_FUSED = Operation.INT_MAD, Operation.FLOAT_FMA, Operation.DOUBLE_FMA
# For integers, singles and doubles.
_BY_TYPE = {
    **dict.fromkeys(("add", "addc", "sub", "subc"), _ADD),
    **dict.fromkeys(("min", "max"), _MINMAX),
    **dict.fromkeys(("mul", "mul24"), _MULTIPLY),
    **dict.fromkeys(("mad", "madc", "mad24", "fma", "dp2a", "dp4a"), _FUSED),
    "div": (Operation.INT_DIV, Operation.FLOAT_DIV, Operation.DOUBLE_DIV),
}
SPECIALS = ("rcp", "sqrt", "rsqrt", "sin", "cos", "ex2", "lg2", "tanh")
_OTHERS = {
    **dict.fromkeys(SPECIALS, Operation.SPECIAL),
    **dict.fromkeys((*JUMPS, "call"), Operation.BRANCH),
    **dict.fromkeys(("ld", "ldu", "ldmatrix"), Operation.LOAD),
    **dict.fromkeys(("st", "stmatrix"), Operation.STORE),
    **dict.fromkeys(("atom", "red"), Operation.ATOMIC),
    **dict.fromkeys(("membar", "fence"), Operation.FENCE),
    "mov": Operation.MOVE,
    "rem": Operation.INT_REM,
    "shfl": Operation.SHUFFLE,
}


def passes_argument(statement: Statement, function: Function) -> bool:
    """Whether it moves an argument or a result of a call, which a GPU keeps in registers."""
    if statement.form.space != "param" or statement.opcode not in ("ld", "st"):
        return False
    return not function.is_kernel or next(statement.symbols, "") in function.frame


def operation(statement: Statement) -> Operation:
    """The executor tells a load or a store's space by its address."""
    opcode, kind = statement.opcode, statement.type
    if opcode in _BY_TYPE and kind in FLOATS and "16" in kind:
        return Operation.HALF
    if opcode in _BY_TYPE:
        return _BY_TYPE[opcode][(kind in FLOATS) + (kind == "f64")]
    if opcode == "cp":
        return Operation.LOAD if statement.address else Operation.MOVE
    if opcode == "wmma":
        return Operation.LOAD if statement.has("load") else Operation.STORE
    return _OTHERS.get(opcode, Operation.SIMPLE)


def routine(statement: Statement, function: Function) -> Routine:
    opcode = statement.opcode
    if opcode in ("label", "pragma") or (
        opcode in ("bar", "barrier") and not statement.has("warp")
    ):
        return ()  # the executor records a barrier once all of a warp's lanes have come
    if opcode == "math":
        return library.routine(statement)
    if opcode == "mma" or statement.has("mma"):
        return chain(*[Operation.TENSOR] * matrices.tensor_operations(statement))
    return chain(Operation.MOVE if passes_argument(statement, function) else operation(statement))
