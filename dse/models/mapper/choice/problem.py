"""What is given when a mapping is chosen: one analysis, one machine, and what follows from them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from dse.models.mapper.analysis.analyse import Analysis
from dse.models.mapper.analysis.fusion import NestSequence
from dse.models.mapper.analysis.measure import Longs
from dse.models.mapper.choice.cover import groups_in
from dse.models.mapper.lowering.parts import Parts
from dse.models.mapper.machine import Machine


@dataclass(frozen=True)
class Problem:
    analysis: Analysis
    machine: Machine
    overlap: bool  # a frame may start before the last has ended
    widths: Longs  # the numbers of processors that are considered, in rising order
    touched: tuple[frozenset[str], ...]  # arrays, by candidate of the root
    written: tuple[frozenset[str], ...]
    parts: Parts

    @property
    def root(self) -> NestSequence:
        return self.analysis.structure.root

    @property
    def in_turn(self) -> bool:
        """A network's layers take the machine one after another, and all work on one frame."""
        return self.analysis.structure.program.layered

    def conflict(self, a: int, b: int) -> bool:
        """Whether one of two candidates writes an array that the other touches."""
        return bool(self.written[a] & self.touched[b] or self.touched[a] & self.written[b])

    def share_state(self, a: int, b: int) -> bool:
        """If so, the two must work on one frame at a time."""
        return bool(self.analysis.structure.state & self.touched[a] & self.touched[b])


def _widths(processors: int) -> Longs:
    """Four to an octave, and those that divide the machine among a few groups."""
    steps = [width << shift for width in (4, 5, 6, 7) for shift in range(processors.bit_length())]
    shares = [processors // parts for parts in (1, 2, 3, 4)]
    return np.unique([w for w in (1, 2, 3, processors - 1, *steps, *shares) if 0 < w <= processors])


def problem_of(analysis: Analysis, machine: Machine, *, overlap: bool) -> Problem:
    structure, touched, written = analysis.structure, [], []
    for candidate in structure.root.candidates:
        buffers = [each for at in groups_in(candidate) for each in structure.groups[at].buffers]
        touched.append(frozenset(each.array.name for each in buffers))
        written.append(frozenset(each.array.name for each in buffers if each.shared_writes))
    widths, parts = _widths(machine.processors), Parts(analysis, machine)
    if structure.program.layered:
        widths = np.unique(-(-machine.processors // np.array([1, 2, 4])))
    return Problem(analysis, machine, overlap, widths, tuple(touched), tuple(written), parts)
