"""The functions that build a new array from pieces or repetitions of others."""

from __future__ import annotations

from collections.abc import Sequence
from operator import index
from typing import Any

from quiesce import _core
from quiesce._core import Array, DType
from quiesce.array._arguments import Axes, Shape, integers, one_axis, same_device
from quiesce.array._conversion import ArrayLike, DTypeLike, as_array, as_arrays, as_values, into
from quiesce.array._dtypes import can_cast, result_type
from quiesce.array._indexing import take
from quiesce.array._layouts import axes_in_order, restored
from quiesce.array._views import flattened, reshape, with_dimensions

_ALL = slice(None)
# A pass over rows of so few elements is slower than one pass for each column.
_FEW_REPEATS = 3


def check_cast(source: DType, target: DType, casting: str) -> None:
    if not can_cast(source, target, casting):
        raise TypeError(f"cannot cast {source} to {target} by the rule {casting!r}")


def as_pieces(arrays: Sequence[ArrayLike]) -> list[Array]:
    """The arrays in a sequence. An iterator is refused, as by NumPy."""
    if not hasattr(arrays, "__getitem__"):
        raise TypeError(f"the arrays to join must be a sequence, not a {type(arrays).__name__}")
    pieces = list(arrays)
    if not pieces:
        raise ValueError("need at least one array to join")
    for each in pieces:
        if type(each) is not Array or each._is_scalar:
            return as_arrays(*pieces)
    return pieces


def values_for(x: Array, obj: ArrayLike, dtype: DType | None) -> Array:
    """`obj` as an array of that type on the device of `x`. Of ours, only a scalar moves."""
    if isinstance(obj, Array) and not obj._is_scalar:
        same_device(x, obj)
    return as_values(obj, dtype, x.device)


def as_operands(objects: Sequence[ArrayLike], device: str | None = None) -> list[Array]:
    """Arrays of them all, in which a Python number has the type that all of them promote to."""
    device = device or next((each.device for each in objects if isinstance(each, Array)), None)
    given = [
        each if type(each) in (Array, int, float, complex) else as_values(each, None, device)
        for each in objects
    ]
    dtype = result_type(_core.bool, *given)
    return [
        each if isinstance(each, Array) else _core.full((), each, dtype, device) for each in given
    ]


def joined_type(pieces: list[Array], out: Any, dtype: DTypeLike, casting: str) -> DType:
    types = {each.dtype for each in pieces}
    if out is None and dtype is None and casting == "same_kind":
        return types.pop() if len(types) == 1 else result_type(*types)
    if out is not None and dtype is not None:
        raise TypeError("give either out or dtype, and not both")
    dtype = dtype if out is None else out.dtype
    target = result_type(*types) if dtype is None else _core.as_dtype(dtype)
    for each in types:
        check_cast(each, target, casting)
    return target


def concat(
    arrays: Sequence[ArrayLike],
    /,
    axis: int | None = 0,
    out: Any = None,
    *,
    dtype: DTypeLike = None,
    casting: str = "same_kind",
) -> Array:
    """The arrays joined along `axis`; with None they are flattened first."""
    pieces = as_pieces(arrays)
    if axis is None:
        pieces, axis = [flattened(each) for each in as_operands(arrays)], 0
    shape = pieces[0].shape
    if not shape:
        raise ValueError("arrays without dimensions cannot be concatenated")
    axis = one_axis(axis, len(shape))
    before, after, length = shape[:axis], shape[axis + 1 :], 0
    for each in pieces:
        other = each.shape
        if other != shape and (
            len(other) != len(shape) or other[:axis] != before or other[axis + 1 :] != after
        ):
            raise ValueError(f"the shapes {shape} and {other} differ outside axis {axis}")
        length += other[axis]
    dtype = joined_type(pieces, out, dtype, casting)
    joined = _core.allocate((*before, length, *after), dtype, pieces[0].device)
    leading, end = (_ALL,) * axis, 0
    for each in pieces:
        joined[(*leading, slice(end, end := end + each.shape[axis]))] = each
    return joined if out is None else into(out, joined)


def stack(
    arrays: Sequence[ArrayLike],
    axis: int = 0,
    out: Any = None,
    *,
    dtype: DTypeLike = None,
    casting: str = "same_kind",
) -> Array:
    """Arrays of one shape, joined along a new dimension at `axis`."""
    pieces = as_pieces(arrays)
    if len({each.shape for each in pieces}) > 1:
        raise ValueError("all the arrays to stack must have the same shape")
    shape = pieces[0].shape
    axis = one_axis(axis, len(shape) + 1)
    dtype = joined_type(pieces, out, dtype, casting)
    joined = _core.allocate((*shape[:axis], len(pieces), *shape[axis:]), dtype, pieces[0].device)
    leading = (_ALL,) * axis
    for i, each in enumerate(pieces):
        joined[(*leading, i, ...)] = each
    return joined if out is None else into(out, joined)


def _repeat_evenly(x: Array, axis: int, count: int) -> Array:
    before, length, after = x.shape[:axis], x.shape[axis], x.shape[axis + 1 :]
    if 0 < count <= _FEW_REPEATS and not after and x.device == "cpu":
        repeated = _core.allocate((*before, length * count), x.dtype, x.device)
        for first in range(count):
            repeated[..., first::count] = x
        return repeated
    stretched = _core.broadcast_to(
        x[(_ALL,) * (axis + 1) + (None,)], (*before, length, count, *after)
    )
    return reshape(_core.row_major_copy(stretched), (*before, length * count, *after))


def repeat(a: ArrayLike, repeats: ArrayLike, axis: int | None = None) -> Array:
    """Each element along `axis` so many times; without an axis, `a` is flattened first.

    With an array of counts it waits for those, since the shape depends on them.
    """
    x = as_array(a, repeats if isinstance(repeats, Array) else None)
    if axis is None or x.ndim == 0:
        x = flattened(x)
    axis = one_axis(0 if axis is None else axis, x.ndim)
    if not hasattr(repeats, "__len__"):
        return _repeat_evenly(x, axis, index(repeats))
    x, counts = as_arrays(x, repeats)
    if counts.dtype.kind not in "biu" and counts.size > 0:
        raise TypeError(f"the counts of repeat must be integers, not {counts.dtype}")
    if counts.shape in ((), (1,)):
        return _repeat_evenly(x, axis, int(counts._first()))
    # It is a copy, since another thread may write to them during a wait.
    counts = _core.row_major_copy(_core.broadcast_to(counts, (x.shape[axis],)))
    if counts.size > 0 and _core.reduce("minimum", counts, 0, counts.dtype, False)._first() < 0:
        raise ValueError("the counts of repeat must not be negative")
    # As integers, they could add up to anything by wrapping around.
    if (total := _core.reduce("add", counts, 0, _core.float64, False)._first()) >= 2**62:
        raise ValueError(f"the counts of repeat add up to {total:g}, which is too big to address")
    # The source of a result is the number of runs that have ended at or before it.
    ends, one = _core.accumulate("add", counts, _core.int64), _core.full((), 1, None, x.device)
    endings = _core.full(int(total) + 1, 0, None, x.device)
    _core.scatter_fold("add", endings, ends * _core.int64.itemsize, one)
    return take(x, _core.accumulate("add", endings[:-1], _core.int64), axis=axis)


def _shifts(shift: Shape, axis: Axes, ndim: int) -> list[int]:
    """The total along each dimension."""
    totals = [0] * ndim
    if type(shift) is int and type(axis) is int:
        totals[one_axis(axis, ndim)] = shift
        return totals
    shifts, axes = integers(shift), integers(axis)
    if len(shifts) != len(axes) and 1 not in (len(shifts), len(axes)):
        raise ValueError(f"the shifts {shift} do not match the axes {axis}")
    for i in range(len(axes) if len(shifts) == 1 else len(shifts)):
        totals[one_axis(axes[i % len(axes)], ndim)] += shifts[i % len(shifts)]
    return totals


def _rolled(x: Array, shifts: list[int]) -> Array:
    # Each axis that moves cuts every block in two. A block is a target and a source.
    blocks: list[tuple[tuple[slice, ...], tuple[slice, ...]]] = [((), ())]
    for extent, shift in zip(x.shape, shifts, strict=True):
        if extent and (cut := shift % extent):
            halves = ((slice(cut, None), slice(-cut)), (slice(cut), slice(-cut, None)))
            blocks = [((*to, t), (*source, s)) for to, source in blocks for t, s in halves]
        else:
            blocks = [((*to, _ALL), (*source, _ALL)) for to, source in blocks]
    if len(blocks) == 1:
        return _core.row_major_copy(x)
    rolled = _core.allocate(x.shape, x.dtype, x.device)
    for to, source in blocks:
        rolled[to] = x[source]
    return rolled


def roll(a: ArrayLike, shift: Shape, axis: Axes | None = None) -> Array:
    """`a` shifted cyclically along `axis`; without one, as if it were flat."""
    x = as_array(a)
    if axis is None:
        rolled = _rolled(flattened(x), _shifts(shift, 0, 1))
        return rolled if x.ndim == 1 else reshape(rolled, x.shape)
    shifts = _shifts(shift, axis, x.ndim)
    if x.ndim < 2 or x._strides[0] >= x._strides[-1]:
        return _rolled(x, shifts)
    axes = axes_in_order(x, "K")
    return restored(_rolled(_core.pick_axes(x, axes), [shifts[d] for d in axes]), axes)


def tile(A: ArrayLike, reps: Shape) -> Array:
    """`A` repeated whole, so many times along each of the last dimensions."""
    counts = integers(reps)
    x = with_dimensions(as_array(A), len(counts))
    # Each repeated dimension gets another before it, along which the elements are the same.
    key: list[slice | None] = []
    stretched, shape = [], []
    for count, extent in zip((1,) * (x.ndim - len(counts)) + counts, x.shape, strict=True):
        key += [_ALL] if count == 1 else [None, _ALL]
        stretched += [extent] if count == 1 else [count, extent]
        shape.append(count * extent)
    return reshape(_core.row_major_copy(_core.broadcast_to(x[tuple(key)], stretched)), shape)
