"""NumPy computes what we lack.

It works in place on the arrays that are on the CPU. Of the others it gets copies, and what it
changes in those is written back.
"""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable
from functools import cache, wraps
from importlib import import_module
from typing import Any

from quiesce import _core
from quiesce._core import Array, DType
from quiesce.array._conversion import own_array
from quiesce.array._exchange import to_numpy
from quiesce.array._foreign import has_own_arithmetic

# Moving so many bytes between a GPU and the host is worth a warning.
_LARGE = 1 << 20
_warned: set[str] = set()
# NumPy has these on some machines only, so a program that finds one takes the type to work.
_PROBED = frozenset(["float96", "float128", "complex192", "complex256"])


def computes_itself(obj: object) -> bool:
    """Whether it is a masked array, a table or the like, which NumPy's functions treat as such."""
    is_marked = hasattr(obj, "__array_ufunc__") or hasattr(obj, "__array_priority__")
    return is_marked and not isinstance(obj, Array | type) and has_own_arithmetic(obj)


def _is_on_host(device: str) -> bool:
    return device == "cpu"


def _mapped(change: Callable[[Any], Any], value: Any) -> Any:
    """`value`, changed at any depth of sequences. One in which nothing changes is not copied."""
    if not isinstance(value, list | tuple):
        return change(value)
    items = [_mapped(change, each) for each in value]
    if all(new is old for new, old in zip(items, value, strict=True)):
        return value
    return getattr(value, "_make", list if isinstance(value, list) else tuple)(items)


def _warn(name: str, device: str) -> None:
    if name in _warned:
        return
    _warned.add(name)
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("quiesce."):
        level, frame = level + 1, frame.f_back
    warnings.warn(
        f"NumPy computes this call of {name}, so a large array moves between {device} and the host",
        RuntimeWarning,
        stacklevel=level,
    )


class _Loan:
    """The arrays of one call, while NumPy has them."""

    def __init__(self, name: str) -> None:
        import numpy

        self._numpy = numpy
        self._name = name
        self._device: str | None = None
        self._lent: dict[int, Any] = {}  # NumPy's arrays, by the identity of ours.
        self._given: dict[int, Any] = {}  # The arguments, by the identity of what NumPy got.
        self._copies: list[tuple[Array, Any, bytes]] = []

    def lend(self, x: Any) -> Any:
        if isinstance(x, DType):
            return self._numpy.dtype(x.name)
        if isinstance(x, type) and x.__module__ == "quiesce.array":
            return getattr(self._numpy, x.__name__, x)
        if isinstance(x, self._numpy.ndarray):
            self._given[id(x)] = x
        if not isinstance(x, Array):
            return x
        if id(x) not in self._lent:
            self._lent[id(x)] = self._on_host(x)
        return self._lent[id(x)]

    def _on_host(self, x: Array) -> Any:
        if self._device is None or x.device != "cpu":
            self._device = x.device
        if x._is_scalar:
            return to_numpy(x)[()]
        if _is_on_host(x.device):
            values = to_numpy(x)
        else:
            if x.size * x.dtype.itemsize >= _LARGE:
                _warn(self._name, x.device)
            values = to_numpy(x, copy=True)
            if not x._is_writable:
                values.flags.writeable = False
            self._copies.append((x, values, values.tobytes()))
        self._given[id(values)] = x
        return values

    def write_back(self) -> None:
        for x, values, before in self._copies:
            if values.tobytes() != before:
                x[...] = own_array(values, device=x.device)

    def take(self, result: Any) -> Any:
        """A result as ours, if we have its type."""
        numpy = self._numpy
        if id(result) in self._given:
            return self._given[id(result)]
        is_scalar = isinstance(result, numpy.generic)
        # Another library may have called, as pandas does in `agg`, and it knows NumPy's scalars.
        if not (self._lent if is_scalar else type(result) is numpy.ndarray):
            return result
        if not (
            result.dtype.isnative and isinstance(getattr(_core, result.dtype.name, None), DType)
        ):
            return result
        device = _core.as_device(self._device)
        if not _is_on_host(device) and result.nbytes >= _LARGE:
            _warn(self._name, device)
        x = own_array(result, device=device)
        if any(numpy.may_share_memory(result, values) for _, values, _ in self._copies):
            # It stands for a view, but a write to it would not reach the argument.
            return _core.strided(x, x.shape, x._strides, writable=False)
        return _core.as_scalar(x) if is_scalar else x


def by_numpy(name: str, function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    """Calls one of NumPy's functions. Arrays of numbers come back as ours, beside the operands."""
    loan = _Loan(name)
    lent = _mapped(loan.lend, arguments)
    lent_options = {key: _mapped(loan.lend, value) for key, value in options.items()}
    try:
        result = function(*lent, **lent_options)
    finally:
        loan.write_back()
    return _mapped(loan.take, result)


def by_name(path: str, /, *arguments: Any, **options: Any) -> Any:
    """The same for the function at a `path` within NumPy, such as "subtract.reduce"."""
    function: Any = import_module("numpy")
    for name in path.split("."):
        function = getattr(function, name)
    return by_numpy(path, function, *arguments, **options)


@cache
def _stand_in(module: str, name: str) -> Any:
    theirs = getattr(import_module(module), name)
    if isinstance(theirs, type) or not callable(theirs):
        return theirs

    @wraps(theirs, assigned=("__doc__",), updated=())
    def stand_in(*arguments: Any, **options: Any) -> Any:
        return by_numpy(f"{module}.{name}".removeprefix("numpy."), theirs, *arguments, **options)

    stand_in.__name__ = stand_in.__qualname__ = name
    stand_in.__module__ = _our_module(module)
    return stand_in


def _our_module(numpy_module_name: str) -> str:
    return numpy_module_name.replace("numpy", "quiesce.array")


def _advice(module: str, name: str, error: AttributeError) -> str:
    """NumPy's own for a name that it has removed, and else the nearest name."""
    from difflib import get_close_matches

    words = str(error).removeprefix(f"module {module!r} has no attribute {name!r}").strip(". \n")
    if words:
        return f". {words}"
    names = {*dir(import_module(module)), *dir(sys.modules.get(_our_module(module)))} - _PROBED
    nearest = get_close_matches(name, [each for each in names if not each.startswith("_")], 1)
    return ", nor has NumPy" + (f"; the nearest name is {nearest[0]!r}" if nearest else "")


def missing(numpy_module_name: str, name: str) -> Any:
    """What our module gives for a name that it lacks, where it stands for that one of NumPy's."""
    lacks = f"module {_our_module(numpy_module_name)!r} has no attribute {name!r}"
    if name.startswith("_"):
        raise AttributeError(lacks)
    if name in _PROBED:
        raise AttributeError(f"{lacks}; its widest types are float64 and complex128")
    try:
        return _stand_in(numpy_module_name, name)
    except AttributeError as error:
        raise AttributeError(lacks + _advice(numpy_module_name, name, error)) from None
