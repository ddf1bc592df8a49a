"""NumPy's ways to make an array from given values."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from itertools import islice
from operator import index
from typing import Any

from quiesce import _core
from quiesce._core import Array
from quiesce.array._conversion import ArrayLike, DTypeLike, as_values, asarray, own_array
from quiesce.array._foreign import has_own_arithmetic
from quiesce.array._joining import stack
from quiesce.array._layouts import copy_in_order, is_row_major
from quiesce.array._views import with_dimensions


def _refuse_subclass(obj: object) -> None:
    numpy = sys.modules.get("numpy")
    if numpy and isinstance(obj, numpy.ndarray) and has_own_arithmetic(obj):
        raise TypeError(f"the result cannot be a {type(obj).__name__}; asarray takes its elements")


def _are_alike(items: Any) -> bool:
    """Whether they are a list of our arrays, no scalars, of one type and shape and device."""
    if type(items) not in (list, tuple) or not items or type(items[0]) is not Array:
        return False
    if items[0].ndim == 0 or set(map(type, items)) != {Array}:
        return False
    return len({(each.dtype, each.shape, each.device) for each in items}) == 1


def array(
    object: ArrayLike,
    dtype: DTypeLike = None,
    *,
    copy: bool | None = True,
    order: str | None = "K",
    subok: bool = False,
    ndmin: int = 0,
    like: ArrayLike = None,
    device: str | None = None,
) -> Array:
    """As `asarray`, but a copy by default, and with at least `ndmin` dimensions."""
    if subok:
        _refuse_subclass(object)
    if copy and dtype is device is like is None and _are_alike(object):
        object, copy = stack(object), None
    if copy and order in ("A", "a"):
        x = copy_in_order(own_array(object, dtype, device=device, like=like), "A")
    else:
        order = None if order == "K" else order
        x = asarray(object, dtype, order, device=device, copy=copy, like=like)
    return with_dimensions(x, ndmin) if ndmin else x


def asanyarray(
    a: ArrayLike,
    dtype: DTypeLike = None,
    order: str | None = None,
    *,
    device: str | None = None,
    copy: bool | None = None,
) -> Array:
    """As `asarray`. It refuses the subclasses that NumPy would keep, such as a matrix."""
    return array(a, dtype, copy=copy, order=order, subok=True, device=device)


def ascontiguousarray(a: ArrayLike, dtype: DTypeLike = None) -> Array:
    """`a` with at least one dimension, copied unless it lies row by row without gaps."""
    if dtype is None and type(a) is Array and a.ndim > 0:
        return a if is_row_major(a) else _core.row_major_copy(a)
    return array(a, dtype, copy=None, order="C", ndmin=1)


def asfortranarray(a: ArrayLike, dtype: DTypeLike = None) -> Array:
    """`a` with at least one dimension, copied unless it lies column by column without gaps."""
    return array(a, dtype, copy=None, order="F", ndmin=1)


def asarray_chkfinite(a: ArrayLike, dtype: DTypeLike = None, order: str | None = None) -> Array:
    """As `asarray`, but it waits, and refuses an infinity or a NaN."""
    x = array(a, dtype, copy=None, order=order)
    if x.dtype.kind in "fc":
        is_finite = _core.unary("isfinite", x)
        if not _core.reduce("multiply", is_finite, tuple(range(x.ndim)), _core.bool, False):
            raise ValueError("the array must not contain infinities or NaNs")
    return x


def copy(a: ArrayLike, order: str | None = "K", subok: bool = False) -> Array:
    """A copy, by default with the dimensions in the same order in memory."""
    return array(a, order=order, subok=subok)


def fromiter(
    iter: Iterable[Any], dtype: DTypeLike, count: int = -1, *, device: str | None = None
) -> Array:
    """A vector of the numbers that an iterable gives, or of the first `count`."""
    items = list(iter if index(count) < 0 else islice(iter, index(count)))
    if len(items) < count:
        raise ValueError(f"the iterator is too short: it gave {len(items)} of {count} items")
    x = as_values(items, _core.as_dtype(dtype), device)
    if x.ndim != 1:
        raise ValueError("the items of fromiter must be numbers, and not sequences")
    return x
