"""The columns of the GPU model's results."""

from dse.models.cost.parameters import ARITHMETIC_METRICS, COST_METRICS, DIGITS
from dse.models.gpu.analyser.classes import IndexClass
from dse.models.parameters import Metric

STALLS = {
    "memory_stall_cycles": "a warp waited for data or for the memory pipe",
    "prefetch_stall_cycles": "all its blocks waited for their prefetches",
    "fetch_stall_cycles": "a warp waited for code",
    "pipeline_stall_cycles": "its warps waited for arithmetic, shared memory or a barrier",
}


def _count(help: str, unit: str | None = None) -> Metric:
    return Metric(help, unit, int)


# What only the prices need.
USES = {
    **ARITHMETIC_METRICS,
    "shared_accesses": _count("passes through the banks of shared memory"),
    "constant_accesses": _count("loads of arguments and constant memory, after coalescing"),
    "tensor_operations": _count("each 1,024 multiply-adds of 16-bit floats, or their like"),
    "flits": _count("that cross the interconnect, either way"),
    "prefetch_hits": _count("loads found in the prefetch buffer"),
    "prefetch_fills": _count("lines put in it"),
    "prefetch_probes": _count("looks at the tags of the buffer and L1, before a line is asked for"),
    "prefetch_buffer_bytes": _count("a core's buffer; if unlimited, what its blocks need", "B"),
}
_OF_A_RUN = {
    "bottleneck": Metric("what binds the launches that take most of the time", kind=str),
    "flops": _count("floating-point operations; a fused multiply-add is two"),
    "dram_bytes": _count("read and written", "B"),
    "registers": _count("of a thread of the longest launch"),
    "spill_bytes": _count("of that kernel's stores and loads of spills, as ptxas counts them", "B"),
    "compiled_by": Metric("which compiler, and whether ptxas counted the registers", kind=str),
    "sampled": Metric("the share of the warp instructions that was traced; 1 without sampling"),
    "outputs_whole": Metric("whether every launch was executed whole", kind=bool),
}
NEWER = frozenset({*USES, *_OF_A_RUN, "lateness"})
METRICS = {
    "cycles": _count(
        "of all launches with their overhead, but not of copies or the host", "cycles"
    ),
    "seconds": Metric("those cycles at the cores' clock", "s", digits=DIGITS),
    "speedup": Metric("over the same GPU with no prefetcher and its real memory"),
    "ceiling_speedup": Metric("that of zero-latency memory; given where a point prefetches"),
    "launches": _count("of kernels"),
    **_OF_A_RUN,
    "warp_instructions": _count("PTX's, or the machine's where it is `assembled`"),
    "thread_instructions": _count("the same, for each active thread"),
    "ipc": Metric("thread instructions in a cycle"),
    "occupancy": Metric("the share of a core's threads that the longest launch can fill"),
    "occupancy_limit": Metric("what limits that launch's blocks on a core", kind=str),
    "stall_cycles": _count("in which a core with a block issued nothing, over all cores", "cycles"),
    **{name: _count(f"those in which {cause}", "cycles") for name, cause in STALLS.items()},
    "l1_accesses": _count("coalesced loads and stores that reach L1"),
    "l1_misses": _count("of those; one that joins a miss under way is not counted"),
    "l2_accesses": _count("32-byte sectors, with code, arguments and prefetches"),
    "l2_misses": _count("of those"),
    "dram_reads": _count("bursts"),
    "dram_writes": _count("bursts"),
    "dram_accesses": _count("reads and writes"),
    "dram_growth": Metric("DRAM accesses over those with no prefetcher"),
    "dram_activates": _count("rows opened"),
    "row_locality": Metric("DRAM accesses for each row opened"),
    "coverage": Metric("the fraction of coalesced global loads found in the prefetch buffer"),
    "accuracy": Metric("the fraction of lines put in the buffer that were read there"),
    "lateness": Metric("the fraction of the buffer's hits that had to wait for their line"),
    "prefetch_requests": _count("lines that the controller asked for"),
    "table_rows": _count("the most rows injected before a launch"),
    "block_buffer_bytes": _count("the most buffer that one block needs", "B"),
    "block_wait_cycles": Metric("a block's mean wait for its prefetches", "cycles"),
    "arrays": _count("global arrays, counted in each kernel that names them"),
    "indexes": _count("global array indexes in the source of the kernels that ran"),
    **{f"indexes_{each}": _count(f"those of class {each.label}") for each in IndexClass},
    "predictable": Metric("the fraction of indexes that are static or quasi-static"),
    "sram_bytes": _count("registers, shared memory, caches and prefetch buffers", "B"),
    **USES,
    **{name: metric for name, metric in COST_METRICS.items() if name != "seconds"},
}
