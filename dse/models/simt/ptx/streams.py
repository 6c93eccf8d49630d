"""Keeps the warps' steps and transactions in files, and maps them back for the timing model."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dse.models.jit import Records, kernel
from dse.models.simt.execution import Launch, Summary, load_summary
from dse.models.simt.instructions import GLOBAL_BASE
from dse.models.simt.ptx.formats import START, STEP, TRANSACTION
from dse.models.simt.ptx.operations import LINE

_STEPS, _TRANSACTIONS, _TABLES = "steps.bin", "transactions.bin", "streams.npz"


@dataclass(frozen=True)
class Piece:
    """The trace of some whole blocks, warp after warp."""

    steps: NDArray[np.void]
    transactions: NDArray[np.void]
    ends: NDArray[np.void]  # START records: where each warp's are over


@dataclass(frozen=True)
class Program:
    """A workload as the timing model reads it."""

    summary: Summary
    steps: NDArray[np.void]
    transactions: NDArray[np.void]
    starts: NDArray[np.void]
    sites: NDArray[np.void]  # by a step's `code`
    expected: NDArray[np.float64]  # see Sample
    data_lines: int  # from the first buffer to the end of the last

    @property
    def launches(self) -> Sequence[Launch]:
        return self.summary.launches


@kernel
def _copy_runs(source: Records, starts: Records, ends: Records, result: Records) -> None:
    position = np.uint64(0)
    for run in range(len(starts)):
        for index in range(starts[run], ends[run]):
            result[position] = source[np.uint64(index)]
            position += np.uint64(1)


def by_warp(
    steps: NDArray[np.void], transactions: NDArray[np.void], segments: NDArray[np.void]
) -> Piece:
    """A block's warps take turns, so their records lie in segments."""
    order = np.argsort(segments["warp"], kind="stable")
    is_last = np.diff(segments["warp"][order], append=-1) != 0
    ends, gathered = np.zeros(np.count_nonzero(is_last), START), []
    for name, records in (("step", steps), ("transaction", transactions)):
        last, words = segments[name], records.itemsize // 4
        first = np.append(0, last)[:-1][order]
        totals = np.cumsum(last[order] - first)
        ends[name], result = totals[is_last], np.empty(totals[-1:].sum(), records.dtype)
        runs = first * words, last[order] * words
        _copy_runs(records.view(np.uint32), *runs, result.view(np.uint32))
        gathered.append(result)
    return Piece(gathered[0], gathered[1], ends)


class Writer:
    def __init__(self, folder: Path) -> None:
        self.folder, self.warps = folder, 0
        self._streams: dict[bytes, int] = {}
        self._starts = [np.zeros(0, START)]
        self._expected = [np.zeros(0)]
        for name, record in ((_STEPS, STEP), (_TRANSACTIONS, TRANSACTION)):
            (folder / name).write_bytes(bytes(record.itemsize))  # an empty file cannot be mapped

    def add(self, piece: Piece) -> None:
        starts = np.zeros(len(piece.ends), START)
        with (self.folder / _TRANSACTIONS).open("ab") as file:
            written = file.tell() // TRANSACTION.itemsize
            starts["transaction"] = written + np.append(0, piece.ends["transaction"][:-1])
            file.write(piece.transactions.view(np.uint8).data)
        data, first, positions = piece.steps.view(np.uint8).data, 0, []
        with (self.folder / _STEPS).open("ab") as file:
            for last in (piece.ends["step"] * STEP.itemsize).tolist():
                digest = hashlib.sha256(data[first:last]).digest()[:16]
                if digest not in self._streams:
                    self._streams[digest] = file.tell() // STEP.itemsize
                    file.write(data[first:last])
                positions.append(self._streams[digest])
                first = last
        starts["step"] = positions
        self._starts.append(starts)
        self.warps += len(starts)

    def add_expected(self, counts: NDArray[np.float64]) -> int:
        """Gives where they begin."""
        self._expected.append(counts)
        return sum(map(len, self._expected[:-1]))

    def finish(self, summary: Summary, sites: NDArray[np.void]) -> None:
        summary.save(self.folder)
        starts, expected = np.concatenate(self._starts), np.concatenate(self._expected)
        np.savez(self.folder / _TABLES, starts=starts, sites=sites, expected=expected)


@lru_cache(maxsize=2)
def load(folder: Path) -> Program:
    summary = load_summary(folder)
    end = max((buffer.address + buffer.size for buffer in summary.buffers), default=GLOBAL_BASE)
    with np.load(folder / _TABLES) as tables:
        return Program(
            summary=summary,
            steps=np.asarray(np.memmap(folder / _STEPS, STEP, "r")),
            transactions=np.asarray(np.memmap(folder / _TRANSACTIONS, TRANSACTION, "r")),
            data_lines=-(-(end - GLOBAL_BASE) // LINE),
            **tables,
        )
