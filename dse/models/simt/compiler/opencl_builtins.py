"""Definitions of the OpenCL built-ins that a file uses.

All of them, in every type and width, would take clang longer to read than most kernels take to run.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from dse.models.simt.compiler.headers import INCLUDE

_BITS = {"char": 8, "short": 16, "int": 32, "long": 64, "float": 32, "double": 64}
_SIGNED = {8: "char", 16: "short", 32: "int", 64: "long", 128: "_BitInt(128)"}
_FLOATS = ("float", "double")
_INTEGERS = tuple(sign + name for name in ("char", "short", "int", "long") for sign in ("", "u"))
_GROUPS = {"floats": _FLOATS, "integers": _INTEGERS, "numbers": _INTEGERS + _FLOATS}
_WIDTHS = (1, 2, 3, 4, 8, 16)
_SPACES = ("__global", "__local", "__private")
_TYPE = rf"({'|'.join(_GROUPS['numbers'])})(2|3|4|8|16|)"
_CONVERSION = re.compile(rf"convert_{_TYPE}(_sat)?(?:_rt([eznp]))?")
_ROUNDINGS = {"e": "rint", "n": "floor", "p": "ceil"}
_CHOICE = re.compile(r"\{(\w+(?:,\w+)+)\}")
_LANES = '#define __DSE_LANES(n) _Pragma("unroll") for (int i = 0; i < n; i++)'
IDENTIFIER = re.compile(r"[A-Za-z_]\w*")


@dataclass(frozen=True)
class _Pattern:
    text: str
    elements: tuple[str, ...]
    width: int
    by_lane: bool


def _bits(element: str) -> int:
    return _BITS[element.removeprefix("u")]


def _suffix(width: int) -> str:
    return "" if width == 1 else str(width)


def _limits(element: str) -> tuple[str, str]:
    name = element.upper().replace("SHORT", "SHRT")
    return "0" if element.startswith("u") else f"{name}_MIN", f"{name}_MAX"


def _choices(text: str) -> Iterator[str]:
    found = _CHOICE.search(text)
    for word in found[1].split(",") if found else [""]:
        yield _CHOICE.sub(word, text, count=1).replace("$1", word)


def _name(text: str) -> str:
    return text[: text.index("(")].split()[-1]


@cache
def _patterns() -> dict[str, list[_Pattern]]:
    found = defaultdict(list)
    for section in (INCLUDE / "opencl_builtins.cl").read_text().split("\n// for ")[1:]:
        heading, *definitions = re.split(r"\n+(?=\S)", section.strip())
        types, shape = heading.split("; ")
        elements = _GROUPS.get(types, tuple(types.split()))
        by_lane = shape == "lanes"
        widths = _WIDTHS if by_lane else tuple(map(int, shape.split()[1:]))
        for text in (text for definition in definitions for text in _choices(definition)):
            for width in widths:
                name = _name(text).replace("$N", _suffix(width))
                found[name].append(_Pattern(text, elements, width, by_lane))
    return found


def _lane_by_lane(text: str) -> str:
    """The vector form of a scalar definition."""
    head = text[: text.index(")") + 1]
    arguments = ", ".join(f"{name}[i]" for name in re.findall(r"(\w+)[,)]", head))
    body = f"{head.split()[0]} r; __DSE_LANES(N) r[i] = {_name(text)}({arguments}); return r;"
    return f"{head} {{ {body} }}"


def _instance(text: str, element: str, width: int) -> str:
    bits, n, sign = _bits(element), _suffix(width), "u" * element.startswith("u")
    wide = _SIGNED[2 * bits]
    low, high = _limits(element)
    names = {
        "T": element + n,
        "S": element,
        "N": str(width),
        "I": f"int{n}",
        "U": f"u{_SIGNED[bits]}{n}",
        "SIGNED": _SIGNED[bits] + n,
        "B": _SIGNED[bits] + n if n else "int",
        "W": sign + wide + n if bits < 64 else f"{'un' * len(sign)}signed {wide}",
        "MIN": low,
        "MAX": high,
        "BITS": str(bits),
    }
    text = text.replace("$N", n).replace("$S", element).replace("$f", "f" * (element == "float"))
    return IDENTIFIER.sub(lambda word: names.get(word[0], word[0]), text)


def _expand(pattern: _Pattern) -> Iterator[str]:
    text = _lane_by_lane(pattern.text) if pattern.by_lane and pattern.width > 1 else pattern.text
    for element in pattern.elements:
        for space in _SPACES if "$AS" in text else _SPACES[:1]:
            yield _instance(text.replace("$AS", space), element, pattern.width)


def _converted(source: str, element: str, saturates: bool, rounding: str | None) -> str:
    """Statements that return the scalar `x`, of type `source`, as an `element`."""
    if element in _FLOATS:
        if rounding in (None, "e"):
            return "return x;"
        # Round to nearest, then step back if that went the wrong way. The wide integer holds the
        # result exactly even where it is one past the source's largest value.
        exact = "(double)y" if source in _FLOATS else "(_BitInt(66))y"
        wrong = {
            "n": f"{exact} > x",
            "p": f"{exact} < x",
            "z": f"x < 0 ? {exact} < x : {exact} > x",
        }
        towards = {"n": "-INFINITY", "p": "INFINITY", "z": "0"}[rounding or ""]
        step = f"nextafter(y, ({element}){towards})"
        return f"{element} y = x; return ({wrong[rounding or '']}) ? {step} : y;"
    low, high = _limits(element)
    text = ""
    if source in _FLOATS:
        text = f"x = {_ROUNDINGS[rounding]}(x);" if rounding in _ROUNDINGS else ""
        if saturates:
            text += f"if (x != x) return 0; if (x >= ({source}){high}) return {high};"
            text += f"if (x <= ({source}){low}) return {low};"
    elif saturates:
        text = f"if (x < 0 ? (long)x < (long){low} : (ulong)x > (ulong){high})"
        text += f" return x < 0 ? {low} : {high};"
    return text + " return x;"


def _conversions(name: str) -> Iterator[str]:
    if not (match := _CONVERSION.fullmatch(name)):
        return
    element, n, saturates, rounding = match.groups()
    for source in _GROUPS["numbers"]:
        if n:
            scalar = name.replace(element + n, element)
            body = f"{element}{n} r; __DSE_LANES({n}) r[i] = {scalar}(x[i]); return r;"
        else:
            body = _converted(source, element, bool(saturates), rounding)
        yield f"{element}{n} {name}({source}{n} x) {{ {body} }}"


def prelude(identifiers: Iterable[str]) -> str:
    """A header that defines the built-ins among `identifiers`, and those that they call."""
    waiting = sorted(set(identifiers))
    seen = set(waiting)
    macros, definitions = [_LANES], []
    for name in waiting:
        if re.fullmatch(f"as_{_TYPE}", name):
            macros.append(f"#define {name}(x) __builtin_astype((x), {name[3:]})")
        texts = [text for pattern in _patterns().get(name, ()) for text in _expand(pattern)]
        texts += _conversions(name)
        definitions += texts
        called = set(IDENTIFIER.findall(" ".join(texts))) - seen
        seen |= called
        waiting += sorted(called)
    declarations = [f"__DSE_BUILTIN {text[: text.index('{')]};" for text in definitions]
    return "\n".join([*macros, *declarations, *(f"__DSE_BUILTIN {t}" for t in definitions), ""])
