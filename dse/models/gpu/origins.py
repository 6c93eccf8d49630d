"""What a table of GPU points rests on: which compiler, and how much was sampled."""

from collections.abc import Iterator

import pandas as pd

from dse.models.detail import Finding

_LONG = 20_000_000  # warp instructions, which take some seconds to time


def origins(table: pd.DataFrame) -> Iterator[Finding]:
    compilers = (f"{words}." for words in table["compiled_by"].unique())
    yield Finding("Compiled by", " Other points: ".join(compilers))
    sampled = table[table["sampled"] < 1]
    if len(sampled):
        partial = (~sampled["outputs_whole"].astype(bool)).sum()
        yield Finding(
            "Sampling",
            f"{len(sampled):,} of {len(table):,} points were timed from a sample, which at the"
            f" median held 1 in {1 / sampled['sampled'].median():,.0f} of the instructions."
            + f" The outputs of {partial:,} are not whole, and were not checked."
            * bool(partial),
        )
    longest = table.loc[table["sample"] == "off", "warp_instructions"].max()
    if longest > _LONG:
        yield Finding(
            "Long launches",
            f"A point timed {longest:,.0f} warp instructions. With `sample: auto`, only enough of"
            " each launch is run to know its steady state, which takes under a second.",
        )
