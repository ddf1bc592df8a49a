"""Data types: their limits, their kinds and their promotion."""

from __future__ import annotations

from functools import reduce
from typing import NamedTuple, TypeGuard

from quiesce import _core
from quiesce._core import Array, DType
from quiesce.array._arguments import Scalar, checked

_KINDS = {
    "bool": "b",
    "signed integer": "i",
    "unsigned integer": "u",
    "integral": "iu",
    "real floating": "f",
    "complex floating": "c",
    "numeric": "iufc",
}


class FloatInfo(NamedTuple):
    """What `finfo` returns."""

    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType


class IntegerInfo(NamedTuple):
    """What `iinfo` returns."""

    bits: int
    max: int
    min: int
    dtype: DType


def _dtype_of(value: object) -> DType:
    if isinstance(value, Array):
        return value.dtype
    names_type = isinstance(value, DType | type)
    return _core.as_dtype(value if names_type else getattr(value, "dtype", value))


def is_python_scalar(value: object) -> TypeGuard[Scalar]:
    """Such a one takes its type from the array that it meets. NumPy's float64 keeps its own."""
    return isinstance(value, int | float | complex) and not hasattr(value, "dtype")


def astype(x: Array, dtype: DType, /, *, copy: bool = True, device: str | None = None) -> Array:
    """`x` converted to `dtype`. Without `copy`, it is `x` itself if nothing has to change."""
    dtype = _core.as_dtype(dtype)
    moves = device is not None and _core.as_device(device) != checked(x).device
    if checked(x).dtype is not dtype or (copy and not moves):
        x = _core.convert(x, dtype)
    return _core.copy_to(x, device) if moves else x


def can_cast(from_: DType | Array, to: DType, /) -> bool:
    """Whether `from_` promotes to `to`."""
    return _core.promote(_dtype_of(from_), to) is _core.as_dtype(to)


def finfo(type: DType | Array, /) -> FloatInfo:
    """The limits of a floating type, or of a complex type's parts."""
    dtype = _dtype_of(type)
    if dtype.kind not in "fc":
        raise ValueError(f"{dtype} is not a floating type")
    single = dtype in (_core.float32, _core.complex64)
    real, digits, exponent = (_core.float32, 23, 127) if single else (_core.float64, 52, 1023)
    eps = 2.0**-digits
    largest = (2 - eps) * 2.0**exponent
    return FloatInfo(8 * real.itemsize, eps, largest, -largest, 2.0 ** (1 - exponent), real)


def iinfo(type: DType | Array, /) -> IntegerInfo:
    """The limits of an integer type."""
    dtype = _dtype_of(type)
    if dtype.kind not in "iu":
        raise ValueError(f"{dtype} is not an integer type")
    bits = 8 * dtype.itemsize
    least = -(1 << (bits - 1)) if dtype.kind == "i" else 0
    return IntegerInfo(bits, least + (1 << bits) - 1, least, dtype)


def isdtype(dtype: DType, kind: DType | str | tuple[DType | str, ...]) -> bool:
    """Whether `dtype` is of a kind such as "integral", or of any in a tuple of them."""
    if isinstance(kind, tuple):
        return any([isdtype(dtype, each) for each in kind])
    if not isinstance(kind, str):
        return _core.as_dtype(dtype) is _core.as_dtype(kind)
    if kind not in _KINDS:
        raise ValueError(f"{kind!r} is not one of the kinds {', '.join(map(repr, _KINDS))}")
    return _core.as_dtype(dtype).kind in _KINDS[kind]


def result_type(*arrays_and_dtypes: Array | DType | Scalar) -> DType:
    """The type that an operation on all of these gives."""
    scalars = [each for each in arrays_and_dtypes if is_python_scalar(each)]
    types = [_dtype_of(each) for each in arrays_and_dtypes if not is_python_scalar(each)]
    if len(types) > 2:
        # Floating types go first: float32 holds int16 and uint16, but not int32, their promotion.
        types.sort(key=lambda each: each.kind not in "fc")
    if not types:
        raise ValueError("result_type needs at least one array or dtype")
    return reduce(_core.promote, scalars, reduce(_core.promote, types))
