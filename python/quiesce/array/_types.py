"""NumPy's names for types, its classes `ndarray` and `dtype`, and the attributes of a dtype."""

from __future__ import annotations

import sys
from contextlib import suppress
from importlib import import_module
from types import GenericAlias
from typing import TYPE_CHECKING, Any, Union

from quiesce import _core
from quiesce._core import Array, DType
from quiesce.array._arguments import Axes, Shape, distinct_axes
from quiesce.array._conversion import ArrayLike, DTypeLike, as_array, own_array
from quiesce.array._fallback import by_name

# fmt: off
__all__ = [
    "bool_", "byte", "cdouble", "csingle", "double", "dtype", "half", "int_", "intc", "intp",
    "isscalar", "iterable", "long", "longlong", "ndarray", "ndim", "shape", "short", "single",
    "size", "ubyte", "uint", "uintc", "uintp", "ulong", "ulonglong", "ushort",
]
# fmt: on

bool_ = _core.bool
byte, short, intc = _core.int8, _core.int16, _core.int32
int_ = intp = long = longlong = _core.int64
ubyte, ushort, uintc = _core.uint8, _core.uint16, _core.uint32
uint = uintp = ulong = ulonglong = _core.uint64
half, single, double = _core.float16, _core.float32, _core.float64
csingle, cdouble = _core.complex64, _core.complex128


def _is_numpys(value: object, name: str) -> bool:
    """Nothing is an instance of one of NumPy's classes until that has been imported."""
    return isinstance(value, getattr(sys.modules.get("numpy"), name, ()))


class _Arrays(type):
    def __instancecheck__(cls, value: object) -> bool:
        return not value._is_scalar if isinstance(value, Array) else _is_numpys(value, "ndarray")

    def __subclasscheck__(cls, other: type) -> bool:
        theirs = getattr(sys.modules.get("numpy"), "ndarray", Array)
        return other is cls or issubclass(other, (Array, theirs))

    def __eq__(cls, other: object) -> bool:
        """For `type(x) == ndarray`."""
        return other is cls or other in (Array, getattr(sys.modules.get("numpy"), "ndarray", Array))

    def __hash__(cls) -> int:
        return hash(Array)

    def __getattr__(cls, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(f"type object 'ndarray' has no attribute {name!r}")
        return getattr(Array, name)


class _DTypes(type):
    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, DType) or _is_numpys(value, "dtype")


if TYPE_CHECKING:
    ndarray = Array
else:

    class ndarray(metaclass=_Arrays):
        """Every array is an instance, NumPy's too, and no scalar is. A call is like `empty`."""

        __module__ = "quiesce.array"
        __class_getitem__ = classmethod(GenericAlias)

        def __new__(cls, shape, dtype=None, buffer=None, offset=0, strides=None, order=None):
            return _new_array(shape, dtype, buffer, offset, strides, order)

        def __init_subclass__(cls):
            raise TypeError("our arrays cannot be subclassed; derive from numpy.ndarray instead")


def _new_array(shape: Shape, dtype: DTypeLike, buffer: Any, *layout: Any) -> Array:
    if buffer is None and layout[:2] == (0, None):
        return _core.empty(shape, dtype, layout[2] or "C")
    if isinstance(buffer, Array):
        buffer = buffer.__array__(copy=False)
    theirs = import_module("numpy").ndarray(shape, dtype, buffer, *layout)
    return own_array(theirs, device="cpu", copy=False)


class dtype(metaclass=_DTypes):
    """A call gives our type of that description, or NumPy's if we lack it."""

    __module__ = "quiesce.array"
    __class_getitem__ = classmethod(GenericAlias)  # type: ignore[var-annotated]

    def __new__(cls, dtype: DTypeLike, *more: Any, **options: Any) -> Any:
        if not options.get("metadata"):
            with suppress(TypeError):
                return _core.as_dtype(float if dtype is None else dtype)
        return import_module("numpy").dtype(dtype, *more, **options)


def isscalar(element: object) -> bool:
    """Whether it is a number or a string. An array is not, even one without dimensions."""
    if isinstance(element, Array):
        return element._is_scalar
    if type(element) in (bool, int, float, complex, str, bytes):
        return True
    return type(element) not in (list, tuple) and bool(by_name("isscalar", element))


def iterable(y: Any) -> bool:
    """Whether a loop can go over it."""
    try:
        iter(y)
    except TypeError:
        return False
    return True


def shape(a: ArrayLike) -> tuple[int, ...]:
    """The extent of each dimension."""
    if hasattr(a, "shape"):
        return a.shape  # type: ignore[no-any-return]
    try:
        return () if isscalar(a) else as_array(a).shape
    except (TypeError, OverflowError):
        return by_name("shape", a)  # type: ignore[no-any-return]


def ndim(a: ArrayLike) -> int:
    """The number of dimensions."""
    return len(shape(a))


def size(a: ArrayLike, axis: Axes | None = None) -> int:
    """The number of elements, in all or along `axis`."""
    extents, count = shape(a), 1
    for d in distinct_axes(axis, len(extents)):
        count *= extents[d]
    return count


def _in_numpy(dtype: DType) -> Any:
    """The same type as NumPy's, which looks for it when it is given one of ours."""
    return import_module("numpy").dtype(dtype.name)


def _numpys_attribute(name: str) -> property:
    return property(lambda dtype: getattr(_in_numpy(dtype), name))


_NUMPYS = """alignment byteorder char descr fields hasobject isalignedstruct isbuiltin isnative
    metadata names newbyteorder num str subdtype"""
_ATTRIBUTES: dict[str, object] = {
    **{name: _numpys_attribute(name) for name in _NUMPYS.split()},
    "base": property(lambda dtype: dtype),
    # NumPy asks for the first name since version 2.4.
    "__numpy_dtype__": property(_in_numpy),
    "dtype": property(_in_numpy),
    # One object stands for NumPy's dtype and for its class of scalars, in annotations too.
    "type": property(lambda dtype: dtype),
    "__or__": lambda dtype, other, /: Union[dtype, other],  # noqa: UP007
    "__ror__": lambda dtype, other, /: Union[other, dtype],  # noqa: UP007
    "__subclasscheck__": lambda dtype, other, /: other is dtype
    or issubclass(other, _in_numpy(dtype).type),
}
for _name, _value in _ATTRIBUTES.items():
    setattr(DType, _name, _value)
