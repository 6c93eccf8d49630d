"""Running a whole program as a child process, against a `Device`."""

import resource
import signal
import socket
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import BinaryIO, cast

from dse.errors import InputError
from dse.models.simt.compiler.frontend import Source
from dse.models.simt.host.api import Gpu, Module
from dse.models.simt.host.device import Device
from dse.models.simt.host.printing import MAX_OUTPUT
from dse.models.simt.program import building
from dse.models.simt.program.command import LANGUAGES, Line
from dse.models.simt.program.files import Files
from dse.models.simt.program.server import Server

_SHOWN = 600  # of the output, in an error


def _limits() -> None:
    """Programs keep large arrays on the stack, and a crash must leave no core beside them."""
    most = resource.getrlimit(resource.RLIMIT_STACK)[1]
    wanted = 1 << 28 if most == resource.RLIM_INFINITY else min(most, 1 << 28)
    resource.setrlimit(resource.RLIMIT_STACK, (wanted, most))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _printed(output: BinaryIO) -> str:
    """All of it, or its two ends."""
    size, half = output.seek(0, 2), MAX_OUTPUT // 2 - 16
    output.seek(0)
    text = output.read(size if size <= 2 * half else half)
    if size > 2 * half:
        output.seek(-half, 2)
        text += b"\n[...]\n" + output.read()
    return text.decode(errors="replace")


def _ending(status: int) -> str:
    if status > 0:
        return f"exited with status {status}"
    name = signal.Signals(-status).name
    hint = "; host code may have used a device pointer" if name == "SIGSEGV" else ""
    return f"crashed in its host code ({name}{hint})"


def _run(
    command: Sequence[str],
    executable: Path,
    folder: Path,
    server: Server,
    output: BinaryIO,
) -> int:
    ours, theirs = socket.socketpair()
    with ours, theirs:
        child = subprocess.Popen(
            command,
            executable=executable,
            cwd=folder,
            env={"DSE_CHANNEL": str(theirs.fileno())},  # no other variable is in the result's key
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            preexec_fn=_limits,
        )
        theirs.close()
        try:
            server.serve(cast(BinaryIO, ours.makefile("rwb")))
        except ConnectionError:
            pass  # it has crashed
        except BaseException:
            child.kill()
            raise
        finally:
            child.wait()
    return child.returncode


def run_program(
    paths: Sequence[Path],
    include: tuple[Path, ...],
    line: Line,
    properties: Mapping[str, int],
    device: Device,
) -> list[Path]:
    """It runs in its first source's folder. Returns the other files that it read."""
    path = paths[0]
    folders = (*include, path.parent)
    sources = [
        Source(each, LANGUAGES[each.suffix.lower()], line.defines, folders, line.options)
        for each in paths
    ]
    gpu, files = Gpu(device, path.parent), Files(device.folder / "written")
    with tempfile.TemporaryFile(buffering=0) as output:

        @cache
        def module(number: int) -> Module:
            return Module(device, sources[number])

        def note(text: str) -> None:
            output.write(f"[dse] {text}\n".encode())

        def relay() -> None:
            output.write(device.output.encode())
            device.output = ""

        try:
            built, inputs = building.executable(sources, device.target.architecture, device.cached)
            server = Server(gpu, module, properties, files, note, relay)
            status = _run([f"./{path.stem}", *line.argv], built, path.parent, server, output)
        except InputError as error:
            raise type(error)(f"{path.name}: {error}") from error
        if status and not device.outputs_whole:
            note(f"it {_ending(status)}, after a sampled launch whose outputs are not whole")
        device.output = _printed(output)
    last = " ".join(device.output[-_SHOWN:].split())
    printed = f"; its output ends: {last}" if last else ""
    # After a sampled launch its results are not whole, so its own checks are bound to fail.
    if (status and device.outputs_whole) or not device.launches:
        problem = _ending(status) if status else "launches no kernel"
        raise InputError(f"{path.name} {problem}{printed}")
    device.finish()
    return [file for file in dict.fromkeys([*inputs, *device.inputs, *files.read]) if file != path]
