"""Reports as their reader meets them, in headless Chromium."""

import io
import json
import re
import shlex

import pandas as pd
import pytest

from dse.models.detail import File
from dse.report.page import detail_page
from dse.workflow.indexing import index
from tests.support.project import Project

pytestmark = pytest.mark.xdist_group("browser")
HOSTILE = "<img src=x onerror=alert(1)></script><b>$x^$ {{7*7}} '\""
STUDY = f"""
    title: {json.dumps(HOSTILE)}
    description: {json.dumps(HOSTILE)}
    model: toy
    set: {{note: {json.dumps(HOSTILE)}}}
    sweep:
      size: {{from: 1K, to: 64K, times: 2}}
      x: [1, 2, 3]
      kind: [fast, slow, off]
    objectives: {{time: min, area: min}}
    constraints: [area < 50 KiB]
"""


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("report"))
    project.run(STUDY, until="report")
    return project


def column(page, name):
    place = page.locator("#points th").all_inner_texts().index(name) + 1
    return page.locator(f"#points tr:not([hidden]) td:nth-child({place})").all_inner_texts()


def test_users_text_stays_text(made, visit):
    page = visit(made.report())
    assert page.inner_text("h1") == page.title() == HOSTILE
    assert page.locator("b, img[src=x]").count() == 0
    assert HOSTILE in page.inner_text("#failures")


def test_the_report_opens_with_findings_from_the_data(made, visit):
    page = visit(made.report())
    assert "Choose size = " in page.inner_text(".answer")
    assert "x = 1 and kind = fast" in page.inner_text(".answer")
    findings = page.inner_text("header")
    assert "the Pareto front, which has 6 of the 36 designs that meet the constraints" in findings
    assert "area < 50 KiB rules out 6 of 42 designs" in findings
    assert "21 of 63 points cannot be built or run" in findings
    assert "Time depends on size" in findings
    headings = set(page.locator("h3").all_inner_texts())
    assert {"The Pareto front", "Gantt", "Map", "Tree", "Source", "The formula"} <= headings


def test_the_table_sorts_filters_and_downloads(made, visit):
    page = visit(made.report())
    page.fill("#filter", "size >= 32 KiB slow x<3")
    assert column(page, "size") == ["32 KiB", "32 KiB", "64 KiB", "64 KiB"]
    for _ in range(2):
        page.locator("#points th", has_text=re.compile("^time$")).click()
    assert column(page, "x") == ["2", "2", "1", "1"]
    with page.expect_download() as download:
        page.click("#download")
    saved = pd.read_csv(io.BytesIO(download.value.path().read_bytes()))
    assert list(saved["size"]) == list(made.table()["size"])


def test_a_rows_command_repeats_its_point(made, visit, cli):
    page = visit(made.report())
    page.locator("#points tbody tr").nth(4).press("Enter")
    row = json.loads(cli(*shlex.split(page.inner_text("#table .command"))[1:]))
    assert (row["time"], row["echo"]) == (made.table()["time"][4], HOSTILE)


def test_pointing_at_the_front_shows_the_design(made, visit):
    page = visit(made.report())
    image = page.locator("img[data-tips]").first
    x, y, text = json.loads(image.get_attribute("data-tips"))[0]
    box = image.bounding_box()
    image.hover(position={"x": x * box["width"], "y": y * box["height"]})
    assert page.inner_text("#tip") == text
    assert "kind = fast" in text


def test_a_phone_and_a_printer_need_no_sideways_scrolling(made, visit):
    page = visit(made.report(), width=375)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    page.set_viewport_size({"width": 720, "height": 900})
    page.emulate_media(media="print")
    assert page.evaluate("document.documentElement.scrollWidth") <= 720


def test_the_index_has_each_answer_and_marks_a_changed_study(made, visit, monkeypatch):
    monkeypatch.chdir(made.folder)
    index()
    page = visit(made.report("index"))
    assert visit(made.report()).inner_text(".answer") in page.inner_text(".card")
    assert page.locator(".card img").count() == 1
    assert page.locator(".stale").count() == 0
    made.study(STUDY.replace("50 KiB", "60 KiB"))
    index()
    assert visit(made.report("index")).locator(".stale").count() == 1
    made.study(STUDY)


@pytest.mark.parametrize(
    ("study", "answer"),
    [
        ("", "At the one point with a result, time = 62.5 ms"),
        ("sweep: {x: [1, 2, 3]}, objectives: {area: min}", "Area is 1,024 for all 3 designs"),
        ("sweep: {x: [1, 2]}, set: {kind: off}", "No design of the 2 has a result"),
        ("sweep: {x: [1, 2]}, objectives: {time: min}, constraints: x > 5", "None of the 2"),
        (
            "sweep: {x: [0, 1, 2]}, derive: {d: 1 / x}, objectives: {d: max}",
            "Choose x = 1. It gives d = 1.",
        ),
        (
            "sweep: {x: [1, 2], kind: [fast, slow]}, baseline: {kind: fast}",
            "Against kind = fast, time is 2 times as much with slow",
        ),
    ],
)
def test_thin_results_still_give_a_sensible_page(project, study, answer):
    project.run(f"{{model: toy, details: [], {study}}}", until="report")
    text = re.sub(r"base64,[^\"]*", "", project.report().read_text()).partition("<main>")[2]
    assert answer in text
    assert not re.search(r"\b(nan|None\b(?! of)|inf)\b", text.partition("<script")[0])


def test_a_comparison_says_which_study_wins(project, visit):
    project.study(
        "{model: toy, sweep: {size: [1K, 4K], x: [1, 2]}, constraints: x < 2, details: []}", "one"
    )
    project.study("{model: toy, sweep: {size: [4K, 64K]}, set: {kind: slow}, details: []}", "two")
    project.run("{compare: [one, two], objectives: {time: min, area: min}}", until="report")
    page = project.report().read_text()
    assert "The best time is 15.62 ms in two and 31.25 ms in one." in page
    assert "common front are 2 from one and 1 from two." in page
    assert "a front of 3 among 4" in visit(project.report()).inner_text("#advice")


def test_a_design_that_studies_share_is_credited_to_each(project):
    project.study("{model: toy, sweep: {size: [1K, 4K]}, details: []}", "one")
    project.study("{model: toy, sweep: {size: [1K, 4K, 16K]}, details: []}", "two")
    project.run("{compare: [one, two], objectives: {time: min, area: min}}", until="report")
    page = project.report().read_text()
    assert "3 designs of their common front are 3 from two and 2 from one; 2 are in more" in page
    assert ", in each of one and two." in page
    assert page.count(">one, two<") == 2


def test_backquotes_in_a_caption_give_code_and_nothing_else():
    caption = "Set `a < b`, <script>and</script> `<i>`"
    page = detail_page("dse eval", [File("Notes", "notes.txt", "text", caption=caption)])
    assert "<code>a &lt; b</code>, &lt;script&gt;and&lt;/script&gt; <code>&lt;i&gt;</code>" in page
