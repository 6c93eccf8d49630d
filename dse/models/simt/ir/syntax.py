"""LLVM IR's types and operands: reading them from text, and laying the types out in memory."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

_TOKEN = re.compile(r'[%@!]?"[^"]*"|[%@!#]?[-+\w.$]+|\S')
_FLOAT_BYTES = {"half": 2, "bfloat": 2, "float": 4, "double": 8}
_CLOSING = {"(": ")", "[": "]", "{": "}", "<": ">"}
_CONSTANTS = {"true": 1, "false": 0, "null": 0, "zeroinitializer": 0}
CASTS = frozenset({"addrspacecast", "bitcast", "ptrtoint", "inttoptr", "trunc", "zext", "sext"})
POINTER_BITS = 64


@dataclass(frozen=True)
class Type:
    size: int  # bytes, with padding
    alignment: int = 1
    bits: int = 0  # of an integer or a pointer
    space: int | None = None  # a pointer's address space
    element: "Type | None" = None  # of an array or a vector
    fields: tuple[tuple[int, "Type"], ...] = ()  # a struct's, with their offsets


@dataclass(frozen=True)
class Offset:
    """A getelementptr: `pointer + constant + sum(index * scale)`, in bytes."""

    pointer: "Operand"
    constant: int
    scaled: tuple[tuple["Operand", int], ...]


# A number, a name with its % or @, a constant address, or None for what is none of these.
Operand = int | str | Offset | None


def _round_up(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment


class Reader:
    """The tokens of one line. `structs` holds the text of the module's named types."""

    def __init__(self, text: str, structs: Mapping[str, str]) -> None:
        self._tokens: list[str] = _TOKEN.findall(text)[::-1]
        self._structs = structs

    def peek(self) -> str:
        return self._tokens[-1] if self._tokens else ""

    def take(self) -> str:
        return self._tokens.pop() if self._tokens else ""

    def accept(self, token: str) -> bool:
        return self.peek() == token and bool(self.take())

    def skip(self) -> None:
        """Drop a token, or a whole bracketed group."""
        closing = _CLOSING.get(self.take())
        while closing and self._tokens and not self.accept(closing):
            self.skip()

    def more(self) -> bool:
        """Step over the comma before a further operand, unless only metadata follows it."""
        return self.accept(",") and not self.peek().startswith("!") and self.peek() != "align"

    def type(self) -> Type:
        """The next type. Flags and attributes before it are dropped."""
        while self._tokens:
            word = self.take()
            if word == "(":
                self._tokens.append(word)
                self.skip()
            elif found := self._type_from(word):
                return found
        return Type(0)

    def _type_from(self, word: str) -> Type | None:
        if re.fullmatch(r"i\d+", word):
            size = 1 << max(int(word[1:]) - 1 >> 3, 0).bit_length()
            return Type(size, size, bits=int(word[1:]))
        if word in _FLOAT_BYTES:
            return Type(_FLOAT_BYTES[word], _FLOAT_BYTES[word])
        if word == "ptr":
            space = 0
            if self.accept("addrspace"):
                _, number, _ = self.take(), self.take(), self.take()
                space = int(number)
            return Type(POINTER_BITS // 8, POINTER_BITS // 8, POINTER_BITS, space)
        if word == "{":
            return self._struct(packed=False)
        if word == "<" and self.accept("{"):
            struct = self._struct(packed=True)
            self.take()
            return struct
        if word in ("[", "<"):
            count, _, element, _ = int(self.take()), self.take(), self.type(), self.take()
            if word == "[":
                return Type(count * element.size, element.alignment, element=element)
            size = 1 << (count * element.size - 1).bit_length()
            return Type(size, size, element=element)
        if word in self._structs:
            return Reader(self._structs[word], self._structs).type()
        return Type(0) if word in ("void", "label", "metadata", "opaque") else None

    def _struct(self, *, packed: bool) -> Type:
        fields, size, alignment = [], 0, 1
        while not self.accept("}"):
            field = self.type()
            self.accept(",")
            size = size if packed else _round_up(size, field.alignment)
            alignment = 1 if packed else max(alignment, field.alignment)
            fields.append((size, field))
            size += field.size
        return Type(_round_up(size, alignment), alignment, fields=tuple(fields))

    def operand(self) -> Operand:
        """The operand that ends at the next comma or bracket. Attributes before it are dropped."""
        found: Operand = None
        while self.peek() not in ("", ",", ")", "]", "to"):
            word = self.peek()
            if word in _CLOSING:
                self.skip()
                continue
            self.take()
            if word == "getelementptr" or word in CASTS:
                found = self._constant_expression(word)
            elif word == "align":
                self.take()
            elif word[0] in "%@":
                found = word
            elif re.fullmatch(r"-?\d+", word):
                found = int(word)
            else:
                found = _CONSTANTS.get(word, found)
        return found

    def typed(self) -> tuple[Type, Operand]:
        return self.type(), self.operand()

    def _constant_expression(self, opcode: str) -> Operand:
        while not self.accept("("):
            self.take()
        found = self.offset() if opcode == "getelementptr" else self.typed()[1]
        while self._tokens and not self.accept(")"):
            self.skip()
        return found

    def offset(self) -> Offset:
        """The rest of a getelementptr."""
        inside = Type(0, element=self.type())
        self.accept(",")
        pointer, constant, scaled = self.typed()[1], 0, []
        while self.more():
            index = self.typed()[1]
            if inside.element:
                inside = inside.element
                scaled.append((index, inside.size))
            else:
                assert isinstance(index, int)
                start, inside = inside.fields[index]
                constant += start
        return Offset(pointer, constant, tuple(scaled))
