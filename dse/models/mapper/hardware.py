"""The structures of a machine, and how often a frame uses each, for the cost package."""

from collections.abc import Iterator

import numpy as np

from dse.models.columns import Columns
from dse.models.cost.blocks import WORD_BITS, latches, wide_ram
from dse.models.cost.pricing import Array, Dram, Link, Logic, Structure

_REGISTERS = 16  # beside each ALU
_DESCRIPTOR_BITS = 8 * WORD_BITS
# By type: the bits of an operand, and its multiplier's size beside a 32-bit one. That goes as the
# square of the bits that are multiplied: a float32 has 24, and a float16 11. Sums stay at 32 bits.
_ALUS = {
    "float32": (32, 1.0),
    "float16": (16, (11 / 24) ** 2),
    "int16": (16, (16 / 32) ** 2),
    "int8": (8, (8 / 32) ** 2),
}


def _processors(points: Columns) -> Iterator[Structure]:
    """Half of the flops are taken to be additions, and each to move an operand in local memory."""
    processors, flops = points.processors, points.flops
    alus = processors * points.alus
    bits, multiplier = np.array([_ALUS[name] for name in points.alu_type]).T
    is_real = np.array([name.startswith("float") for name in points.alu_type])
    for kind, share in (("float", is_real), ("int", ~is_real)):
        for item, size in (("add", share), ("multiply", share * multiplier)):
            yield Logic("ALUs", f"{kind}_{item}", count=alus * size, uses=flops / 2 * size)
    operands = points.operand_bytes * flops
    ports = {"rw_ports": 0, "read_ports": 2, "write_ports": 1}
    size = _REGISTERS * bits / 8
    yield Array(
        "registers",
        size,
        width=bits,
        count=alus,
        reads=2 * flops,
        writes=flops,
        holds_data=False,
        **ports,
    )
    yield wide_ram(
        "local memories",
        points.local_memory,
        width=bits * points.alus,
        count=processors,
        read_bytes=operands * 2 / 3 + points.global_bytes / 2 + points.link_bytes,
        written_bytes=operands / 3 + points.global_bytes / 2 + points.link_bytes,
    )
    issued = flops / (points.alus * points.efficiency)
    issued = issued + (points.kernels + points.moves) * points.issue_cycles
    yield Logic("control", "scalar_core", count=processors + points.control_processors, uses=issued)
    engines = processors * points.dma_engines
    beats = (points.global_bytes + points.link_bytes) / points.link_width
    yield latches("DMA", _DESCRIPTOR_BITS, count=engines, uses=points.moves)
    yield Logic("DMA", "int_add", count=2 * engines, uses=2 * beats)


def _links(points: Columns) -> Link:
    processors = points.processors
    across = np.sqrt(processors)  # processors along the chip's side
    # The links, the length of one, and how many a byte crosses on average.
    shapes = {
        "crossbar": (2 * processors, 0.5, 2),
        "mesh": (4 * (processors - across), 1 / across, np.maximum(2 * across / 3, 1)),
        "ring": (2 * processors, 1 / across, np.maximum(processors / 4, 1)),
        "bus": (1, across, 1),
    }
    chosen = [(points.links == name) & (processors > 1) for name in shapes]
    count, span, hops = (
        np.select(chosen, list(column)) for column in zip(*shapes.values(), strict=True)
    )
    return Link(
        "links", 8 * points.link_width, span=span, count=count, bytes=hops * points.link_bytes
    )


def structures(points: Columns) -> list[Structure]:
    """The machine as it is declared: a morph divides the same hardware in another way."""
    width = 8 * points.bandwidth / points.frequency
    return [
        *_processors(points),
        _links(points),
        Link("links", width, count=points.processors, bytes=points.global_bytes),
        Dram("DRAM", points.global_bytes, bandwidth=points.bandwidth),
    ]
