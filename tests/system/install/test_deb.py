"""The Debian package is unpacked, not installed, and the manual's commands are run against it."""

import os
import shutil
from pathlib import Path

from manual import ROOT, blocks


def test_the_tutorial_and_a_sycl_program_work_from_the_package(run, build, tmp_path):
    run("cpack", "--config", build / "CPackConfig.cmake", "-B", "made")
    (package,) = Path("made").glob("quiesce_*.deb")
    needs = run("dpkg-deb", "--field", package, "Depends")
    assert "libstdc++" in needs and "lapacke" in needs and "cuda" not in needs
    run("dpkg-deb", "--extract", package, "root")
    prefix = tmp_path / "root/usr"
    environment = {
        "PATH": f"{prefix}/bin:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": next(prefix.rglob("quiesce.pc")).parent,
        "CMAKE_PREFIX_PATH": prefix,
    }

    def shell(script):
        return run("sh", "-ec", script, **environment)

    assert shell("quiesce --version").split()[1] == package.name.split("_")[1]
    Path("pi.cpp").write_text(blocks("docs/tutorial.md", "cpp")[0])
    compiled, checked, traced = map(shell, blocks("docs/tutorial.md", "sh"))
    assert compiled == "3.141592654\n" and "8 runs passed" in checked
    assert "The likeliest limit" in traced and "add up" in Path("report.html").read_text()

    shutil.copy(ROOT / "examples/sycl_dot.cpp", "app.cpp")
    shell(blocks("docs/sycl.md", "sh")[0] + "./app && ./a.out")
    Path("CMakeLists.txt").write_text(
        blocks("docs/tutorial.md", "cmake")[0] + blocks("docs/sycl.md", "cmake")[0]
    )
    shell("cmake -G Ninja -B user && cmake --build user --parallel 1 && user/app")
    assert shell("user/pi") == compiled
