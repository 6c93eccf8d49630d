"""What a table of GPU points says about the prefetcher, beside what its authors found."""

from collections.abc import Iterator
from pathlib import PurePath
from statistics import geometric_mean

import pandas as pd

from dse.models.detail import Chart, Detail, Finding
from dse.models.gpu.analyser.classes import IndexClass
from dse.models.gpu.verdict import verdict

_PUBLISHED = {"published: +20%": 1.20, "published: +49%": 1.49}  # by Lashgar and Baniasadi
_CEILING = "zero-latency memory"
_RULES = {
    (False, False): "the published rules",
    (True, False): "launch constants",
    (False, True): "bounded induction",
    (True, True): "launch constants and bounded induction",
}
_MACHINES = {kind: f"{kind}-Machine" for kind in "ISR"} | {"next_line": "next-line"}
_NOTICEABLE = 0.99  # a speed-up below this is a slow-down


def _predictability(table: pd.DataFrame) -> Iterator[Detail]:
    sentences = []
    for rules, rows in table.drop_duplicates(["rules", "name"]).groupby("rules", sort=False):
        counts = rows.set_index("name")[[f"indexes_{each}" for each in IndexClass]]
        counts.columns = [each.label for each in IndexClass]
        if total := counts.to_numpy().sum():
            predictable = counts[[each.label for each in IndexClass if each.predictable]]
            sentences.append(f"{predictable.to_numpy().sum() / total:.0%} under {rules}")
            long = counts.rename_axis("workload").reset_index()
            long = long.melt("workload", var_name="class", value_name="indexes")
            title = f"Global array indexes by class, under {rules}"
            yield Chart(title, "stacked", long.to_dict("list"), "workload", "indexes", "class")
    if sentences:
        yield Finding(
            "Predictable indexes",
            f"Of all the workloads' indexes, the predictable ones are {'; '.join(sentences)}.",
            is_answer=len(sentences) > 1,  # the study varies the rules
        )


def _speedups(table: pd.DataFrame, rules: str) -> Iterator[Detail]:
    ceilings = table.assign(machine=_CEILING, speedup=table["ceiling_speedup"])
    best = pd.concat([table, ceilings]).groupby(["machine", "name"], sort=False)["speedup"].max()
    best = best.rename_axis(["machine", "workload"]).rename("speed-up").reset_index()
    parts = []
    for machine, own in best.groupby("machine", sort=False):
        slower = own[own["speed-up"] < _NOTICEABLE]
        losses = ", ".join(f"{name} {gain - 1:+.0%}" for _, name, gain in slower.to_numpy())
        mean = f"{machine} {geometric_mean(own['speed-up']) - 1:+.0%}"
        parts.append(f"{mean} (slower: {losses})" if losses else mean)
    which = (
        "each workload's best point"
        if table.duplicated(["machine", "name"]).any()
        else "the workloads"
    )
    yield Finding(
        f"Speed-up under {rules}",
        f"Over no prefetching, as the geometric mean of {which}: {'; '.join(parts)}. "
        "Lashgar and Baniasadi report +20% to +49%, from a simulator in which a prefetch moves"
        " 8 bytes and a store that hits in the buffer never reaches memory.",
    )
    yield Chart(
        f"Speed-up by workload, under {rules}",
        "bar",
        best.to_dict("list"),
        *("workload", "speed-up", "machine"),
        marks={"no prefetching": 1.0, **_PUBLISHED},
    )


def summarise(table: pd.DataFrame) -> list[Detail]:
    """Only a suite of workloads has a summary."""
    names = [PurePath(path).stem for path in table["workload"]]
    if len(set(names)) < 2:
        return []
    switches = zip(table["launch_constants"], table["bounded_induction"], strict=True)
    table = table.assign(
        name=names,
        rules=[_RULES[pair] for pair in switches],
        machine=[_MACHINES.get(kind, kind) for kind in table["prefetch"].astype(str)],
    )
    prefetching = table.dropna(subset="ceiling_speedup")
    if prefetching.empty:
        return list(_predictability(table))
    if found := list(verdict(table)):
        return found
    if prefetching.groupby("name")["ceiling_speedup"].nunique().max() > 1:
        return []  # the GPU itself varies, so the best points would be of different machines
    by_rules = prefetching.groupby("rules", sort=False)
    return [detail for rules, rows in by_rules for detail in _speedups(rows, rules)]
