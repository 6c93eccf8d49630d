"""The keys of a study file and their shapes. What depends on the model is checked later."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import PydanticCustomError

from dse import models
from dse.errors import suggestion
from dse.models.units import quantity
from dse.study.document import Document, Place
from dse.study.signature import explain, match_name

T = TypeVar("T")
_SYNONYMS = {"minimize": "min", "minimise": "min", "maximize": "max", "maximise": "max"}


def _word(value: object) -> object:
    return _SYNONYMS.get(value.lower(), value.lower()) if isinstance(value, str) else value


def _listed(value: object) -> object:
    return value if isinstance(value, list) else [value]


def _share(value: object) -> object:
    if isinstance(value, str) and value.strip().endswith("%"):
        return quantity(value.strip()[:-1]) / 100
    if isinstance(value, int | float) and value >= 1:
        raise ValueError(f"{value} is not a share; write {value}% or {value / 100:g}")
    return value


class _OrOne:
    """Tells an editor that one item may stand for a list of one."""

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> dict[str, Any]:
        listed = handler(schema)
        return {"anyOf": [listed, listed["items"]]}


Word = Annotated[T, BeforeValidator(_word)]
Many = Annotated[list[T], BeforeValidator(_listed), _OrOne()]
_QUANTITY = WithJsonSchema({"type": ["number", "string"]})
Bytes = Annotated[models.Bytes, Field(ge=2**20), _QUANTITY]
Seconds = Annotated[models.Seconds, Field(gt=0), _QUANTITY]
Share = Annotated[float, Field(ge=0, lt=1), BeforeValidator(_share), _QUANTITY]
Direction = Literal["min", "max"]
Aggregate = Literal["geomean", "mean", "worst"]
Sampler = Literal["surrogate", "tpe", "nsga2", "qmc", "random"]
PlotKind = Literal["line", "scatter", "bar", "stacked", "heatmap", "histogram"]
Step = Literal["prepare", "plan", "evaluate", "search", "collect", "analyse", "report"]


class Section(BaseModel):
    """A mapping whose keys may be in any letter case, and where an empty key is left out."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _match_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        known = [field.alias or name for name, field in cls.model_fields.items()]
        matched: dict[str, Any] = {}
        for key, value in data.items():
            name = match_name(key, known)
            if name is None or name in matched:
                problem = "is given twice" if name else f"is not a key here{suggestion(key, known)}"
                raise PydanticCustomError(
                    "key", "{key} {problem}", {"key": key, "problem": problem}
                )
            matched[name] = value
        return {name: value for name, value in matched.items() if value is not None}


class RangeSection(Section):
    """Values from one end to the other, both included."""

    start: int | float | str = Field(alias="from")
    to: int | float | str
    step: float | str | None = None
    """Add this each time."""
    times: float | None = Field(None, gt=0)
    """Multiply by this each time."""
    log: bool = False
    """With neither step nor times, a search samples the range on a logarithmic scale."""


class Rounds(Section):
    """How designs are chosen, a batch at a time."""

    budget: int = Field(100, ge=1, le=100_000)
    """How many distinct designs to evaluate."""
    batch: int = Field(8, ge=1, le=10_000)
    """How many designs a round proposes, and so how many can run at once."""
    seed: int = Field(0, ge=0)
    warm_start: bool = False
    """Begin with the points of this space that the store holds, outside the budget."""
    asynchronous: bool = False
    """Give a free job its next design at once. Trials then depend on which run ends first."""
    patience: int | None = Field(None, ge=1)
    """Stop once this many designs in a row have not moved the front."""
    tolerance: float = Field(0.005, ge=0, lt=1)
    """For patience: a gain of less than this share is no move."""


class Search(Rounds):
    """Sample the space instead of enumerating it."""

    sampler: Annotated[
        Sampler, BeforeValidator(lambda name: str(name).lower().replace("-", "").replace("ii", "2"))
    ] = "surrogate"


class Recommend(Section):
    """The report recommends the cheapest design that is nearly as good as the best."""

    tolerance: Share = 0.02
    """How much worse than the best it may be in each objective, as 0.02 or 2%."""
    cheapest: str | None = None
    """The column to keep low; by default the model's area, or else its SRAM."""


class Regress(Section):
    """Explain a result by parameters or metrics."""

    target: Many[str] = []
    """By default, each objective."""
    on: Many[str] = []
    """By default, the axes."""


class Plot(Section):
    """One figure of the report."""

    x: str
    y: Many[str] = []
    hue: str | None = None
    """A colour for each value; for a heat map, the value in each cell."""
    col: str | None = None
    """A panel for each value."""
    kind: Word[PlotKind] | None = None
    title: str | None = None
    marks: dict[str, float | str] = {}
    """Labelled reference lines."""
    lead: bool = False
    """It answers the title, and so stands first."""


class Resources(Section):
    """What a cluster gives each job of a step."""

    memory: Bytes | None = None
    time: Seconds | None = None
    cores: int | None = Field(None, ge=1)
    """For a program with threads of its own. It counts on a laptop too."""


class Confirm(Rounds):
    """Run the most promising designs on a second, slower model."""

    model: str | None = None
    """By default, the study's own."""
    machine: str | None = None
    set: dict[str, Any] = {}
    """Its fixed parameters. With the study's own model, these are laid over the study's."""
    compute: dict[str, Any] = {}
    """Its parameters that follow from the design's."""
    metrics: dict[str, str] = {}
    """Ours: theirs, where the names differ. Theirs may be an expression."""
    budget: int = Field(20, ge=1, le=2000)
    """How many designs it runs."""
    batch: int = Field(4, ge=1, le=1000)
    """How many a round chooses, and so how many can run at once."""
    timeout: Seconds | None = None
    """The time limit for one of its points."""
    memory: Bytes | None = None
    """The memory limit for one of its points."""
    resources: dict[Word[Step], Resources] = {}
    """Memory and time for its jobs, on a cluster."""


class StudyFile(Section):
    """A question about a design space."""

    model: str | None = None
    """The model that evaluates each point; `dse models` lists them."""
    title: str | None = None
    description: str = ""
    """Prose for the top of the report."""
    machine: str | None = None
    """A preset or a YAML file of parameters; the same as under `set`."""
    set: dict[str, Any] = {}
    """Fixed parameters."""
    sweep: dict[str, Any] = {}
    """The product of these axes."""
    points: Any = None
    """Rows that vary together, crossed with `sweep`; or a CSV file's path."""
    compute: dict[str, Any] = {}
    """Parameters that follow others."""
    where: Many[str] = []
    """Conditions on parameters; other points are never run."""
    derive: dict[str, str] = {}
    """New columns, from parameters and results."""
    objectives: dict[str, Word[Direction]] = {}
    constraints: Many[str] = []
    """Conditions on results, which the best designs must meet."""
    recommend: Recommend | None = None
    baseline: dict[str, Any] = {}
    """Gives METRIC_ratio columns, against the point with these values."""
    across: dict[str, Word[Aggregate]] = {}
    """An axis that is a suite: a design is judged on all of it."""
    search: Search | None = None
    confirm: Confirm | None = None
    regress: Many[Regress] | None = None
    """By default, each objective on the axes; [] for none."""
    plots: Many[Plot] = []
    labels: dict[str, str] = {}
    """Words for a column, in figures and sentences."""
    details: Many[dict[str, Any]] | None = None
    """Partial points to look at closely; by default the best one."""
    compare: Many[str] = []
    """Other studies to put on common axes with this one."""
    timeout: Seconds | None = None
    """The time limit for one point."""
    memory: Bytes | None = None
    """The memory limit for one point."""
    resources: dict[Word[Step], Resources] = {}
    """Memory and time for the jobs of each step, on a cluster."""


S = TypeVar("S", bound=Section)


def read_section(kind: type[S], document: Document, place: Place, data: object) -> S:
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        where = (*place, *(part for part in first["loc"] if part != "[key]"))
        if first["type"] == "key":
            raise document.error((*where, first["ctx"]["key"]), first["msg"]) from None
        name = ".".join(part for part in where if isinstance(part, str))
        problem = explain(error).replace(
            "a valid dictionary", "a mapping of the form {name: value}"
        )
        raise document.error(where, f"{name}: {problem.split(' or instance of')[0]}") from None
