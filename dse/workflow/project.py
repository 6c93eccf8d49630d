"""A project: a folder whose config/config.yaml says which studies to run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dse.errors import InputError, suggestion
from dse.study.document import Document, read_document, shown
from dse.study.layout import Many, Section, read_section
from dse.study.load import SUFFIXES, find_study, load_study
from dse.study.study import Study
from dse.workflow.files import RESULTS, Run
from dse.workflow.shipped import EXAMPLES

CONFIG = Path("config/config.yaml")
STUDIES = Path("config/studies")


class _ConfigFile(Section):
    studies: Many[str] | None = None
    store: str = "results/store"


@dataclass(frozen=True)
class Project:
    """The project in the working folder. Without a config file, it has all of config/studies."""

    document: Document
    listed: list[str] | None
    store: Path

    @staticmethod
    def here(overrides: Mapping[str, Any] | None = None) -> "Project":
        """`overrides` are those of Snakemake's `--config` and `--configfile`."""
        overrides = overrides or {}
        document = read_document(CONFIG) if CONFIG.is_file() else Document("--config", Path.cwd())
        file = read_section(_ConfigFile, document, (), document.data)
        chosen = overrides.get("study", overrides.get("studies"))
        if chosen is not None:
            document = Document("--config", Path.cwd())
            chosen = chosen if isinstance(chosen, list) else str(chosen).split(",")
        rest = {key: value for key, value in overrides.items() if key not in ("study", "studies")}
        store = read_section(
            _ConfigFile, Document("--config", Path.cwd()), (), {"store": file.store} | rest
        ).store
        listed = file.studies if chosen is None else [str(name).strip() for name in chosen]
        return Project(document, listed, Path(store).expanduser().resolve())

    def study_files(self) -> list[Path]:
        if self.listed is None:
            found = sorted(path for suffix in SUFFIXES for path in STUDIES.glob(f"*{suffix}"))
            if not found:
                raise InputError(f"there is no study in {STUDIES}; `dse init` writes some examples")
            return found
        paths = []
        for index, name in enumerate(self.listed):
            with self.document.at("studies", index):
                paths.append(locate_study(name, self.document.folder))
        return paths


def locate_study(name: str, folder: Path = Path()) -> Path:
    """A study by its path, or by its name in config/studies or among the examples.

    Raises ValueError.
    """
    for path in (Path(name).expanduser(), folder / name):
        if path.is_file():
            return path
    is_named = STUDIES.is_dir() and "/" not in name
    try:
        return find_study(name, STUDIES if is_named else Path())
    except ValueError:
        if is_named and (example := EXAMPLES / f"{name}.yaml").is_file():
            return example
        raise


def named_study(name: str) -> Path:
    """A study named on the command line."""
    try:
        return locate_study(name)
    except ValueError as error:
        raise InputError(str(error)) from None


def runs_here(names: Sequence[str]) -> list[Run]:
    """The latest runs of the named studies, or of all that have been run in this folder."""
    found = (Run.latest(path.name) for path in sorted(RESULTS.glob("[!.]*/")))
    runs = {run.name: run for run in found if run and run.study_file.exists()}
    wanted = [Path(name).stem if name.endswith(SUFFIXES) else name for name in names]
    for name in wanted:
        if name not in runs:
            raise InputError(f"{name} has not been run in this folder{suggestion(name, runs)}")
    return [runs[name] for name in wanted or runs]


def load_studies(paths: Sequence[Path]) -> dict[str, Study]:
    """The studies by name, each after those that it compares itself with."""
    studies: dict[str, Study] = {}

    def add(study: Study) -> None:
        for other in study.compare:
            add(other)
        earlier = studies.setdefault(study.name, study)
        if earlier.path != study.path:
            raise InputError(
                f"{shown(earlier.path)} and {shown(study.path)} would both write "
                f"results/{study.name}; rename one"
            )

    for path in paths:
        add(load_study(path))
    return studies
