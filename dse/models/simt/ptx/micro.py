"""The executor's own instructions. A statement of PTX becomes one, or a few.

An operand is a row of 32 lanes of 64 bits. A warp's own rows count up from 0, and the constants
that all share count down from -1. The bits of a lane above its value's width mean nothing.
"""

from enum import IntEnum, IntFlag, auto
from typing import NamedTuple

import numpy as np

from dse.models.simt.ptx.dependences import OPERANDS


class Op(IntEnum):
    NOP = 0

    MOV = auto()  # these work on all lanes at once
    ADD = auto()
    SUB = auto()
    MAD = auto()
    MAD_WIDE = auto()
    AND = auto()
    OR = auto()
    XOR = auto()
    SHL = auto()
    SHR = auto()
    MIN = auto()
    MAX = auto()
    EXTEND = auto()
    COMPARE = auto()
    SELECT = auto()

    FADD = auto()  # so do these, where they are `plain`
    FSUB = auto()
    FMUL = auto()
    FMA = auto()
    FDIV = auto()
    FSQRT = auto()
    FMIN = auto()
    FMAX = auto()
    FCOMPARE = auto()
    CONVERT = auto()
    SPECIAL = auto()  # `mode` is a Special

    MUL_HIGH = auto()  # these go lane by lane
    DIV = auto()
    REM = auto()
    POPC = auto()
    CLZ = auto()
    BREV = auto()
    BFE = auto()
    BFI = auto()
    PRMT = auto()
    LOP3 = auto()
    FUNNEL = auto()  # `mode` is 1 for left
    DOT = auto()  # of `length` elements

    LOAD = auto()
    STORE = auto()
    ATOMIC = auto()
    COPY = auto()
    LOAD_TILE = auto()
    STORE_TILE = auto()

    IS_SPACE = auto()
    SHUFFLE = auto()
    VOTE = auto()
    MATCH = auto()
    REDUCE = auto()
    PRODUCT = auto()
    CLOCK = auto()
    TURN = auto()  # of a loop whose turns can be skipped

    BRANCH = auto()
    SWITCH = auto()
    CALL = auto()
    RETURN = auto()
    EXIT = auto()
    BARRIER = auto()
    WARP_BARRIER = auto()
    PRINT = auto()
    ASSERT = auto()
    TRAP = auto()


class Type(IntEnum):
    """An integer has 8 << (type >> 1) bits, and is signed if its number is odd."""

    U8 = 0
    S8 = auto()
    U16 = auto()
    S16 = auto()
    U32 = auto()
    S32 = auto()
    U64 = auto()
    S64 = auto()
    F16 = auto()
    BF16 = auto()
    TF32 = auto()
    F32 = auto()
    F64 = auto()


class Relation(IntFlag):
    """A comparison holds if its operands stand in one of the relations that it names."""

    LESS = 1
    EQUAL = 2
    GREATER = 4
    UNORDERED = 8


LESS, EQUAL, GREATER, UNORDERED = map(int, Relation)


class Update(IntEnum):
    """Of an atomic, or of a reduction over lanes."""

    ADD = 0
    AND = auto()
    OR = auto()
    XOR = auto()
    MIN = auto()
    MAX = auto()
    INC = auto()
    DEC = auto()
    EXCH = auto()
    CAS = auto()


class Shuffle(IntEnum):
    IDX = 0
    UP = auto()
    DOWN = auto()
    BFLY = auto()


class Vote(IntEnum):
    """The first three are also what a barrier can reduce."""

    POPC = 0
    ALL = auto()
    ANY = auto()
    UNI = auto()
    BALLOT = auto()
    WAIT = auto()  # a plain barrier
    ARRIVE = auto()


class Row(IntEnum):
    """The first of a warp's rows."""

    NOWHERE = 0
    THREAD_X = auto()
    THREAD_Y = auto()
    THREAD_Z = auto()
    BLOCK_X = auto()
    BLOCK_Y = auto()
    BLOCK_Z = auto()
    WARP = auto()
    STACK = auto()
    LINK = auto()
    SPARE = auto()  # and those up to LOOPS, within one statement
    LOOPS = 20  # a row for the state of each counted loop


ZERO = -1  # the first constant
NO_RANK = -1


class Micro(NamedTuple):
    op: int
    d: int = 0  # the result
    a: int = ZERO
    b: int = ZERO
    c: int = ZERO
    e: int = ZERO
    type: int = Type.U64
    source: int = Type.U64  # the operand's type, where it is another
    mode: int = 0  # a rounding, relation, update, shuffle or vote
    plain: bool = False  # singles or doubles to the nearest, or a common conversion
    flush: bool = False
    saturate: bool = False
    size: int = 0  # bytes for each lane
    offset: int = 0
    first: int = 0  # further operands are in a table
    length: int = 0  # how many
    target: int = 0
    back_rank: int = NO_RANK  # of a branch that closes a loop: where its lanes wait for the rest
    spins: bool = False  # that loop may wait for another thread
    steers: bool = False  # it loads an index, a count or a flag
    guard: int = 0  # a row, or 0
    negated: bool = False
    rank: int = 0
    first_part: int = 0
    parts: int = 0
    issues: int = 0  # those of its parts that are operations
    code: int = 0  # the place of the first of them
    file: int = 0
    line: int = 0


_BYTES = {"op", "type", "source", "mode", "size"}
MICRO = np.dtype(
    [
        (name, np.int64 if name == "offset" else np.uint8 if name in _BYTES else np.int32)
        if kind is int
        else (name, np.bool_)
        for name, kind in Micro.__annotations__.items()
    ],
    align=True,
)
# An operation that a micro-instruction stands for. `reads` and `writes` number the registers of
# the PTX, from 1, and `code` is its place among the operations of all kernels.
PART = np.dtype(
    [
        ("reads", np.int32, (OPERANDS,)),
        *((name, np.int32) for name in ("writes", "code", "operation")),
    ]
)
