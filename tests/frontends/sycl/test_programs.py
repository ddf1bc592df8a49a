"""Whole SYCL programs: how they end, what they print, and what their environment changes."""

import json
import os
import signal
import subprocess

import pytest

SCENARIOS = os.environ["QUIESCE_TEST_SCENARIOS"]
COMMAND = os.environ["QUIESCE_TEST_COMMAND"]
PLUG_IN = os.environ["QUIESCE_TEST_PLUG_IN"]
FOR_GPUS = bool(os.environ["QUIESCE_TEST_GPUS"])
HAS_SPIRV = "spirv" in os.environ["QUIESCE_TEST_GPUS"]
SELECTOR, FILTER = "ONEAPI_DEVICE_SELECTOR", "SYCL_DEVICE_FILTER"
SANITIZER = os.environ["QUIESCE_TEST_SANITIZER"]
needs_our_cpu = pytest.mark.skipif(
    HAS_SPIRV and "opencl" in os.environ.get(SELECTOR, ""),
    reason="not applicable: the selector hides Quiesce's own CPU",
)


def environment(**settings):
    ours = ("QUIESCE_", "ONEAPI_", "SYCL_")
    kept = {k: v for k, v in os.environ.items() if not k.startswith(ours)}
    if HAS_SPIRV and "QUIESCE_DEVICES" not in settings:  # It chooses the OpenCL device.
        kept[SELECTOR] = os.environ.get(SELECTOR, "")
    return kept | ({} if FOR_GPUS else {"QUIESCE_DEVICES": "cpu"}) | settings


def run(name, launcher=(), **settings):
    if name in {"devices", "forked"}:  # CUDA does not survive a fork.
        settings["QUIESCE_DEVICES"] = "cpu"
    return subprocess.run(
        [*launcher, SCENARIOS, name],
        capture_output=True,
        text=True,
        env=environment(**settings),
        timeout=120,
        check=False,
    )


def output(name, **settings):
    result = run(name, **settings)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.splitlines()


@pytest.mark.parametrize("threads", ["1", "2", "4"])
def test_a_loop_of_kernels_and_dependent_host_tasks_ends(threads):
    assert output("kernel-and-host-task", QUIESCE_THREADS=threads) == ["18000"]


@needs_our_cpu
def test_globals_and_thread_locals_work_in_their_destructors():
    assert output("globals") == ["3", "3", "3"]


def test_exit_finishes_the_commands_of_a_queue_that_has_gone():
    assert output("pending-at-exit") == ["1"]
    assert output("kernels-pending-at-exit") == ["kernel 1", "kernel 2"]


def test_wait_and_throw_without_a_handler_reports_and_terminates():
    result = run("no-handler")
    assert result.returncode == -signal.SIGABRT
    assert "planted" in result.stderr
    assert "async_handler" in result.stderr


def test_errors_that_nobody_takes_are_printed_once_and_end_nothing():
    result = run("unread-errors")
    assert result.returncode == 0
    assert result.stderr.count("planted") == result.stderr.count("scenarios.cpp:") == 4


def test_a_host_accessor_with_a_copy_elsewhere_gets_a_stall_report_and_no_error():
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    settings = environment(QUIESCE_STALL="0.3")
    with subprocess.Popen(
        [SCENARIOS, "accessor-elsewhere"], text=True, env=settings, **pipes
    ) as child:
        first = child.stderr.readline()
        printed, _ = child.communicate("\n", timeout=120)
    assert "scenarios.cpp" in first or "progress" in first
    assert "deadlock" not in first
    assert (child.returncode, printed) == (0, "1\n")


def test_a_deadlock_in_a_buffers_destructor_is_explained_and_ends():
    result = run("deadlock-in-destructor")
    assert result.returncode == 0
    assert "deadlock" in result.stderr
    assert "the buffer made at" in result.stderr


@pytest.mark.skipif(
    bool(SANITIZER), reason="not applicable: the sanitizers cannot follow threads in a forked child"
)
def test_a_forked_child_is_refused_the_old_queue_and_can_make_its_own():
    refusal, *rest = output("forked")
    assert "forked" in refusal
    assert rest == ["1", "0"]


@needs_our_cpu
def test_a_plug_in_that_has_submitted_stays_loaded_with_its_globals():
    result = run("plug-in", PLUG_IN=PLUG_IN)
    assert result.returncode == 0, result.stderr
    assert result.stdout.split() == ["4", "kept", "kept", "4", "pending"]
    assert result.stderr.count("a-word-that-is-long-enough-for-the-heap") == 1
    assert result.stderr.count("planted") == 1


@needs_our_cpu
def test_a_plug_in_that_submits_only_from_its_destructors_outlasts_its_commands():
    result = run("plug-in", PLUG_IN=PLUG_IN, PLUG_IN_LATE="1")
    assert result.returncode == 0, result.stderr
    assert result.stdout.split() == ["4", "pending", "unloaded"] * 2
    assert result.stderr.count("planted") == result.stderr.count("plug_in.cpp:") == 2


@pytest.mark.skipif(
    bool(SANITIZER), reason="not applicable: a sanitizer's library has to be loaded first"
)
@needs_our_cpu
def test_a_failing_exit_abandons_the_commands_of_a_library_that_submitted_before_main():
    result = run("failing", LD_PRELOAD=PLUG_IN, PLUG_IN_STUCK="1", QUIESCE_STALL="0.2")
    assert result.returncode == 3, result.stderr
    assert "plug_in.cpp:" in result.stderr


def test_a_loop_stays_a_few_temporaries_ahead_of_its_consumer():
    buffers, blocks = map(int, output("temporaries", QUIESCE_THREADS="2", QUIESCE_DEVICES="cpu"))
    assert max(buffers, blocks) <= 20


def test_work_on_the_cpu_alone_does_not_start_cuda():
    assert output("cpu-alone") == ["1", "0"]


@pytest.mark.skipif(not COMMAND, reason="needs cli")
def test_explore_finds_a_missing_depends_on():
    assert run("ordered", [COMMAND, "explore", "--"]).returncode == 0
    found = run("unordered", [COMMAND, "explore", "--"])
    assert found.returncode == 1
    assert "QUIESCE_SCHEDULE=" in found.stdout + found.stderr


def test_a_trace_shows_the_names_of_kernels(tmp_path):
    trace = tmp_path / "trace.json"
    run("named-kernels", QUIESCE_TRACE=str(trace))
    events = json.loads(trace.read_text())["traceEvents"]
    names = {each["name"] for each in events if each["ph"] == "X"}
    assert {"add_one_kernel", "functor_kernel", "parallel_for"} <= names


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        (SELECTOR, each)
        for each in ["*:cpu", "opencl:cpu", "OpenCL:0", "cuda:*;*:gpu,cpu", "!cuda:*", ""]
    ]
    + [(FILTER, each) for each in ["*:cpu", "opencl:cpu", "cpu", "opencl:cpu:0", "gpu,host", "*"]],
)
def test_a_filter_that_admits_the_cpu(variable, value):
    if HAS_SPIRV and "opencl" in value.lower():
        pytest.skip("not applicable: with SPIR-V that is a real OpenCL device")
    assert output("devices", **{variable: value}) == ["1", "1"]


@pytest.mark.parametrize(
    ("variable", "value"),
    [(SELECTOR, each) for each in ["level_zero:*", "*:gpu", "opencl:1", "*:*;!*:cpu", "*:0.0"]]
    + [(FILTER, each) for each in ["cuda", "gpu", "opencl:cpu:1"]],
)
def test_a_filter_that_admits_nothing_is_named(variable, value):
    count, error = output("devices", **{variable: value})
    assert count == "0"
    assert f"matches {variable}={value}" in error


@pytest.mark.parametrize(
    ("variable", "value", "culprit"),
    [
        (SELECTOR, "cpu", "cpu"),
        (SELECTOR, "opencl:", ""),
        (SELECTOR, "metal:cpu", "metal"),
        (SELECTOR, "*:{}", "{}"),
        (SELECTOR, "*:-1", "-1"),
        (FILTER, "cpu:opencl", "cpu:opencl"),
        (FILTER, "cpu,", ""),
    ],
)
def test_a_malformed_filter_is_explained(variable, value, culprit):
    (error,) = output("devices", **{variable: value})
    assert f'{variable}={value}, "{culprit}"' in error
