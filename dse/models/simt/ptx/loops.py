"""What sampling and the warps' scheduling need to know of a function's loops and loads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dse.models.simt.ptx.flow import Block, Loop, Uses
from dse.models.simt.ptx.statements import FLOATS, Operand, Statement

_AFFINE = frozenset({"mov", "add", "sub", "neg", "mul", "mad", "shl", "cvt", "cvta"})


@dataclass(frozen=True)
class Counted:
    """A loop with one way out, whose test compares two values that move evenly.

    Any number of its turns can be skipped, by moving its `counters` on as far as they would go.
    """

    loop: Loop
    test: Block  # it ends with the branch that may leave
    compared: tuple[Operand, Operand]
    type: str
    counters: tuple[str, ...]

    @property
    def leaves_when_taken(self) -> bool:
        return self.test.successors[-1] not in self.loop.blocks


def _is_integer(statement: Statement) -> bool:
    return FLOATS.keys().isdisjoint(statement.form.types)


def _moves_evenly(name: Operand, uses: Uses, depths: dict[Statement, int], depth: int) -> bool:
    """Whether the loop makes it only from sums and products, outside its inner loops."""
    return not isinstance(name, str) or all(
        (each.opcode in _AFFINE or each.form.space == "param")
        and (_is_integer(each) and not each.guard and depths[each] == depth)
        for each in uses.feeding([name])
    )


def counted_loops(loops: Sequence[Loop]) -> Iterator[Counted]:
    """Liveness has been worked out."""
    for loop in loops:
        exits = [b for b in loop.blocks if not loop.blocks.issuperset(b.successors)]
        if len(exits) != 1 or not (loop.latches == exits or exits[0] is loop.header):
            continue
        depths = {each: len(b.loops) for b in loop.blocks for each in b.statements}
        test, uses, depth = exits[0], Uses(depths), len(loop.header.loops)
        branch = test.statements[-1]
        comparison = uses.only_writer(branch.guard)
        if branch.opcode != "bra" or not comparison or comparison.opcode != "setp":
            continue
        if len(comparison.operands) != 3 or not _is_integer(comparison):
            continue
        x, y = comparison.operands[1:]
        if len(test.loops) == depth and all(_moves_evenly(n, uses, depths, depth) for n in (x, y)):
            carried = sorted((test.live_out | {*comparison.reads}) & uses.writers.keys())
            counters = tuple(name for name in carried if _moves_evenly(name, uses, depths, depth))
            yield Counted(loop, test, (x, y), comparison.type, counters)


def may_spin(loop: Loop) -> bool:
    """Whether leaving it depends on what another thread writes, as in waiting for a lock."""
    code = [each for block in loop.blocks for each in block.statements]
    guards = [each.guard for each in code if each.opcode == "bra" and each.guard]
    return any(
        each.opcode in ("atom", "call") or each.has("volatile", "relaxed", "acquire")
        for each in Uses(code).feeding(guards)
    )


def steering_loads(statements: Sequence[Statement]) -> set[Statement]:
    """The loads of indexes, counts and flags: integers that decide an address or a branch."""
    uses = Uses(statements)

    def follows(each: Statement) -> bool:
        return each.opcode in ("mov", "selp") or _is_integer(each)

    def loads(roots: list[str]) -> set[Statement]:
        return {each for each in uses.feeding(roots, follows) if each.address}

    roots = [each.guard for each in statements if each.guard]
    roots += [base for s in statements if s.address and isinstance(base := s.address.base, str)]
    roots += [name for each in statements if each.opcode == "call" for name in each.reads]
    found = loads(roots)
    if any(each.form.space in ("shared", "local", "") for each in found):  # by way of the chip
        staged = (s for s in statements if s.opcode == "st" and s.form.space != "global")
        found = loads(roots + [name for each in staged for name in each.reads])
    return found
