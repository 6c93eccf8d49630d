"""What a search keeps in its folder: each round's designs, and their results."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dse.atomic import temporary_beside, write_text
from dse.search.verdicts import Verdicts


@dataclass(frozen=True)
class Round:
    designs: np.ndarray
    verdicts: Verdicts | None = None  # None until all have their results
    is_last: bool = False  # the space has no more designs
    scouts: np.ndarray | None = None  # designs that the quick model ran, to choose these


class Progress:
    """The rounds of one search. Round 0 is the warm start, which may be empty.

    A file counts only if all those before it do, and they are removed from the last backwards, so
    a kill at any moment leaves the start of an unbroken run.
    """

    def __init__(
        self, folder: Path, search: str, basis: str | None, widths: tuple[int, int]
    ) -> None:
        self._folder, self._search, self._basis, self._widths = folder, search, basis, widths

    def _path(self, number: int) -> Path:
        return self._folder / f"round-{number:06}.json"

    def _read(self, number: int) -> Round | None:
        try:
            saved = json.loads(self._path(number).read_text(encoding="utf-8"))
            if saved["search"] != self._search or self._basis not in (None, saved.get("basis", "")):
                return None
            designs, scouts = (
                np.array(rows, dtype=float).reshape(-1, self._widths[0])
                for rows in (saved["designs"], saved.get("scouts", []))
            )
            if "objectives" not in saved:
                return Round(designs, None, saved["is_last"], scouts)
            verdicts = Verdicts(
                np.array(saved["objectives"], dtype=float).reshape(len(designs), self._widths[1]),
                np.array(saved["acceptable"], dtype=bool).reshape(len(designs)),
                np.array(saved["margins"], dtype=float),
            )
            return Round(designs, verdicts, saved["is_last"], scouts)
        except (OSError, ValueError, KeyError, TypeError):
            return None  # absent or damaged: the round is proposed again

    def rounds(self, first: int = 0) -> list[Round]:
        found: list[Round] = []
        while (saved := self._read(first + len(found))) is not None:
            found.append(saved)
        return found

    def _text(self, done: Round) -> str:
        saved = {"search": self._search, "basis": self._basis, "is_last": done.is_last}
        arrays = {"designs": done.designs, "scouts": done.scouts}
        arrays |= vars(done.verdicts) if done.verdicts is not None else {}
        return json.dumps(saved | {n: a.tolist() for n, a in arrays.items() if a is not None})

    def save(self, number: int, done: Round) -> None:
        write_text(self._path(number), self._text(done))

    def offer(self, number: int, new: Round) -> None:
        """Save it, unless another job has saved that round first. A link needs no lock on NFS."""
        temporary = temporary_beside(self._path(number))
        try:
            temporary.write_text(self._text(new), encoding="utf-8")
            os.link(temporary, self._path(number))
        except FileExistsError:
            pass
        finally:
            temporary.unlink(missing_ok=True)

    def forget(self, first: int) -> None:
        """Remove round `first` and all after it."""
        for path in sorted(self._folder.glob("round-*.json"), reverse=True):
            if path >= self._path(first):
                path.unlink(missing_ok=True)
