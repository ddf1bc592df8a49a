"""Arrays from whatever a program passes for one, and results into the arrays that it names."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

from quiesce import _core
from quiesce._core import Array, DType
from quiesce.array import _foreign
from quiesce.array._arguments import same_device
from quiesce.array._dtypes import astype, result_type
from quiesce.array._exchange import CPU, import_dlpack

# An array of ours or of another library's, a number, or nested sequences of those.
ArrayLike: TypeAlias = Any
# One of our dtypes, one of NumPy's, a Python type or a name.
DTypeLike: TypeAlias = Any

_PLAIN = (bool, int, float, complex, list, tuple)


def _from_foreign(
    obj: Any, dtype: DType | None, device: str | None, copy: bool | None
) -> Array | None:
    """The elements of another library's array, shared if they can be. None if `obj` is no array."""
    if (shared := _core.from_numpy(obj)) is not None:
        return shared
    if type(obj) in _PLAIN:
        return None
    if isinstance(obj, bytes):  # NumPy takes them for text.
        raise TypeError("an array cannot be made of bytes; frombuffer reads them as numbers")
    if not _foreign.is_buffer(obj):
        if hasattr(obj, "__dlpack__"):
            try:
                return import_dlpack(obj, device, copy)
            except BufferError as obstacle:
                if copy is False:
                    raise ValueError(f"a copy cannot be avoided: {obstacle}") from obstacle
                if not _foreign.offers_host_memory(obj) or obj.__dlpack_device__()[0] != CPU:
                    raise
        elif not _foreign.offers_host_memory(obj):
            return None
    return _foreign.from_host(obj, dtype, copy)


def _has_text(obj: object) -> bool:
    if isinstance(obj, list | tuple):
        return any(map(_has_text, obj))
    return obj is None or type(obj) is str


def as_values(obj: Any, dtype: DType | None, device: str | None) -> Array:
    """`own_array` for an argument that is to be numbers."""
    try:
        return own_array(obj, dtype=dtype, device=device)
    except TypeError:
        if dtype is None or not _has_text(obj):
            raise
    import numpy

    # It reads numbers from text, and takes None for a NaN.
    return own_array(numpy.array(obj, _core.as_dtype(dtype).name), device=device, copy=True)


def _device_within(items: Sequence[Any]) -> str | None:
    """That of the first of our arrays, at any depth of lists and tuples."""
    for each in items:
        if isinstance(each, Array):
            return each.device
        if type(each) in (list, tuple) and (device := _device_within(each)):
            return device
    return None


def _from_arrays(items: Sequence[Any], dtype: DType | None, device: str | None) -> Array:
    """For a sequence that has arrays among its items."""
    device = device or _device_within(items)
    # A scalar keeps its type, so that assigning it checks that it fits.
    parts = [
        each.to_device(device or each.device)
        if isinstance(each, Array) and each._is_scalar
        else as_values(each, dtype, device)
        for each in items
    ]
    if len({each.shape for each in parts}) > 1:
        raise ValueError("the nested sequences have an inhomogeneous shape")
    joined = _core.allocate(
        (len(parts), *parts[0].shape), dtype or result_type(*parts), parts[0].device
    )
    for i, each in enumerate(parts):
        joined[i] = each
    return joined


def _in_order(x: Array, order: str, copy: bool | None) -> Array:
    if order.upper() not in ("C", "F", "A", "K"):
        raise ValueError(f"order must be one of 'C', 'F', 'A' or 'K', not {order!r}")
    if order.upper() in "AK":
        return x
    axes = range(x.ndim)[:: 1 if order.upper() == "C" else -1]
    rows = _core.pick_axes(x, axes)
    flat = _core.reshaped(rows, x.size)
    if flat is not None and (x.size <= 1 or flat._strides[0] == x.dtype.itemsize):
        return x
    if copy is False:
        raise ValueError(f"this array cannot have the order {order!r} without a copy")
    return _core.pick_axes(_core.row_major_copy(rows), axes)


def own_array(
    obj: ArrayLike,
    /,
    dtype: DTypeLike = None,
    order: str | None = None,
    *,
    device: str | None = None,
    copy: bool | None = None,
    like: ArrayLike = None,
) -> Array:
    """`asarray`, except that the result is always ours."""
    if dtype is device is order is like is None:
        if type(obj) is list and copy is not False and _core.as_device(None) == "cpu":
            if (made := _core.from_nested(obj, None)) is not None:
                return made
        elif isinstance(obj, Array) and not copy and not obj._is_scalar:
            return obj
    if isinstance(like, Array):
        device = device or like.device
    if order is not None:
        if copy is None and _foreign.is_odd_and_out_of_order(obj, order):
            copy = True  # Otherwise the copy would stand for a view, and be read-only.
        return _in_order(own_array(obj, dtype, device=device, copy=copy), order, copy)
    if dtype is not None:
        dtype = _core.as_dtype(dtype)
    if isinstance(obj, Array) and obj._is_scalar and copy is not False:
        obj, copy = obj[...], None  # That is a copy, and no scalar.
    x = obj if isinstance(obj, Array) else _from_foreign(obj, dtype, device, copy)
    if x is not None and x is not obj and x.device == "cpu" and copy is not False:
        device = _core.as_device(device)
    if x is None:
        if copy is False:
            raise ValueError(f"an array cannot be made from {type(obj).__name__} without a copy")
        if isinstance(obj, int | float | complex):
            return _core.full((), obj, dtype, device)
        x = _core.from_nested(obj, dtype)
        if x is None:
            return _from_arrays(obj, dtype, device)
        if device is None and _core.as_device(None) != "cpu" and type(obj) in (list, tuple):
            device = _device_within(obj)  # Scalars on the CPU have been read as plain numbers.
        return astype(x, x.dtype, copy=False, device=_core.as_device(device))
    wanted = dtype or x.dtype
    if copy is False and (wanted is not x.dtype or _core.as_device(device or x.device) != x.device):
        raise ValueError("another dtype or device cannot be had without a copy")
    # NumPy's scalars are buffers too, but cannot be written.
    is_scalar = x.ndim == 0 and copy is None and not hasattr(obj, "__setitem__")
    return astype(x, wanted, copy=bool(copy) or is_scalar, device=device)


def asarray(
    obj: ArrayLike,
    /,
    dtype: DTypeLike = None,
    order: str | None = None,
    *,
    device: str | None = None,
    copy: bool | None = None,
    like: ArrayLike = None,
) -> Array:
    """An array from another, a buffer, a scalar, or nested sequences.

    It shares the memory of `obj` where it can, unless `copy` is true; if it is false, it has to.
    Operations on host memory that the program can still reach through `obj` are not fused.
    An array of NumPy's that is unaligned or in another byte order stays NumPy's, and so shares too.
    """
    if device is like is None and copy is None:
        if type(obj) is Array and dtype is order is None and not obj._is_scalar:
            return obj
        view = None if type(obj) in _PLAIN else _foreign.unsharable_view(obj, dtype, order)
        if view is not None:
            return view  # type: ignore[no-any-return]
    return own_array(obj, dtype, order, device=device, copy=copy, like=like)


def on_device(scalar: Array, device: str) -> Array:
    return scalar if scalar.device == device else _core.copy_to(scalar, device)


def as_array(obj: ArrayLike, beside: Array | None = None) -> Array:
    """An argument as an array. All but our arrays go to the device of `beside`, as scalars do."""
    if isinstance(obj, Array):
        return obj if beside is None or not obj._is_scalar else on_device(obj, beside.device)
    return as_values(obj, None, None if beside is None else beside.device)


def first_array(*objects: object) -> Array | None:
    """The first of these arguments that is our array, or else our scalar.

    The others belong on its device.
    """
    scalar = None
    for each in objects:
        if type(each) is Array:
            if not each._is_scalar:
                return each
            scalar = each if scalar is None else scalar
    return scalar


def as_arrays(*objects: ArrayLike) -> list[Array]:
    """The arguments of one call, all on the device of those that are our arrays."""
    first = first_array(*objects)
    arrays = [as_array(each, first) for each in objects]
    if len({each.device for each in arrays}) > 1:
        if first is not None:
            same_device(*arrays)
        device = _device_within(objects)  # A list has held ours.
        arrays = [astype(each, each.dtype, copy=False, device=device) for each in arrays]
    return arrays


def into(out: Any, result: Array) -> Array:
    """What a function returns for NumPy's argument `out`, which may be None or NumPy's array."""
    if out is None:
        return result
    target = out if isinstance(out, Array) else own_array(out, copy=False, device="cpu")
    if target.shape != result.shape:
        raise ValueError(f"out has the shape {target.shape}, but the result has {result.shape}")
    if "buifc".index(result.dtype.kind) > "buifc".index(target.dtype.kind):
        raise TypeError(f"the result is {result.dtype}, which cannot be written to {target.dtype}")
    target[...] = result.to_device(target.device)
    return out  # type: ignore[no-any-return]


def _sequence_operand(items: Sequence[Any], beside: Array | None) -> Array:
    return as_array(items, beside)


def _cast(dtype: DType, value: Any = 0, /) -> Array:
    """As NumPy's types do, it makes a scalar of a number, and an array of anything else."""
    if isinstance(value, str):
        value = {"b": bool, "f": float, "c": complex}.get(dtype.kind, int)(value)
    if not isinstance(value, Array):
        return _core.as_scalar(own_array(value, dtype=dtype, copy=True))
    return _core.as_scalar(astype(value, dtype, copy=value.ndim == 0))


def _is_scalar_of(dtype: DType, value: object, /) -> bool:
    """For `isinstance(value, float64)`. NumPy's scalars count too."""
    is_scalar = value._is_scalar if isinstance(value, Array) else _foreign.is_numpy_scalar(value)
    return is_scalar and dtype == getattr(value, "dtype", None)


for _owner, _name, _value in [
    (Array, "_sequence_operand", staticmethod(_sequence_operand)),
    (DType, "__call__", _cast),
    (DType, "__instancecheck__", _is_scalar_of),
]:
    setattr(_owner, _name, _value)
