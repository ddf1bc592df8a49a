"""The layers hold: in the includes, as the lint checks them, and in the engine's symbols."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
LINT = ROOT / "scripts" / "layers.py"


@pytest.fixture
def tree(tmp_path):
    for folder in ("src", "include"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    return tmp_path


def lint(root):
    return subprocess.run([sys.executable, LINT, root], capture_output=True, text=True, timeout=60)


def test_the_project_passes(tree):
    result = lint(tree)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize(
    "folder, name, fault",
    [
        ("src/base/sync", '"engine/graph/node.hpp"', "points up"),
        ("src/engine/graph", '"engine/wait/wait.hpp"', "points up"),
        ("src/engine/graph", '"../wait/wait.hpp"', "points up"),
        ("src/engine/graph", "<engine/wait/wait.hpp>", "points up"),
        ("src/engine/cluster", '"engine/debug/access_check.hpp"', "sideways"),
        ("src/engine/api", "<sycl/sycl.hpp>", "points up"),
        ("src/engine/device", "<cuda.h>", "vendor's header"),
        ("src/engine/graph", "<quiesce/mpi.hpp>", "vendor's header"),
        ("src/engine/device", "<quiesce/opencl.hpp>", "vendor's header"),
        ("include/sycl/detail/values", "<sycl/detail/cpu/fibers.hpp>", "order of folders"),
        ("src/frontends/linalg/cpu", '"frontends/linalg/cuda/ptx.hpp"', "order of folders"),
        ("src/base/sync", "<quiesce/runtime.hpp>", "points up"),
        ("src/frontends/sycl", '"base/process/exit_flag.hpp"', "private copy"),
        ("src/backends/cuda", '"engine/graph/node.hpp"', "points up"),
        ("include/quiesce", '"engine/graph/node.hpp"', "points up"),
        ("src/frontends/sycl", '"engine/graph/node.hpp"', "skips the public API"),
        ("src/frontends/linalg", "<quiesce/detail/submission.hpp>", "skips the public API"),
        ("include/sycl", "<quiesce/detail/submission.hpp>", "skips the public API"),
        ("src/tools/cli", '"engine/api/settings.hpp"', "skips the public API"),
        ("src/engine/other", "<vector>", "in no layer"),
    ],
)
def test_a_planted_include_fails(tree, folder, name, fault):
    (tree / folder).mkdir(exist_ok=True)
    (tree / folder / "planted.hpp").write_text(f"#pragma once\n#include {name}\n")
    result = lint(tree)
    assert result.returncode == 1
    assert re.search(f"^{folder}/planted.hpp:2: .*{fault}", result.stdout, re.MULTILINE)


def test_a_planted_circle_fails(tree):
    (tree / "src/base/sync/planted.hpp").write_text('#include "base/threads/planted.hpp"\n')
    (tree / "src/base/threads/planted.hpp").write_text('#include "base/sync/planted.hpp"\n')
    result = lint(tree)
    assert result.returncode == 1
    assert re.search("^src/base/sync/planted.hpp:1: .*circle", result.stdout, re.MULTILINE)


def test_the_engine_calls_upwards_only_through_dispatch():
    """A declaration could reach what an include may not."""
    levels = runpy.run_path(str(LINT))["ENGINE"]
    defined, needed = {}, []
    for file in Path(os.environ["QUIESCE_TEST_ENGINE_OBJECTS"]).read_text().split(";"):
        folder = re.search(r"quiesce_engine\.dir[/.]*(?:Unity/unity_in_)?([a-z]+)", file)[1]
        listing = subprocess.check_output(["nm", "--demangle", file], text=True, timeout=60)
        for kind, symbol in re.findall(r"^[0-9a-f ]+ ([TUBDR]) (.*)", listing, re.MULTILINE):
            if kind == "U":
                needed.append((folder, symbol))
            else:
                defined[symbol] = folder
    upwards = {
        symbol.partition("(")[0].removeprefix("quiesce::detail::")
        for folder, symbol in needed
        if defined.get(symbol, folder) != folder and levels[defined[symbol]] >= levels[folder]
    }
    seam = (ROOT / "src/engine/graph/dispatch.hpp").read_text()
    assert "run_on_host" in upwards
    # <quiesce/runtime.hpp> plants a call of this one in every library that includes it.
    upwards.discard("quiesce::before_unloading")
    assert upwards <= set(re.findall(r"(\w+)\(.*\) noexcept;", seam))
