"""`dse store`: describe, verify, compact or prune the store."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dse.analysis.wording import counted
from dse.atomic import remove
from dse.errors import InputError
from dse.models.registry import model_names
from dse.models.units import spell
from dse.store import upkeep
from dse.store.artefacts import Artefact
from dse.store.results import Results
from dse.store.upkeep import Survey, size_of
from dse.store.versions import Version
from dse.study.document import shown
from dse.workflow.files import restore
from dse.workflow.freshness import harness_version
from dse.workflow.project import Project, runs_here


def _name_unreadable(survey: Survey) -> int:
    for path, problem in survey.unreadable.items():
        print(f"  not read, and left alone: {shown(path)}: {problem}")
    return 1 if survey.unreadable else 0


def _describe(store: Path, model: str) -> int:
    survey = Survey.of(store, model)
    sizes = {kind: size_of(store / kind / model) for kind in ("parts", "artefacts", "workspaces")}
    held = f"{counted(survey.results, 'result')} in {counted(len(survey.keys), 'part')}"
    room = ", ".join(f"{kind} {spell(size, 'B')}" for kind, size in sizes.items() if size)
    print(f"{model}: {held}; {room or 'empty'}")
    return _name_unreadable(survey)


def _verify(store: Path, model: str) -> int:
    survey = Survey.of(store, model, artefacts=True)
    parts = counted(len(survey.keys), "sound part")
    text = f"{model}: {counted(survey.results, 'result')} in {parts}"
    if copies := int((~survey.first_copies).sum()):
        text += (
            f"; {copies:,} are stored twice, which is harmless, and `dse store compact` mends it"
        )
    print(text)
    damaged = survey.damaged | survey.damaged_artefacts
    for path, problem in damaged.items():
        print(f"  damaged: {shown(path)}: {problem}")
    if damaged:
        print("  `dse store prune` removes them, and a study that needs them makes them again.")
    return max(_name_unreadable(survey), int(bool(damaged)))


def _compact(store: Path, model: str) -> int:
    survey = Survey.of(store, model)
    survey.rewrite(survey.first_copies)
    left = len(Results(store, model).parts()) - len(survey.damaged) - len(survey.unreadable)
    parts = f"{counted(left, 'part')}, from {len(survey.keys):,}"
    print(f"{model}: {counted(survey.results, 'result')} in {parts}")
    return _name_unreadable(survey)


@dataclass(frozen=True)
class _InUse:
    keys: pa.Array
    artefacts: set[Path]


def _in_use(store: Path) -> _InUse:
    """What the tables of the project in the working folder were made from."""
    runs = [run for run in runs_here(()) if Path(run.store) == store and not run.only_compares]
    if not runs:
        raise InputError(
            f"no study in this folder uses {shown(store)}, so all would count as unused"
        )
    for run in runs:
        if not run.outputs.parquet.exists() or run.harness != harness_version():
            why = "is from another release" if run.outputs.parquet.exists() else "has not finished"
            raise InputError(f"{run.name} {why}; run it, or remove results/{run.name}")
    plans = [restore(stage.table_file)[1] for run in runs for stage in run.stages]
    return _InUse(
        pa.concat_arrays([plan.keys for plan in plans]),
        {each.folder for plan in plans for each in plan.preparations if isinstance(each, Artefact)},
    )


@dataclass(frozen=True)
class _Pruning:
    survey: Survey
    keep: np.ndarray
    paths: dict[str, list[Path]]  # by what they are

    def lines(self, why: str) -> list[str]:
        lost = int((~self.keep).sum())
        return [f"{counted(lost, 'result')} {why}"] * bool(lost) + [
            f"{what}: {len(paths):,} ({spell(sum(map(size_of, paths)), 'B')})"
            for what, paths in self.paths.items()
            if paths
        ]


def _pruning(store: Path, model: str, used: _InUse | None) -> _Pruning:
    """A model that is not installed here keeps every version."""
    version = Version.of(model) if model in model_names() else None
    survey = Survey.of(store, model, artefacts=True)
    keys = survey.rows["key"]
    keep = survey.current(version) if version else np.ones(len(keys), bool)
    artefacts = list(upkeep.old_artefacts(store, version)) if version else []
    if used:
        keep &= np.asarray(pc.is_in(keys, value_set=used.keys))
        artefacts += upkeep.unused_artefacts(store, version, used.artefacts) if version else ()
    kept, dropped = (set(keys.filter(mask).to_pylist()) for mask in (keep, ~keep))
    # A folder with no result that we can see may have one in a part that we cannot.
    blind = survey.damaged or survey.unreadable
    workspaces = [] if blind else list(upkeep.spare_workspaces(store, model, kept, dropped - kept))
    paths = {
        "damaged parts": list(survey.damaged),
        "damaged artefacts": [
            path for path in survey.damaged_artefacts if not {path, path.parent} & {*artefacts}
        ],
        "files left by killed jobs": list(upkeep.leftovers(store, model)),
        "prepared artefacts": artefacts,
        "points' folders": workspaces,
    }
    return _Pruning(survey, keep, paths)


def _agrees() -> bool:
    try:
        return input("Delete these? [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False


def _prune(store: Path, models: Sequence[str], unused: bool, yes: bool) -> int:
    used = _in_use(store) if unused else None
    prunings = {model: _pruning(store, model, used) for model in models}
    why = "that no table in this folder uses" if unused else "of earlier revisions or other code"
    lines = [f"{model}: {line}" for model, each in prunings.items() for line in each.lines(why)]
    print(*lines or ["There is nothing to prune."], sep="\n")
    status = max(_name_unreadable(each.survey) for each in prunings.values())
    if not lines:
        return status
    if not (yes or _agrees()):
        print("Nothing was deleted. To delete without being asked, add --yes.")
        return 1
    for each in prunings.values():
        if not each.keep.all():
            each.survey.rewrite(each.keep)
        for path in (path for paths in each.paths.values() for path in paths):
            remove(path)
    print("Deleted.")
    return status


def main(action: str | None, yes: bool, unused: bool, store: Path | None) -> int:
    store = (store or Project.here().store).resolve()
    if not (models := upkeep.models_in(store)):
        raise InputError(f"there is nothing stored in {shown(store)}")
    if unused and action != "prune":
        raise InputError("--unused goes with prune")
    if action == "prune":
        return _prune(store, models, unused, yes)
    act = {None: _describe, "verify": _verify, "compact": _compact}[action]
    return max([act(store, model) for model in models])
