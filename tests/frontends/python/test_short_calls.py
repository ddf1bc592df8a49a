"""Buffers, scalars across devices, and the calls that take a short way, beside NumPy."""

import hashlib
import inspect
import io
import itertools
import operator
import pickle

import numpy as np
import pytest
import quiesce
import quiesce.array as xp
from quiesce.array import _exchange


def assert_equal(ours, theirs):
    np.testing.assert_array_equal(np.array(ours), theirs, strict=True)


def test_a_scalar_joins_any_device(gpu):
    for here, there in itertools.permutations(["cpu", gpu]):
        x, two = xp.ones(3, device=here), xp.ones(2, dtype=int, device=there).sum()
        for result in (x * two, two * x, xp.where(x > 0, two, x), xp.clip(x, two, 5), x.dot(two)):
            assert result.device == here and result.tolist() == [2, 2, 2]
        assert (x / xp.sqrt(4)).device == here and float(x[two] + two) == 3
        x += two
        x[0] = two
        x[[1]] = two
        assert xp.append(x, two).tolist() == [2, 2, 3, 2]


def test_an_integer_that_numpy_keeps_as_an_object_is_refused():
    for values in ([10**20, 1], [1.5, -(10**20)], [[1j], [2**64]], [xp.zeros(()), 10**20]):
        with pytest.raises(OverflowError):
            xp.array(values)
    assert_equal(xp.array([10**20, 1], dtype=float), np.array([10**20, 1], dtype=float))


def test_powers_of_bools(device):
    theirs = np.array([True, False])
    ours = xp.asarray(theirs, device=device, copy=True)
    for power, key in itertools.product([2, 3, 2.0], [..., 0]):
        assert_equal(ours[key] ** power, theirs[key] ** power)
    assert_equal(xp.power(ours, 2), np.power(theirs, 2))


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float16", "complex64"])
def test_an_array_is_a_buffer(dtype):
    theirs = np.arange(12).reshape(3, 4).astype(dtype)
    ours, file = xp.array(theirs), io.BytesIO()
    file.write(ours)
    assert file.getvalue() == bytearray(ours) == theirs.tobytes()
    assert hashlib.sha1(ours).digest() == hashlib.sha1(theirs).digest()
    for key in (..., np.s_[::-1, ::2], np.s_[:0], np.s_[0, 0, ...]):
        a, b = memoryview(ours[key]), memoryview(theirs[key])
        assert (a.format, a.shape, a.tobytes()) == (b.format, b.shape, b.tobytes())
        for name in ("shape", "strides", "typestr"):
            assert ours[key].__array_interface__[name] == theirs[key].__array_interface__[name]
    with pytest.raises(ValueError, match="contiguous"):
        file.write(ours.T)
    with pytest.raises(TypeError, match="scalar is not a buffer"):
        memoryview(ours[0, 0])


def test_a_buffer_shares_and_keeps_the_memory():
    x = xp.arange(5000.0) + 1
    earlier, view = x * 2, memoryview(x)
    view[0] = 7
    x += 1
    assert (float(earlier[0]), float(x[0]), view[1]) == (2, 8, 3)
    del x
    quiesce.wait()
    assert view[-1] == 5001


def test_numpy_does_not_hide_an_interruption(monkeypatch):
    errors, to_numpy = [], _exchange.to_numpy

    def interrupted(x):
        if errors:
            raise errors.pop()
        return to_numpy(x)

    monkeypatch.setattr(_exchange, "to_numpy", interrupted)
    x = xp.ones(2)
    for consumer in (np.asarray, memoryview):
        errors.append(KeyboardInterrupt())
        with pytest.raises(KeyboardInterrupt):
            consumer(x)
        assert x.__array_interface__["shape"] == np.asarray(x).shape


@pytest.mark.parametrize("m", [np, xp])
def test_an_array_can_be_made_read_only(m):
    x = m.zeros(3)
    earlier = x[:]
    x.flags.writeable = False
    for target in (x, x[1:], np.asarray(x)):
        for write in (operator.setitem, lambda y, *_: operator.iadd(y, 1)):
            with pytest.raises(ValueError, match="read-only"):
                write(target, 0, 1)
    with pytest.raises(ValueError):
        x[1:].flags.writeable = True
    assert memoryview(x).readonly and x.copy().flags.writeable
    earlier[0] = 1
    x.setflags(write=True)
    x[1] = 2
    assert x.tolist() == [1, 2, 0]


def test_types_and_functions_have_their_names():
    for name in ("bool", "uint8", "float64"):
        assert getattr(xp, name).__name__ == getattr(np, name).__name__
    for function in (xp.concat, xp.sort):
        assert pickle.loads(pickle.dumps(function)) is function
        assert inspect.isroutine(function) and "axis" in inspect.signature(function).parameters


def test_few_indices_beside_slices():
    theirs = np.arange(60).reshape(3, 4, 5)
    ours = xp.array(theirs)
    items = [slice(None, None, -2), -1, [2, -3], np.array([1, 0, 1, 2])[::-2], [1]]
    for key in (key for n in (1, 2, 3) for key in itertools.product(items, repeat=n)):
        own = tuple(xp.asarray(each) if isinstance(each, np.ndarray) else each for each in key)
        assert_equal(ours[own], theirs[key])
    for key in (np.s_[:, [4]], np.s_[[0, 1], [0, 1, 2]], np.s_[[0], 4]):
        with pytest.raises(IndexError):
            ours[key]


@pytest.mark.parametrize("bits", [3, 30, 50, 51, 53, 63])
def test_division_of_wide_integers(bits, rng):
    a = rng.integers(-(2**bits), 2**bits, 2000)
    a[:2] = -(2**bits), 2**bits - 1
    for b in (rng.permutation(a), a // 3 | 1, 3, -1, -7, 0):
        for operation in (operator.floordiv, operator.mod):
            assert_equal(operation(xp.array(a), b), operation(a, b))


@pytest.mark.parametrize("size", [9000, 20_000, 200_000])
def test_short_passes_keep_their_order_with_tasks(size, gate):
    x = xp.arange(size) * 2
    total = int(x.sum())
    quiesce.task(lambda view: gate.wait() and view.fill(1), quiesce.update(x))
    later = (x + 1).sum()
    gate.set()
    assert (total, int(later), int((x * 3)[-1])) == (size * (size - 1), 2 * size, 3)


def with_ties(rng, shape, dtype):
    values = rng.integers(-9, 10, shape).astype(dtype)
    if values.dtype.kind == "f":
        specials = rng.choice([-0.0, np.nan, np.inf, -np.inf], shape)
        values = np.where(rng.random(shape) < 0.1, specials, values).astype(dtype)
    return values


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float32", "float64"])
def test_short_rows_are_sorted_stably(dtype, rng):
    for shape in [(1,), (17,), (128,), (129,), (2, 127), (50, 7), (900, 24)]:
        a = with_ties(rng, shape, dtype)
        assert xp.sort(xp.array(a)).tobytes() == np.sort(a, stable=True).tobytes()
        assert_equal(xp.array(a).argsort(), a.argsort(stable=True))
        assert_equal(xp.argsort(xp.array(a), 0), np.argsort(a, 0, stable=True))


@pytest.mark.parametrize("size", [2000, 9000])
def test_half_precision_with_ties_is_sorted(size, rng):
    for _ in range(20):
        a = rng.integers(-5, 5, size).astype("float16")
        a[rng.integers(0, size, 4)] = -np.inf
        assert_equal(xp.sort(xp.array(a)), np.sort(a, stable=True))


@pytest.mark.parametrize("size", [33, 2048, 2049, 70_000])
def test_keys_that_crowd_together_are_sorted(size, rng):
    a = rng.integers(0, 2**62, size) >> rng.integers(0, 62, size)
    assert_equal(xp.argsort(xp.array(a), 0), np.argsort(a, stable=True))


@pytest.mark.parametrize("size", [1, 31, 33, 300, 4097, 2**19 + 1])
def test_the_one_element_that_decides_is_found(size):
    for place, truth in itertools.product({0, size // 2, size - 1}, [False, True]):
        a = np.full(size, not truth)
        a[place] = truth
        x = xp.array(a.view("u1") * 2).view(bool)  # Any byte but 0 is true.
        quiesce.wait()
        for name in ("any", "all", "sum", "count_nonzero"):
            assert getattr(xp, name)(x).item() == getattr(np, name)(a)
        assert (xp.any(~x).item(), xp.all(~x).item()) == (np.any(~a), np.all(~a))
        for b in (a.astype("i1"), a * -1.0, np.where(a, np.nan, 1).astype("f")):
            for name in ("argmin", "argmax", "min", "max") if size < 5000 else ():
                assert_equal(getattr(xp.array(b), name)(), getattr(b, name)())


SHORT_CALLS = [
    lambda m, x: x.reshape(2, -1),
    lambda m, x: m.reshape(x, (-1, 1, 3)),
    lambda m, x: x.reshape(-1, -1),
    lambda m, x: x.reshape(5),
    lambda m, x: x.reshape(2**70, 0),
    lambda m, x: x.ravel(),
    lambda m, x: x.copy(),
    lambda m, x: x.astype(m.int16),
    lambda m, x: x.astype(m.bool),
    lambda m, x: x.argmin(-1),
    lambda m, x: m.concatenate([x, x[:1]]),
    lambda m, x: m.concatenate([x, x[None]]),
    lambda m, x: m.concatenate((x, x[..., :1])),
    lambda m, x: m.append(x, x),
    lambda m, x: m.repeat(x, 3, -1),
    lambda m, x: m.take(x, m.array([-1, 2])),
    lambda m, x: m.take(x, m.array([0, 12])),
    lambda m, x: operator.setitem(x, m.array([1, -1, 1]), m.arange(3.0)),
    lambda m, x: operator.setitem(x, m.array([1, 12]), x[:2] + 1),
    lambda m, x: operator.setitem(x, m.array([1, 2]), x[:2]),
]


@pytest.mark.parametrize("call", SHORT_CALLS)
def test_a_short_call_gives_numpys_values_views_and_errors(call):
    def outcome(m, key):
        whole = m.array(np.arange(12.0) * 5 % 7)
        try:
            result = call(m, key(whole))
        except (IndexError, ValueError) as error:
            return isinstance(error, IndexError), whole.tolist()
        if result is None:
            return whole.tolist()
        seen = result.tolist(), result.dtype.name
        result += True
        return seen, whole.tolist()

    views = [lambda a: a, lambda a: a[::-2], lambda a: a.reshape(4, 3), lambda a: a.reshape(4, 3).T]
    assert [outcome(xp, each) for each in views] == [outcome(np, each) for each in views]


def test_interp_has_numpys_bits(rng):
    knots = np.sort(rng.integers(0, 40, 30)).astype(float)
    anywhere = np.append(rng.integers(-8, 170, 20_000) / 4, [np.nan, np.inf, -np.inf])
    for places, count in itertools.product([anywhere, np.sort(anywhere)], [1, 2, 30]):
        given = places, knots[:count], with_ties(rng, count, "float64")
        assert_equal(xp.interp(*map(xp.array, given)), np.interp(*given))


@pytest.mark.parametrize("dtype", ["int8", "uint32", "int64"])
def test_many_integers_of_a_narrow_range_are_made_unique(dtype, rng):
    for end in (np.iinfo(dtype).min, np.iinfo(dtype).max - 99):
        a = (rng.integers(0, 34, (100, 100)) * 3 + end).astype(dtype)
        assert_equal(xp.unique(xp.array(a)), np.unique(a))


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_a_complex_product_does_not_depend_on_its_place(dtype, rng):
    a, b = (xp.array(rng.normal(size=(64, 2)) @ [1, 1j], dtype) for _ in range(2))
    assert (a * b).tolist() == [(x * y).item() for x, y in zip(a, b, strict=True)]


@pytest.mark.parametrize("name", ["sum", "max", "reshape", "copy", "astype"])
def test_a_method_with_a_shortcut_can_be_pickled(name):
    method = getattr(xp.Array, name)
    assert pickle.loads(pickle.dumps(method)) is method
