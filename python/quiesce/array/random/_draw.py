"""One call's worth of random numbers: their shape, their device and their parameters."""

from __future__ import annotations

from collections.abc import Callable
from math import copysign, prod
from operator import index
from typing import Any, TypeAlias

import numpy

from quiesce import _core
from quiesce._core import Array, DType
from quiesce.array import _statistics
from quiesce.array._arguments import integers, same_device
from quiesce.array._conversion import own_array
from quiesce.array._host_calls import DTYPES
from quiesce.array._indexing import take
from quiesce.array._searching import nonzero
from quiesce.array._views import reshape
from quiesce.array.random._threefry import BLOCK, Counters, Kind, Threefry

# A Python number, or an array that broadcasts to the shape of the draw.
Parameter: TypeAlias = Any
Size: TypeAlias = Any
# It takes a `Draw` and parameters.
Formula: TypeAlias = Callable[..., Array]

# NumPy draws this many numbers in less time than our passes take to start.
FEW = 4096


def on_host(value: Any) -> Any:
    """What NumPy is to read."""
    return numpy.asarray(value) if isinstance(value, Array) else value


def from_host(values: Any, device: str) -> Any:
    """What NumPy has drawn. A number stays one, and so does an array that is not of numbers."""
    if not isinstance(values, numpy.ndarray):
        return values
    if device == "cpu" and values.ndim and (dtype := DTYPES.get(values.dtype)) is not None:
        return _core.copy_of_buffer(values, dtype)
    shared = _core.from_numpy(values)
    return values if shared is None else _core.copy_to(shared, device)


def as_parameter(value: Any) -> Parameter:
    """A Python number, our array or NumPy's."""
    if type(value) in (float, int) or isinstance(value, Array):
        return value
    values = numpy.asarray(value)
    return values if values.ndim else values.item()


def device_of(device: str | None, *parameters: Any) -> str:
    """The one that is asked for, else that of the parameters, else the default."""
    for each in parameters if device is None else ():
        if isinstance(each, Array):
            return same_device(*[each for each in parameters if isinstance(each, Array)])
    return _core.as_device(device)


def shape_of(size: Size, *shapes: tuple[int, ...]) -> tuple[int, ...]:
    """`size`, which parameters of those shapes must fit; without one, their common shape."""
    if type(size) is tuple:
        shape = tuple(map(index, size))
    else:
        shape = () if size is None else (size,) if type(size) is int else integers(size)
    if shape and min(shape) < 0:
        raise ValueError("negative dimensions are not allowed")
    for each in shapes:
        common = _core.broadcast_shapes(shape, each)
        if size is not None and common != shape:
            raise ValueError(f"a parameter of shape {each} does not fit the size {shape}")
        shape = common
    return shape


def refuse(bad: Array | bool, message: str, error: type[Exception] = ValueError) -> None:
    """Raises if any element is true. It waits for an array."""
    if isinstance(bad, Array):
        bad = bool(_statistics.any(bad))
    if bad:
        raise error(message)


def refuse_negative(x: Parameter, name: str) -> None:
    """As in NumPy, -0.0 is negative and NaN is not."""
    if isinstance(x, Array):
        refuse(_core.unary("signbit", x) & (x <= 0), f"{name} < 0")
    else:
        refuse(x <= 0 and copysign(1, x) < 0, f"{name} < 0")


class Draw:
    """Makes arrays of one shape on one device. Each of them takes new counters."""

    def __init__(self, source: Threefry, shape: tuple[int, ...], device: str) -> None:
        self.source, self.shape, self.device = source, shape, device
        self.size = prod(shape)

    def with_shape(self, shape: tuple[int, ...]) -> Draw:
        return Draw(self.source, shape, self.device)

    def array(self, value: Parameter, dtype: DType = _core.float64) -> Array:
        """A parameter as an array on the device, in no other library's memory."""
        copy = None if isinstance(value, Array) else True
        return own_array(value, dtype=dtype, device=self.device, copy=copy)

    def real(self, value: Parameter) -> Parameter:
        """A parameter as a Python float, or as an array of float64."""
        return self.array(value) if hasattr(value, "shape") else float(value)

    def _counters(self) -> Counters:
        return self.source.counters(self.shape, self.device)

    def _from_block(self, kind: Kind) -> Array:
        values = self.source.numbers(kind, self.size).reshape(self.shape)
        return from_host(values, self.device)  # type: ignore[no-any-return]

    def words(self) -> Array:
        return self._counters().words()

    def uniform(self, dtype: DType = _core.float64) -> Array:
        if self.size <= BLOCK // 2 and dtype is _core.float64:
            return self._from_block(Counters.uniform)
        return self._counters().uniform(dtype)

    def normal(self, dtype: DType = _core.float64) -> Array:
        if self.size <= BLOCK // 2 and dtype is _core.float64:
            return self._from_block(Counters.normal)
        return self._counters().normal(dtype)

    def inside(self) -> Array:
        return self._counters().inside()

    def log_uniform(self) -> Array:
        """The logarithm of a uniform number: finite and below zero."""
        return _core.unary("log", self.inside())

    def by_numpy(self, name: str, *parameters: Parameter, **options: Any) -> Any:
        """The distribution of that name, from the generator of NumPy's that our stream seeds."""
        method = getattr(self.source.host, name)
        return from_host(method(*map(on_host, parameters), self.shape, **options), self.device)

    def _picked(self, parameter: Parameter, places: Array) -> Parameter:
        if not isinstance(parameter, Array):
            return parameter
        if parameter.size == 1:
            return reshape(parameter, ())
        return take(reshape(_core.broadcast_to(parameter, self.shape), -1), places)

    def again(self, where: Array, values: Array, formula: Formula, *parameters: Parameter) -> Array:
        """`values`, with new numbers from `formula` wherever `where` is true."""
        flat = reshape(values, -1)
        (places,) = nonzero(reshape(_core.broadcast_to(where, self.shape), -1))
        if places.size:
            picked = (self._picked(each, places) for each in parameters)
            fresh = formula(self.with_shape(places.shape), *picked)
            _core.scatter(flat, places * flat._strides[0], fresh)
        return reshape(flat, self.shape)
