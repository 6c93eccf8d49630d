"""Lowers and simulates plans, within an allowance that is counted in tasks and never in time."""

from __future__ import annotations

from collections import abc
from dataclasses import dataclass

from dse.models.mapper.analysis.analyse import Structure
from dse.models.mapper.analysis.groups import Group
from dse.models.mapper.choice.estimate import THRIFT
from dse.models.mapper.choice.problem import Problem
from dse.models.mapper.choice.sampling import is_sampled, weights_of
from dse.models.mapper.lowering.lower import lower
from dse.models.mapper.lowering.plan import Home, Plan, leaves
from dse.models.mapper.mapping.simulate import Timing, simulate
from dse.models.mapper.mapping.tables import Mapping
from dse.models.mapper.mapping.totals import Totals, totals_of

CLOSE = 1.004  # a further trial must promise a greater speed-up than this
ALLOWANCE = 25_000  # tasks; a program of several groups has more to decide, and gets more
FOR_A_NEST = 5_000  # tasks, so that the allowance of a network grows with its depth
LARGE = 100_000  # tasks; what is this large is lowered no more often than it must be
OVERHEAD = 1500  # a trial's fixed cost, in tasks


def size_of(mapping: Mapping) -> int:
    """What it costs to lower and simulate, in tasks."""
    return OVERHEAD + max(len(mapping.tasks.lag), len(mapping.dependences.before) // 4)


@dataclass(frozen=True)
class Trial:
    plan: Plan
    mapping: Mapping
    timing: Timing  # of that mapping, which may be a sample
    totals: Totals  # of a whole frame
    ideal: float  # its cycles if its processors did nothing but compute

    @property
    def score(self) -> float:
        """Cycles, but of plans that are all but equal the one with less traffic and latency."""
        time = self.totals.cycles + 0.001 * self.totals.latency
        return float(time * max(self.totals.global_bytes, 1) ** THRIFT)


@dataclass(frozen=True)
class Trials:
    """Those that have been run, by plan and temporary arrays, and what is left to spend."""

    done: abc.Mapping[tuple[Plan, frozenset[str], tuple[Home, ...]], Trial]
    allowance: int

    def can_afford(self, like: Trial) -> bool:
        return self.allowance >= size_of(like.mapping)


def no_trials(problem: Problem) -> Trials:
    if len(problem.analysis.tilings) == 1:
        return Trials({}, ALLOWANCE)
    return Trials({}, max(4 * ALLOWANCE, FOR_A_NEST * problem.root.nests))


def _passing(structure: Structure, groups: abc.Sequence[Group]) -> frozenset[str]:
    """The temporary arrays that the rest of the program does not need of these groups."""
    names = {name for group in groups for name in group.coordinates}
    return frozenset(
        each.array.name
        for group in groups
        for each in group.buffers
        if each.array.name in structure.temporary
        and (each.internal or structure.users[each.array.name] <= names)
    )


def run(
    problem: Problem, trials: Trials, plan: Plan, homes: tuple[Home, ...], *, whole: bool
) -> tuple[Trials, Trial]:
    """Unless it is the `whole` program, what it stores for other groups has to be kept."""
    structure, machine = problem.analysis.structure, problem.machine
    groups = [[structure.groups[tiled.group] for tiled, _, _ in leaves(each.work)] for each in plan]
    if whole and not is_sampled(plan):
        arrays = {each.array.name for own in groups for group in own for each in group.buffers}
        temporary = structure.temporary & arrays
    else:
        temporary = frozenset[str]().union(*(_passing(structure, own) for own in groups))
    if known := trials.done.get((plan, temporary, homes)):
        return trials, known
    mapping = lower(problem.parts, plan, temporary, homes)
    timing = simulate(mapping, machine, overlap=problem.overlap)
    totals = totals_of(mapping, timing, machine, weights_of(problem.analysis, plan, mapping))
    width = len({processor for placement in plan for processor in placement.processors})
    ideal = sum(group.operations for own in groups for group in own) / machine.rate / width
    trial = Trial(plan, mapping, timing, totals, ideal)
    done = {**trials.done, (plan, temporary, homes): trial}
    return Trials(done, trials.allowance - size_of(mapping)), trial
