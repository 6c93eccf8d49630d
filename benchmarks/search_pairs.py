"""Design spaces that both a quick and a slow model have evaluated in full."""

import itertools
import re
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.cache_cachegrind import WORDS, valgrind
from benchmarks.search_tables import STORM, Table
from dse.run.direct import evaluate_points

WORKLOADS = Path(__file__).parents[1] / "config/workloads"
Tables = tuple[pd.DataFrame, pd.DataFrame]  # quick and slow, row for row


@dataclass(frozen=True)
class Pair:
    name: str
    parameters: int  # how many leading columns
    objectives: list[str]
    make: Callable[[Path], Tables]

    def tables(self, folder: Path) -> Tables:
        """They are made once, and kept in `folder`."""
        paths = [folder / "pairs" / f"{self.name}-{side}.parquet" for side in ("quick", "slow")]
        if not paths[1].exists():
            paths[1].parent.mkdir(exist_ok=True)
            for table, path in zip(self.make(folder), paths, strict=True):
                table.to_parquet(path)
        return pd.read_parquet(paths[0]), pd.read_parquet(paths[1])


def _matched(quick: pd.DataFrame, slow: pd.DataFrame, count: int) -> Tables:
    names = list(slow.columns[:count])
    shared = slow[names].merge(quick[names])
    return shared.merge(quick), shared.merge(slow)


def _cards(folder: Path) -> Tables:
    a4000 = pd.read_csv(folder / "convolutionshm_a4000.csv.gz")
    a100 = pd.read_csv(folder / "convolution_a100.csv.gz").query("use_shmem == 1")
    names = list(a4000.columns[:7])
    return _matched(a4000[names], a100[names], 6)


def _storm(quick: str, slow: str) -> Callable[[Path], Tables]:
    return lambda folder: _matched(*(Table(f, 3, STORM).read(folder) for f in (quick, slow)), 3)


def _grid(**axes: Sequence[Any]) -> pd.DataFrame:
    return pd.DataFrame(itertools.product(*axes.values()), columns=list(axes))


def _run(model: str, grid: pd.DataFrame, fixed: Mapping[str, Any]) -> pd.DataFrame:
    points = [row | fixed for row in grid.to_dict("records")]
    with tempfile.TemporaryDirectory() as store:
        rows = pd.DataFrame(evaluate_points(model, points, Path(store))).select_dtypes("number")
    rows = rows.drop(columns=[*grid.columns, "cpu_seconds"], errors="ignore")
    return grid.join(rows.loc[:, rows.nunique() > 1])


def _doubling(first: int, count: int) -> list[int]:
    return [first << power for power in range(count)]


def _cores(_: Path) -> Tables:
    grid = _grid(
        l1i_size=_doubling(1024, 3),
        l1_size=_doubling(2048, 5),
        l1_ways=[1, 2, 4, 8],
        l1_prefetch=["none", "tagged", "stride"],
        l2_size=_doubling(32768, 4),
        l2_ways=[2, 8],
    )
    fixed = {"trace": WORKLOADS / "gzip.din.gz", "references": "all"}
    quick = _run("cache", grid, fixed | {"limit": 100_000})
    return quick, _run("cache", grid, fixed | {"core": "overlapping"})


def _cachegrind(_: Path) -> Tables:
    grid = _grid(
        l1i_size=[2048, 8192],
        l1_size=_doubling(2048, 6),
        l1_ways=[1, 2, 8],
        l2_size=_doubling(2**15, 5),
    )
    program, counts = ["sort", "--parallel=1", "words.txt"], []
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch)).joinpath("words.txt").write_text(WORDS)
        (folder / "t").write_text(valgrind(folder, "--tool=lackey", "--trace-mem=yes", *program))
        quick = _run("cache", grid, {"trace": folder / "t", "references": "all", "sample": 0.1})
        for row in grid.itertuples():
            shapes = [f"--I1={row.l1i_size},4,64", f"--D1={row.l1_size},{row.l1_ways},64"]
            shapes.append(f"--LL={row.l2_size},8,64")
            log = valgrind(folder, "--tool=cachegrind", "--cache-sim=yes", *shapes, *program)
            found = (re.findall(rf"{c} +misses: +([\d,]+)", log)[0] for c in ("I1", "D1", "LL"))
            counts.append([int(text.replace(",", "")) for text in found])
    slow = grid.join(pd.DataFrame(counts, columns=["l1i_misses", "l1_misses", "l2_read_misses"]))
    stalls = "10 * (l1i_misses + l1_misses) + 100 * l2_read_misses"
    quick, slow = (
        table.assign(stalls=table.eval(stalls), area_mm2=quick["area_mm2"])
        for table in (quick, slow)
    )
    return quick, slow


def _wht(_: Path) -> Tables:
    grid, fixed = _grid(seed=range(300)), {"plan": "random", "n": 14}
    quick = _run("wht", grid, fixed)
    return quick.rename(columns={"cost": "seconds"}), _run("wht", grid, fixed | {"measure": True})


def _vortex(_: Path) -> Tables:
    grid = _grid(
        cores=[1, 2, 4, 8],
        warps=_doubling(2, 4),
        threads=_doubling(2, 4),
        l1_size=_doubling(2048, 4),
        l1_ways=[1, 4],
    )
    fixed = {"workload": WORKLOADS / "vortex/stencil.py", "args.steps": 1}
    quick, slow = (_run("vortex", grid, fixed | {"args.n": n}) for n in (32, 96))
    return quick, slow


_STORM = ["cost_throughput", "cost_latency"]
GUIDES = [
    Pair("a4000_for_a100", 6, ["time_ms"], _cards),
    Pair("a100_for_a4000", 6, ["time_ms"], lambda folder: _cards(folder)[::-1]),
    Pair("storm_a_for_c", 3, _STORM, _storm("SS-A.csv", "SS-C.csv")),
    Pair("cache_cores_area", 6, ["seconds", "area_mm2"], _cores),
    Pair("cache_cores_energy", 6, ["seconds", "joules"], _cores),
]
# No choice in the design of `confirm` may rest on these.
HELD_OUT = [
    Pair("cache_for_cachegrind", 4, ["stalls", "area_mm2"], _cachegrind),
    Pair("wht_counts_for_times", 1, ["seconds"], _wht),
    Pair("vortex_small_for_large", 5, ["seconds", "area_mm2"], _vortex),
    Pair("storm_e_for_g", 3, _STORM, _storm("SS-E.csv", "SS-G.csv")),
]
