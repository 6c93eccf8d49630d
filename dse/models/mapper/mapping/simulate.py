"""An event simulation of a mapping, period after period, until it has settled.

A task starts when its dependences are met and its unit is free; of those that wait for a unit,
the earliest in the list goes first. A control processor issues it. A move then pays its start-up,
and queues for its channels, each of which carries one transfer at a time at its full rate.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dse.models.jit import inlined, kernel
from dse.models.mapper.analysis.groups import Reals
from dse.models.mapper.analysis.measure import Longs
from dse.models.mapper.machine import Machine
from dse.models.mapper.mapping.tables import GLOBAL, MOVE, Dependences, Ints, Mapping

GLOBAL_CHANNEL, BUS = 0, 1
SETTLED = 0.001  # two periods in a row that differ by less end the simulation


class Demands(NamedTuple):
    """By task."""

    unit: Ints  # a processor, or after those the DMA engines of one
    control: Ints
    setup: Reals
    duration: Reals  # of the kernel, or of the transfer
    channel: Ints  # -1 if it needs none
    sender: Ints  # a second channel


class _State(NamedTuple):
    """A node is a task in a period: period * tasks + task."""

    first_successor: Longs  # by task
    successors: Longs  # as nodes, counted from the start of the task's own period
    pending: Ints  # by node
    unfinished: Longs  # by period
    idle: Longs  # by unit: its free servers
    first_ready: Longs  # by unit: where its heap starts in `ready`
    waiting: Longs
    ready: Longs
    event_time: Reals  # a heap of the nodes that are running
    event_node: Longs
    channel_free: Reals
    control_free: Reals


class _Times(NamedTuple):
    period_end: Reals
    start: Reals  # [period, task], for as many of the latest periods as can be under way
    end: Reals


@inlined
def _enqueue(state: _State, unit: int, node: int) -> None:
    heap, at = state.ready[state.first_ready[unit] :], state.waiting[unit]
    state.waiting[unit] += 1
    while at and heap[(at - 1) >> 1] > node:
        heap[at], at = heap[(at - 1) >> 1], (at - 1) >> 1
    heap[at] = node


@inlined
def _dequeue(state: _State, unit: int) -> int:
    state.waiting[unit] -= 1
    heap, size, at = state.ready[state.first_ready[unit] :], state.waiting[unit], 0
    first, node = heap[0], heap[size]
    while 2 * at + 1 < size:
        child = 2 * at + 1
        child += child + 1 < size and heap[child + 1] < heap[child]
        if node <= heap[child]:
            break
        heap[at], at = heap[child], child
    heap[at] = node
    return int(first)


@inlined
def _schedule(times: Reals, nodes: Longs, at: int, time: float, node: int) -> None:
    """Add an event to a heap of `at` events."""
    while at and times[(at - 1) >> 1] > time:
        times[at], nodes[at], at = times[(at - 1) >> 1], nodes[(at - 1) >> 1], (at - 1) >> 1
    times[at], nodes[at] = time, node


@inlined
def _advance(times: Reals, nodes: Longs, size: int) -> None:
    """Drop the first event, which leaves `size`."""
    at = 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        child += child + 1 < size and times[child + 1] < times[child]
        if times[size] <= times[child]:
            break
        times[at], nodes[at], at = times[child], nodes[child], child
    times[at], nodes[at] = times[size], nodes[size]


@inlined
def _has_settled(ends: Reals) -> bool:
    if len(ends) < 3:
        return False
    return bool(abs(ends[-1] - 2 * ends[-2] + ends[-3]) <= SETTLED * (ends[-1] - ends[-2]))


@kernel
def _link(dependences: Dependences, state: _State) -> None:
    count, first = len(state.first_successor) - 1, state.first_successor
    for edge in range(len(dependences.before)):
        first[dependences.before[edge]] += 1
    for task in range(count):
        first[task + 1] += first[task]
    for edge in range(len(dependences.before)):
        first[dependences.before[edge]] -= 1
        node = dependences.distance[edge] * count + dependences.after[edge]
        state.successors[first[dependences.before[edge]]] = node
        for later in range(node, len(state.pending), count):
            state.pending[later] += 1


@kernel
def _run(
    demands: Demands, issue: float, window: int, state: _State, woken: Longs, out: _Times
) -> None:
    """`woken` lists the units that may be able to start a task."""
    count, nodes, last = len(demands.unit), len(state.pending), len(out.period_end) - 1
    now, running, released, finished = 0.0, 0, 0, 0
    awake = 0
    while True:
        # Period n may start once period n - window is over.
        while released < min(nodes, (finished + window) * count):
            if not state.pending[released]:
                _enqueue(state, demands.unit[released % count], released)
            released += 1
            if released % count == 0:
                awake = len(state.idle)
                for unit in range(awake):
                    woken[unit] = unit
        for unit in woken[:awake]:
            while state.idle[unit] and state.waiting[unit]:
                node = _dequeue(state, unit)
                period, task = divmod(node, count)
                state.idle[unit] -= 1
                time = max(now, state.control_free[demands.control[task]]) + issue
                state.control_free[demands.control[task]] = time
                time += demands.setup[task]
                channel, sender = demands.channel[task], demands.sender[task]
                if channel >= 0:
                    time = max(time, state.channel_free[channel], state.channel_free[sender])
                    state.channel_free[channel] = time + demands.duration[task]
                    state.channel_free[sender] = time + demands.duration[task]
                time += demands.duration[task]
                _schedule(state.event_time, state.event_node, running, time, node)
                running += 1
                out.start[period % len(out.start), task] = now
                out.end[period % len(out.start), task] = time
        if not running:
            return
        now, node = state.event_time[0], state.event_node[0]
        running -= 1
        _advance(state.event_time, state.event_node, running)
        period, task = divmod(node, count)
        state.idle[demands.unit[task]] += 1
        woken[0], awake = demands.unit[task], 1
        for at in range(state.first_successor[task], state.first_successor[task + 1]):
            successor = node - task + state.successors[at]
            if successor < nodes:
                state.pending[successor] -= 1
                if not state.pending[successor] and successor < released:
                    woken[awake] = demands.unit[successor % count]
                    _enqueue(state, demands.unit[successor % count], successor)
                    awake += 1
        state.unfinished[period] -= 1
        while not state.unfinished[finished]:
            out.period_end[finished] = now
            finished += 1
            if finished > last or _has_settled(out.period_end[:finished]):
                return


def _hops(machine: Machine, a: Ints, b: Ints) -> Ints:
    apart, columns = np.abs(a - b), machine.mesh_columns
    if machine.links == "mesh":
        # Processors are numbered back and forth along the rows, so that neighbours stay adjacent.
        x = [np.where(p // columns % 2, columns - 1 - p % columns, p % columns) for p in (a, b)]
        apart = np.abs(x[0] - x[1]) + np.abs(a // columns - b // columns)
    elif machine.links == "ring":
        apart = np.minimum(apart, machine.processors - apart)
    else:
        apart = np.minimum(apart, 1)
    return np.asarray(apart, np.int32)


def demands_of(mapping: Mapping, machine: Machine) -> Demands:
    tasks, processors, moved = mapping.tasks, machine.processors, mapping.moved_bytes()
    is_move = tasks.routine == MOVE
    # An instance with no flops, such as a copy, still takes an ALU for a cycle.
    computing = np.ceil(np.maximum(tasks.flops, tasks.instances) / machine.rate)
    duration = np.where(is_move, moved / machine.bandwidth, computing)
    setup, channel = is_move * float(machine.dma_startup), is_move.astype(np.int32) - 1
    sender = channel.copy()
    copies = np.flatnonzero(is_move & (tasks.source != GLOBAL) & (tasks.target != GLOBAL))
    origin, goal = (mapping.blocks.processor[end[copies]] for end in (tasks.source, tasks.target))
    remote, on_bus = origin != goal, machine.links == "bus"
    duration[copies] = moved[copies] / np.where(remote, machine.link_width, machine.copy_width)
    setup[copies] += _hops(machine, origin, goal) * machine.link_latency
    channel[copies] = np.where(remote, BUS if on_bus else 2 + goal, -1)
    sender[copies] = np.where(remote, BUS if on_bus else 2 + processors + origin, -1)
    unit = tasks.processor + is_move * np.int32(processors)
    control = tasks.processor % np.int32(machine.control_processors)
    return Demands(unit, control, setup, duration, channel, sender)


@dataclass(frozen=True)
class Timing:
    cycles: float  # from one frame to the next
    latency: float  # from a frame's first task to its last
    start: Reals  # by task, in a settled period
    end: Reals
    demands: Demands


def loads_of(demands: Demands, machine: Machine, weights: Reals) -> tuple[dict[str, float], float]:
    """Each resource's busy time, and the most that any one unit has. `weights` are by task."""
    processors, issue = machine.processors, machine.issue_cycles
    held = (demands.duration + demands.setup + issue) * weights
    units = np.bincount(demands.unit, held, 2 * processors)
    channels = np.bincount(demands.channel + 1, demands.duration * weights, 3)[1:]
    senders = np.bincount(demands.sender + 1, demands.duration * weights, 3)[1:]
    loads = {
        "compute": units[:processors].mean(),
        "bandwidth": channels[GLOBAL_CHANNEL],
        "links": max(channels[BUS:].max(), senders[BUS:].max()),
        "dma": units[processors:].max() / machine.dma_engines,
        "control": np.bincount(demands.control, weights).max() * issue,
    }
    most = max(units[:processors].max(), *loads.values())
    return {name: float(load) for name, load in loads.items()}, float(most)


def simulate(mapping: Mapping, machine: Machine, *, overlap: bool) -> Timing:
    """With `overlap`, two periods may be under way at once."""
    demands, count = demands_of(mapping, machine), len(mapping.tasks.lag)
    window, last = (2, 9 if count < 5000 else 4 if count < 20_000 else 1) if overlap else (1, 0)
    units = 2 * machine.processors
    idle = np.repeat([1, machine.dma_engines], machine.processors)
    sizes = np.bincount(demands.unit, minlength=units) * window
    state = _State(
        first_successor=np.zeros(count + 1, np.int64),
        successors=np.empty(len(mapping.dependences.before), np.int64),
        pending=np.zeros((last + window) * count, np.int32),
        unfinished=np.full(last + window + 1, count),
        idle=idle,
        first_ready=np.cumsum(sizes) - sizes,
        waiting=np.zeros(units, np.int64),
        ready=np.empty(count * window, np.int64),
        event_time=np.empty(idle.sum()),
        event_node=np.empty(idle.sum(), np.int64),
        channel_free=np.zeros(units + 2),
        control_free=np.zeros(machine.control_processors),
    )
    _link(mapping.dependences, state)
    woken = np.empty(units + np.diff(state.first_successor).max(), np.int64)
    times = _Times(np.full(last + 1, np.inf), *np.empty((2, window, count)))
    _run(demands, float(machine.issue_cycles), window, state, woken, times)
    ends = times.period_end[np.isfinite(times.period_end)]
    if not len(ends):
        raise RuntimeError("the mapping's dependences form a cycle")
    # The first period starts on an idle machine, so it counts only if there is little else.
    periods = np.diff(ends[len(ends) > 2 :]) if overlap else ends
    busiest = loads_of(demands, machine, np.ones(count))[1]
    # A short run can flatter a period, but in the long run none is shorter than any unit's work.
    cycles = float(max(busiest, periods.mean()))
    start, end = times.start[(len(ends) - 1) % window], times.end[(len(ends) - 1) % window]
    delay = mapping.tasks.lag * cycles
    latency = max(cycles, float((end + delay).max() - (start + delay).min()))
    return Timing(cycles, latency, start - start.min(), end - start.min(), demands)
