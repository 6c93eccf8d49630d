"""The code behind a model's results, and the smaller part of it behind its prepared artefacts."""

import sys
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from dse.models.interface import Model
from dse.models.registry import find_model
from dse.provenance.closure import Closure, Tracer
from dse.provenance.source import REST, Part, read_source

# The members of a model that only describe, schedule, price or show its results.
_SHOWING = frozenset(
    {"help", "headline", "accuracy", "limits", "presets", "default_machine", "timeout", "revision"}
    | {"demand", "advice", "affinity", "warm_up", "price", "detail", "summarise"}
)
_EVALUATING = frozenset({"metrics", "identity", "evaluate", "evaluate_one", "reread"})


@dataclass(frozen=True)
class ModelCode:
    results: Closure
    preparation: Closure
    everything: Closure


def _needed(parts: Mapping[tuple[str, str], Part], spare: Collection[str]) -> set[str]:
    """The members that count: all but the `spare` ones, and private ones that only those use."""
    uses: dict[str, set[str]] = {}
    for (_, name), part in parts.items():
        uses.setdefault(name.partition(".")[2], set()).update(part.attributes)
    uses[REST] = {name for name in uses[REST] if name.startswith("_")}
    used = set().union(*uses.values())
    helpers = {name for name in used if name.startswith("_") and not name.endswith("__")}
    needed = uses.keys() - {*spare, *helpers}
    while more := set().union(*(uses[name] for name in needed)) & uses.keys() - needed:
        needed |= more
    return needed


def home_of(kind: type[Model[Any]]) -> Path:
    """The folder of its package, or the one that its module lies in."""
    module = sys.modules[kind.__module__]
    depth = (module.__package__ or "").count(".")
    return Path(module.__file__ or "").resolve().parents[depth]


def trace_model(kind: type[Model[Any]]) -> ModelCode:
    """As the files are now."""
    classes: dict[str, list[str]] = {}
    for base in kind.__mro__:
        if issubclass(base, Model) and base is not Model:
            classes.setdefault(base.__module__, []).append(base.__name__)
    paths = {module: Path(sys.modules[module].__file__ or "") for module in classes}
    parts = {
        (module, name): part
        for module, names in classes.items()
        for name, part in read_source(paths[module], names).items()
    }

    def closure(spare: Collection[str]) -> Closure:
        needed = _needed(parts, spare)
        tracer = Tracer(skipped=[kind.presets] if kind.presets else [])  # a key has their values
        for module, path in paths.items():
            tracer.own(module, path)
            own = {name: part for (place, name), part in parts.items() if place == module}
            tracer.add(module, path, {n: own[n] for n in own if n.partition(".")[2] in needed})
        return tracer.closure()

    return ModelCode(closure(_SHOWING), closure(_SHOWING | _EVALUATING), closure(()))


@cache
def code_of(name: str) -> ModelCode:
    """As the files were when this process first asked, which is about when it imported them."""
    return trace_model(type(find_model(name)))
