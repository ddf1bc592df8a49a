"""The shared libraries' names, and their symbols."""

import re

from manual import ROOT


def test_each_library_is_versioned_and_exports_only_what_the_headers_declare(run, build):
    declared = set()
    for header in (ROOT / "include").rglob("*.h*"):
        declared.update(re.findall(r"\w+", re.sub(r"//.*", "", header.read_text())))
    libraries = sorted((build / "lib").glob("libquiesce*.so"))
    assert libraries
    for library in libraries:
        assert re.search(rf"SONAME +{library.name}\.\d+\.\d+\n", run("objdump", "-p", library))
        if library.stem.endswith("lapack"):
            continue
        for line in run("nm", "-DC", "--defined-only", library).splitlines():
            symbol = re.sub(r"^\w+ \w (.* for )?|\[abi:\w+\]|\(.*", "", line)
            for _ in range(symbol.count("<")):
                symbol = re.sub(r"<[^<>]*>", "", symbol)
            names = re.findall(r"\w+", symbol.partition("::operator")[0].split()[-1])
            assert re.fullmatch(r"quiesce(_loops_\w+)?|qs_\w+|sycl", names[0]), line
            assert declared.issuperset(names), line


def test_the_stand_ins_export_only_the_routines_that_the_manual_lists(run, build):
    listed = set(re.findall(r"`(\w+)`", (ROOT / "docs/run.md").read_text()))
    for library in (build / "lib").glob("libquiesce-*lapack.so"):
        for line in run("nm", "-DC", "--defined-only", library).splitlines():
            routine = re.fullmatch(r"\w+ T (scipy_)?(cblas_)?p?[sdcz](\w+?)_?(64_)?", line)
            is_own = "drop_in::enter(" in line or line.endswith((" dlopen", " dlclose"))
            assert is_own or routine[3] in listed, line
