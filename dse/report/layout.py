"""Blocks in rows that are full. A row has six columns."""

from collections.abc import Sequence

from dse.report.blocks import Block, Figure, Grid

_ROW = 6


def panel_spans(count: int) -> list[int]:
    """Threes, and twos for what is left over."""
    if count == 1:
        return [_ROW]
    pairs = -count % 3
    return [_ROW // 3] * (count - 2 * pairs) + [_ROW // 2] * (2 * pairs)


def arranged(blocks: Sequence[Block]) -> list[tuple[Block, int]]:
    """Each with its span. A narrow block takes the next narrow one beside it."""
    narrow = [
        i for i, each in enumerate(blocks) if isinstance(each, Figure | Grid) and not each.wide
    ]
    rows = [narrow[start : start + 2] for start in range(0, len(narrow), 2)]
    is_odd = len(rows) > 1 and len(rows[-1]) == 1
    if is_odd and all(isinstance(blocks[index], Figure) for index in narrow[-3:]):
        rows[-2:] = [narrow[-3:]]
    rows += [[index] for index in range(len(blocks)) if index not in narrow]
    return [(blocks[index], _ROW // len(row)) for row in sorted(rows) for index in row]
