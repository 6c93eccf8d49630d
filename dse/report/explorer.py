"""What templates/explorer.js works on: the table of designs, its settings, and BokehJS."""

import base64
import gzip
import json
from dataclasses import dataclass, replace
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import numpy as np

from dse.analysis.derived import is_number, numbers
from dse.analysis.designs import is_acceptable
from dse.analysis.outcome import Analysis
from dse.analysis.steps import results_to_weigh
from dse.report.blocks import Grid
from dse.report.grids import listing
from dse.store.kept import kept
from dse.study.study import AS_CONFIRMED, Study

_MAX_COORDINATES = 10
_MAX_BUDGETS = 6


@dataclass(frozen=True)
class Explorer:
    grid: Grid
    settings: dict[str, Any]
    library: str  # gzipped, in base 64; "" where there is nothing to plot


@kept
def _library() -> str:
    """Read from Bokeh's package, whose Python side is never imported."""
    folder = Path(str(distribution("bokeh").locate_file("bokeh/server/static/js")))
    scripts = [(folder / name).read_bytes() for name in ("bokeh.min.js", "bokeh-api.min.js")]
    return base64.b64encode(gzip.compress(b"\n".join(scripts), 6, mtime=0)).decode()


def _standing(analysis: Analysis) -> dict[int, dict[str, str]]:
    """For each listed design that could be recommended, what the rule needs to know of it."""
    own = analysis.decisive.tables
    rows = analysis.confirmation.rows if analysis.confirmation else np.arange(len(own.designs))
    prices = numbers(own.designs[own.cheapest]) if own.cheapest else np.full(len(rows), np.nan)
    usable = np.isfinite(own.costs).all(axis=1) & (own.bounds == "")
    acceptable = is_acceptable(own.designs)
    return {
        int(rows[place]): {
            "costs": json.dumps(own.costs[place].tolist()),
            "order": str(place),
            **({"price": repr(float(prices[place]))} if np.isfinite(prices[place]) else {}),
            **({} if acceptable[place] else {"ruled": "out"}),
        }
        for place in np.flatnonzero(usable & np.isin(rows, analysis.listed.designs))
    }


def _commands(analysis: Analysis) -> dict[int, str]:
    """A design's has a line for each member of its suite, and for each run that confirmed it."""
    lines: dict[int, list[str]] = {}
    for point, command in analysis.commands.items():
        lines.setdefault(int(analysis.tables.design[point]), []).append(command)
    if both := analysis.confirmation:
        for design, command in zip(both.tables.design, analysis.confirming_commands, strict=False):
            lines.setdefault(int(both.rows[design]), []).append(command)
    return {design: "\n".join(filter(None, own)) for design, own in lines.items()}


def explorer(study: Study, analysis: Analysis) -> Explorer:
    tables, rows, question = analysis.tables, analysis.listed.designs, study.question
    standing, commands = _standing(analysis) if question.objectives else {}, _commands(analysis)
    grid = listing(study, analysis, tables.designs, rows, rows, [commands[row] for row in rows])
    grid = replace(
        grid,
        rows=[
            replace(shown, data=standing.get(row, {}))
            for row, shown in zip(rows.tolist(), grid.rows, strict=True)
        ],
    )

    def present(names: list[str]) -> list[str]:
        """With `confirm`, it is the second model's values that decide."""
        own = (n + AS_CONFIRMED if n + AS_CONFIRMED in grid.names else n for n in names)
        return [name for name in dict.fromkeys(own) if name in grid.names]

    results = present([*tables.targets, *results_to_weigh(study, tables)])
    objectives, causes = present([*question.objectives]), present(tables.causes)
    y = next(iter([*results, *causes]), None)
    across = [*objectives, *present([tables.cheapest or ""] * bool(objectives)), *causes, *results]
    lower = {name: way == "min" for name, way in question.objectives.items()}
    weighed = present(results_to_weigh(study, tables))
    own = analysis.decisive.tables
    settings = {
        "x": next((name for name in across if name != y), y),
        "y": y,
        "axes": present(tables.axes),
        "objectives": objectives,
        "coordinates": [*dict.fromkeys([*causes[: _MAX_COORDINATES - 3], *results])][
            :_MAX_COORDINATES
        ],
        # Each with whether it is an upper limit.
        "budgets": [
            [name, lower.get(name.removesuffix(AS_CONFIRMED), _is_capped(study, name))]
            for name in weighed[:_MAX_BUDGETS]
            if is_number(tables.designs[name])
        ],
        "tolerance": question.tolerance,
        "cheapest": own.cheapest and analysis.vocabulary.label(own.cheapest),
        "isSample": len(rows) < len(tables.designs),
    }
    return Explorer(grid, settings, _library() if len(rows) > 1 and y else "")


def _is_capped(study: Study, name: str) -> bool:
    """Unless a constraint asks for at least so much of it."""
    start = name.removesuffix(AS_CONFIRMED) + ">"
    return not any(c.text.replace(" ", "").startswith(start) for c in study.question.constraints)
