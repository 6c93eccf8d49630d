"""Splits reductions, so that several processors can share one sum.

    for i: s += f(i)

becomes

    for p: { part[p] = 0; for j: part[p] += f(C * p + j); s += part[p] }

The parts are independent, as the dependence analysis then finds for itself. Their number is fixed
here, for all machines: a processor takes as many as it needs.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import islpy as isl

from dse.models.mapper.analysis.folds import Fold, fold_of
from dse.models.mapper.program import IN, SET, Access, Array, Program, Statement, iterator, span

# A machine has at most 1,024 processors, so that many results are parallel enough without parts.
ENOUGH_RESULTS = 1024
SHORTEST = 64  # terms: a shorter sum is over before one move has started


def _spans(statement: Statement) -> list[tuple[int, int]]:
    domain = statement.domain
    return [span(iterator(domain, loop), domain) for loop in range(statement.depth)]


def _selects(statement: Statement, loop: int) -> bool:
    """Whether the loop's iterator picks the element that is written."""
    return any(each.involves_dims(IN, loop, 1) for each in statement.accesses[0].subscripts)


def _inside(program: Program, statement: Statement, loop: int) -> list[Statement]:
    return [other for other in program.statements if statement.shared_loops(other) > loop]


def _can_split(program: Program, statement: Statement, loop: int) -> bool:
    """The loop must add to one element, and nothing else in it may see the sum on its way."""
    target = statement.accesses[0].array
    others = [each for each in _inside(program, statement, loop) if each is not statement]
    seen = any(access.array == target for each in others for access in each.accesses)
    return not (seen or _selects(statement, loop))


def _kept_loops(statement: Statement, loop: int) -> list[int]:
    """Those that tell one sum from another."""
    inner = range(loop + 1, statement.depth)
    return [*range(loop), *(at for at in inner if _selects(statement, at))]


def _choice(program: Program, statement: Statement) -> tuple[int, int] | None:
    """The loop to split, and the iterations in a part."""
    lengths = [high - low + 1 for low, high in _spans(statement)]
    loops = [at for at in range(statement.depth) if _can_split(program, statement, at)]
    if not loops:
        return None
    loop = max(loops, key=lambda at: lengths[at])
    results = math.prod(lengths[at] for at in _kept_loops(statement, loop))
    terms = math.prod(lengths) // results
    if results >= ENOUGH_RESULTS or terms < SHORTEST or lengths[loop] == 1:
        return None
    # Adding up n parts is serial, and so is each part of terms / n: the two are equal at the root.
    parts = min(math.isqrt(terms), -(-4 * ENOUGH_RESULTS // results))
    return loop, -(-lengths[loop] // parts)


def _function(name: str, depth: int, target: str, values: Sequence[str]) -> isl.MultiAff:
    iterators = ", ".join(f"i{d}" for d in range(depth))
    return isl.MultiAff(f"{{ {name}[{iterators}] -> {target}[{', '.join(values)}] }}")


def _pulled(access: Access, function: isl.MultiAff) -> Access:
    return replace(
        access, subscripts=tuple(each.pullback_multi_aff(function) for each in access.subscripts)
    )


def _strip_mined(statement: Statement, loop: int, first: int, length: int, place: int) -> Statement:
    """With a loop over the parts around `loop`. In that, it comes at `place`."""
    old = [f"i{d + (d > loop)}" for d in range(statement.depth)]
    old[loop] = f"({first} + {length} * i{loop} + i{loop + 1})"
    function = _function(statement.name, statement.depth + 1, statement.name, old)
    domain = statement.domain.preimage_multi_aff(function)
    domain = domain.lower_bound_val(SET, loop + 1, isl.Val(0))
    return replace(
        statement,
        domain=domain.upper_bound_val(SET, loop + 1, isl.Val(length - 1)).coalesce(),
        position=(*statement.position[: loop + 1], place, *statement.position[loop + 1 :]),
        accesses=tuple(_pulled(access, function) for access in statement.accesses),
        text=re.sub(r"(?<![\w.])i(\d+)\b", lambda match: old[int(match[1])], statement.text),
    )


def _in_parts(
    statement: Statement, loop: int, fold: Fold, total: Array, name: str, places: tuple[int, int]
) -> tuple[Array, list[Statement]]:
    """For a statement that is strip-mined: the parts, and what starts, makes and adds them."""
    kept, spans, target = _kept_loops(statement, loop + 1), _spans(statement), statement.accesses[0]
    shape = tuple(spans[at][1] - spans[at][0] + 1 for at in kept)
    parts = Array(name, total.ctype, total.element_size, shape, given=False, kept=False)

    def part(user: str, depth: int, loops: Sequence[int], like: Access) -> Access:
        place = [f"i{own} - ({spans[at][0]})" for own, at in zip(loops, kept, strict=True)]
        function = _function(user, depth, "", place)
        subscripts = tuple(function.get_at(at) for at in range(len(kept)))
        return replace(like, array=name, subscripts=subscripts, extents=(1,) * len(kept))

    def around(suffix: str, place: int) -> tuple[Statement, Access, Access]:
        """A statement with an instance for each part; its part; and the sum that is in."""
        own, domain = f"{statement.name}_{suffix}", statement.domain
        for at in reversed(range(statement.depth)):
            domain = domain if at in kept else domain.project_out(SET, at, 1)
        values = [f"i{kept.index(at)}" if at in kept else "0" for at in range(statement.depth)]
        position = (*statement.position[: loop + 1], place, *[0] * (len(kept) - loop - 1))
        store = replace(target, reads=False)
        return (
            replace(
                statement, name=own, domain=domain.set_tuple_name(own).coalesce(), position=position
            ),
            part(own, len(kept), range(len(kept)), store),
            _pulled(store, _function(own, len(kept), statement.name, values)),
        )

    start, first, _ = around("start", places[0])
    end, last, whole = around("end", places[1])
    read = (replace(each, reads=True, writes=False) for each in (whole, last))
    accesses = (
        part(statement.name, statement.depth, kept, access)
        if access.array == total.name
        else access
        for access in statement.accesses
    )
    return parts, [
        replace(start, accesses=(first,), text=f"@0@ = {fold.neutral};", flops=0),
        replace(statement, accesses=tuple(accesses)),
        replace(end, accesses=(whole, *read), text=f"@0@ = {fold.join};", flops=fold.flops),
    ]


def _fresh_names(program: Program, array: str) -> Iterator[str]:
    names = (f"{array}_parts{number or ''}" for number in range(2**31))
    return (name for name in names if name not in program.arrays)


def _split(program: Program, lead: Statement, loop: int, length: int) -> tuple[Program, set[str]]:
    """With one loop in parts, for all the reductions that it allows; and the statements in it."""
    inside, first = _inside(program, lead, loop), _spans(lead)[loop][0]
    statements = [each for each in program.statements if lead.shared_loops(each) <= loop]
    middle, changed = len(inside), program
    for number, statement in enumerate(inside):
        mined = _strip_mined(statement, loop, first, length, middle)
        fold = fold_of(statement, program.arrays)
        if fold and _can_split(program, statement, loop):
            total = program.arrays[statement.accesses[0].array]
            name, places = next(_fresh_names(changed, total.name)), (number, middle + 1 + number)
            parts, made = _in_parts(mined, loop, fold, total, name, places)
            changed = replace(changed, arrays={**changed.arrays, name: parts})
            statements += made
        else:
            statements.append(mined)
    ordered = tuple(sorted(statements, key=lambda each: each.position))
    return replace(changed, statements=ordered, reordered=True), {each.name for each in inside}


def split_reductions(program: Program) -> Program:
    """The program itself, if it has no reduction with few results."""
    done: set[str] = set()
    for statement in program.statements:
        if statement.name in done or not fold_of(statement, program.arrays):
            continue
        if choice := _choice(program, statement):
            program, inside = _split(program, statement, *choice)
            done |= inside
    return program
