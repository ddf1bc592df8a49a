"""In a process with several libraries, each caller gets the one that the loader would give it."""

import os
import sys

import pytest

PLUG_INS = os.environ["QUIESCE_TEST_PLUG_INS"]
# `ctypes.CDLL` cannot bind lazily.
STEPS = f"""
import ctypes, os, sys, _ctypes
dlopen, handles = ctypes.CDLL(None).dlopen, dict()
dlopen.restype = ctypes.c_void_p
modes = dict(now=os.RTLD_NOW, lazy=os.RTLD_LAZY, share=os.RTLD_NOW | os.RTLD_GLOBAL)
for verb, name in (step.split(":") for step in sys.argv[1:]):
    if verb in modes:
        handles[name] = dlopen(({PLUG_INS!r} + "/libdrop_in_" + name + ".so").encode(), modes[verb])
    elif verb == "close":
        _ctypes.dlclose(handles.pop(name))
    else:
        print(getattr(ctypes.CDLL(name, handle=handles[name]), verb)() & 0xFF)
"""


def after(preloaded, steps, **settings):
    return preloaded(sys.executable, "-S", "-c", STEPS, *steps.split(), **settings)


@pytest.mark.parametrize(
    "steps, mark",
    [
        ("now:blas_1 now:over_bare mark_by_call:over_bare", 2),
        ("now:over_inner mark_by_call:over_inner", 2),
        ("now:inner now:over_inner mark_by_call:over_inner", 1),
        ("lazy:wrapper_1 share:blas_2 mark_by_call:wrapper_1", 2),
        ("now:wrapper_1 share:blas_2 mark_by_call:wrapper_1", 1),
        ("now:blas_1 now:wrapper_2 share:blas_1 mark_by_call:wrapper_2", 2),
        ("now:blas_1 now:wrapper_2 share:wrapper_1 mark_by_call:wrapper_2", 2),
        ("now:blas_1 share:blas_1 now:wrapper_2 mark_by_call:wrapper_2", 1),
        (
            "now:blas_1 now:wrapper_2 share:blas_1 close:wrapper_2 now:wrapper_2 "
            "mark_by_call:wrapper_2",
            1,
        ),
    ],
)
def test_a_call_goes_where_the_loader_binds_it(preloaded, steps, mark):
    ours = after(preloaded, steps)
    assert ours.output == after(preloaded, steps, preloads=False).output == f"{mark}\n"
    assert ours.forwarded["dlauum"] == 1


@pytest.mark.parametrize("mode", [None, "LOCAL", "GLOBAL"])
def test_a_constructor_may_wait_for_a_caller_whose_library_has_a_rival(preloaded, installed, mode):
    rival = f"CDLL({str(installed('blas/libblas.so.3'))!r}, RTLD_{mode})" if mode else "None"
    plug_in = os.environ["QUIESCE_TEST_WAITING_CALLER"]
    script = f"from ctypes import *; {rival}; print(c_bool.in_dll(CDLL({plug_in!r}), 'was_right'))"
    run = preloaded(sys.executable, "-S", "-c", script)
    assert (run.output, run.forwarded["dgemm"]) == ("c_bool(True)\n", 3)


def test_the_engine_s_blas_does_not_replace_one_of_that_name_that_is_loaded_later(preloaded):
    steps = "now:wide_blas wide_lu_is_right:wide_blas now:wrapper_3 mark_by_call:wrapper_3"
    run = after(preloaded, steps + " wide_lu_is_right:wide_blas")
    assert (run.output.split(), run.taken["dgetrf"]) == (["1", "3", "1"], 2)


def test_a_wide_blas_that_becomes_global_later_does_not_get_the_tile_kernels(preloaded):
    first = "now:wide_blas now:wrapper_1 wide_lu_is_right:wide_blas"
    run = after(preloaded, first + " share:wide_blas wide_lu_is_right:wide_blas")
    assert (run.output.split(), run.taken["dgetrf"]) == (["1", "1"], 2)


def test_a_serial_openblas_keeps_the_engine_out(preloaded):
    run = after(preloaded, "share:serial_blas now:wide_blas wide_lu_is_right:wide_blas")
    reason = "our tile kernels would be a serial OpenBLAS, which is not thread-safe"
    assert (run.output, run.reasons) == ("1\n", {("dgetrf", reason)})


def test_a_program_without_a_blas_is_not_given_one(preloaded):
    run = after(preloaded, "now:bare mark_by_call:bare", succeeds=False)
    assert run.status == 127 and "has no library that defines it" in run.errors


def test_dlopen_still_searches_the_paths_of_its_caller(preloaded):
    callers = os.environ["QUIESCE_TEST_CALLERS"]
    preloaded(callers, "plug-in", "libdrop_in_early_caller.so", preloads=False)
