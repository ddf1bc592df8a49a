"""Solvers for `quiesce.array`, on the tiled routines. They run on the device of their operands.

Each waits for its factorisation, and raises `LinAlgError` at the call if the matrix turns out
singular or not positive definite. As NumPy does, each computes in double precision and rounds the
result to the type of the operands.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from quiesce import _core
from quiesce import array as xp
from quiesce._core import Array, DType
from quiesce.array._arguments import checked, same_device

if TYPE_CHECKING:
    from quiesce._linalg_error import LinAlgError

__all__ = ["LinAlgError", "cholesky", "lstsq", "solve"]


def _error_type() -> type[LinAlgError]:
    from quiesce._linalg_error import LinAlgError

    return LinAlgError


def __getattr__(name: str) -> type[LinAlgError]:
    if name != "LinAlgError":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _error_type()


class LeastSquares(NamedTuple):
    """What `lstsq` returns: the first two of NumPy's four results."""

    solution: Array
    residuals: Array


def _floating_type(*operands: Array) -> DType:
    return xp.result_type(*(x if x.dtype.kind in "fc" else xp.float64 for x in operands))


def _double(dtype: DType) -> DType:
    return xp.result_type(dtype, xp.float64)


def _solved(
    routine: Callable[..., None], operands: Sequence[Array], shape: Sequence[int], dtype: DType
) -> Array:
    """What a tiled `routine` makes of whole stacks, with a matrix of `shape` for each of theirs."""
    device = same_device(*operands)
    stack = xp.broadcast_shapes(*(each.shape[:-2] for each in operands))
    if any(each.size == 0 for each in operands):
        return xp.zeros((*stack, *shape), dtype=dtype, device=device)
    result = _core.allocate((*stack, *shape), dtype, device)
    converted = (xp.astype(each, dtype, copy=False) for each in operands)
    routine(*(xp.broadcast_to(each, stack + each.shape[-2:]) for each in converted), result)
    return result


def _check_square(x: Array) -> None:
    if checked(x).ndim < 2 or x.shape[-1] != x.shape[-2]:
        raise _error_type()(f"the last two dimensions must be square, but the shape is {x.shape}")


def _as_columns(a: Array, b: Array) -> Array:
    same_device(a, b)
    columns = b[:, None] if b.ndim == 1 else b
    if b.ndim == 0 or columns.shape[-2] != a.shape[-2]:
        raise ValueError(f"a right-hand side of shape {b.shape} does not fit a matrix of {a.shape}")
    return columns


def cholesky(x: Array, /, *, upper: bool = False) -> Array:
    """The lower factor L of x = L L^H, or with `upper` the U of x = U^H U.

    Only that triangle of `x` is read. `x` may be a stack of matrices.
    """
    _check_square(x)
    dtype = _floating_type(x)
    factor = _solved(_core.tiled_cholesky, [x.mT if upper else x], x.shape[-2:], _double(dtype))
    factor = xp.astype(factor, dtype, copy=False)
    return xp.triu(factor.mT) if upper else xp.tril(factor)


def solve(x1: Array, x2: Array, /) -> Array:
    """The X of x1 X = x2, by LU with partial pivoting.

    `x2` is a vector if it has one dimension. Otherwise both may be stacks, which broadcast.
    """
    _check_square(x1)
    columns = _as_columns(x1, x2)
    dtype = _floating_type(x1, x2)
    solution = _solved(_core.tiled_solve, [x1, columns], columns.shape[-2:], _double(dtype))
    solution = xp.astype(solution, dtype, copy=False)
    return solution[..., 0] if x2.ndim == 1 else solution


def lstsq(a: Array, b: Array, /) -> LeastSquares:
    """The X that minimises |a X - b|, or if `a` is wide the solution of least norm; by QR.

    It raises `LinAlgError` where NumPy finds that `a` does not have full rank. `residuals` has the
    sum of squares of each column of a X - b, and as in NumPy is empty unless `a` has more rows than
    columns.
    """
    if checked(a).ndim != 2 or checked(b).ndim > 2:
        raise _error_type()(f"lstsq takes no stacks, but the shapes are {a.shape} and {b.shape}")
    columns = _as_columns(a, b)
    dtype = _floating_type(a, b)
    if not xp.all(xp.isfinite(a)):
        raise _error_type()("the matrix of lstsq has an infinity or a NaN")
    shape = (a.shape[1], columns.shape[1])
    solution = _solved(_core.tiled_least_squares, [a, columns], shape, _double(dtype))
    if a.shape[0] > a.shape[1]:
        residuals = xp.sum(xp.abs(a @ solution - columns) ** 2, axis=0)
    else:
        residuals = xp.zeros(0, device=a.device)
    solution = xp.astype(solution, dtype, copy=False)
    residuals = xp.astype(residuals, xp.finfo(dtype).dtype, copy=False)
    return LeastSquares(solution[:, 0] if b.ndim == 1 else solution, residuals)
