"""The GPU model's error and speed against times measured on real cards.

    python benchmarks/gpu_silicon.py FOLDER [--half built] [--tables NAME...] [--rows FILE.csv]

FOLDER holds tables of AutoTuningAssociation/benchmark_hub as NAME.csv.gz, with a column for each
tuning parameter, `time_ms` and `status`. Their kernels are in FOLDER/kernels. Of each table, 100
rows that ran are drawn at random. The first half was in view while the model was built.
"""

import argparse
import multiprocessing
import os
import resource
import shutil
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd

from dse.run.direct import evaluate_points
from dse.run.environment import job_environment

HOSTS = Path(__file__).parent / "silicon"
TABLES = {  # the card, the host file and the kernel
    "convolution_a100": ("a100", "convolution.py", "convolution.cu"),
    "convolutionshm_a4000": ("rtx-a4000", "convolution.py", "convolutionshm.cu"),
    "gemm_rtx2080ti": ("rtx-2080ti", "gemm.py", "gemm.cl"),
    "dedispersion_a100": ("a100", "dedispersion.py", "dedispersion.cu"),
}
# This table's short runs were measured before the idle card had raised its clock, as
# docs/models/gpu-accuracy.md shows. It is compared both ways.
BASE_CLOCKS = {"convolution_a100": "765 MHz"}
ROWS, FAILED_ROWS, SEED = 100, 10, 0
HALVES = {"built": slice(ROWS // 2), "unseen": slice(ROWS // 2, ROWS)}
MEASURED = ["time_ms", "median_ms", "cv_pct", "status"]
KEPT = ["status", "reason", "seconds", "cpu_seconds", "registers", "spill_bytes", "bottleneck"]


def cpu_seconds() -> float:
    kinds = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN
    return sum(usage.ru_utime + usage.ru_stime for usage in map(resource.getrusage, kinds))


def point(folder: Path, table: str, row: dict[str, Any], scratch: Path) -> dict[str, Any]:
    machine, host, kernel = TABLES[table]
    source = folder / "kernels" / kernel
    if row.get("loop_unroll_factor_channel") == 0:  # Kernel Tuner then leaves the pragma out
        shutil.copy(source.with_suffix(".h"), scratch)
        text = source.read_text().replace("#pragma unroll loop_unroll_factor_channel", "")
        (source := scratch / kernel).write_text(text)
    given = {f"args.{name}": value for name, value in row.items() if name not in MEASURED}
    return {"workload": str(HOSTS / host), "args.source": str(source), "machine": machine} | given


def run_row(folder: Path, table: str, row: dict[str, Any]) -> dict[str, Any]:
    """In a process of its own, with nothing prepared."""
    with tempfile.TemporaryDirectory() as name:
        sampled = point(folder, table, row, Path(name)) | {"sample": "auto"}
        began = cpu_seconds()
        (ours,) = evaluate_points("gpu", [sampled], Path(name) / "store")
        used = {"all_seconds": cpu_seconds() - began}
        if table in BASE_CLOCKS:
            slower = sampled | {"clock": BASE_CLOCKS[table]}
            used["base_seconds"] = evaluate_points("gpu", [slower], Path(name) / "store")[0].get(
                "seconds"
            )
    used["gigabytes"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return row | {f"our_{name}": ours.get(name) for name in KEPT} | used


def report(table: str, rows: pd.DataFrame) -> None:
    ran, failed = rows[rows["status"] == "ok"], rows[rows["status"] != "ok"]
    timed = ran[ran["our_status"] == "ok"]
    ratio = 1e3 * timed["our_seconds"] / timed["time_ms"]
    top = timed.nsmallest(10, "our_seconds")["time_ms"].min() / ran["time_ms"].min()
    print(f"{table}: {len(timed)} of {len(ran)} rows that ran have a time")
    print(f"  time: mean error {(ratio - 1).abs().mean():.1%} (target 20%)", end=", ")
    print(
        f"median {ratio.median() - 1:+.0%}, from {ratio.min() - 1:+.0%} to {ratio.max() - 1:+.0%}"
    )
    print(
        f"  rank correlation {timed['our_seconds'].corr(timed['time_ms'], 'spearman'):.2f} (0.90)"
    )
    if table in BASE_CLOCKS:
        error = (1e3 * timed["base_seconds"] / timed["time_ms"] - 1).abs().mean()
        print(f"  at the card's base clock of {BASE_CLOCKS[table]}: mean error {error:.1%}")
    print(f"  best of our top ten over the best of these rows: {top:.2f} (1.15)")
    for label, column, target in (
        ("a new variant, CPU s", "all_seconds", 10),
        ("its memory, GB", "gigabytes", 2),
        ("a further point, CPU s", "our_cpu_seconds", 1),
    ):
        print(
            f"  {label}: median {timed[column].median():.2f}, most {timed[column].max():.2f}",
            end="",
        )
        print(f" ({target})")
    refused = (failed["our_status"] == "infeasible").sum()
    print(f"  infeasible: {refused} of {len(failed)} rows that the card could not run")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--half", choices=HALVES, default="unseen")
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES)
    parser.add_argument("--rows", type=Path, help="also write each row's results here")
    given, results = parser.parse_args(), []
    if not given.folder:
        print("skipped: name the folder of measured tables")
        return
    os.environ.update(job_environment())
    from dse.models.gpu.model import Gpu

    Gpu().warm_up()
    for table in given.tables:
        rows = pd.read_csv(given.folder / f"{table}.csv.gz")
        ran, failed = rows[rows["status"] == "ok"], rows[rows["status"] != "ok"]
        ran = ran.sample(ROWS, random_state=SEED)[HALVES[given.half]]
        failed = failed.sample(frac=1, random_state=SEED)[int(given.half == "unseen") :: 2][
            :FAILED_ROWS
        ]
        jobs = [
            (given.folder.resolve(), table, row)
            for row in pd.concat([ran, failed]).to_dict("records")
        ]
        with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
            results.append(pd.DataFrame(pool.starmap(run_row, jobs, 1)).assign(table=table))
        report(table, results[-1])
        if given.rows:
            pd.concat(results).to_csv(given.rows, index=False)


if __name__ == "__main__":
    main()
