"""The package under `ulimit -v` and `ulimit -d`."""

import os
import subprocess
import sys

import pytest

SCRIPT = """
import multiprocessing, os
import quiesce.array
threads = len(os.listdir("/proc/self/task"))
child = multiprocessing.get_context("fork").Process(target=int)
child.start()
child.join()
print(threads, child.exitcode, os.environ.get("OPENBLAS_NUM_THREADS"))
"""


@pytest.mark.limits_memory
@pytest.mark.parametrize(("limit", "threads"), [("-v 180000", None), ("-d 100000", "2")])
def test_fork_and_exit_need_no_room_for_the_threads_of_blas(limit, threads):
    environment = {k: v for k, v in os.environ.items() if not k.endswith("_NUM_THREADS")}
    result = subprocess.run(
        ["sh", "-c", f'ulimit {limit}; exec "$0" -c "$1"', sys.executable, SCRIPT],
        env=environment | ({"OPENBLAS_NUM_THREADS": threads} if threads else {}),
        capture_output=True,
        text=True,
        timeout=100,
        check=False,
    )
    assert (result.returncode, result.stdout, result.stderr) == (0, f"1 0 {threads}\n", "")
