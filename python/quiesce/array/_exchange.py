"""Sharing memory with other libraries, by DLPack and with NumPy."""

from __future__ import annotations

from _thread import get_ident
from operator import index
from typing import Any

from quiesce import _core
from quiesce._core import Array
from quiesce.array import _foreign
from quiesce.array._dtypes import astype
from quiesce.array._layouts import is_row_major
from quiesce.array._streams import Stream, owner_of, stream_of

# DLPack's numbers for the kinds of memory.
CPU, _CUDA, _CUDA_HOST, _CUDA_MANAGED = 1, 2, 3, 13
# Its numbers for CUDA's legacy default stream, for the per-thread one, and for no ordering at all.
_DEFAULT_STREAM, _THREAD_STREAM, _NO_STREAM = 1, 2, -1


def dlpack_device(device: str) -> tuple[int, int]:
    return (CPU, 0) if device == "cpu" else (_CUDA, _core.device_ordinal(device))


def _device_named(kind: int, number: int) -> str:
    if kind not in (CPU, _CUDA_HOST, _CUDA, _CUDA_MANAGED):
        raise BufferError(f"DLPack's device type {int(kind)} is neither the CPU nor CUDA")
    try:
        return _core.as_device("cpu" if kind in (CPU, _CUDA_HOST) else f"cuda:{number}")
    except ValueError as absent:
        raise BufferError(str(absent)) from None


def _consumers_stream(stream: int | None, device: str) -> Stream:
    """The stream that has to wait for us. The default one stands in if none is to."""
    if stream is None or index(stream) == _NO_STREAM:
        return Stream(_DEFAULT_STREAM)
    if stream <= 0:
        raise ValueError(f"DLPack does not allow the stream {stream}; the default stream is 1")
    if stream in (_DEFAULT_STREAM, _THREAD_STREAM):
        return Stream(stream)
    return Stream(stream, owner_of(stream, dlpack_device(device)[1]))


def _has_version(max_version: tuple[int, int] | None) -> bool:
    return max_version is not None and max_version[0] >= 1


def _is_copied(x: Array, copy: bool | None) -> bool:
    """A scalar shares its memory only with those who insist."""
    return x._is_scalar if copy is None else bool(copy)


def to_dlpack(
    x: Array,
    /,
    *,
    stream: int | None = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> object:
    """A DLPack capsule. On the CPU this waits for the array; on a GPU, `stream` does."""
    device = x.device if dl_device is None else _device_named(*dl_device)
    if device != x.device and copy is False:
        raise BufferError(f"an array on {x.device} cannot be given to {device} without a copy")
    if device == "cpu" and stream is not None:
        raise ValueError("the CPU has no streams, so stream must be None")
    exported = astype(x, x.dtype, copy=_is_copied(x, copy), device=device)
    memory = _core.lend(exported, *_consumers_stream(stream, device))
    if not memory.writable and not _has_version(max_version):
        raise BufferError("a read-only array needs version 1 of DLPack, which can say so")
    return memory.capsule(_has_version(max_version), exported is not x)


def _take_capsule(x: Any, stream: int | None, **request: Any) -> Array:
    try:
        capsule = x.__dlpack__(stream=stream, max_version=(1, 0), **request)
    except TypeError as error:  # It is older than version 1.
        if request:
            raise BufferError(f"a {type(x).__name__} cannot be asked for a copy") from error
        capsule = x.__dlpack__(stream=stream)
    if stream is None:
        return _core.from_capsule(capsule)
    return _core.from_capsule(capsule, *stream_of(x, x.__dlpack_device__()[1]))


def _copy_odd_layout(x: Any, source: str) -> Array:
    """For memory that DLPack cannot describe, or that is not aligned."""
    if source != "cpu":
        return _take_capsule(x, _DEFAULT_STREAM, copy=True)
    import numpy

    try:
        values = x if isinstance(x, numpy.ndarray) else numpy.from_dlpack(x)
    except (BufferError, RuntimeError, TypeError):
        return _take_capsule(x, None, copy=True)
    return _foreign.from_host(values, None, True)


def import_dlpack(x: Any, device: str | None, copy: bool | None) -> Array:
    """The elements of `x`, on its own device if we can use that, and shared if they can be."""
    _foreign.refuse_masked(x)
    try:
        source = _device_named(*x.__dlpack_device__())
    except BufferError:
        if device is None:
            raise
        return _take_capsule(x, None, dl_device=(CPU, 0), copy=copy)
    try:
        return _take_capsule(x, None if source == "cpu" else _DEFAULT_STREAM)
    except BufferError as obstacle:
        if copy is False:
            raise
        try:
            return _copy_odd_layout(x, source)
        except (BufferError, TypeError):
            raise obstacle from None


def from_dlpack(x: Any, /, *, device: str | None = None, copy: bool | None = None) -> Array:
    """An array in the memory of another library's.

    It is a copy if `copy` is true. Unless that is false, it is also one if `device` is another one,
    or if the memory is unaligned or in another byte order.
    """
    ours = x if isinstance(x, Array) else import_dlpack(x, device, copy)
    if copy is False and _core.as_device(device or ours.device) != ours.device:
        raise BufferError(f"an array on {ours.device} cannot be used on {device} without a copy")
    if copy is False and ours._is_scalar:
        return ours
    return astype(ours[...], ours.dtype, copy=bool(copy), device=device)


def to_numpy(x: Array, /, dtype: Any = None, copy: bool | None = None) -> Any:
    """Waits for the array. NumPy then shares its memory if it is on the CPU, or gets a copy."""
    import numpy

    if x._is_scalar and copy is not False:
        return numpy.asarray(numpy.asarray(x._first(), x.dtype.name), dtype)
    if copy is False and x.device != "cpu":
        raise ValueError(f"an array on {x.device} cannot be given to NumPy without a copy")
    shared = numpy.asarray(
        _core.lend(astype(x, x.dtype, copy=_is_copied(x, copy), device="cpu"), 0)
    )
    # NumPy lets a view be made writable again only if another of its arrays is behind it.
    converted = numpy.asarray(shared[...], dtype=dtype)
    if copy is False and not numpy.may_share_memory(converted, shared) and x.size > 0:
        raise ValueError(f"an array of {x.dtype} cannot become {dtype} without a copy")
    return converted


# NumPy asks for a buffer first, drops any error, and then asks for the array interface. An error
# such as Ctrl-C would be lost, so each thread's latest waits here, with the id of its array.
_buffer_errors: dict[int, tuple[int, BaseException]] = {}


def to_buffer(x: Array, /) -> Any:
    """What gives its buffer for an array on the CPU."""
    try:
        return to_numpy(x)
    except BaseException as error:
        _buffer_errors[get_ident()] = id(x), error
        raise


def array_interface(x: Array) -> dict[str, Any]:
    """It has no address, which nothing would keep valid. A consumer then takes the buffer."""
    if x._is_scalar or x.device != "cpu":
        raise AttributeError("a scalar or an array on a GPU has no attribute '__array_interface__'")
    if _buffer_errors and (latest := _buffer_errors.pop(get_ident(), None)):
        owner, error = latest
        # Its traceback has grown if it has reached the program.
        trace = error.__traceback__
        if owner == id(x) and trace and trace.tb_frame.f_code is to_buffer.__code__:
            raise error
    dtype: Any = x.dtype
    strides = None if is_row_major(x) else x._strides
    return {"version": 3, "shape": x.shape, "typestr": dtype.str, "strides": strides}


class DeviceView:
    """What a task on a GPU gets for an array: give it to `cupy.from_dlpack` or its like."""

    def __init__(self, memory: _core.Memory, device: str, stream: int) -> None:
        self._memory: _core.Memory | None = memory
        self._device = device
        self._stream = stream
        self._consumers: list[Stream] = []

    def __dlpack_device__(self) -> tuple[int, int]:
        return dlpack_device(self._device)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        if self._memory is None:
            raise BufferError("the task that this view was for has ended")
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError("a task's view cannot be copied by DLPack")
        if stream not in (_NO_STREAM, self._stream):
            consumer = _consumers_stream(stream, self._device)
            self._memory.order_streams(self._stream, consumer.handle)
            self._consumers.append(consumer)
        return self._memory.capsule(_has_version(max_version), False)

    def _join_consumers(self) -> None:
        """Ends the view. Work that the function left on another stream belongs to the task too."""
        memory, self._memory = self._memory, None
        while memory is not None and self._consumers:
            handle, owner = self._consumers.pop()
            if owner is None and handle not in (_DEFAULT_STREAM, _THREAD_STREAM):
                memory.wait_for_all_streams()  # The function may have destroyed that one.
            else:
                memory.order_streams(handle, self._stream)
