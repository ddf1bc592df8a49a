"""NumPy's `unique`, and arrays as sets. They wait, since the size of a result depends on them."""

from __future__ import annotations

from math import prod
from typing import Any

from quiesce import _core
from quiesce._core import Array
from quiesce.array._conversion import ArrayLike, as_array, as_arrays
from quiesce.array._dtypes import astype, result_type
from quiesce.array._indexing import take
from quiesce.array._joining import concat
from quiesce.array._sets import Runs, distinct, isin, run_starts
from quiesce.array._sorting import argsort, sort
from quiesce.array._views import flattened, moveaxis, reshape


def _order_of_rows(rows: Array) -> Array:
    """The indices that sort the rows of a matrix by their first column, then their second, etc."""
    count, width = rows.shape
    if rows.size == 0:
        return _core.positions(count, 1, rows.device)
    # A rank stands for a run of neighbouring columns. Each round packs as many of them as fit
    # into one integer, so that a wide matrix needs few rounds.
    while width > 1:
        ranks = Runs.of(rows, equal_nan=True, with_order=True).inverse(rows.shape)
        bits = max(int(_core.reduce("maximum", ranks, (0, 1), _core.int64, False)).bit_length(), 1)
        if (group := min(63 // bits, width)) < 2:
            raise ValueError("there are too many different elements to find the unique rows")
        filler = _core.full((count, -width % group), 0, _core.int64, rows.device)
        grouped = reshape(concat([ranks, filler], 1), (count, -1, group))
        shifts = _core.positions(group, -bits, rows.device) + bits * (group - 1)
        rows = _core.reduce("add", grouped << shifts, 2, _core.int64, False)
        width = rows.shape[1]
    return argsort(rows[:, 0], stable=True)


def _runs_along_first(x: Array) -> Runs:
    order = _order_of_rows(reshape(x, (len(x), prod(x.shape[1:]))))
    ascending = take(x, order, axis=0)
    starts = _core.full(len(x), True, None, x.device)
    differs = ascending[1:] != ascending[:-1]
    starts[1:] = _core.reduce("add", differs, tuple(range(1, x.ndim)), _core.bool, False)
    return Runs(ascending, order, starts)


def unique(
    ar: ArrayLike,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    """The unique elements, or the unique slices along `axis`, in sorted order.

    On request it also gives where each first occurs, which each of `ar` is, and their counts.
    """
    x = as_array(ar) if axis is None else moveaxis(ar, axis, 0)
    if axis is None and not (return_index or return_inverse or return_counts):
        return distinct(x, equal_nan=equal_nan)
    if axis is None or x.ndim == 1:
        runs = Runs.of(x, equal_nan=equal_nan, with_order=return_index or return_inverse)
        results = [runs.values()]
    else:
        runs = _runs_along_first(x)
        results = [moveaxis(runs.values(), 0, axis)]
    if return_index:
        results.append(runs.indices())
    if return_inverse:
        results.append(runs.inverse(x.shape if axis is None else x.shape[:1]))
    if return_counts:
        results.append(runs.counts())
    return tuple(results) if len(results) > 1 else results[0]


def _as_set(x: Array, assume_unique: bool) -> Array:
    return flattened(x) if assume_unique else distinct(x, equal_nan=True)


def _in_one_type(ar1: ArrayLike, ar2: ArrayLike) -> list[Array]:
    """Elements that differ may be equal once they are promoted."""
    arrays = as_arrays(ar1, ar2)
    return [astype(each, result_type(*arrays), copy=False) for each in arrays]


def union1d(ar1: ArrayLike, ar2: ArrayLike) -> Array:
    """The sorted unique elements that are in either array."""
    return _as_set(concat(as_arrays(ar1, ar2), None), False)


def intersect1d(
    ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False, return_indices: bool = False
) -> Any:
    """The sorted unique elements that are in both arrays, and on request where they first are."""
    arrays = _in_one_type(ar1, ar2)
    if not return_indices:
        both = sort(concat([_as_set(each, assume_unique) for each in arrays]))
        return both[:-1][both[1:] == both[:-1]]
    (a, in_a), (b, in_b) = (unique(each, return_index=True) for each in arrays)
    runs = Runs.of(concat([a, b]), with_order=True)
    # An element of both occurs twice, and the one from `a` comes first.
    is_common, places = ~runs.starts[1:], concat([in_a, in_b])[runs.order]
    return runs.ascending[:-1][is_common], places[:-1][is_common], places[1:][is_common]


def setdiff1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Array:
    """The unique elements of `ar1` that are not in `ar2`; sorted, unless `assume_unique`."""
    a, b = as_arrays(ar1, ar2)
    a = _as_set(a, assume_unique)
    return a[isin(a, b, invert=True)]


def setxor1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Array:
    """The sorted unique elements that are in just one of the arrays."""
    both = sort(concat([_as_set(each, assume_unique) for each in _in_one_type(ar1, ar2)]))
    is_alone = run_starts(both, equal_nan=False)
    is_alone[:-1] &= is_alone[1:]
    return both[is_alone]
