"""Runs clang-tidy on the given files, on all cores: tidy.py BUILD_DIR FILE...

It takes each file's include paths and macros from the build, and leaves out the flags that only
GCC or nvcc know. A file that this build does not compile is checked with the common flags, or is
named as skipped if it needs a package that is not installed. Files that the build compiles as one
unit are checked as one.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

COMMON = ["-Wall", "-Wextra", "-Iinclude", "-Isrc", "-Itests", "-Ibench"]
# SYCL has headers that only the pass for a GPU sees. These files are checked as that pass too.
FOR_GPUS = ["examples/sycl_dot.cpp", "include/sycl/detail/gpu/support.hpp"]
GPU_PASS = shlex.split(
    "-xcuda --cuda-device-only --cuda-gpu-arch=sm_90 -nocudainc -nocudalib -nobuiltininc -fgpu-rdc "
    "-isystem /usr/lib/llvm-22/lib/clang/22/include -Xclang --hipstdpar "
    "-Xclang -target-feature -Xclang +ptx80 "
    """-DQUIESCE_DETAIL_SYCL_GPU='"sm_90"' """
    "-D__SYCL_DEVICE_ONLY__ -D__SYCL_CUDA_ARCH__=900 -D__thread= -Dthread_local= -U__CUDA_ARCH__ "
    "-Wno-unknown-cuda-version -Wno-pragma-once-outside-header"
)

# The same for SPIR-V.
FOR_SPIRV = ["examples/sycl_dot.cpp", "include/sycl/detail/spirv/support.hpp"]
SPIRV_PASS = shlex.split(
    "-xc++ -fsycl -fsycl-device-only -DQUIESCE_DETAIL_SYCL_SPIRV -Wno-pragma-once-outside-header"
)

# Others are seen only with the plug-in for barriers.
FOR_LOOPS = "examples/sycl_dot.cpp"
LOOPS = ["-O1", "-DQUIESCE_DETAIL_SYCL_LOOPS"]

# Clang's syntax trees are large, and it walks them faster on huge pages.
HUGE_PAGES = os.environ | {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}

# A file, its compiler's flags if it is built here, and the changes to the configured checks.
Job = tuple[str, list[str] | None, str]


def flags_by_file(build: Path) -> dict[Path, list[str]]:
    flags: dict[Path, list[str]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        kept = [word for word in words if word.startswith(("-I", "-D", "-fopenmp"))]
        kept += [f"-isystem{words[i + 1]}" for i, word in enumerate(words) if word == "-isystem"]
        if "-fopenmp" in kept:
            # Clang's own omp.h is in a package that would replace the OpenMP of other versions.
            own = subprocess.check_output([words[0], "-print-file-name=include"], text=True)
            kept.append(f"-idirafter{own.strip()}")
        if entry["file"].endswith(".cu"):
            toolkit = Path(words[0]).resolve().parents[1]
            kept += ["-xcuda", "--cuda-host-only", f"--cuda-path={toolkit}"]
            kept += ["-Wno-unknown-cuda-version"]
        flags[Path(entry["file"]).resolve()] = kept
    return flags


def units_by_file(compiled: Iterable[Path]) -> dict[Path, str]:
    return {
        Path(member).resolve(): str(unit)
        for unit in compiled
        if unit.parent.name == "Unity"
        for member in re.findall(r'#include "(.*)"', unit.read_text())
    }


def may_have_unused_using(source: str) -> bool:
    """Whether the code has a using-declaration whose name it never mentions unqualified."""
    code = re.sub(r'"(?:\\.|[^"\\\n])*"|//.*|/\*(?s:.*?)\*/', "", source)
    declarations = re.findall(r"\busing (?!namespace|enum)[\w:,\s]+;", code)
    names = re.findall(r"::(\w+)[,;]", "".join(declarations))
    return not all(re.search(rf"(?<![\w.])(?<!::|->){name}\b", code) for name in names)


def jobs_for(file: str, flags: dict[Path, list[str]], units: dict[Path, str]) -> Iterator[Job]:
    path = Path(file).resolve()
    unit = units.get(path)
    if unit is None:
        yield file, flags.get(path), ""
        return
    yield unit, flags[Path(unit)], "-bugprone-suspicious-include"
    # This check looks only at the file that it is given, so it takes a second parse.
    if may_have_unused_using(path.read_text()):
        yield file, flags[Path(unit)], "-*,misc-unused-using-decls"


def check(file: str, flags: list[str] | None, checks: str) -> bool:
    options = ["--quiet", "--config-file=.clang-tidy", f"--checks={checks}"]
    standard = "-std=c99" if file.endswith(".c") else "-std=c++20"
    command = ["clang-tidy-22", *options, file, "--", standard, *COMMON, *(flags or [])]
    result = subprocess.run(command, capture_output=True, text=True, check=False, env=HUGE_PAGES)
    if result.returncode == 0:
        return True
    missing = re.search(r"'[^']+' file not found|cannot find CUDA", result.stdout + result.stderr)
    if flags is None and missing:
        print(f"skipped {file}, which is not built here: {missing.group()}")
        return True
    print(result.stdout + result.stderr, flush=True)
    return False


def main() -> int:
    flags = flags_by_file(Path(sys.argv[1]))
    units = units_by_file(flags)
    files = sys.argv[2:]
    jobs = list({job[0]: job for file in files for job in jobs_for(file, flags, units)}.values())
    jobs += [(file, GPU_PASS, "") for file in FOR_GPUS if FOR_GPUS[0] in files]
    jobs += [(file, SPIRV_PASS, "") for file in FOR_SPIRV if FOR_SPIRV[0] in files]
    jobs += [(FOR_LOOPS, LOOPS, "")] if FOR_LOOPS in files else []
    # The units of many files start first, so that no core is left alone with one at the end.
    members = Counter(units.values())
    jobs.sort(key=lambda job: -members[job[0]])
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda job: check(*job), jobs))
    print(f"clang-tidy: {passed.count(False)} of {len(jobs)} units have findings")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
