"""How a study asks for a whole program to be built and run. Importing this is quick."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal

from dse.errors import suggestion
from dse.models.parameters import Scalar

LANGUAGES: dict[str, Literal["cuda", "c", "c++"]] = {
    ".cu": "cuda", ".c": "c", ".cc": "c++", ".cpp": "c++", ".cxx": "c++",
}  # fmt: skip
_INCLUDE = re.compile(r'#\s*include\s*["<]([^">\n]+)[">]')
_PLACE = re.compile(r"\{(?:args\.)?(\w+)\}")


@dataclass(frozen=True)
class Line:
    argv: tuple[str, ...]
    defines: tuple[tuple[str, str], ...]
    options: tuple[str, ...]


def is_program(path: Path) -> bool:
    return path.suffix.lower() in LANGUAGES


@lru_cache(maxsize=256)
def _read(path: Path, _stamp: int) -> tuple[str, list[str]]:
    text = path.read_text(errors="replace")
    return text, _INCLUDE.findall(text)


def program_text(sources: Sequence[Path], include: Sequence[Path]) -> str:
    """The sources and the user's headers, whether or not a condition leaves them out."""
    files, texts = list(sources), []
    for file in files:
        text, names = _read(file, file.stat().st_mtime_ns)
        texts.append(text)
        for folder in dict.fromkeys([file.parent, sources[0].parent, *include]):
            near = ((folder / name).resolve() for name in names if (folder / name).is_file())
            files += [path for path in near if path not in files]
    return "\n".join(texts)


def _words(text: str, what: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise ValueError(f"{what} cannot be split into words: {error}") from None


def line(argv: str, options: str, args: Mapping[str, Scalar]) -> Line:
    """An argument that `argv` names goes there, and any other is a macro. Raises ValueError."""
    values = {name: str(int(v) if isinstance(v, bool) else v) for name, v in args.items()}
    placed = _PLACE.findall(argv)
    for name in placed:
        if name not in values:
            raise ValueError(f"argv has {{{name}}}; set args.{name}")
    words = _words(argv, "argv")
    if redirection := next((word for word in words if word in ("<", ">", ">>", "|", "2>")), None):
        raise ValueError(f"argv has {redirection}, but no shell runs it; the output is kept anyway")
    return Line(
        tuple(_PLACE.sub(lambda found: values[found[1]], word) for word in words),
        tuple((name, value) for name, value in values.items() if name not in placed),
        tuple(_words(options, "nvcc_options")),
    )


def check(
    sources: Sequence[Path],
    include: Sequence[Path],
    argv: str,
    options: str,
    args: Mapping[str, Scalar],
) -> None:
    """Raises ValueError."""
    for path in sources:
        if not is_program(path):
            raise ValueError(f"sources has {path.name}; a source ends in {', '.join(LANGUAGES)}")
    asked = line(argv, options, args)
    if any(option.startswith("-I") for option in asked.options):
        raise ValueError("nvcc_options has -I; list those folders under include")
    text = program_text(sources, include) if asked.defines else ""
    for name, _ in asked.defines:
        if not re.search(rf"\b{re.escape(name)}\b", text):
            macros = re.findall(r"(?:ifn?def|defined)[\s(]+(\w+)", text)
            raise ValueError(
                f"args.{name} is not in argv as {{{name}}}, nor a macro that {sources[0].name} uses"
                + suggestion(name, macros)
            )
