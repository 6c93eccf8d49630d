"""Macros, includes and parsing. The standard headers are stand-ins, so no compiler is needed."""

import io
import re
import sys
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pcpp
from pycparser import c_ast, c_parser

from dse.errors import InputError
from dse.models.mapper.frontend import conditions
from dse.models.mapper.frontend.attributes import Packings, without_attributes

MAX_SOURCE_BYTES = 4 * 2**20

_EXTENSIONS = """
#define __extension__
#define __restrict restrict
#define __restrict__ restrict
#define __inline inline
#define __inline__ inline
#define __fp16 _Float16
#define __LP64__ 1
#define _LP64 1
#define __CHAR_BIT__ 8
#define __SIZEOF_SHORT__ 2
#define __SIZEOF_INT__ 4
#define __SIZEOF_LONG__ 8
#define __SIZEOF_LONG_LONG__ 8
#define __SIZEOF_POINTER__ 8
#define __SIZEOF_SIZE_T__ 8
#define __ORDER_LITTLE_ENDIAN__ 1234
#define __ORDER_BIG_ENDIAN__ 4321
#define __BYTE_ORDER__ 1234
#define __STDC__ 1
#define __STDC_VERSION__ 201112L
"""
_COMMON = """
#pragma once
typedef unsigned long size_t, uintptr_t, uint64_t, uintmax_t;
typedef long ssize_t, ptrdiff_t, intptr_t, int64_t, intmax_t, time_t, clock_t;
typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned int uint32_t;
typedef struct dse_file FILE;
#define NULL 0
#define assert(condition) ((void)0)
"""
_MATH = """
#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440
#define INFINITY (1.0f / 0.0f)
#define HUGE_VALF (1.0f / 0.0f)
#define HUGE_VAL (1.0 / 0.0)
#define NAN (0.0f / 0.0f)
"""


def _limits(**bits: int) -> str:
    """The _MAX and _MIN macros of types with so many bits. Unsigned ones are called U..."""
    lines = []
    for name, width in bits.items():
        long = "L" if width == 64 else ""
        if name.startswith(("U", "SIZE")):
            lines.append(f"#define {name}_MAX {2**width - 1}{'U' if width >= 32 else ''}{long}")
        else:
            most = f"{2 ** (width - 1) - 1}{long}"
            lines += [f"#define {name}_MAX {most}", f"#define {name}_MIN (-{most} - 1)"]
    return "\n".join(lines) + "\n"


_HEADERS = {
    "math.h": _MATH,
    "complex.h": """
#define complex _Complex
#define _Complex_I dse_complexf(0, 1)
#define I _Complex_I
#define CMPLXF(x, y) dse_complexf(x, y)
#define CMPLX(x, y) dse_complex(x, y)
""",
    "stdbool.h": "#define bool _Bool\n#define true 1\n#define false 0\n",
    "float.h": """
#define FLT_MAX 3.40282347e+38f
#define FLT_MIN 1.17549435e-38f
#define FLT_EPSILON 1.19209290e-7f
#define DBL_MAX 1.7976931348623157e+308
#define DBL_MIN 2.2250738585072014e-308
#define DBL_EPSILON 2.2204460492503131e-16
""",
    "limits.h": "#define CHAR_BIT 8\n"
    + _limits(CHAR=8, SCHAR=8, UCHAR=8, SHRT=16, USHRT=16, INT=32, UINT=32)
    + _limits(LONG=64, ULONG=64, LLONG=64, ULLONG=64),
    "stdint.h": _limits(**{f"{u}INT{bits}": bits for u in ("", "U") for bits in (8, 16, 32, 64)})
    + _limits(INTPTR=64, UINTPTR=64, INTMAX=64, UINTMAX=64, PTRDIFF=64, SIZE=64),
    "inttypes.h": "#include <stdint.h>\n",
    "stdalign.h": "#define alignas _Alignas\n#define alignof _Alignof\n",
    **dict.fromkeys(
        [
            *("assert.h", "ctype.h", "errno.h", "fcntl.h", "getopt.h", "malloc.h", "memory.h"),
            *("omp.h", "sched.h", "signal.h", "stddef.h", "stdio.h", "stdlib.h", "string.h"),
            *("strings.h", "time.h", "unistd.h", "sys/resource.h", "sys/stat.h", "sys/time.h"),
            "sys/types.h",
        ],
        "",
    ),
}
_KEYWORDS = """
auto case char const do double else enum extern float goto inline int long register restrict return
short signed sizeof static struct typedef union unsigned void volatile _Bool _Complex
"""
_STANDARD = Path("/standard-headers")  # a name for the stand-ins, not a folder


@dataclass(frozen=True)
class Unit:
    """A parsed file."""

    tree: c_ast.FileAST
    read: tuple[Path, ...]  # every path tried for an include, found or not
    arguments: Mapping[str, int]  # defines that name a function's parameter, not a macro
    notes: tuple[str, ...]
    packings: Packings


def place(node: c_ast.Node) -> str:
    """`file:line`, for a message."""
    return f"{Path(node.coord.file).name}:{node.coord.line}" if node.coord else "?"


def _text(path: Path) -> str:
    if path.stat().st_size > MAX_SOURCE_BYTES:
        raise InputError(f"{path.name} is larger than the limit of 4 MiB for a source file")
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError(f"{path.name} is not UTF-8 text; save it as UTF-8")
    return text + "\n"


class _Preprocessor(pcpp.Preprocessor):  # type: ignore[misc]
    def __init__(self, fixed: Sequence[str]) -> None:
        super().__init__()
        self.rewrite_paths: list[Any] = []
        self.fixed = set(fixed)
        self.tried: dict[Path, None] = {}
        self.texts: list[str] = []
        self._last = ""
        self.evaluator = self._evaluated  # pcpp's own rounds and compares as Python does

    def _evaluated(self, tokens: Sequence[Any], **_hooks: Any) -> SimpleNamespace:
        text = "".join(f" {t.value}" if t.value in ("+", "-") else t.value for t in tokens)
        try:
            value = int(conditions.holds(text))
        except ValueError as error:
            raise ValueError(f"the condition `{text.strip()}` has no value: {error}") from None
        return SimpleNamespace(value=lambda: value)

    def token(self) -> Any:
        """With `#define M -x`, `-M` must not be written out as `--x`."""
        token, last = super().token(), self._last
        self._last = token.value if token else ""
        if token and last in ("+", "-") and token.value.startswith(last):
            token = copy(token)
            token.value = f" {token.value}"
        return token

    def on_file_open(self, is_system_include: bool, includepath: str) -> io.StringIO:
        path = Path(includepath)
        if path.is_relative_to(_STANDARD):
            name = path.relative_to(_STANDARD).as_posix()
            if name == "common.h" and is_system_include:
                return io.StringIO(_COMMON)
            if name not in _HEADERS:
                raise FileNotFoundError(name)
            return io.StringIO(f"#include <{_STANDARD}/common.h>\n{_HEADERS[name]}")
        self.tried[path] = None
        self.texts.append(_text(path))
        return io.StringIO(self.texts[-1])

    def on_error(self, file: str, line: int, msg: str) -> None:
        ours = sys.exception() if msg.startswith("Could not evaluate") else None
        raise InputError(f"{Path(file).name}:{line}: {ours or msg}")

    def on_include_not_found(self, malformed: bool, system: bool, folder: str, name: str) -> None:
        advice = f"cannot find the header {name}; name its folder with `include`"
        self.on_error(self.lastdirective.source, self.lastdirective.lineno, advice)

    def on_directive_handle(self, directive: Any, toks: Any, passthru: bool, before: Any) -> Any:
        super().on_directive_handle(directive, toks, passthru, before)
        # The study's value wins over the file's own, or a sweep would change nothing.
        if directive.value in ("define", "undef") and toks and toks[0].value in self.fixed:
            raise pcpp.OutputDirective(pcpp.Action.IgnoreAndRemove)
        return True

    def on_directive_unknown(self, directive: Any, toks: Any, passthru: bool, before: Any) -> Any:
        words = "".join(token.value for token in toks).split()
        if directive.value == "error":
            self.on_error(directive.source, directive.lineno, " ".join(["#error", *words]))
        if directive.value == "pragma" and re.match(r"(scop|endscop|dse|pack)\b", " ".join(words)):
            return None
        return True

    def expanded(self, text: str) -> str:
        return "".join(token.value for token in self.expand_macros(self.tokenize(text)))


def parse(path: Path, defines: Mapping[str, object], include: Sequence[Path]) -> Unit:
    """Preprocess and parse a C file."""
    source = _text(path)
    arguments = {
        name: value
        for name, value in defines.items()
        if isinstance(value, int)
        and re.search(rf"\b(?:int|long|unsigned|\w+_t|const)\s+{name}\s*[,)]", source)
    }
    macros = {name: value for name, value in defines.items() if name not in arguments}
    preprocessor = _Preprocessor(list(macros))
    for folder in (*include, path.parent, _STANDARD):
        preprocessor.path.append(str(folder))
    for line in _EXTENSIONS.strip().splitlines():
        preprocessor.define(line.removeprefix("#define "))
    for name, value in macros.items():
        if value is not False:
            preprocessor.define(f"{name} {1 if value is True else value}")
    output = io.StringIO()
    preprocessor.parse(source, str(path))
    preprocessor.write(output)
    text = re.sub(
        r"(?m)(^\s*#\s*pragma\s+dse\s.*?\bflops\b)(.*)$",
        lambda match: match[1] + preprocessor.expanded(match[2]),
        output.getvalue(),
    )
    words = set(re.findall(r"\w+", " ".join([source, *preprocessor.texts])))
    notes = [f"the source never mentions defines.{name}" for name in macros if name not in words]
    text, packings = without_attributes(text)
    return Unit(_parsed(text, path), tuple(preprocessor.tried), arguments, tuple(notes), packings)


def _unknown_type(text: str) -> str | None:
    """The first word that stands where only a type can, and that no typedef has."""
    code = re.sub(r'(?m)^\s*#.*|"(?:\\.|[^"\\])*"', "", text)
    typedefs = re.findall(r"\btypedef\b[^;{]*(?:\{.*?\})?[^;]*;", code, re.S)
    known = {"_Float16", *_KEYWORDS.split(), *re.findall(r"\w+", " ".join(typedefs))}
    declared = re.findall(r"\b([A-Za-z_]\w*)(?=\s+[A-Za-z_]|(?<=_t)\s*\*)", code)
    tags = re.findall(r"\b(?:struct|union|enum)\s+(\w+)", code)
    return next((name for name in declared if name not in known and name not in tags), None)


def _parsed(text: str, path: Path) -> c_ast.FileAST:
    parser = c_parser.CParser()
    try:
        # pycparser does not know _Float16, so a typedef stands in for the keyword meanwhile.
        tree = parser.parse(f"typedef float _Float16;\n#line 1\n{text}", str(path))
        return c_ast.FileAST(tree.ext[1:], tree.coord)
    except c_parser.ParseError as error:
        found = re.match(r"(.*?)(?::(\d+))?(?::\d+)?: (.*)", str(error))
        file, line, what = found.groups() if found else (str(path), None, str(error))
        if line is None and (token := parser._peek()):  # some of its errors name no line
            line = token.lineno
        what = re.sub(r"^before: (.*)", r"unexpected `\1`", what)
        if name := _unknown_type(text):
            what = f"`{name}` is not a known type; is an #include or a typedef missing?"
        where = Path(file).name + (f":{line}" if line else "")
        raise InputError(f"{where}: this is not C that can be parsed ({what})") from error
