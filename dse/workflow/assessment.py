"""Which studies are up to date, and how much work each of the others has."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from dse.workflow.files import Run

if TYPE_CHECKING:
    from dse.study.study import Study
    from dse.workflow.sizing import Estimate


@dataclass(frozen=True)
class Stale:
    study: "Study"
    mark: str
    store: Path
    work: "Estimate | None"  # None for one that only compares
    confirming: "Estimate | None" = None  # the second model's work

    @property
    def is_stored(self) -> bool:
        return all(work.is_stored for work in (self.work, self.confirming) if work)


Studies = Mapping[str, Run | Stale]  # for one that is up to date, the run that made it so


def assess(paths: Sequence[Path], store: Path) -> Studies:
    """Raises InputError."""
    from dse.store.keys import Digests
    from dse.workflow.freshness import current_run, fingerprint
    from dse.workflow.project import load_studies

    digests, studies = Digests(store), dict[str, Run | Stale]()
    for name, study in load_studies(paths).items():
        mark = fingerprint(study, store, digests)
        run = current_run(study, mark, digests)
        if run is None or any(isinstance(studies[other], Stale) for other in run.compared):
            from dse.workflow.sizing import estimate, estimate_confirming

            work = None if study.only_compares else estimate(study, store)
            second = estimate_confirming(study, store, work) if study.confirm and work else None
            studies[name] = Stale(study, mark, store, work, second)
        else:
            studies[name] = run
    return studies
