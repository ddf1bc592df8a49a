"""Tables, archives and MATLAB files, as their usual programs and people save them."""

import bz2
import gzip
import lzma
import subprocess
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse

CLEAN = [[1234.5, -2, 0.25], [4, 5, 6e-3]]


@pytest.fixture
def read(quiesce):
    """What the command makes of a file with three columns, or with that many."""

    def as_left_factor(path, *options, columns=3, **settings):
        np.save("identity.npy", np.eye(columns))
        quiesce("multiply", path, "identity.npy", "-o", "read.npy", *options, **settings)
        return np.load("read.npy")

    return as_left_factor


@pytest.mark.parametrize(
    "text",
    [
        "1234.5,-2,0.25\n4,5,6e-3",
        "\ufeff1234.5, -2, .25\r\n\r\n4, 5, 0.006\r\n,,\r\n",
        "1234,5;-2;0,25\r4;5;6,0E-03\r",
        "sep=;\n1.234,5;-2;0,25;\n4;5;0,006;\n",
        "1234,5\t-2\t0,25\n4\t5\t0,006\n",
        "1234.5|-2|0.25\n4|5|0.006\n",
        "  1234,5   -2 0,25\n4 5   0,006 # last\n",
        '"1234,5","\u22122","0,25"\n"4","5","0,006"\n',
        '"1,234.5",-2,0.25\n4,5,0.006\n',
        "Stiffness of part 7,,\n,,\nx,y,z\n1234.5,-2,0.25\n4,5,0.006\n",
        "# x y z\n1234.5 -2 0.25\n# more\n4 5 0.006\n",
        ",,x,y,z\n,,1234.5,-2,0.25\n,,4,5,0.006\n",
        ",0,1,2\n0,1234.5,-2,0.25\n1,4,5,0.006\n",
        "\tx\ty\tz\nfirst\t1234.5\t-2\t0.25\nsecond\t4\t5\t0.006\n",
        '"","V1","V2","V3"\n"1",1234.5,-2,0.25\n"2",4,5,0.006\n',
        '"V1" "V2" "V3"\n"1" 1234.5 -2 0.25\n"2" 4 5 0.006\n',
        '"col a" "col b" "c"\n"1" 1234.5 -2 0.25\n"2" 4 5 0.006\n',
        '"1",1234.5,-2,0.25\n"2",4,5,0.006\n',
        "\t0\t1\t2\n0\t1234.5\t-2\t0.25\n1\t4\t5\t0.006\n",
        "# Created by Octave\n# name: a\n# type: matrix\n 1234.5 -2 0.25\n 4 5 0.006\n\n",
    ],
)
def test_a_table_gives_the_clean_result(read, text):
    Path("a.csv").write_bytes(text.encode())
    assert read("a.csv").tolist() == CLEAN


@pytest.mark.parametrize("text", ["19.001;-1.234.567;0,5\n", '"19,001","-1,234,567",0.5\n'])
def test_one_clear_decimal_mark_settles_the_others(read, text):
    Path("a.csv").write_text(text)
    assert read("a.csv").tolist() == [[19001, -1234567, 0.5]]


def test_a_series_of_pandas(read):
    Path("a.csv").write_text(",0\n0,1\n1,5\n2,7\n")
    assert read("a.csv", columns=1).tolist() == [[1], [5], [7]]


def test_a_table_in_utf16(read):
    Path("a.txt").write_text("x\ty\tz\n1234.5\t-2\t0.25\n4\t5\t0.006\n", encoding="utf-16")
    assert read("a.txt").tolist() == CLEAN


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,2,3\n4,5\n", "a.csv:2: the row has 2 numbers, but line 1 has 3"),
        ("1,2,3\n4,,6\n", "a.csv:2: cell 2 is empty"),
        ("1,,3\n4,5,6\n", "a.csv:1: cell 2 is empty"),
        (",2,3\n4,5,6\n", "a.csv:1: cell 1 is empty"),
        ("1,2,3\n4,5,six\n", "a.csv:2: 'six' is not a number"),
        ("l,2,3\n4,5,6\n", "a.csv:1: 'l' is not a number; if the line is a title"),
        ("1,2 3\n4,5,6\n", "a.csv:2: '4,5,6' is not a number"),
        ("1,(2),3\n", "a table with text in every row"),
        ("#DIV/0!,2,3\n4,5,6\n", "a.csv:1: '#DIV/0!' is not a number"),
        ("1,2,3\n####,5,6\n", "a.csv:2: '####' is not a number"),
        ("x,y,z\n1.0,2,\n4,5,\n", "a.csv:2: cell 3 is empty, though the header names it"),
        ("\uff11.5\n2\n", ".5' is not a number"),
        ("b\n\u2212\u0663\n2\n", "a.csv:2: "),
        ("b\nn/a\n2\n", "a.csv:2: 'n/a' is not a number"),
        ("b\nabout 1\n2\n", "a.csv:2: 'about' is not a number"),
        ('1\n""\n2\n', "a.csv:2: cell 1 is empty"),
        ("V1 V2\n1 1.5 2.5\n2 3.5 4\n", "a.csv:2: the first column counts the rows"),
        (",,a,b\n0,0,1.5,2\n", "a.csv:1: the first 2 columns have no names"),
        ('"V1","V2"\nNA,NA\n3.5,4.5\n', "a.csv:2: 'NA' is not a number"),
        ("$5.00,6%\n3.5,4.5\n", "a.csv:1: '$5.00' is not a number"),
        ("1;2\n#NV;4\n", "a.csv:2: '#NV' is not a number"),
        ("a,b\n,1.5\n,3.5\n", "a.csv:2: cell 1 is empty, though the header names it"),
        (",0\n,1\n,5\n", "a.csv:1: cell 1 is empty"),
        ('"1","2"\n1.5,2.5\n', "a.csv:1: only this row is in quotes"),
        ("1.234,5\n2.000,5\n3.000,5\n", "may be two numbers, or one with a decimal comma"),
        ("1\u00a0234,5\n", "a space between thousands"),
        ("1,2,3\n4,nan,6\n", "a.csv:2: 'nan' is NaN"),
        ("1;2,5\n3.5;4\n", "'2,5' has a decimal comma, but '3.5' in line 2 has a point"),
        ("1,234;2\n3;4\n", "a.csv:1: the mark in '1,234' may be decimal or between thousands"),
        ("1.234;2\n3;4\n", "a.csv:1: the mark in '1.234' may be"),
        ("1,5\n2,25\n3,5\n", "'1,5' may be two numbers, or one with a decimal comma"),
        ("1,5\n2\n", "give --decimal comma"),
        ("0,1\n4.0,1.0\n2.0,5.0\n", "the header that pandas writes"),
        ("name,x\nann,1\nbob,2\n", "remove any column of text"),
        ("# only this\n", "a.csv: the file has no numbers"),
        ("# name: a\n# type: sparse matrix\n1 1 4\n", "a.csv:2: Octave's text"),
        ("Title\n%%MatrixMarket matrix array real general\n1 1\n1\n", "a.csv:2: only comments"),
    ],
)
def test_a_doubtful_table_is_refused(quiesce, text, cause):
    Path("a.csv").write_text(text)
    assert cause in quiesce.refusal("svd", "a.csv", "-o", "s.csv")


def test_entries_without_their_header_are_no_table(quiesce):
    Path("a.mtx").write_text("2 2 2\n1 1 4\n2 2 5\n")
    assert "a.mtx:1: not a Matrix Market file" in quiesce.refusal("solve", "a.mtx")


@pytest.mark.parametrize(
    ("text", "mark", "expected"),
    [
        ("1,234;2.000\n", "comma", [[1.234, 2000]]),
        ("1,234;2.000\n", "point", [[1234, 2]]),
        ("1,5\n2\n3,25\n", "comma", [[1.5], [2], [3.25]]),
        ("1,5\n2,0\n3,25\n", "point", [[1, 5], [2, 0], [3, 25]]),
    ],
)
def test_the_decimal_mark_can_be_given(read, text, mark, expected):
    Path("a.csv").write_text(text)
    found = read("a.csv", "--decimal", mark, columns=len(expected[0]))
    assert found.tolist() == expected


def test_two_whole_numbers_a_line_are_a_square_matrix_but_no_certain_right_side(quiesce):
    Path("a.csv").write_text("4,1\n2,5\n")
    Path("b.csv").write_text("6\n12\n")
    quiesce("solve", "a.csv", "b.csv", "-o", "x.npy")
    assert np.load("x.npy") == pytest.approx([1, 2])
    assert "--decimal" in quiesce.refusal("solve", "a.csv", "a.csv")


@pytest.mark.parametrize("dtype", [float, complex])
@pytest.mark.parametrize(("name", "delimiter"), [("a.txt", " "), ("a.csv.xz", ",")])
def test_savetxt(read, random, dtype, name, delimiter):
    a = random(50, 3, dtype=dtype)
    np.savetxt(name, a, delimiter=delimiter, header="x y z")
    assert np.array_equal(read(name), a)


@pytest.mark.parametrize("dtype", [float, complex])
@pytest.mark.parametrize(("name", "rows"), [("c.csv", 400_000), ("c.csv.gz", 5)])
def test_written_csv_reads_back_exactly(quiesce, read, random, dtype, name, rows):
    a = random(rows if dtype is float else 5, 3, dtype=dtype)
    a[:2] = [[0, 1, 2], [1e300, -1e-300, 3]]
    np.save("a.npy", a)
    np.save("identity.npy", np.eye(3))
    quiesce("multiply", "a.npy", "identity.npy", "-o", name)
    assert np.array_equal(np.loadtxt(name, delimiter=",", dtype=dtype), a)
    assert np.array_equal(read(name), a)


@pytest.mark.parametrize("module", [bz2, lzma, gzip])
def test_compression(quiesce, read, random, module):
    a = random(2000, 3)
    np.save("a.npy", a)
    whole = Path("a.npy").read_bytes()
    packed = module.compress(whole[:999]) + module.compress(whole[999:])
    Path("a").write_bytes(packed)
    assert np.array_equal(read("a"), a)
    for damaged in (packed[:-3], packed[:5000], packed[:5000] + b"xx" + packed[5002:]):
        Path("a").write_bytes(damaged)
        assert quiesce.refusal("svd", "a", "-o", "s.npy").startswith("quiesce: a: ")


def save_tar(path, **arrays):
    with tarfile.open(path, "w:gz") as archive:
        for name, array in arrays.items():
            np.savetxt(name, array)
            archive.add(name)


def save_mat(path, **arrays):
    scipy.io.savemat(path, arrays)


def save_compressed_mat(path, **arrays):
    scipy.io.savemat(path, arrays, do_compression=True)


def save_old_mat(path, **arrays):
    scipy.io.savemat(path, arrays, format="4")


@pytest.mark.parametrize(
    ("save", "path"),
    [
        (np.savez, "f.npz"),
        (np.savez_compressed, "f.npz"),
        (save_tar, "f.tar.gz"),
        (save_mat, "f.mat"),
        (save_compressed_mat, "f.mat"),
        (save_old_mat, "f.mat"),
    ],
)
def test_files_with_several_arrays(quiesce, read, random, save, path):
    a, b = random(400, 3), random(500, 3, dtype=complex)
    save(path, a=a)
    assert np.array_equal(read(path), a)
    whole = Path(path).read_bytes()
    for length in (len(whole) // 2, len(whole) - 30):
        Path(path).write_bytes(whole[:length])
        assert path in quiesce.refusal("svd", path, "-o", "s.npy")

    save(path, a=a, b=b)
    assert np.array_equal(read(f"{path}:b"), b)
    assert f"holds 'a', 'b'; choose one, as in {path}:a" in quiesce.refusal("solve", path)
    assert "no array 'c', but holds 'a', 'b'" in quiesce.refusal("solve", f"{path}:c")
    if save is not save_old_mat:
        with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as pipe:
            assert np.array_equal(read("/dev/stdin:a", stdin=pipe.stdout), a)


@pytest.mark.parametrize("save", [save_mat, save_compressed_mat])
def test_what_matlab_files_hold(quiesce, read, save):
    dense = np.array([[1, 0, 3], [0, 0, 6]])
    good = {
        "small": dense.astype(np.int8),
        "single": dense.astype(np.float32),
        "logical": dense > 0,
        "sparse": scipy.sparse.csc_array(dense * 1.0),
        "imaginary": scipy.sparse.csc_array(dense * 1j),
        "zero": scipy.sparse.csc_array((2, 3)),
    }
    save("f.mat", **good, cube=np.ones((2, 2, 2)), bad=[[1, np.nan]], problem={"A": dense})
    for name, array in good.items():
        assert np.array_equal(read(f"f.mat:{name}"), array @ np.eye(3))
    assert np.array_equal(read("f.mat:problem.A"), dense)
    assert "cube has 3 dimensions" in quiesce.refusal("solve", "f.mat:cube")
    assert "bad(1, 2) is NaN" in quiesce.refusal("solve", "f.mat:bad")
    save("f.mat", title="text", only=dense)
    assert np.array_equal(read("f.mat"), dense)


def test_a_sparse_matrix_of_matlab_4(read):
    save_old_mat("a.mat", a=scipy.sparse.csc_array(np.array(CLEAN)))
    assert read("a.mat").tolist() == CLEAN


def test_a_compressed_variable_is_held_to_its_checksum(quiesce, read):
    save_compressed_mat("a.mat", a=CLEAN, b=CLEAN)
    damaged = bytearray(Path("a.mat").read_bytes())
    damaged[-1] ^= 1
    Path("a.mat").write_bytes(damaged)
    assert read("a.mat:a").tolist() == CLEAN
    assert "damaged" in quiesce.refusal("svd", "a.mat:b", "-o", "s.npy")


@pytest.mark.parametrize("columns", [2, 4])
def test_a_variable_has_as_many_numbers_as_its_dimensions_say(quiesce, columns):
    save_mat("a.mat", a=CLEAN)
    damaged = bytearray(Path("a.mat").read_bytes())
    assert damaged[164] == 3
    damaged[164] = columns
    Path("a.mat").write_bytes(damaged)
    assert "damaged" in quiesce.refusal("svd", "a.mat", "-o", "s.npy")


def test_so_has_a_field_of_a_struct(quiesce, read):
    save_mat("a.mat", s={"text": "A", "cube": np.ones((2, 2, 2)), "inner": {"a": CLEAN}})
    assert read("a.mat:s.inner.a").tolist() == CLEAN
    whole = Path("a.mat").read_bytes()
    dimensions = np.array([5, 8, 2, 3], "<u4").tobytes()
    assert whole.count(dimensions) == 1
    Path("a.mat").write_bytes(whole.replace(dimensions, np.array([5, 8, 2, 2], "<u4").tobytes()))
    assert "damaged" in quiesce.refusal("svd", "a.mat:s.inner.a", "-o", "s.npy")


def test_a_zip_of_a_mac(read):
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("data/", "")
        archive.writestr("data/a.csv", "1234.5,-2,0.25\n4,5,6e-3")
        archive.writestr("__MACOSX/data/._a.csv", "attributes")
    assert read("a.zip").tolist() == CLEAN


def test_a_colon_may_be_part_of_a_name(quiesce, read):
    np.save("a.npy", np.eye(3))
    np.savetxt("a.npy:b", CLEAN)
    assert read("a.npy:b").tolist() == CLEAN
    assert "a.npy: it is no archive" in quiesce.refusal("solve", "a.npy:c")


def test_archives_of_other_things(quiesce):
    scipy.sparse.save_npz("a.npz", scipy.sparse.csr_array(np.eye(3)))
    assert "scipy.io.mmwrite" in quiesce.refusal("solve", "a.npz")
    with zipfile.ZipFile("a.xlsx", "w") as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")
    assert "save the sheet as CSV" in quiesce.refusal("solve", "a.xlsx")
    Path("a.mat.gz").write_bytes(gzip.compress(b"MATLAB 7.3 MAT-file"))
    assert "has to be a plain file" in quiesce.refusal("solve", "a.mat.gz")
    np.savez("a.npz")
    assert "an empty archive" in quiesce.refusal("solve", "a.npz")


def test_what_is_too_large_is_refused_before_it_is_read(quiesce):
    n = 3_000_000
    with zipfile.ZipFile("a.npz", "w") as archive, archive.open("a.npy", "w") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (n, n)}
        np.lib.format.write_array_header_1_0(file, header)
    save_compressed_mat("a.mat", a=scipy.sparse.csc_array((n * 100, 30_000)))
    with open("a.csv", "w") as file:
        file.write("1.5,2,3,4\n" * 30_000)
        file.truncate(2**42)
    for name in ("a.npz", "a.mat", "a.csv"):
        result = quiesce.run("solve", name)
        assert result.returncode == 1
        assert "of memory, but only" in result.stderr
    Path("a.csv").unlink()
