"""Block prefetching: the published experiment, and the adaptive prefetcher against its rivals.

    python benchmarks/gpu_prefetching.py published --rodinia F --ispass F --samples F --authors F
    python benchmarks/gpu_prefetching.py parts
    python benchmarks/gpu_prefetching.py rivals [--machine a100] [--rodinia F --polybench F]

`published` goes from the authors' conditions to ours, one change at a time, on the programs that
they name. `parts` builds the adaptive prefetcher up from theirs, and then takes each part out.
`rivals` runs the 14 example workloads or, given the suites, the programs that were set aside before
it was designed. The folders are checkouts of Rodinia 3.1, gpgpu-sim/ispass2009-benchmarks,
NVIDIA/cuda-samples, lashgar/ctatracker and PolyBench/GPU.
"""

import argparse
import itertools
import os
import re
import tempfile
from pathlib import Path

import gpu_programs
import numpy as np
import pandas as pd

from dse.run.direct import evaluate_points
from dse.run.environment import job_environment

HERE = Path(__file__).resolve().parent
# The programs that the authors name: Rodinia's by their arguments, and the rest by their kernels.
NAMED_WHOLE = {
    "backprop": "8192",
    "bfs": "{graph:16384}",
    "b+tree": "file {keys:20000} command {queries:400}",
    "hotspot": "256 2 2 {heat:65536} {power:65536} output.out",
    "nn": "{storms:42764} -r 5 -lat 30 -lng 90",
}
NAMED_KERNELS = {
    "srad": ("rodinia", "cuda/srad/srad_v2/srad_kernel.cu"),
    "lps": ("ispass", "LPS/laplace3d_kernel.cu"),
    "neural": ("ispass", "NN/NN_kernel.cu"),
    "walsh": ("samples", "Samples/*/fastWalshTransform/fastWalshTransform.cu"),
    "histogram": ("samples", "Samples/*/histogram/histogram64.cu"),
    "matrix_add": ("authors", "kernelanalyzer/kernel_mma.cu"),
    "sobel": ("authors", "kernelanalyzer/kernel_eds.cu"),
}
# These had a part in the adaptive prefetcher's design, as did the examples and the named programs.
GUIDES = ("2dconv", "atax", "gemm", "syrk")
# The others had none. Sizes are small enough to simulate whole in about a second.
UNSEEN_RODINIA = {
    "dwt2d": "192.bmp -d 192x192 -f -5 -l 3",
    "gaussian": "-s 64",
    "hotspot3D": "128 8 2 {power:131072} {heat:131072} output.out",
    "kmeans": "-o -i {points:4096}",
    "lavamd": "-boxes1d 2",
    "lud": "-s 192",
    "nw": "256 10",
    "particlefilter": "-x 128 -y 128 -z 3 -np 1024",
    "pathfinder": "20000 20 5",
    "srad_v1": "1 0.5 256 256",
    "streamcluster": "3 6 16 1024 1024 100 none output.txt 1",
}
POLYBENCH_SIZES = {  # corr and covar take too long at their least size
    **dict.fromkeys(("2mm", "3mm", "gemm", "syrk", "syr2k", "lu"), 96),
    **dict.fromkeys(("bicg", "mvt", "gesummv", "gemver", "fdtd-2d", "jacobi2d"), 256),
    "atax": 512,
    "2dconv": 512,
    "3dconv": 64,
    "adi": 256,
    "jacobi1d": 65536,
    "gramschm": 64,
}

THEIRS = {
    "machine": "gtx480-sim3",
    "prefetch": "R",
    "prefetch_short_requests": True,
    "prefetch_path": "dram",
    "prefetch_absorbs_stores": True,
    "prefetch_scope": "block",
    "prefetch_rows": "all",
    "launch_constants": True,
}
TO_OURS = {
    "their code and machine": THEIRS,
    "stores reach memory": {"prefetch_absorbs_stores": False},
    "requests move whole lines": {"prefetch_short_requests": False},
    "requests go through L2": {"prefetch_path": "l2"},
    "loads hit on what the core holds": {"prefetch_scope": "core"},
    "only loads have rows": {"prefetch_rows": "loads"},
    "arguments are unpredictable": {"launch_constants": False},
    "GPGPU-Sim 4's machine": {"machine": "gtx480"},
    "a buffer of 16 KiB": {"prefetch_buffer_size": 16384},
}
TO_ADAPTIVE = {
    "R with 16 KiB": {"prefetch": "R", "prefetch_buffer_size": 16384},
    "arguments and loops": {"launch_constants": True, "bounded_induction": True},
    "tiles": {"prefetch_tiles": True, "prefetch_buffer_hash": True, "prefetch_buffer_ways": 8},
    "clipping": {"prefetch_clip": True},
    "merging": {"prefetch_merge": True},
    "sectors": {"prefetch_sectors": True},
    "release by warp": {"prefetch_release": "warp"},
    "pacing": {"prefetch_pacing": True, "prefetch_path": "crossbar", "prefetch_in_flight": 24},
    "blocks ahead": {"prefetch_ahead": 2},
    "throttling": {"prefetch": "adaptive"},
}
PARTS = ("tiles", "clip", "merge", "sectors", "pacing", "ahead", "throttle")


def climbing(steps):
    return dict(zip(steps, itertools.accumulate(steps.values(), dict.__or__), strict=True))


def rivals(machine):
    l1 = {"gtx480": {"l1_size": 32768}, "a100": {"l1_size": 208 << 10}}[machine]
    designs = {
        "adaptive": {"prefetch": "adaptive"},
        "16 KiB more L1": l1,
        **({"16 KiB more L1, as ways": l1 | {"l1_ways": 8}} if machine == "gtx480" else {}),
        "R with 16 KiB": {"prefetch": "R", "prefetch_buffer_size": 16384, "prefetch_rows": "fit"},
        **{
            f"{kind}, degree {degree}": {"prefetch": kind, "prefetch_degree": degree}
            for kind in ("next_line", "stride")
            for degree in (1, 2)
        },
        "perfect memory": {"perfect_memory": True},
    }
    return {name: design | {"machine": machine} for name, design in designs.items()}


def rodinia(folder, arguments, scratch):
    for name, point, _ in gpu_programs.rodinia(folder / "cuda", False, scratch):
        if name in arguments:
            argv = re.sub(
                r"\{(\w+):(\d+)\}", lambda found: gpu_programs.made(found, scratch), arguments[name]
            )
            yield name, point | {"argv": argv}


def named(options, scratch):
    if options.rodinia:
        yield from rodinia(options.rodinia, NAMED_WHOLE, scratch)
    for name, (suite, pattern) in NAMED_KERNELS.items():
        if folder := getattr(options, suite):
            given = {"args.program": name, "args.source": str(next(folder.glob(pattern)))}
            yield name, {"workload": str(HERE / "prefetching" / "named.py"), **given}


def public(options, scratch):
    if options.rodinia and not options.guides:
        yield from rodinia(options.rodinia, UNSEEN_RODINIA, scratch)
    if options.polybench:
        for name, point, _ in gpu_programs.polybench(options.polybench / "CUDA", True):
            if name in POLYBENCH_SIZES and (name in GUIDES) == options.guides:
                sizes = [
                    f"-D{n}={POLYBENCH_SIZES[name]}" for n in gpu_programs.POLYBENCH_SIZES.split()
                ]
                yield name, point | {"nvcc_options": " ".join([*sizes, "-DTSTEPS=1", "-DTMAX=2"])}


def examples():
    for path in sorted((HERE.parent / "config" / "workloads" / "gpu").glob("*.py")):
        yield path.stem, {"workload": str(path)}


def measure(programs, designs, store):
    """Speed-up and energy over the same preset with no prefetcher, by design and program."""
    speedups, energies = {}, {}
    for name, program in programs:
        machines = list(dict.fromkeys(each.get("machine", "gtx480") for each in designs.values()))
        points = [*({"machine": machine} for machine in machines), *designs.values()]
        rows = evaluate_points("gpu", [program | point for point in points], store)
        if failed := [row["reason"] for row in rows if row["status"] != "ok"]:
            print(f"  {name} is left out: {failed[0]}", flush=True)
            continue
        plain = [rows[machines.index(each.get("machine", "gtx480"))] for each in designs.values()]
        pairs = list(zip(plain, rows[len(machines) :], strict=True))
        speedups[name] = [old["cycles"] / new["cycles"] for old, new in pairs]
        energies[name] = [new["joules"] / old["joules"] for old, new in pairs]
        print(f"  {name}: {' '.join(f'{each - 1:+.1%}' for each in speedups[name])}", flush=True)
    return pd.DataFrame(speedups, list(designs)), pd.DataFrame(energies, list(designs))


def report(speedups, energies):
    print(f"{speedups.shape[1]} programs: geometric mean, arithmetic mean, worst, best; energy")
    for design, row in speedups.iterrows():
        mean, energy = (np.exp(np.log(each).mean()) - 1 for each in (row, energies.loc[design]))
        ends = f"{row.min() - 1:+.1%} ({row.idxmin()}), {row.max() - 1:+.1%} ({row.idxmax()})"
        print(f"{design}: {mean:+.1%}, {row.mean() - 1:+.1%}, {ends}; {energy:+.1%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiment", nargs="?", choices=["published", "parts", "rivals"])
    for suite in ("rodinia", "ispass", "samples", "authors", "polybench"):
        parser.add_argument(f"--{suite}", type=lambda text: Path(text).resolve())
    parser.add_argument("--machine", default="gtx480", choices=["gtx480", "a100"])
    parser.add_argument("--guides", action="store_true", help="PolyBench's four that were seen")
    parser.add_argument("--only", nargs="*", help="these programs")
    parser.add_argument("--designs", default="", help="those whose names match this pattern")
    parser.add_argument("--store", type=Path, help="keeps the executed programs for another run")
    options = parser.parse_args()
    os.environ.update(job_environment())
    with tempfile.TemporaryDirectory() as name:
        scratch = (options.store or Path(name)).resolve()
        scratch.mkdir(exist_ok=True)
        programs, designs = examples(), rivals(options.machine)
        if options.experiment == "published":
            programs, designs = named(options, scratch), climbing(TO_OURS)
            designs |= {
                f"theirs, as the {mode}-Machine": THEIRS | {"prefetch": mode} for mode in "IS"
            }
            designs |= {
                "theirs, with only whole lines": THEIRS | {"prefetch_short_requests": False},
                "theirs, with rows that fit": THEIRS | {"prefetch_rows": "fit"},
                "ours, with hits in any core": {"prefetch": "R", "prefetch_scope": "any"},
                "adaptive, on their machine": {"machine": "gtx480-sim3", "prefetch": "adaptive"},
                "adaptive": {"prefetch": "adaptive"},
            }
        elif options.experiment == "parts":
            designs = climbing(TO_ADAPTIVE)
            for part in PARTS:
                off = 0 if part == "ahead" else False
                designs[f"without {part}"] = {"prefetch": "adaptive", f"prefetch_{part}": off}
        elif options.rodinia or options.polybench:
            programs = public(options, scratch)
        designs = {name: each for name, each in designs.items() if re.search(options.designs, name)}
        chosen = [each for each in programs if each[0] in (options.only or each[:1])]
        if chosen:
            report(*measure(chosen, designs, scratch / "store"))
        else:
            print("skipped: give the folders of the suites")


if __name__ == "__main__":
    main()
