"""Edges that random values seldom reach."""

import enum
import math

import numpy as np
import pytest
import quiesce
import quiesce.array as xp
from oracle import LARGE, REALS, assert_same, ours, random_pair
from quiesce.array import _indexing


@pytest.mark.parametrize("dtype", [*REALS, "complex128"])
@pytest.mark.parametrize("shape", [(140_000,), (3000, 2), (3000, 40), (130, 3)], ids=str)
def test_a_product_stays_in_range_if_the_running_product_does(shape, dtype, device):
    large = 2.0 ** (np.finfo(dtype).maxexp - 2)
    swinging, rising = np.empty((2, *shape), dtype)
    swinging[0::2], swinging[1::2] = large, 1 / large
    rising[0], rising[1:] = 0, large
    for a in (swinging, rising, np.ascontiguousarray(swinging.T).T):
        assert_same(xp.prod(ours(a, device), axis=0), a.prod(0))
        assert_same(xp.cumulative_prod(ours(a, device), axis=0), a.cumprod(0))
    assert_same(xp.prod(ours(rising, device)), np.zeros((), dtype))


@pytest.mark.parametrize("size", [4, 6, 8, 14])
def test_huge_terms_that_alternate_in_sign_cancel(size):
    a = np.resize([1e308, -1e308], size)
    assert_same(xp.sum(ours(a, "cpu")), a.sum())
    assert_same(xp.mean(ours(a, "cpu")), 0.0)


@pytest.mark.parametrize("dtype", REALS)
def test_nothing_overflows_early(dtype, device, rng):
    top = np.longdouble(np.finfo(dtype).max)
    below = 1 - np.longdouble(2) ** -rng.uniform(2, np.finfo(dtype).nmant - 12, 999)
    base, angle = rng.uniform(1.1, 9, 999).astype(dtype), rng.uniform(0, 1.5, 999)
    for name, *operands in [
        ("exp", np.log(top * below)),
        ("expm1", np.log(top * below)),
        ("cosh", np.arccosh(top * below)),
        ("sinh", -np.arcsinh(top * below)),
        ("hypot", top * below * np.cos(angle), top * below * np.sin(angle)),
        ("pow", top * below, np.ones(999)),
        ("pow", -np.cbrt(top * below), np.full(999, 3)),
        ("pow", base, np.log(top * below) / np.log(base.astype(np.longdouble))),
    ]:
        operands = [each.astype(dtype) for each in operands]
        expected = getattr(np, name)(*(each.astype(np.longdouble) for each in operands))
        assert np.isfinite(expected.astype(dtype)).all()
        actual = getattr(xp, name)(*(ours(each, device) for each in operands))
        assert_same(actual, expected.astype(dtype), 4)


def test_a_power_in_place_does_not_overflow_early(device):
    x = xp.full(19, np.finfo(float).max, device=device)
    x **= xp.ones(19, device=device)
    assert_same(x, np.full(19, np.finfo(float).max), 4)


@pytest.mark.parametrize("size", [3, LARGE])
def test_a_negative_power_of_an_integer_raises_and_spoils_nothing(size, device):
    x, exponents = xp.full(size, 2, device=device), 1 - xp.arange(size, device=device)
    for power in (lambda: x**exponents, lambda: 2**exponents, lambda: x ** np.int8(-1)):
        with pytest.raises(ValueError, match="negative integer powers"):
            np.array(power())
    with pytest.raises(ValueError, match="negative integer powers"):
        x **= exponents
    x **= xp.ones_like(x) * 3
    assert_same(x, np.full(size, 8))


def test_a_power_of_integers_does_not_wait_for_its_exponents(gate):
    exponents = xp.zeros(3, dtype=xp.int8)
    quiesce.task(lambda view: (gate.wait(), view.fill(5)), quiesce.write(exponents))
    result = 2**exponents
    gate.set()
    assert_same(result, np.int8([32] * 3))


@pytest.mark.parametrize(
    "counts", [[2**63 - 1, 2**63 - 1, 4], [2**62] * 4, np.uint64([2**64 - 1, 2])], ids=str
)
def test_counts_that_would_wrap_around_are_refused(counts, device):
    with pytest.raises(ValueError, match="too big"):
        xp.repeat(xp.ones(len(counts), device=device), xp.asarray(counts, device=device))


def test_signed_and_unsigned_integers_are_found_by_value(device):
    signed = ours(np.array([-1, 2**62, 2**62 + 1, 2**63 - 1]), device)
    unsigned = ours(np.uint64([2**62 + 1, 2**62 + 2, 2**63, 2**64 - 1]), device)
    assert_same(xp.isin(signed, unsigned), [False, False, True, False])
    assert_same(xp.isin(unsigned, signed), [True, False, False, False])
    assert_same(xp.searchsorted(signed, unsigned), [2, 3, 4, 4])
    assert_same(xp.searchsorted(unsigned, signed, side="right"), [0, 0, 1, 2])


def test_linspace_keeps_its_ends_and_tiny_steps(device):
    inf = math.inf
    assert_same(xp.linspace(-inf, -inf, 3, device=device), [-inf] * 3)
    assert_same(xp.linspace(0, inf, 3, device=device), [0, inf, inf])
    assert_same(xp.linspace(-1e308, 1e308, 3, device=device), [-1e308, 0, 1e308])
    assert_same(xp.linspace(0, 4e-323, 101, device=device), np.linspace(0, 4e-323, 101))


def test_the_last_of_several_values_for_an_element_stays(device, rng):
    for key in [
        (rng.integers(-5, 5, LARGE),),
        (slice(None), rng.integers(4, size=(30, 20))),
        (rng.integers(5, size=90), slice(None), rng.integers(3, size=(7, 1))),
    ]:
        x, a = random_pair(rng, (5, 4, 3), "int32", device)
        values = rng.integers(1 << 30, size=a[key].shape, dtype="int32")
        a[key] = values
        x[key] = ours(values, device)
        assert_same(x, a)
        # A GPU's way, which leaves one value for each element, gives the same on any device.
        x[key] = 0
        base, offsets, _ = _indexing._select(x, _indexing._parse(x, key), last_only=True)
        quiesce._core.scatter(base, offsets, ours(values, device))
        assert_same(x, a)
        used = np.array(offsets)[np.array(offsets) != quiesce._core.nowhere]
        assert used.size == np.unique(used).size


@pytest.mark.parametrize("dtype", [None, "float32", "complex64"])
@pytest.mark.parametrize(
    "arguments",
    [(1, 2, 0.1), (5.3, -70, -0.7), (2**24, 2**24 + 9, 1), tuple(np.float32([0, 0.3, 0.1]))],
    ids=str,
)
def test_arange_rounds_as_numpy_does(arguments, dtype, device):
    assert_same(
        xp.arange(*arguments, dtype=dtype, device=device), np.arange(*arguments, dtype=dtype)
    )


def test_a_number_of_a_subclass_keeps_its_type(device):
    three, half = enum.IntEnum("Count", {"three": 3}).three, type("Real", (float,), {})(0.5)
    for dtype, number in [("uint8", three), ("float32", three), ("float32", half)]:
        values = np.array([100, 200], dtype)
        x = xp.asarray(values, device=device, copy=True)
        assert_same(x * number, values * number)
        assert_same(xp.subtract(number, x), number - values)
        assert xp.result_type(x, number) == np.result_type(values, number)


def test_bytes_are_those_of_the_elements(device):
    values = np.arange(6, dtype="int32").reshape(2, 3)
    x = xp.asarray(values, device=device, copy=True)
    assert [bytes(x[0]), bytes(x.T)] == [bytes(values[0]), bytes(values.T)]
