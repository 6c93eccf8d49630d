"""The keyword arguments of a host file's `run`, read without running the file."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from dse.errors import suggestion
from dse.models.parameters import Scalar
from dse.models.units import quantity

_KERNEL_SUFFIXES = {".cu", ".cl", ".cuh", ".ptx"}


@dataclass(frozen=True)
class Signature:
    """What `run` takes after `gpu`."""

    names: tuple[str, ...]
    required: tuple[str, ...]
    defaults: Mapping[str, Scalar]  # those that are plain constants
    takes_any: bool


def _constant(node: ast.expr) -> Scalar | None:
    from simpleeval import InvalidExpression, SimpleEval

    try:
        value = SimpleEval(names={}, functions={}).eval("", previously_parsed=node)
    except (InvalidExpression, ArithmeticError, TypeError):
        return None
    return value if isinstance(value, Scalar) else None


@lru_cache(maxsize=256)
def _read(path: Path, _stamp: tuple[int, int]) -> Signature:
    if path.suffix.lower() in _KERNEL_SUFFIXES:
        raise ValueError(
            f"{path.name} is a kernel file; a workload is the Python host file that launches it,"
            " or on the gpu model a CUDA program"
        )
    try:
        tree = ast.parse(path.read_bytes(), path.name)
    except (SyntaxError, ValueError) as error:
        raise ValueError(f"{path.name} is not a Python host file: {error}") from None
    functions = [n for n in tree.body if isinstance(n, ast.FunctionDef) and n.name == "run"]
    if not functions or not (functions[-1].args.posonlyargs or functions[-1].args.args):
        raise ValueError(f"{path.name} must define a function run(gpu, ...)")
    spec = functions[-1].args
    positional = [argument.arg for argument in spec.posonlyargs + spec.args]
    nodes: dict[str, ast.expr | None] = dict.fromkeys(positional[1:])
    nodes |= zip(reversed(positional[1:]), reversed(spec.defaults), strict=False)
    nodes |= zip((argument.arg for argument in spec.kwonlyargs), spec.kw_defaults, strict=True)
    values = {name: _constant(node) for name, node in nodes.items() if node}
    return Signature(
        names=tuple(nodes),
        required=tuple(name for name, node in nodes.items() if node is None),
        defaults={name: value for name, value in values.items() if value is not None},
        takes_any=spec.kwarg is not None,
    )


def read_signature(path: Path) -> Signature:
    """Raises ValueError if `path` is not a host file."""
    status = path.stat()
    return _read(path, (status.st_mtime_ns, status.st_size))


def _like(value: Scalar, default: Scalar | None, name: str) -> Scalar:
    """`value` in the type of its default, so that 64, 64.0 and "64" are one point."""
    if default is None or isinstance(default, str | bool):
        return value
    try:
        number = quantity(value) if isinstance(value, str) else value
    except ValueError:
        raise ValueError(f"args.{name} is {value!r}, but its default is a number") from None
    if isinstance(default, float):
        return float(number)
    return int(number) if number == int(number) else number


def complete_arguments(path: Path, given: Mapping[str, Scalar]) -> dict[str, Scalar]:
    """`given` and the host file's defaults. Raises ValueError if `run` would not accept them."""
    signature = read_signature(path)
    for name in given:
        if name not in signature.names and not signature.takes_any:
            raise ValueError(
                f"args.{name} is not an argument of run in {path.name}"
                + (suggestion(name, signature.names) or ", which takes none")
            )
    for name in signature.required:
        if name not in given:
            raise ValueError(f"run in {path.name} has no default for {name}; set args.{name}")
    typed = {name: _like(v, signature.defaults.get(name), name) for name, v in given.items()}
    return dict(sorted({**signature.defaults, **typed}.items()))
