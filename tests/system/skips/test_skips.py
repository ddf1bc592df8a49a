"""A planted skip fails each kind of test, unless the machine is known to lack what it needs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parents[2]
# QUIESCE_TEST_LACKS, and whether a test that needs spin may then skip.
MACHINES = [(None, True), ("spin", True), ("gpu spin cupy", True), ("", False), ("spinach", False)]
REASONS = [
    *(("needs spin", *machine) for machine in MACHINES),
    ("needs spin: it is not installed", "spin", True),
    ("not applicable: it is for two ranks", "", True),
    ("there is no spin", "spin", False),
]
PASSES = "def test_passes(): pass\n"


def run(command, lacks, **settings):
    environment = os.environ | settings | {"QUIESCE_TEST_LACKS": lacks}
    result = subprocess.run(
        command,
        env={name: value for name, value in environment.items() if value is not None},
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )
    return result.returncode, result.stdout


@pytest.fixture
def run_pytest(tmp_path):
    def run_pytest(source, lacks):
        for name in ("conftest.py", "pytest.ini"):
            shutil.copy(TESTS / name, tmp_path)
        (tmp_path / "test_planted.py").write_text("import pytest\n" + source)
        return run([sys.executable, "-B", "-m", "pytest", tmp_path], lacks)

    return run_pytest


@pytest.mark.parametrize(("reason", "lacks", "expected"), REASONS)
def test_googletest(reason, lacks, expected):
    status, output = run([os.environ["QUIESCE_TEST_PROGRAM"]], lacks, REASON=reason)
    assert status == (0 if expected else 1)
    # CTest takes this mark for a skip, whatever the status.
    assert ("[  SKIPPED ]" in output) == expected
    assert expected or (f"unexpected skip: {reason}" in output and "] Planted.Skips" in output)


@pytest.mark.parametrize(("reason", "lacks", "expected"), REASONS)
def test_one_case_of_a_pytest_file(run_pytest, reason, lacks, expected):
    status, output = run_pytest(f"{PASSES}def test_skips(): pytest.skip({reason!r})", lacks)
    assert status == (0 if expected else 1)
    assert expected or (f"unexpected skip: {reason}" in output and "::test_skips" in output)


@pytest.mark.parametrize(
    "source",
    [
        "@pytest.mark.skipif(True, reason='needs planted')\n" + PASSES,
        "@pytest.fixture(autouse=True)\ndef skips(): pytest.skip('needs planted')\n" + PASSES,
        "pytest.importorskip('planted')\n" + PASSES,
    ],
    ids=["mark", "fixture", "import"],
)
def test_a_whole_pytest_file(run_pytest, source):
    assert run_pytest(source, "planted")[0] == 77
    status, output = run_pytest(source, "gpu")
    assert status in (1, 2) and "unexpected skip: " in output


@pytest.mark.parametrize(("lacks", "expected"), MACHINES)
def test_a_model(lacks, expected, tmp_path):
    for program in ("bash", "dirname", "realpath"):
        (tmp_path / program).symlink_to(shutil.which(program))
    command = [TESTS / "models/check.sh", "safety", TESTS / "models/waiters.pml"]
    outcome = (77, "skipped: needs spin\n") if expected else (1, "unexpected skip: needs spin\n")
    assert run(command, lacks, PATH=str(tmp_path)) == outcome
