"""What the harness asks of a model, and what it hands in."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Protocol, TypeVar

from dse.models.columns import Columns
from dse.models.detail import Detail
from dse.models.parameters import Metric, Parameters, Scalar

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import ArrayLike

P = TypeVar("P", bound=Parameters)


class Infeasible(Exception):
    """The point cannot be built or cannot run. That is a result: it is stored with its reason."""


class TimedOut(Exception):
    """The point passed a time limit of the model's own. The next run tries it again."""


Metrics = Mapping[str, Scalar | None]
# Any exception but the two above is a failure; an InputError's message is the whole reason.
Outcome = Metrics | Exception


@dataclass(frozen=True)
class Demand:
    """What a point needs from the machine that evaluates it."""

    seconds: float = 1.0  # a rough CPU cost; it sizes and balances jobs
    exclusive: bool = False  # it is timed, so nothing else may run beside it
    host: str | None = None  # its result holds only on this CPU model, as `this_host` spells it


@dataclass(frozen=True)
class Given:
    """What a study says, before it is checked, for a model whose names depend on it."""

    fixed: Mapping[str, Any]  # parameters with one value, as written
    varied: Mapping[str, Sequence[Any]]  # the others: their values, a range's ends, () if computed
    folder: Path  # paths are relative to this
    judged: Sequence[str] = ()  # the study's objectives


@dataclass(frozen=True)
class Description:
    """A model's names for one study."""

    parameters: type[Parameters]
    metrics: Mapping[str, Metric]
    open_metrics: bool = False  # results may hold metrics that are not declared
    # The only points that exist, if the input lists them; a study's axes then choose among them.
    points: Sequence[Mapping[str, Any]] | None = None
    uses_folder: bool = False  # it takes plain text as paths from `Given.folder`
    used: Collection[str] | None = None  # if it takes any name: those that its inputs mention


class Bound:
    """Designs that nobody can build. A report draws them, and never recommends them.

    `Bound("it knows the future", policy="belady")` holds where each named parameter has that
    value, or one of a tuple of values. None stands for a parameter that has no value.
    """

    def __init__(self, why: str, /, **where: Scalar | tuple[Scalar, ...] | None) -> None:
        self.why = why
        self.where = {n: v if isinstance(v, tuple) else (v,) for n, v in where.items()}


class Context(Protocol):
    """The files that the harness keeps for a model."""

    @property
    def folder(self) -> Path:
        """The prepared artefact: empty for `prepare` to fill, and read-only after that."""

    def cached(self, recipe: Mapping[str, Any], build: Callable[[Path], object]) -> Path:
        """A folder that `build` has filled once for `recipe`, shared by all points and studies.

        `recipe` is JSON-like and holds all that shapes the content. A Path in it stands for that
        file's content.
        """

    def workspace(self, point: Parameters) -> Path:
        """A new, empty folder for one of the points being evaluated. It is kept for the user."""


class Model(Generic[P]):
    """A model of a machine. Only `evaluate_one`, or else `evaluate`, has to be written.

    The module that defines a model is imported whenever a study is checked, so it imports Numba,
    NumPy and the like inside the methods that use them. `prepare`, `evaluate`, `detail` and
    `warm_up` run in a supervised child process; the other methods must be quick.
    """

    help: ClassVar[str]
    # Keys follow the model's code and libraries. Raise this for a change that they do not show.
    revision: ClassVar[int] = 1
    follows_code: ClassVar[bool] = True  # False keeps costly results through any edit: see `reread`
    parameters: ClassVar[type[Parameters]]
    metrics: ClassVar[Mapping[str, Metric]] = {}
    headline: ClassVar[Sequence[str]] = ()  # the metrics to draw when a study names none
    # Metrics and parameters that a release lacked. A study that derives such a name keeps its own.
    newer: ClassVar[Collection[str]] = ()
    presets: ClassVar[Path | None] = None  # a folder of NAME.yaml, which `machine: NAME` selects
    beside_study: ClassVar[Sequence[str]] = ()  # parameters whose text may name files beside it
    default_machine: ClassVar[str | None] = None
    accuracy: ClassVar[str] = ""  # the measured error against a reference, for every report
    limits: ClassVar[Sequence[str]] = ()  # what is not modelled, likewise
    # Mean relative errors on unseen cases, by metric. A report calls a smaller difference unsure.
    errors: ClassVar[Mapping[str, float]] = {}
    bounds: ClassVar[Sequence[Bound]] = ()
    labels: ClassVar[Mapping[str, str]] = {}  # words for a column, where its name reads badly
    costs: ClassVar[Sequence[str]] = ("area_mm2", "sram_bytes")  # the first that varies is "cheap"
    restated: ClassVar[Collection[str]] = ("sram_bytes",)  # metrics that only add up parameters
    timeout: ClassVar[float] = 3600.0  # seconds for a point, unless the study says otherwise

    def describe(self, given: Given) -> Description:
        """The parameters and metrics for one study. Raises InputError if it cannot tell."""
        named = {name.lower() for name in (*given.fixed, *given.varied)}
        uses_folder = not named.isdisjoint(self.beside_study)
        return Description(self.parameters, self.metrics, uses_folder=uses_folder)

    def identity(self, point: P) -> Mapping[str, Any]:
        """The parameters that have an effect on the result. Points equal in these share it."""
        left_out = point.only_priced
        if not left_out:
            return point.__dict__
        return {name: value for name, value in point.__dict__.items() if name not in left_out}

    def preparation(self, point: P) -> Mapping[str, Any] | None:
        """All that shapes the point's prepared artefact, or None if it needs none.

        JSON-like, and a Path stands for that file. Points that are equal in this share one call
        of `prepare`, and come to `evaluate` in the same batches.
        """
        return None

    def prepare(self, point: P, context: Context) -> Iterable[Path]:
        """Fill `context.folder`, and list, in a fixed order, the other user files that were read.

        Those are the includes, kernels and data that no parameter names; their content joins each
        result's key. List too a path that was tried and absent, if creating it would matter.
        The folder is renamed afterwards, so it must not hold its own path. An exception here is
        the outcome of every point that shares the preparation.
        """
        return ()

    def warm_up(self) -> None:
        """Import and compile the hot loops, so that no point is charged for it."""

    def demand(self, point: P, prepared: Path | None) -> Demand:
        """What the point needs. `prepared` is its artefact's folder, if that exists yet."""
        return Demand()

    def advice(self, point: P) -> str:
        """What would make the point quicker, for a user who has been kept waiting."""
        return ""

    def affinity(self, point: P) -> str:
        """Points of one preparation that are equal in this share work, and are kept together."""
        return ""

    def evaluate(self, points: Sequence[P], context: Context) -> Iterator[Mapping[int, Outcome]]:
        """Yield outcomes by index in `points`, in any order, as soon as they are ready.

        The CPU time since the last yield is split evenly among the points of a yield.
        """
        for index, point in enumerate(points):
            outcome: Outcome
            try:
                outcome = self.evaluate_one(point, context)
            except Exception as error:
                outcome = error
            yield {index: outcome}

    def evaluate_one(self, point: P, context: Context) -> Metrics:
        """One point's metrics, for a model whose points share no work but the prepared."""
        raise NotImplementedError(f"{type(self).__name__} defines no evaluate_one or evaluate")

    def reread(self, point: P, workspace: Path) -> Metrics | None:
        """A stored point's metrics, read afresh from the folder that it ran in, if they can be.

        A model whose keys do not follow its code is asked this once after each change to that code.
        """
        return None

    def price(self, points: Columns) -> Mapping[str, ArrayLike]:
        """More of the declared metrics, from the parameters and stored results of many points.

        They are never stored: this runs on the `ok` points whenever a table is made. So what only
        this reads can stay out of `identity`, and changing it evaluates nothing. NaN is no value.
        """
        return {}

    def detail(self, point: P, metrics: Metrics, context: Context) -> Sequence[Detail]:
        """A closer look at one point whose stored result is `metrics`."""
        return ()

    def summarise(self, table: pd.DataFrame) -> Sequence[Detail]:
        """What only this model can say about a table of its `ok` points and their metrics."""
        return ()
