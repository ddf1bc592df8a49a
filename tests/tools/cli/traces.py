"""Writes traces whose figures are known, in the runtime's format."""

import json
from pathlib import Path

# Each would be markup, an escape or a control in one of the formats.
AWKWARD_NAMES = [
    '"quoted" \\N \\',
    "</script><script>document.title = 'broken'</script>",
    "<img src=x onerror=\"document.title = 'broken'\"> &lt; <!--",
    "café 行列 🙂",
]
ORIGIN = 5e9


class Trace:
    """Times are in microseconds."""

    def __init__(self, threads=2, processes=("runtime (main.cpp:3)",)):
        self.events, self.lanes = [], {}
        for pid, name in enumerate(processes, 1):
            self.add("M", pid=pid, name="process_name", args={"name": name})
            self.add("M", pid=pid, name="threads", args={"count": threads})

    def add(self, phase, **members):
        self.events.append({"ph": phase, **members})
        return self.events[-1]

    def slice(self, category, lane, start, duration, name, pid, **args):
        if (pid, lane) not in self.lanes:
            self.lanes[pid, lane] = tid = 100 + len(self.lanes)
            self.add("M", pid=pid, tid=tid, name="thread_name", args={"name": lane})
        place = {"pid": pid, "tid": self.lanes[pid, lane], "ts": ORIGIN + start}
        return self.add("X", cat=category, **place, dur=duration, name=name, args=args)

    def task(self, lane, start, duration, name="work", after=(), pid=1, status="done"):
        made = self.slice("task", lane, start, duration, name, pid, source="a.cpp:7", status=status)
        for each in after:
            self.arrow(each, made)
        return made

    def arrow(self, source, target):
        number = len(self.events)
        ends = ("s", source, source["dur"] - 0.004), ("f", target, 0.004)
        for phase, of, offset in ends:
            self.add(phase, id=number, pid=of["pid"], tid=of["tid"], ts=of["ts"] + offset)

    def copy(self, lane, start, duration, size, pid=1):
        self.slice("copy", lane, start, duration, 'data "x"', pid, bytes=size)

    def save(self, name="trace.json"):
        lines = ",\n".join(json.dumps(each, ensure_ascii=False) for each in self.events)
        head = '{"otherData":{"producer":"quiesce","format":1},"traceEvents":['
        Path(name).write_text(f"{head}\n{lines}\n]}}\n", encoding="utf-8")
        return name


def diamond(names=("top", "left", "right", "bottom")):
    """It takes 10 ms, and its critical path is top, left, bottom."""
    trace = Trace()
    top = trace.task("worker 0", 0, 1000, names[0])
    left = trace.task("worker 0", 1000, 6000, names[1], [top])
    right = trace.task("worker 1", 1000, 2000, names[2], [top])
    trace.task("worker 0", 8000, 2000, names[3], [left, right])
    return trace
