"""Linear interpolation in a table."""

from __future__ import annotations

from quiesce import _core
from quiesce._core import Array
from quiesce.array._conversion import ArrayLike, as_array, as_arrays
from quiesce.array._dtypes import astype
from quiesce.array._joining import concat
from quiesce.array._sorting import argsort


def _where(condition: Array, chosen: ArrayLike, other: ArrayLike) -> Array:
    return _core.ternary("where", condition, chosen, other)


def _lines(x0: Array, x1: Array, y0: Array, y1: Array) -> tuple[Array, Array, Array]:
    """The slope of each segment and a point on it, such that infinities give their limits."""
    starts_finite = _core.unary("isfinite", x0) & _core.unary("isfinite", y0)
    slope, anchor = (y1 - y0) / (x1 - x0), _where(starts_finite, x0, x1)
    return _where(y0 == y1, 0, slope), _where(y0 == y1, 0, anchor), _where(starts_finite, y0, y1)


def _on_segments(x: Array, knots: Array, heights: Array, segments: Array) -> Array:
    def at(table: Array) -> Array:
        return _core.gather(table, segments * table._strides[0])

    ends = knots[:-1], knots[1:], heights[:-1], heights[1:]
    # The lines are worked out for the segments or for the points, whichever are fewer.
    slope, anchor, base = map(at, _lines(*ends)) if knots.size < x.size else _lines(*map(at, ends))
    return _where(x == at(knots), at(heights), slope * (x - anchor) + base)


def _on_line(x: Array, knots: Array, heights: Array) -> Array:
    """For real heights. Beyond its ends the line is level."""
    if x.device == "cpu":
        return _core.interpolate(x, knots, heights)
    values = heights[-1]
    if knots.size > 1:
        inside = _on_segments(x, knots, heights, _core.search_sorted(knots[1:-1], x, True))
        values = _where(x >= knots[-1], values, inside)
    return _where(x < knots[0], heights[0], values)


def _height(value: ArrayLike, heights: Array) -> Array:
    height = as_array(value, heights)
    if height.ndim > 0:
        raise TypeError(f"left and right must be numbers, not arrays of shape {height.shape}")
    return astype(height, heights.dtype)


def interp(
    x: ArrayLike,
    xp: ArrayLike,
    fp: ArrayLike,
    left: ArrayLike = None,
    right: ArrayLike = None,
    period: float | None = None,
) -> Array:
    """The values at `x` of the line through the points (`xp`, `fp`), where `xp` ascends."""
    points, knots, heights = as_arrays(x, xp, fp)
    if "c" in (points.dtype.kind, knots.dtype.kind):
        raise TypeError("interp needs real coordinates")
    if knots.ndim != 1 or knots.shape != heights.shape or knots.size == 0:
        raise ValueError(
            f"xp and fp must be equally long vectors with at least one element, but their shapes "
            f"are {knots.shape} and {heights.shape}"
        )
    points, knots, heights = (
        astype(each, _core.promote(each.dtype, _core.float64), copy=False)
        for each in (points, knots, heights)
    )
    if period is not None:
        if period == 0:
            raise ValueError("the period cannot be zero")
        period, left, right = abs(period), None, None
        order = argsort(knots % period)
        points, knots, heights = points % period, (knots % period)[order], heights[order]
        knots = concat([knots[-1:] - period, knots, knots[:1] + period])
        heights = concat([heights[-1:], heights, heights[:1]])

    if heights.dtype.kind == "f":
        values = _on_line(points, knots, heights)
    else:
        values = _core.allocate(points.shape, heights.dtype, points.device)
        for part in ("real", "imag"):
            along_part = _on_line(points, knots, _core.complex_part(part, heights))
            _core.complex_part(part, values)[...] = along_part
    if right is not None:
        values = _where(points > knots[-1], _height(right, heights), values)
    if left is not None:
        values = _where(points < knots[0], _height(left, heights), values)
    return _core.as_scalar(values)
