"""What NumPy and SciPy write is read as they read it, and they read back every digit."""

import gzip
import io
import os
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal


def as_read(quiesce, name, columns, output="out.npy", **options):
    """Multiplying by the identity is exact, so it shows what the command read."""
    np.save("identity.npy", np.eye(columns))
    quiesce("multiply", name, "identity.npy", "--output", output, **options)
    return np.load(output) if output.endswith(".npy") else scipy.io.mmread(output)


@pytest.mark.parametrize("layout", ["C<", "F>"])
@pytest.mark.parametrize("code", np.typecodes["AllFloat"] + "bhiqBHIQ?")
def test_npy_types(quiesce, random, code, layout):
    dtype = np.dtype(code).newbyteorder(layout[1])
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        a = np.array([[limits.min, 1, 2], [3, 100, limits.max]], dtype=dtype)
    else:
        a = random(2, 3, dtype=complex if dtype.kind == "c" else float)
        a = a > 0 if dtype.kind == "b" else a
    a = a.astype(dtype, order=layout[0])
    np.save("a.npy", a)
    result = as_read(quiesce, "a.npy", 3)
    assert result.dtype == (np.complex128 if dtype.kind == "c" else np.float64)
    assert_array_equal(result, a.astype(result.dtype))


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_npy_versions(quiesce, random, version):
    a = random(4, 3)
    with open("a.npy", "wb") as file:
        np.lib.format.write_array(file, a, version)
    assert_array_equal(as_read(quiesce, "a.npy", 3), a)


@pytest.mark.parametrize("layout", [np.asarray, scipy.sparse.coo_matrix])
@pytest.mark.parametrize("field", ["real", "integer", "complex"])
@pytest.mark.parametrize("symmetry", ["general", "symmetric", "skew-symmetric", "hermitian"])
def test_matrix_market_kinds(quiesce, random, layout, field, symmetry):
    a = np.round(8 * random(5, 5, dtype=complex if field == "complex" else float))
    a = a.astype(int) if field == "integer" else a / 4
    a += {"general": 0, "symmetric": a.T, "skew-symmetric": -a.T, "hermitian": a.T.conj()}[symmetry]
    if (layout, field, symmetry) == (np.asarray, "complex", "skew-symmetric"):
        # SciPy 1.10 wrongly writes the diagonal of this one, and cannot read its own file.
        entries = "".join(f"{z.real} {z.imag}\n" for z in a.T[np.triu_indices(5, 1)])
        Path("a.mtx").write_text(f"%%MatrixMarket matrix array {field} {symmetry}\n5 5\n{entries}")
    else:
        scipy.io.mmwrite("a.mtx", layout(a), symmetry=symmetry)
    assert_array_equal(as_read(quiesce, "a.mtx", 5), a)


@pytest.mark.parametrize("dtype", [float, complex])
@pytest.mark.parametrize("output", ["out.npy", "out.mtx", "out.mtx.gz"])
def test_output_keeps_every_digit(quiesce, random, dtype, output):
    a = random(90, 70, dtype=dtype) * 10 ** (50 * random(90, 70))
    np.save("a.npy", a)
    assert_array_equal(as_read(quiesce, "a.npy", 70, output), a)


def test_contents_decide_the_format(quiesce):
    text = "%%MatrixMarket matrix coordinate pattern general\r\n1 2 1\r\n1 2"
    Path("a.npy").write_bytes(gzip.compress(text.encode("utf-16")))
    assert_array_equal(as_read(quiesce, "a.npy", 2), [[0, 1]])


def test_input_from_a_pipe(quiesce, random):
    a = random(3, 4)
    contents = io.BytesIO()
    np.save(contents, a)
    source, sink = os.pipe()
    with open(sink, "wb") as file:
        file.write(contents.getvalue())
    with open(source, "rb"):
        assert_array_equal(as_read(quiesce, f"/dev/fd/{source}", 4, pass_fds=[source]), a)


def test_output_to_standard_output_moves_the_report(quiesce):
    np.save("a.npy", [[3.0]])
    matrix = "%%MatrixMarket matrix array real general\n1 1\n9\n"
    arguments = ["multiply", "a.npy", "a.npy", "--output", "/dev/stdout"]
    result = quiesce.run(*arguments)
    assert (result.returncode, result.stdout) == (0, matrix)
    assert "GFLOP/s" in result.stderr
    Path("log").write_text("before\n")
    with open("log", "a") as log:
        quiesce.run(*arguments, stdout=log)
    assert Path("log").read_text() == "before\n" + matrix


def test_output_may_replace_an_input(quiesce):
    np.save("a.npy", [[3.0]])
    quiesce("multiply", "a.npy", "a.npy", "--output", "a.npy")
    assert_array_equal(np.load("a.npy"), [[9]])


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((37, 23), (23, 41)),
        ((37, 23), (23,)),
        ((23,), (23, 41)),
        ((23,), (23,)),
        ((37, 23), (23, 1)),
        ((3, 0), (0, 4)),
        ((0, 3), (3, 4)),
    ],
)
@pytest.mark.parametrize("types", [(float, float), (float, complex), (complex, float)])
def test_multiply_follows_numpy(quiesce, random, left, right, types):
    a, b = random(*left, dtype=types[0]), random(*right, dtype=types[1])
    np.save("a.npy", a)
    np.save("b.npy", b)
    quiesce("multiply", "a.npy", "b.npy", "--output", "c.npy", "-b", 10)
    expected, c = np.atleast_1d(a @ b), np.load("c.npy")
    assert (c.shape, c.dtype) == (expected.shape, expected.dtype)
    assert_allclose(c, expected, atol=1e-12)
