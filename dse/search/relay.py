"""An asynchronous search: each job takes the next design as soon as it is free.

Jobs share only files. Whoever finds no design left chooses more, knowing which are under way, and
offers them as the next round; if another was quicker, that round stands. A job claims a trial by
creating its file, and learns of the others' results from the store.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from dse.search.chooser import Chooser, Known, scouts_of
from dse.search.course import Course
from dse.search.keys import row_keys
from dse.search.loop import Stored, warm_start
from dse.search.progress import Round
from dse.search.verdicts import Verdicts


class Relay:
    """One job's view of it. `rounds` has all that it has heard of, up to the budget."""

    def __init__(self, course: Course, chooser: Chooser) -> None:
        self._course, self._chooser = course, chooser
        self._progress = course.progress(chooser.basis)
        self._reset()

    def _reset(self) -> None:
        self.rounds: list[Round] = []
        self._designs = np.empty((0, len(self._course.study.design_axes)))
        self._told: dict[int, Verdicts] = {}  # by trial, in the order that they came

    def _spent(self) -> int:
        return sum(len(each.designs) for each in self.rounds[1:])

    def _spans(self) -> list[range]:
        ends = np.cumsum([0, *(len(each.designs) for each in self.rounds)]).tolist()
        return list(map(range, ends[:-1], ends[1:]))

    def _open(self) -> list[int]:
        return [trial for trial in range(len(self._designs)) if trial not in self._told]

    def _verdicts(self, trials: list[int] | range) -> Verdicts:
        told = (self._told[trial] for trial in trials if trial in self._told)
        return Verdicts.joined([Verdicts.none(self._course.study.question), *told])

    def awaited(self) -> np.ndarray:
        """The designs that any job has chosen, and of which this one has not been told."""
        for saved in self._progress.rounds(len(self.rounds)):
            room = self._course.settings.budget - self._spent()
            if not room:
                break
            if self.rounds and len(saved.designs) > room:
                verdicts = None if saved.verdicts is None else saved.verdicts[:room]
                saved = Round(saved.designs[:room], verdicts, False, saved.scouts)
            self.rounds.append(saved)
            self._designs = np.concatenate([self._designs, saved.designs])
        return self._designs[self._open()]

    def tell(self, designs: np.ndarray, verdicts: Verdicts) -> None:
        trials = dict(zip(row_keys(self._designs).tolist(), range(len(self._designs)), strict=True))
        for row, key in enumerate(row_keys(designs).tolist()):
            self._told[trials[key]] = verdicts[row : row + 1]

    def resume(self, stored: Stored) -> None:
        """Before any job starts, and once told of all that the store holds.

        Rounds go from the first that had a result which no longer holds. One that had none for a
        design does not matter: with or without it, no other run would choose the same again.
        """
        holding = 0
        for saved, span in zip(self.rounds, self._spans(), strict=True):
            if saved.verdicts is not None:
                had = saved.verdicts.has_result
                now = self._verdicts(np.compress(had, span).tolist())
                if len(now) < had.sum() or not now.agrees(saved.verdicts[had]):
                    break
            holding += 1
        if holding < len(self.rounds) or self._spent() < self._course.settings.budget:
            self._progress.forget(holding)
        if not holding:
            self._progress.save(0, warm_start(self._course, stored))
        if holding < len(self.rounds):
            self._reset()

    def _note_results(self) -> None:
        for number, (saved, span) in enumerate(zip(self.rounds, self._spans(), strict=True)):
            if saved.verdicts is None and len(now := self._verdicts(span)) == len(span):
                self.rounds[number] = replace(saved, verdicts=now)
                self._progress.save(number, self.rounds[number])

    def extend(self) -> bool:
        """Offer another round, of as many designs as `batch` has room for. False at the end."""
        self._note_results()
        settings, pending, spans = self._course.settings, self._open(), self._spans()
        later = range(spans[0].stop, len(self._designs))
        if (
            self.rounds[-1].is_last
            or self._spent() >= settings.budget
            or self._course.stands_still([self._verdicts(spans[0]), self._verdicts(later)])
        ):
            return False
        told = list(self._told)
        known = Known(
            self._designs[told],
            self._verdicts(told),
            sum(trial in spans[0] for trial in told),
            self._designs[pending],
            scouts_of(self.rounds),
        )
        size = min(max(settings.batch - len(pending), 1), settings.budget - self._spent())
        self._progress.offer(len(self.rounds), self._chooser.choose(known, size))
        return True

    def claim(self, folder: Path, job: str) -> np.ndarray:
        """A design that no other job has taken, if there is one. A retry gets its own back."""
        folder.mkdir(exist_ok=True)
        for trial in self._open():
            try:
                with (folder / str(trial)).open("x") as file:
                    file.write(job)
            except FileExistsError:
                if (folder / str(trial)).read_text() != job:
                    continue
            return self._designs[trial : trial + 1]
        return self._designs[:0]
