"""pip from a git URL, and a wheel. They use the tools of the build's Python, and no network."""

import os
import shutil
from pathlib import Path

from manual import blocks


def test_pip_installs_from_git_and_from_a_wheel(run, repository, tmp_path):
    python = os.environ["QUIESCE_TEST_BUILD_PYTHON"]
    commit = run("git", "-C", repository, "rev-parse", "HEAD").strip()
    source = f"git+{repository.as_uri()}@{commit}"

    def pip(*arguments):
        options = ["--no-index", "--no-deps", "--no-build-isolation", "--cache-dir", "cache"]
        # Without optimisation it compiles in half the time.
        settings = {"SKBUILD_CMAKE_BUILD_TYPE": "None", "CMAKE_BUILD_PARALLEL_LEVEL": 2}
        return run(python, "-m", "pip", *arguments, *options, PIP_NO_CACHE_DIR="", **settings)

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
