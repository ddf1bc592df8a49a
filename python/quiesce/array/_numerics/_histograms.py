"""Counting the samples that fall into each of some bins."""

from __future__ import annotations

from math import prod
from operator import index
from typing import Any

from quiesce import _core
from quiesce._core import Array, DType
from quiesce.array import _statistics
from quiesce.array._conversion import ArrayLike, as_array, as_arrays, first_array
from quiesce.array._dtypes import astype, finfo, result_type
from quiesce.array._numerics._bin_edges import (
    Bins,
    bins_for,
    even_edges,
    is_count,
    listed_edges,
    outer_edges,
    samples_and_weights,
)
from quiesce.array._searching import searchsorted
from quiesce.array._views import reshape


def _tally(places: Array, count: int, weights: Array | None, dtype: DType) -> Array:
    """The total weight at each of `count` places, all of which are known to be in range."""
    totals = _core.full(count, 0, dtype, places.device)
    amounts = _core.full((), 1, dtype, places.device) if weights is None else weights
    offsets = places * dtype.itemsize
    if dtype.kind != "c":
        _core.scatter_fold("add", totals, offsets, amounts)
        return totals
    for part in ("real", "imag"):  # A GPU has no atomic sum of that size.
        sums, terms = (_core.complex_part(part, x) for x in (totals, amounts))
        _core.scatter_fold("add", sums, offsets, terms)
    return totals


def bincount(x: ArrayLike, /, weights: ArrayLike = None, minlength: int = 0) -> Array:
    """How often each whole number from 0 on occurs in `x`, or the sum of its weights. It waits."""
    values, w = (as_array(x), None) if weights is None else as_arrays(x, weights)
    if values.ndim != 1 or (w is not None and w.shape != values.shape):
        raise ValueError("bincount needs one dimension to count, and weights of that shape")
    if values.dtype.kind in "fc" and (values.size > 0 or hasattr(x, "dtype")):
        raise TypeError(f"bincount counts integers, not {values.dtype}")
    if w is not None and w.dtype.kind == "c":
        raise TypeError(f"the weights of bincount must be real, not {w.dtype}")
    if index(minlength) < 0:
        raise ValueError(f"minlength cannot be negative, but is {minlength}")
    if values.size == 0:
        return _core.full(minlength, 0, _core.int64, values.device)
    # Without its sign a negative number is the largest, so one pass finds both.
    largest = int(_core.reduce("maximum", values, 0, _core.uint64, False))
    if largest >= 2**63:
        raise ValueError("bincount cannot count negative numbers")
    # Another thread may have written to `x` during the wait. A mask is the cheapest bound.
    count, mask = max(largest + 1, index(minlength)), (1 << largest.bit_length()) - 1
    places = astype(values, _core.int64, copy=False) & mask
    dtype = _core.int64 if w is None else _core.float64
    return _tally(places, max(count, mask + 1), w, dtype)[:count]


def digitize(x: ArrayLike, bins: ArrayLike, right: bool = False) -> Array:
    """The number of the bin of each element. `right` puts one at an edge into the lower bin."""
    values, edges = as_arrays(x, bins)
    if "c" in (values.dtype.kind, edges.dtype.kind):
        raise TypeError("digitize cannot order complex numbers")
    if edges.ndim != 1:
        raise ValueError(f"the edges of bins must have one dimension, not {edges.ndim}")
    side: Any = "left" if right else "right"
    keys = _core.unary("sort_key", edges)  # A NaN is the largest.
    if not _statistics.any(keys[:-1] > keys[1:]):
        return searchsorted(edges, values, side=side)
    if _statistics.any(keys[:-1] < keys[1:]):
        raise ValueError("the edges of bins must increase or decrease monotonically")
    return edges.size - searchsorted(edges[::-1], values, side=side)


def _place_by_search(x: Array, edges: Array) -> Array:
    return searchsorted(edges, x, side="right") - (x == edges[-1])


def _place_among_even(x: Array, edges: Array, first: float, last: float) -> Array:
    """Arithmetic finds the nearest edge, and one comparison tells the side of it."""
    count = edges.size - 1
    scaled = (astype(x, _core.float64, copy=False) - first) * (count / (last - first)) + 0.5
    # A NaN goes to the first edge, and is not past it.
    within = _core.binary("minimum", _core.ternary("where", scaled > 0, scaled, 0), count)
    nearest = astype(within, _core.int64)
    # The last bin includes its end.
    starts = _core.row_major_copy(edges)
    starts[-1] = _core.binary("nextafter", edges[-1], float("inf"))
    return nearest + (x >= _core.gather(starts, nearest * edges.dtype.itemsize))


def _place(x: Array, bins: Bins) -> Array:
    """The bin of each sample, counted from 1. The samples outside get 0, or one past the last."""
    edges, ends = bins
    if ends is not None:
        first, last = ends
        rounding = finfo(edges.dtype).eps * max(abs(first), abs(last)) + 1e-300
        if 8 * rounding < (last - first) / edges.size < float("inf"):
            return _place_among_even(x, edges, first, last)
    return _place_by_search(x, edges)


def _widths(edges: Array) -> Array:
    return astype(edges[1:] - edges[:-1], _core.float64, copy=False)


def histogram(
    a: ArrayLike,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: ArrayLike = None,
) -> tuple[Array, Array]:
    """The count or weight in each bin, and the edges. Only the last bin includes its right edge."""
    x, w = samples_and_weights(a, weights, bins)
    chosen = bins_for(x, bins, range, is_weighted=w is not None)
    if chosen.edges.size == 0:
        return _core.full(0, 0, _core.int64 if w is None else w.dtype, x.device), chosen.edges
    is_whole = w is None or w.dtype.kind in "biu"
    dtype = _core.int64 if w is None or is_whole else result_type(w, _core.float64)
    totals = _tally(_place(x, chosen), chosen.edges.size + 1, w, dtype)
    counts = astype(totals[1:-1], dtype if w is None else w.dtype)
    if density:
        counts = counts / _widths(chosen.edges) / _statistics.sum(counts)
    return counts, chosen.edges


def _bins_along(x: Array, bins: Any, limits: Any) -> Bins:
    if not is_count(bins):
        return Bins(listed_edges(as_array(bins, x)), None)
    first, last, dtype = outer_edges(x, limits)
    return Bins(even_edges(first, last, index(bins), dtype, x.device), (first, last))


def _coordinates(sample: ArrayLike, beside: Array | None) -> list[Array]:
    """An array has a row for each point, but a sequence has an item for each dimension."""
    if len(getattr(sample, "shape", ())) == 2:
        return list(as_array(sample, beside).T)
    points = as_array(sample, beside)
    if points.ndim > 2:
        raise ValueError(f"the samples must have at most 2 dimensions, not {points.ndim}")
    return list(points) if points.ndim == 2 else [reshape(points, points.size)]


def _histogram_of(
    coordinates: list[Array], bins: Any, limits: Any, density: bool | None, weights: ArrayLike
) -> tuple[Array, list[Array]]:
    ndim = len(coordinates)
    bins = [bins] * ndim if is_count(bins) else bins
    limits = [None] * ndim if limits is None else limits
    if len(bins) != ndim or len(limits) != ndim:
        raise ValueError(f"bins and range need an entry for each of the {ndim} dimensions")
    w = None if weights is None else as_array(weights, coordinates[0])
    if w is not None and w.shape != coordinates[0].shape:
        raise ValueError(f"weights of shape {w.shape} do not fit {coordinates[0].size} samples")
    chosen = [_bins_along(*each) for each in zip(coordinates, bins, limits, strict=True)]
    shape = [each.edges.size + 1 for each in chosen]
    places = _place(coordinates[0], chosen[0])
    for d in range(1, ndim):
        places = places * shape[d] + _place(coordinates[d], chosen[d])
    totals = reshape(_tally(places, prod(shape), w, _core.float64), shape)
    counts = _core.row_major_copy(totals[(slice(1, -1),) * ndim])
    if density:
        total = _statistics.sum(counts)
        for d, each in enumerate(chosen):
            counts = counts / _widths(each.edges)[(..., *[None] * (ndim - 1 - d))]
        counts = counts / total
    return counts, [each.edges for each in chosen]


def histogramdd(
    sample: ArrayLike,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: ArrayLike = None,
) -> tuple[Array, list[Array]]:
    """The histogram of points in any number of dimensions, and the edges along each."""
    return _histogram_of(_coordinates(sample, first_array(weights)), bins, range, density, weights)


def histogram2d(
    x: ArrayLike,
    y: ArrayLike,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: ArrayLike = None,
) -> tuple[Array, Array, Array]:
    """The histogram of points in a plane, and the edges along `x` and along `y`."""
    beside = first_array(x, y, weights)
    xs, ys = as_arrays(as_array(x, beside), as_array(y, beside))
    if xs.ndim != 1 or xs.shape != ys.shape:
        raise ValueError(f"the shapes {xs.shape} and {ys.shape} are not of two equal vectors")
    if not is_count(bins) and len(bins) > 2:
        bins = [bins, bins]
    both = [astype(each, result_type(xs, ys), copy=False) for each in (xs, ys)]
    counts, edges = _histogram_of(both, bins, range, density, weights)
    return counts, edges[0], edges[1]
