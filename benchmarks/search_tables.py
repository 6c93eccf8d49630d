"""How many designs each sampler needs, on design spaces that others have measured in full.

    python benchmarks/search_tables.py FOLDER [--guides] [--samplers surrogate gp ...]

FOLDER has the tables that docs/search.md names. The peers take half an hour, so their scores are
kept in FOLDER/scores. See search_peers.py for what GPSampler and HyperMapper need.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import gmean

from benchmarks.search_peers import INSTALLED, PEERS
from benchmarks.search_score import CAP, HEADER, SAMPLERS, Replay

HELD_OUT_CAP = 200  # GPSampler's cost grows with the cube of its trials


@dataclass(frozen=True)
class Table:
    file: str
    parameters: int  # how many leading columns
    objectives: dict[str, str]
    valid: str | None = None  # a row has no result unless this column is true

    def read(self, folder: Path) -> pd.DataFrame:
        """The parameters, then each objective as a cost."""
        table = pd.read_csv(folder / self.file)
        powers = [1 if way == "min" else -1 for way in self.objectives.values()]
        results = table[list(self.objectives)].astype(float) ** powers
        if self.valid:
            results = results.where(table[self.valid])
        both = table.iloc[:, : self.parameters].join(results.add_prefix("cost_"))
        return both.rename(columns=lambda name: name.replace("$", "").replace("<", ""))

    def replay(self, folder: Path, cap: int) -> Replay:
        table = self.read(folder)
        names = list(table.columns)
        return Replay(table, names[: self.parameters], names[self.parameters :], cap=cap)


SPECTOR = {"run_results_timing": "min", "logic_util": "min"}
STORM = {"<$throughput": "max", "<$latency": "min"}
GUIDES = [
    Table("spector_mm.csv", 9, SPECTOR),
    Table("spector_mergesort.csv", 7, SPECTOR),
    Table("hypermapper_blackscholes.csv.gz", 4, {"Cycles": "min", "ALMs": "min"}, "Valid"),
    Table("kerneltuner_convolution_a100.csv", 10, {"time": "min"}),
]
# No choice in a sampler's design may rest on these.
HELD_OUT = [
    Table("SS-B.csv", 3, {"<$a": "min", "<$b": "max"}),
    Table("SS-H.csv", 4, {"<$energy": "min", "<$inv_runtime": "max"}),
    Table("SS-I.csv", 5, STORM),
    Table("SS-J.csv", 6, STORM),
    Table("SS-K.csv", 6, STORM),
    Table("gemm_rtx2080ti.csv.gz", 15, {"time_ms": "min"}),
]


def _medians(table: Table, options: argparse.Namespace) -> dict[str, float]:
    replay = table.replay(options.folder, CAP if options.guides else HELD_OUT_CAP)
    (kept := options.folder / "scores").mkdir(exist_ok=True)
    medians = {}
    for sampler in options.samplers:
        seeds = options.peer_seeds if sampler in PEERS else options.seeds
        is_ours = sampler == "surrogate"
        medians[sampler] = replay.median(table.file, sampler, seeds, kept=None if is_ours else kept)
        if is_ours:
            medians["one at a time"] = replay.median("  one at a time", sampler, seeds, batch=1)
    return medians


def main() -> None:
    installed = [*SAMPLERS, *(name for name in PEERS if INSTALLED[name])]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path, default=Path())
    parser.add_argument("--guides", action="store_true", help="the tables that guided the design")
    parser.add_argument("--samplers", nargs="+", choices=[*SAMPLERS, *PEERS], default=installed)
    parser.add_argument("--seeds", type=int, help="by default 5, or 10 with --guides")
    parser.add_argument("--peer-seeds", type=int, default=3, help="for GPSampler and HyperMapper")
    options = parser.parse_args()
    options.seeds = options.seeds or (10 if options.guides else 5)
    tables = GUIDES if options.guides else HELD_OUT
    if absent := [table.file for table in tables if not (options.folder / table.file).is_file()]:
        print(f"Skipped: give the folder that has {', '.join(absent)}.")
        return

    print(HEADER)
    medians = pd.DataFrame([_medians(table, options) for table in tables])
    ours = medians.filter(["surrogate", "one at a time"])
    peers = medians.drop(columns=ours.columns)
    if ours.empty or peers.empty:
        return
    peers["the best on each table"] = np.min(peers, axis=1)
    print("\nA peer's designs over the surrogate's, in the geometric mean (target: 2):")
    print(f"{'':26}{'batch 8':>8}{'batch 1':>8}")
    for name, peer in peers.items():
        print(f"  {name:24}", *(f"{gmean(peer / own):7.2f}" for _, own in ours.items()))


if __name__ == "__main__":
    main()
