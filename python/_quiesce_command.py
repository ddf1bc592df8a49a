"""The wheel's `quiesce` script. It replaces Python with the program inside the package.

It is outside the package, because importing that would load the engine and BLAS for nothing.
"""

import os
import signal
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(__file__), "quiesce", "bin", "quiesce")
    if not os.path.exists(program):
        sys.exit(
            "quiesce: this package was built without the command, which needs CLI11, "
            "nlohmann-json and zlib; install them, and build it again"
        )
    # A program under `quiesce run` is not to inherit what Python has changed as it started: it
    # ignores these signals, and may set LC_CTYPE.
    for each in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(each, signal.SIG_DFL)
    with open("/proc/self/environ", "rb") as file:
        settings = [each.partition(b"=") for each in file.read().split(b"\0")]
    os.execve(program, [program, *sys.argv[1:]], {name: to for name, _, to in settings if name})
