"""How many registers a function needs, and the traffic of those that do not fit."""

from bisect import bisect
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate

from dse.models.simt.ptx.flow import Block
from dse.models.simt.ptx.operations import Operation
from dse.models.simt.ptx.statements import (
    JUMPS,
    Address,
    Declaration,
    Function,
    Statement,
    Symbol,
    chain,
)

Words = Callable[[str], int]
_AREA = "%spills"


def pressures(block: Block, words: Words) -> Iterator[tuple[Statement, int]]:
    """The words that are live after each statement, from the last to the first."""
    live = set(block.live_out)
    total = sum(map(words, live))
    for each in reversed(block.statements):
        yield each, total
        for name in each.writes if each.kills else ():
            if name in live:
                live.remove(name)
                total -= words(name)
        for name in each.reads:
            if name not in live:
                live.add(name)
                total += words(name)


def peak(blocks: Sequence[Block], words: Words) -> int:
    return max((total for block in blocks for _, total in pressures(block, words)), default=0)


def _spread(count: int, weights: Mapping[Statement, int]) -> dict[Statement, list[int]]:
    among, sums = list(weights), list(accumulate(weights.values()))
    chosen: dict[Statement, list[int]] = {}
    for number in range(count):
        chosen.setdefault(among[bisect(sums, number * sums[-1] // count)], []).append(number)
    return chosen


def spill(
    function: Function, blocks: Sequence[Block], words: Words, room: int, stores: int, loads: int
) -> None:
    """Add `stores` and `loads` of a word, over the statements as far as they lack `room`.

    The values stay in their registers, so these only cost time.
    """
    totals = [
        (each, total)
        for block in blocks
        for each, total in reversed(list(pressures(block, words)))
        if each.routine and each.opcode not in JUMPS
    ]
    if not totals or not stores + loads:
        return
    most = max(total for _, total in totals)
    least = min(room, most * 9 // 10)
    crowded = {each: total + 1 - least for each, total in totals if total >= least}
    slots = max(min(stores, loads, most - least), 1)
    function.frame[_AREA] = Declaration(_AREA, "local", "b32", slots, 4)
    stored, loaded = _spread(stores, crowded), _spread(loads, crowded)
    for block in blocks:
        code: list[Statement] = []
        for each in block.statements:
            for number in stored.get(each, ()):
                slot = Address(Symbol(_AREA), number % slots * 4)
                code.append(Statement("st.local.b32", [slot, 0], each.place))
                code[-1].routine = chain(Operation.STORE)
            for number in loaded.get(each, ()):
                slot, name = Address(Symbol(_AREA), number % slots * 4), f"{_AREA}{number}"
                function.registers[name] = 32
                code.append(Statement("ld.local.nc.b32", [name, slot], each.place))
                code[-1].routine = chain(Operation.LOAD)
                each.reads += (name,)
            code.append(each)
        block.statements = code
