import itertools
from pathlib import Path

import pytest

from dse.models.toolchain import clang, zig

REFERENCE = Path(__file__).parent / "reference"
WORKLOADS = Path(__file__).parents[3] / "config/workloads/vortex"
MACROS = r"""
.macro tmc mask
    .insn r {0}, 0, 0, x0, \mask, x0
.endm
.macro wspawn count, at
    .insn r {0}, 1, 0, x0, \count, \at
.endm
.macro split token, true
    .insn r {0}, 2, 0, \token, \true, x0
.endm
.macro join token
    .insn r {0}, 3, 0, x0, \token, x0
.endm
.macro bar id, count
    .insn r {0}, 4, 0, x0, \id, \count
.endm
.macro everyone
    csrr t0, 0xfc1; la t1, 9f; wspawn t0, t1
9:  li t0, -1; tmc t0
.endm
.bss; .balign 64; .globl out; out: .space 256; .size out, 256
.text; .globl _start; _start:
"""


@pytest.fixture(scope="session")
def vortex(evaluate):
    """One point that has to be `ok`. A bare name is a reference program or an example workload."""

    def run(workload, args=None, **machine):
        folder = REFERENCE / "kernels/elf" if str(workload).endswith(".elf") else WORKLOADS
        given = {f"args.{name}": value for name, value in (args or {}).items()}
        row = evaluate("vortex", workload=str(folder / workload), **given, **machine)
        assert row["status"] == "ok", row["reason"]
        return row

    return run


@pytest.fixture(scope="session")
def assemble(tmp_path_factory):
    """An ELF file from assembly, which ends by retiring its warp."""
    folder, numbers = tmp_path_factory.mktemp("assembled"), itertools.count()

    def build(text, opcode=0x0B, isa="rv32imf"):
        name = f"program{next(numbers)}"
        (folder / f"{name}.s").write_text(f"{MACROS.format(opcode)}{text}\ntmc x0\n")
        clang("--target=riscv32", f"-march={isa}", "-mno-relax", "-c", f"{name}.s", cwd=folder)
        zig("ld.lld", "-n", "--image-base=0x80000000", f"{name}.o", f"-o{name}.elf", cwd=folder)
        return str(folder / f"{name}.elf")

    return build
