"""Thins work that has very many tiles, so that the cost of a trial does not grow with their number.

Tiles of one shape take the same moves and the same time. A sample keeps evenly spaced slices of the
outer loops, each with all its inner loops: so it has the first, last and diagonal tiles of a row,
and the reuse along it, in the proportions of the whole.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from dse.models.mapper.analysis.analyse import Analysis, Structure
from dse.models.mapper.analysis.groups import Group, Reals
from dse.models.mapper.analysis.tilings import Spread, order_of
from dse.models.mapper.lowering.plan import EVERY, Loop, Plan, Slices, Tiled, Work, leaves
from dse.models.mapper.mapping.tables import MOVE, Mapping

SIMULATED = 100_000  # kernels: a frame with more is sampled
SAMPLE = 12_000  # kernels that the samples of a frame have together
TURNS = 250  # the least for each processor, so that filling and draining are under 1% of a sample
# Slices that a loop keeps. Costs along a triangular loop are at most quadratic, and the midpoint
# rule is then off by 1 / (4 * 8**2), or 0.4%.
SLICES = 8


def kernels_in(analysis: Analysis, work: Work) -> float:
    """As estimated, for a frame."""
    return sum(
        float(
            analysis.tilings[each.group].costs.kernels[each.tiling] * analysis.repeats[each.group]
        )
        for each, _, _ in leaves(work)
    )


def _slices(count: int, excess: float, run: int, least: int) -> Slices:
    """Of `count` steps, keep at least `least` runs, and no fewer than one step in `excess`."""
    runs = max(least, math.ceil(count / excess / run))
    return Slices(count // runs, run) if count // runs >= 2 * run else EVERY


def _is_rectangular(structure: Structure, group: Group) -> bool:
    """Whether all its slices are alike. A triangle fills half of its box; a padded window, more."""
    size = max((structure.sizes[name] for name in group.coordinates), key=lambda each: each.work)
    box = math.prod(map(size.extent, range(len(size.bounds))))
    return not (group.skewed or group.fused) and size.instances > 3 / 4 * box


def _thinned_group(
    analysis: Analysis, tiled: Tiled, outer: tuple[Slices, ...], excess: float
) -> Tiled:
    group, tilings = analysis.structure.groups[tiled.group], analysis.tilings[tiled.group]
    counts = -(-group.ranges // tilings.sizes[tiled.tiling])
    order, rows = order_of(group, int(tilings.inner[tiled.tiling])), [EVERY] * len(counts)
    cut = [row for row in order if counts[row] > 1]
    side_by_side = tilings.costs.spread[tiled.tiling] == Spread.COLUMNS
    # The row whose steps go to different processors keeps a whole number of turns for each.
    dealt = [row for row in cut[:-1] if side_by_side or not group.carried[row]][-1:]
    slices = 2 if _is_rectangular(analysis.structure, group) else SLICES
    for row in cut:
        if row == cut[-1]:
            rows[row] = _slices(counts[row], excess, TURNS * (1 if dealt else tiled.width), 2)
        elif row in dealt:
            rows[row] = _slices(counts[row], excess, tiled.width, -(-slices // min(tiled.width, 2)))
        else:
            rows[row] = _slices(counts[row], excess, 1, slices)
        excess = max(1.0, excess * rows[row].share)
    sample = (*outer, *rows)
    return replace(tiled, sample=sample if any(each != EVERY for each in sample) else ())


def _thinned(analysis: Analysis, work: Work, outer: tuple[Slices, ...], budget: float) -> Work:
    kept = math.prod(each.share for each in outer)
    excess = max(1.0, kernels_in(analysis, work) * kept / budget)
    if isinstance(work, Tiled):
        return _thinned_group(analysis, work, outer, excess)
    groups = [analysis.structure.groups[tiled.group] for tiled, _, _ in leaves(work)]
    count = max(int(np.ptp(group.bounds[len(outer)])) + 1 for group in groups)
    # Inner loops may be short in some iterations, so they keep more of them.
    inner = (*outer, _slices(count, excess, 1, SLICES << len(outer)))
    return Loop(tuple(_thinned(analysis, part, inner, budget) for part in work.body))


def sampled(analysis: Analysis, work: Work, share: float) -> Work:
    """`share` is its part of the frame's kernels."""
    return _thinned(analysis, work, (), max(SAMPLE * min(1.0, share), TURNS * max(4, work.width)))


def sample_of(analysis: Analysis, tiled: Tiled) -> Tiled:
    """A small one, of a group on its own."""
    work: Work = tiled
    for _ in range(analysis.structure.groups[tiled.group].depth):
        work = Loop((work,))
    return next(leaves(sampled(analysis, work, 0)))[0]


def is_sampled(plan: Plan) -> bool:
    return any(tiled.sample for each in plan for tiled, _, _ in leaves(each.work))


def unsampled(work: Work) -> Work:
    return (
        Loop(tuple(map(unsampled, work.body)))
        if isinstance(work, Loop)
        else replace(work, sample=())
    )


def weights_of(analysis: Analysis, plan: Plan, mapping: Mapping) -> Reals | None:
    """By routine: its group's instances over those in the sample. None if nothing is left out."""
    if not is_sampled(plan):
        return None
    structure, tasks, weights = analysis.structure, mapping.tasks, list[float]()
    kernels = tasks.routine != MOVE
    found = np.bincount(tasks.routine[kernels], tasks.instances[kernels], len(mapping.routines))
    for group in (structure.groups[t.group] for each in plan for t, _, _ in leaves(each.work)):
        whole = sum(structure.sizes[name].instances for name in group.coordinates)
        weights += [whole / found[len(weights) :][: len(group.routines)].sum()] * len(
            group.routines
        )
    return np.array(weights)
