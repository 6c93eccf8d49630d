"""A PTX module, as the parser gives it and the passes rewrite it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from dse.errors import InputError
from dse.models.simt.ptx.operations import Operation


class Symbol(NamedTuple):
    """A variable's or function's address, a label, or a special register such as %tid.x."""

    name: str
    offset: int = 0


class Address(NamedTuple):
    base: "Operand"
    offset: int


class Not(NamedTuple):
    """A predicate that is read inverted."""

    register: str


# Text is a register, an integer is also a single's bits, and a list is a vector.
Operand = str | int | float | Symbol | Address | Not | list["Operand"]

_SIZED = {f"{kind}{bits}": bits for kind in "bus" for bits in (8, 16, 32, 64)}
FLOATS = {"f16": 16, "bf16": 16, "f16x2": 32, "bf16x2": 32, "tf32": 32, "f32": 32, "f64": 64}
BITS = _SIZED | FLOATS | {"pred": 1}
SPACES = ("global", "shared", "local", "const", "param")
ACCESSES = frozenset({"ld", "ldu", "st", "atom", "red", "cp", "ldmatrix", "stmatrix"})
JUMPS = frozenset({"bra", "brx", "ret", "exit", "trap"})
_NO_RESULT = JUMPS | {
    *("st", "red", "cp", "stmatrix", "call", "label", "membar", "fence", "turn", "pragma"),
    *("prefetch", "prefetchu", "nanosleep", "pmevent", "brkpt", "griddepcontrol"),
}
CARRY = "%carry"


class Form(NamedTuple):
    """An instruction's name, taken apart."""

    opcode: str
    modifiers: tuple[str, ...]
    types: tuple[str, ...]
    space: str  # "" for a generic address
    has_result: bool


@cache
def form(name: str) -> Form:
    opcode, *rest = (part.partition("::")[0] for part in name.split("."))
    waits = opcode in ("bar", "barrier") and "red" not in rest
    return Form(
        opcode,
        tuple(rest),
        tuple(part for part in rest if part in BITS),
        next((part for part in rest if part in SPACES), ""),
        not (opcode in _NO_RESULT or waits or (opcode == "wmma" and "store" in rest)),
    )


class Link(IntEnum):
    """What one of a statement's operations waits for."""

    OPERANDS = 0
    PREVIOUS = 1
    NOTHING = 2


Routine = Sequence[tuple[Operation, Link]]  # what a statement issues; nothing, if it is free


def chain(*operations: Operation) -> list[tuple[Operation, Link]]:
    return [(each, Link.PREVIOUS if n else Link.OPERANDS) for n, each in enumerate(operations)]


def registers_in(operand: Operand) -> Iterator[str]:
    if isinstance(operand, str):
        yield operand
    elif isinstance(operand, list):
        for each in operand:
            yield from registers_in(each)
    elif isinstance(operand, Address | Not) and isinstance(operand[0], str):
        yield operand[0]


class Statement:
    """An instruction, or a label, whose one operand is its name."""

    __slots__ = (
        *("form", "guard", "kills", "name", "negated", "opcode", "operands", "place"),
        *("reads", "routine", "writes"),
    )

    def __init__(
        self,
        name: str,
        operands: Sequence[Operand],
        place: tuple[int, int],
        guard: str = "",
        negated: bool = False,
    ) -> None:
        self.name, self.operands, self.guard, self.negated = name, operands, guard, negated
        self.place = place  # the source's file and line
        self.form = form(name)
        self.opcode = self.form.opcode
        results = int(self.form.has_result)
        self.writes = tuple(registers_in(list(operands[:results])))
        self.reads = tuple(registers_in([*operands[results:], guard or 0]))
        if self.opcode in ("addc", "subc", "madc"):
            self.reads += (CARRY,)
        if "cc" in self.form.modifiers:
            self.writes += (CARRY,)
        self.kills = not guard  # nothing reads what its results held before
        self.routine: Routine = ()

    def has(self, *modifiers: str) -> bool:
        return any(each in self.form.modifiers for each in modifiers)

    @property
    def type(self) -> str:
        """That of its result. A conversion's source is the last of `form.types`."""
        return self.form.types[0] if self.form.types else ""

    @property
    def address(self) -> Address | None:
        return next((each for each in self.operands if isinstance(each, Address)), None)

    @property
    def symbols(self) -> Iterator[str]:
        for operand in self.operands:
            inner = operand.base if isinstance(operand, Address) else operand
            for each in inner if isinstance(inner, list) else (inner,):
                if isinstance(each, Symbol):
                    yield each.name


@dataclass(frozen=True)
class Declaration:
    """A variable or a parameter."""

    name: str
    space: str
    type: str
    count: int  # of elements; 0 for `extern` shared memory
    alignment: int
    values: Sequence[Operand] = ()
    points_to: str = ""  # a space, where a parameter is marked as a pointer

    @property
    def size(self) -> int:
        return self.count * BITS[self.type] // 8


@dataclass(frozen=True)
class Function:
    name: str
    is_kernel: bool
    results: Sequence[Declaration]
    parameters: Sequence[Declaration]
    bounds: Mapping[str, tuple[int, ...]]  # maxntid, reqntid and the like
    statements: list[Statement] = field(default_factory=list)
    registers: dict[str, int] = field(default_factory=dict)  # the bits of each
    frame: dict[str, Declaration] = field(default_factory=dict)  # local, and calls' arguments
    tables: dict[str, list[str]] = field(default_factory=dict)  # the targets of indirect branches


@dataclass(frozen=True)
class Module:
    functions: dict[str, Function]
    variables: dict[str, Declaration]  # global, constant and shared


class Unsupported(InputError):
    """PTX that cannot be read or run. `place` is in the source."""

    def __init__(self, message: str, place: tuple[int, int] = (0, 0)) -> None:
        super().__init__(message)
        self.place = place
