"""A closer look at one point, and the stalls of many."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dse.models.detail import Annotation, Chart, Detail, File, Finding, Source, Table
from dse.models.simt.execution import Execution
from dse.models.vortex.bare_metal import OUTPUT_FILE
from dse.models.vortex.parameters import VortexParameters
from dse.models.vortex.results import slot_cycles
from dse.models.vortex.stalls import WAITING_FOR, Stall
from dse.models.vortex.timing.replay import Timing

_NOTABLE, _HOT = 0.01, 0.2  # shares of the slots' cycles
_MOST_ROWS, _MOST_WORDS = 16, 1 << 16
_SHARE = "% of the issue slots' cycles"


def _stalls(point: VortexParameters, timing: Timing) -> Iterator[Detail]:
    shares = slot_cycles(point, timing)
    percent = {name: 100 * cycles / sum(shares.values()) for name, cycles in shares.items()}
    worst = max(Stall, key=lambda stall: shares[stall.name.lower()])
    yield Finding(
        "Where the time goes",
        f"The cores issue in {percent['issue']:.0f}% of their slots' cycles, and wait for"
        f" {WAITING_FOR[worst]} in {percent[worst.name.lower()]:.0f}%.",
    )
    data: dict[str, list[Any]] = {"state": list(percent), _SHARE: list(percent.values())}
    caption = "An empty cycle is charged to what held up the instruction that issues next."
    yield Chart(
        "Issue and stalls", "bar", data, "state", _SHARE, caption=caption, is_breakdown=True
    )


def _kernels(run: Execution, timing: Timing) -> Table:
    totals: dict[str, np.ndarray[tuple[int], np.dtype[np.int64]]] = {}
    for launch, cycles in zip(run.launches, timing.cycles, strict=True):
        counts = np.array([1, cycles, launch.warp_instructions, launch.flops])
        totals[launch.kernel] = totals.get(launch.kernel, 0) + counts
    rows: list[list[Any]] = [[name, *counts.tolist()] for name, counts in totals.items()]
    columns = ("kernel", "launches", "cycles", "warp instructions", "flops")
    return Table("Kernels", columns, rows, caption="The runtime's instructions are not counted.")


def _sources(run: Execution, point: VortexParameters, timing: Timing) -> Iterator[Source]:
    total = sum(slot_cycles(point, timing).values())
    for module, table, timed in zip(run.modules, run.instructions, timing.operations, strict=True):
        places = pd.DataFrame({name: table[name] for name in ("file", "line")})
        for name in ("issued", "stalled"):
            places[name] = timed[name][: len(table)] / total
        remarks = defaultdict(list)
        for (file, line), issued, stalled in places.groupby(["file", "line"]).sum().itertuples():
            if line and issued + stalled >= _NOTABLE:
                text = f"{issued:.0%} issuing, {stalled:.0%} waiting"
                kind = "hot" if issued + stalled >= _HOT else "warm"
                remarks[file].append(Annotation(int(line), text, kind))
        for file, notes in remarks.items():
            source = module.files[file]
            caption = "Shares of the issue slots' cycles, for lines with at least 1%."
            yield Source(source.name, source.text, notes, caption=caption)


def _hottest(run: Execution, timing: Timing) -> Table:
    table = run.instructions[0]
    timed = timing.operations[0][: len(table)]
    order = np.argsort(-(timed["issued"] + timed["stalled"]), kind="stable")[:_MOST_ROWS]
    rows: list[list[Any]] = [
        [f"{table['address'][i]:#x}", int(timed["issued"][i]), int(timed["stalled"][i])]
        for i in sorted(order)
    ]
    return Table("The costliest instructions", ("address", "issued", "cycles waited"), rows)


def _outputs(run: Execution, point: VortexParameters) -> Iterator[File]:
    if run.output:
        yield File("What it printed", "console.txt", run.output)
    if (path := run.folder / OUTPUT_FILE).exists():
        words = np.fromfile(path, "<u4", min(path.stat().st_size // 4, _MOST_WORDS))
        rows = zip(words.tolist(), words.view("<i4").tolist(), words.view("<f4"), strict=True)
        lines = (f"{bits:#010x},{integer},{real!s}\n" for bits, integer, real in rows)
        yield File(
            f"The words of {point.output_symbol}", "output.csv", "bits,int,float\n" + "".join(lines)
        )


def describe(run: Execution, point: VortexParameters, timing: Timing) -> list[Detail]:
    found = list(_stalls(point, timing))
    if run.modules[0].language == "elf":
        found.append(_hottest(run, timing))
    else:
        found += [_kernels(run, timing), *_sources(run, point, timing)]
    return [*found, *_outputs(run, point)]


def _varies(table: pd.DataFrame, name: str, workload: str | None) -> bool:
    rows = table if workload is None else table[table["workload"] == workload]
    return bool(rows[name].nunique() > 1)


def summarise(table: pd.DataFrame) -> list[Detail]:
    """The stalls of each workload's fastest point."""
    work = [name for name in table if name == "workload" or str(name).startswith("args.")]
    varied = [name for name in work if table[name].nunique(dropna=False) > 1]
    fastest = table.sort_values("cycles").drop_duplicates(varied or work).sort_index()
    if not 1 < len(fastest) <= _MOST_ROWS:
        return []
    stalls = {stall.name.lower(): fastest[f"stall_{stall.name.lower()}"] for stall in Stall}
    cycles = pd.DataFrame({"issue": fastest["warp_instructions"], **stalls})
    shares = 100 * cycles.div(cycles.sum(axis=1), axis=0)
    shares["workload"] = [
        " ".join(
            Path(value).stem if name == "workload" else str(value)
            for name, value in row.items()
            if pd.notna(value) and (name == "workload" or _varies(table, name, row.get("workload")))
        )
        for row in fastest[varied].to_dict("records")
    ]
    data = shares.melt("workload", var_name="state", value_name=_SHARE).to_dict("list")
    title = "Where each workload's time goes, on its fastest machine"
    return [Chart(title, "stacked", data, "workload", _SHARE, hue="state")]
