"""Runs the command under test in an empty folder, with none of the caller's settings."""

import csv
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

ALL_SKIPPED = 77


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
        pytest.skip(f"{folder} is absent")
    return folder


def pytest_sessionfinish(session, exitstatus):
    """Lets CTest show a file whose tests were all skipped as skipped, not as passed."""
    outcomes = session.config.pluginmanager.get_plugin("terminalreporter").stats
    if exitstatus == 0 and "skipped" in outcomes and "passed" not in outcomes:
        session.exitstatus = ALL_SKIPPED
