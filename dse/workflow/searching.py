"""A search as jobs: in one if its points are cheap, or else a round at a time, or in relay.

The search says which designs it wants. This gets their results, and hands them back.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from dse.run.shards import divide
from dse.search.loop import Loop
from dse.search.progress import Round
from dse.search.relay import Relay
from dse.search.trials import Sampling
from dse.workflow.files import Run, read_json, save
from dse.workflow.inquiry import Inquiry
from dse.workflow.job import Job, begin_counting


def _count(job: Job, rounds: Sequence[Round], awaited: int = 0) -> None:
    assert job.study.search is not None
    done = sum(len(each.designs) for each in rounds[1:]) - awaited
    job.note.update(done=max(done, 0), total=job.study.search.budget)


@contextmanager
def _inquiry(job: Job) -> Iterator[Inquiry]:
    if not job.run.confirms:
        yield Inquiry(job, Sampling(job.study))
        return
    from dse.workflow.confirming import SecondOpinion  # scikit-learn is slow to import

    with Job(job.run.first, f"beside-{job.name}") as quick:
        yield SecondOpinion(job, quick)


def _in_rounds(inquiry: Inquiry, hands_out: Callable[[float | None], bool], round_: int) -> None:
    """Search to the end, unless `hands_out`, given the last batch's time, leaves one to others."""
    job, seconds = inquiry.job, None
    _count(job, [])
    loop = Loop(inquiry.course, inquiry.chooser, inquiry.stored)
    inquiry.begun()
    while (designs := loop.ask()) is not None:
        _count(job, loop.rounds)
        points, plan = inquiry.planned(designs)
        if len(rows := job.to_do(plan)):
            if hands_out(seconds):
                job.hand_out(round_, plan, rows)
                return
            seconds = job.evaluate(divide(plan, rows, 1)[0], lambda _: None)
        loop.tell(inquiry.verdicts(designs, points, plan))
    inquiry.finish(loop.rounds)


def _catch_up(inquiry: Inquiry, relay: Relay) -> np.ndarray:
    """Hand back the results that have come, from any job. Gives the designs that have none yet."""
    inquiry.job.tick()
    if len(designs := relay.awaited()):
        is_done = inquiry.have_results(designs)
        if len(done := designs[is_done]):
            relay.tell(done, inquiry.verdicts(done, *inquiry.planned(done)))
        designs = designs[~is_done]
    _count(inquiry.job, relay.rounds, len(designs))
    return designs


def _resumed(inquiry: Inquiry) -> Relay:
    relay = Relay(inquiry.course, inquiry.chooser)
    _catch_up(inquiry, relay)
    relay.resume(inquiry.stored)
    inquiry.begun()
    return relay


def _in_relay(inquiry: Inquiry, relay: Relay, turn: str | None) -> None:
    """With no `turn`, this is the only job, and takes whatever is left."""
    job = inquiry.job
    while True:
        designs = _catch_up(inquiry, relay)
        if len(designs := designs if turn is None else relay.claim(job.run.claims, turn)):
            points, plan = inquiry.planned(designs)
            job.complete(plan)
            relay.tell(designs, inquiry.verdicts(designs, points, plan))
        elif not relay.extend():
            return


def _start_relay(inquiry: Inquiry) -> None:
    """The first round is chosen here, or else every job would choose it."""
    run, relay = inquiry.job.run, _resumed(inquiry)
    if len(_catch_up(inquiry, relay)) or relay.extend():
        for part in range(run.jobs.shards):
            save(run.shard_file(0, part), [])


def take_turns(job: Job, turn: str) -> None:
    with _inquiry(job) as inquiry:
        _in_relay(inquiry, Relay(inquiry.course, inquiry.chooser), turn)


def propose(job: Job, round_: int) -> None:
    """Leave the next batch that the store lacks to evaluate jobs, unless batches prove cheap."""
    run = job.run
    before = sum(map(read_json, run.pace_folder(round_ - 1).glob("*.json"))) or np.inf
    needs_own_job = run.jobs.exclusive or bool(job.study.resources) or job.study.limits.memory

    def hands_out(seconds: float | None) -> bool:
        return bool(needs_own_job or (seconds or before) > run.jobs.shortest / 2)

    with _inquiry(job) as inquiry:
        if run.jobs.in_relay:
            _start_relay(inquiry)
        else:
            _in_rounds(inquiry, hands_out, round_)


def search(run: Run) -> None:
    if not run.jobs.rounds:
        begin_counting(run)
    with Job(run, "search") as job, _inquiry(job) as inquiry:
        if inquiry.course.settings.asynchronous:
            _in_relay(inquiry, relay := _resumed(inquiry), None)
            inquiry.finish(relay.rounds)
        else:
            _in_rounds(inquiry, lambda _: False, 0)
