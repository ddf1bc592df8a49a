"""Matrices from the SuiteSparse collection."""

import numpy as np
import pytest
import scipy.io
from numpy.linalg import norm


def test_bcsstk13_is_solved(quiesce, matrices):
    assert quiesce.residual(matrices / "bcsstk13.mtx", "--output", "x.npy") < 1
    a, x = scipy.io.mmread(str(matrices / "bcsstk13.mtx")).toarray(), np.load("x.npy")
    misfit = norm(a @ x - a.sum(axis=1), np.inf)
    assert misfit < norm(a, np.inf) * norm(x, np.inf) * len(x) * np.finfo(float).eps


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("olm1000", "not symmetric"),
        ("west0479", "not symmetric"),
        ("young1c", "not Hermitian"),
        ("lp_e226_transposed", "not square"),
        ("zenios", "not positive definite"),
    ],
)
def test_the_others_are_refused_but_can_be_multiplied(quiesce, matrices, random, name, cause):
    path = matrices / f"{name}.mtx"
    assert cause in quiesce.refusal("solve", path, "--output", "x.npy")
    a = scipy.io.mmread(str(path))
    b = random(a.shape[1], 3)
    np.save("b.npy", b)
    quiesce("multiply", path, "b.npy", "--output", "c.npy")
    assert norm(np.load("c.npy") - a @ b) < 1e-14 * norm(a @ b)
