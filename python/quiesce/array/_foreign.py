"""Other libraries' host memory that cannot be used as it lies, or that means more than its bytes.

The extension module takes NumPy's plain arrays and scalars by itself, and leaves the rest to this.
"""

from __future__ import annotations

import sys
from typing import Any

from quiesce import _core
from quiesce._core import Array, DType
from quiesce.array._dtypes import astype


def refuse_masked(obj: object) -> None:
    masks = sys.modules.get("numpy.ma")  # No masked array exists until that has been imported.
    if masks and isinstance(obj, masks.MaskedArray) and masks.is_masked(obj):
        raise TypeError(
            "an array of quiesce.array has no mask, and this one hides some elements; "
            "use its method filled() or compressed()"
        )


def offers_host_memory(obj: object) -> bool:
    return any(hasattr(obj, f"__array{name}__") for name in ("", "_interface", "_struct"))


def is_numpy_scalar(obj: object) -> bool:
    numpy = sys.modules.get("numpy")
    return numpy is not None and isinstance(obj, numpy.generic)


def is_buffer(obj: Any) -> bool:
    if isinstance(obj, list | tuple | int | float):
        return False
    try:
        memoryview(obj).release()
    except TypeError:
        return False
    except ValueError:  # NumPy's arrays of dates.
        pass
    return True


def from_host(obj: Any, dtype: DType | None, copy: bool | None) -> Array:
    """An array on the CPU, from a buffer or from what NumPy can convert.

    It is a copy if the memory is unaligned or in another byte order, and read-only unless NumPy
    would have copied too. It has `dtype` only if we lack the elements' type, such as longdouble.
    """
    import numpy

    values = numpy.asanyarray(obj)
    if values.dtype.kind not in "biufc":
        raise TypeError(f"quiesce.array has no dtype for {values.dtype}, which is not a number")
    refuse_masked(values)
    values = numpy.asarray(values)
    if (shared := _core.from_numpy(values)) is not None:
        return shared
    wanted = values.dtype.newbyteorder("=")
    if not _has_our_type(values):
        if dtype is None:
            raise TypeError(f"quiesce.array has no dtype for {wanted}; give asarray another")
        dtype = _core.as_dtype(dtype)
        if wanted.kind == "c" and dtype.kind not in "bc":
            raise TypeError(f"converting {wanted} to {dtype} would drop the imaginary part")
        wanted = numpy.dtype(dtype.name)
    if copy is False:
        raise ValueError(
            "a copy cannot be avoided: the elements are not aligned in memory, "
            "are not in this machine's byte order, or are of another type"
        )
    with numpy.errstate(all="ignore"):
        packed = _core.from_numpy(values.astype(wanted.name, order="C"))
    assert packed is not None
    if copy is None and (dtype is None or values.dtype == dtype.name):
        # It stands for a view, but a write to it would not reach `obj`.
        return _core.strided(packed, packed.shape, packed._strides, writable=False)
    return packed


def _has_our_type(values: Any) -> bool:
    """In either byte order."""
    return isinstance(getattr(_core, values.dtype.name, None), DType)


def _has_odd_layout(obj: Any) -> bool:
    """Whether it is an array of NumPy's whose elements we cannot use where they lie."""
    numpy = sys.modules.get("numpy")
    if not numpy or not isinstance(obj, numpy.ndarray):
        return False
    # NumPy aligns a complex number only as one of its parts.
    has_odd_steps = obj.dtype.kind == "c" and any(
        n > 1 and step % obj.itemsize for n, step in zip(obj.shape, obj.strides, strict=True)
    )
    return has_odd_steps or not (obj.flags.aligned and obj.dtype.isnative)


def is_odd_and_out_of_order(obj: Any, order: str) -> bool:
    """Whether we have to copy it for its layout, and NumPy would for that order."""
    return order.upper() in ("C", "F") and _has_odd_layout(obj) and not obj.flags[order.upper()]


def unsharable_view(obj: Any, dtype: Any, order: str | None) -> Any:
    """What `numpy.asarray` gives, if that is a view of numbers that we would have to copy."""
    if not _has_odd_layout(obj) or _core.as_device(None) != "cpu":
        return None
    if (dtype is not None and obj.dtype != dtype) or not _has_our_type(obj):
        return None
    refuse_masked(obj)
    numpy = sys.modules["numpy"]
    view = numpy.asarray(obj, order=order)
    return view if numpy.may_share_memory(view, obj) else None


def has_own_arithmetic(obj: object) -> bool:
    """Whether it is an array like NumPy's matrix, a masked one, or one with units or labels."""
    import numpy

    plain = numpy.ndarray.__array_ufunc__
    priority: float = getattr(obj, "__array_priority__", 0)
    return priority > 0 or getattr(type(obj), "__array_ufunc__", plain) is not plain


def operand(obj: Any, beside: Array | None) -> Array:
    """A buffer, or what NumPy can convert, as an operand of an elementwise function."""
    import numpy

    if getattr(type(obj), "__array_ufunc__", None) not in (None, numpy.ndarray.__array_ufunc__):
        raise TypeError(
            f"a {type(obj).__name__} computes in its own way; asarray takes its bare elements"
        )
    x = from_host(obj, None, None)
    device = _core.as_device(None if beside is None else beside.device)
    # A program that runs on a GPU by default has no line that moves NumPy's arrays there.
    moves = x.ndim == 0 or device == _core.as_device(None)
    return astype(x, x.dtype, copy=False, device=device) if moves else x


def operator_operand(obj: Any, beside: Array | None) -> Array | None:
    """None leaves the operation to the reflected operator of `obj`, as NumPy does."""
    return None if has_own_arithmetic(obj) else operand(obj, beside)
