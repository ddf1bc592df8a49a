"""Reductions, running sums, sorting, searching and sets, against NumPy."""

import math

import numpy as np
import pytest
import quiesce.array as xp
from oracle import COMPLEXES, DTYPES, assert_same, ours, random_pair, random_shape, random_values

# They cross the sizes at which the devices change how they divide the work.
AWKWARD_SHAPES = [(200_003,), (70_001, 3), (3, 70_001), (4100, 40), (300, 5000), (0, 4), (5, 64)]


def random_axes(rng, ndim):
    return tuple(d - ndim * int(rng.integers(2)) for d in range(ndim) if rng.random() < 0.5)


@pytest.mark.parametrize("dtype", DTYPES)
def test_folds_over_random_axes(dtype, device, rng):
    for _ in range(8):
        x, a = random_pair(rng, random_shape(rng), dtype, device)
        options = {"axis": random_axes(rng, a.ndim), "keepdims": bool(rng.integers(2))}
        slack = 1e-6 * float(abs(a).sum(**options).max()) if a.dtype.kind in "fc" else 0
        assert_same(xp.sum(x, **options), a.sum(**options), atol=slack)
        for name in ["all", "any", "count_nonzero"] + ["min", "max"] * (dtype not in COMPLEXES):
            assert_same(getattr(xp, name)(x, **options), getattr(np, name)(a, **options))
        if a.dtype.kind in "biu":
            assert_same(xp.prod(x | True, **options), np.prod(a | True, **options))


@pytest.mark.parametrize("shape", AWKWARD_SHAPES, ids=str)
def test_large_sums_and_running_sums(shape, device, rng):
    a = random_values(rng, shape, "int32")
    x = ours(a, device)
    assert_same(xp.sum(x), a.sum())
    for axis in range(a.ndim):
        assert_same(xp.sum(x, axis=axis), a.sum(axis))
        assert_same(xp.cumulative_sum(x, axis=axis), a.cumsum(axis))


def test_a_running_sum_of_three_levels_of_tiles(device):
    count = 2048 * 2048 + 5
    total = xp.cumulative_sum(xp.ones(count, dtype=xp.int8, device=device), dtype=xp.int32)
    assert_same(total, np.arange(1, count + 1, dtype="int32"))


def test_a_long_sum_of_floats_stays_accurate(device):
    total = xp.sum(xp.full(1 << 24, 0.1, dtype=xp.float32, device=device))
    assert math.isclose(float(total), float(np.float32(0.1)) * (1 << 24), rel_tol=3e-6)


@pytest.mark.parametrize("dtype", ["int16", "float32", "float64", "complex128"])
def test_moments(dtype, device, rng):
    x, a = random_pair(rng, (30, 7, 50), dtype, device)
    for axis in (None, 0, (1, 2)):
        assert_same(xp.mean(x, axis=axis), a.mean(axis), 100, 1e-5)
        assert_same(xp.var(x, axis=axis, correction=1), a.var(axis, ddof=1), 100)
        assert_same(xp.std(x, axis=axis, keepdims=True), a.std(axis, keepdims=True), 100)


@pytest.mark.parametrize("dtype", DTYPES)
def test_running_products_and_differences(dtype, device, rng):
    x, a = random_pair(rng, (4, 9, 3), dtype, device)
    options = {"axis": 1, "include_initial": True}
    assert_same(xp.cumulative_prod(x, **options), np.cumulative_prod(a, **options), 30)
    assert_same(xp.cumulative_sum(x, axis=0, dtype=x.dtype), np.cumsum(a, 0, dtype), 8)
    assert_same(xp.diff(x, axis=1, n=2, append=x), np.diff(a, 2, 1, append=a))


def with_ties(rng, shape, dtype):
    a = random_values(rng, shape, dtype)
    if a.dtype.kind == "f":
        special = np.array([0.0, -0.0, np.nan, -np.nan, np.inf, -np.inf, 1], dtype)
        a = np.where(rng.random(shape) < 0.3, rng.choice(special, shape), a)
    return np.round(a) if a.dtype.kind == "c" else a


@pytest.mark.parametrize("dtype", DTYPES)
def test_sorting_is_stable(dtype, device, rng):
    for shape in [(1,), (0,), (33, 2), (5, 1000)]:
        a = with_ties(rng, shape, dtype)
        x = ours(a, device)
        for axis in range(a.ndim):
            assert_same(xp.argsort(x, axis=axis), np.argsort(a, axis, kind="stable"))
            assert_same(xp.sort(x, axis=axis), np.sort(a, axis))
        backwards = a.shape[-1] - 1 - np.argsort(a[..., ::-1], kind="stable")[..., ::-1]
        assert_same(xp.argsort(x, descending=True), backwards)


def test_sorting_one_long_row(device, rng):
    a = with_ties(rng, 600_000, "float64")
    assert_same(xp.argsort(ours(a, device)), np.argsort(a, kind="stable"))


@pytest.mark.parametrize("dtype", [each for each in DTYPES if each not in COMPLEXES])
def test_searching(dtype, device, rng):
    a = with_ties(rng, (60, 101), dtype)
    x = ours(a, device)
    for axis in (None, 0, -1):
        assert_same(xp.argmax(x, axis=axis), a.argmax(axis))
        assert_same(xp.argmin(x.T, axis=axis, keepdims=True), a.T.argmin(axis, keepdims=True))
    assert_same(xp.stack(xp.nonzero(x)), np.stack(a.nonzero()))
    for side in ("left", "right"):
        found = xp.searchsorted(x[0], x, side=side, sorter=xp.argsort(x[0]))
        assert_same(found, np.searchsorted(np.sort(a[0]), a, side))


@pytest.mark.parametrize("dtype", DTYPES)
def test_sets(dtype, device, rng):
    for shape in [(), (0,), (70, 90)]:
        a = with_ties(rng, shape, dtype)
        x = ours(a, device)
        for actual, expected in zip(xp.unique_all(x), np.unique_all(a), strict=True):
            assert_same(actual, expected)
        assert_same(xp.unique_values(x), np.unique_all(a).values)
        few = a.ravel()[:9]
        assert_same(xp.isin(x, ours(few, device)), np.isin(a, few))
        assert_same(xp.isin(x, 1, invert=True), a != 1)
