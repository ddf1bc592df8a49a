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


def _status_of(cause: BaseException) -> int:
    if isinstance(cause, SystemExit) and isinstance(cause.code, int | None):
        return cause.code or 0
    return _INTERRUPTED if isinstance(cause, KeyboardInterrupt) else 1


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


def _drain(status: int, ended_by: BaseException | None = None) -> int:
    """Returns the status to end with. The C library's exit uses that in place of 0 by itself."""
    try:
        try:
            if isinstance(ended_by, KeyboardInterrupt) and _core.has_pending():
                raise KeyboardInterrupt
            return _core.finish(status)
        except BaseException as cause:  # A signal handler raised it.
            _call_off(cause)
            status = status or _status_of(cause) or 1
            return _core.finish(status)
    except BaseException:
        return _core.abandon(status or _INTERRUPTED)


def _finish(status: int = 0) -> int:
    status = _drain(status, None if hasattr(sys, "ps1") else getattr(sys, "last_value", None))
    _core.close()
    # A daemon thread may have started one meanwhile, which could never get the GIL later.
    return _drain(status)


def _is_child() -> bool:
    multiprocessing = sys.modules.get("multiprocessing")
    return multiprocessing is not None and multiprocessing.parent_process() is not None


class _Child:
    """What is known of this process, should it be a child of `multiprocessing`."""

    is_watched = False
    status = 0

    @classmethod
    def forget(cls) -> None:
        cls.is_watched, cls.status = False, 0

    @classmethod
    def drain(cls) -> None:
        cause = sys.exception()  # It is on its way out of the child's target.
        cls.status = _drain(_status_of(cause) if cause else 0, cause)


def watch_child() -> None:
    """Has a child finish its tasks before it closes its queues. A fork drops such a request."""
    if not _Child.is_watched and _is_child():
        from multiprocessing import util

        _Child.is_watched = True
        util.Finalize(None, _Child.drain, exitpriority=sys.maxsize)


def _finish_forked_child() -> None:
    """A child of `multiprocessing` joins its threads next, and then skips the exit handlers."""
    if not _is_child():
        return
    leave = os._exit

    def finish_and_leave(status: int) -> NoReturn:
        os._exit = leave
        try:
            status = _finish(status or _Child.status)
            for stream in (sys.stdout, sys.stderr):
                with contextlib.suppress(AttributeError, OSError, ValueError):
                    stream.flush()
        finally:
            leave(status)

    os._exit = finish_and_leave


def register() -> None:
    atexit.register(_finish)
    os.register_at_fork(after_in_child=_Child.forget)
    try:
        # The hook through which concurrent.futures finishes its own work.
        threading._register_atexit(_finish_forked_child)  # type: ignore[attr-defined]
    except RuntimeError:  # The main thread has ended already.
        _finish_forked_child()
