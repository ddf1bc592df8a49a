"""The objects that keep other libraries' CUDA streams alive.

DLPack gives a stream as a bare handle, which cannot be used after the exchange unless something
stops the stream from being destroyed. No library is imported here that the program has not.
"""

from __future__ import annotations

import sys
from typing import NamedTuple


class Stream(NamedTuple):
    handle: int
    owner: object = None


def _current_in_cupy(ordinal: int) -> Stream | None:
    cuda = sys.modules.get("cupy.cuda")
    if cuda is None:
        return None
    stream = cuda.get_current_stream(ordinal)
    return Stream(stream.ptr, None if isinstance(stream, cuda.ExternalStream) else stream)


def _current_in_torch(ordinal: int) -> Stream | None:
    cuda = sys.modules.get("torch.cuda")
    if cuda is None or not cuda.is_initialized():
        return None
    stream = cuda.current_stream(ordinal)
    # Its own streams are never destroyed. One that it only wraps has its handle as its id.
    return Stream(stream.cuda_stream, None if stream.stream_id == stream.cuda_stream else stream)


_CURRENT = {"cupy": _current_in_cupy, "torch": _current_in_torch}


def owner_of(handle: int, ordinal: int) -> object:
    """What keeps a consumer's stream alive, or None if that is not known."""
    for current in _CURRENT.values():
        stream = current(ordinal)
        if stream is not None and stream.handle == handle and stream.owner is not None:
            return stream.owner
    return None


def stream_of(producer: object, ordinal: int) -> Stream:
    """The stream on which the library of an array works now, or else the default one."""
    for kind in type(producer).__mro__:
        if current := _CURRENT.get(kind.__module__.partition(".")[0]):
            return current(ordinal) or Stream(0)
    return Stream(0)
