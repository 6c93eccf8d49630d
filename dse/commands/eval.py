"""`dse eval`: one point, evaluated afresh."""

import gc
import json
import math
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path

from dse.errors import InputError
from dse.models.detail import Detail, File
from dse.provenance.notes import cache_folder
from dse.run.calls import STORED
from dse.run.direct import Evaluation
from dse.run.worker import Interrupted, Worker
from dse.study.command_line import eval_line, read_words
from dse.study.load import loose_points
from dse.study.study import Limits
from dse.workflow.project import CONFIG, Project
from dse.workflow.steps import FEW_COLLECTIONS

_LONG_SECONDS = 20
_NOTABLE_SECONDS = 2.0


def _write(folder: Path, command: str, details: Sequence[Detail]) -> None:
    from dse.report.page import detail_page

    folder.mkdir(parents=True, exist_ok=True)
    data = [{"type": type(item).__name__.lower(), **asdict(item)} for item in details]
    text = json.dumps(data, default=lambda value: value.tolist())  # NumPy's numbers and arrays
    (folder / "detail.json").write_text(text + "\n", encoding="utf-8")
    (folder / "detail.html").write_text(detail_page(command, details), encoding="utf-8")
    for item in details:
        if isinstance(item, File):
            (folder / Path(item.name).name).write_text(item.text, encoding="utf-8")


def _narrator(worker: Worker, advice: str) -> Callable[[], None]:
    """Says what takes the time, once it has gone on for a while."""
    said, last, since, began = {""}, "", 0.0, time.monotonic()

    def tick() -> None:
        nonlocal last, since
        doing = worker.doing or "evaluating the point"
        if doing != last:
            last, since = doing, time.monotonic()
        elif doing not in said and time.monotonic() - since >= _NOTABLE_SECONDS:
            said.add(doing)
            print(f"dse: {doing}", file=sys.stderr, flush=True)
        if advice not in said and time.monotonic() - began >= _LONG_SECONDS:
            said.add(advice)
            print(f"dse: {advice}", file=sys.stderr, flush=True)

    return tick


def main(model: str, settings: Sequence[str], detail: Path | None, folder: Path) -> int:
    gc.set_threshold(FEW_COLLECTIONS)
    space, points = loose_points(model, [read_words(settings)], "eval", folder)
    point = space.signature.build(next(iter(space.values(points))))
    store = Project.here().store
    if not (CONFIG.exists() or store.exists()):
        store = cache_folder() / "store"  # prepared work is kept, but not littered here
    with Worker(space.signature, store, Limits(space.signature.model.timeout)) as worker:
        worker.tick = _narrator(worker, space.signature.model.advice(point))
        evaluation = Evaluation(space, points, worker)
        (row,) = evaluation.rows()
        finite = {
            n: None if isinstance(v, float) and not math.isfinite(v) else v for n, v in row.items()
        }
        print(json.dumps(finite, indent=1), flush=True)
        if detail and row["status"] == "ok":
            try:
                _write(detail, eval_line(space, next(points.rows())), evaluation.detail(0))
            except Interrupted as error:
                raise InputError(f"the model could not give the point's detail: {error}") from None
    return 0 if row["status"] in STORED else 1
