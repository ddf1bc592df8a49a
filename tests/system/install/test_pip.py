"""pip from a git URL, and a wheel. They use the tools of the build's Python, and no network."""

import os
import re
import shutil
from pathlib import Path

import pytest
from manual import ROOT, blocks

SOLVE_AND_LIST = """
a = xp.reshape(xp.sin(xp.arange(90_000.0) ** 2), (300, 300))
assert xp.allclose(a @ xp.linalg.solve(a, a[0]), a[0])
paths = {line.split()[-1] for line in open("/proc/self/maps") if "numpy" not in line}
print(*(each for each in paths if "quiesce" in each or "blas" in each or "lapack" in each))
"""
NUMPYS_SOLVE = """
import numpy as np
a = np.random.default_rng(1).random((300, 300))
assert np.allclose(a @ np.linalg.solve(a, a[0]), a[0])
"""


@pytest.fixture
def settings(build, tmp_path):
    """They make pip's build quick."""
    cache = os.environ["QUIESCE_TEST_CACHE"]
    if not cache or not build.is_relative_to(ROOT):
        return {"SKBUILD_CMAKE_BUILD_TYPE": "None"}
    # The objects are in the cache if the compiler, its flags and the relative paths are the same.
    return {
        "CXX": os.environ["QUIESCE_TEST_COMPILER"],
        "SKBUILD_CMAKE_ARGS": "-DQUIESCE_WERROR=" + os.environ["QUIESCE_TEST_WERROR"],
        "SKBUILD_BUILD_DIR": build.relative_to(ROOT),
        "CMAKE_CXX_COMPILER_LAUNCHER": "ccache",
        "CCACHE_DIR": cache,
        "CCACHE_READONLY": 1,
        "CCACHE_BASEDIR": tmp_path,
        "TMPDIR": tmp_path,
    }


def test_pip_installs_from_git_and_from_a_wheel(run, repository, settings, tmp_path):
    python = os.environ["QUIESCE_TEST_BUILD_PYTHON"]
    commit = run("git", "-C", repository, "rev-parse", "HEAD").strip()
    source = f"git+{repository.as_uri()}@{commit}"

    def pip(*arguments):
        options = ["--no-index", "--no-deps", "--no-build-isolation", "--cache-dir", "cache"]
        environment = settings | {"PIP_NO_CACHE_DIR": "", "CMAKE_BUILD_PARALLEL_LEVEL": 2}
        return run(python, "-m", "pip", *arguments, *options, **environment)

    pip("install", "--target", "from_git", source)
    pip("wheel", "--wheel-dir", "wheels", source)  # It takes the one that pip has just cached.
    (wheel,) = Path("wheels").glob("quiesce-*.whl")
    pip("install", "--target", "from_wheel", wheel)
    shutil.rmtree(repository)

    (blas,) = run(python, "-c", "import scipy_openblas32 as it; print(*it.__path__)").split()
    for site in (tmp_path / "from_git", tmp_path / "from_wheel"):
        (site / "scipy_openblas32").symlink_to(blas)
        program = blocks("docs/python.md", "python")[0] + SOLVE_AND_LIST
        loaded = run(python, "-c", program, PYTHONPATH=site).split()
        theirs = [each for each in loaded if not Path(each).is_relative_to(site)]
        assert len(loaded) >= 4 and theirs == [f"{blas}/lib/libscipy_openblas.so"]
        assert (site / "quiesce/py.typed").exists() and (site / "quiesce/_core.pyi").exists()

    def quiesce(*arguments, **environment):
        return run(site / "bin/quiesce", *arguments, PYTHONPATH=site, **environment)

    taking_all = ["run", "--min-size", 0, "--summary", "--", python, "-c", NUMPYS_SOLVE]
    assert re.search(r"dgesv +1 ", quiesce(*taking_all, QUIESCE_TRACE="trace.json"))
    quiesce("report", "trace.json", "--output", "report.html")
    assert "getrf" in Path("report.html").read_text()
    # The script is in Python, which ignores two signals and replaces the C locale.
    state = ["sh", "-c", "grep SigIgn /proc/self/status; echo $LC_CTYPE"]
    plain = {"LC_ALL": "", "LC_CTYPE": "C"}
    assert quiesce("run", "--", *state, **plain) == run(*state, **plain)
