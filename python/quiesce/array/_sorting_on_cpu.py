"""Sorting values on the CPU. NumPy's sort has vector instructions, and tasks give it all cores."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, partial
from operator import methodcaller
from typing import Any

from quiesce import _core
from quiesce._core import Array
from quiesce.array._exchange import to_numpy
from quiesce.array._views import moveaxis, reshape

# So many elements are worth a task.
_PIECE = 1 << 18
# Up to so many are searched for a negative zero as bytes, which is little-endian here.
_FEW = 2048
_NEGATIVE_ZERO = bytes(7) + b"\x80"
# A long row is halved so often at most. Each halving is one more pass over it.
_MOST_HALVINGS = 4
# The indices of a shorter row, or of fewer elements, are sorted and not just partitioned.
_SHORTEST_PARTITIONED, _FEWEST_PARTITIONED = 32, 10_000


def _needs_stable_sort(values: Any) -> bool:
    """Equal values can be told apart only if they are zeros. For bytes, that sort is the faster."""
    if values.dtype.kind != "f":
        return bool(values.itemsize == 1)
    bits = values.view(f"i{values.itemsize}")
    return bool(bits.min() == -(1 << (8 * values.itemsize - 1)))


def _sort(values: Any) -> None:
    values.sort(kind="stable" if _needs_stable_sort(values) else None)


def sorted_at_once(rows: Array) -> Array | None:
    """For a few real numbers that no task is using; otherwise None."""
    # A copy by a pass turns every true byte into 1, which bools need.
    if rows.size > _FEW or rows.dtype.kind in "bc" or not (elements := _core.idle_bytes(rows)):
        return None
    values = _numpy_array()(rows.shape, rows.dtype.name, bytearray(elements))
    # Bytes that only look like a negative zero do no harm.
    has_zeros = _NEGATIVE_ZERO[-rows.dtype.itemsize :] in elements
    values.sort(-1, "stable" if has_zeros else None)
    return _core.copy_of_buffer(values, rows.dtype)


@cache
def _numpy_array() -> Any:
    import numpy

    return numpy.ndarray


def _submit(function: Callable[[Any], None], part: Array) -> None:
    from quiesce._tasks import task, update  # That module stands on this package.

    task(function, update(part), name="sort")


def _sort_long_row(row: Array) -> None:
    """Splits it at its median, and then the halves, which run side by side."""
    is_sorted = False

    def split(values: Any) -> None:
        nonlocal is_sorted
        if values.size == size and _needs_stable_sort(values):
            values.sort(kind="stable")
            is_sorted = True
        elif not is_sorted:
            values.partition(values.size // 2)

    def finish(values: Any) -> None:
        if not is_sorted:
            values.sort()

    size, parts = row.size, [row]
    halvings = min((_core.threads() - 1).bit_length(), (size // _PIECE).bit_length() - 1)
    for _ in range(min(halvings, _MOST_HALVINGS)):
        for part in parts:
            _submit(split, part)
        parts = [half for x in parts for half in (x[: x.size // 2], x[x.size // 2 :])]
    for part in parts:
        _submit(finish if len(parts) > 1 else _sort, part)


def _partition_order(places: Sequence[int], source: Any, target: Any) -> None:
    target[...] = source.argpartition(places)


def partitioning_order(x: Array, axis: int, places: Sequence[int]) -> Array | None:
    """Rows of indices that partition along `axis`. None where a sort is as quick, or has to do."""
    length = x.shape[axis]
    is_small = length < _SHORTEST_PARTITIONED or x.size < _FEWEST_PARTITIONED
    if is_small or not places or _core.is_closed():
        return None
    from quiesce._tasks import read, task, write  # That module stands on this package.

    rows = moveaxis(x, axis, -1)
    # Memory that another library shares could change under a task.
    table = reshape(rows, (-1, length), copy=_core.is_shared(rows) or None)
    order = _core.allocate(table.shape, _core.int64, rows.device)
    step = max(_PIECE // length, 1)
    for first in range(0, len(table), step):
        source, target = table[first : first + step], order[first : first + step]
        task(partial(_partition_order, places), read(source), write(target), name="argpartition")
    return reshape(order, rows.shape)


def sorted_rows(rows: Array, places: Sequence[int] | None = None) -> Array | None:
    """A copy with each row sorted, or only partitioned at `places`.

    It is None once the interpreter takes no more tasks.
    """
    if (result := _core.sort_short_rows(rows, False)) is not None:
        return result
    arrange: Callable[[Any], None] = _sort if places is None else methodcaller("partition", places)
    # A copy by a pass also turns every true byte into 1, which bools need.
    if rows.dtype.kind != "b" and (elements := _core.idle_bytes(rows)):
        values = _numpy_array()(rows.shape, rows.dtype.name, bytearray(elements))
        arrange(values)
        return _core.copy_of_buffer(values, rows.dtype)
    is_quick = rows.size < _PIECE and _core.is_idle(rows)
    if not is_quick and _core.is_closed():
        return None
    result = _core.allocate(rows.shape, rows.dtype, rows.device)
    result[...] = rows
    length = result.shape[-1]
    if result.size == 0 or length == 1:
        return result
    table = _core.reshaped(result, (result.size // length, length))
    assert table is not None
    if is_quick:
        arrange(to_numpy(table))
    elif places is None and length >= 2 * _PIECE and len(table) < _core.threads():
        for row in table:
            _sort_long_row(row)
    else:
        step = max(_PIECE // length, 1)
        for first in range(0, len(table), step):
            _submit(arrange, table[first : first + step])
    return result
