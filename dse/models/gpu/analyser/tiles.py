"""Writes a predictable address as a tile: a short range, repeated along axes, within guards."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from dse.models.gpu.analyser.polynomial import Polynomial
from dse.models.gpu.analyser.table import Axis, Bound, Guard, Row
from dse.models.gpu.analyser.terms import Access, Comparison
from dse.models.gpu.prefetch_parameters import MAX_AXES, MAX_GUARDS

Largest = Callable[[str], int]  # the most that a thread index, block index or trip number can be
LIMIT = 1 << 31  # beyond it, the kernel's own arithmetic may wrap


def block_bounds(polynomial: Polynomial, largest: Largest) -> tuple[Bound, Bound]:
    """A block index may multiply what varies, so its coefficient has two ends as well."""
    parts = []
    for axis in "xyz":
        coefficient, polynomial = polynomial.divide(f"ctaid.{axis}")
        parts.append(coefficient)
    x, y, z, rest = (part.bounds(largest) for part in (*parts, polynomial))
    return (x[0], y[0], z[0], rest[0]), (x[1], y[1], z[1], rest[1])


def margins(comparison: Comparison, largest: Largest) -> Iterator[Polynomial]:
    """What is 0 or more wherever the comparison holds. Nothing, if a side could wrap."""
    predicate, low, high = comparison.predicate, comparison.left, comparison.right
    if predicate[-2] == "g":
        low, high = high, low
    ends = *low.bounds(largest), *high.bounds(largest)
    is_signed = predicate[0] != "u" and comparison.bits == 32
    if comparison.bits < 32 or max(map(abs, ends)) >= LIMIT or (ends[2] < 0 and not is_signed):
        return
    gap, one = high - low, Polynomial.of(1)
    if predicate == "eq":
        yield from (gap, low - high)
    elif predicate != "ne":
        yield gap - one if predicate.endswith("t") else gap
    else:  # it clips only where the excluded value is at one end, as in `x != 0`
        yield from (each - one for each in (gap, low - high) if each.bounds(largest)[0] >= 0)


def _split(polynomial: Polynomial, counters: Sequence[str]) -> tuple[tuple[int, ...], Polynomial]:
    """Each counter's own coefficient, and the rest."""
    own = [(name,) for name in counters]
    rest = {monomial: value for monomial, value in polynomial.terms.items() if monomial not in own}
    return tuple(polynomial.terms.get(monomial, 0) for monomial in own), Polynomial(rest)


def _guards(
    holding: Iterable[Polynomial], counters: Sequence[str], largest: Largest
) -> Iterator[Guard]:
    """Whatever else a margin holds is taken at its most, and one that never fails is left out."""
    for margin in holding:
        coefficients, rest = _split(margin, counters)
        block = block_bounds(rest, largest)[1]
        names = *counters, "ctaid.x", "ctaid.y", "ctaid.z"
        factors = zip(names, (*coefficients, *block[:3]), strict=True)
        if block[3] + sum(value * largest(name) for name, value in factors if value < 0) < 0:
            yield Guard(block, coefficients)


def tile(
    access: Access, base: int, offset: Polynomial, holding: Iterable[Polynomial], largest: Largest
) -> Row:
    """`offset` is the address less `base`, and `holding` the margins of the branches before it.

    Products of counters, and the shortest strides beyond MAX_AXES, widen the range instead.
    """
    strides = {
        monomial[0]: stride
        for monomial, stride in offset.terms.items()
        if len(monomial) == 1 and not monomial[0].startswith("ctaid") and largest(monomial[0])
    }
    counters = sorted(strides, key=lambda name: (abs(strides[name]), name))[-MAX_AXES:]
    loop = next((name for name in access.loops if name in counters), None)
    minimum, (x, y, z, last) = block_bounds(_split(offset, counters)[1], largest)
    return Row(
        *(base, 1, minimum, (x, y, z, last + access.size - 1)),
        axes=tuple(Axis(strides[name], largest(name) + 1, name == loop) for name in counters),
        guards=tuple(dict.fromkeys(_guards(holding, counters, largest)))[:MAX_GUARDS],
        phase=access.phase,
    )
