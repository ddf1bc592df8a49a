"""Picking and reordering the elements of an array or a sequence."""

from __future__ import annotations

import math
from operator import index
from typing import Any

import numpy

from quiesce import _core
from quiesce._core import Array
from quiesce.array import _statistics
from quiesce.array._arguments import one_axis
from quiesce.array._conversion import into
from quiesce.array._indexing import take, take_along_axis
from quiesce.array._sorting import argsort
from quiesce.array._views import reshape
from quiesce.array.random._draw import (
    FEW,
    Draw,
    Size,
    device_of,
    from_host,
    on_host,
    refuse,
    shape_of,
)
from quiesce.array.random._integers import integers
from quiesce.array.random._threefry import Threefry

# NumPy permutes so many indices in less time than a task takes to sort them.
_LONGEST_BY_NUMPY = 16384


def _order(source: Threefry, length: int, device: str) -> Array:
    """A random permutation of the indices below `length`."""
    if length <= _LONGEST_BY_NUMPY:
        return from_host(source.host.permutation(length), device)  # type: ignore[no-any-return]
    return _core.sorting_order(source.counters((length,), device).words())


def _probabilities(draw: Draw, p: Any, length: int) -> Array:
    is_single = getattr(getattr(p, "dtype", None), "name", "") in ("float32", "float16")
    tolerance = math.sqrt(numpy.finfo(p.dtype.name if is_single else float).eps)
    weights = draw.array(p)
    refuse(weights.ndim != 1, "p must be 1-dimensional")
    refuse(weights.size != length, "a and p must have same size")
    total = float(_statistics.sum(weights))
    refuse(math.isnan(total), "the probabilities contain NaN")
    refuse(weights < 0, "the probabilities are not non-negative")
    refuse(abs(total - 1) > tolerance, "the probabilities do not sum to 1")
    return weights


def _many_indices(draw: Draw, length: int, replace: bool, p: Any) -> Any:
    refuse(length <= 0, "a cannot be empty unless no samples are taken")
    refuse(
        not replace and draw.size > length,
        "cannot take a larger sample than the population when replace is False",
    )
    if p is None and replace:
        return integers(draw.source, 0, length, draw.shape, int, False, draw.device)
    if not replace and (p is None or length > 8 * draw.size):  # Sorting all would take longer.
        return draw.by_numpy("choice", length, replace=False, p=on_host(p))
    weights = _probabilities(draw, p, length)
    if replace:
        sums = _core.accumulate("add", weights, _core.float64)
        return _core.search_sorted(sums / sums[-1], draw.uniform(), True)
    refuse(
        int(_statistics.count_nonzero(weights)) < draw.size,
        "p has fewer non-zero entries than size",
    )
    # The first to arrive, where each waits for an exponential time at the rate of its weight.
    times = _core.unary("log", -draw.with_shape((length,)).log_uniform()) - _core.unary(
        "log", weights
    )
    return reshape(argsort(times)[: draw.size], draw.shape, copy=True)


def _population(a: Any) -> Any:
    """A Python integer, our array or NumPy's."""
    if type(a) is int:
        return a
    values = a if isinstance(a, Array) else numpy.asarray(a)
    return values if values.ndim else index(on_host(values).item())


def _at(values: Any, indices: Array, axis: int) -> Any:
    """For our array or NumPy's, which stays NumPy's if it is not of numbers."""
    if isinstance(values, Array):
        if values.ndim == indices.ndim == 1 and values.device == indices.device:
            return values[indices]
        return take(values.to_device(indices.device), indices, axis=axis)[...]
    picked = values[(*[slice(None)] * axis, on_host(indices), ...)]
    return from_host(picked, indices.device)


def choice(
    source: Threefry, a: Any, size: Size, replace: bool, p: Any, axis: int, device: str | None
) -> Any:
    """As NumPy's `Generator.choice`. The sample is always in random order."""
    try:
        values = _population(a)
    except TypeError:
        raise ValueError(f"a must be a sequence or an integer, not {type(a).__name__}") from None
    is_range = isinstance(values, int)
    if not is_range:
        axis = one_axis(axis, values.ndim)
    length = values if is_range else values.shape[axis]
    if size is None:
        if p is None and length > 0:
            place = integers(source, 0, length, None, int, False, None)
        else:
            place = int(source.host.choice(length, None, replace, on_host(p)))
        if is_range:
            return place
        picked = values[(slice(None),) * axis + (place,)]
        if isinstance(picked, Array):
            return _core.row_major_copy(picked) if picked.ndim else picked
        if values.ndim > 1:
            return from_host(picked, device_of(device))
        return picked.item() if values.dtype in (int, float) else picked
    draw = Draw(source, shape_of(size), device_of(device, values, p))
    if draw.size > FEW:
        indices = _many_indices(draw, length, replace, p)
    else:
        indices = draw.by_numpy("choice", length, replace=replace, p=on_host(p))
    return indices if is_range else _at(values, indices, axis)


def permutation(source: Threefry, x: Any, axis: int, device: str | None) -> Any:
    """As NumPy's `Generator.permutation`."""
    device = device_of(device, x)
    if isinstance(x, int | numpy.integer) or (
        isinstance(x, Array) and x._is_scalar and x.dtype.kind in "iu"
    ):
        return _order(source, index(x), device)
    values = x if isinstance(x, Array) else numpy.asarray(x)
    axis = one_axis(axis, values.ndim)
    return _at(values, _order(source, values.shape[axis], device), axis)


def shuffle(source: Threefry, x: Any, axis: int) -> None:
    """As NumPy's `Generator.shuffle`."""
    if not isinstance(x, Array):
        source.host.shuffle(x, axis)
    else:
        len(x)  # It refuses an array without dimensions.
        x[...] = permutation(source, x, axis, None)


def permuted(source: Threefry, x: Any, axis: int | None, out: Any) -> Any:
    """As NumPy's `Generator.permuted`."""
    if not isinstance(x, Array) or x.size <= FEW:
        result = from_host(source.host.permuted(on_host(x), axis=axis), device_of(None, x, out))
    elif axis is None:
        result = reshape(permutation(source, reshape(x, -1), 0, None), x.shape)
    else:
        keys = source.counters(x.shape, x.device).words()
        result = take_along_axis(x, argsort(keys, axis=axis), axis=axis)
    if out is None or isinstance(result, Array):
        return into(out, result)
    numpy.copyto(out, result)
    return out
