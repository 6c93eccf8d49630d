"""A function's basic blocks, loops and live registers."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from dse.models.simt.ptx.statements import JUMPS, Function, Statement, Unsupported


@dataclass(eq=False)
class Block:
    """Its first statements may be labels, and its last a jump."""

    number: int
    statements: list[Statement] = field(default_factory=list)
    successors: list["Block"] = field(default_factory=list)
    predecessors: list["Block"] = field(default_factory=list)
    loops: list["Loop"] = field(default_factory=list)  # around it, outermost first
    live_in: set[str] = field(default_factory=set)
    live_out: set[str] = field(default_factory=set)


@dataclass(eq=False)
class Loop:
    header: Block
    blocks: set[Block]
    latches: list[Block]  # they jump back to the header


def targets(statement: Statement, function: Function) -> list[str]:
    if statement.opcode == "brx":
        return function.tables.get(next(statement.symbols, ""), [""])
    return [next(statement.symbols, "")] if statement.opcode == "bra" else []


def basic_blocks(function: Function) -> list[Block]:
    """In the order of the text. A label that nothing jumps to starts none, and is dropped."""
    used = {label for each in function.statements for label in targets(each, function)}
    blocks, labels = [Block(0)], {}
    for each in function.statements:
        last = blocks[-1].statements[-1].opcode if blocks[-1].statements else "label"
        is_label = each.opcode == "label"
        if is_label and next(each.symbols) not in used:
            continue
        if last in JUMPS or (is_label and last != "label"):
            blocks.append(Block(len(blocks)))
        if is_label:
            labels[next(each.symbols)] = blocks[-1]
        blocks[-1].statements.append(each)
    for block in blocks:
        jump = block.statements[-1] if block.statements else None
        if not jump or jump.opcode not in JUMPS or jump.guard:
            block.successors += blocks[block.number + 1 : block.number + 2]
        for label in targets(jump, function) if jump else ():
            if label not in labels:
                raise Unsupported(f"there is no label {label}", jump.place if jump else (0, 0))
            block.successors.append(labels[label])
        for successor in block.successors:
            successor.predecessors.append(block)
    return blocks


def _back_edges(entry: Block) -> tuple[list[tuple[Block, Block]], set[Block]]:
    """The edges that close a cycle, and the blocks that can be reached."""
    edges, seen, on_path = [], {entry}, {entry}
    path = [(entry, iter(entry.successors))]
    while path:
        block, rest = path[-1]
        successor = next(rest, None)
        if successor is None:
            on_path.remove(path.pop()[0])
        elif successor in on_path:
            edges.append((block, successor))
        elif successor not in seen:
            seen.add(successor)
            on_path.add(successor)
            path.append((successor, iter(successor.successors)))
    return edges, seen


def find_loops(blocks: Sequence[Block]) -> list[Loop]:
    """Outer loops come first. It also fills each block's `loops`."""
    loops: dict[Block, Loop] = {}
    edges, reached = _back_edges(blocks[0])
    for latch, header in edges:
        loop = loops.setdefault(header, Loop(header, {header}, []))
        loop.latches.append(latch)
        pending = [latch]
        while pending:
            block = pending.pop()
            if block not in loop.blocks and block in reached:
                loop.blocks.add(block)
                pending += block.predecessors
    ordered = sorted(loops.values(), key=lambda loop: -len(loop.blocks))
    for loop in ordered:
        for block in loop.blocks:
            block.loops.append(loop)
    return ordered


def priority_order(blocks: Sequence[Block]) -> list[Block]:
    """Each block after all that lead to it, and each loop's blocks together.

    A warp that always runs its earliest lanes in this order joins them again as soon as it can
    (Diamos et al., thread frontiers, MICRO 2011). The order of the text does not promise that.
    """
    edges, reached = _back_edges(blocks[0])
    back = set(edges)
    waiting = {b: sum(p in reached and (p, b) not in back for p in b.predecessors) for b in blocks}
    order: list[Block] = []
    ready = [(0, 0)]
    while ready:
        block = blocks[heapq.heappop(ready)[1]]
        order.append(block)
        for successor in block.successors:
            waiting[successor] -= (block, successor) not in back
            if not waiting[successor] and (block, successor) not in back:
                # One that is inside the most loops that have begun goes first.
                inside = sum(loop.header is not successor for loop in successor.loops)
                heapq.heappush(ready, (-inside, successor.number))
    return order + [block for block in blocks if block not in reached]


def step_back(live: set[str], statement: Statement) -> None:
    """Turn what is live after a statement into what is live before it."""
    if statement.kills:
        live.difference_update(statement.writes)
    live.update(statement.reads)


def find_liveness(blocks: Sequence[Block]) -> None:
    killed = {}
    for block in blocks:
        block.live_in, block.live_out = set(), set()
        for each in reversed(block.statements):
            step_back(block.live_in, each)
        killed[block] = {name for each in block.statements if each.kills for name in each.writes}
    pending = dict.fromkeys(blocks)
    while pending:
        block, _ = pending.popitem()
        for predecessor in block.predecessors:
            if new := block.live_in - predecessor.live_out:
                predecessor.live_out |= new
                predecessor.live_in |= new - killed[predecessor]
                pending[predecessor] = None


class Uses:
    """Who writes and who reads each register."""

    def __init__(self, statements: Iterable[Statement]) -> None:
        self.writers: defaultdict[str, list[Statement]] = defaultdict(list)
        self.readers: defaultdict[str, list[Statement]] = defaultdict(list)
        for each in statements:
            for name in each.writes:
                self.writers[name].append(each)
            for name in each.reads:
                self.readers[name].append(each)

    def only_writer(self, operand: object) -> Statement | None:
        found = self.writers.get(operand, ()) if isinstance(operand, str) else ()
        return found[0] if len(found) == 1 else None

    def feeding(
        self, registers: Iterable[str], follows: Callable[[Statement], bool] = lambda _: True
    ) -> Iterator[Statement]:
        """The statements that these values come from. It looks behind those that it `follows`."""
        seen = set(registers)
        pending = list(seen)
        while pending:
            for each in self.writers.get(pending.pop(), ()):
                yield each
                if follows(each):
                    pending += [name for name in each.reads if name not in seen]
                    seen.update(each.reads)
