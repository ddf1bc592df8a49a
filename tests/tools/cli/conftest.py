"""Runs the command under test in an empty folder, with none of the caller's settings."""

import csv
import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scipy.io


class Command:
    path = os.environ["QUIESCE_TEST_COMMAND"]

    def run(self, *args, devices="cpu", env=None, launcher=(), **options):
        settings = {k: v for k, v in os.environ.items() if not k.startswith("QUIESCE_")}
        if devices:
            settings["QUIESCE_DEVICES"] = devices
        options.setdefault("stdout", subprocess.PIPE)
        return subprocess.run(
            [*launcher, self.path, *map(str, args)],
            stderr=subprocess.PIPE,
            encoding="utf-8",
            env=settings | (env or {}),
            timeout=120,
            check=False,
            **options,
        )

    def __call__(self, *args, **options):
        """The output of a run that must succeed with nothing on standard error."""
        result = self.run(*args, **options)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    def report(self, *args, **options):
        return dict(re.findall(r"^(\w+): +(.*)$", self(*args, **options), re.MULTILINE))

    def residual(self, *args, **options):
        return float(self.report("solve", *args, **options)["residual"].split()[0])

    def facts(self, *args, **options):
        """What `solve --json` says. It may warn, and nothing else."""
        result = self.run("solve", "--json", *args, **options)
        assert result.returncode == 0, result.stderr
        facts = json.loads(result.stdout)
        warning = facts["warning"]
        assert result.stderr == (f"quiesce: warning: {warning}\n" if warning else "")
        return facts

    def bench(self, *args, **options):
        return list(csv.DictReader(self("bench", *args, **options).splitlines(), delimiter=";"))

    def finding(self, *args, **options):
        """The report and the replay command of an `explore` that must find a bad run."""
        result = self.run("explore", *args, **options)
        assert result.returncode == 1
        assert re.fullmatch(r"quiesce: run \d+ of \d+ did not pass\n", result.stderr)
        report, replay = result.stdout.split("\nTo replay it:\n")
        return report, replay.strip()

    def refusal(self, *args, **options):
        """The message of a run that must fail with one line, and leave every file as it was."""

        def files():
            return {path: path.is_file() and path.read_bytes() for path in Path().iterdir()}

        before = files()
        result = self.run(*args, **options)
        assert 1 <= result.returncode <= 125
        assert re.fullmatch(r"quiesce: [^\x00-\x1f]+\n", result.stderr)
        assert files() == before
        return result.stderr


@pytest.fixture
def quiesce(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Command()


@pytest.fixture
def random():
    """Makes a seeded array of the given shape."""
    generator = np.random.default_rng(1)

    def make(*shape, dtype=float):
        values = generator.standard_normal(shape)
        return values + 1j * generator.standard_normal(shape) if dtype is complex else values

    return make


@pytest.fixture
def definite(random):
    """Makes a positive definite matrix of order n."""

    def make(n, dtype=float):
        root = random(n, n, dtype=dtype)
        return root @ root.conj().T + n * np.eye(n)

    return make


@pytest.fixture
def matrices():
    folder = Path(os.environ["QUIESCE_TEST_MATRICES"])
    if not folder.is_dir():
        pytest.skip(f"needs matrices: {folder} is absent")
    return folder


@pytest.fixture(
    params=[
        ("bcsstk13", "cholesky", 1.1e10),
        ("olm1000", "lu", 1.5e6),
        ("west0479", "lu", 3.3e11),
        ("young1c", "lu", 4.2e2),
        ("lp_e226_transposed", "qr", 9.1e3),
        ("zenios", None, np.inf),
    ],
    ids=lambda case: case[0],
)
def real_system(request, quiesce, matrices, random):
    """Checks `solve` on a matrix of the SuiteSparse collection, and returns what it says."""
    name, method, condition = request.param
    path = matrices / f"{name}.mtx"

    def check(**options):
        a = scipy.io.mmread(str(path)).toarray()
        b = random(len(a), 2)
        np.save("b.npy", b)
        if not method:
            result = quiesce.run("solve", path, "b.npy", "-o", "x.npy", **options)
            assert (result.returncode, result.stdout, os.listdir()) == (1, "", ["b.npy"])
            assert "singular" in result.stderr
            return None
        facts = quiesce.facts(path, "b.npy", "-o", "x.npy", **options)
        assert facts["method"] == method
        assert facts["residual"] < 1
        assert condition / 2 < facts["condition"] < 1.1 * condition
        expected = np.linalg.lstsq(a, b, rcond=None)[0] if method == "qr" else np.linalg.solve(a, b)
        error = np.linalg.norm(np.load("x.npy") - expected) / np.linalg.norm(expected)
        assert error < min(10.0 ** -facts["digits"], 1e-8)
        return facts

    return check
