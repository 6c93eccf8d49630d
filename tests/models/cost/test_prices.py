"""Structures against sums worked out from the price file's figures, and users' price files."""

from pathlib import Path

import numpy as np
import pytest

from dse.errors import InputError
from dse.models import Columns
from dse.models.cost.fpga import vortex_resources
from dse.models.cost.library import SHIPPED
from dse.models.cost.parameters import CostParameters
from dse.models.cost.price_file import read_prices
from dse.models.cost.pricing import Array, Dram, Link, Logic, breakdown, price

ADDER = [Logic("adders", "int_add", count=10, uses=1000)]


def near(value):
    return pytest.approx(value, rel=1e-9, abs=0)


def at(**parameters):
    return Columns.of(CostParameters.model_validate(parameters), {})


def priced(structures, seconds=1.0, **parameters):
    found = price(structures, at(**parameters), seconds)
    return {name: np.asarray(value).item() for name, value in found.items()}


@pytest.fixture
def file(tmp_path):
    def write(text, name="prices.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


def test_logic_at_its_own_node_costs_what_the_file_says():
    found = priced(ADDER, 2.0, node=40, temperature=300)
    assert found["area_mm2"] == near(10 * 278e-6)
    assert found["static_joules"] == near(2 * 10 * 2.25e-6)
    assert found["joules"] == near(1000 * 0.21e-12 + found["static_joules"])
    assert found["watts"] == near(found["joules"] / 2)


def test_a_links_length_follows_the_chips_side():
    logic = Logic("logic", "flip_flop", count=4 / 5.98e-6)  # 4 mm2
    found = priced([logic, Link("link", 256, span=5, bytes=32)], 0, node=40)
    assert found["joules"] == pytest.approx(310e-12, rel=0.01, abs=0)  # Keckler's example
    assert found["area_mm2"] == near(4 + 256 * 10 * 160e-6)


@pytest.mark.parametrize(("kind", "for_a_bit"), [("ddr", 20), ("gddr5", 14), ("hbm2", 3.9)])
def test_dram_costs_its_published_energy_at_any_node(kind, for_a_bit):
    for node in (7, 65):
        found = priced([Dram("DRAM", 1000)], node=node, dram_type=kind)
        assert found["dram_joules"] == pytest.approx(8000 * for_a_bit * 1e-12, rel=0.01, abs=0)
        assert found["area_mm2"] == 0


def test_an_array_costs_what_the_sram_model_says(evaluate):
    one = evaluate("sram", size="48 KiB", ways=12, node=28)
    cache = Array("L1", 48 << 10, line=64, ways=12, count=3, reads=70, writes=30)
    found = priced(
        [cache, Array("absent", 0, reads=5), Array("table", 0, holds_data=False)], node=28
    )
    assert found["area_mm2"] == near(3 * one["area_mm2"])
    dynamic = 70 * one["read_joules"] + 30 * one["write_joules"]
    assert found["joules"] == near(dynamic + 3 * one["leakage_watts"])
    assert found["sram_bytes"] == 144 << 10


def test_every_items_area_grows_with_the_node():
    nodes = np.arange(7.0, 181)
    given = at()
    points = Columns(len(nodes), lambda n: nodes if n == "node" else given[n].repeat(len(nodes)))
    for item in {item for item, unit in read_prices(SHIPPED) if unit == "mm²"}:
        assert (np.diff(price([Logic("", item)], points)["area_mm2"]) > 0).all(), item


def test_the_breakdown_has_two_digits_and_says_where_it_holds():
    table, *_ = breakdown([*ADDER, *ADDER], at(node=40, temperature=300), 1.0)
    assert table.rows[0] == ["adders", "0.0056 mm²", "100%", "420 pJ", "45 µJ", "100%", "45 µW"]
    assert "40 nm, with hp devices at 300 K" in table.caption
    assert "14 nm (extrapolated)" in breakdown(ADDER, at(node=14))[0].caption


@pytest.mark.parametrize(
    "text",
    [
        "item,energy_pj\nint_add,2\n",
        "\ufeffOur library\n\nItem;Energy (pJ);Source\n\nINT ADD;2.0;mine\n",
        "item\tenergy_pj\tarea_um2\nint_add\t0.002 nJ\t\n",
        "item,node_nm,energy_pj\nint_add,88,4\nint_add,22 nm,1\n",
    ],
)
def test_a_users_figure_replaces_that_figure_alone(file, text):
    found = priced(ADDER, 0, node=44, prices=file(text))
    assert found["joules"] == near(2000e-12)
    assert found["area_mm2"] == near(priced(ADDER, node=44)["area_mm2"])


def test_a_users_dram_is_not_scaled_with_the_chip(file):
    path = file("item,node_nm,energy_pj\nddr,45,10\ndram_row,45,0\n")
    assert priced([Dram("DRAM", 1)], node=7, prices=path)["joules"] == near(80e-12)


def test_a_copy_of_the_shipped_file_changes_nothing(file):
    design = [*ADDER, Link("link", 8, bytes=9), Dram("DRAM", 9, bandwidth=1e9)]
    assert priced(design, prices=file(SHIPPED.read_text())) == priced(design)


def test_a_users_macro_corrects_every_array(file, evaluate):
    path = file("item,node_nm,area_um2,energy_pj\nsram,28,90000,12\n")
    own = evaluate("sram", kind="ram", node=28, prices=path)
    assert (own["area_mm2"], own["read_joules"]) == (near(0.09), near(12e-12))
    shipped = evaluate("sram", kind="ram", node=28)
    assert own["leakage_watts"] == shipped["leakage_watts"]
    large = [evaluate("sram", size="1 MiB", node=45, **more) for more in ({"prices": path}, {})]
    assert large[0]["area_mm2"] / large[1]["area_mm2"] == near(0.09 / shipped["area_mm2"])


def test_a_plug_in_may_have_items_of_its_own(file):
    design = [Logic("FFT", "mine.butterfly", count=2)]
    assert priced(design, prices=file("item,area_um2\nmine.butterfly,500\n"))["area_mm2"] == 0.001
    with pytest.raises(InputError, match=r"no price file has the item mine\.butterfly"):
        priced(design)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "item,energy_pj\nint_add,1\nint_ad,2\n",
            ":3: int_ad is not an item; did you mean int_add",
        ),
        ("item,energy\nint_add,1\n", ":1: energy is not a column; did you mean energy_pj"),
        ("energy_pj,area_um2\n1,2\n", ":1: the header needs a column called item"),
        ("item,energy_pj\n\nint_add,-1\n", ":3: energy_pj is -1"),
        ("item,energy_pj\nint_add,nan\n", ":2: energy_pj is nan"),
        ("item,energy_pj\nint_add,2 mW\n", ":2: .*is not an energy"),
        ("item;energy_pj\nint_add;1,5\n", ":2: the comma .* is ambiguous"),
        ("item,energy_pj\nint_add,\n", ":2: int_add has no figure"),
        ("item,energy_pj\nint_add,1\nint_add,2\n", ":3: int_add has an energy_pj already"),
        ("item,node_nm,energy_pj\nint_add,0.04,1\n", ":2: node_nm is 0.04"),
        ("item,device,energy_pj\nint_add,fast,1\n", ":2: fast is not a device"),
        ("item,energy_pj\nint_add,1,2\n", ":2: this row has 3 cells"),
    ],
)
def test_a_bad_price_file_is_refused_with_its_line(file, evaluate, text, message):
    with pytest.raises(InputError, match=rf"prices\.csv{message}"):
        evaluate("sram", prices=file(text))


@pytest.mark.parametrize(
    ("cores", "quartus"), [(4, [117_451, 173_797, 713, 112]), (16, [359_139, 546_782, 2285, 448])]
)
def test_the_fpga_estimate_is_near_builds_that_set_no_constant(cores, quartus):
    assert list(vortex_resources(cores, 4, 4, 0).values()) == pytest.approx(quartus, rel=0.06)


def test_the_documented_plug_in_prices_its_point():
    page = (Path(__file__).parents[3] / "docs/extending.md").read_text()
    names = {}
    exec(page.partition("## Prices")[2].split("```")[1].removeprefix("python"), names)
    model, point = names["Filter"](), names["Point"](node=40)
    found = model.price(Columns.of(point, model.evaluate_one(point, None)))
    assert found.keys() | {"products"} == model.metrics.keys()
    assert "node" not in model.identity(point) and found["area_mm2"] > 8 * 8970e-6
