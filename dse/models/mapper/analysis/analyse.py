"""All the work that does not depend on the machine, with isl under a limit of work."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Literal

import islpy as isl
import numpy as np

from dse.models.mapper.analysis import dependences, expansion, polytopes
from dse.models.mapper.analysis.bands import Size
from dse.models.mapper.analysis.coalescing import coalesce
from dse.models.mapper.analysis.fusion import NestSequence, Planner
from dse.models.mapper.analysis.groups import Facts, Group, Reals, group_of, rank_of
from dse.models.mapper.analysis.quota import within_quota
from dse.models.mapper.analysis.reductions import split_reductions
from dse.models.mapper.analysis.tilings import Tilings, tilings_of
from dse.models.mapper.machine import Machine
from dse.models.mapper.parameters import Techniques
from dse.models.mapper.program import Program, Statement, iterator, span
from dse.models.units import WORD_BYTES

STATEMENTS_FOR_A_LIMIT = 60  # of a network: about those of ResNet-18


@dataclass(frozen=True)
class Structure:
    """A program after expansion, and the ways in which it can be grouped."""

    program: Program
    sizes: dict[str, Size]
    temporary: frozenset[str]  # arrays whose values neither enter nor leave a frame
    state: frozenset[str]  # arrays that carry values from one frame to the next
    compulsory_bytes: int  # that enter or leave a frame
    weight_bytes: int  # those of them that are the same in every frame
    root: NestSequence
    groups: tuple[Group, ...]
    in_source_order: bool

    @cached_property
    def rank(self) -> int:
        """Boxes, of arrays and of tiles, are padded to this many dimensions."""
        return max(rank_of(self.program), *(len(each.bounds) for each in self.groups))

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {name: at for at, name in enumerate(self.program.arrays)}

    @cached_property
    def users(self) -> dict[str, frozenset[str]]:
        """By array, the statements that touch it."""
        found = dependences.users(self.program)
        return {array: frozenset(each.name for each in own) for array, own in found.items()}

    def bound(self, machine: Machine, *, keeps_weights: bool) -> float:
        """The cycles for a frame that no mapping can beat."""
        kept = min(self.weight_bytes, machine.processors * machine.local_memory) * keeps_weights
        return machine.bound(self.flops, self.compulsory_bytes - kept)

    @property
    def instances(self) -> int:
        return sum(size.instances for size in self.sizes.values())

    @property
    def flops(self) -> int:
        return sum(self.sizes[s.name].instances * s.flops for s in self.program.statements)


@dataclass(frozen=True)
class Analysis:
    techniques: Techniques
    structure: Structure
    tilings: tuple[Tilings, ...]  # by group
    repeats: Reals  # by group: the iterations of its sequential loops

    @property
    def expansion(self) -> Literal["none", "scalars", "arrays"]:
        if self.structure.in_source_order:
            return "none"
        return "arrays" if self.techniques.array_expansion else "scalars"


def operand_bytes(structure: Structure, statements: Iterable[Statement]) -> float:
    """The size of what their flops read, in the mean. A sum so far stays in a register."""
    arrays, total, flops = structure.program.arrays, 0.0, 0
    for statement in statements:
        written = {access.array for access in statement.accesses if access.writes}
        read = [access.array for access in statement.accesses if access.reads]
        sizes = [arrays[name].number_size for name in [n for n in read if n not in written] or read]
        own = statement.flops * structure.sizes[statement.name].instances * bool(sizes)
        total, flops = total + own * sum(sizes) / max(1, len(sizes)), flops + own
    return total / flops if flops else float(WORD_BYTES)


def _size(statement: Statement) -> Size:
    domain = statement.domain
    bounds = tuple(span(iterator(domain, loop), domain) for loop in range(statement.depth))
    instances = polytopes.cardinality(domain)
    return Size(instances, bounds, instances * (4 * statement.flops + 1))


def _structure(program: Program, techniques: Techniques | None) -> Structure:
    """With no techniques at all, the source's order is kept and no dependence is computed."""
    if techniques is None:
        found = dependences.without_analysis(program)
    else:
        if techniques.split_reductions:
            program = split_reductions(program)
        if not program.layered:
            program = coalesce(expansion.expand(program, arrays=techniques.array_expansion))
        found = dependences.dependences(program)
    sizes = {statement.name: _size(statement) for statement in program.statements}
    state = {
        name
        for name, entering in found.entering.items()
        if name in found.written and not entering.is_disjoint(found.written[name])
    }
    leaving = [
        (name, written) for name, written in found.written.items() if program.arrays[name].kept
    ]
    compulsory = sum(
        polytopes.cardinality(elements) * program.arrays[name].element_size
        for name, elements in (*found.entering.items(), *leaving)
    )
    weights = sum(
        polytopes.cardinality(elements) * program.arrays[name].element_size
        for name, elements in found.entering.items()
        if program.arrays[name].constant
    )
    temporary = frozenset(
        name
        for name, array in program.arrays.items()
        if not array.kept and name not in found.entering
    )
    skewing = bool(techniques and techniques.skewing)
    planner = Planner(found.edges, sizes, skewing=skewing, layered=program.layered)
    root = (planner.fuse if techniques else planner.source_order)(program.statements, 0)
    pieces = {
        statement.name: polytopes.pieces(statement.domain) for statement in program.statements
    }
    facts = Facts(program, sizes, pieces, found.edges, temporary)
    groups = tuple(group_of(band, facts) for band in planner.bands)
    return Structure(
        program,
        sizes,
        temporary,
        frozenset(state),
        compulsory,
        weights,
        root,
        groups,
        techniques is None,
    )


def _repeats(structure: Structure, group: Group) -> float:
    domains = [s.domain for s in structure.program.statements if s.name in group.coordinates]
    if group.depth < 2:
        return float(math.prod(np.diff(group.bounds[: group.depth])[:, 0] + 1))
    outer = [d.project_out(isl.dim_type.set, group.depth, d.n_dim() - group.depth) for d in domains]
    return float(max(map(polytopes.cardinality, outer)))


def analyse(program: Program, techniques: Techniques, seconds: float) -> Analysis:
    polytopes.cardinality(isl.Set("{ [0] }"))  # so that no child compiles the counter anew
    work = partial(_structure, techniques=techniques)
    if program.layered:  # its work grows in proportion, so only a fault should meet the limit
        seconds *= max(1, len(program.statements) // STATEMENTS_FOR_A_LIMIT)
    structure = within_quota(work, program, seconds) if seconds else None
    if structure is None:
        note = f"the analysis needed over {seconds:g} s of work, so loops keep the source's order"
        structure = _structure(replace(program, notes=(*program.notes, note)), None)
    repeats = np.array([_repeats(structure, group) for group in structure.groups])
    tilings = tuple(
        tilings_of(group, structure.sizes, wavefronts=techniques.skewing)
        for group in structure.groups
    )
    return Analysis(techniques, structure, tilings, repeats)
