"""The functions that write to chosen elements of an array."""

from __future__ import annotations

from quiesce import _core
from quiesce._core import Array
from quiesce.array._arguments import one_axis
from quiesce.array._conversion import ArrayLike, as_array, as_values, own_array
from quiesce.array._creation import on_axis
from quiesce.array._dtypes import astype
from quiesce.array._joining import check_cast, values_for
from quiesce.array._searching import nonzero
from quiesce.array._shapes.editing import as_indices, resize
from quiesce.array._shapes.flat_indices import split_index, within
from quiesce.array._views import flattened, reshape, stretched


def as_target(obj: ArrayLike) -> Array:
    """The array to write to, which may be another library's."""
    is_scalar = obj._is_scalar if isinstance(obj, Array) else not hasattr(obj, "__setitem__")
    if is_scalar or not hasattr(obj, "shape"):
        raise TypeError("only an array can be written to, and no scalar or list")
    return obj if isinstance(obj, Array) else own_array(obj, copy=False, device="cpu")


def copyto(
    dst: ArrayLike, src: ArrayLike, casting: str = "same_kind", where: ArrayLike = True
) -> None:
    """Writes `src` to `dst` where `where` is true. Both broadcast to its shape."""
    x = as_target(dst)
    is_number = type(src) in (int, float, complex)
    values = as_values(src, _core.promote(x.dtype, src) if is_number else None, x.device)
    check_cast(values.dtype, x.dtype, casting)
    if where is True:
        x[...] = values
        return
    mask = values_for(x, where, None if hasattr(where, "dtype") else _core.bool)
    check_cast(mask.dtype, _core.bool, "safe")
    values = stretched(astype(values, x.dtype, copy=False), x.shape)
    _core.assign_where(x, _core.broadcast_to(mask, x.shape), values)


def _write_flat(x: Array, indices: Array, values: Array) -> None:
    """The indices may count from the end, and are checked."""
    if (flat := _core.reshaped(x, x.size)) is not None:
        flat[indices] = values
    else:
        wrapped = _core.binary("wrap_index", astype(indices, _core.int64, copy=False), x.size)
        x[split_index(wrapped, x.shape)] = values


def _cycled(values: Array, shape: tuple[int, ...]) -> Array:
    if values.size == 1:
        return reshape(values, ())
    return values if values.shape == shape else resize(values, shape)


def put(a: ArrayLike, ind: ArrayLike, v: ArrayLike, mode: str = "raise") -> None:
    """Writes `v`, repeated as needed, to the elements of `a` with the flat indices `ind`."""
    x = as_target(a)
    indices = astype(flattened(as_indices(ind, x)), _core.int64, copy=False)
    values = values_for(x, v, x.dtype)
    if x.size == 0 and indices.size > 0:
        raise IndexError("no index is within an empty array")
    indices = indices if mode == "raise" else within(indices, x.size, mode)
    if values.size > 0:
        _write_flat(x, indices, _cycled(values, indices.shape))


def _mask_for(x: Array, mask: ArrayLike) -> Array:
    truths = values_for(x, mask, _core.bool)
    if truths.size != x.size:
        raise ValueError(f"the mask has {truths.size} elements, but the array has {x.size}")
    return reshape(truths, x.shape)


def putmask(a: ArrayLike, /, mask: ArrayLike, values: ArrayLike) -> None:
    """Where `mask` is true, writes the element of `values`, repeated as needed, in that place."""
    x = as_target(a)
    truths, given = _mask_for(x, mask), values_for(x, values, x.dtype)
    if getattr(values, "ndim", 0) > 0:
        check_cast(_core.as_dtype(values.dtype), x.dtype, "safe")
    if given.size > 0:
        _core.assign_where(x, truths, _cycled(given, x.shape))


def place(arr: ArrayLike, mask: ArrayLike, vals: ArrayLike) -> None:
    """Writes `vals` one after the other, repeated as needed, where `mask` is true."""
    x = as_target(arr)
    truths, values = _mask_for(x, mask), values_for(x, vals, x.dtype)
    if values.size == 1:
        _core.assign_where(x, truths, reshape(values, ()))
        return
    [indices] = nonzero(flattened(truths))
    if indices.size > 0 and values.size == 0:
        raise ValueError("there are no values to place")
    _write_flat(x, indices, _cycled(values, indices.shape))


def put_along_axis(arr: ArrayLike, indices: ArrayLike, values: ArrayLike, axis: int | None) -> None:
    """Writes `values` to the elements that `take_along_axis` would read."""
    x = as_target(arr)
    picks, ndim = as_array(indices, x), 1 if axis is None else x.ndim
    if picks.dtype.kind not in "iu":
        raise IndexError(f"indices must be integers, not {picks.dtype}")
    if picks.ndim != ndim:
        raise ValueError(f"the indices must have {ndim} dimensions, but have {picks.ndim}")
    if axis is None:
        _write_flat(x, picks, values_for(x, values, x.dtype))
        return
    key = [on_axis(_core.positions(n, 1, x.device), d, ndim) for d, n in enumerate(x.shape)]
    key[one_axis(axis, ndim)] = picks
    x[tuple(key)] = values
