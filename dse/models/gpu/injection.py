"""Chooses the rows that the host injects before each launch."""

import itertools
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache

from dse.models.gpu.analyser.rows import Index
from dse.models.gpu.analyser.survey import KernelKey, Survey
from dse.models.gpu.analyser.table import Row
from dse.models.gpu.footprint import Generator, typical_lines
from dse.models.gpu.geometry import buffer_size, concurrent_blocks
from dse.models.gpu.parameters import GpuParameters
from dse.models.gpu.prefetch_parameters import BY_BLOCK
from dse.models.simt.execution import Launch
from dse.models.simt.ptx.operations import LINE, SECTOR

Table = tuple[Row, ...]
Tables = tuple[Table, ...]  # for each launch
_Choice = Mapping[KernelKey, frozenset[int]]  # positions among a kernel's indexes

_WORTH = 0.5  # the heuristic wants more than this share of a row's requests to be of use
_GATED = 0.5  # the share of a row that it expects to be read behind a branch on loaded data
EXHAUSTIVE_ROWS = 5  # a kernel with more is searched a row at a time


def row_of(point: GpuParameters, index: Index) -> Row | None:
    """In the form that this machine's table takes. Only a tile has guards to clip by."""
    if not (index.tile and (point.prefetch_tiles or point.prefetch_clip)):
        return index.row
    if index.gated and point.prefetch_pacing and any(axis.is_loop for axis in index.tile.axes):
        return None  # the data decides whether that loop runs, or how far
    return replace(
        index.tile,
        guards=index.tile.guards * point.prefetch_clip,
        phase=index.tile.phase * point.prefetch_pacing,
    )


def _joined(one: Row, other: Row) -> Row | None:
    """The row that covers both, if they differ only by an offset that leaves no sector between."""
    shapes = [
        (row.base, row.element_size, row.minimum[:3], row.maximum[:3], row.axes, row.guards)
        for row in (one, other)
    ]
    gap = max(one.minimum[3], other.minimum[3]) - min(one.maximum[3], other.maximum[3])
    if shapes[0] != shapes[1] or gap * one.element_size > SECTOR:
        return None
    minimum, maximum = min(one.minimum, other.minimum), max(one.maximum, other.maximum)
    return replace(one, minimum=minimum, maximum=maximum, phase=min(one.phase, other.phase))


def _table(point: GpuParameters, indexes: Sequence[Index], chosen: Collection[int]) -> Table:
    rows: list[Row] = []
    for row in dict.fromkeys(filter(None, (row_of(point, indexes[n]) for n in sorted(chosen)))):
        for number, other in enumerate(rows if point.prefetch_merge else ()):
            if joined := _joined(other, row):
                rows[number] = joined
                break
        else:
            rows.append(row)
    return tuple(rows[: point.prefetch_table_rows])


def _loads(indexes: Sequence[Index]) -> frozenset[int]:
    return frozenset(n for n, index in enumerate(indexes) if index.row and index.kind == "load")


def _fit(point: GpuParameters, launch: Launch, indexes: Sequence[Index]) -> frozenset[int]:
    """Take the row whose requests bring the most that is new and will be read, while it fits.

    The blocks that a core runs together share its buffer equally.
    """
    room = buffer_size(point) // LINE // concurrent_blocks(point, launch)
    lines = {
        position: some
        for position in sorted(_loads(indexes))
        if (row := row_of(point, indexes[position]))
        and (some := typical_lines(row, launch.grid, Generator.of(point)))
    }
    chosen: set[int] = set()
    taken: set[int] = set()

    def worth(position: int) -> float:
        index, own = indexes[position], lines[position]
        used = min((index.touched_lines + 1) / len(own), 1) * (_GATED if index.gated else 1)
        return used * len(own - taken) / len(own)

    while lines and worth(best := max(lines, key=worth)) > _WORTH:
        together = taken.union(lines.pop(best))
        if not buffer_size(point) or len(together) <= room:
            chosen.add(best)
            taken = together
    return frozenset(chosen)


def _subsets(candidates: frozenset[int], current: frozenset[int]) -> Iterator[frozenset[int]]:
    """Every subset of a few candidates; of many, those that differ from `current` by one."""
    if len(candidates) > EXHAUSTIVE_ROWS:
        yield from (frozenset(), candidates, *(current ^ {one} for one in sorted(candidates)))
        return
    for size in range(len(candidates) + 1):
        yield from map(frozenset, itertools.combinations(sorted(candidates), size))


def _candidates(point: GpuParameters, survey: Survey, key: KernelKey) -> frozenset[int]:
    """A kernel's predictable loads, less those that repeat another's row at every launch."""
    results = [survey.results[n] for kernel, n in dict.fromkeys(survey.launches) if kernel == key]
    positions = sorted(frozenset().union(*map(_loads, results)), reverse=True)
    return frozenset(
        {tuple(row_of(point, each[n]) for each in results): n for n in positions}.values()
    )


def _search(
    point: GpuParameters,
    survey: Survey,
    fits: Mapping[int, Collection[int]],
    cycles: Callable[[Tables], int],
) -> Tables:
    """Improve one kernel's subset at a time until none improves. Never slower than `fits`."""

    def tables(choice: _Choice) -> Tables:
        return tuple(_table(point, survey.results[n], choice[key]) for key, n in survey.launches)

    def cost(some: Tables) -> tuple[int, int]:
        return cycles(some), sum(map(len, some))

    candidates = {key: _candidates(point, survey, key) for key, _ in dict.fromkeys(survey.launches)}
    choice = {}
    for key, number in dict.fromkeys(survey.launches):
        rows = [row_of(point, index) for index in survey.results[number]]
        fitting = {rows[n] for n in fits[number]}
        choice[key] = frozenset(n for n in candidates[key] if rows[n] in fitting)
    fitted = tuple(_table(point, survey.results[n], fits[n]) for _, n in survey.launches)
    before = None
    while choice != before:
        before = choice
        for key, own in candidates.items():
            trials = [choice, *({**choice, key: some} for some in _subsets(own, choice[key]))]
            choice = min(trials, key=lambda trial: cost(tables(trial)))
    return min(tables(choice), fitted, key=cost)


def choose_rows(
    point: GpuParameters,
    launches: Sequence[Launch],
    survey: Survey,
    cycles: Callable[[Tables], int],
) -> Tables:
    """`cycles` times the workload with some tables, for the search."""
    if not point.prefetches or point.prefetch not in BY_BLOCK:
        return ((),) * len(launches)
    chosen: dict[int, Collection[int]] = {}
    for launch, (_, number) in zip(launches, survey.launches, strict=True):
        if number in chosen:
            continue
        indexes = survey.results[number]
        chosen[number] = range(len(indexes))
        if point.prefetch_rows == "loads":
            chosen[number] = _loads(indexes)
        elif point.prefetch_rows != "all":
            chosen[number] = _fit(point, launch, indexes)
    if point.prefetch_rows == "best":
        return _search(point, survey, chosen, cache(cycles))
    tables = {number: _table(point, survey.results[number], own) for number, own in chosen.items()}
    return tuple(tables[number] for _, number in survey.launches)
