"""Whether a study's outputs are still what a run would give, without planning its points."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from pydantic import ValidationError

from dse.errors import InputError
from dse.hashing import hash_text
from dse.models import this_host
from dse.provenance.closure import closure_of_file
from dse.store.keys import Digests
from dse.store.versions import Version
from dse.study.load import load_study
from dse.study.study import Study
from dse.workflow.files import Outputs, Run, read_json, write_json

_SAMPLE = 64


def model_version(study: Study) -> str:
    """Changes when the model's compiled code, or anything that it shows, may have to."""
    version = Version.of(study.space.signature.model_name)
    code = version.closures.everything.digest
    return f"{code}-{hash_text(f'{version.revision} {sys.prefix} {this_host()}')[:8]}"


@cache
def harness_version() -> str:
    """A digest of the code and libraries that make tables and reports from results."""
    return closure_of_file(
        Path(__file__).with_name("reporting.py"), "dse.workflow.reporting"
    ).digest


def fingerprint(study: Study, store: Path, digests: Digests) -> str:
    """A hash of all that the outputs depend on and that is known before preparing."""
    files = {str(path): digests.of(path) for path in study.input_files}
    others = [fingerprint(other, store, digests) for other in study.compare]
    facts = [
        str(study.path),
        study.text,
        str(store),
        [model_version(stage) for stage in study.stages],
        files,
        others,
        harness_version(),
    ]
    identities = (text for stage in study.stages for text in _some_identities(stage, digests))
    return hash_text(json.dumps([*facts, *identities]))


def _some_identities(study: Study, digests: Digests) -> Iterator[str]:
    """These show a change that no listed file does: another program on PATH, say."""
    space, signature = study.space, study.space.signature
    for values in space.values(space.at(space.spread(_SAMPLE))):
        with suppress(ValidationError):
            yield digests.canonical(signature.model.identity(signature.build(values)))


def record_basis(
    run: Run,
    reads: Mapping[str, str | None],
    parts: Iterable[Path],
    counts: Mapping[str, int],
    settled: bool,
) -> None:
    """`settled` says that another run would evaluate nothing."""
    basis = {
        "token": run.token,
        "settled": settled,
        "results": counts["evaluated"] + counts["reused"],
        "reads": reads,
        "parts": {str(path): path.stat().st_size for path in parts if path.exists()},
    }
    write_json(run.outputs.basis, basis)


def is_out_of_date(run: Run) -> bool:
    """Whether a finished run's study, or any file that it read, has changed since."""
    digests = Digests(store := Path(run.store))
    try:
        mark = fingerprint(load_study(Path(run.source)), store, digests)
    except InputError:
        return True
    reads = read_json(run.outputs.basis)["reads"]
    return mark != run.fingerprint or not digests.match(reads)


def current_run(study: Study, mark: str, digests: Digests) -> Run | None:
    """The run that made the study's outputs, if they are complete and still hold."""
    outputs = Outputs(study.name)
    run, basis = Run.latest(study.name), read_json(outputs.basis)
    if run is None or basis is None or run.fingerprint != mark or basis["token"] != run.token:
        return None
    needed = [
        outputs.csv,
        outputs.parquet,
        outputs.report,
        outputs.figures,
        outputs.card,
        run.study_file,
    ]
    holds = (
        basis["settled"]
        and all(path.exists() for path in needed)
        and digests.match(basis["reads"])
        and all(
            Path(path).exists() and Path(path).stat().st_size == size
            for path, size in basis["parts"].items()
        )
    )
    return run if holds else None
