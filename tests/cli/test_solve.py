"""`quiesce solve` agrees with LAPACK, and its report is true."""

import numpy as np
import pytest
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
