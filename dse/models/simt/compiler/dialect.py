"""Rewriting a copy of a CUDA file, so that clang reads it as nvcc would."""

import re
from collections.abc import Sequence

COMMENT_OR_LITERAL = rb"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
# What nvcc takes and clang does not. No line moves.
_NVCC_HABITS = (
    (re.compile(rb"<<([ \t]+)<|<([ \t]+)<<"), rb"<<<\1\2"),
    (re.compile(rb"(<<<[^;]*?)(?:>>[ \t]+>|>[ \t]+>>)(?=\s*\()"), rb"\1>>>"),
    (
        re.compile(rb"(?m)^([ \t]*(?:static |extern )?)(?=texture\s*<[^;()]*;)"),
        rb"\1__DSE_TEXTURE ",
    ),
)
# CUDA's `long` has 64 bits and RV32's has 32, so it becomes `long long`, and 1L becomes 1LL.
_LONG = re.compile(
    COMMENT_OR_LITERAL + rb"|(?P<type>(?:\b(?:long|unsigned|signed|int|double|const)\b\s*)+)"
    rb"|(?P<literal>(?<![\w.])(?<!\d[eE][+-])(?:0[xX][0-9a-fA-F]+|\d+)(?:[uU]?[lL]|[lL][uU])\b)",
    re.DOTALL,
)


def _widened(found: re.Match[bytes]) -> bytes:
    if found["literal"]:
        return found[0] + found[0][-1:] if found[0][-1:] in b"lL" else found[0][:-2] + b"LLU"
    words = (found["type"] or b"").split()
    is_long = words.count(b"long") == 1 and b"double" not in words
    return found[0].replace(b"long", b"long long") if is_long else found[0]


def with_wide_longs(text: bytes) -> bytes:
    return _LONG.sub(_widened, text)


def for_clang(text: bytes, instances: Sequence[str]) -> bytes:
    """`instances` are the kernel templates to instantiate."""
    for pattern, replacement in _NVCC_HABITS:
        text = pattern.sub(replacement, text)
    if instances:
        # `constexpr` keeps this from being set aside as host code, so its errors are reported.
        uses = "".join(f"(void)&{instance};" for instance in instances)
        text += f"\nvoid __dse_instantiate() {{ constexpr int kept = 0; {uses} }}\n".encode()
    return text
