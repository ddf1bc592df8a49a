"""What runs a task's function on one of the runtime's threads, and keeps what came of it."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from types import TracebackType
from typing import Any

from quiesce import _core
from quiesce.array._exchange import DeviceView


class Outcome:
    __slots__ = ("__weakref__", "error", "value")

    def __init__(self) -> None:
        self.value: Any = None
        self.error: BaseException | None = None


def _duplicate(error: BaseException) -> BaseException:
    kind = type(error)
    try:
        # An initialiser in Python may take other arguments than those that it passed on.
        in_python = hasattr(kind.__init__, "__code__")
        arguments: Any = error.args if in_python else error.__reduce__()[1]
        twin = kind.__new__(kind, *arguments) if in_python else kind(*arguments)
        twin.args = error.args
        twin.__dict__.update(error.__dict__)
    except Exception:
        return error
    twin.__cause__, twin.__context__ = error.__cause__, error.__context__
    twin.__suppress_context__ = error.__suppress_context__
    return twin


class Recall:
    """Gives a task's exception each time that it is to be raised.

    The runtime holds this for as long as an array that the task spoilt lives. The collector cannot
    see through the runtime, so nothing here may lead to an array; but a raised exception leads to
    every frame that it has passed. So only the future holds the exception itself. Once that has
    gone, copies are raised.
    """

    def __init__(self, error: BaseException, trace: TracebackType | None, outcome: Outcome) -> None:
        self._model = _duplicate(error)
        self._trace = trace
        self._outcome = weakref.ref(outcome)

    def __call__(self) -> BaseException:
        outcome = self._outcome()
        error = None if outcome is None else outcome.error
        return (_duplicate(self._model) if error is None else error).with_traceback(self._trace)


def _describe_failure(error: BaseException, outcome: Outcome) -> tuple[str, Recall]:
    import traceback

    trace = error.__traceback__ and error.__traceback__.tb_next
    outcome.error = error.with_traceback(trace)
    text = "\n" + "".join(traceback.format_exception(error)).rstrip()
    # The frames' variables are views, which keep their arrays.
    seen: list[BaseException] = [error]
    for each in seen:
        traceback.clear_frames(each.__traceback__)
        behind = (each.__cause__, each.__context__)
        seen += [other for other in behind if other is not None and other not in seen]
    return text.encode(errors="backslashreplace").decode(), Recall(error, trace, outcome)


class Job:
    __slots__ = ("_device", "_function", "_outcome", "_view")

    def __init__(self, function: Callable[..., Any], device: str, outcome: Outcome) -> None:
        # Here, since an import on the task's thread could wait for the module that submits it.
        import numpy

        self._view = numpy.asarray
        self._function = function
        self._device = device
        self._outcome = outcome

    def run(self, memories: list[_core.Memory], stream: int) -> tuple[str, Recall] | None:
        """Returns the text of the exception and a way to recall it, if the function raises one."""
        views: list[Any] = []
        try:
            if self._device == "cpu":
                views += map(self._view, memories)
                self._outcome.value = self._function(*views)
            else:
                views += [DeviceView(each, self._device, stream) for each in memories]
                try:
                    self._outcome.value = self._function(*views, stream=stream)
                finally:
                    while views:
                        views.pop()._join_consumers()
        except BaseException as error:
            return _describe_failure(error, self._outcome)
        finally:
            # A traceback leads to this frame.
            del self._function, self._outcome, views[:], memories[:]
        return None
