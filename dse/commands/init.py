"""`dse init`: a project to edit."""

import shlex
import shutil
from pathlib import Path

from dse.errors import InputError
from dse.study.load import load_study
from dse.workflow.shipped import EXAMPLES, SHIPPED

# Including the installed workflow, rather than a copy, lets an upgrade of dse bring its rules.
_SNAKEFILE = '''\
"""Runs the studies of config/config.yaml, or one of them with `--config study=NAME`."""

from dse.workflow.shipped import SNAKEFILE


include: str(SNAKEFILE)


workflow.default_target = "all"  # include forgets it
'''
# They take a minute or less together, from nothing.
_STARTERS = ("cache_l1", "mapper_memory", "sram_cache", "table_deflate")
_STARTING_CONFIG = """\
# The studies that `dse run` and `snakemake --cores N` run: names in config/studies/, or paths.
# `dse init --gallery DIR` writes a project with every example.
studies:
""" + "".join(f"  - {name}\n" for name in _STARTERS)


def _sources(gallery: bool) -> list[Path]:
    every = [path for top in ("config", "profiles") for path in sorted((SHIPPED / top).rglob("*"))]
    files = [path for path in every if path.is_file() and "__pycache__" not in path.parts]
    if gallery:
        return files
    studies = [load_study(EXAMPLES / f"{name}.yaml") for name in _STARTERS]
    needed = {path for study in studies for path in (study.path, *study.input_files)}
    return [
        path
        for path in files
        if path.resolve() in needed
        or not path.parent.is_relative_to(SHIPPED / "config")
        or path.parent == SHIPPED / "config"
    ]


def main(folder: Path, gallery: bool = False) -> int:
    copies = {folder / path.relative_to(SHIPPED): path for path in _sources(gallery)}
    if taken := [path for path in [folder / "Snakefile", *copies] if path.exists()]:
        raise InputError(
            f"{taken[0]} exists already, so nothing was written; choose another folder"
        )
    for target, source in copies.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
    (folder / "Snakefile").write_text(_SNAKEFILE)
    if not gallery:
        (folder / "config" / "config.yaml").write_text(_STARTING_CONFIG)
    enter = "" if folder == Path() else f"cd {shlex.quote(str(folder))} && "
    print(f"The studies are in {folder / 'config' / 'studies'}. Run them with:")
    print(f"  {enter}dse run    # or: snakemake --cores all")
    return 0
