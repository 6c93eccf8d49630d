"""One point: a mapping for each morph and set of techniques, and the best of them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from dse.models.interface import Infeasible, Metrics
from dse.models.mapper.analysis.analyse import Analysis, operand_bytes
from dse.models.mapper.choice.problem import problem_of
from dse.models.mapper.choice.refine import try_plan
from dse.models.mapper.choice.residency import kept_on_chip
from dse.models.mapper.choice.sampling import is_sampled, unsampled
from dse.models.mapper.choice.search import TooSmall, search
from dse.models.mapper.choice.table import CostTable, estimated
from dse.models.mapper.choice.trials import Trial
from dse.models.mapper.lowering.plan import Plan, leaves
from dse.models.mapper.machine import Machine
from dse.models.mapper.mapping.loading import load_mapping
from dse.models.mapper.mapping.simulate import Timing, simulate
from dse.models.mapper.mapping.tables import MOVE, Illegal, Mapping
from dse.models.mapper.mapping.totals import Totals, totals_of
from dse.models.mapper.parameters import MapperParameters
from dse.models.mapper.verify.example import Example
from dse.models.mapper.verify.execution import FRAMES
from dse.models.mapper.verify.native import Cache
from dse.models.mapper.verify.verify import verify

MOST_VERIFIED = 3_000_000  # kernels: each takes some 2 KB with its moves


@dataclass(frozen=True)
class Mapped:
    analysis: Analysis
    machine: Machine
    mapping: Mapping  # it may be a sample
    timing: Timing
    totals: Totals
    bound: float
    plan: Plan = ()  # none for a saved mapping
    gap: float | None = None


@dataclass(frozen=True)
class Outcome:
    morphs: dict[str, Mapped | Infeasible]
    chosen: str
    best: Mapped
    verified: str


def _in_full(table: CostTable, trial: Trial) -> Trial:
    """With all its tiles. If one that the sample lacked overflows, the search is made without."""
    plan = tuple(replace(each, work=unsampled(each.work)) for each in trial.plan)
    problem = table.problem
    parts = (problem.parts(t, alone=alone) for each in plan for t, _, alone in leaves(each.work))
    if max(part.layout.bytes for part in parts) <= problem.machine.local_memory:
        return try_plan(table, plan, whole=True)[1]
    return search(replace(estimated(problem), samples=False))[1]


def _best(analysis: Analysis, machine: Machine, point: MapperParameters, in_full: float) -> Mapped:
    """Raises TooSmall."""
    table, trial = search(estimated(problem_of(analysis, machine, overlap=point.overlap_frames)))
    least = None
    if point.joint:
        from dse.models.mapper.choice.joint import improve

        trial, least = improve(table, trial, point.joint_effort)
    if not is_sampled(trial.plan):
        trial = kept_on_chip(table, trial) if point.keep_on_chip else trial
    elif trial.totals.kernels <= in_full:
        trial = _in_full(table, trial)
    bound = analysis.structure.bound(machine, keeps_weights=point.keep_on_chip)
    gap = None if least is None else max(0.0, 1 - least / trial.totals.cycles)
    return Mapped(
        analysis, machine, trial.mapping, trial.timing, trial.totals, bound, trial.plan, gap
    )


def _map(
    analyses: Sequence[Analysis], machine: Machine, point: MapperParameters, in_full: float
) -> Mapped | TooSmall:
    found, refusals = [], []
    for analysis in analyses:
        try:
            found.append(_best(analysis, machine, point, in_full))
        except TooSmall as refusal:
            refusals.append(refusal)
    if not found:
        return min(refusals, key=lambda refusal: refusal.needed)
    return min(found, key=lambda each: each.totals.cycles)


def _check(
    analysis: Analysis, mapping: Mapping, machine: Machine, point: MapperParameters, cache: Cache
) -> str:
    def example() -> Example | None:
        if not point.is_network or point.opaque:
            return None
        from dse.models.mapper.network.oracle import example_of

        return example_of(point.program, point.defines, point.element_bits, FRAMES)

    instances = analysis.structure.instances
    return verify(mapping, machine, instances, point.verify_limit, cache, example)


def _saved(analysis: Analysis, point: MapperParameters, cache: Cache) -> Outcome:
    assert point.mapping
    (name, machine), *others = point.machines().items()
    if others:
        raise Illegal(f"{point.mapping.name} is for one morph; name it with `morph`")
    try:
        mapping = load_mapping(point.mapping, analysis.structure)
        verified = _check(analysis, mapping, machine, point, cache)
    except Illegal as fault:
        raise Illegal(f"{point.mapping.name} is refused: {fault}") from None
    timing = simulate(mapping, machine, overlap=point.overlap_frames)
    keeps = point.keep_on_chip or bool(mapping.blocks.preloaded.any())
    bound = analysis.structure.bound(machine, keeps_weights=keeps)
    mapped = Mapped(analysis, machine, mapping, timing, totals_of(mapping, timing, machine), bound)
    return Outcome({name: mapped}, name, mapped, verified)


def evaluate(
    analyses: Sequence[Analysis], point: MapperParameters, cache: Cache, in_full: int = 0
) -> Outcome:
    """Raises Infeasible if nothing fits, and Illegal if the mapping fails its check.

    A mapping with up to `in_full` kernels is made whole, even if it was chosen by a sample.
    """
    in_full = MOST_VERIFIED if point.verify else in_full
    if point.mapping:
        return _saved(analyses[0], point, cache)
    morphs = {
        name: _map(analyses, machine, point, in_full) for name, machine in point.machines().items()
    }
    fitting = {name: each for name, each in morphs.items() if isinstance(each, Mapped)}
    if not fitting:
        raise Infeasible(
            "; ".join(f"as {name}, {why}" if name else str(why) for name, why in morphs.items())
        )
    chosen = min(fitting, key=lambda name: fitting[name].totals.cycles)
    best, verified = fitting[chosen], "none"
    if point.verify and not is_sampled(best.plan):
        verified = _check(best.analysis, best.mapping, best.machine, point, cache)
    return Outcome({**morphs}, chosen, best, verified)


def metrics_of(outcome: Outcome, point: MapperParameters) -> Metrics:
    best = outcome.best
    mapping, totals, structure = best.mapping, best.totals, best.analysis.structure
    notes = list(structure.program.notes)
    if point.verify and is_sampled(best.plan):
        notes.append(f"a mapping of over {MOST_VERIFIED:,} kernels is not verified")
    if (
        outcome.verified == "execution"
        and point.is_network
        and (point.opaque or point.element_bits == 8)
    ):
        notes.append("it was compared with its own loops, but not with ONNX's evaluator")
    is_kernel = mapping.tasks.routine != MOVE
    cycles = math.ceil(totals.cycles - 1e-6)
    return {
        "cycles": cycles,
        "latency_cycles": math.ceil(totals.latency - 1e-6),
        "frame_seconds": cycles / point.frequency,
        "bound_cycles": math.ceil(best.bound - 1e-6),
        "occupancy": structure.flops / (cycles * point.processors * point.alus),
        "bottleneck": totals.bottleneck,
        "flops": structure.flops,
        "operand_bytes": operand_bytes(structure, structure.program.statements),
        "global_bytes": totals.global_bytes,
        "compulsory_bytes": structure.compulsory_bytes,
        "resident_bytes": int(mapping.block_bytes()[mapping.homes()].sum()),
        "link_bytes": totals.link_bytes,
        "local_bytes": int((mapping.blocks.address + mapping.block_bytes()).max(initial=0)),
        "processors_used": len(np.unique(mapping.tasks.processor[is_kernel])),
        "kernels": totals.kernels,
        "moves": totals.moves,
        "simulated_share": min(1.0, int(is_kernel.sum()) / totals.kernels),
        "verified": outcome.verified,
        "gap": best.gap,
        "chosen_morph": outcome.chosen or None,
        "notes": "; ".join(notes) or None,
    }
