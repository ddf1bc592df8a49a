"""Keeps a task's outcome, and its exception for as long as that may have to be raised."""

from __future__ import annotations

import weakref
from collections.abc import Generator
from types import FunctionType, MemberDescriptorType, TracebackType
from typing import Any

from quiesce import _core


class Outcome:
    __slots__ = ("__weakref__", "error", "trace", "value")

    def __init__(self) -> None:
        self.value: Any = None
        self.error: BaseException | None = None
        self.trace: TracebackType | None = None


def _duplicate(error: BaseException) -> BaseException:
    kind = type(error)
    try:
        # An initialiser in Python may take other arguments than those that it passed on.
        in_python = hasattr(kind.__init__, "__code__")
        arguments: Any = error.args if in_python else error.__reduce__()[1]
        twin = kind.__new__(kind, *arguments) if in_python else kind(*arguments)
        twin.args = error.args
        twin.__dict__.update(error.__dict__)
        for base in kind.__mro__:
            for name, slot in vars(base).items() if "__slots__" in vars(base) else ():
                if isinstance(slot, MemberDescriptorType) and hasattr(error, name):
                    setattr(twin, name, getattr(error, name))
    except Exception:
        return error
    twin.__cause__, twin.__context__ = error.__cause__, error.__context__
    twin.__suppress_context__ = error.__suppress_context__
    return twin.with_traceback(error.__traceback__)


def _unstarted() -> Generator[None, None, None]:
    yield


def _lines_only(trace: TracebackType | None) -> TracebackType | None:
    """A traceback that prints the same lines, and whose frames lead to nothing."""
    entries: list[TracebackType] = []
    while trace is not None:
        entries.append(trace)
        trace = trace.tb_next
    for entry in reversed(entries):
        real, line = entry.tb_frame.f_code, entry.tb_lineno or 0
        code = _unstarted.__code__.replace(
            co_filename=real.co_filename, co_name=real.co_name, co_firstlineno=line
        )
        trace = TracebackType(trace, FunctionType(code, {})().gi_frame, -1, line)
    return trace


def _chain(error: BaseException) -> list[BaseException]:
    """It and all those behind it."""
    found = [error]
    for each in found:
        for other in (each.__cause__, each.__context__):
            if other is not None and not any(other is known for known in found):
                found.append(other)
    return found


def _detached(error: BaseException) -> BaseException:
    twins = {id(each): _duplicate(each) for each in _chain(error)}
    for twin in twins.values():
        suppressed = twin.__suppress_context__
        twin.__traceback__ = _lines_only(twin.__traceback__)
        twin.__cause__ = twins.get(id(twin.__cause__))
        twin.__context__ = twins.get(id(twin.__context__))
        twin.__suppress_context__ = suppressed
    return twins[id(error)]


class Recall:
    """Gives a task's exception each time that it is to be raised.

    The runtime holds this for as long as an array that the task spoilt lives. The collector cannot
    see through the runtime, so nothing here may lead to an array; but an exception leads to every
    frame that it has passed. So only the future holds the exception itself. Once that has gone,
    copies are raised.
    """

    def __init__(self, error: BaseException, outcome: Outcome) -> None:
        self._model = _detached(error)
        self._trace = self._model.__traceback__
        self._outcome = weakref.ref(outcome)

    def __call__(self) -> BaseException:
        outcome = self._outcome()
        if outcome is None or outcome.error is None:
            return _duplicate(self._model).with_traceback(self._trace)
        return outcome.error.with_traceback(outcome.trace)


def record_failure(error: BaseException, outcome: Outcome) -> tuple[str, Recall]:
    """For an exception that has just been caught. Returns its text, and a way to recall it."""
    import traceback

    outcome.trace = error.__traceback__ and error.__traceback__.tb_next
    outcome.error = error.with_traceback(outcome.trace)
    text = "\n" + "".join(traceback.format_exception(error)).rstrip()
    # The frames' variables are views, which keep their arrays.
    for each in _chain(error):
        traceback.clear_frames(each.__traceback__)
    return text.encode(errors="backslashreplace").decode(), Recall(error, outcome)


def other_errors() -> list[BaseException]:
    """The errors that the last `wait` took and did not raise, in the order of their tasks."""
    errors: list[BaseException] = []
    for raise_it in _core.other_errors():
        try:
            raise_it()
        except BaseException as error:
            errors.append(error)
    return errors
