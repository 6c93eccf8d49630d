"""The 3.0 mapper's one constraint problem: fusion, tiles, placement and schedule, by CP-SAT.

Each chosen candidate is a rectangle of processors by time within one period. Rectangles do not
overlap, their traffic fits the period, and dependent ones follow in time or in lag. Durations are
measured where they can be: the problem is solved, its new choices are simulated, and it is solved
again.
"""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from ortools.sat.python import cp_model

from dse.models.mapper.analysis.analyse import Structure
from dse.models.mapper.analysis.fusion import Candidate
from dse.models.mapper.choice.cover import cheapest_cover
from dse.models.mapper.choice.problem import Problem
from dse.models.mapper.choice.refine import try_plan, try_work
from dse.models.mapper.choice.sampling import is_sampled
from dse.models.mapper.choice.table import Allotment, CostTable, Priced, shortlist
from dse.models.mapper.choice.trials import CLOSE, LARGE, Trial, size_of
from dse.models.mapper.lowering.plan import Placement, Work

ROUNDS = 3
TICKS = 2000  # in the period of the mapping that it starts from
MOST_CANDIDATES = 48  # besides those of that mapping
WORTH_WIDENING = 0.95  # more processors are offered only if they cut the time to this share

Domains = Mapping[int, Mapping[Work, Priced]]  # by candidate: what the solver may pick for it


class _Solution(NamedTuple):
    placements: Mapping[int, Placement]  # by candidate, in the period's order
    period: float
    bound: float  # on the period


@dataclass(frozen=True)
class _Rectangle:
    present: cp_model.IntVar
    picks: dict[Work, cp_model.IntVar]
    start: cp_model.IntVar
    end: cp_model.IntVar
    first: cp_model.IntVar  # processor
    lag: cp_model.IntVar


def _operations(structure: Structure, candidate: Candidate) -> float:
    if isinstance(candidate.body, int):
        return structure.groups[candidate.body].operations
    inner = [_operations(structure, each) for each in candidate.body.candidates]
    return cheapest_cover(candidate.body, inner)[0]


def _domains(table: CostTable, start: Trial) -> Domains:
    """The tilings and widths that could be part of a better plan."""
    problem, held = table.problem, {placement.work for placement in start.plan}
    found: dict[int, dict[Work, Priced]] = defaultdict(dict)
    for (at, _), trial in table.measured.items():
        work = trial.plan[0].work
        is_quicker = trial.totals.cycles <= start.totals.cycles and not is_sampled(trial.plan)
        if work in held or is_quicker:
            found[at][work] = Priced(work, trial.totals.cycles, trial.totals.global_bytes)
    operations = [_operations(problem.analysis.structure, each) for each in problem.root.candidates]
    area = (table.cycles * problem.widths).min(axis=1) / np.array(operations)
    for at in area.argsort(kind="stable")[:MOST_CANDIDATES].tolist():
        to_beat = start.totals.cycles
        for column, cycles in enumerate(table.cycles[at]):
            if cycles < to_beat:
                to_beat = WORTH_WIDENING * cycles
                listed = shortlist(table, Allotment(at, column))
                for each in (listed[0], min(listed, key=lambda priced: priced.traffic)):
                    found[at].setdefault(each.work, each)
    return dict(found)


class _Formulation:
    """CP-SAT's model, with time in ticks."""

    def __init__(self, problem: Problem, domains: Domains, start: Trial) -> None:
        self.problem, self.model = problem, cp_model.CpModel()
        self.tick = start.totals.cycles / TICKS
        held = {placement.work for placement in start.plan}
        offered = [priced for domain in domains.values() for priced in domain.values()]
        serial = sum(self._ticks(priced.cycles) for priced in offered if priced.work in held)
        self.horizon = max(serial, TICKS)
        self.period = self.model.new_int_var(1, self.horizon, "period")
        self.times: list[cp_model.IntervalVar] = []
        self.places: list[cp_model.IntervalVar] = []
        self.rectangles = {at: self._rectangle(each, held) for at, each in sorted(domains.items())}
        self._fit(domains)
        self._cover()
        self._order()
        # The period comes first. Lags only lengthen the latency.
        self.weight = problem.root.nests**2 + 1
        self.model.minimize(
            self.period * self.weight + sum(each.lag for each in self.rectangles.values())
        )

    def _ticks(self, cycles: float) -> int:
        return max(1, round(cycles / self.tick))

    def _rectangle(self, domain: Mapping[Work, Priced], held: set[Work]) -> _Rectangle:
        model, processors = self.model, self.problem.machine.processors
        present, picks = model.new_bool_var(""), {work: model.new_bool_var("") for work in domain}
        model.add(sum(picks.values()) == present)
        for work, pick in picks.items():
            model.add_hint(pick, work in held)
        start, length, end = (model.new_int_var(0, self.horizon, "") for _ in range(3))
        first, width, beyond = (model.new_int_var(0, processors, "") for _ in range(3))
        model.add(
            length == sum(pick * self._ticks(domain[work].cycles) for work, pick in picks.items())
        )
        model.add(width == sum(pick * work.width for work, pick in picks.items()))
        model.add(end <= self.period)
        self.times.append(model.new_optional_interval_var(start, length, end, present, ""))
        self.places.append(model.new_optional_interval_var(first, width, beyond, present, ""))
        lag = model.new_int_var(0, self.problem.root.nests if self.problem.overlap else 0, "")
        return _Rectangle(present, picks, start, end, first, lag)

    def _fit(self, domains: Domains) -> None:
        """The processors and the global channel have room in one period."""
        machine = self.problem.machine
        self.model.add_no_overlap_2d(self.times, self.places)
        picks = [
            (pick, domains[at][work])
            for at, each in self.rectangles.items()
            for work, pick in each.picks.items()
        ]
        channel = sum(pick * int(p.traffic / machine.bandwidth / self.tick) for pick, p in picks)
        area = sum(pick * self._ticks(p.cycles) * p.work.width for pick, p in picks)
        self.model.add(channel <= self.period)
        self.model.add(area <= self.period * machine.processors)

    def _cover(self) -> None:
        """Each nest runs once."""
        root = self.problem.root
        for nest in range(root.nests):
            self.model.add_exactly_one(
                each.present
                for at, each in self.rectangles.items()
                if root.candidates[at].first <= nest <= root.candidates[at].last
            )

    def _order(self) -> None:
        """A consumer has a greater lag than its producer, or starts after it."""
        candidates = self.problem.root.candidates
        for (a, early), (b, late) in itertools.permutations(self.rectangles.items(), 2):
            if candidates[a].last < candidates[b].first and self.problem.conflict(a, b):
                both, lags = [early.present, late.present], self.model.new_bool_var("")
                self.model.add(late.lag > early.lag).only_enforce_if([*both, lags])
                self.model.add(late.lag == early.lag).only_enforce_if([*both, ~lags])
                self.model.add(late.start >= early.end).only_enforce_if([*both, ~lags])
                if self.problem.share_state(a, b):
                    self.model.add(lags == 0)

    def solve(self, effort: float) -> _Solution:
        solver = cp_model.CpSolver()
        solver.parameters.num_workers = 1
        solver.parameters.random_seed = 1
        solver.parameters.max_deterministic_time = effort
        found = solver.solve(self.model) in (cp_model.OPTIMAL, cp_model.FEASIBLE)
        bound = solver.best_objective_bound // self.weight * self.tick
        if not found:
            return _Solution({}, math.inf, bound)
        placements = {}
        for at, each in sorted(
            self.rectangles.items(), key=lambda item: solver.value(item[1].start)
        ):
            for work in (work for work, pick in each.picks.items() if solver.value(pick)):
                first = solver.value(each.first)
                processors = tuple(range(first, first + work.width))
                placements[at] = Placement(work, processors, solver.value(each.lag))
        return _Solution(placements, solver.value(self.period) * self.tick, bound)


def _measured(table: CostTable, domains: Domains, solution: _Solution) -> tuple[CostTable, Domains]:
    """Its work gets its simulated cost, or is withdrawn if it overflows or has to be sampled."""
    revised = {at: dict(domain) for at, domain in domains.items()}
    for at, placement in solution.placements.items():
        work = placement.work
        table, trial = try_work(table, work)
        del revised[at][work]
        if trial and not is_sampled(trial.plan):
            revised[at][work] = Priced(work, trial.totals.cycles, trial.totals.global_bytes)
    return table, revised


def improve(table: CostTable, start: Trial, effort: float) -> tuple[Trial, float]:
    """The better of `start` and the solver's plans, and the last problem's bound on them."""
    problem, structure = table.problem, table.problem.analysis.structure
    bound = structure.bound(problem.machine, keeps_weights=False)
    if start.totals.cycles <= CLOSE * bound or is_sampled(start.plan):
        return start, bound
    table = replace(table, only_measured=False)
    domains, best = _domains(table, start), start
    rounds = ROUNDS if size_of(start.mapping) <= LARGE else 1
    for _ in range(rounds):
        solution = _Formulation(problem, domains, start).solve(effort / rounds)
        if solution.period * CLOSE > best.totals.cycles:
            break
        table, revised = _measured(table, domains, solution)
        if all(each.work in revised[at] for at, each in solution.placements.items()):
            table, trial = try_plan(table, tuple(solution.placements.values()), whole=True)
            if trial.totals.cycles < best.totals.cycles:
                best = trial
        if revised == domains:
            break
        domains = revised
    return best, max(solution.bound, bound)
