"""NumPy computes a call that we refuse because it is about text, dates, records or objects."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, MappingView, Set
from functools import update_wrapper
from importlib import import_module
from typing import Any

from quiesce import _core
from quiesce._core import Array, DType
from quiesce.array._fallback import by_numpy, computes_itself
from quiesce.array._foreign import offers_host_memory

# NumPy leaves these to a table, a matrix or a masked array, which keeps its labels or its mask.
_KEEPING_THE_CLASS = """argmax argmin argpartition argsort average diagonal expand_dims flip
    moveaxis nonzero permute_dims ravel repeat reshape roll searchsorted sort squeeze swapaxes take
    trace transpose"""
# These would call back or consume an argument twice, take no elements, or are too short to wrap.
_LEFT_ALONE = """apply_along_axis dot finfo from_dlpack fromfunction fromiter iinfo isdtype
    mask_indices matmul piecewise"""
# The options that are a word or None in a call on numbers.
_WORDS = ("casting", "device", "indexing", "kind", "method", "mode", "order", "side")


def _is_our_type(name: object) -> bool:
    try:
        _core.as_dtype(name)
    except TypeError:
        return False
    return True


def is_lacked(value: Any) -> bool:
    """Whether an argument is, holds or names something that our arrays cannot hold."""
    if isinstance(value, list | tuple):
        return any(each is None or isinstance(each, str) or is_lacked(each) for each in value)
    if value is None or type(value) in (Array, DType, bool, int, float, complex, slice):
        return False
    # NumPy would take these for one object each, which nobody means.
    if isinstance(value, Iterator | Set | Mapping | MappingView):
        return False
    numpy = import_module("numpy")
    if isinstance(value, str) and len(value) == 1:  # Many letters name a type, but few mean one.
        return True
    if isinstance(value, str | type | numpy.dtype):
        return not _is_our_type(value)
    if callable(value):
        return True
    if offers_host_memory(value) and not hasattr(value, "__cuda_array_interface__"):
        return not _is_our_type(numpy.asarray(value).dtype.name)
    return not hasattr(value, "__dlpack__")


def instead(
    refusal: TypeError, name: str, arguments: tuple[Any, ...], options: dict[str, Any]
) -> Any:
    """NumPy's answer, if the arguments are why we refused. Otherwise it raises `refusal`."""
    given = [*arguments, *(each for key, each in options.items() if key not in _WORDS)]
    has_none = name in ("full", "full_like", "where") and any(each is None for each in given)
    if options.get("device") is not None or not (has_none or any(map(is_lacked, given))):
        raise refusal
    return _by_numpy(name, arguments, options)


def _by_numpy(name: str, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    theirs = getattr(import_module("numpy"), name)
    # Without its dispatch, it cannot come back to us.
    return by_numpy(name, getattr(theirs, "_implementation", theirs), *arguments, **options)


def _has_its_own_methods(x: Any) -> bool:
    """A tensor of CuPy's or PyTorch's is only its elements."""
    is_on_host = hasattr(type(x), "__array_interface__") or not hasattr(x, "__dlpack__")
    return is_on_host and computes_itself(x)


def published(name: str, function: Any) -> Any:
    """What programs get for the object of that name. A function gives such calls to NumPy."""
    is_function = callable(function) and not isinstance(function, type | DType)
    if not is_function or name in _LEFT_ALONE.split() or name.startswith("_"):
        return function
    general = _general(name, function, keeps_class=name in _KEEPING_THE_CLASS.split())
    general.__module__, general.__name__, general.__qualname__ = "quiesce.array", name, name
    return general


def _general(name: str, function: Callable[..., Any], *, keeps_class: bool) -> Any:
    def refused(refusal: TypeError, /, *arguments: Any, **options: Any) -> Any:
        return instead(refusal, name, arguments, options)

    def of_other(*arguments: Any, **options: Any) -> Any:
        if arguments[0] is not None and _has_its_own_methods(arguments[0]):
            return _by_numpy(name, arguments, options)
        return plain(*arguments, **options)

    plain = _core.guarded(name, function, refused, None)
    general = _core.guarded(name, function, refused, of_other) if keeps_class else plain
    return update_wrapper(general, function, assigned=("__doc__",), updated=())
