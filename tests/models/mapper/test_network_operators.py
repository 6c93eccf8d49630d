"""The loops that are written for each operator, beside ONNX's reference evaluator."""

import ctypes

import numpy as np
import pytest

from dse.models.mapper.network.indices import Index, Iterator, Split, reshaped
from dse.models.mapper.network.oracle import example_of
from dse.models.mapper.network.read import read_onnx
from dse.models.mapper.verify.native import library
from dse.models.mapper.verify.routines import program_source

UNARY = (
    "Relu Sigmoid Tanh Erf Exp Abs Neg Sign Floor Ceil Round Sin HardSwish HardSigmoid Softplus"
    " Softsign Elu Selu LeakyRelu Gelu Mish Celu Softmax LogSoftmax LpNormalization"
    " GlobalAveragePool GlobalMaxPool Flatten Transpose Trilu MeanVarianceNormalization"
)
FOLDS = "Sum Mean Max Min Prod L1 L2 SumSquare LogSumExp"
INPUTS = (
    "float[2, 4, 6, 8] x, float[6, 1] column, float[4] c, float[8] row, float[6, 2, 3, 2] w,"
    " float[4, 3, 3, 4] wt, float[8, 5] m, float[6] b"
)
CONSTANTS = {
    "middle": "[1, 2]",
    "one": "[1]",
    "odd": "[3, 0, -1, 16]",
    "flat": "[12, 32]",
    "first": "[-1, 1]",
    "last": "[-9, 100]",
    "steps": "[-2, 3]",
    "pads": "[0, 0, 2, -1, 0, 1, 1, 3]",
    "picks": "[5, 0, 1, 2]",
    "copies": "[1, 2, 1, 3]",
    "sizes": "[2, 4, 9, 16]",
    "wider": "[3, 6, 5]",
}
CALLS = [
    *(f"{name} (x)" for name in UNARY.split()),
    *(f"Reduce{name} <keepdims = 0> (x, middle)" for name in FOLDS.split()),
    *(f"{name} (x, column)" for name in ("Add", "Sub", "Mul", "Div", "Max", "Min", "PRelu")),
    *(f'Pad <mode = "{mode}"> (x, pads)' for mode in ("constant", "reflect", "edge")),
    *('Gelu <approximate = "tanh"> (x)', "Softmax <axis = 1> (x)", "ArgMax <axis = 2> (x)"),
    "Conv <group = 2, strides = [2, 1], pads = [1, 0, 2, 1], dilations = [1, 2]> (x, w, b)",
    'Conv <group = 2, strides = [2, 3], auto_pad = "SAME_LOWER"> (x, w)',
    "ConvTranspose <strides = [2, 3], pads = [1, 0, 0, 2], output_padding = [1, 0]> (x, wt)",
    "MaxPool <kernel_shape = [3, 3], strides = [2, 2], ceil_mode = 1> (x)",
    "AveragePool <kernel_shape = [3, 2], pads = [1, 1, 1, 0]> (x)",
    "AveragePool <kernel_shape = [3, 3], pads = [1, 1, 1, 1], count_include_pad = 1> (x)",
    *("MatMul (x, m)", "MatMul (x, row)", "Gemm <transA = 1, alpha = 0.5> (m, m)"),
    'Einsum <equation = "...hw,wk->...kh"> (x, m)',
    *("LayerNormalization (x, row, row)", "InstanceNormalization (x, c, c)"),
    *("GroupNormalization <num_groups = 2> (x, c, c)", "BatchNormalization (x, c, c, c, squared)"),
    *("Reshape (x, odd)", "Unsqueeze (x, middle)", "Slice (x, first, last, middle, steps)"),
    *("Gather <axis = 2> (x, picks)", "Tile (x, copies)", "Expand (column, wider)"),
    *("Concat <axis = 1> (x, x)", "Where (positive, x, row)", "MatMul (shuffled, tall)"),
    *("DepthToSpace <blocksize = 2> (x)", "SpaceToDepth <blocksize = 2> (x)"),
    *('Resize <mode = "linear"> (x, , , sizes)', "Resize (x, , , sizes)"),
]
SHARED = """
    squared = Mul (c, c)
    positive = Greater (x, column)
    turned = Transpose <perm = [0, 2, 1, 3]> (x)
    shuffled = Reshape (turned, flat)
    tall = Transpose (shuffled)
"""


def results(path, compiled):
    """By output: what the program's loops give, and what the evaluator does."""
    program, example = read_onnx(path)[0], example_of(path, {}, None, 1)
    arrays = {}
    for name in program.interface:
        array = program.arrays[name]
        if array.initial:
            arrays[name] = np.array([float(text.strip("(f)")) for text in array.initial], "f4")
        else:
            arrays[name] = example.inputs[0].get(name, np.zeros(array.shape, example.types[name]))
    pointers = [each.ctypes.data for each in arrays.values()]
    code = library(program_source(program, []), compiled)
    code.dse_reference((ctypes.c_void_p * len(pointers))(*pointers))
    return {name: (arrays[name], theirs) for name, theirs in example.outputs[0].items()}


def test_each_operator_gives_the_evaluators_values(network, compiled):
    nodes = [f"{name} = Constant <value_ints = {each}> ()" for name, each in CONSTANTS.items()]
    nodes += [SHARED, *(f"y{at} = {call}" for at, call in enumerate(CALLS))]
    outputs = ", ".join(f"y{at}" for at in range(len(CALLS)))
    found = results(network(f"({INPUTS}) => ({outputs})", "\n".join(nodes)), compiled)
    for at, call in enumerate(CALLS):
        np.testing.assert_allclose(*found[f"y{at}"], rtol=1e-4, atol=1e-5, err_msg=call)


def test_quantised_operators_give_the_evaluators_integers(network, compiled):
    path = network(
        "(uint8[1, 4, 6, 6] x, int8[5, 4, 3, 3] w, int8[6, 7] m) => (a, b, c, d, e)",
        """
        s = Constant <value_float = 0.02> ()
        big = Constant <value_float = 0.17> ()
        z = Constant <value = uint8 {120}> ()
        wz = Constant <value = int8 {-3}> ()
        a = ConvInteger <pads = [1, 1, 1, 1]> (x, w, z, wz)
        b = MatMulInteger (x, m, z, wz)
        c = QLinearConv <pads = [1, 1, 1, 1]> (x, s, z, w, s, wz, big, z)
        d = QLinearMatMul (x, s, z, m, s, wz, big, z)
        real = DequantizeLinear (x, s, z)
        bent = Tanh (real)
        e = QuantizeLinear (bent, s, wz)
        """,
    )
    for name, (ours, theirs) in results(path, compiled).items():
        assert ours.dtype == theirs.dtype
        assert np.abs(ours.astype(int) - theirs).max() <= (name in "cde"), name


def test_halves_are_converted_as_numpy_does(network, compiled):
    path = network(
        "(float[4000] x) => (y, z)",
        """
        twelve = Constant <value_float = 12.0> ()
        spread = Mul (x, twelve)
        wide = Sinh (spread)
        small = Reciprocal (wide)
        both = Concat <axis = 0> (wide, small)
        y = Cast <to = 10> (both)
        z = Cast <to = 1> (y)
        """,
    )
    (halves, expected), (floats, _) = results(path, compiled).values()
    assert np.isinf(expected).any()
    assert (np.abs(expected[expected != 0]) < 2**-14).any()
    assert (halves != expected).mean() < 0.002  # the two libraries' sinh differ in the last bit
    np.testing.assert_array_equal(floats, halves.astype("f4"))


def test_a_reshape_splits_a_loop_so_that_subscripts_stay_affine():
    whole = Index(((Iterator(0, 768, (0, 0)), 1),))
    with pytest.raises(Split) as split:
        reshaped((whole,), (768,), (12, 64))
    assert split.value.inner == 64
    head, part = (Index(((Iterator(at, n, (0, at)), 1),)) for at, n in enumerate((12, 64)))
    assert reshaped((head * 64 + part,), (768,), (12, 64)) == (head, part)
