"""Finishes the pending tasks while there is still an interpreter to run them."""

import atexit
import contextlib
import os
import sys
import threading
from typing import NoReturn

from quiesce import _core

# What a shell shows for a program that SIGINT ended.
_INTERRUPTED = 130


def _script_was_interrupted() -> bool:
    last = getattr(sys, "last_value", None)
    return isinstance(last, KeyboardInterrupt) and not hasattr(sys, "ps1")


def _drain(status: int) -> int:
    status = _core.finish(status)
    _core.close()
    # A daemon thread may have started one meanwhile, which could never get the GIL later.
    return _core.finish(status)


def _call_off(cause: BaseException) -> None:
    state = _core.report()
    _core.cancel()
    with contextlib.suppress(OSError, ValueError):
        print(
            f"quiesce: {type(cause).__name__} calls off the tasks that have not started. "
            f"Ctrl-C abandons those that are running.\n{state}",
            end="",
            file=sys.stderr,
            flush=True,
        )


def _finish(status: int = 0) -> int:
    """Returns the status to end with. The C library's exit uses that in place of 0 by itself."""
    try:
        try:
            if _script_was_interrupted() and _core.has_pending():
                raise KeyboardInterrupt
            return _drain(status)
        except BaseException as cause:  # A signal handler raised it.
            status = status or (_INTERRUPTED if isinstance(cause, KeyboardInterrupt) else 1)
            _call_off(cause)
            return _drain(status)
    except BaseException:
        _core.close()
        return _core.abandon(status or _INTERRUPTED)


def _finish_forked_child() -> None:
    """A child of `multiprocessing` joins its threads next, and then skips the exit handlers."""
    multiprocessing = sys.modules.get("multiprocessing")
    if multiprocessing is None or multiprocessing.parent_process() is None:
        return
    leave = os._exit

    def finish_and_leave(status: int) -> NoReturn:
        os._exit = leave
        try:
            status = _finish(status)
            for stream in (sys.stdout, sys.stderr):
                with contextlib.suppress(AttributeError, OSError, ValueError):
                    stream.flush()
        finally:
            leave(status)

    os._exit = finish_and_leave


def register() -> None:
    atexit.register(_finish)
    try:
        # The hook through which concurrent.futures finishes its own work.
        threading._register_atexit(_finish_forked_child)  # type: ignore[attr-defined]
    except RuntimeError:  # The main thread has ended already.
        _finish_forked_child()
