"""Running a user's host file, and noting the files that it reads."""

import ast
import contextlib
import io
import os
import runpy
import sys
import sysconfig
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from dse.errors import InputError
from dse.models.interface import Infeasible, TimedOut
from dse.models.simt.host.api import Gpu
from dse.models.simt.host.device import Device
from dse.models.simt.host.named_files import named_files
from dse.provenance.closure import closure_of_file
from dse.provenance.libraries import record_of

_OURS = str(Path(__file__).parents[3])
_readers: list[dict[Path, bool]] = []  # by path: whether the host read it before it wrote it


def _is_hosts_doing() -> bool:
    """Whether the innermost caller that is no library is the user's code, and not ours."""
    frame: Any = sys._getframe(2)
    while frame:
        name = frame.f_code.co_filename
        if name.startswith((_OURS, "<frozen importlib")):
            return False
        if not name.startswith(("<", *_libraries())):
            return True
        frame = frame.f_back
    return False


@cache
def _libraries() -> tuple[str, ...]:
    paths = sysconfig.get_paths()
    return tuple(paths[name] for name in ("stdlib", "platstdlib", "purelib", "platlib"))


def _note_open(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and _readers and not isinstance(arguments[0], int) and _is_hosts_doing():
        path = Path(os.fsdecode(arguments[0])).absolute()
        if not str(path).startswith((*_libraries(), "/proc/", "/sys/", "/dev/")):
            _readers[-1].setdefault(path, not arguments[2] & (os.O_WRONLY | os.O_CREAT))


@cache
def _listen() -> None:
    sys.addaudithook(_note_open)  # it cannot be removed again


@contextlib.contextmanager
def _as_script(folder: Path, inputs: dict[Path, None]) -> Iterator[None]:
    """Let code import and open what lies in `folder`, and add those files to `inputs`."""
    _listen()
    _readers.append({})
    before, path, bytecode = set(sys.modules), list(sys.path), sys.dont_write_bytecode
    sys.path.insert(0, str(folder))
    sys.dont_write_bytecode = True
    try:
        with contextlib.chdir(folder):
            yield
    finally:
        sys.path[:], sys.dont_write_bytecode = path, bytecode
        opened = _readers.pop()
        inputs |= {
            file.resolve(): None for file, read in opened.items() if read and not file.is_dir()
        }
        for name in sorted(set(sys.modules) - before):
            file = vars(sys.modules[name]).get("__file__") or _OURS
            if not file.startswith((_OURS, *_libraries())):
                inputs[Path(file).resolve()] = None
                del sys.modules[name]  # another workload may have a module of this name


def _explained(error: BaseException, path: Path) -> InputError:
    """`error`, with the line of the host file that it came from."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame.filename == str(path)]
    place = f"{path.name}:{own[-1].lineno}" if own else path.name
    text = str(error).strip()
    if isinstance(error, AssertionError):
        text = " ".join(text.split()) or (own and own[-1].line) or ""
        return InputError(f"{place}: the result is wrong: {text[:600]}")
    if isinstance(error, InputError):
        return type(error)(f"{place}: {text}")
    return InputError(f"{place}: {type(error).__name__}: {text}")


def _may_launch_after(tree: ast.Module, line: int) -> bool:
    """Whether the function that is at `line` could go on to launch a kernel."""
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    launchers = {"launch", *(function.name for function in functions)}
    around = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef | ast.For | ast.While)
        and node.lineno <= line <= (node.end_lineno or 0)
    ]
    return any(
        isinstance(node, ast.Call)
        and (node.lineno > line or not isinstance(outer, ast.FunctionDef))
        and getattr(node.func, "attr", getattr(node.func, "id", "")) in launchers
        for outer in around
        for node in ast.walk(outer)
    )


def _excuse(error: AssertionError, path: Path) -> None:
    """A check of outputs that are not whole must fail. It may end the run if no launch is lost."""
    from dse.models.simt.ptx.engine import OutputsNeeded

    for frame in traceback.extract_tb(error.__traceback__):
        if not frame.filename.startswith(("<", _OURS, *_libraries())):
            tree = ast.parse(Path(frame.filename).read_bytes())
            if _may_launch_after(tree, frame.lineno or 0):
                raise OutputsNeeded from None
    print(f"[dse] {path.name} ended at a check, which a sampled launch's outputs cannot pass")


def run_host(run: Callable[[Gpu], object], folder: Path, device: Device) -> None:
    """Run a host function whose kernel files lie in `folder`, and complete the device's record."""
    printed = io.StringIO()
    with contextlib.redirect_stdout(printed):
        run(Gpu(device, folder))
    device.output += printed.getvalue()
    device.finish()


def run_host_file(path: Path, arguments: Mapping[str, object], device: Device) -> list[Path]:
    """Returns the other files that it read. Whatever goes wrong in it is an InputError."""

    def run(gpu: Gpu) -> None:
        with _as_script(path.parent, device.inputs):
            try:
                runpy.run_path(str(path), run_name="host")["run"](gpu, **arguments)
            except AssertionError as error:
                if device.outputs_whole:
                    raise
                _excuse(error, path)

    began = time.time_ns()
    try:
        run_host(run, path.parent, device)
    except (MemoryError, Infeasible, TimedOut):
        raise
    except (Exception, SystemExit) as error:
        raise _explained(error, path) from error
    if not device.launches:
        raise InputError(f"{path.name} launches no kernel")
    named = named_files(path, arguments.values(), device.inputs, began)
    libraries = filter(None, map(record_of, closure_of_file(path).libraries))
    return [file for file in dict.fromkeys([*device.inputs, *named, *libraries]) if file != path]
