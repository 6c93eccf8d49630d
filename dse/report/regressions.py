"""A report's section on each regression."""

from collections.abc import Iterator

import pandas as pd

from dse.analysis.regression.summary import Regression
from dse.analysis.wording import Vocabulary, listed, percent
from dse.report import canvas
from dse.report.blocks import Block, Figure, Line, Listing, Paragraph
from dse.report.charts import Sketch, draw

_R2 = "R\N{SUPERSCRIPT TWO}"
_POWER_LAW = "power law"


def _verdict(regression: Regression, target: str, from_search: bool) -> Iterator[str]:
    of = "" if regression.is_log else " of its range"
    scores = {
        kind: f"{percent(score.typical_error)}{of} ({_R2} {score.r_squared:.3f})"
        for kind, score in regression.scores.items()
    }
    if regression.is_poor:
        yield "This fit is poor: do not rely on its predictions, or on what it says matters."
    yield (
        f"In five-fold cross-validation, a {regression.kind} predicts {target} "
        f"at held-out points with a median error of {scores.pop(regression.kind)}."
    )
    yield from (f"A {kind} has {score}." for kind, score in scores.items())
    sampled = (
        f", sampled from {regression.available:,}"
        if regression.available > regression.points
        else ""
    )
    scale = f"; {_R2} is of the logarithm" if regression.is_log else ""
    yield f"They were fitted to {regression.points:,} points{sampled}{scale}."
    if from_search:
        yield "The points came from a search, so they crowd near good designs."
        yield "Elsewhere the error may be larger."


def _shape(regression: Regression, words: Vocabulary) -> Iterator[str]:
    pairs = [
        f"{words.label(a)} with {words.label(b)} ({percent(s)})"
        for (a, b), s in list(regression.interactions.items())[:3]
    ]
    if pairs:
        yield f"The main interactions, as shares of the variance: {listed(pairs)}."
    elif len(regression.importances) > 1 and not regression.is_poor:
        yield "No two parameters interact by as much as 1% of the variance."
    for name, value in regression.knees.items():
        yield f"Beyond {words.setting({name: value}, [name])}, the mean change is under 2%."


def regression_blocks(
    regression: Regression, words: Vocabulary, from_search: bool
) -> Iterator[Block]:
    target = words.label(regression.target)
    text = " ".join([*_verdict(regression, target, from_search), *_shape(regression, words)])
    yield Paragraph(f"Regression of {target}", text)

    shares = pd.DataFrame(
        {
            "parameter": list(map(words.label, regression.importances)),
            "importance": list(regression.importances.values()),
        }
    )
    shares["importance"] = (100 * shares["importance"]).round(1)
    bars = Sketch("bar", "parameter", "importance", log_y=False)
    # A lone parameter has all of the importance, by definition.
    if len(shares) > 1 and (image := draw(shares, bars, Vocabulary({"importance": "%"}))):
        caption = (
            "Each parameter's share of the rise in held-out error when its values are shuffled."
        )
        yield Figure(f"Importance for {target}", caption, [image])

    actual, predicted = f"actual {target}", f"predicted {target}"
    pairs = pd.DataFrame({actual: regression.actual, predicted: regression.predicted})
    is_log = canvas.spans_ratios(pairs.to_numpy(), 10)
    unit = words.units.get(regression.target)
    units = dict.fromkeys(pairs.columns, unit) if unit else {}
    sketch = Sketch("scatter", actual, predicted, log_x=is_log, log_y=is_log, diagonal=True)
    if image := draw(pairs, sketch, Vocabulary(units)):
        yield Figure(
            f"Predicted against actual {target}",
            "Each point was predicted by a model that had not seen it.",
            [image],
        )

    if regression.kind == _POWER_LAW or regression.scores[_POWER_LAW].r_squared >= 0.8:
        title = "The formula" if regression.kind == _POWER_LAW else "A rougher formula"
        caption = (
            "[...] is 1 where it holds, and else 0." if "[" in "".join(regression.formula) else ""
        )
        lines = [
            Line(0, text if index == 0 else f"    {text}")
            for index, text in enumerate(regression.formula)
        ]
        yield Listing(title, caption, lines)
