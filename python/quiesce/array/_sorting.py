"""Sorting. It is always stable, and puts NaNs after all numbers."""

from __future__ import annotations

from quiesce import _core
from quiesce._core import Array
from quiesce.array._indexing import take_along_axis
from quiesce.array._views import moveaxis


def _order_of_rows(rows: Array, descending: bool) -> Array:
    if rows.dtype.kind != "c":
        keys = _core.unary("sort_key", rows)
        return _core.sorting_order(~keys if descending else keys)
    by_imag = _order_of_rows(_core.unary("imag", rows), descending)
    by_real = _order_of_rows(take_along_axis(_core.unary("real", rows), by_imag), descending)
    return take_along_axis(by_imag, by_real)


def argsort(x: Array, /, *, axis: int = -1, descending: bool = False, stable: bool = True) -> Array:
    """The indices that sort `x` along `axis`. Complex numbers go by their real parts first."""
    return moveaxis(_order_of_rows(moveaxis(x, axis, -1), descending), -1, axis)


def sort(x: Array, /, *, axis: int = -1, descending: bool = False, stable: bool = True) -> Array:
    """A copy of `x` that is sorted along `axis`."""
    return take_along_axis(x, argsort(x, axis=axis, descending=descending), axis=axis)
