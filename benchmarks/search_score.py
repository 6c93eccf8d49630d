"""The score that the search benchmarks share: how many designs a search tries until it arrives.

Where one design is best, it arrives within 1% of that. Otherwise it arrives at 99% of the true
front's hypervolume, in logarithms, up to a point beyond that front's worst corner by 10% of its
range. The sampler knows neither the front nor that point.
"""

import json
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.search_peers import PEERS
from dse.analysis.derived import meets
from dse.analysis.front import pareto_front
from dse.search.domain import Domain
from dse.search.hypervolume import Region, hypervolume_curve
from dse.search.margins import margins
from dse.search.trials import Trials
from dse.search.verdicts import Verdicts
from dse.study.load import load_study

CAP = 600
SAMPLERS = ["surrogate", "tpe", "nsga2", "random"]
HEADER = f"{'':34}{'sampler':12}{'median':>7}  {'CPU':>7}  each seed"


class Replay:
    """Searches of a table, as a study of the `table` model with the default settings.

    All objectives are minimised, and a row with NaN in one has no result.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        parameters: Sequence[str],
        objectives: Sequence[str],
        constraints: Sequence[str] = (),
        cap: int = CAP,
    ) -> None:
        self.table, self.cap = table, min(cap, len(table))
        ranks = table[list(parameters)].rank(method="dense").to_numpy(int) - 1
        self._ranks = ranks[:, ranks.any(axis=0)]
        text = {
            "model": "table",
            "set": {"file": "table.parquet", "parameters": list(parameters)},
            "objectives": dict.fromkeys(objectives, "min"),
            "constraints": list(constraints),
            "search": {},
        }
        with tempfile.TemporaryDirectory() as folder:
            table.to_parquet(Path(folder, "table.parquet"), index=False)
            Path(folder, "study.yaml").write_text(json.dumps(text))
            self.study = load_study(Path(folder, "study.yaml"))
        assert self.study.space.size == len(table), "a design is a row of the table"
        question, table = self.study.question, table.assign(status="ok")
        values = table[list(objectives)].to_numpy(float)
        acceptable = np.isfinite(values).all(axis=1) & meets(question.constraints, table)
        self._verdicts = values, acceptable, margins(table, question)
        self._costs = np.where(acceptable[:, None], np.log(values), np.nan)
        self._front = self._costs[acceptable][pareto_front(self._costs[acceptable])]

    def arrival(self, rows: Sequence[int] | np.ndarray) -> int | None:
        """How many of these rows it takes."""
        front, costs = self._front, self._costs[np.asarray(rows, int)]
        if len(front) == 1:
            arrived = (costs <= front + np.log(1.01)).all(axis=1)
        else:
            reference = front.max(axis=0) + 0.1 * np.ptp(front, axis=0)
            whole = hypervolume_curve(front, reference)[-1]
            arrived = hypervolume_curve(costs, reference) >= 0.99 * whole
        return int(arrived.argmax()) + 1 if arrived.any() else None

    def fewest(self) -> int | None:
        """What it takes one who knows every result, and picks the greatest gain each time."""
        front, rows = self._front, []
        if len(front) == 1:
            return 1
        region = Region.between(front.min(axis=0), front.max(axis=0) + 0.1 * np.ptp(front, axis=0))
        while not self.arrival(rows):
            best = max(front, key=region.gain)
            rows.append(int((self._costs == best).all(axis=1).argmax()))
            region = region.without(best, most=len(front) ** 2)
        return len(rows)

    def verdicts(self, rows: np.ndarray) -> Verdicts:
        return Verdicts(*(whole[rows] for whole in self._verdicts))

    def score(self, sampler: str, seed: int, batch: int = 8) -> int | None:
        """A search that has not arrived by `cap` designs scores that. Random goes on."""
        if sampler == "random":
            return self.arrival(np.random.default_rng(seed).permutation(len(self._costs)))
        if sampler in PEERS:
            tried = PEERS[sampler](
                self._ranks, self._costs, seed, self.cap, lambda rows: bool(self.arrival(rows))
            )
            return self.arrival(tried) or self.cap
        return min(self.arrival(self.tried(sampler, seed, batch)) or self.cap, self.cap)

    def tried(self, sampler: str, seed: int, batch: int, stops: bool = True) -> np.ndarray:
        """The rows that one of our samplers tries, up to `cap`, or until it arrives."""
        search = self.study.search.model_copy(
            update={"sampler": sampler, "seed": seed, "batch": batch}
        )
        trials, rows = Trials(Domain(replace(self.study, search=search))), np.empty(0, int)
        while len(rows) < self.cap and not (stops and self.arrival(rows)):
            designs = trials.ask(batch)
            trials.tell(designs, self.verdicts(new := designs[:, 0].astype(int)))
            rows = np.concatenate([rows, new])
        return rows[: self.cap]

    def median(
        self, name: str, sampler: str, seeds: int, batch: int = 8, kept: Path | None = None
    ) -> float:
        """Also prints a line under HEADER. Scores in the folder `kept` are not worked out again."""
        start, scores = time.process_time(), []
        for seed in range(seeds):
            note = kept and kept / f"{name}-{sampler}-{self.cap}-{seed}"
            is_kept = note is not None and note.exists()
            scores.append(int(note.read_text()) if is_kept else self.score(sampler, seed, batch))
            if note:
                note.write_text(str(scores[-1]))
        each, median = (time.process_time() - start) / seeds, float(np.median(scores))
        print(f"{name:34}{sampler:12}{median:7.1f}  {each:5.1f} s ", *sorted(scores), flush=True)
        return median
