"""`quiesce solve` agrees with LAPACK, and its report is true."""

import json
import os
import re
import resource
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scipy.linalg
from numpy.linalg import norm
from numpy.testing import assert_allclose


@pytest.mark.parametrize("types", [(float, float), (float, complex), (complex, float)])
@pytest.mark.parametrize("shape", [(1,), (31,), (32, 1), (33, 40), (5, 0), (0, 2)])
def test_agrees_with_lapack(quiesce, random, definite, types, shape):
    a, b = definite(shape[0], types[0]), random(*shape, dtype=types[1])
    np.save("a.npy", a)
    np.save("b.npy", b)
    assert quiesce.residual("a.npy", "b.npy", "--output", "x.npy", "-b", 16) < 2
    x = np.load("x.npy")
    assert x.shape == shape
    assert_allclose(x, np.linalg.solve(a, b), atol=1e-13)


def test_without_b_the_answer_is_ones(quiesce, definite):
    np.save("a.npy", definite(300))
    report = quiesce.report("solve", "a.npy", "--output", "x.npy", "-t", 1, "-g", 0)
    assert_allclose(np.load("x.npy"), np.ones(300))
    assert report["method"].startswith("Cholesky")
    seconds, speed = (float(report[key].split()[0]) for key in ("time", "speed"))
    assert speed == pytest.approx((300**3 / 3 + 2.5 * 300**2) / seconds / 1e9, rel=0.02, abs=0.01)
    assert report["tasks"].endswith("on cpu (1 thread)")


def test_the_tile_size_is_used(quiesce, definite):
    np.save("a.npy", definite(64))
    few, many = (
        int(quiesce.report("solve", "a.npy", "-b", tile)["tasks"].split()[0]) for tile in (64, 8)
    )
    assert many > 10 * few


def test_the_residual_is_measured_against_the_whole_matrix(quiesce):
    """Cholesky sees only the lower triangle, so x is exact for it and the residual is known."""
    n, eps = 4, np.finfo(float).eps
    a = 4 * np.eye(n)
    a[0, 1] = 24 * eps
    np.save("a.npy", a)
    np.save("b.npy", np.array([[4.0, 0], [0, 8], [0, 0], [0, 0]]))
    assert quiesce.residual("a.npy", "b.npy") == pytest.approx(24 * 2 / (4 * 2 * n))


@pytest.mark.parametrize("dtype", [float, complex])
def test_asymmetry_from_rounding_is_accepted(quiesce, random, dtype):
    q, _ = np.linalg.qr(random(200, 200, dtype=dtype))
    a = q * np.logspace(0, 8, 200) @ q.conj().T
    assert not np.array_equal(a, a.conj().T)
    np.save("a.npy", a)
    assert quiesce.residual("a.npy") < 1


@pytest.mark.parametrize("scale", [1e-290, 1e290])
def test_the_scale_does_not_matter(quiesce, definite, scale):
    np.save("a.npy", scale * definite(40))
    assert 0 < quiesce.residual("a.npy") < 1


@pytest.fixture
def conditioned(random):
    """Makes an m x n matrix whose singular values fall evenly from 1 to 1 / condition."""

    def make(m, n, condition, dtype=float):
        k = min(m, n)
        u, v = (np.linalg.qr(random(size, k, dtype=dtype))[0] for size in (m, n))
        return u * np.geomspace(1, 1 / condition, k) @ v.conj().T

    return make


def solved(quiesce, a, b, *args):
    np.save("a.npy", a)
    np.save("b.npy", b)
    return quiesce.facts("a.npy", "b.npy", "-o", "x.npy", *args), np.load("x.npy")


@pytest.mark.parametrize("dtype", [float, complex])
@pytest.mark.parametrize("m", [0, 1, 15, 16, 17, 50])
@pytest.mark.parametrize("n", [0, 1, 17, 50])
def test_every_shape_agrees_with_lapack(quiesce, random, conditioned, dtype, m, n):
    a = -conditioned(m, n, 10, dtype) if m * n > 1 else -np.ones((m, n), dtype)
    b = random(m, 18)
    facts, x = solved(quiesce, a, b, "-b", 16)
    assert_allclose(x, np.linalg.lstsq(a, b, rcond=None)[0], atol=1e-11)
    assert facts["shape"] == [n, 18]
    assert facts["method"] == ("qr" if m != n else "lu" if n else "cholesky")
    assert facts["residual"] < 2
    misfit = max(norm(a @ x - b, axis=0) / norm(b, axis=0)) if m > n else None
    assert facts["misfit"] == pytest.approx(misfit)


@pytest.mark.parametrize("method", ["cholesky", "lu", "QR"])
def test_the_method_can_be_chosen(quiesce, random, definite, method):
    a, b = definite(40), random(40)
    facts, x = solved(quiesce, a, b, "--method", method, "-b", 16)
    assert facts["method"] == method.lower()
    assert_allclose(x, np.linalg.solve(a, b), atol=1e-14)


def test_lu_takes_over_when_cholesky_fails_late(quiesce, random):
    a = np.full((40, 40), -0.03) + 1.03 * np.eye(40)
    assert np.linalg.eigvalsh(a[:34, :34])[0] > 0 > np.linalg.eigvalsh(a)[0]
    b = random(40)
    facts, x = solved(quiesce, a, b, "-b", 8)
    assert facts["method"] == "lu"
    assert_allclose(x, np.linalg.solve(a, b), atol=1e-12)


def test_qr_takes_over_when_lu_is_unstable(quiesce, random):
    a = np.eye(60) - np.tri(60, k=-1)
    a[:, -1] = 1
    expected = random(60)
    facts, x = solved(quiesce, a, a @ expected)
    assert (facts["method"], facts["warning"]) == ("qr", None)
    assert_allclose(x, expected, atol=1e-13)
    facts, x = solved(quiesce, a, a @ expected, "--method", "lu")
    assert "--method qr" in facts["warning"]
    assert (facts["digits"], np.allclose(x, expected, atol=0.1)) == (0, False)


def test_a_zero_pivot_that_growth_causes_is_not_singularity(quiesce, random):
    a = np.eye(100) - np.tri(100, k=-1)
    a[:, -2:] = 1
    a[-1, -1] = 0
    expected = random(100)
    assert_allclose(solved(quiesce, a, a @ expected)[1], expected, atol=1e-11)
    assert "unstable" in quiesce.refusal("solve", "a.npy", "--method", "lu")


@pytest.mark.parametrize("shape", [(60, 60), (90, 40), (40, 90)])
@pytest.mark.parametrize("condition", [1e2, 1e9, 1e13])
def test_the_condition_and_the_digits_are_true(quiesce, random, conditioned, shape, condition):
    a = conditioned(*shape, condition)
    expected = np.linalg.qr(a.T)[0] @ random(min(shape))
    facts, x = solved(quiesce, a, a @ expected)
    assert condition / 2 < facts["condition"] < 1.1 * condition
    assert norm(x - expected) / norm(expected) < 10.0 ** -facts["digits"]
    assert facts["digits"] >= 13 - np.log10(condition)
    assert ("ill-conditioned" in (facts["warning"] or "")) == (condition > 1e11)


def test_a_large_misfit_squares_the_condition(quiesce, random, conditioned):
    a = conditioned(90, 10, 1e7)
    outside = scipy.linalg.null_space(a.T) @ random(80)
    facts, x = solved(quiesce, a, a @ np.ones(10) + outside)
    assert "least-squares problem is ill-conditioned" in facts["warning"]
    assert 1e-7 < norm(x - 1) / norm(x) < 10.0 ** -facts["digits"]


@pytest.mark.parametrize("dtype", [float, complex])
@pytest.mark.parametrize("shape", [(5, 5), (300, 300), (200, 30), (30, 200)])
def test_a_rank_that_only_rounding_fills_is_refused(quiesce, random, dtype, shape):
    rank = min(shape) - 1
    left = random(shape[0], rank, dtype=dtype)
    for right in [random(rank, shape[1]), left.conj().T][: 1 + (shape[0] == shape[1])]:
        np.save("a.npy", left @ right)
        message = quiesce.refusal("solve", "a.npy", "-o", "x.npy")
        assert ("singular" if shape[0] == shape[1] else "rank") in message


def test_a_choice_of_units_is_not_singularity(quiesce, random, definite):
    units = np.logspace(-100, 100, 30)
    band = 4 * np.eye(30) - np.eye(30, k=1) - 2 * np.eye(30, k=-1)
    for core, rows, columns in [
        (definite(30), units, units),
        (random(30, 30), units, np.ones(30)),
        (band, units, np.ones(30)),
        (band, np.ones(30), units),
        (band, units, units),
        (random(50, 30), np.ones(50), units),
    ]:
        facts, x = solved(quiesce, rows[:, None] * core * columns, rows * core.sum(axis=1))
        assert_allclose(x * columns, 1, atol=1e-11)
        assert facts["condition"] > 1e190
        assert facts["digits"] > 11


@pytest.mark.parametrize("span", [8, 40])
@pytest.mark.parametrize("kind", ["band", "bidiagonal", "complex", "mesh", "scattered"])
def test_a_sparse_matrix_whose_rows_and_columns_have_unrelated_units(quiesce, kind, span):
    generator = np.random.default_rng(span)
    eye, above = np.eye(81), np.eye(81, k=1)
    line = 2 * np.eye(9) - np.eye(9, k=1) - np.eye(9, k=-1)
    core = {
        "band": 4 * eye - above - 2 * above.T,
        "bidiagonal": 2 * eye - above,
        "complex": 4j * eye + above + above.T,
        "mesh": np.kron(line, np.eye(9)) + np.kron(np.eye(9), line),
        "scattered": 4 * eye + (generator.random((81, 81)) < 0.03),
    }[kind][generator.permutation(81)]
    rows, columns = 10.0 ** generator.uniform(-span, span, (2, 81))
    expected = generator.uniform(1, 2, 81)
    a, b = rows[:, None] * core * columns, rows * (core @ expected)
    for method in ("auto", "qr"):
        facts, x = solved(quiesce, a, b, "--method", method)
        assert facts["warning"] is None
        assert_allclose(x * columns, expected, rtol=1e-9)
    core[5] = core[6] / 3 - core[7] / 7
    np.save("a.npy", rows[:, None] * core * columns)
    assert "singular" in quiesce.refusal("solve", "a.npy")


@pytest.mark.limits_memory
@pytest.mark.parametrize("limit", [resource.RLIMIT_AS, resource.RLIMIT_DATA])
def test_a_limit_on_memory_gives_the_answer_or_a_refusal(quiesce, definite, limit):
    def within(mebibytes):
        return {"preexec_fn": lambda: resource.setrlimit(limit, (mebibytes << 20,) * 2)}

    np.save("a.npy", definite(300))
    assert "no room for BLAS" in quiesce.refusal("solve", "a.npy", "-t", 1, **within(120))
    quiesce("solve", "a.npy", "-t", 2, "-o", "x.npy", **within(400))
    assert_allclose(np.load("x.npy"), 1)


@pytest.mark.limits_memory
def test_threads_reserve_no_heaps_under_a_tight_limit(quiesce, definite):
    np.save("a.npy", definite(300))
    with subprocess.Popen(
        [quiesce.path, "solve", "a.npy", "a.npy", "-t", "2", "-o", "/dev/stdout"],
        stdout=subprocess.PIPE,
        env=os.environ | {"QUIESCE_DEVICES": "cpu"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (500 << 20,) * 2),
    ) as command:
        assert command.stdout.read(1)  # The rest of X fills the pipe, so the command stays.
        maps = Path(f"/proc/{command.pid}/maps").read_text()
        command.stdout.read()
    reserved = re.findall(r"^(\w+)-(\w+) ---p", maps, re.MULTILINE)
    assert all(int(end, 16) - int(start, 16) < 32 << 20 for start, end in reserved)


def test_subnormal_elements_lose_nothing(quiesce):
    a, b = np.array([[1.0, 2], [3, 4], [5, 7]]), np.array([1.0, 2, 4])
    _, x = solved(quiesce, np.ldexp(a, -1070), np.ldexp(b, -1070))
    assert_allclose(x, [1 / 14, 1 / 2], atol=1e-13)


def test_a_solution_that_is_only_rounding_error_is_explained(quiesce):
    facts, _ = solved(quiesce, [[1.0], [1]], [1.0, -1])
    assert "nearly orthogonal" in facts["warning"]


def test_text_and_json_have_the_same_facts(quiesce, random):
    name = 'a "quoted" \\ é\udcff.npy'
    np.save(name, random(30, 8))
    np.save("b.npy", random(30))
    text, facts = quiesce.report("solve", name, "b.npy"), quiesce.facts(name, "b.npy")
    assert 'a "quoted" \\ é\ufffd.npy' in facts["problem"]
    assert text["method"].startswith("least squares")
    for key in ("residual", "misfit", "condition", "digits"):
        assert float(text[key].split()[0].rstrip(",")) == pytest.approx(facts[key], rel=0.01)
    assert int(text["tasks"].split()[0]) == facts["tasks"][0]["count"]


def test_json_is_alone_on_standard_error_if_the_matrix_has_standard_output(quiesce):
    np.save("a.npy", scipy.linalg.hilbert(10))
    result = quiesce.run("solve", "a.npy", "--json", "-o", "/dev/stdout")
    assert result.stdout.startswith("%%MatrixMarket")
    assert json.loads(result.stderr)["digits"] < 5
    assert [path.name for path in Path().iterdir()] == ["a.npy"]
