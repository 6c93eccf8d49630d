"""A kernel's printf, for CUDA and OpenCL."""

import math
import re
import struct

from dse.models.simt.host.memory import Memory
from dse.models.simt.instructions import aligned

MAX_OUTPUT = 1 << 16
_CONVERSION = re.compile(
    r"%(?P<flags>[-+ #0]*)(?P<width>\*|\d{0,3})(?:\.(?P<precision>\*|\d{0,3}))?"
    r"(?:v(?P<lanes>\d+))?(?P<length>hh|hl|h|ll|l|z|t|j|L)?(?P<letter>[diuoxXcspaAfFeEgG%])"
)
_BYTES = {"hh": 1, "h": 2, "l": 8, "ll": 8, "j": 8}
_FLOATS = "aAfFeEgG"


def string_at(memory: Memory, address: int, thread: int) -> str:
    return memory.read(address, 4096, thread).split(b"\0")[0].decode(errors="replace")


def _spelled(value: float | str, flags: str, width: str, precision: str | None, letter: str) -> str:
    if letter in "aA":
        text = re.sub(r"\.?0*p", "p", float(value).hex())
        value, letter, precision = text.upper() if letter == "A" else text, "s", None
    elif letter in _FLOATS and not math.isfinite(float(value)):
        flags = flags.replace("0", "")
    elif letter == "p":
        flags, letter = flags + "#", "x"
    elif letter == "o" and "#" in flags:
        value, letter, precision = f"0{value:o}" if value else "0", "s", None
    return f"%{flags}{width}{'' if precision is None else '.' + precision}{letter}" % value


def formatted(memory: Memory, text: int, arguments: int, thread: int, pointer_size: int = 4) -> str:
    """What printf prints, given the addresses of its format and of its aligned arguments."""

    def taken(size: int) -> bytes:
        nonlocal arguments
        arguments = aligned(arguments, size) + size
        return memory.read(arguments - size, size, thread).ljust(size, b"\0")

    def number(given: str | None) -> str | None:
        return str(min(struct.unpack("i", taken(4))[0], 999)) if given == "*" else given

    def converted(found: re.Match[str]) -> str:
        length, letter = found["length"], found["letter"]
        if letter == "%":
            return "%"
        width, precision = number(found["width"]) or "", number(found["precision"])
        precision = None if precision and precision.startswith("-") else precision
        size = pointer_size if letter in "sp" or length in ("z", "t") else _BYTES.get(length, 4)
        if lanes := int(found["lanes"] or 0):
            raw = taken(size * (lanes + (lanes == 3)))
        else:  # a scalar has been promoted to an int or a double
            size = 8 if letter in _FLOATS else size
            raw = taken(max(size, 4))
        values: list[float | str] = []
        for part in (raw[n * size : (n + 1) * size] for n in range(lanes or 1)):
            whole = int.from_bytes(part, "little", signed=letter in "di")
            if letter in _FLOATS:
                values += struct.unpack({2: "e", 4: "f"}.get(size, "d"), part.ljust(2))
            elif letter == "s":
                values.append(string_at(memory, whole, thread) if whole else "(null)")
            else:
                values.append(whole & 0xFF if letter == "c" else whole)
        return ",".join(_spelled(v, found["flags"], width, precision, letter) for v in values)

    return _CONVERSION.sub(converted, string_at(memory, text, thread))
