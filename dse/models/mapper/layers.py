"""A frame's time, traffic and energy by layer. In C, a layer is a function or a loop nest."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from dse.models.columns import Columns
from dse.models.cost.pricing import price
from dse.models.detail import Cell, Chart, Detail, Table
from dse.models.mapper.analysis.analyse import operand_bytes
from dse.models.mapper.analysis.groups import Reals
from dse.models.mapper.analysis.measure import Longs
from dse.models.mapper.choice.sampling import weights_of
from dse.models.mapper.hardware import structures
from dse.models.mapper.lowering.plan import leaves
from dse.models.mapper.mapping.simulate import GLOBAL_CHANNEL, Demands, loads_of
from dse.models.mapper.mapping.tables import MOVE, rows
from dse.models.mapper.mapping.totals import SATURATED, binding, cycles_by_routine, owners
from dse.models.mapper.outcome import Mapped
from dse.models.mapper.program import Statement

MOST_BARS = 24


def _group_numbers(mapped: Mapped) -> Longs:
    """By routine. In a saved mapping, each counts as a group."""
    groups = mapped.analysis.structure.groups
    counts = [
        len(groups[t.group].routines) for each in mapped.plan for t, _, _ in leaves(each.work)
    ]
    counts = counts or [1] * len(mapped.mapping.routines)
    return np.repeat(np.arange(len(counts)), counts)


def _binding(mapped: Mapped, demands: Demands, weights: Reals, cycles: float) -> str:
    found = binding(loads_of(demands, mapped.machine, weights)[0], cycles)
    busy = np.bincount(demands.unit, demands.duration * weights)[: mapped.machine.processors]
    is_narrow = found == "dependences" and busy.max(initial=0) >= SATURATED * cycles
    return "too few tiles" if is_narrow else found


def _priced(point: Columns, figures: dict[str, Reals]) -> Reals:
    """The frame's joules, since its uses and its time are the layers' sums."""
    count = len(figures["flops"])
    layers = Columns(count, lambda n: figures[n] if n in figures else np.repeat(point[n], count))
    return np.asarray(price(structures(layers), layers, figures["seconds"])["joules"])


def _work(mapped: Mapped, members: Sequence[list[Statement]]) -> dict[str, Reals]:
    structure = mapped.analysis.structure
    flops = [sum(s.flops * structure.sizes[s.name].instances for s in own) for own in members]
    sizes = [operand_bytes(structure, own) for own in members]
    return {"flops": np.array(flops, float), "operand_bytes": np.array(sizes)}


def _chart(names: Sequence[str], cycles: Reals, bindings: Sequence[str]) -> Chart:
    shown = np.sort(np.argsort(-cycles, kind="stable")[:MOST_BARS]).tolist()
    data: dict[str, Sequence[Cell]] = {
        "layer, by its number in the table": [str(at + 1) for at in shown],
        "time": [round(cycles[at]) for at in shown],
        "held by": [bindings[at] for at in shown],
    }
    caption = f"The {MOST_BARS} longest of {len(names)}." if len(names) > MOST_BARS else ""
    x, y, hue = data
    return Chart(
        "Time by layer",
        "stacked",
        data,
        x,
        y,
        hue,
        y_unit="cycles",
        caption=caption,
        is_breakdown=True,
    )


def by_layer(mapped: Mapped, point: Columns) -> list[Detail]:
    mapping, timing, machine = mapped.mapping, mapped.timing, mapped.machine
    names = list(dict.fromkeys(routine.name for routine in mapping.routines))
    layer = np.array([names.index(routine.name) for routine in mapping.routines])
    group, owner = _group_numbers(mapped), owners(mapping)
    scale = weights_of(mapped.analysis, mapped.plan, mapping)
    scale = np.ones(len(layer)) if scale is None else scale
    times = cycles_by_routine(mapping, timing) * scale
    times *= point.cycles[0] / times.sum()
    weights, is_move = scale[owner], mapping.tasks.routine == MOVE
    moved, channel = mapping.moved_bytes(), timing.demands.channel

    statements = {statement.name: statement for statement in mapping.program.statements}
    members: list[list[Statement]] = [[] for _ in names]
    for at, routine in zip(layer, mapping.routines, strict=True):
        members[at] += [statements[name] for name in routine.coordinates]
    counts = {
        "global_bytes": moved * (channel == GLOBAL_CHANNEL),
        "link_bytes": moved * (channel > GLOBAL_CHANNEL),
        "kernels": ~is_move,
        "moves": is_move,
    }
    figures: dict[str, Any] = {
        n: np.bincount(layer[owner], each * weights, len(names)) for n, each in counts.items()
    }
    cycles = np.bincount(layer, times).astype(float)
    figures |= _work(mapped, members) | {"seconds": cycles / machine.frequency}
    joules, peak = _priced(point, figures), point.processors[0] * point.alus[0]

    held = []
    for number in range(group[-1] + 1):
        own = group[owner] == number
        held.append(
            _binding(mapped, rows(timing.demands, own), weights[own], times[group == number].sum())
        )
    groups = [group[layer == at] for at in range(len(names))]
    bindings = [held[own[times[layer == at].argmax()]] for at, own in enumerate(groups)]
    table: list[list[Cell]] = [
        [
            at + 1,
            name,
            max(members[at], key=lambda statement: statement.flops).where,
            ", ".join(str(number + 1) for number in dict.fromkeys(groups[at].tolist())),
            round(cycles[at]),
            round(figures["global_bytes"][at]),
            round(joules[at] * 1e6, 3),
            round(100 * figures["flops"][at] / max(cycles[at] * peak, 1), 1),
            bindings[at],
        ]
        for at, name in enumerate(names)
    ]
    columns = ["Number", "Layer", "Source", "Group", "Cycles", "Global bytes", "Energy (µJ)"]
    caption = (
        "Each column adds up to the frame's. Layers that run at once share the time, and a wait"
        " counts for the layer that is waited for. Those of one group are fused, and held by the"
        " same thing."
    )
    layers = Table("Layers", [*columns, "Utilisation (%)", "Held by"], table, caption=caption)
    return [_chart(names, cycles, bindings), layers] if len(names) > 1 else [layers]
