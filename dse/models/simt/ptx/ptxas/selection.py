"""The machine operations that each statement becomes, as in the listings of nvdisasm.

Arguments and constants are operands, copies vanish, pairs such as a shift and an add are one
instruction, and a 64-bit integer operation is two.
"""

from dse.models.simt.ptx import literal
from dse.models.simt.ptx.flow import Uses
from dse.models.simt.ptx.operations import Operation
from dse.models.simt.ptx.statements import (
    BITS,
    FLOATS,
    Function,
    Link,
    Routine,
    Statement,
    Symbol,
    chain,
)

_SIMPLE, _MOVE, _ADD, _MAD = Operation.SIMPLE, Operation.MOVE, Operation.INT_ADD, Operation.INT_MAD
_FMA, _DOUBLE, _BRANCH = Operation.FLOAT_FMA, Operation.DOUBLE_FMA, Operation.BRANCH
_SPECIAL, _CONVERT = Operation.SPECIAL, Operation.CONVERT
_LOGIC = frozenset({"and", "or", "xor", "not"})
_SUMS = frozenset({"add", "sub"})
# The low half of their result needs only the low halves of their operands.
_LOW = _LOGIC | _SUMS | {"mov", "cvta", "cvt", "mul", "mad", "shl", "selp", "neg"}
_READ_FROM_THE_CORE = ("%tid", "%ctaid", "%lane", "%warpid", "%smid", "%clock", "%globaltimer")


def _beside(*operations: Operation) -> list[tuple[Operation, Link]]:
    return [(each, Link.NOTHING) for each in operations]


# An estimate from the special-function unit, Newton's steps, and a test for unusual arguments.
_CHECK = _beside(_BRANCH, _SIMPLE, _BRANCH, _BRANCH)
_SINGLE = {
    "div": _CHECK + chain(_SPECIAL, *[_FMA] * 5),
    "rcp": _CHECK + chain(_SPECIAL, *[_FMA] * 3),
    "sqrt": _CHECK + chain(_SPECIAL, *[_FMA] * 4),
}
_DOUBLE_SPECIAL = _CHECK + _beside(_SIMPLE, _MOVE, _MOVE) + chain(_SPECIAL, *[_DOUBLE] * 8)
_RECIPROCAL = chain(_CONVERT, _SPECIAL, _ADD, _CONVERT, _MAD, _MAD)
_DIVISION = _beside(*[_SIMPLE] * 5) + _RECIPROCAL + chain(_MAD, _MAD, *[_SIMPLE, _ADD] * 2)
_APPROXIMATE = {"div": (_SPECIAL, _FMA), "sin": (_FMA, _SPECIAL), "cos": (_FMA, _SPECIAL)}


class Selection:
    """Gives every statement of a function its routine, and knows what each register then costs."""

    def __init__(self, function: Function, architecture: int) -> None:
        self.function, self.architecture = function, architecture
        self.uses = Uses(function.statements)
        self.wide = self._wide()
        self.absorbed: dict[Statement, Statement] = {}  # by the statement that absorbs it
        self.free: set[Statement] = set()
        self.constants: set[str] = set()
        # Integers that follow from the launch and the block alone. They lie in uniform registers,
        # or are worked out again where they are needed.
        self.uniform: set[str] = set()
        for each in function.statements:
            self._fuse(each)
        for each in function.statements:
            each.routine = () if each in self.free else self._routine(each)
            is_constant = not each.routine and self.constants.issuperset(each.reads)
            if all(map(self.uses.only_writer, each.writes)):
                self.constants.update(each.writes if is_constant else ())
                self.uniform.update(each.writes if is_constant or self._is_uniform(each) else ())

    def _is_uniform(self, each: Statement) -> bool:
        is_own = any(name.startswith(("%tid", "%lane", "%warpid")) for name in each.symbols)
        return self._is_low(each) and not is_own and self.uniform.issuperset(each.reads)

    def words(self, register: str) -> int:
        """Of the register file."""
        if register in self.uniform or self.function.registers.get(register) == 1:
            return 0
        if self.uses.only_writer(register) in self.free:
            return 0
        return 1 + (register in self.wide)

    def _wide(self) -> set[str]:
        """The 64-bit registers whose high half is needed. A shared address has none."""
        registers, needed = self.function.registers, []
        for each in self.function.statements:
            if not self._is_low(each):
                near = each.form.space in ("shared", "local", "const") and each.opcode != "cp"
                base = each.address.base if near and each.address else None
                needed += [name for name in each.reads if name != base]
        long = [name for name in needed if registers.get(name) == 64]
        feeding = self.uses.feeding(long, lambda s: self._is_low(s) and self._is_long(s))
        return {name for each in feeding for name in each.writes if registers.get(name) == 64}

    def _is_long(self, each: Statement) -> bool:
        return any(self.function.registers.get(name) == 64 for name in each.writes)

    @staticmethod
    def _is_low(each: Statement) -> bool:
        is_whole = each.opcode in _LOW and FLOATS.keys().isdisjoint(each.form.types)
        return is_whole and not each.has("hi") and not isinstance(each.operands[0], list)

    def _can_absorb(self, each: Statement, source: Statement) -> bool:
        kind, opcode = each.type, source.opcode
        if kind == "pred":
            return each.opcode in _LOGIC and opcode == "setp"
        if kind in FLOATS:
            is_exact = each.has("rn", "rz", "rm", "rp") or source.has("rn", "rz", "rm", "rp")
            return each.opcode in _SUMS and opcode == "mul" and not is_exact
        if each.opcode in _LOGIC:
            return opcode in _LOGIC
        if each.opcode not in _SUMS or source.type in FLOATS:
            return False
        is_product = opcode == "mul" and not source.has("hi") and BITS[source.type] < 64
        is_shift = opcode == "shl" and isinstance(source.operands[2], int)
        return is_product or is_shift or opcode in _SUMS

    def _fuse(self, each: Statement) -> None:
        """Let the readers of its result absorb it, if all can and that saves an instruction."""
        if len(each.writes) != 1 or each in self.absorbed:
            return
        readers = self.uses.readers[each.writes[0]]
        if not self.uses.only_writer(each.writes[0]) or not readers:
            return
        if len(readers) > 1 and each.opcode not in ("mul", "shl"):
            return
        if all(r not in self.absorbed and self._can_absorb(r, each) for r in readers):
            self.absorbed |= dict.fromkeys(readers, each)
            self.free.add(each)

    def _routine(self, each: Statement) -> Routine:
        opcode, kind = each.opcode, each.type
        is_wide = not self.wide.isdisjoint(each.writes)
        if opcode in ("mov", "cvta"):
            return self._move(each)
        if opcode == "cvt":
            return self._conversion(each, is_wide)
        if opcode in ("ld", "st") and each.form.space in ("param", "const"):
            is_operand = self.constants.issuperset(set(each.reads) - {each.guard})
            if is_operand or literal.passes_argument(each, self.function):
                return ()
        if opcode == "shfl":
            return chain(Operation.SHARED_LOAD)  # through the same crossbar
        if each.address or opcode in ("math", "mma", "wmma"):
            return literal.routine(each, self.function)
        if kind in FLOATS or each.form.types[-1:] == ("f64",):
            return self._floating(each)
        return self._integer(each, is_wide)

    def _move(self, each: Statement) -> Routine:
        result, source = each.operands[:2]
        if isinstance(source, Symbol) and source.name.startswith(_READ_FROM_THE_CORE):
            return chain(_CONVERT)
        if isinstance(result, list) or isinstance(source, list):
            return () if each.type == "b64" else chain(_SIMPLE)
        is_copy = isinstance(source, str) and source not in self.constants and not each.guard
        return () if is_copy or self.uses.only_writer(result) else chain(_MOVE)

    def _conversion(self, each: Statement, is_wide: bool) -> Routine:
        to, source = each.type, each.form.types[-1]
        if to not in FLOATS and source not in FLOATS:
            writer = self.uses.only_writer(each.operands[1])
            if BITS[source] < min(BITS[to], 32) and not (writer and writer.opcode == "ld"):
                return chain(_SIMPLE)
            return chain(_SIMPLE) if is_wide and source[0] == "s" and BITS[source] < 64 else ()
        if to == source and not each.has("rni", "rzi", "rmi", "rpi"):
            return chain(_FMA)  # it only saturates or flushes
        if to == "f32" and source in ("f16", "bf16"):
            return chain(Operation.HALF)
        packs = source == "f32" and to in FLOATS and to != "f64" and self.architecture >= 80
        floats = to == "f32" and source in ("s32", "u32") and self.architecture >= 86
        return chain(_SIMPLE if (packs or floats) and to != source else _CONVERT)

    def _floating(self, each: Statement) -> Routine:
        opcode, is_double = each.opcode, each.form.types[-1] == "f64"
        if opcode in ("neg", "abs"):
            return ()  # any operand can have them
        if opcode == "div" or opcode in literal.SPECIALS:
            if is_double and not each.has("ftz"):
                return _DOUBLE_SPECIAL
            if opcode in _SINGLE and not each.has("approx", "full"):
                return _SINGLE[opcode]
            plain = chain(*_APPROXIMATE.get(opcode, (_SPECIAL,)))
            if each.has("ftz") or opcode in ("sin", "cos", "tanh"):
                return plain
            return _beside(_SIMPLE, _FMA, _FMA) + plain  # they scale a subnormal number
        if is_double and opcode in ("setp", "set", "min", "max"):
            return chain(Operation.DOUBLE_ADD, *[_SIMPLE] * 2 * (opcode in ("min", "max")))
        if is_double and opcode == "selp":
            return chain(_SIMPLE) * 2
        if each in self.absorbed and "16" not in each.type:
            return chain(_DOUBLE if is_double else _FMA)
        return literal.routine(each, self.function)

    def _integer(self, each: Statement, is_wide: bool) -> Routine:
        opcode, is_long = each.opcode, BITS.get(each.type) == 64
        source = self.absorbed.get(each)
        if opcode == "not" and each.type == "pred":
            return ()
        if opcode in ("div", "rem"):  # a 64-bit one first looks whether 32 bits would do
            return _CHECK * is_long + _DIVISION
        if opcode in ("popc", "clz", "bfind", "brev"):
            return chain(_CONVERT) * (1 + is_long)
        if source and source.opcode == "mul":
            return chain(_MAD)
        if opcode in ("mul", "mad") and is_long and (is_wide or each.has("hi")):
            return chain(*[_MAD] * (6 if each.has("hi") else 3), _ADD)
        plain = literal.routine(each, self.function)
        if is_long and (is_wide or opcode == "setp"):
            return chain(plain[0][0], plain[0][0])
        return plain
