"""Unrolls the loops of one basic block whose number of turns is fixed, as ptxas does."""

import operator
from collections.abc import Iterator, Sequence

from dse.models.simt.ptx import flow
from dse.models.simt.ptx.statements import (
    BITS,
    CARRY,
    FLOATS,
    Address,
    Function,
    Not,
    Operand,
    Statement,
)

# Statements. In nvdisasm's listings, a loop is gone if it comes to about 1,200 instructions, and a
# longer one with a short body is unrolled four times.
_WHOLE, _SHORT, _TIMES = 1500, 64, 4
_MOST_TURNS = 1 << 12
_RELATIONS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}


def _evaluate(each: Statement, known: dict[str, int]) -> None:
    """Follow copies, sums and comparisons of numbers that are small enough for any type."""
    values = [known.get(one) if isinstance(one, str) else one for one in each.operands[1:]]
    numbers = [one for one in values if isinstance(one, int)]
    for name in each.writes:
        known.pop(name, None)
    is_integer = FLOATS.keys().isdisjoint(each.form.types) and BITS.get(each.type, 0) >= 32
    if each.guard or len(each.writes) != 1 or len(numbers) != len(values) or not is_integer:
        return
    if any(abs(number) >= 1 << 30 for number in numbers):
        return
    modifiers, is_signed = each.form.modifiers, each.form.types[-1][0] == "s"
    if each.opcode in ("mov", "add") or (each.opcode == "cvt" and min(numbers) >= 0):
        known[each.writes[0]] = sum(numbers)
    is_test = each.opcode == "setp" and modifiers[0] in _RELATIONS and len(numbers) == 2
    if is_test and (is_signed or min(numbers) >= 0 or modifiers[0] in ("eq", "ne")):
        known[each.writes[0]] = _RELATIONS[modifiers[0]](*numbers)


def _turns(block: flow.Block, body: Sequence[Statement], uses: flow.Uses) -> int:
    """0 if they are not fixed."""
    before, branch = (
        [each for each in block.predecessors if each is not block],
        block.statements[-1],
    )
    if len(before) != 1:
        return 0
    known: dict[str, int] = {}
    counting = set(flow.Uses(body).feeding([branch.guard]))
    for each in uses.feeding([branch.guard]):
        if each.opcode == "mov" and not each.reads and uses.only_writer(each.operands[0]):
            _evaluate(each, known)
    for each in before[0].statements:
        _evaluate(each, known)
    steps = [each for each in body if each in counting]
    for turn in range(1, _MOST_TURNS):
        for each in steps:
            _evaluate(each, known)
        if branch.guard not in known:
            break
        if known[branch.guard] == branch.negated:
            return turn
    return 0


class _Copier:
    """Each result gets a new register, and a constant that is added to an address its offset."""

    def __init__(self, function: Function) -> None:
        self.registers = function.registers
        self.names: dict[str, str] = {}
        self.sums: dict[str, tuple[str, int]] = {}

    def renamed(self, operand: Operand) -> Operand:
        if isinstance(operand, list):
            return [self.renamed(each) for each in operand]
        if isinstance(operand, Not):
            return Not(self.names.get(operand.register, operand.register))
        if isinstance(operand, Address) and isinstance(operand.base, str):
            name = self.names.get(operand.base, operand.base)
            base, offset = self.sums.get(name, (name, 0))
            return Address(base, offset + operand.offset)
        return self.names.get(operand, operand) if isinstance(operand, str) else operand

    def copy(self, each: Statement) -> Statement:
        results = int(each.form.has_result)
        sources = [self.renamed(one) for one in each.operands[results:]]
        for name in each.writes:
            self.names[name] = f"{name}#{len(self.registers)}"
            self.registers[self.names[name]] = self.registers[name]
        kinds = [type(one) for one in sources]
        is_sum = (
            each.opcode == "add" and kinds == [str, int] and each.form.modifiers == (each.type,)
        )
        if each.type not in FLOATS and (is_sum or (each.opcode == "mov" and kinds == [str])):
            base, offset = self.sums.get(str(sources[0]), (str(sources[0]), 0))
            offset += sum(one for one in sources if isinstance(one, int))
            if isinstance(each.operands[0], str):
                self.sums[self.names[each.operands[0]]] = base, offset
                sources = [base, offset] if is_sum else sources
        return Statement(
            each.name, [*map(self.renamed, each.operands[:results]), *sources], each.place
        )


def _needed(code: Sequence[Statement]) -> list[Statement]:
    """Without the sums and tests of the turns between, which nothing reads."""
    read: set[str] = set()
    kept = []
    for each in reversed(code):
        is_new = each.writes and all("#" in name for name in each.writes)
        is_pure = each.opcode in ("add", "mov", "setp", "cvt")
        if not (is_new and is_pure and read.isdisjoint(each.writes)):
            read.update(each.reads)
            kept.append(each)
    return kept[::-1]


def _block(function: Function, block: flow.Block, uses: flow.Uses) -> Iterator[Statement]:
    body = [each for each in block.statements[:-1] if each.opcode != "label"]
    is_loop = block in block.successors and block.statements[-1].opcode == "bra"
    is_plain = is_loop and not any(
        each.guard or each.opcode in ("call", "pragma") or CARRY in each.reads + each.writes
        for each in body
    )
    turns = _turns(block, body, uses) if is_plain else 0
    times = turns if turns * len(body) <= _WHOLE else _TIMES * (len(body) <= _SHORT)
    if times < 2 or turns % times:
        yield from block.statements
        return
    copier, branch = _Copier(function), block.statements[-1]
    code = [copier.copy(each) for _ in range(times) for each in body]
    live = block.live_out if times < turns else block.successors[0].live_in
    for name in sorted(live & copier.names.keys()):
        kind = "pred" if function.registers[name] == 1 else f"b{function.registers[name]}"
        code.append(Statement(f"mov.{kind}", [name, copier.names[name]], branch.place))
    if times < turns:
        guard = copier.names[branch.guard]
        code.append(Statement("bra", branch.operands, branch.place, guard, branch.negated))
    yield from (each for each in block.statements if each.opcode == "label")
    yield from _needed(code)


def unrolled(function: Function) -> list[Statement]:
    blocks, uses = flow.basic_blocks(function), flow.Uses(function.statements)
    flow.find_liveness(blocks)
    return [each for block in blocks for each in _block(function, block, uses)]
