"""NumPy's products and einsum, beside NumPy's."""

import numpy as np
import pytest
import quiesce.array as xp
from oracle import assert_same, ours
from side_by_side import ALL_TYPES, ROUNDS, SideBySide


@pytest.fixture
def both(rng, device):
    return SideBySide(rng, device)


def extents(both, count):
    return [both.pick(0, 1, 1, 2, 2, 3, 3, 5, 7, 24, 24) for _ in range(count)]


@pytest.mark.parametrize("name", ["dot", "matmul", "inner", "vecdot", "matvec", "vecmat"])
def test_contractions(name, both):
    for _ in range(2 * ROUNDS):
        s, m, k, n = extents(both, 4)
        left = both.pick((), (k,), (m, k), (m, k), (s, m, k), (2, 1, m, k))
        right = both.pick((), (k,), (k, n), (k, n), (m, k), (s, k, n), (s, k))
        both.check(name, both.values(left), both.values(right), scale=k + 1)


@pytest.mark.parametrize(
    "shape",
    [
        (40, 9001, 30),
        (4000, 60, 50),
        (4001, 60, 50),
        (131, 300, 1203),
        (2301, 9, 2205),
        (130, 900, 140),
    ],
    ids=str,
)
def test_products_that_are_cut_among_the_cores(shape, both):
    m, k, n = shape
    a, b = both.values((m, k), ["float64"]), both.values((k, n), ["float64", "int8"])
    both.check("matmul", a, b, scale=k)


def test_tensordot(both):
    for _ in range(ROUNDS):
        i, j, k, n = extents(both, 4)
        a, b = both.values((i, j, k)), both.values((j, k, n))
        axes = both.pick(0, 2, (1, 0), ([2, 1], [1, 0]), [[-1], [-2]], np.int64(2))
        if axes != 0 or a.size * b.size < 10**5:
            both.check("tensordot", a, b, axes, scale=j * k + 1)


@pytest.mark.parametrize("name", ["outer", "kron", "vdot"])
def test_products_of_all_elements(name, both):
    for _ in range(ROUNDS):
        shape = extents(both, both.pick(0, 1, 2))
        other = both.pick(shape, shape[::-1], extents(both, both.pick(0, 1, 3)))
        if np.prod(shape) * np.prod(other) < 10**5:
            both.check(name, both.values(shape), both.values(other), scale=np.prod(shape) + 1)


def test_cross(both):
    flat = 2 if np.lib.NumpyVersion(np.__version__) < "2.5.0" else 3  # It has dropped the plane.
    for _ in range(2 * ROUNDS):
        m, n, count = both.pick(flat, 3, 3), both.pick(flat, 3, 3, 3, 4), both.pick(0, 3, 4, 2000)
        left, right, options = both.pick(
            ((m,), (n,), {}),
            ((count, m), (n,), {"axisc": 0}),
            ((m, count), (n, count), {"axis": 0}),
            ((2, m, 1), (count, n), {"axisa": 1}),
        )
        both.check("cross", *(both.values(s, ALL_TYPES[1:]) for s in (left, right)), **options)


def test_lists_out_and_dtype(both):
    a, v = both.values((3, 3), ["float32"]), [1, 2, 3]
    for name in ("dot", "matmul", "inner", "outer", "kron", "cross", "vecdot", "matvec"):
        both.check(name, a, v)
        both.check(name, [v, v], v)
    both.check("dot", a, 2.0)
    both.check("dot", 2, 3)
    for name in ("dot", "matmul"):
        both.check(name, a, a, out=np.zeros_like(a))
        both.check(name, a, a, out=np.zeros_like(a[1:]))
    both.check("outer", a[0], a[1], out=np.zeros_like(a))
    for dtype in ("float64", "int32"):
        both.check("matmul", a, a, dtype=dtype)
    both.check("vecdot", a, a, axis=0, keepdims=True)
    x = ours(a, both.device)
    assert_same(xp.matmul(x, x, out=x), a @ a, atol=1e-5)


def test_half_precision_is_summed_in_single(device):
    ones = xp.ones((2, 3000), dtype="float16", device=device)
    for product in (ones @ ones.T, xp.vecdot(ones, ones), xp.einsum("ij,ij->i", ones, ones)):
        assert product.dtype is ones.dtype and xp.all(product == 3000)


def test_random_einsums(both):
    for _ in range(8 * ROUNDS):
        sizes = dict(zip("ijkB", [both.pick(1, 2, 3, 4, 9, 17) for _ in range(4)], strict=True))
        sizes["k"] *= both.rng.random() > 0.05
        dtypes = both.pick(["float64"], ["float32"], [each for each in ALL_TYPES[:-1]])
        inputs, operands = [], []
        for _ in range(both.pick(1, 2, 2, 2, 3, 4)):
            labels = [both.pick(*sizes) for _ in range(both.pick(0, 1, 2, 2, 3))]
            shape = [sizes[each] if both.rng.random() > 0.05 else 1 for each in labels]
            if both.rng.random() < 0.15:
                place = both.rng.integers(len(labels) + 1)
                labels.insert(place, "...")
                shape[place:place] = both.pick((), (2,), (3, 1), (3, 2))
            inputs.append("".join(labels))
            operands.append(both.values(shape, dtypes))
        used = sorted(set("".join(inputs)) - {"."})
        output = [*used[: both.rng.integers(len(used) + 1)], "..."]
        arrow = both.pick("", *["->" + "".join(both.rng.permutation(output))] * 3)
        scale = np.prod([max(sizes[each], 1) for each in used])
        scale *= np.prod([float(abs(each * 1.0).max(initial=1)) for each in operands])
        both.check("einsum", ",".join(inputs) + arrow, *operands, ulps=8, scale=scale)


def test_the_arguments_of_einsum(both):
    a, b = both.values((3, 4), ["float32"]), both.values((4, 2), ["int16"])
    both.check("einsum", a, [0, 1], b, [1, 2])
    both.check("einsum", a, [27, 1], b, [1, 2])
    both.check("einsum", a, [..., 1], b, [1, 2], [2, ...])
    both.check("einsum", a, [0, 52])
    both.check("einsum", " i j, jk -> ki", a, b.tolist(), optimize="greedy")
    both.check("einsum", "ij,", a, 2.0)
    for casting in ("no", "safe", "same_kind", "unsafe"):
        for dtype in ("float64", "float16", "int32"):
            both.check("einsum", "ij,jk", a, b, dtype=dtype, casting=casting, scale=30)
    for out in (np.zeros((3, 2)), np.zeros((3, 2), "int64"), np.zeros((2, 2))):
        both.check("einsum", "ij,jk", a, b, out=out, scale=30)
    for bad in (
        "ij",
        "i,jk",
        "ijk,jk",
        "ij,jk->ii",
        "ij,jk->l",
        "i1,jk",
        "i..,jk",
        "ij,ik",
        "ii,jk",
    ):
        both.check("einsum", bad, a, b)
    both.check("einsum", "...j,jk->k", a, b)
    x = ours(a, both.device)
    assert xp.einsum("ij,kj", x, x, order="F")._strides == (4, 12)


def test_einsum_of_one_operand_is_a_view(device):
    x = xp.zeros((3, 3), device=device)
    xp.einsum("ii->i", x)[:] = 1
    xp.einsum("ij->ji", x)[0, 2] = 5
    assert_same(x, [[1.0, 0, 0], [0, 1, 0], [5, 0, 1]])


def test_einsum_contracts_a_chain_in_a_cheap_order(device):
    v = xp.ones(10**5, device=device)
    # In the order given, the first product would take 80 GB.
    assert xp.einsum("i,j,i,j", v, v, v, v) == 10**10


def test_the_operator_takes_lists_and_tuples(device):
    a = np.arange(12.0).reshape(4, 3)
    for product in (
        lambda x: x @ [1, 2, 3],
        lambda x: [1, 2, 3, 4] @ x,
        lambda x: x @ ((1,), (0,), (2,)),
    ):
        assert_same(product(ours(a, device)), product(a))
