"""Results that stay on the chip between groups, and weights between frames."""

import json

import pytest

from dse.models.detail import File

# The second product reads the first's results both by columns and backwards, so they cannot fuse.
PRODUCTS = """
void f(const float x[32][64], const float w[64][64], const float v[32][32], float y[32][64]) {
    float t[32][64];
    for (int i = 0; i < 32; i++)
        for (int j = 0; j < 64; j++) {
            t[i][j] = 0;
            for (int k = 0; k < 64; k++) t[i][j] += x[i][k] * w[k][j];
        }
    for (int i = 0; i < 32; i++)
        for (int j = 0; j < 64; j++) {
            y[i][j] = t[31 - i][63 - j];
            for (int k = 0; k < 32; k++) y[i][j] += v[i][k] * t[k][j];
        }
}"""
X, WEIGHTS = 4 * 32 * 64, 4 * (64 * 64 + 32 * 32)


@pytest.fixture(scope="module")
def point(tmp_path_factory):
    program = tmp_path_factory.mktemp("products") / "products.c"
    program.write_text(PRODUCTS)
    return {"program": program, "bandwidth": "50 MB/s", "local_memory": "12 KiB", "weights": "w, v"}


def test_only_inputs_and_outputs_move_when_all_else_fits(evaluate_all, point):
    changes = [{"verify": True}, {"weights": []}, {"keep_on_chip": False}]
    kept, results_only, neither = evaluate_all("mapper", [point | each for each in changes])
    assert (kept["global_bytes"], kept["verified"]) == (2 * X, "execution")
    assert kept["bound_cycles"] == 2 * X * 10 <= kept["cycles"]
    assert results_only["global_bytes"] == kept["compulsory_bytes"] == 2 * X + WEIGHTS
    assert neither["global_bytes"] > results_only["global_bytes"]


def test_a_part_stays_when_the_whole_does_not_fit(evaluate_all, point):
    small = point | {"local_memory": "6 KiB"}
    kept, neither = evaluate_all(
        "mapper", [small | {"verify": True}, small | {"keep_on_chip": False}]
    )
    assert 2 * X < kept["global_bytes"] < neither["global_bytes"]
    assert kept["verified"] == "execution"
    assert kept["local_bytes"] <= 6 * 1024


def test_without_links_a_processor_keeps_only_what_it_alone_uses(evaluate, point):
    row = evaluate("mapper", **point | {"links": "none", "local_memory": "64 KiB"}, verify=True)
    assert (row["link_bytes"], row["verified"]) == (0, "execution")


def test_an_array_that_is_written_is_no_weight(evaluate, point):
    row = evaluate("mapper", **point | {"weights": ["y"]})
    assert "weights: y is no array that is only read" in row["reason"]


def test_a_saved_mapping_must_leave_its_weights_alone(evaluate, details, point, written):
    saved = next(each.text for each in details("mapper", **point) if isinstance(each, File))

    def row(text, **changes):
        return evaluate("mapper", **point | changes, mapping=written(text, f"{len(text)}.json"))

    assert row(saved)["global_bytes"] == 2 * X
    assert "not among the `weights`" in row(saved, weights=[])["reason"]
    mapping = json.loads(saved)
    home = next(block for block in mapping["blocks"] if block.get("preloaded"))
    next(b for b in mapping["blocks"] if b["processor"] == home["processor"])["address"] = home[
        "address"
    ]
    assert "which is preloaded" in row(json.dumps(mapping))["reason"]
    assert "holds no value" in row(saved.replace(', "preloaded": true', ""))["reason"]


def test_the_radar_keeps_its_beams_on_32_small_memories(evaluate, source):
    machine = {"processors": 32, "local_memory": "8K words", "bandwidth": "1.6 GB/s"}
    row = evaluate("mapper", program=source("gmti"), **machine)
    assert row["cycles"] < 1.5 * row["bound_cycles"]
    assert row["resident_bytes"] >= 8 * 7 * 8 * 1536
