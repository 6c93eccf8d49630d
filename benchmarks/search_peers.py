"""Other people's model-based samplers on a table, in the mode that suits them best.

Each is told every result before it proposes again, sees objectives in logarithms, and sees each
parameter as the ranks of its values. A suggestion that is a repeat or a hole becomes the nearest
new row, at no charge. A row with no result is told as the worst so far.

GPSampler needs torch. HyperMapper needs its own environment, which HYPERMAPPER_PYTHON names, and
in which this file runs alone.
"""

import json
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import chdir, suppress
from importlib.util import find_spec
from pathlib import Path

import numpy as np

Arrived = Callable[[Sequence[int]], bool]
HYPERMAPPER = os.environ.get("HYPERMAPPER_PYTHON")


class _Rows:
    """`ranks` has a column for each parameter that varies, and `costs` NaN with no result."""

    def __init__(self, ranks: np.ndarray, costs: np.ndarray) -> None:
        self.ranks, self.costs, self.tops = ranks, costs, ranks.max(axis=0)
        self.tried: list[int] = []

    def nearest(self, aim: Sequence[float]) -> int:
        distances = (np.abs(self.ranks - aim) / self.tops).sum(axis=1)
        distances[self.tried] = np.inf
        self.tried.append(int(distances.argmin()))
        return self.tried[-1]

    def told(self, row: int) -> list[float]:
        seen = self.costs[self.tried]
        seen = seen[np.isfinite(seen).all(axis=1)]
        worst = seen.max(axis=0) if len(seen) else np.nanmax(self.costs, axis=0)
        return np.where(np.isfinite(self.costs[row]), self.costs[row], worst).tolist()


def gp(ranks: np.ndarray, costs: np.ndarray, seed: int, cap: int, arrived: Arrived) -> list[int]:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    rows = _Rows(ranks, costs)
    space = {
        f"x{index}": optuna.distributions.IntDistribution(0, int(top))
        for index, top in enumerate(rows.tops)
    }
    study = optuna.create_study(
        directions=["minimize"] * costs.shape[1], sampler=optuna.samplers.GPSampler(seed=seed)
    )
    while len(rows.tried) < cap and not arrived(rows.tried):
        asked = study.ask(space)
        row = rows.nearest([asked.params[name] for name in space])
        study.tell(asked, state=optuna.trial.TrialState.FAIL)  # it learns from the real row
        params = dict(zip(space, ranks[row].tolist(), strict=True))
        study.add_trial(
            optuna.trial.create_trial(params=params, distributions=space, values=rows.told(row))
        )
    return rows.tried


def hypermapper(
    ranks: np.ndarray, costs: np.ndarray, seed: int, cap: int, arrived: Arrived
) -> list[int]:
    """The other process says each row that it tries, and is ended when they have arrived."""
    assert HYPERMAPPER is not None
    tried: list[int] = []
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "task").write_bytes(pickle.dumps((ranks.tolist(), costs.tolist(), seed, cap)))
        command = [HYPERMAPPER, "-W", "ignore", __file__, folder]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
            for line in child.stdout or ():
                tried.append(int(line))
                if len(tried) == cap or arrived(tried):
                    child.terminate()
                    return tried
    raise RuntimeError(f"HyperMapper ended after {len(tried)} designs")


def _serve_hypermapper() -> None:
    import random

    from hypermapper import optimizer

    ranks, costs, seed, cap = pickle.loads(Path("task").read_bytes())
    rows, out = _Rows(np.array(ranks), np.array(costs)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    names = [f"x{index}" for index in range(len(rows.tops))]
    objectives = [f"y{index}" for index in range(rows.costs.shape[1])]
    scenario = {
        "application_name": "table",
        "optimization_objectives": objectives,
        "optimization_iterations": cap,
        "number_of_cpus": 1,
        "input_parameters": {
            name: {"parameter_type": "ordinal", "values": list(range(top + 1))}
            for name, top in zip(names, rows.tops.tolist(), strict=True)
        },
    }

    def evaluate(point: dict[str, float]) -> dict[str, float] | float:
        print(row := rows.nearest([point[name] for name in names]), file=out, flush=True)
        told = rows.told(row)
        return dict(zip(objectives, told, strict=True)) if len(told) > 1 else told[0]

    Path("scenario.json").write_text(json.dumps(scenario))
    random.seed(seed)
    np.random.seed(seed)  # HyperMapper draws from the global generators
    with suppress(BrokenPipeError):
        optimizer.optimize("scenario.json", evaluate)


PEERS = {"gp": gp, "hypermapper": hypermapper}
INSTALLED = {"gp": find_spec("torch") is not None, "hypermapper": bool(HYPERMAPPER)}

if __name__ == "__main__" and len(sys.argv) > 1:
    with chdir(sys.argv[1]):
        _serve_hypermapper()
