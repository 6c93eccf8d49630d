"""One point's mapping, for a report: its morphs, groups and communications."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from dse.models.detail import (
    Cell,
    Detail,
    File,
    Finding,
    Table,
)
from dse.models.mapper.analysis.tilings import Spread
from dse.models.mapper.charts import memory_map, schedule
from dse.models.mapper.choice.sampling import is_sampled, weights_of
from dse.models.mapper.emit.render import code_files
from dse.models.mapper.lowering.plan import leaves
from dse.models.mapper.mapping.document import to_json
from dse.models.mapper.mapping.simulate import GLOBAL_CHANNEL
from dse.models.mapper.mapping.totals import owners
from dse.models.mapper.outcome import Mapped, Outcome
from dse.models.units import WORD_BYTES, spell

MOST_SAVED_TASKS = 300_000
MOST_KERNELS = 500_000  # in a mapping that is made whole for a detail
_SPREADS = {Spread.BLOCKED: "in runs", Spread.RELAY: "in relay", Spread.COLUMNS: "by columns"}


def _numbers(processors: tuple[int, ...]) -> str:
    is_run = len(processors) > 2 and processors[-1] - processors[0] == len(processors) - 1
    return f"{processors[0]} to {processors[-1]}" if is_run else ", ".join(map(str, processors))


def _groups(mapped: Mapped) -> Table:
    rows: list[list[Cell]] = []
    for placement in mapped.plan:
        for tiled, _, _ in leaves(placement.work):
            group = mapped.analysis.structure.groups[tiled.group]
            tilings = mapped.analysis.tilings[tiled.group]
            sizes = zip(tilings.sizes[tiled.tiling], group.ranges, strict=True)
            spread = Spread(int(tilings.costs.spread[tiled.tiling]))
            is_wave = spread == Spread.COLUMNS and tilings.costs.path[tiled.tiling] > 0
            how = "as a wavefront" if is_wave else _SPREADS[spread]
            tile = ", ".join(f"{size} of {length}" for size, length in sizes)
            rows.append(
                [
                    group.name,
                    round(mapped.analysis.repeats[tiled.group]),
                    (f"{tile}, skewed" if group.skewed else tile) or "whole",
                    _numbers(placement.processors[: tiled.width]),
                    how if tiled.width > 1 else "",
                    placement.lag,
                    len(rows) + 1,
                ]
            )
    columns = [
        "Fused loop nests",
        "Times a frame",
        "Tile",
        "Processors",
        "Tiles are dealt",
        "Lag",
        "Group",
    ]
    caption = (
        "In each period, a group works on the frame that entered as many periods before as its lag."
    )
    return Table("Groups", columns, rows, caption=caption)


def _communications(mapped: Mapped) -> Table:
    mapping, channel = mapped.mapping, mapped.timing.demands.channel
    moved, names = mapping.moved_bytes(), list(mapping.program.arrays)
    scale = weights_of(mapped.analysis, mapped.plan, mapping)
    moved = moved if scale is None else (moved * scale[owners(mapping)]).astype(np.int64)
    least = moved[channel >= GLOBAL_CHANNEL].sum() / 100
    homes = mapping.block_bytes() * mapping.homes()
    kept = np.bincount(mapping.blocks.array, homes, len(names)).astype(np.int64).tolist()
    far, linked, near = (
        np.bincount(mapping.tasks.array, moved * kind, len(names)).astype(np.int64).tolist()
        for kind in (channel == GLOBAL_CHANNEL, channel > GLOBAL_CHANNEL, channel < 0)
    )
    rows: list[list[Cell]] = [
        [
            name,
            "global" if far[at] else "inter-processor" if linked[at] else "local",
            far[at],
            linked[at],
            near[at],
            kept[at],
        ]
        for at, (name, array) in enumerate(mapping.program.arrays.items())
        if not (array.local or mapping.program.layered) or far[at] + linked[at] + kept[at] > least
    ]
    columns = [
        "Array",
        "Class",
        "Global bytes",
        "Bytes between processors",
        "Bytes copied locally",
        "Bytes kept on the chip",
    ]
    return Table(
        "Communications",
        columns,
        rows,
        caption="For one frame. Scalars and a network's arrays are left out if under 1% of it.",
    )


def _morphs(outcome: Outcome) -> Iterator[Detail]:
    best, structure = outcome.best, outcome.best.analysis.structure
    rows: list[list[Cell]] = []
    for name, each in outcome.morphs.items():
        if not isinstance(each, Mapped):
            rows.append([name, *[None] * 7, str(each)])
            continue
        machine, totals = each.machine, each.totals
        words = totals.global_bytes / WORD_BYTES
        shape: list[Cell] = [machine.processors, machine.alus, spell(machine.local_memory, "B")]
        needs = machine.processors * machine.rate * WORD_BYTES / machine.bandwidth
        ratios = [round(needs, 1), round(structure.flops / max(words, 1), 1)]
        rows.append(
            [name, *shape, *ratios, round(each.bound), round(totals.cycles), totals.bottleneck]
        )
    intensity = structure.flops * WORD_BYTES / max(structure.compulsory_bytes, 1)
    text = (
        f"The program has {structure.flops:,} flops, {intensity:,.1f} for each word that must enter"
        f" or leave. As {outcome.chosen} it takes {best.totals.cycles:,.0f} cycles, held by"
        f" {best.totals.bottleneck}."
    )
    rivals = [(n, m) for n, m in outcome.morphs.items() if isinstance(m, Mapped) and m is not best]
    for name, rival in sorted(rivals, key=lambda pair: pair[1].totals.cycles):
        slower = rival.totals.cycles / best.totals.cycles - 1
        text += f" As {name} it takes {slower:.1%} longer, held by {rival.totals.bottleneck}"
        text += " at a lower sustained rate." if rival.bound > best.bound else "."
    yield Finding("Morph selection", text)
    columns = [
        "Morph",
        "Processors",
        "ALUs",
        "Local memory",
        "Flops a word needed",
        "Flops a word reached",
    ]
    caption = "Bandwidth holds a morph that reaches fewer flops a global word than it needs."
    yield Table("Morphs", [*columns, "Bound", "Cycles", "Held by"], rows, caption=caption)


def describe(outcome: Outcome, layers: Sequence[Detail]) -> list[Detail]:
    best = outcome.best
    details = [*_morphs(outcome)] if len(outcome.morphs) > 1 else []
    details += [*layers, *([_groups(best)] if best.plan else [])]
    return [*details, schedule(best), memory_map(best), _communications(best)]


def files(mapped: Mapped, templates: Path | None) -> list[Detail]:
    """The mapping as JSON, and as C."""
    mapping, count = mapped.mapping, mapped.totals.kernels + mapped.totals.moves
    if is_sampled(mapped.plan):
        text = (
            f"It has {mapped.totals.kernels:,} kernels. Past {MOST_KERNELS:,} it is neither saved"
            " nor written as code, and the charts show a sample of its tiles."
        )
        return [Finding("The mapping", text)]
    code = code_files(mapping, mapped.machine, templates)
    if count > MOST_SAVED_TASKS:
        text = f"It has {count:,} tasks, and is saved only up to {MOST_SAVED_TASKS:,}."
        return [Finding("The mapping", text), *code]
    caption = "Edit it if you wish, and evaluate it with the parameter `mapping`."
    text = to_json(mapping, mapped.analysis.expansion)
    return [File("The mapping", "mapping.json", text, caption=caption), *code]
