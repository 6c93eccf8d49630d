"""Random kernels with nested loops, branches and early exits, against Python, thread by thread."""

import random

import numpy as np
import pytest

from dse.models.simt.instructions import Kind
from dse.models.simt.isa import Op

THREADS, KERNELS = 70, 12


def expression(rng, depth=2):
    """Text that means the same in C and, modulo 2**32, in Python."""
    if depth == 0:
        return rng.choice(["a", "b", "c", "t", str(rng.randrange(1, 99))])
    left, right = expression(rng, depth - 1), expression(rng, rng.randrange(depth))
    if rng.random() < 0.3:
        return f"(U({left}) {rng.choice(['>>', '%'])} {rng.randrange(1, 9)})"
    return f"({left} {rng.choice('+-*^&|')} {right})"


def statements(rng, depth, looping):
    """Lines of C, and of Python."""
    c, python = [], []
    for _ in range(rng.randrange(2, 4)):
        value, kind = (
            expression(rng),
            rng.choice(["set", "if", "for", "leave"][: 4 if depth else 1]),
        )
        if kind == "set":
            name = rng.choice("abc")
            c.append(f"{name} = {value}; out[t] += {name};")
            python.append(f"{name} = U({value}); out[t] = U(out[t] + {name})")
        elif kind == "leave":
            word = rng.choice(["break", "continue", "return"] if looping else ["return"])
            c.append(f"if (U({value}) % 5 == 0) {word};")
            python.append(f"if U({value}) % 5 == 0: {word}")
        else:
            heads = [(f"if (U({value}) % 3)", f"if U({value}) % 3:"), ("else", "else:")]
            if kind == "for":
                heads = [
                    (f"for (uint i = U({value}) % 4; i; i--)", f"for _ in range(U({value}) % 4):")
                ]
            for in_c, in_python in heads:
                inner = statements(rng, depth - 1, looping or kind == "for")
                c += [in_c + " {", *inner[0], "}"]
                python += [in_python, *(f" {line}" for line in inner[1])]
    return c, python


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    text, expected = "#define U(x) ((uint)(x))\n", []
    for seed in range(KERNELS):
        c, python = statements(random.Random(seed), 3, looping=False)
        text += f"kernel void k{seed}(global uint *out, uint c) {{\n"
        text += "uint t = get_global_id(0), a = t * 7919, b = t / 3;\n" + "\n".join(c) + "}\n"
        names = {"U": lambda x: x % 2**32, "out": [0] * THREADS}
        exec("def thread(t, a, b, c):\n " + "\n ".join(python), names)
        for t in range(THREADS):
            names["thread"](t, t * 7919, t // 3, 11)
        expected.append(names["out"])
    path = tmp_path_factory.mktemp("random") / "random.cl"
    path.write_text(text)
    return path, expected


@pytest.mark.parametrize(
    ("target", "changes"),
    [
        *(("rv32", {"warp_width": width}) for width in (1, 3, 8, 32)),
        ("clang", {}),
        ("clang", {"assembled": False, "independent_threads": False}),
    ],
)
def test_every_thread_computes_what_it_would_alone(make_gpu, programs, target, changes):
    gpu, (path, expected) = make_gpu(target, **changes), programs
    for seed, wanted in enumerate(expected):
        gpu.compile(path).launch(f"k{seed}", 2, THREADS // 2, (out := gpu.zeros(THREADS, "u4"), 11))
        assert out.get().tolist() == wanted, f"kernel {seed}"
    assert len({tuple(wanted) for wanted in expected}) > KERNELS // 2


BRANCHY = """kernel void k(global int *out, int n) {
    int t = get_global_id(0);
    if (n > 0) out[t + 64] = n;
    if (t & 1) out[t] = 1; else atomic_inc(out + t);
    for (int i = 0; i < t % 4; i++) atomic_inc(out + 32);
    out[t + 96] = 2;
}"""


def traced(gpu):
    gpu.source(BRANCHY).launch("k", 1, 4, (gpu.zeros(128, "i4"), 1))
    run = gpu.finished()
    return [(run.instructions[0][i], mask) for i, mask, _ in run.steps(run.launches[0], 0, 0)]


def test_lanes_meet_again_at_the_post_dominator(gpu):
    writes = [
        (i["line"], mask) for i, mask in traced(gpu) if i["kind"] in (Kind.STORE, Kind.ATOMIC)
    ]
    assert sorted(writes[1:3]) == [(4, 0b0101), (4, 0b1010)]
    assert [writes[0], *writes[3:]] == [(3, 15), (5, 0b1110), (5, 0b1100), (5, 0b1000), (6, 15)]


def test_only_branches_that_may_diverge_are_charged_for_steering(make_gpu):
    steps = [instruction for instruction, _ in traced(make_gpu(ir_flags=("-fno-unroll-loops",)))]
    steering = [(i["line"], i["op"]) for i in steps if i["kind"] == Kind.WARP_CONTROL]
    assert [op for line, op in steering if line < 5] == [Op.SPLIT, Op.JOIN, Op.JOIN]
    assert steering.count((5, Op.PRED)) == np.arange(4).max()
