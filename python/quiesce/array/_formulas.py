"""The elementwise functions that are made of several operations, which fuse into one pass."""

from __future__ import annotations

import math
from functools import reduce
from typing import Any

from quiesce import _core
from quiesce._core import Array, DType, as_scalar, binary, ternary, unary
from quiesce.array._conversion import ArrayLike, as_array
from quiesce.array._dtypes import astype, is_python_scalar, result_type
from quiesce.array._foreign import offers_host_memory, operand


def _operands(*inputs: ArrayLike) -> list[Any]:
    """Arrays, and Python's numbers, which take their type from those."""
    beside = next((each for each in inputs if isinstance(each, Array)), None)

    def taken(x: Any) -> Any:
        if isinstance(x, Array) or is_python_scalar(x):
            return x
        return operand(x, beside) if offers_host_memory(x) else as_array(x, beside)

    return [taken(each) for each in inputs]


def _in_type(dtype: DType, operands: list[Any]) -> list[Array]:
    device = next((each.device for each in operands if isinstance(each, Array)), None)
    return [
        astype(x, dtype, copy=False) if isinstance(x, Array) else _core.full((), x, dtype, device)
        for x in operands
    ]


def _common(a: Any, b: Any) -> list[Array]:
    if type(a) is type(b) is Array and a.dtype is b.dtype:
        return [a, b]
    if type(a) is Array and type(b) in (int, float) and a.dtype.kind == "f":
        return [a, as_scalar(_core.full((), b, a.dtype, a.device))]
    operands = _operands(a, b)
    return _in_type(result_type(*operands), operands)


def _floating(*inputs: ArrayLike, least: DType = _core.float16) -> list[Array]:
    """In the narrowest floating type that holds each."""
    x = inputs[0]
    if len(inputs) == 1 and type(x) is Array and x.dtype.kind == "f":
        return [x]
    operands = _operands(*inputs)
    has_number = any(map(is_python_scalar, operands))
    types = [result_type(*operands)] if has_number else [each.dtype for each in operands]
    return _in_type(reduce(_core.promote, types, least), operands)


def _real(name: str, *inputs: ArrayLike) -> list[Array]:
    operands = _floating(*inputs)
    if operands[0].dtype.kind == "c":
        raise TypeError(f"{name} is not supported for {operands[0].dtype}")
    return operands


def _widened(x: Array) -> Array:
    """For a formula of several steps, which would round float16 at each."""
    return _core.convert(x, _core.float32) if x.dtype is _core.float16 else x


def _pick(condition: Array, x1: Any, x2: Any) -> Array:
    return as_scalar(ternary("where", condition, x1, x2))


def fabs(x: ArrayLike) -> Array:
    return abs(_real("fabs", x)[0])


def rint(x: ArrayLike) -> Array:
    return unary("round", _floating(x)[0])


def scaled(name: str, factor: float, x: ArrayLike) -> Array:
    [x] = _real(name, x)
    return astype(_widened(x) * factor, x.dtype, copy=False)


def ignoring_nan(extreme: str, x1: ArrayLike, x2: ArrayLike) -> Array:
    a, b = _common(x1, x2)
    return binary("f" + extreme[:3] if a.dtype.kind == "f" else extreme, a, b)


def logaddexp2(x1: ArrayLike, x2: ArrayLike) -> Array:
    given = _real("logaddexp2", x1, x2)
    a, b = map(_widened, given)
    distance = _pick(a == b, 0, abs(a - b))  # Two infinities have none either.
    rest = unary("log1p", unary("exp2", -distance)) / math.log(2)
    return astype(binary("maximum", a, b) + rest, given[0].dtype, copy=False)


def heaviside(x1: ArrayLike, x2: ArrayLike) -> Array:
    x, at_zero = _real("heaviside", x1, x2)
    return _pick(x == 0, at_zero, _pick(x != x, x, x > 0))


def float_power(x1: ArrayLike, x2: ArrayLike) -> Array:
    return binary("pow", *_floating(x1, x2, least=_core.float64))


def lcm(x1: ArrayLike, x2: ArrayLike) -> Array:
    a, b = _common(x1, x2)
    return abs(a // binary("gcd", a, b)) * abs(b)


def spacing(x: ArrayLike) -> Array:
    [x] = _real("spacing", x)
    # NumPy's goes away from zero, but upwards for float16.
    beyond = math.inf if x.dtype is _core.float16 else binary("copysign", math.inf, x + 0.0)
    return _pick(unary("isinf", x), math.nan, binary("nextafter", x, beyond) - x)


def ldexp(x1: ArrayLike, x2: ArrayLike) -> Array:
    if isinstance(x1, int) and not is_python_scalar(x2):  # NumPy takes its narrowest type.
        x1, x2 = _operands(x1, x2)
        x1 = _core.full((), x1, _core.float16, x2.device)
    return binary("ldexp", x1, x2)


def frexp(x: ArrayLike) -> tuple[Array, Array]:
    [x] = _real("frexp", x)
    return unary("mantissa_of", x), unary("exponent_of", x)


def modf(x: ArrayLike) -> tuple[Array, Array]:
    [x] = _real("modf", x)
    whole = unary("trunc", x)
    return binary("copysign", _pick(x == whole, 0, x - whole), x), whole


def divmod(x1: ArrayLike, x2: ArrayLike) -> tuple[Array, Array]:
    a, b = _common(x1, x2)
    quotient, rest = a // b, a % b
    if a.dtype.kind == "f":  # With an infinity, `//` follows the array API and not NumPy.
        quotient = _pick(unary("isinf", rest), -1, quotient)
        quotient = _pick(unary("isinf", a) & (b != 0), math.nan, quotient)
    return quotient, rest
