"""Running an ELF file that steers the machine with Vortex's own instructions."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dse.errors import InputError
from dse.models.interface import Infeasible
from dse.models.simt import execution
from dse.models.simt.decoding import decode
from dse.models.simt.elf import Executable, read_executable
from dse.models.simt.emulator.state import PAGE_SHIFT, PAGE_SIZE, Status, WarpState
from dse.models.simt.execution import Launch, Module, SourceFile, Summary
from dse.models.simt.host.memory import Memory
from dse.models.simt.host.printing import MAX_OUTPUT
from dse.models.simt.host.runner import Runner
from dse.models.simt.instructions import Kind, Space, aligned
from dse.models.simt.isa import VORTEX_2022_OPCODE, Op
from dse.models.vortex.parameters import VortexParameters

OUTPUT_FILE = "output.bin"
STACK_TOP = 0xFFFF_0000  # local memory begins here too
_IO_2022 = 0xFF00_0000  # the scratchpad ends here
_CONSOLE, _CONSOLE_2022, _CONSOLE_SIZE = 0x40, 0xFFFF_FFC0, 64
_EXIT_CODE = 0x88
_ADDRESS_SPACE, _MOST_MEMORY = 1 << 32, 1 << 30
_FAULTS = {
    Status.MISALIGNED: "makes an access that is not aligned to its size",
    Status.ILLEGAL: "runs into an instruction that Vortex does not have",
    Status.UNKNOWN_CSR: "reads a CSR that Vortex does not have",
    Status.TOO_DEEP: "nests its splits too deeply",
    Status.DIVERGED: "has lanes that disagree on a branch; put a split or a pred before it",
    Status.UNBALANCED_JOIN: "has a join with no split",
    Status.DEADLOCK: "waits for ever at a barrier or a wspawn",
    Status.LIMIT: "is still running at the instruction limit; if it is not stuck, raise"
    " instruction_limit",
}


def is_2022(instructions: NDArray[np.void]) -> bool:
    """Whether a program that `prepare` has stored is in the 2022 encoding."""
    return bool(instructions[-1]["immediate"])


def local_range(old: bool, size: int) -> tuple[int, int]:
    return (
        (_IO_2022 - size, _IO_2022) if old else (STACK_TOP, min(STACK_TOP + size, _ADDRESS_SPACE))
    )


def _decoded(executable: Executable) -> NDArray[np.void]:
    """The instructions. The illegal one that ends them tells the encoding.

    That is the encoding of the first of Vortex's own: later ones may be constants among the code.
    """
    table = decode(executable.code, executable.code_base)
    own = np.flatnonzero(table["op"] >= Op.TMC)
    table[-1]["immediate"] = len(own) and executable.code[4 * own[0]] & 0x7F == VORTEX_2022_OPCODE
    table["op"][table["size"] == 8] = Op.ILLEGAL  # Vortex lacks a compiled kernel's amocas.d
    return table


@dataclass
class _Board:
    """Flat memory, whose pages exist once they are touched."""

    name: str
    memory: Memory

    def touch(self, address: int, size: int) -> None:
        for page in range(address >> PAGE_SHIFT, (address + size + PAGE_SIZE - 1) >> PAGE_SHIFT):
            if self.memory.used > _MOST_MEMORY:
                raise InputError(f"{self.name} touches more than 1 GiB of memory")
            if page < len(self.memory.pages) and not self.memory.pages[page]["end"]:
                start, offset = page << PAGE_SHIFT, self.memory.allocate(PAGE_SIZE)
                self.memory.map(start, PAGE_SIZE, offset, start, Space.GLOBAL)

    def _pieces(self, address: int, size: int) -> list[NDArray[np.uint8]]:
        self.touch(address, size)
        bounds = [address, *range(aligned(address + 1, PAGE_SIZE), address + size, PAGE_SIZE)]
        return [
            self.memory.view(start + self.memory.pages[start >> PAGE_SHIFT]["storage"], end - start)
            for start, end in zip(bounds, [*bounds[1:], address + size], strict=True)
        ]

    def read(self, address: int, size: int) -> bytes:
        return b"".join(piece.tobytes() for piece in self._pieces(address, size))

    def write(self, address: int, data: bytes) -> None:
        left = np.frombuffer(data, np.uint8)
        for piece in self._pieces(address, len(data)):
            piece[:], left = left[: len(piece)], left[len(piece) :]


def _fault(status: Status, name: str, runner: Runner, executable: Executable) -> InputError:
    warp = runner.warp
    if status == Status.DEADLOCK:
        warp = runner.warps[runner.warps["state"] != WarpState.IDLE][0]
    address = executable.code_base + 4 * (int(warp["pc"]) - (warp["state"] == WarpState.WAITING))
    before = [(s.address, n) for n, s in executable.symbols.items() if s.address <= address]
    start, symbol = max((item for item in before if item[1][0] not in "$."), default=(0, ""))
    place = f"at {address:#x}" + (f" ({symbol}+{address - start:#x})" if symbol else "")
    if address >= executable.code_base + len(executable.code):
        return InputError(f"{name}: warp {warp['number']} of core {warp['core']} leaves the code")
    return InputError(
        f"{name}: {place}, warp {warp['number']} of core {warp['core']} {_FAULTS[status]}"
    )


def _printed(runner: Runner, instructions: NDArray[np.void]) -> str:
    warp, machine = runner.warp, runner.machine
    values = warp["registers"][instructions[warp["pc"] - 1]["rs2"]]
    return "".join(
        chr(values[lane] & 0xFF)
        for lane in range(machine["width"])
        if warp["mask"] >> lane & 1
        and machine["console_start"] <= machine["addresses"][lane] < machine["console_end"]
    )


def _reset(runner: Runner, point: VortexParameters, old: bool, entry: int) -> None:
    """Every core starts with only lane 0 of warp 0 on."""
    start, end = local_range(old, point.local_size if old else PAGE_SIZE)
    console = _CONSOLE_2022 if old else _CONSOLE
    runner.begin(
        point.cores * point.warps,
        1,
        width=point.threads,
        bare_metal=True,
        is_2022=old,
        cores=point.cores,
        warps_per_core=point.warps,
        local_start=start,
        local_end=end,
        local_storage=runner.memory.allocate(point.cores * (end - start)),
        console_start=console,
        console_end=console + _CONSOLE_SIZE,
        limit=point.instruction_limit,
    )
    warps = runner.warps
    warps["core"], warps["number"] = np.divmod(np.arange(len(warps)), point.warps)
    warps["lanes"], warps["meeting"], warps["link"] = (1 << point.threads) - 1, -1, -1
    first = warps[:: point.warps]
    first["state"], first["mask"], first["pc"], first["run_start"] = (
        WarpState.READY,
        1,
        entry,
        entry,
    )


def _check_exit(board: _Board, runner: Runner, point: VortexParameters, old: bool) -> None:
    if not old and (code := int.from_bytes(board.read(_EXIT_CODE, 4), "little", signed=True)):
        raise InputError(f"{board.name} ends with exit code {code}")
    if not old and (used := int(runner.machine["local_used"])) > point.local_size:
        raise Infeasible(f"{board.name} uses {used:,} B of local memory, more than local_size")


def prepare(point: VortexParameters, folder: Path) -> None:
    """Run the program into `folder`, for `execution.load`, and keep its output symbol's bytes."""
    name, executable = point.workload.name, read_executable(point.workload)
    instructions, board = _decoded(executable), _Board(name, Memory())
    old, entry = is_2022(instructions), (executable.entry - executable.code_base) // 4
    if not 0 <= entry < len(instructions) - 1:
        raise InputError(f"{name} starts at {executable.entry:#x}, which is not in its code")
    if not np.isin(instructions["kind"], Kind.WARP_CONTROL).any():
        raise InputError(f"{name} is not a program for Vortex: it has no tmc to end with")
    for address, data in executable.segments:
        board.write(address, data)
    runner, output = Runner(folder, board.memory), ""
    _reset(runner, point, old, entry)
    for status in runner.run(instructions):
        if status == Status.UNMAPPED:
            board.touch(int(runner.machine["fault_address"]), 1)
        elif status != Status.PRINT:
            raise _fault(status, name, runner, executable)
        elif len(output) < MAX_OUTPUT:
            output += _printed(runner, instructions)
    runner.flush()
    _check_exit(board, runner, point, old)
    if symbol := executable.symbols.get(point.output_symbol):
        (folder / OUTPUT_FILE).write_bytes(board.read(symbol.address, symbol.size))
    launch = Launch(
        kernel=name,
        symbol="",
        module=0,
        grid=(point.cores, 1, 1),
        block=(point.warps * point.threads, 1, 1),
        arguments=(),
        registers=0,
        shared_bytes=0,
        copied=(),
        blocks=point.cores,
        warps_per_block=point.warps,
        first_warp=0,
        **runner.counts(),
    )
    summary = Summary(
        point.threads, (Module("elf", (SourceFile(name, ""),)),), (), (launch,), output
    )
    execution.save(folder, summary, [instructions], runner.starts[0])
