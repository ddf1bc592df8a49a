"""Direct convolution and correlation of vectors, as products with a view of sliding windows."""

from __future__ import annotations

from functools import reduce
from math import isqrt
from operator import add
from typing import Any

from quiesce import _core
from quiesce._core import Array
from quiesce.array import _statistics
from quiesce.array._conversion import ArrayLike, as_arrays
from quiesce.array._dtypes import astype
from quiesce.array._joining import concat
from quiesce.array._products import conjugate, matrix_product, sum_of_products
from quiesce.array._views import flattened, reshape

_MODES = ("valid", "same", "full")
# With so few weights and so many results, a sum of shifted views is the quickest.
_MOST_SHIFTS, _WORTH_SHIFTS = 10, 4096
# From so many multiply-adds on, blocks of results come from a matrix product. Its factors are
# copies, of up to so many elements at a time.
_WORTH_BLOCKS, _WIDEST_BLOCK, _MOST_COPIED = 200_000, 128, 1 << 22


def _windows(x: Array, width: int) -> Array:
    return _core.strided(x, (x.size - width + 1, width), x._strides * 2, 0, None, False)


def _padded(x: Array, before: int, after: int) -> Array:
    if before == after == 0:
        return x
    padded = _core.allocate(before + x.size + after, x.dtype, x.device)
    padded[:before] = 0
    padded[before : before + x.size] = x
    padded[before + x.size :] = 0
    return padded


def _is_finite(x: Array) -> bool:
    return x.dtype.kind not in "fc" or bool(_statistics.all(_core.unary("isfinite", x)))


def _by_shifts(x: Array, weights: Array, before: int, after: int) -> Array:
    reach = weights.size - 1
    count = x.size - reach
    inside: Array = reduce(add, (x[i : i + count] * each for i, each in enumerate(weights)))
    first = [_slide(x[:reach], weights, before, 0)] if before else []
    last = [_slide(x[count:], weights, 0, after)] if after else []
    return concat([*first, inside, *last]) if first or last else inside


def _by_blocks(x: Array, weights: Array, before: int, count: int, block: int) -> Array:
    """For finite numbers. A stretch of `x` times a band matrix is a block of results."""
    band = _windows(_padded(weights, block - 1, block - 1), block)[:, ::-1]
    band, rows = _core.row_major_copy(band), -(-count // block)
    padded = _padded(x, before, rows * block + weights.size - 1 - before - x.size)
    stretches, step = _windows(padded, len(band))[::block], max(_MOST_COPIED // len(band), 1)
    parts = [matrix_product(stretches[i : i + step], band) for i in range(0, rows, step)]
    return reshape(parts[0] if len(parts) == 1 else concat(parts), -1)[:count]


def _slide(x: Array, weights: Array, before: int, after: int) -> Array:
    """The product of `weights` with each window of `x`, which may overhang it by so much."""
    width = weights.size
    count = before + x.size + after - width + 1
    if width <= _MOST_SHIFTS and count >= _WORTH_SHIFTS and x.dtype is not _core.float16:
        return _by_shifts(x, weights, before, after)
    block = min(_WIDEST_BLOCK, 8 * isqrt(width), count // 16, _MOST_COPIED // width)
    on_blas = x.device == "cpu" and x.dtype.kind in "fc" and count * width >= _WORTH_BLOCKS
    if on_blas and block >= 8 and _is_finite(x) and _is_finite(weights):
        return _by_blocks(x, weights, before, count, block)
    padded = _padded(x, before, after)
    if (before or after) and not _is_finite(weights):
        # The zeros around `x` would give NaNs.
        places = _core.positions((count, width), (1, 1), x.device) - before
        products = _windows(padded, width) * weights
        inside = _core.ternary("where", (places >= 0) & (places < x.size), products, 0)
        return _statistics.sum(inside, axis=1)
    return sum_of_products(_windows(padded, width), weights, 1)


def _by_numpy(a: Array, v: Array, mode: Any) -> Array:
    """It is done in less time than our passes take to start."""
    import numpy

    from quiesce.array._host_calls import from_host, on_host

    return from_host(numpy.correlate(on_host(a), on_host(v), mode), a)


def _correlation(a: Array, v: Array, mode: str | int) -> Array:
    if mode not in (*_MODES, *range(len(_MODES))):
        raise ValueError(f"mode must be one of {', '.join(_MODES)}, not {mode!r}")
    name = mode if isinstance(mode, str) else _MODES[mode]
    is_short = a.size * v.size <= _WORTH_BLOCKS and a.dtype.name in ("float32", "float64")
    if is_short and _core.is_idle(a) and _core.is_idle(v):
        return _by_numpy(a, v, name)
    reach = min(a.size, v.size) - 1
    overhangs = {"valid": (0, 0), "same": (reach - reach // 2, reach // 2), "full": (reach, reach)}
    before, after = overhangs[name]
    if a.size >= v.size:
        return _slide(a, v, before, after)
    return _slide(v[::-1], a[::-1], after, before)


def _vectors(a: ArrayLike, v: ArrayLike) -> list[Array]:
    both = as_arrays(a, v)
    for each in both:
        if each.ndim > 1 or each.size == 0:
            raise ValueError(f"expected a vector that is not empty, but the shape is {each.shape}")
    dtype = _core.promote(both[0].dtype, both[1].dtype)
    return [astype(flattened(each), dtype, copy=False) for each in both]


def correlate(a: ArrayLike, v: ArrayLike, mode: str = "valid") -> Array:
    """For each shift k, the sum over n of `a[n + k]` times the conjugate of `v[n]`."""
    x, y = _vectors(a, v)
    return _correlation(x, conjugate(y), mode)


def convolve(a: ArrayLike, v: ArrayLike, mode: str = "full") -> Array:
    """For each k, the sum over n of `a[k - n] * v[n]`."""
    longer, shorter = sorted(_vectors(a, v), key=len, reverse=True)
    return _correlation(longer, shorter[::-1], mode)
