"""Traces, read with Python's own JSON parser."""

import collections
import contextlib
import json
import os
import resource
import signal
import subprocess

import pytest
from waits import until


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


def names_in(path):
    return [event["name"] for event in events_in(path) if event.get("cat") == "task"]


def run_in(folder, mode, **options):
    """Gives the path of the trace."""
    result = run(mode, {"QUIESCE_TRACE": "run.json"}, cwd=folder, **options)
    assert result.returncode == 0, result.stderr
    return folder / "run.json"


def check_arrows(events):
    """Perfetto drops an arrow that points back in time, or has an end outside all slices."""
    slices = collections.defaultdict(list)
    for event in events:
        if event["ph"] == "X":
            slices[event["pid"], event["tid"]].append((event["ts"], event["ts"] + event["dur"]))
    ends = {(event["id"], event["ph"]): event for event in events if event["ph"] in "sf"}
    for (number, _), end in ends.items():
        assert ends[number, "s"]["ts"] < ends[number, "f"]["ts"]
        assert any(first < end["ts"] < last for first, last in slices[end["pid"], end["tid"]])
    return len(ends) // 2


def test_random_graphs_give_sound_arrows_and_counters(tmp_path):
    events = events_in(run_in(tmp_path, "random_graphs"))
    assert check_arrows(events) > 1000
    counters = sorted((e for e in events if e["name"] == "host memory"), key=lambda e: e["ts"])
    assert list({e["pid"]: e["args"]["bytes"] for e in counters}.values()) == [0, 0]


@contextlib.contextmanager
def hanging(path):
    command = [os.environ["QUIESCE_TEST_PROGRAM"], "hanging"]
    settings = os.environ | {"QUIESCE_TRACE": str(path)}
    with subprocess.Popen(command, env=settings, stdin=subprocess.PIPE):
        until(lambda: path.exists() and b'"before"' in path.read_bytes(), "the file has the task")
        yield


def test_a_program_that_hangs_shows_what_it_has_run(tmp_path):
    with hanging(tmp_path / "run.json"):
        pass
    assert names_in(tmp_path / "run.json") == ["before", "after"]


def test_a_second_process_takes_a_file_of_its_own(tmp_path):
    with hanging(tmp_path / "run.json"):
        run_in(tmp_path, "diamond")
    assert names_in(tmp_path / "run.json") == ["before", "after"]
    (other,) = tmp_path.glob("run.json.*")
    assert len(names_in(other)) == 6


def test_a_forked_child_takes_a_file_of_its_own(tmp_path):
    assert names_in(run_in(tmp_path, "forking")) == ["before", "parent"]
    (other,) = tmp_path.glob("run.json.*")
    assert names_in(other) == ["child"]
    assert check_arrows(events_in(other)) == 0


def test_a_longer_trace_is_replaced(tmp_path):
    run_in(tmp_path, "diamond")
    assert names_in(run_in(tmp_path, "exiting")) == ["pending"]


def test_no_arrow_comes_from_another_file(tmp_path):
    run_in(tmp_path, "two_files")
    assert names_in(tmp_path / "second.json") == ["second"]
    assert check_arrows(events_in(tmp_path / "second.json")) == 0


def test_two_paths_to_one_file_share_it(tmp_path):
    assert names_in(run_in(tmp_path, "two_spellings")) == ["first", "second"]


def test_a_file_that_was_removed_starts_again(tmp_path):
    assert names_in(run_in(tmp_path, "removed")) == ["second"]


def test_old_files_are_closed(tmp_path):
    run_in(
        tmp_path,
        "many_files",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)),
    )
    assert [names_in(path) for path in tmp_path.iterdir()] == [["only"]] * 100


def test_data_that_outlives_its_runtime_is_seen_to_go(tmp_path):
    events = events_in(run_in(tmp_path, "outliving"))
    assert [event["args"]["bytes"] for event in events if event["ph"] == "C"] == [40, 0]


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir])
def test_a_pipe_or_a_folder_is_refused(tmp_path, make):
    make(tmp_path / "run.json")
    result = run("diamond", {"QUIESCE_TRACE": str(tmp_path / "run.json")})
    assert result.returncode == 2
    assert b"QUIESCE_TRACE=" in result.stderr


def test_a_trace_can_be_thrown_away(tmp_path):
    (tmp_path / "run.json").symlink_to(os.devnull)
    assert list(tmp_path.iterdir()) == [run_in(tmp_path, "forking")]


def test_bodies_are_nvtx_ranges():
    listener = os.environ.get("QUIESCE_TEST_NVTX")
    if not listener:
        pytest.skip("needs cuda")
    lines = run("diamond", {"NVTX_INJECTION64_PATH": listener}).stdout.splitlines()
    assert {b"push top", b"push right", b"push bottom"} <= set(lines)
    assert lines.count(b"pop") == 6


def test_a_task_s_wait_is_a_slice_within_it(tmp_path):
    assert run("waiting", {"QUIESCE_TRACE": str(tmp_path / "run.json")}).returncode == 0
    wait, task = (each for each in events_in(tmp_path / "run.json") if each["ph"] == "X")
    assert (wait["cat"], task["name"], wait["tid"]) == ("wait", "parent", task["tid"])
    assert task["ts"] <= wait["ts"] and 20_000 <= wait["dur"] <= task["dur"]
