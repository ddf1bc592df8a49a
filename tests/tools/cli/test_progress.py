"""The progress bar of `solve`, `multiply` and `bench`, and Ctrl-C while it shows."""

import contextlib
import os
import pty
import re
import select
import signal
import subprocess
import threading
from pathlib import Path

import numpy as np
import pytest
from waits import take_time


class Terminal:
    """Runs the command with its standard error on a terminal."""

    def __init__(self, quiesce, *args):
        self.screen, terminal = pty.openpty()
        self.shown = b""
        self.process = subprocess.Popen(
            [quiesce.path, *map(str, args), "-g", "0", "-t", "1"],
            stdout=subprocess.DEVNULL,
            stderr=terminal,
            # A shell's background job ignores the signal, and the command would inherit that.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        os.close(terminal)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.screen)

    def until(self, pattern):
        while not re.search(pattern, self.shown):
            assert select.select([self.screen], [], [], 100)[0], self.shown
            self.shown += os.read(self.screen, 4096)

    def finish(self):
        with contextlib.suppress(OSError):
            self.until(rb"$^x")
        return self.process.wait(60)


@pytest.mark.parametrize("command", [["solve", "slow.npy"], ["multiply", "slow.npy", "a.npy"]])
def test_a_slow_run_shows_its_stages_and_erases_them(quiesce, random, command):
    np.save("a.npy", random(50, 50))
    whole = Path("a.npy").read_bytes()
    os.mkfifo("slow.npy")
    with Terminal(quiesce, *command, "-o", "out.npy") as run:
        with open("slow.npy", "wb", buffering=0) as pipe:
            pipe.write(whole[:1000])
            run.until(rb"\r\[ *# *\] reading A, \d+ s")
            pipe.write(whole[1000:])
        assert run.finish() == 0
    assert re.search(
        rb"\] +\d+% (factorising \(lu\)|multiplying), .*\] writing, .*\r +\r$", run.shown
    )


def test_a_pipe_gets_no_bar(quiesce, random):
    np.save("a.npy", random(50, 50))
    whole = Path("a.npy").read_bytes()
    os.mkfifo("slow.npy")

    def feed_slowly():
        with open("slow.npy", "wb", buffering=0) as pipe:
            pipe.write(whole[:1000])
            take_time(0.8)  # A bar is due after half a second.
            pipe.write(whole[1000:])

    threading.Thread(target=feed_slowly, daemon=True).start()
    assert "\r" not in quiesce("solve", "slow.npy")


def test_the_bar_of_bench_grows_with_the_flops(quiesce):
    with Terminal(quiesce, "bench", "-n", 300, "-b", 100, "-l", 20_000) as run:
        run.until(rb"\] +[1-9]\d?% timing dgemm, n = 300")
        run.process.send_signal(signal.SIGINT)
        assert run.finish() == -signal.SIGINT


@pytest.mark.parametrize("command", [["solve", "a.mtx"], ["multiply", "a.mtx", "a.mtx"]])
def test_ctrl_c_ends_a_computation_and_changes_no_file(quiesce, command):
    # Tiny tiles make it take minutes.
    n = 3000
    entries = "".join(f"{i} {i} 2\n" for i in range(1, n + 1))
    Path("a.mtx").write_text(
        f"%%MatrixMarket matrix coordinate real general\n{n} {n} {n}\n{entries}"
    )
    Path("out.npy").write_text("precious")
    with Terminal(quiesce, *command, "-b", 8, "-o", "out.npy") as run:
        run.until(rb"\] +[1-9]\d?% (factorising|multiplying)")
        run.process.send_signal(signal.SIGINT)
        assert run.finish() == -signal.SIGINT
    assert sorted(os.listdir()) == ["a.mtx", "out.npy"]
    assert Path("out.npy").read_text() == "precious"


def test_ctrl_c_leaves_nothing_of_a_file_that_is_being_written(quiesce, random):
    np.save("column.npy", random(5000, 1))
    np.save("row.npy", random(1, 5000))
    with Terminal(quiesce, "multiply", "column.npy", "row.npy", "-o", "out.mtx.gz") as run:
        run.until(rb"(?s)writing.*writing.*writing")
        assert any(name.endswith(".partial") for name in os.listdir())
        run.process.send_signal(signal.SIGINT)
        assert run.finish() == -signal.SIGINT
    assert sorted(os.listdir()) == ["column.npy", "row.npy"]
