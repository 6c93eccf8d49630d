"""The right-hand side of a statement: a graph of values, and its text in C."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from dse.models.mapper.network.indices import Place


class Element(NamedTuple):
    array: str
    place: Place


@dataclass(frozen=True, eq=False)
class Value:
    template: str  # C, with {0}, {1}... for the operands
    ctype: str
    operands: tuple[Value | Element, ...] = field(default=(), repr=False)
    flops: int = 0


class Spelled(NamedTuple):
    text: str  # @1@, @2@... stand for the reads
    reads: list[Element]
    flops: int


def spelled(root: Value) -> Spelled:
    """A value that is mentioned twice is named, so that it is computed and counted once."""
    mentions, order = Counter[Value](), list[Value]()

    def visit(value: Value) -> None:
        for number, operand in enumerate(value.operands):
            if isinstance(operand, Value):
                is_new = operand not in mentions
                mentions[operand] += value.template.count(f"{{{number}}}")
                if is_new:
                    visit(operand)
        order.append(value)

    visit(root)
    reads: dict[Element, str] = {}
    texts: dict[Value, str] = {}
    named: list[str] = []
    for value in order:
        parts = [
            texts[each]
            if isinstance(each, Value)
            else reads.setdefault(each, f"@{len(reads) + 1}@")
            for each in value.operands
        ]
        text = value.template.format(*parts)
        if mentions[value] > 1 and any(isinstance(each, Value) for each in value.operands):
            named.append(f"{value.ctype} dse_t{len(named)} = {text};")
            text = f"dse_t{len(named) - 1}"
        texts[value] = text if value.template == "{0}" else f"({text})"
    text = f"({{ {' '.join(named)} {texts[root]}; }})" if named else texts[root]
    return Spelled(text, list(reads), sum(value.flops for value in order))
