"""Arrays, scalars and types have NumPy's methods and attributes."""

import math
import operator
import typing

import numpy as np
import pytest
import quiesce.array as xp
from oracle import DTYPES, LARGE, assert_same, ours, random_pair, run_script

ERRORS = (TypeError, ValueError, IndexError, OverflowError, AttributeError, KeyError)
# Each runs on an array `x` of shape (2, 3, n), with `np` our module and then NumPy.
STATEMENTS = """
    x.astype("f4") | x.astype(np.int64, order="C") | x.astype(complex, "F") | x.astype(str).tolist()
    x.astype(x.dtype, copy=False) is x | x.astype("i1", casting="safe") | x[0, 0, 0].astype(complex)
    x.copy().strides | x.copy("F").strides | x.T.copy("A").shape | x.copy("Z") | x[0, 0, 0].copy()
    x.reshape(6, -1) | x.reshape((3, -1)) | x.reshape(-1, order="F") | x.reshape() | x.reshape(7, 7)
    x.ravel() | x.flatten() | x.flatten("F") | x.flatten().fill(0) | x[0, 0, 0].flatten()
    x.transpose() | x.transpose(1, 0, 2) | x.transpose([2, 0, 1]) | x.transpose(None)
    x.transpose(0) | x.transpose(0, 0, 1)
    x.sum(1) | x.prod((0, 1)) | x.max(0) | x.min() | x.mean(-1) | x.std(0, ddof=1) | x.var(1)
    x.all(0) | x.any() | x.cumsum(1) | x.cumprod(0) | x.argmax(1) | x.argmin() | x.nonzero()
    x.argsort(kind="stable") | x.sort() | x.sort(0) | x.sort(None) | x.clip(0, 2) | x.clip(max=1)
    x[..., :3].dot(x[0, 0, :3]) | x.trace() | x.diagonal(1) | x.swapaxes(0, 2) | x[:1].squeeze()
    x.take([1, 0], 1) | x.put([0, 4], [7, 8]) | x.repeat(2, 0) | x.compress([True, False], 0)
    (x > 0).choose([3, 5]) | np.sort(x[0, 0]).searchsorted(1) | x.round(1) | x.conj() is x
    (y := x.flatten(), y.partition(3), y[3])[2] | x.ravel()[x.argpartition(3, None)[3]]
    x.item() | x.item(5) | x.item(-1) | x.item(1, 2, 0) | x.item((0, 1, 1)) | x.item(1, 1)
    x.item(x.size) | x[:1, :1, :1].item() | x.tolist() | x[0, 0, 0].tolist() | x[:0].tolist()
    x.tobytes() | x.tobytes("F") | x.fill(3) | x.byteswap().tobytes() | x.astype(">f4").tobytes()
    x.view().fill(1) | x.view(f"u{x.itemsize}") | x.copy().view("u1") | x.copy().view("i1").shape
    x[..., ::2].view("u1") | x.copy()[..., :3].view("c16") | x[0, 0, 0].view(f"i{x.itemsize}")
    x.view(np.ndarray) | np.broadcast_to(x, (2, *x.shape)).view().fill(0)
    x.itemsize | x.nbytes | x.strides | x.real | x.imag | (x * 1j).conj() | x[0, 0, 0].base
    setattr(x, "real", 2) | setattr(x, "imag", 2) | (z := x * 1j, setattr(z, "imag", 4))[0]
    x.flat[7] | x.flat[-1] | x.flat[2:9:3] | x.flat[[1, 4]] | x.flat[x.size] | len(x.flat)
    list(x[..., :2].flat) | x.flat == 1 | x.flat[:4].fill(0) | np.asarray(x.flat, device=x.device)
    setitem(x.flat, 4, 9) | setitem(x.flat, slice(None, None, 4), [1, 2]) | setattr(x, "flat", 3)
    setitem(x.flat, [1, 1, 5], [1, 2, 3, 4]) | setattr(x, "flat", [1, 2, 3])
    setattr(x, "flat", []) | setitem(x.flat, x.size, 0)
    x.flags.c_contiguous | x.copy().flags["C_CONTIGUOUS"] | x.copy().T.flags["F"] | x.flags["no"]
    x.flags.writeable | np.broadcast_to(x, (2, *x.shape)).flags.writeable | x.setflags(write=True)
    x[1, 1, 1] in x | 99 in x | None in x | divmod(x, 2) | divmod(7, x[0, 0, 0] * 0 + 2) | round(x)
"""
OF_SCALARS = """
    round(x) | round(x, 1) | round(x, -1) | math.floor(x) | math.ceil(x) | x.is_integer() | str(x)
    f"{x:8.2f} {x:e} {x!s:>9}" | f"{x:d}" | "%d %s %.1f" % (x, x, x) | x.as_integer_ratio()
    int(x.numerator) | x.denominator | np.iterable(x) | np.iterable(x[None]) | np.shape(x)
    x.bit_count() | x.item() | np.isscalar(x) | np.isscalar(x[...]) | isinstance(x, np.ndarray)
    isinstance(x[...], np.ndarray) | isinstance(x[...], np.generic) | isinstance(x, x.dtype.type)
    [isinstance(x, each) for each in (np.floating, np.integer, np.unsignedinteger, np.generic)]
"""


def statements(text):
    return [each.strip() for line in text.strip().splitlines() for each in line.split(" | ")]


def compare(actual, expected):
    if isinstance(expected, np.ndarray | np.generic):
        assert actual._is_scalar == isinstance(expected, np.generic)
        assert_same(actual, expected, ulps=16, atol=1e-12 if expected.dtype.kind == "f" else 0)
    elif isinstance(expected, tuple | list) and expected and hasattr(expected[0], "dtype"):
        for pair in zip(actual, expected, strict=True):
            compare(*pair)
    else:
        assert (type(actual), actual) == (type(expected), expected)


def run_both(statement, x, a):
    def run(module, value):
        return eval(
            statement, {"np": module, "x": value, "math": math, "setitem": operator.setitem}
        )

    try:
        expected = run(np, a)
    except ERRORS as error:
        with pytest.raises(next(each for each in ERRORS if isinstance(error, each))):
            run(xp, x)
    else:
        compare(run(xp, x), expected)
    assert_same(x, a)


@pytest.mark.parametrize("statement", statements(STATEMENTS))
def test_method(statement, device, rng):
    for dtype, extent in [("float64", 4), ("int16", 5), ("float64", LARGE // 6)]:
        run_both(statement, *random_pair(rng, (2, 3, extent), dtype, device))


@pytest.mark.parametrize("statement", statements(OF_SCALARS))
def test_method_of_a_scalar(statement, device):
    for value in [np.float64(2.5), np.float32(-0.1), np.float16(1e3), np.int8(-15), np.uint64(75)]:
        run_both(statement, ours(value, device)[()], value)


def test_a_scalar_prints_as_numpy_s(device):
    for value in [1e16, 1e15, 1e-4, 1e-5, -0.0, 0.1, math.nan, -math.inf]:
        for dtype in ("float32", "float64", "complex128", "bool"):
            theirs = np.dtype(dtype).type(value)
            assert str(ours(theirs, device)[()]) == str(theirs)


def test_large_integers_are_rounded_exactly():
    large = xp.int64(2**62 + 1)
    assert math.floor(large) == math.ceil(large) == math.trunc(large) == round(large) == 2**62 + 1


def test_what_cannot_be_known_or_done_is_refused():
    x = xp.ones(3)
    with pytest.raises(AttributeError, match="shares_memory"):
        _ = x.base
    with pytest.raises(ValueError, match="one number"):
        x.fill([1, 2, 3])
    with pytest.raises(ValueError, match="made writable again"):
        xp.broadcast_to(x, (2, 3)).flags.writeable = True
    with pytest.raises(TypeError, match="cannot be viewed as a matrix"):
        x.view(type=np.matrix)
    with pytest.raises(TypeError, match="numpy.ndarray"):
        type("Tagged", (xp.ndarray,), {})
    assert not hasattr(x, "is_integer")


TYPES = [*DTYPES, "float16"]
KINDS = "generic number integer signedinteger unsignedinteger inexact floating complexfloating"
ALIASES = """bool_ byte cdouble csingle double half int_ intc intp long longlong short single ubyte
    uint uintc uintp ulong ulonglong ushort"""


@pytest.mark.parametrize("name", TYPES)
def test_a_type_is_described_as_in_numpy(name):
    mine, theirs = getattr(xp, name), np.dtype(name)
    assert xp.dtype(name) is xp.dtype(theirs.str) is xp.dtype(theirs) is mine.type is mine
    for fact in ("char", "str", "isnative", "byteorder", "names", "fields", "alignment", "base"):
        assert getattr(mine, fact) == getattr(theirs, fact)
    for kind in KINDS.split():
        expected = np.issubdtype(theirs, getattr(np, kind))
        for each in (mine, theirs, name):
            assert xp.issubdtype(each, getattr(xp, kind)) == expected
            assert xp.issubdtype(each, getattr(np, kind)) == expected
        assert issubclass(mine, getattr(xp, kind)) == expected
        assert issubclass(theirs.type, getattr(xp, kind)) == expected
        assert isinstance(theirs.type(1), getattr(xp, kind)) == expected
    for other in TYPES:
        assert xp.promote_types(mine, other) == np.promote_types(theirs, other)
        assert xp.issubdtype(mine, getattr(xp, other)) == (name == other)
        assert issubclass(theirs.type, getattr(xp, other)) == (name == other)
        for casting in ("no", "equiv", "safe", "same_kind", "unsafe"):
            assert xp.can_cast(mine, other, casting) == np.can_cast(theirs, other, casting)


def test_names_of_types_and_constants():
    for name in ALIASES.split():
        assert getattr(xp, name).name == np.dtype(getattr(np, name)).name
    assert xp.dtype("U3") == np.dtype("U3") and xp.dtype(">f8").byteorder == ">"
    assert isinstance(xp.float32, xp.dtype) and isinstance(np.dtype("U3"), xp.dtype)
    assert xp.issubdtype(xp.integer, xp.number) and not xp.issubdtype("U3", xp.number)
    assert xp.euler_gamma == np.euler_gamma and xp.True_
    for given in [(1,), (1, 2.0), (True,), (2**63,), (float, "f4"), (1j, "f2")]:
        assert xp.result_type(*given) == np.result_type(*given)
    mine, theirs = xp.finfo(xp.half), np.finfo(np.half)
    assert all(getattr(mine, each) == getattr(theirs, each) for each in mine._fields)
    assert (xp.finfo(float).eps, xp.iinfo(int).max) == (2.0**-52, 2**63 - 1)


def test_ndarray_makes_arrays_and_serves_in_annotations():
    x = xp.ndarray((2, 3), xp.float32, order="F")
    assert (type(x), x.dtype, x.strides) == (xp.Array, xp.float32, (4, 8))
    assert isinstance(np.ones(1), xp.ndarray) and not isinstance([1], xp.ndarray)
    memory = bytearray(16)
    xp.ndarray(1, "u1", memory, 3)[0] = 7
    assert memory[3] == 7
    assert xp.ndarray.sum(xp.ones(3)) == 3
    hint = (
        xp.ndarray[typing.Any, xp.dtype[xp.float64]] | xp.float32 | xp.floating[typing.Any] | None
    )
    assert xp.float32 in typing.get_args(hint)
    assert typing.get_args(xp.float32 | None) == (xp.float32, type(None))


@pytest.mark.parametrize("value", [3, "ab", None, [[1, 2]], ["a"], [], np.ones((2, 3)), np.int8(1)])
def test_the_shape_of_anything(value):
    for name in ("shape", "ndim", "size", "isscalar", "iterable"):
        assert getattr(xp, name)(value) == getattr(np, name)(value)


def test_the_import_loads_neither_numpy_nor_the_larger_parts(tmp_path):
    script = """
        import sys
        def loaded():
            return [each in sys.modules for each in ("numpy", "quiesce.array._shapes")]
        x = xp.arange(6.0).reshape(2, 3)
        assert isinstance(x, xp.ndarray) and xp.add(x, [1, 2, 3], out=x).T.copy().sum(0).max() == 18
        print(loaded())
        xp.dot(x, xp.array([1, 2, 3]))
        print(loaded())
    """
    assert run_script(tmp_path, script).splitlines() == ["[False, False]", "[False, True]"]


def test_equal_types_are_the_same_key():
    for name in [*DTYPES, "float16"]:
        assert {xp.dtype(name): name}[np.dtype(name)] == name
    assert type(xp.ones(2)) in [xp.ndarray] and type(xp.ones(2)) in {xp.ndarray}


def test_data_has_the_bytes_and_never_loses_a_write(device):
    a = np.arange(6, dtype="int16")
    x = ours(a, device)
    assert (bytes(x.data), bytes(x[1].data)) == (bytes(a.data), bytes(a[1].data))
    assert x.data.readonly == (device != "cpu") and x[1].data.readonly
    if device == "cpu":
        x.data[0] = 7
        assert int(x[0]) == 7
