"""Sorting. It is always stable, and puts NaNs after all numbers."""

from __future__ import annotations

from typing import Any

from quiesce import _core
from quiesce._core import Array
from quiesce.array._conversion import ArrayLike, as_array
from quiesce.array._indexing import take_along_axis
from quiesce.array._sorting_on_cpu import sorted_at_once, sorted_rows
from quiesce.array._views import from_rows, moveaxis, reshape


def _rows(a: ArrayLike, axis: int | None, kind: str | None, order: Any) -> Array:
    if kind is not None and kind[:1].lower() not in ("q", "h", "m", "s"):
        raise ValueError(f"kind must be 'quicksort', 'heapsort', 'mergesort' or 'stable': {kind!r}")
    x = as_array(a)
    if order is not None:
        raise ValueError("order names fields, and an array of numbers has none")
    return reshape(x, -1) if axis is None else moveaxis(x, axis, -1)


def _suits_numpy(x: Array) -> bool:
    """With AVX-512, the default sort of NumPy 2.4 can leave float16 out of order."""
    return x.device == "cpu" and x.dtype.kind != "c" and x.dtype is not _core.float16


def _order_of_rows(rows: Array, descending: bool) -> Array:
    if (
        not descending
        and rows.ndim > 0
        and (order := _core.sort_short_rows(rows, True)) is not None
    ):
        return order
    if rows.dtype.kind != "c":
        keys = _core.unary("sort_key", rows)
        return _core.sorting_order(~keys if descending else keys)
    # The least significant key comes first.
    order = _order_of_rows(_core.complex_part("imag", rows), descending)
    for key in (_core.complex_part("real", rows), _core.unary("isnan", rows)):
        order = take_along_axis(order, _order_of_rows(take_along_axis(key, order), descending))
    return order


def argsort(
    a: ArrayLike,
    axis: int | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    descending: bool = False,
    stable: bool | None = True,
) -> Array:
    """The indices that sort `a` along `axis`. Complex numbers go by their real parts first."""
    rows = _rows(a, axis, kind, order)
    return from_rows(_order_of_rows(rows, descending), -1 if axis is None else axis)


def sort(
    a: ArrayLike,
    axis: int | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    descending: bool = False,
    stable: bool | None = True,
) -> Array:
    """A copy of `a` that is sorted along `axis`; with None, a flat one."""
    is_plain = type(a) is Array and axis == -1 and kind is order is None and not descending
    if is_plain and a.ndim > 0 and _suits_numpy(a) and (result := sorted_at_once(a)) is not None:
        return result
    rows = _rows(a, axis, kind, order)
    result = None
    if _suits_numpy(rows):
        result = sorted_rows(rows[..., ::-1] if descending else rows)
    if result is None:
        result = take_along_axis(rows, _order_of_rows(rows, descending))
    elif descending:
        result = _core.row_major_copy(result[..., ::-1])
    return from_rows(result, -1 if axis is None else axis)
