"""Reductions, running sums and products, and differences."""

from __future__ import annotations

import math
from operator import index

from quiesce import _core
from quiesce._core import Array, DType
from quiesce.array._arguments import Axes, checked, distinct_axes, one_axis
from quiesce.array._dtypes import astype
from quiesce.array._joining import concat
from quiesce.array._views import along, from_rows, moveaxis, reshape


def _fold(operation: str, x: Array, axis: Axes | None, keepdims: bool, dtype: DType) -> Array:
    axes = distinct_axes(axis, checked(x).ndim)
    return _core.reduce(operation, x, axes, dtype, bool(keepdims))


def _total_type(x: Array) -> DType:
    kind = checked(x).dtype.kind
    return _core.uint64 if kind == "u" else _core.int64 if kind in "bi" else x.dtype


def _count(x: Array, axis: Axes | None) -> int:
    return math.prod(x.shape[d] for d in distinct_axes(axis, x.ndim))


def sum(
    x: Array, /, *, axis: Axes | None = None, dtype: DType | None = None, keepdims: bool = False
) -> Array:
    """The sum along `axis`, or of all. Integers and bools are summed in 64 bits by default."""
    return _fold("add", x, axis, keepdims, dtype or _total_type(x))


def prod(
    x: Array, /, *, axis: Axes | None = None, dtype: DType | None = None, keepdims: bool = False
) -> Array:
    """The product along `axis`, or of all, with the default type of `sum`."""
    return _fold("multiply", x, axis, keepdims, dtype or _total_type(x))


def max(x: Array, /, *, axis: Axes | None = None, keepdims: bool = False) -> Array:
    """The largest element along `axis`, or of all; NaN if one is."""
    return _fold("maximum", x, axis, keepdims, checked(x).dtype)


def min(x: Array, /, *, axis: Axes | None = None, keepdims: bool = False) -> Array:
    """The smallest element along `axis`, or of all; NaN if one is."""
    return _fold("minimum", x, axis, keepdims, checked(x).dtype)


def all(x: Array, /, *, axis: Axes | None = None, keepdims: bool = False) -> Array:
    """Whether no element along `axis`, or of all, is zero."""
    return _fold("multiply", x, axis, keepdims, _core.bool)


def any(x: Array, /, *, axis: Axes | None = None, keepdims: bool = False) -> Array:
    """Whether some element along `axis`, or of all, is not zero."""
    return _fold("add", x, axis, keepdims, _core.bool)


def count_nonzero(x: Array, /, *, axis: Axes | None = None, keepdims: bool = False) -> Array:
    """How many elements along `axis`, or of all, are not zero."""
    return sum(astype(x, _core.bool, copy=False), axis=axis, keepdims=keepdims)


def mean(x: Array, /, *, axis: Axes | None = None, keepdims: bool = False) -> Array:
    """The mean along `axis`, or of all. That of integers is a float64."""
    dtype = x.dtype if checked(x).dtype.kind in "fc" else _core.float64
    return _fold("add", x, axis, keepdims, dtype) / _count(x, axis)


def var(
    x: Array, /, *, axis: Axes | None = None, correction: int | float = 0.0, keepdims: bool = False
) -> Array:
    """The sum of the squared deviations from the mean, over their number less `correction`."""
    deviation = x - mean(x, axis=axis, keepdims=True)
    squares = (abs(deviation) if x.dtype.kind == "c" else deviation) ** 2
    freedom = _count(x, axis) - float(correction)
    return sum(squares, axis=axis, keepdims=keepdims) / (freedom if freedom > 0 else math.nan)


def std(
    x: Array, /, *, axis: Axes | None = None, correction: int | float = 0.0, keepdims: bool = False
) -> Array:
    """The square root of `var`."""
    return _core.unary("sqrt", var(x, axis=axis, correction=correction, keepdims=keepdims))


def _running(
    operation: str, x: Array, axis: int | None, dtype: DType | None, initial: int | None
) -> Array:
    if checked(x).ndim == 0:
        x = reshape(x, 1)
    if axis is None and x.ndim > 1:
        raise ValueError("an array of several dimensions needs an axis")
    rows = moveaxis(x, axis or 0, -1)
    totals = _core.accumulate(operation, rows, dtype or _total_type(x))
    if initial is not None:
        first = _core.full((*rows.shape[:-1], 1), initial, totals.dtype, x.device)
        totals = concat([first, totals], axis=-1)
    return from_rows(totals, axis or 0)


def cumulative_sum(
    x: Array,
    /,
    *,
    axis: int | None = None,
    dtype: DType | None = None,
    include_initial: bool = False,
) -> Array:
    """The running sum along `axis`, which `include_initial` starts with a 0."""
    return _running("add", x, axis, dtype, 0 if include_initial else None)


def cumulative_prod(
    x: Array,
    /,
    *,
    axis: int | None = None,
    dtype: DType | None = None,
    include_initial: bool = False,
) -> Array:
    """The running product along `axis`, which `include_initial` starts with a 1."""
    return _running("multiply", x, axis, dtype, 1 if include_initial else None)


def diff(
    x: Array,
    /,
    *,
    axis: int = -1,
    n: int = 1,
    prepend: Array | None = None,
    append: Array | None = None,
) -> Array:
    """The `n`th forward difference along `axis`, of `x` between `prepend` and `append`.

    With `n=0` it is `x` alone, as in NumPy.
    """
    axis = one_axis(axis, checked(x).ndim)
    if index(n) < 0:
        raise ValueError(f"the order of a difference cannot be negative, but is {n}")
    if n > 0 and (prepend is not None or append is not None):
        x = concat([each for each in (prepend, x, append) if each is not None], axis=axis)
    operation = "not_equal" if x.dtype is _core.bool else "subtract"
    for _ in range(n):
        x = _core.binary(operation, along(x, axis, slice(1, None)), along(x, axis, slice(-1)))
    return x
