"""Products and solvers, against NumPy's LAPACK."""

import ctypes

import numpy as np
import pytest
import quiesce
import quiesce.array as xp
from oracle import (
    COMPLEXES,
    REALS,
    SANITIZED,
    Counter,
    assert_same,
    ours,
    random_pair,
    random_values,
    run_script,
)
from quiesce import _core, linalg
from quiesce.array.linalg import _tiles

SHAPES = [
    ((5,), (5,)),
    ((70, 90), (90,)),
    ((90,), (3, 90, 4)),
    ((4, 0), (0, 3)),
    ((2, 1, 3, 4), (5, 4, 2)),
    ((3, 40, 30), (30, 20)),
    ((2, 30, 40), (2, 40, 20)),
    ((2, 3, 20, 30), (2, 3, 30, 20)),
    ((2, 1, 20, 30), (3, 30, 20)),
    ((30, 20), (3, 20, 40)),
    ((2, 2), (2, 3000)),
    ((300, 530), (530, 270)),
]


def assert_close(actual, expected):
    scale = abs(expected).max(initial=0, where=np.isfinite(expected))
    assert_same(actual, expected, atol=scale and 2000 * np.finfo(expected.dtype).eps * scale)


@pytest.fixture
def tiles(monkeypatch):
    """Has the tiled routines take matrices of any size."""
    monkeypatch.setattr(_tiles, "LEAST_ORDER", dict.fromkeys(_tiles.LEAST_ORDER, 1))
    monkeypatch.setattr(_tiles, "LEAST_ORDER_ON_A_GPU", 1)
    monkeypatch.setattr(_tiles, "LEAST_SIDE", 1)


@pytest.fixture(params=["by size", "tiles"])
def either_way(request):
    if request.param == "tiles":
        request.getfixturevalue("tiles")


def assert_agree(actual, expected):
    """For a result of any structure."""
    if isinstance(expected, tuple):
        if hasattr(expected, "_fields"):
            assert actual._fields == expected._fields
        for each in zip(actual, expected, strict=True):
            assert_agree(*each)
        return
    assert actual._is_scalar == (not isinstance(expected, np.ndarray))
    expected = np.asarray(expected)
    (assert_close if expected.dtype.kind in "fc" else assert_same)(actual, expected)


def compare(name, *pairs, **options):
    """Calls both functions of that name. Ours has to give the same result, or the same error."""
    ours, theirs = zip(*pairs, strict=True)
    try:
        expected = getattr(np.linalg, name)(*theirs, **options)
    except (TypeError, ValueError) as error:
        kind = next(k for k in (linalg.LinAlgError, ValueError, TypeError) if isinstance(error, k))
        with pytest.raises(kind):
            getattr(linalg, name)(*ours, **options)
    else:
        assert_agree(getattr(linalg, name)(*ours, **options), expected)


def paired(values, device):
    return ours(values, device), values


def well_conditioned(rng, shape, dtype):
    a = random_values(rng, shape, dtype, scale=1)
    return (a + 4 * max(shape) ** 0.5 * np.eye(*shape[-2:])).astype(dtype)


@pytest.mark.parametrize("dtype", ["bool", "int32", *REALS, *COMPLEXES])
def test_matmul(dtype, device, rng):
    # BLAS has no integers, and our own loops take half a minute for the last under a sanitizer.
    for left, right in SHAPES[:-1] if SANITIZED and dtype in ("bool", "int32") else SHAPES:
        (x, a), (y, b) = (random_pair(rng, each, dtype, device) for each in (left, right))
        (assert_close if a.dtype.kind in "fc" else assert_same)(x @ y, a @ b)


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_vectors_and_stacks_of_small_matrices_in_any_view(dtype, device, rng):
    x, a = random_pair(rng, (2100, 120), dtype, device)
    stack, plain = random_pair(rng, (200, 3, 16, 10), dtype, device)
    for product in (
        lambda a, s: a @ a[5],
        lambda a, s: a[:, 7] @ a[:, 3:],
        lambda a, s: a.mT[1:] @ a[:, 0],
        lambda a, s: a[::2, :60] @ a[9, ::2],
        lambda a, s: a[::-1] @ (a[0] * 2),
        lambda a, s: s @ s[:, :1].mT,
        lambda a, s: s[::-2].mT @ s[7, :, :, 1:],
        lambda a, s: s[..., ::2] @ s[..., :5, :],
    ):
        assert_close(product(x, stack), product(a, plain))


def test_a_product_has_read_numpys_memory_when_it_returns(rng):
    a = random_values(rng, (600, 600), "float64")
    x = xp.asarray(a, copy=False)
    for _ in range(20):
        expected = a @ a[0]
        found = x @ x[0]
        a += 1
        assert_close(found, expected)


def test_other_products(device, rng):
    (x, a), (y, b) = (random_pair(rng, (20, 30, 20), t, device) for t in ("complex128", "int8"))
    assert_close(xp.vecdot(x, y[0], axis=-2), np.vecdot(a, b[0], axis=-2))
    assert_close(xp.tensordot(x, y, axes=([1, 0], [1, 2])), np.tensordot(a, b, ([1, 0], [1, 2])))
    x @= x[0, :20]
    assert_close(x, a @ a[0, :20])


@pytest.mark.parametrize("dtype", REALS + COMPLEXES)
@pytest.mark.parametrize("shape", [(1, 1), (2, 3, 9, 9), (600, 600)], ids=str)
def test_cholesky_and_solve(shape, dtype, device, rng, tiles):
    a = well_conditioned(rng, shape, dtype)
    positive = a @ a.conj().mT
    for upper in (False, True):
        only = ours(np.triu(positive) if upper else np.tril(positive), device)
        assert_close(linalg.cholesky(only, upper=upper), np.linalg.cholesky(positive, upper=upper))
    a = a[..., ::-1, :]  # It needs pivoting.
    for b in (random_values(rng, each, dtype) for each in (shape[-1], (shape[-1], 4))):
        assert_close(linalg.solve(ours(a, device), ours(b, device)), np.linalg.solve(a, b))


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("shape", [(600, 150), (150, 600), (7, 7)], ids=str)
def test_lstsq(shape, dtype, device, rng, tiles):
    a = well_conditioned(rng, shape, dtype)
    for b in (random_values(rng, each, dtype) for each in (shape[0], (shape[0], 3))):
        compare("lstsq", paired(a, device), paired(b, device))


@pytest.mark.parametrize("shape", [(3, 3), (4, 3, 3), (300, 300)], ids=str)
def test_a_bad_matrix_raises_at_the_call_and_only_there(shape, device, either_way):
    x = xp.ones(shape, dtype=xp.int64, device=device)
    with pytest.raises(np.linalg.LinAlgError, match="positive definite"):
        linalg.cholesky(-x)
    with pytest.raises(linalg.LinAlgError, match="(?i)singular"):
        linalg.solve(x, x)
    with pytest.raises(linalg.LinAlgError, match="(?i)singular"):
        linalg.inv(x)
    assert xp.all(linalg.det(x) == 0)
    quiesce.wait()
    assert int(xp.sum(x)) == x.size


def lapack_finds_a_zero_pivot(a):
    """The LAPACK that we link is asked, since NumPy's may round in another way."""
    factors, pivots = np.array(a, order="F"), np.empty(len(a), np.intc)
    order, info = ctypes.byref(ctypes.c_int(len(a))), ctypes.c_int()
    getrf = getattr(ctypes.CDLL(_core.__file__), "zgetrf_" if a.dtype.kind == "c" else "dgetrf_")
    getrf(order, order, factors.ctypes, order, pivots.ctypes, ctypes.byref(info))
    return info.value > 0


@pytest.mark.parametrize("unit", [1.0, 1 + 2j])
def test_a_small_matrix_is_singular_where_lapack_finds_it_so(unit, rng, tiles):
    cases = [np.arange(1, 10).reshape(3, 3), np.array([[4, 4, 5], [9, 2, 5], [4, 4, 5]])]
    for n in [3, 6, 20, 32] * 10:
        rows = rng.integers(1, 10, (n - 1, n))
        cases.append(np.vstack([rows, rows[0]]))
    for a in (each * unit for each in cases):
        x = ours(a, "cpu")
        if lapack_finds_a_zero_pivot(a):
            with pytest.raises(linalg.LinAlgError, match="singular"):
                linalg.solve(x, x[0])
        else:
            assert xp.all(xp.isfinite(linalg.solve(x, x[0])))


@pytest.mark.parametrize("dtype", REALS + COMPLEXES)
@pytest.mark.parametrize("rows", [12, 3000])
def test_lstsq_of_a_lower_rank(rows, dtype, device, rng, tiles):
    dummies = np.eye(3)[np.arange(rows) % 3]
    start, length = rng.integers(10**6, 2 * 10**6, rows), rng.integers(0, 9, rows)
    for columns in (
        [np.ones(rows), *dummies.T],
        [start, start + length, length],
        [rng.normal(size=rows), 1e-17 * rng.normal(size=rows)],
    ):
        tall = np.column_stack(columns).astype(dtype)
        for a in (tall, tall.T):
            b = random_values(rng, len(a), dtype)
            found = linalg.lstsq(ours(a, device), ours(b, device))
            solution, residuals, rank, values = np.linalg.lstsq(a, b)
            assert rank < len(columns)
            assert_agree(found[1:], (residuals, rank, values))
            assert_same(found.solution, solution, atol=1e-5 * abs(solution).max())
    with pytest.raises(linalg.LinAlgError, match="NaN"):
        linalg.lstsq(ours(np.array([[1], [np.nan]], dtype), device), xp.ones(2, device=device))


def test_lstsq_in_single_precision_is_as_good_as_numpys(device, rng, tiles):
    a = np.vander(np.linspace(0, 1, 500), 9).astype("float32")
    b = random_values(rng, 500, "float32")
    assert_close(linalg.lstsq(ours(a, device), ours(b, device)).solution, np.linalg.lstsq(a, b)[0])


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_single_operands_are_solved_in_double_precision(dtype, device, rng, tiles):
    line = np.vander(np.arange(2000.0, 2021), 2)
    a, b = ((line.T @ each).astype(dtype) for each in (line, rng.normal(size=21)))
    assert_close(linalg.solve(ours(a, device), ours(b, device)), np.linalg.solve(a, b))
    assert_same(linalg.cholesky(ours(a, device)), np.linalg.cholesky(a), ulps=2)


@pytest.mark.parametrize("dtype", REALS + COMPLEXES)
@pytest.mark.parametrize("end", ["tiny", "huge"])
def test_the_solvers_at_the_ends_of_the_range(end, dtype, device, rng, tiles):
    """The elements are small integers times a power of two, which the answer does not depend on."""
    info = np.finfo(dtype)
    lost_bits = 20 if info.bits == 32 else 10
    scale = 2.0 ** (info.maxexp - 6 if end == "huge" else info.minexp - lost_bits)
    unit = 1 + 1j if dtype in COMPLEXES else 1
    off = np.tril(rng.integers(-2, 3, (9, 9)), -1)
    core, side = 48 * np.eye(9) + off + off.T, rng.integers(-9, 9, 9)
    a, b = (ours((each * unit * scale).astype(dtype), device) for each in (core, side))
    expected = np.linalg.solve(core, side).astype(dtype)
    assert_close(linalg.solve(a, b), expected)
    assert_close(linalg.lstsq(a / 2, b / 2).solution, expected)  # Its magnitudes have to be finite.
    factor = linalg.cholesky(ours((core * scale).astype(dtype), device))
    assert_close(factor, (np.linalg.cholesky(core) * scale**0.5).astype(dtype))


def test_the_work_stays_on_the_device_of_the_arrays(gpu, rng):
    a = well_conditioned(rng, (1500, 1500), "float64")
    here, there = ours(a, "cpu"), ours(a, gpu)
    counter = Counter(gpu)
    results = [linalg.cholesky(here @ here.T), linalg.solve(here, here)]
    assert counter["tasks"] == 0
    results += [linalg.cholesky(there @ there.T), linalg.solve(there, there)]
    results += [linalg.qr(there[:, :700], "r"), linalg.det(there)]
    assert counter["bytes_in"] + counter["bytes_out"] < a.nbytes / 20


ELEMENT_TYPES = ["bool", "int16", *REALS, *COMPLEXES]
MATRIX_SHAPES = [
    (1, 1),
    (6, 6),
    (2, 3, 5, 5),
    (9, 4),
    (2, 3, 8),
    (0, 0),
    (0, 3, 3),
    (3, 0),
    (4,),
    (),
]


def random_matrices(rng, shape, dtype, device):
    if np.dtype(dtype).kind in "fc":
        return random_pair(rng, shape, dtype, device)
    values = rng.integers(0, 2, shape)
    if len(shape) > 1:  # A triangle of full rank.
        values = np.triu(values, 1) + np.eye(*shape[-2:], dtype=int)
    return paired(np.asarray(values, dtype), device)


@pytest.mark.parametrize("dtype", ELEMENT_TYPES)
def test_the_functions_of_one_matrix(dtype, device, rng, either_way):
    for shape in MATRIX_SHAPES:
        pair = random_matrices(rng, shape, dtype, device)
        for name in ("inv", "det", "slogdet", "svdvals", "pinv", "cholesky", "cond"):
            if name != "cholesky" or dtype not in COMPLEXES:
                compare(name, pair)
        for p in (1, -1, -2, np.inf, "fro"):
            compare("cond", pair, p=p)
        for triangle in "LuX":
            compare("eigvalsh", pair, UPLO=triangle)
        for n in (0, 1, 5, -2):
            compare("matrix_power", pair, n=n)
        compare("svd", pair, compute_uv=False, hermitian=True)
        compare("pinv", pair, rcond=0.3)
        if dtype in REALS + COMPLEXES:
            compare("pinv", pair, rtol=None)
        if len(shape) > 1 and 0 not in shape:
            compare("pinv", pair, rcond=0.29, hermitian=True)
            compare("pinv", pair, rtol=rng.random(shape[:-2]))
            for options in ({}, {"tol": 1.9}, {"rtol": rng.random(shape[:-2])}):
                compare("matrix_rank", pair, **options)


@pytest.mark.parametrize("dtype", ELEMENT_TYPES)
def test_systems_of_any_shape(dtype, device, rng, either_way):
    for left in [(5, 5), (5, 5, 5), (2, 1, 5, 5), (5, 3), (5, 7), (5, 0), (5,)]:
        a = random_matrices(rng, left, dtype, device)
        for right in [(5,), (5, 5), (5, 2), (5, 5, 1), (5, 0), (4,), (4, 2)]:
            b = random_pair(rng, right, rng.choice(REALS + COMPLEXES), device)
            compare("solve", a, b)
            compare("lstsq", a, b, rcond=rng.choice([None, -1, 0.3]))


def assert_factors(found, expected, product):
    """The signs of vectors are free, so this checks what they multiply to."""
    assert found._fields == expected._fields
    factors = [np.array(each) for each in found]
    for actual, wanted in zip(factors, expected, strict=True):
        assert (actual.shape, actual.dtype) == (wanted.shape, wanted.dtype)
    assert_close(product(*factors), product(*expected))
    return factors


def assert_orthonormal(columns):
    gram = columns.conj().mT @ columns
    assert_close(gram, np.broadcast_to(np.eye(gram.shape[-1], dtype=gram.dtype), gram.shape))


def check_decompositions(x, a):
    count = min(a.shape[-2:])

    def of_svd(u, s, vh):
        return (u[..., :count] * s[..., None, :]) @ vh[..., :count, :]

    def of_eigh(w, v):
        return (v * w[..., None, :]) @ v.conj().mT

    for mode in ("reduced", "complete"):
        q, r = assert_factors(linalg.qr(x, mode), np.linalg.qr(a, mode), np.matmul)
        assert_orthonormal(q)
        assert_close(linalg.qr(x, "r"), np.triu(r[..., :count, :]))
    is_square = a.shape[-1] == a.shape[-2]
    for options in [(True,), (False,)] + [(False, True, True)] * is_square:
        expected = np.linalg.svd(a, *options)
        u, s, vh = assert_factors(linalg.svd(x, *options), expected, of_svd)
        assert_close(s, expected.S)
        assert_orthonormal(u), assert_orthonormal(vh.mT)
    for triangle in "LU" * is_square:
        expected = np.linalg.eigh(a, triangle)
        w, v = assert_factors(linalg.eigh(x, triangle), expected, of_eigh)
        assert_close(w, expected.eigenvalues)
        assert_orthonormal(v)


@pytest.mark.parametrize("dtype", ELEMENT_TYPES)
def test_decompositions(dtype, device, rng, either_way):
    for shape in [each for each in MATRIX_SHAPES if len(each) > 1] + [(70, 20)]:
        x, a = random_matrices(rng, shape, dtype, device)
        check_decompositions(x, a)
        compare("qr", (x, a), mode="raw")
    compare("qr", (x, a), mode="thin")


def test_large_matrices_go_to_the_tiles(device, rng, monkeypatch):
    a = well_conditioned(rng, (520, 520), "float64")
    x = ours(a, device)
    expected = {name: getattr(np.linalg, name)(a) for name in ("inv", "slogdet", "eigvalsh")}
    for name, result in expected.items():
        with monkeypatch.context() as patch:
            patch.delattr(_core, "idle_bytes")  # It is on the way to NumPy's LAPACK.
            found = getattr(linalg, name)(x)
        assert_agree(found, result)
    assert_agree(linalg.slogdet(x[::-1][:519, 1:]), np.linalg.slogdet(a[::-1][:519, 1:]))
    assert_close(xp.matmul(*linalg.qr(x[:, :400])), a[:, :400])
    u, s, vh = linalg.svd(x[:400], full_matrices=False)
    assert_close((u * s) @ vh, a[:400])


def test_singular_and_not_finite_matrices(device, rng, either_way):
    stack = well_conditioned(rng, (3, 4, 4), "float64")
    stack[1] = 0
    for name in ("inv", "det", "slogdet", "pinv", "matrix_rank", "cond", "svdvals"):
        compare(name, paired(stack, device))
    compare("cond", paired(stack, device), p=1)
    a = stack[0].copy()
    a[2, 1] = np.nan
    for name in ("inv", "det", "slogdet", "cholesky", "svd", "pinv", "eigvalsh", "eigvals"):
        compare(name, paired(a, device))
    compare("eigvalsh", paired(a, device), UPLO="U")
    compare("solve", paired(stack[0], device), paired(a, device))
    a[2, 1] = np.inf  # NumPy's would never return.
    for function in (linalg.svd, linalg.pinv, lambda x: linalg.lstsq(x, x)):
        with pytest.raises(linalg.LinAlgError, match="infinity"):
            function(ours(a, device))
    compare("pinv", paired(stack[0] * 1e200, device))


@pytest.mark.parametrize("dtype", ["int8", "float32", "complex128"])
def test_eigenvalues_are_complex_even_if_they_are_real(dtype, device, rng):
    a = random_values(rng, (2, 5, 5), dtype)
    for each in (a, np.triu(a)):
        w, v = linalg.eig(ours(each, device))
        assert w.dtype == v.dtype == (xp.complex64 if dtype == "float32" else xp.complex128)
        assert w.device == device
        assert_close(ours(each, device) @ v, np.array(v * w[:, None]))
        assert_close(linalg.eigvals(ours(each, device)), np.array(w))


@pytest.mark.parametrize("dtype", ["int8", "float32", "complex128"])
def test_norms(dtype, device, rng):
    orders = [None, 0, 1, -1, 2, -2, 3, 0.5, np.inf, -np.inf, "fro", "nuc"]
    for shape in [(), (7,), (5000,), (0,), (4, 6), (3, 0), (3, 40, 50)]:
        pair = random_pair(rng, shape, dtype, device)
        for order in orders:
            options = {"ord": order, "keepdims": bool(rng.integers(2))}
            for axis in (None, 0, -1, (1, 0), (-1, 0), (0, 0), (0, 1, 2)):
                compare("norm", pair, axis=axis, **options)
                if order is not None and (len(shape) == 3 or axis is None) and axis != (0, 0):
                    compare("vector_norm", pair, axis=axis, **options)
            compare("matrix_norm", pair, **options)
    for order in (None, 1, np.inf, -np.inf, 0):
        for special in (np.nan, np.inf):
            compare("norm", paired(np.array([1, special, 0]), device), ord=order)


def test_products_and_tensors(device, rng):
    def pair(*shape):
        return random_pair(rng, shape, "float64", device)

    for shapes in [[(4,), (4, 9), (9, 2), (2, 7), (7,)], [(3, 4), (4, 9), (9,)], [(4,), (4, 2)]]:
        factors, plain = zip(*(pair(*each) for each in shapes), strict=True)
        assert_agree(linalg.multi_dot(factors), np.linalg.multi_dot(plain))
    for n in (0, 6, -3):
        compare("matrix_power", paired(well_conditioned(rng, (2, 40, 40), "float64"), device), n=n)
    compare("matrix_power", random_pair(rng, (40, 40), "int32", device), n=11)
    for offset in (0, 2, -9):
        compare("trace", pair(2, 4, 5), offset=offset)
        compare("diagonal", pair(2, 4, 5), offset=offset)
    compare("outer", pair(3), pair(4))
    compare("outer", pair(3, 1), pair(4))
    compare("cross", pair(3, 5), pair(3, 1), axis=0)
    compare("cross", pair(2), pair(2))
    for ind in (0, 1, 2):
        compare("tensorinv", pair(2, 6, 3, 4), ind=ind)
    for axes in (None, (0, 2)):
        compare("tensorsolve", pair(3, 2, 4, 6), pair(2, 6), axes=axes)
    compare("tensorsolve", pair(2, 6, 3, 4), pair(2, 6))


def test_multi_dot_takes_the_cheapest_order(device):
    tall = xp.ones((10**6, 1), device=device)  # The other order would need 8 TB.
    assert float(linalg.multi_dot([tall, tall.T, tall])[0, 0]) == 10**6
    assert float(linalg.multi_dot([tall, tall.T, tall, tall[:1]])[0, 0]) == 10**6


def test_lists_are_operands_and_results_are_new(device):
    assert_close(linalg.solve(ours([[2, 0], [0, 4]], device), [2, 2]), np.array([1, 0.5]))
    assert float(linalg.norm([3, 4])) == 5
    x = xp.eye(3, device=device)
    inverse = linalg.inv(x)
    inverse += 1
    assert inverse.device == device and float(xp.sum(x)) == 3 and not _core.is_shared(x)


def test_the_module_has_two_names_and_loads_on_first_use(tmp_path):
    source = """
        import sys
        assert "numpy" not in sys.modules and "quiesce.array.linalg" not in sys.modules
        first = quiesce.linalg
        import quiesce.array.linalg, quiesce.linalg as second, numpy
        from quiesce.linalg import solve
        assert first is second is xp.linalg is quiesce.linalg and solve is xp.linalg.solve
        assert first.LinAlgError is numpy.linalg.LinAlgError
        assert set(first.__all__) == set(numpy.linalg.__all__)
    """
    run_script(tmp_path, source)
