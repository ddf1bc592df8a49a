"""The methods and attributes that NumPy's arrays and scalars have beyond the array API's."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from operator import index
from typing import Any

from quiesce import _core
from quiesce._core import Array
from quiesce.array import _dtypes, _elementwise, _statistics, _values, _views
from quiesce.array._arguments import integers
from quiesce.array._conversion import ArrayLike, DTypeLike, as_array
from quiesce.array._exchange import to_numpy
from quiesce.array._fallback import by_name
from quiesce.array._flat import Flags, Flat, place_of
from quiesce.array._layouts import copy_in_order, is_row_major, order_letter
from quiesce.array._types import ndarray

_package = sys.modules["quiesce.array"]
_STRUCT_CODES: dict[str, Any] = {"int32": "i", "int64": "q", "float32": "f", "float64": "d"}


def _forwarding(name: str) -> Callable[..., Any]:
    """The function of that name, which is loaded only when it is called."""

    def method(x: Array, /, *arguments: Any, **options: Any) -> Any:
        return getattr(_package, name)(x, *arguments, **options)

    method.__name__, method.__doc__ = name, f"The function `{name}` of this array."
    return method


def _by_numpy(name: str) -> Callable[..., Any]:
    def method(x: Array, /, *arguments: Any, **options: Any) -> Any:
        return by_name(f"ndarray.{name}", x[...], *arguments, **options)

    method.__name__, method.__doc__ = name, f"NumPy's method `{name}`, which NumPy computes."
    return method


def _unpacked(numbers: tuple[Any, ...]) -> Any:
    """Several numbers may come one by one, or in one sequence."""
    return numbers[0] if len(numbers) == 1 else numbers


def copy(x: Array, /, order: str | None = "C") -> Array:
    """A copy, by default in row-major order."""
    if x.ndim == 0:
        return _core.convert(x, x.dtype)
    return _core.row_major_copy(x) if order is None or order == "C" else copy_in_order(x, order)


def astype(
    x: Array,
    /,
    dtype: DTypeLike,
    order: str = "K",
    casting: str = "unsafe",
    subok: bool = True,
    copy: bool = True,
) -> Any:
    """The elements in another type. For one that we lack, such as `str`, the array is NumPy's."""
    try:
        dtype = _core.as_dtype(float if dtype is None else dtype)
    except TypeError:
        converted = to_numpy(x).astype(dtype, order, casting)
        return converted[()] if x._is_scalar else converted
    if casting != "unsafe" and not _dtypes.can_cast(x, dtype, casting):
        raise TypeError(f"cannot cast from {x.dtype} to {dtype} with casting={casting!r}")
    result = _core.convert(x, dtype) if copy or dtype is not x.dtype else x
    letter = order if order == "K" else order_letter(order, x)
    if letter == "K" or is_row_major(result if letter == "C" else result.T):
        return result
    return copy_in_order(result, letter)


def reshape(x: Array, /, *shape: Any, **options: Any) -> Array:
    """The function `reshape`. The extents may come one by one."""
    if not shape:
        raise TypeError("reshape needs a shape")
    extents = shape[0] if len(shape) == 1 else shape
    if not options and type(extents) is int and extents == -1:
        return _views.flattened(x[...] if x.ndim == 1 else x)
    return _views.reshape(x, extents, **options)


def transpose(x: Array, /, *axes: Any) -> Array:
    """A view with the dimensions in the order `axes`, or reversed."""
    if not axes or axes[0] is None:
        return x.T
    return _views.permute_dims(x, _unpacked(axes))


def flatten(x: Array, /, order: str = "C") -> Array:
    """A copy with one dimension."""
    if order == "C":
        return _views.flattened(_core.row_major_copy(x))
    line = _views.ravel(x, order)
    return _core.convert(line, x.dtype) if _core.shares_storage(line, x) else line


def view(x: Array, /, dtype: DTypeLike = None, type: Any = None) -> Array:
    """The same memory as elements of another type, which may change the last extent."""
    if type not in (None, ndarray, Array):
        raise TypeError(f"an array of quiesce.array cannot be viewed as a {type.__name__}")
    dtype = (
        x.dtype if dtype is None or dtype is ndarray or dtype is Array else _core.as_dtype(dtype)
    )
    shape, strides, before, after = [*x.shape], [*x._strides], x.dtype.itemsize, dtype.itemsize
    if before != after:
        if not shape or (shape[-1] != 1 and strides[-1] != before and x.size > 0):
            raise ValueError("a type of another size needs a last axis that is contiguous")
        if shape[-1] * before % after:
            raise ValueError(
                f"the last axis has {shape[-1] * before} bytes, which {dtype} does not divide"
            )
        shape[-1], strides[-1] = shape[-1] * before // after, after
    seen = _core.strided(x[...], shape, strides, 0, dtype, x._is_writable)
    return _core.as_scalar(seen) if x._is_scalar else seen


def item(x: Array, /, *place: Any) -> Any:
    """One element as a Python number: the only one, or the one at an index or a flat position."""
    if not place:
        if x.size != 1:
            raise ValueError(f"item needs an index for an array of {x.size} elements")
        return x._first()
    indices = integers(_unpacked(place))
    if len(indices) not in (1, x.ndim):
        raise ValueError(f"item got {len(indices)} indices for an array of dimension {x.ndim}")
    return x[place_of(x, indices[0]) if len(indices) == 1 else indices]._first()


def tolist(x: Array, /) -> Any:
    """Nested lists of Python's numbers."""
    if x.ndim == 0:
        return x._first()
    if (code := _STRUCT_CODES.get(x.dtype.name)) and (elements := _core.idle_bytes(x)):
        return memoryview(elements).cast(code, x.shape).tolist()
    return to_numpy(x).tolist()


def tobytes(x: Array, /, order: str = "C") -> bytes:
    """The bytes of the elements."""
    return to_numpy(x).tobytes(order)  # type: ignore[no-any-return]


def fill(x: Array, /, value: ArrayLike) -> None:
    """Sets every element to one number."""
    if not _dtypes.is_python_scalar(value) and as_array(value, x).ndim > 0:
        raise ValueError("fill takes one number, not a sequence")
    x[...] = value


def sort(x: Array, /, axis: int = -1, *arguments: Any, **options: Any) -> None:
    """Sorts in place."""
    x[...] = _package.sort(x, index(axis), *arguments, **options)


def partition(x: Array, /, kth: ArrayLike, axis: int = -1, *arguments: Any, **options: Any) -> None:
    """The function `partition`, in place."""
    x[...] = _package.partition(x, kth, index(axis), *arguments, **options)


def compress(x: Array, /, condition: ArrayLike, axis: int | None = None, out: Any = None) -> Any:
    """The slices along `axis` where `condition` is true."""
    return _package.compress(condition, x, axis, out)


def conjugate(x: Array, /, out: Any = None) -> Array:
    """The complex conjugate. As in NumPy, an array of real numbers gives itself."""
    return x if x.dtype.kind != "c" and out is None else _elementwise.conj(x, out)


def setflags(x: Array, /, write: bool | None = None) -> None:
    """Makes the array read-only, or writable again. Its earlier views stay as they are."""
    if write is not None:
        Flags(x).writeable = write


def _set_part(name: Any, x: Array, value: ArrayLike) -> None:
    if x._is_scalar:
        raise AttributeError(f"a scalar's {name} cannot be set")
    if name == "imag" and x.dtype.kind != "c":
        raise TypeError(f"an array of {x.dtype} has no imaginary part to set")
    _core.complex_part(name, x)[...] = value


def _part(name: Any) -> property:
    return property(
        lambda x: _core.complex_part(name, x), lambda x, value: _set_part(name, x, value)
    )


def _lacking(name: str, advice: str) -> property:
    def attribute(x: Array) -> None:
        if name != "base" or not x._is_scalar:
            raise AttributeError(f"an array of quiesce.array has no attribute {name!r}; {advice}")

    return property(attribute)


def _buffer(x: Array) -> memoryview:
    """For a scalar or an array on a GPU, that of a copy, which cannot be written."""
    if x.device == "cpu" and not x._is_scalar:
        return memoryview(x)  # type: ignore[arg-type]
    return memoryview(x.__array__(copy=True)).toreadonly()


def _number(x: Array, what: str) -> Any:
    if x.ndim > 0:
        raise TypeError(f"{what} takes a scalar, not an array of shape {x.shape}")
    return x._first()


def _round(x: Array, ndigits: int | None = None, /) -> Any:
    if x.ndim > 0 or x.dtype.kind == "c":
        raise TypeError("round takes a real scalar; quiesce.array.round takes any array")
    return round(x._first()) if ndigits is None else _values.round(x, ndigits)


def _of_scalars(name: str, kinds: str, get: Callable[[Any], Any]) -> property:
    """An attribute that other arrays lack, so that `hasattr` tells them apart."""

    def attribute(x: Array) -> Any:
        if not x._is_scalar or x.dtype.kind not in kinds:
            raise AttributeError(f"this array has no attribute {name!r}, which some scalars have")
        return get(x)

    return property(attribute)


_FORWARDED = """argmax argmin argpartition argsort choose diagonal dot nonzero put repeat
    searchsorted squeeze swapaxes take trace"""
_REDUCTIONS = "all any cumprod cumsum max mean min prod std sum var"
_METHODS: list[Callable[..., Any]] = [
    astype,
    compress,
    conjugate,
    copy,
    fill,
    flatten,
    item,
    partition,
    reshape,
    setflags,
    sort,
    tobytes,
    tolist,
    transpose,
    view,
]

ATTRIBUTES: dict[str, object] = {
    **{each.__name__: each for each in _METHODS},
    **{name: _forwarding(name) for name in _FORWARDED.split()},
    **{name: _by_numpy(name) for name in ["byteswap", "dump", "dumps", "tofile"]},
    **{name: getattr(_statistics, name).__wrapped__ for name in _REDUCTIONS.split()},
    **{name: getattr(_values, name).__wrapped__ for name in ["clip", "round"]},
    "conj": conjugate,
    "ravel": _views.ravel,
    "base": _lacking("base", "use shares_memory"),
    "ctypes": _lacking("ctypes", "use that of numpy.asarray(x), and keep that array meanwhile"),
    "data": property(_buffer),
    "resize": _lacking("resize", "the function resize makes a new array"),
    "flags": property(Flags),
    "flat": property(Flat, lambda x, value: Flat(x).__setitem__(..., value)),
    "imag": _part("imag"),
    "itemsize": property(lambda x: x.dtype.itemsize),
    "nbytes": property(lambda x: x.size * x.dtype.itemsize),
    "real": _part("real"),
    "strides": property(lambda x: x._strides),
    "as_integer_ratio": _of_scalars("as_integer_ratio", "f", lambda x: x._first().as_integer_ratio),
    "hex": _of_scalars("hex", "f", lambda x: x._first().hex),
    "bit_count": _of_scalars("bit_count", "iu", lambda x: x._first().bit_count),
    "denominator": _of_scalars("denominator", "iu", lambda x: 1),
    "numerator": _of_scalars("numerator", "iu", lambda x: x._first()),
    "is_integer": _of_scalars("is_integer", "iuf", lambda x: float(x._first()).is_integer),
    "__ceil__": lambda x, /: math.ceil(_number(x, "math.ceil")),
    "__contains__": lambda x, value, /: bool(_statistics.any(x == value)),
    "__divmod__": lambda x, other, /: _elementwise.divmod(x, other),
    "__floor__": lambda x, /: math.floor(_number(x, "math.floor")),
    "__rdivmod__": lambda x, other, /: _elementwise.divmod(other, x),
    "__round__": _round,
    "__trunc__": lambda x, /: math.trunc(_number(x, "math.trunc")),
}
