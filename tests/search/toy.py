"""Studies of the cache model's parameters, judged by formulas instead of the model."""

import numpy as np

from dse.search.course import Course
from dse.search.loop import Loop
from dse.search.trials import Sampling
from dse.search.verdicts import Verdicts
from dse.study.load import load_study

SAMPLERS = ["surrogate", "tpe", "nsga2", "qmc", "random"]
GRID = """
sweep:
  l1_size: {from: 1 KiB, to: 1 MiB, times: 2}
  l1_ways: [4, 1, 2, 8, 16]
  l1_line: [16, 32, 64, 128]
  l1_replacement: [lru, fifo, random]
where: [l1_size >= 4 * l1_ways * l1_line]
"""


def make_study(folder, space=GRID, objectives="{l1_misses: min, l1_size: min}", **settings):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "t.din").write_text("0 0\n")
    options = ", ".join(f"{name}: {value}" for name, value in settings.items())
    path = folder / "study.yaml"
    path.write_text(
        f"model: cache\nset: {{trace: t.din}}\n{space}\n"
        f"objectives: {objectives}\nsearch: {{{options}}}\n"
    )
    return load_study(path)


def misses_and_size(c):
    size, ways, line = (c[name].astype(float) for name in ("l1_size", "l1_ways", "l1_line"))
    misses = 1e6 / np.sqrt(size) * (1 + 1 / ways) * (1 + np.log2(line / 64) ** 2 / 4)
    misses *= np.where(c["l1_replacement"] == "lru", 1, 1.2)
    return [np.where((ways == 16) & (line == 16), np.nan, misses), size * (1 + ways / 16)]


class Judge:
    """With `lazy`, designs that are not stored are left to "other jobs", as on a cluster."""

    def __init__(self, study, formula=misses_and_size, *, lazy=False, acceptable=None, margin=None):
        self.study, self.formula, self.lazy, self.acceptable = study, formula, lazy, acceptable
        self.margin = margin
        self.stored = set()
        self.calls = 0

    def __call__(self, designs):
        self.calls += 1
        new = set(map(tuple, designs.tolist())) - self.stored
        self.stored |= new
        if new and self.lazy:
            return None
        columns = self.study.points_of(designs).columns
        objectives = np.column_stack(self.formula(columns)).astype(float)
        acceptable = np.isfinite(objectives).all(axis=1)
        if self.acceptable:
            acceptable &= self.acceptable(columns)
        if self.margin:
            margin = self.margin(columns)
            return Verdicts(objectives, acceptable & (margin <= 0), margin[:, None])
        return Verdicts(objectives, acceptable)


def _never():
    raise AssertionError("only a warm start asks what the store holds")


def course_of(study):
    return Course(study, study.path.parent / "rounds")


def attempt(study, judge, known=_never, chooser=Sampling):
    """The search's designs, or None if it is left for other jobs."""
    loop = Loop(course_of(study), chooser(study), known)
    while (designs := loop.ask()) is not None:
        if (verdicts := judge(designs)) is None:
            return None
        loop.tell(verdicts)
    return np.concatenate([each.designs for each in loop.rounds])


def run(study, judge=None, known=_never, chooser=Sampling):
    """The search's designs, starting it again for as long as it is left pending."""
    judge = judge or Judge(study)
    while (designs := attempt(study, judge, known, chooser)) is None:
        continue
    return designs
