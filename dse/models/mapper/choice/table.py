"""What each candidate costs on each number of processors: estimated at first, and then measured."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dse.models.mapper.analysis.fusion import Candidate, NestSequence
from dse.models.mapper.analysis.groups import Reals
from dse.models.mapper.analysis.tilings import Spread
from dse.models.mapper.choice import estimate
from dse.models.mapper.choice.capacity import Needs, estimated_needs
from dse.models.mapper.choice.cover import cheapest_cover
from dse.models.mapper.choice.estimate import CYCLES, KERNELS, THRIFT, TRAFFIC
from dse.models.mapper.choice.problem import Problem
from dse.models.mapper.choice.sampling import SIMULATED, kernels_in, sampled
from dse.models.mapper.choice.trials import ALLOWANCE, Trial, Trials, no_trials
from dse.models.mapper.lowering.plan import Loop, Tiled, Work

TRIED = 8  # tilings for one allotment


class Allotment(NamedTuple):
    """A candidate on at most so many processors. It indexes the table."""

    candidate: int
    column: int  # in `Problem.widths`


class Priced(NamedTuple):
    """Work, with what it takes in a frame."""

    work: Work
    cycles: float
    traffic: float  # global bytes


def prices_of(frame: Reals) -> Reals:
    """In cycles, for each figure of an estimate: `THRIFT` to first order, around a frame's sums.

    Kernels cost only the mapper's own time, which does not matter within its allowance.
    """
    amounts = np.maximum(frame, [1, 1, ALLOWANCE])
    return np.asarray(np.array([1, THRIFT, THRIFT]) * amounts[CYCLES] / amounts)


@dataclass(frozen=True)
class CostTable:
    """All that the search has learnt. Each of its steps makes a new table from the last."""

    problem: Problem
    needs: tuple[Needs, ...]  # by group
    by_group: tuple[Reals, ...]  # [column, figure]: of its best tiling that fits
    estimates: Reals  # [candidate, column, figure]
    errors: Reals  # by candidate: its first measurement over its estimate, and at least 1
    measured: Mapping[Allotment, Trial]
    trials: Trials
    frame: Reals  # the figures of the best selection, as they were first estimated
    only_measured: bool = False  # estimates count as infinite, so that none is chosen
    samples: bool = True  # work with very many tiles is thinned

    @cached_property
    def cycles(self) -> Reals:
        """[candidate, column]; infinite if nothing fits."""
        cycles: Reals = self.estimates[:, :, CYCLES] * self.errors[:, None]
        if self.only_measured:
            cycles[:] = np.inf
        for allotment, trial in self.measured.items():
            cycles[allotment] = trial.totals.cycles
        return cycles

    @cached_property
    def traffic(self) -> Reals:
        """[candidate, column]: global bytes."""
        traffic = self.estimates[:, :, TRAFFIC].copy()
        for allotment, trial in self.measured.items():
            traffic[allotment] = trial.totals.global_bytes
        return traffic

    @cached_property
    def weighed(self) -> Reals:
        """[candidate, column]: cycles, with the price of the traffic and the kernels."""
        kernels = self.estimates[:, :, KERNELS].copy()
        for allotment, trial in self.measured.items():
            kernels[allotment] = trial.totals.kernels
        _, byte, kernel = prices_of(self.frame)
        return np.asarray(self.cycles + byte * self.traffic + kernel * kernels)


def rates_of(problem: Problem, group: int) -> estimate.Rates:
    analysis = problem.analysis
    own, repeats = analysis.structure.groups[group], analysis.repeats[group]
    overlaps = problem.overlap and not own.depth
    return estimate.Rates.of(problem.machine, own.operations, repeats, overlaps=overlaps)


def _of_group(problem: Problem, group: int, needs: Needs) -> Reals:
    costs, fitting = (
        problem.analysis.tilings[group].costs,
        needs.fitting(problem.machine.local_memory),
    )
    figures = estimate.best_by_width(costs, fitting, problem.widths, rates_of(problem, group))
    return np.asarray(figures * problem.analysis.repeats[group])


def _of_sequence(sequence: NestSequence, by_group: Sequence[Reals]) -> Reals:
    return np.array([_of_candidate(candidate, by_group) for candidate in sequence.candidates])


def _of_candidate(candidate: Candidate, by_group: Sequence[Reals]) -> Reals:
    if isinstance(candidate.body, int):
        return by_group[candidate.body]
    inner = _of_sequence(candidate.body, by_group)
    figures = np.full(inner.shape[1:], np.inf)
    for column in range(len(figures)):
        if allotments := _quickest_body(candidate.body, inner, column):
            figures[column] = sum(inner[allotment] for allotment in allotments)
    return figures


def _quickest_body(body: NestSequence, figures: Reals, column: int) -> list[Allotment]:
    """For a sequential loop on the processors of `column`. Each group may use fewer."""
    cycles = figures[:, : column + 1, CYCLES]
    chosen = cheapest_cover(body, cycles.min(axis=1))[1]
    return [Allotment(at, int(cycles[at].argmin())) for at in chosen]


def estimated(problem: Problem) -> CostTable:
    """The table before any trial."""
    needs = estimated_needs(problem)
    by_group = tuple(_of_group(problem, group, each) for group, each in enumerate(needs))
    estimates = _of_sequence(problem.root, by_group)
    errors = np.ones(len(estimates))
    quickest = _quickest_body(problem.root, estimates, len(problem.widths) - 1)
    frame = sum((estimates[each] for each in quickest), np.zeros(KERNELS + 1))
    table = CostTable(problem, needs, by_group, estimates, errors, {}, no_trials(problem), frame)
    # The quickest may have far more kernels than what is as quick, and would then be sampled.
    chosen = cheapest_cover(problem.root, table.weighed.min(axis=1))[1]
    cells = (estimates[at, table.weighed[at].argmin()] for at in chosen)
    return replace(table, frame=sum(cells, np.zeros(KERNELS + 1)))


def to_simulate(table: CostTable, work: Work) -> Work:
    """The work, or a sample of it if it or the frame has too many kernels."""
    own = kernels_in(table.problem.analysis, work)
    if not table.samples or max(own, table.frame[KERNELS]) <= SIMULATED:
        return work
    return sampled(table.problem.analysis, work, own / max(own, table.frame[KERNELS]))


def with_needs(table: CostTable, group: int, own: Needs) -> CostTable:
    """Estimated again, now that fewer of a group's tilings fit."""
    needs, by_group = list(table.needs), list(table.by_group)
    needs[group], by_group[group] = own, _of_group(table.problem, group, own)
    estimates = _of_sequence(table.problem.root, by_group)
    return replace(table, needs=tuple(needs), by_group=tuple(by_group), estimates=estimates)


def with_measurement(table: CostTable, allotment: Allotment, trial: Trial) -> CostTable:
    """A candidate's first measurement also scales its estimates at other widths."""
    errors = table.errors.copy()
    if all(other.candidate != allotment.candidate for other in table.measured):
        expected = table.estimates[allotment][CYCLES]
        errors[allotment.candidate] = max(1.0, trial.totals.cycles / expected)
    return replace(table, errors=errors, measured={**table.measured, allotment: trial})


def shortlist(table: CostTable, allotment: Allotment) -> list[Priced]:
    """The work that could fill an allotment, with its estimates, in the order to try it."""
    return _shortlist(table, table.problem.root.candidates[allotment.candidate], allotment.column)


def _shortlist(table: CostTable, candidate: Candidate, column: int) -> list[Priced]:
    body = candidate.body
    if isinstance(body, int):
        return _tilings(table, body, int(table.problem.widths[column]))
    allotments = _quickest_body(body, _of_sequence(body, table.by_group), column)
    lists = [_shortlist(table, body.candidates[at], own) for at, own in allotments]
    loops = []
    # The nth loop takes each group's nth tiling, or its last.
    for rank in range(max(map(len, lists))):
        works, cycles, traffic = zip(
            *(each[min(rank, len(each) - 1)] for each in lists), strict=True
        )
        loops.append(Priced(Loop(works), sum(cycles), sum(traffic)))
    return loops


def _tilings(table: CostTable, group: int, width: int) -> list[Priced]:
    problem = table.problem
    costs, repeats = problem.analysis.tilings[group].costs, problem.analysis.repeats[group]
    fitting = table.needs[group].fitting(problem.machine.local_memory)
    tilings, figures = estimate.shortlist(costs, fitting, width, rates_of(problem, group))
    return [
        Priced(tiled_of(problem, group, tiling, width), each[CYCLES], each[TRAFFIC])
        for tiling, each in zip(tilings[:TRIED].tolist(), figures[:TRIED] * repeats, strict=True)
    ]


def tiled_of(problem: Problem, group: int, tiling: int, width: int) -> Tiled:
    """On as many of `width` processors as it can use."""
    costs = problem.analysis.tilings[group].costs
    used = int(min(width, np.ceil(costs.chunks[tiling])))
    is_wavefront = costs.spread[tiling] == Spread.COLUMNS and costs.path[tiling] > 0
    return Tiled(group, tiling, used, shares=used > 1 and not is_wavefront)
