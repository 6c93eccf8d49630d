"""Which of a study's results its second model gives. Some models show that only by running."""

import json
from collections.abc import Callable, Sequence

from dse.errors import InputError
from dse.run.calls import Result
from dse.study.expressions import Expression
from dse.study.matching import shared_metrics
from dse.study.study import Study
from dse.workflow.files import Run, read_json, restore, save, write_json

_OURS, _MATCHED = "results.json", "matched.pickle"


def note_results(run: Run, names: Sequence[str]) -> None:
    """Those of the quick model, before the second one first runs."""
    write_json(run.folder / _OURS, list(names))


def matched(run: Run, theirs: Sequence[str] | None) -> dict[str, Expression]:
    """It is settled by `theirs` of the first run to have a result. Raises InputError."""
    if (run.folder / _MATCHED).exists():
        return dict(restore(run.folder / _MATCHED))
    study: Study = restore(run.first.study_file)
    assert study.confirm is not None
    description = study.confirm.second.space.signature.description
    if theirs is None and description.open_metrics:
        return study.confirm.metrics
    try:
        ours, names = read_json(run.folder / _OURS), [*description.metrics, *(theirs or ())]
        metrics = shared_metrics(study, study.confirm, ours, list(dict.fromkeys(names)))
    except ValueError as error:
        raise InputError(f"{study.confirm.origin}: {error}") from None
    save(run.folder / _MATCHED, metrics)
    return metrics


def vetting(run: Run) -> Callable[[Result], None]:
    """Stops a job at the second model's first result, if that lacks what the study needs."""
    is_settled = not run.confirms

    def vet(result: Result) -> None:
        nonlocal is_settled
        if not is_settled and result.status == "ok":
            matched(run, list(json.loads(result.metrics)))
            is_settled = True

    return vet
