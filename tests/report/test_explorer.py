"""Each of the explorer's actions in Chromium, against pandas on the same table."""

import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest

from tests.support.project import Project

pytestmark = pytest.mark.xdist_group("browser")
KIND = "<img src=x onerror=alert(1)>$$x$$"
AXES = ["cores", "kind", "banks"]
VIEW = "[...Bokeh.index.roots].find(view => view.model.name === name)"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    project, random = Project(tmp_path_factory.mktemp("explorer")), np.random.default_rng(1)
    levels = [[1, 2, 4, 8, 16, 32], ["plain", KIND], [1, 2, 3, 4]]
    rows = pd.MultiIndex.from_product(levels, names=AXES).to_frame(index=False)
    rows["delay"] = (10 + 40 / rows["cores"] ** 1.5 + random.random(len(rows))).round(3)
    rows["size"] = (rows["cores"] * (3 + rows["banks"]) + random.random(len(rows))).round(3)
    rows["heat"] = (100 * random.random(len(rows))).round(2)
    rows.to_csv(project.folder / "rows.csv", index=False)
    common = "model: table\nset: {file: rows.csv}\nregress: []\nplots: [{x: delay}]\n"
    rule = "constraints: [heat < 80]\nrecommend: {tolerance: 10%, cheapest: size}\n"
    project.run(f"{common}{rule}objectives: {{delay: min}}", until="report")
    project.run(f"{common}objectives: {{delay: min, size: min}}", "two", until="report")
    return project


@pytest.fixture
def table(made):
    return made.table()


def plotted(page):
    page.locator("#plots").scroll_into_view_if_needed()
    page.wait_for_selector("#scatter[data-drawn]")
    return page


def cheapest_near_best(rows):
    near = rows[rows["delay"] <= 1.1 * rows["delay"].min()]
    best = rows.loc[rows["delay"].idxmin()]
    near = near[1 - near["size"] / best["size"] >= near["delay"] / best["delay"] - 1]
    return rows.loc[near["size"].idxmin()]


def knee(rows):
    costs = rows[["delay", "size"]]
    front = costs[
        [
            not ((costs <= c).all(axis=1) & (costs < c).any(axis=1)).any()
            for _, c in costs.iterrows()
        ]
    ]
    logs = np.log(front)
    return rows.loc[((logs - logs.min()) / (logs.max() - logs.min())).sum(axis=1).idxmin()]


def setting(row):
    return ", ".join(f"{name} = {row[name]}" for name in AXES)


def marks(page, name):
    data = page.evaluate(f"name => {VIEW}.model.renderers[0].data_source.data", name)
    return pd.DataFrame(data).set_index("index").sort_index()


def assert_shows(page, rows, best):
    """The table, both plots and the recommendation."""
    while page.is_visible("#more"):
        page.click("#more")
    shown = page.evaluate("[...points.tBodies[0].rows].flatMap((r, i) => r.hidden ? [] : [i])")
    assert shown == list(rows.index)
    for name in ("scatter", "parallel"):
        states = marks(page, name)["state"]
        assert list(states.index[states != "out"]) == list(rows.index)
        assert list(states.index[states == "best"]) == [best.name]
    assert page.inner_text("#advice").startswith(f"Choose {setting(best)}:")


def place(page, name, x, y):
    page.locator(f"#{name}").scroll_into_view_if_needed()
    return page.evaluate(
        f"""async ([name, x, y]) => {{
            const view = {VIEW};
            await view.ready;
            const box = view.el.getBoundingClientRect();
            return [box.x + view.frame.x_scale.compute(x), box.y + view.frame.y_scale.compute(y)];
        }}""",
        [name, x, y],
    )


def drag(page, name, start, end):
    start, end = place(page, name, *start), place(page, name, *end)
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=4)
    page.mouse.up()


def test_budgets_and_filters_move_everything(made, table, visit):
    page, allowed = plotted(visit(made.report())), table[table["heat"] < 80]
    best = cheapest_near_best(allowed)
    assert best["delay"] > allowed["delay"].min()
    assert_shows(page, table, best)
    assert (
        f"cores = {best['cores']}, kind = {best['kind']} and banks = {best['banks']}"
        in page.inner_text(".answer")
    )

    page.focus("#budgets [name=size]")
    page.keyboard.press("Home")
    for _ in range(19):
        page.keyboard.press("ArrowRight")
    rows = table[table["size"].rank() <= 20]
    assert_shows(page, rows, cheapest_near_best(rows.query("heat < 80")))
    assert cheapest_near_best(rows.query("heat < 80")).name != best.name

    page.fill("#filter", "plain banks >= 2")
    rows = rows.query("kind == 'plain' and banks >= 2")
    assert_shows(page, rows, cheapest_near_best(rows.query("heat < 80")))

    page.press("#reset", "Enter")
    page.fill("#filter", "heat >= 80")
    assert page.inner_text("#advice").startswith("No design here can be recommended")
    page.press("#constrained", "Space")
    assert_shows(page, table.query("heat >= 80"), cheapest_near_best(table.query("heat >= 80")))
    page.fill("#filter", "hea < 3")
    assert page.inner_text("#shown") == "there is no column hea"


def test_brushes_in_either_plot_move_everything(made, table, visit):
    page = plotted(visit(made.report("two")))
    assert_shows(page, table, knee(table))
    page.select_option("#x", "banks")
    page.select_option("#y", "cores")
    page.wait_for_selector("#scatter[data-drawn='banks cores']")
    np.testing.assert_array_equal(marks(page, "scatter")[["x", "y"]], table[["banks", "cores"]])
    drag(page, "scatter", (1.5, 1.4), (3.5, 23))
    rows = table.query("2 <= banks <= 3 and 2 <= cores <= 16")
    assert_shows(page, rows, knee(rows))

    drag(page, "parallel", (0.8, 0.7), (1.2, 1.04))  # the second axis, where KIND is on top
    rows = rows[rows["kind"] == KIND]
    assert_shows(page, rows, knee(rows))
    page.locator("#brushes button", has_text="cores: 2 to 16").press("Enter")
    rows = table.query("2 <= banks <= 3 and kind == @KIND")
    assert_shows(page, rows, knee(rows))


def test_picked_designs_stand_side_by_side_with_their_commands(made, table, visit, cli):
    page = plotted(visit(made.report()))
    page.locator("#points tbody input").nth(4).press("Space")
    page.mouse.click(*place(page, "scatter", table["size"][6], table["delay"][6]))
    page.wait_for_selector("#picked th:nth-child(3)")
    pair = table.loc[[4, 6]]
    shown = {
        line.split("\t")[0]: line.split("\t")[1:]
        for line in page.locator("#picked tbody tr").all_inner_texts()
    }
    differing = {n for n in pair if pair[n].nunique() > 1} - {"cpu_seconds"}
    assert set(shown) == {name.replace("_", " ") for name in differing}
    change = float(re.search(r"\+(\d+)%", shown["size"][1])[1])
    assert change == round(100 * (table["size"][6] / table["size"][4] - 1))
    for command, delay in zip(
        page.locator("#picked .command").all_inner_texts(), pair["delay"], strict=True
    ):
        words = [
            word.replace("rows.csv", str(made.folder / "rows.csv")) for word in shlex.split(command)
        ]
        assert json.loads(cli(*words[1:]))["delay"] == delay
    page.mouse.move(*place(page, "scatter", table["size"][5], table["delay"][5]))
    page.get_by_text(f"{setting(table.loc[5])}, size").wait_for()
    assert page.locator("img[src=x]").count() == 0
    page.get_by_label("Drop design 1").press("Enter")
    assert page.locator("#points input:checked").count() == 1


def test_on_a_phone_a_tap_picks_and_a_drag_is_left_to_scroll(made, table, visit):
    page = plotted(visit(made.report(), width=375, has_touch=True, is_mobile=True))
    assert not page.is_checked("#brushing")
    page.touchscreen.tap(*place(page, "scatter", table["size"][0], table["delay"][0]))
    page.wait_for_selector("#picked table")
    page.tap("#brushing")
    drag(page, "parallel", (-0.2, 0.5), (0.2, 1.04))
    assert page.inner_text("#brushes").startswith("cores: 8 to 32")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert made.report().stat().st_size < 1e6
