"""Matrices from the SuiteSparse collection."""

import numpy as np
import pytest
import scipy.io
from numpy.linalg import norm


def test_solve(real_system):
    real_system()


@pytest.mark.parametrize("name", ["olm1000", "young1c", "lp_e226_transposed", "zenios"])
def test_multiply(quiesce, matrices, random, name):
    path = matrices / f"{name}.mtx"
    a = scipy.io.mmread(str(path))
    b = random(a.shape[1], 3)
    np.save("b.npy", b)
    quiesce("multiply", path, "b.npy", "--output", "c.npy")
    assert norm(np.load("c.npy") - a @ b) < 1e-14 * norm(a @ b)
