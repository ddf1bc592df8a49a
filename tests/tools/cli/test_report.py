"""`quiesce report`: its figures, its verdict, the graph, and traces that are broken."""

import gzip
import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from traces import AWKWARD_NAMES, Trace, diamond


def tables(text):
    """For each title, its rows by name, and under "" the lines that are no rows."""
    found = {}
    for block in text.split("\n\n")[1:-1]:
        title, *lines = block.split("\n")
        rows = [re.split(r"  +", line.strip()) for line in lines]
        found[title] = {row[-1] if row[1:] else "": row[:-1] or row[0] for row in rows}
    return found


def test_the_figures_of_a_diamond(quiesce):
    trace = diamond()
    trace.copy("cuda:0 upload", 0, 1000, 3_000_000)
    trace.copy("cuda:0 upload", 2000, 1000, 5_000_000)
    for size in (1500, 2_500_000, 0):
        trace.add("C", pid=1, ts=0, name="host memory", args={"bytes": size})
    text = quiesce("report", trace.save())
    assert text.startswith("trace.json: 4 tasks in 10.0 ms.\n")
    found = tables(text)
    assert found["Workers and devices"]["cpu, 2 threads"] == ["4", "11.0 ms", "55%"]
    assert found["Workers and devices"]["worker 0"] == ["3", "9.00 ms", "90%"]
    assert found["Workers and devices"]["worker 1"] == ["1", "2.00 ms", "20%"]
    assert list(found["Critical path"]) == ["", "name", "left", "bottom", "top"]
    assert found["Critical path"][""].startswith("3 tasks in 9.00 ms, 90% of the run.")
    assert found["Costliest tasks"]["left"] == ["1", "6.00 ms", "55%", "6.00 ms", "6.00 ms"]
    assert found["Bytes moved"]["cuda:0 upload"] == ["2", "8.00 MB", "2.00 ms", "20%", "4.00 GB/s"]
    assert found["Most memory held"]["host memory"] == ["2.50 MB"]


def test_time_is_counted_once_where_tasks_nest_or_streams_overlap(quiesce):
    trace = Trace(threads=1)
    trace.task("worker 0", 0, 1000, "outer")
    trace.task("worker 0", 200, 700, "inner")
    trace.task("worker 1", 0, 500, "stand-in")
    trace.task("cuda:0 stream 0", 0, 400, "kernel", status="failed")
    trace.task("cuda:0 stream 1", 200, 400, "kernel")
    text = quiesce("report", trace.save())
    assert '; 1 did not succeed, "kernel".' in text
    assert tables(text)["Workers and devices"]["cpu, 1 thread"] == ["3", "1.00 ms", "100%"]
    assert tables(text)["Workers and devices"]["cuda:0"] == ["2", "600 µs", "60%"]
    assert tables(text)["Costliest tasks"]["outer"][1] == "300 µs"


def test_a_task_s_waits_are_not_its_work(quiesce):
    found = tables(quiesce("report", children_in_turn().save()))
    assert found["Costliest tasks"]["parent"][1] == "100 µs"
    assert found["Critical path"][""].startswith("1 task in 970 µs")


def test_threads_that_ran_nothing_have_a_row(quiesce):
    found = tables(quiesce("report", tasks_in_a_row(["worker 0"], 1, 1).save()))
    assert found["Workers and devices"]["(1 other thread)"] == ["0", "0 ns", "0%"]


@pytest.mark.parametrize("seed", range(5))
def test_the_critical_path_of_a_random_graph(quiesce, seed):
    rng = np.random.default_rng(seed)
    trace, tasks, longest, free = Trace(threads=4), [], [], [0] * 4
    for i in range(60):
        earlier = rng.choice(i, min(i, rng.integers(3)), replace=False) if i else []
        lane, duration = rng.integers(4), int(rng.integers(10, 40))
        start = max([free[lane], *(tasks[j][1] for j in earlier)])
        made = trace.task(f"worker {lane}", start, duration, after=[tasks[j][0] for j in earlier])
        free[lane] = start + duration
        tasks.append((made, start + duration))
        longest.append(duration + max([0, *(longest[j] for j in earlier)]))
    rng.shuffle(trace.events)
    assert f" in {max(longest)} µs," in tables(quiesce("report", trace.save()))["Critical path"][""]


def tasks_in_a_row(lanes, period, duration, chained=False, count=200):
    trace, last = Trace(threads=2), []
    for i in range(count):
        last = [trace.task(each, i * period, duration, after=last * chained) for each in lanes]
    return trace


def fed_slowly():
    trace = tasks_in_a_row(["cuda:0 stream 0"], 1000, 100, chained=True)
    for i in range(199):
        trace.copy("cuda:0 upload", i * 1000 + 100, 900, 1 << 20)
    return trace


def one_long_task():
    trace = tasks_in_a_row(["worker 0"], 2, 1, count=2000)
    trace.task("worker 1", 4000, 9000, "huge")
    return trace


def children_in_turn():
    trace = Trace(threads=2)
    trace.task("worker 0", 0, 10_000, "parent")
    for i in range(10):
        trace.slice("wait", "worker 0", 1000 * i + 10, 990, "wait in event::wait", 1)
        trace.task(f"worker {i % 2}", 1000 * i + 20, 970, "child")
    return trace


def lopsided(lesser):
    trace = Trace(threads=1, processes=["rank 0 (a.cpp:1)", "rank 1 (a.cpp:1)"])
    if lesser:
        trace.task("worker 0", 0, lesser, pid=1)
    trace.task("worker 0", 0, 1000, pid=2)
    return trace


@pytest.mark.parametrize(
    ("trace", "verdict"),
    [
        (tasks_in_a_row(["worker 0", "worker 1"], 1000, 990), "the work itself: cpu is busy 99%"),
        (tasks_in_a_row(["worker 0", "worker 1"], 5, 1), "tasks that are too small"),
        (tasks_in_a_row(["worker 0"], 1000, 990, chained=True), "a serial chain: 200 tasks"),
        (tasks_in_a_row(["worker 0"], 1000, 990), "too few tasks at a time"),
        (tasks_in_a_row(["worker 0"], 1000, 2), "the program that submits"),
        (lopsided(0), "an uneven share of the work: rank 1 cpu is busy 100% of the time"),
        (one_long_task(), 'a serial chain: the one task "huge" takes 69%'),
        (
            children_in_turn(),
            "too few tasks at a time: even the busiest device, cpu, is busy only 49%",
        ),
        (fed_slowly(), "transfers: for 90% of the time, cuda:0 runs nothing"),
        (
            lopsided(200),
            "an uneven share of the work: rank 1 cpu is busy 100% of the time, and rank 0",
        ),
    ],
)
def test_the_likeliest_limit(quiesce, trace, verdict):
    last = quiesce("report", trace.save()).splitlines()[-1]
    assert last.startswith(f"The likeliest limit is {verdict}")


def test_a_real_run_has_all_its_tasks_and_arrows(quiesce):
    quiesce("bench", "-o", "potrf", "-n", 300, "-b", 50, "-t", 3, env={"QUIESCE_TRACE": "t.json"})
    events = json.loads(Path("t.json").read_text())["traceEvents"]
    names = [each["name"] for each in events if each.get("cat") == "task"]
    Path("t.json.gz").write_bytes(gzip.compress(Path("t.json").read_bytes()))
    found = tables(quiesce("report", "t.json.gz", "--output", "graph.dot"))
    assert found["Workers and devices"]["cpu, 3 threads"][0] == str(len(names))
    assert found["Costliest tasks"]["gemm"][0] == str(names.count("gemm"))
    graph = Path("graph.dot").read_text()
    assert graph.count("[label=") == len(names)
    assert graph.count(" -> ") == sum(each["ph"] == "s" for each in events)


def test_a_run_without_tasks(quiesce):
    assert quiesce("report", Trace().save(), "-o", "empty.html").endswith("No task ran.\n")


def drawn(path):
    """The first line of each node's label as Graphviz draws it, and the edges between those."""
    if not shutil.which("dot"):
        pytest.skip("needs graphviz")
    picture = ElementTree.fromstring(subprocess.check_output(["dot", "-Tsvg", path]))
    parts = {kind: picture.findall(f".//{{*}}g[@class='{kind}']") for kind in ("node", "edge")}
    labels = {each.findtext("{*}title"): each.findtext("{*}text") for each in parts["node"]}
    edges = {
        tuple(map(labels.get, each.findtext("{*}title").split("->"))) for each in parts["edge"]
    }
    return sorted(labels.values()), edges


def test_names_stay_text_on_the_terminal_and_in_the_graph(quiesce):
    top, left, right, bottom = AWKWARD_NAMES
    text = quiesce("report", diamond(AWKWARD_NAMES).save(), "-o", "graph.dot")
    assert all(name in text for name in AWKWARD_NAMES)
    edges = {(top, left), (top, right), (left, bottom), (right, bottom)}
    assert drawn("graph.dot") == (sorted(AWKWARD_NAMES), edges)
    assert "\\x1b[2J\\n" in quiesce("report", diamond(["\x1b[2J\n"] * 4).save())


def test_a_large_graph_is_merged_by_name(quiesce):
    trace, last = Trace(), []
    for i in range(10_002):
        last = [trace.task("worker 0", i, 1, "ab"[i % 2], last)]
    result = quiesce.run("report", trace.save(), "-o", "graph.dot")
    assert result.returncode == 0 and "--all-tasks" in result.stderr
    assert drawn("graph.dot") == (["a", "b"], {("a", "b"), ("b", "a")})
    quiesce("report", "trace.json", "-o", "graph.dot", "--all-tasks")
    assert Path("graph.dot").read_text().count(" -> ") == 10_001


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: "", "trace.json: the file is empty"),
        (lambda text: "%%MatrixMarket", "trace.json:1: not a trace: the JSON is broken at '%'"),
        (lambda text: "[1]", "it is not a JSON object"),
        (lambda text: "{}", 'it has no list "traceEvents"'),
        (lambda text: '{"traceEvents": []}', "not one that QUIESCE_TRACE wrote"),
        (lambda text: text[:30], "the JSON ends early"),
        (lambda text: text[: text.index("left")], "trace.json:6: the trace is cut off"),
        (lambda text: text.replace('"X"', '"x"'), "\"ph\" is 'x', which is no kind of event"),
        (lambda text: text.replace('"task"', '"Task"'), "\"cat\" is 'Task'"),
        (lambda text: text + "x", "the JSON is broken"),
        (lambda text: text.replace('"format":1', '"format":2'), "has format 2"),
        (lambda text: text.replace("[\n", "[7,\n"), "an event is not an object"),
        (lambda text: text.replace("6000", '"6000"'), ':6: the event needs a number for "dur"'),
        (lambda text: text.replace("6000", "-6000"), '"dur" is -6000, and must be from 0'),
        (lambda text: text.replace("6000", "1e300"), '"dur" is 1e+300'),
    ],
)
def test_a_broken_trace_is_refused(quiesce, damage, message):
    path = Path(diamond().save())
    path.write_text(damage(path.read_text()))
    Path("page.html").write_text("precious")
    assert message in quiesce.refusal("report", path, "-o", "page.html")


def test_a_trace_that_was_cut_off_can_be_mended_as_the_message_says(quiesce):
    path = Path(diamond().save())
    path.write_text(path.read_text().partition("right")[0])
    ending = quiesce.refusal("report", path).split("last line with ")[1]
    path.write_text(path.read_text().rpartition("\n")[0] + ending)
    assert quiesce("report", path).startswith("trace.json: 2 tasks")


def test_arrows_in_a_circle_are_refused(quiesce):
    trace = Trace()
    first = trace.task("worker 0", 0, 10)
    trace.arrow(trace.task("worker 0", 10, 10, after=[first]), first)
    assert "circle" in quiesce.refusal("report", trace.save())


def test_bad_arguments_are_refused(quiesce):
    diamond().save()
    os.symlink("trace.json", "link.html")
    assert "cannot open" in quiesce.refusal("report", "absent.json")
    assert ".html or .dot" in quiesce.refusal("report", "trace.json", "-o", "page.png")
    assert "would be lost" in quiesce.refusal("report", "trace.json", "-o", "link.html")
    assert "cannot write" in quiesce.refusal("report", "trace.json", "-o", "absent/page.html")
    assert ".dot" in quiesce.refusal("report", "trace.json", "--all-tasks")
