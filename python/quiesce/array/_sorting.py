"""Sorting. It is always stable, and puts NaNs after all numbers."""

from __future__ import annotations

from quiesce import _core
from quiesce._core import Array
from quiesce.array._indexing import take_along_axis
from quiesce.array._views import from_rows, moveaxis


def _order_of_rows(rows: Array, descending: bool) -> Array:
    if rows.dtype.kind != "c":
        keys = _core.unary("sort_key", rows)
        return _core.sorting_order(~keys if descending else keys)
    # The least significant key comes first.
    order = _order_of_rows(_core.complex_part("imag", rows), descending)
    for key in (_core.complex_part("real", rows), _core.unary("isnan", rows)):
        order = take_along_axis(order, _order_of_rows(take_along_axis(key, order), descending))
    return order


def argsort(x: Array, /, *, axis: int = -1, descending: bool = False, stable: bool = True) -> Array:
    """The indices that sort `x` along `axis`. Complex numbers go by their real parts first."""
    return from_rows(_order_of_rows(moveaxis(x, axis, -1), descending), axis)


def sort(x: Array, /, *, axis: int = -1, descending: bool = False, stable: bool = True) -> Array:
    """A copy of `x` that is sorted along `axis`."""
    return take_along_axis(x, argsort(x, axis=axis, descending=descending), axis=axis)
