import pytest

from dse.models.detail import File
from dse.models.mapper.analysis.reductions import split_reductions
from dse.models.mapper.frontend.read import read_c

MACHINE = {"processors": 8, "alus": 1, "bandwidth": "1 TB/s", "overlap_frames": False}


@pytest.mark.parametrize("function", ["dot", "vector_matrix", "softmax"])
def test_a_reduction_with_few_results_uses_all_processors(evaluate_all, source, function):
    point = {"program": source("sums"), "function": function, **MACHINE}
    whole, split = evaluate_all(
        "mapper", [point, point | {"split_reductions": True, "verify": True}]
    )
    assert whole["occupancy"] < 0.4
    assert split["occupancy"] > 0.85
    assert (split["processors_used"], split["verified"]) == (8, "execution")


def test_integers_split_exactly_and_the_saved_mapping_says_so(evaluate, details, source, written):
    point = {"program": source("sums"), "function": "integers", **MACHINE}
    assert (
        len(
            [
                a
                for a in split_reductions(read_c(point["program"], function="integers")[0]).arrays
                if "_parts" in a
            ]
        )
        == 3
    )
    files = [
        each for each in details("mapper", **point, split_reductions=True) if isinstance(each, File)
    ]
    assert '"split_reductions": true' in files[0].text
    assert (
        evaluate("mapper", **point, mapping=written(files[0].text, "m.json"))["verified"]
        == "execution"
    )


def test_what_depends_on_its_order_is_left_alone(source):
    program = read_c(source("sums"), function="impostors")[0]
    assert split_reductions(program) is program
