"""A line for each running study: redrawn on a terminal, and otherwise printed now and then."""

import math
import shutil
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

from dse.workflow.files import Run
from dse.workflow.progress import Progress, duration, progress_of

_POLL_SECONDS = 0.25
_NOTABLE_SECONDS = 3.0  # plain lines leave out a phase that is over sooner
_FIRST_GAP, _LONGEST_GAP = 10.0, 300.0  # between plain lines on the same phase; it grows


def printable(text: str) -> str:
    """A user's text may hold a terminal's control codes."""
    return "".join(each if each.isprintable() else " " for each in text)


def _rate(per_second: float) -> str:
    units = (("second", 1), ("minute", 60), ("hour", 3600))
    unit, count = next((u for u in units if per_second * u[1] >= 1), units[-1])
    count_text = (
        f"{per_second * count:,.0f}" if per_second * count >= 10 else f"{per_second * count:.2g}"
    )
    return f"{count_text} {'an' if unit == 'hour' else 'a'} {unit}"


class Line:
    """One study's."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self._name = f"{run.name}, confirming" if run.confirms else run.name
        self.text = f"{self._name}: waiting"
        self.is_active = False
        self._began: tuple[float, int] | None = None  # the points: when, and how many were done
        self._pace = 0.0
        self._last = Progress()
        self._phase = ("", False)
        self._said = ""
        self._due, self._gap = math.inf, _FIRST_GAP

    def _count(self, now: Progress, clock: float) -> str:
        if self._began is None or (now.doing and now.done == self._began[1]):
            self._began = (clock, now.done if self.run.is_search else 0)
        since, before = self._began
        if now.done > max(before, self._last.done):
            self._pace = (now.done - before) / max(clock - since, _POLL_SECONDS)
        text = f"{now.done:,} of {now.total:,} {'designs' if self.run.is_search else 'points'}"
        if self._pace:
            text += f", {_rate(self._pace)}"
        if self._pace and now.done < now.total:
            text += f", about {duration((now.total - now.done) / self._pace)} left"
        return text

    def refresh(self, now: Progress, clock: float) -> None:
        is_over = self.run.outputs.report.exists()
        parts = [self._count(now, clock) if now.total else "", "done" if is_over else now.doing]
        if any(parts):
            self.text = printable(f"{self._name}: {'; '.join(filter(None, parts))}")
        self.is_active = any(parts) and not is_over
        is_complete = 0 < now.total == now.done
        if (phase := ("" if is_complete else now.doing.split(":")[0], is_complete)) != self._phase:
            self._due, self._gap = clock + _NOTABLE_SECONDS, _FIRST_GAP
        if now.total and (not self._last.total or is_complete != self._phase[1]):
            self._due = clock
        self._phase, self._last = phase, now

    def is_worth_printing(self, clock: float) -> bool:
        has_news = self.text != self._said and (self.is_active or self._last.total > 0)
        if clock < self._due or not has_news:
            return False
        self._said = self.text
        self._due = clock + self._gap if self.is_active else math.inf
        self._gap = min(1.5 * self._gap, _LONGEST_GAP)
        return True


class Display:
    """It `redraws` only on a terminal that nothing else is writing to."""

    def __init__(self, runs: Sequence[Run], *, redraws: bool) -> None:
        self._lines = [Line(stage) for run in runs for stage in run.stages]
        self._redraws = redraws
        self._drawn: list[str] = []
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._follow, daemon=True)
        self._thread.start()

    def _follow(self) -> None:
        while not self._stopping.wait(_POLL_SECONDS):
            self._show()

    def _show(self) -> None:
        with suppress(OSError):  # nobody is listening, or a newer run has cleared the notes
            clock = time.monotonic()
            for line in self._lines:
                line.refresh(progress_of(line.run), clock)
            if self._redraws:
                self._draw(self._lines)
            else:
                due = [line.text for line in self._lines if line.is_worth_printing(clock)]
                print(*(f"{text}\n" for text in due), sep="", end="", flush=True)

    def _draw(self, lines: Sequence[Line]) -> None:
        width, height = shutil.get_terminal_size()
        if len(lines) >= height:
            lines = sorted(lines, key=lambda line: not line.is_active)[: height - 1]
        texts = [f"{line.text[: width - 1]}\n" for line in lines]
        if texts == self._drawn:
            return
        back = f"\x1b[{len(self._drawn)}F\x1b[J" if self._drawn else ""
        sys.stdout.write(back + "".join(texts))
        sys.stdout.flush()
        self._drawn = texts

    def close(self) -> None:
        self._stopping.set()
        self._thread.join()
        self._show()
