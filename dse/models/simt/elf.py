"""Reading a 32-bit RISC-V executable."""

from dataclasses import dataclass
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.constants import P_FLAGS, SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from dse.errors import InputError
from dse.models.simt.trace import MAX_INSTRUCTIONS

_COMPRESSED = 1  # in e_flags
_MAX_SEGMENT = 1 << 30


@dataclass(frozen=True)
class Symbol:
    address: int
    size: int
    is_function: bool


@dataclass(frozen=True)
class Executable:
    """What an ELF file puts in memory."""

    entry: int
    segments: tuple[tuple[int, bytes], ...]  # by address, with their zeroed tails
    code_base: int
    code: bytes
    symbols: dict[str, Symbol]
    sections: dict[str, int]  # their sizes

    def read(self, address: int, size: int) -> bytes:
        """The bytes at `address`, with zeros where no segment lies."""
        return _gather(self.segments, address, size)


def _gather(segments: tuple[tuple[int, bytes], ...], address: int, size: int) -> bytes:
    found = bytearray(size)
    for start, data in segments:
        low, high = max(start, address), min(start + len(data), address + size)
        if low < high:
            found[low - address : high - address] = data[low - start : high - start]
    return bytes(found)


def _read(elf: ELFFile, name: str) -> Executable:
    if elf.elfclass != 32 or elf["e_machine"] != "EM_RISCV":
        found = f"{elf.elfclass}-bit {elf.get_machine_arch()}"
        raise InputError(f"{name} is for {found}; it must be for 32-bit RISC-V")
    if elf["e_type"] != "ET_EXEC":
        raise InputError(f"{name} is not a linked, static executable")
    if elf["e_flags"] & _COMPRESSED:
        raise InputError(f"{name} has compressed instructions; build it with -march=rv32imf")
    loaded = list(elf.iter_segments("PT_LOAD"))
    if any(part["p_memsz"] > _MAX_SEGMENT for part in loaded):
        raise InputError(f"{name} has a segment of over 1 GiB")
    if any(len(part.data()) < part["p_filesz"] for part in loaded):
        raise InputError(f"{name} is cut short")
    segments = tuple((p["p_vaddr"], p.data().ljust(p["p_memsz"], b"\0")) for p in loaded)
    sections = list(elf.iter_sections())
    spans = [
        (s["sh_addr"], s["sh_size"]) for s in sections if s["sh_flags"] & SH_FLAGS.SHF_EXECINSTR
    ] or [(p["p_vaddr"], p["p_filesz"]) for p in loaded if p["p_flags"] & P_FLAGS.PF_X]
    if not spans:
        raise InputError(f"{name} holds no code")
    base, end = min(start for start, _ in spans), max(start + size for start, size in spans)
    if end - base > 2 * MAX_INSTRUCTIONS:
        raise InputError(f"the code of {name} spans more than 2 MiB")
    symbols = {
        symbol.name: Symbol(
            symbol["st_value"], symbol["st_size"], symbol["st_info"].type == "STT_FUNC"
        )
        for section in sections
        if isinstance(section, SymbolTableSection)
        for symbol in section.iter_symbols()
        if symbol.name
    }
    code, sizes = _gather(segments, base, end - base), {s.name: s["sh_size"] for s in sections}
    return Executable(elf["e_entry"], segments, base, code, symbols, sizes)


def read_executable(path: Path) -> Executable:
    with path.open("rb") as file:
        try:
            return _read(ELFFile(file), path.name)
        except ELFError as error:
            raise InputError(f"{path.name} is a damaged ELF file: {error}") from None


def source_lines(path: Path) -> list[tuple[int, str, int]]:
    """Addresses, with the file and line of the code from each on. Line 0 is unknown."""
    rows = []
    with path.open("rb") as file:
        elf = ELFFile(file)
        if not elf.has_dwarf_info(strict=True):
            return []
        dwarf = elf.get_dwarf_info()
        for unit in dwarf.iter_CUs():
            program = dwarf.line_program_for_CU(unit)
            if program is None:
                continue
            first = 0 if program["version"] >= 5 else 1
            folders = [b""] * first + list(program["include_directory"])
            names = [
                str(Path(folders[entry.dir_index].decode(), entry.name.decode()))
                for entry in program["file_entry"]
            ]
            for state in (entry.state for entry in program.get_entries() if entry.state):
                line = 0 if state.end_sequence else state.line
                rows.append((state.address, names[state.file - first], line))
    return sorted(rows, key=lambda row: (row[0], row[2] > 0))
