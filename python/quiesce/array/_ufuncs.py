"""What NumPy's operators and elementwise functions do when they meet one of our arrays."""

from __future__ import annotations

from typing import Any

from quiesce._core import Array
from quiesce.array._exchange import to_numpy
from quiesce.array._foreign import has_own_arithmetic

# For each of NumPy's functions, our method that does the same with its operands swapped.
_REFLECTED = {
    "add": "__radd__",
    "bitwise_and": "__rand__",
    "bitwise_or": "__ror__",
    "bitwise_xor": "__rxor__",
    "divide": "__rtruediv__",
    "equal": "__eq__",
    "floor_divide": "__rfloordiv__",
    "greater": "__lt__",
    "greater_equal": "__le__",
    "left_shift": "__rlshift__",
    "less": "__gt__",
    "less_equal": "__ge__",
    "matmul": "__rmatmul__",
    "multiply": "__rmul__",
    "not_equal": "__ne__",
    "power": "__rpow__",
    "remainder": "__rmod__",
    "right_shift": "__rrshift__",
    "subtract": "__rsub__",
}


def _for_numpy(value: Any, copy: bool | None = None) -> Any:
    return to_numpy(value, copy=copy) if isinstance(value, Array) else value


def _is_plain(value: Any) -> bool:
    """Whether it is an array or a scalar of NumPy's that holds numbers, and means no more."""
    kind = getattr(getattr(value, "dtype", None), "kind", "O")
    return (
        hasattr(value, "__array_interface__") and kind in "biufc" and not has_own_arithmetic(value)
    )


def dispatch(x: Array, ufunc: Any, method: str, /, *inputs: Any, **options: Any) -> Any:
    """`theirs + ours` is ours. NumPy computes all the rest, such as `theirs += ours`."""
    reflected = _REFLECTED.get(ufunc.__name__) if method == "__call__" and not options else None
    if reflected and _is_plain(inputs[0]):
        return getattr(inputs[1], reflected)(inputs[0])
    options = {name: _for_numpy(value) for name, value in options.items()}
    if "out" in options:
        options["out"] = tuple(_for_numpy(each, copy=False) for each in options["out"])
    # The method `at` writes to its first input.
    first = _for_numpy(inputs[0], copy=False if method == "at" else None)
    return getattr(ufunc, method)(first, *map(_for_numpy, inputs[1:]), **options)
