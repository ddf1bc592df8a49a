"""Calls of NumPy's LAPACK and pocketfft on our arrays, which finish before they return."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy

from quiesce import _core
from quiesce._core import Array, DType

# Its annotations differ between versions of NumPy.
lapack: Any = numpy.linalg

# Ours, by NumPy's.
DTYPES = {numpy.dtype(each.name): each for each in vars(_core).values() if type(each) is DType}
# By identity, which is quicker than a dtype's hash.
_THEIRS = {id(ours): theirs for theirs, ours in DTYPES.items()}
# Up to so many elements, a copy is quicker to make and to use than an array in NumPy's memory.
_MOST_COPIED = 4096


def on_host(x: Array) -> Any:
    """NumPy's array of the elements, to be read and then dropped."""
    copied = _core.idle_bytes(x)
    if copied is None:
        return numpy.asarray(x)
    return numpy.ndarray(x.shape, _THEIRS[id(x.dtype)], copied)


def from_host(values: Any, beside: Array) -> Array:
    """A new array or scalar of NumPy's as ours, on the device of `beside`. The caller drops it."""
    result = _core.from_numpy(values) if values.size > _MOST_COPIED else None
    if result is None:
        result = _core.copy_of_buffer(values, DTYPES[values.dtype])
    return result if beside.device == "cpu" else _core.copy_to(result, beside.device)


def quietly(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function` without NumPy's floating-point warnings, of which we have none."""
    if numpy.__version__.startswith("1."):  # There, threads cannot share an `errstate`.
        return lambda *given, **named: numpy.errstate(all="ignore")(function)(*given, **named)
    return numpy.errstate(all="ignore")(function)
