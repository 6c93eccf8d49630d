"""What a model is written against. docs/extending.md shows how."""

from dse.errors import InputError
from dse.models import detail
from dse.models.columns import Columns
from dse.models.host import this_host
from dse.models.interface import (
    Bound,
    Context,
    Demand,
    Description,
    Given,
    Infeasible,
    Metrics,
    Model,
    Outcome,
    TimedOut,
)
from dse.models.parameters import (
    Bytes,
    Hertz,
    InputFile,
    InputFiles,
    InputFolder,
    InputFolders,
    Metric,
    Parameters,
    Rate,
    Scalar,
    Seconds,
    parameter,
)

__all__ = [
    "Bound",
    "Bytes",
    "Columns",
    "Context",
    "Demand",
    "Description",
    "Given",
    "Hertz",
    "Infeasible",
    "InputError",
    "InputFile",
    "InputFiles",
    "InputFolder",
    "InputFolders",
    "Metric",
    "Metrics",
    "Model",
    "Outcome",
    "Parameters",
    "Rate",
    "Scalar",
    "Seconds",
    "TimedOut",
    "detail",
    "parameter",
    "this_host",
]
