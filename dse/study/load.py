"""Reading a study, and refusing a bad one before anything runs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from dse.errors import suggestion
from dse.models import Given
from dse.models.registry import model_names
from dse.study.axes import as_column
from dse.study.document import Document, read_document
from dse.study.layout import Search, StudyFile, read_section
from dse.study.read_confirm import read_confirm
from dse.study.read_question import read_question
from dse.study.read_space import check_points, read_signature, read_space
from dse.study.settings import Settings
from dse.study.signature import MACHINE, match_name
from dse.study.space import Points, Space
from dse.study.study import Limits, Study

SUFFIXES = (".yaml", ".yml")
_COMPARISON_KEYS = {
    "title",
    "description",
    "compare",
    "derive",
    "objectives",
    "plots",
    "recommend",
    "labels",
}


def find_study(name: str, folder: Path) -> Path:
    """The file that `name` means in `folder`, with or without its suffix. Raises ValueError."""
    for suffix in ("", *SUFFIXES):
        if (path := folder / Path(name + suffix).expanduser()).is_file():
            return path
    beside = sorted(path.stem for suffix in SUFFIXES for path in folder.glob(f"*{suffix}"))
    raise ValueError(f"there is no study {name} in {folder}{suggestion(Path(name).stem, beside)}")


def load_study(path: Path, _within: tuple[Path, ...] = ()) -> Study:
    """Raises InputError, with the file and line of the first mistake."""
    document = read_document(path)
    path = path.resolve()
    if path.stem in ("store", "index") or set(path.stem) & set("{}"):
        raise document.error((), f"a study cannot be called {path.stem}; rename the file")
    file = read_section(StudyFile, document, (), document.data)
    if file.search is None and match_name("search", document.data):
        file = file.model_copy(update={"search": Search()})
    if file.model is None and not file.compare:
        raise document.error((), f"the study needs a `model:` line{suggestion('', model_names())}")

    compared = []
    for index, name in enumerate(file.compare):
        with document.at("compare", index):
            other = find_study(name, document.folder)
            if other.resolve() in (*_within, path):
                raise ValueError(f"{name} is, or compares itself with, this study")
        compared.append(load_study(other, (*_within, path)))

    if file.model is None:
        if own := sorted(file.model_fields_set - _COMPARISON_KEYS):
            raise document.error((own[0],), f"{own[0]} needs a `model:` line")
        space = compared[0].space
    else:
        space = read_space(document, file, file.model)
    study = Study(
        name=path.stem,
        path=path,
        text=document.text,
        title=file.title or path.stem,
        description=file.description,
        space=space,
        question=read_question(document, file, space, compared),
        limits=Limits(file.timeout or space.signature.model.timeout, file.memory),
        search=file.search,
        compare=compared,
        resources=file.resources,
        only_compares=file.model is None,
    )
    if study.search and not study.design_axes:
        raise document.error(
            ("search",), "a search needs axes to choose from, under sweep or points"
        )
    if file.confirm is None and match_name("confirm", document.data):
        raise document.error(("confirm",), "confirm needs a second model, or other values in set")
    return replace(study, confirm=read_confirm(document, file, study)) if file.confirm else study


def loose_points(
    model: str, rows: Sequence[Mapping[str, Any]], origin: str, folder: Path = Path()
) -> tuple[Space, Points]:
    """Points that belong to no study, with paths relative to `folder`."""
    document = Document(origin, folder.resolve())
    shared = {n: v for n, v in rows[0].items() if all(n in row and row[n] == v for row in rows)}
    written = dict.fromkeys(name for row in rows for name in row if name not in shared)
    varied = {name: [row[name] for row in rows if name in row] for name in written}
    settings = Settings(read_signature(document, model, Given(shared, varied, document.folder)))
    checked = [settings.values(document, (), row) for row in rows]
    default = settings.signature.model.default_machine
    space = Space(
        settings, {MACHINE: settings.machine(default, document.folder)} if default else {}
    )
    names = dict.fromkeys(name for row in checked for name in row)
    columns = {name: as_column(row.get(name) for row in checked) for name in names}
    points = Points(np.zeros((len(rows), 0)), columns)
    check_points(document, space, points, {})
    return space, points
