"""A workload's compiler options, in clang's spelling or nvcc's, as each tool takes them."""

import re
from collections.abc import Sequence

_FAST_MATH = re.compile(r"--?use_fast_math|-ffast-math|-cl-fast-relaxed-math")
_UNFUSED = re.compile(r"--?fmad=false|-ffp-contract=off")
_MOST_REGISTERS = re.compile(r"(?:--?|-cl-nv-)maxrregcount=(\d+)")
# nvcc's own: the machine sets the architecture, and the others are read here or change nothing.
_NOT_CLANGS = re.compile(
    r"--?(use_fast_math|fmad=true|lineinfo|expt-[\w-]+|extended-lambda|ptxas-options=-v)"
    r"|--?(arch|gpu-architecture|gencode|code)=.*|-l\w+|-D.*"
)


def _joined(options: Sequence[str]) -> list[str]:
    """nvcc takes a value after a space as well as after `=`."""
    valued = r"(?m)^(--?(?:maxrregcount|fmad|arch|gpu-architecture|gencode|code))\n"
    text = re.sub(r"(?m)^-D\n", "-D", "\n".join(options))
    return re.sub(valued, r"\1=", text).splitlines()


def defines(options: Sequence[str]) -> list[tuple[str, str]]:
    parts = (option[2:].partition("=") for option in _joined(options) if option.startswith("-D"))
    return [(name, value if sign else "1") for name, sign, value in parts]


def for_clang(options: Sequence[str]) -> list[str]:
    return [
        "-ffp-contract=off" if _UNFUSED.fullmatch(option) else option
        for option in _joined(options)
        if not _MOST_REGISTERS.fullmatch(option) and not _NOT_CLANGS.fullmatch(option)
    ]


def is_fast_math(options: Sequence[str]) -> bool:
    return any(map(_FAST_MATH.fullmatch, options))


def is_fused(options: Sequence[str]) -> bool:
    """Whether a product and a sum may become one instruction."""
    return not any(map(_UNFUSED.fullmatch, _joined(options)))


def for_ptxas(options: Sequence[str]) -> list[str]:
    limits = [found[1] for found in map(_MOST_REGISTERS.fullmatch, _joined(options)) if found]
    fused = [] if is_fused(options) else ["--fmad=false"]
    return [*(f"--maxrregcount={limit}" for limit in limits[-1:]), *fused]


def for_nvrtc(options: Sequence[str]) -> list[str]:
    return for_ptxas(options) + ["--use_fast_math"] * is_fast_math(options)
