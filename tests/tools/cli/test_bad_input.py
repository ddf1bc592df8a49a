"""Bad input gets one line that names the cause, a status from 1 to 125, and changes no file."""

import os
import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

SPARSE = "%%MatrixMarket matrix coordinate real general\n"


@pytest.fixture(autouse=True)
def files(quiesce):
    """A good matrix, and an output file that must survive."""
    np.save("good.npy", np.eye(3))
    Path("out.npy").write_text("precious")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "a subcommand is required"),
        ("invert", "invert"),
        ("solve", "A is required"),
        ("solve good.npy good.npy extra", "extra"),
        ("solve good.npy --fast", "--fast"),
        ("solve absent.mtx", "absent.mtx: cannot open: No such file"),
        ("solve .", "Is a directory"),
        ("solve /dev/null", "empty"),
        ("solve /dev/zero", "/dev/zero:1: the line is longer"),
        ("solve good.npy --method svd", "--method: unknown method 'svd'"),
        ("solve good.npy -t 0", "-t: '0' is not a whole number from 1"),
        ("solve good.npy -b -4", "-b: '-4'"),
        ("solve good.npy -g 99", "-g 99 asks for more GPUs than the 0 available"),
        ("solve absent.mtx --output x.xls", "x.xls: unknown output format"),
        ("solve absent.mtx --output absent/x.npy", "absent/x.npy: cannot write"),
        ("solve good.npy --output /dev/full", "/dev/full: cannot write: No space left"),
        ("multiply good.npy good.npy", "--output is required"),
        ("bench -o qgemm", "unknown operation 'qgemm'"),
        ("bench -n 10:20:0", "-n: the range '10:20:0' has a zero step"),
        ("bench -m 20:10:5", "ends before it starts"),
        ("bench -n 1:2000000000", "too many values"),
        ("bench -n 1:2:3:4", "is not FIRST:LAST:STEP"),
        ("bench -n 10,,20", "-n: ''"),
        ("bench -k 99999999999999999999", "-k: '99999999999999999999'"),
        ("bench -b 0", "-b: '0'"),
        ("bench -l 0", "-l: '0'"),
        ("bench -g 99", "more GPUs"),
        ("bench -P 2", "-P 2 does not divide the number of ranks"),
        ("bench -n 10,2000000000", "of memory, but only"),
    ],
)
def test_arguments(quiesce, arguments, cause):
    assert cause in quiesce.refusal(*arguments.split())


@pytest.mark.parametrize("subcommand", ["devices", "bench", "solve good.npy"])
def test_a_bad_setting_is_named(quiesce, subcommand):
    assert "QUIESCE_DEVICES" in quiesce.refusal(*subcommand.split(), devices="abacus")


@pytest.mark.parametrize("subcommand", ["solve", "multiply"])
@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("3 3 2\n1 1 1\n", "a.mtx:3: truncated"),
        ("3 3 1\n4 1 1\n", "a.mtx:3: row index 4 is out of range"),
        ("3 3 1\n1 1 nan\n", "a.mtx:3: 'nan' is NaN"),
        ("2 2 0\n", "the shapes do not match"),
    ],
)
def test_files(quiesce, subcommand, body, cause):
    Path("a.mtx").write_text(SPARSE + body)
    assert cause in quiesce.refusal(subcommand, "a.mtx", "good.npy", "--output", "out.npy")


@pytest.mark.parametrize("n", [3 * 10**6, 2**32, 2**64 - 1])
def test_a_header_that_asks_for_too_much(quiesce, n):
    Path("a.mtx").write_text(f"{SPARSE}{n} {n} 0\n")
    with open("a.npy", "wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (n, n)}
        np.lib.format.write_array_header_1_0(file, header)
    for name in ("a.mtx", "a.npy"):
        message = quiesce.refusal("solve", name, "--output", "out.npy")
        assert name in message
        assert "of memory, but only" in message


def test_a_product_too_large_for_memory(quiesce):
    Path("a.mtx").write_text(SPARSE + "9000000 1 0\n")
    Path("b.mtx").write_text(SPARSE + "1 9000000 0\n")
    assert "needs 589.4 TiB" in quiesce.refusal("multiply", "a.mtx", "b.mtx", "--output", "out.npy")


@pytest.mark.parametrize(
    ("a", "b", "cause"),
    [
        (np.ones((3, 2)), np.ones(3), "a.npy (3 x 2) is not square"),
        ([[2, 1], [0, 2]], [1, 1], "cholesky needs: A(2, 1) is 0 but A(1, 2) is 1"),
        ([[1e20, 0, 0], [0, 2, 1], [0, 0, 2]], [1, 1, 1], "not symmetric, as --method cholesky"),
        ([[2, 1j], [1j, 2]], [1, 1], "needs: A(2, 1) is 0+1i but A(1, 2) is 0+1i"),
        ([[2 + 1j]], [1], "not Hermitian, as --method cholesky needs: A(1, 1) is 2+1i, not real"),
        (np.diag([1, 1, 1, 1, -1, 1, 1]), np.ones(7), "definite: Cholesky fails at column 5"),
        (np.zeros((5, 5)), np.ones((5, 0)), "Cholesky fails at column 1"),
    ],
)
def test_what_cholesky_cannot_solve(quiesce, a, b, cause):
    np.save("a.npy", a)
    np.save("b.npy", b)
    arguments = ["a.npy", "b.npy", "--output", "out.npy", "-b", 2, "--method", "cholesky"]
    assert cause in quiesce.refusal("solve", *arguments)


@pytest.mark.parametrize(
    ("a", "b", "cause"),
    [
        (np.zeros((5, 5)), np.ones((5, 0)), "a.npy: the matrix is singular: column 1 is zero"),
        (np.ones((5, 5)), np.ones(5), "singular: column 2 is zero, or a combination"),
        (np.arange(1, 10).reshape(3, 3) / 10, np.ones(3), "singular"),
        (np.eye(5, 3) * [1, 0, 1], np.ones(5), "rank-deficient: column 2 "),
        ((np.eye(5, 3) * [1, 0, 1]).T, np.ones(3), "rank-deficient: row 2 "),
        (np.arange(15).reshape(5, 3), np.ones(5), "rank-deficient"),
        ([[1e-200]], [1e200], "the solution is not finite"),
        ([[1e200]], [1e-200], "the solution underflows"),
        ([[1]], [np.inf], "b.npy: element [0] is infinite"),
    ],
)
def test_systems_that_cannot_be_solved(quiesce, a, b, cause):
    np.save("a.npy", a)
    np.save("b.npy", b)
    assert cause in quiesce.refusal("solve", "a.npy", "b.npy", "--output", "out.npy", "-b", 2)


def test_a_product_that_overflows(quiesce):
    np.save("a.npy", [[1e200]])
    assert "not finite" in quiesce.refusal("multiply", "a.npy", "a.npy", "--output", "out.npy")


def test_control_characters_in_a_name_are_escaped(quiesce):
    assert "é\\n\\x1b[2J.mtx: cannot open" in quiesce.refusal("solve", "é\n\x1b[2J.mtx")


@pytest.mark.parametrize("output", ["out.npy", "new.mtx", "new.mtx.gz"])
def test_running_out_of_room_while_writing(quiesce, random, output):
    np.save("a.npy", random(100, 100))

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))

    message = quiesce.refusal("multiply", "a.npy", "a.npy", "--output", output, preexec_fn=limit)
    assert f"{output}: cannot write: File too large" in message


@pytest.mark.parametrize("arguments", ["--help", "devices", "bench", "solve good.npy -o out.npy"])
def test_standard_output_that_fails(quiesce, arguments):
    with open("/dev/full", "w") as full:
        assert "standard output" in quiesce.refusal(*arguments.split(), stdout=full)
    assert "standard output" in quiesce.refusal(*arguments.split(), preexec_fn=lambda: os.close(1))


def test_ctrl_c_changes_no_file(quiesce):
    os.mkfifo("slow.mtx")
    # A shell's background job ignores the signal, and the command would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    command = [quiesce.path, "solve", "slow.mtx", "--output", "out.npy", "-g", "0"]
    process = subprocess.Popen(command)
    with open("slow.mtx", "w"):  # Opens once the command is reading.
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == -signal.SIGINT
    assert sorted(os.listdir()) == ["good.npy", "out.npy", "slow.mtx"]
    assert Path("out.npy").read_text() == "precious"
