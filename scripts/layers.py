"""Checks that includes point one way: layers.py [ROOT]

docs/architecture.md draws the layers. An include fails if it points up, if it reaches under the
public API from above it, or if it closes a circle among folders.
"""

import os
import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import NamedTuple

# An engine folder includes only itself and those with a lower number.
ENGINE = {
    "interfaces": 0,
    "graph": 1,
    "trace": 2,
    "memory": 3,
    "schedule": 4,
    "wait": 5,
    "device": 6,
    "submit": 7,
    "cluster": 8,
    "debug": 8,
    "replay": 8,
    "api": 9,
}
# The same within these trees.
FOLDER_ORDER = {
    "include/sycl/detail/": {
        "common": 0,
        "values": 1,
        "builtins": 2,
        "cpu": 3,
        "gpu": 3,
        "spirv": 4,
        "kernel": 5,
        "runtime": 6,
        "memory": 7,
        "launch": 8,
        "queue": 9,
    },
    "src/frontends/drop_in/": {"calls": 0, "entry": 1, "engine": 1},
    "src/frontends/linalg/": {
        "kernels": 0,
        "tiles": 1,
        "cpu": 2,
        "cuda": 2,
        "tasks": 3,
        "routines": 4,
        "spectral": 5,
    },
}
# Every layer throws these errors, and the header includes nothing of ours but the export macro.
ERRORS = "include/quiesce/error.hpp"
# Beside its own, a front end includes only these front ends' sources.
BUILT_ON = {"frontends/python": {"frontends/array"}}
# What the engine leaves to the back ends and front ends.
VENDOR_HEADER = re.compile(
    r"(^|/)(cuda|cublas|cufft|cusolver|nvrtc|nvtx|CL/|opencl|mpi\.h|cblas|lapack|openblas"
    r"|Python\.h|nanobind)"
)
# Each library has its own copy of these, and the engine updates only that of libquiesce.
ENGINE_STATE = re.compile(
    r"base/(process/(exit_flag|fork_generation)|threads/(blas_threads|thread_set))"
)
INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*(["<])([^">\n]+)[">]', re.MULTILINE)


class Include(NamedTuple):
    source: str
    line: int
    name: str
    # The file that it names, or None if that is not the project's.
    target: str | None


def includes_under(root: Path) -> Iterator[Include]:
    for file in sorted([*(root / "src").rglob("*"), *(root / "include").rglob("*")]):
        if not file.is_file():
            continue
        text = file.read_text(encoding="utf-8")
        for match in INCLUDE.finditer(text):
            folders = [root / "src", root / "include"]
            if match[1] == '"':
                folders.insert(0, file.parent)
            found = next((each / match[2] for each in folders if (each / match[2]).is_file()), None)
            yield Include(
                os.path.relpath(file, root),
                text.count("\n", 0, match.start()) + 1,
                match[2],
                os.path.relpath(found, root) if found else None,
            )


def part_of(path: str) -> str:
    """The part of the architecture that a file is in, such as `base` or `engine/graph`."""
    if path.startswith("include/"):
        is_front_end = path.startswith("include/quiesce/linalg") or path.endswith(".h")
        if is_front_end or not path.startswith("include/quiesce/"):
            return "front-end API"
        is_detail = "/detail/" in path and not path.endswith("/export.hpp")
        return "API detail" if is_detail else "public API"
    names = path.split("/")[1:-1]
    return "base" if names[:1] == ["base"] else "/".join(names[:2])


def allowed_in(part: str) -> set[str] | None:
    """The other parts that `part` may include; None if it is in no layer."""
    layer, _, name = part.partition("/")
    whole_api = {"public API", "API detail"}
    if part in whole_api:
        return whole_api
    if part == "base":
        return set()
    if part == "front-end API":
        return {"public API"}
    if layer == "engine" and name in ENGINE:
        lower = {f"engine/{each}" for each, level in ENGINE.items() if level < ENGINE[name]}
        return {"base", *whole_api, *lower}
    if layer == "backends" and name:
        return {"base", *whole_api, "engine/interfaces"}
    if layer in {"frontends", "tools"} and name:
        return {"base", "public API", "front-end API", *BUILT_ON.get(part, ())}
    return None


def points_up_within_tree(source: str, target: str) -> bool:
    for tree, levels in FOLDER_ORDER.items():
        own, other = (path.removeprefix(tree).partition("/")[0] for path in (source, target))
        if own != other and own in levels and other in levels:
            return levels[other] >= levels[own]
    return False


def fault_of(include: Include) -> str | None:
    source = part_of(include.source)
    allowed = allowed_in(source)
    if allowed is None:
        return "its folder is in no layer; add that to scripts/layers.py and docs/architecture.md"
    loads_driver = re.search("cuda|opencl", include.source)
    is_neutral = source.startswith("engine/") or (source == "base" and not loads_driver)
    if is_neutral and VENDOR_HEADER.search(include.name):
        return "this layer includes no vendor's header; leave that to a back end"
    if include.target is None or include.target == ERRORS:
        return None
    if points_up_within_tree(include.source, include.target):
        return "it points up or sideways in the order of folders that docs/architecture.md gives"
    target = part_of(include.target)
    is_tool = source.startswith("tools/")
    is_above_api = is_tool or source.startswith("front")
    if is_above_api and ENGINE_STATE.search(include.target):
        return "it skips the public API, and would get a private copy of the engine's state"
    if target == source or target in allowed or (is_tool and target.startswith("tools/")):
        return None
    if is_above_api and target.startswith(("engine/", "backends/", "API detail")):
        return "it skips the public API; give that what is needed"
    return f"it points up or sideways: {source} may not include {target}"


def folder_of(path: str) -> str:
    # The public headers and their details are written against one another.
    part = part_of(path)
    return "include/quiesce" if part in {"public API", "API detail"} else os.path.dirname(path)


def circle_in(includes: list[Include]) -> list[Include]:
    """One include for each step of a circle among folders; empty if there is none."""
    steps: dict[tuple[str, str], Include] = {}
    for each in includes:
        if each.target and each.source != "include/quiesce/linalg.hpp":
            steps.setdefault((folder_of(each.source), folder_of(each.target)), each)
    sorter: TopologicalSorter[str] = TopologicalSorter()
    for source, target in steps:
        if source != target:
            sorter.add(target, source)
    try:
        sorter.prepare()
    except CycleError as error:
        folders: list[str] = error.args[1]
        return [steps[step] for step in zip(folders, folders[1:], strict=False)]
    return []


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[1]
    includes = list(includes_under(root))
    faults = [(each, fault) for each in includes if (fault := fault_of(each))]
    allowed = [each for each in includes if not fault_of(each)]
    faults += [(each, "it is part of a circle among folders") for each in circle_in(allowed)]
    for each, fault in faults:
        print(f"{each.source}:{each.line}: error: including {each.name}: {fault}")
    print(f"layers: {len(faults)} of {len(includes)} includes break the rules")
    return 1 if faults or not includes else 0


if __name__ == "__main__":
    sys.exit(main())
