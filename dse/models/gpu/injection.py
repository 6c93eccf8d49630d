"""Chooses the rows that the host injects before each launch."""

import itertools
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache

from dse.models.gpu.analyser.rows import Index, Row
from dse.models.gpu.analyser.survey import KernelKey, Survey
from dse.models.gpu.footprint import typical_lines
from dse.models.gpu.geometry import buffer_size, concurrent_blocks
from dse.models.gpu.parameters import GpuParameters
from dse.models.simt.execution import Launch
from dse.models.simt.ptx.operations import LINE

Table = tuple[Row, ...]
Tables = tuple[Table, ...]  # for each launch
_Choice = Mapping[KernelKey, frozenset[int]]  # positions among a kernel's indexes

_WORTH = 0.5  # the heuristic wants more than this share of a row's requests to be of use
_GATED = 0.5  # the share of a row that it expects to be read behind a branch on loaded data
EXHAUSTIVE_ROWS = 5  # a kernel with more is searched a row at a time


def _table(point: GpuParameters, indexes: Sequence[Index], chosen: Collection[int]) -> Table:
    rows = dict.fromkeys(row for position in sorted(chosen) if (row := indexes[position].row))
    return tuple(rows)[: point.prefetch_table_rows]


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
        if (row := indexes[position].row)
        and (some := typical_lines(row, launch.grid, point.prefetch_row_limit))
    }
    chosen: set[int] = set()
    taken: set[int] = set()

    def worth(position: int) -> float:
        index, own = indexes[position], lines[position]
        used = min((index.touched_lines + 1) / len(own), 1) * (_GATED if index.gated else 1)
        return used * len(set(own) - taken) / len(own)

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


def _candidates(survey: Survey, key: KernelKey) -> frozenset[int]:
    """A kernel's predictable loads, less those that repeat another's row at every launch."""
    results = [survey.results[n] for kernel, n in dict.fromkeys(survey.launches) if kernel == key]
    positions = sorted(frozenset().union(*map(_loads, results)), reverse=True)
    return frozenset({tuple(each[n].row for each in results): n for n in positions}.values())


def _search(
    point: GpuParameters, survey: Survey, fitted: Tables, cycles: Callable[[Tables], int]
) -> Tables:
    """Improve one kernel's subset at a time until none improves. Never slower than `fitted`."""

    def tables(choice: _Choice) -> Tables:
        return tuple(_table(point, survey.results[n], choice[key]) for key, n in survey.launches)

    def cost(some: Tables) -> tuple[int, int]:
        return cycles(some), sum(map(len, some))

    candidates = {key: _candidates(survey, key) for key, _ in dict.fromkeys(survey.launches)}
    choice = {
        key: frozenset(n for n in candidates[key] if survey.results[number][n].row in table)
        for (key, number), table in zip(survey.launches, fitted, strict=True)
    }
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
    if not point.prefetches:
        return ((),) * len(launches)
    by_result: dict[int, Table] = {}
    for launch, (_, number) in zip(launches, survey.launches, strict=True):
        if number in by_result:
            continue
        indexes = survey.results[number]
        chosen: Collection[int] = range(len(indexes))
        if point.prefetch_rows == "loads":
            chosen = _loads(indexes)
        elif point.prefetch_rows != "all":
            chosen = _fit(point, launch, indexes)
        by_result[number] = _table(point, indexes, chosen)
    tables = tuple(by_result[number] for _, number in survey.launches)
    return (
        _search(point, survey, tables, cache(cycles)) if point.prefetch_rows == "best" else tables
    )
