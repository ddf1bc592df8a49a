"""Arrays as text, in NumPy's style and with its print options."""

from __future__ import annotations

from quiesce._core import Array
from quiesce.array._exchange import to_numpy
from quiesce.array._joining import concat
from quiesce.array._views import along


def _elements(x: Array, separator: str, prefix: str = "") -> str:
    """Of a large array, only the edges that are shown leave its device."""
    import numpy

    options = numpy.get_printoptions()
    edge, threshold = options["edgeitems"], options["threshold"]
    if x.size > threshold:
        threshold = 0
        for axis, extent in enumerate(x.shape):
            if extent > 2 * edge + 1:
                ends = [slice(edge + 1), slice(extent - edge, None)]
                x = concat([along(x, axis, each) for each in ends], axis=axis)
    shown = to_numpy(x, copy=True)
    if x.ndim == 0 and not prefix:
        return str(shown)
    return numpy.array2string(shown, separator=separator, prefix=prefix, threshold=threshold)


def to_str(x: Array, /) -> str:
    return _elements(x, " ")


def to_repr(x: Array, /) -> str:
    shape = f", shape={x.shape}" if x.size == 0 and x.ndim > 1 else ""
    device = "" if x.device == "cpu" else f", device={x.device!r}"
    return f"Array({_elements(x, ', ', 'Array(')}{shape}, dtype={x.dtype}{device})"
