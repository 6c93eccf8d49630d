"""What a model needs to take a host file or a program as its workload. Importing this is quick."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, ClassVar, Self, cast

from pydantic import ValidationInfo, field_validator, model_validator

from dse.models.interface import Context
from dse.models.parameters import InputFile, InputFiles, InputFolders, Parameters, Scalar, parameter
from dse.models.simt.program import command, properties
from dse.models.simt.signature import complete_arguments
from dse.models.simt.target import Target


def is_elf(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


class WorkloadParameters(Parameters):
    """The parameters of every model that runs host files."""

    runs_elf: ClassVar[bool] = False
    runs_programs: ClassVar[bool] = False

    workload: InputFile = parameter(help="The Python host file that launches the kernels.")
    args: dict[str, Scalar] = parameter(
        default_factory=dict,
        validate_default=True,
        help="Keyword arguments of the host file's run function, as args.n.",
    )
    instruction_limit: int = parameter(
        200_000_000,
        ge=1,
        help="A launch that runs more warp instructions than this is taken to be stuck.",
    )

    @field_validator("args")
    @classmethod
    def _complete(cls, given: dict[str, Scalar], info: ValidationInfo) -> dict[str, Scalar]:
        path = info.data.get("workload")
        if path is None:
            return given
        if cls.runs_programs and command.is_program(path):
            return dict(sorted(given.items()))
        if not is_elf(path):
            return complete_arguments(path, given)
        if not cls.runs_elf:
            raise ValueError(f"{path.name} is an ELF file, and this model runs only host files")
        if given:
            raise ValueError(f"{path.name} is an ELF file, which takes no args.{min(given)}")
        return given


class ProgramParameters(WorkloadParameters):
    """Those of a model that also runs whole CUDA programs."""

    runs_programs: ClassVar[bool] = True

    workload: InputFile = parameter(
        help="The Python host file that launches the kernels, or a CUDA program with its own main."
    )
    args: dict[str, Scalar] = parameter(
        default_factory=dict,
        validate_default=True,
        help="Keyword arguments of the host file's run function, as args.n. For a program, each"
        " replaces {n} in argv or else is a macro.",
    )
    argv: str = parameter("", help="A program's arguments, as typed after its name.")
    sources: InputFiles = parameter((), help="A program's other .cu, .c and .cpp files.")
    include: InputFolders = parameter((), help="The folders of a program's headers.")
    nvcc_options: str = parameter(
        "", help="For compiling a program, such as -DLARGE, --use_fast_math or -maxrregcount=32."
    )

    @field_validator("argv", mode="before")
    @classmethod
    def _as_typed(cls, given: object) -> object:
        return str(given) if isinstance(given, int | float) else given

    @model_validator(mode="after")
    def _check_program(self) -> Self:
        if command.is_program(self.workload):
            command.check(self.files, self.include, self.argv, self.nvcc_options, self.args)
        for name in ("argv", "sources", "include", "nvcc_options"):
            if getattr(self, name) and not command.is_program(self.workload):
                raise ValueError(f"{name} is for a program, not for a host file")
        return self

    @property
    def files(self) -> tuple[Path, ...]:
        return tuple(dict.fromkeys([self.workload, *self.sources]))


def _program(point: WorkloadParameters) -> ProgramParameters | None:
    is_program = isinstance(point, ProgramParameters) and command.is_program(point.workload)
    return cast(ProgramParameters, point) if is_program else None


def _asked(point: ProgramParameters, machine: Mapping[str, int]) -> dict[str, int]:
    return properties.asked_for(command.program_text(point.files, point.include), machine)


def preparation(
    point: WorkloadParameters, target: Target, machine: Mapping[str, int] | None = None
) -> dict[str, Any]:
    """The recipe for `Model.preparation`. `machine` has members of cudaDeviceProp."""
    recipe = {
        "workload": point.workload,
        "args": point.args,
        "instruction_limit": point.instruction_limit,
        "target": asdict(target),
    }
    if program := _program(point):
        return recipe | {
            "sources": [[str(path.parent), path] for path in program.files],
            "command": [program.argv, program.nvcc_options, list(map(str, program.include))],
            "properties": _asked(program, machine or {}),
        }
    return recipe


def prepare(
    point: WorkloadParameters,
    target: Target,
    context: Context,
    *,
    machine: Mapping[str, int] | None = None,
) -> Iterable[Path]:
    """Run the workload into `context.folder`, for `execution.load`, and list the files it read.

    A compile error, a fault in a kernel and a failed check of the host's are InputErrors.
    """
    from dse.models.simt.host.device import Device
    from dse.models.simt.host.host_file import run_host_file

    limit = point.instruction_limit
    device = Device(target, context.folder, context.cached, limit=limit)
    if program := _program(point):
        from dse.models.simt.program.running import run_program

        line = command.line(program.argv, program.nvcc_options, program.args)
        told = properties.of_device(target.architecture, _asked(program, machine or {}))
        return run_program(program.files, program.include, line, told, device)
    return run_host_file(point.workload, point.args, device)


def warm_up() -> None:
    """Compile the emulator, for `Model.warm_up`."""
    from dse.models.simt.host import runner

    runner.warm_up()
