"""C for a mapping's routines, in which every access is checked against its block and its tags."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from dse.models.mapper.analysis.groups import Routine
from dse.models.mapper.loops import c_subscript, tile_loops
from dse.models.mapper.program import INDEX_MACROS, Access, Program, Statement
from dse.models.mapper.verify.native import HERE

_ACCESSORS = """
void *malloc(unsigned long);
void free(void *);

static inline int dse_holds(const DseOperand *block, int rank, const long *index) {
    for (int d = 0; d < rank; d++)
        if ((unsigned long)(index[d] - block->first[d]) >= block->side[d]) return 0;
    return 1;
}

/* The address of an element, which is checked first. `per` is its size in granules. */
static inline __attribute__((always_inline)) void *
dse_at(const DseOperand *block, DseRun *run, int size, int writes, int rank, const long *index) {
    long at = 0, per = size / DSE_GRANULE, bad = 0, copy[rank];
#pragma unroll
    for (int d = 0; d < rank; d++) {
        bad |= (unsigned long)(index[d] - block->first[d]) >= block->side[d];
        at += (index[d] - block->first[d]) * block->stride[d];
    }
    if (bad) bad = DSE_OUTSIDE;
    else
        for (int g = 0; g < per; g++)
            if (writes) block->tags[at * per + g] = block->tag;
            else if (block->tags[at * per + g] != block->tag) bad = DSE_UNWRITTEN;
    if (__builtin_expect(bad, 0)) {
        for (int d = 0; d < rank; d++) copy[d] = index[d];
        run->fault(bad, block, rank, copy);
        __builtin_unreachable();
    }
    return block->data + at * size;
}
"""


def granule(program: Program) -> int:
    """The bytes that one tag covers."""
    return min(array.element_size for array in program.arrays.values())


def _index(access: Access) -> str:
    """Its rank and subscripts. In a region, dse_k0, dse_k1... pick the element."""
    index = [c_subscript(subscript) for subscript in access.subscripts]
    if access.by_address:
        index = [f"{text} + dse_k{d}" for d, text in enumerate(index)]
    return f"{len(index)}, (long[]){{{', '.join(index)}}}"


def _element(program: Program, access: Access, operand: int, *, writes: bool) -> str:
    array = program.arrays[access.array]
    place = f"{array.element_size}, {writes:d}, {_index(access)}"
    return f"(*({array.ctype} *)dse_at(&dse_blocks[{operand}], dse_run, {place}))"


def _stores(program: Program, access: Access, operand: int, aliases: Sequence[int]) -> str:
    """C that stores dse_value."""
    return f"{_element(program, access, operand, writes=True)} = dse_value;" + "".join(
        f" if (dse_holds(&dse_blocks[{alias}], {_index(access)}))"
        f" {_element(program, access, alias, writes=True)} = dse_value;"
        for alias in aliases
    )


def _instance(
    program: Program,
    statement: Statement,
    operands: Sequence[int],
    aliases: Mapping[int, list[int]],
) -> str:
    """An opaque function gets a packed copy of each region. A store follows all reads."""
    before, after, spelled, text = [], [], [], statement.text
    for at, (access, operand) in enumerate(zip(statement.accesses, operands, strict=True)):
        ctype, read = (
            program.arrays[access.array].ctype,
            _element(program, access, operand, writes=False),
        )
        store = _stores(program, access, operand, aliases.get(operand, ()))
        if access.by_address:
            loops = "".join(
                f"for (long dse_k{d} = 0; dse_k{d} < {extent}; dse_k{d}++) "
                for d, extent in enumerate(access.extents)
            )
            size = " * ".join([f"sizeof({ctype})", *map(str, access.extents)])
            before.append(f"{ctype} *dse_p{at} = malloc({size}), *dse_q{at} = dse_p{at};")
            if access.reads:
                before.append(f"{loops}*dse_q{at}++ = {read};")
            unpack = (
                f"dse_q{at} = dse_p{at}; {loops}{{ {ctype} dse_value = *dse_q{at}++; {store} }}"
            )
            if access.writes:
                after.append(unpack)
            after.append(f"free(dse_p{at});")
            read = f"(void *)dse_p{at}"
        elif access.writes:
            text = text.replace(f"@{at}@ = ", f"{{ {ctype} dse_value = ") + f" {store} }}"
        spelled.append(read)
    body = replace(statement, text=text).spelled(spelled.__getitem__)
    return " ".join([*before, body, *after, f"dse_flops += {statement.flops}, dse_instances++;"])


def _function(program: Program, routine: Routine, number: int) -> str:
    aliases = routine.aliases(program)

    def body(statement: Statement, values: Sequence[str]) -> str:
        iterators = "".join(f"const long i{d} = {value}; " for d, value in enumerate(values))
        text = _instance(program, statement, routine.operands[statement.name], aliases)
        return f"{{ {iterators}{text} }}"

    placed = [
        (s, routine.coordinates[s.name])
        for s in program.statements
        if s.name in routine.coordinates
    ]
    bounds = "".join(
        f"const long dse_lo{d} = dse_tile[{2 * d}], dse_hi{d} = dse_tile[{2 * d + 1}];\n"
        for d in range(routine.dimensions)
    )
    return f"""
static void dse_routine{number}(const int *dse_tile,
    const DseOperand *restrict dse_blocks, DseRun *dse_run) {{
long dse_flops = 0, dse_instances = 0;
{bounds}{tile_loops(placed, body)}
dse_run->flops = dse_flops, dse_run->instances = dse_instances;
}}"""


def program_source(program: Program, routines: Sequence[Routine]) -> str:
    """It exports `dse_routines`, `dse_reference`, and `dse_initial_N` for each table."""
    tables = [
        f"const {array.ctype} dse_initial_{number}[{array.size}] = {{{', '.join(array.initial)}}};"
        for number, array in enumerate(program.arrays.values())
        if array.initial
    ]
    names = ", ".join(f"dse_routine{number}" for number in range(len(routines)))
    has_halves = "_Float16" in program.support + program.reference
    return "\n".join(
        [
            *(
                (HERE / name).read_text(encoding="utf-8")
                for name in ("operand.h", "halves.c")[: 1 + has_halves]
            ),
            f"#define DSE_GRANULE {granule(program)}",
            INDEX_MACROS,
            _ACCESSORS,
            program.support,
            *tables,
            *(_function(program, routine, number) for number, routine in enumerate(routines)),
            f"DseRoutine *dse_routines[] = {{{names}}};",
            program.reference,
        ]
    )
