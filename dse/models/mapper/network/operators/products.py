"""Matrix products."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from dse.models.mapper.network.algebra import (
    accumulating,
    apply,
    broadcast,
    cast,
    common_shape,
    reshape,
    scalar,
    transpose,
)
from dse.models.mapper.network.indices import ZERO, Place
from dse.models.mapper.network.operators.node import Node, Operator
from dse.models.mapper.network.tensors import Reduction, Shape, Tensor, Term, Unsupported


def sum_of_products(
    shape: Shape,
    extents: Shape,
    term: Callable[[Place, Place], Term],
    factors: Sequence[Tensor],
    bias: Tensor | None = None,
) -> Tensor:
    """Its type is `accumulating`."""
    dtype = accumulating(factors[0].dtype)
    first = broadcast(cast(bias, dtype) if bias else scalar(0, dtype), shape)
    template = "{0} + " + " * ".join(f"{{{at + 1}}}" for at in range(len(factors)))
    return Reduction(
        shape, dtype, extents, term, template, len(factors), operands=(first, *factors)
    )


def matrix_product(a: Tensor, b: Tensor, bias: Tensor | None = None) -> Tensor:
    left = reshape(a, (1, a.size)) if a.rank == 1 else a
    right = reshape(b, (b.size, 1)) if b.rank == 1 else b
    if min(a.rank, b.rank) == 0 or left.shape[-1] != right.shape[-2]:
        raise Unsupported(f"the shapes {list(a.shape)} and {list(b.shape)} cannot be multiplied")
    batch = common_shape(left.shape[:-2], right.shape[:-2])
    factors = [broadcast(each, batch + each.shape[-2:]) for each in (left, right)]

    def term(at: Place, point: Place) -> Term:
        return Term([(*at[:-1], *point), (*at[:-2], *point, at[-1])])

    shape = (*batch, left.shape[-2], right.shape[-1])
    product = sum_of_products(shape, left.shape[-1:], term, factors, bias)
    return reshape(product, batch + a.shape[-2:-1] + b.shape[-1:] * (b.rank > 1))


def _gemm(node: Node) -> Tensor:
    a, b = (
        transpose(node[at], (1, 0)) if node.get(name) else node[at]
        for at, name in enumerate(("transA", "transB"))
    )
    c, alpha, beta = node.optional(2), node.get("alpha", 1), node.get("beta", 1)
    if alpha == beta == 1:
        return cast(matrix_product(a, b, c), a.dtype)
    scaled = apply("{0} * {1}", matrix_product(a, b), alpha)
    return cast(apply("{0} + {1} * {2}", scaled, c, beta, flops=2) if c else scaled, a.dtype)


def _letters(text: str, rank: int) -> list[str]:
    """An ellipsis becomes digits, which count from the right so that its axes broadcast."""
    before, dots, after = text.partition("...")
    count = rank - len(before) - len(after) if dots else 0
    return [*before, *map(str, reversed(range(count))), *after]


def _einsum(node: Node) -> Tensor:
    factors = [node[at] for at in range(len(node.inputs))]
    given, arrow, wanted = node.required("equation")[0].replace(" ", "").partition("->")
    terms = [
        _letters(*pair) for pair in zip(given.split(","), (x.rank for x in factors), strict=True)
    ]
    lengths: dict[str, int] = {}
    for letters, x in zip(terms, factors, strict=True):
        for letter, length in zip(letters, x.shape, strict=True):
            (lengths[letter],) = common_shape((lengths.get(letter, 1),), (length,))
    if not arrow:
        wanted = "..." + "".join(sorted(c for c in given if c.isalpha() and given.count(c) == 1))
    outer = _letters(wanted, len(wanted.replace("...", "")) + sum(map(str.isdigit, lengths)))
    inner = [letter for letter in lengths if letter not in outer]

    def term(at: Place, point: Place) -> Term:
        index = dict(zip(outer + inner, at + point, strict=True))
        pairs = (zip(own, x.shape, strict=True) for own, x in zip(terms, factors, strict=True))
        return Term([tuple(index[c] if length > 1 else ZERO for c, length in own) for own in pairs])

    shape, extents = map(partial(_lengths, lengths), (outer, inner))
    return cast(sum_of_products(shape, extents, term, factors), factors[0].dtype)


def _lengths(lengths: dict[str, int], letters: Sequence[str]) -> Shape:
    return tuple(lengths[letter] for letter in letters)


OPERATORS: dict[str, Operator] = {
    "MatMul": lambda node: cast(matrix_product(node[0], node[1]), node[0].dtype),
    "Gemm": _gemm,
    "Einsum": _einsum,
}
