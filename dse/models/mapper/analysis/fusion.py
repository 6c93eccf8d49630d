"""Every legal way to group the statements that the mapper will choose among.

Loops are distributed as far as dependences allow, or as it pays, into a sequence of nests. A
candidate runs some nests in a row: as one tiled group, or, for a nest that cannot be tiled well, as
its source loop run serially around a sequence of its own.
"""

from __future__ import annotations

import heapq
import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from dse.models.mapper.analysis import bands
from dse.models.mapper.analysis.bands import Row, Size
from dse.models.mapper.analysis.dependences import Edge
from dse.models.mapper.analysis.polytopes import Form
from dse.models.mapper.program import Statement

ALL_RUNS_UP_TO = 10
SLIGHT = 0.01  # of its predecessor's work: in a long sequence, such a nest is not tried apart
NEGLIGIBLE = 0.001  # of a run's work
MAX_FUSED_ROWS = 4
MAX_FUSED_STATEMENTS = 200
# In a network. Runs of bounded length keep the work in proportion to its depth.
MAX_FUSED_LAYERS = 4
LARGEST_WINDOW = 128  # terms, as of an 11 by 11 filter, that a tile need not be able to cut


@dataclass(frozen=True)
class Band:
    """Statements tiled together along `rows`, inside `depth` loops that run in sequence."""

    statements: tuple[Statement, ...]
    depth: int
    rows: tuple[Row, ...]
    edges: tuple[Edge, ...] | None  # between them, in one iteration of those loops; None if unknown
    fused: bool = False


@dataclass(frozen=True)
class Candidate:
    """A way to run the nests from `first` to `last`."""

    first: int
    last: int
    body: int | NestSequence  # a group's index, or the body of a sequential loop


@dataclass(frozen=True)
class NestSequence:
    """The body of the program or of a sequential loop, and the ways to run its parts."""

    nests: int
    candidates: tuple[Candidate, ...]


def _is_call(statements: Sequence[Statement]) -> bool:
    return any(statement.opaque for statement in statements)


class Planner:
    """Builds the sequences, and collects their bands in `bands`."""

    def __init__(
        self, edges: Sequence[Edge], sizes: Mapping[str, Size], *, skewing: bool, layered: bool
    ) -> None:
        self.sizes, self.skewing, self.layered = sizes, skewing, layered
        self.leaving: dict[str, list[tuple[int, Edge]]] = defaultdict(list)
        for number, edge in enumerate(edges):
            self.leaving[edge.source.name].append((number, edge))
        self.bands: list[Band] = []

    def _add(self, band: Band) -> int:
        self.bands.append(band)
        return len(self.bands) - 1

    def _within(self, statements: Sequence[Statement], depth: int) -> list[Edge]:
        names = {statement.name for statement in statements}
        edges = sorted(pair for name in names for pair in self.leaving[name])
        return [edge for _, edge in edges if edge.level >= depth and edge.target.name in names]

    def _work(self, statements: Sequence[Statement]) -> int:
        return sum(self.sizes[statement.name].work for statement in statements)

    def _cycles(self, statements: Sequence[Statement], depth: int) -> list[list[Statement]]:
        """The strongly connected components, in an order that keeps loop nests together."""
        number = {statement.name: at for at, statement in enumerate(statements)}
        pairs = [
            (number[e.source.name], number[e.target.name]) for e in self._within(statements, depth)
        ]
        ends = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
        graph = coo_array(([1] * len(pairs), ends), shape=(len(statements),) * 2)
        count, label = connected_components(graph, connection="strong")
        members = [[s for s in statements if label[number[s.name]] == c] for c in range(count)]
        waits = [set[int]() for _ in members]
        for source, target in pairs:
            waits[label[target]] |= {label[source]} - {label[target]}

        def urgency(component: int) -> tuple[int, int, int]:
            head = members[component][0]
            kind = 1 if head.depth > depth else 2 if head.opaque else 0
            return kind, number[head.name], component

        ready = sorted(urgency(c) for c in range(count) if not waits[c])
        order = []
        while ready:
            order.append(done := heapq.heappop(ready)[2])
            for component, waiting in enumerate(waits):
                if waiting == {done}:
                    heapq.heappush(ready, urgency(component))
                waiting.discard(done)
        return [members[component] for component in order]

    def _band(self, statements: Sequence[Statement], depth: int, cycles: Mapping[str, int]) -> Band:
        ordered = tuple(sorted(statements, key=lambda statement: statement.position))
        edges = self._within(ordered, depth)
        rows = bands.band(ordered, edges, depth, self.sizes, cycles, skewing=False)
        return Band(ordered, depth, tuple(rows), tuple(edges))

    def _is_fine(self, band: Band) -> bool:
        least = bands.least_tile(band.rows, band.statements, band.depth, self.sizes)
        return least <= (LARGEST_WINDOW if self.layered else 1)

    def _merged(self, a: Band, b: Band, cycles: Mapping[str, int]) -> Band | None:
        """Two parts of one source loop as one nest, if that costs no freedom or parallelism."""
        both = (*a.statements, *b.statements)
        one_stage = max(bands.stage_numbers(both, a.depth).values()) == 0
        if not one_stage or _is_call(both) or len(both) > MAX_FUSED_STATEMENTS:
            return None
        band = self._band(both, a.depth, cycles)
        heavier = max(a, b, key=lambda part: self._work(part.statements))
        parallel = [sum(not row.carried for row in each.rows) for each in (band, heavier)]
        free = all(
            bands.loops_in(band.rows, s) >= bands.loops_in(part.rows, s)
            for part in (a, b)
            for s in part.statements
        )
        return band if free and parallel[0] >= parallel[1] else None

    def fuse(self, statements: Sequence[Statement], depth: int) -> NestSequence:
        components = self._cycles(statements, depth)
        cycles = {s.name: at for at, component in enumerate(components) for s in component}
        nests: list[Band] = []
        for component in components:
            nest = self._band(component, depth, cycles)
            while nests and (merged := self._merged(nests[-1], nest, cycles)):
                nest = merged
                nests.pop()
            nests.append(nest)
        candidates = []
        for at, nest in enumerate(nests):
            candidates += [Candidate(at, at, body) for body in self._alone(nest, cycles)]
        for first, last in self._runs(nests):
            if band := self._fused(nests[first : last + 1], cycles):
                candidates.append(Candidate(first, last, self._add(band)))
        return NestSequence(len(nests), tuple(candidates))

    def _heavy(self, nests: Sequence[Band]) -> list[Band]:
        """All but the nests that are so light that they can sit anywhere in a fused group."""
        least = NEGLIGIBLE * sum(self._work(nest.statements) for nest in nests)
        return [
            nest
            for nest in nests
            if self._work(nest.statements) > least or _is_call(nest.statements)
        ]

    def _runs(self, nests: Sequence[Band]) -> list[tuple[int, int]]:
        """The runs to try fusing. A heavy nest with no rows ends them."""
        runs = set()
        fixed = {id(nest) for nest in self._heavy(nests) if not nest.rows}
        for can_fuse, members in itertools.groupby(
            range(len(nests)), lambda at: id(nests[at]) not in fixed
        ):
            places = list(itertools.dropwhile(lambda at: not nests[at].rows, members))
            if not places:
                continue
            heads = places[:1]
            for at in places[1:]:
                head, own = nests[heads[-1]].statements, nests[at].statements
                same_loop = head[0].shared_loops(own[0]) > nests[at].depth
                if len(places) <= 6 or not (
                    same_loop or self._work(own) < SLIGHT * self._work(head)
                ):
                    heads.append(at)
            ends = [*heads[1:], places[-1] + 1]
            for first, last in _spans(len(heads), self.layered) if can_fuse else ():
                stops = range(heads[last], ends[last])
                runs |= {
                    (heads[first], stop)
                    for stop in (stops if ends[last] == ends[-1] else stops[-1:])
                }
        return sorted((first, last) for first, last in runs if first < last)

    def _alone(self, nest: Band, cycles: Mapping[str, int]) -> Iterator[int | NestSequence]:
        statements, depth = nest.statements, nest.depth
        yield self._add(nest)
        in_one_loop = all(statements[0].shared_loops(other) > depth for other in statements)
        serial = all(row.carried for row in nest.rows)
        deep = max(statement.depth for statement in statements) > depth + 1
        if self.skewing and not self._is_fine(nest):
            assert nest.edges is not None
            rows = bands.band(statements, nest.edges, depth, self.sizes, cycles, skewing=True)
            if len(rows) > len(nest.rows):
                yield self._add(Band(statements, depth, tuple(rows), nest.edges))
        if in_one_loop and (not self._is_fine(nest) or (serial and deep)):
            yield self.fuse(statements, depth + 1)

    def _fused(self, nests: Sequence[Band], cycles: Mapping[str, int]) -> Band | None:
        """The nests as one group, along the rows that nearly all their work follows."""
        statements = [statement for nest in nests for statement in nest.statements]
        heavy = self._heavy(nests)
        if not all(nest.rows for nest in heavy) or len(statements) > MAX_FUSED_STATEMENTS:
            return None
        if not _share_arrays(nests):
            return None
        band = self._band(statements, nests[0].depth, cycles)
        rows = [
            row
            for row in band.rows
            if 10 * self._work([s for s in statements if row.loops[s.name] is None])
            <= self._work(statements)
        ]
        follows = (
            any(row.loops[s.name] is not None for row in rows for s in nest.statements)
            for nest in heavy
        )
        if not all(follows):
            return None
        return Band(
            band.statements, band.depth, tuple(rows[:MAX_FUSED_ROWS]), band.edges, fused=True
        )

    def source_order(self, statements: Sequence[Statement], depth: int) -> NestSequence:
        """The sequence that needs no dependences: any one loop can be cut into strips."""
        candidates = []
        loops = itertools.groupby(statements, key=lambda statement: statement.position[depth])
        for at, (_, members) in enumerate(loops):
            nest = tuple(members)
            rows: tuple[Row, ...] = ()
            if nest[0].depth > depth:
                forms = {
                    s.name: Form(tuple(int(d == depth) for d in range(s.depth)), 0) for s in nest
                }
                rows = (
                    Row(forms, dict.fromkeys(forms, depth), carried=True, recurrent=frozenset([0])),
                )
            candidates.append(Candidate(at, at, self._add(Band(nest, depth, rows, None))))
            if max(statement.depth for statement in nest) > depth + 1:
                candidates.append(Candidate(at, at, self.source_order(nest, depth + 1)))
        return NestSequence(candidates[-1].last + 1, tuple(candidates))


def _share_arrays(nests: Sequence[Band]) -> bool:
    """Whether shared arrays join all the nests."""
    arrays = [{a.array for s in nest.statements for a in s.accesses} for nest in nests]
    joined = arrays.pop()
    while touching := [names for names in arrays if names & joined]:
        joined = joined.union(*touching)
        arrays = [names for names in arrays if names not in touching]
    return not arrays


def _spans(count: int, layered: bool) -> Iterator[tuple[int, int]]:
    """Runs among `count` items: all, or if there are many, the short, aligned and whole ones."""
    for first, last in itertools.combinations_with_replacement(range(count), 2):
        length = last - first + 1
        aligned = length & (length - 1) == 0 and first % max(1, length // 2) == 0
        wanted = count <= ALL_RUNS_UP_TO or length in (3, count) or aligned
        if length <= MAX_FUSED_LAYERS if layered else wanted:
            yield first, last
