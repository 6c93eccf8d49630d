"""Small networks, mapped and executed beside ONNX's reference evaluator."""

from pathlib import Path

import pytest

from dse.models.detail import Table
from dse.models.mapper import outcome, prepared
from dse.models.mapper.mapping.tables import Illegal
from dse.models.mapper.network import oracle
from dse.models.mapper.parameters import MapperParameters

PROGRAMS = Path(__file__).parent / "programs"
BLOCKS = {"program": PROGRAMS / "blocks.onnxtxt", "local_memory": "4 KiB", "bandwidth": "100 MB/s"}


def test_convolutions_are_fused_kept_on_the_chip_and_verified(evaluate_all):
    kept, plain = evaluate_all(
        "mapper", [BLOCKS | {"verify": True}, BLOCKS | {"keep_on_chip": False}]
    )
    assert kept["verified"] == "execution"
    assert kept["resident_bytes"] > plain["resident_bytes"] == 0
    assert kept["global_bytes"] < plain["global_bytes"]
    assert kept["bound_cycles"] <= kept["cycles"] < plain["cycles"]
    unfused = 2 * 4 * 81 * (8 + 16 + 16 + 8 + 12)
    assert plain["global_bytes"] < plain["compulsory_bytes"] + unfused


def test_the_layers_add_up_to_the_frame(evaluate, details):
    row = evaluate("mapper", **BLOCKS)
    table = next(
        d for d in details("mapper", **BLOCKS) if isinstance(d, Table) and d.title == "Layers"
    )
    columns = dict(zip(table.columns, zip(*table.rows, strict=True), strict=True))
    assert columns["Layer"] == (
        "stem",
        "expand",
        "depthwise",
        "project",
        "left",
        "right",
        "pool",
        "classes",
    )
    assert columns["Source"][0] == "Conv + BatchNormalization + Relu"
    assert sum(columns["Cycles"]) == pytest.approx(row["cycles"], abs=8)
    assert sum(columns["Global bytes"]) == row["global_bytes"]
    assert sum(columns["Energy (µJ)"]) == pytest.approx(row["joules"] * 1e6, abs=0.01)
    assert columns["Global bytes"][0] >= 4 * 3 * 18 * 18
    assert columns["Held by"][0] == "bandwidth"
    assert all(0 < each <= 100 for each in columns["Utilisation (%)"])


def test_attention_verifies_in_16_bits(evaluate):
    point = {"program": PROGRAMS / "encoder.onnxtxt", "defines": {"tokens": 10}, "element_bits": 16}
    row = evaluate("mapper", **point, local_memory=512, verify=True)
    assert row["verified"] == "execution"
    assert row["compulsory_bytes"] == 2 * (2 * 160 + 2 * 256 + 2 * 16)


def test_an_opaque_operator_is_placed_whole_at_its_cost(evaluate, network):
    program = network("(float[9, 4, 4] x) => (y)", "a = Relu (x)\nb = Det (a)\ny = Neg (b)")
    row = evaluate("mapper", program=program, opaque={"Det": 5000}, verify=True)
    assert (row["flops"], row["verified"]) == (144 + 5000 + 9, "execution")


def test_a_wrong_translation_fails_the_check(network, tmp_path, compiled, monkeypatch):
    path = network("(float[4, 8] x) => (y)", "y = LeakyRelu <alpha = 0.1> (x)")
    other = network("(float[4, 8] x) => (y)", "y = LeakyRelu <alpha = 0.11> (x)", name="b.onnxtxt")
    point, example = (
        MapperParameters(program=path, verify=True),
        oracle.example_of(other, {}, None, 2),
    )
    prepared.prepare(point, tmp_path)
    monkeypatch.setattr(oracle, "example_of", lambda *_: example)
    with pytest.raises(Illegal, match="where ONNX's evaluator leaves"):
        outcome.evaluate(prepared.analyses_in(tmp_path), point, compiled)


def test_narrow_elements_count_as_such_in_c(evaluate_all, written):
    text = "#include <stdint.h>\nvoid f(const T a[4096], T b[4096]) {\n"
    program = written(text + "for (int i = 0; i < 4096; i++) b[i] = a[i] * 3; }")
    points = [
        {"program": program, "defines": {"T": name}} for name in ("float", "_Float16", "int8_t")
    ]
    points[1]["verify"] = True
    single, half, byte, narrow = evaluate_all("mapper", [*points, points[2] | {"alu_type": "int8"}])
    assert [row["global_bytes"] // 8192 for row in (single, half, byte)] == [4, 2, 1]
    assert [row["operand_bytes"] for row in (single, half, byte)] == [4, 2, 1]
    assert half["verified"] == "execution"
    assert narrow["cycles"] == byte["cycles"]
    assert narrow["area_mm2"] < byte["area_mm2"] == single["area_mm2"]
    assert narrow["joules"] < byte["joules"] < single["joules"]
