"""A plan: the decisions from which a mapping follows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple


class Slices(NamedTuple):
    """The steps along one dimension that a sample keeps: `run` in the middle of every `period`."""

    period: int
    run: int

    @property
    def share(self) -> float:
        return self.run / self.period


EVERY = Slices(1, 1)


@dataclass(frozen=True)
class Tiled:
    """A group, cut by one of its tilings and spread over `width` processors."""

    group: int
    tiling: int
    width: int
    shares: bool  # processors copy inputs from one another
    reserved: int = 0  # bytes at the top of each memory that its buffers should leave
    sample: tuple[Slices, ...] = ()  # by dimension of its tile space, if some tiles are left out


@dataclass(frozen=True)
class Loop:
    """A source loop that runs in sequence."""

    body: tuple[Tiled | Loop, ...]

    @property
    def width(self) -> int:
        return max(part.width for part in self.body)


Work = Tiled | Loop


@dataclass(frozen=True)
class Placement:
    """Where and when some work runs: one operation of the modulo schedule."""

    work: Work
    processors: tuple[int, ...]
    lag: int = 0


Plan = tuple[Placement, ...]  # in the order of a period; by lag, that is also the order of a frame


class Home(NamedTuple):
    """A slab of an array that lives in a local memory, in place of global memory."""

    array: int
    axis: int
    start: int  # along that axis
    end: int
    processor: int
    address: int
    life: range  # the placements during which it is kept


def leaves(work: Work, path: tuple[int, ...] = ()) -> Iterator[tuple[Tiled, tuple[int, ...], bool]]:
    """Each group, its place in each loop around it, and whether it is alone in the innermost."""
    if isinstance(work, Tiled):
        yield work, path, True
        return
    for at, part in enumerate(work.body):
        if isinstance(part, Tiled):
            yield part, (*path, at), len(work.body) == 1
        else:
            yield from leaves(part, (*path, at))
