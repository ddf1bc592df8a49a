"""Finishes the pending tasks while there is still an interpreter to run them.

They are finished before each step of the shutdown that takes away something a task may use: the
queues of `multiprocessing`, the pools of `concurrent.futures`, and what the exit handlers close.
"""

import atexit
import contextlib
import importlib
import os
import sys
import threading
from collections.abc import Callable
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
            f"quiesce: {type(cause).__name__} cancels the tasks that have not started. "
            f"Ctrl-C abandons those that are running.\n{state}",
            end="",
            file=sys.stderr,
            flush=True,
        )


class _Process:
    """A forked child starts afresh."""

    has_tasks = False
    # To end with. The C library's exit puts it in the place of 0 by itself.
    status = 0

    @classmethod
    def forget(cls) -> None:
        cls.has_tasks, cls.status = False, 0


def _drain(ended_by: BaseException | None = None) -> None:
    if not ended_by and not hasattr(sys, "ps1"):
        ended_by = getattr(sys, "last_value", None)
    try:
        try:
            is_news = _Process.status != _INTERRUPTED
            if is_news and isinstance(ended_by, KeyboardInterrupt) and _core.has_pending():
                raise KeyboardInterrupt
            _Process.status = _core.finish(_Process.status)
        except BaseException as cause:  # A signal handler raised it.
            _Process.status = _Process.status or _status_of(cause) or 1
            _call_off(cause)
            _core.finish(_Process.status)
    except BaseException:
        _Process.status = _core.abandon(_Process.status or _INTERRUPTED)


def _finish() -> None:
    _drain()
    _core.close()
    # A daemon thread may have started one meanwhile, which could never get the GIL later.
    _drain()


def _is_child() -> bool:
    multiprocessing = sys.modules.get("multiprocessing")
    return multiprocessing is not None and multiprocessing.parent_process() is not None


def _drain_child() -> None:
    cause = sys.exception()  # It is on its way out of the child's target.
    if cause and not isinstance(cause, KeyboardInterrupt):
        _Process.status = _status_of(cause)
    _drain(cause)


def _drain_before_threads() -> None:
    _drain()
    atexit.register(_drain)  # For the tasks of threads that go on. The latest handler runs first.


def _finish_forked_child() -> None:
    """A child of `multiprocessing` joins its threads next, and then skips the exit handlers."""
    if not _is_child():
        return
    leave = os._exit

    def finish_and_leave(status: int) -> NoReturn:
        os._exit = leave
        try:
            _Process.status = status or _Process.status
            _finish()
            for stream in (sys.stdout, sys.stderr):
                with contextlib.suppress(AttributeError, OSError, ValueError):
                    stream.flush()
        finally:
            leave(status or _Process.status)

    os._exit = finish_and_leave


def _before_threads_are_joined(hook: Callable[[], None]) -> None:
    """It is how concurrent.futures finishes its own work. The latest hook runs first."""
    threading._register_atexit(hook)  # type: ignore[attr-defined]


def expect_tasks() -> None:
    if _Process.has_tasks:
        return
    _Process.has_tasks = True
    if _is_child():
        from multiprocessing import util

        util.Finalize(None, _drain_child, exitpriority=sys.maxsize)
    with contextlib.suppress(RuntimeError):  # The main thread has ended already.
        importlib.import_module("concurrent.futures.thread")
        _before_threads_are_joined(_drain_before_threads)


def register() -> None:
    atexit.register(_finish)
    os.register_at_fork(after_in_child=_Process.forget)
    try:
        _before_threads_are_joined(_finish_forked_child)
    except RuntimeError:
        _finish_forked_child()
