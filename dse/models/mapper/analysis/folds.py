"""Recognises the statements whose instances can be taken in any order: sums, products, extremes."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from pycparser import c_ast, c_generator, c_parser

from dse.models.mapper.program import Array, Statement

_SO_FAR = "dse_so_far"
_CALLS = {"fmax": ">", "fmaxf": ">", "fmin": "<", "fminf": "<"}
_NEUTRAL = {"+": "0", "*": "1", "|": "0", "^": "0", "&": "~0"}


class Fold(NamedTuple):
    neutral: str  # C
    join: str  # C, of @1@ and @2@
    flops: int


def _text(node: c_ast.Node) -> str:
    return str(c_generator.CGenerator().visit(node))


def _chain(node: c_ast.Node, operator: str) -> bool:
    """Whether the value so far appears once, and only under this operator."""
    if not isinstance(node, c_ast.BinaryOp):
        return _text(node) == _SO_FAR
    left, right = (_SO_FAR in _text(side) for side in (node.left, node.right))
    subtracts = (operator, node.op) == ("+", "-") and left
    fits = left != right and (node.op == operator or subtracts)
    return fits and _chain(node.left if left else node.right, operator)


def _extreme(node: c_ast.Node) -> str | None:
    """`>` if it keeps the greater of the value so far and another, and `<` if the lesser."""
    if isinstance(node, c_ast.FuncCall) and node.args:
        pair, kind = [_text(each) for each in node.args.exprs], _CALLS.get(_text(node.name))
    elif isinstance(node, c_ast.TernaryOp) and isinstance(test := node.cond, c_ast.BinaryOp):
        pair = [_text(each) for each in (test.left, test.right)]
        arms = [_text(each) for each in (node.iftrue, node.iffalse)]
        orders = {">": "><", ">=": "><", "<": "<>", "<=": "<>"}.get(test.op)
        kind = orders[arms != pair] if orders and sorted(arms) == sorted(pair) else None
    else:
        return None
    return kind if _SO_FAR in pair and "".join(pair).count(_SO_FAR) == 1 else None


def _update(statement: Statement, total: Array) -> c_ast.Node | None:
    """What it assigns. Equal accesses have one name, and the element that is written is _SO_FAR."""
    keys = [(each.array, *map(str, each.subscripts)) for each in statement.accesses]
    if any(key[0] == keys[0][0] and key != keys[0] for key in keys):
        return None
    text = statement.spelled(
        lambda at: f"dse_{keys.index(keys[at])}" if keys[at] != keys[0] else _SO_FAR
    )
    # Conversions that change no more than rounding do not matter.
    harmless = ("float", "double", total.ctype) if _is_real(total) else (total.ctype,)
    text = re.sub("|".join(rf"\({ctype}\)" for ctype in harmless), "", text)
    try:
        tree = c_parser.CParser().parse(f"typedef float _Float16; void f(void) {{ {text} }}")
    except c_parser.ParseError:
        return None
    node, aside = tree.ext[-1].body.block_items[0], []
    if isinstance(node, c_ast.If):
        node, aside = node.iftrue, [node.cond]
    if not isinstance(node, c_ast.Assignment):
        return None
    value = node.rvalue
    if isinstance(value, c_ast.Compound):
        *named, value = value.block_items
        aside += named
    return None if any(_SO_FAR in _text(each) for each in aside) else value


def _is_real(array: Array) -> bool:
    return bool(re.search("float|double", array.ctype, re.IGNORECASE))


def _limit(array: Array, kind: str) -> str:
    """The value that any other replaces."""
    if _is_real(array):
        return f"({'-' if kind == '>' else ''}1.0f / 0.0f)"
    if "unsigned" in array.ctype:
        return "0" if kind == ">" else "-1"
    most = 2 ** (8 * array.element_size - 1) - 1
    return f"(-{most}L - 1)" if kind == ">" else f"{most}L"


def fold_of(statement: Statement, arrays: Mapping[str, Array]) -> Fold | None:
    if statement.opaque:
        return None
    total, others = arrays[statement.accesses[0].array], statement.accesses[1:]
    if (value := _update(statement, total)) is None:
        return None
    kind = _extreme(value)
    if not _is_real(total):
        # Each step's conversion to an integer must lose nothing that the next step could see.
        used = [arrays[each.array] for each in others]
        rounds = any(map(_is_real, used)) or re.search(
            r"\w\(|\d\.|\.\d|\de|float|double", statement.text
        )
        if rounds or total.ctype == "_Bool" or (kind and any(a.ctype != total.ctype for a in used)):
            return None
    if kind:
        return Fold(_limit(total, kind), f"@2@ {kind} @1@ ? @2@ : @1@", 1)
    for operator, neutral in _NEUTRAL.items():
        if isinstance(value, c_ast.BinaryOp) and _chain(value, operator):
            complex_flops = 6 if operator == "*" else 2
            return Fold(
                neutral, f"@1@ {operator} @2@", complex_flops if "_Complex" in total.ctype else 1
            )
    return None
