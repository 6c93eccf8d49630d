"""Checking the keys of a study that say what to make of its results."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from dse.errors import suggestion
from dse.models.parameters import RESERVED
from dse.models.units import quantity
from dse.study.axes import Interval
from dse.study.document import Document, Place
from dse.study.layout import Aggregate, Direction, Plot, Recommend, Regress, StudyFile
from dse.study.read_space import check_points, in_order, members, read_conditions, read_expression
from dse.study.signature import MACHINE, Signature, match_name
from dse.study.space import Space
from dse.study.study import AS_CONFIRMED, CONFIRM_TRIAL, CONFIRMED, MEETS, RATIO, Question, Study


@dataclass(frozen=True)
class Columns:
    """The names that the study's table will have."""

    signature: Signature
    names: list[str]
    is_open: bool  # the model may add results of any name
    replaced: Sequence[str] = ()

    def find(self, name: str) -> str:
        if match := match_name(name, self.names):
            return match
        if name.endswith(RATIO) and match_name(name.removesuffix(RATIO), self.names):
            raise ValueError(f"{name} needs a baseline, and a result to compare with it")
        if self.is_open:
            return name
        raise ValueError(
            f"{name} is not a parameter, metric or derived value{suggestion(name, self.names)}"
        )

    def unit(self, name: str) -> str | None:
        return None if name in self.replaced else self.signature.unit(name)

    def literal(self, name: str, text: str) -> Any:
        return text if name in self.replaced else self.signature.literal(name, text)

    def check_number(self, name: str) -> None:
        if name in self.replaced:
            return
        metric = self.signature.description.metrics.get(name)
        declared = self.signature.declaration(name)
        is_text = declared is not None and not (declared.takes(int) or declared.takes(float))
        if is_text or name == MACHINE or (metric and metric.kind is str):
            raise ValueError(f"{name} is not a number")


def _replaced(space: Space, derived: Sequence[str]) -> list[str]:
    """A study may be older than a column of its model, and have used the name for its own."""
    given = {*space.fixed, *space.varied, *space.compute}
    newer = space.signature.model.newer
    return [name for name in newer if name not in given and match_name(name, derived)]


def column_names(space: Space, derived: list[str], has_baseline: bool) -> list[str]:
    """The parameters, metrics and derived values of a study's table."""
    signature = space.signature
    replaced = _replaced(space, derived)
    results = [*(name for name in signature.description.metrics if name not in replaced), *derived]
    return [
        *(name for name in signature.declared if name not in replaced),
        *([MACHINE] if signature.has_machines else []),
        *sorted(members(space, space.at(space.spread(64)))),
        *results,
        *(name + RATIO for name in results if has_baseline),
        "cpu_seconds",
    ]


def _find(document: Document, place: Place, columns: Columns, name: str, *, number: bool) -> str:
    with document.at(*place):
        found = columns.find(name)
        if number:
            columns.check_number(found)
        return found


def _read_plot(document: Document, index: int, plot: Plot, columns: Columns) -> Plot:
    def find(key: str, name: str | None) -> str | None:
        return name and _find(document, ("plots", index, key), columns, name, number=False)

    with document.at("plots", index):
        if not plot.y and plot.kind not in (None, "histogram"):
            raise ValueError(f"a {plot.kind} plot needs y")
        if plot.y and plot.kind == "histogram":
            raise ValueError("a histogram counts the values of x, and has no y")
        if plot.kind == "heatmap" and (plot.hue is None or len(plot.y) > 1):
            raise ValueError("a heatmap needs x and y for its axes, and hue for the value")
        marks = {k: quantity(v) if isinstance(v, str) else v for k, v in plot.marks.items()}
    names = {key: find(key, getattr(plot, key)) for key in ("x", "hue", "col")}
    return plot.model_copy(update=names | {"y": [find("y", y) for y in plot.y], "marks": marks})


def _read_regress(document: Document, index: int, regress: Regress, columns: Columns) -> Regress:
    target = [_find(document, ("regress", index), columns, n, number=True) for n in regress.target]
    on = [_find(document, ("regress", index), columns, n, number=False) for n in regress.on]
    if both := set(target) & set(on):
        raise document.error(("regress", index), f"{both.pop()} cannot explain itself")
    return Regress(target=target, on=on)


def _read_across(document: Document, file: StudyFile, space: Space) -> dict[str, Aggregate]:
    listed = [name for axis in space.axes if not isinstance(axis, Interval) for name in axis.names]
    across = {}
    for written, aggregate in file.across.items():
        name = match_name(written, listed)
        if name is None:
            problem = f"{written} is not an axis with listed values{suggestion(written, listed)}"
            raise document.error(("across", written), problem)
        if match_name(name, file.objectives):
            raise document.error(("across", written), f"{name} cannot be an objective and a suite")
        across[name] = aggregate
    if len(set(across.values())) > 1:
        raise document.error(("across",), "all the axes of across must be combined in one way")
    return across


def _read_baseline(document: Document, file: StudyFile, space: Space) -> dict[str, Any]:
    settings = space.settings
    baseline = settings.values(document, ("baseline",), file.baseline)
    if baseline:
        places = {
            n: place for n, _, place in settings.entries(document, ("baseline",), file.baseline)
        }
        check_points(document, space, space.at(space.spread(1), baseline), places)
    return baseline


def read_question(
    document: Document, file: StudyFile, space: Space, compared: list[Study]
) -> Question:
    signature = space.signature
    replaced = _replaced(space, list(file.derive))
    taken = [*(name for name in column_names(space, [], False) if name not in replaced), *RESERVED]
    for name in file.derive:
        if match_name(name, taken) or (file.baseline and name.endswith(RATIO)):
            raise document.error(("derive", name), f"the table has a {name} already; rename this")
    own = column_names(space, list(file.derive), bool(file.baseline))
    theirs = [
        name
        for other in compared
        for name in column_names(
            other.space, [*other.question.derive], bool(other.question.baseline)
        )
    ]
    any_open = any(
        s.signature.description.open_metrics for s in [space, *(o.space for o in compared)]
    )
    drawn = [*own, *theirs, "study", "status"]
    drawn += ["trial"] * bool(file.search) + [MEETS] * bool(file.constraints)
    if file.confirm is not None:
        results = [name for name in own if not signature.knows(name)] + [MEETS]
        drawn += [CONFIRMED, CONFIRM_TRIAL, *(name + AS_CONFIRMED for name in results)]
    drawable = Columns(signature, list(dict.fromkeys(drawn)), any_open, replaced)
    is_open = signature.description.open_metrics
    columns = Columns(signature, own, is_open, replaced) if file.model else drawable
    derive = {
        name: read_expression(document, ("derive", name), text, columns)
        for name, text in file.derive.items()
    }
    objectives: dict[str, Direction] = {
        _find(document, ("objectives", name), columns, name, number=True): direction
        for name, direction in file.objectives.items()
    }
    if file.search is not None and not objectives:
        raise document.error(("search",), "a search needs objectives, such as {NAME: min}")

    if file.recommend is not None and not objectives:
        raise document.error(("recommend",), "recommend needs objectives, such as {NAME: min}")
    recommend = file.recommend or Recommend()
    cheapest = recommend.cheapest and _find(
        document, ("recommend", "cheapest"), columns, recommend.cheapest, number=True
    )
    details = file.details and [
        space.settings.values(document, ("details", index), row)
        for index, row in enumerate(file.details)
    ]
    return Question(
        derive=in_order(derive),
        replaced=replaced,
        objectives=objectives,
        constraints=read_conditions(document, "constraints", file.constraints, columns),
        baseline=_read_baseline(document, file, space),
        across=_read_across(document, file, space),
        regress=file.regress
        and [_read_regress(document, i, item, columns) for i, item in enumerate(file.regress)],
        plots=[_read_plot(document, i, plot, drawable) for i, plot in enumerate(file.plots)],
        details=details,
        tolerance=recommend.tolerance,
        cheapest=cheapest,
        labels={
            _find(document, ("labels", name), drawable, name, number=False): text
            for name, text in file.labels.items()
        },
    )
