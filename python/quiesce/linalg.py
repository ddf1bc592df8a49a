"""Solvers for `quiesce.array`, on the tiled routines. They run on the device of their operands.

Like all operations they return at once. If a matrix turns out singular or not positive definite,
`LinAlgError` is raised where the result is read.
"""

from __future__ import annotations

from typing import NamedTuple

from quiesce import _core
from quiesce import array as xp
from quiesce._core import Array, DType, LinAlgError
from quiesce.array._arguments import checked, same_device
from quiesce.array._products import each_matrix

__all__ = ["LinAlgError", "cholesky", "lstsq", "solve"]


class LeastSquares(NamedTuple):
    """What `lstsq` returns: the first two of NumPy's four results."""

    solution: Array
    residuals: Array


def _floating_type(*operands: Array) -> DType:
    return xp.result_type(*(x if x.dtype.kind in "fc" else xp.float64 for x in operands))


def _check_square(x: Array) -> None:
    if checked(x).ndim < 2 or x.shape[-1] != x.shape[-2]:
        raise LinAlgError(f"the last two dimensions must be square, but the shape is {x.shape}")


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
    factor = each_matrix(
        _core.tiled_cholesky, [x.mT if upper else x], x.shape[-2:], _floating_type(x)
    )
    return xp.triu(factor.mT) if upper else xp.tril(factor)


def solve(x1: Array, x2: Array, /) -> Array:
    """The X of x1 X = x2, by LU with partial pivoting.

    `x2` is a vector if it has one dimension. Otherwise both may be stacks, which broadcast.
    """
    _check_square(x1)
    columns = _as_columns(x1, x2)
    solution = each_matrix(
        _core.tiled_solve, [x1, columns], columns.shape[-2:], _floating_type(x1, x2)
    )
    return solution[..., 0] if x2.ndim == 1 else solution


def lstsq(a: Array, b: Array, /) -> LeastSquares:
    """The X that minimises |a X - b|, or if `a` is wide the solution of least norm; by QR.

    `a` must have full rank. `residuals` has the sum of squares of each column of a X - b, and as
    in NumPy is empty unless `a` has more rows than columns.
    """
    if checked(a).ndim != 2 or checked(b).ndim > 2:
        raise LinAlgError(f"lstsq takes no stacks, but the shapes are {a.shape} and {b.shape}")
    columns = _as_columns(a, b)
    shape = (a.shape[1], columns.shape[1])
    solution = each_matrix(_core.tiled_least_squares, [a, columns], shape, _floating_type(a, b))
    if a.shape[0] > a.shape[1]:
        residuals = xp.sum(xp.abs(a @ solution - columns) ** 2, axis=0)
    else:
        residuals = xp.zeros(0, dtype=xp.finfo(solution).dtype, device=a.device)
    return LeastSquares(solution[:, 0] if b.ndim == 1 else solution, residuals)
