"""How the hot loops are compiled. None of them allocates."""

import secrets
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic, register_jitable

from dse.provenance.compiled import DiskCache, identity

F = TypeVar("F", bound=Callable[..., Any])
Record = Any  # one element of a structured array
Records = Any  # a structured array

# Without Numba's runtime, handing arrays to a step costs no reference counting, which would
# otherwise take most of the time. A division by zero raises nothing.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_CHECKED: dict[str, Any] = {"_nrt": True, "error_model": "python", "boundscheck": True}
# Numba's `int` keeps an unsigned type, which then makes floats of mixed sums.
i64: Callable[[Any], int] = cast(Any, np.int64)
# As an index, this spares Numba's test for counting from the end.
unsigned: Callable[[Any], int] = cast(Any, np.uint64)


def _told_apart(function: F) -> F:
    """Machine code is linked by name, so functions that one factory makes must not share theirs."""
    if function.__closure__ or not function.__globals__["__name__"].startswith("dse."):
        name = function.__code__.co_qualname
        function.__qualname__ = f"{name}_{identity(function) or secrets.token_hex(16)}"
    return function


def _cached(function: F, **options: Any) -> F:
    dispatcher = njit(**_OPTIONS | options)(_told_apart(function))
    if dispatcher is not function:  # as it is under NUMBA_DISABLE_JIT
        dispatcher._cache = DiskCache(function.__name__, identity(function))
    return cast(F, dispatcher)


def kernel(function: F) -> F:
    """A loop that Python calls. It is kept on disk until any code that its module imports changes.

    One that a factory makes is kept by what it closes over too, be that numbers or functions.
    """
    return _cached(function)


def step(function: F) -> F:
    """A part of a kernel, cached with it. Called from Python, it is plain Python."""
    return cast(F, register_jitable(**_OPTIONS)(_told_apart(function)))


def inlined(function: F) -> F:
    """A `step` whose call would cost more than its work: an array is passed as seven words."""
    return cast(F, register_jitable(forceinline=True, **_OPTIONS)(_told_apart(function)))


def inlined_kernel(function: F) -> F:
    """An `inlined` step that is compiled for Python's calls too."""
    return _cached(function, forceinline=True)


def checked_kernel(function: F) -> F:
    """A `kernel` around a user's code, in which a bad index or a division by zero raises."""
    return _cached(function, **_CHECKED)


def checked_step(function: F) -> F:
    return cast(F, register_jitable(forceinline=True, **_OPTIONS | _CHECKED)(_told_apart(function)))


def _ones(_context: Any, bits: Any) -> Any:
    return bits(bits), lambda _context, builder, _signature, operands: builder.ctpop(operands[0])


_population: Any = intrinsic(_ones)


@inlined
def count_bits(mask: int) -> int:
    return i64(_population(i64(mask)))


@inlined
def lowest_bit(mask: int) -> int:
    """The position of the lowest bit that is set."""
    return i64(trailing_zeros(mask))
