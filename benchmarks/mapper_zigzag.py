"""ResNet-18's traffic, cycles and CPU time, by layer and whole, beside ZigZag's on one machine.

    python benchmarks/mapper_zigzag.py PYTHON

PYTHON is an interpreter that has zigzag-dse 3.10, whose own resnet18.onnx both tools read. The
machine is one processor with one buffer, and every element has 32 bits. ZigZag minimises energy,
nearly all of which is DRAM's here. Its default search, LOMA, is timed on the whole network. Its
annealing, SALSA, then takes each distinct layer, for some minutes in all.
The lesser traffic counts, and the lesser of their cycles.
"""

import json
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import onnx
from onnx import helper

from dse.run.direct import evaluate_points

WARM_UP = Path(__file__).resolve().parents[1] / "config/workloads/mapper/fir_bank.c"
EVERYONE = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
BUFFER = 256 * 1024
# So little bandwidth that the quickest mapping is the one that moves the least.
STARVED = {"processors": 1, "alus": 1152, "local_memory": BUFFER, "bandwidth": "1 MB/s"}
# ZigZag's DRAM port moves 4 bytes a cycle.
TIMED = STARVED | {"frequency": "1 GHz", "bandwidth": "4 GB/s", "overlap_frames": False}
MACHINES = [
    {"processors": count, "alus": alus, "local_memory": kib * 1024}
    for count, alus in ((1, 256), (4, 8), (4, 64), (16, 64))
    for kib in (64, 256, 1024)
]

PEER = """
import json, logging, os, random, sys
from pathlib import Path
import numpy, onnx
from zigzag.api import get_hardware_performance_zigzag
logging.disable()
network, buffer, engine = sys.argv[1:]
random.seed(0), numpy.random.seed(0)
axes = ["D1", "D2", "D3", "D4"]
def memory(bits, energy, width):
    ends = [f"{o}, {e}" for o in ("I1", "I2", "O") for e in ("fh", "tl")] + ["O, fl", "O, th"]
    port = dict(name="rw_port_1", type="read_write", bandwidth_min=32, bandwidth_max=width,
                allocation=ends)
    return dict(size=bits, r_cost=energy, w_cost=energy, area=0, latency=1,
                operands=["I1", "I2", "O"], ports=[port], served_dimensions=axes)
array = dict(unit_energy=0.001, unit_area=1, dimensions=axes, sizes=[8, 8, 3, 3])
memories = dict(local=memory(8 * int(buffer), 0.001, 32 * 1024), dram=memory(2**34, 100, 32))
links = dict(O="O", W="I2", I="I1")
unrolled = dict(D1=["K, 8"], D2=["C, 8"], D3=["FX, 3"], D4=["FY, 3"])
machine = dict(name="one", operational_array=array, memories=memories)
mapping = dict(name="default", spatial_mapping=unrolled, memory_operand_links=links)
Path("machine.yaml").write_text(json.dumps(machine))
Path("mapping.yaml").write_text(json.dumps([mapping]))
model = onnx.load(network, load_external_data=False)
for node in model.graph.node:
    for name in ("weight_size", "act_size", "output_size"):
        node.attribute.append(onnx.helper.make_attribute(name, 32))
started = sum(os.times()[:4])  # annealing runs in child processes
found = get_hardware_performance_zigzag(
    model, "machine.yaml", "mapping.yaml", opt="energy", temporal_mapping_search_engine=engine,
    nb_spatial_mappings_generated=1, loma_show_progress_bar=False)[2]
seconds = sum(os.times()[:4]) - started
def traffic(layer):
    return 4 * sum(sum(levels[-1].data.values()) for levels in layer.memory_word_access.values())
layers = {each.layer.name: [traffic(each), each.latency_total2] for each, _ in found[0][1]}
print(json.dumps([seconds, layers]))
"""
WHERE = "import zigzag, pathlib; print(pathlib.Path(zigzag.__file__).parent)"


def output_of(python: str, folder: Path, *arguments: object) -> str:
    command = [python, "-c", *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=True)
    return done.stdout.splitlines()[-1]


def single_layers(network: Path, folder: Path) -> dict[str, tuple[str, Path]]:
    """By node: what it is, and a file that has it alone. ZigZag ignores biases, so they go."""
    model = onnx.load(network, load_external_data=False)
    values = {
        each.name: each
        for each in (*model.graph.input, *model.graph.value_info, *model.graph.output)
    }
    shapes = {each.name: list(each.dims) for each in model.graph.initializer}
    found = {}
    for node in (each for each in model.graph.node if each.op_type in ("Conv", "Gemm")):
        x, weights = node.input[:2]
        strides = next((each.ints[0] for each in node.attribute if each.name == "strides"), 1)
        side = values[x].type.tensor_type.shape.dim[-1].dim_value
        kind = f"{'x'.join(map(str, shapes[weights]))} on {side}, stride {strides}"
        del node.input[2:]
        # As the first input, the weights count as data: like ZigZag's, they are loaded each time.
        inputs = [
            helper.make_tensor_value_info(weights, onnx.TensorProto.FLOAT, shapes[weights]),
            values[x],
        ]
        graph = helper.make_graph([node], "layer", inputs, [values[node.output[0]]])
        path = folder / f"{kind.replace(' ', '_').replace(',', '')}.onnx"
        if not path.exists():
            onnx.save(helper.make_model(graph, opset_imports=model.opset_import), path)
        found[node.name] = kind, path
    return found


def ours(program: Path, points: list[dict[str, Any]], folder: Path) -> list[dict[str, Any]]:
    return evaluate_points(
        "mapper", [{"program": program} | each for each in points], folder / "store"
    )


def cpu_seconds() -> float:
    return sum(each.ru_utime + each.ru_stime for each in map(resource.getrusage, EVERYONE))


def speed(network: Path, folder: Path) -> float:
    """The mean seconds for a further point."""
    ours(WARM_UP, [{}], folder)
    started, rows = cpu_seconds(), ours(network, MACHINES, folder)
    points = [row["cpu_seconds"] for row in rows]
    print(f"prepared in {cpu_seconds() - started - sum(points):.1f} s (target 60)")
    peak = max(resource.getrusage(who).ru_maxrss for who in EVERYONE)
    print(f"peak memory, with the points: {peak / 2**20:.2f} GB (target 2)")
    mean = statistics.mean(points)
    print(f"a further point: {mean:.2f} s in the mean, at most {max(points):.2f} (target 1)")
    return mean


def main(python: str, folder: Path) -> None:
    network = Path(output_of(python, folder, WHERE)) / "inputs/workload/resnet18.onnx"
    mean, layers = speed(network, folder), single_layers(network, folder)
    seconds, found = json.loads(output_of(python, folder, PEER, network, BUFFER, "loma"))
    traffic = sum(each[0] for each in found.values())
    print(f"ZigZag's default search: {traffic:,} bytes in {seconds:.0f} s,", end=" ")
    print(f"or {seconds / mean:.0f} times as long (target 50)", flush=True)
    searched = {kind: found[name] for name, (kind, _) in layers.items()}

    least, alone, errors = {}, {}, []
    print(f"{'weights, input and stride':34}       bytes      ZigZag  ratio compulsory    cycles")
    for kind, path in dict(layers.values()).items():
        (annealed,) = json.loads(output_of(python, folder, PEER, path, BUFFER, "salsa"))[1].values()
        least[kind], cycles = map(min, searched[kind], annealed)
        row, timed = ours(path, [STARVED, TIMED], folder)
        alone[kind] = row["global_bytes"]
        errors.append(timed["cycles"] / cycles - 1)
        figures = f"{alone[kind]:12,}{least[kind]:12,.0f}{alone[kind] / least[kind]:7.2f}"
        print(f"{kind:34}{figures}{row['compulsory_bytes']:11,}{errors[-1]:+10.0%}", flush=True)
    total = sum(least[kind] for kind, _ in layers.values())
    print(f"cycles differ by {statistics.mean(map(abs, errors)):.0%} in the mean")
    print(f"worst layer: {max(alone[kind] / least[kind] for kind in least):.2f} (target 1.10)")
    print(f"its layers one by one: {sum(alone[kind] for kind, _ in layers.values()) / total:.2f}")
    (whole,) = ours(network, [STARVED], folder)
    print(f"whole network: {whole['global_bytes']:,} against {total:,.0f}, or", end=" ")
    print(f"{whole['global_bytes'] / total:.2f} (target below 1)")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        print("skipped: this needs a Python that has zigzag-dse")
    else:
        with tempfile.TemporaryDirectory() as scratch:
            main(sys.argv[1], Path(scratch))
