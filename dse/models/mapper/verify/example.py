"""Compares a mapping's results with the program's, and the program's with an independent answer."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dse.models.mapper.mapping.tables import Illegal

Arrays = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Example:
    """Inputs for some frames, and the outputs that another tool gave for them."""

    inputs: Sequence[Arrays]
    outputs: Sequence[Arrays]  # for no frame, if they cannot be compared
    types: Mapping[str, np.dtype[Any]]  # by array, since C has no name for some
    tolerance: float
    source: str


def tolerance_for(dtype: np.dtype[Any]) -> float:
    """For sums taken in another order: half of the digits must agree, and an integer's all."""
    if dtype.kind in "biu":
        return 0.0
    import ml_dtypes

    return math.sqrt(ml_dtypes.finfo(dtype).eps)


def _far_apart(ours: NDArray[Any], theirs: NDArray[Any], tolerance: float) -> NDArray[np.bool_]:
    """The tolerance is a share of the largest value, since a sum's terms may cancel."""
    ours, theirs = (
        each.astype(complex if each.dtype.kind == "c" else float) for each in (ours, theirs)
    )
    largest = np.abs(theirs[np.isfinite(theirs)]).max(initial=0)
    return np.asarray(~np.isclose(ours, theirs, rtol=0, atol=tolerance * largest, equal_nan=True))


def _poisoned(values: NDArray[Any]) -> NDArray[np.bool_]:
    """What was never written is a NaN too, so it is told by its bits."""
    return np.asarray((values.view(np.uint8).reshape(*values.shape, -1) == 255).all(axis=-1))


def compare(
    name: str, ours: NDArray[Any], theirs: NDArray[Any], tolerance: float, who: tuple[str, str]
) -> None:
    """Raises Illegal if they differ. With no tolerance they must be equal."""
    if tolerance:
        wrong = _far_apart(ours, theirs, tolerance)
    else:
        wrong = (ours != theirs) & ((ours == ours) | (theirs == theirs))
    if ours.dtype.kind in "fc":
        wrong |= _poisoned(ours) & ~_poisoned(np.ascontiguousarray(theirs))
    if wrong.any():
        at = np.unravel_index(wrong.argmax(), wrong.shape)
        element = name + "".join(f"[{index}]" for index in at)
        raise Illegal(
            f"{who[0]} leaves {ours[at]} in {element}, where {who[1]} leaves {theirs[at]};"
            f" {wrong.sum():,} elements differ"
        )
