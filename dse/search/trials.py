"""A search as an Optuna study in memory, asked and told a batch at a time."""

import numpy as np
import optuna
from optuna.study import StudyDirection
from threadpoolctl import ThreadpoolController

from dse.errors import InputError
from dse.search.blind import RandomSampler, SobolSampler
from dse.search.chooser import Known
from dse.search.domain import Domain
from dse.search.progress import Round
from dse.search.sampler import ACCEPTABLE, DesignSampler, UsedUp
from dse.search.stock import Nsga2Sampler, TpeSampler
from dse.search.verdicts import Verdicts
from dse.study.study import Study

DIRECTIONS = {"min": StudyDirection.MINIMIZE, "max": StudyDirection.MAXIMIZE}
_NO_RESULT = 1e3  # more than margins add up to


def _sampler(domain: Domain, head_start: int) -> DesignSampler:
    search = domain.study.search
    assert search is not None
    match search.sampler:
        case "surrogate":
            from dse.search.surrogate import SurrogateSampler  # scikit-learn is slow to import

            return SurrogateSampler(domain, seed=search.seed)
        case "tpe":
            return TpeSampler(domain, seed=search.seed)
        case "nsga2":
            return Nsga2Sampler(domain, seed=search.seed, batch=search.batch, head_start=head_start)
        case "qmc":
            return SobolSampler(domain, seed=search.seed)
        case "random":
            return RandomSampler(domain, seed=search.seed)


class Trials:
    """`head_start` is how many of the trials come from a warm start."""

    def __init__(self, domain: Domain, *, head_start: int = 0) -> None:
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        self._domain, study = domain, domain.study
        self._sampler = _sampler(domain, head_start)
        self._threads = ThreadpoolController()  # of the libraries that the sampler has loaded
        ways = list(study.question.objectives.values())
        self._worst = [np.inf if way == "min" else -np.inf for way in ways]
        self._study = optuna.create_study(
            directions=[DIRECTIONS[way] for way in ways], sampler=self._sampler
        )
        self._asked: list[optuna.Trial] = []
        self._told = 0

    def ask(self, count: int, pending: np.ndarray | None = None) -> np.ndarray:
        """Up to `count` new designs: fewer if the space has no more."""
        self._sampler.pending = self._sampler.pending[:0] if pending is None else pending
        if self._domain.size == 1:  # Optuna asks no sampler when there is nothing to choose
            return self._domain.every[self._told + len(self._sampler.pending) :]
        try:
            # Threads would round sums differently, and trials would depend on the core count.
            with self._threads.limit(limits=1):
                for _ in range(count):
                    self._asked.append(self._study.ask(self._sampler.distributions))
        except UsedUp:
            pass
        return self._sampler.designs([trial.params for trial in self._asked])

    def tell(self, designs: np.ndarray, verdicts: Verdicts) -> None:
        """The results of the last `ask`, or else of designs from an earlier run.

        Optuna's samplers ignore failed trials, so a design with no result is told as the worst
        possible, and as further from acceptable than one that only breaks a constraint.
        """
        asked, self._asked = self._asked, []
        self._told += len(designs)
        for row, params in enumerate(self._sampler.params(designs)):
            values = verdicts.objectives[row].tolist()
            excess, margins = 1.0, verdicts.margins[row]
            if not np.isfinite(values).all():
                values, excess, margins = self._worst, _NO_RESULT, np.zeros_like(margins)
            elif verdicts.acceptable[row]:
                excess, margins = 0.0, np.minimum(margins, 0)
            constraints = {f"margin {i}": margin for i, margin in enumerate(margins.tolist())}
            constraints[ACCEPTABLE] = excess
            if asked:
                for name, value in constraints.items():
                    asked[row].set_constraint(name, value)
                self._study.tell(asked[row], values)
            else:
                self._study.add_trial(
                    optuna.trial.create_trial(
                        params=params,
                        distributions=self._sampler.distributions,
                        values=values,
                        constraints=constraints,
                    )
                )


class Sampling:
    """Chooses designs with the study's `sampler`."""

    basis = ""

    def __init__(self, study: Study) -> None:
        self._domain = Domain(study)
        self._trials: Trials | None = None
        self._told = 0
        self._asked: np.ndarray = np.empty(0)

    def choose(self, known: Known, size: int) -> Round:
        if self._trials is None or not np.array_equal(known.designs[self._told :], self._asked):
            self._trials, self._told = Trials(self._domain, head_start=known.head_start), 0
        self._trials.tell(known.designs[self._told :], known.verdicts[self._told :])
        self._told, self._asked = len(known.designs), self._trials.ask(size, known.pending)
        if not len(self._asked) + len(known.designs) + len(known.pending):
            origin = self._domain.study.space.where[0].origin
            raise InputError(f"{origin}: no point meets all the conditions of where")
        return Round(self._asked, is_last=len(self._asked) < size)
