"""Python functions as tasks, ordered by the arrays that they name."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, Generic, TypeVar

from quiesce import _core
from quiesce._core import Array
from quiesce._exit import expect_tasks
from quiesce._failures import Outcome
from quiesce._jobs import Job
from quiesce.array._arguments import checked

Result = TypeVar("Result")

_MODES = ("read", "write", "update")


class Access:
    """An array, and what a task does with it. `read`, `write` and `update` make one."""

    __slots__ = ("_array", "_mode")

    def __init__(self, array: Array, mode: str) -> None:
        self._array = checked(array)
        self._mode = _MODES.index(mode)

    def __repr__(self) -> str:
        x = self._array
        return f"quiesce.{_MODES[self._mode]}(<{x.dtype} array of shape {x.shape} on {x.device}>)"


def read(x: Array, /) -> Access:
    """The task only reads `x`, and gets a read-only view. Readers run side by side."""
    return Access(x, "read")


def write(x: Array, /) -> Access:
    """The task sets every element of `x`, and does not need the old ones."""
    return Access(x, "write")


def update(x: Array, /) -> Access:
    """The task reads and changes `x`."""
    return Access(x, "update")


class Future(Generic[Result]):
    """The outcome of a task. Dropping it does not stop the task."""

    __slots__ = ("_event", "_outcome")

    def __init__(self, event: _core.Event, outcome: Outcome) -> None:
        self._event = event
        self._outcome = outcome

    def done(self) -> bool:
        """Whether the task has ended, in whatever way. It never waits."""
        return self._event.has_ended()

    def result(self, timeout: float | None = None) -> Result:
        """Waits for the task, and returns what its function did.

        It raises the function's exception, or that of the earlier task which spoilt an input, or
        `TimeoutError` after `timeout` seconds.
        """
        if not self._event.wait(None if timeout is None else float(timeout)):
            raise TimeoutError(f"the task has not ended after {timeout} seconds")
        value: Result = self._outcome.value
        return value

    def exception(self, timeout: float | None = None) -> BaseException | None:
        """Waits as `result` does, and returns the exception that the task ended with, if any."""
        if not self.done():
            try:
                self.result(timeout)
            except BaseException as error:
                interrupts = (
                    isinstance(error, KeyboardInterrupt) and error is not self._outcome.error
                )
                if interrupts or not self.done():
                    raise
        try:
            self.result()
        except BaseException as error:
            return error
        return None


def task(
    function: Callable[..., Result],
    /,
    *accesses: Access,
    name: str | None = None,
    after: Future[Any] | Iterable[Future[Any]] = (),
    unnested: bool = False,
) -> Future[Result]:
    """Calls `function` on another thread, once the earlier work on its arrays allows.

    On the CPU it gets a NumPy view of each array. If the arrays are on a GPU, it gets an object
    with `__dlpack__` for each, and the keyword argument `stream`: the handle of the CUDA stream on
    which to enqueue its work. The views are valid until it returns.

    `name` is what reports and traces call it. It also waits for the futures in `after`. Inside
    another task, one on that task's arrays takes its place in the order, unless it is `unnested`.
    """
    if not callable(function):
        raise TypeError(f"a task needs a function, not {type(function).__name__}")
    for each in accesses:
        if not isinstance(each, Access):
            raise TypeError(
                "a task takes accesses, such as quiesce.read(x) or quiesce.update(x), "
                f"not {type(each).__name__}"
            )
    earlier = [after] if isinstance(after, Future) else list(after)
    if not all(isinstance(each, Future) for each in earlier):
        raise TypeError("after takes the futures that quiesce.task returns")
    if name is None:
        name = getattr(function, "__name__", type(function).__name__)
    device = accesses[0]._array.device if accesses else "cpu"
    expect_tasks()
    outcome = Outcome()
    event = _core.submit(
        Job(function, device, outcome),
        str(name).encode(errors="backslashreplace").decode(),
        device,
        [(each._array, each._mode) for each in accesses],
        [each._event for each in earlier],
        not unnested,
    )
    return Future(event, outcome)


def wait() -> None:
    """Computes every array, and waits for all work so far. It is for timing; nothing needs it.

    It takes all the errors that nobody has been given yet and raises the first; `other_errors` has
    the rest.
    """
    _core.wait()
