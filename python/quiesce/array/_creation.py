"""The functions that make arrays."""

from __future__ import annotations

import math
from collections.abc import Sequence
from operator import index
from typing import Any, Literal

from quiesce import _core
from quiesce._core import Array, DType
from quiesce.array._arguments import Operand, Shape, checked
from quiesce.array._dtypes import astype, result_type
from quiesce.array._exchange import from_dlpack
from quiesce.array._views import broadcast_arrays, reshape


def _from_buffer(obj: Any, copy: bool | None) -> Array | None:
    try:
        return _core.from_buffer(obj)
    except BufferError as obstacle:
        if copy is False:
            raise ValueError(f"a copy cannot be avoided: {obstacle}") from None
    import numpy

    odd = numpy.asarray(obj)
    return _core.from_buffer(odd.astype(odd.dtype.newbyteorder("="), order="C"))


def _from_arrays(items: Sequence[Any], dtype: DType | None, device: str | None) -> Array:
    """For a sequence that has arrays among its items."""
    device = device or next((each.device for each in items if isinstance(each, Array)), None)
    parts = [asarray(each, dtype=dtype, device=device) for each in items]
    if len({each.shape for each in parts}) > 1:
        raise ValueError("the nested sequences have an inhomogeneous shape")
    joined = _core.allocate((len(parts), *parts[0].shape), result_type(*parts), parts[0].device)
    for i, each in enumerate(parts):
        joined[i] = each
    return joined


def asarray(
    obj: Any, /, *, dtype: DType | None = None, device: str | None = None, copy: bool | None = None
) -> Array:
    """An array from another, a buffer, a scalar, or nested sequences.

    It shares the memory of `obj` where it can, unless `copy` is true; if it is false, it has to.
    Operations on shared host memory are neither deferred nor fused, so copy what is used often.
    """
    x = obj if isinstance(obj, Array) else _from_buffer(obj, copy)
    if x is None and hasattr(obj, "__dlpack__"):
        x = from_dlpack(obj)
    if x is None and hasattr(obj, "__array__"):
        x = _from_buffer(obj.__array__(), copy)
    if x is None:
        if copy is False:
            raise ValueError(f"an array cannot be made from {type(obj).__name__} without a copy")
        if isinstance(obj, int | float | complex):
            return _core.full((), obj, dtype, device)
        x = _core.from_nested(obj, dtype)
        return (
            _from_arrays(obj, dtype, device)
            if x is None
            else astype(x, x.dtype, copy=False, device=device)
        )
    wanted = x.dtype if dtype is None else _core.as_dtype(dtype)
    if copy is False and (wanted is not x.dtype or _core.as_device(device or x.device) != x.device):
        raise ValueError("another dtype or device cannot be had without a copy")
    # NumPy's scalars are buffers too, but cannot be written.
    is_scalar = x.ndim == 0 and copy is None and not hasattr(obj, "__setitem__")
    return astype(x, wanted, copy=bool(copy) or is_scalar, device=device)


def full(
    shape: Shape, fill_value: Operand, *, dtype: DType | None = None, device: str | None = None
) -> Array:
    """An array whose every element is `fill_value`, by default of that value's type."""
    if isinstance(fill_value, int | float | complex):
        return _core.full(shape, fill_value, dtype, device)
    value = asarray(fill_value, dtype=dtype, device=device)
    return _core.row_major_copy(_core.broadcast_to(value, shape))


def full_like(
    x: Array, /, fill_value: Operand, *, dtype: DType | None = None, device: str | None = None
) -> Array:
    """As `full`, with the shape of `x`, and by default its type and device."""
    return full(checked(x).shape, fill_value, dtype=dtype or x.dtype, device=device or x.device)


def zeros_like(x: Array, /, *, dtype: DType | None = None, device: str | None = None) -> Array:
    """As `zeros`, with the shape of `x`, and by default its type and device."""
    return full_like(x, 0, dtype=dtype, device=device)


def ones_like(x: Array, /, *, dtype: DType | None = None, device: str | None = None) -> Array:
    """As `ones`, with the shape of `x`, and by default its type and device."""
    return full_like(x, 1, dtype=dtype, device=device)


def empty_like(x: Array, /, *, dtype: DType | None = None, device: str | None = None) -> Array:
    """As `empty`, with the shape of `x`, and by default its type and device."""
    return full_like(x, 0, dtype=dtype, device=device)


def _as_int64(value: int) -> int:
    return (value + 2**63) % 2**64 - 2**63


def _whole_range(values: range, count: int, dtype: DType, device: str | None) -> Array:
    for end in (values[0], values[-1]) if count else ():
        _core.full((), end, dtype, None)  # It refuses a value that the type cannot hold.
    steps = _core.positions(count, 1, device) * _as_int64(values.step)
    return astype(steps + _as_int64(values.start), dtype, copy=False)


def arange(
    start: int | float,
    /,
    stop: int | float | None = None,
    step: int | float = 1,
    *,
    dtype: DType | None = None,
    device: str | None = None,
) -> Array:
    """The values from `start` up to but not including `stop`, or from 0 to the only argument."""
    if stop is None:
        start, stop = 0, start
    if step == 0:
        raise ZeroDivisionError("the step of arange is zero")
    try:
        values = range(start, stop, step)  # type: ignore[arg-type]
    except TypeError:
        length = (float(stop) - float(start)) / float(step)
        if not length < math.inf:
            raise ValueError(f"arange({start}, {stop}, {step}) has no finite length") from None
        count = max(math.ceil(max(length, 0)), (start < stop) if step > 0 else (start > stop))
    else:
        count = max(-((values.start - values.stop) // values.step), 0)
        dtype = _core.as_dtype(dtype or _core.int64)
        if dtype.kind in "iu":
            return _whole_range(values, count, dtype, device)
    steps = _core.positions(count, 1, device) * float(step if count > 1 else 1)
    return astype(steps + float(start), dtype or _core.float64, copy=False)


def _as_number(value: Any) -> complex:
    kind = getattr(getattr(value, "dtype", None), "kind", "")
    return complex(value) if isinstance(value, complex) or kind == "c" else float(value + 0)


def linspace(
    start: Operand,
    stop: Operand,
    /,
    num: int,
    *,
    dtype: DType | None = None,
    device: str | None = None,
    endpoint: bool = True,
) -> Array:
    """`num` evenly spaced values from `start` to `stop`, which `endpoint` includes."""
    first, last = _as_number(start), _as_number(stop)
    gaps = max(index(num) - bool(endpoint), 1)
    i = _core.positions(num, 1, device)
    if max(abs((last - first).real), abs((last - first).imag)) < math.inf:
        values = i * ((last - first) / gaps) + first
    else:
        values = (1 - i / gaps) * first + (i / gaps) * last
    if endpoint and num > 1:
        values = _core.ternary("where", i == gaps, last, values)
    if dtype is not None and _core.as_dtype(dtype).kind in "iu":
        values = _core.unary("floor", values)
    return astype(values, dtype or values.dtype, copy=False)


def _from_diagonal(shape: Sequence[int], k: int, device: str | None) -> Array:
    """How far each element of a matrix lies above diagonal `k`."""
    reach = sum(shape) + 1
    return _core.positions(shape, (-1, 1), device) - min(max(index(k), -reach), reach)


def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    *,
    k: int = 0,
    dtype: DType | None = None,
    device: str | None = None,
) -> Array:
    """A matrix with ones on diagonal `k`, which counts upwards, and zeros elsewhere."""
    shape = (n_rows, n_rows if n_cols is None else n_cols)
    return astype(_from_diagonal(shape, k, device) == 0, dtype or _core.float64)


def _triangle(x: Array, k: int, relation: str) -> Array:
    if checked(x).ndim < 2:
        raise ValueError(f"a matrix has at least 2 dimensions, but the shape is {x.shape}")
    inside = _core.binary(relation, _from_diagonal(x.shape[-2:], k, x.device), 0)
    return _core.ternary("where", inside, x, False)


def tril(x: Array, /, *, k: int = 0) -> Array:
    """`x` with zeros above diagonal `k` of each matrix."""
    return _triangle(x, k, "less_equal")


def triu(x: Array, /, *, k: int = 0) -> Array:
    """`x` with zeros below diagonal `k` of each matrix."""
    return _triangle(x, k, "greater_equal")


def meshgrid(*arrays: Array, indexing: Literal["xy", "ij"] = "xy") -> tuple[Array, ...]:
    """The coordinates of a grid, from those along each axis. "xy" swaps the first two axes."""
    if indexing not in ("xy", "ij"):
        raise ValueError(f"indexing must be 'xy' or 'ij', not {indexing!r}")
    places = list(range(len(arrays)))
    if indexing == "xy":
        places[:2] = places[1::-1]
    axes = [
        reshape(each, [checked(each).size if d == place else 1 for d in range(len(arrays))])
        for each, place in zip(arrays, places, strict=True)
    ]
    return tuple(map(_core.row_major_copy, broadcast_arrays(*axes)))
