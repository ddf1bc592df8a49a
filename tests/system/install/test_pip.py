"""pip from a git URL, and a wheel. They use the tools of the build's Python, and no network."""

import os
import shutil
from pathlib import Path

import pytest
from manual import ROOT, blocks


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

    where = "print(*{line.split()[-1] for line in open('/proc/self/maps') if 'quiesce' in line})"
    for site in (tmp_path / "from_git", tmp_path / "from_wheel"):
        program = blocks("docs/python.md", "python")[0] + where
        loaded = run(python, "-c", program, PYTHONPATH=site).split()
        assert len(loaded) >= 3 and all(Path(each).is_relative_to(site) for each in loaded)
        assert (site / "quiesce/py.typed").exists() and (site / "quiesce/_core.pyi").exists()
