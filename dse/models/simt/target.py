"""What a workload is compiled for and executed on: all that a trace depends on."""

from dataclasses import dataclass
from typing import Literal

MAX_WARP_WIDTH = 32


@dataclass(frozen=True, kw_only=True)
class Target:
    """The instruction set and the warp of a machine."""

    architecture: int = 0  # 0 for RV32; for PTX, ten times the compute capability
    # `auto` is NVIDIA's compiler where it is installed and takes the file, and else clang.
    compiler: Literal["auto", "nvidia", "clang"] = "auto"
    warp_width: int = MAX_WARP_WIDTH
    # For PTX. It is issued as it stands, unless it is first `assembled` as ptxas would.
    assembled: bool = False
    independent_threads: bool = False  # a warp's lanes can wait for each other
    line: int = 128  # bytes, by which accesses coalesce
    sectored: bool = False  # an access moves only its own sectors, through banks
    banks: int = 32  # of shared memory
    # Long launches are traced only in part. With `timing`, they are still executed whole.
    sample: Literal["off", "auto", "timing"] = "off"
    # For RV32.
    ir_flags: tuple[str, ...] = ()  # for clang, from source to optimised IR
    code_flags: tuple[str, ...] = ()  # for clang, from that IR to RV32

    @property
    def pointer_size(self) -> int:
        return 8 if self.architecture else 4

    @property
    def processor(self) -> str:
        """The one that the compilers are given. They have dropped the oldest."""
        return f"sm_{max(self.architecture, 50) if self.architecture else 35}"
