"""The rows of the prefetch table."""

from dataclasses import dataclass

from dse.models.gpu.analyser.polynomial import Interval

Shape = tuple[int, int, int]
Bound = tuple[int, int, int, int]  # coefficients of blockIdx.x, .y and .z, then the offset


@dataclass(frozen=True)
class Axis:
    """A counter that runs from 0 to `count - 1`: a thread's index, or a loop's trip."""

    stride: int  # bytes
    count: int
    is_loop: bool = False  # the outermost loop that moves the address, which sets the order


@dataclass(frozen=True)
class Guard:
    """An access runs only where this sum over the block's index and the counters is 0 or more."""

    block: Bound
    axes: tuple[int, ...]


@dataclass(frozen=True)
class Row:
    """A block's elements run from `base + element_size * minimum(blockIdx)`; likewise maximum.

    That is all of a published row. A tile repeats the range at every point of its axes that its
    guards allow, and counts in bytes.
    """

    base: int
    element_size: int
    minimum: Bound
    maximum: Bound
    axes: tuple[Axis, ...] = ()
    guards: tuple[Guard, ...] = ()
    phase: int = 0  # rows of a lower one are read earlier; those of one loop share theirs

    def span(self, block: Shape) -> Interval:
        """The addresses of the first and last elements of a block's range."""
        first, last = (
            self.base + self.element_size * (x * block[0] + y * block[1] + z * block[2] + offset)
            for x, y, z, offset in (self.minimum, self.maximum)
        )
        return first, last
