"""A host file's compiler options, in clang's spelling or nvcc's, as each tool takes them."""

import re
from collections.abc import Sequence

_FAST_MATH = re.compile(r"--?use_fast_math|-ffast-math|-cl-fast-relaxed-math")
_UNFUSED = re.compile(r"--?fmad=false|-ffp-contract=off")
_MOST_REGISTERS = re.compile(r"(?:--?|-cl-nv-)maxrregcount=(\d+)")


def for_clang(options: Sequence[str]) -> list[str]:
    given = [option for option in options if not _MOST_REGISTERS.fullmatch(option)]
    spelled = {
        "--use_fast_math": "-fgpu-approx-transcendentals",
        "--fmad=false": "-ffp-contract=off",
    }
    return [spelled.get(option, spelled.get(f"-{option}", option)) for option in given]


def is_fast_math(options: Sequence[str]) -> bool:
    return any(map(_FAST_MATH.fullmatch, options))


def is_fused(options: Sequence[str]) -> bool:
    """Whether a product and a sum may become one instruction."""
    return not any(map(_UNFUSED.fullmatch, options))


def for_ptxas(options: Sequence[str]) -> list[str]:
    limits = [found[1] for found in map(_MOST_REGISTERS.fullmatch, options) if found]
    fused = [] if is_fused(options) else ["--fmad=false"]
    return [*(f"--maxrregcount={limit}" for limit in limits[-1:]), *fused]


def for_nvrtc(options: Sequence[str]) -> list[str]:
    return for_ptxas(options) + ["--use_fast_math"] * is_fast_math(options)
