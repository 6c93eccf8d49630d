"""Setting aside the host code of a CUDA file where it does not compile.

It never runs, so its calls into libraries that are not here must not keep the kernels from running.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from dse.models.simt.compiler.dialect import COMMENT_OR_LITERAL

_DIRECTIVE = rb"(?m:^[ \t]*#(?:\\\r?\n|[^\n])*)"
# Comments, literals and directives, whose brackets do not count.
_OPAQUE = re.compile(COMMENT_OR_LITERAL + b"|" + _DIRECTIVE, re.DOTALL)
_SPACES = rb"(?:global|device|constant|shared|managed)"
_DEVICE = re.compile(
    rb"__%b__|__attribute__\(\(%b\b|\bconstexpr\b|__DSE_TEXTURE" % (_SPACES, _SPACES)
)
_TYPE_OR_CONSTANT = re.compile(
    rb"\b(typedef|using|namespace|enum)\b|\b(struct|class|union)\b([^=]*\{|\s+\w+\s*;)"
    rb"|^[^(]*\bconst\b[^*(]*="
)
# nvcc lets kernels use a `const float`, where NVRTC wants `constexpr`.
_REAL_CONSTANT = re.compile(rb"\s*(?:static\s+)?(const)\s+(?:float|double)\s+\w+\s*=")
_SCOPE = re.compile(rb"\s*(namespace\b[\w:\s]*|extern\s*)")
_FUNCTION = re.compile(rb"\)[\w\s]*\Z")
_ATTRIBUTE = re.compile(
    rb"\b(?:__attribute__|__align__|alignas)\s*\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
)


@dataclass(frozen=True)
class _Declaration:
    start: int
    body: int | None  # where a function's opens
    end: int


def _declarations(code: bytes) -> Iterator[_Declaration]:
    """Those outside any function or class, in text with nothing opaque left."""
    start, depth, body = 0, 0, None
    for mark in re.finditer(rb"[{};]", code):
        if mark[0] == b"{":
            if depth == 0 and _SCOPE.fullmatch(code, start, mark.start()):
                start = mark.end()
                continue
            if depth == 0:
                head = _ATTRIBUTE.sub(b"", code[start : mark.start()])
                body = mark.start() if _FUNCTION.search(head) else None
            depth += 1
        elif mark[0] == b"}" and depth == 0:
            start = mark.end()
        else:
            depth -= mark[0] == b"}"
            if depth == 0 and (mark[0] == b";" or body is not None):
                yield _Declaration(start, body, mark.end())
                start, body = mark.end(), None


def _spaces(found: re.Match[bytes]) -> bytes:
    return re.sub(rb"[^\n]", b" ", found[0])


def _blank(text: bytes) -> bytes:
    """Spaces in place of all but the directives, which later code may need."""

    def kept(found: re.Match[bytes]) -> bytes:
        return found[0] if found[0].lstrip().startswith(b"#") else _spaces(found)

    return re.sub(_OPAQUE.pattern + rb"|[^\n]", kept, text, flags=re.DOTALL)


def without_host_code(text: bytes, places: Collection[tuple[int, int]]) -> bytes:
    """`text` less the host's bodies or declarations at these lines and columns. Nothing moves."""
    code = _OPAQUE.sub(_spaces, text)
    lines = [0, *(found.end() for found in re.finditer(rb"\n", text))]
    offsets = [lines[line - 1] + column - 1 for line, column in places if line <= len(lines)]
    for each in _declarations(code):
        inside = [offset for offset in offsets if each.start <= offset < each.end]
        if inside and not _DEVICE.search(code, each.start, each.end):
            start, end = each.start, each.end
            if each.body is not None and min(inside) > each.body:
                start, end = each.body + 1, end - 1
            text = text[:start] + _blank(text[start:end]) + text[end:]
    return text


def device_code(text: bytes) -> bytes:
    """`text` with only what kernels can use: their code, types and constants. No line moves."""
    code, parts, done = _OPAQUE.sub(_spaces, text), [], 0
    for each in _declarations(code):
        declared = code[each.start : each.end]
        if not _DEVICE.search(declared) and (each.body or not _TYPE_OR_CONSTANT.search(declared)):
            parts += [text[done : each.start], _blank(text[each.start : each.end])]
            done = each.end
        elif not _DEVICE.search(declared) and (real := _REAL_CONSTANT.match(declared)):
            parts += [text[done : each.start + real.start(1)], b"__DSE_CONSTANT"]
            done = each.start + real.end(1)
    return b"".join([*parts, text[done:]])
