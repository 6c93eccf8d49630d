"""The list of micro-instructions that a kernel is growing into, with its constants and tables."""

import struct
from collections.abc import Iterable, Mapping
from typing import Any

from dse.models.simt.ptx.micro import Micro, Op, Row, Type
from dse.models.simt.ptx.operations import WARP_WIDTH
from dse.models.simt.ptx.statements import Address, Not, Operand, Statement, Symbol, Unsupported

Constant = int | tuple[int, ...] | Symbol  # the second has a value for each lane

TYPES = {each.name.lower(): each for each in Type} | {
    **{f"b{bits}": Type[f"U{bits}"] for bits in (8, 16, 32, 64)},
    "pred": Type.U8,
    "f16x2": Type.F16,
    "bf16x2": Type.BF16,
}
_LANES = range(WARP_WIDTH)
_OWN = {
    **{f"%tid.{axis}": Row.THREAD_X + n for n, axis in enumerate("xyz")},
    **{f"%ctaid.{axis}": Row.BLOCK_X + n for n, axis in enumerate("xyz")},
    "%warpid": Row.WARP,
    "_": Row.NOWHERE,
}
_FIXED: dict[str, Constant] = {
    "%laneid": tuple(_LANES),
    "%lanemask_eq": tuple(1 << lane for lane in _LANES),
    "%lanemask_lt": tuple((1 << lane) - 1 for lane in _LANES),
    "%lanemask_le": tuple((2 << lane) - 1 for lane in _LANES),
    "%lanemask_gt": tuple(-2 << lane for lane in _LANES),
    "%lanemask_ge": tuple(-1 << lane for lane in _LANES),
    "WARP_SZ": WARP_WIDTH,
    "%nwarpid": 2 * WARP_WIDTH,
    "%smid": 0,  # blocks run one after another, as if on one core
    "%nsmid": 1,
}


def refuse(statement: Statement) -> Unsupported:
    return Unsupported(f"the instruction {statement.name} is not modelled", statement.place)


class Emitter:
    def __init__(self) -> None:
        self.code: list[Micro] = []
        self.table: list[int] = []
        self.constants: dict[Constant, int] = {0: -1}
        # Of the function in hand.
        self.rows: Mapping[str, int] = {}
        self.bits: Mapping[str, int] = {}
        self.frame: Mapping[str, int] = {}  # offsets from the stack pointer
        self.common: dict[str, Any] = {}  # the fields that all of a statement's have
        self._spare = int(Row.SPARE)

    def begin(self, statement: Statement) -> None:
        file, line = statement.place
        guard = self.rows[statement.guard] if statement.guard else 0
        self.common = {"guard": guard, "negated": statement.negated, "file": file, "line": line}
        self._spare = int(Row.SPARE)

    def emit(self, op: Op, d: int = 0, *sources: int, **fields: Any) -> int:
        """Gives `d`."""
        fields |= zip("abce", sources, strict=False)
        self.code.append(Micro(op, d, **fields, **self.common))
        return d

    def spare(self) -> int:
        """A row that lasts to the end of the statement."""
        self._spare += 1
        assert self._spare <= Row.LOOPS
        return self._spare - 1

    def work(self, op: Op, *sources: int, **fields: Any) -> int:
        return self.emit(op, self.spare(), *sources, **fields)

    def constant(self, value: Constant) -> int:
        return self.constants.setdefault(value, ~len(self.constants))

    def listed(self, values: Iterable[int]) -> int:
        """Put them in the table. Gives the first one's place."""
        first = len(self.table)
        self.table += values
        return first

    def row(self, operand: Operand, kind: str = "") -> int:
        """`kind` tells the precision of a decimal number."""
        if isinstance(operand, str):
            return self.rows[operand]
        if isinstance(operand, float):
            raw = struct.pack("<f" if "32" in kind else "<d", operand)
            return self.constant(int.from_bytes(raw, "little"))
        if isinstance(operand, int):
            return self.constant(operand)
        if isinstance(operand, Not):
            return self.work(Op.XOR, self.rows[operand.register], self.constant(1))
        if not isinstance(operand, Symbol):
            raise ValueError(operand)
        name = operand.name
        if name in self.frame:
            return self.work(Op.ADD, Row.STACK, self.constant(self.frame[name] + operand.offset))
        if name.startswith(("%clock", "%globaltimer")):
            return self.work(Op.CLOCK)
        return _OWN[name] if name in _OWN else self.constant(_FIXED.get(name, operand))

    def address(self, address: Address) -> dict[str, int]:
        """The fields of an access."""
        base, offset = address
        if isinstance(base, Symbol) and base.name in self.frame:
            return {"a": Row.STACK, "offset": offset + self.frame[base.name]}
        is_short = isinstance(base, str) and self.bits[base] < 64
        return {"a": self.row(base), "offset": offset, "source": Type.U32 if is_short else Type.U64}
