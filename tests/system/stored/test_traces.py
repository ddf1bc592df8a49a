"""Traces that a release wrote open whole."""

import json
import os
import subprocess
from pathlib import Path

import pytest

# Two ranks, with a message each way, a task that waits for a child, and one that fails.
TRACE = Path(__file__).parent / "0.1.0" / "trace.json"
EVENTS = json.loads(TRACE.read_text(encoding="utf-8"))["traceEvents"]
TASKS = [event["name"] for event in EVENTS if event.get("cat") == "task"]


def report(*options):
    result = subprocess.run(
        [os.environ["QUIESCE_TEST_COMMAND"], "report", TRACE, *options],
        capture_output=True,
        encoding="utf-8",
        timeout=60,
    )
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def test_the_report_has_every_task_rank_and_message():
    text = report()
    assert '4 tasks in 46.6 ms; 1 did not succeed, "refuse"' in text
    assert "3 tasks in 27.4 ms" in text
    for part in (*TASKS, "rank 0 cpu", "rank 1 cpu", "800 kB"):
        assert part in text


@pytest.mark.parametrize("name", ["graph.dot", "page.html"])
def test_the_drawings_have_every_task(name, tmp_path):
    report("--output", tmp_path / name)
    drawing = (tmp_path / name).read_text(encoding="utf-8")
    assert all(task.split()[0] in drawing for task in TASKS)
