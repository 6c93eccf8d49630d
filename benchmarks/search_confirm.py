"""How many slow runs `confirm` needs, beside the two things that one would do without it.

    python benchmarks/search_confirm.py FOLDER [--guides]

FOLDER has the tables that docs/confirm.md names. Pairs of our own models are swept once, which
takes some minutes and needs Valgrind, and are kept in FOLDER/pairs. The score is search_score.py's.
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import gmean

from benchmarks.search_pairs import GUIDES, HELD_OUT, Pair
from benchmarks.search_score import Replay
from dse.analysis.front import pareto_front
from dse.search.chooser import Known
from dse.search.confirming import Confirming, Estimates
from dse.search.verdicts import Verdicts

CAP, BATCH = 300, 4


class Contest:
    def __init__(self, pair: Pair, quick: pd.DataFrame, slow: pd.DataFrame) -> None:
        names, self._objectives = list(slow.columns[: pair.parameters]), pair.objectives
        self.slow = Replay(slow[[*names, *pair.objectives]], names, pair.objectives, cap=CAP)
        self.quick = quick.drop(columns=names)

    def _estimates(self, quick: pd.DataFrame, rows: np.ndarray) -> Estimates:
        values = quick[self._objectives].to_numpy(float)[rows]
        verdicts = Verdicts(values, np.isfinite(values).all(axis=1))
        return Estimates(rows[:, None].astype(float), verdicts, quick.iloc[rows])

    def confirm(self, quick: pd.DataFrame, seed: int, seen: np.ndarray | None = None) -> int:
        """After a sweep of the quick model, or after a search that has `seen` these rows."""
        slow, study = self.slow, self.slow.study
        study = replace(study, search=study.search.model_copy(update={"seed": seed}))
        chooser = Confirming(
            study,
            self._estimates(quick, np.arange(len(quick)) if seen is None else seen),
            None if seen is None else lambda new: self._estimates(quick, new[:, 0].astype(int)),
        )
        designs = scouts = np.empty((0, 1))
        while not (count := slow.arrival(rows := designs[:, 0].astype(int))) and len(rows) < CAP:
            new = chooser.choose(Known(designs, slow.verdicts(rows), 0, designs[:0], scouts), BATCH)
            if not len(new.designs):
                break
            designs, scouts = np.vstack([designs, new.designs]), np.vstack([scouts, new.scouts])
        return min(count or slow.cap, slow.cap)

    def in_order(self) -> int:
        """The quick front from end to end, then the front of the rest, and so on."""
        costs = self.quick[self._objectives].fillna(np.inf).to_numpy()
        left, order = np.arange(len(costs)), []
        while len(order) < CAP and len(left) and len(front := pareto_front(costs[left])):
            order += left[front].tolist()
            left = np.delete(left, front)
        return min(self.slow.arrival(order) or self.slow.cap, self.slow.cap)

    def shuffled(self, seed: int) -> pd.DataFrame:
        """Its results, dealt out afresh among the designs that have any."""
        rows = np.flatnonzero(self.quick[self._objectives].notna().all(axis=1))
        order = np.arange(len(self.quick))
        order[rows] = np.random.default_rng(seed).permutation(rows)
        return self.quick.iloc[order]

    def reversed(self) -> pd.DataFrame:
        """The best value of each objective goes to the worst design, and so on."""
        quick = self.quick[self._objectives].copy()
        for name, column in quick.items():
            ranked = column.dropna().sort_values(kind="stable")
            quick.loc[ranked.index, name] = ranked.to_numpy()[::-1]
        return quick

    def after_search(self, seed: int, budget: int = 100) -> int:
        table = self.slow.table.assign(**{name: self.quick[name] for name in self._objectives})
        names = [name for name in table if name not in self._objectives]
        seen = Replay(table, names, self._objectives, cap=budget).tried("surrogate", seed, 8, False)
        return self.confirm(self.quick, seed, seen)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path, default=Path())
    parser.add_argument("--guides", action="store_true", help="the pairs that guided the design")
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    if not (options.folder / "SS-E.csv").is_file():
        print("Skipped: give the folder that has the tables of docs/confirm.md.")
        return

    def median(score: Callable[[int], int | None]) -> float:
        return float(np.median([score(seed) for seed in range(options.seeds)]))

    rows = {}
    for pair in GUIDES if options.guides else HELD_OUT:
        own = Contest(pair, *pair.tables(options.folder))
        rows[pair.name] = {
            "designs": len(own.quick),
            "fewest": own.slow.fewest(),
            "confirm": median(lambda seed, own=own: own.confirm(own.quick, seed)),
            "searched": median(own.after_search),
            "slow alone": median(lambda seed, own=own: own.slow.score("surrogate", seed, BATCH)),
            "in order": own.in_order(),
            "shuffled": median(lambda seed, own=own: own.confirm(own.shuffled(seed), seed)),
            "reversed": median(lambda seed, own=own: own.confirm(own.reversed(), seed)),
        }
    print((table := pd.DataFrame(rows).T).to_string(float_format="{:.0f}".format))
    print("\nIn the geometric mean:")
    for more, fewer, target in [
        ("slow alone", "confirm", "at least 3"),
        ("slow alone", "searched", "at least 3"),
        ("in order", "confirm", "over 1"),
        ("shuffled", "slow alone", "at most 1.5"),
        ("reversed", "slow alone", "at most 1.5"),
    ]:
        print(f"  {more} / {fewer}: {gmean(table[more] / table[fewer]):.2f} (target: {target})")


if __name__ == "__main__":
    main()
