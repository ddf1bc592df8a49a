"""Unique elements, which come out sorted and with every NaN distinct; and membership.

The unique functions wait for their argument, since the shape of the result depends on it.
"""

from __future__ import annotations

import math
import sys
from typing import NamedTuple

from quiesce import _core
from quiesce._core import Array
from quiesce.array._arguments import same_device
from quiesce.array._conversion import ArrayLike, as_array
from quiesce.array._dtypes import astype, result_type
from quiesce.array._joining import concat
from quiesce.array._searching import nonzero, searchsorted
from quiesce.array._sorting import argsort, sort
from quiesce.array._views import flattened, reshape

# `isin` compares with each of up to so many elements, which is quicker than a search.
_FEW = 16
# From this size on, it waits for the range of integers on the CPU, to mark them in it.
_MANY = 8192


class UniqueAll(NamedTuple):
    """What `unique_all` returns."""

    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCounts(NamedTuple):
    """What `unique_counts` returns."""

    values: Array
    counts: Array


class UniqueInverse(NamedTuple):
    """What `unique_inverse` returns."""

    values: Array
    inverse_indices: Array


def run_starts(ascending: Array, *, equal_nan: bool) -> Array:
    """Whether each element of a sorted vector differs from the one before it."""
    starts = _core.full(ascending.size, True, None, ascending.device)
    differs = ascending[1:] != ascending[:-1]
    if equal_nan and ascending.dtype.kind in "fc":
        differs = differs & ~_core.unary("isnan", ascending[:-1])  # Only NaNs follow a NaN.
    starts[1:] = differs
    return starts


class Runs(NamedTuple):
    """Items in sorted order, where they came from, and which of them start a run of equal ones."""

    ascending: Array
    order: Array | None
    starts: Array

    @staticmethod
    def of(x: Array, *, equal_nan: bool = False, with_order: bool = False) -> Runs:
        flat = flattened(x)
        order = argsort(flat, stable=True) if with_order else None
        ascending = sort(flat) if order is None else flat[order]
        return Runs(ascending, order, run_starts(ascending, equal_nan=equal_nan))

    def values(self) -> Array:
        return self.ascending[self.starts]

    def indices(self) -> Array:
        assert self.order is not None
        return self.order[self.starts]

    def counts(self) -> Array:
        [firsts] = nonzero(self.starts)
        ends = _core.full(1, self.starts.size, None, firsts.device)
        return concat([firsts[1:], ends[: firsts.size]]) - firsts

    def inverse(self, shape: tuple[int, ...]) -> Array:
        assert self.order is not None
        inverse = _core.allocate(shape, _core.int64, self.order.device)
        ranks = _core.accumulate("add", self.starts, _core.int64) - 1
        _core.scatter(inverse, self.order * _core.int64.itemsize, ranks)
        return inverse


def unique_all(x: ArrayLike, /) -> UniqueAll:
    """The unique elements, where each first occurs, which each of `x` is, and their counts."""
    x = as_array(x)
    runs = Runs.of(x, with_order=True)
    return UniqueAll(runs.values(), runs.indices(), runs.inverse(x.shape), runs.counts())


def unique_counts(x: ArrayLike, /) -> UniqueCounts:
    """The unique elements, and how often each occurs."""
    runs = Runs.of(as_array(x))
    return UniqueCounts(runs.values(), runs.counts())


def unique_inverse(x: ArrayLike, /) -> UniqueInverse:
    """The unique elements, and for each element of `x` its index among them."""
    x = as_array(x)
    runs = Runs.of(x, with_order=True)
    return UniqueInverse(runs.values(), runs.inverse(x.shape))


def unique_values(x: ArrayLike, /) -> Array:
    """The unique elements."""
    return distinct(as_array(x), equal_nan=False)


def distinct(x: Array, *, equal_nan: bool) -> Array:
    """The unique elements. Many integers of a narrow range are marked in it, and not sorted."""
    if x.size >= _MANY and x.device == "cpu" and _core.promote(x.dtype, _core.int64) is _core.int64:
        marks = _marks(flattened(x), x.size)
        if marks is not None:
            return astype(nonzero(marks[1])[0] + marks[0], x.dtype, copy=False)
    return Runs.of(x, equal_nan=equal_nan).values()


def _beside(value: ArrayLike, other: ArrayLike) -> Array:
    if isinstance(value, set | frozenset):
        raise TypeError("isin takes no set, which NumPy would treat as one element; make it a list")
    if not isinstance(other, Array):
        return as_array(value)
    if type(value) is int and not -(2**63) <= value < 2**64:
        # Only a floating number can equal it. A NaN equals no element.
        is_float = other.dtype.kind in "fc" and abs(value) <= sys.float_info.max
        value = float(value) if is_float and float(value) == value else math.nan
    # As in NumPy, a Python number is not rounded to the type of the other.
    return as_array(value, other)


def _marks(table: Array, widest: int) -> tuple[int, Array] | None:
    """The least of some integers, and whether each from it to one past the greatest is among them.

    It is None if that range is too wide.
    """
    table = astype(table, _core.int64)  # A copy, since another thread may write during the wait.
    ends = [_core.reduce(each, table, 0, table.dtype, False) for each in ("minimum", "maximum")]
    least, span = int(ends[0]), int(ends[1]) - int(ends[0]) + 1
    if span > widest:
        return None
    is_member = _core.full(span + 1, False, None, table.device)
    _core.scatter(is_member, table - least, as_array(True, table))
    return least, is_member


def _looked_up(wanted: Array, table: Array) -> Array | None:
    """By a mark for each integer in the range of `table`. None if that range is too wide."""
    if (marks := _marks(table, 8 * (wanted.size + table.size))) is None:
        return None
    least, is_member = marks
    span = is_member.size - 1
    # What lies outside the range wraps around to a large number, and gets the spare last mark.
    places = _core.binary(
        "minimum", astype(astype(wanted, _core.int64) - least, _core.uint64), span
    )
    return _core.gather(is_member, astype(places, _core.int64))


def _is_in(wanted: Array, table: Array) -> Array:
    if table.size == 0:
        return _core.ternary("where", wanted, False, False)  # It inherits the errors of `wanted`.
    if table.size <= _FEW:
        equal = table[(..., *[None] * wanted.ndim)] == wanted
        return _core.reduce("add", equal, 0, _core.bool, False)
    dtype = result_type(wanted, table)
    fits_int64 = _core.promote(dtype, _core.int64) is _core.int64
    is_worthwhile = fits_int64 and wanted.size >= _MANY and table.device == "cpu"
    if is_worthwhile and (found := _looked_up(wanted, table)) is not None:
        return found
    if dtype.kind == "c":
        both = concat([table, wanted], None)
        labels = Runs.of(both, with_order=True).inverse(both.shape)
        table, wanted = labels[: table.size], reshape(labels[table.size :], wanted.shape)
    table = sort(table)
    return table[_core.binary("minimum", searchsorted(table, wanted), table.size - 1)] == wanted


def isin(
    element: ArrayLike,
    test_elements: ArrayLike,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: str | None = None,
) -> Array:
    """Whether each of `element` equals one of `test_elements`, or with `invert` none."""
    if kind not in (None, "sort", "table"):
        raise ValueError(f"kind must be None, 'sort' or 'table', not {kind!r}")
    wanted = _beside(element, test_elements)
    table = flattened(_beside(test_elements, wanted))
    same_device(wanted, table)
    found = ~_is_in(wanted, table) if invert else _is_in(wanted, table)
    return found[...] if found._is_scalar else found
