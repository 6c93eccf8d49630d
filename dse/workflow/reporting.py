"""The report step."""

from dataclasses import asdict

from dse.atomic import write_text
from dse.report.page import report_page
from dse.store.kept import keeping_in
from dse.workflow.analysing import analyse
from dse.workflow.files import Run, write_json
from dse.workflow.freshness import harness_version
from dse.workflow.job import Job


def report(run: Run) -> None:
    outputs = run.outputs
    with (
        Job(run, "report", "writing the report") as job,
        keeping_in(outputs.kept, harness_version()),
    ):
        link = outputs.figures.relative_to(outputs.report.parent)
        page, card, paper = report_page(job.study, analyse(job), outputs.csv, link)
        run.check_current()
        paper.write(outputs.figures)
        write_json(outputs.card, asdict(card))
        write_text(outputs.report, page)
