"""The methods of `Array` that are written in Python. Importing this adds them to the class."""

from __future__ import annotations

import sys
from functools import partial
from operator import eq, ge, getitem, gt, le, lt, ne
from types import ModuleType
from typing import Any

from quiesce import _core
from quiesce._core import Array, DType
from quiesce.array import (
    _exchange,
    _foreign,
    _indexing,
    _numbers,
    _numpy_methods,
    _printing,
    _protocols,
    _recognition,
)
from quiesce.array._dtypes import astype
from quiesce.array._products import matmul
from quiesce.array._shortcuts import with_shortcut
from quiesce.array._views import matrix_transpose

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")


def _namespace(x: Array, /, *, api_version: str | None = None) -> ModuleType:
    """The module `quiesce.array`."""
    if api_version is not None and api_version not in API_VERSIONS:
        raise ValueError(f"version {api_version!r} of the array API standard is not supported")
    return sys.modules["quiesce.array"]


def _to_device(x: Array, device: str, /, *, stream: None = None) -> Array:
    """A copy on `device`, or the array itself if it is there."""
    if stream is not None:
        raise ValueError("to_device takes no stream: the copy is ordered by the data")
    return astype(x, x.dtype, copy=False, device=device)


def _transpose(x: Array) -> Array:
    """A view with the dimensions in reverse order."""
    return _core.pick_axes(x, range(x.ndim - 1, -1, -1))


def _scalar(x: Array) -> Any:
    if x.ndim != 0:
        raise TypeError(f"only an array without dimensions is a scalar, not one of shape {x.shape}")
    return x._first()


def _hash(x: Array, /) -> int:
    if not x._is_scalar:
        raise TypeError("unhashable type: only a scalar has a hash, and no other array")
    value = x._first()
    return hash(value) if value == value else object.__hash__(x)  # A NaN's is by identity.


def _format(x: Array, spec: str, /) -> str:
    return format(_scalar(x), spec) if spec or x.ndim == 0 else str(x)


def _operand(other: Any, beside: Any) -> Any:
    """NumPy's arrays are used where they lie, as by the other operators."""
    is_foreign = not isinstance(other, Array) and _foreign.offers_host_memory(other)
    if not is_foreign:
        return other
    return _foreign.operand(other, beside if isinstance(beside, Array) else None)


def _compare_in_numpy(x: Array, other: Any, relation: int, /) -> Any:
    """For an array that computes in its own way. `relation` is numbered as in Python's C API."""
    return (lt, le, eq, ne, gt, ge)[relation](_exchange.to_numpy(x, copy=True), other)


def _matmul(x: Any, other: Any, /) -> Any:
    if not isinstance(other, Array) and _foreign.has_own_arithmetic(other):
        return NotImplemented
    a, b = _operand(x, other), _operand(other, x)
    are_taken = isinstance(a, Array | list | tuple) and isinstance(b, Array | list | tuple)
    return matmul(a, b) if are_taken else NotImplemented


def _matmul_in_place(x: Array, other: Any, /) -> Array:
    product = matmul(x, _operand(other, x))
    if product.shape != x.shape:
        raise ValueError(f"a product of shape {product.shape} cannot replace one of {x.shape}")
    if "buifc".index(product.dtype.kind) > "buifc".index(x.dtype.kind):
        raise TypeError(f"the product is {product.dtype}, which cannot be written to {x.dtype}")
    x[...] = product
    return x


def _reduce(x: Array, /) -> tuple[Any, ...]:
    if x._is_scalar:
        return getitem, (x[...], ())
    return partial(_namespace(x).asarray, device=x.device, copy=True), (
        _exchange.to_numpy(x, copy=True),
    )


# Pickles name these, so they go by their public names.
DType.__module__ = Array.__module__ = "quiesce.array"

_ATTRIBUTES: dict[str, object] = {
    "T": property(_transpose),
    "mT": property(matrix_transpose),
    "to_device": _to_device,
    "__array__": _exchange.to_numpy,
    "__array_function__": _protocols.call_function,
    "__array_interface__": property(_exchange.array_interface),
    "__array_namespace__": _namespace,
    "__array_ufunc__": _protocols.call_ufunc,
    "__bytes__": lambda x, /: bytes(_exchange.to_numpy(x, copy=True)),
    "__complex__": lambda x, /: complex(_scalar(x)),
    "__copy__": lambda x, /: astype(x, x.dtype),
    "__deepcopy__": lambda x, memo, /: astype(x, x.dtype),
    "__dlpack__": _exchange.to_dlpack,
    "__dlpack_device__": lambda x, /: _exchange.dlpack_device(x.device),
    "__format__": _format,
    "__hash__": _hash,
    "__imatmul__": _matmul_in_place,
    "__reduce__": _reduce,
    "__repr__": _printing.to_repr,
    "__str__": _printing.to_str,
    "_compare_in_numpy": _compare_in_numpy,
    "_get_by_arrays": _indexing.get_by_arrays,
    "_matmul": staticmethod(_matmul),
    "_operand": staticmethod(_foreign.operand),
    "_operator_operand": staticmethod(_foreign.operator_operand),
    "_set_by_arrays": _indexing.set_by_arrays,
    "_set_shape": _indexing.set_shape,
    "_to_buffer": _exchange.to_buffer,
}
for _name, _value in (
    _ATTRIBUTES | _numpy_methods.ATTRIBUTES | _recognition.ATTRIBUTES | _numbers.ATTRIBUTES
).items():
    setattr(Array, _name, with_shortcut(f"Array.{_name}", _value))
