"""Keeps arrays on the chip: results from one group to the next, and weights from frame to frame.

Such an array takes room from the tiles of every group that runs while it is live. So the estimates
first decide which arrays repay their room, and those groups are tiled again. Then `allocation`
fills all the room that is left, and the simulation has the last word.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dse.models.mapper.analysis.groups import Reals
from dse.models.mapper.analysis.measure import Boxes
from dse.models.mapper.choice.allocation import Lodger, allocate, share_of
from dse.models.mapper.choice.estimate import THRIFT
from dse.models.mapper.choice.problem import Problem
from dse.models.mapper.choice.refine import try_plan
from dse.models.mapper.choice.room import Estimates, Stay, regrouped
from dse.models.mapper.choice.table import CostTable
from dse.models.mapper.choice.trials import ALLOWANCE, CLOSE, LARGE, Trial, size_of
from dse.models.mapper.lowering.plan import Placement, Plan, Tiled, leaves

# Of the memory, for the weights. At each step they double, or else the tiles' room halves.
WEIGHTS_SHARES = (1 / 8, 1 / 4, 1 / 2, 3 / 4, 7 / 8, 15 / 16)
# As THRIFT, but here less traffic is the purpose: to halve it is worth 2% of the time.
KEEPING = 0.03


def _merit(cycles: float, traffic: float, kernels: float = 0) -> float:
    """Less is better. Kernels count as they do in `prices_of`."""
    return float(cycles * max(traffic, 1) ** KEEPING * max(kernels, ALLOWANCE) ** THRIFT)


class _Use(NamedTuple):
    """Of an array, through one buffer."""

    placement: int
    traffic: float
    moves: Boxes


def _uses(problem: Problem, plan: Plan) -> dict[str, list[_Use]]:
    analysis, found = problem.analysis, defaultdict[str, list[_Use]](list)
    for at, placement in enumerate(plan):
        for tiled, _, alone in leaves(placement.work):
            tasks = problem.parts(tiled, alone=alone).buffered.tasks
            far, repeats = tasks.far(), analysis.repeats[tiled.group]
            traffic = analysis.tilings[tiled.group].traffic[tiled.tiling] * repeats
            for number, buffer in enumerate(analysis.structure.groups[tiled.group].buffers):
                own = far[tasks.array[far] == analysis.structure.numbers[buffer.array.name]]
                found[buffer.array.name].append(_Use(at, float(traffic[number]), tasks.box[own]))
    return found


def _lodgers(problem: Problem, plan: Plan) -> list[Lodger]:
    """The arrays that could stay, by the traffic that they save for their room and time."""
    structure, found = problem.analysis.structure, []
    for name, uses in _uses(problem, plan).items():
        array, number = structure.program.arrays[name], structure.numbers[name]
        users = frozenset(use.placement for use in uses)
        traffic, moves = sum(use.traffic for use in uses), np.concatenate([u.moves for u in uses])
        processors = {p for at in users for p in plan[at].processors[: plan[at].work.width]}
        reachable = problem.machine.links != "none" or len(processors) == 1
        passes = name in structure.temporary and len({plan[at].lag for at in users}) == 1
        if traffic and len(moves) and reachable and (array.constant or passes):
            life = range(len(plan)) if array.constant else range(min(users), max(users) + 1)
            found.append(Lodger(number, array, life, users, traffic, moves))
    return sorted(found, key=lambda each: -each.traffic / each.bytes / len(each.life))


def _changed(stays: Sequence[Stay], lodgers: Sequence[Lodger], processors: int) -> dict[int, Stay]:
    """By placement, with some more lodgers. They all have one lifetime."""
    reserved = sum(share_of(each.array, processors) for each in lodgers)
    changed = {
        at: stays[at]._replace(reserved=stays[at].reserved + reserved) for at in lodgers[0].life
    }
    for lodger in lodgers:
        for at in lodger.users:
            changed[at] = changed[at]._replace(arrays=changed[at].arrays | {lodger.array.name})
    return changed


def _offers(lodgers: Sequence[Lodger], memory: int, processors: int) -> Iterator[list[Lodger]]:
    """Each result alone; then the weights, as many more at a time as fit in a further share."""
    fitting = [each for each in lodgers if share_of(each.array, processors) < memory]
    yield from ([each] for each in fitting if not each.array.constant)
    waiting, taken = dict.fromkeys(each for each in fitting if each.array.constant), 0
    for share in WEIGHTS_SHARES:
        batch = []
        for lodger in list(waiting):
            if taken + (size := share_of(lodger.array, processors)) <= memory * share:
                batch.append(lodger)
                taken += size
                del waiting[lodger]
        yield from [batch] if batch else []


class _Proposal(NamedTuple):
    merit: float  # as estimated
    plan: Plan
    stays: Sequence[Stay]
    precedence: list[int]  # the arrays that room is made for


def _proposal(estimates: Estimates, plan: Plan) -> _Proposal:
    """Take each offer that improves the whole frame."""

    def cost(some: Mapping[int, Stay]) -> Reals:
        return np.asarray(
            np.sum([estimates.cost(plan[at], stay) for at, stay in some.items()], axis=0)
        )

    problem, stays, admitted = estimates.table.problem, [Stay()] * len(plan), list[int]()
    machine, whole = problem.machine, np.maximum(cost(dict(enumerate(stays))), 1)
    for offer in _offers(_lodgers(problem, plan), machine.local_memory, machine.processors):
        changed = _changed(stays, offer, machine.processors)
        if np.isfinite(new := cost(changed)).all():
            after = np.maximum(whole + new - cost({at: stays[at] for at in changed}), 1)
            if _merit(*after) < _merit(*whole):
                whole, stays = after, [changed.get(at, stay) for at, stay in enumerate(stays)]
                admitted += [each.number for each in offer]
    return _Proposal(_merit(*whole), plan, stays, admitted)


def _retiled(estimates: Estimates, placement: Placement, stay: Stay) -> Placement:
    if stay == Stay() or not isinstance(work := placement.work, Tiled):
        return placement
    return replace(
        placement, work=estimates.tiled(work.group, len(placement.processors), stay) or work
    )


def _plans(table: CostTable, start: Trial) -> Iterator[tuple[Plan, Sequence[int]]]:
    """With room made, the more promising first; and last the plan as it is.

    A result can stay only between groups that work on the same frame, so lags are given up.
    """
    estimates, prompt = Estimates(table), tuple(replace(each, lag=0) for each in start.plan)
    plans = dict.fromkeys(filter(None, [prompt, regrouped(estimates, start)]))
    for proposal in sorted(
        (_proposal(estimates, plan) for plan in plans), key=lambda each: each.merit
    ):
        if proposal.precedence:
            pairs = zip(proposal.plan, proposal.stays, strict=True)
            yield tuple(_retiled(estimates, *pair) for pair in pairs), proposal.precedence
    yield start.plan, ()


def kept_on_chip(table: CostTable, start: Trial) -> Trial:
    """The first trial that does better by keeping arrays on the chip, or else `start`."""
    problem, structure = table.problem, table.problem.analysis.structure
    avoidable = start.totals.global_bytes - structure.compulsory_bytes + structure.weight_bytes
    if avoidable <= (CLOSE - 1) * start.totals.global_bytes:
        return start
    allowance = LARGE
    for plan, precedence in _plans(table, start):
        rank = {number: at for at, number in enumerate(precedence)}
        lodgers = sorted(_lodgers(problem, plan), key=lambda each: rank.get(each.number, len(rank)))
        if homes := allocate(problem, plan, lodgers):
            trial = try_plan(table, plan, whole=True, homes=homes)[1]
            new, old = (
                _merit(each.totals.cycles, each.totals.global_bytes) for each in (trial, start)
            )
            if new < old:
                return trial
            if (allowance := allowance - size_of(trial.mapping)) < 0:
                break
    return start
