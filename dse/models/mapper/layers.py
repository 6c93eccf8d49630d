"""A frame's time, traffic and energy by layer. In C, a layer is a function or a loop nest."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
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
from dse.models.mapper.mapping.simulate import GLOBAL_CHANNEL, loads_of
from dse.models.mapper.mapping.tables import MOVE, Mapping, rows
from dse.models.mapper.mapping.totals import SATURATED, binding, cycles_by_routine, owners
from dse.models.mapper.outcome import Mapped
from dse.models.mapper.program import Statement

MOST_BARS = 24
_LABEL = 20  # the letters at the end of a name, which tell layers apart


@dataclass(frozen=True)
class _Shares:
    """By routine, but for the last two."""

    layer: Longs
    group: Longs
    cycles: Reals
    owner: Longs  # by task: its routine
    weight: Reals  # by task: how many it stands for


def _shares(mapped: Mapped, names: Sequence[str], period: float) -> _Shares:
    """In a saved mapping, each routine counts as a group."""
    mapping, groups = mapped.mapping, mapped.analysis.structure.groups
    tiled = [each for placement in mapped.plan for each, _, _ in leaves(placement.work)]
    counts = [len(groups[each.group].routines) for each in tiled] or [1] * len(mapping.routines)
    scale = weights_of(mapped.analysis, mapped.plan, mapping)
    scale = np.ones(len(mapping.routines)) if scale is None else scale
    cycles, owner = cycles_by_routine(mapping, mapped.timing) * scale, owners(mapping)
    return _Shares(
        layer=np.array([names.index(routine.name) for routine in mapping.routines]),
        group=np.repeat(np.arange(len(counts)), counts),
        cycles=cycles * period / cycles.sum(),
        owner=owner,
        weight=scale[owner],
    )


def _held_by(mapped: Mapped, shares: _Shares, layer: int) -> str:
    """What binds the group that has the most of the layer's time."""
    members = shares.group == shares.group[(shares.cycles * (shares.layer == layer)).argmax()]
    own, cycles = members[shares.owner], shares.cycles[members].sum()
    demands, weights = rows(mapped.timing.demands, own), shares.weight[own]
    found = binding(loads_of(demands, mapped.machine, weights)[0], cycles)
    busy = np.bincount(demands.unit, demands.duration * weights)[: mapped.machine.processors]
    is_narrow = found == "dependences" and busy.max(initial=0) >= SATURATED * cycles
    return "too few tiles" if is_narrow else found


def _statements(mapping: Mapping) -> dict[str, list[Statement]]:
    """By layer, in the order in which they run."""
    named = {statement.name: statement for statement in mapping.program.statements}
    found: dict[str, list[Statement]] = {}
    for routine in mapping.routines:
        found.setdefault(routine.name, []).extend(named[name] for name in routine.coordinates)
    return found


def _metrics(
    mapped: Mapped, shares: _Shares, layers: Collection[list[Statement]]
) -> dict[str, Any]:
    """By layer, those that a price depends on."""
    structure, mapping = mapped.analysis.structure, mapped.mapping
    moved, channel = mapping.moved_bytes(), mapped.timing.demands.channel
    by_task = {
        "global_bytes": moved * (channel == GLOBAL_CHANNEL),
        "link_bytes": moved * (channel > GLOBAL_CHANNEL),
        "kernels": mapping.tasks.routine != MOVE,
        "moves": mapping.tasks.routine == MOVE,
    }
    layer = shares.layer[shares.owner]
    flops = [sum(s.flops * structure.sizes[s.name].instances for s in own) for own in layers]
    return {
        **{n: np.bincount(layer, each * shares.weight, len(layers)) for n, each in by_task.items()},
        "flops": np.array(flops, float),
        "operand_bytes": np.array([operand_bytes(structure, own) for own in layers]),
        "cycles": np.bincount(shares.layer, shares.cycles),
    }


def _joules(point: Columns, metrics: dict[str, Any]) -> Reals:
    """They add up to the frame's, since its uses and its time are the layers' sums."""
    count = len(metrics["flops"])
    layers = Columns(count, lambda n: metrics[n] if n in metrics else np.repeat(point[n], count))
    return np.asarray(price(structures(layers), layers, layers.cycles / layers.frequency)["joules"])


def _chart(names: Sequence[str], cycles: Reals, bindings: Sequence[str]) -> Chart:
    shown = np.sort(np.argsort(-cycles, kind="stable")[:MOST_BARS]).tolist()
    data: dict[str, Sequence[Cell]] = {
        "layer": [f"{at + 1}: {names[at][-_LABEL:]}" for at in shown],
        "time": [round(cycles[at]) for at in shown],
        "held by": [bindings[at] for at in shown],
    }
    caption = f"The {MOST_BARS} longest of {len(cycles)}." if len(cycles) > MOST_BARS else ""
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
    layers = _statements(mapped.mapping)
    shares = _shares(mapped, list(layers), point.cycles[0])
    metrics = _metrics(mapped, shares, layers.values())
    cycles, joules = metrics["cycles"], _joules(point, metrics)
    used = metrics["flops"] / np.maximum(cycles * point.processors * point.alus, 1)
    bindings = [_held_by(mapped, shares, at) for at in range(len(layers))]
    table: list[list[Cell]] = [
        [
            at + 1,
            name,
            max(statements, key=lambda statement: statement.flops).where,
            ", ".join(str(group + 1) for group in np.unique(shares.group[shares.layer == at])),
            round(cycles[at]),
            round(metrics["global_bytes"][at]),
            round(float(joules[at]) * 1e6, 3),
            round(100 * float(used[at]), 1),
            bindings[at],
        ]
        for at, (name, statements) in enumerate(layers.items())
    ]
    columns = ["Number", "Layer", "Source", "Group", "Cycles", "Global bytes", "Energy (µJ)"]
    caption = (
        "Cycles, bytes and energy add up to the frame's. Layers that run at once share the time,"
        " and a wait counts for the layer that is waited for. Those of one group are fused."
    )
    found = Table("Layers", [*columns, "Utilisation (%)", "Held by"], table, caption=caption)
    return [_chart(list(layers), cycles, bindings), found] if len(layers) > 1 else [found]
