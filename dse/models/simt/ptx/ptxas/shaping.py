"""Rewrites that change which instructions there are. Each gives a function's new code."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from dse.models.simt.ptx.flow import Uses, basic_blocks, targets
from dse.models.simt.ptx.statements import (
    BITS,
    JUMPS,
    Address,
    Declaration,
    Function,
    Operand,
    Statement,
    Symbol,
)

_PREDICATED = 10  # statements, which are about the seven instructions that ptxas predicates
_NEVER_PREDICATED = JUMPS | {"label", "call", "bar", "barrier", "shfl", "vote", "div", "math"}
_ORDERED = frozenset({"st", "atom", "red", "cp", "call", "bar", "barrier", "membar", "fence"})
_VECTOR_BYTES = 16


def _is_label(code: Sequence[Statement], index: int, name: str) -> bool:
    """Whether one of the labels that start at `index` is `name`."""
    while index < len(code) and code[index].opcode == "label":
        if next(code[index].symbols) == name:
            return True
        index += 1
    return False


def straightened(function: Function) -> list[Statement]:
    """Without jumps to the next statement, or jumps over jumps."""
    code = [each for block in basic_blocks(function) for each in block.statements]
    result: list[Statement] = []
    for index, each in enumerate(code):
        if each.opcode == "bra" and _is_label(code, index + 1, next(each.symbols)):
            continue
        last = result[-1] if result else each
        is_pair = each.opcode == last.opcode == "bra" and last.guard and not each.guard
        if is_pair and _is_label(code, index + 1, next(last.symbols)):
            result[-1] = Statement("bra", each.operands, last.place, last.guard, not last.negated)
        else:
            result.append(each)
    return result


def _arm(code: Sequence[Statement], start: int, guard: str) -> int:
    """The end of the plain statements from `start`, if they are few."""
    end = start
    while end < len(code) and end - start < _PREDICATED:
        each = code[end]
        if each.opcode in _NEVER_PREDICATED or each.guard or guard in each.writes:
            break
        end += 1
    return end


def _guard(arm: Sequence[Statement], guard: str, negated: bool, uses: Uses) -> Iterator[Statement]:
    for each in arm:
        guarded = Statement(each.name, each.operands, each.place, guard, negated)
        guarded.kills = all(
            uses.only_writer(name) and all(reader in arm for reader in uses.readers[name])
            for name in each.writes
        )
        yield guarded


def predicated(function: Function) -> list[Statement]:
    """A short `if` runs under a predicate, so that its loads can overlap their neighbours'."""
    code = [each for block in basic_blocks(function) for each in block.statements]
    jumps = Counter(label for each in code for label in targets(each, function))
    uses, index = Uses(code), 0
    result: list[Statement] = []
    while index < len(code):
        each, index = code[index], index + 1
        if each.opcode != "bra" or not each.guard:
            result.append(each)
            continue
        label, end = next(each.symbols), _arm(code, index, each.guard)
        first = _guard(code[index:end], each.guard, not each.negated, uses)
        if _is_label(code, end, label):
            result += first
            index = end
            continue
        has_else = _is_label(code, end + 1, label) and jumps[label] == 1
        if has_else and code[end].opcode == "bra" and not code[end].guard:
            last = _arm(code, end + 2, each.guard)
            if _is_label(code, last, next(code[end].symbols)):
                result += [*first, *_guard(code[end + 2 : last], each.guard, each.negated, uses)]
                index = last
                continue
        result.append(each)
    return result


def _stack_slots(function: Function) -> dict[Statement, tuple[str, int]] | None:
    """The variable and offset of each access to the stack, unless its address goes elsewhere."""
    uses = Uses(function.statements)
    local = {name for name, each in function.frame.items() if each.space == "local"}
    slots: dict[Statement, tuple[str, int]] = {}
    pending: list[tuple[Statement, Operand, str, int]] = [
        (each, Symbol(name), name, 0)
        for each in function.statements
        for name in each.symbols
        if name in local
    ]
    while pending:
        each, pointer, name, offset = pending.pop()
        address, last = each.address, each.operands[-1]
        if each.opcode in ("ld", "st") and address and address.base == pointer:
            if pointer in each.operands or any(isinstance(one, list) for one in each.operands):
                return None
            slots[each] = name, offset + address.offset
            continue
        if each.opcode in ("add", "or") and isinstance(last, int):
            offset += last
        elif each.opcode not in ("mov", "cvta") or last != pointer:
            return None
        if not uses.only_writer(result := each.operands[0]):
            return None
        pending += [(reader, result, name, offset) for reader in uses.readers[str(result)]]
    return slots


def promoted(function: Function) -> list[Statement]:
    """Words of the stack at fixed places become registers, even volatile ones."""
    slots = _stack_slots(function)
    if not slots or {BITS[each.type] for each in slots} != {32}:
        return function.statements
    code = []
    for each in function.statements:
        if each in slots:
            register = "{}+{}".format(*slots[each])
            function.registers[register] = 32
            operands = [register if isinstance(one, Address) else one for one in each.operands]
            kind = "cvt.s64.s32" if each.type == "s32" else "cvt.u64.u32"
            widens = function.registers.get(str(operands[0])) == 64
            name = kind if widens else "mov.b32"
            each = Statement(name, operands, each.place, each.guard, each.negated)
        code.append(each)
    return code


class _Alignments:
    """The power of two, up to a vector's size, that is known to divide each register."""

    def __init__(self, function: Function, variables: Mapping[str, Declaration]) -> None:
        self.variables = variables
        self.known = {name: _VECTOR_BYTES for each in function.statements for name in each.writes}
        changed = True
        while changed:
            changed = False
            for each in function.statements:
                for name in each.writes:
                    if self.known[name] > 1 and (value := self._result(each)) < self.known[name]:
                        self.known[name], changed = value, True

    def of(self, operand: Operand) -> int:
        if isinstance(operand, Symbol):  # ptxas places shared arrays itself
            is_shared = operand.name in self.variables
            return self.of(operand.offset) if is_shared else 1
        if isinstance(operand, int):
            return min(operand & -operand or _VECTOR_BYTES, _VECTOR_BYTES)
        return self.known.get(operand, 1) if isinstance(operand, str) else 1

    def _result(self, each: Statement) -> int:
        opcode, sources = each.opcode, each.operands[1:]
        if each.form.types[-1:] in (("f32",), ("f64",)) or each.has("hi"):
            return 1
        if opcode in ("mov", "cvt", "cvta", "add", "sub", "or", "xor", "neg", "selp"):
            return min(map(self.of, sources[:2]))
        if opcode == "and":
            return max(map(self.of, sources))
        if opcode == "shl":
            shift = sources[1] if isinstance(sources[1], int) else 0
            return min(self.of(sources[0]) << min(shift, 4), _VECTOR_BYTES)
        if opcode in ("mul", "mad"):
            product = self.of(sources[0]) * self.of(sources[1])
            return min(product, _VECTOR_BYTES, *map(self.of, sources[2:]))
        return 1


def _join(loads: dict[int, Statement], alignment: int) -> Iterator[list[Statement]]:
    """Loads from one base that fill an aligned vector, by rising address."""
    for width in (16, 8):
        for start in sorted(loads):
            if start in loads and width <= alignment and not start % width:
                size = _bytes(loads[start])
                offsets = range(start, start + width, size)
                if size < width and all(n in loads and _bytes(loads[n]) == size for n in offsets):
                    yield [loads.pop(offset) for offset in offsets]


def _bytes(load: Statement) -> int:
    return BITS[load.type] // 8 * len(load.writes)


def vectorised(function: Function, variables: Mapping[str, Declaration]) -> list[Statement]:
    """Neighbouring loads from shared memory become one, where their alignment can be proved."""
    uses, alignments = Uses(function.statements), _Alignments(function, variables)
    groups: dict[tuple[object, ...], dict[int, Statement]] = {}
    epoch, versions, order = 0, Counter[object](), dict[Statement, int]()
    for each in function.statements:
        epoch += each.opcode in JUMPS or each.opcode in _ORDERED or each.opcode == "label"
        address, order[each] = each.address, len(order)
        is_plain = each.opcode == "ld" and not each.guard and not each.has("volatile")
        is_shared = is_plain and each.form.space == "shared" and BITS[each.type] >= 32
        if address and is_shared and all(map(uses.only_writer, each.writes)):
            key = address.base, versions[address.base], epoch, each.type
            groups.setdefault(key, {}).setdefault(address.offset, each)
        versions.update(each.writes)
    replaced: dict[Statement, Statement | None] = {}
    for (base, *_), loads in groups.items():
        for vector in _join(loads, alignments.of(base)):  # type: ignore[arg-type]
            first, results = vector[0], [name for each in vector for name in each.writes]
            name = f"ld.shared.v{len(results)}.{first.type}"
            replaced |= dict.fromkeys(vector)
            joined = Statement(name, [list(results), first.operands[1]], first.place)
            replaced[min(vector, key=order.__getitem__)] = joined
    return [kept for each in function.statements if (kept := replaced.get(each, each))]
