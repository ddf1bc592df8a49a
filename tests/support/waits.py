"""How a Python test waits: for something that it can observe, as waits.hpp explains."""

import threading
import time

# For a shell. It stands for a program that hangs, and ends only so that no orphan stays for ever.
HANGING_COMMAND = "sleep 600"


def until(condition, what):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline, f"the test has waited in vain until {what}"
        time.sleep(0.001)


def take_time(seconds):
    """Only for where the time is what the product measures, so that any longer one would do."""
    time.sleep(seconds)


def until_waiting(call=""):
    """Until a thread is blocked in the runtime, in a call whose name starts with `call`."""
    from quiesce import _core

    until(lambda: f" waits in {call}" in _core.report(), f"a thread waits in {call or 'a call'}")


def once_waiting(action):
    """Has a new thread call `action` once some thread is blocked in the runtime."""
    threading.Thread(target=lambda: (until_waiting(), action()), daemon=True).start()
