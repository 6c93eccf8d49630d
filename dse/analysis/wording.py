"""How columns and their values read in a sentence or on an axis."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from dse.models.units import rounded, spell

_LONGEST_TEXT = 60


@dataclass(frozen=True)
class Vocabulary:
    units: Mapping[str, str] = field(default_factory=dict)
    helps: Mapping[str, str] = field(default_factory=dict, compare=False)  # no figure has them
    short: Mapping[str, str] = field(default_factory=dict)  # a path as written -> its file's name
    digits: Mapping[str, int] = field(default_factory=dict)  # of those with a known error
    labels: Mapping[str, str] = field(default_factory=dict)
    errors: Mapping[str, float] = field(default_factory=dict, compare=False)  # relative

    def label(self, name: str) -> str:
        return self.labels.get(name, name)

    def subject(self, name: str, one: str = "is", many: str = "are") -> str:
        """`area is`, or `L1 misses are`."""
        label = self.label(name)
        is_plural = re.search(r"[^siu]s$", label.partition(" per ")[0])
        return f"{label} {many if is_plural else one}"

    def names(self, names: Iterable[str]) -> str:
        return listed(list(map(self.label, names)))

    def only(self, names: Iterable[str | None]) -> "Vocabulary":
        """What a kept figure depends on, so that a new column does not draw it again."""
        wanted = set(names)

        def part(whole: Mapping[str, Any]) -> dict[str, Any]:
            return {name: value for name, value in whole.items() if name in wanted}

        return Vocabulary(part(self.units), {}, self.short, part(self.digits), part(self.labels))

    def value(self, name: str, value: Any) -> str:
        if value is None or pd.isna(value):
            return "none"
        if isinstance(value, bool | np.bool_):
            return str(bool(value)).lower()
        if isinstance(value, str):
            return shorten(self.short.get(value, value))
        unit = self.units.get(name)
        value = rounded(value, self.digits[name]) if name in self.digits else value
        return spell(
            float(value), None if unit and unit.lower() in name.lower().split("_") else unit
        )

    def setting(self, row: Mapping[str, Any], names: Sequence[str]) -> str:
        """`L1 size = 32 KiB and L1 ways = 4`."""
        return listed([f"{self.label(name)} = {self.value(name, row[name])}" for name in names])


def shorten(text: str, length: int = _LONGEST_TEXT) -> str:
    half = length // 2
    return (
        text if len(text) <= length else f"{text[: half - 1]}\N{HORIZONTAL ELLIPSIS}{text[-half:]}"
    )


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def change(ratio: float) -> str:
    if abs(ratio - 1) < 1e-9:
        return "the same"
    if ratio >= 2:
        return f"{ratio:,.0f} times as much" if ratio >= 100 else f"{ratio:.3g} times as much"
    if 0 < ratio < 0.05:
        return f"1/{1 / ratio:,.0f} as much"
    return f"{percent(abs(ratio - 1))} {'less' if ratio < 1 else 'more'}"


def percent(share: float) -> str:
    share = round(share, 8)  # less than that is rounding error
    if 0 < abs(share) < 1e-4:
        return "under 0.01%"
    return f"{100 * share:,.0f}%" if abs(share) >= 0.095 or share == 0 else f"{100 * share:.2g}%"
