"""The entry point for networks."""

from collections.abc import Mapping
from pathlib import Path

from dse.errors import InputError
from dse.models.mapper.network.file import open_network
from dse.models.mapper.network.graph import graph_of
from dse.models.mapper.network.loops import program_of
from dse.models.mapper.network.tensors import Unsupported
from dse.models.mapper.program import Program


def read_onnx(
    path: Path,
    *,
    defines: Mapping[str, object] | None = None,
    opaque: Mapping[str, int] | None = None,
    element_bits: int | None = None,
) -> tuple[Program, tuple[Path, ...]]:
    """The program, and the files in which its weights were looked for."""
    network = open_network(path, defines or {})
    try:
        program, _ = program_of(graph_of(network, opaque or {}), element_bits)
    except Unsupported as reason:
        raise InputError(f"{path.name}: {reason}") from None
    return program, tuple(network.data_files())
