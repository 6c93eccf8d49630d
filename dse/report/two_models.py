"""Figures of a study with `confirm`: one model against the other, and where the slow runs went."""

from collections.abc import Iterator

import numpy as np

from dse.analysis.agreement import Confirmation
from dse.analysis.outcome import Analysis
from dse.analysis.wording import Vocabulary
from dse.report import canvas
from dse.report.blocks import Figure, Image
from dse.report.fronts import plane, sample
from dse.study.study import AS_CONFIRMED, Study

_MAX_PANELS = 4
_Layers = list[tuple[np.ndarray, dict[str, object]]]


def _chosen(both: Confirmation, rows: np.ndarray, front: np.ndarray) -> _Layers:
    label = "front" if len(both.tables.front) > 1 else "best"
    return [
        (np.setdiff1d(rows, front), {"color": canvas.BLUE, "label": "confirmed", "s": 13}),
        (np.intersect1d(rows, front), {"color": canvas.ORANGE, "label": label, "s": 19}),
    ]


def _against(both: Confirmation, name: str, words: Vocabulary) -> Iterator[Image]:
    quick, slow = both.pairs(name)
    if not len(rows := np.flatnonzero(np.isfinite(quick))):
        return
    pair = name, name + AS_CONFIRMED
    axes = [axis for axis in both.tables.axes if axis != name]
    table = both.tables.designs[axes].assign(**{pair[0]: quick, pair[1]: slow})
    # The line of equality is drawn only if it leaves the points room.
    own, joint = (np.ptp(values) for values in (slow[rows], [*quick[rows], *slow[rows]]))
    is_near = words.units.get(pair[0]) == words.units.get(pair[1]) and joint <= 3 * own
    layers, alt = _chosen(both, rows, both.tables.front), f"{words.label(name)} by both models"
    yield plane(table, pair, layers, list(table.columns), words, alt, bool(is_near))


def two_models(study: Study, analysis: Analysis) -> Iterator[Figure]:
    both, words, objectives = (
        analysis.confirmation,
        analysis.vocabulary,
        [*study.question.objectives],
    )
    assert both is not None
    (quick, second), whole = both.models, analysis.tables
    names = both.differing[:_MAX_PANELS]
    if images := [image for name in names for image in _against(both, name, words)]:
        caption = (
            f"Each design by {quick}, across, and by {second}, upwards. "
            "Where the points rise from left to right, the ranking holds. "
            "The confirmed answer is in orange."
        )
        yield Figure("One model against the other", caption, images, wide=len(images) > 1)

    judged = np.flatnonzero(np.isfinite(whole.costs).all(axis=1))
    if len(objectives) > 1 and len(tried := np.intersect1d(both.rows, judged)):
        rest = sample(np.setdiff1d(judged, tried), canvas.MAX_MARKS // 2)
        style = {"color": canvas.GREY, "label": "not run", "s": 5, "linewidth": 0}
        layers: _Layers = [(rest, style), *_chosen(both, tried, whole.front)]
        shown = list(dict.fromkeys([*whole.axes, *objectives]))
        pair = objectives[1], objectives[0]
        image = plane(whole.designs[shown], pair, layers, shown, words, "the designs that were run")
        caption = f"All values here, and in the figures of the whole space below, are {quick}'s."
        yield Figure("Where the slow runs went", caption, [image])
