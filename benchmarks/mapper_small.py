"""Memories of a few words: what a point costs, and how far a sample is from the whole mapping.

    python benchmarks/mapper_small.py FOLDER

FOLDER has PolyBench/C 4.2.1. Each of the later kernels is mapped by a sample, and then in full.
"""

import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from dse.models.mapper import outcome, prepared
from dse.models.mapper.parameters import MapperParameters

TIMED = [("ludcmp", "MEDIUM", 24), ("ludcmp", "LARGE", 24)]
COMPARED = [
    ("cholesky", "MEDIUM", 128),
    ("trmm", "MEDIUM", 96),
    ("covariance", "MEDIUM", 96),
    ("doitgen", "MEDIUM", 128),
    ("fdtd-2d", "MEDIUM", 256),
    ("heat-3d", "SMALL", 128),
    ("floyd-warshall", "SMALL", 64),
    ("3mm", "MEDIUM", 192),
]


def mapped(folder: Path, case: tuple[str, str, int], *in_full: int) -> list[dict[str, Any]]:
    name, size, words = case
    point = MapperParameters(
        program=next(folder.rglob(f"{name}.c")),
        include=[folder / "utilities"],
        defines={f"{size}_DATASET": True},
        local_memory=4 * words,
    )
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        prepared.prepare(point, Path(scratch))
        for most in in_full:
            started = time.process_time()
            found = outcome.evaluate(prepared.analyses_in(Path(scratch)), point, None, most)
            rows.append({**outcome.metrics_of(found, point), "cpu": time.process_time() - started})
    return rows


def main(folder: Path) -> None:
    mapped(folder, ("gemm", "MINI", 24), 0)  # loads the compiled loops
    for case in TIMED:
        (row,) = mapped(folder, case, 0)
        print(*case, f"words: {row['kernels']:,} kernels in {row['cpu']:.2f} s", flush=True)
    for case in COMPARED:
        sample, whole = mapped(folder, case, 0, 10**6)
        errors = (
            f"{name} {sample[name] / whole[name] - 1:+.1%}" for name in ("cycles", "global_bytes")
        )
        shares = f"{sample['simulated_share']:.0%} and {whole['simulated_share']:.0%}"
        print(*case, f"words, {shares} of {whole['kernels']:,} kernels:", *errors, flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        print("skipped: this needs the folder of PolyBench/C 4.2.1")
    else:
        main(Path(sys.argv[1]).resolve())
