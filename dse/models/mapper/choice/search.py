"""The 2.0 mapper: choose groups and tiles, schedule them, allocate, simulate, and keep the best."""

from __future__ import annotations

import math
from dataclasses import replace

from dse.models.interface import Infeasible
from dse.models.mapper.choice.capacity import least_memory
from dse.models.mapper.choice.modulo import Selection, best_selection, pack, plans
from dse.models.mapper.choice.refine import refined, try_plan
from dse.models.mapper.choice.sampling import is_sampled
from dse.models.mapper.choice.table import CostTable
from dse.models.mapper.choice.trials import CLOSE, LARGE, Trial, size_of
from dse.models.units import spell

COSTLY = 1 / 4  # of the longest estimate. Shorter ones wait, since the selection may yet change.


class TooSmall(Infeasible):
    """No tiling fits the local memory."""

    def __init__(self, table: CostTable) -> None:
        self.needed, group = least_memory(table.problem, table.needs)
        has = spell(table.problem.machine.local_memory, "B")
        needs = f"{math.ceil(self.needed):,} bytes of local memory for its smallest tile"
        super().__init__(f"{group} needs {needs}, and a processor has {has}")


def _unmeasured(table: CostTable, selection: Selection) -> Selection:
    return tuple(allotment for allotment in selection if allotment not in table.measured)


def _costliest_measured(table: CostTable, waiting: Selection, period: float) -> CostTable:
    least = COSTLY * max(table.cycles[allotment] for allotment in waiting)
    for allotment in [each for each in waiting if table.cycles[each] >= least]:
        if math.isfinite(table.cycles[allotment]):
            table = refined(table, allotment, period)
    return table


def _seen_through(table: CostTable, selection: Selection, period: float) -> CostTable:
    """With no allowance left, finish this selection if it fits, and then look no further."""
    while all(math.isfinite(table.cycles[allotment]) for allotment in selection):
        waiting = _unmeasured(table, selection)
        if not waiting:
            return replace(table, only_measured=True)
        table = _costliest_measured(table, waiting, period)
    return table


def _composed(table: CostTable, selection: Selection, trial: Trial) -> Trial:
    """Samples at different scales do not overlap as their groups do, so the packing is taken.

    Groups of so many tiles gain nothing by overlapping their first and last ones.
    """
    period, lags = pack(table, selection).period, max(each.lag for each in trial.plan)
    latency = period * (lags + 1)
    return replace(trial, totals=replace(trial.totals, cycles=period, latency=latency))


def search(table: CostTable) -> tuple[CostTable, Trial]:
    """Try selections, the most promising first, until none promises a gain. Raises TooSmall."""
    best: Trial | None = None
    tried: list[Selection] = []
    while True:
        period, selection = best_selection(table, tried)
        if best and (period * CLOSE > best.totals.cycles or not table.trials.can_afford(best)):
            return table, best
        if not selection:
            raise TooSmall(table)
        if waiting := _unmeasured(table, selection):
            table = _costliest_measured(table, waiting, period)
            if table.trials.allowance <= 0:
                table = _seen_through(table, selection, period)
            continue
        tried.append(selection)
        for plan in plans(table, selection):
            table, trial = try_plan(table, plan, whole=True)
            if is_sampled(plan) and len(plan) > 1:
                trial = _composed(table, selection, trial)
            if best is None or trial.score < best.score:
                best = trial
            if size_of(trial.mapping) > LARGE or is_sampled(plan):
                break
