"""Other libraries' data means here what it means there, or is refused, at every way in."""

import array
import collections.abc
import ctypes
import fractions
import operator
import pickle

import numpy as np
import pytest
import quiesce
import quiesce.array as xp
from oracle import LARGE, assert_same


class Offers:
    """It gives its elements by one of NumPy's or DLPack's protocols, and by no other."""

    def __init__(self, values, *names):
        self.values = values
        for name in names:
            setattr(self, name, getattr(values, name))


class Variable:
    """Like a file's variable or a table, it is a sequence of something else than its rows."""

    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return self.values

    def __len__(self):
        return len(self.values)

    def __getitem__(self, i):
        return range(len(self))[i]


def by_dlpack(values):
    return Offers(values, "__dlpack__", "__dlpack_device__")


def assigned(values, key):
    x = xp.zeros(np.shape(values))
    x[key] = values
    return x


def updated(values):
    x = xp.zeros(np.shape(values))
    x += values
    return x


# Each gives an array with the elements of the vector that it is given.
DOORS = {
    "asarray": xp.asarray,
    "asarray with a copy": lambda a: xp.asarray(a, copy=True),
    "asarray with a dtype": lambda a: xp.asarray(a, dtype=xp.float64),
    "__array__": lambda a: xp.asarray(Variable(a)),
    "list of arrays": lambda a: xp.asarray([a, a])[1],
    "list of elements": lambda a: xp.asarray(list(a)),
    "list of variables": lambda a: xp.asarray([Variable(a)])[0],
    "from_dlpack": xp.from_dlpack,
    "from_dlpack with a copy": lambda a: xp.from_dlpack(a, copy=True),
    "function": lambda a: xp.add(xp.zeros(1), a),
    "function with an element": lambda a: xp.stack([xp.add(xp.zeros(()), each) for each in a]),
    "where": lambda a: xp.where(xp.asarray(True), a, 0),
    "clip": lambda a: xp.clip(xp.zeros(1), a, a),
    "real": xp.real,
    "in place": updated,
    "assignment": lambda a: assigned(a, ...),
    "assignment by indices": lambda a: assigned(a, list(range(len(a)))),
    "fill value": lambda a: xp.full(len(a), a),
    "isin": lambda a: xp.arange(9)[xp.isin(xp.arange(9), a)],
    "searchsorted": lambda a: xp.searchsorted(xp.arange(9), a),
}
OPERATORS = {
    "operator": lambda a: xp.ones(1) * a,
    "reflected operator": lambda a: a * xp.ones(1),
    "matrix product": lambda a: xp.eye(len(a)) @ a,
}
INTEGER_DOORS = {
    "index": lambda a: xp.arange(9)[a],
    "counts": lambda a: xp.unique_counts(xp.repeat(xp.arange(len(a)), a)).counts,
}


def unaligned(values):
    moved = np.frombuffer(bytearray(values.nbytes + 1), values.dtype, offset=1)
    moved[...] = values
    return moved


def field_of_records(values):
    records = np.zeros(values.shape, [("before", "u1"), ("value", values.dtype), ("after", "u2")])
    records["value"] = values
    return records["value"]


LAYOUTS = {
    "unaligned": unaligned,
    "field": field_of_records,
    "swapped": lambda a: a.astype(a.dtype.newbyteorder()),
    "nothing masked": np.ma.array,
    "subclass": lambda a: a.view(type("Tagged", (np.ndarray,), {})),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("door", DOORS | OPERATORS | INTEGER_DOORS)
def test_any_layout_is_read(door, layout):
    values = LAYOUTS[layout](np.array([1, 2, 5]))
    assert np.array((DOORS | OPERATORS | INTEGER_DOORS)[door](values)).tolist() == [1, 2, 5]


@pytest.mark.parametrize("layout", ["unaligned", "field", "swapped"])
def test_an_odd_layout_needs_a_copy(layout):
    values = LAYOUTS[layout](np.array([1 + 2j, 3]))
    assert_same(xp.asarray(memoryview(values)), [1 + 2j, 3])
    assert_same(xp.asarray(Offers(values, "__array_interface__")), [1 + 2j, 3])
    with pytest.raises(ValueError, match="copy cannot be avoided"):
        xp.asarray(values, copy=False)
    with pytest.raises(BufferError):
        xp.from_dlpack(values, copy=False)


def wide_field(values):
    """NumPy calls it aligned, though its elements are not a whole number of elements apart."""
    records = np.zeros(values.shape, [("before", "f8"), ("value", values.dtype)])
    records["value"] = values
    return records["value"]


@pytest.mark.parametrize("layout", [unaligned, field_of_records, wide_field, LAYOUTS["swapped"]])
def test_a_write_reaches_an_odd_layout_or_is_refused(layout):
    values = layout(np.array([1 + 2j, 3]))
    for share in (xp.asarray, xp.asanyarray, lambda a: xp.array(a, a.dtype, copy=None)):
        view = share(values)
        view[0] += 1
        values[1] += 1
        assert view.tolist() == values.tolist()
    for view in (xp.reshape(values, (2, 1)), xp.real(values), xp.asarray(memoryview(values))):
        with pytest.raises(ValueError, match="read-only"):
            view[0] = 0
    for copy in (xp.array(values), xp.asarray(values, xp.complex64), xp.from_dlpack(values)):
        copy[0] = 0
        assert type(copy) is xp.Array
    assert values.tolist() == [4 + 2j, 6]


@pytest.mark.parametrize("layout", ["unaligned", "field", "swapped"])
def test_an_odd_layout_that_is_made_contiguous_can_be_written(layout):
    values = LAYOUTS[layout](np.arange(4.0))[::2]
    for make in (xp.ascontiguousarray, xp.asfortranarray):
        copy = make(values)
        copy += 1
        assert (copy.tolist(), values.tolist()) == ([1, 3], [0, 2])


def test_bytes_are_text():
    for make in (xp.asarray, xp.array, xp.atleast_1d):
        assert make(b"12").dtype == "S2" and make(b"12").item() == b"12"
    assert_same(xp.asarray(b"12", dtype=float), np.asarray(b"12", dtype=float))


def test_any_producer_s_unaligned_memory_is_copied():
    for take in (xp.asarray, xp.from_dlpack):
        assert_same(take(by_dlpack(unaligned(np.arange(3.0)))), np.arange(3.0))


@pytest.mark.parametrize("door", DOORS | INTEGER_DOORS)
def test_masked_elements_are_refused(door):
    with pytest.raises((TypeError, IndexError), match="has no mask"):
        (DOORS | INTEGER_DOORS)[door](np.ma.array([1, 2, 5], mask=[False, True, False]))


@pytest.mark.parametrize("apply", [operator.mul, operator.sub, operator.lt, operator.and_, np.add])
def test_an_operator_leaves_a_masked_array_to_numpy(apply):
    a, masked = np.array([4, 5, 6]), np.ma.array([1, 2, 5], mask=[False, True, False])
    assert apply(xp.asarray(a), masked).tolist() == apply(a, masked).tolist()
    assert apply(masked, xp.asarray(a)).tolist() == apply(masked, a).tolist()


def test_an_array_that_is_a_sequence_keeps_its_own_arithmetic():
    """Every array of NumPy 2.5 is one."""

    @collections.abc.Sequence.register
    class Metres(np.ndarray):
        def __array_ufunc__(self, *_, **__):
            return "metres"

    assert xp.ones(2) * np.ones(2).view(Metres) == "metres"


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_a_subclass_keeps_its_own_arithmetic():
    class Metres(np.ndarray):
        def __array_ufunc__(self, *_, **__):
            return "metres"

    a = np.array([[1, 2], [3, 4]])
    x = xp.asarray(a, copy=True)
    assert_same(x * np.matrix(a), a @ a)
    assert x + a.view(Metres) == "metres"
    assert xp.add(x, a.view(Metres)) == "metres"
    with pytest.raises(TypeError, match="Metres computes in its own way"):
        x += a.view(Metres)


@pytest.mark.parametrize("dtype", ["M8[D]", "m8[s]", "S8", "U2", "V8", "i4,i4"])
@pytest.mark.parametrize("door", [*DOORS, *INTEGER_DOORS, "operator"])
@pytest.mark.usefixtures("unaided")
def test_what_is_no_number_is_refused(door, dtype):
    values = np.arange(1, 9).view(dtype) if dtype != "U2" else np.array(list("12345678"))
    with pytest.raises((TypeError, IndexError, BufferError)):
        (DOORS | OPERATORS | INTEGER_DOORS)[door](values)


@pytest.mark.parametrize(
    "value", [np.datetime64("2020-01-01"), np.timedelta64(5, "ns"), np.void(b"12345678"), b"12"]
)
@pytest.mark.usefixtures("unaided")
def test_a_scalar_that_is_no_number_is_not_taken_for_its_bytes(value):
    x = xp.zeros(memoryview(value).nbytes, dtype=xp.uint8)
    for call in [
        lambda: xp.asarray([value]),
        lambda: xp.asarray([x, value]),
        lambda: x + value,
        lambda: xp.maximum(x, value),
        lambda: xp.full(x.shape, value),
        lambda: xp.linspace(0, value, 3),
        lambda: xp.isin(x, value),
        lambda: xp.arange(np.array(value)[()]),
        lambda: operator.setitem(x, ..., value),
        lambda: xp.zeros(256)[value],
    ]:
        with pytest.raises((TypeError, IndexError)):
            call()
    assert not xp.any(x)


def test_numpy_computes_with_its_own_dates():
    days = np.datetime64("2020-01-01") + xp.arange(2)
    assert days.astype(str).tolist() == ["2020-01-01", "2020-01-02"]


@pytest.mark.parametrize("dtype", ["longdouble", np.dtype("g").newbyteorder()])
@pytest.mark.usefixtures("unaided")
def test_a_floating_type_that_we_lack_converts_to_one_that_is_named(dtype):
    values = np.array([0.5, 3], dtype)
    for source in (values, list(values), [values[0, ...], 3]):
        assert_same(xp.asarray(source, dtype=xp.float32), np.float32([0.5, 3]))
    assert_same(assigned(values, ...), [0.5, 3])
    with pytest.raises(TypeError, match="no dtype"):
        xp.asarray(values)
    with pytest.raises(TypeError, match="imaginary"):
        xp.asarray(values.astype(np.clongdouble), dtype=xp.float64)


def test_numpy_knows_our_types():
    assert np.zeros(1, xp.complex64).dtype == np.complex64
    assert xp.result_type(xp.float32, np.float64(1), np.ones(2, "i1")) is xp.float64


def test_float16_is_an_operand():
    half = np.float16([0.5, 3])
    assert_same(xp.ones(2) * half + half[0], [1, 3.5])


@pytest.mark.usefixtures("unaided")
def test_other_buffers():
    class Either(ctypes.Union):
        _fields_ = [("number", ctypes.c_double), ("byte", ctypes.c_uint8)]

    shared = array.array("d", [1, 2])
    xp.asarray(shared)[0] = 5
    assert_same(xp.ones(2) * shared, [5.0, 2])
    assert_same(xp.asarray(bytearray(b"\x01\x02")), np.uint8([1, 2]))
    assert_same(xp.asarray((ctypes.c_int32.__ctype_be__ * 2)(1, 2)), np.int32([1, 2]))
    with pytest.raises(TypeError, match="not a number"), pytest.warns(RuntimeWarning):
        xp.asarray((Either * 2)())


def test_what_numpy_compares_by_element_is_not_compared_as_an_object():
    with pytest.raises(TypeError, match="cannot be a"):
        operator.eq(xp.arange(2), fractions.Fraction(1))


@pytest.mark.parametrize("other", [None, "1"])
def test_no_element_equals_none_or_a_string(other, device):
    x = xp.arange(2, device=device)
    assert_same(x == other, np.arange(2) == other)
    assert_same(other != x, other != np.arange(2))


def test_a_scalar_has_to_fit_the_integer_that_it_is_assigned_to(device):
    x = xp.zeros(2, dtype=xp.int8, device=device)
    for value, error in [(np.int64(300), OverflowError), (np.float32("nan"), ValueError)]:
        for scalar in (value, xp.asarray(value, device=device)[()]):
            with pytest.raises(error):
                x[0] = scalar
            with pytest.raises(error):
                xp.asarray([scalar], dtype=xp.int8)
    x[1] = np.float64(-2.5)
    assert_same(x, np.int8([0, -2]))


class OnAnotherDevice:
    def __dlpack_device__(self):
        return 10, 0  # ROCm

    def __dlpack__(self, *, stream=None, max_version=None, dl_device=None, copy=None):
        if dl_device != (1, 0) or copy is False:
            raise BufferError("it takes a copy")
        return np.arange(3).__dlpack__(max_version=max_version)


def test_another_kind_of_device_gives_a_copy_on_the_one_that_is_named(device):
    for take in (xp.from_dlpack, xp.asarray):
        x = take(OnAnotherDevice(), device=device)
        assert x.device == device
        assert_same(x, np.arange(3))
        with pytest.raises(BufferError, match="device type 10"):
            take(OnAnotherDevice())
        with pytest.raises((BufferError, ValueError), match="takes a copy"):
            take(OnAnotherDevice(), device=device, copy=False)


def written_by_numpy(raw, device):
    x = xp.zeros(raw.shape, dtype=xp.bool)
    np.asarray(x).view(np.uint8)[...] = raw
    return x.to_device(device)


def written_by_a_task(raw, device):
    x = xp.zeros(raw.shape, dtype=xp.bool)
    quiesce.task(lambda view: np.copyto(view.view(np.uint8), raw), quiesce.write(x))
    return x.to_device(device)


def read_before_it_is_replaced(raw, device):
    x = written_by_a_task(raw, "cpu")
    earlier = x & x
    x[...] = False
    return earlier.to_device(device)


def on_a_gpu(raw, device, lent):
    if device == "cpu":
        pytest.skip("not applicable: CuPy has no arrays on the CPU")
    cupy = pytest.importorskip("cupy")
    if not lent:
        return xp.from_dlpack(cupy.asarray(raw).view(bool))
    x = xp.zeros(raw.shape, dtype=xp.bool, device=device)
    cupy.from_dlpack(x).view("u1")[...] = cupy.asarray(raw)
    return x


BOOLS = {
    "shared": lambda raw, device: xp.asarray(raw.view(bool), device=device),
    "copied": lambda raw, device: xp.asarray(raw.view(bool), device=device, copy=True),
    "DLPack": lambda raw, device: xp.from_dlpack(raw.view(bool), device=device),
    "in a list": lambda raw, device: xp.asarray([raw.view(bool)], device=device)[0],
    "pickled": lambda raw, device: pickle.loads(pickle.dumps(written_by_numpy(raw, device))),
    "written by NumPy": written_by_numpy,
    "written by a task": written_by_a_task,
    "read before it is replaced": read_before_it_is_replaced,
    "CuPy's": lambda raw, device: on_a_gpu(raw, device, lent=False),
    "written by CuPy": lambda raw, device: on_a_gpu(raw, device, lent=True),
}


def assigned_where(m, mask):
    x = m.zeros((mask.size, 2), device=mask.device)
    x[mask] = m.asarray([1.0, 2.0], device=mask.device)
    return x


USES_OF_BOOLS = [
    lambda m, b: m.sum(b),
    lambda m, b: m.cumulative_sum(b),
    lambda m, b: m.astype(b, m.float32),
    lambda m, b: b & b[::-1],
    lambda m, b: b ^ True,
    lambda m, b: b == b[::-1],
    lambda m, b: b @ b,
    lambda m, b: m.argmax(b),
    lambda m, b: m.argsort(b, stable=True),
    lambda m, b: m.unique_counts(b).counts,
    lambda m, b: m.nonzero(b)[0],
    lambda m, b: m.sum(b[m.arange(5, device=b.device)]),
    lambda m, b: m.searchsorted(b[1:4], b, side="right"),
    lambda m, b: m.ones((b.size, 2), device=b.device)[b],
    assigned_where,
]


@pytest.mark.parametrize("size", [9, LARGE])
@pytest.mark.parametrize("source", BOOLS)
def test_any_byte_but_0_is_true(source, size, device, rng):
    raw = rng.choice(np.uint8([0, 0, 1, 2, 128, 255]), size)
    raw[:4] = 2, 0, 255, 128
    x = BOOLS[source](raw, device)
    for use in USES_OF_BOOLS:
        assert_same(use(xp, x), use(np, raw != 0))


def test_shared_bools_may_change_and_serve_as_operands():
    raw = np.uint8([1, 0, 1])
    x = xp.asarray(raw.view(bool))
    raw *= 254
    assert int(xp.sum(x)) == 2
    assert_same(xp.ones(3) * raw.view(bool), [1.0, 0, 1])
    assert_same(xp.arange(3)[raw.view(bool)], [0, 2])


class Labelled:
    """Like a column of a table, it takes part in NumPy's functions, and has no operators."""

    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return self.values

    def __array_ufunc__(self, ufunc, method, *inputs):
        return Labelled(ufunc(*map(np.asarray, inputs)))


@pytest.mark.parametrize("protocol", ["__array__", "__array_interface__", "__array_struct__"])
def test_an_operand_may_offer_its_elements_by_any_protocol(protocol):
    values = np.array([1.0, 2.0, 3.0])
    x, other = xp.ones(3), Offers(values, protocol)
    for operation in (operator.eq, operator.ne, operator.lt, operator.sub, operator.matmul):
        assert_same(operation(x, other), operation(np.ones(3), values))
        assert_same(operation(other, x), operation(values, np.ones(3)))
    view = x[:]
    x += other
    assert_same(view, values + 1)


def test_an_array_with_its_own_arithmetic_is_compared_by_element():
    x, other = xp.ones(3), Labelled(np.array([1.0, 2.0, 3.0]))
    assert list((x == other).values) == list((other == x).values) == [True, False, False]
    assert list((x != other).values) == list((x < other).values) == [False, True, True]


@pytest.mark.parametrize("base", [object, Labelled])
def test_an_update_in_place_never_binds_a_new_object(base):
    other = type("Adds", (base,), {"__init__": lambda self: None, "__radd__": lambda self, x: 0})()
    x = xp.ones(3)
    with pytest.raises(TypeError, match="Adds"):
        x += other


def test_c_code_takes_an_array_for_a_sequence():
    x = ctypes.py_object(xp.arange(3))
    item = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.py_object, ctypes.c_ssize_t)
    assert ctypes.pythonapi.PySequence_Check(x) == 1
    assert int(item(("PySequence_GetItem", ctypes.pythonapi))(x, -1)) == 2
