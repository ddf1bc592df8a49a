"""Lets `json` and `statistics` take our scalars, as they take NumPy's `float64`.

That one is a `float`. Ours cannot be, because a `float` has its value from the start.
"""

from __future__ import annotations

from json import JSONEncoder
from numbers import Rational
from typing import Any

from quiesce import _core
from quiesce._core import Array


def _from_fraction(_: type, /, *arguments: Any, **options: Any) -> Array:
    """`statistics` computes in fractions, and gives the result to the class of its data."""
    if (
        options
        or len(arguments) != 1
        or isinstance(arguments[0], int | Array)
        or not isinstance(arguments[0], Rational)
    ):
        raise TypeError("the class Array makes no arrays; use asarray, zeros or their like")
    return _core.as_scalar(_core.full((), float(arguments[0]), _core.float64, "cpu"))


def _encode_scalar(self: JSONEncoder, o: Any) -> Any:
    """`json` has no protocol for other types. It calls this only for an object that it refuses."""
    if type(o) is Array and o._is_scalar and o.dtype.kind != "c":
        return o._first()
    return _refuse(self, o)


_refuse = JSONEncoder.default
JSONEncoder.default = _encode_scalar  # type: ignore[method-assign]

ATTRIBUTES: dict[str, object] = {
    # Python would go by `__class__`, which for a scalar is a class of the module `numbers`.
    "__dir__": lambda _, /: dir(Array),
    "__new__": staticmethod(_from_fraction),
}
