"""`dse calibrate`: fit named parameters to measurements, and write them as a machine file."""

import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from ruamel.yaml import YAML

from dse.analysis.calibration.doubts import doubts, standard_errors
from dse.analysis.calibration.fitting import Fit, fit, held_out
from dse.analysis.calibration.measurements import Measurements, read_measurements
from dse.analysis.calibration.predictions import Predictions
from dse.analysis.calibration.unknowns import Unknown, limits_of, read_unknowns, write_figures
from dse.analysis.wording import counted, listed, percent, shorten
from dse.atomic import replacing
from dse.errors import InputError
from dse.models.units import spell
from dse.run.sitting import Sitting
from dse.study.document import shown
from dse.study.load import load_study
from dse.study.signature import MACHINE
from dse.study.space import Space
from dse.workflow.display import printable
from dse.workflow.project import Project, named_study

_FOLDS = 5
_FAR = 30


def _warn(text: str) -> None:
    print(printable(f"dse: {text}"), file=sys.stderr)


def _usable_rows(predictions: Predictions, measured: Measurements, start: np.ndarray) -> np.ndarray:
    rows = np.flatnonzero(np.isfinite(measured.values).any(axis=1))
    if not len(rows):
        raise InputError(f"no row has a number for {listed(measured.names)}")
    is_lost = np.isnan(predictions.errors([start], rows)[0]).any(axis=1)
    if is_lost.any():
        reason = predictions.table([start], rows[is_lost][:1])["reason"].iloc[0]
        why = shorten(reason, 400) or f"it gives no {listed(measured.names)}"
        if is_lost.all():
            raise InputError(f"the model has no result for any measured design: {why}")
        _warn(f"{counted(is_lost.sum(), 'design')} left out, as the model has no result: {why}")
    return np.asarray(rows[~is_lost])


def _check_scale(measured: Measurements, errors: np.ndarray, is_measured: np.ndarray) -> None:
    for name, own, known in zip(measured.names, errors.T, is_measured.T, strict=True):
        ratio = abs(1 + np.median(own[known])) if known.any() else 1
        if ratio > _FAR or ratio < 1 / _FAR:
            _warn(
                f"the model's {name} is about {ratio:.2g} times the measured one; if that is a "
                "matter of units, write them in the cells, as in 2.5 ms"
            )


def _beside(output: Path, parameter: str) -> Path:
    return output.with_name(f"{output.stem}_{parameter}.csv")


def _write(output: Path, space: Space, unknowns: Sequence[Unknown], found: Fit, note: str) -> None:
    machine: dict[str, object] = {"description": note}
    if base := space.fixed.get(MACHINE):
        file = space.settings.machine_files.get(base)
        machine[MACHINE] = os.path.relpath(file, output.resolve().parent) if file else base
    has_effect = found.has_effect
    fitted = [own for own, matters in zip(unknowns, has_effect, strict=True) if matters]
    for own, value in zip(fitted, found.values[has_effect], strict=True):
        machine[own.parameter] = (
            _beside(output, own.parameter).name if own.cell else own.plain(value)
        )
    for parameter in {own.parameter for own in fitted if own.cell}:
        with replacing(_beside(output, parameter)) as temporary:
            write_figures(space, fitted, found.values[has_effect], parameter, temporary)
    with replacing(output) as temporary:
        YAML().dump(machine, temporary)


def _aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield printable("  ".join(map(str.ljust, row, widths)).rstrip())


def _values(unknowns: Sequence[Unknown], found: Fit) -> Iterator[str]:
    rows = [["", "start", "fitted", "standard error"]]
    for own, value, error in zip(unknowns, found.values, standard_errors(found), strict=True):
        spread = spell(float(f"{error:.2g}"), own.unit) if np.isfinite(error) else "unknown"
        rows.append([own.name, spell(own.start, own.unit), spell(value, own.unit), spread])
    return _aligned(rows)


def _summary(errors: np.ndarray) -> str:
    if np.isnan(errors).any():
        return "some runs have no result"
    return f"{percent(np.abs(errors).mean())} (worst {percent(np.abs(errors).max())})"


def _how_to_use(space: Space, unknowns: Sequence[Unknown], output: Path) -> str:
    if space.signature.description.used is not None:
        return "This model takes its names from the study, so copy the values into `set`."
    place = os.path.relpath(output, space.signature.given.folder)
    hidden = list(dict.fromkeys(own.parameter for own in unknowns if own.parameter in space.fixed))
    rest = f", and take {listed(hidden)} out of `set`" if hidden else ""
    return f"To use it, put `machine: {place}` in the study{rest}."


def main(
    study: str, table: Path, settings: Sequence[str], metric: Sequence[str], output: Path | None
) -> int:
    loaded, store = load_study(named_study(study)), Project.here().store
    if loaded.only_compares:
        raise InputError(f"{shown(loaded.path)} has no model of its own to calibrate")
    pairs = (word.partition("=") for word in metric)
    measured = read_measurements(loaded, table, {n: c or n for n, _, c in pairs}, store)
    space = measured.space
    if MACHINE in space.varied or not space.signature.has_machines:
        raise InputError("a machine file is for one machine; calibrate each on its own rows")
    unknowns = read_unknowns(space, settings)
    output = output or Path(f"{loaded.name}_machine.yaml")
    taken = {loaded.path, table.resolve(), *loaded.input_files}
    for path in (output, *(_beside(output, own.parameter) for own in unknowns if own.cell)):
        if path.resolve() in taken or path.is_dir():
            raise InputError(f"{shown(path)} is an input or a folder; choose another with --output")
    if measured.ignored:
        _warn(f"these columns are not used: {shorten(', '.join(measured.ignored), 300)}")

    limits = limits_of(unknowns)
    with (
        tempfile.TemporaryDirectory() as scratch,
        Sitting(space, loaded.limits, store, Path(scratch)) as sitting,
    ):
        predictions = Predictions(sitting, loaded.question, measured, unknowns, Path(scratch))
        rows = _usable_rows(predictions, measured, limits.start)
        is_measured = np.isfinite(measured.values[rows])
        if len(rows) < 2 or is_measured.sum() <= len(unknowns):
            raise InputError(
                f"{counted(is_measured.sum(), 'measurement')} of {counted(len(rows), 'design')} "
                f"cannot both fit and check {counted(len(unknowns), 'value')}; measure more designs"
            )
        (before,) = predictions.errors([None], rows)
        _check_scale(measured, before, is_measured)
        found = fit(predictions.errors, limits, rows)
        after = held_out(predictions.errors, limits, found, rows, folds := min(_FOLDS, len(rows)))

    lines = [["mean error", "before", "after, cross-validated", "after, on the fitted rows"]]
    for index, (name, known) in enumerate(zip(measured.names, is_measured.T, strict=True)):
        if known.any():
            lines.append(
                [name, *(_summary(e[known, index]) for e in (before, after, found.errors))]
            )
    print(
        f"{counted(len(rows), 'design')} in {folds} folds; {counted(sitting.evaluated, 'new run')}"
    )
    print("", *_values(unknowns, found), "", *_aligned(lines), "", sep="\n", flush=True)
    for doubt in doubts(found, limits, [own.name for own in unknowns]):
        _warn(doubt)
    if not found.slopes.any():
        raise InputError("there is nothing to fit, so no file was written")
    if np.abs(after).sum() > np.abs(before).sum():
        _warn("on designs that it has not seen, the fit is worse than the study as it stands")
    errors = listed([f"{name} {new}, from {old}" for name, old, new, _ in lines[1:]])
    note = f"Fitted to {len(rows):,} designs of {table.name}. Cross-validated error: {errors}."
    _write(output, space, unknowns, found, note)
    print(printable(f"Wrote {shown(output.resolve())}. {_how_to_use(space, unknowns, output)}"))
    return 0
