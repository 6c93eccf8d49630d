"""The work that all machines share: the program, read and analysed, kept in a folder."""

import json
import pickle
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from dse.errors import InputError, suggestion
from dse.models.detail import Detail
from dse.models.mapper.analysis.analyse import Analysis, analyse
from dse.models.mapper.analysis.reductions import split_reductions
from dse.models.mapper.frontend.read import read_c
from dse.models.mapper.mapping.document import read_document
from dse.models.mapper.parameters import MapperParameters, Techniques
from dse.models.mapper.program import Program

_FILE = "analyses.pickle"
_STREAM_METRICS, _STREAM_DETAILS = "stream.json", "stream.pickle"


def read_program(point: MapperParameters) -> tuple[Program, tuple[Path, ...]]:
    """The program, and the other files that were tried in reading it."""
    return read_c(
        point.program,
        function=point.function,
        defines=point.defines,
        include=point.include,
        opaque=point.opaque,
    )


def _converted(point: MapperParameters, folder: Path) -> tuple[Program, tuple[Path, ...]]:
    from dse.models.mapper.streamit.convert import convert

    if point.opaque:
        raise InputError("opaque is for C; a StreamIt filter's work is counted from its body")
    found = convert(
        point.program,
        top=point.function,
        defines=point.defines,
        include=point.include,
        iterations=point.iterations,
    )
    (folder / _STREAM_METRICS).write_text(json.dumps(found.metrics))
    (folder / _STREAM_DETAILS).write_bytes(pickle.dumps(found.details))
    return found.program, found.read


def _network(point: MapperParameters) -> tuple[Program, tuple[Path, ...]]:
    from dse.models.mapper.network.read import read_onnx

    if point.function:
        raise InputError("function is for C and StreamIt; a network is mapped whole")
    return read_onnx(
        point.program, defines=point.defines, opaque=point.opaque, element_bits=point.element_bits
    )


def _with_weights(program: Program, names: Sequence[str]) -> Program:
    written = {a.array for each in program.statements for a in each.accesses if a.writes}
    inputs = [name for name, each in program.arrays.items() if each.given and name not in written]
    for name in names:
        if name not in inputs:
            raise InputError(
                f"weights: {name} is no array that is only read{suggestion(name, inputs)}"
            )
    marked = {name: replace(program.arrays[name], constant=True) for name in names}
    return replace(program, arrays={**program.arrays, **marked})


def _read(point: MapperParameters, folder: Path) -> tuple[Program, tuple[Path, ...]]:
    if point.is_network:
        return _network(point)
    return _converted(point, folder) if point.is_streamit else read_program(point)


def stream_metrics(folder: Path) -> dict[str, int | None]:
    path = folder / _STREAM_METRICS
    found = json.loads(path.read_text()) if path.exists() else {}
    return {name: found.get(name) for name in ("frame_iterations", "output_items")}


def stream_details(folder: Path) -> list[Detail]:
    path = folder / _STREAM_DETAILS
    return list(pickle.loads(path.read_bytes())) if path.exists() else []


def prepare(point: MapperParameters, folder: Path) -> Iterable[Path]:
    program, read = _read(point, folder)
    program = _with_weights(program, point.weights)
    wanted, seconds = point.analyses(), point.analysis_limit
    if point.mapping:
        # A mapping names statements and arrays as they were after its own expansion.
        saved = read_document(point.mapping)
        wanted = [Techniques(saved.expansion == "arrays", False, saved.split_reductions)]
        seconds = 0 if saved.expansion == "none" else seconds
    elif point.split_reductions and not split_reductions(program).reordered:
        wanted = wanted[:-1]
    analyses = [analyse(program, techniques, seconds) for techniques in wanted]
    (folder / _FILE).write_bytes(pickle.dumps(analyses))
    # Templates shape only the detail, but listing them is what renews a report when they change.
    return [*read, *point.template_files()]


@lru_cache(maxsize=2)
def analyses_in(folder: Path) -> list[Analysis]:
    analyses: list[Analysis] = pickle.loads((folder / _FILE).read_bytes())
    return analyses
