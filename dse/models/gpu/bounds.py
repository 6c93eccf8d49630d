"""How busy each of a GPU's resources was, and so what binds a launch."""

from collections.abc import Mapping

from dse.models.gpu.parameters import GpuParameters
from dse.models.gpu.timing.machine import pipe_use
from dse.models.gpu.timing.records import Pipe
from dse.models.simt.execution import Launch
from dse.models.simt.ptx.operations import SECTOR, Operation

LATENCY, OVERHEAD = "latency", "launch overhead"
_BINDS = 0.6  # a resource that is busy for less of the time leaves the warps waiting, not queuing
_PIPES = {
    Pipe.INTEGER: "integer pipe",
    Pipe.FLOAT: "float pipe",
    Pipe.DOUBLE: "double pipe",
    Pipe.SPECIAL: "special-function pipe",
    Pipe.TENSOR: "tensor cores",
}


def dram_bytes(point: GpuParameters, counts: Mapping[str, int]) -> int:
    return (counts["dram_reads"] + counts["dram_writes"]) * point.dram_width * point.dram_burst


def busy_cycles(
    point: GpuParameters, launch: Launch, counts: Mapping[str, int]
) -> dict[str, float]:
    """The cycles that a launch would take, if each resource were all that held it up."""
    cores = launch.blocks / -(-launch.blocks // point.cores)  # as busy as the busiest
    busy = {"issue": launch.warp_instructions / cores / point.schedulers}
    for operation in Operation:
        pipe, cycles = pipe_use(point, operation)
        if cycles:
            name = _PIPES[pipe] if point.sub_cores or pipe == Pipe.SPECIAL else "arithmetic pipes"
            units = cores * (point.schedulers if point.sub_cores else 1)
            busy[name] = busy.get(name, 0) + launch.issues[operation] * cycles / units
    slices = point.dram_channels * point.l2_slices_per_channel
    return busy | {
        "L1 and shared memory": (counts["memory_pipe_cycles"] + counts["fill_cycles"]) / cores,
        "L2": counts["l2_accesses"] * SECTOR / point.l2_width / slices,
        "DRAM": dram_bytes(point, counts) / point.dram_bandwidth * point.clock,
    }


def bottleneck(
    point: GpuParameters, launch: Launch, cycles: int, counts: Mapping[str, int]
) -> tuple[str, float]:
    """What binds a launch, and the share of its time for which the busiest resource works."""
    busy, overhead = busy_cycles(point, launch, counts), point.launch_overhead * point.clock
    name = max(busy, key=busy.__getitem__)
    if 2 * overhead > cycles:
        return OVERHEAD, busy[name] / cycles
    return name if busy[name] >= _BINDS * (cycles - overhead) else LATENCY, busy[name] / cycles
