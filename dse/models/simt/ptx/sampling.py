"""Chooses the blocks, and the turns of their loops, that stand for a long launch.

All of this is done by dry runs, which store nothing in global memory. A survey counts blocks from
all over the grid, with their loops cut very short. Then a few are traced, with longer loops.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dse.models.simt.execution import Buffer, Footprint, Shape
from dse.models.simt.ptx import footprints
from dse.models.simt.ptx.costing import REGISTER_FILE
from dse.models.simt.ptx.executor.state import Status
from dse.models.simt.ptx.operations import WARP_WIDTH
from dse.models.simt.ptx.runner import EVERY_TURN, Counts, Runner, Stopped
from dse.models.simt.ptx.streams import Piece

TIMED = 1_200_000  # steps and transactions that are worth timing for one launch
WAVES = 3  # of blocks through a core: one to fill it, one in the steady state, and one to drain
_SURVEYED, _MOST_BLOCKS = 12_000_000, 4096  # operations and blocks that a survey may run
_ALIKE, _PRECISION = 0.02, 0.01
_MOST_TRACED = 1024
_LOOP_BUDGETS = (EVERY_TURN, 8192, 4096, 2048, 1024, 512, 256, 128, 64, 0)  # operations of a loop
# What any current GPU holds at most, and has at least.
_WARPS, _BLOCKS, _CORES = 64, 32, 32
# Steps of the sequences that fill one, two and three dimensions most evenly (Roberts's R sequence).
_RATIOS = {1: 1.6180339887498949, 2: 1.3247179572447460, 3: 1.2207440846057596}


@dataclass(frozen=True)
class Survey:
    numbers: NDArray[np.int64]
    sizes: NDArray[np.float64]  # each block's operations
    tally: NDArray[np.float64]  # as the whole launch would have it
    total: float


@dataclass(frozen=True)
class Traced:
    numbers: list[int]
    pieces: list[Piece]  # one for each
    units: NDArray[np.float64]  # transactions and passes, for each operation that it stands for
    skips_turns: bool
    footprints: list[Footprint]


def spread(grid: Shape, count: int) -> NDArray[np.int64]:
    """Different blocks, such that any number of the first ones covers the grid evenly."""
    axes = [axis for axis in range(3) if grid[axis] > 1] or [0]
    turns, numbers = np.arange(2 * count), np.zeros(2 * count, np.int64)
    for power, axis in enumerate(axes, 1):
        place = (0.5 + turns / _RATIOS[len(axes)] ** power) % 1
        numbers += (place * grid[axis]).astype(np.int64) * math.prod(grid[:axis])
    numbers = np.append(numbers, np.arange(min(math.prod(grid), count)))
    return numbers[np.sort(np.unique(numbers, return_index=True)[1])][:count]


def survey(runner: Runner, limit: int) -> Survey:
    """It goes on while the blocks differ too much for their mean to be known."""
    blocks = math.prod(runner.grid)
    order = spread(runner.grid, min(blocks, _MOST_BLOCKS))
    corners = runner.run(limit, np.array([0, blocks - 1]), loop_budget=0)
    runs: list[Counts] = []
    sizes, spent, each = np.zeros(0), 0, corners.issued / 2
    while len(sizes) < len(order) and spent < _SURVEYED:
        more = int(min(max(len(sizes), 16), max((_SURVEYED - spent) / max(each, 1), 2)))
        runs.append(runner.run(limit, order[len(sizes) :][:more], loop_budget=0))
        sizes, spent = np.append(sizes, runs[-1].sizes), spent + runs[-1].issued
        each, seen = spent / len(sizes), np.append(sizes, corners.sizes)
        is_known = len(sizes) >= 64 and sizes.std() < _PRECISION * sizes.mean() * len(sizes) ** 0.5
        if np.ptp(seen) <= _ALIKE * seen.max() or (is_known and sizes.max() * 2 > seen.max()):
            break
    scale = blocks / len(sizes)
    tally = scale * np.sum([run.tally for run in runs], axis=0)
    return Survey(order[: len(sizes)], sizes, tally, scale * sizes.sum())


def work(piece: Piece) -> int:
    return len(piece.steps) + len(piece.transactions)


def _one(runner: Runner, number: int, limit: int, budget: int) -> tuple[Piece, Counts]:
    pieces: list[Piece] = []
    counts = runner.run(limit, np.array([number]), loop_budget=budget, keep=pieces.append)
    return pieces[0], counts


def _loop_budget(runner: Runner, heaviest: int, limit: int) -> int:
    """The longest loops with which a core can still be timed to its steady state."""
    warps = len(runner.warps)
    resident = min(_WARPS, REGISTER_FILE // WARP_WIDTH // runner.code.registers) // warps
    timed = min(WAVES * min(max(resident, 1), _BLOCKS), -(-math.prod(runner.grid) // _CORES))
    room = TIMED // timed
    for budget in _LOOP_BUDGETS[:-1] if runner.code.loops else ():
        try:
            if work(_one(runner, heaviest, min(room, limit), budget)[0]) <= room:
                return budget
        except Stopped as stopped:
            if stopped.status != Status.LIMIT:
                raise
    return _LOOP_BUDGETS[-1]


def trace(runner: Runner, found: Survey, buffers: Sequence[Buffer], limit: int) -> Traced:
    budget = _loop_budget(runner, int(found.numbers[found.sizes.argmax()]), limit)
    numbers, pieces, runs = [], [], []
    spent = 0
    for number in spread(runner.grid, min(math.prod(runner.grid), _MOST_TRACED)).tolist():
        piece, counts = _one(runner, number, limit, budget)
        numbers.append(number)
        pieces.append(piece)
        runs.append(counts)
        spent += work(piece)
        if spent >= TIMED:
            break
    sizes = np.array([run.sizes[0] for run in runs])
    typical = int(np.flatnonzero(2 * sizes >= sizes.max())[0])
    own = numbers[typical]
    beside = [
        None if other is None else _one(runner, other, limit, budget)[0]
        for other in footprints.neighbours(own, runner.grid)
    ]
    weights = footprints.weights(runner.code, runs[typical].tally, pieces[typical])
    extents = footprints.extents(pieces, buffers)
    footprints.mark_common(pieces)
    return Traced(
        numbers,
        pieces,
        units=np.sum([run.units for run in runs], axis=0) / sizes.sum(),
        skips_turns=bool(sizes.sum() > sum(run.issued for run in runs)),
        footprints=list(footprints.measure(pieces[typical], weights, beside, extents)),
    )
