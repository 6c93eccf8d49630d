"""Estimates for groups that must leave room to arrays on the chip, and so have less to move."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from dse.models.mapper.analysis.groups import Reals
from dse.models.mapper.analysis.measure import Longs
from dse.models.mapper.analysis.tilings import Costs
from dse.models.mapper.choice import estimate
from dse.models.mapper.choice.allocation import share_of
from dse.models.mapper.choice.cover import cheapest_cover
from dse.models.mapper.choice.estimate import KERNELS
from dse.models.mapper.choice.sampling import SIMULATED, is_sampled, kernels_in
from dse.models.mapper.choice.table import TRIED, CostTable, prices_of, rates_of, tiled_of
from dse.models.mapper.choice.trials import Trial
from dse.models.mapper.lowering.plan import Placement, Plan, Tiled, Work, leaves


class Stay(NamedTuple):
    """What is on the chip while some work runs."""

    reserved: int = 0  # bytes, on each processor
    arrays: frozenset[str] = frozenset()  # those that it uses


@dataclass(frozen=True)
class Estimates:
    """Memoised, for one table."""

    table: CostTable
    _costs: dict[tuple[int, frozenset[str]], Costs] = field(default_factory=dict)
    _best: dict[tuple[int, int, Stay], Reals] = field(default_factory=dict)

    def _choices(self, group: int, stay: Stay) -> tuple[Costs, Longs]:
        """The tilings' costs, and those that fit."""
        problem = self.table.problem
        if (group, stay.arrays) not in self._costs:
            tilings, own = problem.analysis.tilings[group], problem.analysis.structure.groups[group]
            staying = np.array([each.array.name in stay.arrays for each in own.buffers], float)
            self._costs[group, stay.arrays] = estimate.on_chip(
                tilings.costs, tilings.traffic @ staying
            )
        room = problem.machine.local_memory - stay.reserved
        return self._costs[group, stay.arrays], self.table.needs[group].fitting(room)

    def best(self, group: int, width: int, stay: Stay) -> Reals:
        """The estimate for its best tiling, which is infinite if none fits."""
        if (group, width, stay) not in self._best:
            rates, widths = rates_of(self.table.problem, group), np.array([width])
            self._best[group, width, stay] = estimate.best_by_width(
                *self._choices(group, stay), widths, rates
            )[0]
        return self._best[group, width, stay]

    def fits(self, work: Work, reserved: int) -> bool:
        problem = self.table.problem
        sizes = (problem.parts(each, alone=alone).layout.bytes for each, _, alone in leaves(work))
        return max(sizes) + reserved <= problem.machine.local_memory

    def cost(self, placement: Placement, stay: Stay) -> Reals:
        """A sequential loop keeps its tilings, so it only has to fit."""
        if isinstance(work := placement.work, Tiled):
            return self.best(work.group, len(placement.processors), stay)
        return np.full(KERNELS + 1, 0 if self.fits(work, stay.reserved) else math.inf)

    def tiled(self, group: int, width: int, stay: Stay) -> Tiled | None:
        """The best tiling that proves to leave the room."""
        problem = self.table.problem
        tilings, _ = estimate.shortlist(
            *self._choices(group, stay), width, rates_of(problem, group)
        )
        for tiling in tilings[:TRIED].tolist():
            work = replace(tiled_of(problem, group, tiling, width), reserved=stay.reserved)
            if kernels_in(problem.analysis, work) <= SIMULATED and self.fits(work, stay.reserved):
                return work
        return None


def _best_stay(estimates: Estimates, group: int, prices: Reals) -> tuple[float, Stay]:
    """With all that the group exchanges with others on the chip, or with none of it."""
    problem = estimates.table.problem
    structure, processors = problem.analysis.structure, problem.machine.processors
    own = structure.groups[group]
    names = {each.array.name for each in own.buffers if not each.internal} & structure.temporary
    passing = frozenset(
        name for name in names if not structure.users[name] <= own.coordinates.keys()
    )
    reserved = sum(share_of(structure.program.arrays[name], processors) for name in passing)
    for stay in (Stay(reserved, passing), Stay()):
        if math.isfinite(cost := prices @ estimates.best(group, processors, stay)):
            return float(cost), stay
    return math.inf, Stay()


def regrouped(estimates: Estimates, best: Trial) -> Plan:
    """The groups that would be best if results passed between them on the chip.

    Fusing saves nothing then, so they may be smaller. There are none if they promise no gain.
    """
    table, root = estimates.table, estimates.table.problem.root
    frame = np.array([best.totals.cycles, best.totals.global_bytes, best.totals.kernels])
    prices = prices_of(frame)
    loops = {at: trial for (at, _), trial in table.measured.items() if not is_sampled(trial.plan)}
    options = [
        _best_stay(estimates, each.body, prices)
        if isinstance(each.body, int)
        else (loops[at].totals.cycles if at in loops else math.inf, Stay())
        for at, each in enumerate(root.candidates)
    ]
    cost, chosen = cheapest_cover(root, [cost for cost, _ in options])
    if cost > prices @ frame or not any(options[at][1].arrays for at in chosen):
        return ()
    everywhere, plan = tuple(range(table.problem.machine.processors)), []
    for at in chosen:
        body = root.candidates[at].body
        work = (
            estimates.tiled(body, len(everywhere), options[at][1])
            if isinstance(body, int)
            else loops[at].plan[0].work
        )
        if work is None:
            return ()
        plan.append(Placement(work, everywhere))
    return tuple(plan)
