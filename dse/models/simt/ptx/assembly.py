"""Turns a kernel, and the functions that it calls, into the executor's code."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dse.models.simt.compiler.program import Kernel
from dse.models.simt.ptx import encode_floating, encode_integer, encode_warp, flow, loops
from dse.models.simt.ptx.allocation import WORD, Frame, allocate_rows, lay_out_frame
from dse.models.simt.ptx.costing import Costed, cost
from dse.models.simt.ptx.dependences import OPERANDS, Dependences
from dse.models.simt.ptx.emitter import TYPES, Constant, Emitter, refuse
from dse.models.simt.ptx.micro import MICRO, NO_RANK, PART, Op, Row
from dse.models.simt.ptx.operations import Operation
from dse.models.simt.ptx.statements import (
    BITS,
    FLOATS,
    Address,
    Function,
    Module,
    Statement,
    Symbol,
    Unsupported,
)
from dse.models.simt.target import Target

_ENCODERS: dict[str, Callable[[Emitter, Statement], None]] = {
    **encode_integer.ENCODERS,
    **encode_floating.ENCODERS,
    **encode_warp.ENCODERS,
}
_BUILT_IN = {"vprintf": Op.PRINT, "__assertfail": Op.ASSERT}
_RANK_STEP = 64  # leaves room after an instruction for the loops that end with it


@dataclass(frozen=True)
class Code:
    """A kernel, ready to run. It starts at the first of `micro`."""

    micro: NDArray[np.void]
    table: NDArray[np.int64]
    parts: NDArray[np.void]
    constants: Sequence[Constant]
    rows: int  # of a warp
    loops: int  # that are counted
    names: int  # that the parts use
    frame: int  # bytes
    registers: int
    first: int  # the place of its first operation, among those of all kernels
    operations: NDArray[np.int64]  # the Operation at each place from there
    owners: NDArray[np.int64]  # and its micro-instruction

    @property
    def length(self) -> int:
        return len(self.operations)

    def by_operation(self, values: NDArray[Any]) -> NDArray[Any]:
        """From a value for each micro-instruction, one for each place."""
        return values[self.owners]

    def totals(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """And their sums for each Operation."""
        return np.bincount(self.operations, values[self.owners], len(Operation)).astype(float)


def function_number(module: Module, name: str) -> int:
    """What a pointer to it holds."""
    return list(module.functions).index(name) + 1


def _callee(call: Statement) -> Any:
    return next(each for each in call.operands if not isinstance(each, list))


def reachable(module: Module, kernel: Function) -> list[Function]:
    """The kernel first."""
    found = {kernel.name: kernel}
    pending = [kernel]
    while pending:
        for call in (each for each in pending.pop().statements if each.opcode == "call"):
            callee = _callee(call)
            any_one = [name for name, each in module.functions.items() if not each.is_kernel]
            for name in [callee.name] if isinstance(callee, Symbol) else any_one:
                if name in module.functions and name not in found:
                    found[name] = module.functions[name]
                    pending.append(found[name])
    return list(found.values())


class _Assembler:
    def __init__(self, module: Module, position: int) -> None:
        self.module, self.out, self.position = module, Emitter(), position
        self.parts: list[tuple[Any, ...]] = []
        self.names: dict[str, int] = {}
        self.entries = self.out.listed([0] * (len(module.functions) + 1))
        self.loops = 0
        self.issued: list[tuple[int, int]] = []  # operations, with their micro-instructions
        self.changes: list[tuple[int, dict[str, int]]] = []  # fields that are known only later

    def place(self, operation: Operation) -> None:
        self.issued.append((operation, len(self.out.code) - 1))
        self.position += 1

    def attach(self, statement: Statement, dependences: Dependences) -> None:
        """Let the latest micro-instruction stand for the statement's operations."""
        first, start, names = len(self.parts), self.position, self.names
        for operation, reads, writes in dependences.parts(statement):
            numbers = [names.setdefault(name, len(names) + 1) for name in (writes, *reads)]
            padded = (*numbers[1:], 0, 0, 0)[:OPERANDS]
            self.parts.append((padded, numbers[0], self.position, operation))
            if operation != Operation.FORWARD:
                self.place(operation)
        if self.out.code[-1].op == Op.BARRIER:
            self.place(Operation.BARRIER)
        own: dict[str, Any] = {"first_part": first, "parts": len(self.parts) - first, "code": start}
        self.out.code[-1] = self.out.code[-1]._replace(**own, issues=self.position - start)


class _FunctionAssembler:
    def __init__(self, whole: _Assembler, costed: Costed, counted: Sequence[loops.Counted]) -> None:
        self.whole, self.out, self.function = whole, whole.out, costed.function
        self.blocks, self.counted = costed.blocks, {each.test: each for each in counted}
        self.statements = [each for block in self.blocks for each in block.statements]
        self.dependences = Dependences(self.statements)
        self.steering = loops.steering_loads(self.statements)
        self.starts: dict[flow.Block, int] = {}
        self.ends: dict[flow.Block, int] = {}
        self.jumps: list[tuple[int, flow.Block, flow.Block]] = []  # a branch, from and to
        self.switches: list[tuple[int, Sequence[flow.Block]]] = []
        self.frame = Frame({}, 0, 0)
        self.snapshots = 0

    def assemble(self, first_row: int) -> int:
        """Gives the end of its rows."""
        out, function = self.out, self.function
        out.rows, out.bits = allocate_rows(self.blocks, first_row), function.registers
        self.snapshots = max(out.rows.values(), default=first_row - 1) + 1
        saved = 0 if function.is_kernel else 1 + self.snapshots - first_row
        self.frame = lay_out_frame(function, saved)
        out.frame = self.frame.offsets
        out.table[self.whole.entries + function_number(self.whole.module, function.name)] = len(
            out.code
        )
        start = len(out.code)
        out.begin(Statement("label", [], self.statements[0].place if self.statements else (0, 0)))
        out.emit(Op.SUB, Row.STACK, Row.STACK, out.constant(self.frame.size))
        self._move_rows(Op.STORE, [] if function.is_kernel else [Row.LINK], 0)
        for block in self.blocks:
            self._block(block)
        out.begin(Statement("ret", [], (out.code[-1].file, out.code[-1].line)))
        self._return()
        out.code[-1] = out.code[-1]._replace(code=self.whole.position)
        self.whole.place(Operation.END)
        self._link(start)
        return self.snapshots

    def _move_rows(self, op: Op, rows: Sequence[int], first_slot: int) -> None:
        for slot, row in enumerate(rows, first_slot):
            where = {"a": Row.STACK, "offset": self.frame.saves + WORD * slot}
            self.out.emit(op, size=WORD, first=self.out.listed([row]), length=1, **where)

    def _return(self) -> None:
        if self.function.is_kernel:
            self.out.emit(Op.EXIT)
            return
        self._move_rows(Op.LOAD, [Row.LINK], 0)
        self.out.emit(Op.ADD, Row.STACK, Row.STACK, self.out.constant(self.frame.size))
        self.out.emit(Op.RETURN, 0, Row.LINK)

    def _live_after(self, block: flow.Block, call: Statement) -> list[int]:
        live = set(block.live_out)
        for each in reversed(block.statements[block.statements.index(call) + 1 :]):
            flow.step_back(live, each)
        return sorted({self.out.rows[name] for name in live})

    def _call(self, block: flow.Block, call: Statement) -> None:
        out, callee, module = self.out, _callee(call), self.whole.module
        lists = [each for each in call.operands if isinstance(each, list)]
        if not all(isinstance(one, Symbol) for each in lists for one in each):
            raise Unsupported("a call must pass its arguments as .param variables", call.place)
        if isinstance(callee, Symbol) and callee.name in _BUILT_IN:
            values = []
            for argument in lists[-1][:2]:
                values.append(out.spare())
                where = out.address(Address(argument, 0))
                out.emit(Op.LOAD, size=WORD, first=out.listed(values[-1:]), length=1, **where)
            out.emit(_BUILT_IN[callee.name], 0, *values)
            self.whole.attach(call, self.dependences)
            return
        if isinstance(callee, Symbol) and callee.name not in module.functions:
            raise Unsupported(f"{callee.name} is used but not defined", call.place)
        # Functions share their rows, so that one can call itself.
        saved = [] if self.function.is_kernel else self._live_after(block, call)
        self._move_rows(Op.STORE, saved, 1)
        table = {"first": self.whole.entries, "length": len(module.functions) + 1}
        out.emit(Op.CALL, 0, out.row(callee), **table)
        self.whole.attach(call, self.dependences)
        self._move_rows(Op.LOAD, saved, 1)

    def _turn(self, counted: loops.Counted, branch: Statement) -> None:
        out = self.out
        out.begin(Statement("turn", [], branch.place))
        length = sum(len(each.routine) for b in counted.loop.blocks for each in b.statements)
        out.emit(
            Op.TURN,
            Row.LOOPS + self.whole.loops,
            *map(out.row, counted.compared),
            out.rows[branch.guard],
            self.snapshots,
            type=TYPES[f"s{BITS[counted.type]}"],
            mode=counted.leaves_when_taken != branch.negated,  # the predicate's value on leaving
            first=out.listed(out.rows[name] for name in counted.counters),
            length=len(counted.counters),
            target=max(length, 1),
        )
        self.whole.loops += 1
        self.snapshots += 1 + len(counted.counters)

    def _statement(self, block: flow.Block, each: Statement) -> None:
        out, opcode = self.out, each.opcode
        if opcode == "bra":
            self.jumps.append((len(out.code), block, block.successors[-1]))
            out.emit(Op.BRANCH)
        elif opcode == "brx":
            cases = block.successors[bool(each.guard) :]
            first = out.listed([0] * len(cases))
            self.switches.append((first, cases))
            out.emit(Op.SWITCH, 0, out.row(each.operands[0]), first=first, length=len(cases))
        elif opcode == "ret":
            self._return()
        elif opcode in ("exit", "trap", "brkpt"):
            out.emit(Op.EXIT if opcode == "exit" else Op.TRAP)
        elif each.type in FLOATS and opcode in encode_floating.FOR_FLOATS:
            encode_floating.FOR_FLOATS[opcode](out, each)
        else:
            _ENCODERS[opcode](out, each)
        if each in self.steering:
            out.code[-1] = out.code[-1]._replace(steers=True)
        self.whole.attach(each, self.dependences)

    def _block(self, block: flow.Block) -> None:
        out = self.out
        self.starts[block] = len(out.code)
        for each in block.statements:
            if block in self.counted and each is block.statements[-1]:
                self._turn(self.counted[block], each)
            out.begin(each)
            try:
                if each.opcode == "call":
                    self._call(block, each)
                elif each.opcode not in ("label", "pragma", "turn"):
                    self._statement(block, each)
            except (KeyError, ValueError, TypeError, IndexError, StopIteration):
                raise refuse(each) from None
        following = self.blocks[block.number + 1 : block.number + 2]
        if any(loop.header in following and block in loop.latches for loop in block.loops):
            out.common |= {"guard": 0, "negated": False}  # lanes fall into the next turn
            self.jumps.append((len(out.code), block, following[0]))
            out.emit(Op.BRANCH)
        self.ends[block] = len(out.code)

    def _link(self, start: int) -> None:
        code, changes = self.out.code, self.whole.changes
        order = flow.priority_order(self.blocks)
        ranks = {index: index * _RANK_STEP for index in range(start, len(code))}
        indexes = (n for block in order for n in range(self.starts[block], self.ends[block]))
        for place, index in enumerate(indexes, self.starts[self.blocks[0]]):
            ranks[index] = place * _RANK_STEP
        changes += ((index, {"rank": rank}) for index, rank in ranks.items())
        for index, source, to in self.jumps:
            loop = next((each for each in source.loops if each.header is to), None)
            fields = {"target": self.starts[to], "back_rank": NO_RANK}
            if loop:
                last = max(ranks[self.ends[block] - 1] for block in loop.blocks)
                fields["back_rank"] = last + max(_RANK_STEP - len(to.loops), 1)
                fields["spins"] = loops.may_spin(loop)
            changes.append((index, fields))
        for first, cases in self.switches:
            self.out.table[first : first + len(cases)] = (self.starts[each] for each in cases)


def _counted(costed: Costed) -> Iterator[loops.Counted]:
    """Each one's test keeps what it compares alive until its branch."""
    flow.find_liveness(costed.blocks)
    for each in list(loops.counted_loops(flow.find_loops(costed.blocks))):
        calls = any(s.opcode == "call" for block in each.loop.blocks for s in block.statements)
        if calls and not costed.function.is_kernel:  # the callee would reuse the loop's own rows
            continue
        turn = Statement("turn", [*each.compared, *each.counters], each.test.statements[-1].place)
        each.test.statements.insert(-1, turn)
        yield each
    flow.find_liveness(costed.blocks)


def assemble(module: Module, kernel: Kernel, target: Target, position: int) -> Code:
    """Its operations are numbered from `position`. Raises Unsupported."""
    functions = reachable(module, module.functions[kernel.symbol])
    costed = [cost(each, module.variables, kernel, target) for each in functions]
    counted = [list(_counted(each)) for each in costed]
    whole, first = _Assembler(module, position), Row.LOOPS + sum(map(len, counted))
    own, *others = (_FunctionAssembler(whole, *each) for each in zip(costed, counted, strict=True))
    shared = own.assemble(first)
    rows = max((each.assemble(shared) for each in others), default=shared)
    micro = np.array(whole.out.code, MICRO)
    for index, fields in whole.changes:
        for name, value in fields.items():
            micro[name][index] = value
    operations, owners = np.array(whole.issued, np.int64).T
    return Code(
        first=position,
        operations=operations,
        owners=owners,
        micro=micro,
        table=np.array(whole.out.table, np.int64),
        parts=np.array(whole.parts, PART),
        constants=list(whole.out.constants),
        rows=rows,
        loops=whole.loops,
        names=len(whole.names) + 1,
        frame=own.frame.size,
        registers=max(each.registers for each in costed),
    )
