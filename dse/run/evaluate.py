"""Evaluating a shard, and storing its results as they come."""

import time
from collections.abc import Callable
from typing import Self

import numpy as np
import pyarrow as pa

from dse.run.calls import STORED, Result
from dse.run.shards import Shard
from dse.run.worker import Worker
from dse.store.results import Results, Row
from dse.store.versions import Version
from dse.study.space import Space

_BATCH = 16_384
_FLUSH_SECONDS = 4.0  # the most that a kill can lose
_FLUSH_ROWS = 65_536


class Recorder:
    """Writes results to the store, and failures to a place that lasts only for this run.

    If the job `will_retry`, points that seem to want more memory are left for that attempt.
    `vet` sees each result once it is recorded, and may raise to end the job.
    """

    def __init__(
        self,
        results: Results,
        failures: Results,
        version: Version,
        will_retry: bool = False,
        vet: Callable[[Result], None] = lambda _: None,
    ) -> None:
        self._vet = vet
        self.results = results
        self.failures = failures
        self.version = version
        self.count = 0
        self.deferred = 0
        self._will_retry = will_retry
        self._rows: list[Row] = []
        self._oldest = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is not None:  # a job that is stopped keeps its results, but not what the stop broke
            self._rows = [row for row in self._rows if row.status in STORED]
        self.flush()

    def add(self, key: str, result: Result) -> None:
        if self._will_retry and result.wants_memory:
            self.deferred += 1
            return
        if not self._rows:
            self._oldest = time.monotonic()
        status, reason, seconds, metrics, identity = result
        revision, code = self.version.revision, self.version.code
        self._rows.append(Row(key, revision, identity, status, reason, seconds, metrics, code))
        self.count += 1
        self._vet(result)

    def flush_if_due(self) -> None:
        if len(self._rows) >= _FLUSH_ROWS or time.monotonic() - self._oldest >= _FLUSH_SECONDS:
            self.flush()

    def flush(self) -> None:
        if kept := [row for row in self._rows if row.status in STORED]:
            self.results.add(kept)
        if lost := [row for row in self._rows if row.status not in STORED]:
            self.failures.add(lost)
        self._rows = []


def evaluate_shard(
    shard: Shard, space: Space, worker: Worker, recorder: Recorder, tick: Callable[[], None]
) -> None:
    """Points that have a result by now, from an earlier try or another project, are skipped."""

    def supervise() -> None:
        tick()
        recorder.flush_if_due()

    worker.tick = supervise
    every_key = pa.concat_arrays([pa.array([], pa.string()), *(piece.keys for piece in shard)])
    done = recorder.results.holds(every_key) | recorder.failures.holds(every_key)
    recorder.count += int(done.sum())
    for piece in shard:
        rows = np.flatnonzero(~done[: len(piece.keys)])
        done = done[len(piece.keys) :]
        for start in range(0, len(rows), _BATCH):
            chosen = rows[start : start + _BATCH]
            keys = piece.keys.take(chosen).to_pylist()
            batch = list(space.values(piece.points.take(chosen)))
            for results in worker.evaluate(batch, keys, piece.artefact):
                for index, result in results:
                    recorder.add(keys[index], result)
    recorder.flush()
