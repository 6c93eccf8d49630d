"""The operations that the emulator knows: RV32IMAF, Zicond, Zacas, Vortex's and our own."""

from enum import IntEnum, auto


class Op(IntEnum):
    """What an instruction does. Those that the emulator treats alike are consecutive.

    An integer operation's second operand is rs2 plus the immediate, one of which is zero.
    """

    ADD = 0
    SUB = auto()
    SLL = auto()
    SLT = auto()
    SLTU = auto()
    XOR = auto()
    SRL = auto()
    SRA = auto()
    OR = auto()
    AND = auto()
    MUL = auto()
    MULH = auto()
    MULHSU = auto()
    MULHU = auto()
    DIV = auto()
    DIVU = auto()
    REM = auto()
    REMU = auto()
    CZERO_EQZ = auto()
    CZERO_NEZ = auto()

    FADD = auto()
    FSUB = auto()
    FMUL = auto()
    FDIV = auto()
    FSQRT = auto()
    FMADD = auto()
    FMSUB = auto()
    FNMSUB = auto()
    FNMADD = auto()

    FMIN = auto()
    FMAX = auto()
    FSGNJ = auto()
    FSGNJN = auto()
    FSGNJX = auto()
    FEQ = auto()
    FLT = auto()
    FLE = auto()
    FCLASS = auto()
    FMV = auto()
    TO_INT = auto()
    TO_UNSIGNED = auto()
    FROM_INT = auto()
    FROM_UNSIGNED = auto()

    LOAD = auto()
    LOAD_UNSIGNED = auto()
    STORE = auto()
    ATOMIC = auto()  # the immediate is an Atomic

    BEQ = auto()
    BNE = auto()
    BLT = auto()
    BGE = auto()
    BLTU = auto()
    BGEU = auto()

    JUMP = auto()
    CALL = auto()
    JUMP_INDIRECT = auto()
    CALL_INDIRECT = auto()
    RETURN = auto()
    EXIT = auto()  # a kernel's own return

    CSR = auto()  # the immediate is its number, and `rounding` holds funct3
    SHUFFLE = auto()  # the immediate is a Shuffle
    BALLOT = auto()
    NOP = auto()
    BARRIER = auto()
    PRINT = auto()
    ASSERTION = auto()
    TRAP = auto()
    ILLEGAL = auto()

    # Vortex. The immediate is 1 where the predicate is negated.
    TMC = auto()
    WSPAWN = auto()
    SPLIT = auto()
    JOIN = auto()
    BAR = auto()
    PRED = auto()
    SPLIT_2022 = auto()
    JOIN_2022 = auto()
    PRED_2022 = auto()


class Atomic(IntEnum):
    """An atomic's funct5. The last three are our own."""

    ADD = 0
    SWAP = 1
    RESERVE = 2
    CONDITIONAL = 3
    XOR = 4
    CAS = 5
    OR = 8
    AND = 12
    MIN = 16
    MAX = 20
    MINU = 24
    MAXU = 28
    FADD = 29
    UINC_WRAP = 30
    UDEC_WRAP = 31


class Shuffle(IntEnum):
    INDEX = 0
    UP = 1
    DOWN = 2
    XOR = 3


class Rounding(IntEnum):
    NEAREST = 0
    TO_ZERO = 1
    DOWN = 2
    UP = 3
    AWAY = 4
    DYNAMIC = 7


class Csr(IntEnum):
    """Control and status registers. A compiled kernel's ids take three numbers each: x, y, z."""

    FFLAGS = 0x001
    FRM = 0x002
    FCSR = 0x003
    SCRATCH = 0x340
    CYCLE = 0xB00
    RETIRED = 0xB02
    LANE = 0xCC0
    THREAD_ID = 0xCD0
    BLOCK_ID = 0xCD3
    BLOCK_SIZE = 0xCD6
    GRID_SIZE = 0xCD9
    DIMENSIONS = 0xCDC
    HART = 0xF14
    THREADS = 0xFC0
    WARPS = 0xFC1
    CORES = 0xFC2
    LOCAL_BASE = 0xFC3


WARP_OPCODE = 0x5B  # R4-type: funct3 is a Shuffle, or one of these
BALLOT_FUNCT, PRINT_FUNCT, BARRIER_FUNCT = 4, 6, 7
VORTEX_OPCODE = 0x0B
VORTEX_2022_OPCODE = 0x6B

RA, SP, TP = 1, 2, 4
RETURNED = -1  # as an instruction's index: the end of the function that is running
