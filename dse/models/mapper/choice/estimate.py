"""A quick estimate of each tiling's time. It only picks the ones to be lowered and simulated.

A tiling takes as long as its busiest resource: a processor, its DMA engines, the global channel or
the control processors. No estimate reaches a result, so a poor one can only miss a better mapping.
"""

from typing import NamedTuple

import numpy as np

from dse.models.jit import inlined, kernel
from dse.models.mapper.analysis.groups import Reals
from dse.models.mapper.analysis.measure import Longs
from dse.models.mapper.analysis.tilings import Costs, Spread
from dse.models.mapper.machine import Machine

CYCLES, TRAFFIC, KERNELS = 0, 1, 2  # the columns of an estimate; traffic is in global bytes
_WEIGHED = 3
ROUNDING = 1e-6  # counts are reals, and 4.0000001 chunks must not take a fifth turn

# A group has two ends, its first loads and its last stores. When frames overlap, the start of one
# runs beside the end of the one before, so one of the two is hidden.
OVERLAPPED_EXPOSURE = 1 / 2
# A list schedule takes between the greater of work and critical path, and their sum (Graham's
# bound). The middle is off by the least.
WAVEFRONT_RAMP = 1 / 2
# No property of a machine, but what "as quick" means: time is weighed against this power of the
# traffic, and of the kernels. To halve either is then worth 2**0.01 - 1, or 0.7%, of the time.
THRIFT = 0.01
# Copies that pick their ports at random, and wait in order, use this share of a crossbar (Karol,
# Hluchyj and Morgan, 1987).
PORT_THROUGHPUT = 2 - 2**0.5


class Rates(NamedTuple):
    """The machine and the group, in cycles."""

    work: float  # of one iteration of the group's sequential loops, on one processor
    repeats: float  # those iterations
    global_byte: float
    copied_byte: float
    linked: bool
    move: float  # to issue one and start it
    issue: float
    engines: float
    controls: float
    exposure: float  # the share of its first loads and last stores that nothing hides

    @staticmethod
    def of(machine: Machine, operations: float, repeats: float, *, overlaps: bool) -> "Rates":
        """`overlaps` says that other frames can run while the group starts and ends."""
        return Rates(
            work=float(operations / repeats / machine.rate),
            repeats=float(repeats),
            global_byte=1 / machine.bandwidth,
            copied_byte=1 / machine.link_width,
            linked=machine.links != "none",
            move=float(machine.dma_startup + machine.issue_cycles),
            issue=float(machine.issue_cycles),
            engines=float(machine.dma_engines),
            controls=float(machine.control_processors),
            exposure=OVERLAPPED_EXPOSURE if overlaps else 1.0,
        )


@inlined
def _traffic(costs: Costs, at: int, width: float, rates: Rates) -> tuple[float, float]:
    """The bytes that cross the global channel, and those that are copied."""
    loaded, copied = costs.global_bytes[at], costs.copied_bytes[at]
    again = costs.shared_bytes[at] * (width - 1)
    if not rates.linked:
        remote = copied if costs.spread[at] == Spread.RELAY.value and width > 1 else 0.0
        return loaded + again + 2 * remote, copied - remote  # a halo is stored, then loaded
    # Of the n processors that need an input at one time, one loads it and n - 1 copy it.
    spared = costs.row_bytes[at] * (1 - 1 / min(width, costs.abreast[at]))
    spared += costs.column_bytes[at] * (1 - min(1.0, costs.abreast[at] / width))
    return loaded - spared, copied + spared + again


@inlined
def _busiest_share(costs: Costs, at: int, width: float) -> float:
    """Of the work: a chunk for each turn of dealing, and the largest one's excess over the mean."""
    chunks = costs.chunks[at]
    turns = np.ceil(chunks / width - ROUNDING)
    return float(min(1.0, turns / chunks + max(0.0, costs.largest_chunk[at] - 1 / chunks)))


@inlined
def _with_dependences(
    costs: Costs, at: int, width: float, rates: Rates, time: float, fill: float, tile: float
) -> float:
    """`time`, once tiles wait for those on other processors. One takes `fill`, and then `tile`."""
    if width > 1 and costs.spread[at] == Spread.RELAY.value:
        path = costs.path[at] * tile + costs.relayed_bytes[at] * rates.copied_byte
        if costs.path[at] > 0 or costs.relayed_bytes[at] > 0:
            path += costs.tiles[at] * rates.move
        # Each processor starts one move after the one before it.
        return float(max(time + rates.exposure * width * rates.move, path))
    if width > 1 and costs.path[at] > 0:
        path = costs.path[at] * (tile + fill)
        return float(max(time, path) + WAVEFRONT_RAMP * min(time, path))
    return time


@inlined
def _time(costs: Costs, at: int, processors: int, rates: Rates) -> float:
    chunks, moves, cover = costs.chunks[at], costs.moves[at], costs.cover[at]
    width = min(float(processors), chunks)
    share = _busiest_share(costs, at, width)
    loaded, copied = _traffic(costs, at, width, rates)
    channel, copying = loaded * rates.global_byte, copied * rates.copied_byte
    computing = share * (rates.work + costs.kernels[at] * rates.issue)
    moving = share * (moves * rates.move + copying + channel)
    issuing = (moves + costs.kernels[at]) * rates.issue / min(width, rates.controls)

    # Kernels wait for the moves of single buffers. Those queue behind the other processors' moves
    # as often as the channel is busy, and then on average behind half of them.
    exposed = costs.exposed_bytes[at] / max(costs.global_bytes[at], 1e-9)
    waiting = share * (costs.exposed_moves[at] * rates.move + exposed * copying)
    waiting += exposed * channel * (share + (1 - share) * min(1.0, channel / computing) / 2)
    stalled = computing + max(0.0, waiting - cover * computing)

    # Nothing overlaps the first tile's loads, or the last tile's kernels. The last processor also
    # waits for the others' first loads, unless it has later chunks in which to catch up: it has
    # 1 / turns of its work in the first.
    first_loads = costs.first_bytes[at] * rates.global_byte
    fill = costs.first_moves[at] * rates.move + first_loads
    crowd = first_loads * (width - 1) * (width / chunks)
    tile = computing / (share * costs.tiles[at])
    busiest = max(
        stalled + rates.exposure * (fill + crowd * (1 - cover)),
        moving / rates.engines + rates.exposure * tile,
        channel + rates.exposure * tile / width,
        issuing,
    )
    return _with_dependences(costs, at, width, rates, busiest, fill, tile)


@inlined
def _weighed(costs: Costs, at: int, time: float, traffic: float) -> float:
    return float(time * (max(traffic, 1.0) * max(costs.kernels[at], 1.0)) ** THRIFT)


@kernel
def _times(costs: Costs, tilings: Longs, processors: int, rates: Rates, out: Reals) -> None:
    for row, at in enumerate(tilings):
        time = _time(costs, at, processors, rates)
        traffic = _traffic(costs, at, min(float(processors), costs.chunks[at]), rates)[0]
        out[row, CYCLES], out[row, TRAFFIC] = time, traffic
        out[row, KERNELS], out[row, _WEIGHED] = (
            costs.kernels[at],
            _weighed(costs, at, time, traffic),
        )


@kernel
def _best(costs: Costs, tilings: Longs, widths: Longs, rates: Rates, out: Reals) -> None:
    for at in tilings:
        least = _weighed(
            costs, at, 1.0, costs.global_bytes[at] - costs.row_bytes[at] - costs.column_bytes[at]
        )
        for column in range(len(widths)):
            width = min(float(widths[column]), costs.chunks[at])
            traffic = _traffic(costs, at, width, rates)[0]
            if least * max(rates.work / width, traffic * rates.global_byte) < out[column, _WEIGHED]:
                time = _time(costs, at, widths[column], rates)
                if least * time < out[column, _WEIGHED]:
                    weighed = _weighed(costs, at, time, traffic)
                    if weighed < out[column, _WEIGHED]:
                        out[column, CYCLES], out[column, TRAFFIC] = time, traffic
                        out[column, KERNELS], out[column, _WEIGHED] = costs.kernels[at], weighed


def best_by_width(costs: Costs, tilings: Longs, widths: Longs, rates: Rates) -> Reals:
    """The estimate for the best of `tilings` on each number of processors."""
    out = np.full((len(widths), _WEIGHED + 1), np.inf)
    _best(costs, tilings, widths, rates, out)
    return out[:, :_WEIGHED]


def shortlist(costs: Costs, tilings: Longs, width: int, rates: Rates) -> tuple[Longs, Reals]:
    """The best tiling of each kind, with its estimate, in the order to try them.

    A kind is a spread and a number of kernels, to the nearest power of two.
    """
    figures = np.empty((len(tilings), _WEIGHED + 1))
    _times(costs, tilings, width, rates, figures)
    order = np.argsort(figures[:, _WEIGHED], kind="stable")
    kind = np.round(np.log2(costs.kernels[tilings])) * len(Spread) + costs.spread[tilings]
    chosen = order[np.sort(np.unique(kind[order], return_index=True)[1])]
    return tilings[chosen], figures[chosen, :_WEIGHED]


def on_chip(costs: Costs, staying: Reals) -> Costs:
    """If `staying` of each tiling's global bytes are copied between local memories instead."""
    left = np.maximum(ROUNDING, 1 - staying / np.maximum(costs.global_bytes, 1))
    return costs._replace(
        global_bytes=costs.global_bytes * left,
        copied_bytes=costs.copied_bytes + staying / PORT_THROUGHPUT,
        exposed_bytes=costs.exposed_bytes * left,
        row_bytes=costs.row_bytes * left,
        column_bytes=costs.column_bytes * left,
    )
