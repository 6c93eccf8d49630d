"""What networks cost to map, and how near their bound they come.

    python benchmarks/mapper_networks.py [NETWORK.onnx...] [--verify] [--set NAME=VALUE...]

Each network is mapped on 4 processors of 64 ALUs and 256 KiB. With no network, chains of residual
blocks show how the time grows with the depth.
"""

import argparse
import resource
import tempfile
from pathlib import Path
from typing import Any

from dse.run.direct import evaluate_points

MACHINE = {"processors": 4, "alus": 64, "local_memory": "256 KiB"}
WARM_UP = Path(__file__).resolve().parents[1] / "config/workloads/mapper/fir_bank.c"


def cpu_seconds() -> float:
    everyone = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(each.ru_utime + each.ru_stime for each in everyone)


def chain(blocks: int, folder: Path) -> Path:
    inputs, nodes = ["float[1, 64, 28, 28] x0"], []
    for at in range(blocks):
        inputs += [f"float[64, 64, 3, 3] v{at}", f"float[64, 64, 3, 3] w{at}"]
        nodes += [
            f"a{at} = Conv <pads = [1, 1, 1, 1]> (x{at}, v{at}) b{at} = Relu (a{at})",
            f"c{at} = Conv <pads = [1, 1, 1, 1]> (b{at}, w{at}) x{at + 1} = Add (c{at}, x{at})",
        ]
    path = folder / f"{2 * blocks} layers.onnxtxt"
    head = f'<ir_version: 9, opset_import: ["" : 18]> chain ({", ".join(inputs)}) => (x{blocks})'
    path.write_text("\n".join([head, "{", *nodes, "}"]))
    return path


def report(path: Path, settings: dict[str, Any], store: Path) -> None:
    started = cpu_seconds()
    (row,) = evaluate_points("mapper", [MACHINE | {"program": path.resolve()} | settings], store)
    if row["status"] != "ok":
        print(f"{path.stem:32}{row['status']}: {row['reason']}", flush=True)
        return
    seconds = f"{cpu_seconds() - started - row['cpu_seconds']:9.1f}{row['cpu_seconds']:7.2f}"
    cycles, traffic = (
        row["cycles"] / row["bound_cycles"],
        row["global_bytes"] / row["compulsory_bytes"],
    )
    print(f"{path.stem:32}{row['flops'] / 1e9:7.2f}{seconds}{cycles:8.2f}{traffic:9.2f}", end="  ")
    print(row["verified"], row.get("notes") or "", flush=True)


def main(folder: Path) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="*", type=Path)
    parser.add_argument("--verify", action="store_true")
    parser.add_argument("--set", nargs="*", default=[])
    given = parser.parse_args()
    settings = dict(each.split("=") for each in given.set) | {"verify": given.verify}
    evaluate_points("mapper", [{"program": WARM_UP}], folder)
    print("CPU seconds; cycles over their bound; traffic over the compulsory")
    print(f"{'network':32}  Gflop  prepare  point  cycles  traffic  verified")
    for path in given.networks or [chain(blocks, folder) for blocks in (5, 10, 20, 40)]:
        report(path, settings, folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
