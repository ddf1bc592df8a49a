"""Every kind of index, for reading and for writing, against NumPy."""

import numpy as np
import pytest
import quiesce.array as xp
from oracle import LARGE, assert_same, ours, random_pair, random_values


def random_key(rng, shape, with_arrays):
    """Its integer arrays broadcast, and pick no element twice along their own axis."""
    key, axis, count = [], 0, int(rng.integers(1, 3))
    while axis < len(shape) and rng.random() < 0.9:
        extent, kind = shape[axis], rng.integers(8 if with_arrays else 5)
        axis += kind not in (3, 4)
        if kind == 0:
            key.append(int(rng.integers(-extent, extent)))
        elif kind in (1, 2):
            ends = [rng.choice([None, *range(-extent - 1, extent + 2)]) for _ in range(2)]
            key.append(slice(*ends, rng.choice([None, 1, 2, -1, -3])))
        elif kind == 3:
            key.append(None)
        elif kind == 4:
            rest = shape[rng.integers(axis, len(shape) + 1) :]
            last = [rng.permutation(n)[:count] if with_arrays else slice(1, None) for n in rest]
            return (*key, ..., *last)
        elif kind == 5:
            key.append(rng.permutation(extent)[:count] - extent * int(rng.integers(2)))
        elif kind == 6:
            key.append(rng.permutation(extent)[:2].astype("uint8").reshape(2, 1))
        elif kind == 7:
            covered = shape[axis - 1 : axis + int(rng.integers(2))]
            axis += len(covered) - 1
            key.append(rng.permutation(np.prod(covered)).reshape(covered) < count)
    return tuple(key)


@pytest.mark.parametrize("with_arrays", [False, True])
@pytest.mark.parametrize("shape", [(5,), (4, 6), (3, 4, 2, 5), (3, 2, LARGE)], ids=str)
def test_random_keys(shape, with_arrays, device, rng):
    x, a = random_pair(rng, shape, "int16", device)
    for _ in range(20 if LARGE in shape else 120):
        key = random_key(rng, shape, with_arrays)
        our_key = tuple(
            ours(each, device) if isinstance(each, np.ndarray) else each for each in key
        )
        assert_same(x[our_key], a[key])
        picked = np.shape(a[key])
        values = random_values(rng, picked[rng.integers(len(picked) + 1) :], "int8")
        x[our_key], a[key] = ours(values, device), values
        assert_same(x, a)


@pytest.mark.parametrize(
    "key",
    [
        True,
        False,
        [],
        [2, 0],
        [[0], [1]],
        (0, True),
        [True, False, True],
        np.int8(1),
        np.array(1),
        np.True_,
        (np.array([1, 2]), ..., np.array([0, 1])),
        (1, slice(None), [0, 1]),
        (range(2), np.int64(1)),
    ],
    ids=repr,
)
def test_keys_that_numpy_users_write(key, device, rng):
    x, a = random_pair(rng, (3, 4, 5), "float32", device)
    assert_same(x[key], a[key])
    x[key] = a[key] = 1.5
    assert_same(x, a)


def test_masks(device, rng):
    x, a = random_pair(rng, (90, 70), "float64", device)
    assert_same(x[x > 1], a[a > 1])
    x[x[:, 0] > 0], a[a[:, 0] > 0] = -1, -1
    x[x > 1] *= 2
    a[a > 1] *= 2
    assert_same(x, a)


def test_a_basic_index_gives_a_view(device):
    x = xp.zeros((4, 4), device=device)
    x[1:][::2].T[0] = [1, 2]
    assert_same(x[:, 0], [0.0, 1, 0, 2])


def test_an_assignment_may_read_what_it_writes(device, rng):
    a = rng.permutation(LARGE)
    x = ours(a, device)
    x[x], a[a.copy()] = x[::-1], a[::-1].copy()
    x[...], a[...] = x[x], a[a]
    assert_same(x, a)


def test_take(device, rng):
    x, a = random_pair(rng, (6, 7, 8), "complex64", device)
    indices = rng.integers(-7, 7, (6, 20, 8))
    assert_same(xp.take(x, ours(indices[0, :, 0], device), axis=1), a.take(indices[0, :, 0], 1))
    assert_same(
        xp.take_along_axis(x, ours(indices, device), axis=1), np.take_along_axis(a, indices, 1)
    )


@pytest.mark.parametrize("count", [3, LARGE])
def test_an_index_out_of_range_raises_and_spoils_nothing(count, device):
    x = xp.arange(4, device=device)
    bad = xp.full(count, 4, device=device)
    with pytest.raises(IndexError, match="out of bounds"):
        np.asarray(x[bad])
    with pytest.raises(IndexError, match="out of bounds"):
        x[-1 - bad] = 0
    assert_same(x, np.arange(4))


@pytest.mark.parametrize("size", [6, LARGE])
def test_an_element_is_a_copy_unless_an_ellipsis_asks_for_a_view(size, device):
    x = xp.arange(size, device=device)
    x[0], x[1] = x[1], x[0]
    history, view = [], x[0, ...]
    for _ in range(3):
        x *= 2
        history.append(x[0])
    x[2] += 1
    assert [int(each) for each in [*history, view, x[1], x[2]]] == [2, 4, 8, 8, 0, 17]


def test_a_row_that_a_computed_index_picks_is_a_view(device):
    x = xp.reshape(xp.arange(6, device=device), (2, 3))
    row = x[xp.argmax(x[:, 0])]
    row += 10
    assert_same(x, np.array([[0, 1, 2], [13, 14, 15]]))
