"""A study's report: one HTML file that needs nothing else."""

import gzip
import platform
import time
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

from dse import __version__
from dse.analysis.outcome import Analysis
from dse.analysis.wording import counted
from dse.models import this_host
from dse.models.detail import Detail
from dse.report import fronts, grids
from dse.report.blocks import Block, Figure, Paragraph
from dse.report.curves import Plotter
from dse.report.details import block_of
from dse.report.index import Card
from dse.report.regressions import regression_blocks
from dse.report.templating import data_uri, render
from dse.report.two_models import two_models
from dse.store.versions import Version
from dse.study.document import shown
from dse.study.study import Study

_MAX_EMBEDDED = 1_200_000  # bytes of CSV in the page
_LIBRARIES = ("snakemake", "numpy", "numba", "pandas", "optuna", "scikit-learn", "seaborn")


def _download(study: Study, csv: Path) -> dict[str, str]:
    """The table goes into the page if it fits, if need be compressed; or else it is linked."""
    size, name = csv.stat().st_size, f"{study.name}.csv"
    if size <= _MAX_EMBEDDED:
        return {"href": data_uri(csv.read_bytes(), "text/csv"), "name": name, "note": ""}
    if (
        size <= 20 * _MAX_EMBEDDED
        and len(packed := gzip.compress(csv.read_bytes(), 5)) <= _MAX_EMBEDDED
    ):
        return {
            "href": data_uri(packed, "application/gzip"),
            "name": f"{name}.gz",
            "note": "(compressed)",
        }
    note = f"(too large for this page, so this links to {csv})"
    return {"href": quote(f"../{csv.as_posix()}"), "name": name, "note": note}


def _facts(study: Study, analysis: Analysis) -> str:
    statuses = analysis.tables.points["status"].value_counts()
    studies = study.compare if study.only_compares else study.stages
    models = dict.fromkeys(each.space.signature.model_name for each in studies)
    parts = [f"model {', '.join(models)}", counted(statuses.sum(), "point")]
    parts += [f"{count:,} {status}" for status, count in statuses.items() if status != "ok"]
    return " \N{MIDDLE DOT} ".join(parts)


def _lead(study: Study, analysis: Analysis) -> list[Block]:
    """The figures that show the answer."""
    ranked = list(analysis.regressions[0].importances) if analysis.regressions else []
    curves = list(Plotter(study, analysis).figures(ranked))
    front = [*fronts.pareto(study, analysis.decisive), *fronts.compared_fronts(study, analysis)]
    rest = [
        *fronts.progress(study, analysis),
        *map(block_of, analysis.summary),
        *fronts.parallel(study, analysis.decisive),
    ]
    best = list(grids.best_designs(study, analysis.decisive))
    if study.confirm:
        confirming = fronts.progress(study.confirm.second, analysis.decisive)
        return [*front, *best, *two_models(study, analysis), *confirming, *curves, *rest]
    return [*front, *curves[:1], *best, *curves[1:], *rest]


def report_page(study: Study, analysis: Analysis, csv: Path) -> tuple[str, Card]:
    words = analysis.vocabulary
    lead = _lead(study, analysis)
    explained = [
        block
        for regression in analysis.regressions
        for block in regression_blocks(regression, words, study.search is not None)
    ]
    explained += [Paragraph("", f"No regression: {reason}.") for reason in analysis.not_fitted]
    points, fixed = grids.all_points(study, analysis)
    sources = study.compare if study.only_compares else [*study.stages, *study.compare]
    models = {each.space.signature.model_name: each.space.signature.model for each in sources}
    facts = _facts(study, analysis)
    page = render(
        "report.html",
        study=study,
        source=shown(study.path),
        facts=facts,
        findings=analysis.findings,
        lead=lead,
        close_ups=[(item, list(map(block_of, item.details))) for item in analysis.close_ups],
        explained=explained,
        troubles=list(grids.troubles(analysis)),
        points=points,
        fixed=fixed,
        download=_download(study, csv),
        models=models,
        codes={name: Version.of(name).code[:8] for name in models},
        inputs=analysis.inputs,
        made={
            "written": time.strftime("%Y-%m-%d %H:%M %Z"),
            "on": this_host(),
            "dse": __version__,
            "Python": platform.python_version(),
            **{name: version(name) for name in _LIBRARIES},
        },
    )
    images = [block.images[0] for block in lead if isinstance(block, Figure)]
    thumbnail = data_uri(images[0].content, images[0].media_type) if images else ""
    answer = analysis.findings[0].text
    return page, Card(
        study.name, study.title, answer, facts, thumbnail, str(study.path), study.text
    )


def detail_page(command: str, details: Sequence[Detail]) -> str:
    return render("detail.html", command=command, blocks=list(map(block_of, details)))
