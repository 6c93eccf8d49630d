"""Replaces an estimate: a few tilings are lowered and simulated on their own, and the best kept."""

from __future__ import annotations

from dataclasses import replace

from dse.models.mapper.choice import trials
from dse.models.mapper.choice.capacity import after_overflow
from dse.models.mapper.choice.table import (
    Allotment,
    CostTable,
    shortlist,
    to_simulate,
    with_measurement,
    with_needs,
)
from dse.models.mapper.choice.trials import CLOSE, Trial
from dse.models.mapper.lowering.plan import Home, Loop, Placement, Plan, Work, leaves

HOPE = 0.93  # a heuristic: estimates err either way, so a trial may take only this share of one


def try_plan(
    table: CostTable, plan: Plan, *, whole: bool, homes: tuple[Home, ...] = ()
) -> tuple[CostTable, Trial]:
    after, trial = trials.run(table.problem, table.trials, plan, homes, whole=whole)
    return replace(table, trials=after), trial


def try_work(table: CostTable, work: Work) -> tuple[CostTable, Trial | None]:
    """On its own. If it overflows the memory there is no trial, and the table has learnt that."""
    problem, work = table.problem, to_simulate(table, work)
    for tiled, _, alone in leaves(work):
        found = problem.parts(tiled, alone=alone).layout.bytes
        if found > problem.machine.local_memory:
            needs = after_overflow(problem, table.needs[tiled.group], tiled, found)
            return with_needs(table, tiled.group, needs), None
    return try_plan(table, _on_its_own(work), whole=False)


def _on_its_own(work: Work) -> Plan:
    return (Placement(work, tuple(range(work.width))),)


def _unshared(work: Work) -> Work:
    if isinstance(work, Loop):
        return Loop(tuple(map(_unshared, work.body)))
    return replace(work, shares=False)


def _worth_trying(table: CostTable, best: Trial, hope: float, period: float) -> bool:
    gain = best.totals.cycles - max(hope, best.ideal)
    return table.trials.can_afford(best) and gain > (CLOSE - 1) * period


def refined(table: CostTable, allotment: Allotment, period: float) -> CostTable:
    """With the allotment measured, or else estimated again because its first tiling overflowed.

    Gains that are small beside the schedule's `period` are not pursued.
    """
    first, *others = shortlist(table, allotment)
    table, best = try_work(table, first.work)
    if best is None:
        return table
    for work, cycles, traffic in others:
        hope = max(HOPE * cycles, traffic / table.problem.machine.bandwidth)
        if _worth_trying(table, best, hope, period):
            table, trial = try_work(table, work)
            if trial and trial.score < best.score:
                best = trial
    # Copying inputs from a neighbour makes processors wait for one another. Loading them instead
    # is taken to double the traffic.
    unshared, hope = _unshared(best.plan[0].work), 2 * best.totals.loads["bandwidth"]
    if unshared != best.plan[0].work and _worth_trying(table, best, hope, period):
        table, trial = try_plan(table, _on_its_own(unshared), whole=False)
        if trial.score < best.score:
            best = trial
    return with_measurement(table, allotment, best)
