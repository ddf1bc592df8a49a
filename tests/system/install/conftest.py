"""Each test works as a user would, in an empty folder outside the checkout."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from manual import ROOT


@pytest.fixture
def build():
    return Path(os.environ["QUIESCE_TEST_BUILD"])


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Returns the output, of both kinds, of a command that has to succeed."""
    monkeypatch.chdir(tmp_path)
    for name in [each for each in os.environ if each.startswith(("PYTHON", "GIT_", "CMAKE_"))]:
        monkeypatch.delenv(name)

    def run(*command, **environment):
        result = subprocess.run(
            list(map(str, command)),
            env=os.environ | {name: str(value) for name, value in environment.items()},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            check=False,
        )
        assert result.returncode == 0, result.stdout
        return result.stdout

    return run


@pytest.fixture
def repository(run, tmp_path):
    """A git repository whose one commit has the sources as they are now."""
    copy = tmp_path / "repository"
    shutil.copytree(ROOT, copy, ignore=lambda folder, names: unwanted(Path(folder), names))
    git = [
        "git",
        "-C",
        copy,
        "-c",
        "user.name=test",
        "-c",
        "user.email=",
        "-c",
        "commit.gpgsign=no",
    ]
    for step in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "All"]):
        run(*git, *step)
    return copy


def unwanted(folder, names):
    return [each for each in names if folder == ROOT and each.startswith(("build", "."))]
