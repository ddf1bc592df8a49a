"""The options and methods of the elementwise functions, and those of the reductions."""

import operator
import os
import pickle
import warnings

import numpy as np
import pytest
import quiesce.array as xp
from oracle import DTYPES, LARGE, Counter, assert_same, ours, random_pair, random_values

ROUNDS = int(os.environ.get("QUIESCE_TEST_ROUNDS", 40))
ALL = [*DTYPES, "float16"]
ORDERED = [each for each in ALL if "complex" not in each]
SHAPES = [(), (1,), (0, 3), (7,), (3, 4), (2, 1, 5), (2, LARGE)]
UFUNCS = [name for name in xp.__all__ if isinstance(getattr(xp, name), xp.ufunc)]
FOLDING = """add multiply minimum maximum bitwise_and bitwise_or bitwise_xor logical_and logical_or
    logical_xor subtract fmax gcd equal"""


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def small_integers(rng, shape, dtype):
    """Values whose sums do not depend on the order."""
    return np.asarray(rng.integers(0 if dtype[0] in "bu" else -2, 3, shape)).astype(dtype)


def rounds(device):
    return range(ROUNDS if device == "cpu" else 3)


def check(call, values, device, ulps=0, atol=0.0, may_refuse=()):
    """`call(module, *arrays)` has to give NumPy's results or errors, and to make its writes."""
    mine = [ours(each, device) if isinstance(each, np.ndarray) else each for each in values]
    theirs = [each.copy() if isinstance(each, np.ndarray) else each for each in values]
    try:
        with warnings.catch_warnings(action="ignore"):
            expected = call(np, *theirs)
    except (TypeError, ValueError, IndexError, OverflowError):
        with pytest.raises((TypeError, ValueError, IndexError, OverflowError)):
            np.array(call(xp, *mine))
        return
    try:
        with warnings.catch_warnings(action="ignore"):
            actual = call(xp, *mine)
    except TypeError as error:
        if any(words in str(error) for words in may_refuse):
            return
        raise
    results = [each if isinstance(each, tuple) else (each,) for each in (actual, expected)]
    for got, wanted in [*zip(*results, strict=True), *zip(mine, theirs, strict=True)]:
        if hasattr(wanted, "dtype"):
            assert (got.device, got._is_scalar) == (device, isinstance(wanted, np.generic))
            assert [got is each for each in mine] == [wanted is each for each in theirs]
            assert_same(got, wanted, ulps, atol)


@pytest.mark.parametrize("name", UFUNCS)
def test_a_ufunc_describes_itself_as_numpy_s_does(name):
    mine, theirs = getattr(xp, name), getattr(np, name)
    for fact in ("__name__", "nin", "nout", "nargs", "identity", "signature"):
        assert getattr(mine, fact) == getattr(theirs, fact)
    assert repr(mine) == repr(theirs)
    assert pickle.loads(pickle.dumps(mine)) is mine is getattr(xp, theirs.__name__)


@pytest.mark.parametrize("name", UFUNCS)
def test_a_ufunc_takes_numbers_lists_and_float16(name):
    nin = getattr(np, name).nin
    halves = np.float16([-2.5, -1, 0, 0.25, 3, 1000])
    for values in [(3, 2), (0.5, 2), ([1, 6], [[4], [3]]), (halves, halves[::-1] + 1)]:
        if name != "reciprocal" or values[0] is halves:
            check(lambda m, *given: getattr(m, name)(*given), values[:nin], "cpu", ulps=4)


@pytest.mark.parametrize("name", ["add", "divide", "less", "maximum", "sqrt", "negative", "fabs"])
def test_out_where_dtype_and_casting(name, device, rng):
    nin = getattr(np, name).nin
    for _ in rounds(device):
        shape = pick(rng, *SHAPES)
        operands = [
            abs(small_integers(rng, pick(rng, shape, shape[1:]), pick(rng, *ORDERED))),
            pick(rng, small_integers(rng, shape, pick(rng, *ORDERED)), 2, 0.5),
        ][:nin]
        operands[0] = np.asarray(operands[0])
        casting = pick(rng, "same_kind", "same_kind", "safe", "no", "unsafe")
        # What a NaN or a negative number becomes as an unsigned integer is left open.
        types = ["float32", "float64", "bool"] if casting == "unsafe" else ALL
        out = random_values(rng, pick(rng, shape, shape, (2, *shape), shape[1:]), pick(rng, *types))
        mask = pick(rng, True, True, False, random_values(rng, shape[-1:], "bool"))
        dtype = pick(rng, None, None, pick(rng, *ORDERED))
        style = rng.integers(3)

        def call(m, out, mask, *given, style=style, dtype=dtype, casting=casting):
            function, options = (
                getattr(m, name),
                {"where": mask, "dtype": dtype, "casting": casting},
            )
            if style == 0:
                return function(*given, out, **options)
            return function(*given, out=out if style == 1 else (out,), **options)

        check(
            call,
            [out, mask, *operands],
            device,
            ulps=2,
            may_refuse=["int64 to float64 with casting='no"],
        )


@pytest.mark.parametrize("size", [9, LARGE])
@pytest.mark.parametrize(
    "call",
    [
        lambda m, x: m.add(x[:-1], x[1:], out=x[1:]).copy(),
        lambda m, x: m.subtract(x[::-1], x, x),
        lambda m, x: m.subtract(x, x[::-1], x),
        lambda m, x: m.divide(x, 1j, x),
        lambda m, x: m.add(x[0], 1, out=x[0]),
        lambda m, x: m.less(x, x[::-1], out=x),
        lambda m, x: m.multiply(x, x[0, ...], out=x, where=x > 0),
        lambda m, x: m.add(x, 1, out=x.view("int32"), casting="unsafe").copy(),
        lambda m, x: m.divmod(x, 3, out=(x, None)),
        lambda m, x: m.modf(x[::-1], x),
        lambda m, x: m.add(1, 2, out=x),
        lambda m, x: m.clip(x, -1, 1, out=x),
        lambda m, x: m.clip(x, max=1, min=x[::-1], out=x, where=x < 3),
        lambda m, x: m.round(x, 1, x),
        lambda m, x: m.nan_to_num(m.sqrt(x, out=x), copy=False, nan=5),
        lambda m, x: m.cumsum(m.floor(x), out=x),
        lambda m, x: m.max(x, out=x[0, ...]).copy(),
        lambda m, x: m.add(x, 1, out=x[0]),
        lambda m, x: m.add(x, 1, x, out=x),
        lambda m, x: m.add(x[None], 1, out=x),
        lambda m, x: m.add(x, 1, out=x, where=x),
        lambda m, x: m.add(x, 1, casting="anyhow"),
        lambda m, x: m.modf(x, out=x),
    ],
)
def test_out_may_be_an_operand(call, size, device, rng):
    check(call, [random_values(rng, size, "float32")], device)


def test_out_may_be_numpy_s(device):
    x = xp.arange(3.0, device=device)
    theirs = np.full(3, 7, ">f4")
    assert xp.add(x, 1, out=theirs, where=x > 0) is theirs
    assert theirs.tolist() == [7, 2, 3]
    with pytest.raises(TypeError, match="same_kind"):
        xp.add(x, 1, out=np.zeros(3, int))


def test_a_formula_with_out_is_one_pass(device):
    x, out = (ours(np.ones(100 * LARGE), device) for _ in range(2))
    counter = Counter(device)
    xp.fmax(x, 0, out=out, where=x > 0)
    assert counter["passes"] == 1


def reduction_options(rng, a):
    options = {"axis": pick(rng, None, 0, -1, 1, (), tuple(range(0, a.ndim, 2)))}
    if rng.random() < 0.3:
        options["keepdims"] = True
    return options, pick(rng, True, True, random_values(rng, a.shape[-1:], "bool"))


@pytest.mark.parametrize("name", FOLDING.split())
def test_methods(name, device, rng):
    for _ in rounds(device):
        dtype = pick(rng, *ORDERED)
        shape = pick(rng, *SHAPES[: -1 if name == "multiply" or dtype == "float16" else None])
        a = small_integers(rng, shape, dtype)
        options, mask = reduction_options(rng, a)
        options |= pick(rng, {}, {}, {"initial": 1}, {"dtype": np.result_type(a, "int8")})
        axis = pick(rng, 0, -1, 1)
        places = rng.integers(-1, (*shape, 1)[0] + (rng.random() < 0.1) or 1, 6)
        b = small_integers(rng, pick(rng, (), (6, *shape[1:])), pick(rng, dtype, *ORDERED))
        for call, more in [
            (lambda f, x, mask, options=options: f.reduce(x, where=mask, **options), [mask]),
            (lambda f, x, axis=axis: f.accumulate(x, axis), []),
            (lambda f, x, i: f.reduceat(x, i), [places % 3]),
            (lambda f, x, y: f.outer(x, y), [small_integers(rng, pick(rng, (), 3), dtype)]),
            (lambda f, x, i, y: f.at(x, i, y), [places, b]),
        ]:
            check(lambda m, *given, call=call: call(getattr(m, name), *given), [a, *more], device)


def test_methods_of_other_functions(device):
    for call in [
        lambda m, x: m.negative.at(x, [0, 0, 1]),
        lambda m, x: m.add.at(x, ([0, 0], ...), 2),
        lambda m, x: m.add.at(x, x > 1, [1, 2]),
        lambda m, x: m.add.at(x, [0]),
        lambda m, x: m.sin.reduce(x),
        lambda m, x: m.sin.outer(x, x),
        lambda m, x: m.add.reduce(x[:0], initial=None),
        lambda m, x: m.add.reduce(x, out=(x[0, ...],)).copy(),
    ]:
        check(call, [np.array([1.0, 2, 3])], device)


@pytest.mark.parametrize(
    "name", ["sum", "prod", "amax", "amin", "all", "any", "mean", "var", "std"]
)
def test_reductions(name, device, rng):
    for _ in rounds(device):
        dtype = pick(rng, *(ORDERED if name in ("amax", "amin") else ALL))
        shape = pick(rng, *SHAPES[: -1 if name == "prod" or dtype == "float16" else None])
        a = small_integers(rng, shape, dtype)
        options, mask = reduction_options(rng, a)
        if name in ("sum", "prod", "amax", "amin") and rng.random() < 0.6:
            options["initial"] = pick(rng, 0, 2, 1.5)
        if name in ("sum", "prod", "mean", "var", "std") and rng.random() < 0.3:
            options["dtype"] = np.result_type(a, pick(rng, "float32", "float64"))
        is_moment = name in ("mean", "var", "std")
        if is_moment and a.ndim == 0:
            options["axis"] = None

        def call(m, x, mask, options=options):
            rest = dict(options)
            return getattr(m, name)(x, rest.pop("axis"), where=mask, **rest)

        check(call, [a, mask], device, ulps=512 * is_moment if a.size > 99 else 16 * is_moment)


@pytest.mark.parametrize(
    "call",
    [
        lambda m, x: m.std(x, 1, None, None, 1),
        lambda m, x: m.var(x, 0, ddof=1, mean=m.mean(x, 0, keepdims=True) + 1),
        lambda m, x: m.var(x.astype("f4"), mean=0.5),
        lambda m, x: m.var(x, ddof=1, correction=1),
        lambda m, x: m.mean(x, 1, int),
        lambda m, x: m.mean(x, 0, out=m.zeros(4, device=x.device)),
        lambda m, x: m.sum(a=x, axis=0, out=m.zeros(4, "float32", device=x.device)),
        lambda m, x: m.sum(x, 0, out=m.zeros(3, device=x.device)),
        lambda m, x: m.sum(x, where=[1, 0, 0, 1]),
        lambda m, x: m.sum(x, initial=[1, 2]),
        lambda m, x: (m.count_nonzero(x, 1), m.count_nonzero(m.tile(x, LARGE))),
        lambda m, x: (m.cumsum(x), m.cumsum(x, 0, float), m.cumprod(x, -1), m.cumsum(x[0, 0])),
        lambda m, x: m.cumsum(x, 2),
        lambda m, x: (m.diff(x, 2, 0), m.diff(x, prepend=0, append=[[1], [2], [0.5]])),
        lambda m, x: m.diff(x, 1, 0, x[0, 0]),
    ],
)
def test_statistics_in_numpy_s_spelling(call, device):
    check(call, [np.arange(12, dtype="int16").reshape(3, 4) ** 2], device, ulps=4)


def test_statistics_take_lists_and_numbers():
    for name in ("sum", "max", "mean", "std", "any", "cumsum", "round", "real", "imag"):
        for value in ([[1, 2], [3, 4.5]], 3, range(4)):
            assert_same(getattr(xp, name)(value), getattr(np, name)(value), ulps=2)


def test_float16_is_summed_in_more_bits(device):
    halves = np.full(LARGE, 30, "float16")
    check(lambda m, x: (m.mean(x), m.sum(x / 30)), [halves], device)


@pytest.mark.parametrize("name", ["add", "fmax", "heaviside", "divmod"])
def test_any_layout_is_an_operand(name, device, rng):
    (x, a), (y, b) = (random_pair(rng, (3, LARGE), "float64", device) for _ in range(2))
    assert_same(xp.asarray(getattr(xp, name)(x, y)), getattr(np, name)(a, b))
    assert_same(xp.asarray(divmod(7, x)), operator.call(divmod, 7, a))


@pytest.mark.parametrize("bits", [16, 32, 64])
def test_frexp_and_ldexp_are_exact_over_the_whole_range(bits, device, rng):
    limits = np.finfo(f"float{bits}")
    values = np.frombuffer(rng.bytes(bits * 2500), limits.dtype).copy()
    values[:2000] = rng.integers(-99, 99, 2000) * limits.smallest_subnormal
    values[:4] = np.inf, -np.inf, -0.0, limits.max
    exponents = rng.integers(-3 * limits.maxexp, 3 * limits.maxexp, values.size, "int32")
    # These end among the subnormal numbers, where rounding twice would show.
    near = limits.minexp - np.frexp(values)[1] - rng.integers(-2, limits.nmant + 3, values.size)
    x = ours(values, device)
    for actual, expected in zip(xp.frexp(x), np.frexp(values), strict=True):
        assert_same(actual, expected)
    for each in (exponents, near.astype("int32")):
        assert_same(xp.ldexp(x, ours(each, device)), np.ldexp(values, each))
