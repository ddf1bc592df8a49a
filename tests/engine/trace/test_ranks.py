"""The one trace of an MPI job."""

import bisect
import collections
import itertools
import json
import os
import subprocess

import pytest

RANKS = 4


def job(folder, mode, traced=(0, 1, 2, 3), prefixes=None, path="run.json"):
    """Each rank runs in a folder of its own, as if on another machine."""
    command = [os.environ["MPIEXEC"]]
    for rank in range(RANKS):
        (folder / str(rank)).mkdir()
        command += [":"] if rank > 0 else []
        command += ["-n", "1", *(prefixes or {}).get(rank, []), "env", "-C", folder / str(rank)]
        command += [f"QUIESCE_TRACE={path if rank in traced else ''}"]
        command += [os.environ["QUIESCE_TEST_PROGRAM"], mode]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.glob("*/*"))


class Trace:
    """Reads the only file that a job left, and checks what holds for every trace."""

    def __init__(self, folder, writer=0):
        assert files_in(folder) == [f"{writer}/run.json"]
        events = json.loads((folder / f"{writer}/run.json").read_text())["traceEvents"]
        named = [e for e in events if e["name"] == "process_name" and e["pid"] != 0]
        self.rank_of = {e["pid"]: int(e["args"]["name"].split()[1]) for e in named}
        lanes = [e for e in events if e["name"] == "thread_name"]
        numbers = [e["pid"] for e in named] + [e["tid"] for e in lanes]
        assert len(set(numbers)) == len(numbers)

        self.slices = sorted((e for e in events if e["ph"] == "X"), key=lambda e: e["ts"])
        self.lanes = {(e["pid"], e["tid"]): [] for e in lanes}
        for each in self.slices:
            self.lanes[each["pid"], each["tid"]].append(each)
        for lane in self.lanes.values():
            assert all(a["ts"] + a["dur"] <= b["ts"] + 1e-3 for a, b in itertools.pairwise(lane))

        tails = [e for e in events if e["ph"] == "s"]
        heads = {e["id"]: e for e in events if e["ph"] == "f"}
        assert sorted(e["id"] for e in tails) == sorted(heads)
        self.arrows = collections.defaultdict(list)
        for tail in tails:
            head = heads[tail["id"]]
            assert tail["ts"] <= head["ts"]
            self.arrows[tail["cat"]].append((self.slice_at(tail), self.slice_at(head)))

    def slice_at(self, end):
        lane = self.lanes[end["pid"], end["tid"]]
        found = lane[bisect.bisect(lane, end["ts"], key=lambda e: e["ts"]) - 1]
        assert found["ts"] <= end["ts"] <= found["ts"] + found["dur"]
        return found

    def label(self, event):
        return f"{self.rank_of[event['pid']]}: {event['name']}"

    def count(self, name):
        return sum(each["name"] == name for each in self.slices)


def traced(folder, mode, writer=0, **settings):
    result = job(folder, mode, **settings)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    return Trace(folder, writer)


@pytest.fixture(scope="module")
def messages(tmp_path_factory):
    return traced(tmp_path_factory.mktemp("ranks"), "messages")


def test_each_rank_is_a_process(messages):
    assert [rank for _, rank in sorted(messages.rank_of.items())] == list(range(RANKS))


def test_a_message_leads_from_the_task_that_made_the_data_to_its_user(messages):
    assert sorted(tuple(map(messages.label, ends)) for ends in messages.arrows["message"]) == [
        ("1: make large", "0: use large 0"),
        ("1: make large", "2: use large 2"),
        ("1: make large", "2: use large again"),
        ("1: make large", "3: use large 3"),
        ("1: write afar", "3: copy from another rank"),
        ("2: ready to send to rank 3", "3: use viewed"),
        ("2: use small", "0: follow"),
        ("3: make small", "2: use small"),
    ]


def test_payloads_are_slices_with_their_bytes(messages):
    payloads = messages.arrows["payload"]
    assert sorted(messages.rank_of[end["pid"]] for _, end in payloads) == [0, 2, 3]
    for start, end in payloads:
        sender, receiver = (messages.rank_of[each["pid"]] for each in (start, end))
        assert start["name"] == f"{'send' if sender == 1 else 'forward'} to rank {receiver}"
        assert start["args"] == {"bytes": 1_000_000, "owner": 1}
        assert end["name"] == f"receive from rank {sender}"
        assert end["args"] == {"bytes": 1_000_000}
    assert any(start["name"].startswith("forward") for start, _ in payloads)


def test_nothing_is_lost_from_a_trace_of_many_batches(tmp_path):
    trace = traced(tmp_path, "long")
    assert trace.count("step") == len(trace.arrows["message"]) == 4000
    assert len(trace.arrows["payload"]) == 4000


@pytest.mark.parametrize("ranks", [[0], [2, 3]])
def test_the_lowest_rank_with_the_setting_writes_for_all(tmp_path, ranks):
    assert traced(tmp_path, "ring", writer=ranks[0], traced=ranks).count("step") == 100


def test_without_the_setting_there_is_no_file(tmp_path):
    assert job(tmp_path, "ring", traced=[]).returncode == 0
    assert files_in(tmp_path) == []


def test_a_later_runtime_goes_on_in_the_same_file(tmp_path):
    trace = traced(tmp_path, "twice")
    assert len(trace.rank_of) == 2 * RANKS
    assert len(trace.arrows["message"]) == 200


def test_clocks_are_lined_up(tmp_path):
    def shifted(seconds):
        return ["unshare", "--time", "--fork", f"--monotonic={seconds}"]

    if subprocess.run([*shifted(1), "true"], capture_output=True, check=False).returncode != 0:
        pytest.skip("needs time-namespaces")
    trace = traced(tmp_path, "ring", prefixes={0: shifted(5000), 3: shifted(90000)})
    assert trace.count("step") == 100
    assert trace.slices[-1]["ts"] - trace.slices[0]["ts"] < 60e6
    # On a busy machine the round trips may be slow in one direction, which costs some arrows.
    assert len(trace.arrows["message"]) >= 25


def test_shipping_events_does_not_hide_a_deadlock(tmp_path):
    assert job(tmp_path, "deadlock").stdout.count("error: deadlock") == RANKS
    assert Trace(tmp_path).count("make") == 1


def test_a_job_that_is_killed_leaves_its_trace(tmp_path):
    assert job(tmp_path, "killed").returncode != 0
    assert Trace(tmp_path).count("step") == 100


def test_a_file_that_cannot_be_written_is_an_error_on_every_rank(tmp_path):
    output = job(tmp_path, "ring", path="missing/run.json").stdout
    assert output.count("QUIESCE_TRACE=missing/run.json: the file cannot be written") == 1
    assert output.count("rank 0 cannot write") == RANKS - 1
