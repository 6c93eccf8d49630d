"""Reads PTX text."""

import re
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from dse.models.simt.ptx.statements import (
    BITS,
    SPACES,
    Address,
    Declaration,
    Function,
    Module,
    Not,
    Operand,
    Statement,
    Symbol,
    Unsupported,
)

_COMMENT = re.compile(r'("[^"\n]*")|//[^\n]*|/\*.*?\*/', re.S)
_FILE = re.compile(r'\.file\s+(\d+)\s+"([^"\n]*)"(?:\s+"([^"\n]*)")?')
_TOKEN = re.compile(
    r"""\s*(?:
      (?P<place>\.loc\s[^\n]*)
    | (?P<ignored>\.(?:version|target|address_size|file)\b[^\n]*|\.section\s[^{]*\{[^}]*\})
    | (?P<open>\{) | (?P<close>\})
    | (?P<label>[\w$%]+)\s*:(?!:)
    | (?P<function>(?:\.(?:visible|extern|weak)\s+)*\.(?:entry|func)\b[^{;]*[{;])
    | (?P<directive>\.[^;]*);
    | (?P<instruction>[^;]*);
    )""",
    re.X,
)
_HEADER = re.compile(
    r"\.(entry|func)\s*(?:\.attribute\s*\(.*?\)\s*\)?\s*)?(?:\(([^)]*)\))?\s*([\w$%]+)\s*"
    r"(?:\(([^)]*)\))?(.*)",
    re.S,
)
_INSTRUCTION = re.compile(r"(?:@(!?)\s*([\w$%]+)\s+)?([\w.:]+)\s*(.*)", re.S)
_OPERAND = re.compile(r"\{[^}]*\}|\([^)]*\)|\[[^\]]*\]|[^,\s][^,]*")
_DECLARED = re.compile(r"((?:\s*\.[\w:]+(?:\s+\d+|\s*\([^)]*\))?)+)\s*([^=]*)(?:=(.*))?", re.S)
_SUM = re.compile(r"(?:generic\()?([\w$%.]+)\)?\s*(?:\+?\s*(-?\s*\w+))?")
_MAX_NESTING = 64


def _number(text: str) -> int | float:
    if text[:2] in ("0f", "0F"):
        return int(text[2:], 16)
    if text[:2] in ("0d", "0D"):
        return float(struct.unpack(">d", bytes.fromhex(text[2:]))[0])
    digits = text.replace(" ", "").rstrip("uU")
    if re.fullmatch(r"-?0\d+", digits):
        return int(digits, 8)
    return int(digits, 0) if re.fullmatch(r"-?(\d+|0[xXbB]\w+)", digits) else float(digits)


def _values(text: str) -> Iterator[Operand]:
    for item in filter(None, (each.strip(" \t\r\n{}") for each in text.split(","))):
        if masked := re.fullmatch(r"(0[xX]\w+)\((.*)\)", item):
            yield [*_values(masked[2]), _number(masked[1])]
        elif item[0] in "-0123456789":
            yield _number(item)
        elif found := _SUM.fullmatch(item):
            yield Symbol(found[1], int(_number(found[2] or "0")))
        else:
            raise ValueError(item)


def _declarations(text: str) -> Iterator[Declaration]:
    found = _DECLARED.fullmatch(text.strip())
    if not found:
        raise ValueError(text)
    words = re.findall(r"\w+", found[1])
    spaces = [word for word in words if word in (*SPACES, "reg")]
    kind = next((word for word in words if word in BITS), None)
    if not spaces or not kind:
        raise ValueError(text)
    lanes = next((int(word[1]) for word in words if word in ("v2", "v4")), 1)
    own = words[: words.index("ptr")] if "ptr" in words else words
    natural = max(BITS[kind] // 8 * lanes, 1)
    alignment = int(own[own.index("align") + 1]) if "align" in own else natural
    points_to = [*spaces, "global"][1] if "ptr" in words else ""
    values = list(_values(found[3] or ""))
    for each in found[2].split(","):
        count = lanes
        for extent in re.findall(r"\[\s*(\d*)\s*\]", each):
            count *= int(extent or len(values))
        name = each.partition("[")[0].strip()
        yield Declaration(name, spaces[0], kind, count, alignment, values, points_to)


def _parameters(text: str | None) -> list[Declaration]:
    return [one for part in (text or "").split(",") if part.strip() for one in _declarations(part)]


@dataclass
class _Scope:
    """Braces. Names that an inner pair declares take its suffix, so that they are unique."""

    suffix: str
    first: int  # statement
    names: dict[str, Operand] = field(default_factory=dict)
    families: dict[str, int] = field(default_factory=dict)  # the bits of %r in %r<9>
    labels: set[str] = field(default_factory=set)


class _Parser:
    def __init__(self, files: dict[int, int]) -> None:
        self.module, self.files = Module({}, {}), files
        self.function = Function("", False, (), (), {})
        self.scopes: list[_Scope] = []
        self.opened = 0
        self.place = 0, 0
        self.places: dict[tuple[int, ...], tuple[int, int]] = {}

    def locate(self, text: str) -> None:
        """Code from a library's header belongs to the user's line that it was inlined at."""
        own, _, caller = text.partition("inlined_at")
        where = tuple(map(int, re.findall(r"\d+", own)[:3]))
        if where[0] in self.files and where[1]:
            self.place = self.files[where[0]], where[1]
        elif caller:
            outer = tuple(map(int, re.findall(r"\d+", caller)[:3]))
            known = (self.files[outer[0]], outer[1]) if outer[0] in self.files else self.place
            self.place = self.places.get(outer, known)
        self.places[where] = self.place

    def begin(self, text: str) -> None:
        found = _HEADER.search(text)
        if not found or self.scopes:
            raise ValueError(text)
        if text.endswith(";"):  # only declared
            return
        bounds = {
            name: tuple(map(int, sizes.split(",")))
            for name, sizes in re.findall(r"\.(\w+)\s+(\d+(?:\s*,\s*\d+)*)", found[5])
        }
        lists = _parameters(found[2]), _parameters(found[4])
        self.function = Function(found[3], found[1] == "entry", *lists, bounds)
        self.module.functions[found[3]] = self.function
        self.scopes.append(_Scope("", 0))

    def open(self) -> None:
        if not 0 < len(self.scopes) < _MAX_NESTING:
            raise ValueError("{")
        self.opened += 1
        self.scopes.append(_Scope(f"@{self.opened}", len(self.function.statements)))

    def close(self) -> None:
        scope = self.scopes.pop()
        if scope.suffix and scope.labels:
            for each in self.function.statements[scope.first :]:
                if each.opcode in ("bra", "label") and next(each.symbols) in scope.labels:
                    each.operands = [Symbol(next(each.symbols) + scope.suffix)]

    def declare(self, text: str) -> None:
        statements = self.function.statements
        if text.startswith((".branchtargets", ".callprototype", ".calltargets")):
            self.function.tables[next(statements.pop().symbols)] = re.findall(r"[\w$]+", text)[1:]
            return
        if text.startswith((".pragma", ".alias")):
            if self.scopes and "nounroll" in text:
                statements.append(Statement("pragma", [], self.place))
            return
        for each in _declarations(text):
            scope = self.scopes[-1] if self.scopes else _Scope("", 0)
            unique = each.name + scope.suffix
            if each.space == "reg" and "<" in each.name:
                scope.families[each.name.partition("<")[0]] = BITS[each.type]
            elif each.space == "reg":
                scope.names[each.name], self.function.registers[unique] = unique, BITS[each.type]
            else:
                scope.names[each.name] = Symbol(unique)
                in_frame = each.space in ("local", "param")
                home = self.function.frame if in_frame else self.module.variables
                home[unique] = replace(each, name=unique)

    def named(self, name: str) -> Operand:
        for scope in reversed(self.scopes):
            if name in scope.names:
                return scope.names[name]
            if bits := scope.families.get(name.rstrip("0123456789")):
                unique = scope.names[name] = name + scope.suffix
                self.function.registers[unique] = bits
                return unique
        return Symbol(name)

    def operand(self, text: str) -> Operand:
        text = text.strip()
        if known := self.scopes[-1].names.get(text):
            return known
        if text[0] in "-0123456789":
            return _number(text)
        if text[0] in "{(":
            return [self.operand(each) for each in text[1:-1].split(",") if each.strip()]
        if "|" in text:
            return [self.operand(each) for each in text.split("|")]
        if text[0] == "!":
            return Not(str(self.named(text[1:].strip())))
        found = _SUM.fullmatch(text.strip("[] \t"))
        if not found:
            raise ValueError(text)
        base = _number(found[1]) if found[1][0].isdigit() else self.named(found[1])
        offset = int(_number(found[2])) if found[2] else 0
        if text[0] == "[":
            return Address(base, offset)
        return base._replace(offset=offset) if isinstance(base, Symbol) else base

    def instruction(self, text: str) -> None:
        found = _INSTRUCTION.match(text)
        if not found:
            raise ValueError(text)
        if found[3].startswith(("tex.", "tld4.", "suld.", "sust.")):
            raise Unsupported("texture and surface instructions are not modelled", self.place)
        operands = [self.operand(each) for each in _OPERAND.findall(found[4])]
        guard = self.named(found[2]) if found[2] else ""
        if not isinstance(guard, str):
            raise ValueError(text)
        self.function.statements.append(
            Statement(found[3], operands, self.place, guard, bool(found[1]))
        )

    def label(self, name: str) -> None:
        self.scopes[-1].labels.add(name)
        self.function.statements.append(Statement("label", [Symbol(name)], self.place))


def parse(text: str, file_number: Callable[[str], int | None], *, is_source: bool) -> Module:
    """`file_number` knows the user's files by name. If the PTX `is_source`, places are its lines.

    Raises Unsupported.
    """
    text = _COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
    if re.search(r"\.address_size\s+32", text):
        raise Unsupported("this PTX has 32-bit addresses; compile it for 64")
    numbers = {int(n): file_number(last or first) for n, first, last in _FILE.findall(text)}
    parser = _Parser({n: own for n, own in numbers.items() if own is not None and not is_source})
    actions: dict[str | None, Callable[[str], None]] = {
        "place": parser.locate,
        "ignored": lambda _: None,
        "open": lambda _: parser.open(),
        "close": lambda _: parser.close(),
        "label": parser.label,
        "function": parser.begin,
        "directive": parser.declare,
        "instruction": parser.instruction,
    }
    position, counted, line = 0, 0, 1
    while found := _TOKEN.match(text, position):
        kind, position = found.lastgroup or "", found.end()
        if is_source:
            line, counted = line + text.count("\n", counted, found.start(kind)), found.start(kind)
            parser.place = 0, line
        try:
            actions[kind](found[kind])
        except (ValueError, IndexError):
            words = " ".join(found[kind].split())[:80]
            raise Unsupported(f"cannot read the PTX `{words}`", parser.place) from None
    if parser.scopes or text[position:].strip():
        raise Unsupported("the PTX ends in the middle of a function or statement", parser.place)
    return parser.module
