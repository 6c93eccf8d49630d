"""The whole check of a mapping."""

from collections.abc import Callable
from typing import Literal

from dse.models.mapper.machine import Machine
from dse.models.mapper.mapping.tables import GLOBAL, Illegal, Mapping
from dse.models.mapper.verify.example import Example
from dse.models.mapper.verify.execution import Counts, execute
from dse.models.mapper.verify.native import Cache
from dse.models.mapper.verify.structure import check_structure

Check = Literal["execution", "structure"]
ORDERS = 3


def estimated_counts(mapping: Mapping) -> Counts:
    tasks, moved = mapping.tasks, mapping.moved_bytes()
    far = int(moved[(tasks.source == GLOBAL) | (tasks.target == GLOBAL)].sum())
    work = int(tasks.flops.sum()), int(tasks.instances.sum())
    return Counts(*work, far, int(moved.sum()) - far, len(moved))


def verify(
    mapping: Mapping,
    machine: Machine,
    instances: int,
    limit: float,
    cache: Cache,
    example: Callable[[], Example | None] = lambda: None,
) -> Check:
    """Raises Illegal, or says how far it went. The program has `instances` in a frame.

    It is executed unless its instances and moved words are together more than `limit`.
    The inputs are then the example's, if there is one, and are random otherwise.
    """
    check_structure(mapping, machine, cache)
    expected = estimated_counts(mapping)
    if expected.instances != instances:
        raise Illegal(
            f"the kernels run {expected.instances:,} statement instances, but the program has"
            f" {instances:,}: a tile is missing, or two overlap"
        )
    if instances + (expected.global_bytes + expected.copied_bytes) / 4 > limit:
        return "structure"
    counted = execute(mapping, ORDERS, cache, example())
    for name, ours, theirs in zip(Counts._fields, counted, expected, strict=True):
        if ours != theirs:
            raise Illegal(f"execution counted {ours:,} for {name}, but the estimate is {theirs:,}")
    return "execution"
