"""Which of a study's results its second model gives."""

from collections.abc import Sequence

from dse.errors import suggestion
from dse.study.expressions import Expression
from dse.study.signature import match_name
from dse.study.study import Confirm, Study


def shared_metrics(
    study: Study, confirm: Confirm, ours: Sequence[str], theirs: Sequence[str]
) -> dict[str, Expression]:
    """How to get each of our results from the second model's. Raises ValueError.

    One with no entry in `metrics` is theirs of the same name, if they have it.
    """
    same = {
        name: Expression(found, confirm.origin, "_0", (found,), False)
        for name in ours
        if (found := match_name(name, theirs)) and name not in study.question.replaced
    }
    metrics, question = same | confirm.metrics, study.question
    model = confirm.second.space.signature.model_name
    for expression in confirm.metrics.values():
        for name in expression.names:
            if name not in theirs and not confirm.second.space.signature.knows(name):
                raise ValueError(f"{model} gave no {name}{suggestion(name, theirs)}")
    if not set(question.following(metrics)) & set(question.judged):
        wanted = [name for name in ours if name in question.behind(question.judged)]
        example = f"{next(iter(wanted), 'OURS')}: THEIRS"
        raise ValueError(
            f"{model} gives none of the results that the objectives and constraints need; "
            f"match them with metrics: {{{example}}}{suggestion('', theirs)}"
        )
    return metrics
