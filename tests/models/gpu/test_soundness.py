"""Random affine kernels run as RISC-V, whose addresses must lie in the predicted ranges."""

import random
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest

from dse.models.gpu.analyser import survey
from dse.models.gpu.analyser.rows import Rules
from dse.models.gpu.footprint import Generator, requests
from dse.models.simt import execution
from dse.models.simt.instructions import GLOBAL_BASE, Space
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


def condition(rng, names):
    def comparison():
        cast, order = (
            rng.choice(["", "", "(unsigned)"]),
            rng.choice(["<", "<=", ">", ">=", "==", "!="]),
        )
        left = rng.choice(
            [rng.choice(names), " + ".join(rng.sample(names, 2)), affine(rng, names, 2)]
        )
        return f"{cast}({left}) {order} {rng.choice(['0', '1', '2', 'n', rng.choice(names)])}"

    return rng.choice(["{}", "{}", "{} && {}", "{} || {}", "!({} || {})"]).format(
        comparison(), comparison()
    )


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
        guard = rng.choice(["", "", *(f"if ({condition(rng, names)}) " for _ in range(3))])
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


@pytest.fixture(scope="module", params=range(2))
def accesses(host_file, request, tmp_path_factory):
    """For each predictable index of each launch: it, its code, its grid, and each block's bytes."""
    rng, kernels, tmp_path = random.Random(request.param), range(24), tmp_path_factory.mktemp("s")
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
    result = []
    for number, launch in enumerate(run.launches):
        indexes = {index.line: index for index in found.results[found.launches[number][1]]}
        seen = defaultdict(lambda: defaultdict(set))
        for block, line, size, addresses in touched(run, launch):
            seen[line][block].update(each + end for each in addresses for end in (0, size - 1))
        result += [
            (indexes[line], lines[line - 1], launch.grid, by_block)
            for line, by_block in seen.items()
            if indexes[line].row
        ]
    assert len(result) > 0.5 * 5 * len(launches)  # calling nothing predictable would not pass
    return result


def test_every_address_of_a_predictable_index_is_in_its_blocks_range(accesses):
    tight = 0
    for index, code, _, by_block in accesses:
        reached = False
        for block, addresses in by_block.items():
            first, last = index.row.span(block)
            assert first <= min(addresses) and max(addresses) < last + index.row.element_size, code
            reached |= max(addresses) >= last
        tight += reached
    assert tight > 0.4 * len(accesses)  # nor would vast ranges


def sectors_asked(row, grid, generator):
    """Each as its block's number, above the sector's."""
    listed, firsts = requests((row,), grid, generator, 1 << 30)
    blocks = np.repeat(np.arange(len(firsts) - 1), np.diff(firsts))
    which, sector = np.nonzero(listed["sectors"][:, None] >> np.arange(4) & 1)
    lines = listed["line"][which].astype(np.int64)
    return np.unique(blocks[which] << 32 | GLOBAL_BASE // 32 + 4 * lines + sector)


@pytest.mark.parametrize("paces", [False, True])
@pytest.mark.parametrize("tiles", [False, True])
def test_every_sector_that_a_block_touches_is_asked_for_by_its_clipped_tile(accesses, tiles, paces):
    generator = Generator(1 << 31, tiles, paces, granule=32)
    exact = clipped = 0
    for index, code, grid, by_block in accesses:
        if not (tiles or index.tile.axes):
            continue  # a range of one element sends nothing
        asked = sectors_asked(index.tile, grid, generator)
        used = {
            int(np.ravel_multi_index(block, grid, order="F")) << 32 | address // 32
            for block, addresses in by_block.items()
            for address in addresses
        }
        assert np.isin(list(used), asked).all(), code
        exact += len(used) == len(asked)
        if index.tile.guards:
            whole = sectors_asked(replace(index.tile, guards=()), grid, generator)
            clipped += len(asked) < len(whole)
    # Neither vast tiles nor guards that clip nothing would pass.
    assert exact > (0.5 if tiles else 0.25) * len(accesses)
    assert clipped > 0.02 * len(accesses)
