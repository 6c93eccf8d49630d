"""Runs a mapping on random inputs, beside the source program, and compares what they leave."""

from __future__ import annotations

import ctypes
import math
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dse.models.mapper.child import Crash, in_child
from dse.models.mapper.mapping.tables import Illegal, Mapping
from dse.models.mapper.program import Array
from dse.models.mapper.verify import native
from dse.models.mapper.verify.example import Example, compare, tolerance_for
from dse.models.mapper.verify.faults import raise_fault
from dse.models.mapper.verify.routines import granule, program_source
from dse.models.mapper.verify.structure import columns_of

FRAMES = 2
POLICIES = 3  # as in executor.c

Frames = list[dict[str, NDArray[Any]]]


class Counts(NamedTuple):
    """For one frame."""

    flops: int
    instances: int
    global_bytes: int
    copied_bytes: int
    tasks: int


def dtype_of(array: Array) -> np.dtype[Any]:
    words = array.ctype.split()
    real = not {"float", "double", "_Float16"}.isdisjoint(words)
    unsigned = "unsigned" in words or "_Bool" in words
    kind = "c" if "_Complex" in words else "f" if real else "u" if unsigned else "i"
    return np.dtype(f"{kind}{array.element_size}")


def random_values(array: Array, random: np.random.Generator) -> NDArray[Any]:
    """Inputs on which most programs stay finite: no zeros, and a dominant diagonal if square."""
    dtype, shape = dtype_of(array), array.shape
    if dtype.kind in "iu":
        low, high = (0, 2) if array.ctype == "_Bool" else (1, 4 if array.size < 8 else 100)
        return random.integers(low, high, shape, dtype)
    values = random.uniform(0.25, 1, shape)
    if dtype.kind == "c":
        values = values + 1j * random.uniform(-1, 1, shape)
    elif len(shape) == 2 and shape[0] == shape[1]:
        values += shape[0] * np.eye(shape[0])
    elif array.size > 1:
        values *= random.choice([1, 1, 1, -1], shape)
    return np.asarray(values, dtype)


def _inputs(mapping: Mapping, code: ctypes.CDLL, example: Example | None) -> Frames:
    """By frame, the arrays that are in global memory. Frames share the state and the weights."""
    program, moved, random = mapping.program, mapping.in_global_memory(), np.random.default_rng(0)
    frames: Frames = [{} for _ in range(FRAMES)]
    for number, (name, array) in enumerate(program.arrays.items()):
        for at, frame in enumerate(frames if moved[number] or name in program.interface else ()):
            if at and (name in mapping.state or array.constant):
                frame[name] = frames[0][name]
            elif example and name in example.inputs[at]:
                frame[name] = example.inputs[at][name].copy()
            elif array.initial:
                table = (ctypes.c_char * (array.size * array.element_size)).in_dll(
                    code, f"dse_initial_{number}"
                )
                frame[name] = (
                    np.frombuffer(bytes(table), dtype_of(array)).reshape(array.shape).copy()
                )
            elif array.given:
                frame[name] = random_values(array, random)
            else:
                dtype = example.types.get(name) if example else None
                frame[name] = np.zeros(array.shape, dtype or dtype_of(array))
    return frames


def _compare(mapping: Mapping, found: Frames, expected: Frames) -> None:
    for number, frame in enumerate(found):
        for name in mapping.program.interface:
            if mapping.program.arrays[name].kept or name in mapping.state:
                tolerance = tolerance_for(frame[name].dtype) * mapping.program.reordered
                compare(
                    name,
                    frame[name],
                    expected[number][name],
                    tolerance,
                    ("the mapping", "the program"),
                )


def _prepared_runs(
    mapping: Mapping, orders: int, cache: native.Cache, example: Example | None
) -> Callable[[], Counts]:
    program, tasks = mapping.program, mapping.tasks
    code = native.library(program_source(program, mapping.routines), cache)
    before, after, distance = mapping.dependences
    edges, count = np.argsort(before, kind="stable"), len(tasks.lag)
    top = int((mapping.blocks.address + mapping.block_bytes()).max(initial=1))
    columns: dict[str, Any] = columns_of(mapping) | {
        "frames": FRAMES,
        "periods": int(tasks.lag.max()) + FRAMES,
        "first_edge": np.searchsorted(before[edges], np.arange(count + 1)),
        "successor": (after + distance.astype(np.int64) * count)[edges],
        "memory_bytes": -(-top // 16) * 16,
        "granule": granule(program),
        "element_size": mapping.element_sizes(),
        "rank": np.array([len(array.shape) for array in program.arrays.values()]),
        "most_operands": int(tasks.operand_count.max()),
        "routines": ctypes.addressof(ctypes.c_void_p.in_dll(code, "dse_routines")),
        "homes": np.zeros((FRAMES, len(program.arrays), 2), np.int64),
        "counted": np.zeros(len(Counts._fields), np.int64),
        "policy": 0,
        "seed": 0,
    }
    run = native.call("executor.c", columns, cache)

    def runs() -> Counts:
        expected = _inputs(mapping, code, example)
        for frame in expected:
            pointers = [frame[name].ctypes.data for name in program.interface]
            code.dse_reference((ctypes.c_void_p * len(pointers))(*pointers))
        for frame, outputs in zip(expected, example.outputs if example else (), strict=False):
            assert example
            for name, values in outputs.items():
                compare(
                    name, frame[name], values, example.tolerance, ("the program", example.source)
                )
        for order in range(orders):
            frames, defined = _inputs(mapping, code, example), {}
            for at, frame in enumerate(frames):
                for number, (name, array) in enumerate(program.arrays.items()):
                    if name in frame:
                        home = frame[name].ctypes.data
                        if home not in defined:
                            defined[home] = (np.ones if array.given else np.zeros)(array.size, bool)
                        columns["homes"][at, number] = home, defined[home].ctypes.data
            columns["counted"][:] = 0
            columns.update(policy=order % POLICIES, seed=order + 1)
            run()
            raise_fault(mapping, columns["fault"])
            _compare(mapping, frames, expected)
        return Counts._make((columns["counted"] // FRAMES).tolist())

    return runs


def execute(
    mapping: Mapping, orders: int, cache: native.Cache, example: Example | None = None
) -> Counts:
    """Raises Illegal unless each of several random orders gives the source program's output."""
    runs = _prepared_runs(mapping, orders, cache, example)

    def on_large_stack() -> Counts | Illegal:
        arrays = mapping.program.arrays.values()
        declared = sum(
            math.prod(a.shape[a.expanded :]) * a.element_size for a in arrays if not a.given
        )
        threading.stack_size((2 * declared // 2**20 + 256) * 2**20)  # the source keeps them there
        with ThreadPoolExecutor(1) as pool:
            try:
                return pool.submit(runs).result()
            except Illegal as fault:
                return fault

    try:
        outcome = in_child(on_large_stack)
    except Crash as crash:
        raise Illegal(f"the program {crash} on random inputs, so it cannot be verified") from None
    if not isinstance(outcome, Counts):
        raise outcome
    return outcome
