"""What the analyser knows of a kernel before any launch: addresses as polynomials over terms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from dse.models.gpu.analyser.classes import IndexClass
from dse.models.gpu.analyser.polynomial import Polynomial


@dataclass(frozen=True)
class BuiltIn:
    """threadIdx, blockIdx, blockDim or gridDim, under PTX's names."""

    register: str  # tid, ctaid, ntid or nctaid
    axis: int
    index_class = IndexClass.QUASI_STATIC


@dataclass(frozen=True)
class Given:
    """An argument, a field of one, or the address of a variable of the module."""

    argument: int | None  # None for a variable
    bits: int
    array: str = ""  # its name, if it points to global memory
    offset: int | None = None  # of a field, in bytes

    @property
    def index_class(self) -> IndexClass:
        return IndexClass.STATIC if self.array else IndexClass.ARGUMENT


@dataclass(frozen=True)
class Computed:
    """The result of another operator than + and *, on values that a launch fixes."""

    opcode: str
    operands: tuple[Polynomial, ...]
    operand_bits: int
    result_bits: int
    index_class: IndexClass


@dataclass(frozen=True)
class Carried:
    """A loop's variable: `start + step * k` on trip k, or with no step if it is not that simple."""

    loop: str
    start: Polynomial | None = None
    step: Polynomial | None = None
    built_in: bool = False  # the loop is not the user's: it runs over the lanes of a vload

    @property
    def index_class(self) -> IndexClass:
        return IndexClass.STATIC if self.built_in else IndexClass.INDUCTION


@dataclass(frozen=True)
class Unknown:
    """A value that only running the kernel can tell."""

    index_class: IndexClass


Term = BuiltIn | Given | Computed | Carried | Unknown


@dataclass(frozen=True)
class Comparison:
    predicate: str  # icmp's
    left: Polynomial
    right: Polynomial
    bits: int


@dataclass(frozen=True)
class LoopTest(Comparison):
    """One that must hold on each trip for the loop to go on."""

    guards: frozenset[str]  # the blocks that run only after it has held on that trip


@dataclass(frozen=True)
class Access:
    """One global array index of the source."""

    file: str
    line: int
    array: str
    kind: Literal["load", "store", "atomic"]
    size: int  # bytes; 0 for a copy of unknown length
    element_size: int  # of the array, which is more where a field of a struct is touched
    address: Polynomial
    block: str
    gated: bool  # a branch on loaded data leads to it
    conditions: Sequence[Comparison]  # that hold wherever it runs
    loops: Sequence[str]  # around it, the outermost first
    phase: int  # the place in the code of the outermost, or else of its block


@dataclass(frozen=True)
class Kernel:
    accesses: Sequence[Access]
    terms: Mapping[str, Term]  # each is defined after those that it is made of, steps apart
    tests: Mapping[str, Sequence[LoopTest]]  # by loop
    loops: Mapping[str, frozenset[str]]
