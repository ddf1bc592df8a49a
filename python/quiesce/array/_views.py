"""The functions that give another view of the same elements, where they can."""

from __future__ import annotations

from functools import reduce
from math import prod

from quiesce import _core
from quiesce._core import Array
from quiesce.array._arguments import Axes, Shape, checked, distinct_axes, integers, one_axis


def along(x: Array, axis: int, item: int | slice) -> Array:
    return x[(slice(None),) * axis + (item,)]


def broadcast_shapes(*shapes: tuple[int, ...]) -> tuple[int, ...]:
    """The shape that all of `shapes` broadcast to."""
    return reduce(_core.broadcast_shapes, shapes, ())


def broadcast_to(x: Array, /, shape: tuple[int, ...]) -> Array:
    """A view of `x` with that shape. It is read-only if it repeats elements."""
    return _core.broadcast_to(x, shape)


def broadcast_arrays(*arrays: Array) -> tuple[Array, ...]:
    """Views of the arrays, all of one shape."""
    shape = broadcast_shapes(*(checked(each).shape for each in arrays))
    return tuple(_core.broadcast_to(each, shape) for each in arrays)


def expand_dims(x: Array, /, axis: Axes = 0) -> Array:
    """A view with a new dimension of one element at each of the positions `axis`."""
    ndim = checked(x).ndim + len(integers(axis))
    added = distinct_axes(axis, ndim)
    return x[tuple(None if d in added else slice(None) for d in range(ndim))]


def flip(x: Array, /, *, axis: Axes | None = None) -> Array:
    """A view with the order reversed along `axis`, or along all."""
    axes = distinct_axes(axis, checked(x).ndim)
    return x[tuple(slice(None, None, -1 if d in axes else 1) for d in range(x.ndim))]


def matrix_transpose(x: Array, /) -> Array:
    """A view with the last two dimensions swapped."""
    if checked(x).ndim < 2:
        raise ValueError(f"a matrix has at least 2 dimensions, but the shape is {x.shape}")
    return _core.pick_axes(x, (*range(x.ndim - 2), x.ndim - 1, x.ndim - 2))


def moveaxis(x: Array, source: Axes, destination: Axes, /) -> Array:
    """A view with the dimensions `source` at `destination`, and the others in their order."""
    moved = distinct_axes(source, checked(x).ndim)
    places = distinct_axes(destination, x.ndim)
    if len(moved) != len(places):
        raise ValueError("source and destination must have the same number of axes")
    order = [d for d in range(x.ndim) if d not in moved]
    for place, d in sorted(zip(places, moved, strict=True)):
        order.insert(place, d)
    return _core.pick_axes(x, order)


def from_rows(rows: Array, axis: int) -> Array:
    """A result that was computed along its last dimension, with that at `axis`, and row-major."""
    moved = moveaxis(rows, -1, axis)
    return moved if axis in (-1, rows.ndim - 1) else _core.row_major_copy(moved)


def permute_dims(x: Array, /, axes: tuple[int, ...]) -> Array:
    """A view whose dimension i is dimension `axes[i]` of `x`."""
    order = distinct_axes(integers(axes), checked(x).ndim)
    if len(order) != x.ndim:
        raise ValueError(f"the axes {axes} do not match an array of dimension {x.ndim}")
    return _core.pick_axes(x, order)


def reshape(x: Array, /, shape: Shape, *, copy: bool | None = None) -> Array:
    """The elements in row-major order, under a shape in which one extent may be -1.

    It is a view where that is possible, unless `copy` is true; if it is false, it has to be.
    """
    size, extents = checked(x).size, integers(shape)
    if extents.count(-1) == 1 and prod(extents) < 0:
        extents = tuple(size // -prod(extents) if each == -1 else each for each in extents)
    if prod(extents) != size or min(extents, default=0) < 0:
        raise ValueError(f"cannot reshape an array of size {size} into shape {shape}")
    view = None if copy else _core.reshaped(x, extents)
    if view is not None:
        return view
    if copy is False:
        raise ValueError(f"this array cannot have the shape {shape} without a copy")
    return reshape(_core.row_major_copy(x), extents, copy=False)


def squeeze(x: Array, /, axis: Axes) -> Array:
    """A view without the dimensions `axis`, each of which has one element."""
    axes = distinct_axes(integers(axis), checked(x).ndim)
    if any(x.shape[d] != 1 for d in axes):
        raise ValueError(f"cannot squeeze axis {axis} of shape {x.shape}: its size is not 1")
    return _core.pick_axes(x, [d for d in range(x.ndim) if d not in axes])


def unstack(x: Array, /, *, axis: int = 0) -> tuple[Array, ...]:
    """A view for each index along `axis`."""
    axis = one_axis(axis, checked(x).ndim)
    return tuple(along(x, axis, i) for i in range(x.shape[axis]))
