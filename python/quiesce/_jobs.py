"""What runs a task's function on one of the runtime's threads."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import Context
from typing import Any

from quiesce import _core
from quiesce._failures import Outcome, Recall, record_failure
from quiesce.array._exchange import DeviceView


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
        # The thread may be that of a task which waits for this one, under its own numpy.errstate.
        call = Context().run
        try:
            if self._device == "cpu":
                views += map(self._view, memories)
                self._outcome.value = call(self._function, *views)
            else:
                views += [DeviceView(each, self._device, stream) for each in memories]
                try:
                    self._outcome.value = call(self._function, *views, stream=stream)
                finally:
                    while views:
                        views.pop()._join_consumers()
        except BaseException as error:
            return record_failure(error, self._outcome)
        finally:
            # A traceback leads to this frame.
            del self._function, self._outcome, views[:], memories[:]
        return None
