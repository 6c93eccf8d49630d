"""Affine partitioning: coordinates along which a set of statements can be tiled together.

A row gives each statement a linear function of its iterators, plus a shift, such that no
dependence goes backwards. Rows that are all like that can be tiled, and ordered, in any way. A row
along which every dependence has distance 0 is parallel.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from dse.models.mapper.analysis.dependences import Edge
from dse.models.mapper.analysis.polytopes import Form
from dse.models.mapper.program import IN, Statement

Weights = tuple[Fraction, ...]
SKEW_FACTORS = (1, 2, 3, 4, 6, 8)
MAX_ROWS = 7


@dataclass(frozen=True)
class Size:
    """How large a statement is."""

    instances: int
    bounds: tuple[tuple[int, int], ...]  # of each iterator
    work: int

    def extent(self, loop: int) -> int:
        return self.bounds[loop][1] - self.bounds[loop][0] + 1


@dataclass(frozen=True)
class Row:
    forms: Mapping[str, Form]  # by statement
    loops: Mapping[str, int | None]  # the iterator that each statement adds, if any
    carried: bool  # some dependence advances along it
    recurrent: frozenset[int]  # the stages between whose own instances one does
    skewed: bool = False

    def advances(self, edge: Edge) -> bool:
        source, target = self.forms[edge.source.name], self.forms[edge.target.name]
        weights = (*(-weight for weight in source.weights), *target.weights)
        return edge.span(weights)[1] + target.constant - source.constant > 0


def stage_numbers(statements: Sequence[Statement], depth: int) -> dict[str, int]:
    """A tile runs each loop nest as a kernel, a stage; neighbours with no loop share one."""
    numbers: dict[str, int] = {}
    previous, stage = None, -1
    for statement in sorted(statements, key=lambda statement: statement.position):
        is_plain = statement.depth == depth and not statement.opaque
        nest = -1 if is_plain else statement.position[depth]
        stage += nest != previous
        numbers[statement.name], previous = stage, nest
    return numbers


def _distances(edge: Edge, source: Weights, target: Weights) -> tuple[Fraction, Fraction]:
    weights = (*(-weight for weight in source), *target)
    scale = math.lcm(*(weight.denominator for weight in weights))
    low, high = edge.span(tuple(int(weight * scale) for weight in weights))
    return Fraction(low, scale), Fraction(high, scale)


class _Choice(NamedTuple):
    """What a statement adds to a row: an iterator times a scale, or nothing."""

    loop: int | None
    scale: Fraction = Fraction(1)
    tail: int | None = None  # an inner iterator that fills the steps of the scaled one


class _Search:
    """Extends one iterator of the heaviest statement to a row for all, nearest neighbours first."""

    def __init__(
        self,
        statements: Sequence[Statement],
        edges: Sequence[Edge],
        depth: int,
        sizes: Mapping[str, Size],
        cycles: Mapping[str, int],
    ) -> None:
        self.depth, self.sizes, self.cycles, self.edges = depth, sizes, cycles, edges
        self.incident: dict[str, list[Edge]] = defaultdict(list)
        for edge in edges:
            for name in {edge.source.name, edge.target.name}:
                self.incident[name].append(edge)
        self.order = self._ordered(statements)
        self.rows: list[Row] = []
        self.literal = False  # prefer the source's own loops to short dependences
        self.weights: dict[str, Weights] = {}
        self.loops: dict[str, int | None] = {}
        self.steps = 0

    def _ordered(self, statements: Sequence[Statement]) -> list[Statement]:
        order: list[Statement] = []
        waiting, reached = {statement.name: statement for statement in statements}, set[str]()
        while waiting:
            name = max(waiting, key=lambda n: (n in reached, self.sizes[n].work, waiting[n].depth))
            order.append(waiting.pop(name))
            reached |= {end.name for e in self.incident[name] for end in (e.source, e.target)}
        return order

    def find(self, loop: int, skew: Sequence[int]) -> Row | None:
        """A row in which the heaviest statement has `loop`, plus `skew` times the earlier rows."""
        self.weights, self.loops, self.steps = {}, {}, 12 * len(self.order) + 24
        shifts = self._extend(0, {}, loop, skew)
        if shifts is None:
            return None
        numbers = [*shifts.values(), *(w for weights in self.weights.values() for w in weights)]
        scale = math.lcm(*(number.denominator for number in numbers))
        forms = {
            name: Form(tuple(int(w * scale) for w in weights), int(shifts[name] * scale))
            for name, weights in self.weights.items()
        }
        row, stages = (
            Row(forms, self.loops, False, frozenset()),
            stage_numbers(self.order, self.depth),
        )
        carried = [edge for edge in self.edges if row.advances(edge)]
        ends = [(stages[edge.source.name], stages[edge.target.name]) for edge in carried]
        recurrent = frozenset(source for source, target in ends if source == target)
        return Row(forms, self.loops, bool(carried), recurrent, any(skew))

    def _extend(
        self, count: int, shifts: dict[str, Fraction], seed: int, skew: Sequence[int]
    ) -> dict[str, Fraction] | None:
        if count == len(self.order):
            return shifts
        statement = self.order[count]
        choices = [_Choice(seed)] if count == 0 else self._ranked(statement, skew)
        for choice in choices:
            self.steps -= 1
            if self.steps < 0:
                break
            self.weights[statement.name] = self._function(statement, choice, skew)
            self.loops[statement.name] = choice.loop
            shifted = self._shifted(statement, shifts)
            result = None if shifted is None else self._extend(count + 1, shifted, seed, skew)
            if result is not None:
                return result
            del self.weights[statement.name], self.loops[statement.name]
        return None

    def _function(self, statement: Statement, choice: _Choice, skew: Sequence[int]) -> Weights:
        earlier = [row.forms[statement.name].weights for row in self.rows]
        return tuple(
            (choice.scale if at == choice.loop else Fraction(at == choice.tail))
            + sum(factor * weights[at] for factor, weights in zip(skew, earlier, strict=False))
            for at in range(statement.depth)
        )

    def _placed(self, statement: Statement) -> Iterator[tuple[Edge, Statement]]:
        """Its edges to statements that have their functions already."""
        for edge in self.incident[statement.name]:
            other = edge.target if edge.source is statement else edge.source
            if other.name in self.weights and other is not statement:
                yield edge, other

    def _reach(self, name: str) -> Fraction:
        """The range that a placed statement's own iterator gives the row."""
        loop = self.loops[name]
        return (
            Fraction(0)
            if loop is None
            else self.weights[name][loop] * self.sizes[name].extent(loop)
        )

    def _choices(self, statement: Statement, reach: Fraction) -> Iterator[_Choice]:
        """`reach` is the range that its placed neighbours have, if it may be scaled to theirs."""
        size = self.sizes[statement.name]
        yield _Choice(None)
        for loop in range(self.depth, statement.depth):
            yield _Choice(loop)
            ratio = reach / size.extent(loop)
            if not ratio or size.extent(loop) <= 3 or 0.8 < ratio < 1.25:
                continue
            # One stage decimates or interpolates the other's samples.
            factor = max(ratio, 1 / ratio)
            for rounded in dict.fromkeys((Fraction(round(factor)), factor.limit_denominator(3))):
                scale = rounded if ratio > 1 else 1 / rounded
                tails = [at for at in range(loop + 1, statement.depth) if size.extent(at) == scale]
                if scale != 1:
                    yield from (_Choice(loop, scale, tail) for tail in (None, *tails[:1]))

    def _ranked(self, statement: Statement, skew: Sequence[int]) -> list[_Choice]:
        """Its choices, those that keep dependences shortest first."""
        size, placed = self.sizes[statement.name], list(self._placed(statement))
        reaches = (self._reach(other.name) for _, other in placed if not any(skew))
        used, ranks = {row.loops[statement.name] for row in self.rows}, {}
        for choice in self._choices(statement, max(reaches, default=Fraction(0))):
            loop, scale, _ = choice
            own = self._function(statement, choice, skew)
            spread, loose, kept = Fraction(0), False, False
            for edge, other in placed:
                ends = (own, self.weights[other.name])
                low, high = _distances(edge, *(ends if edge.source is statement else ends[::-1]))
                spread += high - low
                if loop is None:
                    continue
                kept |= self.loops[other.name] == loop and statement.shared_loops(other) > loop
                apart = self.cycles[statement.name] != self.cycles[other.name]
                if (reach := self._reach(other.name)) and (apart or scale != 1):
                    loose |= 2 * (high - low) > max(reach, scale * size.extent(loop))
            if not loose:
                strange, spent = not self._suits(statement, loop), loop is None or loop in used
                ranks[choice] = (self.literal and not kept, spread, strange, spent)
        return sorted(ranks, key=lambda choice: ranks[choice])

    def _suits(self, statement: Statement, loop: int | None) -> bool:
        """Whether a placed statement has the same source loop, or walks an array the same way."""
        if loop is None:
            return False
        own = _walks(statement, loop)
        return any(
            (theirs == loop and statement.shared_loops(other) > loop) or own & _walks(other, theirs)
            for other in self.order
            if other is not statement and (theirs := self.loops.get(other.name)) is not None
        )

    def _shifted(
        self, statement: Statement, shifts: dict[str, Fraction]
    ) -> dict[str, Fraction] | None:
        """Shifts, as tight as can be, under which no dependence goes back; None if none exist."""

        def least(edge: Edge) -> Fraction:
            return _distances(edge, self.weights[edge.source.name], self.weights[edge.target.name])[
                0
            ]

        placed = list(self._placed(statement))
        after = [shifts[o.name] - least(edge) for edge, o in placed if edge.target is statement]
        before = [shifts[o.name] + least(edge) for edge, o in placed if edge.source is statement]
        shifts = {
            **shifts,
            statement.name: max(after) if after else min(before, default=Fraction(0)),
        }
        pending = [statement.name]
        while pending:
            name = pending.pop(0)
            for edge in self.incident[name]:
                target = edge.target.name
                if edge.source.name == name and target in shifts:
                    needed = shifts[name] - least(edge)
                    if needed > shifts[target]:
                        if target == statement.name:
                            return None  # a cycle goes backwards
                        shifts[target] = needed
                        pending.append(target)
        return shifts


def _walks(statement: Statement, loop: int) -> set[tuple[str, int]]:
    """The arrays' dimensions whose subscripts hold an iterator."""
    return {
        (access.array, dimension)
        for access in statement.accesses
        for dimension, subscript in enumerate(access.subscripts)
        if subscript.involves_dims(IN, loop, 1)
    }


def band(
    statements: Sequence[Statement],
    edges: Sequence[Edge],
    depth: int,
    sizes: Mapping[str, Size],
    cycles: Mapping[str, int],
    *,
    skewing: bool,
) -> list[Row]:
    """Rows for statements inside `depth` shared loops. `cycles` numbers their dependence cycles."""
    search = _Search(statements, edges, depth, sizes, cycles)
    seed, found = search.order[0], []
    loops = [loop for loop in range(depth, seed.depth) if sizes[seed.name].extent(loop) > 1]
    for search.literal in (False, True):
        search.rows = []
        for loop in loops[:MAX_ROWS]:
            skews: list[tuple[int, ...]] = [()]
            if skewing and search.rows:
                skews += [(factor,) for factor in SKEW_FACTORS]
                skews += [(factor,) * len(search.rows) for factor in (1, 2) if len(search.rows) > 1]
            if row := next((row for skew in skews if (row := search.find(loop, skew))), None):
                search.rows.append(row)
        found.append(search.rows)
        if (
            len(statements) == len({cycles[s.name] for s in statements})
            or least_tile(search.rows, statements, depth, sizes) == 1
        ):
            break
    return max(
        found, key=lambda rows: sum(sizes[s.name].work * loops_in(rows, s) for s in statements)
    )


def loops_in(rows: Sequence[Row], statement: Statement) -> int:
    """How many of a statement's loops the rows cut."""
    return len({row.loops[statement.name] for row in rows} - {None})


def least_tile(
    rows: Sequence[Row], statements: Sequence[Statement], depth: int, sizes: Mapping[str, Size]
) -> int:
    """The most instances of one statement that the rows cannot tell apart."""
    return max(
        math.prod(
            sizes[statement.name].extent(loop)
            for loop in range(depth, statement.depth)
            if all(row.loops[statement.name] != loop for row in rows)
        )
        for statement in statements
    )
