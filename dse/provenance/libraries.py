"""The installed libraries. Code that uses one depends on its version, not on each of its files."""

import os
import re
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from dse.provenance.notes import digest_of, noted

_CODE = re.compile(r"\.(py|pyd|so(\.\d+)*),")  # in a line of a RECORD


class Library(NamedTuple):
    name: str
    version: str
    folder: str  # the one on Python's path that holds it


def _survey() -> dict[str, list[Library]]:
    from importlib.metadata import distributions

    found: dict[str, list[Library]] = {}
    for distribution in distributions():
        record = (distribution.read_text("RECORD") or "").splitlines()
        files = (line for line in record if _CODE.search(line))
        code = [line for line in files if not line.startswith("..")]
        if not code:
            continue
        version = distribution.version
        if distribution.read_text("direct_url.json"):  # from a folder or a repository, where
            version += f"+{digest_of(sorted(code))[:8]}"  # nobody has to raise the version
        library = Library(distribution.name, version, str(distribution.locate_file("")))
        for top in {line.split("/")[0].split(".")[0] for line in code}:
            found.setdefault(top, []).append(library)
    return found


@cache
def _installed() -> dict[str, list[Library]]:
    stamps = []
    for folder in filter(None, sys.path):
        with suppress(OSError), os.scandir(folder) as entries:
            own = [entry for entry in entries if entry.name.endswith(".dist-info")]
            stamps += [(entry.path, entry.stat().st_ctime_ns) for entry in own]
    found = noted(digest_of("libraries", _CODE.pattern, sorted(stamps)), _survey)
    return {top: [Library(*each) for each in libraries] for top, libraries in found.items()}


def libraries_of(top: str, place: str) -> list[Library]:
    """Those that installed the package `top` at `place`: several, if it is a namespace."""
    return [each for each in _installed().get(top, ()) if place.startswith(f"{each.folder}/{top}")]


def record_of(name: str) -> Path | None:
    """A file that changes when the library is upgraded, to list among those that were read."""
    from importlib.metadata import distribution

    found = (file for file in distribution(name).files or () if file.match("*.dist-info/METADATA"))
    return next((Path(file.locate()) for file in found), None)
