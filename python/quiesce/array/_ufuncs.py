"""The class of the elementwise functions, with NumPy's options and methods."""

from __future__ import annotations

from collections.abc import Callable
from operator import iadd, imul, isub, itruediv
from typing import Any

from quiesce import _core
from quiesce._core import Array, DType
from quiesce.array import _indexing
from quiesce.array._arguments import Axes
from quiesce.array._conversion import ArrayLike, DTypeLike, as_array, as_arrays, into
from quiesce.array._dtypes import astype, can_cast, is_python_scalar, result_type
from quiesce.array._exchange import to_numpy
from quiesce.array._fallback import by_name, computes_itself
from quiesce.array._folds import as_mask, fold, running, total_type
from quiesce.array._refusals import is_lacked

# The functions that a pass can reduce with, by the name of its operation.
_FOLDS = {
    **{each: each for each in ["add", "multiply", "minimum", "maximum"]},
    **{
        f"{kind}_{each}": f"bitwise_{each}"
        for kind in ["bitwise", "logical"]
        for each in ["and", "or", "xor"]
    },
}
# These need no memory beside `out` where that is the first operand.
_UPDATES = {"add": iadd, "subtract": isub, "multiply": imul, "divide": itruediv}
_NOT_GIVEN: Any = object()


def _overrides(obj: object) -> bool:
    """Whether its class says what NumPy's elementwise functions do with it, as a table's does.

    NumPy's arrays of text, dates and objects count too.
    """
    if hasattr(obj, "__array_interface__") and is_lacked(obj):
        return True
    if not computes_itself(obj):
        return False
    import numpy

    plain = (None, numpy.ndarray.__array_ufunc__)
    return getattr(type(obj), "__array_ufunc__", None) not in plain


def _check_cast(source: DType, target: DType, casting: str, what: str) -> None:
    if not can_cast(source, target, casting):
        raise TypeError(f"cannot cast {what} from {source} to {target} with casting={casting!r}")


def _one(out: Any) -> Any:
    if isinstance(out, tuple) and len(out) != 1:
        raise ValueError(f"out must name one array, not {len(out)}")
    return out[0] if isinstance(out, tuple) else out


def _store(
    out: Array, result: Array, mask: Array | None = None, casting: str = "same_kind"
) -> Array:
    if out._is_scalar:
        raise TypeError("out must be an array, and not a scalar")
    if result.dtype is not out.dtype:
        _check_cast(result.dtype, out.dtype, casting, "the result")
        result = _core.convert(result, out.dtype)
    result = result.to_device(out.device) if result._is_scalar else result
    if mask is not None:
        result = _core.ternary("where", mask, result, out)
    if result.ndim > out.ndim:
        raise ValueError(f"out has the shape {out.shape}, but the result has {result.shape}")
    out[...] = result
    return out


def _store_in_theirs(out: Any, result: Array, mask: Array | None, casting: str) -> Any:
    if not hasattr(out, "__array_interface__"):
        raise TypeError(f"out must be an array, not {type(out).__name__}")
    import numpy

    where = True if mask is None else to_numpy(mask)
    if result.ndim > out.ndim:
        raise ValueError(f"out has the shape {out.shape}, but the result has {result.shape}")
    numpy.copyto(out, to_numpy(result), casting, where)  # type: ignore[arg-type]
    return out


class ufunc:
    """An elementwise function. Its operands broadcast, and may be numbers or lists too."""

    __module__ = "quiesce.array"
    signature = None

    def __init__(
        self,
        name: str,
        compute: Callable[..., Any],
        nin: int,
        doc: str,
        *,
        nout: int = 1,
        identity: Any = None,
        gives: DType | None = None,
    ) -> None:
        """`gives` is the type of the result, if that does not depend on the operands."""
        self.__name__, self.__doc__ = name, doc
        self.nin, self.nout, self.nargs, self.identity = nin, nout, nin + nout, identity
        self._compute, self._gives = compute, gives

    def __repr__(self) -> str:
        return f"<ufunc {self.__name__!r}>"

    def __reduce__(self) -> str:
        return self.__name__

    def __call__(self, /, *operands: Any, **options: Any) -> Any:
        if not options and len(operands) == self.nin == 1 and type(operands[0]) is Array:
            return self._compute(*operands)
        if not self.nin <= len(operands) <= self.nargs:
            raise TypeError(f"{self.__name__} takes {self.nin} operands, not {len(operands)}")
        if given := operands[self.nin :]:
            if "out" in options:
                raise TypeError("out is given both by position and by name")
            options["out"] = given + (None,) * (self.nout - len(given))
        return self._call(operands[: self.nin], **options)

    def _call(
        self,
        inputs: tuple[Any, ...],
        out: Any = None,
        *,
        where: ArrayLike = True,
        dtype: DTypeLike = None,
        casting: str = "same_kind",
        order: str = "K",
        subok: bool = True,
    ) -> Any:
        targets = out if isinstance(out, tuple) else (None,) * self.nout if out is None else (out,)
        if len(targets) != self.nout:
            raise ValueError(f"out must name {self.nout} arrays, not {len(targets)}")
        if any(_overrides(each) for each in inputs if not isinstance(each, Array)):
            options = {"out": out, "where": where, "dtype": dtype}
            given = {
                key: each for key, each in options.items() if each is not None and each is not True
            }
            if casting != "same_kind":
                given["casting"] = casting
            return by_name(self.__name__, *inputs, **given)
        if order not in ("K", "C"):
            raise TypeError(f"{self.__name__} does not support order={order!r}")
        beside = next((each for each in targets if isinstance(each, Array)), None)
        if beside is not None and not any(isinstance(each, Array) for each in inputs):
            inputs = tuple(x if is_python_scalar(x) else as_array(x, beside) for x in inputs)
        results = self._results(inputs, dtype, casting)
        mask = None if where is True else as_mask(where, results[0] if beside is None else beside)
        finished = []
        for target, result in zip(targets, results, strict=True):
            if target is not None:
                store = _store if isinstance(target, Array) else _store_in_theirs
                result = store(target, result, mask, casting)
            elif mask is not None:  # NumPy leaves the other elements undefined.
                result = _core.as_scalar(_core.ternary("where", mask, result, False))
            elif order == "C" and result.ndim > 1:
                result = _core.row_major_copy(result)
            finished.append(result)
        return tuple(finished) if self.nout > 1 else finished[0]

    def _results(
        self, inputs: tuple[Any, ...], dtype: DTypeLike, casting: str
    ) -> tuple[Array, ...]:
        if dtype is not None:
            dtype = _core.as_dtype(dtype)
            inputs = inputs if self._gives else self._converted(inputs, dtype, casting)
        computed = self._compute(*inputs)
        results: tuple[Array, ...] = computed if self.nout > 1 else (computed,)
        if dtype is not None and results[0].dtype is not dtype:
            raise TypeError(f"{self.__name__} cannot give {dtype}")
        if casting != "same_kind":
            used = result_type(*inputs) if self._gives else results[0].dtype
            for each in inputs:
                if casting in ("no", "equiv") and not is_python_scalar(each):
                    _check_cast(as_array(each).dtype, used, casting, "an operand")
            can_cast(used, used, casting)  # It refuses a rule that does not exist.
        return results

    def _converted(self, inputs: tuple[Any, ...], dtype: DType, casting: str) -> tuple[Array, ...]:
        beside = next((each for each in inputs if isinstance(each, Array)), None)
        converted = []
        for each in inputs[:1] if self.__name__ == "ldexp" else inputs:
            if is_python_scalar(each) and _core.promote(dtype, each) is dtype:
                x = _core.full((), each, dtype, None if beside is None else beside.device)
            else:
                x = as_array(each, beside)
                _check_cast(x.dtype, dtype, casting, "an operand")
            converted.append(astype(x, dtype, copy=False))
        return (*converted, *inputs[len(converted) :])

    def _check_binary(self, method: str) -> None:
        if (self.nin, self.nout) != (2, 1):
            raise ValueError(f"{method} needs a function of two operands with one result")

    def _type_of_fold(self, x: Array, dtype: DTypeLike, out: Any) -> DType:
        if self._gives:
            if dtype is not None and _core.as_dtype(dtype) is not self._gives:
                raise TypeError(f"{self.__name__} cannot give {dtype}")
            return self._gives
        if dtype is not None:
            return _core.as_dtype(dtype)
        if out is not None:
            return result_type(x, out)
        return total_type(x) if self.__name__ in ("add", "multiply") else x.dtype

    def reduce(
        self,
        array: ArrayLike,
        axis: Axes | None = 0,
        dtype: DTypeLike = None,
        out: Any = None,
        keepdims: bool = False,
        initial: Any = _NOT_GIVEN,
        where: ArrayLike = True,
    ) -> Any:
        """Combines the elements along `axis`, or all of them if that is None."""
        self._check_binary("reduce")
        out = _one(out)
        if self.__name__ not in _FOLDS or initial is None or computes_itself(array):
            options = {"axis": axis, "dtype": dtype, "out": out, "keepdims": keepdims}
            options |= {} if initial is _NOT_GIVEN else {"initial": initial}
            return by_name(f"{self.__name__}.reduce", array, where=where, **options)
        x, start = as_array(array), None if initial is _NOT_GIVEN else initial
        dtype = self._type_of_fold(x, dtype, out)
        return into(out, fold(_FOLDS[self.__name__], x, axis, dtype, keepdims, start, where))

    def accumulate(
        self, array: ArrayLike, axis: int = 0, dtype: DTypeLike = None, out: Any = None
    ) -> Any:
        """The running result along `axis`."""
        self._check_binary("accumulate")
        out = _one(out)
        if self.__name__ not in _FOLDS or computes_itself(array):
            return by_name(f"{self.__name__}.accumulate", array, axis=axis, dtype=dtype, out=out)
        x = as_array(array)
        if x.ndim == 0:
            raise TypeError("accumulate needs an array of at least one dimension")
        return into(out, running(_FOLDS[self.__name__], x, axis, self._type_of_fold(x, dtype, out)))

    def reduceat(
        self,
        array: ArrayLike,
        indices: ArrayLike,
        axis: int = 0,
        dtype: DTypeLike = None,
        out: Any = None,
    ) -> Any:
        """Combines the elements from each of `indices` up to the next. NumPy computes it."""
        return by_name(f"{self.__name__}.reduceat", array, indices, axis=axis, dtype=dtype, out=out)

    def outer(self, a: ArrayLike, b: ArrayLike, /, **options: Any) -> Any:
        """The function of each element of `a` with each of `b`."""
        if self.nin != 2:
            raise ValueError("outer needs a function of two operands")
        a, b = as_arrays(a, b)
        return self(a[(..., *[None] * b.ndim)], b, **options)

    def _folds_in_type_of(self, x: Array, values: Array) -> bool:
        """Whether a pass in that type agrees with NumPy, which takes each step in that of both."""
        name, kind = self.__name__, x.dtype.kind
        if (name not in _FOLDS and name != "subtract") or (self._gives and kind != "b"):
            return False
        common = result_type(x, values)
        wraps = kind in "iu" and common.kind in "iu" and name not in ("minimum", "maximum")
        return common is x.dtype or wraps or (kind in "fc" and common.kind == kind)

    def at(self, a: Any, indices: Any, b: ArrayLike = None, /) -> None:
        """Updates `a[indices]` in place, once for each time that an element is named."""
        if self.nout > 1 or (b is None) != (self.nin == 1):
            raise ValueError(f"at needs one result, and {self.__name__} takes {self.nin} operands")
        if isinstance(a, Array) and not a._is_scalar and b is not None:
            values = as_array(b, a)
            if self._folds_in_type_of(a, values):
                values = astype(values, a.dtype, copy=False)
                if self.__name__ == "subtract":
                    return _indexing.combine_at("add", a, indices, -values)
                return _indexing.combine_at(_FOLDS[self.__name__], a, indices, values)
        by_name(f"{self.__name__}.at", a, indices, *([] if b is None else [b]))


class Unary(ufunc):
    """One operand and one result. The plain call takes the shortest way."""

    __module__ = "quiesce.array"

    def __call__(self, x: ArrayLike, /, out: Any = None, **options: Any) -> Array:
        if not options and (out is None or type(out) is type(x) is Array):
            try:
                result: Array = self._compute(x)
            except TypeError:
                if not _overrides(x):
                    raise
            else:
                return result if out is None else _store(out, result)
        return self._call((x,), out, **options)  # type: ignore[no-any-return]


class Binary(ufunc):
    """The same for two operands."""

    __module__ = "quiesce.array"

    def __call__(self, x1: ArrayLike, x2: ArrayLike, /, out: Any = None, **options: Any) -> Array:
        if not options and (out is None or type(out) is type(x1) is Array):
            try:
                if (
                    out is not None
                    and out is x1
                    and self.__name__ in _UPDATES
                    and not x1._is_scalar
                ):
                    return _UPDATES[self.__name__](x1, x2)  # type: ignore[no-any-return]
                result: Array = self._compute(x1, x2)
            except TypeError:
                if not (_overrides(x1) or _overrides(x2)):
                    raise
            else:
                return result if out is None else _store(out, result)
        return self._call((x1, x2), out, **options)  # type: ignore[no-any-return]
