"""Whole programs of Rodinia 3.1 and PolyBench/GPU, unmodified, on the gpu model.

    python benchmarks/gpu_programs.py --rodinia FOLDER --polybench FOLDER
    python benchmarks/gpu_programs.py --rodinia FOLDER --polybench FOLDER --v100 CYCLES.csv

Without --v100 each program is executed whole at a small size, and must pass its own check if it has
one. With it, each runs sampled at its usual size on the v100 preset, beside the cycles of table
VIII of the Accel-Sim paper (columns app, hw_cycles, accelsim_ptx_err_pct, accelsim_sass_err_pct);
that table used PolyBench/GPU 1.0. Inputs that Rodinia ships apart are made up, in the same shape,
but for those of dwt2d, myocyte and srad_v1, which those programs look for in its data/ folder.
"""

import argparse
import os
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from dse.models.detail import File
from dse.run.direct import evaluate_here, evaluate_points
from dse.run.environment import job_environment

AMBIGUOUS = ("bfs", "dwt2d", "hotspot", "lud")  # the paper does not say which of several inputs
POLYBENCH_SIZES = "N NI NJ NK NL NM NX NY M"
WHOLE_BLOCKS = ("corr", "covar", "gemver")  # their grids round down, to blocks of 256
POLYBENCH_PASSES = r"(?i)(Non-Matching CPU-GPU Outputs.*|Number of misses): 0\b"


@dataclass(frozen=True)
class Program:
    """In the arguments, {NAME:N} is a file that `make_NAME` makes at that size."""

    sources: str  # the first has the kernels or main
    small: str
    usual: str | None = None  # as in the Accel-Sim paper
    passes: str = ""  # what it prints if its own check passes
    include: str = ""


RODINIA = {
    "b+tree": Program(
        "b+tree/main.c b+tree/kernel/kernel_gpu_cuda_wrapper*.cu b+tree/util/*/*.c*",
        "file {keys:5000} command {queries:100}",
        "file {keys:1000000} command {queries:10000}",
    ),
    "backprop": Program("backprop/backprop_cuda.cu backprop/*.c", "1024", "65536"),
    "bfs": Program("bfs/bfs.cu", "{graph:4096}", "{graph:1000000}"),
    "dwt2d": Program(
        "dwt2d/main.cu dwt2d/dwt.cu dwt2d/components.cu dwt2d/dwt_cuda/*.cu",
        "192.bmp -d 192x192 -f -5 -l 3",
        "192.bmp -d 192x192 -f -5 -l 3",
    ),
    "gaussian": Program("gaussian/gaussian.cu", "-s 32"),
    "hotspot": Program(
        "hotspot/hotspot.cu",
        "64 2 2 {heat:4096} {power:4096} output.out",
        "512 2 2 {heat:262144} {power:262144} output.out",
    ),
    "hotspot3D": Program(
        "hotspot3D/3D.cu",
        "64 8 4 {power:32768} {heat:32768} output.out",
        None,
        r"Accuracy: \S+e-0[4-9]",
    ),
    "kmeans": Program(
        "kmeans/kmeans_cuda.cu kmeans/cluster.c kmeans/getopt.c kmeans/kmeans.c"
        " kmeans/kmeans_clustering.c kmeans/rmse.c",
        "-o -i {points:1024}",
    ),
    "lavamd": Program(
        "lavaMD/main.c lavaMD/kernel/*wrapper.cu lavaMD/util/*/*.c*", "-boxes1d 2", "-boxes1d 10"
    ),
    "lud": Program(
        "lud/cuda/lud.cu lud/cuda/lud_kernel.cu lud/common/common.c",
        "-s 64 -v",
        "-s 256 -v",
        r"(?s)Verify<+(?!.*dismatch)",
        include="lud/common",
    ),
    # The table cannot be of its usual run, whose 1,300 or more launches take longer just to start.
    "myocyte": Program("myocyte/main.cu", "2 1 0"),
    "nn": Program(
        "nn/nn_cuda.cu", "{storms:4000} -r 5 -lat 30 -lng 90", "{storms:42764} -r 5 -lat 30 -lng 90"
    ),
    "nw": Program("nw/needle.cu", "128 10", "2048 10"),
    "particlefilter": Program(
        "particlefilter/ex_particle_CUDA_naive_seq.cu", "-x 128 -y 128 -z 3 -np 256"
    ),
    "pathfinder": Program("pathfinder/pathfinder.cu", "1000 20 5"),
    "srad_v1": Program("srad/srad_v1/main.cu", "2 0.5 64 64", "100 0.5 502 458"),
    "srad_v2": Program("srad/srad_v2/srad.cu", "128 128 0 31 0 31 0.5 2"),
    "streamcluster": Program(
        "streamcluster/streamcluster_cuda.cu streamcluster/streamcluster_cuda_cpu.cpp",
        "3 6 16 512 512 100 none output.txt 1",
    ),
}


def numbers(path, *arrays):
    path.write_text("\n".join(str(x) for array in arrays for x in np.ravel(array).tolist()) + "\n")


def make_keys(path, n, rng):
    numbers(path, n, np.arange(n))


def make_queries(path, n, rng):
    path.write_text(f"j {n * 6 // 10} {n * 3 // 10}\nk {n}\n")


def make_graph(path, n, rng):
    """As Rodinia's generator: each node adds two to four edges, which run both ways."""
    one = np.repeat(np.arange(n), rng.integers(2, 5, n))
    other = rng.integers(0, n, len(one))
    start, end = np.concatenate([[one, other], [other, one]], axis=1)
    degrees, end = np.bincount(start, minlength=n), end[np.argsort(start)]
    nodes = np.stack([degrees.cumsum() - degrees, degrees], 1)
    numbers(path, n, nodes, 0, len(end), np.stack([end, np.ones_like(end)], 1))


def make_heat(path, n, rng):
    numbers(path, rng.uniform(320, 345, n).round(3))


def make_power(path, n, rng):
    numbers(path, rng.uniform(1e-4, 1e-3, n).round(6))


def make_points(path, n, rng):
    rows = rng.normal(size=(n, 34)) + 5 * rng.integers(0, 5, (n, 1))
    np.savetxt(path, np.column_stack([np.arange(n), rows]), "%.3f")


def make_storms(path, n, rng):
    places = zip(rng.uniform(7, 70, n), rng.uniform(0, 358, n), strict=True)
    lines = (f"1992  3 22  0  7 ALBERTO    {x:4.1f} {y:5.1f}   79  899\n" for x, y in places)
    path.with_suffix(".db").write_text("".join(lines))
    path.write_text(f"{path.with_suffix('.db')}\n")


def made(found, scratch):
    path = scratch / f"{found[1]}{found[2]}.txt"
    globals()[f"make_{found[1]}"](path, int(found[2]), np.random.default_rng(0))
    return str(path)


def rodinia(folder, usual, scratch):
    for name, program in RODINIA.items():
        argv = program.usual if usual else program.small
        first, *rest = (p for each in program.sources.split() for p in sorted(folder.glob(each)))
        if argv is not None:
            point = {
                "workload": str(first),
                "sources": list(map(str, rest)),
                "include": [str(folder / each) for each in program.include.split()],
                "argv": re.sub(r"\{(\w+):(\d+)\}", lambda found: made(found, scratch), argv),
            }
            yield name, point, program.passes


def polybench(folder, usual):
    """Its later versions let the sizes be set."""
    for path in sorted(folder.glob("*/*.cu")):
        name = path.parent.name.lower()
        sizes = [f"-D{n}={256 if name in WHOLE_BLOCKS else 64}" for n in POLYBENCH_SIZES.split()]
        options = "" if usual else " ".join([*sizes, "-DTSTEPS=4", "-DTMAX=4"])
        yield name, {"workload": str(path), "nvcc_options": options}, POLYBENCH_PASSES


def check(programs, store):
    ran = passed = 0
    for name, point, passes in programs:
        evaluation = evaluate_here("gpu", [point | {"machine": "v100"}], store)
        (row,) = evaluation.rows()
        verdict = row["reason"].partition("\n")[0]
        if row["status"] == "ok":
            details = evaluation.detail(0)
            files = (each for each in details if isinstance(each, File))
            output = "".join(each.text for each in files if each.name == "console.txt")
            good = bool(passes and re.search(passes, output))
            verdict = "passes its check" if good else "FAILS its check" if passes else "runs"
            ran, passed = ran + 1, passed + good
        print(f"  {name}: {verdict}", flush=True)
    checked = sum(bool(passes) for *_, passes in programs)
    print(f"{ran} of {len(programs)} run; {passed} of the {checked} with a check pass it")


def compare(programs, table, store):
    errors = {}
    for name, point, _ in programs:
        if name in table.index:
            (row,) = evaluate_points("gpu", [point | {"machine": "v100", "sample": "auto"}], store)
            if row["status"] != "ok":
                print(f"  {name}: {row['reason']}", flush=True)
                continue
            errors[name] = 100 * (row["cycles"] / table.loc[name, "hw_cycles"] - 1)
            print(f"  {name}: {row['cycles']:,} cycles, {errors[name]:+.0f}%", flush=True)
    columns = ["error", "accelsim_ptx_err_pct", "accelsim_sass_err_pct"]
    every = table.assign(error=pd.Series(errors))[columns].dropna().abs()
    for which, rows in (("", every), (" of known input", every[~every.index.isin(AMBIGUOUS)])):
        ours, ptx, sass = rows.mean()
        print(f"{len(rows)} programs{which}: mean error {ours:.0f}%", end=", ")
        print(f"median {rows['error'].median():.0f}%; Accel-Sim {ptx:.0f}% from PTX", end=", ")
        print(f"{sass:.0f}% from traces taken on the card")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rodinia", type=Path, help="the folder that holds cuda/")
    parser.add_argument("--polybench", type=Path, help="the folder that holds CUDA/")
    parser.add_argument("--v100", type=Path)
    parser.add_argument("--only", nargs="*")
    options = parser.parse_args()
    os.environ.update(job_environment())
    with tempfile.TemporaryDirectory() as name:
        scratch, usual, programs = Path(name), options.v100 is not None, []
        if options.rodinia:
            programs += rodinia(options.rodinia.resolve() / "cuda", usual, scratch)
        if options.polybench:
            programs += polybench(options.polybench.resolve() / "CUDA", usual)
        programs = [each for each in programs if each[0] in (options.only or each[:1])]
        if not programs:
            print("skipped: give the folder of Rodinia, or of PolyBench/GPU")
        elif usual:
            compare(programs, pd.read_csv(options.v100, index_col="app"), scratch / "store")
        else:
            check(programs, scratch / "store")


if __name__ == "__main__":
    main()
