"""A checkpoint of version 1 opens whole, here and in Zarr's own reader.

A C++ program on two ranks wrote it: a 5 x 7 matrix in tiles of 4, an array in two pieces, an array
of structures and a number.
"""

from pathlib import Path

import numpy as np
import pytest
import quiesce

FOLDER = Path(__file__).parent / "checkpoint-1.zarr"
EXPECTED = {
    "matrix": np.add.outer(100.0 * np.arange(5), np.arange(7)),
    "pieces": np.arange(6, dtype="int32"),
    "step": np.array(42, dtype="int64"),
}
PARTICLES = np.array([(0.5, 1), (1.5, 2)], dtype=[("position", "<f4"), ("kind", "<i4")])


def test_python_restores_it():
    found = quiesce.restore(FOLDER)
    assert found.keys() == EXPECTED.keys() | {"particles"}
    for name, a in EXPECTED.items():
        np.testing.assert_array_equal(np.asarray(found[name]), a, strict=True)
    assert np.asarray(found["particles"]).tobytes() == PARTICLES.tobytes()


def test_zarr_reads_it():
    group = pytest.importorskip("zarr").open_group(FOLDER, mode="r")
    for name, a in EXPECTED.items():
        np.testing.assert_array_equal(group[name][...], a, strict=True)
    assert group["particles"][...].tobytes() == PARTICLES.tobytes()
