"""The generated C, built and run on threads."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dse.errors import InputError
from dse.models.detail import File
from dse.models.mapper.emit.rolling import Run, roll

WORKLOADS = Path(__file__).parents[3] / "config/workloads/mapper"
PRODUCT = """
void product(const float a[48][40], const float b[40][56], float c[48][56]) {
    for (int i = 0; i < 48; i++)
        for (int j = 0; j < 56; j++) {
            float sum = 0;
            for (int k = 0; k < 40; k++) sum += a[i][k] * b[k][j];
            c[i][j] = sum;
        }
}"""
# Names that libc also has, a box for an opaque function, overlapping blocks, a table and state.
AWKWARD = """
static const int index[4] = {3, 1, 4, 1};
#pragma dse opaque flops(400) out(y1)
void transposed(const float x[4][32], float y1[4]) {
    for (int i = 0; i < 4; i++) y1[i] = x[i][index[i]];
}
void f(float free[32][32], float c1[8][4], double *total) {
    for (int k = 0; k < 32; k++)
        for (int i = 0; i < 32; i++)
            for (int j = 0; j < 32; j++)
                if (free[i][k] + free[k][j] < free[i][j]) free[i][j] = free[i][k] * free[k][j];
    for (int i = 0; i < 8; i++) transposed(&free[4 * i], c1[i]);
    for (int i = 0; i < 4; i++) *total += c1[i][i] * index[i] + i;
}"""


@pytest.fixture
def generate(details, tmp_path):
    def write(**point):
        folder = tmp_path / "code"
        folder.mkdir(exist_ok=True)
        for item in details("mapper", **point):
            if isinstance(item, File):
                (folder / item.name).write_text(item.text)
        return folder

    return write


def run(folder, *arguments):
    flags = re.search(r"^CFLAGS = (.*)", (folder / "Makefile").read_text(), re.M)[1].split()
    sources = sorted(path.name for path in folder.glob("*.c"))
    command = [sys.executable, "-m", "ziglang", "cc", *flags, *sources, "-lm", "-lpthread"]
    subprocess.run([*command, "-o", "mapped"], cwd=folder, check=True)
    return subprocess.run(
        ["./mapped", *arguments], cwd=folder, capture_output=True, text=True, timeout=60
    )


def test_it_computes_what_numpy_does_on_the_users_files(generate, written):
    folder = generate(program=written(PRODUCT), local_memory=2048, dma_engines=2)
    random = np.random.default_rng(0)
    a, b = (random.random((7, *shape), np.float32) for shape in ((48, 40), (40, 56)))
    a.tofile(folder / "a.bin"), b.tofile(folder / "b.bin")
    done = run(folder, "7", "--read", "a", "a.bin", "--read", "b", "b.bin", "--write", "c", "c.bin")
    assert done.returncode == 0, done.stdout
    np.testing.assert_allclose(np.fromfile(folder / "c.bin", np.float32), (a @ b).ravel(), 1e-5)
    assert "a.bin is too short" in run(folder, "8", "--read", "a", "a.bin").stderr


@pytest.mark.parametrize(
    "point",
    [
        {"program": AWKWARD, "local_memory": 1024},
        {"program": WORKLOADS / "reverb.str", "iterations": 512, "processors": 8},
        {"program": WORKLOADS / "fir_bank.c", "defines.SAMPLES": 512, "local_memory": 4096},
    ],
    ids=["awkward", "streamit", "fused"],
)
def test_it_agrees_with_the_source_over_many_frames(generate, written, point):
    program = written(AWKWARD) if point["program"] is AWKWARD else point["program"]
    done = run(generate(**{**point, "program": program}), "9")
    assert done.stdout.endswith("The mapping agrees with the source.\n"), done.stdout
    assert done.returncode == 0


def test_a_lost_store_is_reported(generate, written):
    folder = generate(program=written(PRODUCT), local_memory=2048, dma_engines=2)
    text = (folder / "control.c").read_text()
    (folder / "control.c").write_text(text.replace("svm_store(", "svm_load(", 1))
    done = run(folder)
    assert done.returncode == 1
    assert "where the source has" in done.stdout


def test_a_users_templates_replace_add_and_remove_files(generate, evaluate, written, tmp_path):
    (own := tmp_path / "own").mkdir()
    (own / "source.inc").write_text("")
    (own / "main.c").write_text(
        '#include "mapped.h"\nfloat a[48][40] = {{2}}, b[40][56] = {{0, 21}}, c[48][56];\n'
        "int main(void) { mapped_run(&(MappedFrame){.a = *a, .b = *b, .c = *c}, 1);"
        " return c[0][1]; }"
    )
    (own / "plan.txt.jinja").write_text("{% for task in tasks %}{{ task.kind }}\n{% endfor %}")
    point = {"program": written(PRODUCT), "local_memory": 2048, "templates": own}
    folder = generate(**point)
    assert not (folder / "source.inc").exists()
    assert run(folder).returncode == 42
    kinds, row = (folder / "plan.txt").read_text().split(), evaluate("mapper", **point)
    assert (kinds.count("kernel"), len(kinds)) == (row["kernels"], row["kernels"] + row["moves"])


@pytest.mark.parametrize("line", ["{{ taks }}", "{% for %}", "{{ tasks.__class__.__mro__ }}"])
def test_a_faulty_template_is_named_with_its_line(generate, written, tmp_path, line):
    (own := tmp_path / "own").mkdir()
    (own / "control.c.jinja").write_text(f"/* mine */\n{line}\n")
    with pytest.raises(InputError, match=r"control\.c\.jinja:2: "):
        generate(program=written(PRODUCT), templates=own)


def predicted(table, items, counters=()):
    """Each row as the loops give it: from their first row, and the step to their second."""
    for item in items:
        if isinstance(item, Run):
            for turn in range(item.count):
                yield from predicted(table, item.body, (*counters, (turn, item.span)))
        else:
            steps = (turn * (table[item + span] - table[item]) for turn, span in counters)
            yield table[item] + sum(steps)


def test_a_regular_nest_rolls_into_one():
    table = np.array([[k, 7 * i - j, j * k] for i in range(9) for j in range(20) for k in (0, 1)])
    assert roll(table[:, :1], table[:, 1:]) == [Run(9, 40, [Run(20, 2, [0, 1])])]


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(1, 6), st.integers(-1, 2)), max_size=12))
def test_rolled_loops_give_back_every_row(runs):
    rows = [
        [kind, i * step + j * i * kind, j]
        for j in range(4)
        for kind, count, step in [*runs, (0, 1, 0)]
        for i in range(count)
    ]
    table = np.array(rows)
    items = roll(table[:, :1], table[:, 1:])
    assert [row.tolist() for row in predicted(table, items)] == rows


def test_a_network_with_preloaded_weights_and_split_sums_agrees(generate, network):
    program = network(
        "(float[1, 2048] x, float[2048, 2] w, float[2] b) => (y)",
        "a = Relu (x)\nc = Gemm (a, w, b)\ny = Softmax (c)",
    )
    folder = generate(
        program=program, element_bits=16, split_reductions=True, alus=1, bandwidth=1e9
    )
    assert "svm_preload" in (folder / "control.c").read_text()
    assert "_parts" in (folder / "kernels.c").read_text()
    assert "The mapping agrees" in run(folder).stdout
