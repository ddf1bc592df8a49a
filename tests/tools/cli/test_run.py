"""`quiesce run` becomes the program. tests/frontends/drop_in has the calls that it takes."""

import os
import re
import shutil
import signal
import sys
from pathlib import Path

import pytest

PRODUCT = "import numpy as np; print((np.ones((60, 60)) @ np.ones((60, 60))).sum())"


def test_arguments_input_and_status_pass_through(quiesce):
    script = 'cat; printf "<%s>" "$@"; exit 7'
    result = quiesce.run("run", "--", "sh", "-c", script, "sh", "--summary", "a b", "", input="in")
    assert (result.returncode, result.stdout, result.stderr) == (7, "in<--summary><a b><>", "")


def test_the_program_has_the_signals_that_it_would_have_had(quiesce):
    assert quiesce.run("run", "sh", "-c", "kill -TERM $$").returncode == -signal.SIGTERM
    assert quiesce.run("run", "sh", "-c", "kill -PIPE $$").returncode == -signal.SIGPIPE


def test_the_summary_shows_what_min_size_takes(quiesce):
    result = quiesce.run("run", "--min-size", 60, "--summary", "--", sys.executable, "-c", PRODUCT)
    assert (result.returncode, result.stdout) == (0, "216000.0\n")
    assert re.search(r"\n  dgemm +1 +1 +0 +\d\.\d{3} +0 ", result.stderr)
    assert quiesce("run", sys.executable, "-c", PRODUCT) == "216000.0\n"


def test_the_summary_says_when_there_was_no_call(quiesce):
    assert "made no call" in quiesce.run("run", "--summary", "true").stderr


def test_libraries_that_are_preloaded_already_follow_ours(quiesce):
    found = quiesce("run", "printenv", "LD_PRELOAD", env={"LD_PRELOAD": "libm.so.6"}).strip()
    assert "libquiesce-lapack" in found.split(":")[0] and found.endswith(":libm.so.6")


def test_the_libraries_may_be_in_a_folder_with_a_space(quiesce, tmp_path):
    installed = Path(quiesce("run", "printenv", "LD_PRELOAD").strip().split(":")[0]).parent
    moved = tmp_path / "my libraries"
    moved.mkdir()
    for name in ["libquiesce.so*", "libquiesce-*lapack.so*", "libquiesce-linalg.so*"]:
        for library in installed.glob(name):
            shutil.copy(library, moved, follow_symlinks=False)
    for engines in installed.glob("quiesce-*"):
        (moved / engines.name).symlink_to(engines)
    settings = {"LD_LIBRARY_PATH": str(moved)}
    arguments = ["run", "--min-size", 60, "--summary", sys.executable, "-c", PRODUCT]
    result = quiesce.run(*arguments, env=settings)
    assert (result.returncode, result.stdout) == (0, "216000.0\n")
    assert re.search(r"\n  dgemm +1 +1 ", result.stderr) and "ld.so" not in result.stderr


def test_address_sanitizer_lets_our_libraries_come_first(quiesce):
    found = quiesce("run", "printenv", "ASAN_OPTIONS", env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert found == "verify_asan_link_order=0:detect_leaks=0\n"


def test_the_program_has_all_cpus_though_openmp_has_bound_the_command(quiesce):
    code = "import ctypes; print(ctypes.CDLL(None).omp_get_num_procs())"
    settings = {"LD_PRELOAD": "libgomp.so.1", "OMP_PLACES": "threads"}
    found = quiesce("run", sys.executable, "-S", "-c", code, env=settings)
    assert int(found) == len(os.sched_getaffinity(0))


@pytest.mark.parametrize("program, status", [("no-such-program", 127), (os.devnull, 126)])
def test_a_program_that_cannot_start_has_a_shells_status(quiesce, program, status):
    result = quiesce.run("run", "--", program)
    assert result.returncode == status and program in result.stderr


def test_bad_usage(quiesce):
    assert "a program to run is required" in quiesce.refusal("run", "--summary")
    assert "--min-size" in quiesce.refusal("run", "--min-size", "-1", "true")
