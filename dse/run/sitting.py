"""Evaluating points as they are asked for, outside the workflow, through the store."""

from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from dse.run.evaluate import Recorder, evaluate_shard
from dse.run.plan import Planner
from dse.run.reread import reread
from dse.run.shards import divide, missing_rows
from dse.run.table import result_table
from dse.run.worker import Worker
from dse.store.results import Results
from dse.store.versions import Version
from dse.study.space import Points, Space
from dse.study.study import Limits


class Sitting:
    """Failed points are kept in the folder `failures`, and not tried again while it lasts."""

    def __init__(self, space: Space, limits: Limits, store: Path, failures: Path) -> None:
        model = space.signature.model_name
        self._space, self._version = space, Version.of(model)
        self._results = Results(store, model, self._version.code)
        self._failures = Results(failures, model)
        self._worker = Worker(space.signature, store, limits)
        self._planner = Planner(space, store, lambda _, values: self._worker.prepare(values))
        self.evaluated = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._worker.__exit__(*error)

    def table(self, points: Points) -> pd.DataFrame:
        plan = self._planner.plan(points)
        if not self._version.follows_code:
            reread(plan, self._planner, self._worker, self._results)
        rows = missing_rows(plan, self._results)
        if len(rows := np.compress(~self._failures.holds(plan.keys.take(rows)), rows)):
            self._version.record(self._planner.store)
            with Recorder(self._results, self._failures, self._version) as recorder:
                (shard,) = divide(plan, rows, 1)
                evaluate_shard(shard, self._space, self._worker, recorder, lambda: None)
            self.evaluated += len(rows)
        return result_table(plan, self._space, self._results, self._failures)
