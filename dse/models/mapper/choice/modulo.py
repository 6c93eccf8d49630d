"""Modulo scheduling, with groups as the operations and processors as the ALUs.

A selection names the candidates that cover the program, and a width for each. They are packed on
the processors by a reservation table: all on all of them (time multiplexed), each on its own (space
multiplexed), or anything between. A lag then lets a group work on an earlier frame.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from dse.models.mapper.analysis.groups import Reals
from dse.models.mapper.choice.cover import cheapest_cover
from dse.models.mapper.choice.problem import Problem
from dse.models.mapper.choice.table import Allotment, CostTable
from dse.models.mapper.lowering.plan import Placement, Plan

Selection = tuple[Allotment, ...]  # in the program's order

# Heuristics that say which selections are looked at.
NEARLY_QUICKEST = 1.02  # times a candidate's least cycles
CHANNEL_WEIGHTS = (0.2, 0.8)  # of time on the global channel, against time on the processors
SLACKS = (0.55, 1.0, 1.1, 1.25, 1.5)  # the longest allotment, over the least possible period
SPACE_HANDICAP = 1.01  # space multiplexing has to earn its longer latency


class Packing(NamedTuple):
    period: float  # the estimated initiation interval
    processors: tuple[tuple[int, ...], ...]  # by allotment


def _cheapest(problem: Problem, costs: Reals) -> Selection:
    # Of widths that are equally good, the narrowest.
    costs = costs * (1 + 1e-4 * np.arange(costs.shape[1]))
    chosen = cheapest_cover(problem.root, costs.min(axis=1))[1]
    return tuple(Allotment(at, int(costs[at].argmin())) for at in chosen)


def _selections(table: CostTable) -> Iterator[Selection]:
    """From time multiplexed to space multiplexed. There is none if nothing fits."""
    problem, machine, cycles = table.problem, table.problem.machine, table.cycles
    quickest = _cheapest(problem, cycles)
    if quickest:
        yield _cheapest(problem, table.weighed)
    if (
        len(problem.root.candidates) == 1
        or machine.processors == 1
        or problem.in_turn
        or not quickest
    ):
        return
    area = cycles * problem.widths / machine.processors
    channel = table.traffic / machine.bandwidth
    wide = cycles <= NEARLY_QUICKEST * cycles.min(axis=1, keepdims=True)
    yield _cheapest(problem, np.where(wide, np.maximum(area, channel), np.inf))
    for weight in CHANNEL_WEIGHTS:
        costs = (1 - weight) * area + weight * channel
        cells = tuple(np.array(_cheapest(problem, costs)).T)
        least = max(area[cells].sum(), channel[cells].sum())
        for slack in SLACKS:
            allowed = wide | (cycles <= least * slack)
            if selection := _cheapest(problem, np.where(allowed, costs, np.inf)):
                yield selection


def _recurrences(problem: Problem, selection: Selection) -> list[int]:
    """State ties allotments into runs that hold one frame at a time. For each, its run's first."""
    firsts, reach = list[int](), -1
    for place, (candidate, _) in enumerate(selection):
        firsts.append(firsts[-1] if place <= reach else place)
        if held := problem.touched[candidate] & problem.analysis.structure.state:
            users = [n for n, (other, _) in enumerate(selection) if held & problem.touched[other]]
            reach = max(reach, *users)
    return firsts


def _width(table: CostTable, allotment: Allotment) -> int:
    trial = table.measured.get(allotment)
    return trial.plan[0].work.width if trial else int(table.problem.widths[allotment.column])


def pack(table: CostTable, selection: Selection) -> Packing:
    """The longest first, each on the processors that have the least to do."""
    problem = table.problem
    cycles = [float(table.cycles[allotment]) for allotment in selection]
    if problem.in_turn:
        return Packing(sum(cycles), (tuple(range(problem.machine.processors)),) * len(cycles))
    loads = [0.0] * problem.machine.processors
    processors: list[tuple[int, ...]] = [()] * len(selection)
    for at in sorted(range(len(selection)), key=lambda at: -cycles[at]):
        idlest = sorted(range(len(loads)), key=loads.__getitem__)
        processors[at] = tuple(sorted(idlest[: _width(table, selection[at])]))
        for processor in processors[at]:
            loads[processor] += cycles[at]
    channel = sum(table.traffic[allotment] for allotment in selection) / problem.machine.bandwidth
    firsts = _recurrences(problem, selection) if problem.overlap else [0] * len(selection)
    ends: list[float] = []
    for place, (candidate, _) in enumerate(selection):
        earlier = range(firsts[place], place)
        waits = (ends[n] for n in earlier if problem.conflict(selection[n].candidate, candidate))
        ends.append(max(waits, default=0.0) + cycles[place])
    return Packing(max(*loads, *ends, channel), tuple(processors))


def _lags(problem: Problem, selection: Selection, packing: Packing, *, always: bool) -> list[int]:
    """A consumer lags its producer by a period: `always`, or where their processors differ."""
    firsts, lags = _recurrences(problem, selection), dict[int, int]()
    for place, (candidate, _) in enumerate(selection):
        own = firsts[place]
        lags.setdefault(own, 0)
        for n in range(own):
            if problem.conflict(selection[n].candidate, candidate):
                step = 1 if always or packing.processors[n] != packing.processors[place] else 0
                lags[own] = max(lags[own], lags[firsts[n]] + step)
    return [lags[first] for first in firsts]


def plans(table: CostTable, selection: Selection) -> list[Plan]:
    """For a measured selection: plans with lags where processors change, nowhere and always."""
    works = [table.measured[allotment].plan[0].work for allotment in selection]
    packing, none = pack(table, selection), [0] * len(selection)
    choices = [none]
    if table.problem.overlap and not table.problem.in_turn:
        some = _lags(table.problem, selection, packing, always=False)
        choices = [some, none, _lags(table.problem, selection, packing, always=True)]
    found = (tuple(map(Placement, works, packing.processors, lags)) for lags in choices)
    return list(dict.fromkeys(found))


def best_selection(table: CostTable, skipped: Sequence[Selection]) -> tuple[float, Selection]:
    """The least estimated period, and its selection, which is empty if there is none."""
    fresh = [each for each in dict.fromkeys(_selections(table)) if each not in skipped]
    ranked = [
        (pack(table, each).period * (SPACE_HANDICAP if at else 1), each)
        for at, each in enumerate(fresh)
    ]
    return min(ranked, key=lambda pair: pair[0], default=(math.inf, ()))
