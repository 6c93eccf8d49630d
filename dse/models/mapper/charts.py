"""A mapping's Gantt chart, and its map of a local memory."""

import numpy as np

from dse.models.detail import Rectangle, Rectangles, Span, Timeline
from dse.models.mapper.mapping.tables import GLOBAL, MOVE
from dse.models.mapper.outcome import Mapped

MOST_BARS, MOST_BLOCKS, MOST_LANES = 2000, 600, 12


def _origin(mapped: Mapped, processor: int) -> float:
    """When the processor's work begins. Its first loads may come far sooner, in the last period."""
    timing, tasks = mapped.timing, mapped.mapping.tasks
    own = np.flatnonzero((tasks.processor == processor) & (tasks.routine != MOVE))
    if timing.end.max() <= timing.cycles or not len(own):
        return 0.0
    own = own[timing.start[own].argsort()]
    done = timing.demands.duration[own].cumsum()
    return float(timing.start[own[np.searchsorted(done, done[-1] / 200)]])


def _window(starts: np.ndarray, most: int) -> tuple[float, str]:
    """The time up to which at most `most` items start, and a remark if that cuts the period."""
    if len(starts) <= most:
        return np.inf, ""
    end = float(np.partition(starts, most)[most])
    return end, f" Only its first {end:,.0f} cycles are drawn."


def schedule(mapped: Mapped) -> Timeline:
    mapping, timing, tasks = mapped.mapping, mapped.timing, mapped.mapping.tasks
    # As many processors as can be drawn for the whole period, but at least two.
    drawn = int(np.clip((np.bincount(tasks.processor).cumsum() <= MOST_BARS).sum(), 2, MOST_LANES))
    shown = np.flatnonzero(tasks.processor < drawn)
    # Periods overlap, so a task that falls outside this one stands for its twin in another.
    starts = (timing.start - _origin(mapped, 0)) % timing.cycles
    stops = starts + timing.end - timing.start
    end, remark = _window(starts[shown], MOST_BARS)
    spans = []
    for task in shown[starts[shown] < end].tolist():
        start, stop, processor = starts[task], stops[task], tasks.processor[task]
        label = mapping.task_name(task)
        if tasks.routine[task] != MOVE:
            name = mapping.routines[tasks.routine[task]].name
            spans.append(Span(f"processor {processor}", start, stop, name, label))
            continue
        kind = (
            "load"
            if tasks.source[task] == GLOBAL
            else "store"
            if tasks.target[task] == GLOBAL
            else "copy"
        )
        spans.append(Span(f"DMA {processor}", start, stop, kind, label))
        if kind != "copy":
            spans.append(
                Span("global memory", stop - timing.demands.duration[task], stop, kind, label)
            )
    used = np.unique(tasks.processor[shown])
    lanes = [f"{unit} {processor}" for processor in used for unit in ("processor", "DMA")]
    if len(shown) < len(tasks.lag):
        remark += f" Only the first {drawn} processors are drawn."
    caption = f"One period in steady state. A move's bar includes its wait for the channel.{remark}"
    return Timeline(
        "Schedule", spans, lanes=[*lanes, "global memory"], caption=caption, is_breakdown=True
    )


def memory_map(mapped: Mapped) -> Rectangles:
    mapping, timing, tasks = mapped.mapping, mapped.timing, mapped.mapping.tasks
    blocks, arrays = mapping.blocks, mapping.program.arrays.values()
    names = ["scalars and loops' own arrays" if array.local else array.name for array in arrays]
    moves, (users, uses) = np.flatnonzero(tasks.routine == MOVE), mapping.uses()
    task = np.concatenate([moves, moves, users])
    block = np.concatenate([tasks.source[moves], tasks.target[moves], mapping.operands.block[uses]])
    born, dead = np.full(len(blocks.array), np.inf), np.zeros(len(blocks.array))
    np.minimum.at(born, block[block >= 0], timing.start[task[block >= 0]])
    np.maximum.at(dead, block[block >= 0], timing.end[task[block >= 0]])
    work = timing.demands.duration * (tasks.routine != MOVE)
    processor = int(np.bincount(tasks.processor, work).argmax())
    own = np.flatnonzero((blocks.processor == processor) & np.isfinite(born))
    origin = _origin(mapped, processor)
    born, dead, own = np.maximum(born - origin, 0), dead - origin, own[dead[own] > origin]
    (end, remark), sizes = _window(born[own], MOST_BLOCKS), mapping.block_bytes()
    boxes = [
        Rectangle(
            born[at],
            blocks.address[at],
            min(dead[at], end) - born[at],
            sizes[at],
            names[blocks.array[at]],
            mapping.block_name(at),
        )
        for at in own[born[own] < end].tolist()
    ]
    caption = f"Each block, from its first task to its last, in one period.{remark}"
    return Rectangles(
        f"Local memory of processor {processor}",
        boxes,
        "time",
        "address",
        "cycles",
        "B",
        caption=caption,
    )
