"""Gives a function's registers their rows, and its stack variables their offsets."""

import heapq
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from dse.models.simt.instructions import aligned
from dse.models.simt.ptx.flow import Block
from dse.models.simt.ptx.statements import Declaration, Function, Symbol

_ALIGNMENT = 16
WORD = 8  # bytes of a saved row's lane


def allocate_rows(blocks: Sequence[Block], first: int) -> dict[str, int]:
    """By linear scan. PTX has thousands of registers, and few rows stay in the host's cache."""
    start: dict[str, int] = {}
    end: dict[str, int] = {}
    position = 0

    def touch(names: Iterable[str]) -> None:
        for name in names:
            start.setdefault(name, position)
            end[name] = position

    for block in blocks:
        touch(sorted(block.live_in))
        for each in block.statements:
            position += 1
            touch(each.reads + each.writes)
        touch(sorted(block.live_out))
    rows: dict[str, int] = {}
    taken: list[tuple[int, int]] = []  # until when, and which
    for name, begins in start.items():
        row = heapq.heappop(taken)[1] if taken and taken[0][0] < begins else first + len(taken)
        heapq.heappush(taken, (end[name], row))
        rows[name] = row
    return rows


def laid_out(declarations: Iterable[Declaration], start: int = 0) -> tuple[dict[str, int], int]:
    """Their offsets, one after another, and their end."""
    offsets = {}
    for each in declarations:
        offsets[each.name] = aligned(start, each.alignment)
        start = offsets[each.name] + each.size
    return offsets, start


@dataclass(frozen=True)
class Frame:
    """From the stack pointer up: a call's results and arguments, variables, and saved rows."""

    offsets: dict[str, int]
    saves: int
    size: int


def lay_out_frame(function: Function, saved_rows: int) -> Frame:
    offsets: dict[str, int] = {}
    end = 0
    for call in (each for each in function.statements if each.opcode == "call"):
        listed = (one for each in call.operands if isinstance(each, list) for one in each)
        passed = [function.frame[one.name] for one in listed if isinstance(one, Symbol)]
        own, size = laid_out(passed)
        offsets, end = offsets | own, max(end, size)
    own, end = laid_out((v for v in function.frame.values() if v.name not in offsets), end)
    saves = aligned(end, WORD)
    size = aligned(saves + WORD * saved_rows, _ALIGNMENT)
    if not function.is_kernel:  # its own are in its caller's frame
        offsets |= laid_out([*function.results, *function.parameters], size)[0]
    return Frame(offsets | own, saves, size)
