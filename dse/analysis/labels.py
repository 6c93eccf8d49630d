"""A column's name as words: `l1_size` is "L1 size"."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from dse.study.study import AS_CONFIRMED, RATIO

_CAPITALS = re.compile(
    r"(l\d[id]?|amat|cpi|ipc|mpki|[sd]ram|dma|[cfg]pu|fpga|simd|sfu|sp|alu|mshr|dsp|alm|gflop)(s?)"
)
# A unit in a name stands for its quantity, since each value is written with the unit.
_QUANTITIES = {"seconds": "time", "joules": "energy", "watts": "power", "mm2": ""}
_WHOLE = {
    "sram_bytes": "SRAM capacity",
    "memory_bytes": "memory traffic",
    "global_bytes": "global traffic",
    "cpu_seconds": "CPU time to evaluate",
}


def _word(word: str) -> str:
    if match := _CAPITALS.fullmatch(word):
        return match[1].upper() + match[2]
    return _QUANTITIES.get(word, word)


def labels_of(columns: Sequence[str], given: Mapping[str, str]) -> dict[str, str]:
    """Names that would read alike stay as they are."""

    def label(name: str) -> str:
        if known := given.get(name) or _WHOLE.get(name):
            return known
        for ending, form in ((RATIO, "relative {}"), (AS_CONFIRMED, "confirmed {}")):
            if name.endswith(ending) and name.removesuffix(ending) in columns:
                return form.format(label(name.removesuffix(ending)))
        words = re.split(r"[_.]", re.sub(r"^(args|defines)\.", "", name))
        return " ".join(filter(None, map(_word, words))) or name

    labels = {name: label(name) for name in columns}
    uses = Counter(labels.values())
    return {name: text if uses[text] == 1 else name for name, text in labels.items()}
