"""The end of a run: each study's answer, or why it has none."""

from collections.abc import Iterable, Iterator, Sequence

from dse.workflow.display import printable
from dse.workflow.files import INDEX, Outputs, Run, read_json

_MAX_LINES = 20


def exit_status(names: Iterable[str]) -> int:
    counts = [(read_json(each.counts), each.report) for each in map(Outputs, names)]
    return int(any(not report.exists() or own["failed"] for own, report in counts))


def logged(run: Run) -> list[list[str]]:
    """The lines of each log that its jobs wrote something to."""
    logs = [*run.outputs.work.glob("*.log")]
    for stage in run.stages:
        logs += [*stage.folder.glob("logs/*.log"), stage.compile_log]
    texts = (log.read_text(errors="replace") for log in sorted(logs) if log.exists())
    return [text.strip().splitlines() for text in dict.fromkeys(texts) if text.strip()]


def _account(run: Run, *, is_new: bool, went_well: bool) -> Iterator[str]:
    outputs, logs = run.outputs, logged(run) if is_new else []
    counts = read_json(outputs.counts) or {}
    tally = ", ".join(f"{count:,} {kind}" for kind, count in counts.items())
    if not (went_well or outputs.report.exists()):
        yield f"{run.name}: it did not finish{f' ({tally})' if tally else ''}"
        yield from (f"  {line}" for lines in logs[:3] for line in lines[-_MAX_LINES:])
        return
    yield f"{run.name}: {tally or 'stopped where you asked'}"
    warnings = dict.fromkeys(line for lines in logs for line in lines if line.startswith("dse: "))
    yield from (f"  {line[5:]}" for line in list(warnings)[:_MAX_LINES])
    for reason, count in read_json(run.folder / "reasons.json") or []:
        yield from (f"  {line}" for line in f"{count:,} failed: {reason}".splitlines())
    if outputs.report.exists():
        yield f"  {read_json(outputs.card)['answer']}"
        yield f"  Report: {outputs.report}"


def sum_up(runs: Sequence[Run], new: Iterable[str], *, went_well: bool) -> None:
    """`new` names the studies that had work to do."""
    for run in runs:
        lines = _account(run, is_new=run.name in new, went_well=went_well)
        print(*map(printable, lines), sep="\n")
    if len(runs) > 1:
        print(f"All reports: {INDEX}")
    if any((read_json(run.outputs.counts) or {}).get("failed") for run in runs):
        print("The next run tries the failed points again.")
    print(end="", flush=True)
