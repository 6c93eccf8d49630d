"""A study's report: one HTML file that needs nothing else."""

import gzip
import platform
import time
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

from dse import __version__
from dse.analysis.outcome import Analysis, CloseUp
from dse.analysis.wording import Vocabulary, counted
from dse.models import this_host
from dse.models.detail import Detail
from dse.report import fronts, grids
from dse.report.blocks import Block, Figure, Paragraph
from dse.report.curves import Plotter
from dse.report.details import block_of
from dse.report.explorer import explorer
from dse.report.index import Card
from dse.report.palette import Palette
from dse.report.paper import Paper
from dse.report.regressions import regression_blocks
from dse.report.templating import data_uri, render
from dse.report.two_models import two_models
from dse.report.why import key_figures, step_table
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


def _figures(study: Study, analysis: Analysis, palette: Palette) -> list[Block]:
    """The one that answers the title is first."""
    question, words = study.question, analysis.vocabulary
    ranked = list(analysis.regressions[0].importances) if analysis.regressions else []
    curves = list(Plotter(study, analysis, palette).figures(ranked))
    front: list[Block] = [*fronts.pareto(study, analysis.decisive)]
    front[:0] = fronts.compared_fronts(study, analysis, palette)
    summary = [block_of(item, palette, words) for item in analysis.summary]
    models = list(two_models(study, analysis)) if study.confirm else []
    progress = list(fronts.progress(study, analysis))
    if study.confirm:
        progress += fronts.progress(study.confirm.second, analysis.decisive)
    if any(plot.lead for plot in question.plots):
        first = curves
    elif not (question.objectives or question.baseline or question.plots):
        first = summary if summary and isinstance(summary[0], Figure) else curves
    else:
        first = front or curves
    lead = [first.pop(0)] if first else []
    best = grids.best_designs(study, analysis.decisive)
    return [*lead, *front, *best, *models, *curves, *progress, *summary]


def _close_ups(
    analysis: Analysis, palette: Palette
) -> Iterator[tuple[CloseUp, list[Block], list[Block]]]:
    """Each with the blocks that explain the recommendation, and its others."""
    for close_up in analysis.close_ups:
        parts: tuple[list[Block], list[Block]] = [], []
        for item in close_up.details:
            explains = close_up.is_recommended and item.is_breakdown
            parts[not explains].append(block_of(item, palette, analysis.vocabulary))
        yield close_up, *parts


def report_page(study: Study, analysis: Analysis, csv: Path, link: Path) -> tuple[str, Card, Paper]:
    """`link` leads from the page to the folder that the paper's files will be in."""
    words, paper = analysis.vocabulary, Paper()
    palette = Palette(analysis.tables.points if analysis.compared is None else analysis.compared)
    figures = paper.linked(_figures(study, analysis, palette))
    lead = figures.pop(0) if figures and isinstance(figures[0], Figure) else None
    close_ups = list(_close_ups(analysis, palette))
    why = [*step_table(study, analysis), *(block for _, own, _ in close_ups for block in own)]
    explained = [
        paper.linked(regression_blocks(regression, words, study.search is not None))
        for regression in analysis.regressions
    ]
    explained += [[Paragraph("", f"No regression: {reason}.")] for reason in analysis.not_fitted]
    sources = study.compare if study.only_compares else [*study.stages, *study.compare]
    models = {each.space.signature.model_name: each.space.signature.model for each in sources}
    facts = _facts(study, analysis)
    page = render(
        "report.html",
        study=study,
        source=shown(study.path),
        facts=facts,
        findings=analysis.findings,
        reasons=analysis.reasons,
        key_figures=key_figures(study, analysis),
        folder=quote(link.as_posix()),
        lead=lead,
        figures=figures,
        why=paper.linked(why),
        explaining=next((item for item, own, _ in close_ups if own), None),
        close_ups=[(item, paper.linked(rest)) for item, _, rest in close_ups if rest],
        explained=explained,
        troubles=list(grids.troubles(analysis)),
        explorer=explorer(study, analysis),
        points=grids.suite_points(study, analysis),
        fixed=grids.constants(analysis),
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
    image = lead.images[0] if isinstance(lead, Figure) else None
    thumbnail = data_uri(image.content, image.media_type) if image else ""
    answer = analysis.findings[0].text
    card = Card(study.name, study.title, answer, facts, thumbnail, str(study.path), study.text)
    return page, card, paper


def detail_page(command: str, details: Sequence[Detail]) -> str:
    palette = Palette()
    blocks = [block_of(item, palette, Vocabulary()) for item in details]
    return render("detail.html", command=command, blocks=blocks, folder="")
