"""A program's static instructions, as timing models see them, and the address spaces."""

from enum import IntEnum

import numpy as np


class Kind(IntEnum):
    """The work that an instruction does."""

    INT = 0  # add, logic, shift, compare, constant, address
    INT_MUL = 1
    INT_DIV = 2
    FLOAT_ADD = 3
    FLOAT_MUL = 4
    FLOAT_FMA = 5
    FLOAT_DIV = 6
    FLOAT_SQRT = 7
    FLOAT_MINMAX = 8
    FLOAT_CONVERT = 9
    FLOAT_MOVE = 10  # sign injection, compare, classify, move between register files
    LOAD = 11
    STORE = 12
    ATOMIC = 13
    FENCE = 14
    BRANCH = 15
    JUMP = 16  # calls and returns too
    CSR = 17  # thread and block ids, counters
    FLOAT_CSR = 18
    SHUFFLE = 19  # and votes
    BARRIER = 20
    WARP_CONTROL = 21  # tmc, split, join, pred
    SPAWN = 22
    EXIT = 23


class Space(IntEnum):
    """Where a memory instruction went. One that went to several has the highest of them."""

    NONE = 0
    PARAMETER = 1  # the kernel's arguments
    PRIVATE = 2
    CONSTANT = 3
    SHARED = 4
    GLOBAL = 5


# The addresses in a compiled kernel's trace. Every block sees its shared memory, and every thread
# its stack, at the same addresses: a timing model places them.
PARAMETER_BASE = 0x0001_0000
CODE_BASE = 0x0010_0000
SHARED_BASE = 0x0800_0000
PRIVATE_BASE = 0x0C00_0000
PRIVATE_TOP = 0x0D00_0000  # stacks grow down from here
GLOBAL_BASE = 0x1000_0000  # buffers and a module's variables, constant ones too
BUFFER_ALIGNMENT = 256

FLOAT_REGISTERS = 32  # f0 is register 32
REGISTERS = 64

INSTRUCTION = np.dtype(
    [
        ("address", np.uint32),
        ("immediate", np.int32),
        ("target", np.int32),  # a branch's or jump's instruction
        ("meeting", np.int32),  # where a branch's lanes meet again
        ("steering", np.int32),  # the first of the instructions that steer a divergent branch
        ("line", np.int32),  # 0 if unknown
        ("file", np.uint16),  # in Module.files
        ("op", np.uint8),
        ("kind", np.uint8),
        ("rd", np.uint8),  # 0 where there is no such operand
        ("rs1", np.uint8),
        ("rs2", np.uint8),
        ("rs3", np.uint8),
        ("size", np.uint8),  # bytes that each lane loads or stores
        ("space", np.uint8),
        ("flops", np.uint8),  # for each lane
        ("rounding", np.uint8),
        ("spill", np.bool_),  # it saves or restores a register in the stack frame
        ("looping", np.bool_),  # a branch that can run again before its lanes meet
        # A barrier that does not wait for threads that have returned, or an exit beside one.
        ("excuses", np.bool_),
    ],
    align=True,
)


def aligned(offset: int, alignment: int) -> int:
    """The first multiple of `alignment` from `offset` on."""
    return -(-offset // alignment) * alignment
