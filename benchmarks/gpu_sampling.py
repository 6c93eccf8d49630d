"""The error of `sample: auto` against the same launches timed whole.

python benchmarks/gpu_sampling.py [NAME...]
"""

import os
import sys
import tempfile
from pathlib import Path

import pandas as pd

from dse.run.direct import evaluate_points
from dse.run.environment import job_environment

ROOT = Path(__file__).parent.parent
WORKLOADS = ROOT / "config/workloads"
# Each is as large as a whole run can bear. The irregular ones' work depends on their data.
REGULAR = {
    "sgemm/sgemm": {"n": 512, "side": 8, "tile": 4},
    "gpu/matmul": {"n": 512},
    "gpu/hotspot": {"tiles": 80, "steps": 1},
    "gpu/nearest": {"n": 1 << 23},
    "gpu/blackscholes": {"n": 1 << 21},
    "gpu/reduction": {"n": 1 << 22},
    "gpu/laplace": {"n": 512, "depth": 32},
    "gpu/srad": {"n": 1280},
    "gpu/kmeans": {"n": 1 << 20},
}
IRREGULAR = {
    "gpu/spmv": {"n": 1 << 19},
    "gpu/spmv scattered": {"n": 1 << 19, "band": 1 << 18},
    "gpu/bfs": {"n": 1 << 18},
    "gpu/histogram": {"n": 1 << 22, "blocks": 1024},
}
MACHINES = ["a100", "rtx-a4000"]
COMPARED = ["cycles", "dram_bytes"]


def compare(name: str, arguments: dict[str, int]) -> list[dict[str, object]]:
    point = {"workload": f"{WORKLOADS / name.split()[0]}.py", "compute_capability": 8.0}
    point |= {f"args.{key}": value for key, value in arguments.items()}
    points = [point | {"machine": m, "sample": s} for m in MACHINES for s in ("off", "auto")]
    with tempfile.TemporaryDirectory() as store:
        rows = evaluate_points("gpu", points, Path(store))
    if reasons := {row["reason"] for row in rows if row["status"] != "ok"}:
        raise RuntimeError(reasons)
    return [
        {"workload": name, "machine": machine, "irregular": name in IRREGULAR}
        | {"bound by": whole["bottleneck"], "traced": sampled["sampled"]}
        | {metric: sampled[metric] / whole[metric] - 1 for metric in COMPARED}
        | {"times as quick": whole["cpu_seconds"] / sampled["cpu_seconds"]}
        for machine, whole, sampled in zip(MACHINES, rows[::2], rows[1::2], strict=True)
    ]


def main() -> None:
    os.environ.update(job_environment())
    cases = {n: a for n, a in (REGULAR | IRREGULAR).items() if n in (sys.argv[1:] or [n])}
    table = pd.DataFrame([row for case in cases.items() for row in compare(*case)])
    print(table.round(2).to_string(index=False))
    for irregular, errors in table.groupby("irregular")["cycles"]:
        kind, sizes = "irregular" if irregular else "regular", errors.abs()
        print(f"{kind}: mean error in cycles {sizes.mean():.1%}, at worst {sizes.max():.0%}")
    traffic = table.loc[table["bound by"] == "DRAM", "dram_bytes"].abs()
    print(f"DRAM's traffic, where it binds: mean error {traffic.mean():.1%}")


if __name__ == "__main__":
    main()
