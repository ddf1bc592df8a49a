"""Quiesce: asynchronous arrays on CPUs and GPUs, and Python functions as tasks on them.

`quiesce.array` has the arrays, and `quiesce.linalg` the solvers. All of it is for one process.
"""

from quiesce import _blas_pool  # noqa: F401 (it decides how `_core` is loaded)

# isort: split
from quiesce import _core, _exit, array, linalg
from quiesce._checkpoints import restore, save
from quiesce._core import CheckpointError, DeadlockError, DeviceError, Error
from quiesce._failures import other_errors
from quiesce._tasks import Future, read, task, update, wait, write

__version__: str = _core.version
__all__ = [
    "CheckpointError",
    "DeadlockError",
    "DeviceError",
    "Error",
    "Future",
    "array",
    "linalg",
    "other_errors",
    "read",
    "restore",
    "save",
    "task",
    "update",
    "wait",
    "write",
]

_exit.register()
