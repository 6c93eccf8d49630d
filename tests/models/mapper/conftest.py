from functools import cache
from pathlib import Path

import pytest

from dse.models.mapper.analysis.analyse import analyse
from dse.models.mapper.frontend.read import read_c
from dse.models.mapper.parameters import Techniques
from dse.store.artefacts import Artefacts
from dse.store.keys import Digests

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def source():
    """A test program or an example workload, by name."""
    folders = (HERE / "programs", HERE.parents[2] / "config/workloads/mapper")
    return lambda name: next(f / f"{name}.c" for f in folders if (f / f"{name}.c").exists())


@pytest.fixture(scope="session")
def analysed(source):
    @cache
    def analysis(name, function, advanced=False):
        program, _ = read_c(source(name), function=function)
        return analyse(program, Techniques(advanced, advanced), 60)

    return analysis


@pytest.fixture(scope="session")
def compiled(artefact_store):
    return Artefacts(artefact_store / "artefacts/mapper/tests", Digests(artefact_store)).cached


@pytest.fixture
def written(tmp_path):
    def write(text, name="user.c"):
        (tmp_path / name).write_text(text, encoding="utf-8", newline="")
        return tmp_path / name

    return write


@pytest.fixture
def network(written):
    """A file in ONNX's text syntax, from a graph's signature and nodes."""

    def write(signature, nodes, opset=21, name="net.onnxtxt"):
        head = f'<ir_version: 10, opset_import: ["" : {opset}, "mine" : 1]>'
        return written(f"{head}\nnet {signature} {{\n{nodes}\n}}", name)

    return write
