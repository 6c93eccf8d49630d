"""A timed machine's counters as metrics."""

import hashlib
from pathlib import Path

import numpy as np

from dse.models.jit import Records
from dse.models.parameters import Scalar
from dse.models.simt.execution import Execution
from dse.models.simt.instructions import Kind
from dse.models.vortex.bare_metal import OUTPUT_FILE
from dse.models.vortex.parameters import VortexParameters
from dse.models.vortex.stalls import Stall
from dse.models.vortex.timing.assembly import dram_row_bytes
from dse.models.vortex.timing.replay import Timing


def _level(name: str, caches: Records) -> dict[str, Scalar]:
    reads, writes, read_misses, write_misses = (
        int(caches[count].sum()) for count in ("reads", "writes", "read_misses", "write_misses")
    )
    counts: dict[str, Scalar] = {
        "accesses": reads + writes,
        "misses": read_misses + write_misses,
        "miss_rate": (read_misses + write_misses) / max(reads + writes, 1),
        "reads": reads,
        "read_misses": read_misses,
        "read_miss_rate": read_misses / max(reads, 1),
    }
    return {f"{name}_{key}": value for key, value in counts.items()}


def _arithmetic(run: Execution, timing: Timing, mean_lanes: float) -> dict[str, Scalar]:
    """The program's own instructions, each taken to have the mean number of active lanes."""
    issued = np.zeros(len(Kind))
    for table, timed in zip(run.instructions, timing.operations, strict=True):
        np.add.at(issued, table["kind"], timed["issued"][: len(table)])
    single = issued * mean_lanes
    adds, multiplies = [Kind.FLOAT_ADD, Kind.FLOAT_FMA], [Kind.FLOAT_MUL, Kind.FLOAT_FMA]
    special = [Kind.INT_DIV, Kind.FLOAT_DIV, Kind.FLOAT_SQRT]
    counts = {
        "int_multiplies": single[[Kind.INT_MUL]],
        "float_adds": single[adds],
        "float_multiplies": single[multiplies],
        "special_operations": single[special],
    }
    doubles = {"double_adds": 0, "double_multiplies": 0}  # they are library routines
    return {**doubles, **{name: round(count.sum()) for name, count in counts.items()}}


def _output(path: Path) -> dict[str, Scalar]:
    if not path.exists():
        return {}
    data = path.read_bytes()
    return {
        "output_sha256": hashlib.sha256(data).hexdigest(),
        "output_sum": int(np.frombuffer(data, "<u4", len(data) // 4).sum(dtype=np.uint32)),
    }


def slot_cycles(point: VortexParameters, timing: Timing) -> dict[str, int]:
    """Every cycle of every issue slot, as `issue` or under a Stall's name."""
    issued = sum(int(table["issued"].sum()) for table in timing.operations)
    stalls = timing.machine.cores["stalls"].sum(axis=0)
    stalls[Stall.IDLE] += (
        sum(timing.cycles) * point.cores * point.issue_width - issued - stalls.sum()
    )
    return {"issue": issued} | {stall.name.lower(): int(stalls[stall]) for stall in Stall}


def metrics(run: Execution, point: VortexParameters, timing: Timing) -> dict[str, Scalar]:
    machine, cycles, pairs = timing.machine, sum(timing.cycles), point.l1_pairs
    settings, cores = machine.settings[0], machine.cores
    shares = slot_cycles(point, timing)
    issued = shares["issue"]
    lanes, flops = int(cores["thread_instructions"].sum()), sum(x.flops for x in run.launches)
    fetch_misses = int(machine.caches["read_misses"][:pairs].sum())
    return {
        "cycles": cycles,
        "warp_instructions": issued,
        "thread_instructions": lanes,
        "flops": flops,
        "ipc": lanes / cycles,
        "warp_ipc": issued / cycles,
        "flops_per_cycle": flops / cycles,
        "utilisation": flops / cycles / (2 * point.cores * point.threads),
        "issue_utilisation": issued / sum(shares.values()),
        "lane_utilisation": lanes / (issued * point.threads),
        **{f"stall_{name}": count for name, count in shares.items() if name != "issue"},
        "bottleneck": max(shares, key=shares.__getitem__),
        "icache_misses": fetch_misses,
        "icache_miss_rate": fetch_misses / issued,
        **_level("l1", machine.caches[pairs : 2 * pairs]),
        **(_level("l2", machine.caches[-1:]) if point.l2_size else {}),
        "local_accesses": int(cores["local_accesses"].sum()),
        "local_conflicts": int(cores["local_conflicts"].sum()),
        "dram_reads": int(settings["dram_reads"]),
        "dram_writes": int(settings["dram_writes"]),
        "dram_read_latency": float(settings["dram_wait"] / settings["dram_reads"]),
        "launches": len(run.launches),
        **_arithmetic(run, timing, lanes / issued),
        "dram_opened_bytes": int(machine.channels["activates"].sum()) * dram_row_bytes(point),
        **_output(run.folder / OUTPUT_FILE),
    }
