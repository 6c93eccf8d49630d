"""The files for a paper, and the look of figures."""

import re
import xml.etree.ElementTree as ET
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from dse.analysis.labels import labels_of
from dse.analysis.wording import Vocabulary
from dse.report.blocks import Figure, Paragraph
from dse.report.charts import Sketch, draw
from dse.report.layout import arranged, panel_spans
from dse.report.palette import Palette
from dse.report.paper import latex_text
from tests.support.project import Project

STUDY = """
    model: toy
    sweep: {size: [1K, 4K, 16K], x: [1, 2], kind: [fast, slow]}
    objectives: {time: min, area: min}
    labels: {x: "50% of $x_1"}
    regress: []
    details: []
    plots: [{x: size, y: time, hue: kind, lead: true}]
"""


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("paper"))
    project.run(STUDY, until="report")
    return SimpleNamespace(project=project, folder=project.folder / "reports/figures/s")


def test_the_page_links_to_every_file_and_the_lead_is_first(made):
    links = re.findall(r'href="figures/s/([^"]+)"', made.project.report().read_text())
    assert sorted(links) == sorted(path.name for path in made.folder.iterdir())
    assert links[:3] == ["time-by-size.pdf", "time-by-size.svg", "time-by-size.csv"]


def test_a_figure_is_a_column_wide_and_carries_its_font(made):
    pdf = (made.folder / "time-by-size.pdf").read_bytes()
    assert float(re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", pdf)[1]) == pytest.approx(3.33 * 72)
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf
    svg = ET.parse(made.folder / "time-by-size.svg").getroot()
    assert svg.get("width") == "239.76pt"
    assert "data:font/woff" in "".join(svg.itertext())


def test_no_font_is_missing(caplog):
    draw(pd.DataFrame({"x": [1, 2], "Ж": [3, 4]}), Sketch("line", "x", "Ж"), Vocabulary())
    assert "findfont" not in caplog.text


def test_a_figures_csv_has_what_is_drawn(made):
    drawn = pd.read_csv(made.folder / "time-by-size.csv").set_index(["kind", "size"]).sort_index()
    expected = made.project.table().groupby(["kind", "size"])["time"].agg(["median", "min", "max"])
    np.testing.assert_allclose(drawn[["time", "time_least", "time_most"]], expected)


def test_the_front_is_a_latex_table_in_which_text_stays_text(made):
    lines = (made.folder / "designs.tex").read_text().splitlines()
    assert lines[2] == r"size & 50\% of \$x\_1 & kind & time & area \\"
    assert lines[5].startswith(r"\textbf{4 KiB} & \textbf{1} & \textbf{fast}")
    assert latex_text("\\input{x}\n[a]") == r"\textbackslash{}input\{x\} {[}a{]}"


def test_a_changed_study_leaves_no_old_figure(project):
    project.run(
        "{model: toy, sweep: {x: [1, 2]}, details: [], plots: {x: x, y: time}}", until="report"
    )
    project.run("{model: toy, sweep: {x: [1, 2]}, details: [], plots: {x: x, y: area}}")
    assert not list(project.folder.glob("reports/figures/s/*"))


def test_a_category_keeps_its_colour_in_a_figure_that_lacks_others():
    table = pd.DataFrame({"policy": ["lru", "fifo", "random"], "ways": [1, 2, 4]})
    palette = Palette(table)
    for name in table:
        part, whole = palette.of_column(table[name][1:]), palette.of_column(table[name])
        assert part.items() < whole.items() and len(set(whole.values())) == 3
    again = palette.of_kinds(["new", "random"])
    assert again["random"] == palette.of_column(table["policy"])["random"] != again["new"]


@pytest.mark.parametrize("count", range(1, 9))
def test_no_row_is_half_empty(count):
    blocks = [Figure("", "", []), Paragraph("", ""), *[Figure("", "", [])] * (count - 1)]
    for spans in (panel_spans(count), [span for _, span in arranged(blocks)]):
        ends = np.cumsum(spans)
        assert set(range(6, ends[-1] + 6, 6)) <= set(ends)


def test_names_become_words_unless_two_would_read_alike():
    names = ["l1_size", "area_mm2", "read_joules", "read_joules_ratio", "l2_mshrs", "args.n", "n"]
    assert list(labels_of(names, {}).values()) == [
        *("L1 size", "area", "read energy", "relative read energy", "L2 MSHRs"),
        *("args.n", "n"),
    ]
