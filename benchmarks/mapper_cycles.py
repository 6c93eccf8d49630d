"""The mapper's cycles beside SCALE-Sim's, layer by layer, on like machines.

    python benchmarks/mapper_cycles.py PYTHON

PYTHON is an interpreter that has scalesim 3.0, and NumPy 1. It simulates an output-stationary
systolic array cycle by cycle, with three buffers that each have a port to DRAM. Our machine has two
ALUs for each cell, one memory as large as the three, one such port, and its defaults otherwise:
nothing is fitted. Elements have 8 bits, and layers have no padding, since SCALE-Sim has none. Both
times run from the first read of DRAM to the last write.
"""

import json
import math
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from dse.run.direct import evaluate_points


class Layer(NamedTuple):
    side: int
    taps: int
    channels: int
    filters: int
    stride: int = 1


class Machine(NamedTuple):
    side: int
    buffer_kib: int  # of each of the three
    port: int  # bytes a cycle, for each of the three


# Parts of real layers, since SCALE-Sim takes a second for some thousand cycles.
LAYERS = {
    "ResNet-18, 3x3 on 7x7, 32 filters": Layer(9, 3, 512, 32),
    "ResNet-50, 1x1 on 14x14, 32 filters": Layer(14, 1, 1024, 32),
    "SqueezeNet, 3x3 on 27x27, 32 filters": Layer(29, 3, 32, 32),
    "SqueezeNet's first, on 55x55": Layer(111, 3, 3, 64, 2),
    "MobileNetV2, 1x1 on 14x14": Layer(14, 1, 64, 384),
    "BERT, 16 tokens, 384 outputs": Layer(4, 1, 768, 384),
}
MACHINES = [Machine(8, 64, 32), Machine(16, 64, 32), Machine(32, 64, 32), Machine(16, 16, 2)]

PEER = """
import configparser, json, sys
from pathlib import Path
from scalesim.scale_config import scale_config
from scalesim.single_layer_sim import single_layer_sim
from scalesim.topology_utils import topologies
from scalesim.layout_utils import layouts
(side, kib, port), (length, taps, channels, filters, stride) = json.loads(sys.argv[1])
text = configparser.ConfigParser()
text.read_dict(dict(
    general=dict(run_name="one"),
    run_presets=dict(InterfaceBandwidth="USER", UseRamulatorTrace=False),
    architecture_presets=dict(
        ArrayHeight=side, ArrayWidth=side, IfmapSramSzkB=kib, FilterSramSzkB=kib,
        OfmapSramSzkB=kib, IfmapOffset=0, FilterOffset=10**7, OfmapOffset=2 * 10**7,
        Dataflow="os", Bandwidth=port, ReadRequestBuffer=32, WriteRequestBuffer=32),
    layout={f"{kind}{key}": value for kind in ("Ifmap", "Filter") for key, value in dict(
        CustomLayout=False, SRAMBankBandwidth=port, SRAMBankNum=1, SRAMBankPort=2).items()},
    sparsity=dict(SparsitySupport=False)))
with open("one.cfg", "w") as file:
    text.write(file)
row = f"one,{length},{length},{taps},{taps},{channels},{filters},{stride},"
Path("one.csv").write_text(f"names\\n{row}\\n")
config, topology, layer = scale_config(), topologies(), single_layer_sim()
config.read_conf_file("one.cfg")
topology.load_arrays("one.csv")
layer.set_params(0, config, topology, layouts(), verbose=False)
layer.run()
layer.calc_report_data()
moved = layer.ifmap_dram_reads + layer.filter_dram_reads + layer.ofmap_dram_writes
print(json.dumps([int(layer.overall_cycles), int(moved)]))
"""


def network(layer: Layer, folder: Path) -> Path:
    side, taps, channels, filters, stride = layer
    inputs = (
        f"float[1, {channels}, {side}, {side}] x, float[{filters}, {channels}, {taps}, {taps}] w"
    )
    path = folder / f"{'_'.join(map(str, layer))}.onnxtxt"
    path.write_text(
        f'<ir_version: 9, opset_import: ["" : 18]> layer ({inputs}) => (y)'
        f" {{ y = Conv <strides = [{stride}, {stride}]> (x, w) }}"
    )
    return path


def theirs(python: str, machine: Machine, layer: Layer, folder: Path) -> list[int]:
    command = [python, "-c", PEER, json.dumps([machine, layer])]
    done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def like(machine: Machine) -> dict[str, object]:
    return {
        "processors": 1,
        "alus": 2 * machine.side**2,
        "local_memory": 3 * 1024 * machine.buffer_kib,
        "frequency": 1e9,
        "bandwidth": machine.port * 1e9,
        "element_bits": 8,
        "overlap_frames": False,
        "keep_on_chip": False,
    }


def array_efficiency(machine: Machine, layer: Layer) -> float:
    """From its shape alone: edges leave cells idle, and each pass must fill and drain the array."""
    places = ((layer.side - layer.taps) // layer.stride + 1) ** 2
    terms = layer.taps**2 * layer.channels
    passes = math.ceil(places / machine.side) * math.ceil(layer.filters / machine.side)
    cycles = passes * (terms + 2 * machine.side - 2)
    return places * layer.filters * terms / (cycles * machine.side**2)


def main(python: str, folder: Path) -> None:
    print("Our cycles, theirs, and the error; the error with `efficiency`; their traffic over ours")
    for machine in MACHINES:
        side, kib, port = machine
        print(f"{side}x{side} cells, {kib} KiB buffers, {port} B/cycle")
        errors = []
        for name, layer in LAYERS.items():
            point = like(machine) | {"program": network(layer, folder)}
            points = [point, point | {"efficiency": array_efficiency(machine, layer)}]
            rows = evaluate_points("mapper", points, folder)
            cycles, moved = theirs(python, machine, layer, folder)
            errors.append([row["cycles"] / cycles - 1 for row in rows])
            print(f"  {name:38}{rows[0]['cycles']:9,}{cycles:9,}", end="")
            print(
                *(f"{each:+6.0%}" for each in errors[-1]), f"{moved / rows[0]['global_bytes']:6.1f}"
            )
        means = (statistics.mean(map(abs, column)) for column in zip(*errors, strict=True))
        print(f"  {'mean':56}", *(f"{each:6.0%}" for each in means), flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        print("skipped: this needs a Python that has scalesim")
    else:
        with tempfile.TemporaryDirectory() as scratch:
            main(sys.argv[1], Path(scratch))
