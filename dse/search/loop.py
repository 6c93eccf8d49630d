"""A search from start to end: replay the rounds that still hold, then choose new ones.

Whoever runs it asks for a batch, hands back the verdicts, and may stop at any point. The next
`Loop` on the same course goes on from there.
"""

from collections.abc import Callable, Generator
from dataclasses import replace

import numpy as np

from dse.search.chooser import Chooser, Known, scouts_of
from dse.search.course import Course
from dse.search.keys import unseen
from dse.search.progress import Round
from dse.search.verdicts import Verdicts

Stored = Callable[[], np.ndarray]  # the designs that the store holds
_Steps = Generator[np.ndarray, Verdicts, None]


def warm_start(course: Course, stored: Stored) -> Round:
    study = course.study
    designs = np.empty((0, len(study.design_axes)))
    if course.settings.warm_start:
        designs = unseen(np.reshape(stored(), (-1, designs.shape[1])).astype(float), designs)
    return Round(designs[study.allows(designs)])


class Loop:
    """`rounds` has those whose verdicts were handed back in this process, from round 0."""

    def __init__(self, course: Course, chooser: Chooser, stored: Stored) -> None:
        self._course, self._chooser = course, chooser
        self._progress = course.progress(chooser.basis)
        self._saved = self._progress.rounds()
        self.rounds: list[Round] = []
        self._verdicts: list[Verdicts] = []
        self._steps = self._all(stored)
        self._batch = next(self._steps, None)

    def ask(self) -> np.ndarray | None:
        """The designs whose verdicts it needs next, or None at the end."""
        return self._batch

    def tell(self, verdicts: Verdicts) -> None:
        try:
            self._batch = self._steps.send(verdicts)
        except StopIteration:
            self._batch = None

    def _all(self, stored: Stored) -> _Steps:
        yield from self._start(stored)
        yield from self._replay()
        yield from self._carry_on()

    def _judged(self, designs: np.ndarray) -> Generator[np.ndarray, Verdicts, Verdicts]:
        return (yield designs) if len(designs) else Verdicts.none(self._course.study.question)

    def _is_over(self) -> bool:
        return self.rounds[-1].is_last or self._course.stands_still(self._verdicts)

    def _record(self, latest: Round) -> None:
        """Save the round after those that are done, in place of any saved from there on."""
        number = len(self.rounds)
        if len(self._saved) > number + 1:
            self._progress.forget(number + 1)
        self._saved[number:] = [latest]
        self._progress.save(number, latest)

    def _is_mended(self, now: Verdicts, before: Verdicts) -> bool:
        """Whether all that is new is a result for a slow run that had none.

        The rounds after it would now be chosen otherwise, but they are paid for, and so they stay.
        """
        later = (each.verdicts for each in self._saved[len(self.rounds) + 1 :])
        return (
            self._course.study.confirms
            and now[before.has_result].agrees(before[before.has_result])
            and any(each is not None and each.has_result.any() for each in later)
        )

    def _settle(self, verdicts: Verdicts) -> bool:
        """Finish the next saved round. False if results are new, so later rounds cannot hold."""
        number, count = len(self.rounds), len(verdicts)
        saved = self._saved[number]
        is_last = saved.is_last and count == len(saved.designs)
        done = replace(saved, designs=saved.designs[:count], verdicts=verdicts, is_last=is_last)
        before, holds = None if saved.verdicts is None else saved.verdicts[:count], True
        if before is not None and verdicts.agrees(before):
            verdicts = before
        elif before is not None and self._is_mended(verdicts, before):
            self._progress.save(number, done)
        else:
            self._record(done)
            holds = False
        self.rounds.append(replace(done, verdicts=verdicts))
        self._verdicts.append(verdicts)
        return holds

    def _start(self, stored: Stored) -> _Steps:
        """Round 0. A warm start is kept until its results change, as they do with a new input."""
        self._progress.forget(len(self._saved))
        first = self._saved[0] if self._saved else None
        if first and first.verdicts is not None:
            probe = yield from self._judged(first.designs[: self._course.settings.batch])
            first = first if probe.agrees(first.verdicts[: len(probe)]) else None
        if first is None:
            self._record(first := warm_start(self._course, stored))
        self._settle((yield from self._judged(first.designs)))

    def _replay(self) -> _Steps:
        """Check saved rounds against their results, twice as many with each batch.

        All at once would be quicker, but after a change of input it would pay for every design
        of the old search before finding that the first round no longer holds.
        """
        batches = []
        for size, saved in zip(self._course.sizes, self._saved[1:], strict=False):
            short = len(saved.designs) < size and not saved.is_last  # cut by a smaller budget
            if short or not self._course.study.allows(saved.designs).all():
                break
            batches.append(saved.designs[:size])
        while group := batches[len(self.rounds) - 1 : 2 * len(self.rounds) - 1]:
            if len(group) > 1 and self._saved[len(self.rounds) + len(group) - 1].verdicts is None:
                group.pop()  # it may be pending, so it waits until the others are known to hold
            verdicts, start = (yield from self._judged(np.concatenate(group))), 0
            for designs in group:
                if not self._settle(verdicts[start : start + len(designs)]) or self._is_over():
                    return
                start += len(designs)

    def _carry_on(self) -> _Steps:
        for size in self._course.sizes[len(self.rounds) - 1 :]:
            if self._is_over():
                return
            designs = np.concatenate([each.designs for each in self.rounds])
            verdicts, head_start = Verdicts.joined(self._verdicts), len(self.rounds[0].designs)
            known = Known(designs, verdicts, head_start, designs[:0], scouts_of(self.rounds))
            self._record(latest := self._chooser.choose(known, size))
            self._settle((yield from self._judged(latest.designs)))
