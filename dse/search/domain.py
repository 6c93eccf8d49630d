"""The designs that a search may choose, however many there are."""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from dse.errors import InputError
from dse.search.dimensions import Dimension, Span, levels_of
from dse.search.keys import row_keys, unseen
from dse.study.axes import Interval
from dse.study.space import MAX_GRID
from dse.study.study import Study

SMALL = 2**17  # a space of no more designs is held in memory
MAX_DRAWS = 2**24  # random designs to test against `where` before giving up
_CHUNK = 2**16


class Domain:
    """A study's designs, as positions on its axes and as coordinates on its dimensions.

    An axis from `points` has one position, the row, and a coordinate for each of its columns.
    """

    def __init__(self, study: Study) -> None:
        self.study = study
        self.axes = [study.space.axes[index] for index in study.design_axes]
        self.size = math.prod(axis.size for axis in self.axes)
        self.dimensions: list[Dimension] = []
        self._owners: list[int] = []  # each dimension's axis
        for index, axis in enumerate(self.axes):
            if isinstance(axis, Interval):
                self.dimensions.append(Span(axis))
            else:
                label = study.space.settings.label
                self.dimensions += [levels_of(n, c, label) for n, c in axis.columns.items()]
            self._owners += [index] * len(axis.names)

    def coordinates(self, designs: np.ndarray) -> np.ndarray:
        pairs = zip(self.dimensions, self._owners, strict=True)
        return np.column_stack([own.coordinates(designs[:, axis]) for own, axis in pairs])

    @cached_property
    def _rows(self) -> dict[int, tuple[np.ndarray, np.ndarray]]:
        """For each listed axis, the sorted keys of its rows' coordinates, and those rows."""
        indexes = {}
        for axis in range(len(self.axes)):
            own = [self.dimensions[i] for i, owner in enumerate(self._owners) if owner == axis]
            ranks = [d.ranks for d in own if not isinstance(d, Span) and d.ranks is not None]
            if ranks:
                indexes[axis] = np.unique(row_keys(np.column_stack(ranks)), return_index=True)
        return indexes

    def designs_at(self, coordinates: np.ndarray) -> np.ndarray:
        """The designs with these coordinates, less those that no row of `points` has."""
        designs = np.empty((len(coordinates), len(self.axes)))
        exists = np.ones(len(coordinates), dtype=bool)
        for axis in range(len(self.axes)):
            own = coordinates[:, np.equal(self._owners, axis)]
            if axis in self._rows:
                (keys, rows), wanted = self._rows[axis], row_keys(own)
                found = np.searchsorted(keys, wanted) % len(keys)
                exists &= keys[found] == wanted
                designs[:, axis] = rows[found]
            else:
                designs[:, axis] = own[:, 0]
        return designs[exists]

    def at(self, fractions: np.ndarray) -> np.ndarray:
        """The designs these fractions of the way along each axis, whatever `where` says."""
        return np.column_stack(
            [
                axis.at(column) if isinstance(axis, Interval) else np.floor(column * axis.size)
                for axis, column in zip(self.axes, fractions.T, strict=True)
            ]
        )

    def allowed(self, designs: np.ndarray) -> np.ndarray:
        return np.asarray(designs[self.study.allows(designs)])

    def distances(self, designs: np.ndarray, target: np.ndarray) -> np.ndarray:
        """How far each design is from the coordinates `target`: at most 1 for each dimension."""
        total = np.zeros(len(designs))
        for own, column, aim in zip(
            self.dimensions, self.coordinates(designs).T, target, strict=True
        ):
            total += (
                abs(own.fractions(column) - own.fractions(aim)) if own.ordered else column != aim
            )
        return total

    def neighbours(self, centres: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """Allowed designs that differ from one of the coordinates `centres` in a few of them."""
        coordinates = centres[rng.integers(len(centres), size=count)]
        width = len(self.dimensions)
        changed = rng.random((count, width)) < 1 / (width + 1)
        changed[np.arange(count), rng.integers(width, size=count)] = True
        # Steps of every scale, so that a range of 10^12 values is both crossed and refined.
        steps = rng.standard_normal((count, width)) * 0.5 * 1e-3 ** rng.random((count, 1)) ** 2
        for index, dimension in enumerate(self.dimensions):
            rows = changed[:, index]
            coordinates[rows, index] = dimension.moved(coordinates[rows, index], steps[rows, index])
        return self.allowed(self.designs_at(coordinates))

    @cached_property
    def every(self) -> np.ndarray:
        """All the allowed designs. Only for a space of at most MAX_GRID."""
        sizes = [int(axis.size) for axis in self.axes]
        lows = [axis.low if isinstance(axis, Interval) else 0.0 for axis in self.axes]
        chunks = []
        for start in range(0, int(self.size), _CHUNK):
            numbers = np.arange(start, min(start + _CHUNK, int(self.size)))
            positions = np.column_stack(np.unravel_index(numbers, sizes)).astype(float)
            chunks.append(self.allowed(positions + lows))
        return np.concatenate(chunks)

    def drawn(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """The allowed ones of `count` random designs."""
        return self.allowed(self.at(rng.random((count, len(self.axes)))))

    def untried(self, tried: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Random allowed designs, none twice and none of `tried`, until the space is used up.

        Raises InputError if `where` hides the rest in a space that is too large to go through.
        """
        count, misses = 256, 0
        while misses < (MAX_DRAWS if self.size > MAX_GRID else min(self.size, SMALL)):
            found = unseen(self.drawn(count, rng), tried)
            if not len(found) and len(tried) and count == _CHUNK:
                # What `where` allows tends to lie together.
                found = unseen(self.neighbours(self.coordinates(tried), 4096, rng), tried)[:8]
            yield from found
            tried = np.concatenate([tried, found])
            count, misses = min(4 * count, _CHUNK), 0 if len(found) else misses + count
        if self.size > MAX_GRID:
            raise InputError(self._too_rare(len(tried)))
        yield from rng.permutation(unseen(self.every, tried))

    def _too_rare(self, found: int) -> str:
        where = self.study.space.where
        return (
            f"{where[0].origin if where else self.study.path.name}: "
            f"{f'after {found:,} designs, ' if found else ''}none of {MAX_DRAWS:,} random designs "
            f"{'is new and meets' if found else 'meets'} where; narrow the axes, use compute for "
            f"a parameter that follows from others{', or lower the budget' if found else ''}"
        )
