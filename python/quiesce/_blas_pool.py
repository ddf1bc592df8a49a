"""Loads `_core`, without OpenBLAS's own threads where address space is limited.

We have no use for them, but each takes 136 MiB. One that is refused spins, and `fork` and exit then
wait for it. OpenBLAS starts them as it is loaded, so the package imports this module first.
"""

import importlib
import os
import resource

_THREADS = "OPENBLAS_NUM_THREADS"


def _load_core() -> None:
    limits = (resource.getrlimit(each)[0] for each in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    if all(each == resource.RLIM_INFINITY for each in limits):
        return
    before = os.environ.get(_THREADS)
    os.environ[_THREADS] = "1"
    try:
        importlib.import_module("quiesce._core")
    finally:
        if before is None:
            del os.environ[_THREADS]
        else:
            os.environ[_THREADS] = before


_load_core()
