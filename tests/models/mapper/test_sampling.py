"""Frames of very many tiles, whose figures are scaled from a sample."""

import pytest

from dse.models.detail import Finding

SOLVE = """
void f(double A[N][N]) {
    for (int i = 0; i < N; i++)
        for (int j = 0; j < i; j++) {
            double w = A[i][j];
            for (int k = 0; k < j; k++) w -= A[i][k] * A[k][j];
            A[i][j] = w / A[j][j];
        }
}"""


def test_a_sample_gives_the_whole_mappings_figures(evaluate_all, written):
    point = {"program": written(SOLVE), "defines": {"N": 150}, "local_memory": "24 words"}
    sample, whole = evaluate_all("mapper", [point, point | {"verify": True, "verify_limit": 0}])
    assert sample["simulated_share"] < 0.2
    assert (whole["simulated_share"], whole["verified"]) == (1, "structure")
    for name in ("cycles", "global_bytes", "kernels", "moves"):
        assert sample[name] == pytest.approx(whole[name], rel=0.05)


def test_the_sample_does_not_grow_with_the_tiles(evaluate_all, details, source):
    point = {"program": source("gemm"), "local_memory": "24 words"}
    small, large = evaluate_all("mapper", [point, point | {"defines": {"N": 4096}, "verify": True}])
    assert large["kernels"] == pytest.approx(512 * small["kernels"], rel=0.02)
    assert large["cycles"] == pytest.approx(512 * small["cycles"], rel=0.02)
    assert large["kernels"] * large["simulated_share"] < 50_000
    assert (large["verified"], "is not verified" in large["notes"]) == ("none", True)
    assert any(
        isinstance(each, Finding) and "sample" in each.text for each in details("mapper", **point)
    )
