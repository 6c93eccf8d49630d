"""Whole CUDA programs, as a model's `workload`."""

import shutil
import sys
from pathlib import Path

import pytest

from dse.errors import InputError
from dse.models.simt import workload
from dse.models.simt.program import command, properties
from dse.models.simt.program.running import run_program
from dse.models.simt.target import Target

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="whole programs need Linux")
SOURCES = "app.cu", "negate.cu", "reading.c"
OUTPUT = """kernel 1
copied 17 -27 37 0 after 1
managed 1423
sampled 4 3
[dse] cudaErrorInvalidConfiguration: a launch of add has no threads
errors cudaErrorInvalidConfiguration 0
device 8.0 with 14
kept 77
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs") / "my app é"
    shutil.copytree(Path(__file__).parent / "programs", folder)
    (folder / "my numbers.txt").write_text("1 2 3")
    return folder


def run(gpu, folder, argv, sources=SOURCES):
    line = command.line(argv, "", {"SCALE": 10} | ({"shift": 7} if "{" in argv else {}))
    told = properties.of_device(80, {"multiProcessorCount": 14})
    paths = [folder / name for name in sources]
    return run_program(paths, (folder / "headers",), line, told, gpu._device)


def test_a_program_of_several_files_runs_and_lists_what_it_read(ptx, folder):
    read = run(ptx, folder, "'my numbers.txt' {shift}")
    assert ptx.output == OUTPUT
    names = {str(path.relative_to(folder)) for path in read if path.exists()}
    assert names == {"negate.cu", "reading.c", "headers/parts.h", "my numbers.txt"}
    assert not (folder / "result.txt").exists()


@pytest.mark.parametrize(
    ("argv", "sources", "message"),
    [
        ("missing.txt", SOURCES, "app.cu exited with status 3; its output ends: no numbers"),
        ("crash", SOURCES, r"crashed in its host code \(SIGSEGV; .*device pointer.* about to"),
        ("", SOURCES[:2], "read_numbers: used but not defined; list .* under `sources`"),
        ("", SOURCES[1:2], "negate.cu: it has no main"),
    ],
)
def test_what_goes_wrong_is_named(make_gpu, folder, argv, sources, message):
    with pytest.raises(InputError, match=message):
        run(make_gpu("clang"), folder, argv, sources)


def point(folder, **given):
    values = {"workload": "app.cu", "include": "headers"} | given
    return workload.ProgramParameters.model_validate(values, context={"folder": folder})


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"args": {"SCALES": 1}}, "args.SCALES is not in argv .* did you mean SCALE"),
        ({"argv": "{n}"}, "set args.n"),
        ({"argv": "1 > out.txt"}, "no shell runs it"),
        ({"argv": "'open"}, "cannot be split"),
        ({"sources": "headers/parts.h"}, "a source ends in"),
    ],
)
def test_a_command_that_cannot_be_meant_is_refused(folder, given, message):
    with pytest.raises(ValueError, match=message):
        point(folder, **given)


def test_only_the_properties_that_it_names_make_a_program_run_again(folder):
    def recipe(**machine):
        return workload.preparation(point(folder), Target(architecture=80), machine)

    usual = recipe(multiProcessorCount=80, l2CacheSize=1)
    assert recipe(multiProcessorCount=80, l2CacheSize=2) == usual
    assert recipe(multiProcessorCount=40, l2CacheSize=1) != usual
