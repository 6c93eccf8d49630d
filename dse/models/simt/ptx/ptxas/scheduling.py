"""Orders a basic block so that a warp, which issues in order, does not wait at each load.

It is a list scheduler. Statements keep the order of the text until one would wait. Later ones that
can go then go first, for as long as there are registers for their results.
"""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence

from dse.models.simt.ptx.flow import Block
from dse.models.simt.ptx.operations import Operation
from dse.models.simt.ptx.ptxas.spilling import Words, peak
from dse.models.simt.ptx.statements import ACCESSES, JUMPS, Link, Statement

# What the assembler expects, in cycles. It does not know the machine's caches.
_ARITHMETIC, _SLOW, _NEAR, _FAR = 4, 20, 30, 300
_SLACK = 4  # words that it can always find, by computing a value again
_Value = tuple[str, int]  # a register, and the statement that wrote it
_WRITABLE = ("global", "shared", "local", "param")
_FENCES = frozenset({"bar", "barrier", "membar", "fence", "call"})


def _latency(statement: Statement) -> int:
    total = 0
    for operation, link in statement.routine:
        if operation > Operation.END:
            is_near = operation == Operation.SHARED_LOAD or statement.form.space in (
                *("shared", "const", "local"),
            )
            total += _NEAR if is_near else _FAR
        elif link != Link.NOTHING:
            total += _SLOW if operation >= Operation.INT_DIV else _ARITHMETIC
    return total


def _memory(statement: Statement) -> tuple[Sequence[str], Sequence[str]]:
    """The spaces that it reads and those that it writes, as if they were registers."""
    opcode, space = statement.opcode, statement.form.space
    if opcode in _FENCES or opcode == "cp" or "%clock" in "".join(statement.symbols):
        return (), (*_WRITABLE, "const")
    if opcode not in ACCESSES and not (opcode == "wmma" and statement.address):
        return (), ()
    spaces = (space,) if space else _WRITABLE
    if statement.has("acquire", "release", "acq_rel"):
        return (), _WRITABLE
    if opcode.startswith("ld") or statement.has("load"):
        if statement.has("volatile", "relaxed"):
            return spaces, ("volatile",)
        return (("const",) if statement.has("nc") else spaces), ()
    return (), spaces


def _edges(code: Sequence[Statement]) -> Iterator[tuple[int, int, int]]:
    """Each statement that must come before another, with the cycles between them."""
    writer: dict[str, int] = {}
    readers: dict[str, list[int]] = {}
    latencies = [_latency(each) for each in code]
    for index, each in enumerate(code):
        loads, stores = _memory(each)
        for name in each.reads:
            if name in writer:
                yield writer[name], index, latencies[writer[name]]
        for name in (*loads, *stores, *each.writes):
            if name in writer:
                yield writer[name], index, 0
        for name in (*each.reads, *loads):
            readers.setdefault(name, []).append(index)
        for name in (*each.writes, *stores):
            yield from ((other, index, 0) for other in readers.pop(name, ()) if other != index)
            writer[name] = index


class _Pressure:
    """The words that are live. A register that is written again holds another value."""

    def __init__(self, block: Block, words: Words) -> None:
        latest = {name: (name, -1) for name in block.live_in}
        self.words, self.total = words, sum(map(words, latest))
        self.reads: dict[Statement, set[_Value]] = {}
        self.writes: dict[Statement, list[_Value]] = {}
        for index, each in enumerate(block.statements):
            names = each.reads if each.kills else each.reads + each.writes
            self.reads[each] = {latest[name] for name in names if name in latest}
            self.writes[each] = [(name, index) for name in each.writes]
            latest |= {value[0]: value for value in self.writes[each]}
        self.left = Counter(value for values in self.reads.values() for value in values)
        self.left.update(latest[name] for name in block.live_out if name in latest)

    def growth(self, each: Statement) -> int:
        made = (value for value in self.writes[each] if self.left[value])
        freed = (value for value in self.reads[each] if self.left[value] == 1)
        return sum(self.words(name) for name, _ in made) - sum(self.words(n) for n, _ in freed)

    def take(self, each: Statement) -> None:
        self.total += self.growth(each)
        self.left.subtract(self.reads[each])


def schedule(block: Block, words: Words, room: int) -> list[Statement]:
    """`room` is the words that may be live."""
    labels = [each for each in block.statements if each.opcode == "label"]
    jump = [each for each in block.statements[-1:] if each.opcode in JUMPS]
    code = block.statements[len(labels) : len(block.statements) - len(jump)]
    room, pressure = max(room, peak([block], words) + _SLACK), _Pressure(block, words)
    successors: list[list[tuple[int, int]]] = [[] for _ in code]
    awaited, ready_at, done = [0] * len(code), [0] * len(code), [False] * len(code)
    for before, after, cycles in _edges(code):
        successors[before].append((after, cycles))
        awaited[after] += 1
    ready = [index for index, count in enumerate(awaited) if not count]
    ripening: list[tuple[int, int]] = []
    order, now, first = [], 0, 0
    while first < len(code):
        while ripening and ripening[0][0] <= now:
            heapq.heappush(ready, heapq.heappop(ripening)[1])
        while ready and done[ready[0]]:
            heapq.heappop(ready)
        index = ready[0] if ready else first
        if index != first and pressure.total + max(pressure.growth(code[index]), 0) > room:
            index = first
        if ready_at[index] > now:
            now = ripening[0][0]
            continue
        done[index] = True
        order.append(code[index])
        pressure.take(code[index])
        for after, cycles in successors[index]:
            ready_at[after] = max(ready_at[after], now + cycles)
            awaited[after] -= 1
            if not awaited[after]:
                heapq.heappush(ripening, (ready_at[after], after))
        now += len(code[index].routine)
        while first < len(code) and done[first]:
            first += 1
    return [*labels, *order, *jump]
