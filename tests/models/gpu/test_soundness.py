"""Random affine kernels run as RISC-V, whose addresses must lie in the predicted ranges."""

import random

import numpy as np
import pytest

from dse.models.gpu.analyser import survey
from dse.models.gpu.analyser.rows import Rules
from dse.models.simt import execution
from dse.models.simt.instructions import Space
from dse.run.direct import evaluate_here

MIDDLE = 1 << 20  # of the array, further from its ends than any index reaches
BUILT_INS = [f"(int){name}.{axis}" for name in ("threadIdx", "blockIdx") for axis in "xyz"]
SIZES = ["(int)blockDim.x", "(int)blockDim.y", "(int)gridDim.x", "(int)gridDim.z"]
ARGUMENTS = ["n", "m", "(n / 2)", "(n & 5)", "(n > m ? n : 3)"]
ELEMENTS = ["((volatile char *)a)[{}]", "((volatile int *)a)[{}]", "((volatile Trio *)a)[{}].y"]


def affine(rng, names, terms):
    products = (
        " * ".join([str(rng.randint(-5, 9)), *rng.choices(names, k=rng.randint(0, 2))])
        for _ in range(terms)
    )
    return f"({' + '.join(products)})"


def loop(rng, name, names):
    """The lines that open and close a loop, whose ends may follow any of `names`."""
    start, step = rng.choice([*names, "0", "-3"]), rng.choice(["1", "2", "3", "(int)gridDim.x"])
    length = rng.choice([*names, "4", "0"])
    up, down = f"{start} + {length}", f"{start} - {length}"
    return rng.choice(
        [
            (f"for (int {name} = {start}; {name} < {up}; {name} += {step}) {{", "}"),
            (f"for (int {name} = {start}; {up} >= {name}; {name} += {step}) {{", "}"),
            (f"for (int {name} = {start}; {name} > {down}; {name} -= {step}) {{", "}"),
            (f"for (int {name} = {start}; {name} != {start} + 6; {name} += 2) {{", "}"),
            (f"for (int {name} = 0; {name} < 5 && {name} < {length}; {name}++) {{", "}"),
            (f"int {name} = {start}; do {{", f"{name} += {step}; }} while ({name} <= {up});"),
            (f"int {name} = {start}; for (;; {name}++) {{", f"if ({name} >= {up}) break; }}"),
        ]
    )


def kernel(rng, number):
    def access(names):
        element = rng.choice(ELEMENTS).format(f"{MIDDLE // 12} + {affine(rng, names, 4)}")
        guard = rng.choice(["", "", f"if ({rng.choice(names)} > 1) "])
        return guard + rng.choice([f"s += {element};", f"{element} = s;"])

    plain = BUILT_INS + SIZES
    names, inside = plain + ARGUMENTS, ["i", "j"] * 6
    outer, inner = loop(rng, "i", names), loop(rng, "j", names + ["i"] * 6)
    after = names + ["i"] * 9 * outer[0].startswith("int")  # the value that the loop left
    return [
        f"__global__ void k{number}(void *a, int n, int m) {{ int s = 0;",
        *(access(plain), access(names), outer[0], access(names + inside[::2])),
        *(inner[0], access(names + inside), inner[1], outer[1], access(after), "}"),
    ]


def touched(run, launch):
    """Each global access of each block: its block, source line, size and addresses."""
    table = run.instructions[launch.module]
    for number in range(launch.blocks):
        block = tuple(int(n) for n in np.unravel_index(number, launch.grid, order="F"))
        for warp in range(launch.warps_per_block):
            for index, _, addresses in run.steps(launch, number, warp):
                if addresses and table[index]["space"] == Space.GLOBAL:
                    yield block, int(table[index]["line"]), int(table[index]["size"]), addresses


@pytest.mark.parametrize("seed", range(2))
def test_every_address_of_a_predictable_index_is_in_its_blocks_range(host_file, seed, tmp_path):
    rng, kernels = random.Random(seed), range(24)
    lines = ["struct Trio { int x, y, z; };", *(line for k in kernels for line in kernel(rng, k))]
    launches = [
        f"module.launch('k{k}', grid={[*rng.choices(range(1, 4), k=2), rng.randint(1, 2)]},"
        f" block={[rng.randint(2, 7), *rng.choices(range(1, 4), k=2)]},"
        f" args=(a, {rng.randint(0, 7)}, {rng.randint(-4, 6)}))"
        for k in (*kernels, *kernels)
    ]
    workload = host_file("\n".join(lines), "\n".join([f"a = gpu.zeros({MIDDLE})", *launches]))
    for model in ("gpu", "vortex"):  # the latter's trace has each thread's own address
        (row,) = evaluate_here(model, [{"workload": workload}], tmp_path / model).rows()
        assert row["status"] == "ok", row["reason"]

    (surveyed,), (traced,) = (
        [path.parent for path in (tmp_path / model).rglob("execution.json")]
        for model in ("gpu", "vortex")
    )
    run, found = execution.load(traced), survey.load(surveyed, Rules(True, True))
    checked, tight = set(), set()
    for number, launch in enumerate(run.launches):
        indexes = {index.line: index for index in found.results[found.launches[number][1]]}
        for block, line, size, addresses in touched(run, launch):
            if row := indexes[line].row:
                first, last = row.span(block)
                end = last + row.element_size
                assert first <= min(addresses) and max(addresses) + size <= end, lines[line - 1]
                checked.add((number, line))
                if max(addresses) >= last:
                    tight.add((number, line))
    # Neither calling nothing predictable nor giving vast ranges would pass.
    assert len(checked) > 0.6 * 5 * len(launches)
    assert len(tight) > 0.5 * len(checked)
