"""Arrays that a release pickled open whole."""

import pickle
from pathlib import Path

import numpy as np
import pytest
import quiesce.array as xp


def assert_holds(actual, expected):
    assert isinstance(actual, xp.Array)
    values = np.asarray(actual)
    assert (values.dtype, values.shape) == (expected.dtype, expected.shape)
    assert values.tobytes() == expected.tobytes()


@pytest.mark.parametrize("protocol", [2, 5])
def test_the_arrays_of_0_1_0(protocol):
    path = Path(__file__).parent / "0.1.0" / f"arrays-protocol-{protocol}.pickle"
    stored = pickle.loads(path.read_bytes())
    assert len(stored["by type"]) == 13
    for name, x in stored["by type"].items():
        assert_holds(x, np.array([0, 1, 100]).astype(name))
        assert stored["types"][name] == x.dtype == getattr(xp, name)
    matrix = np.arange(12.0).reshape(3, 4)
    assert_holds(stored["transposed"], matrix.T)
    assert_holds(stored["strided"], matrix[::2, ::-1])
    assert_holds(stored["sum"], np.array(66.0))
    assert_holds(stored["empty"], np.zeros((0, 3), np.int16))
    assert_holds(stored["special"], np.array([np.nan, -np.inf, -0.0, 5e-324]))
    stored["strided"] += 1
    assert_holds(stored["strided"], matrix[::2, ::-1] + 1)
