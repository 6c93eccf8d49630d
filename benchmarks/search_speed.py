"""The CPU time to propose a batch of 8 after 1,000 trials, beside Optuna's TPE.

    python benchmarks/search_speed.py

The objectives are DTLZ2's (Deb, Thiele, Laumanns and Zitzler, 2002), with a constraint, and a
tenth of the space has no result. The trials come from the surrogate's own search, so its front
is as crowded as it gets. It takes about a minute.
"""

import json
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from dse.search.domain import Domain
from dse.search.trials import Trials
from dse.search.verdicts import Verdicts
from dse.study.load import load_study
from dse.study.study import Study

TRIALS = 1000
STEPS, RANGE = {"from": 0, "to": 1, "step": 0.125}, {"from": 0.0, "to": 1.0}
CASES = {
    "59,049 designs, 2 objectives": (STEPS, 5, 2),
    "2.5e12 designs, 1 objective": (STEPS, 13, 1),
    "2.5e12 designs, 2 objectives": (STEPS, 13, 2),
    "8 real ranges, 2 objectives": (RANGE, 8, 2),
    "8 real ranges, 4 objectives": (RANGE, 8, 4),
}


def study_of(axis: dict[str, float], width: int, objectives: int) -> Study:
    text = {
        "model": "command",
        "set": {"command": "echo " + " ".join(f"{{x{index}}}" for index in range(width))},
        "sweep": {f"x{index}": axis for index in range(width)},
        "objectives": {f"y{index}": "min" for index in range(objectives)},
        "search": {},
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "study.yaml").write_text(json.dumps(text))
        return load_study(Path(folder, "study.yaml"))


def judge(study: Study, designs: np.ndarray) -> Verdicts:
    x = np.column_stack(list(study.points_of(designs).columns.values())).astype(float)
    angles = x[:, : len(study.question.objectives) - 1] * np.pi / 2
    radius = 1 + np.square(x[:, angles.shape[1] :] - 0.5).sum(axis=1, keepdims=True)
    ones = np.ones_like(radius)
    cosines = np.hstack([ones, np.cos(angles)]).cumprod(axis=1)
    values = 0.1 + radius * cosines * np.hstack([np.sin(angles), ones])
    values[x[:, -1] > 0.9] = np.nan
    margin = x[:, -2] + x[:, -3] - 0.95
    return Verdicts(values, np.isfinite(values[:, 0]) & (margin <= 0), margin[:, None])


def seconds(study: Study, sampler: str, designs: np.ndarray) -> float:
    search = study.search.model_copy(update={"sampler": sampler})
    trials = Trials(Domain(replace(study, search=search)))
    trials.tell(designs, judge(study, designs))
    start = time.process_time()
    trials.ask(search.batch)
    return time.process_time() - start


def main() -> None:
    print(f"{'':32}{'surrogate':>10}{'TPE':>10}   (target: under 2 s)")
    for name, case in CASES.items():
        study = study_of(*case)
        trials, batches = Trials(Domain(study)), []
        for _ in range(TRIALS // 50):
            batches.append(trials.ask(50))
            trials.tell(batches[-1], judge(study, batches[-1]))
        ours, peer = (seconds(study, own, np.concatenate(batches)) for own in ("surrogate", "tpe"))
        print(f"{name:32}{ours:8.2f} s{peer:8.2f} s", flush=True)


if __name__ == "__main__":
    main()
