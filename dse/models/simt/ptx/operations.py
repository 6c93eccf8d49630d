"""The operations that a warp issues, which the executor records and the timing model replays."""

from enum import IntEnum, auto


class Operation(IntEnum):
    """Those before BARRIER are arithmetic, with a latency and an issue interval each."""

    SIMPLE = 0  # logic, shift, compare, select
    INT_ADD = auto()
    INT_MINMAX = auto()
    INT_MUL = auto()
    INT_MAD = auto()
    INT_REM = auto()
    FLOAT_ADD = auto()
    FLOAT_MINMAX = auto()
    FLOAT_MUL = auto()
    FLOAT_FMA = auto()
    SHUFFLE = auto()
    HALF = auto()  # on a pair of 16-bit floats
    MOVE = auto()
    BRANCH = auto()

    INT_DIV = auto()  # from here on they take the special-function unit, or one of their own
    FLOAT_DIV = auto()
    DOUBLE_ADD = auto()
    DOUBLE_MINMAX = auto()
    DOUBLE_MUL = auto()
    DOUBLE_FMA = auto()
    DOUBLE_DIV = auto()
    SPECIAL = auto()
    CONVERT = auto()
    TENSOR = auto()  # TENSOR_PRODUCTS multiply-adds of 16-bit floats

    BARRIER = auto()
    ARRIVE = auto()  # at a barrier, without waiting
    FENCE = auto()
    END = auto()  # follows a warp's last instruction

    SHARED_LOAD = auto()  # from here on they take the memory pipe
    SHARED_STORE = auto()
    CONSTANT_LOAD = auto()
    LOAD = auto()
    STORE = auto()
    ATOMIC = auto()

    FORWARD = auto()  # never issued: a copy that hands on its source's producer


ARITHMETIC = [operation.name.lower() for operation in Operation if operation < Operation.BARRIER]

WARP_WIDTH = 32
TENSOR_PRODUCTS = 16 * 8 * 8
FLOPS = {  # for each lane
    **dict.fromkeys((Operation.FLOAT_ADD, Operation.FLOAT_MUL, Operation.FLOAT_DIV), 1),
    **dict.fromkeys((Operation.DOUBLE_ADD, Operation.DOUBLE_MUL, Operation.DOUBLE_DIV), 1),
    **dict.fromkeys((Operation.FLOAT_FMA, Operation.DOUBLE_FMA, Operation.HALF), 2),
    Operation.TENSOR: 2 * TENSOR_PRODUCTS // WARP_WIDTH,
}
BARRIERS = 16  # of a block
LINE = 128  # bytes: an L2 line, and what a prefetch request brings
SECTOR = 32
CONSTANT_LINE = 64

# A warp keeps the times of its latest results in two rings of this many slots: one for arithmetic,
# then one for memory. The slot after them is always ready.
WINDOW = 64
READY = 2 * WINDOW

# Lines are numbered from the first buffer. Stacks, code and arguments lie past all buffers.
LOCAL_LINE = 3 << 28
CODE_LINE = 3 << 29
PARAMETER_LINE = 3 << 30
