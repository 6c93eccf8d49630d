"""The text of a module of LLVM IR: its functions, variables, types and metadata."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath

NAME = r'(?:[-\w.$]+|"[^"]*")'
DECLARATION = re.compile(rf"^declare [^@\n]*@({NAME})\(.*$", re.MULTILINE)
_NODE = re.compile(r"^(!\d+) = (?:distinct )?(.*)$", re.MULTILINE)
_FIELD = re.compile(r'(\w+): ("[^"]*"|[^,)]*)')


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
        linkage = "internal|private|available_externally|linkonce_odr|weak_odr|weak"
        return re.sub(
            rf"^define (?:(?:{linkage}|dso_local|hidden) )*", "define internal ", self.head
        )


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


def attached(text: str, name: str) -> str | None:
    """The metadata of this name on a function's head, a variable or an instruction."""
    found = re.search(rf" !{re.escape(name)} (!\d+)", text)
    return found[1] if found else None


def address_space(declaration: str) -> int:
    """Of a variable, or of what a parameter points to."""
    found = re.match(r"[\w ]*addrspace\((\d)\)", declaration)
    return int(found[1]) if found else 0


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
        self.structs = dict(re.findall(rf"^(%{NAME}) = type (.*)$", text, re.MULTILINE))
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

    def source_line(self, location: str | None, files: Collection[str]) -> tuple[str, int]:
        """The innermost place in the user's `files`, so a built-in counts where it is used."""
        by_name = {PurePath(file).name: file for file in files}
        while node := self.node(location):
            path = self.node(self.node(node.get("scope")).get("file")).get("filename", "")
            file = path if path in files else by_name.get(PurePath(path).name)
            if file and node["line"] != "0":
                return file, int(node["line"])
            location = node.get("inlinedAt")
        return next(iter(files)), 0

    def is_built_in(self, loop: str) -> bool:
        """The loops of built-in functions are described, but have no place in any source."""
        parts = self.items(loop)
        return bool(parts) and not any("DILocation" in self._nodes[part] for part in parts)

    def qualified_name(self, node: dict[str, str]) -> str:
        """A function's or variable's name, with its namespaces."""
        name = node.get("name", "")
        while self._nodes.get(node.get("scope", ""), "").startswith("!DINamespace"):
            node = self.node(node["scope"])
            name = f"{node['name']}::{name}" if "name" in node else name
        return name
