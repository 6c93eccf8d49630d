"""Reading the text of clang's IR: its functions, variables and the C types in its metadata."""

import math
import re
from dataclasses import dataclass, replace
from functools import cached_property

from dse.models.simt.compiler.program import Member, Type

NAME = r'(?:[-\w.$]+|"[^"]*")'
DECLARATION = re.compile(rf"^declare [^@\n]*@({NAME})\(.*$", re.MULTILINE)
_NODE = re.compile(r"^(!\d+) = (?:distinct )?(.*)$", re.MULTILINE)
_FIELD = re.compile(r'(\w+): ("[^"]*"|[^,)]*)')
_OPAQUE = Type("void", "opaque", 0)


@dataclass(frozen=True)
class Function:
    symbol: str
    head: str
    body: str

    @cached_property
    def _opening(self) -> int:
        return self.head.index(f"@{self.symbol}(") + len(self.symbol) + 2

    @cached_property
    def parameters(self) -> list[str]:
        return split_list(self.head[self._opening :])

    @property
    def internal_head(self) -> str:
        linkage = r"^define (?:(?:internal|private|linkonce_odr|weak_odr|weak|dso_local|hidden) )*"
        return re.sub(linkage, "define internal ", self.head)

    def attachment(self, name: str) -> str | None:
        found = re.search(rf" !{name} (!\d+)", self.head)
        return found[1] if found else None


def split_list(text: str) -> list[str]:
    """The comma-separated items of `text`, up to a closing bracket that it did not open."""
    items, depth, start = [], 0, 0
    for match in re.finditer(r'"[^"]*"|[][(){}<>,]|$', text):
        mark = match[0]
        depth += (mark in tuple("([{<")) - (mark in tuple(")]}>"))
        if depth < 0 or not mark or (mark == "," and depth == 0):
            items.append(text[start : match.start()].strip())
            start = match.end()
        if depth < 0:
            break
    return [item for item in items if item]


def renamed(text: str, names: dict[str, str]) -> str:
    return re.sub(rf"@({NAME})", lambda found: "@" + names.get(found[1], found[1]), text)


def _text(quoted: str) -> str:
    raw = re.sub(rb"\\([0-9A-F]{2})", lambda m: bytes.fromhex(m[1].decode()), quoted.encode())
    return raw.decode().strip('"')


class Ir:
    """One module."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.pointer_size = 8 if 'target triple = "nvptx64' in text else 4
        self.functions = {}
        for match in re.finditer(rf"^define [^@\n]*@({NAME})\(.*$", text, re.MULTILINE):
            body = text[match.end() + 1 : text.index("\n}\n", match.end()) + 1]
            self.functions[match[1]] = Function(match[1], match[0], body)
        self.variables = dict(re.findall(rf"^@({NAME}) = (.*)$", text, re.MULTILINE))
        self._nodes = dict(_NODE.findall(text))

    def reachable(self, symbol: str) -> list[str]:
        """`symbol`, and the functions and variables that it refers to, however indirectly."""
        found = [symbol]
        for name in found:
            text = self.functions[name].body if name in self.functions else self.variables.get(name)
            used = dict.fromkeys(re.findall(rf"@({NAME})", text or ""))
            found += [other for other in used if other not in found]
        return found

    def attribute(self, function: Function, name: str) -> str | None:
        group = re.search(r" (#\d+) ", function.head)
        pattern = rf'^attributes {group[1] if group else "#"} = .*"{re.escape(name)}"="([^"]*)"'
        found = re.search(pattern, self.text, re.MULTILINE)
        return found[1] if found else None

    def node(self, reference: str | None) -> dict[str, str]:
        text = self._nodes.get(reference or "", "")
        return {key: _text(value) for key, value in _FIELD.findall(text)}

    def items(self, reference: str | None) -> list[str]:
        return split_list(self._nodes.get(reference or "", "")[2:])

    def place(self, instruction: str) -> str:
        """`file:line` of a line of IR."""
        found = re.search(r"!dbg (!\d+)", instruction)
        location = self.node(found[1] if found else None)
        file = self.node(self.node(location.get("scope")).get("file"))
        return f"{file.get('filename', '?')}:{location.get('line', '?')}"

    def qualified_name(self, node: dict[str, str]) -> str:
        """A function's or variable's name, with its namespaces."""
        name = node.get("name", "")
        while self._nodes.get(node.get("scope", ""), "").startswith("!DINamespace"):
            node = self.node(node["scope"])
            name = f"{node['name']}::{name}" if "name" in node else name
        return name

    def type(self, reference: str | None, *, follow: bool = True) -> Type:
        """The C type that a node describes. A pointer behind another does not tell its target."""
        node = self.node(reference)
        tag, base = node.get("tag", "").removeprefix("DW_TAG_"), node.get("baseType")
        name, size = node.get("name", ""), int(node.get("size", 0)) // 8
        if encoding := node.get("encoding"):
            if encoding.endswith(("float", "boolean")):
                return Type(name, "float" if encoding.endswith("float") else "bool", size)
            return Type(name, "unsigned" if "unsigned" in encoding else "int", size)
        if tag in ("pointer_type", "reference_type"):
            element = self.type(base, follow=False) if follow else _OPAQUE
            return Type(f"{element.name} *", "pointer", self.pointer_size, element)
        if tag == "array_type":
            element = self.type(base, follow=follow)
            ranges = [self.node(item).get("count", "0") for item in self.items(node["elements"])]
            count = math.prod(int(n) if n.isdigit() else 0 for n in ranges)
            return Type(f"{element.name}[{count}]", "array", size, element, count)
        if tag in ("structure_type", "class_type", "union_type"):
            struct = tag != "union_type" and self._struct(node, name, size, follow=follow)
            return struct or Type(name, "opaque", size)
        if base:  # a qualifier, a typedef or an enumeration
            inner = self.type(base, follow=follow)
            return replace(inner, name=name or inner.name)
        return Type(name, "int", size) if tag == "enumeration_type" else _OPAQUE

    def _struct(self, node: dict[str, str], name: str, size: int, *, follow: bool) -> Type | None:
        members = []
        for item in map(self.node, self.items(node.get("elements"))):
            if "BitField" in item.get("flags", ""):
                return None
            offset = int(item.get("offset", 0)) // 8
            if item.get("tag") == "DW_TAG_inheritance":
                parent = self.type(item["baseType"], follow=follow)
                members += [
                    replace(member, offset=member.offset + offset) for member in parent.members
                ]
            elif item.get("tag") == "DW_TAG_member" and "Static" not in item.get("flags", ""):
                kind = self.type(item["baseType"], follow=follow)
                members.append(Member(item.get("name", ""), offset, kind))
        return Type(name, "struct", size, members=tuple(members))
