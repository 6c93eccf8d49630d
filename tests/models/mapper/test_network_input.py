"""ONNX files as people save them, and the messages for those that cannot be mapped."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from dse.errors import InputError
from dse.models.mapper.analysis.polytopes import cardinality
from dse.models.mapper.network.read import read_onnx

BLOCKS = Path(__file__).parent / "programs/blocks.onnxtxt"
RESNET = Path(__file__).parents[3] / "config/workloads/mapper/resnet18.onnxtxt"
LIGHT = Path(onnx.__file__).parent / "backend/test/data/light"


def summary(path, **options):
    """Its flops, and the bytes of its weights and of its other inputs."""
    program = read_onnx(path, **options)[0]
    flops = sum(each.flops * cardinality(each.domain) for each in program.statements)
    given = [each for each in program.arrays.values() if each.given]
    sizes = [sum(a.size * a.element_size for a in given if a.constant == c) for c in (True, False)]
    return flops, *sizes


def with_weights():
    model = onnx.parser.parse_model(BLOCKS.read_text())
    for value in model.graph.input[1:]:
        shape = [each.dim_value for each in value.type.tensor_type.shape.dim]
        model.graph.initializer.append(numpy_helper.from_array(np.ones(shape, "f4"), value.name))
    del model.graph.input[1:]
    return model


def test_a_file_maps_alike_wherever_its_weights_are(tmp_path):
    expected, outside = summary(BLOCKS), {"save_as_external_data": True, "size_threshold": 0}
    onnx.save(with_weights(), tmp_path / "inside.onnx")
    onnx.save(with_weights(), tmp_path / "Beside it.ONNX", "protobuf", location="w.bin", **outside)
    assert summary(tmp_path / "inside.onnx") == summary(tmp_path / "Beside it.ONNX") == expected
    assert read_onnx(tmp_path / "Beside it.ONNX")[1] == (tmp_path / "w.bin",)
    (tmp_path / "w.bin").unlink()
    assert summary(tmp_path / "Beside it.ONNX") == expected


def test_networks_have_their_published_sizes():
    """torchvision's counts, less the normalisations that are folded. Padding is not multiplied."""
    flops, weights, inputs = summary(RESNET)
    assert (weights, inputs) == (4 * (11_689_512 - 4_800), 4 * 3 * 224 * 224)
    assert 0.92 < flops / (2 * 1.814e9) < 0.94
    if LIGHT.exists():
        assert summary(LIGHT / "light_squeezenet.onnx")[1] == 4 * 1_235_496


def test_defines_set_the_batch_and_element_bits_the_bytes():
    flops, weights, inputs = summary(BLOCKS)
    assert summary(BLOCKS, defines={"batch": 3}) == (3 * flops, weights, 3 * inputs)
    assert summary(BLOCKS, element_bits=8) == (flops, weights // 4, inputs // 4)
    assert read_onnx(BLOCKS)[0].notes == ("batch is taken as 1",)


def test_quantised_weights_and_results_keep_their_8_bits(network):
    path = network(
        "(int8[8, 16] x, int8[16, 4] w) => (y)",
        """
        s = Constant <value_float = 0.1> ()
        a = DequantizeLinear (x, s)
        b = DequantizeLinear (w, s)
        c = MatMul (a, b)
        y = QuantizeLinear (c, s)
        """,
    )
    arrays = read_onnx(path)[0].arrays.values()
    assert {each.name: each.element_size for each in arrays} == {"x": 1, "w": 1, "y": 1, "y_sum": 4}
    assert summary(path)[0] == 8 * 4 * (2 * 16 + 4)


def test_an_embeddings_rows_are_an_input(network):
    path = network(
        "(int64[1, 7] ids, float[5000, 8] t) => (y)", "e = Gather (t, ids)\ny = Relu (e)"
    )
    assert summary(path) == (56, 0, 4 * 56)
    assert "Gather" in read_onnx(path)[0].notes[0]


@pytest.mark.parametrize(
    ("signature", "nodes", "defines", "message"),
    [
        (
            "(float[4] x) => (y)",
            "[odd] y = mine.Warp (x)",
            {},
            r"node odd \(mine.Warp\).*opaque.Warp",
        ),
        ("(float[4, 4] x) => (y)", "y = Det (x)", {}, r"node Det_0 \(Det\) .*does not have"),
        ("(float[4] x, float[3] z) => (y)", "y = Add (x, z)", {}, r"\[4\] and \[3\] do not broad"),
        ("(float[4] x, int64[1] n) => (y)", "y = Reshape (x, n)", {}, "must be a constant"),
        ("(float[4] x) => (y)", "y = Relu (z)", {}, "no earlier node makes its input z"),
        ("(float[N, T] x) => (y)", "y = Relu (x)", {}, "set defines.T"),
        ("(float[batch] x) => (y)", "y = Relu (x)", {"bach": 2}, "did you mean batch"),
        ("(float[N] x) => (y)", "y = Relu (x)", {"N": 0}, "whole number above 0"),
        ("(string[4] x) => (y)", "y = Identity (x)", {}, "type object are not supported"),
        ("(float[4] x) => (y)", "y = Relu (x", {}, "is not ONNX's text.*line: 4"),
    ],
)
def test_what_cannot_be_mapped_is_named(network, signature, nodes, defines, message):
    with pytest.raises(InputError, match=message):
        read_onnx(network(signature, nodes), defines=defines)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "holds no graph"),
        (b"PK\x03\x04 a PyTorch checkpoint", "holds no graph"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "Git LFS pointer"),
    ],
)
def test_a_file_that_is_no_network_is_refused(tmp_path, content, message):
    (tmp_path / "net.onnx").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_onnx(tmp_path / "net.onnx")
