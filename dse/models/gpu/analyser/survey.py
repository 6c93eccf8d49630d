"""The analyser's findings for every launch of a workload, stored beside its trace."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path

from pydantic import TypeAdapter

from dse.models.gpu.analyser.classes import worst
from dse.models.gpu.analyser.indexes import analyse_kernel
from dse.models.gpu.analyser.rows import ALL_RULES, Binding, Index, Rules, predict
from dse.models.gpu.analyser.terms import Kernel
from dse.models.simt.execution import Argument, Summary, analysis_ir
from dse.models.simt.ir.module import Ir

KernelKey = tuple[int, str]  # its module and symbol


@dataclass(frozen=True)
class Survey:
    """A host loop repeats its launches, so each different result is kept once."""

    results: Sequence[Sequence[Index]]
    launches: Sequence[tuple[KernelKey, int]]  # each launch's kernel and result

    def by_kernel(self) -> dict[KernelKey, list[Index]]:
        """Each index as at the launch where it is least predictable."""
        found: dict[KernelKey, list[Index]] = {}
        for key, number in dict.fromkeys(self.launches):
            result = self.results[number]
            found[key] = [
                old if worst(old.index_class, new.index_class) == old.index_class else new
                for old, new in zip(found.get(key, result), result, strict=True)
            ]
        return found


_ADAPTER = TypeAdapter(Survey)


def _path(folder: Path, rules: Rules) -> Path:
    return folder / f"survey{rules.launch_constants:d}{rules.bounded_induction:d}.json"


def _value(argument: Argument) -> int | bytes | None:
    if argument.kind == "bytes":
        return bytes.fromhex(argument.data)
    return argument.value if isinstance(argument.value, int) else None


def _kernels(folder: Path, run: Summary) -> dict[KernelKey, Kernel]:
    """A PTX file has no IR, so nothing is found in it."""
    modules, kernels = cache(lambda number: Ir(analysis_ir(folder, number).read_text())), {}
    for number, symbol in dict.fromkeys((launch.module, launch.symbol) for launch in run.launches):
        module = run.modules[number]
        kernels[number, symbol] = (
            Kernel([], {}, {}, {})
            if module.language == "ptx"
            else analyse_kernel(modules(number), symbol, [file.name for file in module.files])
        )
    return kernels


def save(folder: Path, run: Summary) -> None:
    """Survey the launches under each combination of the rules."""
    kernels = _kernels(folder, run)
    numbers: dict[tuple[KernelKey, Binding], int] = {}
    launches = []
    for launch in run.launches:
        key = launch.module, launch.symbol
        arguments = tuple(map(_value, launch.arguments))
        binding = Binding(
            launch.grid, launch.block, arguments, run.modules[launch.module].variables
        )
        launches.append((key, numbers.setdefault((key, binding), len(numbers))))
    names = {buffer.address: buffer.name for buffer in run.buffers}  # symbols may be mangled
    found = [(binding, predict(kernels[key], binding)) for key, binding in numbers]
    for rules in ALL_RULES:
        results = [
            [
                replace(index, array=names.get(binding.variables.get(index.array, 0), index.array))
                for index in by_rules[rules]
            ]
            for binding, by_rules in found
        ]
        _path(folder, rules).write_bytes(
            _ADAPTER.dump_json(Survey(results, launches), exclude_defaults=True)
        )


@lru_cache(maxsize=8)
def load(folder: Path, rules: Rules) -> Survey:
    return _ADAPTER.validate_json(_path(folder, rules).read_bytes())
