"""The command under mpiexec: one rank prints and writes, and all of them end alike."""

import csv
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from traces import diamond

MPIEXEC = os.environ["QUIESCE_TEST_MPIEXEC"]

# Each rank leaves its status in a file, so the launcher has no failure of its own to report.
NOTE_STATUS = ["sh", "-c", '"$@"; echo $? >> statuses', "sh"]


def launch(quiesce, ranks, *args, **options):
    """The result of a run, and the one status with which every rank must end."""
    result = quiesce.run(*args, launcher=[MPIEXEC, "-n", str(ranks), *NOTE_STATUS], **options)
    statuses = Path("statuses").read_text().split()
    Path("statuses").unlink()
    assert statuses == statuses[:1] * ranks, result.stderr
    return result, int(statuses[0])


def output(quiesce, ranks, *args, **options):
    result, status = launch(quiesce, ranks, *args, **options)
    assert (status, result.stderr) == (0, "")
    return result.stdout


def rows(quiesce, ranks, *args):
    return list(csv.DictReader(output(quiesce, ranks, "bench", *args).splitlines(), delimiter=";"))


def test_a_small_form_of_the_summa_command(quiesce):
    flags = ["-m", 640, "-n", "80,96", "-k", 640, "-t", 7, "-g", 0, "-b", 16, "-P", 2, "--check"]
    found = rows(quiesce, 2, "-o", "sgemm", *flags)
    assert [(row["n"], row["P"], row["Q"], row["RETURN"]) for row in found] == [
        (n, "2", "1", "SUCCESS") for n in ("80", "96")
    ]


def test_every_operation_on_the_squarest_grid(quiesce):
    names = ["dgemm", "csyrk", "zherk", "strsm", "zpotrf", "dpotrs", "cposv", "dlacpy"]
    names += ["ssymm", "zhemm", "dsyr2k", "cher2k", "dtrmm", "zgetrf", "sgetrs", "dgesv"]
    names += ["cgeqrf", "dunmqr", "zgels", "strtri", "dpotri", "zgetri", "cheev", "dgesvd"]
    found = rows(quiesce, 4, "-o", ",".join(names), "-m", 70, "-n", 50, "-k", 9, "-b", 16, "-c")
    assert [(row["Function"], row["P"], row["Q"], row["RETURN"]) for row in found] == [
        (name, "2", "2", "SUCCESS") for name in names
    ]


def test_solve(quiesce, definite, random):
    a, b = definite(150, complex), random(150, 40)
    np.save("a.npy", a)
    np.save("b.npy", b)
    report = output(quiesce, 4, "solve", "a.npy", "b.npy", "-o", "x.npy", "-b", 16)
    assert report.count("residual: ") == 1
    assert float(report.split("residual: ")[1].split()[0]) < 1
    assert "on rank 0 of 2 x 2" in report
    np.testing.assert_allclose(np.load("x.npy"), np.linalg.solve(a, b), atol=1e-12)


def test_eig_and_svd(quiesce, definite):
    a = definite(90, complex)
    np.save("a.npy", a)
    output(quiesce, 3, "eig", "a.npy", "-o", "w.npy", "--vectors", "v.npy", "-b", 16)
    w, v = np.load("w.npy"), np.load("v.npy")
    np.testing.assert_allclose(v * w @ v.conj().T, a, atol=1e-10)
    np.save("a.npy", a[:50])
    factors = ["--left", "u.npy", "--right", "vh.npy"]
    report = output(quiesce, 4, "svd", "a.npy", "-o", "s.npy", *factors, "-b", 16)
    assert report.count("residual: ") == 1
    u, s, vh = (np.load(f"{name}.npy") for name in ("u", "s", "vh"))
    np.testing.assert_allclose(u * s @ vh, a[:50], atol=1e-10)


@pytest.mark.parametrize("rows", [1, 3])
@pytest.mark.parametrize("shape", [(70, 70), (70, 33), (33, 70)])
def test_lu_and_least_squares(quiesce, random, shape, rows):
    a, b = random(*shape), random(shape[0], 70)
    np.save("a.npy", a)
    np.save("b.npy", b)
    output(quiesce, 3, "solve", "a.npy", "b.npy", "-o", "x.npy", "-b", 8, "-P", rows)
    np.testing.assert_allclose(np.load("x.npy"), np.linalg.lstsq(a, b, rcond=None)[0], atol=1e-10)


def test_real_systems(real_system):
    if facts := real_system(launcher=[MPIEXEC, "-n", "3"]):
        assert facts["grid"] in ([1, 3], [3, 1])


def test_multiply_with_automatic_tiles(quiesce, random):
    a, b = random(400, 170), random(170, 300)
    np.save("a.npy", a)
    np.save("b.npy", b)
    report = output(quiesce, 3, "multiply", "a.npy", "b.npy", "-o", "c.npy", "-P", 3)
    assert report.count("problem: ") == 1
    np.testing.assert_allclose(np.load("c.npy"), a @ b, atol=1e-11)


def test_tables_and_archives(quiesce, random):
    a, b = random(40, 17), random(17, 30, dtype=complex)
    np.savetxt("a.csv", a, delimiter=";")
    np.savez("f.npz", a=a, b=b)
    output(quiesce, 3, "multiply", "a.csv", "f.npz:b", "-o", "c.csv", "-b", 8)
    np.testing.assert_allclose(np.loadtxt("c.csv", delimiter=",", dtype=complex), a @ b, atol=1e-12)


@pytest.mark.parametrize("order", ["C", "F"])
def test_files_of_several_blocks(quiesce, random, order):
    a, b = np.asarray(random(1100, 1000), order=order), random(1000, 1000)
    np.save("a.npy", a)
    np.save("b.npy", b)
    output(quiesce, 2, "multiply", "a.npy", "b.npy", "-o", "c.npy", "-b", 300)
    np.testing.assert_allclose(np.load("c.npy"), a @ b, atol=1e-11)

    a[1099, 998] = np.nan
    np.save("a.npy", a)
    result, status = launch(quiesce, 2, "solve", "a.npy")
    assert (status, result.stdout) == (1, "")
    assert (
        result.stderr == "quiesce: a.npy: element [1099, 998] is NaN; every value must be finite\n"
    )


@pytest.mark.limits_memory
def test_no_rank_holds_a_whole_operand_or_result(quiesce):
    a = np.lib.format.open_memmap("a.npy", "w+", np.int8, (500_000, 64))
    a[:] = np.arange(64)
    a[-1] = 1
    a.flush()
    np.save("b.npy", np.eye(64))
    whole = a.size * 8
    # One write for each rank, or mpiexec might mix their lines.
    peak = "import os, resource, subprocess, sys\n"
    peak += "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)\n"
    peak += "os.write(1, b'%d\\n' % resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    launcher = [MPIEXEC, "-n", "4", sys.executable, "-c", peak]
    result = quiesce.run("multiply", "a.npy", "b.npy", "-o", "c.npy", launcher=launcher)
    peaks = [1024 * int(each) for each in result.stdout.split()]
    # A rank's tiles of A and of the result are half of one of them.
    assert len(peaks) == 4
    assert max(peaks) < whole
    assert np.array_equal(np.load("c.npy", mmap_mode="r")[::997], a[::997])
    assert np.array_equal(np.load("c.npy", mmap_mode="r")[-1], a[-1])


@pytest.mark.parametrize(
    ("args", "status", "message"),
    [
        ("bench -P 2", 1, "-P 2 does not divide the number of ranks, which is 3"),
        ("bench -n x", 2, "-n"),
        ("multiply absent.npy a.npy -o c.npy", 1, "absent.npy"),
        ("solve cut.npy -o x.npy", 1, "cut.npy"),
        ("solve a.npy -b 4 -o x.npy --method cholesky", 1, "a.npy: the matrix is not positive"),
        ("solve a.npy -b 4 -o x.npy", 1, "a.npy: the matrix is singular: column 12 "),
        ("multiply a.npy a.npy -o /dev/full", 1, "/dev/full"),
    ],
)
def test_a_failure_has_one_message(quiesce, args, status, message):
    np.save("a.npy", np.diag([1.0] * 6 + [-1.0] * 5 + [0]))
    Path("cut.npy").write_bytes(Path("a.npy").read_bytes()[:-9])
    result, found = launch(quiesce, 3, *args.split())
    assert (found, result.stdout) == (status, "")
    (line,) = result.stderr.splitlines()
    assert line.startswith("quiesce: ")
    assert message in line
    assert sorted(os.listdir()) == ["a.npy", "cut.npy"]


def test_a_bad_setting_on_one_rank_ends_the_job(quiesce):
    first = [MPIEXEC, "-n", "1", quiesce.path, "bench", ":"]
    result = quiesce.run("bench", launcher=[*first, "-n", "1", "env", "QUIESCE_STALL=soon"])
    assert result.returncode == 1
    assert result.stderr.count("quiesce: ") == 1
    assert "QUIESCE_STALL" in result.stderr


def two_ranks(quiesce, first, second, *between):
    launcher = [MPIEXEC, "-n", "1", quiesce.path, *first.split(), ":", "-n", "1", *between]
    return quiesce.run(*second.split(), launcher=launcher)


@pytest.mark.parametrize(
    ("first", "second", "folder"),
    [
        ("solve a.npy -o x.npy", "solve b.npy -o x.npy", "."),
        ("multiply a.npy b.npy -o x.npy", "multiply a.npy b.npy -o y.npy", "."),
        ("bench -n 8", "bench -n 8 --check", "."),
        ("solve a.npy -o x.npy", "bench", "."),
        ("solve a.npy -o x.npy", "solve a.npy -o x.npy", "other"),
    ],
)
def test_ranks_that_are_given_different_work_are_refused(quiesce, first, second, folder):
    Path("other").mkdir()
    names = ["a.npy", "b.npy", "other/a.npy"]
    for name in names:
        np.save(name, np.eye(2))
    result = two_ranks(quiesce, first, second, "env", "-C", folder)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.count("quiesce: rank 1 was given") == 1
    assert sorted(map(str, Path().rglob("*.*"))) == names


def test_ranks_may_differ_in_threads_spelling_and_an_empty_folder(quiesce):
    Path("other").mkdir()
    np.save("a.npy", 2 * np.eye(2))
    first, second = "solve a.npy -o x.npy -t 1", "solve -t 2 --output x.npy a.npy"
    assert two_ranks(quiesce, first, second, "env", "-C", "other").returncode == 0
    np.testing.assert_allclose(np.load("x.npy"), 1)


def test_a_second_scaling(quiesce):
    rows, columns = 10.0 ** np.random.default_rng(1).uniform(-20, 20, (2, 50))
    core = (4 * np.eye(50) - np.eye(50, k=1) - np.eye(50, k=-1))[::-1]
    np.save("a.npy", rows[:, None] * core * columns)
    np.save("b.npy", rows * core.sum(axis=1))
    assert launch(quiesce, 2, "solve", "a.npy", "b.npy", "-o", "x.npy", "-b", 16)[1] == 0
    np.testing.assert_allclose(np.load("x.npy") * columns, 1, rtol=1e-9)


def script(quiesce, text, **options):
    """Runs a job script on two ranks, with the command in $0 and the rank in $R."""
    text = "R=${OMPI_COMM_WORLD_RANK:-$PMI_RANK}; " + text
    return quiesce.run(launcher=[MPIEXEC, "-n", "2", "bash", "-ec", text], **options)


@pytest.mark.parametrize("ranks", ["0", "[01]"])
def test_a_job_script_may_call_what_needs_no_ranks(quiesce, ranks):
    diamond().save("t.json")
    calls = ["--version", "solve --help", "report t.json", "report t.json", "explore -n 1 true"]
    text = "".join(f"$0 {each}; " for each in calls)
    result = script(quiesce, f"if [[ $R = {ranks} ]]; then {text} fi")
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout == "".join(quiesce(*each.split()) for each in calls)


def test_each_rank_gets_the_files_that_it_asks_for(quiesce):
    for rank in "01":
        diamond([f"task{rank}{i}" for i in range(4)]).save(f"t{rank}.json")
    result = script(quiesce, "$0 report t$R.json -o g$R.dot; $0 devices > d$R.txt")
    assert (result.returncode, result.stderr) == (0, "")
    for rank in "01":
        assert f"task{rank}3" in Path(f"g{rank}.dot").read_text()
        assert "In use" in Path(f"d{rank}.txt").read_text()


def test_a_wait_for_a_late_rank_is_reported_and_goes_on(quiesce):
    np.save("a.npy", 2 * np.eye(2))
    os.mkfifo("errors")
    text = """if [ $R = 0 ]; then QUIESCE_STALL=0.05 $0 solve a.npy -o x.npy 2> errors
              else exec 3< errors; head -n 1 <&3 > said; $0 solve a.npy -o x.npy; fi"""
    assert script(quiesce, text).returncode == 0
    assert "for the other ranks of the job to start MPI" in Path("said").read_text()
    np.testing.assert_allclose(np.load("x.npy"), 1)


@pytest.fixture
def nearly_equal(quiesce, definite):
    """m0.npy, which is longer than a pipe holds, and m1.npy, which differs in its last element."""
    a = definite(100)
    np.save("m0.npy", a)
    np.save("m1.npy", a + np.diag([0] * 99 + [1]))
    return a


@pytest.mark.usefixtures("nearly_equal")
@pytest.mark.parametrize(
    "args",
    [
        "solve /dev/stdin m0.npy < m$R.npy",
        "solve m0.npy <(cat m$R.npy)",
        "multiply <(cat m$R.npy) m0.npy",
    ],
)
def test_ranks_with_different_data_in_a_descriptor_are_refused(quiesce, args):
    result = script(quiesce, f"$0 {args} -o x.npy")
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.count("quiesce: rank 1 was given other data in /dev/") == 1
    assert sorted(os.listdir()) == ["m0.npy", "m1.npy"]


@pytest.mark.parametrize("args", ["/dev/stdin m0.npy", "<(cat m0.npy) /dev/stdin < m0.npy"])
def test_a_descriptor_may_have_the_same_data_or_none_on_other_ranks(quiesce, nearly_equal, args):
    with open("m0.npy", "rb") as given:
        stdin = given if "<" not in args else subprocess.DEVNULL
        result = script(quiesce, f"$0 multiply {args} -o x.npy", stdin=stdin)
    assert (result.returncode, result.stderr) == (0, "")
    np.testing.assert_allclose(np.load("x.npy"), nearly_equal @ nearly_equal, atol=1e-8)
