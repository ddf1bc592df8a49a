"""Finishes the pending tasks while there is still an interpreter to run them."""

import atexit
import os
import sys

from quiesce import _core


def _tasks_run() -> int:
    return sum(_core.usage(device)["tasks"] for device in _core.devices())


def _was_interrupted() -> bool:
    last = getattr(sys, "last_value", None)
    return isinstance(last, KeyboardInterrupt) and not hasattr(sys, "ps1")


def _finish() -> None:
    """Waits as long as tasks keep ending. The runtime's own exit names those that are left."""
    try:
        finished = _core.finished()
        if finished is None:
            return
        if _was_interrupted():
            _core.cancel()
        # The runtime has accepted the variable.
        patience = float(os.environ.get("QUIESCE_STALL") or 0) or 30.0
        before = _tasks_run()
        while not finished.wait(patience) and before != (before := _tasks_run()):
            pass
    except KeyboardInterrupt:
        _core.cancel()
    finally:
        _core.close()


def register() -> None:
    atexit.register(_finish)
