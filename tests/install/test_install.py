"""dse in new environments, outside the checkout. `make test-install` runs this."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from dse.study.document import read_document
from tests.support.project import Project

pytestmark = pytest.mark.install
ROOT = Path(__file__).parents[2]


@pytest.fixture
def install(tmp_path):
    """Installs a requirement in a new environment, and gives a new project that uses it."""
    environment = tmp_path / "an environment"

    def make(requirement):
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        pip = [environment / "bin/python", "-m", "pip", "install", "--quiet"]
        subprocess.run([*pip, "-c", ROOT / "requirements.txt", requirement], check=True)
        project = Project(tmp_path / "a project with spaces")
        project.bin = environment / "bin"
        project.environment = {"PYTHONPATH": ""}
        project.command("dse", "init", "--gallery")
        return project

    yield make
    shutil.rmtree(environment)


def files_in(folder):
    return {path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"}


def test_a_wheel_runs_every_default_study_and_is_not_written_to(install, tmp_path):
    build = [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "--no-build-isolation"]
    subprocess.run([*build, "--wheel-dir", tmp_path, ROOT], check=True)
    project = install(next(tmp_path.glob("dse-*.whl")))
    installed = files_in(project.bin.parent)
    project.command("snakemake", "--cores", str(min(os.cpu_count(), 8)))
    for name in read_document(project.folder / "config/config.yaml").data["studies"]:
        assert (project.table(name)["status"] == "ok").any()
        assert f"{name}.html" in project.report("index").read_text()
    assert files_in(project.bin.parent) == installed


def test_a_git_url_runs_an_example(install):
    project = install(f"git+{ROOT.as_uri()}")
    project.command("snakemake", "--cores", "2", "--config", "study=cache_l1")
    assert project.counts("cache_l1") == (len(project.table("cache_l1")), 0, 0)
