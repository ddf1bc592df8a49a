"""Traces, read with Python's own JSON parser."""

import json
import os
import resource
import signal
import subprocess

import pytest


def run(mode, settings, **options):
    program = os.environ["QUIESCE_TEST_PROGRAM"]
    return subprocess.run(
        [program, mode], env=os.environ | settings, capture_output=True, timeout=60, **options
    )


def events_in(path):
    return json.loads(path.read_text(encoding="utf-8"))["traceEvents"]


@pytest.fixture(scope="module")
def events(tmp_path_factory):
    path = tmp_path_factory.mktemp("trace") / "run.json"
    assert run("diamond", {"QUIESCE_TRACE": str(path)}).returncode == 0
    return events_in(path)


@pytest.fixture(scope="module")
def tasks(events):
    return {event["name"]: event for event in events if event.get("cat") == "task"}


def lane_of(events, event):
    (name,) = [e for e in events if e["name"] == "thread_name" and e["tid"] == event["tid"]]
    return name["args"]["name"]


def test_tasks_have_lanes_lines_and_times(events, tasks):
    assert len(tasks) == 6
    assert lane_of(events, tasks["top"]).startswith("worker ")
    assert lane_of(events, tasks["right"]) == "sim:0 stream 0"
    assert "traced_program.cpp:" in tasks["left"]["args"]["source"]
    assert tasks["left"]["args"]["priority"] == 2
    assert tasks["right"]["dur"] >= 20000
    assert tasks["bottom"]["ts"] >= tasks["top"]["ts"] + 20000
    assert tasks["elsewhere"]["pid"] != tasks["top"]["pid"]


def test_names_stay_text(tasks):
    assert '"quoted" <script> \\ \n café \ufffd\ufffd\ufffd\ufffd' in tasks


def test_arrows_are_the_dependencies(events, tasks):
    def task_at(end):
        (name,) = [
            name[:7]
            for name, task in tasks.items()
            if task["tid"] == end["tid"] and task["ts"] <= end["ts"] <= task["ts"] + task["dur"]
        ]
        return name

    starts = {event["id"]: task_at(event) for event in events if event["ph"] == "s"}
    arrows = [(starts[event["id"]], task_at(event)) for event in events if event["ph"] == "f"]
    assert sorted(arrows) == [
        ("left", "bottom"),
        ("right", '"quoted'),
        ("right", "bottom"),
        ("right", "elsewhe"),
        ("top", "bottom"),
        ("top", "left"),
        ("top", "right"),
    ]


def test_copies_and_memory(events):
    copies = {lane_of(events, e): e["args"]["bytes"] for e in events if e.get("cat") == "copy"}
    assert copies == {"sim:0 upload": 4000, "sim:0 download": 40}
    for place in ["host", "sim:0"]:
        assert max(e["args"]["bytes"] for e in events if e["name"] == f"{place} memory") == 4040


def test_a_killed_program_leaves_valid_json(tmp_path):
    path = tmp_path / "run.json"
    assert run("killed", {"QUIESCE_TRACE": str(path)}).returncode == -signal.SIGKILL
    assert sum(event.get("cat") == "task" for event in events_in(path)) > 4000


def test_a_file_that_cannot_be_written_is_refused(tmp_path):
    result = run("diamond", {"QUIESCE_TRACE": str(tmp_path / "absent" / "run.json")})
    assert result.returncode == 2
    assert b"QUIESCE_TRACE=" in result.stderr and b"No such file" in result.stderr


def test_running_out_of_room_is_reported_and_keeps_the_file_valid(tmp_path):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

    path = tmp_path / "run.json"
    result = run("diamond", {"QUIESCE_TRACE": str(path)}, preexec_fn=limit_file_size)
    assert result.returncode == 0
    assert result.stderr.count(b"ends early") == 1
    assert events_in(path)


def test_bodies_are_nvtx_ranges():
    listener = os.environ.get("QUIESCE_TEST_NVTX")
    if not listener:
        pytest.skip("the CUDA back end is not built")
    lines = run("diamond", {"NVTX_INJECTION64_PATH": listener}).stdout.splitlines()
    assert {b"push top", b"push right", b"push bottom"} <= set(lines)
    assert lines.count(b"pop") == 6
