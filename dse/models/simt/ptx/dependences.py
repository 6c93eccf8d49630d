"""Which earlier operations each of a statement's operations waits for."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dse.models.simt.ptx.flow import Uses
from dse.models.simt.ptx.operations import Operation
from dse.models.simt.ptx.statements import Link, Statement

OPERANDS = 3  # that a step can name
_GROUPS = 8  # of asynchronous copies that are told apart
_COPY, _CHAIN = "#copy", "#chain"


class Part(NamedTuple):
    """One operation of a statement. The names are registers, or stand for other operations."""

    operation: Operation
    reads: tuple[str, ...]
    writes: str


class Dependences:
    """A free statement leaves no operation: its readers wait for what it would have."""

    def __init__(self, statements: Sequence[Statement]) -> None:
        self._uses = Uses(statements)
        self._origins: dict[str, tuple[str, ...]] = {}
        self._written_at: dict[str, int] = {}
        self._position = 0

    def _awaited(self, names: Sequence[str]) -> tuple[str, ...]:
        """The latest that were written, in the order of the code."""
        origins = dict.fromkeys(one for name in names for one in self._origins.get(name, (name,)))
        if len(origins) <= OPERANDS:
            return tuple(origins)
        return tuple(sorted(origins, key=lambda name: self._written_at.get(name, 0))[-OPERANDS:])

    def _stand_for(self, name: str, origins: tuple[str, ...]) -> Iterator[Part]:
        only = self._uses.only_writer
        if only(name) and (len(origins) != 1 or only(origins[0])):
            self._origins[name] = origins
        else:  # either may be written again before this is read, so it is followed as it runs
            latest = sorted(origins, key=lambda name: self._written_at.get(name, 0))[-1:]
            yield Part(Operation.FORWARD, tuple(latest), name)

    def parts(self, statement: Statement) -> Iterator[Part]:
        """Call it for each statement, in the order of the code."""
        self._position += 1
        awaited, results = self._awaited(statement.reads), statement.writes
        self._written_at |= dict.fromkeys(results, self._position)
        if statement.opcode == "cp":
            yield from self._copy(statement, awaited)
            return
        for number, (operation, link) in enumerate(statement.routine, 1):
            reads = {Link.OPERANDS: awaited, Link.PREVIOUS: (_CHAIN,), Link.NOTHING: ()}[link]
            is_result = results and number == len(statement.routine)
            yield Part(operation, reads, results[0] if is_result else _CHAIN)
        if statement.routine:
            awaited, results = results[:1], results[1:]
        elif statement.opcode in ("bar", "barrier"):
            return
        for name in results:
            yield from self._stand_for(name, awaited)

    def _copy(self, statement: Statement, awaited: tuple[str, ...]) -> Iterator[Part]:
        """A group of copies is done when its last one is."""
        if statement.address:
            yield Part(Operation.LOAD, awaited, _COPY)
            return
        if statement.has("commit_group", "wait_all"):
            for age in reversed(range(_GROUPS)):
                source = f"{_COPY}{age - 1}" if age else _COPY
                yield Part(Operation.FORWARD, (source,), f"{_COPY}{age}")
        pending = statement.operands[0] if statement.operands else 0
        waits = () if statement.has("commit_group") else (f"{_COPY}{pending}",)
        yield Part(Operation.MOVE, waits, _CHAIN)
