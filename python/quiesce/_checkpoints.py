"""Checkpoints: named arrays in a Zarr folder that is complete or absent."""

from __future__ import annotations

import errno
import os
from collections.abc import Mapping
from typing import Any

from quiesce import _core
from quiesce._core import Array
from quiesce._exit import expect_tasks
from quiesce._failures import Outcome
from quiesce._tasks import Future
from quiesce.array._conversion import own_array


def save(folder: str | os.PathLike[str], arrays: Mapping[str, Any], /) -> Future[None]:
    """Saves the arrays as they are at this point of the program, and returns at once.

    A value is anything that `asarray` takes. The folder's checkpoint is replaced only when the new
    one is complete.
    """
    if not isinstance(arrays, Mapping) or not all(isinstance(name, str) for name in arrays):
        raise TypeError("save takes a mapping from names to arrays")
    items = [(name, own_array(value)) for name, value in arrays.items()]
    expect_tasks()
    return Future(_core.save(os.fsencode(folder), items), Outcome())


def restore(folder: str | os.PathLike[str], /) -> dict[str, Array]:
    """The arrays of a checkpoint, on the CPU. A number comes back as an array of no dimensions.

    It raises `FileNotFoundError` if there is none, and `CheckpointError` if it is damaged.
    """
    items = _core.restore(os.fsencode(folder))
    if items is None:
        raise FileNotFoundError(errno.ENOENT, "there is no checkpoint", os.fspath(folder))
    return dict(items)
