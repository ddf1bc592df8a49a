"""Files and buffers hold what NumPy's would, and the arrays fuse afterwards."""

import io
import pickle
import re

import numpy as np
import pytest
import quiesce.array as xp
from oracle import DTYPES, LARGE, Counter, assert_same, ours, random_pair, random_shape


def assert_ours(actual, expected, device):
    assert (type(actual), actual.device) == (xp.Array, device)
    assert_same(actual, expected)


def assert_fuses(x):
    """A GPU may take two passes for a sum."""
    counter = Counter(x.device)
    totals = [xp.sum(x)]
    alone = counter["passes"]
    totals.append(xp.sum(x * x + 1))
    assert counter["passes"] == 2 * alone


@pytest.mark.parametrize("dtype", DTYPES)
def test_each_library_reads_what_the_other_saved(dtype, device, rng, tmp_path):
    for shape in [(), (0, 3), random_shape(rng), random_shape(rng)]:
        x, values = random_pair(rng, shape, dtype, device)
        xp.save(tmp_path / "ours", x)
        assert_same(np.load(tmp_path / "ours.npy"), values)
        np.save(tmp_path / "theirs", values)
        loaded = xp.load(tmp_path / "theirs.npy", device=device)
        assert_ours(loaded, values, device)
        loaded[...] = 0


def test_arrays_follow_each_other_in_an_open_file(device):
    stream = io.BytesIO()
    x = xp.arange(6, device=device)
    for each in (x, xp.sum(x), [x, x], 2.5):
        xp.save(stream, each)
    stream.seek(0)
    for expected in (np.arange(6), 15, [np.arange(6)] * 2, 2.5):
        assert_ours(xp.load(stream, device=device), expected, device)
    with pytest.raises(EOFError):
        xp.load(stream)


@pytest.mark.parametrize("write", [xp.savez, xp.savez_compressed])
def test_an_archive(write, device, rng, tmp_path):
    x, values = random_pair(rng, (7, 5), "float32", device)
    write(tmp_path / "all", x, twice=2 * x, names=["a", "bc"])
    with xp.load(tmp_path / "all.npz", device=device) as archive:
        assert sorted(archive) == sorted(archive.files) == ["arr_0", "names", "twice"]
        assert "twice" in archive and "thrice" not in archive
        assert_ours(dict(archive)["arr_0"], values, device)
        assert_ours(archive.f.twice, 2 * values, device)
        assert archive["names"].tolist() == ["a", "bc"]
        with pytest.raises(KeyError):
            archive["thrice"]
    assert archive.zip.fp is None


@pytest.mark.parametrize("order", "CF")
def test_no_array_is_left_shared(order, device, rng, tmp_path):
    values = np.asarray(rng.random((LARGE, 2)), order=order)
    x = ours(values, device)
    values.tofile(tmp_path / "x.bin")
    for write, name in [(xp.save, "x.npy"), (xp.savez, "x.npz"), (xp.savetxt, "x.txt")]:
        write(tmp_path / name, x)
        assert_fuses(x)
    with xp.load(tmp_path / "x.npz", device=device) as archive:
        member = archive["arr_0"]
    for each, expected in [
        (member, values),
        (xp.load(tmp_path / "x.npy", device=device), values),
        (xp.loadtxt(tmp_path / "x.txt", unpack=True, device=device), values.T),
        (xp.genfromtxt(tmp_path / "x.txt", device=device), values),
        (xp.fromfile(tmp_path / "x.bin", device=device), values.ravel()),
        (xp.frombuffer(values.tobytes(), device=device), values.ravel()),
    ]:
        assert_fuses(each)
        assert_ours(each, expected, device)


@pytest.mark.parametrize("dtype", ["U3", "M8[s]", "i4,f8", ">f8", "O"])
def test_other_types_stay_with_numpy(dtype, device, tmp_path):
    values = np.zeros(3, dtype)
    xp.save(tmp_path / "x", values)
    loaded = xp.load(tmp_path / "x.npy", allow_pickle=True, device=device)
    assert type(loaded) is np.ndarray
    assert_same(loaded, values)


def test_pickles_are_read_only_on_request(device, tmp_path):
    xp.save(tmp_path / "x", {"x": xp.ones(2, device=device)})
    (tmp_path / "list").write_bytes(pickle.dumps([1, 2]))
    for name in ("x.npy", "list"):
        with pytest.raises(ValueError, match="pickle"):
            xp.load(tmp_path / name)
    assert_ours(xp.load(tmp_path / "x.npy", None, True).item()["x"], np.ones(2), device)
    assert xp.load(tmp_path / "list", allow_pickle=True) == [1, 2]


def test_a_mapped_file(tmp_path):
    path = tmp_path / "x.npy"
    np.save(path, np.zeros(LARGE))
    reader, writer, private = (xp.load(path, mode) for mode in ("r", "r+", "c"))
    before = reader + 1
    private[0] = 5
    writer += 2
    assert_same(np.load(path), np.full(LARGE, 2.0))
    assert_ours(reader - before, np.ones(LARGE), "cpu")
    with pytest.raises(ValueError, match="read-only"):
        reader[0] = 1


def test_a_gpu_cannot_write_to_a_mapped_file(gpu, tmp_path):
    np.save(tmp_path / "x", np.ones(3))
    assert_ours(xp.load(tmp_path / "x.npy", "r", device=gpu), np.ones(3), gpu)
    with pytest.raises(ValueError, match="mapped"):
        xp.load(tmp_path / "x.npy", "r+", device=gpu)


def test_a_buffer_is_viewed(device):
    buffer = bytearray(9)
    xp.frombuffer(buffer, xp.uint8)[0] = 7
    xp.frombuffer(buffer, "i4", 1, 1)[0] = -1
    assert buffer == b"\x07\xff\xff\xff\xff\0\0\0\0"
    assert_ours(xp.frombuffer(bytes(buffer), "i4", 2, 1, device=device), np.int32([-1, 0]), device)


@pytest.mark.parametrize("reader", ["loadtxt", "genfromtxt"])
@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("1 2\r\n\r\n3 4\r\n", {}),
        ("7\n", {}),
        ("# a,b\n1,2\n3,4", {"delimiter": ",", "unpack": True, "dtype": xp.int16}),
        ("1;2,5\n3;4\n", {"delimiter": ";"}),
        ("1,,3\n4,5,6\n", {"delimiter": ",", "usecols": (1, 2)}),
        ("\ufeff1,2\n", {"delimiter": ",", "encoding": "utf-8-sig"}),
        ("1 2\n3\n", {}),
    ],
)
def test_text_gives_what_numpy_gives(reader, text, options, device, tmp_path):
    path = tmp_path / "table.txt"
    path.write_bytes(text.encode())
    try:
        expected = getattr(np, reader)(path, **options)
    except ValueError as error:
        with pytest.raises(ValueError, match=re.escape(str(error))):
            getattr(xp, reader)(path, **options, device=device)
    else:
        assert_ours(getattr(xp, reader)(path, **options, device=device), expected, device)


def test_unpacked_records_and_masks(device):
    lines = ["a 1.5", "b 2"]
    names, values = xp.loadtxt(lines, "U1,f8", unpack=True, device=device)
    assert names.tolist() == ["a", "b"]
    assert_ours(values, [1.5, 2], device)
    masked = xp.genfromtxt(["1,", "2,3"], delimiter=",", usemask=True, device=device)
    assert masked.tolist() == [[1, None], [2, 3]]


def test_text_is_written_as_by_numpy(device, rng):
    x, values = random_pair(rng, (4, 3), "float64", device)
    actual, expected = io.StringIO(), io.StringIO()
    xp.savetxt(actual, x, "%.3f", ",", header="a,b,c")
    np.savetxt(expected, values, "%.3f", ",", header="a,b,c")
    assert actual.getvalue() == expected.getvalue()
