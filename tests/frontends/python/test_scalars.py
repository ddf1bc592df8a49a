"""What is a scalar, a copy or a view in NumPy is one here."""

import copy
import io
import json
import numbers
import pickle
import statistics

import numpy as np
import pytest
import quiesce
import quiesce.array as xp
from oracle import COMPLEXES, LARGE, Counter, assert_same, ours, random_pair, random_values

# Each is given a vector, ours and then NumPy's, and gives something without dimensions.
WITHOUT_DIMENSIONS = {
    "sum": lambda m, x: m.sum(x),
    "mean": lambda m, x: m.mean(x),
    "std": lambda m, x: m.std(x),
    "argmax": lambda m, x: m.argmax(x),
    "element": lambda m, x: x[1],
    "element by a scalar": lambda m, x: x[m.argmin(x)],
    "element by an array": lambda m, x: x[m.asarray(m.argmin(x))],
    "element of a view": lambda m, x: x[1, ...][()],
    "iteration": lambda m, x: next(iter(x)),
    "unstack": lambda m, x: m.unstack(x)[1],
    "take": lambda m, x: m.take(x, m.argmin(x)),
    "dot": lambda m, x: x @ x,
    "vecdot": lambda m, x: m.vecdot(x, x),
    "tensordot": lambda m, x: m.tensordot(x, x, axes=1),
    "arithmetic": lambda m, x: x[1, ...] * 2,
    "function": lambda m, x: m.abs(x[1, ...]),
    "clip": lambda m, x: m.clip(x[1, ...], None, None),
    "where": lambda m, x: m.where(x[0] > 0, x[1], x[2]),
    "view": lambda m, x: x[1, ...],
    "view by a scalar": lambda m, x: x[m.argmin(x), ...],
    "reshaped": lambda m, x: m.reshape(x[:1], ()),
    "squeezed": lambda m, x: m.squeeze(x[:1], 0),
    "real of a view": lambda m, x: m.real(x[1, ...]),
    "real of a scalar": lambda m, x: m.real(x[1]),
    "made": lambda m, x: m.zeros((), device=x.device),
    "made of a number": lambda m, x: m.asarray(2.0, device=x.device),
    "made of a scalar": lambda m, x: m.asarray(x[1]),
    "made like a scalar": lambda m, x: m.ones_like(x[1]),
    "converted scalar": lambda m, x: m.astype(x[1], m.float32),
    "converted view": lambda m, x: m.astype(x[1, ...], m.float32),
    "transposed scalar": lambda m, x: x[1].T,
    "copied scalar": lambda m, x: copy.deepcopy(x[1]),
    "copied view": lambda m, x: copy.copy(x[1, ...]),
    "pickled scalar": lambda m, x: pickle.loads(pickle.dumps(x[1])),
    "pickled view": lambda m, x: pickle.loads(pickle.dumps(x[1, ...])),
}


@pytest.mark.parametrize("name", WITHOUT_DIMENSIONS)
def test_an_update_in_place_reaches_what_it_does_in_numpy(name, device):
    def outcome(m, x):
        updated = alias = WITHOUT_DIMENSIONS[name](m, x)
        updated += 10
        return updated is alias, float(updated), float(alias), np.array(x).tolist()

    a = np.array([3.0, 1.0, 5.0, 7.0, 4.0])
    assert outcome(xp, ours(a, device)) == outcome(np, a)


def test_an_update_of_a_scalar_may_change_its_type_and_shape(device):
    x = xp.arange(3, device=device)
    total = xp.sum(x)
    total /= 2
    assert_same(total, 1.5)
    total += x
    assert_same(total, [1.5, 2.5, 3.5])


@pytest.mark.parametrize(
    "view_of",
    [
        xp.asarray,
        xp.from_dlpack,
        np.asarray,
        lambda s: s[...],
        lambda s: s[None],
        lambda s: xp.reshape(s, 1),
        lambda s: xp.expand_dims(s, 0),
        lambda s: xp.broadcast_arrays(s, s)[0],
    ],
)
def test_what_would_be_a_view_of_a_scalar_is_a_copy(view_of, device):
    total = xp.sum(xp.ones(3, device=device))
    view = view_of(total)
    view += 1
    assert (float(total), np.array(view).item()) == (3, 4)


def test_a_scalar_takes_the_writes_that_name_it():
    total = xp.sum(xp.ones(3))
    total[...] += 1
    total[True, ...] *= 2
    quiesce.task(lambda view: np.negative(view, out=view), quiesce.update(total))
    assert float(total) == -8


def test_only_scalars_pick_a_row_as_a_view(device):
    x = xp.zeros((2, 2), device=device)
    first = xp.argmax(x[0])
    for row in (x[xp.asarray(first)], x[np.array(0)], xp.take(x, first, axis=0)):
        row += 1
    x[first, np.int8(1), None][...] = 5
    assert_same(x, [[0.0, 5], [0, 0]])


@pytest.mark.parametrize("dtype", COMPLEXES)
@pytest.mark.parametrize("shape", [(), (1,), (4, 3), (3, LARGE)], ids=str)
def test_real_and_imag_are_views(shape, dtype, device, rng):
    def steps(m, z):
        doubled = m.asarray(z * 2)
        before, re, im = doubled + 1, m.real(z), m.imag(z)
        re += 1
        im[...] = re
        z += im
        im[re > 0] = -1
        m.imag(doubled)[...] = 7
        return z, re, im, doubled, before

    x, a = random_pair(rng, shape, dtype, device)
    for actual, expected in zip(steps(xp, x), steps(np, a), strict=True):
        assert_same(actual, expected)


@pytest.mark.parametrize("size", [3, LARGE])
def test_the_parts_of_a_deferred_result(size, device):
    z = xp.full(size, 1 + 2j, device=device)
    assert_same(xp.imag(z)[1:] - xp.real(z)[:-1], np.ones(size - 1))
    steps = xp.arange(size, device=device) * (1 + 3j)
    assert_same(xp.imag(steps) - xp.real(steps)[::-1], 4.0 * np.arange(size) - (size - 1))


def test_a_part_joins_the_chain_that_it_is_in(device, rng):
    a = random_values(rng, LARGE, "complex128")
    z = ours(a, device)
    counter = Counter(device)
    result = xp.imag(z + z) * xp.real(z)
    assert counter["passes"] == 1
    assert_same(result, (a + a).imag * a.real)


def test_a_task_and_numpy_write_through_a_part():
    z = xp.asarray([1 + 2j, 3 + 4j])
    quiesce.task(lambda view: view.fill(0), quiesce.write(xp.imag(z)))
    np.asarray(xp.real(z))[1] = 9
    assert_same(z, [1 + 0j, 9])


def test_the_parts_of_real_numbers(device):
    x = xp.ones(2, device=device)
    xp.real(x)[0] = 5
    assert_same(x, [5.0, 1])
    with pytest.raises(ValueError, match="read-only"):
        xp.imag(x)[0] = 5


def test_a_scalar_has_the_hash_of_its_value(device):
    x = xp.asarray([1.0, 2.0, np.nan], device=device)
    assert set(x[:2]) == {1, 2}
    missing = x[2]
    assert missing in {missing}
    with pytest.raises(TypeError, match="unhashable"):
        hash(x[0, ...])


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float16", "float64", "complex64"])
def test_a_scalar_is_the_kind_of_number_that_numpys_is(dtype, device):
    def kinds(x):
        classes = (numbers.Number, numbers.Complex, numbers.Real, numbers.Integral)
        values = (x[0], x.sum(dtype=dtype), x[0, ...], x)
        return [[isinstance(value, each) for each in classes] for value in values]

    a = np.ones(LARGE, dtype)
    assert kinds(ours(a, device)) == kinds(a)
    assert isinstance(ours(a, device)[0], xp.Array) and "item" in dir(ours(a, device)[0])


def test_json_and_statistics_take_scalars(device):
    def results(x):
        file, items = io.StringIO(), list(x)
        json.dump({"mean": x.mean(), "items": items}, file, indent=1)
        summaries = (statistics.mean, statistics.median, statistics.variance, statistics.stdev)
        return file.getvalue(), json.dumps(x.max()), [float(each(items)) for each in summaries]

    a = np.array([0.5, 2, 4.25, 1])
    assert results(ours(a, device)) == results(a)
    for refused in (xp.ones(1), xp.ones(()), xp.ones(1, complex)[0], object()):
        with pytest.raises(TypeError, match="not JSON serializable"):
            json.dumps(refused)
    with pytest.raises(TypeError, match="asarray"):
        xp.Array(3)
